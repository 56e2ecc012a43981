package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

// Format 2 let a file's earlier content stand, and took a file that had been compressed for a new one.
// Here a ledger of today is put into the state that those faults left.
func TestDamageThatAnOlderReleaseLeftIsFoundAndMended(t *testing.T) {
	t.Parallel()
	p := shop{dimension: snapshots, items: "vanished_rows: keep", sales: "vanished_rows: keep"}.open(t, embedded())
	p.items("a", "red@20").sales("a", "1=A@2", "2=A@2").apply()
	p.items("a", "blue@1").sales("a", "1=A@2").apply()
	p.edit("vanished_rows: keep", "vanished_rows: fail").edit("vanished_rows: keep", "vanished_rows: fail").apply()
	p.exits(cli.ExitFault, "check", "--full").says("FAILED  dim_item.source", "FAILED  fact_sale.source", "sale = 2")
	p.applyExits(cli.ExitFault, "--reload", "--yes").says("`vanished_rows` on source sales", "`vanished_rows` on source items")
	p.edit("vanished_rows: fail", "vanished_rows: delete").edit("vanished_rows: fail", "vanished_rows: delete").apply("--reload", "--yes")
	p.history("A blue 1-")
	p.links("1 blue")

	p.sales("b", "1=B@2").apply()
	p.sales("c", "1=A@2", "1=A@2").apply()
	p.sql("update starloom_main.deliveries set path = 'a.csv.gz', stamp = '', fingerprint = (select fingerprint from starloom_main.deliveries where table_name = 'fact_sale' and delivery = 2) where path = 'c.csv'")
	p.write("sales/a.csv.gz", gzipped(p.read("sales/a.csv")))
	p.must(os.Remove(p.path("sales/a.csv")))
	p.must(os.Remove(p.path("sales/c.csv")))
	p.exits(cli.ExitFault, "check", "--full").says("sale = 1")
	p.apply("--reload", "--yes")
	p.apply()
	p.links("1 ?")
	p.run("check", "--full").omits("not compared")
}
