package e2e

import (
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

const cartsModel = `
sources:
  items: {path: items, columns: {item: string, shop: string, color: string, at: timestamp, op: string}}
  sales: {path: sales, columns: {sale: int, line: int, item: string, shop: string, at: timestamp, op: string}}
dimensions:
  dim_item: {source: items, key: [item], scd: 2, effective_at: at, columns: {color: }}
facts:
  fact_sale:
    source: sales
    grain: [sale]
    event_time: at
    deleted_when: op = 'D'
    lookups: {item_sk: {dimension: dim_item, copy: [color], missing: reject}}
`

const (
	cartItems = "item,shop,color,at,op"
	cartSales = "sale,line,item,shop,at,op"
	// cartRows is all that a user sees of that model, but for surrogate keys.
	cartRows = `select concat_ws(' ', 'sold', f.sale, f.item, f.color, d.color) from fact_sale f join dim_item d using (item_sk)
		union all select concat_ws(' ', 'waits', sale, item) from fact_sale__pending
		union all select concat_ws(' ', 'member', item, color) from dim_item order by 1`
)

// carts has two runs behind it, of which the second speaks of another line and another shop.
func carts(t *testing.T, e testEngine, model string) *project {
	p := newProject(t, e, model)
	p.deliver("items/a.csv", cartItems, "A,N,red,2026-01-01,", "B,N,grey,2026-01-01,")
	p.deliver("sales/a.csv", cartSales, "1,1,A,N,2026-01-04,", "2,1,B,N,2026-01-04,", "3,1,X,N,2026-01-04,").apply()
	p.deliver("items/b.csv", cartItems, "A,S,blue,2026-01-03,")
	p.deliver("sales/b.csv", cartSales, "1,2,A,S,2026-01-04,", "2,2,,,,D", "3,2,Y,S,2026-01-04,").apply()
	return p
}

func TestAGrainChangesInPlace(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := carts(t, e, cartsModel)
		before := p.rows(cartRows)
		p.edit("grain: [sale]", "grain: [sale, line]").run("migrate", "new").says("fact_sale was keyed by sale, and will be by sale, line").omits("destructive")
		p.run("plan").says("built again")
		p.apply().omits("warning: fact_sale: older")
		p.expect("select sale, line, color from fact_sale order by 1, 2", "1,1,blue", "1,2,blue", "2,1,grey")
		p.expect("select sale, line from fact_sale__pending order by 1, 2", "3,1", "3,2")
		p.run("check", "--full")
		p.matchesItsModel()

		p.edit("grain: [sale, line]", "grain: [sale]\n    columns: {line: }").apply().omits("built again")
		p.same("the rows under the first grain", p.rows(cartRows), before)
		p.run("check", "--full")
		p.unload("sales/b.csv")
		p.expect("select sale, line from fact_sale order by 1", "1,1", "2,1")
	})
}

func TestAKeyChangesInPlace(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, scd := range []string{"scd: 1", "scd: 2"} {
			p := carts(t, e, strings.NewReplacer("scd: 2", scd, "reject", "infer", "grain:", "sequence: line\n    grain:").Replace(cartsModel))
			const keys = "select min(item_sk) from dim_item where item in ('A', 'B') group by item order by item"
			before := p.rows(keys)
			p.edit("key: [item]", "key: [item, shop]").run("migrate", "new").says("read the files of fact_sale again")
			p.apply().omits("older logic")
			p.expect("select item, shop, color from dim_item where item_sk > 0 order by 1, 2", "A,N,red", "A,S,blue", "B,N,grey", "Y,S,Unknown")
			p.links("1 blue", "3 Unknown")
			p.same("the keys", p.rows(keys), before)

			p.edit("key: [item, shop]", "key: [item]").migrated().apply()
			p.matchesAFreshLoad(t, cartRows)
			p.same("the keys", p.rows(keys), before)
			p.run("check", "--full")
		}
	})
}

