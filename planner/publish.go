package planner

import (
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// findDifferences compares {next} with {old}. It makes {delta}, the rows to
// write, and {moved}, the links from facts that may no longer be right.
func (b *dimensionBuilder) findDifferences() {
	described := b.described()
	emptied := map[string]string{
		b.Dialect.Quote(spec.ValidTo): "valid_from", b.Dialect.Quote(spec.IsCurrent): "FALSE", "_link_from": "NULL", "_link_to": "NULL",
	}
	b.let("described", described...)
	b.let("retired", each(described, func(name string) string { return choose(b.d.SCD == 2 && emptied[name] != "", emptied[name], name) })...)
	b.let("real", when(b.d.HasInferred(), "AND NOT is_inferred")...)
	b.work("delta", "A row that has no heir is retired, not removed: facts may still point at it", `
		SELECT n.{sk}, {n.described},
		  FALSE AS _retired, coalesce(o._loaded_at, $now) AS _loaded_at, $now AS _updated_at, o.{sk} IS NOT NULL AS _known
		FROM {next} AS n
		LEFT JOIN {old} AS o ON o.{sk} = n.{sk}
		WHERE o.{sk} IS NULL OR o._retired OR {n<>o.described}
		UNION ALL
		SELECT {sk}, {retired}, TRUE, _loaded_at, $now, TRUE
		FROM {old} AS o
		WHERE NOT _retired {real} AND NOT EXISTS (SELECT 1 FROM {next} AS n WHERE n.{sk} = o.{sk})`)
	b.add(Measure, "", "SELECT count(*) AS written_rows, count(CASE WHEN _known THEN 1 END) AS rewritten FROM {delta}")
	b.only("rewritten", b.findMovedLinks)
}

func (b *dimensionBuilder) findMovedLinks() {
	b.let("from", choose(b.d.SCD == 2, "o._link_from", b.Dialect.Timestamp(ddl.FirstInstant)))
	b.let("to", choose(b.d.SCD == 2, "o._link_to", b.Dialect.Timestamp(ddl.LastInstant)))
	b.let("pairs", b.render("{old} AS o JOIN {delta} AS n ON n.{sk} = o.{sk}"))
	b.let("no_column", b.null(textType))
	branches := []string{b.render(`
		SELECT o.{sk} AS _was, {from} AS _from, {to} AS _to, {no_column} AS _column, n._retired
		FROM {pairs}
		WHERE n._retired OR {n<>o.key}`)}
	if b.d.SCD == 2 {
		branches = append(branches, b.render(`
			SELECT o.{sk}, o._link_from, n.valid_from, NULL, FALSE
			FROM {pairs}
			WHERE n._link_from > o._link_from OR n.valid_from > o.valid_from
			UNION ALL
			SELECT o.{sk}, least(n.valid_to, n._link_to), o._link_to, NULL, FALSE
			FROM {pairs}
			WHERE NOT n._retired AND (n._link_to < o._link_to OR n.valid_to < o.valid_to OR o.is_current AND NOT n.is_current)`))
	}
	for _, column := range b.d.Attributes()[len(b.d.Key):] {
		if slices.ContainsFunc(b.d.Readers(), func(l *spec.Lookup) bool { return slices.Contains(copied(l), column) }) {
			b.let("copied", b.Dialect.Quote(column.Name))
			b.let("copied_name", b.Dialect.Text(column.Name))
			branches = append(branches, b.render(`
				SELECT o.{sk}, {from}, {to}, {copied_name}, FALSE
				FROM {pairs}
				WHERE {n<>o.copied}`))
		}
	}
	b.let("branches", strings.Join(branches, "\nUNION ALL\n"))
	b.work("moved", "The event times that each old row lost, or for which a copied value changed", "{branches}")
}

func copied(l *spec.Lookup) []*spec.Column {
	return each(l.Copies, func(c spec.Copy) *spec.Column { return c.Attribute })
}

// publish writes {delta}. The counter moves last, so that no lookup passes a
// change before it can see all of it.
func (b *dimensionBuilder) publish() {
	b.only("written_rows", func() {
		b.only("rewritten", func() {
			b.insert(ddl.Changes(b.d), "_change = $next_change", "Tell the lookups what to look at again",
				"SELECT $next_change, _was, _from, _to, _column, _retired FROM {moved}")
		})
		if b.d.Generated() != nil {
			// A calendar's key is its date, so a new row may have that of a retired one.
			b.upsert(ddl.Dimension(b.d), "{delta}", b.scope["sk"], "")
		} else {
			b.upsertIf("rewritten", ddl.Dimension(b.d), "{delta}", b.scope["sk"])
		}
		b.setMark(b.d.Name, ddl.MarkChange, "$next_change", "NULL", "")
	})
}

// planTidy removes what every lookup has passed.
func (b *dimensionBuilder) planTidy() {
	step := b.begin("tidy", "Remove merged versions and change records that every lookup has passed")
	passed := []string{"coalesce(" + b.markAmong(b.d.Name, ddl.MarkChange, "reached") + ", 0)"}
	for _, l := range b.d.Readers() {
		passed = append(passed, b.passedBy(step, l))
		for _, copier := range copiersOf(l, l.Name) {
			// Until this lookup has caught up too, its table may hold the old keys.
			passed = append(passed, "CASE WHEN "+b.passedBy(step, copier)+"\n  < "+b.markAmong(copier.Dimension.Name, ddl.MarkChange, "reached")+" THEN 0 ELSE "+passed[0]+" END")
		}
	}
	// Some engines want two arguments for least.
	b.let("passed", append(passed, when(len(passed) == 1, passed...)...)...)
	b.let("removed", b.markAmong(b.d.Name, ddl.MarkLastKey, "reached"))
	b.add(Probe, "", `
		SELECT
		  count(*) AS stale,
		  max(_change) AS stale_until,
		  count(CASE WHEN _retired THEN 1 END) AS removable,
		  greatest(coalesce(max(_was), 0), coalesce(max(removed), 0)) AS last_key
		FROM {changes}
		JOIN (
		  SELECT {removed} AS removed, least(
		    {passed}
		  ) AS passed
		  FROM {marks}
		) AS reached ON _change <= passed`)
	b.only("removable", func() {
		b.setMark(b.d.Name, ddl.MarkLastKey, "$last_key", "NULL", "A removed key is never used again")
		b.remove(ddl.Dimension(b.d), "(SELECT _was AS {sk}, _retired FROM {changes} WHERE _retired AND _change <= $stale_until)",
			append([]string{"_retired"}, b.scope["sk"]...), "")
	})
	b.only("stale", func() { b.add(Write, "", "DELETE FROM {changes} WHERE _change <= $stale_until") })
}

// passedBy puts a step after a lookup's work, and gives SQL for the last change that the lookup has acted on.
func (b *dimensionBuilder) passedBy(step *Step, l *spec.Lookup) string {
	b.follow(step, &l.Fact.Table, "repair."+l.Name, "load", "watch")
	return "coalesce(" + b.markAmong(l.Fact.Name, ddl.LookupMark(l.Name), "reached") + ", 0)"
}

// copiersOf lists the lookups that copy, at any remove, a column that a dimension's lookup fills.
func copiersOf(l *spec.Lookup, column string) (copiers []*spec.Lookup) {
	if l.Owner == nil {
		return nil
	}
	for _, reader := range l.Owner.Readers() {
		for _, c := range reader.Copies {
			if c.Attribute.Name == column {
				copiers = append(append(copiers, reader), copiersOf(reader, c.Name)...)
			}
		}
	}
	return copiers
}
