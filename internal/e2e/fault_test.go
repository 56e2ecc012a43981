package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/spec"
)

var crashStride = flag.Int("crash.stride", 13, "how far apart the fatal statements are, in the tests that sample them")

// crash is a driver that dies at one statement: that one and all later ones fail.
type crash struct {
	engine.Driver
	at int
	// afterEffect lets the fatal statement run first.
	afterEffect bool
	// onlyWrites counts nothing else, and spares the lease so that the next run need not wait for it.
	onlyWrites bool
	// sparesWork does not count the making and dropping of work tables.
	sparesWork bool

	mutex sync.Mutex
	count int
	fatal string
}

type crashingEngine struct {
	engine.Engine
	*crash
}

type crashingConn struct {
	engine.Conn
	*crash
}

func (c *crash) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	db, err := c.Driver.Open(ctx, p, access)
	return crashingEngine{db, c}, err
}

func (e crashingEngine) Connect(ctx context.Context) (engine.Conn, error) {
	conn, err := e.Engine.Connect(ctx)
	return crashingConn{conn, e.crash}, err
}

func (e crashingEngine) Upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	return e.Engine.(engine.Uploader).Upload(ctx, conn, folder, name)
}

// Exec counts the statements that can outlive the connection. To die at any
// other leaves what dying before the next of these leaves.
func (c crashingConn) Exec(ctx context.Context, sql string) error {
	errDead := errors.New("the engine is gone")
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.onlyWrites && strings.Contains(strings.ToLower(sql), "lease") {
		return c.Conn.Exec(ctx, sql)
	}
	if c.fatal != "" {
		return errDead
	}
	if c.onlyWrites && !regexp.MustCompile(`^(INSERT|DELETE|MERGE|COMMIT)`).MatchString(sql) {
		return c.Conn.Exec(ctx, sql)
	}
	if c.sparesWork && regexp.MustCompile(`^(CREATE OR REPLACE|DROP) TABLE [^\n]*__work_`).MatchString(sql) {
		return c.Conn.Exec(ctx, sql)
	}
	for _, fleeting := range []string{"CREATE TEMP", "CREATE OR REPLACE TEMP", "USE ", "BEGIN"} {
		if strings.HasPrefix(sql, fleeting) {
			return c.Conn.Exec(ctx, sql)
		}
	}
	if c.count++; c.count < c.at {
		return c.Conn.Exec(ctx, sql)
	}
	if c.fatal = sql; c.afterEffect {
		return errors.Join(c.Conn.Exec(ctx, sql), errDead)
	}
	return errDead
}

// eventfulRun sets up a run that merges and splits versions, fills and makes
// placeholders, corrects, deletes, holds, quarantines, repairs and gives up.
func eventfulRun(t *testing.T, e testEngine) *project {
	p := newProject(t, e, `
sources:
  items: {path: items, columns: {item: string, color: string, at: timestamp, op: string, seq: int}}
  stores: {path: stores, columns: {store: string, city: string, at: date}}
  sales: {path: sales, bad_rows: quarantine, columns: {sale: int, item: string, store: string, at: timestamp, op: string}}
dimensions:
  dim_item: {source: items, key: [item], scd: 2, effective_at: at, columns: {color: }}
  dim_store: {source: stores, key: [store], scd: 2, feed: snapshots, snapshot_at: at, columns: {city: }}
facts:
  fact_sale:
    source: sales
    grain: [sale]
    event_time: at
    deleted_when: op = 'D'
    lookups:
      item_sk: {dimension: dim_item, copy: [color], missing: infer}
      store_sk: {dimension: dim_store, copy: [city], late_flag: is_late, give_up_after: 1d}
      strict_sk: {dimension: dim_item, missing: reject, outside_history: unknown}`)
	const sales = "sale,item,store,at,op"
	p.items("a", "red@1", "blue@3").deliver("stores/a.csv", "store,city,at", "N,Oslo,2026-01-01", "N,Oslo,2026-01-05")
	p.deliver("sales/a.csv", sales, "1,A,N,2026-01-04,", "2,B,S,2026-01-02,", "3,A,X,2026-01-06,", "4,A,N,2026-01-02,", "5,A,Y,2026-01-02,").apply()
	p.items("b", "red@3", "green@6", "B=pink@3").deliver("stores/b.csv", "store,city,at", "N,Bern,2026-01-03", "S,Rome,2026-01-03")
	return p.deliver("sales/b.csv", sales, "4,,,,D", "5,C,Z,2026-01-07,", "6,B,S,2026-01-09,", "x,,,,", "7,A,Z,2026-01-01,")
}

