package fact

import (
	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
)

// repair plans the step that links again the rows for which a lookup may now answer differently.
func (f fact) repair(l lookup.Link) *plan.Step {
	s := l.BeginRepair(f.Script)
	progress := l.ProbeProgress(s)
	s = s.If(progress.Behind)
	f.rehomeGivenUp(s.If(progress.RelinkAll), l)
	suspects := f.findSuspects(s, l, progress)
	suspected := s.If(suspects.any)
	relinked := f.relink(suspected, l, suspects, progress.RelinkAll)
	suspected.Release(suspects.workTables...)
	f.storeRelinked(suspected.If(relinked.count), l, relinked)
	// By new rules, rows may have left their placeholders. A fact that infers may also have been dropped and made again.
	if lookup.Infers(l.Lookup) {
		l.RequestSweep(s.If(progress.RelinkAll))
	} else if l.Dimension.HasInferred() {
		l.RequestSweep(suspected.If(relinked.count).If(progress.RelinkAll))
	}
	progress.Record(s)
	suspected.Release(relinked.rows)
	return s.Planned
}

// relinked is the rows that come out differently when they are linked again.
type relinked struct {
	rows  sql.Relation
	count sql.Param
	// They came in the deliveries from first to last.
	first, last sql.Param
	// queued counts those that have or had an entry in the queue, and missing those that need one now.
	queued, missing sql.Param
}

func (f fact) relink(s sql.Step, l lookup.Link, suspects suspects, relinkAll sql.Param) relinked {
	before := func(name string) sql.Expr { return f.Name(name + "#before") }
	var earlier sql.List
	var differences []sql.Cond
	for _, name := range l.OutputNames() {
		isCopy := name != l.Name && name != l.LateFlag
		earlier = append(earlier, f.Name(name).Of("f").As(before(name)))
		differences = append(differences, sql.And(suspects.copiesChanged.IsTrue().If(isCopy), sql.Condf("{1} IS DISTINCT FROM {2}", f.Name(name), before(name))))
	}
	differences = append(differences, sql.Condf("_held <> {1}", f.isHeldBack()).If(f.model.Rejects()))
	r := relinked{
		count: sql.NewParam("relinked"), first: sql.NewParam("first_relinked"), last: sql.NewParam("last_relinked"),
		queued: sql.NewParam("queued"), missing: sql.NewParam("missing"),
	}
	// When all rows are linked again, one that still waits keeps its time in the queue.
	// At any other time, a row that comes out without a member was not waiting before.
	r.rows = s.Main().Note("Look up again the rows that wait, and those that a change concerns").Table("relinked", sql.Select(`
		SELECT n.*, coalesce(p._queued_at, {now}) AS _queued_at
		FROM (
		  SELECT * FROM (
		    SELECT {f.unchanged},
		      {values},
		      {earlier},
		      {was_held,} {now} AS _updated_at
		    FROM {suspects} AS f
		    {join}
		  ) AS looked_up
		  WHERE {relink_all} AND {is_unknown} OR {differs}
		) AS n
		LEFT JOIN (SELECT * FROM {pending} WHERE {relink_all} AND _lookup = {lookup}) AS p ON {p=n.grain}`,
		sql.Args{
			"now": sql.Now, "unchanged": f.allColumns.Without(l.Outputs().With("_updated_at")...), "values": l.Values(), "earlier": earlier,
			"was_held": sql.Expr("f._held").If(f.model.Rejects()), "suspects": lookup.Ruled(suspects.rows, l),
			"join":       l.Join(lookup.BySorting, l.NamedIn(suspects.rows)),
			"relink_all": relinkAll, "is_unknown": l.Unknown(""), "differs": sql.Or(differences...),
			"pending": f.pending, "lookup": l.NameText(), "grain": f.grain,
		}))
	s.Measure(sql.Select(`
		SELECT
		  count(*) AS {count}, min(_delivery) AS {first}, max(_delivery) AS {last},
		  count(CASE WHEN {relink_all} OR {was} = -1 OR {key} = -1 THEN 1 END) AS {queued}, count(CASE WHEN {is_late} THEN 1 END) AS {missing},
		  count(CASE WHEN {was} = -1 AND {key} <> -1 THEN 1 END) AS reconciled_rows,
		  count(CASE WHEN {was} <> -1 THEN 1 END) AS rekeyed_rows
		FROM {relinked}`,
		sql.Args{
			"count": r.count, "first": r.first, "last": r.last, "queued": r.queued, "missing": r.missing,
			"relink_all": relinkAll, "was": before(l.Name), "key": l.ForeignKey(), "is_late": l.Late(), "relinked": r.rows,
		}))
	return r
}

func (f fact) storeRelinked(s sql.Step, l lookup.Link, r relinked) {
	f.store(s.Main(), r.rows, replacing{grains: r.rows, any: r.count, matching: f.withinDeliveries(r.first, r.last)})
	// The entries that are about to be added are among those removed, so both writes can be repeated.
	s.If(r.queued).Remove(ddl.Pending(f.model), sql.Relationf("(SELECT {1} AS _lookup, {2} FROM {3})", l.NameText(), f.grain, r.rows), f.entry())
	s.If(r.missing).Insert(ddl.Pending(f.model), sql.Queryf("SELECT {1}, {2}, _delivery, _queued_at FROM {3} WHERE {4}", l.NameText(), f.queued, r.rows, l.Late()))
}

// withinDeliveries matches stored rows by grain, among those of a range of deliveries.
func (f fact) withinDeliveries(first, last sql.Param) sql.Matching {
	return sql.Matching{On: f.grain, Bounds: sql.Condf("t._delivery BETWEEN {1} AND {2}", first, last)}
}
