package e2e

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"starloom/cmd/starloom/cli"
)

// jsonValues loads one column v, declared as given, from the JSON files in `in`.
func jsonValues(t *testing.T, declared, settings string) *project {
	return newProject(t, embedded(), `
sources: {s: {path: in, format: json, columns: {id: int, v: `+declared+`}, `+settings+`}}
facts: {f: {source: s, grain: [id], columns: {v: }}}`)
}

const setAsideRows = "select line, replace(replace(reason, chr(34), ''), ',', '') from quarantine order by all"

func TestJSONValuesKeepTheTextThatWasWritten(t *testing.T) {
	t.Parallel()
	written := [][2]string{
		{`1.10`, `'1.10'`}, {`1.1`, `'1.1'`}, {`-0`, `'-0'`}, {`1E+2`, `'1E+2'`}, {`1e400`, `'1e400'`},
		{`123456789012345678901234567890.000`, `'123456789012345678901234567890.000'`},
		{`{ "a" : 0.123456789012345678, "b": [1.50, "\u00e9\n"], "a": 2 }`, `'{"a":0.123456789012345678,"b":[1.50,"é\n"],"a":2}'`},
		{`""`, `''`}, {`null`, `NULL`}, {`"null"`, `'null'`}, {`true`, `'true'`}, {`" a, b "`, `' a, b '`}, {`"\\N"`, `'\N'`},
		{`"\"a\"\tb\r\n\u0000\ud83d\ude00"`, `'"a"' || chr(9) || 'b' || chr(13) || chr(10) || chr(0) || '😀'`},
		{`NaN`, `'NaN'`}, {`-Infinity`, `'-Infinity'`}, {`"a \" NaN"`, `'a " NaN'`},
	}
	var lines, wanted []string
	for i, pair := range written {
		lines, wanted = append(lines, fmt.Sprintf(`{"id": %d, "v": %s}`, i, pair[0])), append(wanted, fmt.Sprintf("(%d, %s)", i, pair[1]))
	}
	p := jsonValues(t, "string", "").deliver("in/a.jsonl", lines...)
	p.apply()
	p.expect("select id, v from (values " + strings.Join(wanted, ", ") + ") w (id, wanted) left join f using (id) where v is distinct from wanted")
	p.expect("select count(*) from f", fmt.Sprint(len(written)))
}

func TestJSONInEachOfItsForms(t *testing.T) {
	t.Parallel()
	forms := map[string]string{
		"array.json":     `[{"id":N1,"v":"a"},{"id":N2,"v":"b"}]`,
		"pretty.json":    "\n[\r\n  {\r\n    \"id\": N1,\r\n    \"v\": \"a\"\r\n  },\r\n  {\"v\": \"b\", \"id\": N2}\r\n]\r\n",
		"returns.jsonl":  `{"id":N1,"v":"a"}` + "\r" + `{"id":N2,"v":"b"}` + "\r",
		"indented.json":  "{\n  \"id\": N1,\n  \"v\": \"a\"\n}\n{\n  \"id\": N2,\n  \"v\": \"b\"\n}",
		"unparted.json":  `{"id":N1,"v":"a"}{"\u0069d":N2,"v":"b"}`,
		"marked.json.gz": "\ufeff" + `[{"ID":N1,"V":"a"},{"ID":N2,"V":"b"}]`,
		"utf16.json":     `[{"id":N1,"v":"a"},{"id":N2,"v":"b"}]`,
	}
	p, number := jsonValues(t, "string", "").write("in/none.json", "[ ]\n").write("in/blank.json", " \n"), 0
	for name, content := range forms {
		number++
		switch content = strings.ReplaceAll(content, "N", fmt.Sprint(number)); name {
		case "marked.json.gz":
			content = gzipped(content)
		case "utf16.json":
			content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(content)
		}
		p.write("in/"+name, content)
	}
	p.apply()
	p.expect("select id % 10, v, count(*) from f group by all order by all", "1,a,7", "2,b,7")
	p.expect("select count(*) from deliveries", "9")
}

