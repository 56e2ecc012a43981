package e2e

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

const scenarioModel = `
sources:
  customers:
    path: landing/customers
    columns: {customer_id: string, city: string, changed_at: timestamp}
  orders:
    path: landing/orders
    format: jsonl
    columns: {order_id: int, customer_id: string, ordered_at: timestamp, amount: "decimal(18,2)", note: string}
dimensions:
  dim_customer: {source: customers, key: [customer_id], scd: 2, effective_at: changed_at, columns: {city: }}
facts:
  fact_order:
    source: orders
    grain: [order_id]
    event_time: ordered_at
    columns: {amount: {check: amount >= 0}, note: }
    lookups: {customer_sk: {dimension: dim_customer}}
`

const scenarioDeliveries = `deliver:
  customers: |
    Customer ID, city, changed_at
    C1, Pune, 2026-01-01
    C1, "Navi, Mumbai", 2026-03-01
  orders:
    - {order_id: 1, customer_id: C1, ordered_at: 2026-02-01T05:30:00+05:30, amount: 10.5, note: ""}
    - {order_id: 2, customer_id: C9, ordered_at: 2026-02-01, amount: 0}
    - {order_id: 3, ordered_at: 2026-02-01, amount: 0, note: "<it's>"}
`

func withScenario(t *testing.T, model, scenario string) *project {
	t.Parallel()
	return newProject(t, embedded(), model).write("tests/a.yaml", scenario)
}

func TestScenariosOfTheExamples(t *testing.T) {
	t.Parallel()
	copyOf(t, embedded(), "../../examples/late_orders").run("test").says("2 of 2 scenarios passed")
	copyOf(t, embedded(), "../../examples/sales_mart").run("test", "--shuffle=3").says("backdated_move (2 runs, 3 other orders)")
	copyOf(t, embedded(), "../../examples/tea_shop").run("test", "--shuffle=1").says("3 of 3 scenarios passed")
}

func TestScenarioComparesByTypeAndBusinessKey(t *testing.T) {
	p := withScenario(t, scenarioModel, scenarioDeliveries+`expect:
  dim_customer: expected/customers.csv
  fact_order:
    - {amount: 0}
    - {amount: 0.000, customer_sk: pending, note: null}
    - {order_id: 01, amount: 1.05e1, ordered_at: 2026-02-01, note: "", customer_sk: {city: Pune, valid_from: "2026-01-01 00:00"}}
  fact_order.pending: {contains: [{order_id: 2, _lookup: customer_sk}]}
`).write("tests/expected/customers.csv", "\ufeffCITY,is_current,\r\n\"Navi, Mumbai\",true,\r,,\r\n \nPune,FALSE,\r\n")
	p.write("tests/b.yaml", scenarioDeliveries+`expect:
  dim_customer: []
  fact_order: |
    order_id, amount, note,   customer_sk
    1,        10.51,  ,       C1
    2,        0,      "",     unknown
    4,        0,      <it's>, unknown
`).write("tests/c.yaml", scenarioDeliveries+"expect: {fact_order: {contains: [{order_id: 1, customer_sk.city: Goa}]}}")
	p.exits(cli.ExitFault, "test").shows("ok a (1 run)", "1 of 3 scenarios passed",
		"tests/b.yaml:11: after run 1, dim_customer has 2 other rows (+)",
		"tests/b.yaml:12: after run 1, fact_order lacks 3 rows (-) and has 3 other rows (+)", `
 - 1 10.51 NULL C1 line 14
 + 1 10.50 "" C1 differs in amount, note
 - 2 0.00 "" unknown line 15
 + 2 0.00 NULL pending differs in note, customer_sk
 - 4 0.00 <it's> unknown line 16
 + 3 0.00 <it's> unknown
`, "+ 1 Pune differs in customer_sk.city")

	var junit struct {
		Suite struct {
			Failures int      `xml:"failures,attr"`
			Details  []string `xml:"testcase>failure"`
		} `xml:"testsuite"`
	}
	p.must(xml.Unmarshal([]byte(p.exits(cli.ExitFault, "test", "tests/b.yaml", "--format", "junit").stdout), &junit))
	if junit.Suite.Failures != 1 || !strings.Contains(junit.Suite.Details[0], "<it's>") {
		t.Fatalf("%+v", junit)
	}
	var report struct {
		Scenarios []struct {
			Name     string
			Passed   bool
			Failures []struct{ Line int }
		}
	}
	p.must(json.Unmarshal([]byte(p.exits(cli.ExitFault, "test", "[c]", "--format", "json").stdout), &report))
	p.same("json", []string{fmt.Sprint(report)}, []string{"{[{c false [{10}]}]}"})
	p.exits(cli.ExitUsage, "test", "nothing").says(`there is no scenario "nothing"`)
}

