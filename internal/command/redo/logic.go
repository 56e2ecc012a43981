package redo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/ledger"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

// Edits is the tables of a warehouse that have deliveries which today's logic did not compute.
// No run adds to them, so they are found once, and only their deliveries are looked at again.
type Edits struct {
	// IsPreview is set for a plan that is only shown. It is that of the run which follows any that Reshape gives.
	IsPreview bool

	w      *executor.Warehouse
	tables []*spec.Table
	// pending has what the due migrations will append to each table's logic.
	pending map[string]string
	// unsettled are the logics that Settle spells in another way.
	unsettled map[ledger.TableLogic]string
}

// FindEdits reads the ledger as it will be after some migrations. A nil warehouse has no edits.
func FindEdits(ctx context.Context, w *executor.Warehouse, due []executor.Migration) (Edits, error) {
	e := Edits{w: w, pending: pendingEdits(due), unsettled: map[ledger.TableLogic]string{}}
	if w == nil || !w.Format.HasLogic() {
		return e, nil
	}
	inUse, err := w.Ledgers().LogicInUse(ctx)
	for _, table := range w.Project.Order {
		if table.Source == nil {
			continue
		}
		today, isEdited := table.CurrentLogic(), false
		for _, used := range inUse {
			if used.Table != table.Name {
				continue
			}
			stored := today.Read(used.Logic + e.pending[table.Name]).Settled()
			if isEdited = isEdited || !stored.IsCurrent(); stored.String() != used.Logic {
				e.unsettled[used] = stored.String()
			}
		}
		if isEdited {
			e.tables = append(e.tables, table)
		}
	}
	return e, err
}

func pendingEdits(due []executor.Migration) map[string]string {
	files := make([]ddl.File, len(due))
	for i, m := range due {
		files[i] = m.File
	}
	return ddl.LogicEdits(files)
}