func TestAKeyChangesFromTheLog(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := carts(t, e, strings.NewReplacer("{color: }", "{color: , shop: , op: }", "    event_time", "    columns: {shop: , op: }\n    event_time").Replace(cartsModel))
		p.must(os.RemoveAll(p.path("items")))
		p.must(os.RemoveAll(p.path("sales")))
		keys := p.keyOf("true")
		p.edit("key: [item]", "key: [item, op]").applyExits(cli.ExitFault).says("a key cannot be empty", "waits until dim_item has been built again")
		p.edit("key: [item, op]", "key: [item, shop]").apply()
		p.history("A red 1-", "A blue 3-", "B grey 1-")
		p.links("1 blue")
		p.same("the keys", p.keyOf("true"), keys)
	})
}

func TestEachMemberHasItsOwnDurableKeyAfterAnEdit(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const keys = "select count(distinct item_dk) from dim_item where item_sk > 0"
		p := carts(t, e, strings.Replace(cartsModel, "missing: reject", "missing: infer", 1))
		p.edit("scd: 2", "scd: 7").migrated().apply()
		p.expect(keys, "3")
		p.expect("select count(*) from fact_sale f join dim_item d using (item_sk) where f.item_dk = d.item_dk", "2")
		p.edit("key: [item]", "key: [item, shop]").migrated().apply()
		p.expect(keys+" and not is_inferred", "3")
	})
}

func TestAGrainChangesBeforeAJoinedSourceHasCome(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, joinedCustomers).edit("event_time: sold_at,", "event_time: sold_at, joins: {address: }, columns: {address_id: },")
		p.feed("sale", "a", "1,1,10,2026-01-03").apply()
		p.edit("grain: [sale_id]", "grain: [sale_id, address_id]").migrated().apply()
		p.expect("select sale_id, address_id from fact_sale__pending", "1,10")
	})
}

func TestAChangeOfKeyIsRefusedIfSomethingHasGone(t *testing.T) {
	t.Parallel()
	start := carts(t, embedded(), strings.Replace(cartsModel, "{color: }", "{color: {tags: [pii]}}", 1))
	before := start.rows(cartRows)
	for gone, edit := range map[string][2]string{
		"sales/a.csv": {"grain: [sale]", "grain: [sale, line]"},
		"items/b.csv": {"key: [item]", "key: [item, shop]"},
		"sales/b.csv": {"key: [item]", "key: [item, shop]"},
	} {
		p := copyOf(t, embedded(), start.dir)
		p.must(os.Remove(p.path(gone)))
		p.edit(edit[0], edit[1]).exits(cli.ExitFault, "plan").says(gone)
		p.applyExits(cli.ExitFault).says(gone, "Nothing was changed")
		p.edit(edit[1], edit[0]).apply().omits("wrote")
		p.same("the rows after a refusal", p.rows(cartRows), before)
	}
	start.run("erase", "dim_item", "--key", "A", "--yes")
	unkeyed := copyOf(t, embedded(), start.dir)
	unkeyed.edit("key: [item]", "key: [shop]").migrated().exits(cli.ExitFault, "migrate", "up").says(`erased by the column "item"`)
	start.edit("key: [item]", "key: [item, shop]").apply()
	start.expect("select item, shop, color from dim_item where item_sk > 0 order by 1, 2", "A,N,", "A,S,", "B,N,grey")
}

func TestAGrainThatTheFilesBreakLosesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), strings.Replace(cartsModel, "grain: [sale]", "grain: [sale, line]\n    columns: {line: }", 1))
	const sales = "select sale, line from fact_sale order by 1, 2"
	p.deliver("items/a.csv", cartItems, "A,N,red,2026-01-01,").deliver("sales/a.csv", cartSales, "1,1,A,N,2026-01-04,", "1,2,A,N,2026-01-04,")
	p.deliver("sales/b.csv", cartSales, "2,1,A,N,2026-01-04,").apply()
	p.edit("[sale, line]", "[sale]").applyExits(cli.ExitFault).says("sale = 1 has rows that differ")
	p.expect(sales, "1,1", "1,2", "2,1")

	undone, unloaded := copyOf(t, embedded(), p.dir), copyOf(t, embedded(), p.dir)
	undone.edit("grain: [sale]", "grain: [sale, line]").apply()
	undone.expect(sales, "1,1", "1,2", "2,1")
	unloaded.unload("sales/a.csv")
	unloaded.expect(sales, "2,1")
	p.deliver("sales/a.csv", cartSales, "5,2,A,N,2026-01-04,").applyExits(cli.ExitFault).says("vanished_rows")
	p.deliver("sales/a.csv", cartSales, "1,2,A,N,2026-01-04,").apply()
	p.expect(sales, "1,2", "2,1")
	p.run("check", "--full")
}

