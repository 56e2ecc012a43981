// Package load is the commands that write rows: it migrates, plans and runs.
package load

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/executor/ledger"
	"starloom/internal/command/erase"
	"starloom/internal/command/migrate"
	"starloom/internal/command/redo"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Report is what a run did. Result is nil if the run did not get past its migrations.
type Report struct {
	Migrations migrate.Report `json:"migrations"`
	// Earlier holds the runs before the last, where a backlog took several.
	Earlier []*executor.Result `json:"earlier_runs,omitempty"`
	*executor.Result
	Outcome ledger.Outcome `json:"outcome"`
	Seconds float64        `json:"seconds"`
	// Profile is set if it was asked for.
	Profile []executor.Timing `json:"profile,omitempty"`

	edits redo.Edits
}

// Job is what a command asks for.
type Job struct {
	// Command is any but ledger.Reload. Only ledger.Apply migrates.
	Command ledger.Command
	Choices planner.Options
	// Prepare, if set, gives runs to make once the warehouse is locked and current. Only ledger.Apply
	// goes on to a run with Choices after them.
	Prepare func(context.Context, *executor.Warehouse) ([]planner.Options, error)
}

// Run does the job.
func (j Job) Run(ctx context.Context, driver engine.Driver, p *spec.Project, options executor.Options) (report Report, err error) {
	start := time.Now()
	report.Outcome = ledger.Failed
	w, err := executor.Open(ctx, driver, p, engine.ReadWrite)
	if err != nil {
		return report, err
	}
	defer func() {
		err = errors.Join(err, w.Close())
		report.Seconds = time.Since(start).Seconds()
	}()
	if j.Command == ledger.Apply {
		report.Migrations, err = migrate.Up(ctx, w, options.Now)
	} else {
		err = migrate.RequireCurrent(ctx, w)
	}
	if err != nil {
		return report, err
	}
	if report.edits, err = redo.FindEdits(ctx, w, nil); err == nil {
		err = report.edits.Settle(ctx)
	}
	if err != nil {
		return report, err
	}
	options.Webhook, options.Embedded = os.Getenv(p.WebhookEnv), duckdb.Scratch
	if err := j.makeRuns(ctx, w, options, &report); err != nil {
		return report, err
	}
	if err := report.settleErasures(ctx, w, options); err != nil {
		return report, err
	}
	if j.Command == ledger.Apply && ctx.Err() == nil {
		notices, err := report.edits.Notices(ctx, j.Choices.Selected)
		if err != nil {
			return report, err
		}
		report.Problems = append(report.Problems, notices...)
	}
	report.Outcome = (&executor.Result{Problems: report.AllProblems()}).Outcome()
	return report, nil
}

// makeRuns makes the runs that Prepare gives, and then the job's own until no backlog is left.
func (j Job) makeRuns(ctx context.Context, w *executor.Warehouse, options executor.Options, report *Report) error {
	var prepared []planner.Options
	var err error
	if j.Prepare != nil {
		prepared, err = j.Prepare(ctx, w)
	}
	if err == nil {
		err = report.reshape(ctx, w, prepared, options)
	}
	for _, choices := range prepared {
		if err == nil && ctx.Err() == nil {
			err = report.run(ctx, w, j.preparedCommand(), choices, options)
		}
	}
	if err != nil || j.Prepare != nil && j.Command != ledger.Apply {
		return err
	}
	for choices, hasBacklog := j.Choices, true; hasBacklog; {
		if err := report.run(ctx, w, j.Command, choices, options); err != nil || ctx.Err() != nil {
			return err
		}
		choices.Selected, hasBacklog = nextSelection(w.Project, choices.Selected, report.Result)
	}
	return nil
}

// reshape makes a run for each table whose rows a migration has left to be worked out again.
func (r *Report) reshape(ctx context.Context, w *executor.Warehouse, prepared []planner.Options, options executor.Options) error {
	for _, table := range r.edits.Tables() {
		choices, err := r.edits.Reshape(ctx, table, prepared, options.Now)
		if choices != nil {
			err = r.run(ctx, w, ledger.Reload, *choices, options)
		}
		if choices != nil && err == nil && !slices.ContainsFunc(r.Problems, executor.Problem.IsError) {
			err = r.edits.Reshaped(ctx, table)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// preparedCommand is what the runs that Prepare gives are recorded as.
func (j Job) preparedCommand() ledger.Command {
	if j.Command == ledger.Apply {
		return ledger.Reload
	}
	return j.Command
}

// run first finishes any erasure that is under way, so that a load never copies values that should be gone.
func (r *Report) run(ctx context.Context, w *executor.Warehouse, command ledger.Command, choices planner.Options, options executor.Options) (err error) {
	if choices.Rebuild, err = migrate.Rebuilds(ctx, w.Project, w.Dialect, w, nil); err != nil {
		return err
	}
	if choices, err = r.edits.Restrict(ctx, choices); err != nil {
		return err
	}
	inForce, err := erase.Open(ctx, w)
	if err == nil {
		_, err = r.blankIfDue(ctx, w, inForce, options)
	}
	if err != nil {
		return err
	}
	choices.Erased = inForce.Erasures
	return r.execute(ctx, w, command, planner.Load(w.Project, w.Location, choices), options)
}

func (r *Report) execute(ctx context.Context, w *executor.Warehouse, command ledger.Command, planned plan.Plan, options executor.Options) (err error) {
	isPlanned := map[string]bool{}
	for _, step := range planned.Steps {
		isPlanned[step.Table] = true
	}
	if options.Drifted, err = w.Drift(ctx, slices.DeleteFunc(ddl.Tables(w.Project), func(t ddl.Table) bool { return !isPlanned[t.Owner()] })); err != nil {
		return err
	}
	if r.Result != nil {
		r.Earlier = append(r.Earlier, r.Result)
	}
	r.Result, err = w.Run(ctx, command, planned, options)
	return err
}

// nextSelection takes the tables that failed out of a selection, and reports whether any of the rest has a backlog.
func nextSelection(p *spec.Project, selected map[*spec.Table]bool, last *executor.Result) (next map[*spec.Table]bool, hasBacklog bool) {
	next = map[*spec.Table]bool{}
	for _, table := range p.Order {
		i := slices.IndexFunc(last.Tables, func(t *executor.TableResult) bool { return t.Name == table.Name })
		next[table] = i >= 0 && !last.Tables[i].Failed && (selected == nil || selected[table])
		hasBacklog = hasBacklog || next[table] && last.Tables[i].HasMore
	}
	return next, hasBacklog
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
