package databricks

import (
	"context"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/inspect"
)

// Schemas lists the schemas of a catalog.
func (d Driver) Schemas(ctx context.Context, conn engine.Conn, catalog string) ([]string, error) {
	return inspect.Schemas(ctx, conn, d.Dialect(), catalog, inspect.StandardSchemas)
}

// Tables describes tables from Unity Catalog's information schema.
func (d Driver) Tables(ctx context.Context, conn engine.Conn, request engine.TableRequest) ([]*engine.Table, error) {
	request.Schema = strings.ToLower(request.Schema)
	r := inspect.NewReader(ctx, conn, d.Dialect(), request)
	for _, row := range r.Rows(`SELECT table_name, comment FROM {catalog}.information_schema.tables
WHERE table_schema = {schema} AND table_type NOT LIKE '%VIEW'`) {
		r.Add(row.Text(0), row.Text(1))
	}
	r.Each(`SELECT table_name, column_name, full_data_type, is_nullable, comment
FROM {catalog}.information_schema.columns WHERE table_schema = {schema} ORDER BY table_name, ordinal_position`, func(t *engine.Table, row engine.Row) {
		column := inspect.DeltaColumn(row.Text(1), row.Text(2), row.Text(4))
		column.NotNull = row.Text(3) == "NO"
		t.Columns = append(t.Columns, column)
	})
	r.Each(keysQuery, inspect.AddKeyRow)
	r.Each("SELECT table_name, tag_name, tag_value FROM {catalog}.information_schema.table_tags WHERE schema_name = {schema} ORDER BY tag_name",
		func(t *engine.Table, row engine.Row) {
			t.Tags = append(t.Tags, engine.Tag{Name: row.Text(1), Value: row.Text(2)})
		})
	r.Each("SELECT table_name, tag_name, tag_value, column_name FROM {catalog}.information_schema.column_tags WHERE schema_name = {schema} ORDER BY tag_name",
		func(t *engine.Table, row engine.Row) {
			if column := t.Column(row.Text(3)); column != nil {
				column.Tags = append(column.Tags, engine.Tag{Name: row.Text(1), Value: row.Text(2)})
			}
		})
	r.Each(`SELECT DISTINCT table_name, grantee FROM {catalog}.information_schema.table_privileges
WHERE table_schema = {schema} AND privilege_type = 'SELECT' ORDER BY grantee`,
		func(t *engine.Table, row engine.Row) { t.Readers = append(t.Readers, row.Text(1)) })
	for _, t := range r.Tables {
		r.DeltaProperties(t)
	}
	return r.Tables, r.Err
}

const keysQuery = `SELECT k.table_name, k.constraint_name, c.constraint_type, k.column_name, p.table_schema, p.table_name, p.column_name
FROM {catalog}.information_schema.key_column_usage AS k
JOIN {catalog}.information_schema.table_constraints AS c
  ON c.constraint_schema = k.constraint_schema AND c.constraint_name = k.constraint_name AND c.table_name = k.table_name
LEFT JOIN {catalog}.information_schema.referential_constraints AS r
  ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name
LEFT JOIN {catalog}.information_schema.key_column_usage AS p
  ON p.constraint_catalog = r.unique_constraint_catalog AND p.constraint_schema = r.unique_constraint_schema
  AND p.constraint_name = r.unique_constraint_name AND p.ordinal_position = k.position_in_unique_constraint
WHERE k.table_schema = {schema} ORDER BY k.table_name, k.constraint_name, k.ordinal_position`