func TestScenarioMistakesAreDiagnosed(t *testing.T) {
	p := withScenario(t, scenarioModel, `runs:
  - now: 2026-05-01
    deliver:
      custmers: []
      customers: |
        customer_id,citty
        C1,Pune
      orders/../../x.jsonl: []
      orders: gone.jsonl
  - now: 2026-04-01
    expct: {fact_ordr: []}
expect:
  dim_customer: [{customer_sk: 1}]
  fact_order: |
    amount,customer_sk.cty,note.x
    1.005,,
  fact_order.pending: {contains: []}
`).write("tests/b.yaml", scenarioDeliveries).write("tests/c.yaml", "expect:\n  fact_order: |\n    order_id\n    1,2\n").write("tests/d.yaml", "# later\n")
	p.write("tests/e.yaml", "expect: {fact_order: e.csv, dim_customer: f.csv}").write("tests/e.csv", "oder_id\n").write("tests/f.csv", "a;b\n")
	p.exits(cli.ExitFault, "test").says(`e.csv:1:1: SL101 fact_order has no column "oder_id"`, "not separated by commas",
		`a.yaml:4:7: SL101 there is no source "custmers"`, `a.yaml:6:1: SL101 customers has no column "citty"`, `did you mean "city"`,
		`a.yaml:8:7: SL004 a load would not read`, `a.yaml:9:7: SL101 there is no file "tests/gone.jsonl"`, "a.yaml:10:10: SL104 the clock goes back",
		`a.yaml:11:5: SL002 unknown key "expct"`, `there is no table "fact_ordr"`, "a.yaml:13:19: SL104 customer_sk cannot be expected",
		`a.yaml:15:1: SL101 dim_customer has no column "cty"`, "note is not a lookup", `a.yaml:16:1: SL004 column amount: "1.005" does not fit decimal(18,2)`,
		"a.yaml:17:3: SL004 `contains` has no rows", `b.yaml:1:1: SL003 scenario "b" expects nothing`, "c.yaml:4:1: SL001 this is not valid CSV", "d.yaml:1:1: SL003")
	p.exits(cli.ExitFault, "test", "--format", "junit").says(`<error message="the file holds no scenario">`)
}

func TestScenarioExpectsFailuresAndWarnings(t *testing.T) {
	withScenario(t, scenarioModel, `name: corrected
runs:
  - deliver: {orders/a.jsonl: [{order_id: 1, amount: -1}]}
    fails: amount >= 0
    expect: {fact_order: []}
  - deliver: {orders/a.jsonl: [{order_id: 1, amount: 1, customer_id: C1, ordered_at: 2026-01-01}]}
    warns: late_pct is 100
---
name: surprised
deliver:
  customers:
    - {customer_id: C1, changed_at: 2026-01-01, city: "two\nlines"}
    - {customer_id: C2, changed_at: soon}
expect: {fact_order: []}
---
name: calm
fails: anything
---
name: quiet
warns: late_pct
`).exits(cli.ExitFault, "test", "--shuffle").says("ok      corrected (2 runs; not shuffled", `run 1 failed: dim_customer: tests/a.yaml:13: column changed_at: "soon" does not fit`,
		`a.yaml:17: run 1 should fail with "anything", but it did not fail`, `a.yaml:20: run 1 should warn of "late_pct"`, "1 of 4 scenarios")
}

