package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestCheckFindsDamage(t *testing.T) {
	t.Parallel()
	sound := shop{columns: "color: , seq: {scd: 1}"}.open(t, embedded())
	sound.items("a", "red@1", "blue@3").sales("a", "1=A@2", "2=B@2").apply()
	for rule, damage := range map[string]string{
		"dim_item.keys":                 "delete from dim_item where item_sk = -1",
		"dim_item.versions":             "update dim_item set valid_to = '2026-01-04' where color = 'red'",
		"dim_item.overwritten":          "update dim_item set seq = 1 where color = 'red'",
		"fact_sale.grain":               "insert into fact_sale from fact_sale",
		"fact_sale.foreign_key.item_sk": "update fact_sale set item_sk = 9 where sale = 1",
		"fact_sale.links.item_sk":       "update fact_sale set color = 'blue' where sale = 1",
		"fact_sale.queue.item_sk":       "delete from starloom_main.fact_sale__pending",
	} {
		p := copyOf(t, embedded(), sound.dir)
		p.sql(damage)
		p.exits(cli.ExitFault, "check").says("FAILED  " + rule)
	}
}

func TestAssertions(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e).write("model/rules.yaml", `
assertions:
  few_sales: select 1 as one from fact_sale having count(*) > 2
  nothing_waits: {description: Sales have their item, query: select sale from fact_sale__pending, action: warn}`)
		p.items("a", "red@1").sales("a", "1=A@1").apply().omits("assertion")
		p.sales("b", "2=B@1").apply().says("warning: model/rules.yaml:4:", "nothing_waits (Sales have their item) does not hold; rows found: 1")
		p.run("check").says("assertion.few_sales")
		p.sales("c", "3=A@1").applyExits(cli.ExitFault).says("few_sales does not hold")
		p.expect("select count(*) from fact_sale", "3")
		p.exits(cli.ExitFault, "check").says("FAILED")
		p.apply("--select", "dim_item")
	})
}
