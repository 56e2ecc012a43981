package snowflake

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/inspect"
	"starloom/internal/dialect"
)

// Schemas lists the schemas of a catalog.
func (d Driver) Schemas(ctx context.Context, conn engine.Conn, catalog string) ([]string, error) {
	return inspect.Schemas(ctx, conn, d.Dialect(), catalog, inspect.StandardSchemas)
}

// Tables describes tables from the information schema. It does not read their tags and grants.
func (d Driver) Tables(ctx context.Context, conn engine.Conn, request engine.TableRequest) ([]*engine.Table, error) {
	request.Schema = strings.ToUpper(request.Schema)
	r := inspect.NewReader(ctx, conn, d.Dialect(), request)
	for _, row := range r.Rows(`SELECT table_name, comment, clustering_key FROM {catalog}.information_schema.tables
WHERE table_schema = {schema} AND table_type = 'BASE TABLE'`) {
		if t := r.Add(row.Text(0), row.Text(1)); t != nil {
			t.ClusterSQL = row.Text(2)
		}
	}
	r.Each(`SELECT table_name, column_name, data_type, is_nullable, comment, is_identity, numeric_precision, numeric_scale
FROM {catalog}.information_schema.columns WHERE table_schema = {schema} ORDER BY table_name, ordinal_position`, func(t *engine.Table, row engine.Row) {
		column := &engine.Column{Name: row.Text(1), NotNull: row.Text(3) == "NO", Comment: row.Text(4), Identity: row.Text(5) == "YES"}
		column.Declared, column.Stored = catalogType(row.Text(2), row.Int(6), row.Int(7))
		t.Columns = append(t.Columns, column)
	})
	if len(r.Tables) > 0 {
		showKeys(r, "PRIMARY", "PRIMARY KEY")
		showKeys(r, "UNIQUE", "UNIQUE")
		showKeys(r, "IMPORTED", foreignKey)
	}
	return r.Tables, r.Err
}

// catalogType gives Snowflake's full name for a type in the information schema, and DuckDB's.
func catalogType(name string, precision, scale int64) (declared, stored string) {
	switch name {
	case "NUMBER":
		size := fmt.Sprintf("(%d,%d)", precision, scale)
		return name + size, "DECIMAL" + size
	case "TEXT":
		return name, "VARCHAR"
	case "FLOAT":
		return name, "DOUBLE"
	case "TIMESTAMP_NTZ":
		return name, "TIMESTAMP"
	case "TIMESTAMP_LTZ", "TIMESTAMP_TZ":
		return name, "TIMESTAMPTZ"
	}
	return name, name
}

const foreignKey = "FOREIGN KEY"

// showKeys reads one kind of key with SHOW, as the information schema does not list a key's columns.
func showKeys(r *inspect.Reader, which, kind string) {
	table, key, column := "table_name", "constraint_name", "column_name"
	if kind == foreignKey {
		table, key, column = "fk_table_name", "fk_name", "fk_column_name"
	}
	shown := r.Query("SHOW " + which + " KEYS IN SCHEMA " + r.SchemaName())
	field := func(row engine.Row, name string) string {
		if i := slices.IndexFunc(shown.Fields, func(f dialect.Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
			return row.Text(i)
		}
		return ""
	}
	position := func(row engine.Row) int64 { return engine.Row{field(row, "key_sequence")}.Int(0) }
	slices.SortStableFunc(shown.Rows, func(a, b engine.Row) int {
		return cmp.Or(cmp.Compare(field(a, key), field(b, key)), cmp.Compare(position(a), position(b)))
	})
	for _, row := range shown.Rows {
		part := inspect.KeyPart{
			Key: field(row, key), Kind: kind, Column: field(row, column),
			ParentSchema: field(row, "pk_schema_name"), Parent: field(row, "pk_table_name"), ParentColumn: field(row, "pk_column_name"),
		}
		if t := r.Find(field(row, table)); t != nil && (kind != foreignKey || part.Parent != "") {
			part.AddTo(t)
		}
	}
}
