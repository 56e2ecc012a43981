package site

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/display"
	"starloom/internal/publish/design"
	"starloom/spec"
)

const chartedRuns = 60

// Health is the figures of a target's latest runs. It holds no value from any row.
type Health struct {
	Target string
	// runs is keyed by table, oldest first.
	runs map[string][]run
}

type run struct {
	number  int64
	clock   time.Time
	figures spec.Figures
}

// ReadHealth reads the ledgers, and changes nothing.
func ReadHealth(ctx context.Context, driver engine.Driver, p *spec.Project) (*Health, error) {
	health := &Health{p.Target.Name, map[string][]run{}}
	w, err := executor.Peek(ctx, driver, p)
	if w == nil {
		return health, err
	}
	rows, err := w.Select(ctx, `SELECT m.table_name, m.run, r.clock, m.figure, m.amount
		FROM (SELECT table_name, run, figure, amount, dense_rank() OVER (PARTITION BY table_name ORDER BY run DESC) AS age FROM %s) AS m
		JOIN %s AS r ON r.run = m.run WHERE m.age <= %s ORDER BY m.run`, ddl.Metrics, ddl.Runs, chartedRuns)
	for _, row := range rows {
		runs := health.runs[row.Text(0)]
		if len(runs) == 0 || runs[len(runs)-1].number != row.Int(1) {
			runs = append(runs, run{row.Int(1), row.Time(2), spec.Figures{}})
		}
		runs[len(runs)-1].figures[row.Text(3)], health.runs[row.Text(0)] = row.Float(4), runs
	}
	return health, errors.Join(err, w.Close())
}

// chart is a bar for each run. Heights are percentages of Top.
type chart struct {
	Title, Latest, Top, First, Last string
	Bars                            []bar
}

type bar struct {
	Height float64
	Label  string
	// IsBlank marks a run that has no such figure.
	IsBlank bool
}

// Charts gives a fact's late share and pending rows, if any run has covered it.
func (h *Health) Charts(table string) []chart {
	if h == nil || h.runs[table] == nil {
		return nil
	}
	return []chart{
		chartOf(h.runs[table], "Late share of the rows loaded", "%", func(f spec.Figures) (float64, bool) { return f["late_pct"], f["rows"] > 0 }),
		chartOf(h.runs[table], "Pending rows", "", func(f spec.Figures) (float64, bool) { return f["pending_rows"], true }),
	}
}

// factsByHealth keeps the facts that need a chart from being lost among the others.
type factsByHealth struct{ Late, OnTime, NotLoaded []*design.Object }

// Sort leaves out the facts that have no lookups.
func (h *Health) Sort(facts []*design.Object) (sorted factsByHealth) {
	isLate := func(r run) bool { return r.figures["late_pct"] > 0 || r.figures["pending_rows"] > 0 }
	for _, fact := range facts {
		switch runs := h.runs[fact.Name]; {
		case fact.LooksUp() == nil:
		case runs == nil:
			sorted.NotLoaded = append(sorted.NotLoaded, fact)
		case slices.ContainsFunc(runs, isLate):
			sorted.Late = append(sorted.Late, fact)
		default:
			sorted.OnTime = append(sorted.OnTime, fact)
		}
	}
	return sorted
}

func chartOf(runs []run, title, unit string, figure func(spec.Figures) (float64, bool)) chart {
	const minute = "2006-01-02 15:04"
	highest := 1.0
	for _, r := range runs {
		value, _ := figure(r.figures)
		highest = max(highest, value)
	}
	step := math.Pow(10, math.Floor(math.Log10(highest)))
	top := math.Ceil(highest/step) * step
	c := chart{Title: title, Latest: "none", Top: display.Number(top) + unit, First: runs[0].clock.Format(minute), Last: runs[len(runs)-1].clock.Format(minute)}
	for _, r := range runs {
		shown := "no rows"
		value, ok := figure(r.figures)
		if ok {
			shown = display.Number(value) + unit
			c.Latest = shown
		}
		c.Bars = append(c.Bars, bar{math.Round(value/top*1000) / 10, fmt.Sprintf("Run %d, %s: %s", r.number, r.clock.Format(minute), shown), !ok})
	}
	return c
}