// everything lists the rows of every table that a run writes, but for the records of runs.
func (p *project) everything() []string {
	parts := []string{
		"select concat('delivery', table_name, delivery, path, fingerprint) from deliveries",
		"select concat('alert', message) from alerts where message like 'gave up%'",
		"select concat('leftover', table_name) from information_schema.tables where contains(table_name, '__work_')",
	}
	for _, table := range strings.Fields(`dim_item dim_item__log dim_item__changes dim_store dim_store__log dim_store__snapshots dim_store__changes
		fact_sale fact_sale__pending fact_sale__given_up fact_sale__held fact_sale__tombstones quarantine intents`) {
		parts = append(parts, fmt.Sprintf("select '%s' || t::varchar from %[1]s t", table))
	}
	return p.rows(strings.Join(parts, " union all ") + " order by 1")
}

func TestCrashAtEachStatement(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		if e = e.inProcess(); e.isRemote() {
			t.Skip("a remote warehouse cannot be copied; see TestCrashOnARemoteEngine")
		}
		start := eventfulRun(t, e)
		apply := []string{"apply", "--now", "2026-06-02"}
		clean := copyOf(t, e, start.dir)
		clean.run(apply...).says("gave up on 1")
		clean.run("check")
		want := clean.everything()
		for _, afterEffect := range []bool{false, true} {
			t.Run(fmt.Sprint("after_effect=", afterEffect), func(t *testing.T) {
				t.Parallel()
				// To die before a statement leaves what dying after the one before leaves, so a sample of those will do.
				for at := 1; ; at += map[bool]int{true: 1, false: *crashStride}[afterEffect] {
					dying := &crash{Driver: e.driver, at: at, afterEffect: afterEffect, sparesWork: afterEffect}
					p := copyOf(t, testEngine{driver: dying}, start.dir)
					o := p.try(apply...)
					if p.testEngine = e; dying.fatal == "" {
						p.same("a run that did not crash", p.everything(), want)
						return
					} else if o.code != cli.ExitFailure {
						t.Fatalf("died at %s\nand gave %s", dying.fatal, o)
					}
					p.same("dangling keys after dying at "+dying.fatal, p.rows(`select sale from fact_sale
						where item_sk not in (select item_sk from dim_item) or strict_sk not in (select item_sk from dim_item)
						  or store_sk not in (select store_sk from dim_store)`), nil)
					p.run(apply...)
					p.same("the rerun after dying at "+dying.fatal, p.everything(), want)
				}
			})
		}
	})
}

func TestCrashInTheFirstRun(t *testing.T) {
	t.Parallel()
	// Without transactions, a migration's statement and its ledger entry are not atomic.
	for _, e := range []testEngine{binary().inProcess(), withoutTransactions()} {
		for at := 1; ; at++ {
			dying := &crash{Driver: e.driver, at: at, afterEffect: true}
			p := shop{}.open(t, testEngine{driver: dying})
			p.items("a", "red@1").sales("a", "1=A@2").try("apply")
			if dying.fatal == "" || strings.Contains(dying.fatal, `"runs" VALUES`) {
				break
			}
			p.testEngine = e
			p.apply()
			p.links("1 red")
		}
	}
}
