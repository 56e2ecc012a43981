package redo

import (
	"context"
	"path/filepath"
	"slices"

	"starloom/executor"
	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/internal/display"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// scan looks at a table's files as its next load would, and gives its deliveries the paths that they have now.
// It leaves alone a source that the command line cannot mean, which may be out of reach.
func (s *unloading) scan(ctx context.Context, h *history) (*landing.Batch, error) {
	isOfRun := slices.ContainsFunc(h.loaded, func(d plan.Delivery) bool { return d.Run == s.Run })
	if !isOfRun && !slices.ContainsFunc(s.Paths, func(path string) bool { return spec.IsS3(path) == spec.IsS3(h.table.Source.Path) }) {
		return &landing.Batch{}, nil
	}
	files, err := h.w.Due(ctx, h.w.Project, h.table.Name, h.input(), s.Now)
	if err != nil {
		return nil, err
	}
	sighted := map[ledger.Delivery]ledger.Delivery{}
	for _, sighting := range files.Sightings {
		sighted[sighting.Before] = sighting.After
	}
	for i, d := range h.all {
		if after, isSighted := sighted[d]; isSighted {
			h.all[i] = after
		}
	}
	h.loaded, s.sightings = executor.ForPlan(ledger.Standing(h.all)), append(s.sightings, files.Sightings...)
	return files, nil
}

// input is the source as the table's load reads it.
func (h *history) input() *plan.Input {
	for _, step := range planner.Load(h.w.Project, h.w.Location, planner.Options{Selected: map[*spec.Table]bool{h.table: true}}).Steps {
		for _, statement := range step.Statements {
			if step.Table == h.table.Name && statement.Input != nil && statement.Input.Source == h.table.Source {
				return statement.Input
			}
		}
	}
	return &plan.Input{Source: h.table.Source}
}

// choose gives the deliveries to withdraw. A path names its file's last content: one that is not
// loaded is set aside instead, and one that is out already leaves the earlier ones as they are.
func (s *unloading) choose(h *history, files *landing.Batch) []plan.Delivery {
	p, source := h.w.Project, h.table.Source
	last, isInUse := map[string]ledger.Delivery{}, map[string]bool{}
	for _, d := range h.all {
		s.runIsOut = s.runIsOut || d.State.IsTakenBack() && d.Run == s.Run
		if !d.Displaced && (d.State == ledger.Loaded || d.State.IsTakenBack()) {
			last[d.Path], isInUse[d.Path] = d, true
		}
	}
	for _, file := range slices.Concat(files.Due, files.Copies, files.Repeats, files.Skipped) {
		if isInUse[file.Path] = true; s.isNamed(p, source, file.Path) {
			delete(last, file.Path)
			s.setAside[h.table.Name] = append(s.setAside[h.table.Name], file)
			s.lines = append(s.lines, h.table.Name+": set aside, without loading it\n  "+display.Printable(p.Redact(file.Shown)))
		}
	}
	// A file that no run has seen move is still listed under its old name.
	listedAs := map[string]string{}
	for _, sighting := range files.Sightings {
		if sighting.IsMove() && !isInUse[sighting.Before.Path] {
			listedAs[sighting.After.Path] = sighting.Before.Path
		}
	}
	isChosen := map[int64]bool{}
	for path, d := range last {
		isNamed := s.isNamed(p, source, path)
		if old, hasMoved := listedAs[path]; hasMoved && s.isNamed(p, source, old) || isNamed {
			isChosen[d.Number] = true
		}
	}
	return filter(h.loaded, func(d plan.Delivery) bool { return d.Run == s.Run || isChosen[d.Number] })
}

// isNamed reports whether the command line names a file: as the model would, or from the working folder.
// It notes which paths did.
func (s *unloading) isNamed(p *spec.Project, source *spec.Source, path string) (named bool) {
	shown := source.Shown(path)
	place, _ := filepath.Abs(p.Resolve(shown))
	for _, written := range s.Paths {
		if absolute, _ := filepath.Abs(written); written == shown || filepath.ToSlash(filepath.Clean(written)) == shown || absolute == place {
			s.matched[written], named = true, true
		}
	}
	return named
}

// noteCopies names the skipped files that would bring the withdrawn rows back.
func (s *unloading) noteCopies(h *history, files *landing.Batch, withdrawn []plan.Delivery) {
	isLeaving := map[string]bool{}
	for _, d := range withdrawn {
		isLeaving[d.Fingerprint] = true
	}
	var copies []string
	for _, file := range slices.Concat(files.Copies, files.Repeats, files.Skipped) {
		if isLeaving[file.Fingerprint] && !slices.Contains(s.setAside[h.table.Name], file) {
			copies = append(copies, display.Printable(h.w.Project.Redact(file.Shown)))
		}
	}
	if len(copies) > 0 {
		s.lines = append(s.lines, h.table.Name+": a copy may be loaded in its place, unless you unload that too\n  "+landing.SomeOf(copies))
	}
}
