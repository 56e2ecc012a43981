// Package preview is `plan`: it shows what a run would do, and changes nothing.
package preview

import (
	"context"
	"errors"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/command/erase"
	"starloom/internal/command/migrate"
	"starloom/internal/command/redo"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Report is a plan, with what is due if the warehouse was consulted.
type Report struct {
	Project    string      `json:"project"`
	Target     string      `json:"target"`
	Offline    bool        `json:"offline"`
	Migrations []Migration `json:"migrations"`
	Due        []Delivery  `json:"due"`
	// Outdated says which stored rows were computed by older logic.
	Outdated []executor.Problem `json:"outdated,omitempty"`
	Setup    []string           `json:"embedded_setup"`
	Steps    []Step             `json:"steps"`

	all    bool
	tables []Table
}

// Migration is a file that would run first. Offline, only an unwritten one is known to be due.
type Migration struct {
	Path    string   `json:"path"`
	Written bool     `json:"written"`
	SQL     []string `json:"sql"`
}

// Delivery is a file that a table would read.
type Delivery struct {
	Table string `json:"table"`
	Path  string `json:"path"`
}

// Build plans a run. Offline, it reads neither the warehouse nor the sources.
// With `all` the report has every statement, which JSON needs, and otherwise each table's description and main statements.
func Build(ctx context.Context, driver engine.Driver, p *spec.Project, choices planner.Options, offline, all bool, now time.Time) (report Report, err error) {
	choices.Redacted = true
	at := ddl.Locate(p.Target, driver.Dialect())
	report = Report{Project: p.Name, Target: p.Target.Name, Offline: offline, all: all, Migrations: []Migration{}, Due: []Delivery{}}
	var w *executor.Warehouse
	if !offline {
		if w, err = executor.Peek(ctx, driver, p); err != nil {
			return report, err
		}
		defer func() { err = errors.Join(err, w.Close()) }()
	}
	state, err := migrate.Inspect(ctx, p, at.Dialect, w)
	if err != nil {
		return report, err
	}
	due := state.Due()
	var shown []executor.Migration
	for i, m := range due {
		migration := Migration{Path: m.Path, Written: i < len(due)-1 || !state.IsModelAhead()}
		for _, statement := range m.Statements()[m.Done:] {
			migration.SQL = append(migration.SQL, p.Redact(at.Fill(statement.SQL)))
		}
		if !offline || !migration.Written {
			report.Migrations, shown = append(report.Migrations, migration), append(shown, m)
		}
	}
	if choices.Rebuild, err = migrate.Rebuilds(ctx, p, at.Dialect, w, shown); err != nil {
		return report, err
	}
	inForce, err := erase.Recorded(ctx, w)
	if err != nil {
		return report, err
	}
	choices.Erased = inForce.Erasures
	edits, err := redo.FindEdits(ctx, w, due)
	if edits.IsPreview = true; err == nil {
		err = redo.RefuseLosses(ctx, w, due, now)
	}
	if err == nil {
		choices, err = edits.Restrict(ctx, choices)
	}
	if err != nil {
		return report, err
	}
	planned := planner.Load(p, at, choices)
	if all {
		report.Setup, report.Steps = planned.Setup, printedSteps(planned, at.Dialect)
	} else {
		report.tables = describeTables(p, planned, at.Dialect)
	}
	if offline {
		return report, nil
	}
	if report.Outdated, err = edits.Notices(ctx, choices.Selected); err == nil {
		err = report.findDue(ctx, p, planned, w, now)
	}
	return report, err
}

func (r *Report) findDue(ctx context.Context, p *spec.Project, planned plan.Plan, w *executor.Warehouse, now time.Time) error {
	for _, step := range planned.Steps {
		for _, statement := range step.Statements {
			if statement.Input == nil || !statement.Input.Source.IsFiles() {
				continue
			}
			batch, err := w.Due(ctx, p, step.Table, statement.Input, now)
			if err != nil {
				return err
			}
			for _, file := range slices.Concat(batch.Due, batch.Copies) {
				r.Due = append(r.Due, Delivery{step.Table, p.Redact(file.Shown)})
			}
		}
	}
	return nil
}
