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
		b.addSQL(Work, "The lookup is new or its rules changed, so every row is a suspect", b.createTemporary("VIEW", "suspects", b.render(`
			SELECT * FROM {stored} AS f
			WHERE NOT EXISTS (SELECT 1 FROM {given_up} AS g WHERE g._lookup = {lookup} AND {g=f.key})`)))
	})
	b.relink(l)
	b.only("relinked", func() {
		b.store("{relinked}", "{relinked}", "relinked", "t._delivery BETWEEN $first_relinked AND $last_relinked")
		b.remove(ddl.Pending(b.f), "(SELECT {lookup} AS _lookup, {key} FROM {relinked})", b.entryKey(), "")
		b.insertSQL(ddl.Pending(b.f), "", b.render("SELECT {lookup}, {queued}, _delivery, _queued_at FROM {relinked} WHERE {late}"))
	})
	b.setMark(b.f.Name, ddl.LookupMark(l.Name), "$last_change", b.Dialect.Text(l.rules()), "")
	return step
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

// locate finds the stored rows f of some queue entries. It probes their
// bounds first, which lets the engine skip the rest of the fact.
func (b *factBuilder) locate(l link, entries string) string {
	b.let("entries", b.scope[entries]...)
	b.let("time_bounds")
	b.let("in_time")
	if l.PointInTime {
		time := b.Dialect.Quote(b.f.EventTime.Name)
		b.let("time_bounds", "min("+l.eventTime("")+") AS low_wait", "max("+l.eventTime("")+") AS high_wait")
		b.let("in_time", "AND f."+time+" BETWEEN "+b.cast("$low_wait", b.f.EventTime.Type)+" AND "+b.cast("$high_wait", b.f.EventTime.Type))
	}
	b.add(Probe, "", `
		SELECT
		  {time_bounds,}
		  count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
		FROM {entries}`)
	return b.render(`
		SELECT * FROM {stored} AS f
		WHERE f.{fk} = -1 AND f._delivery BETWEEN $low_delivery AND $high_delivery
		  {in_time}
		  AND EXISTS (SELECT 1 FROM {entries} AS e WHERE {e=f.key})`)
}

func (b *factBuilder) findSuspects(l link) {
	b.let("join", l.joinSQL(bySorting, l.memberIn(b.scope["pending"][0])))
	// No rule holds for a pending row, and its entry may lack what the rules read.
	unruled := *l.Lookup
	unruled.Rules = nil
	b.let("found", link{l.compiler, &unruled, l.alias}.values()[0])
	b.work("answered", "The pending rows whose member has come", `
		SELECT * FROM (
		  SELECT f.*, {found}
		  FROM (SELECT * FROM {pending} WHERE _lookup = {lookup}) AS f
		  {join}
		) AS retried
		WHERE {fk} <> -1`)
	b.let("waiting", b.locate(l, "answered"))
	b.create(Work, "TABLE", "moved", "", l.unpassedChanges())
	b.add(Probe, "", "SELECT count(*) AS moves, min(_from) AS low_move, max(_to) AS high_move FROM {moved}")
	b.let("concerns", l.concerns())
	b.let("in_time")
	if l.PointInTime {
		b.let("in_time", "AND "+l.eventTime("f.")+" BETWEEN $low_move AND $high_move")
	}
	b.work("found", "Those rows, and the linked ones in the times that a change touched", `
		{waiting}
		UNION ALL
		SELECT * FROM {stored} AS f
		WHERE $moves > 0 {in_time}
		  AND EXISTS (SELECT 1 FROM {moved} AS m WHERE {concerns})`)
	b.addSQL(Work, "", b.createTemporary("VIEW", "suspects", b.render("SELECT * FROM {found}")))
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
		each(l.outputNames(), func(name string) string { return b.Dialect.Quote(name) + " IS DISTINCT FROM " + was(name) }),
		when(b.f.Rejects(), "_held <> "+b.heldBack("")))))
	b.let("was_held", when(b.f.Rejects(), "f._held")...)
	b.let("was", was(l.Name))
	b.let("join", l.joinSQL(bySorting, l.memberIn(b.scope["suspects"][0])))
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
		LEFT JOIN {pending} AS p ON p._lookup = {lookup} AND {p=n.key}`)
	b.add(Measure, "", `
		SELECT
		  count(*) AS relinked, min(_delivery) AS first_relinked, max(_delivery) AS last_relinked,
		  count(CASE WHEN {was} = -1 AND {fk} <> -1 THEN 1 END) AS reconciled_rows,
		  count(CASE WHEN {was} <> -1 THEN 1 END) AS rekeyed_rows
		FROM {relinked}`)
}
