package e2e

import (
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/internal/dialect"
)

const (
	explodedModel = `
sources:
  orders:
    path: in
    format: FORMAT
    explode: lines
    columns: {cart: int, seq: int, sku: {type: string, from: lines.sku}, units: {type: int, from: lines.size.units}}
facts: {fact_line: {source: orders, grain: [cart, sku], replace_by: [cart], sequence: seq, columns: {units: {required: true}}}}`
	explodedLines = "select cart, sku, units from fact_line order by 1, 2"
)

// nestedFeed delivers the same orders as JSON or as Parquet.
type nestedFeed struct {
	*project
	format string
}

func inEachNestedFormat(t *testing.T, test func(t *testing.T, newFeed func() nestedFeed)) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		for _, format := range []string{"jsonl", "parquet"} {
			t.Run(format, func(t *testing.T) {
				t.Parallel()
				test(t, func() nestedFeed {
					return nestedFeed{newProject(t, e, strings.Replace(explodedModel, "FORMAT", format, 1)), format}
				})
			})
		}
	})
}

func (f nestedFeed) file(name string) string { return "in/" + name + "." + f.format }

// send writes orders, each given as its cart, its sequence, and lines such as a=1. The word null is a list that is null.
func (f nestedFeed) send(name string, orders ...string) *project {
	var objects []string
	for _, order := range orders {
		words := strings.Fields(order)
		var lines []string
		for _, line := range words[2:] {
			sku, units, _ := strings.Cut(line, "=")
			lines = append(lines, fmt.Sprintf(`{"sku":%q,"size":{"units":%s}}`, sku, units))
		}
		list := "[" + strings.Join(lines, ",") + "]"
		if words[len(words)-1] == "null" {
			list = "null"
		}
		objects = append(objects, fmt.Sprintf(`{"cart":%s,"lines":%s,"seq":%s}`, words[0], list, words[1]))
	}
	if f.format == "jsonl" {
		return f.deliver(f.file(name), objects...)
	}
	const structure = `[{"cart": "INT", "lines": [{"sku": "TEXT", "size": {"units": "DECIMAL(4,1)"}}], "seq": "INT"}]`
	return f.parquet(f.file(name), fmt.Sprintf("select o.* from (select unnest(from_json(%s, '%s')) as o)", dialect.DuckDB{}.Text("["+strings.Join(objects, ",")+"]"), structure))
}

func TestExplodedGroupsAreTheSameInAnyOrder(t *testing.T) {
	files := map[string][]string{
		"first":   {"1 1 a=1 b=2", "2 1 a=3", "3 1 a=4", "4 1 a=5"},
		"emptied": {"2 2", "3 2 null"},
		"changes": {"1 3 b=7 c=8", "1 2 a=6 d=6", "4 2 e=1", "4 3", "5 1", "5 2 a=9", "5 2 a=9"},
	}
	inEachNestedFormat(t, func(_ *testing.T, newFeed func() nestedFeed) {
		for _, runs := range []string{"first+emptied+changes", "emptied+changes first"} {
			f := newFeed()
			for run := range strings.FieldsSeq(runs) {
				for name := range strings.SplitSeq(run, "+") {
					f.send(name, files[name]...)
				}
				f.apply().omits("warning")
			}
			f.expect(explodedLines, "1,b,7", "1,c,8", "5,a,9")
			f.run("check", "--full")
			f.unload(f.file("emptied"))
			f.expect(explodedLines, "1,b,7", "1,c,8", "2,a,3", "3,a,4", "5,a,9")
		}
	})
}

func TestAnEmptyListEmptiesAStoredGroup(t *testing.T) {
	inEachNestedFormat(t, func(_ *testing.T, newFeed func() nestedFeed) {
		f := newFeed()
		f.edit("sequence: seq, ", "")
		f.send("1", "1 1 a=1", "2 1 a=2").apply()
		f.send("2", "1 1 a=1", "1 1").applyExits(cli.ExitFault).says("cart = 1 has both an empty list and one with rows", "set `sequence`")
		f.send("2", "1 1 a=1 b=1", "1 1 a=1").applyExits(cli.ExitFault).says("cart = 1 has lists that share some elements, and not others")
		f.send("2", "1 1", "3 1").apply()
		f.expect(explodedLines, "2,a,2")
		f.send("2", "3 1").applyExits(cli.ExitFault).says("now lacks 1 of the 2 rows", "cart = 1")
		f.edit("explode:", "vanished_rows: delete\n    explode:").apply()
		f.expect(explodedLines, "1,a,1", "2,a,2")
		f.run("check", "--full")
	})
}

