package redo

import (
	"context"
	"fmt"

	"starloom/executor"
	"starloom/planner/plan"
	"starloom/spec"
)

// Comparable gives, for each selected table, the standing deliveries that should give its rows if they were
// read again. The notices name the others: those whose files have gone, and those that older logic computed.
func Comparable(ctx context.Context, w *executor.Warehouse, selected map[*spec.Table]bool) (redo map[*spec.Table]*plan.Redo, notices []executor.Problem, err error) {
	redo = map[*spec.Table]*plan.Redo{}
	for _, table := range w.Project.Order {
		if table.Source == nil || !table.Source.IsFiles() || selected != nil && !selected[table] {
			continue
		}
		h, err := readHistory(ctx, w, table)
		if err == nil {
			err = h.countRows(ctx)
		}
		if err != nil {
			return nil, nil, err
		}
		outdated, err := h.findOutdated(ctx)
		if err != nil {
			return nil, nil, err
		}
		found, missed, err := h.findReadable(ctx, filter(h.loaded, func(d plan.Delivery) bool { return !outdated[d.Number] }))
		if err != nil {
			return nil, nil, err
		}
		note := func(deliveries []plan.Delivery, why string) {
			if len(deliveries) > 0 {
				message := fmt.Sprintf("not compared with their files, %s: %s\n%s", why, h.describeExtent(deliveries), h.describe(deliveries))
				notices = append(notices, executor.Problem{Severity: executor.Notice, Table: table.Name, Message: message})
			}
		}
		note(missed, "which have gone or changed")
		note(filter(h.loaded, func(d plan.Delivery) bool { return outdated[d.Number] && h.rows[d.Number] > 0 }), "as older logic computed them")
		if len(found) > 0 {
			redo[table] = &plan.Redo{Withdrawn: numbers(found), Reread: found}
		}
	}
	return redo, notices, nil
}

// findOutdated gives the numbers of the deliveries that were computed by logic which the model no longer has.
func (h *history) findOutdated(ctx context.Context) (map[int64]bool, error) {
	entries, err := h.w.Ledgers().LogicOfDeliveries(ctx, h.table.Name)
	outdated, isOld := map[int64]bool{}, map[string]bool{}
	for _, d := range entries {
		if _, known := isOld[d.Logic]; !known {
			isOld[d.Logic] = len(h.table.ChangedSince(d.Logic)) > 0
		}
		outdated[d.Number] = isOld[d.Logic]
	}
	return outdated, err
}
