package engine

import (
	"context"
	"time"

	"starloom/internal/dialect"
)

// cleanupTimeout bounds what is still sent to an engine after a run is cancelled or its connection is lost.
const cleanupTimeout = 2 * time.Minute

// CleanupContext is for statements that must be sent even if ctx is cancelled, such as a rollback.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}

// ExecAll runs statements in turn, and stops at the first that fails.
func ExecAll(ctx context.Context, conn Conn, statements []string) error {
	for _, sql := range statements {
		if err := conn.Exec(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}

// Transaction commits all of the statements or none. If beforeCommit is not nil, its error stops the commit.
func Transaction(ctx context.Context, conn Conn, statements []string, beforeCommit func() error) error {
	err := conn.Exec(ctx, "BEGIN")
	if err == nil {
		err = ExecAll(ctx, conn, statements)
	}
	if err == nil && beforeCommit != nil {
		err = beforeCommit()
	}
	if err == nil {
		// A commit that is cancelled halfway could not say whether it happened.
		err = conn.Exec(context.WithoutCancel(ctx), "COMMIT")
	}
	if err != nil {
		ctx, cancel := CleanupContext(ctx)
		defer cancel()
		// Its own error would only say that no transaction is open.
		_ = conn.Exec(ctx, "ROLLBACK")
	}
	return err
}

// Restructure runs statements that change tables' structure: in one transaction
// if the engine allows that, and otherwise in turn.
func Restructure(ctx context.Context, d dialect.Dialect, conn Conn, statements []string) error {
	if d.Capabilities().AtomicMigrations {
		return Transaction(ctx, conn, statements, nil)
	}
	return ExecAll(ctx, conn, statements)
}
