package ledger_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
)

var noon = time.Date(2026, 5, 31, 12, 0, 0, 0, time.UTC)

// warehouse is new ledgers in memory.
type warehouse struct {
	ledger.Ledgers
	t    *testing.T
	db   engine.Engine
	at   ddl.Location
	conn engine.Conn
}

func newWarehouse(t *testing.T, d dialect.Dialect) *warehouse {
	t.Helper()
	db, err := duckdb.InMemory()
	w := &warehouse{t: t, db: db, at: ddl.Location{Dialect: d, Catalog: "memory", Schema: "mart", StateSchema: "state"}}
	w.must(err)
	t.Cleanup(func() { w.must(db.Close()) })
	w.conn = w.connect()
	w.Ledgers = ledger.On(w.conn, w.at)
	if _, err := w.Format(t.Context()); !errors.Is(err, engine.ErrNoWarehouse) {
		t.Fatalf("the format of an empty database gave %v", err)
	}
	w.must(w.Create(t.Context()))
	return w
}

func (w *warehouse) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *warehouse) connect() engine.Conn {
	conn, err := w.db.Connect(w.t.Context())
	w.must(err)
	w.t.Cleanup(func() { w.must(conn.Close()) })
	return conn
}

func (w *warehouse) exec(sql string) {
	w.t.Helper()
	w.must(w.conn.Exec(w.t.Context(), sql))
}

func (w *warehouse) activity() ledger.Activity {
	activity, err := w.Activity(w.t.Context())
	w.must(err)
	return activity
}

func TestDeliveriesKeepTheirStateAndText(t *testing.T) {
	w, ctx := newWarehouse(t, dialect.DuckDB{}), t.Context()
	file := func(path, stamp string) ledger.File {
		return ledger.File{Table: "sale", Path: path, Fingerprint: "f", Stamp: stamp}
	}
	// A plan's own statements record what it loads and unloads.
	w.exec("INSERT INTO " + w.at.TableName(ddl.Deliveries) + ` VALUES
		('sale', 1, 'a', 'f', '', 'old', FALSE, 1, '2026-05-31 12:00', '', NULL, NULL, NULL, NULL),
		('sale', 2, 'b', 'f', '', 'old', TRUE, 1, '2026-05-31 12:00', '', NULL, NULL, NULL, NULL)`)
	moved := ledger.Sighting{Before: ledger.Delivery{File: file("a", "old"), Run: 1}, After: ledger.Delivery{File: file("a.gz", "new")}}
	const awkward = `it's 100%s "$now".csv`
	run := ledger.Run{Number: 2, Command: ledger.Apply, Clock: noon, Outcome: ledger.OK}
	w.must(w.StartRun(ctx, run))
	w.must(w.FinishRun(ctx, run, ledger.Findings{Repeats: []ledger.File{file(awkward, "old")}, Sightings: []ledger.Sighting{moved}}))
	w.must(w.SetAside(ctx, []ledger.File{file("d", "old")}, noon))

	got, err := w.AllDeliveries(ctx)
	w.must(err)
	want := []ledger.Delivery{
		{File: file("a.gz", "new"), Number: 1, State: ledger.Loaded, Run: 1, LoadedAt: noon, MovedFrom: "a"},
		{File: file("b", "old"), Number: 2, State: ledger.Unloaded, Run: 1, LoadedAt: noon},
		{File: file(awkward, "old"), State: ledger.Repeat, Run: 2, LoadedAt: noon},
		{File: file("d", "old"), State: ledger.SetAside, Run: 3, LoadedAt: noon},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestLastRunEndedBadlyUntilItSucceeds(t *testing.T) {
	w, ctx := newWarehouse(t, dialect.DuckDB{}), t.Context()
	expect := func(want ledger.LastRun) {
		t.Helper()
		if got, err := w.LastRun(ctx); err != nil || got != want {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
	expect(ledger.LastRun{})
	for i, outcome := range []ledger.Outcome{ledger.Failed, ledger.Warned} {
		run := ledger.Run{Number: int64(i + 1), Command: ledger.Apply, Clock: noon, Outcome: outcome}
		w.must(w.StartRun(ctx, run))
		expect(ledger.LastRun{Number: run.Number, EndedBadly: true})
		w.must(w.FinishRun(ctx, run, ledger.Findings{}))
		expect(ledger.LastRun{Number: run.Number, EndedBadly: outcome == ledger.Failed})
	}
}

func TestInterruptedWritesAreFinishedOnce(t *testing.T) {
	w, ctx := newWarehouse(t, dialect.DuckDB{NoTransactions: true}), t.Context()
	w.exec("CREATE TABLE sale (note VARCHAR)")
	const insert = `INSERT INTO sale VALUES ('<it''s "é">')`
	intent := ledger.Intent{Run: 1, Ordinal: 1, Step: "sale.load", IfRepeated: []string{"DELETE FROM sale", insert, insert}}
	err := w.WriteWithIntent(ctx, intent, []string{insert, "SELECT error('cut short')", insert})
	if err == nil || !strings.Contains(err.Error(), "cut short") || !w.activity().IsWriting {
		t.Fatalf("the write gave %v, and left %+v", err, w.activity())
	}

	w.must(w.FinishIntents(ctx))
	stored, err := w.conn.Query(ctx, `SELECT note FROM sale WHERE note = '<it''s "é">'`)
	if w.must(err); len(stored.Rows) != 2 || w.activity().IsWriting {
		t.Errorf("finishing left %v and %+v, want two rows and no write under way", stored.Rows, w.activity())
	}
}
