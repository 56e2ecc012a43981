package source

import (
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// A batch adds rows, and may replace some that came before. However that comes about, a load
// sees only which stored rows leave, and rebuilds their keys along with those of the new rows.

// IsWithdrawn holds for the number of a delivery that is unloaded or read again.
func IsWithdrawn(delivery sql.Expr) sql.Cond {
	return sql.Condf("{1} IN ({2})", delivery, param(plan.Withdrawn))
}

// IsEarlier holds for the number of a delivery whose file has since been rewritten.
func IsEarlier(delivery sql.Expr) sql.Cond {
	return sql.Condf("{1} IN ({2})", delivery, param(plan.Earlier))
}

// Leaves holds for either.
func Leaves(delivery sql.Expr) sql.Cond {
	return sql.Condf("{1} IN ({2}, {3})", delivery, param(plan.Withdrawn), param(plan.Earlier))
}

// IsComplete reports whether each reading of a table or query stands in place of the one before.
func IsComplete(source *spec.Source) bool {
	return source.IsDerived() || !source.IsFiles() && source.Cursor == nil && source.VanishedRows != spec.KeepVanished
}

// Covers says which stored rows a complete reading stands in place of: those for which the
// condition holds, if the parameter is set. An absent condition holds for all.
func (b Batch) Covers(row sql.Alias) (sql.Param, sql.Cond) {
	if b.Upstream == nil || !b.task.Table.Source.IsDerived() {
		return sql.Deliveries, ""
	}
	return b.Upstream.Replaces, b.Upstream.Covers(row)
}

// Predecessors pairs the _delivery of each earlier content with the one that it is replaced_by.
func (b Batch) Predecessors() sql.Relation { return b.withFate(plan.Rewritten, plan.Outgrown) }

// GuardRewrite is GuardVanished for rewritten files. `stored` has rows with a _delivery, and each that came in such a
// file's earlier content has vanished unless one of `given` has the same values in some columns.
func (b Batch) GuardRewrite(s sql.Step, stored, given sql.Relation, identity sql.List, shown []*spec.Column) {
	b.GuardVanished(s.If(sql.Rewrites), "rows", shown, sql.Select(`
		SELECT {o.shown}, f._path, {n.first} IS NULL AS _vanished
		FROM (SELECT * FROM {stored} AS o WHERE {is_earlier}) AS o
		JOIN {rewritten} AS f ON f._delivery = o._delivery
		LEFT JOIN (SELECT DISTINCT {identity} FROM {given} AS n) AS n ON {n=o.identity}`,
		sql.Args{
			"shown": s.Columns(shown), "first": identity[0], "stored": stored, "is_earlier": IsEarlier("_delivery"),
			"rewritten": b.withFate(plan.Rewritten), "identity": identity, "given": given,
		}))
}

// GuardVanished applies the source's `vanished_rows`. `earlier` has the rows that it gave before, with
// some columns to show, the _path that they came from, and whether they have _vanished.
func (b Batch) GuardVanished(s sql.Step, noun string, shown []*spec.Column, earlier sql.Query) {
	source := b.task.Table.Source
	isRefused, advice := task.AreMost("_lost", "_count"), task.MassDeleteAdvice
	switch {
	case source.IsDerived() || source.VanishedRows == spec.KeepVanished || b.task.IsTrial:
		return
	case source.VanishedRows == spec.FailOnVanished:
		isRefused, advice = "_lost > 0", "; set `vanished_rows` on source "+source.Name+
			": `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table"
	case !b.task.GuardsDeletes():
		return
	}
	s.Gate(sql.Select(`
		SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || {had} || _first || {advice}, count(*) OVER ()
		FROM (
		  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN {subject} END) AS _first
		  FROM {earlier} AS earlier
		  GROUP BY _path
		) AS counted
		WHERE {is_refused}
		ORDER BY _path
		LIMIT 5`,
		sql.Args{"had": s.Text(" " + noun + " that it had, such as "), "advice": s.Text(advice), "subject": s.Describe(shown), "earlier": earlier.Relation(), "is_refused": isRefused}))
}
