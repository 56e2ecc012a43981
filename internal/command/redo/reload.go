package redo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"starloom/executor"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Reload names the deliveries to compute again: those that some tables loaded between two times.
type Reload struct {
	// Selected is nil for every table.
	Selected map[*spec.Table]bool
	// From is inclusive and Until exclusive; each is zero where the range is open.
	From, Until time.Time
	Confirm     Confirm
}

// IsWhole reports whether the reload names no days. It then trusts nothing that is stored: the load
// that follows must be planned Afresh, so that it reads computed sources whole and rebuilds every member.
func (r Reload) IsWhole() bool { return r.From.IsZero() && r.Until.IsZero() }

// Prepare gives the runs that read the files again. A cursor is only moved back, as the next load reads on from it.
func (r Reload) Prepare(ctx context.Context, w *executor.Warehouse) ([]planner.Options, error) {
	var lines []string
	var rewound []*spec.Table
	var batches []map[*spec.Table]*plan.Redo
	for _, table := range w.Project.Order {
		switch {
		case table.Source == nil || r.Selected != nil && !r.Selected[table]:
		case !table.Source.IsFiles() && !isRecomputed(table):
			rewound, lines = append(rewound, table), append(lines, table.Name+": read all of source "+table.Source.Name+" again")
		case !table.Source.IsFiles() && r.IsWhole():
			lines = append(lines, table.Name+": compute again from source "+table.Source.Name)
		case table.Source.IsFiles():
			redos, line, err := r.findDeliveries(ctx, w, table)
			if err != nil {
				return nil, err
			} else if len(redos) > 0 {
				lines = append(lines, line)
			}
			for i, redo := range redos {
				if i == len(batches) {
					batches = append(batches, map[*spec.Table]*plan.Redo{})
				}
				batches[i][table] = redo
			}
		}
	}
	if len(lines) == 0 {
		return nil, fault.Errorf("there is nothing to reload: those tables loaded no file in that time, and have no cursor")
	}
	if err := r.Confirm(strings.Join(lines, "\n")); err != nil {
		return nil, err
	}
	for _, table := range rewound {
		if err := w.Ledgers().RewindCursor(ctx, table.Name); err != nil {
			return nil, err
		}
		if err := acceptLogic(ctx, w, table); err != nil {
			return nil, err
		}
	}
	for _, table := range w.Project.Order {
		if r.IsWhole() && (r.Selected == nil || r.Selected[table]) {
			if err := w.Ledgers().RequestRelink(ctx, table.Name); err != nil {
				return nil, err
			}
		}
	}
	runs := make([]planner.Options, len(batches))
	for i, redo := range batches {
		var err error
		if runs[i], err = withDependants(w.Project, redo); err != nil {
			return nil, err
		}
		runs[i].Afresh = r.IsWhole()
	}
	return runs, nil
}

// findDeliveries gives a table's deliveries in the range, a batch at a time, and a description of them for the user to confirm.
func (r Reload) findDeliveries(ctx context.Context, w *executor.Warehouse, table *spec.Table) ([]*plan.Redo, string, error) {
	h, err := readHistory(ctx, w, table)
	if err == nil {
		err = h.countRows(ctx)
	}
	if err != nil {
		return nil, "", err
	}
	if r.IsWhole() {
		h.setReplaysApart()
	}
	files, err := h.findReadable(ctx, filter(h.loaded, func(d plan.Delivery) bool {
		return !d.At.Before(r.From) && (r.Until.IsZero() || d.At.Before(r.Until))
	}))
	if err != nil {
		return nil, "", err
	}
	found, readings, gone := files.found, filter(files.gone, isReading), slices.DeleteFunc(files.gone, isReading)
	if len(gone) > 0 {
		return nil, "", fault.Errorf("%s: %s cannot be computed again, as these files have gone or changed; put them back as they were, or leave them out with --from and --to:\n%s",
			table.Name, h.describeExtent(gone), h.describe(gone))
	}
	var redos []*plan.Redo
	for batch := range slices.Chunk(found, cmp.Or(w.Project.Target.BatchFiles, 10_000)) {
		redos = append(redos, h.redoOf(batch))
	}
	description := fmt.Sprintf("%s: compute again %s\n%s", table.Name, h.describeExtent(found), h.describe(found))
	if len(readings) > 0 {
		if err := h.refuseUnreplaced(ctx, readings); err != nil {
			return nil, "", err
		}
		description += fmt.Sprintf("\n%s: take out %s that its earlier source gave", table.Name, h.describeExtent(readings))
		if len(redos) == 0 {
			redos = append(redos, h.redoOf(nil))
		}
		redos[0].Withdrawn = append(redos[0].Withdrawn, numbers(readings)...)
	}
	err = refuseMixedRanking(ctx, w, table, numbers(slices.Concat(found, readings)))
	if unreadable := slices.Concat(files.overwritten, files.outranked); fault.Is(err) && r.IsWhole() && len(unreadable) > 0 {
		err = fault.Errorf("%s: what these files held before they were rewritten or removed still stands, and cannot be ranked again; `--keep-old-rows` ranks the stored rows below every new one:\n%s",
			table.Name, h.describe(unreadable))
	}
	return redos, description, err
}
