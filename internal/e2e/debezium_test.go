package e2e

import (
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

// walEvent is a change to public.items in PostgreSQL, some seconds into 1 March 2026.
func walEvent(op string, second, lsn int, row string) string {
	sides := `"before":null,"after":` + row
	if op == "d" {
		sides = `"before":` + row + `,"after":null`
	}
	return fmt.Sprintf(`{%s,"source":{"connector":"postgresql","name":"app","ts_ms":%d,"snapshot":"%t","db":"shop","sequence":"[null,\"%d\"]",`+
		`"schema":"public","table":"items","txId":7,"lsn":%[4]d,"xmin":null},"op":"%s","ts_ms":1772400000000,"transaction":null}`,
		sides, 1772323200000+second*1000, op == "r", lsn, op)
}

// binlogEvent is the same for MySQL.
func binlogEvent(op string, second int, file string, offset, rowNumber int, row string) string {
	place := fmt.Sprintf(`"table":"items","server_id":1,"gtid":null,"file":"%s","pos":%d,"row":%d}`, file, offset, rowNumber)
	return strings.NewReplacer("postgresql", "mysql", `"[null,\"0\"]"`, "null", `"schema":"public","table":"items","txId":7,"lsn":0,"xmin":null}`, place).Replace(walEvent(op, second, 0, row))
}

// wrapped puts an event beside a schema in which the field v is described as given.
func wrapped(described, event string) string {
	row := `"type":"struct","fields":[{"type":"int32","optional":false,"field":"id"},{` + described + `,"optional":true,"field":"v"}],"optional":true`
	return `{"schema":{"type":"struct","fields":[{` + row + `,"field":"before"},{` + row + `,"field":"after"},{"type":"string","field":"op"}]},"payload":` + event + "}"
}

func eventValues(t *testing.T, declared, settings string) *project {
	return jsonValues(t, declared, "envelope: debezium, "+settings)
}

// encoded is a value as Debezium writes it, under a schema or under none, and as it must be stored.
type encoded struct{ described, written, stored string }

func named(name string) string { return `"type":"int64","name":"io.debezium.` + name + `"` }

func scaled(scale int) string {
	return fmt.Sprintf(`"type":"bytes","name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"%d"}`, scale)
}

var encodedByDeclaration = map[string][]encoded{
	"date": {
		{named("time.Date"), "20513", "2026-03-01"}, {"", "-1", "1969-12-31"}, {"", "-719162", "0001-01-01"}, {"", "1.0", "1970-01-02"}, {"", "2932896", "9999-12-31"},
		{named("time.IsoDate"), `"2026-03-01Z"`, "2026-03-01"}, {"", `"2026-03-01Z"`, "2026-03-01"}, {`"type":"string"`, `"2026-03-01"`, "2026-03-01"},
		{named("time.Timestamp"), "1772323200000", "2026-03-01"}, {"", "-2147472692", ""}, {named("time.Date"), "-622191234", ""},
	},
	// The source's zone is an hour ahead. It applies to a time that has none in the database.
	"{type: timestamp, format: epoch_us}": {
		{"", "1772359200123456", "2026-03-01 09:00:00.123456"}, {named("time.Timestamp"), "1772359200123", "2026-03-01 09:00:00.123"},
		{named("time.NanoTimestamp"), "1772359200123456789", "2026-03-01 09:00:00.123456"}, {named("time.MicroTimestamp"), "-1", "1969-12-31 22:59:59.999999"},
		{`"type":"int64","name":"org.apache.kafka.connect.data.Timestamp"`, "1772359200000", "2026-03-01 09:00:00"},
		{named("time.ZonedTimestamp"), `"2026-03-01T10:00:00.5Z"`, "2026-03-01 10:00:00.5"}, {"", `"2026-03-01T10:00:00+05:30"`, "2026-03-01 04:30:00"},
		{named("time.IsoTimestamp"), `"2026-03-01T10:00:00Z"`, "2026-03-01 09:00:00"}, {`"type":"int64"`, "1772359200000000", "2026-03-01 10:00:00"},
		{`"type":"double"`, "1.7723592000000005E15", "2026-03-01 10:00:00"}, {"", "9223372036825200000", ""}, {named("time.ZonedTimestamp"), `"infinity"`, ""},
	},
	`"decimal(38,4)"`: {
		{scaled(2), `"BOI="`, "12.5000"}, {scaled(4), `"/w=="`, "-0.0001"}, {scaled(0), `"AIA="`, "128.0000"}, {scaled(-2), `"gA=="`, "-12800.0000"},
		{scaled(4), `"SztMqFqGxHoJiiI//////w=="`, "9999999999999999999999999999999999.9999"}, {scaled(4), `"tMSzV6V5O4X2dd3AAAAAAQ=="`, "-9999999999999999999999999999999999.9999"},
		{scaled(2), `"1234"`, "-26588.2400"}, {`"type":"string"`, `"1234"`, "1234.0000"}, {scaled(2), "12.50", "12.5000"}, {`"type":"double"`, "1.25E7", "12500000.0000"},
		{named("data.VariableScaleDecimal"), `{"scale":3,"value":"BOI="}`, "1.2500"}, {"", `{"value": "BOI=", "scale": 1}`, "125.0000"},
		{"", `"12.50"`, "12.5000"}, {"", `"-123"`, "-123.0000"}, {"", `"AA=="`, "0.0000"}, {"", "null", ""},
	},
	`{type: "decimal(18,4)", format: base64(2)}`: {{"", `"BOI="`, "12.5000"}, {scaled(3), `"BOI="`, "1.2500"}},
	"{type: bigint, format: digits}":             {{"", `"1234"`, "1234"}, {named("time.MicroTime"), "5", "5"}, {"", "9223372036854775807", "9223372036854775807"}},
	"double":                                     {{"", `"Infinity"`, "inf"}, {"", `"NEGATIVE_INFINITY"`, "-inf"}, {`"type":"string"`, `"NAN"`, "nan"}, {scaled(1), `"AQ=="`, "0.1"}},
	"string": {
		{"", `"BOI="`, "BOI="}, {scaled(2), `"BOI="`, "12.50"}, {named("time.Date"), "20513", "2026-03-01"}, {named("time.Time"), "52200500", "14:30:00.5"},
		{named("time.MicroTime"), "-3020399000000", "-838:59:59"}, {named("time.NanoTime"), "1", "00:00:00.000000001"}, {named("time.ZonedTime"), `"14:30:00Z"`, "14:30:00Z"},
	},
}

func TestDebeziumsEncodingsAreReadExactly(t *testing.T) {
	t.Parallel()
	var model strings.Builder
	p, wanted := newProject(t, embedded(), ""), map[string][]string{}
	for declared, values := range encodedByDeclaration {
		name := fmt.Sprint("v", len(wanted))
		fmt.Fprintf(&model, "---\nsources: {%s: {path: %[1]s.json, envelope: debezium, timezone: Europe/Paris, null_values: infinity, columns: {id: int, v: %s}}}\n"+
			"facts: {%[1]s: {source: %[1]s, grain: id, columns: {v: }}}\n", name, declared)
		var lines []string
		for i, value := range values {
			event := walEvent("c", 0, i, fmt.Sprintf(`{"id":%d,"v":%s}`, i, value.written))
			if value.described != "" {
				event = wrapped(value.described, event)
			}
			lines, wanted[name] = append(lines, event), append(wanted[name], fmt.Sprint(i, ",", value.stored))
		}
		p.deliver(name+".json", lines...)
	}
	p.model(model.String()).apply().omits("ignored")
	for name, rows := range wanted {
		p.expect("select id, v::varchar from "+name+" order by id", rows...)
	}
}

func TestAnEncodingWithTwoReadingsStopsItsBatch(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ declared, written, says, format, stored string }{
		{"timestamp", "1772359200000000", "set `format: epoch_us` if it has 16 digits today", "epoch_us", "2026-03-01 10:00:00"},
		{`"decimal(9,2)"`, `"BOI="`, "set `format: base64(2)` with the scale", "base64(2)", "12.50"},
		{"int", `"1234"`, "or `format: digits` if", "digits", "1234"},
	} {
		p := eventValues(t, "{type: "+c.declared+"}", "bad_rows: quarantine").deliver("in/a.json", "null", walEvent("c", 0, 1, `{"id":1,"v":`+c.written+"}"))
		p.applyExits(cli.ExitFault).says("in/a.json:2: column v", c.says)
		p.edit("{type: "+c.declared, "{format: "+c.format+", type: "+c.declared).apply()
		p.expect("select v from f", c.stored)
	}
}

