package executor

import (
	"context"
	"errors"
	"fmt"

	"starloom/executor/engine"
	"starloom/executor/ledger"
)

// errUnfinished marks a write that was begun and that the next run will finish.
var errUnfinished = errors.New("the next run will finish this write")

// write makes a group of statements take effect together: in a transaction, or
// else by first recording `ifRepeated`, for the next run to finish them with.
func (s *session) write(ctx context.Context, step string, statements, ifRepeated []string, readsFiles bool) error {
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
	intent := ledger.Intent{Run: s.number, Ordinal: s.intents.Add(1), Step: step, IfRepeated: ifRepeated}
	if err := s.ledgers().WriteWithIntent(ctx, intent, statements); err != nil {
		return fmt.Errorf("%w; %w", s.hideValues(err), errUnfinished)
	}
	return nil
}
