package planner

import (
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
)

// Edited says what edits to the model mean for a table's stored rows.
type Edited = task.Edited

// stop adds a step that fails in place of a table's load, and gives the task without that load. Its repairs go on.
func stop(t task.Task) task.Task {
	if t.Edited.Stop == "" || t.OnlyRepairs {
		return t
	}
	t.Begin("stop", "Load nothing, because of an edit to the model").Main().Gate(sql.Queryf("SELECT NULL, NULL, {1}, 1", t.Text(t.Edited.Stop)))
	t.OnlyRepairs = true
	return t
}
