package spark

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/inspect"
)

// Schemas lists the schemas of a catalog.
func (d Driver) Schemas(ctx context.Context, conn engine.Conn, catalog string) ([]string, error) {
	return inspect.Schemas(ctx, conn, d.Dialect(), catalog, "SHOW SCHEMAS IN {catalog}")
}

// Tables describes tables one at a time, as Spark has no information schema.
func (d Driver) Tables(ctx context.Context, conn engine.Conn, request engine.TableRequest) ([]*engine.Table, error) {
	// Listing the tables of a missing schema would be an error.
	schemas, err := d.Schemas(ctx, conn, request.Catalog)
	if err != nil || !slices.ContainsFunc(schemas, func(s string) bool { return strings.EqualFold(s, request.Schema) }) {
		return nil, err
	}
	r := inspect.NewReader(ctx, conn, d.Dialect(), request)
	for _, row := range r.Query("SHOW TABLES IN " + r.SchemaName()).Rows {
		if name, isTemporary := row.Text(1), row.Text(2) == "true"; !isTemporary && r.Wanted(name) {
			describeTable(r, name)
		}
	}
	return r.Tables, r.Err
}

func describeTable(r *inspect.Reader, name string) {
	// The description lists the columns, then a blank row or a heading, then the details.
	described := r.Query("DESCRIBE TABLE EXTENDED " + r.TableName(name)).Rows
	end := slices.IndexFunc(described, func(row engine.Row) bool { return row.Text(1) == "" || strings.HasPrefix(row.Text(0), "# ") })
	details := map[string]string{}
	for _, detail := range described[end+1:] {
		details[detail.Text(0)] = detail.Text(1)
	}
	if end < 0 || details["Type"] == "VIEW" {
		return
	}
	t := r.Add(name, details["Comment"])
	for _, row := range described[:end] {
		t.Columns = append(t.Columns, inspect.DeltaColumn(row.Text(0), row.Text(1), row.Text(2)))
	}
	readNullability(r, t)
	r.DeltaProperties(t)
}

var nullability = regexp.MustCompile(`(?m)^ \|-- .*\(nullable = (true|false)\)$`)

// readNullability describes a temporary view of the table, as no description of a Delta table says which columns may be NULL.
func readNullability(r *inspect.Reader, t *engine.Table) {
	const view = "starloom_described"
	r.Query("CREATE OR REPLACE TEMP VIEW " + view + " AS SELECT * FROM " + r.TableName(t.Name))
	for _, row := range r.Query("SHOW TABLE EXTENDED LIKE '" + view + "'").Rows {
		found := nullability.FindAllStringSubmatch(row.Text(3), -1)
		if len(found) != len(t.Columns) {
			r.Err = fmt.Errorf("the description of %s does not say which columns may be NULL", t.Name)
			return
		}
		for i, match := range found {
			t.Columns[i].NotNull = match[1] == "false"
		}
	}
}

// Masked gives none, as the engine has no masks.
func (Driver) Masked(context.Context, engine.Conn, []engine.TableRequest) ([]string, error) {
	return nil, nil
}
