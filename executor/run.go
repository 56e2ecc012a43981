package executor

import (
	"context"
	"time"

	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/planner/plan"
)

// Run executes a plan as a numbered run: it stores the figures and the alerts,
// and then offers the webhook every alert that has not been sent.
func (w *Warehouse) Run(ctx context.Context, command ledger.Command, planned plan.Plan, options Options) (*Result, error) {
	if err := planned.Verify(); err != nil {
		return nil, err
	}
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
	result, found := w.execute(ctx, planned, options, run.Number)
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
