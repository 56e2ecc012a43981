package planner

import (
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// planRepair links again the rows for which a lookup may now answer differently.
func (b *factBuilder) planRepair(l link) *Step {
	if b.options.Revive {
		b.planRevival(l)
	}
	step := b.begin("repair."+l.Name, "Link again the rows that changes to "+l.Dimension.Name+" may have made wrong")
	b.awaitMembers(step, l.Lookup)
	b.aim(l)
	b.addSQL(Probe, "", l.markProbe())
	b.conditions = []string{"behind"}
	b.only("!relink_all", func() { b.findSuspects(l) })
	b.only("relink_all", func() {
		b.alias("suspects", "The lookup is new or its rules changed, so every row is a suspect", `
			SELECT * FROM {stored} AS f
			WHERE NOT EXISTS (SELECT 1 FROM {given_up} AS g WHERE g._lookup = {lookup} AND {g=f.key})`)
		b.add(Probe, "", "SELECT EXISTS (SELECT 1 FROM {stored} AS f) AS suspected, TRUE AS copies_changed")
	})
	b.only("suspected", func() {
		b.relink(l)
		b.release("answered", "moved", "found")
		b.only("relinked", b.storeRelinked)
	})
	b.setMark(b.f.Name, ddl.LookupMark(l.Name), "$last_change", b.Dialect.Text(l.rules()), "")
	b.only("suspected", func() { b.release("relinked") })
	return step
}

func (b *factBuilder) storeRelinked() {
	b.store("{relinked}", "{relinked}", "relinked", "t._delivery BETWEEN $first_relinked AND $last_relinked")
	// Removing the entries that are about to be added lets both be repeated.
	b.only("queued", func() {
		b.remove(ddl.Pending(b.f), "(SELECT {lookup} AS _lookup, {key} FROM {relinked})", b.entryKey(), "")
	})
	b.only("missing", func() {
		b.insertSQL(ddl.Pending(b.f), "", b.render("SELECT {lookup}, {queued}, _delivery, _queued_at FROM {relinked} WHERE {late}"))
	})
}

// aim points the templates at one lookup.
func (b *factBuilder) aim(l link) {
	b.let("lookup", b.Dialect.Text(l.Name))
	b.let("fk", l.fk())
	b.let("late", l.late(""))
	b.let("values", l.values()...)
	b.let("outputs", l.outputs()...)
}

// entryKey lists the columns that identify an entry in a queue.
func (b *factBuilder) entryKey() []string { return append([]string{"_lookup"}, b.scope["key"]...) }

// locate joins some queue entries e to their stored rows f. The probe
// must run first: its bounds let the engine skip the rest of the fact.
func (b *factBuilder) locate(l link, entries string) (probe, joined string) {
	b.let("entries", b.scope[entries]...)
	b.let("time_bounds")
	b.let("in_time")
	if l.PointInTime {
		time := b.Dialect.Quote(b.f.EventTime.Name)
		b.let("time_bounds", "min("+l.eventTime("")+") AS low_wait", "max("+l.eventTime("")+") AS high_wait")
		b.let("in_time", "AND f."+time+" BETWEEN "+b.cast("$low_wait", b.f.EventTime.Type)+" AND "+b.cast("$high_wait", b.f.EventTime.Type))
	}
	return b.render(`
		SELECT
		  {time_bounds,}
		  count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
		FROM {entries}`), b.render(`
		{stored} AS f
		JOIN {entries} AS e ON {e=f.key}
		WHERE f.{fk} = -1 AND f._delivery BETWEEN $low_delivery AND $high_delivery
		  {in_time}`)
}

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

// relink makes {relinked}: the suspects that come out differently.
func (b *factBuilder) relink(l link) {
	outputs := l.outputs()
	b.let("kept", slices.DeleteFunc(slices.Clone(b.scope["fact_columns"]), func(name string) bool {
		return name == "_updated_at" || slices.Contains(outputs, name)
	})...)
	was := func(name string) string { return b.Dialect.Quote(name + "#before") }
	b.let("before", each(l.outputNames(), func(name string) string { return "f." + b.Dialect.Quote(name) + " AS " + was(name) })...)
	b.let("differs", anyOf(slices.Concat(
		each(l.outputNames(), func(name string) string {
			isCopy := name != l.Name && name != l.LateFlag
			return choose(isCopy, "$copies_changed AND ", "") + b.Dialect.Quote(name) + " IS DISTINCT FROM " + was(name)
		}),
		when(b.f.Rejects(), "_held <> "+b.heldBack("")))))
	b.let("was_held", when(b.f.Rejects(), "f._held")...)
	b.let("was", was(l.Name))
	b.let("join", l.joinSQL(bySorting, l.memberIn(b.scope["suspects"][0])))
	// Any other row that is missing its member was not pending before.
	b.work("relinked", "", `
		SELECT n.*, coalesce(p._queued_at, $now) AS _queued_at
		FROM (
		  SELECT * FROM (
		    SELECT {f.kept},
		      {values},
		      {before},
		      {was_held,} $now AS _updated_at
		    FROM {suspects} AS f
		    {join}
		  ) AS looked_up
		  WHERE $relink_all AND {fk} = -1 OR {differs}
		) AS n
		LEFT JOIN (SELECT * FROM {pending} WHERE $relink_all AND _lookup = {lookup}) AS p ON {p=n.key}`)
	b.add(Measure, "", `
		SELECT
		  count(*) AS relinked, min(_delivery) AS first_relinked, max(_delivery) AS last_relinked,
		  count(CASE WHEN $relink_all OR {was} = -1 OR {fk} = -1 THEN 1 END) AS queued, count(CASE WHEN {late} THEN 1 END) AS missing,
		  count(CASE WHEN {was} = -1 AND {fk} <> -1 THEN 1 END) AS reconciled_rows,
		  count(CASE WHEN {was} <> -1 THEN 1 END) AS rekeyed_rows
		FROM {relinked}`)
}
