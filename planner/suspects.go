package planner

import (
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// findSuspects sets $suspected if any stored row may be linked wrongly, and then makes {suspects}.
func (b *factBuilder) findSuspects(l link) {
	// No rule holds for a pending row, and its entry may lack what the rules read. Some version is always the nearest.
	plain := *l.Lookup
	plain.Rules, plain.PointInTime = nil, l.PointInTime && !l.Nearest
	retry := link{l.compiler, &plain, l.alias}
	b.let("member", b.quoted(l.Key)...)
	b.let("needed", b.quoted(slices.DeleteFunc(ddl.Queued(b.f), func(c *spec.Column) bool {
		return !slices.Contains(b.f.Key, c) && !slices.Contains(l.inputs(), c)
	}))...)
	b.let("join", retry.joinSQL(bySorting, l.memberIn(b.render("(SELECT DISTINCT {member} FROM {pending} WHERE _lookup = {lookup})"))))
	b.let("found", retry.values()[0])
	b.work("answered", "The pending rows whose member has come", `
		SELECT {needed}, _delivery FROM (
		  SELECT f.*, {found}
		  FROM (SELECT * FROM {pending} WHERE _lookup = {lookup}) AS f
		  {join}
		) AS retried
		WHERE {fk} <> -1`)
	bounds, waiting := b.locate(l, "answered")
	b.let("bounds", bounds)
	b.let("waiting", waiting)
	b.gatherMoves(l)
	b.add(Probe, "", `
		SELECT *, entries + moves > 0 AS suspected
		FROM (
		  {bounds}
		) AS waiting
		CROSS JOIN (
		  SELECT count(*) AS moves, min(_from) AS low_move, max(_to) AS high_move, coalesce(max(_changed), FALSE) AS copies_changed
		  FROM {moved}
		) AS changed`)
	b.only("suspected", func() { b.readSuspects(l) })
}

// knownKey lists the lookup's text keys that the dimension spells just as the fact does. Another tool may change a member's key.
func (l link) knownKey() (fact, dimension []string) {
	for i, column := range l.Key {
		if own := l.Dimension.Key[i]; column.Type.Kind == spec.String && own.Type == column.Type && l.Dimension.External == nil {
			fact, dimension = append(fact, l.Dialect.Quote(column.Name)), append(dimension, l.Dialect.Quote(own.Name))
		}
	}
	return fact, dimension
}

// gatherMoves makes {moved}, with one row for each surrogate key, which keeps the join to the fact a plain one.
func (b *factBuilder) gatherMoves(l link) {
	_, key := l.knownKey()
	b.let("unpassed", l.unpassedChanges())
	b.let("member", key...)
	b.let("members", when(len(key) > 0, "JOIN "+b.TableName(ddl.Dimension(l.Dimension))+" AS d ON d."+b.Dialect.Quote(l.Dimension.SurrogateKey)+" = m._was")...)
	// An erasure names no column, and covers all time.
	b.work("moved", "The keys that changes have touched, and whether any copied value has changed", `
		SELECT {d.member,} m.*
		FROM (
		  SELECT _was, min(_from) AS _from, max(_to) AS _to,
		    max(_column IS NOT NULL OR NOT _retired AND _from = {first_instant} AND _to = {last_instant}) AS _changed
		  FROM (
		    {unpassed}
		  ) AS unpassed
		  GROUP BY _was
		) AS m
		{members}`)
}

// readSuspects makes {suspects}. Reading the fact's text is most of a repair's time, so the member's
// key comes from the smaller side of each join, and the copies are left out unless they must be compared.
func (b *factBuilder) readSuspects(l link) {
	fromEntry, fromDimension := map[string]string{}, map[string]string{}
	for _, c := range l.Copies {
		name := b.Dialect.Quote(c.Name)
		fromEntry[name] = "CASE WHEN $copies_changed THEN f." + name + " END"
		fromDimension[name] = fromEntry[name]
	}
	inFact, inDimension := l.knownKey()
	for i, name := range inFact {
		fromEntry[name], fromDimension[name] = "e."+name, "m."+inDimension[i]
	}
	read := func(instead map[string]string) []string {
		return each(slices.Concat(b.scope["fact_columns"], when(b.f.Rejects(), "_held")), func(name string) string {
			return choose(instead[name] == "", "f."+name, instead[name]+" AS "+name)
		})
	}
	b.let("of_waiting", read(fromEntry)...)
	b.let("of_moved", read(fromDimension)...)
	b.let("concerns", l.concerns())
	if b.let("in_time"); l.PointInTime {
		b.let("in_time", "AND "+l.eventTime("f.")+" BETWEEN $low_move AND $high_move")
	}
	b.work("found", "Those rows, and the linked ones in the times that a change touched", `
		SELECT {of_waiting}
		FROM {waiting}
		UNION ALL
		SELECT {of_moved}
		FROM {stored} AS f
		JOIN {moved} AS m ON {concerns}
		WHERE $moves > 0 {in_time}`)
	b.alias("suspects", "", "SELECT * FROM {found}")
}