func TestBadElementsNameTheirPlace(t *testing.T) {
	inEachNestedFormat(t, func(_ *testing.T, newFeed func() nestedFeed) {
		f := newFeed()
		place := map[string]string{"jsonl": ".jsonl:%d: ", "parquet": ".parquet, row %d: "}[f.format]
		f.send("1", "1 1 a=1 b=2", "2 1 a=1 b=1.5 c=null", "null 1").applyExits(cli.ExitFault).says(
			fmt.Sprintf(place, 2)+`element 2 of lines: column units: "1.5"`,
			fmt.Sprintf(place, 2)+"element 3 of lines: column units is empty",
			fmt.Sprintf(place, 3)+"column cart is empty")
		f.edit("explode:", "bad_rows: quarantine\n    explode:").apply()
		f.expect(explodedLines, "1,a,1", "1,b,2", "2,a,1")
		f.expect("select line, substr(reason, 1, 18) from quarantine order by 1, 2", "2,element 2 of lines", "2,element 3 of lines", "3,column cart is emp")
	})
}

func TestObjectsOfOneGroupNeedAGrainThatSaysWhatTheyAre(t *testing.T) {
	t.Parallel()
	f := nestedFeed{newProject(t, embedded(), strings.NewReplacer("FORMAT", "jsonl", "[cart, sku]", "[sku]").Replace(explodedModel)), "jsonl"}
	f.send("1", "1 1 a=1", "1 2 b=2").applyExits(cli.ExitFault).says("in/1.jsonl:1: cart = 1 comes again", "add the column that identifies each object to the grain")
	for grain, want := range map[string][]string{"[cart, sku]": {"1,b,2"}, "[seq, sku]": {"1,a,1", "1,b,2"}} {
		advised := nestedFeed{newProject(t, embedded(), strings.NewReplacer("FORMAT", "jsonl", "[cart, sku]", grain).Replace(explodedModel)), "jsonl"}
		advised.send("1", "1 1 a=1", "1 2 b=2").apply()
		advised.expect(explodedLines, want...)
	}
}

func TestExplodingPlainValuesAndANestedList(t *testing.T) {
	t.Parallel()
	const model = `
sources: {s: {path: in, format: json, explode: post.tags, columns: {id: int, tag: {type: string, from: post.tags}}}}
dimensions: {dim_tag: {source: s, key: [tag]}}
facts: {f: {source: s, grain: [id, tag]}}`
	inJSON := newProject(t, embedded(), model).write("in/a.json", `[{"post":{"tags":["a",1.10]},"id":1},{"id":2,"post":{"tags":[]}},{"id":3}]`)
	inParquet := newProject(t, embedded(), model).edit("json", "parquet").parquet("in/a.parquet", "from (values (1, {tags: ['a', '1.10']}), (2, {tags: []}), (3, null)) t (id, post)")
	for _, p := range []*project{inJSON, inParquet} {
		p.apply()
		p.expect("select id, tag, (select count(*) from dim_tag where tag in ('a', '1.10')) from f order by 2", "1,1.10,2", "1,a,2")
	}
	inJSON.write("in/b.json", `{"id":4,"post":{"tags":"c"}}`).applyExits(cli.ExitFault).says("in/b.json:1: post.tags is not a list")
	inParquet.parquet("in/b.parquet", "select 4 as id, {tags: 'c'} as post").applyExits(cli.ExitFault).says("in/b.parquet: there is no list post.tags")
	inJSON.edit("explode: post.tags", "explode: tag_list").exits(cli.ExitFault, "validate").says(`no column of source "s" reads the list "tag_list"`)
	inParquet.edit("parquet", "csv").exits(cli.ExitFault, "validate").says("`explode` does not apply to csv files")
}

