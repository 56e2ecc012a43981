package redo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Unload names what to take back: files, or everything that a run loaded.
type Unload struct {
	Paths []string
	Run   int64
	// Selected limits it to some tables; nil means all.
	Selected map[*spec.Table]bool
	Confirm  Confirm
	Now      time.Time
	// Notes is told what is left as it is.
	Notes io.Writer
}

// unloading is the state of one Unload.
type unloading struct {
	Unload
	redo     map[*spec.Table]*plan.Redo
	setAside map[string][]*landing.File
	// sightings has the moves that no run has recorded yet. Without them, a file would load under its new name once it is out.
	sightings []ledger.Sighting
	// matched holds the command line's paths that name a known file.
	matched map[string]bool
	// runIsOut is set if a file of the run has been taken back already.
	runIsOut bool
	lines    []string
}

// Prepare sets due files aside, and gives the run that takes loaded ones out.
func (u Unload) Prepare(ctx context.Context, w *executor.Warehouse) ([]planner.Options, error) {
	s := &unloading{Unload: u, redo: map[*spec.Table]*plan.Redo{}, setAside: map[string][]*landing.File{}, matched: map[string]bool{}}
	for _, table := range w.Project.Order {
		switch source := table.Source; {
		case source == nil || source.Computed != nil || u.Selected != nil && !u.Selected[table]:
		case source.IsFiles():
			if err := s.addTable(ctx, w, table); err != nil {
				return nil, err
			}
		case u.Run != 0:
			fmt.Fprintln(u.Notes, table.Name+" reads a table or query, so what it loaded stays; correct those rows at their source.")
		}
	}
	for _, path := range u.Paths {
		if !s.matched[path] {
			return nil, fault.Errorf("%s is neither loaded nor due; `starloom status --deliveries` lists what is loaded", path)
		}
	}
	if len(s.lines) == 0 && u.Run != 0 && !s.runIsOut {
		return nil, fault.Errorf("run %d loaded no file; `starloom status --deliveries` lists what each run loaded", u.Run)
	}
	if len(s.lines) == 0 {
		fmt.Fprintln(u.Notes, "That is out already. To take back an earlier content that still stands, name the run that loaded it with --run.")
		// An earlier unload may have been cut off before its repairs.
		return []planner.Options{{RepairOnly: true, Redo: s.redo}}, nil
	}
	if err := u.Confirm(strings.Join(s.lines, "\n")); err != nil {
		return nil, err
	}
	if err := w.Ledgers().RecordSightings(ctx, s.sightings); err != nil {
		return nil, err
	}
	for table, files := range s.setAside {
		if err := w.SetAside(ctx, table, files, u.Now); err != nil {
			return nil, err
		}
	}
	choices, err := withDependants(w.Project, s.redo)
	return []planner.Options{choices}, err
}

func (s *unloading) addTable(ctx context.Context, w *executor.Warehouse, table *spec.Table) error {
	h, err := readHistory(ctx, w, table)
	if err != nil {
		return err
	}
	files, err := s.scan(ctx, h)
	if err != nil {
		return err
	}
	withdrawn := s.choose(h, files)
	if len(withdrawn) == 0 {
		return nil
	}
	if err := refuseLostHistory(w.Project, table); err != nil {
		return err
	}
	hidden, err := h.findOutranked(ctx, withdrawn)
	if err != nil {
		return err
	}
	found, gone, err := h.findFiles(ctx, hidden)
	if err != nil {
		return err
	} else if len(gone) > 0 {
		return fault.Errorf("%s: rows that it replaced or outranked came in files that have gone or changed; put these back as they were, or deliver a correction instead:\n%s",
			table.Name, h.describe(gone))
	}
	if err := h.countRows(ctx); err != nil {
		return err
	}
	s.lines = append(s.lines, fmt.Sprintf("%s: take out %s, and repair what links to them\n%s", table.Name, h.describeExtent(withdrawn), h.describe(withdrawn)))
	if slices.ContainsFunc(h.all, func(d ledger.Delivery) bool {
		return d.State == ledger.Replaced && slices.ContainsFunc(withdrawn, func(later plan.Delivery) bool { return later.Path == d.Path })
	}) {
		s.lines = append(s.lines, table.Name+": what a file held before it was rewritten does not come back, until you deliver that again")
	}
	if len(found) > 0 {
		s.lines = append(s.lines, fmt.Sprintf("%s: restore the rows that they hid from\n%s", table.Name, h.describe(found)))
	}
	s.noteCopies(h, files, withdrawn)
	s.redo[table] = &plan.Redo{Withdrawn: numbers(slices.Concat(withdrawn, found)), Reread: found}
	return nil
}

// findOutranked gives the deliveries that must be read again, as an older release did not keep the rows that the withdrawn ones outranked.
func (h *history) findOutranked(ctx context.Context, withdrawn []plan.Delivery) ([]plan.Delivery, error) {
	if ddl.Holders(h.w.Project, h.table)[0].Kind != ddl.KindFact {
		return nil, nil
	}
	outranked, err := h.w.Ledgers().OutrankedBy(ctx, h.table.Name, ledger.Standing(h.all), numbers(withdrawn))
	return executor.ForPlan(outranked), err
}

// refuseLostHistory stops at a dimension whose history is made of earlier readings of the table, which do not say which file a row came from.
func refuseLostHistory(p *spec.Project, table *spec.Table) error {
	for _, d := range p.Dimensions {
		if !slices.Contains(d.Upstream(), table) {
			continue
		}
		if d.HasClockHistory() || d.KeepsHistory() && !d.Source.IsDerived() {
			return fault.Errorf("%s has made its history from earlier readings of %s, and cannot tell which part came from this file; deliver a correction instead", d.Name, table.Name)
		}
	}
	return nil
}
