// Package query runs a user's SELECT on a warehouse that is open read-only.
package query

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// Format is how rows are written.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
)

// result is a query whose rows have not been read yet. Each value is text or nil.
type result struct {
	fields []dialect.Field
	each   func(visit func(engine.Row) error) error
}

// Run writes the query's rows as a table, as CSV or as JSON.
func Run(ctx context.Context, driver engine.Driver, p *spec.Project, sql string, format Format, out io.Writer) (err error) {
	if driver.Dialect().Capabilities().BackslashEscapes {
		sql = sqltext.PlainQuotes(sql)
	}
	if sql, err = sqltext.Fragment(sql); err != nil {
		return fault.Errorf("the query cannot be run: %v", err)
	}
	w, err := executor.Open(ctx, driver, p, engine.ReadOnly)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	if err := allowBareNames(ctx, w, sql); err != nil {
		return err
	}
	// Only a query can stand between parentheses, so nothing here can write a file.
	shape, err := w.Conn.Query(ctx, "SELECT * FROM ("+sql+") AS q LIMIT 0")
	if err != nil {
		return fmt.Errorf("%w\n`query` takes one statement that only reads", err)
	}
	r := result{shape.Fields, func(visit func(engine.Row) error) error {
		if cast := w.Dialect.AsText(sql); cast != "" {
			_, err := w.Conn.Each(ctx, cast, visit)
			return err
		}
		_, err := w.Conn.Each(ctx, sql, func(row engine.Row) error { return visit(asText(row, shape.Fields)) })
		return err
	}}
	buffered := bufio.NewWriter(out)
	switch format {
	case Table:
		err = r.writeTable(buffered)
	case CSV:
		err = r.writeCSV(buffered)
	case JSON:
		err = r.writeJSON(buffered)
	}
	if err != nil {
		return err
	}
	return buffered.Flush()
}

// allowBareNames lets a query name the model's tables, and then the ledgers, without their schema.
func allowBareNames(ctx context.Context, w *executor.Warehouse, sql string) error {
	if w.Dialect.Capabilities().SearchPath {
		return searchModelSchemas(ctx, w)
	}
	return viewOtherSchemas(ctx, w, sql)
}

// searchModelSchemas leaves out the schemas that no migration has made yet, which a search path may not name.
func searchModelSchemas(ctx context.Context, w *executor.Warehouse) error {
	existing, err := w.Conn.Query(ctx, "SELECT lower(schema_name) FROM information_schema.schemata WHERE catalog_name = "+w.Dialect.Text(w.Catalog))
	if err != nil {
		return err
	}
	schemas := []string{w.Schema}
	for _, table := range w.Project.Order {
		schemas = append(schemas, w.SchemaOf(ddl.Table{Schema: table.Schema}))
	}
	var path []string
	for _, schema := range append(schemas, w.StateSchema) {
		name := dialect.Qualify(w.Dialect, w.Catalog, schema)
		if !slices.Contains(path, name) && slices.ContainsFunc(existing.Rows, func(row engine.Row) bool { return row.Text(0) == strings.ToLower(schema) }) {
			path = append(path, name)
		}
	}
	return w.Conn.Exec(ctx, w.Dialect.SearchPath(path))
}

func texts(row engine.Row, null string) []string {
	values := make([]string, len(row))
	for i := range row {
		if values[i] = row.Text(i); row[i] == nil {
			values[i] = null
		}
	}
	return values
}

func (r result) writeTable(out *bufio.Writer) error {
	const mostRows = 10_000
	errTooMany := fault.Errorf("a table shows at most %s rows; add a LIMIT, or use --format csv", display.Number(mostRows))
	var rows [][]string
	err := r.each(func(row engine.Row) error {
		if rows = append(rows, texts(row, "NULL")); len(rows) > mostRows {
			return errTooMany
		}
		return nil
	})
	if err != nil {
		return err
	}
	columns := make([]display.Column, len(r.fields))
	for i, field := range r.fields {
		columns[i] = display.Column{Title: field.Name, IsNumber: dialect.DuckDB{}.IsNumber(field.Type)}
	}
	display.Table(out, columns, rows)
	return nil
}

func (r result) writeCSV(out *bufio.Writer) error {
	writer := csv.NewWriter(out)
	header := make([]string, len(r.fields))
	for i, field := range r.fields {
		header[i] = field.Name
	}
	if err := writer.Write(header); err != nil {
		return err
	}
	return r.each(func(row engine.Row) error { return writer.Write(texts(row, "")) })
}

// writeJSON keeps the order of the columns, and every digit of a number.
func (r result) writeJSON(out *bufio.Writer) error {
	keys, isBare := make([]string, len(r.fields)), make([]bool, len(r.fields))
	for i, field := range r.fields {
		keys[i] = jsonString(field.Name)
		isBare[i] = field.Type == "BOOLEAN" || dialect.DuckDB{}.IsNumber(field.Type)
	}
	fmt.Fprint(out, "[")
	separator := ""
	err := r.each(func(row engine.Row) error {
		pairs := make([]string, len(row))
		for i := range row {
			value := row.Text(i)
			if row[i] == nil {
				value = "null"
			} else if !isBare[i] || !jsontext.Value(value).IsValid() {
				value = jsonString(value)
			}
			pairs[i] = keys[i] + ": " + value
		}
		_, err := fmt.Fprintf(out, "%s\n  {%s}", separator, strings.Join(pairs, ", "))
		separator = ","
		return err
	})
	fmt.Fprint(out, "\n]\n")
	return err
}

func jsonString(text string) string {
	// With invalid UTF-8 allowed, a string cannot fail to encode.
	quoted, _ := json.Marshal(text, jsontext.AllowInvalidUTF8(true), jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true))
	return string(quoted)
}
