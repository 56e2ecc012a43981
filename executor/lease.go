package executor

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

// lease is the writer's lock on a remote engine: a row that names its holder
// until a time on the server's clock. It has a connection of its own, so that
// a long statement cannot hold up its renewal.
type lease struct {
	*Warehouse
	holder string
	clock  string

	turn sync.Mutex
	// sureUntil is a time, on this machine, before which nobody else can have taken over.
	sureUntil atomic.Pointer[time.Time]
	stop      context.CancelFunc
	renewals  sync.WaitGroup
}

var errLeaseLost = errors.New("this run's lease on the warehouse ran out or was taken over, so it stopped writing; the next run does the rest")

// takeLease takes charge of own, a second opening of the warehouse.
func takeLease(ctx context.Context, own *Warehouse, clock string) (*lease, error) {
	host, _ := os.Hostname()
	l := &lease{Warehouse: own, clock: clock}
	l.holder = fmt.Sprintf("process %d on %s, since %s (%.6s)", os.Getpid(), host, time.Now().UTC().Format(time.RFC3339), rand.Text())
	if err := l.claim(ctx, "expires_at < "+clock); err != nil {
		return nil, errors.Join(err, own.Close())
	}
	// Renewal goes on while a cancelled run records what it did.
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	l.renewals.Go(func() {
		for ticks := time.Tick(own.Project.Target.Lease / 4); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
				// A failure leaves sureUntil as it is, and the next tick tries again.
				_ = l.claim(ctx, l.sql("holder = %s", l.holder))
			}
		}
	})
	return l, nil
}

func (l *lease) claim(ctx context.Context, condition string) error {
	l.turn.Lock()
	defer l.turn.Unlock()
	term := l.Project.Target.Lease
	until := time.Now().Add(term)
	err := l.Conn.Exec(ctx, l.sql("UPDATE %s SET holder = %s", ddl.Lease, l.holder)+
		fmt.Sprintf(", expires_at = %s + INTERVAL '%d SECOND' WHERE %s", l.clock, int(term.Seconds()), condition))
	if err == nil {
		err = l.readHolder(ctx)
	}
	if err == nil {
		l.sureUntil.Store(&until)
	}
	return err
}

func (l *lease) readHolder(ctx context.Context) error {
	rows, err := l.Select(ctx, "SELECT max(holder), max(expires_at) FROM %s", ddl.Lease)
	switch {
	case err != nil:
		return err
	case rows[0].Text(0) == l.holder:
		return nil
	case l.sureUntil.Load() == nil:
		return fmt.Errorf("the warehouse is being written by %s; try again when it ends or, if it has died, after %s", rows[0].Text(0), rows[0].Time(1).Format(time.RFC3339))
	}
	l.sureUntil.Store(&time.Time{})
	return errLeaseLost
}

// confirm asks the server. A nil lease is the embedded engine's lock, which cannot be lost.
func (l *lease) confirm(ctx context.Context) error {
	if l == nil {
		return nil
	}
	l.turn.Lock()
	defer l.turn.Unlock()
	return l.readHolder(ctx)
}

func (l *lease) release() error {
	if l == nil {
		return nil
	}
	// Cancelling a renewal halfway could let it land after the release.
	l.turn.Lock()
	l.stop()
	l.turn.Unlock()
	l.renewals.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	err := l.Conn.Exec(ctx, l.sql("UPDATE %s SET holder = '', expires_at = %s WHERE holder = %s", ddl.Lease, ddl.Epoch, l.holder))
	return errors.Join(err, l.Close())
}

// fenced is a connection that sends no statement once the lease may have run out.
type fenced struct {
	engine.Conn
	lease *lease
}

func (f fenced) Exec(ctx context.Context, sql string) error {
	// The wall clock, unlike the monotonic one, moves while a machine sleeps.
	if until := *f.lease.sureUntil.Load(); sql != "ROLLBACK" && (time.Now().After(until) || time.Now().Round(0).After(until)) {
		return errLeaseLost
	}
	return f.Conn.Exec(ctx, sql)
}
