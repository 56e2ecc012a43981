package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestRenamesKeepRowsQueuesAndLedgers(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{columns: "color: {tags: [pii]}"}.open(t, e)
		p.items("a", "red@1", "blue@3").sales("a", "1=A@2", "2=B@2").apply()
		p.must(os.RemoveAll(p.path("items")))
		p.edit("dim_item: {", "dim_thing: {renamed_from: dim_item, ").edit("item_sk: {dimension: dim_item", "thing_sk: {renamed_from: item_sk, dimension: dim_thing")
		p.edit("fact_sale:\n    {", "fact_sold:\n    {renamed_from: fact_sale, ")
		p.run("migrate", "new").says("breaking     rename dim_item to dim_thing", "rename fact_sold.item_sk to thing_sk").omits("destructive")
		p.apply()
		p.expect("select _lookup, sale, day(_queued_at) from fact_sold__pending", "thing_sk,2,1")
		p.expect("select table_name from deliveries order by 1", "dim_thing", "fact_sold")
		p.items("b", "green@2", "B=grey@1").apply()
		p.expect("select thing_sk, color from dim_thing where item = 'A' and color <> 'green' order by 1", "1,red", "2,blue")
		p.expect("select sale, color from fact_sold order by 1", "1,green", "2,grey")
		p.run("check")
	})
}

func TestRenameThatWasNotRecordedIsNotRepeated(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, withoutTransactions())
	p.sales("a", "1=A@2").apply()
	p.edit("{amount: }", "{total: {from: amount, renamed_from: amount}}").sql("alter table fact_sale rename column amount to total")
	p.apply()
	p.edit("fact_sale:\n    {", "fact_sold:\n    {renamed_from: fact_sale, ").sql("alter table fact_sale rename to fact_sold")
	p.apply()
	p.expect("select total from fact_sold", "10")
}

func TestNewColumnsAreFilledFromStoredOnes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "blue@3").sales("a", "1=A@2").deliver("sales/b.csv", saleHeader, "2,A,2026-01-04,,,").apply()
		p.must(os.RemoveAll(p.path("sales")))
		p.edit("{amount: }", "{more: {type: int, sql: twice + 1}, twice: {type: bigint, sql: amount * 2}, amount: {required: true, backfill: 0}, op: {backfill: \"'old'\"}}")
		p.edit("{color: }", "{color: , loud: {type: string, sql: upper(color)}}").edit("lookups: {", "lookups: {now_sk: {dimension: dim_item, version: current, copy: [loud]}, ")
		p.run("migrate", "new").says("fill fact_sale.twice", "breaking").omits("--reload")
		p.run("plan").says("dim_item.rebuild")
		p.items("b", "blue@5").apply()
		p.expect("select sale, amount, twice, more, op, loud from fact_sale order by 1", "1,10,20,21,old,BLUE", "2,0,0,1,old,BLUE")
		p.history("A red 1-3", "A blue 3-")
		p.run("migrate", "new").says("nothing to write")
		p.run("check")
	})
}

func TestRequiredIsProvedOnStoredRows(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		if e.name == "snowflake_emulator" {
			t.Skip("the emulator answers a broken constraint with a server error")
		}
		p := shop{}.open(t, e)
		p.deliver("sales/a.csv", saleHeader, "1,A,2026-01-04,,,").apply()
		p.edit("{amount: }", "{amount: {required: true}}").applyExits(cli.ExitFault).says("V002", "failed")
		p.sql("update fact_sale set amount = 1")
		p.apply()
		p.edit("{required: true}}", ", op: {required: true}}").apply()
		p.run("check").says("stored rows in which op is required, but empty: 1")
	})
}

func TestAColumnsHistoryCanChange(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, feed := range []string{changes, snapshots} {
			p := shop{dimension: feed, columns: "color: {scd: 1}"}.open(t, e)
			p.items("a", "red@1", "blue@3").sales("a", "1=A@2").apply()
			p.must(os.RemoveAll(p.path("items")))
			p.edit("{scd: 1}", "{scd: 2}").apply()
			p.history("A red 1-3", "A blue 3-")
			p.links("1 red")
			p.edit("{scd: 2}", "{scd: 1}").applyExits(cli.ExitFault).says("versions that differ only in it merge")
			p.run("migrate", "new", "--allow-destructive")
			p.apply()
			p.links("1 blue")
		}
	})
}