func TestAListThatIsNotExplodedSaysSo(t *testing.T) {
	inEachNestedFormat(t, func(_ *testing.T, newFeed func() nestedFeed) {
		f := newFeed()
		f.edit("explode: lines", "")
		f.send("1", "1 1 a=1").applyExits(cli.ExitFault).says("column lines.sku is missing; lines is a list, so set `explode: lines`")
	})
}

func TestErasureReachesExplodedRows(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  people: {path: people.csv, columns: {person: string, name: {type: string, tags: [pii]}}}
  orders:
    {path: orders.json, explode: lines, bad_rows: quarantine,
     columns: {cart: int, person: {type: string, from: buyer.id}, line: {type: int, from: lines.no}, note: {type: string, from: lines.note, tags: [pii]}}}
dimensions: {dim_person: {source: people, key: [person], columns: {name: }}}
facts: {fact_line: {source: orders, grain: [cart, line], replace_by: [cart], columns: {note: }, lookups: {person_sk: {dimension: dim_person}}}}`)
	p.deliver("people.csv", "person,name", "P1,Ann", "P2,Bo").write("orders.json", `[
		{"cart":1, "buyer":{"id":"P1"}, "lines":[{"no":1, "note":"secret"}, {"no":"secret", "note":"secret"}]},
		{"cart":2, "buyer":{"id":"P2"}, "lines":[{"no":1, "note":"open"}]}]`).apply()
	p.same("before", p.holding("secret"), []string{"fact_line", "quarantine"})
	p.run("erase", "dim_person", "--key", "P1", "--yes")
	p.same("after", p.holding("secret"), nil)
	p.apply("--reload", "--yes")
	p.same("after a reload", p.holding("secret"), nil)
	p.expect("select line, reason from quarantine", "2,erased")
	p.expect("select cart, note from fact_line order by 1", "1,", "2,open")
}

func TestAnEmptyListReachesWhatIsComputedFromItsSource(t *testing.T) {
	t.Parallel()
	f := nestedFeed{newProject(t, embedded(), `
sources:
  orders:
    {path: in, format: json, explode: lines, key: [cart, sku], replace_by: cart, sequence: seq,
     columns: {cart: int, seq: int, sku: {type: string, from: lines.sku}, units: {type: int, from: lines.size.units}}}
  again: {path: in, format: json, explode: lines, columns: {cart: int, seq: int, sku: {type: string, from: lines.sku}}}
  products: {path: products.csv, key: sku, columns: {sku: string, price: int}}
  totals: {query: "select cart, sum(units) as units from orders group by cart", columns: {cart: int, units: int}}
facts:
  fact_total: {source: totals, grain: [cart], columns: {units: }}
  fact_line: {source: again, grain: [cart, sku], replace_by: cart, sequence: seq, joins: {products: }, columns: {price: {from: products.price}}}`), "jsonl"}
	f.deliver("products.csv", "sku,price", "a,10")
	f.send("1", "1 1 a=1 b=2", "2 1 a=4").apply()
	f.send("2", "2 2 b=1", "2 3").apply()
	f.expect("select cart, units from fact_total", "1,3")
	f.expect("select cart, sku, price from fact_line order by 1, 2", "1,a,10", "1,b,")
	f.run("check", "--full")
}

func TestAScenarioGivesExplodedRowsFlat(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"json", "parquet"} {
		p := newProject(t, embedded(), strings.Replace(explodedModel, "FORMAT", format, 1)).write("tests/a.yaml", `
runs:
  - deliver:
      orders: [{cart: 1, seq: 1, sku: a, units: 1}, {cart: 1, seq: 1, sku: b, units: 2}, {cart: 2, seq: 1, sku: a, units: 3}]
  - deliver:
      orders: [{cart: 2, seq: 2}]
    expect:
      fact_line: [{cart: 1, sku: a, units: 1}, {cart: 1, sku: b, units: 2}]
`)
		p.run("test")
	}
}
