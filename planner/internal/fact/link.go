package fact

import (
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// link gives the incoming rows as the fact stores them, with every lookup's foreign key and copies.
func (f fact) link(s sql.Step, in *incoming) (linked sql.Relation) {
	versions := in.bounds.meetVersion()
	lookup.ByFasterMethod(s, f.links, versions, func(s sql.Step, method lookup.Method) {
		var values sql.List
		var joins []sql.Clause
		for _, l := range f.links {
			values, joins = append(values, l.Values()...), append(joins, l.Join(method, versions.If(l.PointInTime)))
		}
		linked = s.Note("Find each row's members").View("linked", sql.Select(`
			SELECT f.*,
			  {values,}
			  {now} AS _updated_at
			FROM {incoming} AS f
			{joins}`,
			sql.Args{"values": values, "now": sql.Now, "incoming": lookup.Ruled(in.rows, f.links...), "joins": sql.Clauses(joins...)}))
	})
	return linked
}

// guard plans a step that tries the lookups without writing, if anything could refuse the batch.
func (f fact) guard(in *incoming) *plan.Step {
	strict := lookup.With(f.links, spec.Fail)
	if len(strict) == 0 && !f.CanStopBatch() {
		return nil
	}
	s := f.Begin("guard", "Try the lookups, and refuse the batch before any of it is visible").If(sql.Deliveries)
	linked := f.link(s, in)
	for _, l := range strict {
		s.Gate(sql.Select(`
			SELECT _delivery, _record, {message}
			  || {member}, count(*) OVER ()
			FROM {linked}
			WHERE {is_late}
			ORDER BY _delivery, _record
			LIMIT 10`,
			sql.Args{
				"message": s.Text(l.Name + " is `missing: fail`, and " + l.Dimension.Name + " has no member for "),
				"member":  s.Describe(l.Inputs()), "linked": linked, "is_late": l.Late(),
			}))
	}
	// Placeholders have yet to be made, and a row that will get one is not late.
	f.JudgeBatch(s, f.figures(linked, "", sql.Filter(f.links, func(l lookup.Link) bool { return l.Missing != spec.Infer })))
	return s.Planned
}

// figures measures the linked rows f that meet a condition. Only some lookups can make a row late.
func (f fact) figures(rows sql.Relation, where sql.Cond, canBeLate []lookup.Link) sql.Query {
	lacksKey := lookup.Any(f.links, func(l lookup.Link) sql.Cond { return sql.And(l.Unknown(""), sql.Not(l.Answerable(""))) })
	return sql.Select(`
		SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
		FROM (
		  SELECT
		    {rejected,}
		    count(CASE WHEN {is_late} THEN 1 END) AS late_rows,
		    count(CASE WHEN {lacks_key} THEN 1 END) AS null_key_rows,
		    count(*) AS written_rows
		  FROM {rows} AS f {where}
		) AS counted`,
		sql.Args{
			"rejected": sql.Exprf("count(CASE WHEN {1} THEN 1 END) AS rejected_rows", f.isHeldBack()).If(f.model.Rejects()),
			"is_late":  lookup.Any(canBeLate, lookup.Link.Late), "lacks_key": lacksKey, "rows": rows, "where": sql.Where(where),
		})
}
