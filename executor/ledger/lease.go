package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Lease is the writer's lock on an engine that has no other: a row that names
// its holder until a time on the server's clock.
//
// A nil Lease stands for a lock that the driver holds, which cannot be lost.
type Lease struct {
	ledgers Ledgers
	holder  string
	term    time.Duration

	// connInUse keeps a renewal and a confirmation from using the connection at once.
	connInUse sync.Mutex
	// safeUntil is a time, on this machine, before which nobody else can have taken over.
	safeUntil    atomic.Pointer[time.Time]
	stopRenewing context.CancelFunc
	renewing     sync.WaitGroup
}

// ErrLeaseLost stops a writer whose lease may have passed to another.
var ErrLeaseLost = errors.New("this run's lease on the warehouse ran out or was taken over, so it stopped writing; the next run does the rest")

// renewalsPerTerm lets a renewal or two fail without the lease running out.
const renewalsPerTerm = 4

func (l Ledgers) clock() engine.Verbatim { return engine.Verbatim(l.at.Dialect.Clock()) }

// TakeLease takes the lease if it is free, and renews it until Release. Nothing
// else may use the connection, as a long statement would hold up a renewal.
func (l Ledgers) TakeLease(ctx context.Context, term time.Duration) (*Lease, error) {
	host, _ := os.Hostname()
	holder := fmt.Sprintf("process %d on %s, since %s (%.6s)", os.Getpid(), host, time.Now().UTC().Format(time.RFC3339), rand.Text())
	lease := &Lease{ledgers: l, holder: holder, term: term}
	if err := lease.claimIf(ctx, l.sql("expires_at < %s", l.clock())); err != nil {
		return nil, err
	}
	// Renewal goes on while a cancelled run records what it did.
	ctx, lease.stopRenewing = context.WithCancel(context.WithoutCancel(ctx))
	lease.renewing.Go(func() { lease.keepRenewing(ctx) })
	return lease, nil
}

func (l *Lease) keepRenewing(ctx context.Context) {
	for ticks := time.Tick(l.term / renewalsPerTerm); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			// A failure leaves safeUntil as it is, and the next tick tries again.
			_ = l.renew(ctx)
		}
	}
}

func (l *Lease) renew(ctx context.Context) error {
	return l.claimIf(ctx, l.ledgers.sql("holder = %s", l.holder))
}

// claimIf takes the lease for one term if its row meets a condition, and reads it back to see whether it did.
func (l *Lease) claimIf(ctx context.Context, condition string) error {
	l.connInUse.Lock()
	defer l.connInUse.Unlock()
	// Counting from before the statement is sent, the term ends here no later than on the server.
	until := time.Now().Add(l.term)
	err := l.ledgers.conn.Exec(ctx, l.ledgers.sql("UPDATE %s SET holder = %s, expires_at = %s + INTERVAL '%s SECOND' WHERE %s",
		ddl.Lease, l.holder, l.ledgers.clock(), int(l.term.Seconds()), engine.Verbatim(condition)))
	if err == nil {
		err = l.checkHolder(ctx)
	}
	if err == nil {
		l.safeUntil.Store(&until)
	}
	return err
}

func (l *Lease) checkHolder(ctx context.Context) error {
	row, err := l.ledgers.aggregate(ctx, l.ledgers.sql("SELECT max(holder), max(expires_at) FROM %s", ddl.Lease))
	switch wasHeld := l.safeUntil.Load() != nil; {
	case err != nil:
		return err
	case row.Text(0) == l.holder:
		return nil
	case !wasHeld:
		return fmt.Errorf("the warehouse is being written by %s; try again when it ends or, if it has died, after %s", row.Text(0), row.Time(1).Format(time.RFC3339))
	}
	l.safeUntil.Store(&time.Time{})
	return ErrLeaseLost
}

// Confirm asks the server whether the lease is still held.
func (l *Lease) Confirm(ctx context.Context) error {
	if l == nil {
		return nil
	}
	l.connInUse.Lock()
	defer l.connInUse.Unlock()
	return l.checkHolder(ctx)
}

// Release stops renewing the lease and frees it, unless another writer has taken it.
func (l *Lease) Release() error {
	if l == nil {
		return nil
	}
	// Cancelling a renewal halfway could let it land after the release.
	l.connInUse.Lock()
	l.stopRenewing()
	l.connInUse.Unlock()
	l.renewing.Wait()
	ctx, cancel := engine.CleanupContext(context.Background())
	defer cancel()
	return l.ledgers.conn.Exec(ctx, l.ledgers.sql("UPDATE %s SET holder = '', expires_at = %s WHERE holder = %s", ddl.Lease, ddl.Epoch, l.holder))
}

// Guard gives a connection that writes only while nobody else can have the lease.
func (l *Lease) Guard(conn engine.Conn) engine.Conn {
	if l == nil {
		return conn
	}
	return guardedConn{conn, l}
}

type guardedConn struct {
	engine.Conn
	lease *Lease
}

func (c guardedConn) Exec(ctx context.Context, sql string) error {
	if sql != "ROLLBACK" && !c.lease.isSafe() {
		// A renewal can queue behind the run's own long statement. If the row still names this run, nobody has written since.
		if err := c.lease.renew(ctx); err != nil || !c.lease.isSafe() {
			return ErrLeaseLost
		}
	}
	return c.Conn.Exec(ctx, sql)
}

func (l *Lease) isSafe() bool {
	// Round(0) compares wall clocks, which unlike the monotonic one move while a machine sleeps.
	until, now := *l.safeUntil.Load(), time.Now()
	return !now.After(until) && !now.Round(0).After(until)
}