func TestOnlyMessagesThatChangeNoRowArePassedOver(t *testing.T) {
	t.Parallel()
	schemaChange := func(snapshot bool, ddl string) string {
		return fmt.Sprintf(`{"source":{"name":"app","db":"shop","table":"items","snapshot":"%t"},"ts_ms":1,"databaseName":"shop","ddl":"%s","tableChanges":[]}`, snapshot, ddl)
	}
	p := eventValues(t, "date", "bad_rows: quarantine").deliver("in/only_remarks.json", "null").deliver("in/a.json",
		`{"schema":null,"payload":null}`, `{"ts_ms":1772323200000}`, `{"schema":{"type":"struct"},"payload":{"ts_ms":1}}`,
		`{"status":"BEGIN","id":"571:53195829","event_count":null,"data_collections":null,"ts_ms":1}`,
		`{"source":{"name":"app","db":"shop","schema":"","table":""},"op":"m","message":{"prefix":"a","content":"Yg=="}}`,
		schemaChange(true, "DROP TABLE IF EXISTS items"), schemaChange(false, "ALTER TABLE items DROP COLUMN w"),
		walEvent("c", 0, 1, `{"id":1,"v":1,"w":0}`), walEvent("c", 0, 2, `{"id":2,"v":1}`),
		`{"id":3,"status":"END","ts_ms":1}`, "7", walEvent("x", 0, 3, `{"id":4}`), walEvent("d", 0, 4, "null"), walEvent("u", 0, 5, `"{}"`),
		walEvent("c", 0, 6, `{"id":5,"v":20260301}`), walEvent("u", 0, 7, `{"id":6,"v":"__debezium_unavailable_value"}`),
		strings.Replace(walEvent("c", 0, 8, `{"id":7}`), `"op":"c"`, `"op":"d","op":"c"`, 1), walEvent("c", 0, 9, `{"id":8,"v":-2147472691}`))
	p.apply().says(`does not declare: "w"`)
	p.expect("select id from f order by 1", "1", "2")
	p.expect("select line, reason[:if(line = 17, 30, 40)] from quarantine order by 1", "10,the object is not a Debezium change even", "11,the value is not a JSON object",
		"12,the object is not a Debezium change even", "13,\"the delete has no object under `before`,\"", "14,the event has no object under `after`",
		`15,"column v: ""20260301"" is not a count that"`, `16,"column v is unavailable, which means tha"`, "17,a key of the event is repeated",
		`18,"column v: ""-infinity"" does not fit date;"`)

	// A file of deletes need not have the other columns.
	deleted := walEvent("d", 1, 10, `{"id":1}`)
	for _, truncate := range []string{walEvent("t", 2, 11, "null"), schemaChange(false, "/* by hand */ truncate items")} {
		p.deliver("in/b.json", deleted, truncate).applyExits(cli.ExitFault).says("in/b.json:2: a truncate or drop of table", `items"`)
	}
	p.deliver("in/b.json", deleted).apply()
	p.expect("select id from f", "2")
}

