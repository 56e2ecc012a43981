package redo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/executor"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

// Outdated says which stored rows were computed by logic that the model no longer has. A nil warehouse has none.
func Outdated(ctx context.Context, w *executor.Warehouse, selected map[*spec.Table]bool) (notices []executor.Problem, err error) {
	if w == nil || !w.Format.HasLogic() {
		return nil, nil
	}
	stored, err := w.Ledgers().LogicInUse(ctx)
	if err != nil {
		return nil, err
	}
	logics := map[string][]string{}
	for _, used := range stored {
		logics[used.Table] = append(logics[used.Table], used.Logic)
	}
	for _, table := range w.Project.Order {
		// Any other source is read whole by the next load.
		if table.Source == nil || !table.Source.IsFiles() && table.Source.Cursor == nil || selected != nil && !selected[table] {
			continue
		}
		if slices.ContainsFunc(logics[table.Name], func(logic string) bool { return len(table.ChangedSince(logic)) > 0 }) {
			message, err := describeOutdated(ctx, w, table)
			if err != nil {
				return nil, err
			} else if message != "" {
				notices = append(notices, executor.Problem{Severity: executor.Notice, Table: table.Name, Message: message})
			}
		}
	}
	return notices, nil
}

func describeOutdated(ctx context.Context, w *executor.Warehouse, table *spec.Table) (string, error) {
	h := &history{w: w, table: table}
	if err := h.countRows(ctx); fault.Is(err) {
		// A migration that is still due has yet to make or rename the table.
		return "", nil
	} else if err != nil {
		return "", err
	}
	entries, err := w.Ledgers().LogicOfDeliveries(ctx, table.Name)
	var outdated []plan.Delivery
	var changed []string
	changesSince := map[string][]string{}
	for _, d := range entries {
		if _, known := changesSince[d.Logic]; !known {
			changesSince[d.Logic] = table.ChangedSince(d.Logic)
		}
		if parts := changesSince[d.Logic]; len(parts) > 0 && h.rows[d.Number] > 0 {
			outdated, changed = append(outdated, plan.Delivery{Number: d.Number, At: d.LoadedAt}), append(changed, parts...)
		}
	}
	if len(outdated) == 0 {
		return "", err
	}
	slices.Sort(changed)
	first, last := outdated[0].At.Format("2006-01-02"), outdated[len(outdated)-1].At.Format("2006-01-02")
	return fmt.Sprintf("older logic for %s computed %s, loaded from %s to %s\n`starloom apply --reload --select %s --from %[3]s --to %[4]s` computes them again; `--keep-old-rows` accepts them as they are",
		strings.Join(slices.Compact(changed), ", "), h.describeExtent(outdated), first, last, table.Name), err
}

// Accept records the selected tables' rows as computed by today's logic.
func Accept(ctx context.Context, w *executor.Warehouse, selected map[*spec.Table]bool) error {
	for _, table := range w.Project.Order {
		if table.Source != nil && (selected == nil || selected[table]) {
			if err := acceptLogic(ctx, w, table); err != nil {
				return err
			}
		}
	}
	return nil
}

func acceptLogic(ctx context.Context, w *executor.Warehouse, table *spec.Table) error {
	return w.Ledgers().SetLogic(ctx, ledger.TableLogic{Table: table.Name, Logic: table.Logic()})
}
