package e2e

import (
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func (p *project) placeholders(want ...string) {
	p.t.Helper()
	p.expect("select item from dim_item where is_inferred order by 1", want...)
	p.run("check")
}

// strictReturns adds a second fact to the shop, whose lookup does not infer.
const strictReturns = `  fact_return: {source: returns, grain: [id], lookups: {item_sk: {version: current, dimension: dim_item, missing: reject}}}
`

func withReturns(t *testing.T, e testEngine, s shop) *project {
	return newProject(t, e, s.yaml()+strictReturns).edit("sources:\n", "sources:\n  returns: {path: returns, columns: {id: int, item: string}}\n")
}

func TestAPlaceholderGoesWithItsLastRow(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{fact: deletes, lookup: "missing: infer"}.open(t, e)
		p.sales("a", "1=A@2", "2=A@2", "3=B@2").apply()
		p.sales("b", "1=C@2").apply()
		p.placeholders("A", "B", "C")
		p.sales("c", "2=C@2", "3=-@2").apply()
		p.placeholders("C")
		p.sales("d", "4=D@2").apply()
		p.unload("sales/d.csv")
		p.placeholders("C")

		// The rows that return need theirs again, and no key comes twice.
		p.unload("sales/c.csv")
		p.expect("select item, item_sk from dim_item where is_inferred order by 1", "A,5", "B,6", "C,3")
		p.links("1 Unknown", "2 Unknown", "3 Unknown")
	})
}

func TestAPlaceholderSatisfiesOnlyLookupsThatInfer(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := withReturns(t, e, shop{lookup: "missing: infer"})
		p.sales("a", "1=A@2").deliver("returns/a.csv", "id,item", "1,A").apply()
		p.expect("select (select count(*) from fact_return), (select count(*) from fact_return__pending)", "0,1")
		key := p.keyOf("is_inferred")
		p.items("a", "red@1").apply()
		p.expect("select item_sk from fact_return", key...)

		p.unload("items/a.csv")
		p.placeholders("A")
		p.expect("select id from fact_return__held", "1")
		p.edit("missing: reject", "missing: fail").deliver("returns/b.csv", "id,item", "2,A")
		p.run("migrate", "new", "--allow-destructive")
		p.applyExits(cli.ExitFault).says("dim_item has no member for item = A")
	})
}

func TestPlaceholdersFollowTheModel(t *testing.T) {
	t.Parallel()
	p := withReturns(t, embedded(), shop{lookup: "missing: infer"}).edit("missing: reject", "missing: unknown")
	p.sales("a", "1=A@2").deliver("returns/a.csv", "id,item", "1,A", "2,B").apply()
	p.placeholders("A")
	p.edit("missing: unknown", "missing: infer").apply()
	p.placeholders("A", "B")

	// Until its fact is repaired, a lookup that no longer infers still points at them.
	p.edit("dim_item, missing: infer", "dim_item, missing: unknown").apply("--select", "fact_sale")
	p.placeholders("A", "B")
	p.apply()
	p.placeholders("A")
	p.expect("select id from fact_return__pending order by 1", "1", "2")

	const inferring = ", made_sk: {version: current, dimension: dim_item, missing: infer}"
	p.edit("missing: unknown}", "missing: unknown}"+inferring).apply()
	p.placeholders("A", "B")
	p.edit(inferring, "").run("migrate", "new", "--allow-destructive")
	p.apply()
	p.placeholders("A")
}

func TestAHeldRowNeedsItsPlaceholder(t *testing.T) {
	t.Parallel()
	p := shop{lookup: "missing: infer}, real_sk: {dimension: dim_item, missing: reject"}.open(t, embedded())
	p.sales("a", "1=A@2", "2=B@2").apply()
	p.sales("b", "2=C@2").apply()
	p.placeholders("A", "C")
	p.expect("select count(*) from fact_sale", "0")
	p.items("a", "red@1").apply()
	p.links("1 red")
	p.placeholders("C")
}

func TestWhatIsComputedFromADimensionSeesItSwept(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), shop{lookup: "missing: infer"}.yaml()+
		"  fact_listed: {source: listed, grain: [id], lookups: {item_sk: {version: current, dimension: dim_item}}}\n").
		edit("sources:\n", "sources:\n  listed: {query: 'select 1 as id, min(item) as item from dim_item where is_inferred', columns: {id: int, item: string}}\n")
	p.sales("a", "1=A@2").apply()
	p.expect("select item from fact_listed", "A")
	p.sales("b", "1=B@2").apply()
	p.expect("select item from fact_listed", "B")
}

func TestAppendsLeaveThePlaceholdersUnswept(t *testing.T) {
	t.Parallel()
	p := shop{lookup: "missing: infer"}.open(t, embedded())
	scansFacts := func() bool {
		_, sent := p.record("apply")
		return slices.ContainsFunc(sent, func(s sentStatement) bool {
			return s.step == "dim_item.sweep" && strings.Contains(s.sql, "dim_item__unneeded")
		})
	}
	p.sales("a", "1=A@2").apply()
	if p.sales("b", "2=B@2"); scansFacts() {
		t.Fatal("a run that only added rows looked for unneeded placeholders")
	}
	if scansFacts() {
		t.Fatal("a run with nothing new did")
	}
	if p.sales("c", "2=A@2"); !scansFacts() {
		t.Fatal("a correction did not look for them")
	}
}

func TestPlaceholdersOfABatchThatNeverLoadedGo(t *testing.T) {
	t.Parallel()
	p := shop{lookup: "missing: infer"}.open(t, embedded())
	p.sales("a", "1=A@2").apply()
	p.sql("create unique index one_sale_a_day on fact_sale (\"at\")")
	if o := p.sales("b", "2=B@2").try("apply"); o.code == cli.ExitDone {
		t.Fatalf("the index let the batch in: %s", o)
	}
	p.placeholders("A")
}

func TestLinksToPlaceholdersFromFormat2AreMended(t *testing.T) {
	t.Parallel()
	p := withReturns(t, embedded(), shop{lookup: "missing: infer"}).edit("missing: reject", "missing: unknown")
	p.sales("a", "1=A@2", "2=B@2").deliver("returns/a.csv", "id,item", "1,A", "2,B").apply()
	p.sql(`update fact_return set item_sk = id; delete from starloom_main.fact_return__pending; delete from fact_sale where sale = 2;
		update starloom_main.marks set detail = replace(detail, ' real_only', ''); delete from starloom_main.marks where mark = 'swept'`)
	p.apply()
	p.placeholders("A")
	p.expect("select id, item_sk from fact_return order by 1", "1,-1", "2,-1")

	p.sql("delete from fact_sale")
	p.exits(cli.ExitFault, "check").says("item = A: no row needs the placeholder")
}
