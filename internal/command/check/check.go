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
	"starloom/internal/command/migrate"
	"starloom/internal/display"
	"starloom/planner"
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

// Run reads the warehouse and changes nothing.
func Run(ctx context.Context, driver engine.Driver, p *spec.Project, choices planner.Options, options executor.Options) (report Report, err error) {
	w, err := executor.Open(ctx, driver, p, engine.ReadOnly)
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
	planned := planner.Check(p, w.Location, choices)
	result, err := w.Execute(ctx, planned, options)
	if err != nil {
		return report, err
	}
	report.Problems = result.Problems
	for _, step := range planned.Steps {
		isBroken := slices.ContainsFunc(report.Problems, func(problem executor.Problem) bool { return problem.Step == step.ID && problem.IsError() })
		report.Rules = append(report.Rules, Rule{step.ID, step.Reason, !isBroken && options.Drifted[step.Table] == nil})
	}
	return report, ctx.Err()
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
