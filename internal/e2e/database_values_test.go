package e2e

import (
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/spec"
)

// storedValue is a value in a column of some type, and what a source column of a declared type makes of it.
// `want` is SQL for the warehouse, or refused.
type storedValue struct{ stored, value, declared, want string }

const refused = "refused"

var sqliteValues = []storedValue{
	{"integer", "-9223372036854775808", "bigint", "-9223372036854775808"},
	{"integer", "2147483648", "int", refused},
	{"integer", "'twelve'", "int", refused},
	{"integer", "1.5", "int", refused},
	{"numeric", "0.1", "decimal(9,2)", "0.10"},
	{"real", "0.1 + 0.2", "double", "0.30000000000000004e0"},
	{"real", "0.1 + 0.2", "decimal(9,2)", refused},
	{"real", "1234567890123456768.0", "bigint", "1234567890123456768"},
	{"real", "9e999", "double", "'inf'::double"},
	{"real", "1.7976931348623157e308", "double", "1.7976931348623157e308"},
	{"text", "'12345678901234567890123456.10'", "decimal(38,2)", "12345678901234567890123456.10"},
	{"boolean", "2", "boolean", refused},
	{"boolean", "0", "boolean", "false"},
	{"datetime", "'soon'", "timestamp", refused},
	{"datetime", "1772359200", "timestamp", refused},
	{"datetime", "1772359200", "timestamp, format: epoch_s", "'2026-03-01 10:00:00'"},
	{"timestamp", "'2026-03-01T10:00:00+04:00'", "timestamp", "'2026-03-01 06:00:00'"},
	{"timestamp", "'2026-03-01 10:00:00'", "timestamp", "'2026-03-01 09:00:00'"},
	{"date", "'2026-02-30'", "date", refused},
	{"text", "''", "string", "''"},
	{"text", "NULL", "string", "NULL"},
	{"text", `'"a' || char(0, 9, 13, 10) || '\ é😀 '`, "string", `'"a' || chr(0) || chr(9) || chr(13) || chr(10) || '\ é😀 '`},
	{"text", `'\ff'`, "string", `'\ff'`},
	{"text", "printf('%.*c', 2200000, 'x')", "string", "repeat('x', 2200000)"},
	{"text", "CAST(x'61ff' AS text)", "string", refused},
	{"blob", "x'c3a9'", "string", "'é'"},
	{"blob", "x''", "string", "''"},
}

