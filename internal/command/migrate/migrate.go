// Package migrate writes migration files and brings a warehouse up to them.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/internal/command/redo"
	"starloom/internal/command/validate"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/spec"
)

// State compares the model with an engine's migration files, and those with a warehouse.
type State struct {
	// Migrations ends with a file that is not yet written, if the model is ahead of the files.
	Migrations []executor.Migration

	folder    *ddl.Folder
	unwritten ddl.Migration
}

// Inspect changes nothing. A nil warehouse has applied nothing.
func Inspect(ctx context.Context, p *spec.Project, d dialect.Dialect, w *executor.Warehouse) (*State, error) {
	folder, err := ddl.OpenFolder(p.Dir, d.Engine())
	if _, isUnreadable := errors.AsType[*fs.PathError](err); isUnreadable {
		return nil, err
	} else if err != nil {
		return nil, fault.Mark(err)
	}
	s := &State{folder: folder}
	if s.unwritten, err = ddl.Diff(d, folder.Tables, ddl.Constrained(d, p)); err != nil {
		return nil, fault.Mark(err)
	}
	files := folder.Files
	if s.IsModelAhead() {
		if next := folder.Next("", s.unwritten); !slices.Contains(files, next) {
			files = append(slices.Clone(files), next)
		}
	}
	s.Migrations, err = w.Migrations(ctx, files)
	return s, err
}

// IsModelAhead reports whether the model has changes that no file makes.
func (s *State) IsModelAhead() bool { return len(s.unwritten.Changes) > 0 }

// Due lists the migrations that have not finished.
func (s *State) Due() []executor.Migration {
	return slices.DeleteFunc(slices.Clone(s.Migrations), func(m executor.Migration) bool { return m.Finished })
}

func (s *State) refuseDestruction() error {
	if losses := s.unwritten.Destructive(); len(losses) > 0 {
		return fault.Errorf("the model's changes would lose data:\n%s\nIf a table or column has a new name, say so with `renamed_from`. If the loss is meant, run `starloom migrate new --allow-destructive`",
			strings.Join(losses, "\n"))
	}
	return nil
}

// Report lists what was done.
type Report struct {
	Written []string `json:"written"`
	Applied []string `json:"applied"`
	// Changes describes each written file, unless it is the first.
	Changes map[string][]ddl.Change `json:"changes,omitempty"`
}

// New writes the next migration for each engine that a target uses.
func New(ctx context.Context, p *spec.Project, name string, allowDestructive bool) (Report, error) {
	var report Report
	var states []*State
	done := map[string]bool{}
	for _, target := range append([]spec.Pair{{Name: p.Target.Name, Value: p.Target.Engine}}, p.Targets...) {
		if done[target.Value] {
			continue
		}
		// Checks may be written for each engine, so each needs the model as its target sees it.
		resolved, err := validate.Project(ctx, p.Dir, target.Name)
		if done[target.Value] = true; err != nil {
			return report, err
		}
		s, err := Inspect(ctx, resolved, dialect.For(target.Value), nil)
		if err == nil && !allowDestructive {
			err = s.refuseDestruction()
		}
		if err != nil {
			return report, err
		}
		states = append(states, s)
	}
	for _, s := range states {
		if err := s.write(name, &report); err != nil {
			return report, err
		}
	}
	return report, nil
}

func (s *State) write(name string, report *Report) error {
	if !s.IsModelAhead() {
		return nil
	}
	isFirst := len(s.folder.Tables) == 0
	file, err := s.folder.Write(name, s.unwritten)
	if err != nil {
		return fmt.Errorf("writing the migration: %w", err)
	}
	if report.Written = append(report.Written, file.Path); report.Changes == nil {
		report.Changes = map[string][]ddl.Change{}
	}
	if !isFirst {
		report.Changes[file.Path] = s.unwritten.Changes
	}
	return nil
}

// Up runs the due files. It first writes a missing one, unless that would lose data or the engine asks for a review.
func Up(ctx context.Context, w *executor.Warehouse, now time.Time) (Report, error) {
	report := Report{Written: []string{}, Applied: []string{}}
	s, err := Inspect(ctx, w.Project, w.Dialect, w)
	if err != nil {
		return report, err
	}
	if err := s.refuseDestruction(); err != nil {
		return report, err
	}
	if s.IsModelAhead() && w.Dialect.Capabilities().ReviewedMigrations {
		return report, fault.Errorf("the model has changes that no migration makes; run `starloom migrate new` and review the file")
	}
	if err := redo.RefuseLosses(ctx, w, s.Due(), now); err != nil {
		return report, err
	}
	if err := s.write("", &report); err != nil {
		return report, err
	}
	for _, m := range s.Due() {
		if err := w.Migrate(ctx, m, now); err != nil {
			return report, err
		}
		report.Applied = append(report.Applied, m.Path)
	}
	return report, nil
}

// RequireCurrent stops a command that does not migrate, if the warehouse is behind the model.
func RequireCurrent(ctx context.Context, w *executor.Warehouse) error {
	s, err := Inspect(ctx, w.Project, w.Dialect, w)
	if err == nil && len(s.Due()) > 0 {
		return fault.Errorf("the warehouse is behind the model; run `starloom migrate up` or `starloom apply` first")
	}
	return err
}

// Rebuilds names the dimensions that a migration, applied or due, asks to have rebuilt.
func Rebuilds(ctx context.Context, p *spec.Project, d dialect.Dialect, w *executor.Warehouse, due []executor.Migration) (map[string]bool, error) {
	asked := map[string]bool{}
	for _, m := range due {
		for _, dimension := range p.Dimensions {
			asked[dimension.Name] = asked[dimension.Name] || strings.Contains(m.Script, ddl.RebuildRequest(d, dimension.Name))
		}
	}
	if w == nil {
		return asked, nil
	}
	requests, err := w.Ledgers().RebuildRequests(ctx)
	for _, name := range requests {
		asked[name] = true
	}
	return asked, err
}
