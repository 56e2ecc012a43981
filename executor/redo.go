package executor

import (
	"context"
	"math"
	"slices"
	"time"

	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/planner/plan"
)

// findFiles gives what is due or, for a Redo, what it reads again.
func (s *session) findFiles(ctx context.Context, input *plan.Input) error {
	known, err := readKnownFiles(ctx, s.ledgers(), s.result.Name, input.Source)
	if err != nil {
		return err
	}
	s.numberAfter(known.lastNumber())
	if s.loaded = ledger.Standing(known.deliveries); input.Redo != nil {
		s.withdrawn = slices.Sorted(slices.Values(input.Redo.Withdrawn))
		if s.batch, err = known.refind(ctx, s.Project, input.Source, input.Redo.Reread); err == nil && len(s.batch.Due) < len(input.Redo.Reread) {
			return fault.Errorf("a file of source %s has changed or gone since this run began", input.Source.Name)
		}
		if err == nil && input.Redo.TakesRewrites {
			err = s.addRewrites(ctx, known, input)
		}
		return err
	}
	if err := s.findDue(ctx, known, input); err != nil {
		return err
	}
	s.movesWindow = input.Source.Partitions.Moves() && !known.listed.Equal(s.Now.Truncate(24*time.Hour))
	if due := s.batch.Due; input.OneFile && len(due) > 1 {
		return fault.Errorf("%s and %s are both due, but `snapshot_at: _run_time` can date only one file a run; date them by a column or by `from_path`", due[0].Shown, due[1].Shown)
	}
	// Copies are tried last and by themselves, so that whatever changes is theirs.
	hasCopies := len(s.batch.Copies) > 0
	if s.triesCopies = hasCopies && len(s.batch.Due) == 0; s.triesCopies {
		s.batch.Due = s.batch.Copies
	}
	s.result.HasMore = s.result.HasMore || hasCopies && !s.triesCopies
	return s.rereadOutranked(ctx, known, input)
}

// addRewrites adds to the batch the due files that take the place of a standing delivery.
func (s *session) addRewrites(ctx context.Context, known knownFiles, input *plan.Input) error {
	due, err := landing.Scan(ctx, s.Project, input.Source, known.deliveries, landing.Options{
		Purpose: landing.ToLoad, PathMatters: input.PathMatters, InPlace: input.InPlace, Now: s.Now, Limit: landing.Limit{Files: math.MaxInt, Bytes: math.MaxInt64},
	})
	if err != nil {
		return err
	}
	due.Due = append(s.batch.Due, slices.DeleteFunc(due.Due, func(f *landing.File) bool { return f.Replaces == 0 })...)
	s.batch = due
	return nil
}

// rereadOutranked adds to the batch the files whose rows a rewritten one may have outranked before format 3, if they are still there.
func (s *session) rereadOutranked(ctx context.Context, known knownFiles, input *plan.Input) error {
	var rewritten []int64
	for _, earlier := range s.earlierContents(input, s.batch.Due) {
		rewritten = append(rewritten, earlier.Number)
	}
	if len(rewritten) == 0 || !input.RereadsOutranked {
		return nil
	}
	outranked, err := s.ledgers().OutrankedBy(ctx, s.result.Name, s.loaded, rewritten)
	if err != nil {
		return err
	}
	found, err := known.refind(ctx, s.Project, input.Source, ForPlan(outranked))
	if err == nil {
		s.batch.Due = append(s.batch.Due, found.Due...)
	}
	return err
}

// ForPlan gives deliveries as a plan.Redo holds them.
func ForPlan(deliveries []ledger.Delivery) []plan.Delivery {
	converted := make([]plan.Delivery, len(deliveries))
	for i, d := range deliveries {
		converted[i] = plan.Delivery{Number: d.Number, Run: d.Run, Path: d.Path, Fingerprint: d.Fingerprint, Stamp: d.Stamp, At: d.LoadedAt}
	}
	return converted
}

// SetAside keeps due files from being loaded until their content changes.
func (w *Warehouse) SetAside(ctx context.Context, table string, files []*landing.File, now time.Time) error {
	return w.Ledgers().SetAside(ctx, ledgerFiles(table, files), now)
}
