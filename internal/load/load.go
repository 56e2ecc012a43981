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
	"starloom/executor/duckdb"
	"starloom/internal/migrate"
	"starloom/planner"
	"starloom/spec"
)

// Report is what a run did. Result is nil if the run did not get past its migrations.
type Report struct {
	Migrations migrate.Report `json:"migrations"`
	// Earlier holds the runs before the last, where a backlog took several.
	Earlier []*executor.Result `json:"earlier_runs,omitempty"`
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
	if err == nil && !choices.RepairOnly {
		choices.Rebuild, err = migrate.Rebuilds(ctx, p, w.Dialect, w, nil)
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
	options.Webhook, options.Embedded = os.Getenv(p.WebhookEnv), duckdb.Scratch
	for err == nil && plan.Steps != nil {
		if report.Result != nil {
			report.Earlier = append(report.Earlier, report.Result)
		}
		if report.Result, err = w.Run(ctx, command, plan, options); err != nil {
			break
		}
		if plan = (planner.Plan{}); ctx.Err() == nil && goOn(p, &choices, report.Result) {
			plan = planner.Load(p, w.Location, choices)
		}
	}
	if err == nil {
		report.Outcome = (&executor.Result{Problems: report.AllProblems()}).Outcome()
	}
	return report, err
}

// goOn reports whether any backlog is left, and takes the tables that failed out of the next run.
func goOn(p *spec.Project, choices *planner.Options, last *executor.Result) bool {
	selected := map[*spec.Table]bool{}
	hasMore := false
	for _, table := range p.Order {
		i := slices.IndexFunc(last.Tables, func(t *executor.TableResult) bool { return t.Name == table.Name })
		selected[table] = i >= 0 && !last.Tables[i].Failed && (choices.Selected == nil || choices.Selected[table])
		hasMore = hasMore || selected[table] && last.Tables[i].HasMore
	}
	choices.Selected, choices.Rebuild = selected, nil
	return hasMore
}

// AllProblems lists every run's problems, each once.
func (r Report) AllProblems() (problems []executor.Problem) {
	for _, run := range r.runs() {
		for _, problem := range run.Problems {
			if !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

func (r Report) runs() []*executor.Result {
	if r.Result == nil {
		return r.Earlier
	}
	return append(slices.Clone(r.Earlier), r.Result)
}
