package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"starloom/cmd/starloom/cli"
)

// oneColumn has a source in the folder `in`, whose column v is stored as it is read.
func oneColumn(t *testing.T, format, column, settings string) *project {
	return newProject(t, embedded(), fmt.Sprintf(`
sources:
  s:
    path: in
    format: %s
    %s
    columns: {id: int, v: %s}
facts: {f: {source: s, grain: [id], columns: {v: }}}`, format, settings, column))
}

const storedValues = "select v from f order by id"

// Each case is refused, and then does what the message says, with the message's own words where it has any to copy.
func TestAdviceOnValuesWorksIfFollowed(t *testing.T) {
	t.Parallel()
	const named = `{type: timestamp, format: "%Y-%m-%d %H:%M %Z"}`
	set := func(setting string) func(*project, string) {
		return func(p *project, _ string) { p.edit("path: in", "path: in\n    "+setting) }
	}
	declare := func(from, to string) func(*project, string) {
		return func(p *project, _ string) { p.edit("v: "+from, "v: "+to) }
	}
	takeFormat := func(p *project, message string) {
		p.edit("v: timestamp", "v: {type: timestamp, format: "+found(`such as (".*")`, message)[0]+"}")
	}
	takeSQL := func(p *project, message string) {
		p.edit(`v: "decimal(9,2)"`, "v: string").edit("{v: }", `{v: {type: "decimal(9,2)", `+found("`(sql: .*)`", message)[0]+"}}")
	}
	for _, c := range []struct {
		column, settings, written, says string
		follow                          func(p *project, message string)
		want                            string
	}{
		{"timestamp", "", "1772359200123", "epoch_ms (13)", declare("timestamp", "{type: timestamp, format: epoch_ms}"), "2026-03-01 10:00:00.123"},
		{"date", "", "0000-00-00", "add it to `null_values`", set("null_values: [0000-00-00]"), ""},
		{"int", "", "n/a", "`null_values`", set("null_values: [n/a]"), ""},
		{"timestamp", "", "02/03/2026 10:00:00", "set `format` on the column", takeFormat, "2026-03-02 10:00:00"},
		{"date", "", "2026-03-02 10:00", "declare a timestamp", declare("date", "timestamp"), "2026-03-02 10:00:00"},
		{`"decimal(9,2)"`, "", "-$1,212.50", "currency sign", takeSQL, "-1212.50"},
		{`"decimal(9,2)"`, "", "1.212,50 €", "currency sign", takeSQL, "1212.50"},
		{`"decimal(9,2)"`, "", "12.505", "widen the type", declare(`"decimal(9,2)"`, `"decimal(10,3)"`), "12.505"},
		{"int", "", "1,200", "`thousands_separator`", set(`thousands_separator: ","`), "1200"},
		{"double", "", "9007199254740993", "declare a decimal", func(p *project, _ string) {
			p.edit("double", `"decimal(20,0)"`).run("migrate", "new", "--allow-destructive")
		}, "9007199254740993"},
		{"bigint", "", "1.23457E+11", "export it again", func(p *project, _ string) { p.deliver("in/a.csv", "id,v", "1,123456789012") }, "123456789012"},
		{"timestamp", "timezone: Europe/Paris", "2026-10-25 02:30", "set `ambiguous_times`", set("ambiguous_times: earlier"), "2026-10-25 00:30:00"},
		{"timestamp", "timezone: Europe/Paris", "2026-03-29 02:30", "Europe/Paris skipped it", func(p *project, _ string) { p.edit("Europe/Paris", "UTC") }, "2026-03-29 02:30:00"},
		{named, "", "2026-07-01 10:00 BST", "such as Europe/London", set("timezone: Europe/London"), "2026-07-01 09:00:00"},
		{named, "", "2026-10-25 02:30 Europe/Paris", "set `ambiguous_times`", set("ambiguous_times: later"), "2026-10-25 01:30:00"},
	} {
		t.Run(c.written, func(t *testing.T) {
			t.Parallel()
			p := oneColumn(t, "csv", c.column, c.settings).deliver("in/a.csv", "id,v", `1,"`+c.written+`"`)
			c.follow(p, p.applyExits(cli.ExitFault).says(`in/a.csv:2: column v: "`+c.written+`" does not fit`, c.says).String())
			p.apply()
			p.expect("select id, v from f", "1,"+c.want)
		})
	}
}

func TestMisspeltSettingsOfValues(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources: {s: {path: in, columns: {id: int, a: {type: timestamp, format: epoch_millis}, b: {type: date, format: "%F"}}}}
dimensions: {dim_c: {source: s, key: [id], scd: "1"}}`)
	p.exits(cli.ExitFault, "validate").says("write 1 without quotes", "use one of: epoch_s, epoch_ms", `no code "%F"`)
	p.edit(`"1"`, "1").edit("epoch_millis", "epoch_ms").edit("%F", "%Y-%m-%d").run("validate")
}

func TestEpochsInATableAndAsItsCursor(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {s: {query: select * from raw, cursor: seen, columns: {id: int, seen: timestamp}}}
facts: {fact_row: {source: s, grain: [id], columns: {seen: }}}`)
		p.sql("create table raw (id int, seen bigint)", "insert into raw values (1, -1), (2, 1000000000123)")
		p.applyExits(cli.ExitFault).says("but is declared as timestamp", "epoch_ms (13)")
		p.edit("seen: timestamp", "seen: {type: timestamp, format: epoch_ms}").apply()
		p.sql("insert into raw values (3, 1000000000122), (4, 1000000000124)")
		p.apply()
		p.expect("select id, seen from fact_row order by 1", "1,1969-12-31 23:59:59.999", "2,2001-09-09 01:46:40.123", "4,2001-09-09 01:46:40.124")
	})
}

