package e2e

import (
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestLateMemberIsLinkedWhenItComes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "late_flag: is_late"}.open(t, e)
		const state = "select sum(amount), bool_or(is_late), day(max(_loaded_at)), day(max(_updated_at)) from fact_sale"
		p.sales("a", "1=A@2").apply().says("late_pct is 100")
		p.links("1 ?")
		p.pending("1")
		p.expect(state, "10,true,1,1")
		p.items("a", "red@1").apply()
		p.links("1 red")
		p.pending()
		p.expect(state, "10,false,1,2")
	})
}

func TestFactsFollowBackdatedVersions(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "B=red@5").sales("a", "1=A@6", "2=A@3", "3=B@2", "4=A@4").apply()
		p.links("1 red", "2 red", "3 red", "4 red")
		p.items("b", "blue@4", "B=blue@3").apply()
		p.links("1 blue", "2 red", "3 blue", "4 blue")
		p.expect("select sale from fact_sale where _updated_at = _loaded_at", "2")
		p.expect("select amount from metrics where figure = 'rekeyed_rows'", "3.0")
	})
}

func TestLookupRules(t *testing.T) {
	t.Parallel()
	cases := map[string][]string{
		"outside_history: nearest":                   {"1 red", "2 red", "3 red", "4 blue", "5 blue"},
		"outside_history: unknown":                   {"1 ?", "2 red", "3 ?", "4 blue", "5 ?"},
		"version: current":                           {"1 blue", "2 blue", "3 blue", "4 blue", "5 blue"},
		"version: current, outside_history: unknown": {"1 ?", "2 ?", "3 ?", "4 ?", "5 ?"},
	}
	for rule, want := range cases {
		t.Run(rule, func(t *testing.T) {
			onEachEngine(t, func(t *testing.T, e testEngine) {
				p := shop{dimension: changes + ", " + deletes, lookup: rule}.open(t, e)
				p.items("a", "red@2").sales("a", "1=A@1", "2=A@2", "3=A@4", "4=A@6", "5=A@9").apply()
				p.items("b", "-@4", "blue@6", "-@8").apply()
				p.links(want...)
			})
		})
	}
}

func TestChangedRulesLinkEveryRowAgain(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{lookup: "outside_history: nearest"}.open(t, e)
		p.items("a", "red@2", "blue@4").sales("a", "1=A@1", "2=A@3").apply()
		p.edit("nearest", "unknown").apply()
		p.links("1 ?", "2 red")
		p.edit("outside_history: unknown", "version: current").apply()
		p.links("1 blue", "2 blue")
	})
}

func TestMergedVersionOutlivesItsFacts(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "blue@3").sales("a", "1=A@4").apply()
		p.items("b", "red@3").apply("--select", "dim_item")
		p.links("1 blue")
		p.expect("select count(*) from dim_item where item = 'A' and is_current", "1")
		p.apply()
		p.links("1 red")
		p.history("A red 1-")
	})
}

func TestTombstones(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{fact: "sequence: seq, " + deletes}.open(t, e)
		p.sales("a", "1=-@1#2", "2=A@1#1", "3=A@1#1").apply()
		p.sales("b", "1=A@1#1", "2=-@1#2", "3=-@1#0").apply()
		p.links("3 ?")
		p.pending("3")
		p.sales("c", "1=A@1#3").apply()
		p.links("1 ?", "3 ?")
		p.expect("select sale from fact_sale__tombstones", "2")
	})
}

func TestCorrectionReplacesTheRowAndItsQueueEntry(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1", "blue@5").sales("a", "1=Z@2", "2=A@2", "3=Z@2", "4=A@2").apply()
		p.sales("b", "1=A@2", "2=A@2036-01-01", "3=Z@3", "4=A@2").apply()
		p.links("1 red", "2 blue", "3 ?", "4 red")
		p.expect("select sale, day(_queued_at) from fact_sale__pending", "3,1")
		p.expect("select sale from fact_sale where _updated_at = _loaded_at", "4")
		p.sales("c", "5=A@1", "5=A@2").applyExits(cli.ExitFault).says("sales/c.csv:2: sale = 5", "sales/c.csv:3: sale = 5")
	})
}

