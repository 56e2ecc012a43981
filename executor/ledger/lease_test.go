package ledger_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
)

const term = time.Minute

// leasedDialect is DuckDB as an engine that needs a lease. Its clock is the test's, so no test waits.
type leasedDialect struct{ dialect.DuckDB }

func (d leasedDialect) Clock() string { return d.Timestamp(time.Now()) }

func (d leasedDialect) Capabilities() dialect.Capabilities {
	can := d.DuckDB.Capabilities()
	can.NeedsLease = true
	return can
}

// flakyConn fails every write while the network is down, and counts those that it passes on.
type flakyConn struct {
	engine.Conn
	isDown atomic.Bool
	writes atomic.Int64
}

func (c *flakyConn) Exec(ctx context.Context, sql string) error {
	if c.isDown.Load() {
		return errors.New("the network is down")
	}
	c.writes.Add(1)
	return c.Conn.Exec(ctx, sql)
}

// writer is one process that holds a lease.
type writer struct {
	*ledger.Lease
	leaseConn *flakyConn
	guarded   engine.Conn
}

func (w *warehouse) tryLease(ctx context.Context) (*writer, error) {
	conn := &flakyConn{Conn: w.connect()}
	lease, err := ledger.On(conn, w.at).TakeLease(ctx, term)
	if err != nil {
		return nil, err
	}
	// Its error is expected where a test leaves the network down.
	w.t.Cleanup(func() { _ = lease.Release() })
	return &writer{lease, conn, lease.Guard(w.connect())}, nil
}

func (w *warehouse) takeLease() *writer {
	w.t.Helper()
	holder, err := w.tryLease(w.t.Context())
	w.must(err)
	return holder
}

func (w *warehouse) expectRefusal() string {
	w.t.Helper()
	_, err := w.tryLease(w.t.Context())
	if err == nil || !strings.Contains(err.Error(), "is being written by") {
		w.t.Fatalf("a second writer got %v, want a refusal", err)
	}
	return err.Error()
}

func (w *warehouse) expectLost(what string, err error) {
	w.t.Helper()
	if !errors.Is(err, ledger.ErrLeaseLost) {
		w.t.Errorf("%s gave %v, want the lease lost", what, err)
	}
}

func (w *writer) write() error { return w.guarded.Exec(context.Background(), "SELECT 1") }

// wait also lets a renewal that is due at the same instant finish.
func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func withLeases(t *testing.T, test func(t *testing.T, w *warehouse)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newWarehouse(t, leasedDialect{})) })
}

func TestSecondWriterIsToldTheHolder(t *testing.T) {
	withLeases(t, func(t *testing.T, w *warehouse) {
		first, taken := w.takeLease(), time.Now().UTC()
		wait(time.Second)
		refusal := w.expectRefusal()
		for _, want := range []string{
			fmt.Sprintf("process %d on ", os.Getpid()),
			"since " + taken.Format(time.RFC3339),
			"after " + taken.Add(term).Format(time.RFC3339),
		} {
			if !strings.Contains(refusal, want) {
				t.Errorf("the refusal %q lacks %q", refusal, want)
			}
		}
		w.must(first.Confirm(t.Context()))
	})
}

func TestRenewalKeepsTheLease(t *testing.T) {
	withLeases(t, func(t *testing.T, w *warehouse) {
		// A cancelled run still has to record what it did.
		ctx, cancel := context.WithCancel(t.Context())
		first, err := w.tryLease(ctx)
		w.must(err)
		cancel()
		wait(3 * term)
		w.expectRefusal()
		w.must(first.write())
	})
}

func TestLeaseOutlastsAShortOutage(t *testing.T) {
	withLeases(t, func(_ *testing.T, w *warehouse) {
		first := w.takeLease()
		first.leaseConn.isDown.Store(true)
		wait(term / 2)
		w.must(first.write())
		first.leaseConn.isDown.Store(false)
		wait(term)
		w.must(first.write())
		w.expectRefusal()
	})
}

func TestWriterStopsBeforeItsLeaseCanBeTaken(t *testing.T) {
	withLeases(t, func(t *testing.T, w *warehouse) {
		first := w.takeLease()
		w.must(first.guarded.Exec(t.Context(), "BEGIN"))
		first.leaseConn.isDown.Store(true)
		wait(term)
		w.must(first.write())
		w.expectRefusal()

		wait(time.Microsecond)
		w.expectLost("a commit", first.guarded.Exec(t.Context(), "COMMIT"))
		w.must(first.guarded.Exec(t.Context(), "ROLLBACK"))
		w.must(w.takeLease().write())
	})
}

func TestALeaseThatNobodyTookIsClaimedAgain(t *testing.T) {
	withLeases(t, func(_ *testing.T, w *warehouse) {
		first := w.takeLease()
		first.leaseConn.isDown.Store(true)
		wait(2*term + time.Second)
		first.leaseConn.isDown.Store(false)
		w.must(first.write())
		w.expectRefusal()
	})
}

func TestFormerHolderLeavesATakenLeaseAlone(t *testing.T) {
	withLeases(t, func(t *testing.T, w *warehouse) {
		first := w.takeLease()
		first.leaseConn.isDown.Store(true)
		wait(term + time.Second)
		second := w.takeLease()

		first.leaseConn.isDown.Store(false)
		wait(term)
		w.expectLost("a write", first.write())
		w.expectLost("a confirmation", first.Confirm(t.Context()))
		w.must(first.Release())
		w.must(second.Confirm(t.Context()))
		w.expectRefusal()
	})
}

func TestTakeoverWithinTheTermStopsWrites(t *testing.T) {
	notices := map[string]func(*warehouse, *writer){
		"at the next renewal": func(*warehouse, *writer) { wait(term / 4) },
		"at a confirmation":   func(w *warehouse, first *writer) { w.expectLost("a confirmation", first.Confirm(w.t.Context())) },
	}
	for name, notice := range notices {
		t.Run(name, func(t *testing.T) {
			withLeases(t, func(_ *testing.T, w *warehouse) {
				first := w.takeLease()
				w.exec("UPDATE " + w.at.TableName(ddl.Lease) + " SET holder = 'another process'")
				notice(w, first)
				w.expectLost("a write", first.write())
			})
		})
	}
}

func TestReleaseFreesTheLeaseAtOnce(t *testing.T) {
	withLeases(t, func(t *testing.T, w *warehouse) {
		first := w.takeLease()
		if !w.activity().IsWriting {
			t.Error("a held lease does not count as writing")
		}
		w.must(first.Release())
		if w.activity().IsWriting {
			t.Error("a released lease still counts as writing")
		}
		w.takeLease()

		sent := first.leaseConn.writes.Load()
		wait(term)
		if more := first.leaseConn.writes.Load() - sent; more > 0 {
			t.Errorf("%d renewals were sent after the release", more)
		}
	})
}
