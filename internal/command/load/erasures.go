package load

import (
	"context"
	"fmt"

	"starloom/executor"
	"starloom/executor/ledger"
	"starloom/internal/command/erase"
	"starloom/internal/command/redo"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// blankIfDue blanks the stored values of erased members, if there may be any, and reports whether it did.
func (r *Report) blankIfDue(ctx context.Context, w *executor.Warehouse, inForce *erase.InForce, options executor.Options) (bool, error) {
	if isDue, err := inForce.IsDue(ctx); err != nil || !isDue {
		return false, err
	}
	choices, err := r.edits.Restrict(ctx, planner.Options{Erased: inForce.Erasures})
	if err == nil {
		err = r.execute(ctx, w, ledger.Erase, planner.Erase(w.Project, w.Location, choices), options)
	}
	if err != nil || ctx.Err() != nil || r.Result.Outcome() == ledger.Failed {
		return false, err
	}
	return true, inForce.Finish(ctx)
}

// settleErasures ends a job. Only once rows are stored can it be told which of them an erased member points at, and who else does.
func (r *Report) settleErasures(ctx context.Context, w *executor.Warehouse, options executor.Options) error {
	inForce, err := erase.Open(ctx, w)
	for isBlanked := true; isBlanked && err == nil && ctx.Err() == nil; {
		if isBlanked, err = r.blankIfDue(ctx, w, inForce, options); isBlanked && err == nil {
			err = r.run(ctx, w, ledger.Reconcile, planner.Options{RepairOnly: true, Redo: map[*spec.Table]*plan.Redo{}}, options)
		}
	}
	if err != nil || ctx.Err() != nil {
		return err
	}
	released, err := inForce.Released(ctx)
	if err != nil || len(released) == 0 {
		return err
	}
	return r.restore(ctx, w, released, options)
}

// restore reads some tables' deliveries again, for rows that were blanked as an erased member's and are now somebody else's too.
func (r *Report) restore(ctx context.Context, w *executor.Warehouse, tables []*spec.Table, options executor.Options) error {
	for _, table := range tables {
		if !table.Source.IsFiles() && table.Source.Cursor == nil {
			// Its next load reads those rows anyway.
			continue
		}
		reload := redo.Reload{Selected: map[*spec.Table]bool{table: true}, Confirm: func(string) error { return nil }}
		runs, err := reload.Prepare(ctx, w)
		if fault.Is(err) {
			r.Problems = append(r.Problems, executor.Problem{Severity: executor.Warning, Table: table.Name, Message: fmt.Sprintf(
				"some rows were blanked as an erased member's, and are now another's too; they stay blank until they are delivered again, because %v", err)})
		} else if err != nil {
			return err
		}
		for _, choices := range runs {
			if err := r.run(ctx, w, ledger.Reload, choices, options); err != nil || ctx.Err() != nil || r.Result.Outcome() == ledger.Failed {
				return err
			}
		}
	}
	return w.Ledgers().ForgetReleased(ctx)
}
