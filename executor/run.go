package executor

import (
	"context"
	"slices"
	"time"

	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/planner"
)

// Run executes a plan as a numbered run: it stores the figures and the alerts,
// and then offers the webhook every alert that has not been sent.
func (w *Warehouse) Run(ctx context.Context, command ledger.Command, plan planner.Plan, options Options) (*Result, error) {
	start := time.Now()
	last, err := w.Ledgers().LastRun(ctx)
	if err != nil {
		return nil, err
	}
	run := ledger.Run{Number: last.Number + 1, Command: command, Clock: options.Now}
	if err := w.Ledgers().StartRun(ctx, run); err != nil {
		return nil, err
	}
	options.followsFailure = last.EndedBadly
	result, found := w.execute(ctx, plan, options, run.Number)
	found.Figures, found.Alerts, found.HasWebhook = result.figures(), result.alerts(), options.Webhook != ""
	run.Seconds, run.Outcome = time.Since(start).Seconds(), result.Outcome()

	recording, cancel := engine.CleanupContext(ctx)
	defer cancel()
	if err := w.Ledgers().FinishRun(recording, run, found); err != nil {
		result.Problems = append(result.Problems, Problem{Severity: Failure, Message: "the run's figures were not recorded: " + err.Error()})
	} else if options.Webhook != "" && ctx.Err() == nil {
		if err := w.sendAlerts(ctx, options.Webhook); err != nil {
			result.Problems = append(result.Problems, Problem{Severity: Notice, Message: "alerts are kept for the next run: " + err.Error()})
		}
	}
	return result, nil
}

// Outcome sums a result up in a word.
func (r *Result) Outcome() ledger.Outcome {
	switch {
	case slices.ContainsFunc(r.Problems, Problem.IsError):
		return ledger.Failed
	case r.Has(Warning):
		return ledger.Warned
	default:
		return ledger.OK
	}
}

func (r *Result) figures() (figures []ledger.TableFigures) {
	for _, table := range r.Tables {
		figures = append(figures, ledger.TableFigures{Table: table.Name, Figures: table.Figures})
	}
	return figures
}

func (r *Result) alerts() (alerts []ledger.Alert) {
	for _, p := range r.Problems {
		if p.Severity != Notice {
			alerts = append(alerts, ledger.Alert{Run: r.Run, Table: p.Table, Severity: string(p.Severity), Message: p.Message})
		}
	}
	return alerts
}
