package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestAwkwardNamesAndText(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  select: {path: in, columns: {order: string, group: string, höhe: decimal(18,2), from: date}}
dimensions:
  table:
    source: select
    key: [order]
    scd: 2
    effective_at: from
    description: "O'Brien\\"
    columns: {group: {description: "a; -- b {schema} $now"}, höhe: {type: decimal(18,2)}}
    unknown_member: {group: "O'Brien\\ $now {key}"}
facts:
  join: {source: select, grain: [order], event_time: from, lookups: {where: {dimension: table, copy: [group]}}}`)
		p.deliver("in/it's [1]*$now.csv", "order,group,höhe,from", "x'); --,$now,1.5,2026-01-01").apply()
		p.expect(`select "order", "group", höhe from "table" order by 1`, `UNKNOWN,O'Brien\ $now {key},`, "x'); --,$now,1.50")
		p.expect(`select "where", "group" from "join"`, "1,$now")
		if p.run("check"); e.isRemote() {
			return
		}
		p.expect("select comment from duckdb_tables() where table_name = 'table'", `O'Brien\`)
		p.expect("select comment from duckdb_columns() where table_name = 'table' and column_name = 'group'", "a; -- b {schema} $now")
	})
}

// migrations names the folder of the project's one engine.
func (p *project) migrations() string {
	engines, err := os.ReadDir(p.path("ddl"))
	p.must(err)
	return "ddl/" + engines[0].Name()
}

func TestFailedMigrationResumes(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.apply()
		file, first := p.migrations()+"/V002__notes.sql", "create table {catalog}.{schema}.notes as select 'a; -- b' as note;\n"
		p.write(file, first+"insert into nowhere values (1);\n").sales("a", "1=A@1")
		p.applyExits(cli.ExitFault).says(file + ":2: statement 2 failed")
		p.expect("select count(*) from fact_sale", "0")
		p.run("migrate", "status").says("stopped after statement 1 of 2")

		p.write(file, first+"insert into notes values ('c');\n").apply()
		p.run("query", "--format", "csv", "select note from notes order by 1").says("\na; -- b\nc\n")
		p.write(file, first).applyExits(cli.ExitFault).says(file + " differs")
		p.must(os.Remove(p.path(file)))
		p.applyExits(cli.ExitFault).says(file + " was applied")
	})
}

func TestHistorySurvivesModelChangesWithoutItsFiles(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.items("a", "red@1#7", "blue@3#7", "B=x@1").sales("a", "1=A@2").apply()
		p.must(os.RemoveAll(p.path("items")))

		p.edit("columns: {color: }", "columns: {color: , seq: }").apply().says("/V002__")
		p.items("b", "blue@5", "B=x@5#1").apply()
		p.history("A red 1-3", "A blue 3-", "B x 1-5", "B x 5-")

		p.edit("{color: , seq: }", "{shade: {from: color}, seq: }").edit("copy: [color]", "copy: [shade, seq]")
		p.applyExits(cli.ExitFault).says("drop dim_item.color", "renamed_from")
		p.edit("from: color", "from: color, renamed_from: color").items("c", "green@2#4").apply()
		p.expect("select shade from dim_item where item = 'A' order by valid_from", "red", "green", "blue")
		p.expect("select shade, seq from fact_sale", "green,4")
		p.run("check")
	})
}

func TestDestructiveAndImpossibleChanges(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.sales("a", "1=A@1").apply()
	p.edit(", columns: {amount: }", "").exits(cli.ExitFault, "migrate", "new").says("drop fact_sale.amount", "--allow-destructive")
	p.exits(cli.ExitFault, "reconcile").says("behind the model")
	p.run("migrate", "new", "no amount", "--allow-destructive").says("V002__no_amount.sql")
	p.run("migrate", "up").says("applied")
	p.exits(cli.ExitFault, "query", "select amount from fact_sale")
	p.edit("grain: [sale]", "grain: [sale], schema: moved").applyExits(cli.ExitFault).says("fact_sale would move to another schema")
}

func TestDriftAndFileFaultsAreListedTogether(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.apply()
		p.sql("alter table fact_sale drop column color", "alter table fact_sale drop column amount", "alter table fact_sale add column amount string")
		p.items("a", "red@1").deliver("sales/a.csv", "sale,item,at,amont,op", "1,A,2026-01-01,1,")
		p.applyExits(cli.ExitFault).says("lacks the column color", "has amount as VARCHAR", `sales/a.csv:1: column amount is missing; if it is "amont"`, "column seq is missing")
		p.history("A red 1-")
	})
}

func TestTargetsAndSchemas(t *testing.T) {
	t.Parallel()
	p := shop{dimension: changes + ", schema: shared"}.open(t, embedded()).edit("path: sales", `path: "${sales}"`)
	p.write("starloom.yaml", `
name: test
default_target: dev
vars: {sales: sales}
targets:
  dev: {engine: duckdb, path: dev.duckdb}
  prod: {engine: duckdb, path: data/gold.duckdb, schema: gold, memory_limit: 1GB, threads: 1, vars: {sales: sales/prod.csv}}`)
	p.items("a", "red@1").sales("prod", "1=A@1").sales("other", "2=A@1").apply()
	p.links("1 red", "2 red")
	p.apply("--target", "prod").omits("wrote")
	p.run("query", "--target", "prod", "--format", "csv", "select count(*) as n from gold.fact_sale join shared.dim_item using (item_sk)").says("n\n1\n")
	p.exits(cli.ExitUsage, "apply", "--target", "prd").says(`did you mean "prod"`)
}

func TestTableThatReadsAnother(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, shop{}.yaml()).write("model/totals.yaml", `
sources: {totals: {query: "select color, sum(amount) as total from fact_sale group by 1", columns: {color: string, total: bigint}}}
facts: {fact_total: {source: totals, grain: [color], columns: {total: }}}`)
		p.items("a", "red@1").sales("a", "1=A@1", "2=A@1").apply()
		p.expect("select color, total from fact_total", "red,20")
	})
}

func TestTwoBranchesThatTookOneNumber(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.run("migrate", "new")
	p.edit("{amount: }", "{amount: , op: }").run("migrate", "new", "ours")
	p.write("ddl/duckdb/V002__theirs.sql", "select 1;").exits(cli.ExitFault, "validate").says("SL401", "V002__ours.sql and ddl/duckdb/V002__theirs.sql")
	p.must(os.Remove(p.path("ddl/duckdb/V002__theirs.sql")))
	p.must(os.Remove(p.path("ddl/duckdb/V002__ours.sql")))
	p.exits(cli.ExitFault, "validate").says("migration 2, whose file is gone")
}
