// Package task describes what one run asks of one table, and which steps came of it.
package task

import (
	"slices"

	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// Task is what a run asks of a table. Its Script takes the table's steps.
type Task struct {
	*sql.Script
	Project *spec.Project
	Table   *spec.Table
	// Redo is set if some of the table's deliveries are taken out or read again.
	Redo *plan.Redo
	// OnlyRepairs is set if the table neither reads nor withdraws anything.
	OnlyRepairs bool
	// IsRepairRun is set if the run as a whole takes in nothing new.
	IsRepairRun bool
	// Afresh is set if the source is read whole, however far it had been read before.
	Afresh bool
	// Erased lists the dimensions with members whose personal values are kept out.
	Erased []*spec.Dimension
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

// Unloads reports whether deliveries are taken out for good.
func (t Task) Unloads() bool { return t.Redo != nil && t.Redo.Unload }

// OnlyWithdraws reports whether deliveries are taken out, and none is read.
func (t Task) OnlyWithdraws() bool { return t.Redo != nil && len(t.Redo.Reread) == 0 }

// Reads reports whether the table reads its source.
func (t Task) Reads() bool { return !t.OnlyRepairs && !t.OnlyWithdraws() }

// Withdrawn holds where a column has the number of a delivery that is taken out. It is absent if none is.
func (t Task) Withdrawn(delivery sql.Expr) sql.Cond {
	if t.Redo == nil {
		return ""
	}
	return sql.Condf("{1} IN ({2})", delivery, sql.List(sql.Each(slices.Sorted(slices.Values(t.Redo.Withdrawn)), sql.Int)))
}

// InBatch holds for the stored rows that this run's batch brought.
func InBatch() sql.Cond { return sql.Condf("_delivery >= {1}", sql.FirstDelivery) }