func TestNullKeyIsCountedButNotPending(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1").sales("a", "1=@2", "2=A@").apply().omits("late_pct")
		p.links("1 ?", "2 ?")
		p.pending()
		p.expect("select amount from metrics where figure = 'null_key_rows'", "2.0")
	})
}

func TestMemberCalledUnknown(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.sales("a", "1=UNKNOWN@2").apply()
		p.pending("1")
		p.items("a", "UNKNOWN=red@1").sales("b", "2=UNKNOWN@2").apply()
		p.links("1 red", "2 red")
		p.expect("select color from dim_item where item_sk = -1", "Unknown")
	})
}

func TestEachLookupHasItsOwnQueue(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  products: {path: products, columns: {product: int}}
  stores: {path: stores, columns: {store: string, city: string}}
  sales: {path: sales, columns: {sale: int, product: bigint, sold_at: string, shipped_from: string}}
dimensions:
  dim_product: {source: products, key: [product]}
  dim_store: {source: stores, key: [store], columns: {city: }}
facts:
  fact_sale:
    source: sales
    grain: [sale]
    lookups:
      product_sk: {dimension: dim_product}
      sold_sk: {dimension: dim_store, key: [sold_at], copy: {sold_city: city}}
      shipped_sk: {dimension: dim_store, key: [shipped_from], copy: {shipped_city: city}}`)
		const queue = "select _lookup from fact_sale__pending order by 1"
		p.deliver("sales/a.csv", "sale,product,sold_at,shipped_from", "1,7,N,S").apply()
		p.deliver("products/a.csv", "product", "7").apply()
		p.expect(queue, "shipped_sk", "sold_sk")
		p.deliver("stores/a.csv", "store,city", "S,Oslo").apply()
		p.expect(queue, "sold_sk")
		p.expect("select product_sk, sold_sk, sold_city, shipped_city from fact_sale", "1,-1,,Oslo")
		p.run("check")
	})
}

func TestRunWithoutFacts(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{fact: "thresholds: [{when: late_pct != 0, action: fail}]"}.open(t, e)
		p.apply().says("nothing has come to sales yet")
		p.sales("a").apply("--format", "json").says(`"late_pct": 0`).omits("error")
	})
}

func TestBrokenDimensionDoesNotHoldFactsBack(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@soon").sales("a", "1=A@2").applyExits(cli.ExitFault).says(`items/a.csv:2: column at: "soon"`)
		p.links("1 ?")
		p.items("a", "red@1").sales("b", "x=A@2").applyExits(cli.ExitFault).says(`sales/b.csv:2: column sale: "x"`)
		p.links("1 red")
	})
}

func TestCursorIsInclusive(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {s: {table: raw, cursor: sent, columns: {sale: int, sent: timestamp}}}
facts: {fact_sale: {source: s, grain: [sale], columns: {sent: }}}`)
		p.sql("create table raw (sale int, sent timestamp)", "insert into raw values (1, timestamp '2026-01-05 00:00:00.000001')")
		p.apply()
		p.sql("insert into raw values (2, timestamp '2026-01-05 00:00:00.000001'), (3, timestamp '2026-01-05 00:00:00')")
		p.apply()
		p.expect("select sale, day(_updated_at) from fact_sale order by 1", "1,1", "2,2")
		p.edit("cursor: sent", "cursor: sent, lookback: 1d").apply()
		p.expect("select count(*) from fact_sale", "3")
	})
}

func TestMemberWithManyVersions(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		var items, sales []string
		for i := range 200 {
			items = append(items, fmt.Sprintf("c%d@%d-01-01", i, 1800+i))
			sales = append(sales, fmt.Sprintf("%d=A@%d-06-01", i, 1800+i))
		}
		p.items("a", items...).sales("a", sales...).apply()
		p.expect("select count(*) from fact_sale where color = 'c' || sale", "200")
	})
}

