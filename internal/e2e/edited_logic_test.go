package e2e

import (
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

// migrated writes the migration that an edit needs, whatever it costs.
func (p *project) migrated() *project {
	p.t.Helper()
	p.run("migrate", "new", "--allow-destructive")
	return p
}

// matchesAFreshLoad requires a query to give what it does in an empty warehouse that loads the same files.
func (p *project) matchesAFreshLoad(t *testing.T, sql string) {
	t.Helper()
	fresh := copyOf(t, embedded(), p.dir).write("starloom.yaml", embedded().settings(t))
	fresh.must(os.RemoveAll(fresh.path(".starloom")))
	fresh.must(os.RemoveAll(fresh.path("ddl")))
	fresh.apply()
	p.same("the rows, beside those of a fresh load", p.rows(sql), fresh.rows(sql))
}

const readingsModel = `
sources:
  readings:
    path: in
    columns:
      id: int
      meter: string
      note: {type: string}
      other: {type: string}
      level: {type: string}
      on: {type: date, format: "%d/%m/%Y"}
      site: {type: string, from_path: '(\w+)-'}
facts:
  fact_reading:
    source: readings
    grain: [id]
    columns: {note: , level: {type: "decimal(9,3)"}, on: , site: , tenth: {type: "decimal(9,1)", sql: id / 4}}
`

func readingsProject(t *testing.T, model string) *project {
	const header = "id,meter,note,other,level,on"
	p := newProject(t, embedded(), model)
	return p.deliver("in/north-a.csv", header, "1,M,NA,x,1.250,01/02/2026", "2,M,café,y,2.500,03/04/2026").deliver("in/south-b.csv", header, "3,M,gone,z,3.000,05/06/2026")
}

func TestEditsAreReportedUntilAReload(t *testing.T) {
	t.Parallel()
	const rows = `select name, value from (unpivot (select columns(*)::varchar from fact_reading) on columns(* exclude (id)))
		where not starts_with(name, '_') order by id, name`
	start := readingsProject(t, readingsModel)
	start.apply()
	for name, edit := range map[string]struct{ from, to, says string }{
		"header":       {"note: {type: string}", "note: {type: string, from: meter}", "note"},
		"from":         {"{note: ,", "{note: {from: other},", "note"},
		"from_path":    {`(\w+)-`, `-(\w+)`, "site"},
		"format":       {"%d/%m", "%m/%d", "on"},
		"scale":        {"decimal(9,1)", "decimal(10,2)", "tenth"},
		"null_values":  {"path: in", "path: in\n    null_values: [NA]", "null_values"},
		"encoding":     {"path: in", "path: in\n    encoding: windows-1252", "encoding"},
		"separators":   {"path: in", "path: in\n    decimal_separator: ','\n    thousands_separator: '.'", "decimal_separator, thousands_separator"},
		"deleted_when": {"grain:", "deleted_when: note = 'gone'\n    grain:", "deleted_when"},
		"new column":   {"{note: ,", "{note: , other: ,", "other"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := copyOf(t, embedded(), start.dir).edit(edit.from, edit.to)
			p.run("plan").says("older logic for " + edit.says + " computed")
			p.migrated().apply().says("older logic for " + edit.says + " computed 3 stored rows")
			p.apply("--reload", "--yes").omits("older logic")
			p.matchesAFreshLoad(t, rows)
		})
	}
}

func TestEditsThatChangeNoRowAreNotReported(t *testing.T) {
	t.Parallel()
	p := readingsProject(t, strings.Replace(readingsModel, "{note: ,", "{note: {check: note <> ''},", 1))
	p.apply()
	for _, edit := range [][2]string{
		{"{check: note <> ''}", ""},
		{"decimal(9,1)", "decimal(12,1)"},
		{"note: {type: string}", "note: {type: string, optional: true, from: Note}"},
		{"path: in", "path: in/*.csv\n    timezone: UTC\n    bad_rows: quarantine"},
		{"{note: ,", "{remark: {from: note, renamed_from: note},"},
		{"on: ,", "on: , loud: {type: string, sql: upper(site)}, meter: {backfill: \"'old'\"},"},
		{"bad_rows: quarantine\n    columns:\n      id: int", "columns:\n      id: bigint"},
		{"  fact_reading:", "  fact_level:\n    renamed_from: fact_reading"},
	} {
		p.edit(edit[0], edit[1]).run("plan").omits("older logic")
		p.apply().omits("older logic")
	}
	p.must(os.RemoveAll(p.path("in")))
	p.apply().omits("older logic")
}

