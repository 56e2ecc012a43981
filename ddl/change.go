package ddl

import "strings"

// Change is one step of a migration. Its JSON form is part of the commands' output.
type Change struct {
	Action Action `json:"-"`
	// Table and Column name what is changed, as the model now calls it. Column is empty for a whole table.
	Table  string `json:"-"`
	Column string `json:"-"`
	// Summary is for people to read.
	Summary    string   `json:"summary"`
	Risk       Risk     `json:"risk"`
	Statements []string `json:"sql"`
	// Advice says what is left for the user to do.
	Advice string `json:"advice,omitempty"`
	// Side marks a change to a side table.
	Side bool `json:"side,omitzero"`
}

// Action says what a change does to its table or column.
type Action int

// The actions.
const (
	// Alter changes a type, a role, a comment or whether NULL is allowed.
	Alter Action = iota
	Create
	Drop
	Rename
	// Rewrite changes stored rows, and leaves the structure as it is.
	Rewrite
	AddConstraint
	RemoveConstraint
)

// Risk says what a change can cost.
type Risk string

// The risks.
const (
	Safe Risk = "safe"
	// Breaking keeps the data, but readers of the table may fail, or stored rows may stop the migration.
	Breaking    Risk = "breaking"
	Destructive Risk = "destructive"
)

// Migration leads from one set of tables to another.
type Migration struct {
	Changes []Change
	// Tables is the structure after it. It differs from the model's only where a column has RequiredBy in place of NotNull.
	Tables []Table
}

// Destructive lists the changes that lose data.
func (m Migration) Destructive() []string {
	var summaries []string
	for _, change := range m.Changes {
		if change.Risk == Destructive {
			summaries = append(summaries, change.Summary)
		}
	}
	return summaries
}

// RefusedError lists the changes to a model that would make it misread stored rows.
type RefusedError struct{ Reasons []string }

func (e RefusedError) Error() string {
	return "no migration can make this change to a table that may hold rows:\n  " + strings.Join(e.Reasons, "\n  ") + "\n" + wayForward
}

const wayForward = `Undo it, or build the new table beside the old one:
  1. Copy the table in the model under a new name, without ` + "`renamed_from`" + `, make the change there, and apply. It loads from the source.
     If a dimension's old files are gone, ` + "`adopt:`" + ` takes over the old table's keys and history; a fact can read the old table as a source.
  2. Point lookups and readers at the new table, remove the old one, and run ` + "`starloom migrate new --allow-destructive`" + `.
  3. To have the old name back, rename the new table with ` + "`renamed_from`"