const everyKindOfSource = `
sources:
  stores:
    path: s3://${bucket}/stores/*.csv
    delimiter: ";"
    encoding: windows-1252
    decimal_separator: ","
    bad_rows: quarantine
    columns:
      store_id: {type: int, from: Store No}
      town: string
      size: double
      taken: {type: date, from_path: '(\d{4}-\d\d-\d\d)'}
  sales:
    path: s3://${bucket}/sales
    format: parquet
    columns: {sale_id: int, store_id: int, clerk_id: string, day: date, amount: "decimal(9,2)"}
  rates: {table: raw.rates, cursor: seen, columns: {code: string, rate: double, seen: int}}
  notes: {query: "select * from read_csv('landing/notes.csv')", columns: {note: string}}
  totals: {query: "select day, sum(amount) as total from dw.gold.fact_sale group by 1", columns: {day: date, total: "decimal(18,2)"}}
dimensions:
  dim_store: {source: stores, key: [store_id], scd: 2, feed: snapshots, snapshot_at: taken, columns: {town: , size: }}
  dim_clerk: {table: hr.clerks, key: [clerk_id], valid_from: since, columns: {clerk_id: string, grade: int}}
facts:
  fact_sale:
    source: sales
    grain: [sale_id]
    event_time: day
    sequence: _path
    mirror: s3://${bucket}/late
    columns:
      amount:
      third: {type: double, sql: {snowflake: "div0(amount, 3)", duckdb: amount / 3}}
    lookups: {store_sk: {dimension: dim_store, missing: reject}, clerk_sk: {dimension: dim_clerk}}
  fact_rate: {source: rates, grain: [code], columns: {rate: }}
  fact_note: {source: notes, grain: [note]}
  fact_total: {source: totals, grain: [day], columns: {total: }}
`

func TestScenarioFeedsEveryKindOfSource(t *testing.T) {
	p := withScenario(t, everyKindOfSource, `runs:
  - deliver:
      stores/2026-01-01.csv.gz: [{store_id: 1, town: Köln, size: "1,5"}, {store_id: 2, size: big}]
      sales/day=2026-01-05/b.parquet: [{sale_id: 1, store_id: 1, clerk_id: K1, amount: 1}, {sale_id: 2, store_id: 7}]
      dim_clerk: [{clerk_id: K1, grade: 1, valid_from: 2025-01-01}]
      rates: [{code: EUR, rate: 1.1, seen: 5}]
    expect:
      dim_store.quarantined: [{store_id: 2, size: big, _reason: does not fit}]
      fact_sale.held: [{sale_id: 2, store_sk: pending, clerk_sk: unknown}]
  - deliver:
      stores: fixtures/2026-02-01.csv
      sales/day=2026-01-05/a.parquet: [{sale_id: 1, store_id: 1, amount: 99}]
      dim_clerk: [{clerk_id: K1, grade: 2, valid_from: 2026-01-01}, {clerk_id: K1, grade: 1, valid_from: 2025-01-01}]
      rates: [{code: EUR, rate: 9, seen: 4}, {code: GBP, rate: 1.3, seen: 6}]
expect:
  dim_store: [{store_id: 1, town: Köln, size: 1.5, valid_to: 2026-02-01}, {store_id: 3, town: Ulm}]
  fact_sale: [{sale_id: 1, day: 2026-01-05, third: 0.333333333333, store_sk: 1, clerk_sk: {grade: 2}}]
  fact_rate: [{code: EUR, rate: 1.1}, {code: GBP}]
  fact_total: [{day: 2026-01-05, total: 1}]
  fact_note: []
`).write("tests/fixtures/2026-02-01.csv", "Store No;town;size\n3;Ulm;2\n").write("landing/notes.csv", "note\nreal\n")
	p.write("starloom.yaml", `name: remote
vars: {bucket: nowhere}
targets:
  prod: {engine: snowflake, catalog: DW, schema: gold, password: "${env.UNSET_PASSWORD}", state_schema: "${env.UNSET_SCHEMA}", s3: {endpoint: "http://127.0.0.1:1"}}
`)
	command := p.command("test")
	command.Dir, command.Env = p.dir, append(command.Env, "TMPDIR="+p.path("landing"))
	if out, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var left []string
	for _, folder := range []string{".", "landing"} {
		entries, err := os.ReadDir(p.path(folder))
		p.must(err)
		for _, entry := range entries {
			left = append(left, entry.Name())
		}
	}
	p.same("the project's files", left, []string{"landing", "model", "starloom.yaml", "tests", "notes.csv"})
	p.write("tests/a.yaml", "expect: {fact_note: [{note: real}]}").exits(cli.ExitFault, "test").says("source notes was empty")
	p.write("tests/a.yaml", "deliver: {stores: [{taken: 2026-01-01}], rates: [{seen: 1.5}]}\nfails: x").exits(cli.ExitFault, "test").
		says("the `from_path` of column taken", "taken comes from the file's path", `column seen: "1.5" does not fit int`)
}

