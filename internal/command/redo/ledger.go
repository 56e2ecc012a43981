// Package redo takes deliveries back and computes them again: `unload` and `apply --reload`.
package redo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/internal/display"
	"starloom/planner"
	"starloom/spec"
)

// Confirm shows what is about to happen, and gives an error unless the user agrees.
type Confirm func(description string) error

// ledger is what one table has loaded from files.
type ledger struct {
	w     *executor.Warehouse
	table *spec.Table
	// loaded is oldest first, and leaves out what was unloaded.
	loaded []planner.Delivery
	// rows counts the stored rows that came in each delivery, once countRows has run.
	rows map[int64]int64
}

func readLedger(ctx context.Context, w *executor.Warehouse, table *spec.Table) (*ledger, error) {
	rows, err := w.Select(ctx, "SELECT delivery, run, path, fingerprint, stamp, loaded_at FROM %s WHERE table_name = %s AND NOT skipped ORDER BY delivery", ddl.Deliveries, table.Name)
	l := &ledger{w: w, table: table}
	for _, row := range rows {
		l.loaded = append(l.loaded, planner.Delivery{Number: row.Int(0), Run: row.Int(1), Path: row.Text(2), Fingerprint: row.Text(3), Stamp: row.Text(4), At: row.Time(5)})
	}
	return l, err
}

func (l *ledger) countRows(ctx context.Context) error {
	l.rows = map[int64]int64{}
	for _, holder := range ddl.Holders(l.w.Project, l.table) {
		counts, err := l.w.Select(ctx, "SELECT _delivery, count(*) FROM %s GROUP BY _delivery", holder)
		if err != nil {
			return err
		}
		for _, row := range counts {
			l.rows[row.Int(0)] += row.Int(1)
		}
	}
	return nil
}

// refind parts deliveries into those whose file is as it was, and the rest.
func (l *ledger) refind(ctx context.Context, deliveries []planner.Delivery) (found, gone []planner.Delivery, err error) {
	batch, err := executor.Refind(ctx, l.w.Project, l.table.Source, deliveries)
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

func (l *ledger) describe(deliveries []planner.Delivery) string {
	const mostShown = 20
	var lines []string
	for _, d := range deliveries[:min(len(deliveries), mostShown)] {
		lines = append(lines, fmt.Sprintf("  %s (run %d, %s)", l.w.Project.Redact(l.table.Source.Shown(d.Path)), d.Run, d.At.Format("2006-01-02")))
	}
	if more := len(deliveries) - mostShown; more > 0 {
		lines = append(lines, "  and "+display.Number(more)+" more")
	}
	return strings.Join(lines, "\n")
}

// extent says how much of the table some deliveries account for.
func (l *ledger) extent(deliveries []planner.Delivery) string {
	var count int64
	for _, d := range deliveries {
		count += l.rows[d.Number]
	}
	noun := "stored row"
	if name := ddl.Holders(l.w.Project, l.table)[0].Name; strings.HasSuffix(name, "__snapshots") {
		noun = "snapshot part"
	} else if strings.HasSuffix(name, "__log") {
		noun = "logged row"
	}
	return display.Count(count, noun) + " from " + display.Count(len(deliveries), "delivery")
}

func numbers(deliveries []planner.Delivery) []int64 {
	list := make([]int64, len(deliveries))
	for i, d := range deliveries {
		list[i] = d.Number
	}
	return list
}

func keep(deliveries []planner.Delivery, wanted func(planner.Delivery) bool) []planner.Delivery {
	return slices.DeleteFunc(slices.Clone(deliveries), func(d planner.Delivery) bool { return !wanted(d) })
}

// withDependants selects the tables of a Redo, and all that must follow them.
func withDependants(p *spec.Project, redo map[*spec.Table]*planner.Redo) (planner.Options, error) {
	var patterns []string
	for table := range redo {
		patterns = append(patterns, table.Name+"+")
	}
	selected, err := planner.Select(p, patterns)
	return planner.Options{Selected: selected, RepairOnly: true, Redo: redo}, err
}