func TestMalformedJSONNamesItsPlace(t *testing.T) {
	t.Parallel()
	const good = `{"id":1,"v":"a"}`
	p := jsonValues(t, "string", "bad_rows: quarantine")
	for content, want := range map[string]string{
		"[" + good + ",\n" + `{"id":2,` + "\n" + `"v":x}]`:          "in/a.json:3: element 2: the JSON is not valid: invalid character 'x'",
		"[" + good + "\n" + good + "]":                              "in/a.json:2: element 2: the JSON is not valid",
		"[" + good + ",\n" + good:                                   "in/a.json:2: element 2: the file ends before its array is closed",
		"[" + good + `,{"id":2,"v":"b`:                              "in/a.json:1: element 2: the JSON is not valid: it is cut short",
		"[" + good + ",\n]":                                         "a comma comes before a closing bracket",
		"\ufeff" + `{"id":2,"v":"caf` + "\xe9\"}":                   "in/a.json:1: the text is not UTF-8",
		"[" + good + "]\n[" + good + "]":                            "in/a.json:2: text follows the end of the array",
		good + "\r" + `{"id":2,` + "\r" + good:                      "in/a.json:2: the object that starts here is not valid JSON: on line 3",
		good + "\n" + `{"id":2,"v":"b` + "\n" + good:                "in/a.json:2: the line is not one complete JSON object",
		good + "\n" + `{"id":2,"v":"caf` + "\xe9\"}":                "in/a.json:2: the text is not UTF-8; set `encoding`",
		good + "\n" + `{"v":` + strings.Repeat("[", 1<<20):          "in/a.json:2: the object is nested more than 10,000 levels deep",
		"[" + good + `,{"v":"` + strings.Repeat("x", 20<<20):        "in/a.json:1: element 2: the line or object is longer than 16 MiB",
		good + "\n" + `{"v":"` + strings.Repeat("x", 16<<20) + `"}`: "in/a.json:2: the line or object is longer than 16 MiB",
	} {
		p.write("in/a.json", content).applyExits(cli.ExitFault).says(want)
	}
	p.write("in/a.json", `{"id":2,"v":"caf`+"\xe9\"}").edit("format: json", "format: json, encoding: windows-1252").apply()
	p.expect("select id, v from f", "2,café")
}

func TestAValueNearTheLimitOnAnObjectIsLoaded(t *testing.T) {
	t.Parallel()
	p := jsonValues(t, "string", "").deliver("in/a.jsonl", `{"id":1,"v":"a"}`, `{"id":2,"v":"`+strings.Repeat("x", 15<<20)+`"}`)
	p.apply()
	p.expect("select length(v) from f order by id", "1", fmt.Sprint(15<<20))
}

func TestARepeatedKeyMakesABadRowOnlyIfItMatters(t *testing.T) {
	t.Parallel()
	p := jsonValues(t, "{type: int, from: a.v}", "bad_rows: quarantine").write("in/a.json", `[
		{"id":1, "id":1, "a":{"v":1, "other":1, "other":2}},
		{"id":2, "a":{"v":1, "v":2}}, {"id":3, "a":{"v":1}, "a":{}},
		{"id":4, "a":"v"}, null, {"id":6, "a":{"v":"x"}}, {"id":7, "a":null}, {"id":8}]`)
	p.apply().says(`does not declare: "a.other"`)
	p.expect("select id, v from f order by 1", "1,1", "7,", "8,")
	p.expect(setAsideRows,
		"3,element 2: the key a.v is repeated and nothing says which value is right",
		"3,element 3: the key a is repeated and nothing says which value is right",
		"4,element 4: a is not an object so its fields cannot be read",
		"4,element 5: the value is not a JSON object",
		"4,element 6: column v: x does not fit int; if it is valid widen the type or set `null_values` on the source")
}

func TestLargeJSONKeepsCountOfItsLinesAndElements(t *testing.T) {
	t.Parallel()
	const count, bad = 12_000, 11_500
	objects := make([]string, count)
	for i := range objects {
		objects[i] = fmt.Sprintf(`{"id":%d,"pad":["],\"\\", {"a":"}\n{%s"}],`+"\r\n"+`"v":%[1]d}`, i+1, strings.Repeat(".", 250))
	}
	objects[bad-1] = strings.Replace(objects[bad-1], `"v":`, `"v":0.`, 1)
	p := jsonValues(t, "int", "").write("in/a.json", "["+strings.Join(objects, ",\n")+"]").write("in/b.jsonl", strings.Join(objects, "\r"))
	p.applyExits(cli.ExitFault).says(fmt.Sprintf("in/a.json:%d: element %d: column v", 2*bad-1, bad), fmt.Sprintf("in/b.jsonl:%d: column v", 2*bad-1))
	p.edit("format: json", "format: json, bad_rows: quarantine").apply()
	p.expect("select count(*), count(*) filter (id = v), (select amount::int from metrics where figure = 'rows' and run = 2) from f", fmt.Sprintf("%d,%[1]d,%d", count-1, 2*count))
}

func TestRowsOfSmallJSONFilesKnowTheirFile(t *testing.T) {
	t.Parallel()
	p := jsonValues(t, "int", "bad_rows: quarantine").deliver("in/v=1/a.jsonl", `{"id":1}`, `{"id":2}`).
		deliver("in/v=2/b.jsonl", `{"id":3}`, "", `{"id":"x"}`).deliver("in/v=3/c.jsonl", `{"id":4}`)
	p.apply()
	p.expect("select id, v, path from f join deliveries on delivery = _delivery order by 1", "1,1,v=1/a.jsonl", "2,1,v=1/a.jsonl", "3,2,v=2/b.jsonl", "4,3,v=3/c.jsonl")
	p.expect("select path, line from quarantine", "in/v=2/b.jsonl,3")
}

