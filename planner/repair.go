package planner

import (
	"slices"

	"starloom/ddl"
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
	b.let("ruled", withReserved(b.scope["suspects"][0], l))
	// Any other row that is missing its member was not pending before.
	b.work("relinked", "", `
		SELECT n.*, coalesce(p._queued_at, $now) AS _queued_at
		FROM (
		  SELECT * FROM (
		    SELECT {f.kept},
		      {values},
		      {before},
		      {was_held,} $now AS _updated_at
		    FROM {ruled} AS f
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
