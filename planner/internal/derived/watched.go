package derived

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// watched is the facts and dimensions that a source reads. Loads, repairs, erasures and migrations all change
// them, and none lists the rows. So a stamp sums up their state, and the source is read whole when that differs.
type watched struct {
	task         task.Task
	tables       []*spec.Table
	stamp, known sql.Param
}

func watch(t task.Task, tables []*spec.Table) *watched {
	return &watched{t, tables, sql.NewParam("stamp"), sql.NewParam("last_stamp")}
}

// figures gives the probe's columns. The marks tell two states apart where the clock has stood still or gone back.
func (w *watched) figures() sql.List {
	t := w.task
	parts := sql.Each(w.tables, func(table *spec.Table) sql.Expr {
		return sql.Exprf("(SELECT count(*) || '/' || coalesce({1}, '') FROM {2})", t.AsText("max(_updated_at)"), t.Stored(ddl.Of(t.Project, table)))
	})
	isTheirs := sql.Condf("table_name IN ({1})", sql.List(sql.Each(w.tables, func(table *spec.Table) sql.Expr { return t.Text(table.Name) })))
	parts = append(parts,
		sql.Exprf("(SELECT coalesce(max(delivery), 0) || '/' || count(delivery) FROM {1} WHERE {2})", t.Stored(ddl.Deliveries), isTheirs),
		sql.Exprf("(SELECT coalesce(sum(CAST({1} AS DECIMAL(38,0))), 0) FROM {2} WHERE {3})",
			t.Hash(sql.List{"table_name", "mark", "reached", "detail"}), t.Marks(), sql.And(isTheirs, sql.Condf("mark <> {1}", t.Text(ddl.MarkListed)))),
		sql.Exprf("(SELECT count(*) FROM {1} WHERE finished)", t.Stored(ddl.Erasures)),
		sql.Exprf("(SELECT count(*) FROM {1})", t.Stored(ddl.Migrations)))
	stamp := parts[0]
	for _, part := range parts[1:] {
		stamp = sql.Exprf("{1}\n|| ' ' || {2}", stamp, part)
	}
	return sql.List{stamp.Gives(w.stamp), t.ReadDetail(t.Mark(ddl.MarkWatched)).Gives(w.known)}
}

// foundChanges is for the probe itself, in which the figures are still columns.
func (w *watched) foundChanges() sql.Cond {
	return sql.Condf("{1} IS DISTINCT FROM {2}", w.stamp.Column(), w.known.Column())
}

func (w *watched) record(s sql.Step) {
	s.SetMark(w.task.Mark(ddl.MarkWatched), "NULL", w.stamp.Value())
}
