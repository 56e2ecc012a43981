package e2e

import (
	"fmt"
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestARewrittenFileThatLacksRows(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "blue@3", "B=grey@1").sales("old", "3=B@2").apply()
		p.sales("a", "1=A@2", "2=X@2", "3=A@4").apply()

		p.items("a", "red@1", "B=grey@1").sales("a", "1=A@4", "2=X@2").applyExits(cli.ExitFault).
			says("a.csv now lacks 1 of the 3 rows that it had, such as sale = 3", "such as item = A", "`vanished_rows` on source sales", "`keep`")
		p.links("1 red", "2 ?", "3 blue")

		// The row that the file outranked comes back, though its own file has gone.
		p.must(os.Remove(p.path("sales/old.csv")))
		p.edit("{path: sales", "{vanished_rows: delete, path: sales").edit("{path: items", "{vanished_rows: delete, path: items").apply()
		p.history("A red 1-", "B grey 1-")
		p.links("1 red", "2 ?", "3 grey")
		p.expect("select day(_updated_at), day(_queued_at) from fact_sale join fact_sale__pending using (sale)", "2,2")

		p.items("b", "X=pink@1").apply()
		p.links("1 red", "2 pink", "3 grey")
		p.run("check", "--full").says("have gone or changed", "sales/old.csv")
		p.unload("sales/a.csv")
		p.links("3 grey")
	})
}

func TestARollingExportKeepsItsRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{items: "vanished_rows: keep", sales: "vanished_rows: keep"}.open(t, e)
		p.items("a", "red@1").sales("a", "1=A@2", "2=A@2").apply()
		p.items("a", "blue@3").sales("a", "2=A@4", "3=A@4").apply()
		p.history("A red 1-3", "A blue 3-")
		p.links("1 red", "2 blue", "3 blue")
		p.unload("sales/a.csv")
		p.links("1 red", "2 red")
	})
}

func TestAFileThatWasHalfWritten(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"fail", "keep"} {
		p := newProject(t, embedded(), `
sources: {in: {path: in, vanished_rows: `+setting+`, columns: {size: int, code: string}}}
dimensions: {dim_code: {source: in, key: [code], scd: 2, columns: {size: }}}
facts: {fact_size: {source: in, grain: [code], columns: {size: }}}`)
		p.write("in/a.csv", "size,code\n1,abc\n2,d").apply()
		p.deliver("in/a.csv", "size,code", "1,abc", "2,def").apply()
		p.expect("select code, size from fact_size order by 1", "abc,1", "def,2")
		p.expect("select code, day(valid_from) from dim_code where code_sk > 0 order by 1", "abc,1", "def,2")
		p.run("check", "--full")
	}
}

func TestAFileThatIsRewrittenDailyKeepsTheHistoryThatTheClockDated(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: "scd: 2"}.open(t, e)
		p.items("all", "red@1", "B=grey@1").apply()
		p.items("all", "blue@1", "B=grey@1").apply()
		p.history("A red 1-2", "A blue 2-", "B grey 1-")
		p.items("all", "green@1").applyExits(cli.ExitFault).says("such as item = B")
		p.edit("{path: items", "{vanished_rows: delete, path: items").apply()
		p.history("A red 1-2", "A blue 2-4", "A green 4-")
		p.run("check", "--full")
	})
}

func TestASnapshotFileWhoseTimeMoves(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: snapshots}.open(t, e)
		p.items("all", "red@1").apply()
		p.items("all", "blue@20").apply()
		p.history("A red 1-20", "A blue 20-")
		p.items("all", "blue@2").applyExits(cli.ExitFault).says("all.csv now lacks 1 of the 1 snapshots", "2026-01-20")
		p.edit("{path: items", "{vanished_rows: delete, path: items").apply()
		p.items("more", "pink@3").apply()
		p.history("A red 1-2", "A blue 2-3", "A pink 3-")
		p.run("check", "--full")
	})
}

func TestRowsThatLeaveAnOutsideTable(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string][]string{"fail": {"1,10", "2,20"}, "delete": {"1,11"}, "keep": {"1,11", "2,20"}} {
		p := newProject(t, embedded(), `
sources: {stock: {table: erp.stock, vanished_rows: `+setting+`, columns: {id: int, units: int}}}
facts: {fact_stock: {source: stock, grain: [id], columns: {units: }}}`)
		p.run("migrate", "up")
		p.sql("create schema erp", "create table erp.stock as from (values (1, 10), (2, 20)) as v (id, units)")
		p.apply()
		p.sql("delete from erp.stock where id = 2", "update erp.stock set units = 11")
		if setting == "fail" {
			p.applyExits(cli.ExitFault).says("source stock now lacks 1 of the 2 rows that it had, such as id = 2")
		} else {
			p.apply()
			p.run("check", "--full")
		}
		p.expect("select id, units from fact_stock order by 1", want...)
	}
}

func TestAFileThatIsCutShortDeletesNothing(t *testing.T) {
	t.Parallel()
	p := shop{sales: "vanished_rows: delete"}.open(t, embedded())
	var rows []string
	for sale := range 12 {
		rows = append(rows, fmt.Sprint(sale, "=A@1"))
	}
	p.items("a", "red@1").sales("a", rows...).apply()
	p.sales("a", rows[0]).applyExits(cli.ExitFault).says("lacks 11 of the 12 rows", "deleted_pct")
	p.expect("select count(*) from fact_sale", "12")
	p.edit("grain: [sale]", "grain: [sale], thresholds: [{when: deleted_pct > 50}]").apply().says("deleted_pct is 91.67")
	p.links("0 red")
}

func TestARewrittenFileDoesNotSilentlyLoseAPreviousValue(t *testing.T) {
	t.Parallel()
	p := shop{dimension: "scd: 3, sequence: seq", columns: "color: , was: {previous: color}"}.open(t, embedded())
	p.items("all", "red@1#1").apply()
	p.items("all", "blue@1#2").applyExits(cli.ExitFault).says("`vanished_rows` on source items")
	p.edit("{path: items", "{vanished_rows: keep, path: items").apply()
	p.expect("select color, was from dim_item where item_sk > 0", "blue,red")
}

func TestARollingWindowOfSnapshots(t *testing.T) {
	t.Parallel()
	p := shop{dimension: snapshots, items: "vanished_rows: keep"}.open(t, embedded())
	p.items("last", "red@1", "B=grey@1", "blue@2", "B=grey@2").apply()
	p.items("last", "blue@2", "pink@3").apply()
	p.history("A red 1-2", "A blue 2-3", "A pink 3-", "B grey 1-2")
	p.run("check", "--full")
}
