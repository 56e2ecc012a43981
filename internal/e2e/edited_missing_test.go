package e2e

import (
	"os"
	"testing"
)

func TestChangingMissingAdmitsOrHoldsRows(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "missing: reject, late_flag: is_late"}.open(t, e)
		p.write("model/count.yaml", `
sources: {counted: {query: "select 1 as id, count(*) as n from fact_sale", columns: {id: int, n: int}}}
facts: {fact_count: {source: counted, grain: [id], columns: {n: }}}`)
		p.items("a", "red@1").sales("a", "1=A@2", "2=B@2").apply()
		p.must(os.RemoveAll(p.path("sales")))
		// This goes from each rule that can leave a row without its member to each other.
		rule := "reject"
		for _, next := range []string{"unknown", "infer", "reject", "infer", "unknown", "reject", "fail", "reject"} {
			p.edit("missing: "+rule, "missing: "+next).apply().omits("older logic")
			switch rule = next; rule {
			case "reject":
				p.links("1 red")
				p.pending("2")
				p.expect("select n from fact_count", "1")
			case "infer":
				p.links("1 red", "2 Unknown")
				p.pending()
			default:
				p.links("1 red", "2 ?")
				p.pending("2")
				p.expect("select n from fact_count", "2")
			}
			if rule != "infer" {
				p.history("A red 1-")
			}
		}
		p.items("b", "B=blue@1").apply()
		p.links("1 red", "2 blue")
	})
}

func TestRemovingALookupThatRejects(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const strict, late = "strict_sk: {dimension: dim_item, missing: reject, outside_history: unknown}, ", "item_sk: {dimension: dim_item, copy: [color], missing: reject}"
		p := shop{lookup: "missing: reject"}.open(t, e).edit("lookups: {", "lookups: {"+strict).edit("{amount: }", "{amount: , item: }")
		p.items("a", "red@3").sales("a", "1=A@4", "2=A@2", "3=B@4").apply()
		p.links("1 red")
		p.edit(strict, "").apply()
		p.links("1 red", "2 red")
		p.pending("3")

		p.edit(late, "").edit("fact_sale:\n    {", "fact_sold:\n    {renamed_from: fact_sale, ").edit("amount: ,", "amount: , twice: {type: int, sql: amount * 2},").apply()
		p.expect("select sale, twice from fact_sold order by 1", "1,20", "2,20", "3,20")
		p.run("check")
	})
}

func TestRowsThatWereGivenUpFollowTheirRule(t *testing.T) {
	t.Parallel()
	p := shop{lookup: "missing: unknown, give_up_after: 1d"}.open(t, embedded()).edit("lookups: {", "lookups: {other_sk: {dimension: dim_item, missing: reject}, ")
	p.edit("dim_item, missing: reject}", "dim_item, key: [op], missing: reject}").sales("a", "1=B@2").apply()
	p.apply().says("gave up on 1")
	p.edit("missing: unknown", "missing: reject").apply()
	p.links()
	p.edit("missing: reject, give", "missing: unknown, give").apply()
	p.links("1 ?")
	p.expect("select sale from fact_sale__given_up", "1")
}

func TestPlaceholdersFollowTheUnknownMember(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "missing: infer"}.open(t, e)
		p.sales("a", "1=A@2").apply()
		p.edit(changes, changes+", unknown_member: {color: none}").edit("{color: }", "{color: , op: }").apply()
		p.links("1 none")
		p.expect("select item, op from dim_item where is_inferred", "A,Unknown")
	})
}