func TestEventsOfSeveralTablesAreNotMerged(t *testing.T) {
	t.Parallel()
	of := func(table, op string, id int) string {
		schema, name, _ := strings.Cut(table, ".")
		return strings.NewReplacer(`"public"`, `"`+schema+`"`, `"items"`, `"`+name+`"`).Replace(walEvent(op, 0, id, fmt.Sprintf(`{"id":%d,"v":"a"}`, id)))
	}
	p := eventValues(t, "string", "bad_rows: quarantine").deliver("in/a.json", of("public.items", "c", 1))
	p.apply()
	p.deliver("in/b.json", "null", of("old.items", "c", 2), of("public.parts", "c", 3))
	p.applyExits(cli.ExitFault).says(`in/b.json:2: this change is to table "app.shop.old.items", but source s also has changes to "app.shop.public.items"`, "`envelope_table`")
	p.edit("bad_rows: quarantine", "envelope_table: items").applyExits(cli.ExitFault).says(`"app.shop.old.items"`)
	p.edit("table: items", "table: public.items").deliver("in/c.json", of("public.parts", "t", 4)).apply().says(`passed over those to "app.shop.old.items"`)
	p.expect("select id from f", "1")
	p.edit("table: public.items", `table: ["*.items"]`).apply("--reload", "--yes")
	p.expect("select id from f order by 1", "1", "2")
}

