package e2e

import (
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestLateOrdersAgainstAnotherToolsDimension(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  orders: {path: orders, columns: {order_id: string, customer_id: string, product: string, amount: "decimal(18,2)", ordered_at: timestamp}}
dimensions:
  dim_customer:
    {table: customers, key: [customer_id], is_current: active, columns: {customer_id: string, customer_name: string, city: string}}
facts:
  fact_order: {source: orders, grain: [order_id], lookups: {customer_sk: {dimension: dim_customer, copy: [customer_name, city]}}}`)
		p.sql(`create table customers as select * from (values
			(-1, 'UNKNOWN', 'Unknown', 'Unknown', true), (400, 'C101', 'Amit Kumar', 'Agra', false), (501, 'C101', 'Amit Kumar', 'Mumbai', true),
			(502, 'C102', 'Priya Rao', 'Pune', true), (503, 'C103', 'Mukesh Sen', 'Delhi', true)) as t (customer_sk, customer_id, customer_name, city, active)`)
		p.copyIn("../../examples/late_orders/landing/orders/2026-05-31.csv", "orders").apply().says("late_pct is 40")
		p.sql("insert into customers values (510, 'C777', 'Ravi Verma', 'Jaipur', true), (511, 'C888', 'Sunita Devi', 'Lucknow', true)")
		p.run("reconcile")
		p.expect("select order_id, customer_id, customer_sk, customer_name, city from fact_order order by 1",
			"ORD-90001,C101,501,Amit Kumar,Mumbai", "ORD-90002,C102,502,Priya Rao,Pune", "ORD-90003,C777,510,Ravi Verma,Jaipur",
			"ORD-90004,C888,511,Sunita Devi,Lucknow", "ORD-90005,C103,503,Mukesh Sen,Delhi")
		p.run("query", "--format", "csv", "select count(*) from customers").says("\n7\n")
		p.run("check")
		p.edit("dimension: dim_customer,", "dimension: dim_customer, missing: infer,").exits(cli.ExitFault, "validate").says("infer")
	})
}

const (
	legacyTable = `create table legacy as select * from (values
		(-1, 'UNKNOWN', 'Unknown', date '1970-01-01', cast(null as date)), (70, 'A', 'red', date '2026-01-01', date '2026-01-05'),
		(71, 'A', 'blue', date '2026-01-05', null), (90, 'B', 'x', date '2026-01-01', date '2026-01-03'),
		(95, 'C', 'x', date '2026-01-01', date '2999-12-31')) as t (id, item, color, since, until)`
	legacyColumns = "table: legacy, surrogate_key: id, valid_from: since, valid_to: until"
)

func keptByAnotherTool() string {
	return strings.Replace(shop{dimension: legacyColumns, columns: "item: string, color: string"}.yaml(), "source: items, ", "", 1)
}

func TestFactsFollowAnotherToolsVersions(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, keptByAnotherTool())
		const links = "select item_sk, color from fact_sale order by sale"
		p.sales("a", "1=A@2", "2=A@4", "3=A@6", "4=B@9").applyExits(cli.ExitFault).says("legacy")
		p.expect("select count(*) from fact_sale where item_sk = -1", "4")
		p.sql(legacyTable)
		p.apply()
		p.expect(links, "70,red", "70,red", "71,blue", "90,x")

		p.sql("update legacy set until = '2026-01-03' where id = 70", "insert into legacy values (72, 'A', 'green', '2026-01-03', '2026-01-05')",
			"update legacy set color = 'navy' where id = 71", "delete from legacy where id = 90")
		p.apply()
		p.expect(links, "70,red", "72,green", "71,navy", "-1,")
		p.pending("4")
		p.run("check")

		p.sql("insert into legacy values (72, 'Z', 'x', '2026-01-01', null)")
		p.applyExits(cli.ExitFault).says("two rows have the surrogate key 72")
		p.expect(links, "70,red", "72,green", "71,navy", "-1,")
	})
}

func TestHandingATableOver(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, keptByAnotherTool())
		p.sql(legacyTable)
		p.sales("a", "1=A@2", "2=A@4", "3=A@9").apply()
		p.sql("update legacy set until = '2026-01-08' where id = 71", "insert into legacy values (73, 'A', 'pink', '2026-01-08', null)")

		p.model(shop{dimension: changes + ", adopt: {" + legacyColumns + "}"}.yaml()).apply()
		p.history("A red 1-5", "A blue 5-8", "A pink 8-", "B x 1-3", "C x 1-")
		p.links("1 red", "2 red", "3 pink")
		p.sql("drop table legacy")
		p.items("a", "green@3", "B=x@7").apply()
		p.history("A red 1-3", "A green 3-5", "A blue 5-8", "A pink 8-", "B x 1-3", "B x 7-", "C x 1-")
		p.same("the keys", p.keyOf("item = 'A'"), []string{"70", "96", "71", "73"})
		p.links("1 red", "2 green", "3 pink")
	})
}

func TestFirstSnapshotAfterAHandOver(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: snapshots + ", adopt: {" + legacyColumns + "}"}.open(t, e)
		p.sql(legacyTable)
		p.items("a", "blue@10", "D=x@10").apply()
		p.history("A red 1-5", "A blue 5-", "B x 1-3", "C x 1-10", "D x 10-")
		p.same("the keys", p.keyOf("item = 'A'"), []string{"70", "71"})
	})
}
