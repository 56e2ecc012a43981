package planner

import (
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
)

type (
	// Edited says what edits to the model mean for a table's stored rows.
	Edited = task.Edited
	// Restart builds a table again under a new key or feed.
	Restart = task.Restart
)

// addStops adds a step that fails for each selected table that an edit keeps from loading.
func (d draft) addStops() {
	for _, table := range d.project.Order {
		o := d.options
		edited, isSelected := o.Edited[table], o.Selected == nil || o.Selected[table]
		// A run that only repairs has no load to stop.
		if edited.Stop != "" && isSelected && (edited.IsLeftOut || !o.RepairOnly) {
			t := d.task(table)
			t.Begin("stop", "Load nothing, because of an edit to the model").Main().Gate(sql.Queryf("SELECT NULL, NULL, {1}, 1", t.Text(edited.Stop)))
		}
	}
}