func TestAColumnIsWatchedWheneverItWasAdded(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		p.sales("a", "1=A@2").apply()
		p.edit("{amount: }", "{amount: , gross: {type: int, sql: amount * 2}}").apply().omits("older logic")
		p.edit("gross: {type: int, sql: amount * 2", "total: {renamed_from: gross, type: int, sql: amount * 3").apply().says("older logic for total")
		p.apply("--keep-old-rows").omits("older logic")

		p.edit("{amount: , ", "{").migrated().apply().omits("older logic")
		p.edit("{total:", "{amount: , total:").apply().says("older logic for amount computed 1 stored row")
		p.apply("--reload", "--yes").omits("older logic")
		p.expect("select amount, total from fact_sale", "10,30")
	})
}

func TestEditsToWhatMakesARowBad(t *testing.T) {
	t.Parallel()
	const sales = "select sale from fact_sale order by 1"
	p := shop{sales: "bad_rows: quarantine"}.open(t, embedded()).edit("op: string, seq: int}, bad", "op: {type: string, optional: true}, seq: int}, bad")
	p.deliver("sales/a.csv", saleHeader, "1,A,2026-01-01,5,,", "2,A,2026-01-01,-1,,").deliver("sales/b.csv", saleHeader, "3,A,2026-01-01,-1,,").apply()
	p.edit("{amount: }", "{amount: {check: amount > 0}}").apply().says("older logic for `check` on amount")
	p.apply("--reload", "--yes").omits("older logic")
	p.expect(sales, "1")

	p.edit("{check: amount > 0}", "").apply().says("older logic for bad_rows computed 1 stored row from 2 deliveries")
	p.apply("--reload", "--yes").omits("older logic")
	p.expect(sales, "1", "2", "3")
	p.edit(", optional: true", "").apply().says("older logic for `optional` on op")
}

func TestAnotherSourceIsReported(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.sales("a", "1=A@2").apply()
	p.edit("path: sales", "path: orders").deliver("orders/b.csv", saleHeader, "2,A,2026-01-01,5,,").apply().says("older logic for path computed 1 stored row")
	p.apply("--keep-old-rows").omits("older logic")
}

func TestHistoryFromATableIsReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources: {people: {table: staff, columns: {id: int, city: string}}}
dimensions: {dim_person: {source: people, key: [id], scd: 2, columns: {city: }}}
facts: {fact_person: {source: people, grain: [id], columns: {city: }}}`)
	p.sql("create table staff as select 1 as id, 'Pune' as city")
	p.apply()
	p.model(strings.ReplaceAll(p.read("model/model.yaml"), "{city: }", "{city: {type: string, sql: upper(city)}}"))
	p.apply().says("dim_person: older logic for city").omits("fact_person: older")
	p.expect("select city from fact_person", "PUNE")
	p.apply("--reload", "--yes").omits("older logic")
}

func TestEarlierFormatsAreNotOutdatedUntilEdited(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.items("a", "red@1").sales("a", "1=A@2").apply()
	// This is all that format 2 recorded of a table without `sql`, and it lacks the columns that were added later.
	p.sql("update starloom_main.deliveries set logic = ':timezone=0 :deleted_when=0 :query=0 item=0 color=0 sale=0'")
	p.run("plan").omits("older logic")
	edited := copyOf(t, embedded(), p.dir).edit("{color: }", "{color: {type: string, sql: upper(color)}}").edit("grain:", "sequence: seq, grain:")
	edited.applyExits(cli.ExitFault).says("older logic for color", "`sequence` has changed")

	p.apply().omits("older logic")
	p.edit("{amount: }", "{amount: {from: seq}}").apply().says("older logic for amount")
}

func TestDeletesThatAreNowRowsAreReported(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "sources: {s: {path: s, columns: {id: int, op: string}}}\nfacts: {fact_row: {source: s, grain: [id], deleted_when: op = 'D'}}")
	p.deliver("s/a.csv", "id,op", "1,D").apply()
	p.edit(", deleted_when: op = 'D'", "").migrated().apply().says("older logic for deleted_when")
	p.apply("--reload", "--yes").omits("older logic")
	p.expect("select id from fact_row", "1")
}
