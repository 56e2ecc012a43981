package executor

import (
	"context"
	"maps"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/planner"
)

// Run executes a plan as a numbered run: it stores the figures and the alerts,
// and then offers the webhook every alert that it is owed.
func (w *Warehouse) Run(ctx context.Context, command string, plan planner.Plan, options Options) (*Result, error) {
	start := time.Now()
	last, err := w.Select(ctx, "SELECT max(run), max(CASE WHEN outcome IN ('failed', 'unfinished') THEN run END) FROM %s", ddl.Runs)
	if err != nil {
		return nil, err
	}
	number := last[0].Int(0) + 1
	options.followsFailure = last[0][1] != nil && last[0].Int(1) == number-1
	if err := ExecAll(ctx, w.Conn, w.insertion(ddl.Runs, engine.Row{number, command, options.Now, nil, "unfinished"})); err != nil {
		return nil, err
	}
	result, entries := w.execute(ctx, plan, options, number)

	entries = slices.Concat(entries, w.metricEntries(result), w.alertEntries(result, options), []string{
		w.sql("UPDATE %s SET seconds = %s, outcome = %s WHERE run = %s", ddl.Runs, time.Since(start).Seconds(), result.Outcome(), number),
	})
	recording, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	if err := w.atomically(recording, w.Conn, entries, nil); err != nil {
		result.Problems = append(result.Problems, Problem{Severity: Failure, Message: "the run's figures were not recorded: " + err.Error()})
	} else if options.Webhook != "" && ctx.Err() == nil {
		if err := w.sendAlerts(ctx, options.Webhook); err != nil {
			result.Problems = append(result.Problems, Problem{Severity: Notice, Message: "alerts are kept for the next run: " + err.Error()})
		}
	}
	return result, nil
}

// Outcome sums a result up in a word.
func (r *Result) Outcome() string {
	switch {
	case slices.ContainsFunc(r.Problems, Problem.IsError):
		return "failed"
	case r.Has(Warning):
		return "warned"
	default:
		return "ok"
	}
}

func (w *Warehouse) metricEntries(result *Result) []string {
	var rows []engine.Row
	for _, table := range result.Tables {
		for _, name := range slices.Sorted(maps.Keys(table.Figures)) {
			// `rows` is always kept, to show that the run covered the table.
			if table.Figures[name] != 0 || name == "rows" {
				rows = append(rows, engine.Row{result.Run, table.Name, name, table.Figures[name]})
			}
		}
	}
	return w.insertion(ddl.Metrics, rows...)
}
