package planner

import (
	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// planInference makes a placeholder for each member that the batch, or a
// pending row, names and the dimension lacks.
func (b *factBuilder) planInference(l link, batchSteps []*Step) *Step {
	d := l.Dimension
	step := b.begin("infer."+l.Name, "Make a placeholder in "+d.Name+" for each member that has not come")
	step.Writes = d.Name
	b.needs(batchSteps...)
	b.needs(b.planned[stepID(d.Name, "adopt")])
	b.takeTurn(step, l.Lookup)
	b.aim(l)

	b.let("dimension", b.TableName(ddl.Dimension(d)))
	b.let("sk", b.Dialect.Quote(d.SurrogateKey))
	b.let("member", b.quoted(d.Key)...)
	named := make([]string, len(l.Key))
	for i, column := range l.Key {
		value := b.Dialect.Quote(column.Name)
		if column.Type != d.Key[i].Type {
			value = b.Dialect.Try(b.cast(value, d.Key[i].Type))
		}
		named[i] = aliased(value, b.Dialect.Quote(d.Key[i].Name))
	}
	b.let("named", named...)
	b.let("answerable", l.unlessReserved(l.answerable("f."), "FALSE"))
	b.let("is_member", b.isMember(d, "d."))
	b.let("has_key", allSet("", b.scope["member"]))
	b.add(Probe, "", "SELECT count(*) AS orphans FROM {dimension} WHERE _retired")
	const stored = `
		SELECT {named} FROM {pending} WHERE _lookup = {lookup}
		UNION ALL
		SELECT {named} FROM {stored} AS f
		WHERE $orphans > 0 AND {fk} IN (SELECT {sk} FROM {dimension} WHERE _retired)`
	b.let("waiting", b.render(stored))
	if !b.repairOnly && !b.readsNothing() {
		b.only("deliveries", func() {
			b.let("ruled", withReserved(b.scope["incoming"][0], l))
			b.alias("wanted", "", "{waiting}\nUNION ALL\nSELECT {named} FROM {ruled} AS f WHERE {answerable}")
		})
	}
	b.only("!deliveries", func() { b.alias("wanted", "", "{waiting}") })
	b.probeCounters(d)
	b.let("placeholder", b.placeholder(d)...)
	b.work("placeholders", "", `
		SELECT CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY {member}) AS {sk}, {member},
		  {placeholder}
		FROM (SELECT DISTINCT {member} FROM {wanted} WHERE {has_key}) AS k
		WHERE NOT EXISTS (SELECT 1 FROM {dimension} AS d WHERE {is_member} AND {d=k.member})`)
	b.add(Measure, "", "SELECT count(*) AS inferred, count(*) AS inferred_rows FROM {placeholders}")
	b.conditions = []string{"inferred"}
	b.upsert(ddl.Dimension(d), "{placeholders}", b.scope["sk"], "")
	b.setMark(d.Name, ddl.MarkChange, "$next_change", "NULL", "")
	return step
}

// placeholder gives the unknown member's values, for all but the keys.
func (b *factBuilder) placeholder(d *spec.Dimension) []string {
	own := map[string]string{
		spec.IsInferred: "TRUE", "_loaded_at": "$now", "_updated_at": "$now",
		"_link_from": b.Dialect.Timestamp(ddl.FirstInstant), "_link_to": b.Dialect.Timestamp(ddl.LastInstant),
	}
	if d.DurableKey != nil {
		own[d.DurableKey.Name] = b.render("CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY {member})")
	}
	return each(ddl.Dimension(d).Columns[1+len(d.Key):], func(c ddl.Column) string {
		value, ok := own[c.Name]
		return choose(ok, value, dialect.Literal(b.Dialect, c.Seed, c.Type)) + " AS " + b.Dialect.Quote(c.Name)
	})
}