func TestEachSpellingOfAnUnavailableValueMeansAsBefore(t *testing.T) {
	t.Parallel()
	const word, encoded = `"__debezium_unavailable_value"`, `"X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="`
	listed := func(element func(letter byte) string) string {
		var elements []string
		for _, letter := range []byte(strings.Trim(word, `"`)) {
			elements = append(elements, element(letter))
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	spellings := []string{
		word, encoded, `"5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"`, "[ " + word + " ]", "[" + encoded + "]",
		`["b68a35a7-17ad-35b3-af2a-ae46edb4545a"]`, "{" + word + ": " + word + "}", strconv.Quote("{" + word + ":" + word + "}"),
		listed(func(letter byte) string { return fmt.Sprint(letter) }), listed(func(letter byte) string { return fmt.Sprint(letter, ".0") }),
		listed(func(letter byte) string {
			return `{"scale":0,"value":"` + base64.StdEncoding.EncodeToString([]byte{letter}) + `"}`
		}),
	}
	var creates, updates []string
	for id, spelling := range append(spellings, listed(func(byte) string { return "95" })) {
		creates = append(creates, walEvent("c", 0, 1, fmt.Sprintf(`{"id":%d,"v":"long"}`, id)))
		updates = append(updates, walEvent("u", 1, 2, fmt.Sprintf(`{"id":%d,"v":%s}`, id, spelling)))
	}
	p := eventValues(t, "string", "").deliver("in/updates.json", updates...)
	p.apply()
	p.deliver("in/creates.json", creates...).apply()
	p.expect("select v[:4], count(*) from f group by 1 order by 1", `"[95,",1`, fmt.Sprint("long,", len(spellings)))

	p.deliver("in/new_key.json", walEvent("d", 2, 3, `{"id":0,"v":`+word+"}"), walEvent("c", 2, 3, `{"id":99,"v":`+word+"}"))
	p.applyExits(cli.ExitFault).says("in/new_key.json:2: column v is unavailable in a new row", "write the value into the file")
	p.write("in/new_key.json", strings.ReplaceAll(p.read("in/new_key.json"), word, `"long"`)).apply()
	p.expect("select id, v from f where id in (0, 99)", "99,long")
}

func TestAnEventWithoutAPlaceIsRankedByTimeOnRequest(t *testing.T) {
	t.Parallel()
	p := eventValues(t, "string", "").deliver("in/a.json", binlogEvent("r", 5, "", 0, 0, `{"id":1,"v":"b"}`), binlogEvent("c", 1, "bin.000001", 4, 0, `{"id":1,"v":"a"}`))
	p.applyExits(cli.ExitFault).says("in/a.json:1", "set `sequence: [_committed_at, _path]`")
	p.edit("grain: [id]", "grain: [id], sequence: [_committed_at, _path]").apply()
	p.expect("select v from f", "b")
}

func TestALogThatBeginsAgainStopsTheLoad(t *testing.T) {
	t.Parallel()
	const hour = 3600
	p := eventValues(t, "string", "").deliver("in/a.json",
		binlogEvent("r", 9*hour, "old.000040", 4, 0, `{"id":2,"v":"a"}`), binlogEvent("u", 0, "old.000041", 4, 0, `{"id":1,"v":"b"}`))
	p.apply()
	p.deliver("in/b.json", binlogEvent("u", 2*hour, "new.000001", 4, 0, `{"id":1,"v":"c"}`))
	p.applyExits(cli.ExitFault).says("has begun again", "set `sequence: [_committed_at, _position]`, and run `starloom apply --reload`")
	p.edit("grain: [id]", "grain: [id], sequence: [_committed_at, _position]").apply("--reload", "--yes")
	p.apply()
	p.expect("select v from f order by id", "c", "a")
}

func TestAJunkDimensionTakesNothingFromADelete(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources: {s: {path: in.json, envelope: debezium, columns: {id: int, v: string}}}
dimensions: {d: {source: s, key: v, junk: true}}`)
	p.deliver("in.json", walEvent("c", 0, 1, `{"id":1,"v":"a"}`), walEvent("d", 0, 2, `{"id":1,"v":""}`)).apply()
	p.expect("select v from d where d_sk > 0", "a")
}

func TestSettingsThatWouldLoseADeleteAreRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources: {s: {path: in.json, envelope: debezium, columns: {id: int, version: int, gone: boolean, at: {type: timestamp, format: epoch_ms}}}}
dimensions: {d: {source: s, key: id, scd: 2, effective_at: at, sequence: version, deleted_when: gone, columns: {version: }}}`)
	p.exits(cli.ExitFault, "validate").says("remove `sequence`", "start it with `_op = 'd' OR`")
	p.edit("sequence: version, deleted_when: gone", `deleted_when: "_op = 'd' OR gone"`).deliver("in.json",
		walEvent("c", 1, 1, `{"id":1,"version":1,"gone":false,"at":1772236800000}`), walEvent("d", 9, 2, `{"id":1,"version":0,"gone":false,"at":0}`),
		walEvent("c", 1, 3, `{"id":2,"version":1,"gone":true,"at":1772236800000}`)).apply()
	p.expect("select id, valid_from, valid_to from d where d_sk > 0", "1,2026-02-28 00:00:00,2026-03-01 00:00:09")
}