// Settle records what an older format left out, and what migrations have appended, so that later edits can be told from both.
// It is for a warehouse that has no migration due.
func (e Edits) Settle(ctx context.Context) error {
	for old, logic := range e.unsettled {
		if err := e.w.Ledgers().ReplaceLogic(ctx, old, logic); err != nil {
			return err
		}
	}
	for _, table := range e.tables {
		r, err := e.read(ctx, table)
		if err == nil {
			err = r.record(ctx, func(d logged) bool { return d.isFollowed }, spec.StoredLogic.Moved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// logged is a standing delivery, with the logic that computed it.
type logged struct {
	ledger.DeliveryLogic
	logic spec.StoredLogic
	// changed names what has been edited since. isFollowed is set if that was only the `path`, and the file is in the new one too.
	changed    []string
	isFollowed bool
}

// logicRecord is one table's standing deliveries, oldest first.
type logicRecord struct {
	*history
	deliveries []logged
}

func (e Edits) read(ctx context.Context, table *spec.Table) (logicRecord, error) {
	r := logicRecord{history: &history{w: e.w, table: table}}
	entries, err := e.w.Ledgers().LogicOfDeliveries(ctx, table.Name)
	if err != nil {
		return r, err
	}
	// Many deliveries share each logic.
	type kind struct {
		logic      string
		hadBadRows bool
	}
	today, known := table.CurrentLogic(), map[kind]logged{}
	for _, entry := range entries {
		k := kind{entry.Logic, entry.BadRows > 0}
		d, isKnown := known[k]
		if !isKnown {
			d.logic = today.Read(entry.Logic + e.pending[table.Name])
			d.changed, d.isFollowed = d.logic.Changed(k.hadBadRows), d.logic.HasMoved(k.hadBadRows)
			known[k] = d
		}
		d.DeliveryLogic = entry
		r.deliveries = append(r.deliveries, d)
	}
	return r, r.followFiles(ctx)
}

// followFiles clears the deliveries whose files were moved along with the source's `path`, or are still within it.
func (r logicRecord) followFiles(ctx context.Context) error {
	if !r.any(func(d logged) bool { return d.isFollowed }) {
		return nil
	}
	h, err := readHistory(ctx, r.w, r.table)
	if err != nil {
		return err
	}
	found, _, err := h.findFiles(ctx, h.loaded)
	isFound := setOf(numbers(found))
	for i := range r.deliveries {
		d := &r.deliveries[i]
		if d.isFollowed = d.isFollowed && isFound[d.Number]; d.isFollowed {
			d.changed = nil
		}
	}
	return err
}

func setOf(numbers []int64) map[int64]bool {
	set := make(map[int64]bool, len(numbers))
	for _, number := range numbers {
		set[number] = true
	}
	return set
}

func (r logicRecord) any(holds func(logged) bool) bool {
	return slices.ContainsFunc(r.deliveries, holds)
}

// withRows picks deliveries, and leaves out those of which no row is stored or in quarantine.
func (r logicRecord) withRows(ctx context.Context, wanted func(logged) bool) ([]logged, error) {
	if !r.any(wanted) {
		return nil, nil
	}
	if r.rows == nil {
		if err := r.countRows(ctx); fault.Is(err) {
			// A migration that is still due has yet to make or rename a table, so any delivery may have rows.
			r.rows = nil
		} else if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(r.deliveries), func(d logged) bool {
		// A row that lost under the older ranking may win under the new one.
		mayWin := r.outranked[d.Number] > 0 && r.isReranked(d)
		// A fact's tombstones go with its `deleted_when`, so nothing shows which deliveries had deletes that are now rows.
		mayHaveDeleted := r.table.DeletedWhen == nil && r.w.Project.FactOf(r.table) != nil && slices.Contains(d.changed, "deleted_when")
		return !wanted(d) || r.rows != nil && r.rows[d.Number]+d.BadRows == 0 && !mayWin && !mayHaveDeleted
	}), nil
}

// isOutdated reports whether a delivery's rows stay as older logic left them until the user decides.
func (r logicRecord) isOutdated(d logged) bool {
	return len(d.changed) > 0 && !r.table.MendsItself() || r.isReranked(d)
}

// isReranked reports whether they cannot be ranked against new rows. What is derived is replaced whole, and never ranked against its past.
func (r logicRecord) isReranked(d logged) bool {
	return len(d.changed) > 0 && len(d.logic.Reranked()) > 0 && !isRecomputed(r.table)
}

// isRecomputed reports whether the table is derived, and keeps nothing of what its source gave before.
func isRecomputed(table *spec.Table) bool { return table.Source.IsDerived() && table.MendsItself() }

// record rewrites the logic of some deliveries.
func (r logicRecord) record(ctx context.Context, wanted func(logged) bool, rewrite func(spec.StoredLogic) spec.StoredLogic) error {
	var firsts []logged
	alike := map[string][]int64{}
	for _, d := range r.deliveries {
		if !wanted(d) {
			continue
		}
		if alike[d.Logic] == nil {
			firsts = append(firsts, d)
		}
		alike[d.Logic] = append(alike[d.Logic], d.Number)
	}
	for _, d := range firsts {
		if err := r.w.Ledgers().SetLogic(ctx, ledger.TableLogic{Table: r.table.Name, Logic: rewrite(d.logic).String()}, alike[d.Logic]); err != nil {
			return err
		}
	}
	return nil
}

// Notices says which stored rows of the selected tables await `--reload` or `--keep-old-rows`.
func (e Edits) Notices(ctx context.Context, selected map[*spec.Table]bool) (notices []executor.Problem, err error) {
	for _, table := range e.tables {
		if selected != nil && !selected[table] {
			continue
		}
		r, err := e.read(ctx, table)
		if err != nil {
			return nil, err
		}
		if _, isNeeded := r.restart(); isNeeded {
			notices = append(notices, executor.Problem{Severity: executor.Notice, Table: table.Name, Message: "its rows have yet to be built again after a migration; `starloom apply` does that first"})
			continue
		}
		outdated, err := r.withRows(ctx, r.isOutdated)
		if err != nil {
			return nil, err
		} else if len(outdated) > 0 {
			notices = append(notices, executor.Problem{Severity: executor.Notice, Table: table.Name, Message: r.describeOutdated(outdated)})
		}
	}
	return notices, nil
}

func (r logicRecord) describeOutdated(outdated []logged) string {
	var changed, days []string
	deliveries := make([]plan.Delivery, len(outdated))
	for i, d := range outdated {
		deliveries[i], changed, days = plan.Delivery{Number: d.Number}, append(changed, d.changed...), append(days, d.LoadedAt.Format("2006-01-02"))
	}
	slices.Sort(changed)
	first, last, extent := slices.Min(days), slices.Max(days), "the rows of "+display.Count(len(outdated), "delivery")
	if r.rows != nil {
		extent = r.describeExtent(deliveries)
	}
	reload, wait := fmt.Sprintf("`starloom apply --reload --select %s --from %s --to %s` computes them again", r.table.Name, first, last), ""
	if !r.table.Source.IsFiles() {
		reload = fmt.Sprintf("`starloom apply --reload --select %s` reads the source again, and keeps what that no longer gives", r.table.Name)
	}
	if slices.ContainsFunc(outdated, r.isReranked) {
		wait = "; until then the table loads nothing"
	}
	return fmt.Sprintf("older logic for %s computed %s, loaded from %s to %s\n%s; `--keep-old-rows` accepts them as they are%s",
		strings.Join(slices.Compact(changed), ", "), extent, first, last, reload, wait)
}

// OldRows says which of a table's stored rows today's logic did not compute.
type OldRows struct {
	// Reported lists the deliveries of which `plan` and `apply` still give notice, and Accepted those that the user has chosen to keep.
	Reported, Accepted []int64
}

// OldRowsByTable has an entry for each table that holds any. Such a table may differ from a fresh load, and so may whatever reads it.
func OldRowsByTable(ctx context.Context, w *executor.Warehouse) (map[*spec.Table]OldRows, error) {
	e, err := FindEdits(ctx, w, nil)
	if err != nil {
		return nil, err
	}
	byTable := map[*spec.Table]OldRows{}
	for _, table := range e.tables {
		r, err := e.read(ctx, table)
		if err != nil {
			return nil, err
		}
		old, err := r.withRows(ctx, func(d logged) bool {
			return r.isOutdated(d) || d.logic.AwaitsReshape() || d.logic.IsKept() && !table.MendsItself()
		})
		if err != nil {
			return nil, err
		}
		for _, d := range old {
			rows := byTable[table]
			if r.isOutdated(d) || d.logic.AwaitsReshape() {
				rows.Reported = append(rows.Reported, d.Number)
			} else {
				rows.Accepted = append(rows.Accepted, d.Number)
			}
			byTable[table] = rows
		}
	}
	return byTable, nil
}