func TestShuffleFindsWhatDependsOnOrder(t *testing.T) {
	p := withScenario(t, scenarioModel, `name: it's corrected
runs:
  - deliver: {orders: [{order_id: 1, amount: 1}]}
  - deliver: {orders: [{order_id: 1, amount: 2}]}
expect: {fact_order: [{order_id: 1}]}
`)
	p.exits(cli.ExitFault, "test", "--shuffle").shows("in another order, fact_order lacks 1 row", "differs in amount", "run 1: orders/run-002.jsonl\n run 2: orders/run-001.jsonl",
		"fact_order has no `sequence`", `starloom test 'it'\''s corrected' --shuffle=1 --seed 1`)
	p.exits(cli.ExitFault, "test", "it's corrected", "--shuffle=1", "--seed", "2").says("the last run fails", "has rows that differ", "--seed 2")
	p.edit("grain:", "sequence: _path\n    grain:").run("test", "--shuffle").says("2 other orders")
	p.exits(cli.ExitUsage, "test", "--seed", "2")
}

func TestShuffleKeepsTheClockOfHistoryThatItDates(t *testing.T) {
	withScenario(t, strings.Replace(scenarioModel, "effective_at: changed_at, ", "", 1), `runs:
  - {now: 2026-02-01, deliver: {customers: [{customer_id: C1, city: Pune}]}}
  - {now: 2026-03-01, deliver: {customers: [{customer_id: C1, city: Goa}]}}
  - deliver: {orders: [{order_id: 1, customer_id: C1, ordered_at: 2026-02-05}, {order_id: 2, customer_id: C1, ordered_at: 2026-03-05}]}
expect: {fact_order: [{order_id: 1, customer_sk.city: Pune}, {order_id: 2, customer_sk.valid_from: 2026-03-01}]}
`).run("test", "--shuffle=4").says("other orders")
}

func TestScenarioAdoptsATableAndHidesPersonalValues(t *testing.T) {
	model := strings.Replace(scenarioModel, "columns: {city: }", "adopt: {table: crm.old, valid_from: since}, columns: {city: {tags: [pii]}}", 1)
	p := withScenario(t, model, `runs:
  - deliver:
      dim_customer: [{customer_id: C1, city: Pune, valid_from: 2025-01-01}]
      orders: [{order_id: 1, customer_id: C1, ordered_at: 2025-06-01}]
  - deliver: {customers: [{customer_id: C1, city: Goa, changed_at: 2026-01-01}]}
expect: {fact_order: [{customer_sk.city: Pune}], dim_customer: [{city: Pune}, {city: Goa}]}
`)
	p.run("test", "--shuffle=2").says("2 other orders")
	p.write("tests/a.yaml", strings.Replace(p.read("tests/a.yaml"), ".city: Pune", ".city: Goa", 1))
	p.exits(cli.ExitFault, "test").says("(personal)", "differs in customer_sk.city").omits("Pune")
}
