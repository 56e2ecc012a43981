package derived

import (
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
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
	// isBehind is set if one of them has links into another that await repair.
	isBehind sql.Param
}

func watch(t task.Task, tables []*spec.Table) *watched {
	return &watched{t, tables, sql.NewParam("stamp"), sql.NewParam("last_stamp"), sql.NewParam("links_behind")}
}

// figures gives the probe's columns. The marks tell two states apart where the clock has stood still or gone back.
func (w *watched) figures() sql.List {
	t := w.task
	parts := sql.Each(w.tables, func(table *spec.Table) sql.Expr {
		return sql.Exprf("(SELECT count(*) || '/' || coalesce({1}, '') FROM {2})", t.AsText("max(_updated_at)"), t.Stored(ddl.Of(t.Project, table)))
	})
	isTheirs := sql.Condf("table_name IN ({1})", sql.List(sql.Each(w.tables, func(table *spec.Table) sql.Expr { return t.Text(table.Name) })))
	countsChanges := sql.Condf("mark = {1} OR mark LIKE {2}", t.Text(ddl.MarkChange), t.Text(ddl.LookupMark("%")))
	parts = append(parts,
		sql.Exprf("(SELECT coalesce(sum({1} % 1000000007), 0) FROM {2} WHERE {3})",
			t.Hash(sql.List{"table_name", "mark", "reached", "detail"}), t.Marks(), sql.And(isTheirs, countsChanges)),
		sql.Exprf("(SELECT count(*) FROM {1} WHERE finished)", t.Stored(ddl.Erasures)),
		sql.Exprf("(SELECT count(*) FROM {1})", t.Stored(ddl.Migrations)))
	stamp := parts[0]
	for _, part := range parts[1:] {
		stamp = sql.Exprf("{1}\n|| ' ' || {2}", stamp, part)
	}
	return sql.List{stamp.Gives(w.stamp), t.ReadDetail(t.Mark(ddl.MarkWatched)).Gives(w.known), w.awaitRepair().Value().Gives(w.isBehind)}
}

func (w *watched) dimensions() []*spec.Dimension {
	return sql.Filter(w.task.Project.Dimensions, func(d *spec.Dimension) bool { return slices.Contains(w.tables, &d.Table) })
}

func (w *watched) awaitRepair() sql.Cond {
	var isBehind []sql.Cond
	for _, d := range w.dimensions() {
		for _, l := range sql.Filter(d.Readers(), func(l *spec.Lookup) bool { return slices.Contains(w.tables, l.Holder()) }) {
			isBehind = append(isBehind, sql.Condf("coalesce({1} < {2}, FALSE)", w.task.ReadReached(lookup.Mark(l)), w.task.ReadReached(lookup.ChangeMark(d))))
		}
	}
	return sql.Or(isBehind...)
}

// liveRows selects the rows of the dimension that has a name, and is absent if none has. It leaves out the rows
// that were merged away and wait to be removed, unless a table that is read along with it may still link to them.
func (w *watched) liveRows(name string) sql.Query {
	if w == nil {
		return ""
	}
	for _, d := range w.dimensions() {
		if strings.EqualFold(d.Name, name) {
			return sql.Queryf("SELECT * FROM {1} WHERE NOT _retired OR {2}", w.task.Stored(ddl.Dimension(d)), w.isBehind)
		}
	}
	return ""
}

// foundChanges is for the probe itself, in which the figures are still columns.
func (w *watched) foundChanges() sql.Cond {
	return sql.Condf("{1} IS DISTINCT FROM {2}", w.stamp.Column(), w.known.Column())
}

func (w *watched) record(s sql.Step) {
	s.SetMark(w.task.Mark(ddl.MarkWatched), "NULL", w.stamp.Value())
}
