package redo

import (
	"context"
	"errors"
	"slices"
	"time"

	"starloom/executor"
	"starloom/internal/command/erase"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// A migration that changes a table's key, grain, feed or type may leave its rows to be worked out again. It
// says so in the logic of the table's deliveries, and the next command that writes does that before all else.

// RefuseLosses stops some due migrations before they begin, if what they leave to the next run could not be done.
func RefuseLosses(ctx context.Context, w *executor.Warehouse, due []executor.Migration, now time.Time) error {
	edits := pendingEdits(slices.DeleteFunc(slices.Clone(due), func(m executor.Migration) bool { return m.Done > 0 }))
	if w == nil || len(edits) == 0 {
		return nil
	}
	var refusals []error
	for _, table := range w.Project.Order {
		// A fact may be about to take its deliveries back from its kept table.
		edit := edits[table.Name] + edits[spec.OwnRowsName(table.Name)]
		if table.Source == nil || edit == "" {
			continue
		}
		logic := table.CurrentLogic().Read(table.Logic() + edit)
		if logic.IsRekeyed() {
			refusals = append(refusals, refuseErased(ctx, w, table))
		}
		if logic.NeedsReread() && table.Source.IsFiles() {
			h, err := readUnmigrated(ctx, w, table)
			if err == nil {
				_, err = h.findAll(ctx, table, nil, now)
			}
			refusals = append(refusals, err)
		}
	}
	if err := errors.Join(refusals...); !fault.Is(err) {
		return err
	}
	return fault.Errorf("%w\nNothing was changed. To undo the edit, also remove its migration, if that is written, and restore snapshot.json", errors.Join(refusals...))
}

// refuseErased stops a change of key under which an erased member could no longer be told.
func refuseErased(ctx context.Context, w *executor.Warehouse, table *spec.Table) error {
	erasures, err := w.Ledgers().Erasures(ctx, w.Format)
	if err != nil {
		return err
	}
	for _, e := range erasures {
		if e.KeyColumns == "" && (e.Dimension == table.Name || e.Dimension == table.RenamedFrom) {
			return fault.Errorf("%s: an older release erased members without noting by which columns; apply once under the old key first", table.Name)
		}
	}
	_, err = erase.Recorded(ctx, w)
	return err
}

// findAll gives the batch that reads all of a table's standing deliveries again, but for some that are being unloaded.
// A file that has been rewritten is read as it now is, unless what it held before still counts.
func (h *history) findAll(ctx context.Context, table *spec.Table, unloaded map[int64]bool, now time.Time) (*plan.Redo, error) {
	w, keepsEarlier := h.w, (&history{w: h.w, table: table}).keepsEarlierContents()
	found, gone, err := h.findFiles(ctx, filter(h.loaded, func(d plan.Delivery) bool { return !unloaded[d.Number] }))
	if err != nil {
		return nil, err
	}
	redo := &plan.Redo{Reread: found, Withdrawn: numbers(slices.Concat(found, filter(h.loaded, func(d plan.Delivery) bool { return unloaded[d.Number] })))}
	if len(gone) > 0 && !keepsEarlier {
		due, err := w.Due(ctx, w.Project, h.table.Name, &plan.Input{Source: table.Source}, now)
		if err != nil {
			return nil, err
		}
		replaced := map[int64]bool{}
		for _, file := range due.Due {
			replaced[file.Replaces] = true
		}
		hasLater := map[string]bool{}
		for _, d := range slices.Concat(found, filter(gone, func(d plan.Delivery) bool { return replaced[d.Number] })) {
			hasLater[d.Path] = true
		}
		gone, redo.TakesRewrites = filter(gone, func(d plan.Delivery) bool { return !hasLater[d.Path] }), true
	}
	if len(gone) > 0 {
		return nil, fault.Errorf("%s must be built again from its files, but these have gone or changed; put them back as they were, or undo the edit to the model:\n%s",
			table.Name, h.describe(gone))
	}
	return redo, nil
}

// readUnmigrated finds a table's deliveries where the ledger has them until a migration renames it, or moves them to or from its kept table.
func readUnmigrated(ctx context.Context, w *executor.Warehouse, table *spec.Table) (h *history, err error) {
	names := []string{spec.OwnRowsName(table.Name), table.Name, table.RenamedFrom}
	for _, reader := range table.Dependants {
		if reader.Joining != nil && reader.Joining.Own == table {
			names = append(names, reader.Name, reader.RenamedFrom)
		}
	}
	for _, name := range names {
		holder := *table
		holder.Name = name
		if h, err = readHistory(ctx, w, &holder); err != nil || len(h.all) > 0 {
			break
		}
	}
	return h, err
}

// Tables lists those that have edits, each after the tables that it reads.
func (e Edits) Tables() []*spec.Table { return e.tables }

// Reshape gives the run that works a table's rows out again, if a migration has asked for one.
// That run also does whatever the prepared ones would do to the table, and it is taken out of them.
func (e Edits) Reshape(ctx context.Context, table *spec.Table, prepared []planner.Options, now time.Time) (run *planner.Options, err error) {
	r, err := e.read(ctx, table)
	if err != nil {
		return nil, err
	}
	edited, isNeeded := r.restart()
	isInvited := table.Source.IsFiles() && r.any(func(d logged) bool { return d.logic.InvitesReread() })
	if !isNeeded && !isInvited {
		return nil, nil
	}
	run = &planner.Options{Selected: map[*spec.Table]bool{table: true}, RepairOnly: true, Afresh: !table.Source.IsFiles()}
	mustRead := r.any(func(d logged) bool { return d.logic.NeedsReread() })
	if table.Source.IsFiles() {
		h, err := readHistory(ctx, e.w, table)
		if err != nil {
			return nil, err
		}
		redo, err := h.findAll(ctx, table, beingUnloaded(table, prepared), now)
		switch {
		case err == nil:
			run.Redo = map[*spec.Table]*plan.Redo{table: redo}
			for _, other := range prepared {
				delete(other.Redo, table)
			}
		case !fault.Is(err):
			return nil, err
		case mustRead:
			edited = planner.Edited{Stop: err.Error(), IsLeftOut: true}
		case !isNeeded:
			// The table stops as it does for any new ranking, and the user chooses.
			return nil, nil
		}
	}
	if edited.Restart != nil {
		edited.Restart.FromLog = !mustRead && run.Redo == nil && !table.MendsItself()
	}
	run.Edited = map[*spec.Table]planner.Edited{table: edited}
	return run, nil
}

// restart reports whether the table's rows are of no use as they are, and whether that is because of their key or feed.
func (r logicRecord) restart() (edited planner.Edited, isNeeded bool) {
	for _, d := range r.deliveries {
		if shared, restarts := d.logic.Restart(); restarts {
			return planner.Edited{Restart: &planner.Restart{Shared: shared}}, true
		}
	}
	return edited, r.any(func(d logged) bool { return d.logic.NeedsReread() })
}

func beingUnloaded(table *spec.Table, prepared []planner.Options) map[int64]bool {
	unloaded := map[int64]bool{}
	for _, run := range prepared {
		if redo := run.Redo[table]; redo != nil {
			isReread := setOf(numbers(redo.Reread))
			for _, number := range redo.Withdrawn {
				unloaded[number] = !isReread[number]
			}
		}
	}
	return unloaded
}

// Reshaped records that such a run has succeeded. The deliveries that it read have recorded that themselves.
func (e Edits) Reshaped(ctx context.Context, table *spec.Table) error {
	r, err := e.read(ctx, table)
	if err != nil {
		return err
	}
	return r.record(ctx, func(d logged) bool { return d.logic.AwaitsReshape() }, spec.StoredLogic.Reshaped)
}

// leaveOut keeps a run away from the tables that would read rows of an old key.
func leaveOut(w *executor.Warehouse, edited map[*spec.Table]planner.Edited, hasOldKey map[*spec.Table]bool) {
	if len(hasOldKey) == 0 {
		return
	}
	p := w.Project
	for _, table := range p.Order {
		inputs := table.Reads()
		for _, d := range p.Dimensions {
			if slices.ContainsFunc(d.Readers(), func(l *spec.Lookup) bool { return l.Holder() == table }) {
				inputs = append(inputs, &d.Table)
			}
		}
		if i := slices.IndexFunc(inputs, func(input *spec.Table) bool { return hasOldKey[input] }); i >= 0 {
			edited[table] = planner.Edited{IsLeftOut: true, Stop: "it waits until " + inputs[i].Name + " has been built again"}
		}
	}
}
