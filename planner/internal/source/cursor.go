package source

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// A cursor that is a time never passes the run's clock. Otherwise one row that is
// dated in the future, even for a moment, would hide every row before that date.

func cursorMark(t task.Task) sql.Mark {
	return t.Mark(ddl.MarkCursor + ":" + t.Table.Source.Cursor.Name)
}

// unlessAhead gives a value, or NULL where the cursor's value `at` is after the run's clock.
func unlessAhead(g sql.Gen, cursor *spec.SourceColumn, at, value sql.Expr) sql.Expr {
	if !cursor.Type.IsTime() {
		return value
	}
	return sql.Exprf("CASE WHEN {1} <= {2} THEN {3} END", g.Cast(at, sql.TimestampType), sql.Now, value)
}

// probeLastCursor reads where the last run left off. If that is ahead of the clock, nothing
// says which rows it hid, so it counts as NULL and the source is read from its start.
func probeLastCursor(s sql.Step, t task.Task) (last sql.Param, probe plan.SQL) {
	last = sql.NewParam("last_cursor")
	query := sql.Queryf("SELECT {1} AS {2}\nFROM (SELECT {3} AS detail FROM {4}) AS marked",
		unlessAhead(s.Gen, t.Table.Source.Cursor, "detail", "detail"), last, s.Detail(cursorMark(t)), s.Marks())
	s.Probe(query)
	return last, sql.Finish(query)
}

// probeNextCursor finds the batch's highest cursor, or NULL if that is no higher than the last.
func probeNextCursor(s sql.Step, cursor *spec.SourceColumn, last sql.Param, typed Typed) sql.Param {
	next, value := sql.NewParam("next_cursor"), s.Name(cursor.Name)
	highest := sql.Exprf("CASE WHEN max({1}) > {2} OR {2} IS NULL THEN max({1}) END", unlessAhead(s.Gen, cursor, value, value), s.Cast(last.Value(), cursor.Type))
	s.Probe(sql.Queryf("SELECT {1} AS {2} FROM {3}", s.AsText(highest), next, typed.Rows))
	return next
}