func TestNestedFields(t *testing.T) {
	t.Parallel()
	const declared = "{type: string, from: address.geo.city}"
	inJSON := jsonValues(t, declared, "").
		deliver("in/nested.jsonl", `{"id":1,"Address":{"geo":{"City":"Pune"},"zip":1}}`, `{"id":2,"Address":{"geo":null}}`).
		deliver("in/flat.jsonl", `{"id":3,"address":{"geo":{"city":"nested"}},"address.geo.city":"Oslo"}`).
		deliver("in/null.jsonl", `{"id":5,"address":null}`).
		deliver("in/beside.jsonl", `{"id":4,"address":"a street"}`, `{"id":6,"address":"a street","address.geo.city":"Rome"}`)
	inParquet := jsonValues(t, declared, "").edit("json", "parquet").
		parquet("in/nested.parquet", "from (values (1, {geo: {City: 'Pune'}, zip: 1}), (2, {geo: null, zip: 1}), (5, null)) t (id, Address)").
		parquet("in/flat.parquet", `select 3 as id, {geo: {city: 'nested'}} as address, 'Oslo' as "address.geo.city"`).
		parquet("in/beside.parquet", `from (values (4, 'a street', null), (6, 'a street', 'Rome')) t (id, address, "address.geo.city")`)
	for _, p := range []*project{inJSON, inParquet} {
		p.apply().says(`"Address.zip"`)
		p.expect("select id, v from f order by 1", "1,Pune", "2,", "3,Oslo", "4,", "5,", "6,Rome")
	}
	inJSON.deliver("in/wrong.jsonl", `{"id":7,"address":{"geo":{"citty":"Bern"}}}`).applyExits(cli.ExitFault).says(`column address.geo.city is missing; if it is "address.geo.citty"`)
	inParquet.parquet("in/wrong.parquet", "select 7 as id, {geo: {city: true}} as address").applyExits(cli.ExitFault).says("column v has type BOOLEAN")
}

func TestRowsThatAreWrappedInAnObject(t *testing.T) {
	t.Parallel()
	p := jsonValues(t, "string", "").write("in/a.json", `{"data": [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}], "page": 1}`)
	p.applyExits(cli.ExitFault).says("set `explode: data` on the source and `from: data.id` on the column")
	p.edit("columns: {id: int, v: string}", "explode: data, columns: {id: {type: int, from: data.id}, v: {type: string, from: data.v}}").apply()
	p.expect("select id, v from f order by 1", "1,a", "2,b")
}

func TestAKeyIsFoundAmongVeryManyOthers(t *testing.T) {
	t.Parallel()
	var others strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&others, `"k%d":0,`, i)
	}
	p := jsonValues(t, "string", "").deliver("in/a.jsonl", "{"+others.String()+`"id":1,"v":"a"}`, "{"+others.String()+`"v":"b","id":2}`)
	p.apply()
	p.expect("select id, v from f order by 1", "1,a", "2,b")
}

func TestAnExactKeyWinsInEveryObjectOfItsFile(t *testing.T) {
	t.Parallel()
	p := jsonValues(t, "{type: string, from: Code}", "").deliver("in/a.jsonl", `{"id":1,"code":"other"}`, `{"id":2,"code":"other","Code":"meant"}`)
	p.apply()
	p.expect("select id, v from f order by 1", "1,", "2,meant")
}

func TestSeveralHeadersForOneColumn(t *testing.T) {
	t.Parallel()
	source := func(format string) *project {
		return jsonValues(t, "{type: string, from: [Company, Security]}", "").edit("json", format)
	}
	inCSV := source("csv").deliver("in/old.csv", "id,Company", "1,a").deliver("in/new.csv", "A title", "security,id", "b,2").deliver("in/both.csv", "id,Security,Company", "3,x,c", "4,x,")
	inJSON := source("json").deliver("in/renamed.jsonl", `{"id":1,"Company":"a"}`, `{"id":2,"security":"b"}`).
		deliver("in/both.jsonl", `{"id":3,"Security":"x","Company":"c"}`, `{"id":4,"Company":null,"Security":"x"}`)
	inParquet := source("parquet").parquet("in/old.parquet", "select 1 as id, 'a' as Company").parquet("in/new.parquet", "select 2 as id, 'b' as security").
		parquet("in/both.parquet", "from (values (3, 'x', 'c'), (4, 'x', null)) t (id, Security, Company)")
	for _, p := range []*project{inCSV, inJSON, inParquet} {
		p.apply().omits("does not declare")
		p.expect("select id, v from f order by 1", "1,a", "2,b", "3,c", "4,")
	}
	inCSV.deliver("in/neither.csv", "id,name", "5,e").applyExits(cli.ExitFault).says("column Company or Security is missing")
	inCSV.edit("path: in, format: csv", "table: t").exits(cli.ExitFault, "validate").says("several headers do not apply to a table or query")
}

func TestAModelIsDraftedFromAJSONArray(t *testing.T) {
	p := emptyFolder(t).write("items.json", `[
		{"item_id": 1, "price": 1234567890123456.70, "price.unit": "kg", "Price": "high"},
		{"item_id": 2, "price": 0.5, "Price": "low"}]`)
	p.run("import", p.path("items.json"))
	p.apply()
	p.expect("select item_id, columns('(?i)^price') from fact_item order by 1", "1,1234567890123456.70,kg,high", "2,0.50,,low")
}
