package e2e

import (
	"cmp"
	"encoding/csv"
	"encoding/json/jsontext"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"starloom/spec"
)

// verdict is what must become of a written value.
type verdict struct {
	// want is the stored number, or a time's microseconds since 1970. It is empty if the row must be bad.
	want string
	// onlyEmbedded is set if the docs let a remote engine refuse the value where it reads it itself.
	onlyEmbedded bool
	// isEngineSpecific is set if the value means something else in such an engine's table.
	isEngineSpecific bool
}

// valueColumn is one pair of a stored and a declared type.
type valueColumn struct {
	stored   string
	declared spec.Type
	format   string
	draw     func(*rand.Rand) (written string, v verdict)
}

// valueSettings are those of a source.
type valueSettings struct {
	isCSV              bool
	decimal, thousands string
	zone               *time.Location
	ambiguous          string
}

// drawnValue is a row, in which only one column has a value. So the row is bad only if that value is.
type drawnValue struct {
	column  int
	written string
	verdict
}

func mustType(name string) spec.Type {
	t, ok := spec.ParseType(name)
	if !ok {
		panic(name)
	}
	return t
}

// TestValuesAreExactOrRefused fails on a value that is altered, and on one that is refused although it fits.
func TestValuesAreExactOrRefused(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		rounds, perColumn := 2, 80
		if *long {
			rounds, perColumn = max(numberFlag("rapid.checks")/4, 2), 300
		}
		for i, carrier := range []string{"csv", "jsonl", "parquet", "table"} {
			for round := range rounds {
				t.Run(fmt.Sprint(carrier, "_", round), func(t *testing.T) {
					t.Parallel()
					r := rand.New(rand.NewPCG(seed(), uint64(round*10+i)))
					s := drawValueSettings(t, r, carrier, round)
					feed := valueFeed{carrier: carrier, settings: s, columns: valueColumns(r, carrier, s, round)}
					for c, column := range feed.columns {
						for range perColumn {
							written, v := column.draw(r)
							feed.values = append(feed.values, drawnValue{c, written, v})
						}
					}
					p := newProject(t, e, feed.model())
					feed.deliver(p)
					p.apply()
					feed.check(t, p)
				})
			}
		}
	})
}