var postgresValues = []storedValue{
	{"bigint", "9223372036854775807", "bigint", "9223372036854775807"},
	{"numeric", "12345678901234567890123456789012345678", "decimal(38,0)", "12345678901234567890123456789012345678"},
	{"numeric", "1e50 + 0.10", "string", "'1' || repeat('0', 50) || '.10'"},
	{"numeric(60,30)", "1.5", "decimal(9,2)", "1.50"},
	{"numeric", "1.005", "decimal(9,2)", refused},
	{"numeric(9,2)", "'NaN'", "decimal(9,2)", refused},
	{"numeric", "9007199254740993", "double", refused},
	{"money", "1234.56", "decimal(19,4)", "1234.56"},
	{"float8", "0.1::float8 + 0.2", "double", "0.30000000000000004e0"},
	{"float8", "1234567890123456768", "bigint", "1234567890123456768"},
	{"float8", "'5e-324'", "double", "5e-324"},
	{"float8", "'-Infinity'", "double", "'-inf'::double"},
	{"real", "0.1", "decimal(9,2)", "0.10"},
	{"real", "123456792", "int", "123456792"},
	{"boolean", "false", "boolean", "false"},
	{"bit", "B'1'", "boolean", "true"},
	{"bit(3)", "B'010'", "string", "'010'"},
	{"timestamptz", "'2026-03-01 10:00:00.123456+04'", "timestamp", "'2026-03-01 06:00:00.123456'"},
	{"timestamptz", "'1800-01-01 00:00:00+00'", "timestamp", "'1800-01-01'"},
	{"timestamp", "'2026-03-01 10:00:00'", "timestamp", "'2026-03-01 09:00:00'"},
	{"timestamp", "'2026-10-25 02:30:00'", "timestamp", refused},
	{"timestamptz", "'infinity'", "timestamp", refused},
	{"date", "'0044-03-15 BC'", "date", refused},
	{"date", "'2026-03-01'", "date", "'2026-03-01'"},
	{"time", "'24:00'", "string", "'24:00:00'"},
	{"interval", "'1 month 2 hours'", "string", "'1 mon 02:00:00'"},
	{"uuid", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "string", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"},
	{"json", `'{"a":  1.10}'`, "string", `'{"a":  1.10}'`},
	{"jsonb", "'null'", "string", "'null'"},
	{"mood", "'ok'", "string", "'ok'"},
	{"text[]", "ARRAY['a b', NULL]", "string", `'{"a b",NULL}'`},
	{"text", "''", "string", "''"},
	{"text", "NULL", "string", "NULL"},
	{"text", `E'"a\t\r\n\\ é😀 '`, "string", `'"a' || chr(9) || chr(13) || chr(10) || '\ é😀 '`},
	{"bytea", `'\x00c3a9'`, "string", "chr(0) || 'é'"},
	{"bytea", "''", "string", "''"},
	{"bytea", `'\xff'`, "string", refused},
}

var mysqlValues = []storedValue{
	{"bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
	{"bigint unsigned", "9223372036854775808", "bigint", refused},
	{"int unsigned", "4294967295", "bigint", "4294967295"},
	{"decimal(65,30)", "1.5", "decimal(9,2)", "1.50"},
	{"decimal(65,0)", "repeat('9', 65)", "string", "repeat('9', 65)"},
	{"decimal(9,3)", "1.005", "decimal(9,2)", refused},
	{"double", "0.1e0 + 0.2e0", "double", "0.30000000000000004e0"},
	{"float", "1234.567", "decimal(9,3)", "1234.567"},
	{"float", "123456792", "int", "123456792"},
	{"tinyint(1)", "1", "boolean", "true"},
	{"tinyint(1)", "2", "boolean", refused},
	{"tinyint(1)", "-2", "int", "-2"},
	{"bit", "b'0'", "boolean", "false"},
	{"bit(64)", "18446744073709551615", "decimal(20,0)", "18446744073709551615"},
	{"year", "2026", "int", "2026"},
	{"timestamp(6)", "'2026-03-01 10:00:00.123456+04:00'", "timestamp", "'2026-03-01 06:00:00.123456'"},
	{"datetime", "'2026-03-01 10:00:00'", "timestamp", "'2026-03-01 09:00:00'"},
	{"timestamp", "'0000-00-00 00:00:00'", "timestamp", "NULL"},
	{"date", "'0000-00-00'", "date", refused},
	{"date", "'2026-03-00'", "date", refused},
	{"time", "'-838:59:59'", "string", "'-838:59:59'"},
	{"json", `'{"a": [1]}'`, "string", `'{"a": [1]}'`},
	{"enum('x', 'y')", "'y'", "string", "'y'"},
	{"set('x', 'y')", "'y,x'", "string", "'x,y'"},
	{"text", "''", "string", "''"},
	{"text", "NULL", "string", "NULL"},
	{"text", `'"a\0\t\r\n\\ é😀 '`, "string", `'"a' || chr(0) || chr(9) || chr(13) || chr(10) || '\ é😀 '`},
	{"text character set latin1", "'é'", "string", "'é'"},
	{"blob", "x'c3a9'", "string", "'é'"},
	{"binary(2)", "x'61ff'", "string", refused},
}

// A column whose values are all plain takes a shorter way, which must end where the usual one does.
func TestPlainValuesOfADatabaseAreReadAsOthersAre(t *testing.T) {
	t.Parallel()
	values := []storedValue{
		{value: "2026-03-01 10:00:00.1234569+00", declared: "timestamp", want: "2026-03-01 10:00:00.123456"},
		{value: "2026-02-30 10:00:00", declared: "timestamp"},
		{value: "0000-01-01 10:00:00", declared: "timestamp"},
		{value: "2026-03-01 10:00:00+04", declared: "timestamp", want: "2026-03-01 06:00:00"},
		{value: "-007.", declared: "int", want: "-7"},
		{value: "1.5", declared: "int"},
		{value: "1_0", declared: "int"},
		{value: "999.995", declared: "decimal(5,2)"},
		{value: "1000", declared: "decimal(5,2)"},
	}
	for _, other := range []string{"NULL", "''"} {
		var sources, facts, got, want []string
		for i, v := range values {
			sources = append(sources, fmt.Sprintf(`s%d: {connection: app, query: "SELECT 1 AS id, '%s' AS c UNION ALL SELECT 2, %s", bad_rows: quarantine, columns: {id: int, c: %q}}`,
				i, v.value, other, v.declared))
			facts = append(facts, fmt.Sprintf("f%d: {source: s%[1]d, grain: [id], columns: {c: }}", i))
			got, want = append(got, fmt.Sprintf("select %d, max(c::varchar) from f%[1]d", i)), append(want, fmt.Sprint(i, ",", v.want))
		}
		p := newDatabase(t, spec.SQLite).withApp().project(embedded(), "sources: {"+strings.Join(sources, ", ")+"}\nfacts: {"+strings.Join(facts, ", ")+"}")
		p.apply()
		p.expect(strings.Join(got, " union all ")+" order by 1", want...)
	}
}

// Each value has a column and a row of its own, so that one load judges them all.
func TestValuesOfADatabaseAreExactOrRefused(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, d *database) {
		values := map[spec.Driver][]storedValue{spec.SQLite: sqliteValues, spec.Postgres: postgresValues, spec.MySQL: mysqlValues}[d.driver]
		var stored, inserts, declared, kept, outcomes, want []string
		for i, v := range values {
			stored, inserts = append(stored, fmt.Sprintf("c%d %s", i, v.stored)), append(inserts, fmt.Sprintf("INSERT INTO v (id, c%d) VALUES (%[1]d, %s)", i, v.value))
			declared, kept = append(declared, fmt.Sprintf("c%d: {type: %s}", i, quotedDecimal(v.declared))), append(kept, fmt.Sprintf("c%d: ", i))
			outcome := fmt.Sprintf("(select 'as wanted' from starloom_main.quarantine where reason like 'column c%d%%' and content ->> 'id' = '%[1]d')", i)
			if v.want != refused {
				outcome = fmt.Sprintf("(select if(c%d is not distinct from (%s), 'as wanted', c%[1]d::varchar) from f where id = %[1]d)", i, v.want)
			}
			outcomes, want = append(outcomes, fmt.Sprintf("select %d, %s", i, outcome)), append(want, fmt.Sprint(i, ",as wanted"))
		}
		d.exec(d.pick("", "CREATE TYPE mood AS ENUM ('ok');", "") + "CREATE TABLE v (id int, " + strings.Join(stored, ", ") + "); " + strings.Join(inserts, "; "))
		p := d.project(embedded(), fmt.Sprintf(`
sources:
  v: {connection: app, table: v, bad_rows: quarantine, timezone: Europe/Paris, null_values: ["0000-00-00 00:00:00"], columns: {id: int, %s}}
facts:
  f: {source: v, grain: [id], columns: {%s}}`, strings.Join(declared, ", "), strings.Join(kept, ", ")))
		p.apply()
		p.expect(strings.Join(outcomes, " union all ")+" order by 1", want...)
	})
}

