package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// Read describes the wanted tables of a schema, which need not exist. Views are left out.
func Read(ctx context.Context, w *executor.Warehouse, schema string, wanted func(name string) bool) (tables []*Table, err error) {
	described, err := w.CatalogReader.Tables(ctx, w.Conn, engine.TableRequest{Catalog: w.Catalog, Schema: schema, Wanted: wanted})
	if err != nil {
		// The error is not wrapped: even if the driver marked it as a fault of the model's, it is not one.
		return nil, fmt.Errorf("reading the schema %s: %s", schema, err.Error())
	}
	for _, live := range described {
		tables = append(tables, tableOf(live, schema, w.Dialect.Capabilities().BackslashEscapes))
	}
	slices.SortFunc(tables, func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
	return tables, nil
}

// tableOf parses the types and the SQL in an engine's description, as those of a script are parsed.
func tableOf(live *engine.Table, schema string, backslashes bool) *Table {
	t := &Table{Schema: schema, Name: live.Name, Comment: live.Comment, ClusterBy: live.ClusterBy, Tags: live.Tags, Readers: live.Readers}
	for _, c := range live.Columns {
		column := &Column{Name: c.Name, Stored: c.Stored, NotNull: c.NotNull, Identity: c.Identity, Comment: c.Comment, Tags: c.Tags}
		column.setType(c.Declared)
		t.Columns = append(t.Columns, column)
	}
	for _, k := range live.Keys {
		t.Constraints = append(t.Constraints, Constraint{
			Name: k.Name, Kind: Kind(k.Kind), Columns: k.Columns, ParentSchema: k.ParentSchema, Parent: k.Parent, ParentColumns: k.ParentColumns,
		})
	}
	for _, check := range live.Checks {
		t.Constraints = append(t.Constraints, Constraint{Name: check.Name, Kind: Check, Condition: conditionOf(check.SQL, backslashes)})
	}
	if live.ClusterSQL != "" {
		code, _ := sqltext.LexForeign(live.ClusterSQL, backslashes)
		t.cluster((*cursor)(&code))
	}
	for _, property := range live.Properties {
		t.tagByProperty(property.Name, property.Value, true)
	}
	return t
}

// Schemas lists the schemas of the target's catalog, apart from the engine's information schema.
func Schemas(ctx context.Context, w *executor.Warehouse) ([]string, error) {
	schemas, err := w.CatalogReader.Schemas(ctx, w.Conn, w.Catalog)
	slices.Sort(schemas)
	return slices.DeleteFunc(schemas, func(s string) bool { return strings.EqualFold(s, "information_schema") }), err
}

// ReadUnknownMember sets a table's Seed to the row that has -1 in a column.
func ReadUnknownMember(ctx context.Context, w *executor.Warehouse, t *Table, key *Column) error {
	if key == nil || !key.Type.IsNumber() {
		return nil
	}
	d := w.Dialect
	columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return c.Fit == AsText })
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = fmt.Sprintf("CAST(%s AS %s) AS c%d", d.QuoteExact(c.Name), d.Type(spec.Type{Kind: spec.String}), i)
	}
	name := dialect.Qualify(d, w.Catalog, t.Schema) + "." + d.QuoteExact(t.Name)
	found, err := w.Conn.Query(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s = -1 LIMIT 1", strings.Join(values, ", "), name, d.QuoteExact(key.Name)))
	for _, stored := range found.Rows {
		t.Seed = Row{}
		for i, c := range columns {
			if stored[i] != nil {
				t.Seed[strings.ToLower(c.Name)] = new(stored.Text(i))
			}
		}
	}
	return err
}
