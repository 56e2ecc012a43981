package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestInferredMemberIsFilledUnderItsKey(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "missing: infer"}.open(t, e)
		p.sales("a", "1=A@2", "2=A@6", "3=@2").apply()
		p.links("1 Unknown", "2 Unknown", "3 ?")
		p.pending()
		placeholder := p.keyOf("is_inferred")
		p.items("a", "red@3", "blue@5").apply()
		p.links("1 red", "2 blue", "3 ?")
		p.same("the first version's key", p.keyOf("color = 'red' and not is_inferred"), placeholder)
		p.history("A red 3-5", "A blue 5-")
	})
}

func TestFactsThatInferShareOnePlaceholder(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, shop{lookup: "missing: infer"}.yaml()+`
  fact_other: {source: sales, grain: [sale], event_time: at, lookups: {item_sk: {dimension: dim_item, missing: infer}}}
  fact_plain: {source: sales, grain: [sale], event_time: at, lookups: {item_sk: {dimension: dim_item}}}`)
		p.sales("a", "1=A@2").apply()
		p.expect("select item_sk from fact_sale union all select item_sk from fact_other union all select item_sk from fact_plain", "1", "1", "-1")
		p.run("check")
	})
}

func TestRejectedRowWaitsOutsideTheFact(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: changes + ", " + deletes, lookup: "missing: reject, outside_history: unknown"}.open(t, e)
		p.items("a", "red@1").sales("a", "1=A@5", "2=B@5", "3=C@5").apply()
		p.links("1 red")
		p.items("b", "B=blue@1", "-@3").sales("b", "3=B@5").apply()
		p.links("2 blue", "3 blue")
		p.expect("select sale from fact_sale__held", "1")
	})
}

func TestMissingMemberFailsTheBatch(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "missing: fail"}.open(t, e)
		p.items("a", "red@1").sales("a", "1=A@2", "2=B@2").applyExits(cli.ExitFault).says("sales/a.csv:3", "item = B")
		p.links()
		p.items("b", "B=blue@1").apply()
		p.links("1 red", "2 blue")
	})
}

func TestFailingThresholdStopsTheBatchUnseen(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{fact: "thresholds: [{when: late_pct > 40, action: fail}, {when: pending_rows > 1, action: fail}]"}.open(t, e)
		p.items("a", "red@1").sales("a", "1=A@2", "2=B@2").applyExits(cli.ExitFault).says("late_pct is 50", "not loaded")
		p.links()
		p.sales("b", "3=A@2", "4=A@2", "5=B@2").applyExits(cli.ExitFault).says("pending_rows is 2").omits("not loaded")
		p.pending("2", "5")
	})
}

func TestGivingUpAndReviving(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "give_up_after: 7d, late_flag: is_late"}.open(t, e)
		p.sales("a", "1=A@2016-01-01").run("apply", "--now", "2026-06-01")
		p.run("apply", "--now", "2026-06-07T23:59:59Z").says("oldest_pending_days is 7")
		p.pending("1")

		p.run("reconcile", "--now", "2026-06-08").says("gave up on 1")
		p.pending()
		p.expect("select sale, item, day(_given_up_at) from fact_sale__given_up", "1,A,8")
		p.expect("select count(*) from alerts where message like 'gave up%'", "1")
		p.items("a", "red@1").run("apply", "--now", "2026-06-09")
		p.links("1 ?")

		p.run("reconcile", "--revive", "--now", "2026-06-10")
		p.links("1 red")
		p.expect("select count(*) from fact_sale__given_up", "0")
	})
}

func TestQuarantine(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{sales: "bad_rows: quarantine"}.open(t, e).edit("{amount: }", "{amount: {check: amount > 0, required: true}}")
		p.deliver("sales/a.csv", saleHeader, "1,\"two\nlines\",2026-01-01,5,,", "", "2,A,2026-01-01,1.5,,", "3,A,2026-01-01,-1,,")
		p.deliver("sales/b.csv", saleHeader, ",A,2026-01-01,1,,", "5,A,2026-01-01,,,", "6,A,2026-01-01,6,,")
		p.apply().says("quarantine: 4")
		p.apply()
		p.expect("select sale from fact_sale order by 1", "1", "6")
		p.expect("select path, line, replace(left(reason, 26), '\"', ''), content->>'amount' from quarantine order by 1, 2",
			"sales/a.csv,5,column amount: 1.5 does ,1.5", "sales/a.csv,6,column amount: -1 breaks,-1",
			`sales/b.csv,2,"column sale is empty, but ",1`, `sales/b.csv,3,"column amount is empty, bu",`)
	})
}
