package redo

import (
	"context"
	"fmt"
	"slices"

	"starloom/executor"
	"starloom/planner/plan"
	"starloom/spec"
)

// Comparable gives, for each selected table, the standing deliveries that should give its rows if they were
// read again. The notices name the others: those whose files have gone, and those that older logic computed.
func Comparable(ctx context.Context, w *executor.Warehouse, selected map[*spec.Table]bool) (redo map[*spec.Table]*plan.Redo, notices []executor.Problem, err error) {
	old, err := OldRowsByTable(ctx, w)
	if err != nil {
		return nil, nil, err
	}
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
		outdated := setOf(slices.Concat(old[table].Reported, old[table].Accepted))
		h.setReplaysApart()
		files, err := h.findReadable(ctx, filter(h.loaded, func(d plan.Delivery) bool { return !outdated[d.Number] }))
		if err != nil {
			return nil, nil, err
		}
		note := func(deliveries []plan.Delivery, why string) {
			if len(deliveries) > 0 {
				message := fmt.Sprintf("not compared with their files, %s: %s\n%s", why, h.describeExtent(deliveries), h.describe(deliveries))
				notices = append(notices, executor.Problem{Severity: executor.Notice, Table: table.Name, Message: message})
			}
		}
		if h.keepsEarlierContents() {
			files.gone = append(files.gone, files.overwritten...)
		}
		note(files.gone, "which have gone or changed")
		note(filter(h.loaded, func(d plan.Delivery) bool { return outdated[d.Number] && h.rows[d.Number] > 0 }), "as older logic computed them")
		if len(files.found) > 0 {
			redo[table] = h.redoOf(files.found)
		}
	}
	return redo, notices, nil
}
