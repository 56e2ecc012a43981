package e2e

import (
	"context"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor"
	"starloom/executor/engine"
)

func onRemoteEngine(t *testing.T, test func(t *testing.T, e testEngine)) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		if !e.isRemote() {
			t.Skip("see `make test-engines`")
		}
		test(t, e)
	})
}

// The cases share two runs, each under its own keys, for engines where a run takes long.
func TestManyCasesAtOnce(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: changes + ", sequence: seq, " + deletes, fact: "sequence: seq, " + deletes, lookup: "late_flag: is_late"}.open(t, e)
		p.items("a", strings.Fields(`A=red@1#1 A=red@2#1 A=blue@3#1  B=red@1#1 B=blue@2#1 B=red@3#1  C=red@1#1 C=red@5#1  D=red@1#1 D=blue@9#1
			E=@1#1 E=Kochi@2#1  F=red@5#1  G=red@1#1 G=blue@3#1  H=blue@1#2  UNKNOWN=red@1#1 #1=red@1#1
			Z=red@2026-01-01T14:00:00+04:00#1 Z=-@2026-01-02T01:00:00+02:00#1`)...)
		p.sales("a", strings.Fields("1=N@2#1 2=C@4#1 3=F@2#1 4=G@4#1 5=-@1#2 6=@2#1 7=UNKNOWN@2#1 8=X@2#1 9=X@2#1")...).apply().says("late_pct is 37.5")
		blue := p.keyOf("item = 'D' and color = 'blue'")
		p.items("b", "N=red@1#1", "C=blue@3#1", "D=blue@4#1", "F=blue@3#1", "G=red@3#2", "H=red@1#1")
		p.sales("b", "5=A@1#1", "8=A@9#2", "10=B@2#1").apply()

		p.history("#1 red 1-", "A red 1-3", "A blue 3-", "B red 1-2", "B blue 2-3", "B red 3-", "C red 1-3", "C blue 3-5", "C red 5-", "D red 1-4", "D blue 4-",
			"E  1-2", "E Kochi 2-", "F blue 3-5", "F red 5-", "G red 1-", "H blue 1-", "N red 1-", "UNKNOWN red 1-", "Z red 1-1")
		p.same("the key of a backdated version", p.keyOf("item = 'D' and color = 'blue'"), blue)
		p.expect("select hour(valid_from), hour(valid_to) from dim_item where item = 'Z'", "10,23")
		p.links("1 red", "2 blue", "3 blue", "4 red", "6 ?", "7 red", "8 blue", "9 ?", "10 blue")
		p.pending("9")
		p.run("status").says("fact_sale: 9 rows", "dim_item: 20 rows for 12 members", "missing most: X (1)")
	})
}

func TestTableColumnsAreConvertedExactly(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  s:
    table: raw
    timezone: Asia/Kolkata
    bad_rows: quarantine
    columns: {id: int, amount: "decimal(6,2)", seen: timestamp, born: {type: date, format: "%d/%m/%Y"}, paid: boolean, code: string}
facts: {fact_row: {source: s, grain: [id], columns: {amount: , seen: , born: , paid: , code: int, half: {type: int, sql: id * 1.5}}}}`)
		p.sql("create table raw (id bigint, amount decimal(12,3), seen string, born string, paid string, code string)", `insert into raw values
			(1, 12.500, '2026-01-01 05:30:00', '31/12/1999', 'Yes', '007'), (3, null, '2026-01-01T14:00:00+04:00', null, '0', null),
			(9999999999, 1, null, null, null, null), (4, 12.505, null, null, null, null), (5, 10000, null, null, null, null),
			(6, 1, '02/03/2026', null, null, null), (7, 1, null, '1999-12-31', null, null), (8, 1, null, null, 'maybe', null), (9, 1, null, null, null, '1.4')`)
		p.apply().says("quarantine: 7")
		p.expect("select id, amount, seen, born, paid, code, half from fact_row order by 1", "1,12.50,2026-01-01 00:00:00,1999-12-31,true,7,2", "3,,2026-01-01 10:00:00,,false,,5")
	})
}

func TestTypesChangeUnderChecksAndClustering(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {s: {path: s, columns: {id: int, amount: "decimal(6,2)", sold: date}}}
facts: {fact_row: {source: s, grain: [id], cluster_by: [sold], columns: {amount: {check: amount > 0}, sold: }}}`)
		p.deliver("s/a.csv", "id,amount,sold", "1,1.25,2026-01-01", "2,,2026-01-01").apply()
		p.edit("decimal(6,2)", "decimal(9,3)").edit("sold: date", "sold: timestamp").edit("id: int", "id: bigint")
		p.deliver("s/b.csv", "id,amount,sold", "9999999999,1.125,2026-01-01 10:00").apply()
		p.expect("select id, amount, hour(sold) from fact_row order by 1", "1,1.250,0", "2,,0", "9999999999,1.125,10")
	})
}

func TestLease(t *testing.T) {
	onRemoteEngine(t, func(t *testing.T, e testEngine) {
		e.target += ", lease: 15s"
		p := newProject(t, e, "sources: {s: {path: s, columns: {id: int}}}\nfacts: {fact_row: {source: s, grain: [id]}}")
		p.run("migrate", "new")
		model := p.connect()
		p.must(model.Close())
		first, err := executor.Open(context.Background(), e.targetDriver(), model.Project, engine.ReadWrite)
		p.must(err)
		expiry := func() string {
			return p.run("query", model.Fill("SELECT expires_at FROM {catalog}.{state_schema}.lease")).stdout
		}
		before := expiry()
		await(t, "a renewal", func() bool { return expiry() != before })
		p.exits(cli.ExitFailure, "apply").says(fmt.Sprintf("being written by process %d", syscall.Getpid()))

		// Another writer takes over, and then dies.
		p.sql("UPDATE {catalog}.{state_schema}.lease SET holder = 'a dead process'")
		await(t, "the fence", func() bool { return first.Conn.Exec(context.Background(), "SELECT 1") != nil })
		p.must(first.Close())
		p.deliver("s/a.csv", "id", "1")
		await(t, "the take-over", func() bool { return p.try("apply").code == cli.ExitDone })
		p.expect("select id from fact_row", "1")
		p.run("migrate", "up")
	})
}
