package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/spec"
)

// reader gathers the tables of one schema.
type reader struct {
	ctx context.Context
	*executor.Warehouse
	schema string
	wanted func(name string) bool
	tables []*Table
	byName map[string]*Table
	// err is the first failure, after which queries give no rows.
	err error
}

// Read describes the wanted tables of a schema, which need not exist. Views are left out.
func Read(ctx context.Context, w *executor.Warehouse, schema string, wanted func(name string) bool) ([]*Table, error) {
	r := &reader{ctx: ctx, Warehouse: w, schema: schema, wanted: wanted, byName: map[string]*Table{}}
	map[string]func(){
		spec.DuckDB: r.duckDB, spec.Snowflake: r.snowflake, spec.Databricks: r.databricks, spec.Spark: r.spark,
	}[w.Dialect.Engine()]()
	if r.err != nil {
		// Whatever the engine calls it, the model is not at fault.
		return nil, fmt.Errorf("reading the schema %s: %s", schema, r.err.Error())
	}
	slices.SortFunc(r.tables, func(a, b *Table) int { return strings.Compare(a.Name, b.Name) })
	return r.tables, nil
}

// Schemas lists the schemas of the target's catalog.
func Schemas(ctx context.Context, w *executor.Warehouse) (schemas []string, err error) {
	r := &reader{ctx: ctx, Warehouse: w}
	sql := "SELECT schema_name FROM {catalog}.information_schema.schemata"
	switch w.Dialect.Engine() {
	case spec.DuckDB:
		sql = "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()"
	case spec.Spark:
		sql = "SHOW SCHEMAS IN {catalog}"
	}
	for _, row := range r.rows(w.Fill(sql)) {
		if !strings.EqualFold(row.Text(0), "information_schema") {
			schemas = append(schemas, row.Text(0))
		}
	}
	slices.Sort(schemas)
	return schemas, r.err
}

// ReadUnknownMember sets a table's Seed to the row that has -1 in a column.
func ReadUnknownMember(ctx context.Context, w *executor.Warehouse, t *Table, key *Column) error {
	if key == nil || !key.Type.IsNumber() {
		return nil
	}
	d, r := w.Dialect, &reader{ctx: ctx, Warehouse: w}
	columns := slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return c.Fit == AsText })
	values := make([]string, len(columns))
	for i, c := range columns {
		values[i] = fmt.Sprintf("CAST(%s AS %s) AS c%d", d.QuoteExact(c.Name), d.Type(spec.Type{Kind: spec.String}), i)
	}
	for _, stored := range r.rows(fmt.Sprintf("SELECT %s FROM %s WHERE %s = -1 LIMIT 1", strings.Join(values, ", "), r.nameOf(t), d.QuoteExact(key.Name))) {
		row := Row{}
		for i, c := range columns {
			if stored[i] != nil {
				row[strings.ToLower(c.Name)] = new(stored.Text(i))
			}
		}
		t.Seed = row
	}
	return r.err
}

func (r *reader) nameOf(t *Table) string {
	return dialect.Qualify(r.Dialect, r.Catalog, t.Schema) + "." + r.Dialect.QuoteExact(t.Name)
}

func (r *reader) query(sql string) (result engine.Rows) {
	if r.err == nil {
		result, r.err = r.Conn.Query(r.ctx, sql)
	}
	return result
}

func (r *reader) rows(sql string) []engine.Row { return r.query(sql).Rows }

// each visits the rows of a query whose first column names a table. In the query, {schema} is a string.
func (r *reader) each(sql, schema string, visit func(*Table, engine.Row)) {
	if len(r.tables) == 0 {
		return
	}
	for _, row := range r.inSchema(sql, schema) {
		if t := r.byName[row.Text(0)]; t != nil {
			visit(t, row)
		}
	}
}

func (r *reader) inSchema(sql, schema string) []engine.Row {
	catalog := r.Dialect.Quote(r.Catalog)
	return r.rows(strings.NewReplacer("{catalog}", catalog, "{schema}", r.Dialect.Text(schema)).Replace(sql))
}

// add gives nil for a table that is not wanted.
func (r *reader) add(name, comment string) *Table {
	if r.wanted(name) {
		r.byName[name] = &Table{Schema: r.schema, Name: name, Comment: comment}
		r.tables = append(r.tables, r.byName[name])
	}
	return r.byName[name]
}

// addColumn takes a row of table, name, type, nullable (YES or NO), comment and identity (YES or NO).
func addColumn(t *Table, row engine.Row) {
	column := &Column{Name: row.Text(1), NotNull: row.Text(3) == "NO", Comment: row.Text(4), Identity: row.Text(5) == "YES"}
	column.setType(row.Text(2))
	t.Columns = append(t.Columns, column)
}

// addKeyPart takes a row of table, constraint, kind, column, and the parent's schema, name and column.
// The rows of one key come together and in order.
func addKeyPart(t *Table, row engine.Row) {
	n := len(t.Constraints) - 1
	if n < 0 || t.Constraints[n].Name != row.Text(1) || t.Constraints[n].Kind != Kind(row.Text(2)) {
		t.Constraints = append(t.Constraints, Constraint{Name: row.Text(1), Kind: Kind(row.Text(2)), ParentSchema: row.Text(4), Parent: row.Text(5)})
		n++
	}
	key := &t.Constraints[n]
	if key.Columns = append(key.Columns, row.Text(3)); row.Text(6) != "" {
		key.ParentColumns = append(key.ParentColumns, row.Text(6))
	}
}