func TestAnEditToAmbiguousTimesIsReported(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "csv", "timestamp", "timezone: Europe/Paris\n    ambiguous_times: earlier").deliver("in/a.csv", "id,v", "1,2025-10-26 02:30")
	p.apply()
	p.edit("earlier", "later").apply().says("ambiguous_times")
	p.apply("--reload", "--yes")
	p.expect(storedValues, "2025-10-26 01:30:00")
}

func TestTextStoredAsBinary(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "parquet", "string", "").parquet("in/a.parquet", `from (values (1, encode('Zoë\x41')), (2, null)) t (id, v)`)
	p.apply()
	p.expect("select id, v from f order by id", `1,Zoë\x41`, "2,")
	p.parquet("in/b.parquet", `select 3 as id, '\xFF'::blob as v`)
	p.applyExits(cli.ExitFault).says("in/b.parquet, row 1: column v holds bytes that are not UTF-8 text")
}

func TestADraftKeepsBinaryOnlyIfItIsText(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "").parquet("shops/a.parquet", `select 1 as shop_id, encode('Köln') as town, '\xFF\xD8'::blob as photo`)
	p.run("import", p.path("shops")).says(`left out "photo"`)
	p.apply()
	p.expect("select town from dim_shop where shop_id = 1", "Köln")
}

func TestErasureFindsAKeyStoredAsBinary(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources: {s: {path: in, format: parquet, bad_rows: quarantine, columns: {person: string, name: string, age: int}}}
dimensions: {dim_person: {source: s, key: [person], columns: {name: {tags: [pii]}, age: }}}`)
	p.parquet("in/a.parquet", "select encode('Zoë') as person, encode('Secret') as name, unnest([1, 1.5]) as age").apply()
	const kept = "select count(*) from quarantine where content like '%Secret%'"
	p.expect(kept, "1")
	p.run("erase", "dim_person", "--key", "person=Zoë", "--yes")
	p.expect(kept, "0")
}

// Pandas makes a column of integers into doubles if any is missing.
func TestNaNForAMissingInteger(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "parquet", "bigint", "").parquet("in/a.parquet", "from (values (1, 7::double), (2, 'nan'::double)) t (id, v)")
	p.applyExits(cli.ExitFault).says(`row 2: column v: "nan" does not fit bigint`, "`null_values`")
	p.edit("path: in", "path: in\n    null_values: [nan]").apply()
	p.expect("select id, v from f order by id", "1,7", "2,")
}

func TestNumbersStoredAsText(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "parquet", "bigint", "").parquet("in/a.parquet", "select 1 as id, '1.50e3' as v")
	p.applyExits(cli.ExitFault).says("declare it as string, and give the table's column that type")
	p.edit("v: bigint", "v: string").edit("{v: }", "{v: bigint}").apply()
	p.expect(storedValues, "1500")
}

func TestAQueryMayGiveABareNull(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "csv", "timestamp", "").edit("path: in\n    format: csv", "query: select 1 as id, null as v")
	p.apply()
	p.expect("select id, v from f", "1,")
}

func TestNanosecondsInATable(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "csv", "timestamp", "timezone: Asia/Tokyo").edit("path: in\n    format: csv", "table: raw")
	p.sql("create table raw as select 1 as id, '2026-03-01 23:59:59.999999999+00'::timestamptz_ns as v")
	p.apply()
	p.expect(storedValues, "2026-03-01 23:59:59.999999")
}

// The embedded engine cannot write such a decimal, so the file is made by hand.
func TestParquetDecimalOfMoreThan38Digits(t *testing.T) {
	t.Parallel()
	p := oneColumn(t, "parquet", `"decimal(38,2)"`, "").write("in/a.parquet", "")
	const length = 21
	amount := schema.MustPrimitive(schema.NewPrimitiveNodeLogical("v", parquet.Repetitions.Required, schema.NewDecimalLogicalType(50, 2), parquet.Types.FixedLenByteArray, length, -1))
	root := schema.MustGroup(schema.NewGroupNode("root", parquet.Repetitions.Required, schema.FieldList{schema.NewInt32Node("id", parquet.Repetitions.Required, -1), amount}, -1))
	out, err := os.Create(p.path("in/a.parquet"))
	p.must(err)
	writer := file.NewParquetWriter(out, root)
	group, err := writer.AppendRowGroupChecked()
	p.must(err)
	column, err := group.NextColumn()
	p.must(err)
	_, err = column.(*file.Int32ColumnChunkWriter).WriteBatch([]int32{1}, nil, nil)
	p.must(err)
	column, err = group.NextColumn()
	p.must(err)
	_, err = column.(*file.FixedLenByteArrayColumnChunkWriter).WriteBatch([]parquet.FixedLenByteArray{[]byte(strings.Repeat("\x00", length-1) + "\x7d")}, nil, nil)
	p.must(err)
	p.must(writer.Close())

	p.applyExits(cli.ExitFault).says("column v has type DECIMAL(50,2)", "can only be declared as double")
	p.edit(`"decimal(38,2)"`, "double").run("migrate", "new", "--allow-destructive")
	p.apply()
	p.expect(storedValues, "1.25")
}
