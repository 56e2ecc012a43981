package executor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"starloom/ddl"
	"starloom/executor/engine"
)

// atomically runs statements in one transaction, if the engine has them.
// lastCheck, if given, can still stop the commit.
func (w *Warehouse) atomically(ctx context.Context, conn engine.Conn, statements []string, lastCheck func() error) error {
	if !w.Dialect.Capabilities().Transactions {
		return ExecAll(ctx, conn, statements)
	}
	if err := conn.Exec(ctx, "BEGIN"); err != nil {
		return rollBack(ctx, conn, err)
	}
	err := ExecAll(ctx, conn, statements)
	if err == nil && lastCheck != nil {
		err = lastCheck()
	}
	if err == nil {
		// A commit that is cancelled halfway could not say whether it happened.
		err = conn.Exec(context.WithoutCancel(ctx), "COMMIT")
	}
	if err != nil {
		return rollBack(ctx, conn, err)
	}
	return nil
}

// Restructure is atomically for statements that some engines commit by themselves.
func (w *Warehouse) Restructure(ctx context.Context, statements []string) error {
	if w.Dialect.Capabilities().AtomicMigrations {
		return w.atomically(ctx, w.Conn, statements, nil)
	}
	return ExecAll(ctx, w.Conn, statements)
}

// rollBack returns cause. Its own error would only say that no transaction is open.
func rollBack(ctx context.Context, conn engine.Conn, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = conn.Exec(ctx, "ROLLBACK")
	return cause
}

// ExecAll runs statements in turn, and stops at the first that fails.
func ExecAll(ctx context.Context, conn engine.Conn, statements []string) error {
	for _, sql := range statements {
		if err := conn.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// errUnfinished marks a write that was begun and that the next run will finish.
var errUnfinished = errors.New("the next run will finish this write")

// write makes a group of statements take effect together: in a transaction, or
// else by first recording `ifRepeated`, for the next run to finish them with.
func (s *session) write(ctx context.Context, step string, statements, ifRepeated []string, readsFiles bool) error {
	lastCheck := func() error {
		if readsFiles {
			return errors.Join(s.batch.Unchanged(ctx), s.lease.confirm(ctx))
		}
		return s.lease.confirm(ctx)
	}
	if s.Dialect.Capabilities().Transactions {
		return s.discreet(s.atomically(ctx, s.conn, statements, lastCheck))
	}
	if err := lastCheck(); err != nil {
		return err
	}
	if len(ifRepeated) == 1 {
		return s.discreet(s.conn.Exec(ctx, statements[0]))
	}
	recorded, err := json.Marshal(ifRepeated)
	if err != nil {
		return err
	}
	ordinal := s.intents.Add(1)
	err = ExecAll(ctx, s.conn, s.insertion(ddl.Intents, engine.Row{s.number, ordinal, step, string(recorded)}))
	if err == nil {
		err = s.carryOut(ctx, s.conn, s.number, ordinal, statements)
	}
	if err != nil {
		return fmt.Errorf("%w; %w", s.discreet(err), errUnfinished)
	}
	return nil
}

func (w *Warehouse) carryOut(ctx context.Context, conn engine.Conn, run, ordinal int64, statements []string) error {
	return ExecAll(ctx, conn, append(statements, w.sql("DELETE FROM %s WHERE run = %s AND ordinal = %s", ddl.Intents, run, ordinal)))
}

func (w *Warehouse) finishInterrupted(ctx context.Context) error {
	intents, err := w.Select(ctx, "SELECT run, ordinal, step, statements FROM %s ORDER BY run, ordinal", ddl.Intents)
	if err != nil {
		return err
	}
	for _, intent := range intents {
		var statements []string
		if err = json.Unmarshal([]byte(intent.Text(3)), &statements); err == nil {
			err = w.carryOut(ctx, w.Conn, intent.Int(0), intent.Int(1), statements)
		}
		if err != nil {
			return fmt.Errorf("finishing step %s of run %d: %w", intent.Text(2), intent.Int(0), err)
		}
	}
	return nil
}
