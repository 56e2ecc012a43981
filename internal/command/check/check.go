// Package check proves the model's rules on the stored tables.
package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/command/erase"
	"starloom/internal/command/migrate"
	"starloom/internal/command/redo"
	"starloom/internal/display"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Rule is one proof. A rule of a table that has drifted from the model does not hold.
type Rule struct {
	ID    string `json:"id"`
	Says  string `json:"says"`
	Holds bool   `json:"holds"`
}

// Report lists the rules, and the rows that break them.
type Report struct {
	Rules    []Rule             `json:"rules"`
	Problems []executor.Problem `json:"problems"`
}

// Run reads the warehouse, and changes none of its rows.
func Run(ctx context.Context, driver engine.Driver, p *spec.Project, choices planner.Options, options executor.Options) (report Report, err error) {
	access := engine.ReadOnly
	if choices.Full && !driver.Dialect().Capabilities().Transactions {
		// Such an engine stores its work tables, under the names that a load would use.
		access = engine.ReadWrite
	}
	w, err := executor.Open(ctx, driver, p, access)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := migrate.RequireCurrent(ctx, w); err != nil {
		return report, err
	}
	if options.Drifted, err = w.Drift(ctx, ddl.Tables(p)); err != nil {
		return report, err
	}
	if choices.Full {
		if report.Problems, err = prepareFull(ctx, w, &choices); err != nil {
			return report, err
		}
	}
	options.Embedded = duckdb.Scratch
	planned := planner.Check(p, w.Location, choices)
	result, err := w.Execute(ctx, planned, options)
	if err != nil {
		return report, err
	}
	report.Problems = append(report.Problems, result.Problems...)
	hasFailed := func(step *plan.Step) bool {
		return slices.ContainsFunc(report.Problems, func(problem executor.Problem) bool { return problem.Step == step.ID && problem.IsError() })
	}
	for _, step := range planned.Steps {
		if !step.IsPreparation {
			holds := !hasFailed(step) && !slices.ContainsFunc(step.Needs, hasFailed) && options.Drifted[step.Table] == nil
			report.Rules = append(report.Rules, Rule{step.ID, step.Reason, holds})
		}
	}
	return report, ctx.Err()
}

// prepareFull has the plan read again all that can be, and gives notices of what cannot.
func prepareFull(ctx context.Context, w *executor.Warehouse, choices *planner.Options) (notices []executor.Problem, err error) {
	inForce, err := erase.Recorded(ctx, w)
	if err == nil {
		choices.Erased = inForce.Erasures
		choices.Redo, notices, err = redo.Comparable(ctx, w, choices.Selected)
	}
	return notices, err
}

// Text has a line for each rule.
func (r Report) Text(out io.Writer) {
	var rows [][]string
	held := 0
	for _, rule := range r.Rules {
		result := "FAILED"
		if rule.Holds {
			result, held = "ok", held+1
		}
		rows = append(rows, []string{result, rule.ID, rule.Says})
	}
	display.Table(out, display.Columns(3, "result", "check", "rule"), rows)
	fmt.Fprintf(out, "%d of %s passed\n", held, display.Count(len(rows), "check"))
}
