package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func emptyFolder(t *testing.T) *project {
	t.Parallel()
	return &project{t: t, testEngine: embedded(), dir: t.TempDir()}
}

func scripts(name string) string {
	path, _ := filepath.Abs("testdata/import/" + name)
	return path
}

func TestImportOfAStarFromScripts(t *testing.T) {
	p := emptyFolder(t)
	p.run("import", scripts("rentals")).says("V10__access.sql:6: skipped `CREATE VIEW {catalog}.mart.long_rides`", "V9__unknown_members.sql:4: skipped",
		"guessed the key badge from its comment", "RLIKE '^R'): DuckDB cannot run it").omits("B-SECRET")
	p.holds("starloom.yaml", "schema: mart").holds("model/grants.yaml", "city planners: [dim_dock, fact_ride_leg]").
		holds("model/dim_rider.yaml", "# guessed type 2 from", "rider_name: {tags: [pii]}\n      tariff: {description: Day or year}", "on the rider's card").
		holds("model/fact_ride_leg.yaml", "grain: [ride_id, leg]", "cluster_by: [ride_date]", "minutes: {required: true, check: minutes > 0}")
	p.deliver("landing/rider/1.csv", "badge,rider_name,tariff,district,changed_at", "B1,Ana,day,North,2026-01-01", "B1,Ana,day,South,2026-02-01").
		deliver("landing/dock/1.csv", "dock_id,street", "1,Quay", "2,Mill").
		deliver("landing/ride_leg/1.csv", "ride_id,leg,ride_date,minutes,charge,badge,start_dock_id,end_dock_id",
			"R1,1,2026-01-15,9,1.50,B1,1,2", "R2,1,2026-02-15,9,1.50,B1,2,1", "R3,1,2026-02-15,9,1.50,B9,2,2").apply()
	p.expect(`select ride_id, rider_name, district, s.street, e.street from fact_ride_leg join dim_rider using (rider_sk)
		join dim_dock s on s.dock_sk = start_dock_sk join dim_dock e on e.dock_sk = end_dock_sk order by 1`,
		"R1,Ana,North,Quay,Mill", "R2,Ana,South,Mill,Quay", "R3,A guest,Unknown,Mill,Mill")
}

func TestImportOfOtherDialects(t *testing.T) {
	p := emptyFolder(t)
	p.run("import", scripts("dialects")).says("skipped `SET ANSI_NULLS ON`", "skipped `CREATE FUNCTION public.f`", `left out: floor_plan DEFAULT 'C:\'`).omits("not_a_table")
	p.holds("model/DimGuest.yaml", "key: [GuestAlternateKey]", "surrogate_key: GuestKey", "scd: 2", "home_town: string").
		holds("model/FactStay.yaml", "grain: [StayNumber]", "Bill: decimal(19,4)", "check: Bill>=(0)", "GuestKey:\n        dimension: DimGuest").
		holds("model/dim_date.yaml", "key: [day]", "{description: Monday's first, tags: [grade=open]}", "description: The calendar").
		holds("model/fct_occupancy.yaml", "grain: [night]", "beds: bigint", "rate: decimal(9,2)", "night_sk:\n        dimension: dim_date\n        key: [night]").
		holds("model/entities.yaml", "Cleaned: timestamp", "the guest's half", "Order: {type: bigint, required: true}", "Is Hot: {type: boolean, required: true}",
			"Key: {type: string, description: On the till}", "{parent: Room, child: Repair, optional: true, key: [Room Id]}").
		holds("model/grants.yaml", "MANAGERS: [room, repair, dim_date, fct_occupancy]")
	p.migrate().differs(nil)
}

func TestImportOfBadScripts(t *testing.T) {
	p := emptyFolder(t)
	for script, message := range map[string]string{
		"create table a (x int);\ncreate table b (x int comment 'open);": "in.sql:2: a quote or comment is never closed",
		"\n\ncreate table a (x decimal(9,2);":                            "in.sql:3: the parentheses of `create table a` do not match",
		"create table a as select 1":                                     "it declares no columns",
		"-- fine\n-- caf\xe9":                                            "in.sql:2: the text is not UTF-8",
	} {
		p.write("in.sql", script).exits(cli.ExitFault, "import", "in.sql").says(message)
	}
	p.exits(cli.ExitUsage, "import", "absent.sql").says("there is no file or folder")
	if entries, _ := os.ReadDir(p.dir); len(entries) != 1 {
		t.Fatalf("a failed import left %v", entries)
	}
	p.write("in.sql", "create table t (x int comment 'caf\xe9')").run("import", "in.sql", "--encoding", "windows-1252", "--out", "-").says("café")
	p.write("in.sql", "\ufeffcreate\u00a0table t (x int comment '${env.HOME}\r\n# y: z') tblproperties ('token' = 'hunter2')\r\n").run("import", "in.sql").omits("hunter2")
	p.migrate().expect("select comment = '${env.HOME}' || chr(10) || '# y: z' from duckdb_columns() where column_name = 'x'", "true")
}

