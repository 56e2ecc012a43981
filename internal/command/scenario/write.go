package scenario

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/spec"
)

// deliver puts rows where the load will look, in the source's own format, so that the real reader reads them.
func (r *replay) deliver(ctx context.Context, d *delivery) error {
	if !d.IsFiles() {
		return r.deliverTable(ctx, d)
	}
	file := r.Project.Resolve(d.String())
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	var content []byte
	var err error
	switch {
	case d.fixture != "":
		content, err = os.ReadFile(r.sandbox.project.Resolve(d.fixture))
	case d.Format == spec.Parquet:
		_, err := r.queryEmbedded(ctx, "COPY ("+d.query()+") TO "+dialect.DuckDB{}.Text(file)+" (FORMAT parquet)")
		return err
	case d.Format == spec.XLSX:
		content, err = d.workbook()
	default:
		content, err = d.text()
	}
	if err != nil {
		return err
	}
	return os.WriteFile(file, content, 0o600)
}

// deliverTable has the embedded engine type the rows, so that they mean the same on every target.
func (r *replay) deliverTable(ctx context.Context, d *delivery) error {
	name := dialect.Qualify(r.Dialect, d.Table...)
	if r.Dialect.Capabilities().IsEmbedded {
		return r.Conn.Exec(ctx, "CREATE OR REPLACE TABLE "+name+" AS "+d.query())
	}
	typed, err := r.queryEmbedded(ctx, "SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ("+d.query()+")")
	if err != nil {
		return err
	}
	columns, _ := d.grid()
	selected := func(row engine.Row) string {
		values := make([]string, len(columns))
		for i, c := range columns {
			var text *string
			if row != nil && row[i] != nil {
				text = new(row.Text(i))
			}
			values[i] = dialect.Literal(r.Dialect, text, d.storedType(c)) + " AS " + r.Dialect.Quote(c.Header)
		}
		return "SELECT " + strings.Join(values, ", ")
	}
	rows := []string{"SELECT * FROM (" + selected(nil) + ") AS no_rows WHERE FALSE"}
	for _, row := range typed.Rows {
		rows = append(rows, selected(row))
	}
	return engine.ExecAll(ctx, r.Conn, r.Dialect.WorkTable(name, strings.Join(rows, "\nUNION ALL ")))
}

func (r *replay) queryEmbedded(ctx context.Context, sql string) (_ engine.Rows, err error) {
	if r.Dialect.Capabilities().IsEmbedded {
		return r.Conn.Query(ctx, sql)
	}
	db, err := duckdb.InMemory()
	if err != nil {
		return engine.Rows{}, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Connect(ctx)
	if err != nil {
		return engine.Rows{}, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	return conn.Query(ctx, sql)
}

func (d *delivery) storedType(c *spec.SourceColumn) spec.Type {
	if d.isTyped(c) {
		return c.Type
	}
	return spec.Type{Kind: spec.String}
}

// grid gives the headers and the values, with nil for NULL. Columns that read one header share it.
func (d *delivery) grid() (columns []*spec.SourceColumn, rows [][]*string) {
	places := map[*spec.SourceColumn]int{}
	for _, c := range slices.DeleteFunc(slices.Clone(d.Columns), d.isInPath) {
		if places[c] = slices.IndexFunc(columns, func(other *spec.SourceColumn) bool { return other.Header == c.Header }); places[c] < 0 {
			places[c], columns = len(columns), append(columns, c)
		}
	}
	for _, row := range d.rows {
		values := make([]*string, len(columns))
		for _, c := range d.Columns {
			if value, ok := row.values[c]; ok {
				values[places[c]] = &value
			}
		}
		rows = append(rows, values)
	}
	return columns, rows
}

// query packs the rows as one JSON text, which the engine takes far faster than a list of VALUES.
func (d *delivery) query() string {
	sql := dialect.DuckDB{}
	columns, rows := d.grid()
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = fmt.Sprintf("CAST(given[%d] AS %s)", i+1, sql.Type(d.storedType(c)))
	}
	// Nothing in a list of texts can fail to encode.
	packed, _ := json.Marshal(rows, jsontext.AllowInvalidUTF8(true))
	return fmt.Sprintf(`SELECT %s FROM (SELECT unnest(from_json(%s, '[["VARCHAR"]]')) AS given)`, strings.Join(d.selectList(columns, values), ", "), sql.Text(string(packed)))
}

func (d *delivery) text() ([]byte, error) {
	var out bytes.Buffer
	write := d.writeCSV
	if d.Format == spec.JSONL {
		write = d.writeJSONL
	}
	encoding, err := htmlindex.Get(cmp.Or(d.Encoding, "utf-8"))
	if err := errors.Join(err, write(&out)); err != nil {
		return nil, err
	}
	content, err := encoding.NewEncoder().Bytes(out.Bytes())
	if err != nil {
		return nil, fault.Errorf("the rows of %s hold a character that %s lacks", d, d.Encoding)
	}
	if !strings.EqualFold(filepath.Ext(d.path), ".gz") {
		return content, nil
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err = packer.Write(content)
	err = errors.Join(err, packer.Close())
	return packed.Bytes(), err
}

// records gives the header and the rows as text.
func (d *delivery) records() [][]string {
	columns, rows := d.grid()
	records := make([][]string, 1+len(rows))
	for i, c := range columns {
		records[0] = append(records[0], c.Header)
		for j, row := range rows {
			records[1+j] = append(records[1+j], *cmp.Or(row[i], new("")))
		}
	}
	// The scenario gives only data, so the footer that the load will leave out is made up.
	return append(records, slices.Repeat([][]string{{"Total"}}, d.FooterRowCount())...)
}

func (d *delivery) writeCSV(out *bytes.Buffer) error {
	writer := csv.NewWriter(out)
	writer.Comma = []rune(cmp.Or(d.Delimiter, ","))[0]
	return writer.WriteAll(d.records())
}

func (d *delivery) writeJSONL(out *bytes.Buffer) error {
	columns, rows := d.grid()
	encoder := jsontext.NewEncoder(out, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	for i, row := range rows {
		object := d.asObject(columns, row)
		if d.Envelope != "" {
			object = d.asEvent(columns, row, d.rows[i].event)
		}
		if err := json.MarshalEncode(encoder, object, json.Deterministic(true)); err != nil {
			return err
		}
	}
	return nil
}

// origin finds where the scenario gave a line of a text file, or a row of anything else.
func (d *delivery) origin(number int) (spec.Pos, bool) {
	if d.fixture != "" {
		return spec.Pos{File: d.fixture, Line: number}, true
	}
	if d.Format.HasHeader() {
		number--
	}
	for _, row := range d.rows {
		// A cursor skips rows, so a row's number in the load is not its place in the scenario.
		if number--; number == 0 && d.Cursor == nil {
			return row.pos, true
		}
		for _, value := range row.values {
			if d.Format == spec.CSV {
				number -= strings.Count(value, "\n")
			}
		}
	}
	return spec.Pos{}, false
}
