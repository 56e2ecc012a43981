package executor

import (
	"context"
	"time"

	"starloom/executor/landing"
	"starloom/internal/fault"
	"starloom/planner/plan"
)

// findFiles gives what is due or, for a Redo, what it reads again.
func (s *session) findFiles(ctx context.Context, input *plan.Input) error {
	known, err := readKnownFiles(ctx, s.ledgers(), s.result.Name, input.Source)
	if err != nil {
		return err
	}
	if s.numberAfter(known.lastNumber()); input.Reread != nil {
		if s.batch, err = known.refind(ctx, s.Project, input.Source, input.Reread); err == nil && len(s.batch.Due) < len(input.Reread) {
			return fault.Errorf("a file of source %s has changed or gone since this run began", input.Source.Name)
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
	return nil
}

// SetAside keeps due files from being loaded until their content changes.
func (w *Warehouse) SetAside(ctx context.Context, table string, files []*landing.File, now time.Time) error {
	return w.Ledgers().SetAside(ctx, ledgerFiles(table, files), now)
}