func TestImportOfSamplesThatThenLoad(t *testing.T) {
	p := emptyFolder(t).
		deliver("landing/orders/day=2026-03-01/a.csv", "Orders of the day", "", "Order ID,Line,Agent,Unit Price ($),Amount,Paid?,Placed,Due,Weight,2nd,rowid",
			"A,1,007,12.50,12,yes,2026-03-01T10:00:00+02:00,25/03/2026,NA,1e3,x", "A,2,12,0.1,3,no,2026-03-01 10:00,01/04/2026,2.5,2.5,y").
		deliver("landing/orders/day=2026-03-02/b.csv", "order id;line;agent;unit price ($);amount;paid?;placed;due;weight;2nd;rowid;Note", "B;1;3;1;1;no;;;;;z;late").
		deliver("landing/events/1.jsonl", `{"eventId": 1, "code": "12", "price": 9.9, "ok": true, "at": "2026-01-02", "more": {"a": [1]}}`, `{"eventId": 2, "price": null}`).
		parquet("landing/stock/1.parquet", "select 1::int as sku_id, 1.25::double as price, 0.5::double as ratio, [1] as nested, '007' as bin, now() as counted")
	p.run("import", "landing").says(`"Agent" stays a string, to keep its leading zeros`, `left out "nested"`, "these stand for NULL: NA")
	p.holds("model/orders.yaml", "path: landing/orders", "order_id: string", "line: bigint", `unit_price: {type: 'decimal(18,2)', from: Unit Price ($)}`, "amount: decimal(18,2)",
		"paid: {type: boolean, from: 'Paid?'}", "due: {type: date, format: '%d/%m/%Y'}", "column_2nd: {type: double, from: 2nd}", "note: {type: string, optional: true}", "grain: [order_id, line]").
		holds("model/events.yaml", "event_id: {type: bigint, from: eventId}", "code: string", "price: decimal(18,2)", "ok: boolean", "at: date").
		holds("model/stock.yaml", "sku_id: int", "price: decimal(18,2)", "ratio: double", "bin: string", "counted: timestamp").apply()
	p.expect("select agent, unit_price, placed, due, weight, day, note from fact_order order by order_id, line",
		"007,12.50,2026-03-01 08:00:00,2026-03-25,,2026-03-01,", "12,0.10,2026-03-01 10:00:00,2026-04-01,2.50,2026-03-01,", "3,1.00,,,,2026-03-02,late")
	p.expect("select code, price, length(more_a) from fact_event order by event_id", "12,9.90,3", ",,")
	p.expect("select price, bin from fact_stock", "1.25,007")
}

func TestImportOfSamplesGuessesNothingThatLosesData(t *testing.T) {
	p := emptyFolder(t)
	draft := func(lines ...string) outcome {
		return p.deliver("s.csv", lines...).run("import", "s.csv", "--out", "-")
	}
	draft("id,day", "1,01/02/2026").says("day: string", "days and months cannot be told apart")
	draft("country,size", "NA,NA", "FR,3").says("size: string").omits("null_values:")
	draft("id;sum", "1;1.200,50", "2;3,5").says("decimal_separator: ','", "sum: decimal(18,2)")
	draft("id,zip,sex", "12345678901234567890,12345,F").says("id: string", "zip: string", "sex: string")
	draft(append(append([]string{"id,n"}, strings.Fields(strings.Repeat("1,2 ", 30000))...), "2,two")...).says("n: string", "1 of its 2 different values")
	p.deliver("s.csv", "id,n", "1,2", "3", "4,5").exits(cli.ExitFault, "import", "s.csv").says("s.csv:3: the row has 1 values")
	p.deliver("s.csv", "1,2.5", "2,3.5").exits(cli.ExitFault, "import", "s.csv").says("needs a line that names its columns")
	p.deliver("mixed/a.csv", "a,b", "1,2").deliver("mixed/b.csv", "c,d", "1,2").exits(cli.ExitFault, "import", "mixed").says("other columns than mixed/a.csv")

	// Beside a model, a sample adds only a source.
	p.write("starloom.yaml", "name: shop").model(shop{}.yaml()).deliver("sales_1.csv", "id", "1").deliver("sales_2.csv", "id", "2")
	p.run("import", "sales_1.csv", "sales_2.csv").omits("fact")
	p.holds("model/sales_2.yaml", "path: sales_*.csv")
}