// Rows in rising order skip the count of repeats, so each way to be nearly in order must still be caught.
func TestRepeatsAmongSortedRows(t *testing.T) {
	t.Parallel()
	const rows = "select i // 2 as order_id, i %% 2 as line, %d as amount from range(%d, %d) r (i)"
	for name, files := range map[string][]string{
		"files that each rise":   {fmt.Sprintf(rows, 1, 0, 300_000), fmt.Sprintf(rows, 2, 299_000, 600_000)},
		"where two files meet":   {fmt.Sprintf(rows, 1, 0, 300_000), fmt.Sprintf(rows, 2, 299_999, 600_000)},
		"where two vectors meet": {fmt.Sprintf(rows, 1, 0, 2048) + " union all " + fmt.Sprintf(rows, 2, 2047, 5000)},
		"across an empty grain":  {"from (values (1, 5, 1), (1, null, 1), (2, 1, 1), (null, 1, 1), (1, 5, 2)) t (order_id, line, amount)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, embedded(), `
sources:
  lines: {path: in, format: parquet, bad_rows: quarantine, columns: {order_id: bigint, line: bigint, amount: int}}
facts:
  fact_line: {source: lines, grain: [order_id, line], columns: {amount: }}`)
			for i, query := range files {
				p.parquet(fmt.Sprintf("in/%d.parquet", i), query)
			}
			p.applyExits(cli.ExitFault).says("has rows that differ")
			p.expect("select count(*) from fact_line", "0")
		})
	}
}

// The cases share two runs, each under its own keys, for engines where a run takes long.
func TestManyCasesAtOnce(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: changes + ", sequence: seq, " + deletes, fact: "sequence: seq, " + deletes, lookup: "late_flag: is_late"}.open(t, e)
		p.items("a", strings.Fields(`A=red@1#1 A=red@2#1 A=blue@3#1  B=red@1#1 B=blue@2#1 B=red@3#1  C=red@1#1 C=red@5#1  D=red@1#1 D=blue@9#1
			E=@1#1 E=Kochi@2#1  F=red@5#1  G=red@1#1 G=blue@3#1  H=blue@1#2  UNKNOWN=red@1#1 #1=red@1#1
			Z=red@2026-01-01T14:00:00+04:00#1 Z=-@2026-01-02T01:00:00+02:00#1`)...)
		p.sales("a", strings.Fields("1=N@2#1 2=C@4#1 3=F@2#1 4=G@4#1 5=-@1#2 6=@2#1 7=UNKNOWN@2#1 8=X@2#1 9=X@2#1")...).apply().says("late_pct is 37.5")
		blue := p.keyOf("item = 'D' and color = 'blue'")
		p.items("b", "N=red@1#1", "C=blue@3#1", "D=blue@4#1", "F=blue@3#1", "G=red@3#2", "H=red@1#1")
		p.sales("b", "5=A@1#1", "8=A@9#2", "10=B@2#1").apply()

		p.history("#1 red 1-", "A red 1-3", "A blue 3-", "B red 1-2", "B blue 2-3", "B red 3-", "C red 1-3", "C blue 3-5", "C red 5-", "D red 1-4", "D blue 4-",
			"E  1-2", "E Kochi 2-", "F blue 3-5", "F red 5-", "G red 1-", "H blue 1-", "N red 1-", "UNKNOWN red 1-", "Z red 1-1")
		p.same("the key of a backdated version", p.keyOf("item = 'D' and color = 'blue'"), blue)
		p.expect("select hour(valid_from), hour(valid_to) from dim_item where item = 'Z'", "10,23")
		p.links("1 red", "2 blue", "3 blue", "4 red", "6 ?", "7 red", "8 blue", "9 ?", "10 blue")
		p.pending("9")
		p.run("status").says("fact_sale: 9 rows", "dim_item: 20 rows for 12 members", "missing most: X (1)")
	})
}
