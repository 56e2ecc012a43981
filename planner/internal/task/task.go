// Package task describes what one run asks of one table, and which steps came of it.
package task

import (
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// Task is what a run asks of a table. Its Script takes the table's steps.
type Task struct {
	*sql.Script
	Project *spec.Project
	Table   *spec.Table
	// Redo, if set, is the table's batch. It changes none of the SQL.
	Redo *plan.Redo
	// IsTrial is set if the batch is only compared with what is stored.
	IsTrial bool
	// OnlyRepairs is set if the table takes no batch.
	OnlyRepairs bool
	// IsRepairRun is set if the run as a whole takes in nothing new.
	IsRepairRun bool
	// Afresh is set if the source is read whole, however far it had been read before.
	Afresh bool
	Edited Edited
	// Erased lists the erasures that are in force.
	Erased []*spec.Erasure
}

// Steps are those of a table that other tables' steps wait for, or that wait for theirs.
// One that was not planned is nil.
type Steps struct {
	StartJoins, Adopt, Read, Guard, Load, Watch, Tidy *plan.Step
	Infer, Repair                                     map[*spec.Lookup]*plan.Step
}

// NewSteps has none yet.
func NewSteps() Steps {
	return Steps{Infer: map[*spec.Lookup]*plan.Step{}, Repair: map[*spec.Lookup]*plan.Step{}}
}

// TableText is the table's name as the ledgers hold it.
func (t Task) TableText() sql.Expr { return t.Text(t.Table.Name) }

// Mark is one of the table's marks.
func (t Task) Mark(name string) sql.Mark { return sql.Mark{Table: t.Table.Name, Name: name} }

// Key lists the columns of the business key or the grain.
func (t Task) Key() sql.List { return t.Columns(t.Table.Key) }

// Sequence is the column that ranks rows, and is absent if there is none.
func (t Task) Sequence() sql.Expr { return sql.Expr("_sequence").If(t.Table.Sequence != nil) }

// BySequence orders rows by it, the winner first.
func (t Task) BySequence() sql.Expr {
	return sql.Expr("_sequence DESC NULLS LAST").If(t.Table.Sequence != nil)
}

// Reads reports whether the table takes a batch.
func (t Task) Reads() bool { return !t.OnlyRepairs }

// InBatch holds for the stored rows that this run's batch brought.
func InBatch() sql.Cond { return sql.Condf("_delivery >= {1}", sql.FirstDelivery) }
