// Package inspect holds what the engines' readers of catalogs have in common.
package inspect

import (
	"context"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/internal/dialect"
)

// Schemas runs a query whose first column names schemas. In it, {catalog} is a quoted name.
func Schemas(ctx context.Context, conn engine.Conn, d dialect.Dialect, catalog, sql string) (schemas []string, err error) {
	result, err := conn.Query(ctx, strings.ReplaceAll(sql, "{catalog}", d.Quote(catalog)))
	for _, row := range result.Rows {
		schemas = append(schemas, row.Text(0))
	}
	return schemas, err
}

// StandardSchemas is the query for Schemas on an engine that has an information schema.
const StandardSchemas = "SELECT schema_name FROM {catalog}.information_schema.schemata"

// Requested reports whether any of some requests is for a table.
func Requested(requests []engine.TableRequest, schema, table string) bool {
	return slices.ContainsFunc(requests, func(r engine.TableRequest) bool { return strings.EqualFold(r.Schema, schema) && r.Wanted(table) })
}

// Reader gathers the tables of one schema from several queries.
type Reader struct {
	engine.TableRequest
	Tables []*engine.Table
	// Err is the first failure. After it, queries give no rows, so a caller need only look at the end.
	Err error

	ctx     context.Context
	conn    engine.Conn
	dialect dialect.Dialect
	byName  map[string]*engine.Table
}

// NewReader starts on a request, whose schema is spelt as the engine's catalog has it.
func NewReader(ctx context.Context, conn engine.Conn, d dialect.Dialect, request engine.TableRequest) *Reader {
	return &Reader{TableRequest: request, ctx: ctx, conn: conn, dialect: d, byName: map[string]*engine.Table{}}
}

// Query runs SQL as it is.
func (r *Reader) Query(sql string) (result engine.Rows) {
	if r.Err == nil {
		result, r.Err = r.conn.Query(r.ctx, sql)
	}
	return result
}

// Rows runs a query in which {catalog} is a quoted name and {schema} is a string.
func (r *Reader) Rows(sql string) []engine.Row {
	return r.Query(strings.NewReplacer("{catalog}", r.dialect.Quote(r.Catalog), "{schema}", r.dialect.Text(r.Schema)).Replace(sql)).Rows
}

// Each visits those Rows whose first column names a table that was added.
func (r *Reader) Each(sql string, visit func(*engine.Table, engine.Row)) {
	if len(r.Tables) == 0 {
		return
	}
	for _, row := range r.Rows(sql) {
		if t := r.Find(row.Text(0)); t != nil {
			visit(t, row)
		}
	}
}

// Add starts a table's description. It gives nil for a table that is not wanted.
func (r *Reader) Add(name, comment string) *engine.Table {
	if r.Wanted(name) {
		r.byName[name] = &engine.Table{Name: name, Comment: comment}
		r.Tables = append(r.Tables, r.byName[name])
	}
	return r.byName[name]
}

// Find gives nil unless a table of exactly this name was added.
func (r *Reader) Find(name string) *engine.Table { return r.byName[name] }

// SchemaName is the schema's full, quoted name.
func (r *Reader) SchemaName() string { return dialect.Qualify(r.dialect, r.Catalog, r.Schema) }

// TableName is the full, quoted name of one of the schema's tables.
func (r *Reader) TableName(name string) string {
	return r.SchemaName() + "." + r.dialect.QuoteExact(name)
}

// KeyPart is one column of a key.
type KeyPart struct {
	Key, Kind, Column                  string
	ParentSchema, Parent, ParentColumn string
}

// AddTo adds the part to a table. The parts of one key must come together and in order.
func (p KeyPart) AddTo(t *engine.Table) {
	if n := len(t.Keys); n == 0 || t.Keys[n-1].Name != p.Key || t.Keys[n-1].Kind != p.Kind {
		t.Keys = append(t.Keys, engine.Key{Name: p.Key, Kind: p.Kind, ParentSchema: p.ParentSchema, Parent: p.Parent})
	}
	key := &t.Keys[len(t.Keys)-1]
	if key.Columns = append(key.Columns, p.Column); p.ParentColumn != "" {
		key.ParentColumns = append(key.ParentColumns, p.ParentColumn)
	}
}

// AddKeyRow takes a row of the table's name followed by the fields of a KeyPart.
func AddKeyRow(t *engine.Table, row engine.Row) {
	KeyPart{row.Text(1), row.Text(2), row.Text(3), row.Text(4), row.Text(5), row.Text(6)}.AddTo(t)
}
