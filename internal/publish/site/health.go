package site

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/display"
	"starloom/internal/publish/design"
	"starloom/spec"
)

const chartedRuns = 60

// Health is the figures of a target's latest runs. It holds no value from any row.
type Health struct {
	Target string
	// runs is keyed by table, oldest first.
	runs map[string][]ledger.RunFigures
}

// ReadHealth reads the ledgers, and changes nothing.
func ReadHealth(ctx context.Context, driver engine.Driver, p *spec.Project) (*Health, error) {
	health := &Health{Target: p.Target.Name}
	w, err := executor.Peek(ctx, driver, p)
	if w == nil {
		return health, err
	}
	health.runs, err = w.Ledgers().RecentFigures(ctx, chartedRuns)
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

// factsByHealth sets the facts that need a chart apart from the others, so that they are easy to find.
type factsByHealth struct{ Late, OnTime, NotLoaded []*design.Object }

// Sort leaves out the facts that have no lookups.
func (h *Health) Sort(facts []*design.Object) (sorted factsByHealth) {
	isLate := func(r ledger.RunFigures) bool { return r.Figures["late_pct"] > 0 || r.Figures["pending_rows"] > 0 }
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

func chartOf(runs []ledger.RunFigures, title, unit string, figure func(spec.Figures) (float64, bool)) chart {
	const minute = "2006-01-02 15:04"
	highest := 1.0
	for _, r := range runs {
		value, _ := figure(r.Figures)
		highest = max(highest, value)
	}
	step := math.Pow(10, math.Floor(math.Log10(highest)))
	top := math.Ceil(highest/step) * step
	c := chart{Title: title, Latest: "none", Top: display.Number(top) + unit, First: runs[0].Clock.Format(minute), Last: runs[len(runs)-1].Clock.Format(minute)}
	for _, r := range runs {
		shown := "no rows"
		value, ok := figure(r.Figures)
		if ok {
			shown = display.Number(value) + unit
			c.Latest = shown
		}
		c.Bars = append(c.Bars, bar{math.Round(value/top*1000) / 10, fmt.Sprintf("Run %d, %s: %s", r.Run, r.Clock.Format(minute), shown), !ok})
	}
	return c
}
