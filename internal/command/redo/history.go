// Package redo takes deliveries back and computes them again: `unload` and `apply --reload`.
package redo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/ledger"
	"starloom/internal/display"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Confirm shows what is about to happen, and gives an error unless the user agrees.
type Confirm func(description string) error

// history is what one table has read from files.
type history struct {
	w     *executor.Warehouse
	table *spec.Table
	// all is in the order of the runs.
	all []ledger.Delivery
	// loaded is oldest first, and leaves out what was unloaded.
	loaded []plan.Delivery
	// replays are the numbers that setReplaysApart has taken out of loaded.
	replays []int64
	// rows counts the stored rows that came in each delivery, once countRows has run.
	rows map[int64]int64
	// outranked counts those that a fact keeps apart, as others have beaten them.
	outranked map[int64]int64
}

func readHistory(ctx context.Context, w *executor.Warehouse, table *spec.Table) (*history, error) {
	all, err := w.Ledgers().Deliveries(ctx, table.Name)
	return &history{w: w, table: table, all: all, loaded: executor.ForPlan(ledger.Standing(all))}, err
}

func (h *history) countRows(ctx context.Context) error {
	h.rows, h.outranked = map[int64]int64{}, map[int64]int64{}
	holders := ddl.Holders(h.w.Project, h.table)
	if f := h.w.Project.FactOf(h.table); f != nil {
		holders = append(holders, slices.DeleteFunc(ddl.FactTables(f), func(t ddl.Table) bool { return t.Kind != ddl.KindOutranked })...)
	}
	for _, holder := range holders {
		totals := h.rows
		if holder.Kind == ddl.KindOutranked {
			totals = h.outranked
		}
		counts, err := h.w.Conn.Query(ctx, "SELECT _delivery, count(*) FROM "+h.w.TableName(holder)+" GROUP BY _delivery")
		if err != nil {
			return err
		}
		for _, row := range counts.Rows {
			totals[row.Int(0)] += row.Int(1)
		}
	}
	return nil
}

// findFiles divides deliveries into those whose file is as it was, and the rest.
func (h *history) findFiles(ctx context.Context, deliveries []plan.Delivery) (found, gone []plan.Delivery, err error) {
	batch, err := h.w.Refind(ctx, h.table, deliveries)
	if err != nil {
		return nil, nil, err
	}
	isThere := map[int64]bool{}
	for _, file := range batch.Due {
		isThere[file.Delivery] = true
	}
	for _, d := range deliveries {
		if isThere[d.Number] {
			found = append(found, d)
		} else {
			gone = append(gone, d)
		}
	}
	return found, gone, nil
}

func (h *history) describe(deliveries []plan.Delivery) string {
	const mostShown = 20
	var lines []string
	for _, d := range deliveries[:min(len(deliveries), mostShown)] {
		lines = append(lines, fmt.Sprintf("  %s (run %d, %s)", h.w.Project.Redact(h.table.Source.Shown(d.Path)), d.Run, d.At.Format("2006-01-02")))
	}
	if more := len(deliveries) - mostShown; more > 0 {
		lines = append(lines, "  and "+display.Number(more)+" more")
	}
	return strings.Join(lines, "\n")
}

// describeExtent says how much of the table some deliveries account for.
func (h *history) describeExtent(deliveries []plan.Delivery) string {
	var count int64
	for _, d := range deliveries {
		count += h.rows[d.Number]
	}
	noun := "stored row"
	if kind := ddl.Holders(h.w.Project, h.table)[0].Kind; kind == ddl.KindSnapshots {
		noun = "snapshot part"
	} else if kind == ddl.KindLog {
		noun = "logged row"
	}
	return display.Count(count, noun) + " from " + display.Count(len(deliveries), "delivery")
}

func numbers(deliveries []plan.Delivery) []int64 {
	list := make([]int64, len(deliveries))
	for i, d := range deliveries {
		list[i] = d.Number
	}
	return list
}

func filter(deliveries []plan.Delivery, wanted func(plan.Delivery) bool) []plan.Delivery {
	return slices.DeleteFunc(slices.Clone(deliveries), func(d plan.Delivery) bool { return !wanted(d) })
}

// withDependants selects the tables of a Redo, and all that must follow them.
func withDependants(p *spec.Project, redo map[*spec.Table]*plan.Redo) (planner.Options, error) {
	var patterns []string
	for table := range redo {
		patterns = append(patterns, table.Name+"+")
	}
	selected, err := planner.Select(p, patterns)
	return planner.Options{Selected: selected, RepairOnly: true, Redo: redo}, err
}
