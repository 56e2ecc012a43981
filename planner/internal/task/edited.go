package task

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Edited says what edits to the model mean for a table's stored rows. It is zero if they mean nothing.
type Edited struct {
	// Stop, if set, says why the table cannot load.
	Stop string
	// IsLeftOut is set if the table, or one that it reads, still has the rows of another key. No step may then touch it.
	IsLeftOut bool
	// Eras is for a dimension that has kept rows which were dated in older ways. It has the last delivery of each way, oldest first.
	Eras []int64
	// Restart is set in the run that replaces such rows.
	Restart *Restart
}

// Restart builds a table again under a new key or feed. Its stored rows are not ranked against the new ones, and all of them go.
type Restart struct {
	// Shared lists the columns that the old key had too.
	Shared []*spec.Column
	// FromLog is set if a dimension's log has all that is needed, so that nothing is read.
	FromLog bool
}

// Rereads reports whether the batch takes the place of all that the table has read before.
func (t Task) Rereads() bool { return t.Edited.Restart != nil && !t.Edited.Restart.FromLog }

// UnlessReread gives a stored relation as a batch is to see it, which is empty if the batch replaces all of it.
func (t Task) UnlessReread(stored sql.Relation) sql.Relation {
	if !t.Rereads() {
		return stored
	}
	return sql.Relationf("(SELECT * FROM {1} AS gone WHERE FALSE)", stored)
}

// ClearForRestart adds the first writes of a restart, which take out the rows of the old key. A dimension's own
// rows stay, as facts point at them: they go by the ordinary difference.
func (t Task) ClearForRestart(s sql.Step) {
	if t.Edited.Restart == nil {
		return
	}
	for _, table := range ddl.Tables(t.Project) {
		_, isKeyed := table.Column(t.Table.Key[0].Name)
		stays := table.Kind == ddl.KindDimension || table.Kind == ddl.KindLog && t.Edited.Restart.FromLog
		if table.Owner() == t.Table.Name && isKeyed && !stays {
			s.Note("These rows have the old key").Delete(table, "TRUE")
		}
	}
}
