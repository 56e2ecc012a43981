// Package load is `apply` and `reconcile`: it migrates, plans and runs.
package load

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/internal/migrate"
	"starloom/planner"
	"starloom/spec"
)

// Report is what a run did. Result is nil if the run did not get past its migrations.
type Report struct {
	Migrations migrate.Report `json:"migrations"`
	*executor.Result
	Outcome string  `json:"outcome"`
	Seconds float64 `json:"seconds"`
}

// Run applies the model or, with RepairOnly, reconciles.
func Run(ctx context.Context, driver executor.Driver, p *spec.Project, choices planner.Options, options executor.Options) (report Report, err error) {
	start := time.Now()
	report.Outcome = "failed"
	w, err := executor.Open(ctx, driver, p, executor.ReadWrite)
	if err != nil {
		return report, err
	}
	defer func() {
		err = errors.Join(err, w.Close())
		report.Seconds = time.Since(start).Seconds()
	}()
	command := "apply"
	if choices.RepairOnly {
		command, err = "reconcile", migrate.RequireCurrent(ctx, w)
	} else {
		report.Migrations, err = migrate.Up(ctx, w, options.Now)
	}
	if err != nil {
		return report, err
	}
	plan := planner.Load(p, w.Location, choices)
	planned := slices.DeleteFunc(ddl.Tables(p), func(t ddl.Table) bool {
		return !slices.ContainsFunc(plan.Steps, func(step *planner.Step) bool { return step.Table == t.Owner() })
	})
	if options.Drifted, err = w.Drift(ctx, planned); err != nil {
		return report, err
	}
	options.Webhook = os.Getenv(p.WebhookEnv)
	if report.Result, err = w.Run(ctx, command, plan, options); err == nil {
		report.Outcome = report.Result.Outcome()
	}
	return report, err
}