// drawValueSettings leaves every other round at the defaults.
func drawValueSettings(t *testing.T, r *rand.Rand, carrier string, round int) valueSettings {
	s := valueSettings{isCSV: carrier == "csv", decimal: ".", zone: time.UTC}
	if round%2 == 0 {
		return s
	}
	zone, err := time.LoadLocation(oneOf(r, "Europe/Paris", "America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "America/Sao_Paulo"))
	if err != nil {
		t.Fatal(err)
	}
	if s.zone, s.ambiguous = zone, oneOf(r, "", "earlier", "later"); s.isCSV {
		marks := oneOf(r, ".,", ",.", ",.", ", ", ".'", ",")
		s.decimal, s.thousands = marks[:1], marks[1:]
	}
	return s
}

func valueColumns(r *rand.Rand, carrier string, s valueSettings, round int) []valueColumn {
	precision := 1 + r.IntN(37)
	numbers := []string{"int", "bigint", "double", "decimal(18,2)", "decimal(38,9)", fmt.Sprintf("decimal(%d,%d)", precision, oneOf(r, 0, precision, r.IntN(precision)))}
	isText, isPlain := carrier == "csv" || carrier == "jsonl", round%2 == 0
	columns := []valueColumn{
		writtenTimes("timestamp", s), writtenTimes("date", s),
		formattedTimes("timestamp", "%d/%m/%Y %H:%M:%S", "02/01/2006 15:04:05", s), formattedTimes("timestamp", "%Y%m%d%H%M", "200601021504", s),
	}
	if carrier != "table" {
		columns = append(columns,
			formattedTimes("timestamp", "%Y-%m-%dT%H:%M:%S.%f%z", "2006-01-02T15:04:05.000000000", s), formattedTimes("timestamp", "%Y-%m-%d %H:%M:%S %Z", "2006-01-02 15:04:05 ", s),
			formattedTimes("timestamp", "%Y-%m-%dT%H:%M:%S.%nZ", "2006-01-02T15:04:05.000000000Z", s), formattedTimes("date", "%a, %-d %b %Y", "Mon, 2 Jan 2006", s))
	}
	if !isText {
		columns = append(columns, storedTimes("timestamp", "timestamp", s), storedTimes("timestamp", "date", s))
	}
	if carrier == "parquet" {
		columns = append(columns, storedTimes("timestamp_ns", "timestamp", s), storedTimes("timestamptz_ns", "timestamp", s), storedTimes("timestamptz", "date", s))
	}
	if !isPlain && !s.isCSV {
		// A zone changes nothing about numbers.
		return append(columns, epochs("string", "timestamp", "epoch_s", s))
	}
	for _, format := range []string{"epoch_s", "epoch_ms", "epoch_us", "epoch_ns", "epoch_days"} {
		columns = append(columns, epochs("string", oneOf(r, "timestamp", "timestamp", "date"), format, s))
		if !isText {
			columns = append(columns, epochs(oneOf(r, "bigint", "bigint", "decimal(38,9)", "double"), oneOf(r, "timestamp", "timestamp", "date"), format, s))
		}
	}
	for _, declared := range numbers {
		columns = append(columns, writtenNumbers(declared, s))
		for _, stored := range []string{"bigint", "decimal(38,12)", "double"} {
			if !isText && stored != declared {
				columns = append(columns, storedNumbers(stored, declared))
			}
		}
	}
	if carrier == "parquet" {
		columns = append(columns, storedNumbers("float", "decimal(18,9)"), storedNumbers("float", "int"))
	}
	if !isText && !*long {
		// Planning takes most of the time, so a short run takes a sample of the pairs.
		r.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
		return columns[:14]
	}
	return columns
}

// valueFeed is a source with its rows. A row's id is its position.
type valueFeed struct {
	carrier  string
	settings valueSettings
	columns  []valueColumn
	values   []drawnValue
}

func (f valueFeed) model() string {
	s := f.settings
	source := "path: in, format: " + f.carrier
	if f.carrier == "table" {
		source = "table: raw"
	}
	if source += ", timezone: " + s.zone.String(); s.ambiguous != "" {
		source += ", ambiguous_times: " + s.ambiguous
	}
	if s.isCSV {
		source += fmt.Sprintf(", decimal_separator: %q", s.decimal)
	}
	if s.thousands != "" {
		source += fmt.Sprintf(", thousands_separator: %q", s.thousands)
	}
	var read, stored strings.Builder
	for i, c := range f.columns {
		declared := fmt.Sprintf("%q", c.declared)
		if c.format != "" {
			declared = fmt.Sprintf("{type: %s, format: %q}", declared, c.format)
		} else if c.stored == "string" && c.declared.IsNumber() && (f.carrier == "parquet" || f.carrier == "table") {
			// A typed source cannot declare its text as a number, but a table can convert it.
			declared = "string"
		}
		fmt.Fprintf(&read, ", c%d: %s", i, declared)
		fmt.Fprintf(&stored, "c%d: %q, ", i, c.declared)
	}
	return fmt.Sprintf("sources: {s: {%s, bad_rows: quarantine, columns: {id: int%s}}}\nfacts: {fact_value: {source: s, grain: [id], columns: {%s}}}", source, &read, &stored)
}

func (f valueFeed) deliver(p *project) {
	var text strings.Builder
	switch f.carrier {
	case "csv":
		records := [][]string{{"id"}}
		for i := range f.columns {
			records[0] = append(records[0], fmt.Sprint("c", i))
		}
		for id, v := range f.values {
			record := make([]string, 1+len(f.columns))
			record[0], record[1+v.column] = strconv.Itoa(id), v.written
			records = append(records, record)
		}
		p.must(csv.NewWriter(&text).WriteAll(records))
		p.write("in/a.csv", text.String())
	case "jsonl":
		for id, v := range f.values {
			value := strconv.Quote(v.written)
			if id%4 > 0 && jsontext.Value(v.written).IsValid() {
				value = v.written
			}
			fmt.Fprintf(&text, "{\"id\": %d, \"c%d\": %s}\n", id, v.column, value)
		}
		p.write("in/a.jsonl", text.String())
	case "parquet":
		p.parquet("in/a.parquet", f.query())
	default:
		p.sql("CREATE TABLE raw AS " + f.query())
	}
}

// query gives the rows in their stored types, on any engine.
func (f valueFeed) query() string {
	var columns, rows []string
	for i, c := range f.columns {
		columns = append(columns, fmt.Sprintf("CAST(CASE WHEN place = %d THEN written END AS %s) AS c%[1]d", i, c.stored))
	}
	for id, v := range f.values {
		rows = append(rows, fmt.Sprintf("(%d, %d, '%s')", id, v.column, v.written))
	}
	return fmt.Sprintf("SELECT id, %s FROM (VALUES %s) AS v (id, place, written)", strings.Join(columns, ", "), strings.Join(rows, ", "))
}

// stored gives each row's value as a verdict would spell it.
func (f valueFeed) stored(p *project) map[int]string {
	texts := make([]string, len(f.columns))
	for i, c := range f.columns {
		if texts[i] = fmt.Sprintf("c%d::varchar", i); c.declared.IsTime() {
			texts[i] = fmt.Sprintf("epoch_us(c%d)::varchar", i)
		}
	}
	stored := map[int]string{}
	for _, line := range p.rows("select id, coalesce(" + strings.Join(texts, ", ") + ", 'NULL') from fact_value") {
		number, text, _ := strings.Cut(line, ",")
		id, err := strconv.Atoi(number)
		p.must(err)
		if n, isNumber := new(big.Rat).SetString(text); isNumber && f.columns[f.values[id].column].declared.Kind == spec.Double {
			text = doubleText(mustFloat(text))
		} else if isNumber {
			text = plainDigits(n)
		}
		stored[id] = text
	}
	return stored
}

func (f valueFeed) check(t *testing.T, p *project) {
	stored, isReadRemotely := f.stored(p), p.isRemote() && (f.carrier == "table" || f.carrier == "parquet")
	var wrong []string
	for id, v := range f.values {
		got, c := stored[id], f.columns[v.column]
		mayDiffer := isReadRemotely && (got == "" && v.onlyEmbedded || f.carrier == "table" && v.isEngineSpecific)
		if got != v.want && !mayDiffer {
			wrong = append(wrong, fmt.Sprintf("%s %q as %s %s: got %s, want %s", c.stored, v.written, c.declared, c.format, cmp.Or(got, "a bad row"), cmp.Or(v.want, "a bad row")))
		}
	}
	if len(wrong) > 0 {
		t.Fatalf("with -rapid.seed=%d, %d of %d values are wrong:\n%s\n%s", seed(), len(wrong), len(f.values), f.model(), strings.Join(wrong[:min(len(wrong), 25)], "\n"))
	}
	p.expect("select count(*) from quarantine", strconv.Itoa(len(f.values)-len(stored)))
	if share := 100 * len(stored) / len(f.values); share < 30 || share > 95 {
		t.Fatalf("%d%% of the values fit, so the drawing tries only one side of the edges", share)
	}
}