func quotedDecimal(declared string) string {
	if strings.HasPrefix(declared, "decimal") {
		return `"` + declared + `"`
	}
	return declared
}

// cursorCase is a cursor's column, its value in the first run, and a higher one that a careless comparison takes for lower.
type cursorCase struct{ stored, declared, settings, first, higher string }

func TestADatabaseLeavesOutNoRowPastTheCursor(t *testing.T) {
	onEachDatabase(t, func(_ *testing.T, d *database) {
		const west = "timezone: America/New_York,"
		cases := []cursorCase{
			{"text", "int", "", "'9'", "'10'"},
			{d.pick("text collate nocase", `text collate "und-x-icu"`, "text"), "string", "", "'B'", "'a'"},
			{"decimal(9,2)", `"decimal(9,2)"`, "", "-1.75", "-1.5"},
			{"bigint", "timestamp, format: epoch_ms", "", "1772359200000", "1772359200001"},
			{"text", "timestamp", "", "'2026-03-02 01:00:00'", "'2026-03-01T23:00:00-05:00'"},
			{"text", `date, format: "%d/%m/%Y"`, "", "'31/01/2026'", "'01/02/2026'"},
			{"date", "date", west, "'2026-03-01'", "'2026-03-01'"},
			{d.pick("datetime", "timestamp", "datetime"), "timestamp", west, "'2026-03-01 22:00:00'", "'2026-03-01 22:00:01'"},
			{d.pick("datetime", "timestamp", "datetime"), "timestamp", west + " ambiguous_times: later,", "'2025-11-02 00:59:00'", "'2025-11-02 01:00:00'"},
			{d.pick("text", "timestamptz", "timestamp"), "timestamp", "timezone: Asia/Tokyo,", "'2026-03-01 10:00:00+00:00'", "'2026-03-01 10:00:01+00:00'"},
		}
		var sources, facts, first, later, counts strings.Builder
		for i, c := range cases {
			fmt.Fprintf(&sources, "\n  s%d: {connection: app, table: t%[1]d, cursor: c, %s columns: {id: int, c: {type: %s}}}", i, c.settings, c.declared)
			fmt.Fprintf(&facts, "\n  f%d: {source: s%[1]d, grain: [id]}", i)
			fmt.Fprintf(&first, "CREATE TABLE t%d (id int, c %s); INSERT INTO t%[1]d VALUES (1, %[3]s);", i, c.stored, c.first)
			fmt.Fprintf(&later, "INSERT INTO t%d VALUES (2, %s), (3, NULL);", i, c.higher)
			fmt.Fprintf(&counts, " union all select %d from f%[1]d having count(*) <> 3", i)
		}
		p := d.exec(first.String()).project(embedded(), "sources:"+sources.String()+"\nfacts:"+facts.String())
		p.apply()
		// A value that is no time is below every cursor, and must not be passed over for that.
		d.exec(later.String() + "INSERT INTO t6 VALUES (4, " + d.pick("'0000-00-00'", "'-infinity'", "'0000-00-00'") + ")")
		p.applyExits(cli.ExitFault).says("does not fit date", "add it to `null_values`")
		p.edit("table: t6,", `table: t6, null_values: ["0000-00-00", "-infinity"],`).apply()
		p.expect("select -1"+counts.String()+" order by 1", "-1", "6")
		p.expect("select count(*) from f6", "4")
	})
}
