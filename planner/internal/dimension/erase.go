package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/erased"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// Erase blanks what the feed said of erased members, and rebuilds them from that. Their versions merge,
// and their earlier values and the lookups' copies follow, just as if the feed had said it so.
func Erase(s sql.Step, t task.Task, model *spec.Dimension, subjects []spec.Subject) {
	d := newDimension(t, model)
	var members []sql.Query
	for _, subject := range subjects {
		for _, table := range erased.Holders(t.Project, subject.Table, subject.Match, model.Key...) {
			isStored := table.Kind == ddl.KindDimension
			members = append(members, erased.NewFinder(d.Gen, subject.Match, 0).Select(d.key, table, d.isMember.If(isStored)))
			if !isStored {
				erased.Blank(s, subject, table, "")
			}
		}
	}
	touched := s.Table("erased_members", sql.Queryf("SELECT DISTINCT {1} FROM {2} AS found", d.key, sql.UnionAll(members...).Relation()))
	if model.Snapshots {
		d.dropRepeats(s, touched, d.key.With("_part"), "_snapshot_at", d.state())
	} else if !model.Source.IsFiles() && model.IsDatedByClock() && model.Sequence == nil {
		d.dropRepeats(s, touched, d.key, "_delivery", d.logged.With("_deleted"))
	}
	d.publish(s, d.rebuildFromLog(s, touched, d.isIn(touched, "l")))
	for _, subject := range subjects {
		subject.Blanks = slices.Concat(subject.Blanks, sql.Filter(model.Extras, func(extra *spec.Column) bool {
			return extra.Of != nil && extra.Of.Personal && !extra.IsLink
		}))
		if stored := erased.Holders(t.Project, subject.Table, subject.Match)[0]; stored.Kind == ddl.KindDimension {
			erased.Blank(s.Note("A retired version stays until every lookup has left it, but its values need not"), subject, stored, "_retired")
		}
	}
}

// dropRepeats is for a log that holds only differences. It takes out the rows that now say what the one before them in their series does.
func (d dimension) dropRepeats(s sql.Step, members sql.Relation, series sql.List, order sql.Expr, said sql.List) {
	isSame := sql.And(sql.Each(said, func(column sql.Expr) sql.Cond { return sql.Condf("{1} IS NOT DISTINCT FROM lag({1}) OVER w", column) })...)
	repeats := s.Table("repeats", sql.Select(`
		SELECT DISTINCT * FROM (
		  SELECT {series}, {order} FROM {log} AS l
		  WHERE {is_theirs}
		  WINDOW w AS (PARTITION BY {series} ORDER BY {order})
		  QUALIFY {order} > lag({order}) OVER w AND {is_same}
		) AS repeated`, sql.Args{"series": series, "order": order, "log": d.log, "is_theirs": d.isIn(members, "l"), "is_same": isSame}))
	s.Remove(ddl.Log(d.model), repeats, sql.On(series.With(order)))
}
