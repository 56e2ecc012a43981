package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

func orders(t *testing.T, settings string) *project {
	return newProject(t, embedded(), `
sources: {s: {path: in, columns: {order_id: int, name: string, day: date, amount: "decimal(18,2)"}, `+settings+`}}
facts: {fact_order: {source: s, grain: [order_id], columns: {name: , day: , amount: }}}`)
}

const (
	storedOrders = "select order_id, name, day, amount from fact_order order by 1"
	cleanCSV     = "order_id,name,day,amount\n1,Zoë,2026-03-02,1200.50\n2,007,2026-03-29,\n"
	cleanJSONL   = `{"order_id": 1, "name": "Zoë", "day": "2026-03-02", "amount": 1200.5}` + "\n" + `{"day": "2026-03-29", "name": "007", "order_id": 2}` + "\n"
	cleanSelect  = "from (values (1, 'Zoë', date '2026-03-02', 1200.5), (2, '007', date '2026-03-29', null)) t (order_id, name, day, amount)"
)

func (p *project) hasCleanOrders() {
	p.t.Helper()
	p.expect(storedOrders, "1,Zoë,2026-03-02,1200.50", "2,007,2026-03-29,")
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanCSV) }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t"))
	western, _ := charmap.Windows1252.NewEncoder().String(cleanCSV)
	for name, c := range map[string]struct{ content, settings string }{
		"clean.csv":          {cleanCSV, ""},
		"windows.CSV":        {"\ufeff" + with("\n", "\r\n"), ""},
		"mixed.csv.gz":       {gzipped(with("amount\n", "amount\r\n \t\n", "50\n", "50\r") + "  "), ""},
		"it's \"[a]*?\".csv": {with("\n", "\r"), ""},
		"semicolons.csv":     {with(",", ";"), ""},
		"utf16.txt":          {utf16, ""},
		"western.csv":        {western, "encoding: windows-1252"},
		"packed.csv.gz":      {gzipped(cleanCSV), ""},
		"title.csv":          {"Orders, March\n\n" + cleanCSV + ",,,\n\n", ""},
		"padded.csv":         {with(",", ", "), ""},
		"header.csv":         {"Amount,Extra,NAME,Order ID,Day\n1200.50,x,Zoë,1,2026/3/2\n,x,007,2,29 Mar 2026", ""},
		"comma.csv":          {with(",", ";", "1200.50", "1.200,50"), `decimal_separator: ",", thousands_separator: "."`},
		"nulls.csv":          {with("29,", "29,n/a"), "null_values: [n/a]"},
		"clean.jsonl":        {cleanJSONL, "format: jsonl"},
		"windows.ndjson.gz":  {gzipped("\ufeff" + strings.ReplaceAll(cleanJSONL, "\n", "\r\n\r\n")), "format: jsonl"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := orders(t, c.settings)
			p.write("in/"+name, c.content).write("in/_SUCCESS", "").write("in/.hidden.csv", "x").apply()
			p.hasCleanOrders()
		})
	}
}

func TestBadFilesNameTheirFault(t *testing.T) {
	t.Parallel()
	const row = "3,\"a\nb\",2026-01-01,1\n"
	for name, c := range map[string]struct{ content, settings, want string }{
		"rounds.csv":    {cleanCSV + row + "4,x,2026-01-01,12.505\n", "", `in/rounds.csv:6: column amount: "12.505" does not fit decimal(18,2)`},
		"fraction.csv":  {"Title\n" + cleanCSV + "1.4,x,2026-01-01,1\n", "", `in/fraction.csv:5: column order_id: "1.4"`},
		"overflow.csv":  {cleanCSV + "9999999999,x,2026-01-01,1\n", "", `in/overflow.csv:4: column order_id: "9999999999"`},
		"ambiguous.csv": {cleanCSV + "3,x,02/03/2026,1\n", "", "set `format` on the column"},
		"time.csv":      {cleanCSV + "3,x,2026-01-01 10:00,1\n", "", `in/time.csv:4: column day`},
		"short.csv":     {cleanCSV + row + "4,x\n", "", "in/short.csv:6: the row has 2 values, but the header has 4"},
		"spaces.csv":    {cleanCSV + "  \r\n" + row + "x,x,2026-01-01,1\r\n", "", `in/spaces.csv:7: column order_id: "x"`},
		"long.csv":      {cleanCSV + "3," + strings.Repeat("x", 3<<20) + ",2026-01-01,1\n", "", "in/long.csv:4: the line is longer than 2 MiB"},
		"quote.csv":     {cleanCSV + "3,\"x,2026-01-01,1\n", "", "in/quote.csv:4: a quoted value is never closed"},
		"latin.csv":     {cleanCSV + "3,\xe9,2026-01-01,1\n", "", "in/latin.csv:4: the text is not UTF-8; set `encoding`"},
		"headless.csv":  {"1,Zoë,2026-03-02,1200.50\n", "", "in/headless.csv:1: column order_id is missing"},
		"cut.csv.gz":    {gzipped(cleanCSV)[:50], "", "in/cut.csv.gz is damaged or cut short"},
		"cut.jsonl":     {cleanJSONL + `{"order_id": 3, "na`, "format: jsonl", "in/cut.jsonl:3: the line is not one complete JSON object"},
		"array.jsonl":   {cleanJSONL + "[1]\n", "format: jsonl", "in/array.jsonl:3"},
		"cut.parquet":   {"PAR1 and no more", "format: parquet", "in/cut.parquet"},
		"empty.parquet": {"", "format: parquet", "in/empty.parquet"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := orders(t, c.settings)
			p.write("in/"+name, c.content).applyExits(cli.ExitFault).says(c.want)
			p.expect("select (select count(*) from fact_order), (select count(*) from deliveries)", "0,0")
		})
	}
}

