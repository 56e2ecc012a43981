package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestAFullCheckFindsWhatAReloadMends(t *testing.T) {
	t.Parallel()
	sound := shop{columns: "color: , was: {previous: color}, now: {current: color}", dimension: "scd: 7, effective_at: at", fact: deletes}.open(t, embedded()).
		write("model/more.yaml", `
sources:
  stores: {path: stores, columns: {store: string, within: string, at: date}}
  totals: {query: "select item, count(*) as sales from fact_sale group by 1", columns: {item: string, sales: bigint}}
dimensions: {dim_store: {source: stores, key: [store], scd: 2, feed: snapshots, snapshot_at: at, columns: {within: }}}
facts:
  bridge_store: {hierarchy: {dimension: dim_store, parent: within}}
  fact_total: {source: totals, grain: [item], columns: {sales: }}`)
	sound.deliver("stores/a.csv", "store,within,at", "N,,2026-01-01", "S,N,2026-01-01")
	sound.items("a", "red@1", "red@2", "blue@3").sales("a", "1=A@2", "2=B@2", "3=-@2").apply()
	sound.run("check", "--full").omits("FAILED")
	const star = `select concat_ws(' ', item, color, was, now, valid_from, item_dk) from dim_item union all select concat_ws(' ', sale, item, amount, color) from fact_sale
		union all select concat_ws(' ', store, within) from dim_store union all select concat_ws(' ', item, sales) from fact_total union all select depth::text from bridge_store order by 1`
	for damage, says := range map[string][]string{
		"update dim_item set color = 'pink' where color = 'red'":                                    {"dim_item.log", "item = A"},
		"update dim_item set was = 'pink' where color = 'blue'":                                     {"dim_item.log", "item = A"},
		"update dim_item set now = 'pink' where color = 'red'":                                      {"dim_item.log", "item = A"},
		"update dim_item set item_dk = 7 where color = 'blue'":                                      {"dim_item.log", "item = A"},
		"delete from starloom_main.dim_item__log where day(_effective_at) = 2":                      {"dim_item.source", "item = A"},
		"delete from starloom_main.dim_store__log where store = 'S'":                                {"dim_store.log", "store = S"},
		"update fact_sale set amount = 11 where sale = 1":                                           {"fact_sale.source", "sale = 1"},
		"delete from fact_sale where sale = 1":                                                      {"fact_sale.source", "sale = 1"},
		"insert into fact_sale select * replace (9 as sale, 7 as _delivery) from fact_sale limit 1": {"fact_sale.source", "sale = 9"},
		"insert into fact_sale select * replace (3 as sale) from fact_sale limit 1":                 {"fact_sale.source", "sale = 3"},
		"insert into fact_sale from fact_sale where sale = 1":                                       {"fact_sale.source", "sale = 1"},
		"update fact_sale set color = 'blue' where sale = 1":                                        {"fact_sale.links.item_sk", "sale = 1"},
		"delete from bridge_store where depth = 1":                                                  {"bridge_store.source"},
		"insert into fact_total select * replace ('Z' as item) from fact_total limit 1":             {"fact_total.source", "item = Z"},
	} {
		t.Run(damage, func(t *testing.T) {
			t.Parallel()
			p := copyOf(t, embedded(), sound.dir)
			want := p.rows(star)
			p.sql(damage)
			p.exits(cli.ExitFault, "check", "--full").says("FAILED  " + says[0]).says(says[1:]...)
			p.apply("--reload", "--yes")
			p.same("the mended tables", p.rows(star), want)
			p.run("check", "--full")
		})
	}
}

func TestAFullCheckWritesNothing(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{fact: deletes}.open(t, e)
		p.items("a", "red@1").sales("a", "1=A@2", "2=B@2").apply()
		p.sales("b", "1=-@2").apply()
		p.items("due", "blue@2").sales("due", "3=A@2")
		const stored = "select concat(path, run) from deliveries union all select color from dim_item union all select concat(sale) from fact_sale order by 1"
		before := p.rows(stored)
		p.run("check", "--full").says("dim_item.source", "fact_sale.source").omits("warning")
		p.same("the stored rows", p.rows(stored), before)

		p.edit("{amount: }", "{amount: {type: int, sql: amount + 1}}").run("check", "--full").says("as older logic computed them", "sales/a.csv")
	})
}

func TestAReloadOfSomeDaysLeavesLaterCorrections(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, feed := range []string{changes, snapshots} {
			p := shop{dimension: feed}.open(t, e)
			p.items("a", "rde@1").sales("a", "1=B@2").apply()
			p.items("b", "red@1").sales("b", "1=A@2").apply()
			p.apply("--reload", "--yes", "--to", "2026-06-01").says("items/a.csv")
			p.history("A red 1-")
			p.links("1 red")
			p.unload("items/b.csv", "sales/b.csv")
			p.history("A rde 1-")
			p.links("1 ?")
		}
	})
}
