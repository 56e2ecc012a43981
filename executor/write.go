package executor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/planner/plan"
)

// errUnfinished marks a write that was begun and that the next run will finish.
var errUnfinished = errors.New("the next run will finish this write")

// writeAll runs those of some adjacent writes whose conditions hold.
func (s *session) writeAll(ctx context.Context, writes []plan.Statement) (err error) {
	var ifRepeated []string
	if !s.Dialect.Capabilities().Transactions {
		if ifRepeated, err = s.fillWrites(writes, true); err != nil {
			return err
		}
	}
	statements, err := s.fillWrites(writes, false)
	if err != nil || len(statements) == 0 {
		return err
	}
	readsFiles := s.batch != nil && slices.ContainsFunc(writes, func(w plan.Statement) bool {
		return slices.Contains(w.If, plan.Condition{Param: plan.Deliveries})
	})
	return s.blameParquet(ctx, s.write(ctx, statements, ifRepeated, readsFiles))
}

func (s *session) fillWrites(writes []plan.Statement, isRepeated bool) (filled []string, err error) {
	s.set(plan.Repeated, isRepeated)
	for _, write := range writes {
		if !s.params.Meet(write.If...) {
			continue
		}
		sql, err := write.SQL.Fill(s.params)
		if err != nil {
			return nil, err
		}
		filled = append(filled, sql)
	}
	return filled, nil
}

// write makes a group of statements take effect together: in a transaction, or
// else by first recording `ifRepeated`, for the next run to finish them with.
func (s *session) write(ctx context.Context, statements, ifRepeated []string, readsFiles bool) error {
	lastCheck := func() error {
		if readsFiles {
			return errors.Join(s.batch.Unchanged(ctx), s.lease.Confirm(ctx))
		}
		return s.lease.Confirm(ctx)
	}
	if s.Dialect.Capabilities().Transactions {
		return s.hideValues(engine.Transaction(ctx, s.conn, statements, lastCheck))
	}
	if err := lastCheck(); err != nil {
		return err
	}
	if len(ifRepeated) == 1 {
		// A single statement is atomic by itself.
		return s.hideValues(s.conn.Exec(ctx, statements[0]))
	}
	intent := ledger.Intent{Run: s.number, Ordinal: s.intents.Add(1), Step: s.step.ID, IfRepeated: ifRepeated}
	if err := s.ledgers().WriteWithIntent(ctx, intent, statements); err != nil {
		return fmt.Errorf("%w; %w", s.hideValues(err), errUnfinished)
	}
	return nil
}