func TestMixedLineEndsLeaveQuotedTextAlone(t *testing.T) {
	t.Parallel()
	p := orders(t, "")
	p.write("in/a.csv", "order_id,name,day,amount\r\n1,5\" nail,,\n  \n2,\"a\"\"\r\n \nb\",,\r\n").apply()
	p.expect("select replace(replace(replace(name, chr(13), 'R'), chr(10), 'N'), chr(34), 'Q') from fact_order order by order_id", "5Q nail", "aQRN Nb")
}

func TestLongGzipCutShort(t *testing.T) {
	t.Parallel()
	var content strings.Builder
	for i := range 60_000 {
		fmt.Fprintf(&content, "%d,x,2026-01-01,1\n", i+3)
	}
	packed := gzipped(cleanCSV + content.String())
	for _, lost := range []int{4, 8, 2000} {
		orders(t, "").write("in/a.csv.gz", packed[:len(packed)-lost]).applyExits(cli.ExitFault).says("in/a.csv.gz is damaged or cut short")
	}
}

func TestGzipWithOneByteChanged(t *testing.T) {
	t.Parallel()
	for format, content := range map[string]string{"csv": cleanCSV, "jsonl": cleanJSONL} {
		var packed bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, _ = writer.Write([]byte(content + strings.Repeat("\n", 1<<20)))
		_ = writer.Close()
		p := orders(t, "format: "+format).write("in/a."+format+".gz", strings.Replace(packed.String(), "1200", "9200", 1))
		p.applyExits(cli.ExitFault).says(".gz is damaged")
	}
}

func TestParquetWithPartitionsAndDifferingSchemas(t *testing.T) {
	t.Parallel()
	p := orders(t, "format: parquet")
	p.parquet("in/day=2026-03-02/part.parquet", "select 1::bigint as order_id, 'Zoë' as name, 1200.5::double as amount")
	p.parquet("in/day=2026-03-29/part.parquet", "select null::int as AMOUNT, '007' as name, 2::tinyint as order_id, {'a': 1} as extra").apply()
	p.hasCleanOrders()
	p.parquet("in/day=2026-04-01/part.parquet", "select i as order_id, 'x' as name, i / 8 as amount from range(2, 4) r (i)")
	p.applyExits(cli.ExitFault).says(`in/day=2026-04-01/part.parquet, row 2: column amount: "0.375"`)
	p.parquet("in/day=2026-04-01/part.parquet", "select 'x' as order_id, true as amount")
	p.applyExits(cli.ExitFault).says("column order_id has type VARCHAR", "column amount has type BOOLEAN", "column name is missing")
	p.hasCleanOrders()
}

func TestDamagedParquetPage(t *testing.T) {
	t.Parallel()
	p := orders(t, "format: parquet").parquet("in/a.parquet", cleanSelect)
	content := p.read("in/a.parquet")
	p.write("in/a.parquet", content[:4]+strings.Repeat("\xff", 60)+content[64:]).applyExits(cli.ExitFault).says("in/a.parquet")
	p.write("in/a.parquet", content).apply()
	p.hasCleanOrders()
}

func TestOptionalColumnsAndFormats(t *testing.T) {
	t.Parallel()
	p := orders(t, "").edit("day: date", "day: {type: date, format: '%d/%m/%Y'}").edit(`amount: "decimal(18,2)"`, `amount: {type: "decimal(18,2)", optional: true}`)
	p.deliver("in/old.csv", "order_id,name,day", "2,007,29/03/2026").deliver("in/new.csv", "order_id,name,day,amount,note", "1,Zoë,02/03/2026,1200.5,x")
	p.write("in/empty.csv", "").apply().says(`does not declare: "note"`)
	p.hasCleanOrders()
}

func TestLongDecimalsInJSONKeepEveryDigit(t *testing.T) {
	t.Parallel()
	p := orders(t, "format: jsonl")
	p.write("in/a.jsonl", `{"order_id": 1, "name": "x", "day": null, "amount": 1234567890123456.78}`).apply()
	p.expect("select amount from fact_order", "1234567890123456.78")
}

func TestExpressionThatCannotBeComputedIsABadRow(t *testing.T) {
	t.Parallel()
	p := orders(t, "").edit("{name: ,", "{number: {type: int, sql: cast(name as int)}, name: ,")
	p.write("in/a.csv", cleanCSV).applyExits(cli.ExitFault).says("in/a.csv:2: column number", "name = Zoë")
}
