package redo

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/spec"
)

// Rows that were ranked by another `sequence` or `effective_at` cannot be ranked against new ones. Their table
// loads nothing until they are all read again, or the user keeps them, after which they rank below every new row.

// Restrict tells a run which tables must not load, and which of a dimension's deliveries were dated in an older way.
// The run may be one that Reshape gave.
func (e Edits) Restrict(ctx context.Context, choices planner.Options) (planner.Options, error) {
	all, hasOldKey := map[*spec.Table]planner.Edited{}, map[*spec.Table]bool{}
	for _, table := range e.tables {
		r, err := e.read(ctx, table)
		if err != nil {
			return choices, err
		}
		edited, isReshaping := choices.Edited[table]
		awaited, awaitsReshape := r.restart()
		var reread map[int64]bool
		switch redo := choices.Redo[table]; {
		case awaitsReshape && !isReshaping:
			edited.IsLeftOut = !e.IsPreview
		case redo != nil:
			reread = setOf(numbers(redo.Reread))
		case !isReshaping:
			if edited.Stop, err = r.reasonToStop(ctx); err != nil {
				return choices, err
			}
		}
		if isReshaping {
			// A rebuild from the log as it stands would hand the surrogate keys to versions that are about to go.
			delete(choices.Rebuild, table.Name)
		}
		edited.Eras = r.eras(reread)
		all[table], hasOldKey[table] = edited, awaited.Restart != nil && !e.IsPreview
	}
	leaveOut(e.w, all, hasOldKey)
	choices.Edited = all
	return choices, nil
}

func (r logicRecord) reasonToStop(ctx context.Context) (string, error) {
	reranked, err := r.withRows(ctx, r.isReranked)
	if len(reranked) == 0 {
		return "", err
	}
	return fmt.Sprintf("`%s` has changed, so new rows cannot be ranked against the stored ones; `starloom apply --reload --select %s` ranks those again, and `--keep-old-rows` ranks them below every new row",
		strings.Join(reranked[0].logic.Reranked(), "` and `"), r.table.Name), nil
}

// eras gives the last delivery of each older way of dating, oldest first. One that is being read again is dated in today's way.
func (r logicRecord) eras(reread map[int64]bool) []int64 {
	lasts := map[string]int64{}
	for _, d := range r.deliveries {
		if era := d.logic.Era(); era != "" && !reread[d.Number] {
			lasts[era] = d.Number
		}
	}
	return slices.Sorted(maps.Values(lasts))
}

// Accept records that the selected tables' rows stay as they are.
func Accept(ctx context.Context, w *executor.Warehouse, selected map[*spec.Table]bool) error {
	e, err := FindEdits(ctx, w, nil)
	for _, table := range e.tables {
		if err == nil && (selected == nil || selected[table]) {
			err = acceptLogic(ctx, w, table)
		}
	}
	return err
}

func acceptLogic(ctx context.Context, w *executor.Warehouse, table *spec.Table) error {
	r, err := Edits{w: w}.read(ctx, table)
	if err != nil || len(r.deliveries) == 0 {
		return err
	}
	for _, d := range slices.Backward(r.deliveries) {
		if r.isReranked(d) && d.logic.IsResequenced() {
			if err := r.forgetSequences(ctx, d.Number); err != nil {
				return err
			}
			break
		}
	}
	era := r.deliveries[len(r.deliveries)-1].Number
	return r.record(ctx, func(d logged) bool { return r.isOutdated(d) && !d.logic.AwaitsReshape() }, func(l spec.StoredLogic) spec.StoredLogic { return l.Accepted(era) })
}

// forgetSequences empties the sequence of the rows up to a delivery, as a row without one ranks below any other.
func (r logicRecord) forgetSequences(ctx context.Context, last int64) error {
	for _, table := range ddl.Tables(r.w.Project) {
		if _, isRanked := table.Column("_sequence"); isRanked && table.Owner() == r.table.Name {
			statement := fmt.Sprintf("UPDATE %s SET _sequence = NULL WHERE _delivery <= %d AND _sequence IS NOT NULL", r.w.TableName(table), last)
			if err := r.w.Conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
	}
	return nil
}

// refuseMixedRanking stops a reload of only some deliveries, if that would rank their rows above later ones.
func refuseMixedRanking(ctx context.Context, w *executor.Warehouse, table *spec.Table, reloaded []int64) error {
	r, err := Edits{w: w}.read(ctx, table)
	if err != nil {
		return err
	}
	isReloaded := setOf(reloaded)
	isOld := func(d logged) bool { return r.isReranked(d) || d.logic.IsDemoted() }
	first := slices.IndexFunc(r.deliveries, func(d logged) bool { return isOld(d) && isReloaded[d.Number] })
	if first < 0 {
		return nil
	}
	// Rows that were kept already rank below the reloaded ones, which is right for those that came earlier.
	left, err := r.withRows(ctx, func(d logged) bool {
		return !isReloaded[d.Number] && (r.isReranked(d) || isOld(d) && d.Number > r.deliveries[first].Number)
	})
	if len(left) == 0 {
		return err
	}
	return fault.Errorf("%s: a reload of these days would leave rows from %s ranked by the older `sequence` or `effective_at`; reload them all or, after `--keep-old-rows`, the latest days",
		table.Name, left[0].LoadedAt.Format("2006-01-02"))
}
