package erase

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/executor"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/spec"
)

// InForce is the erasures that a warehouse has recorded, traced through today's model.
type InForce struct {
	Erasures []*spec.Erasure

	w *executor.Warehouse
	// entries has the ledger's entry for each of the Erasures.
	entries []ledger.Erasure
}

// Recorded reads them, and changes nothing. It fails if the model could not keep them. A nil warehouse has none.
func Recorded(ctx context.Context, w *executor.Warehouse) (*InForce, error) {
	f := &InForce{w: w}
	if w == nil {
		return f, nil
	}
	entries, err := w.Ledgers().Erasures(ctx, w.Format)
	for _, entry := range entries {
		// The ledger has the former name until the migration has run.
		i := slices.IndexFunc(w.Project.Dimensions, func(d *spec.Dimension) bool { return d.Name == entry.Dimension })
		if i < 0 {
			i = slices.IndexFunc(w.Project.Dimensions, func(d *spec.Dimension) bool { return d.RenamedFrom == entry.Dimension })
		}
		if i < 0 || w.Project.Dimensions[i].External != nil {
			continue
		}
		d := w.Project.Dimensions[i]
		key, err := d.ErasedKey(entry.KeyColumns)
		if err != nil {
			return nil, fault.Mark(err)
		}
		e := w.Project.Erasure(d, key)
		if len(e.Refusals) > 0 {
			return nil, fault.Errorf("%s has erased members, and this model could not keep them erased:\n%s", d.Name, strings.Join(e.Refusals, "\n"))
		}
		f.Erasures, f.entries = append(f.Erasures, e), append(f.entries, entry)
	}
	return f, err
}

// Open is Recorded for a run that writes. It tells the ledger the keys' new names, so that `renamed_from` need not stay in the model.
func Open(ctx context.Context, w *executor.Warehouse) (*InForce, error) {
	f, err := Recorded(ctx, w)
	if err != nil {
		return nil, err
	}
	for i, e := range f.Erasures {
		if today := e.Key.String(); today != e.Key.Recorded {
			if err := w.Ledgers().RenameErasedKey(ctx, f.entries[i], today); err != nil {
				return nil, err
			}
			return Open(ctx, w)
		}
	}
	return f, nil
}

// IsDue reports whether stored rows must be blanked: because a member has just been erased, the model has
// more to blank than it had, or rows have come that an erased member, or somebody else now, points at.
func (f *InForce) IsDue(ctx context.Context) (bool, error) {
	if slices.ContainsFunc(f.entries, func(e ledger.Erasure) bool { return e.IsUnfinished }) {
		return true, nil
	}
	for _, d := range f.dimensions() {
		then, err := f.w.Ledgers().ErasureMarks(ctx, d.Name)
		if err != nil {
			return false, err
		}
		now, err := f.marks(ctx, d)
		if err != nil || now.Blanked != then.Blanked {
			return err == nil, err
		}
		if now.Routed == then.Routed {
			continue
		}
		if hasMoved, err := f.routesHaveMoved(ctx, d); err != nil || hasMoved {
			return hasMoved, err
		}
		if err := f.w.Ledgers().FinishErasures(ctx, d.Name, now); err != nil {
			return false, err
		}
	}
	return false, nil
}

// Finish records that the planner's Erase has succeeded.
func (f *InForce) Finish(ctx context.Context) error {
	for _, d := range f.dimensions() {
		marks, err := f.marks(ctx, d)
		if err == nil {
			err = f.w.Ledgers().FinishErasures(ctx, d.Name, marks)
		}
		if err != nil {
			return err
		}
	}
	for i := range f.entries {
		f.entries[i].IsUnfinished = false
	}
	return nil
}

// Released lists the tables that blanked rows which have since come to be shared with someone who is not erased.
func (f *InForce) Released(ctx context.Context) (tables []*spec.Table, err error) {
	if !slices.ContainsFunc(f.Erasures, func(e *spec.Erasure) bool { return len(e.Routes) > 0 }) {
		return nil, nil
	}
	routes, err := f.w.Ledgers().ReleasedRoutes(ctx)
	for _, table := range f.w.Project.Order {
		isReleased := func(s spec.Subject) bool {
			return s.Table.Name == table.Name && s.Route != nil && slices.Contains(routes, s.Route.Name)
		}
		if slices.ContainsFunc(f.Erasures, func(e *spec.Erasure) bool { return slices.ContainsFunc(e.Subjects, isReleased) }) {
			tables = append(tables, table)
		}
	}
	return tables, err
}

func (f *InForce) dimensions() (dimensions []*spec.Dimension) {
	for _, e := range f.Erasures {
		dimensions = append(dimensions, e.Dimension)
	}
	return slices.Compact(dimensions)
}

func (f *InForce) of(d *spec.Dimension) []*spec.Erasure {
	return slices.DeleteFunc(slices.Clone(f.Erasures), func(e *spec.Erasure) bool { return e.Dimension != d })
}

// marks sums up how the model and the data stand.
func (f *InForce) marks(ctx context.Context, d *spec.Dimension) (marks ledger.ErasureMarks, err error) {
	var pointing []string
	for _, e := range f.of(d) {
		marks.Blanked += e.Digest() + " "
		for _, r := range e.Routes {
			for _, pointer := range append([]spec.Pointer{r.Pointer}, r.Rivals...) {
				pointing = append(pointing, pointer.Table.Name)
			}
		}
	}
	inflow, err := f.w.Ledgers().Inflow(ctx, pointing)
	if marks.Blanked += fmt.Sprint(inflow.Unscreened); len(pointing) > 0 {
		marks.Routed = fmt.Sprint(inflow.Batches)
	}
	return marks, err
}

func (f *InForce) routesHaveMoved(ctx context.Context, d *spec.Dimension) (bool, error) {
	for _, e := range f.of(d) {
		if len(e.Routes) == 0 {
			continue
		}
		changes, err := f.w.Conn.Query(ctx, planner.RouteChanges(f.w.Project, f.w.Location, e))
		if err != nil || changes.Rows[0].Int(0) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}
