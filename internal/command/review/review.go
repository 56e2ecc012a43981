// Package review is `plan --against` and `--select changed:REV`: what a model's changes since a git revision come to. It never connects.
package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"starloom/ddl"
	"starloom/internal/command/migrate"
	"starloom/internal/command/preview"
	"starloom/internal/dialect"
	"starloom/internal/reverse/compare"
	"starloom/planner"
	"starloom/spec"
)

// Report is what a reviewer needs to know.
type Report struct {
	Project string `json:"project"`
	Target  string `json:"target"`
	Against string `json:"against"`
	Edits   []Edit `json:"model"`
	// Risk is the worst among Changes, or "none".
	Risk       ddl.Risk     `json:"risk"`
	Changes    []ddl.Change `json:"changes"`
	Changed    []string     `json:"changed_tables"`
	Downstream []string     `json:"downstream_tables"`
	Warnings   []string     `json:"warnings"`
	// Migrations holds the files that are new, edited or yet to be written, and Steps the loads' SQL that differs.
	Migrations []SQL `json:"migrations"`
	Steps      []SQL `json:"steps"`
}

// SQL is a unified diff of a file or step.
type SQL struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Diff string `json:"diff"`
}

// risks lists the gravest last.
func risks() []ddl.Risk { return []ddl.Risk{ddl.Safe, ddl.Breaking, ddl.Destructive, compare.Refused} }

// Build compares the working tree with a revision. It compares the short form of their plans or, with `all`, every statement.
func Build(ctx context.Context, p *spec.Project, revision string, all bool) (Report, error) {
	old, err := compare.AtRevision(ctx, p, revision)
	if err != nil {
		return Report{}, err
	}
	before, after := versions(old, p)
	r := Report{
		Project: p.Name, Target: p.Target.Name, Against: revision, Risk: "none", Edits: append([]Edit{}, edits("", before.project.Outline, p.Outline)...),
		Changes:    compare.Changes(p, before.tables, after.tables),
		Downstream: []string{}, Warnings: append([]string{}, old.Notes...), Migrations: []SQL{}, Steps: []SQL{},
	}
	for _, change := range r.Changes {
		if slices.Index(risks(), change.Risk) > slices.Index(risks(), r.Risk) {
			r.Risk = change.Risk
		}
	}
	r.Changed = changedTables(before, after, r.Edits)
	if err := r.findDownstream(p); err != nil {
		return r, err
	}
	if r.compareSteps(before.parts(all), after.parts(all)); r.Risk != compare.Refused {
		err = r.compareMigrations(ctx, p, old.Migrations)
	}
	r.warnOfStoredRows(before.project, p)
	r.redact(p)
	return r, err
}

func (r *Report) findDownstream(p *spec.Project) error {
	var patterns []string
	for _, name := range r.Changed {
		patterns = append(patterns, name+"+")
	}
	reached, err := planner.Select(p, patterns)
	for _, t := range p.Order {
		if reached[t] && !slices.Contains(r.Changed, t.Name) {
			r.Downstream = append(r.Downstream, t.Name)
		}
	}
	return err
}

func (r *Report) compareSteps(before, after []preview.Part) {
	earlier := map[string]string{}
	for _, s := range before {
		earlier[s.Name] = s.Text
	}
	for _, s := range after {
		r.Steps = appendDiff(r.Steps, s.Name, earlier[s.Name], s.Text)
		delete(earlier, s.Name)
	}
	for _, s := range before {
		r.Steps = appendDiff(r.Steps, s.Name, earlier[s.Name], "")
	}
}

func (r *Report) compareMigrations(ctx context.Context, p *spec.Project, committed []ddl.File) error {
	state, err := migrate.Inspect(ctx, p, dialect.For(p.Target.Engine), nil)
	if err != nil {
		return err
	}
	earlier := map[string]string{}
	for _, file := range committed {
		earlier[file.Path] = file.Script
	}
	for i, m := range state.Migrations {
		r.Migrations = appendDiff(r.Migrations, m.Path, earlier[m.Path], m.Script)
		switch script, existed := earlier[m.Path]; {
		case existed && script != m.Script:
			r.warn("%s was edited; a warehouse that has applied it will refuse to run", m.Path)
		case state.IsModelAhead() && i == len(state.Migrations)-1 && !existed:
			r.Migrations[len(r.Migrations)-1].Kind = "not written"
			r.warn("no migration file makes the model's changes; run `starloom migrate new%s` and commit it", map[ddl.Risk]string{ddl.Destructive: " --allow-destructive"}[r.Risk])
		case !existed && !m.IsGenerated():
			r.warn("%s was not generated, so its risk is not rated; read it", m.Path)
		}
		delete(earlier, m.Path)
	}
	for _, file := range committed {
		if script, isGone := earlier[file.Path]; isGone {
			r.Migrations = appendDiff(r.Migrations, file.Path, script, "")
			r.warn("%s was removed; a warehouse that has applied it will refuse to run", file.Path)
		}
	}
	return nil
}

func (r *Report) warnOfStoredRows(old, p *spec.Project) {
	var script ddl.File
	for _, change := range r.Changes {
		script.Script += strings.Join(change.Statements, ";\n") + ";\n"
	}
	logics, migrated := map[string]string{}, ddl.LogicEdits([]ddl.File{script})
	for _, t := range old.Order {
		if t.Source != nil {
			logics[t.Name] = t.Logic()
		}
	}
	for _, t := range p.Order {
		logic := cmp.Or(logics[t.Name], logics[t.RenamedFrom])
		if logic == "" || t.Source == nil || t.MendsItself() {
			continue
		}
		if parts := t.CurrentLogic().Read(logic + migrated[t.Name]).Changed(true); len(parts) > 0 {
			r.warn("stored rows of %s keep the old logic for %s until `starloom apply --reload --select %[1]s`", t.Name, strings.Join(parts, ", "))
		}
	}
}

func (r *Report) warn(format string, args ...any) {
	r.Warnings = append(r.Warnings, fmt.Sprintf(format, args...))
}

func appendDiff(list []SQL, name, before, after string) []SQL {
	if before == after {
		return list
	}
	kind := changed
	if before == "" {
		kind = added
	} else if after == "" {
		kind = removed
	}
	lines := func(text string) []byte {
		return []byte(strings.TrimPrefix(strings.TrimSuffix(text, "\n")+"\n", "\n"))
	}
	_, hunks, _ := strings.Cut(string(diff.Diff("", lines(before), "", lines(after))), "\n@@")
	return append(list, SQL{name, kind, "@@" + strings.TrimSuffix(hunks, "\n")})
}

func (r *Report) redact(p *spec.Project) {
	r.Project = p.Redact(r.Project)
	for i, e := range r.Edits {
		r.Edits[i] = Edit{p.Redact(e.Key), e.Kind, p.Redact(e.Before), p.Redact(e.After)}
	}
	for i := range r.Migrations {
		r.Migrations[i].Diff = p.Redact(r.Migrations[i].Diff)
	}
}
