package duckdb

import (
	"context"

	"starloom/executor/engine"
	"starloom/executor/engine/inspect"
)

// Schemas lists the schemas of a catalog.
func (d Driver) Schemas(ctx context.Context, conn engine.Conn, catalog string) ([]string, error) {
	return inspect.Schemas(ctx, conn, d.Dialect(), catalog, "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()")
}

// Tables describes tables from DuckDB's own table functions.
func (d Driver) Tables(ctx context.Context, conn engine.Conn, request engine.TableRequest) ([]*engine.Table, error) {
	const here = " WHERE database_name = current_database() AND lower(schema_name) = lower({schema})"
	r := inspect.NewReader(ctx, conn, d.Dialect(), request)
	for _, row := range r.Rows("SELECT table_name, comment FROM duckdb_tables()" + here) {
		r.Add(row.Text(0), row.Text(1))
	}
	r.Each(`SELECT table_name, column_name, data_type, NOT is_nullable, comment, column_default LIKE 'nextval(%'
FROM duckdb_columns()`+here+" ORDER BY table_name, column_index", func(t *engine.Table, row engine.Row) {
		t.Columns = append(t.Columns, &engine.Column{
			Name: row.Text(1), Declared: row.Text(2), Stored: row.Text(2), NotNull: row[3] == true, Comment: row.Text(4), Identity: row[5] == true,
		})
	})
	r.Each(`SELECT table_name, constraint_index, constraint_type, constraint_column_names[n], schema_name, referenced_table, referenced_column_names[n]
FROM (SELECT *, generate_subscripts(constraint_column_names, 1) AS n FROM duckdb_constraints())`+here+
		" AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') ORDER BY table_name, constraint_index, n", inspect.AddKeyRow)
	r.Each("SELECT table_name, expression FROM duckdb_constraints()"+here+" AND constraint_type = 'CHECK' ORDER BY constraint_index",
		func(t *engine.Table, row engine.Row) { t.Checks = append(t.Checks, engine.Check{SQL: row.Text(1)}) })
	return r.Tables, r.Err
}

// Masked gives none, as the engine has no masks.
func (Driver) Masked(context.Context, engine.Conn, []engine.TableRequest) ([]string, error) {
	return nil, nil
}