func TestAFeedChangesInPlace(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "B=grey@1").items("b", "blue@3").sales("a", "1=A@2").apply()
		keys := p.keyOf("true")
		p.edit(changes, snapshots).apply().omits("older logic")
		p.history("A red 1-3", "A blue 3-", "B grey 1-3")
		p.edit(snapshots, changes).apply().omits("older logic")
		p.history("A red 1-3", "A blue 3-", "B grey 1-")
		p.same("the keys", p.keyOf("true"), keys)
		p.links("1 red")
	})
}

func TestHistoryComesFromTheFilesIfTheLogLacksItsTimes(t *testing.T) {
	t.Parallel()
	p := shop{dimension: "scd: 1"}.open(t, embedded())
	p.items("a", "red@1").sales("a", "1=A@2").apply()
	p.items("b", "blue@3").apply()
	key := p.rows("select item_sk from dim_item where color = 'blue'")
	p.edit("scd: 1", changes)
	gone := copyOf(t, embedded(), p.dir)
	p.apply().omits("older logic")
	p.history("A red 1-3", "A blue 3-")
	p.same("the latest version's key", p.keyOf("color = 'blue'"), key)
	p.links("1 red")

	gone.must(os.Remove(gone.path("items/a.csv")))
	gone.applyExits(cli.ExitFault).says("`effective_at` has changed")
	gone.applyExits(cli.ExitFault, "--reload", "--yes").says("items/a.csv")
	gone.apply("--keep-old-rows")
	gone.history("A red 1-2", "A blue 2-")
}

func TestTheKeyOfWhatIsNotReadFromFiles(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  lines: {path: lines, key: [id], columns: {id: int, part: int, n: int}}
  doubled: {query: "select id, part, n * 2 as n from lines", columns: {id: int, part: int, n: int}}
  whole: {table: staging, columns: {id: int, part: int}}
  staged: {table: staging, cursor: id, columns: {id: int, part: int}}
facts:
  fact_doubled: {source: doubled, grain: [id], columns: {n: }}
  fact_whole: {source: whole, grain: [id]}
  fact_staged: {source: staged, grain: id}`)
	p.sql("create table staging as select 1 as id, 1 as part")
	p.deliver("lines/a.csv", "id,part,n", "1,1,1").apply()
	p.deliver("lines/b.csv", "id,part,n", "1,2,5").apply()
	p.sql("insert into staging values (1, 2)")
	p.model(strings.NewReplacer("[id]", "[id, part]", "  fact_staged: {source: staged, grain: id}", "").Replace(p.read("model/model.yaml")))
	refused := copyOf(t, embedded(), p.dir).write("model/more.yaml", "facts: {fact_staged: {source: staged, grain: [id, part]}}")
	refused.applyExits(cli.ExitFault).says("earlier readings of source staged, which cannot be read again")

	p.migrated().apply().omits("built again")
	p.expect("select part, n from fact_doubled order by 1", "1,2", "2,10")
	p.expect("select part from fact_whole order by 1", "1", "2")
	p.run("check", "--full")
}

func TestCrashInAChangeOfKeyAndGrain(t *testing.T) {
	t.Parallel()
	p := carts(t, withoutTransactions(), cartsModel)
	p.edit("key: [item]", "key: [item, shop]").edit("grain: [sale]", "grain: [sale, line]")
	crashInAnEdit(t, p, cartRows)
}
