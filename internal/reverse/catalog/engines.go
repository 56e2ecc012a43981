package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/sqltext"
)

func (r *reader) duckDB() {
	const here = " WHERE database_name = current_database() AND lower(schema_name) = lower({schema})"
	for _, row := range r.inSchema("SELECT table_name, comment FROM duckdb_tables()"+here, r.schema) {
		r.add(row.Text(0), row.Text(1))
	}
	r.each(`SELECT table_name, column_name, data_type, if(is_nullable, 'YES', 'NO'), comment, if(column_default LIKE 'nextval(%', 'YES', 'NO')
FROM duckdb_columns()`+here+" ORDER BY table_name, column_index", r.schema, addColumn)
	r.each(`SELECT table_name, constraint_index, constraint_type, constraint_column_names[n], schema_name, referenced_table, referenced_column_names[n]
FROM (SELECT *, generate_subscripts(constraint_column_names, 1) AS n FROM duckdb_constraints())`+here+
		" AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') ORDER BY table_name, constraint_index, n", r.schema, addKeyPart)
	r.each("SELECT table_name, expression FROM duckdb_constraints()"+here+" AND constraint_type = 'CHECK' ORDER BY constraint_index", r.schema,
		func(t *Table, row engine.Row) {
			t.Constraints = append(t.Constraints, Constraint{Kind: Check, Condition: conditionOf(row.Text(1), false)})
		})
}

func (r *reader) snowflake() {
	schema := strings.ToUpper(r.schema)
	for _, row := range r.inSchema(`SELECT table_name, comment, clustering_key FROM {catalog}.information_schema.tables
WHERE table_schema = {schema} AND table_type = 'BASE TABLE'`, schema) {
		if t := r.add(row.Text(0), row.Text(1)); t != nil && row.Text(2) != "" {
			tokens, _ := sqltext.LexForeign(row.Text(2), true)
			t.cluster((*cursor)(&tokens))
		}
	}
	r.each(`SELECT table_name, column_name, data_type, is_nullable, comment, is_identity, numeric_precision, numeric_scale
FROM {catalog}.information_schema.columns WHERE table_schema = {schema} ORDER BY table_name, ordinal_position`, schema, func(t *Table, row engine.Row) {
		if row.Text(2) == "NUMBER" {
			row[2] = fmt.Sprintf("NUMBER(%d,%d)", row.Int(6), row.Int(7))
		}
		addColumn(t, row)
	})
	if len(r.tables) > 0 {
		r.showKeys("PRIMARY", PrimaryKey, "table_name", "constraint_name", "column_name")
		r.showKeys("UNIQUE", Unique, "table_name", "constraint_name", "column_name")
		r.showKeys("IMPORTED", ForeignKey, "fk_table_name", "fk_name", "fk_column_name")
	}
}

// showKeys is for Snowflake, whose information schema does not list a key's columns.
func (r *reader) showKeys(which string, kind Kind, table, constraint, column string) {
	shown := r.query("SHOW " + which + " KEYS IN SCHEMA " + dialect.Qualify(r.Dialect, r.Catalog, r.schema))
	var parts []engine.Row
	for _, row := range shown.Rows {
		field := func(name string) any {
			if i := slices.IndexFunc(shown.Fields, func(f dialect.Field) bool { return strings.EqualFold(f.Name, name) }); i >= 0 {
				return row[i]
			}
			return nil
		}
		parts = append(parts, engine.Row{
			field(table), field(constraint), string(kind), field(column), field("pk_schema_name"), field("pk_table_name"), field("pk_column_name"), field("key_sequence"),
		})
	}
	slices.SortStableFunc(parts, func(a, b engine.Row) int {
		return cmp.Or(cmp.Compare(a.Text(1), b.Text(1)), cmp.Compare(a.Int(7), b.Int(7)))
	})
	for _, part := range parts {
		if t := r.byName[part.Text(0)]; t != nil && (kind != ForeignKey || part.Text(5) != "") {
			addKeyPart(t, part)
		}
	}
}

const databricksKeys = `SELECT k.table_name, k.constraint_name, c.constraint_type, k.column_name, p.table_schema, p.table_name, p.column_name
FROM {catalog}.information_schema.key_column_usage AS k
JOIN {catalog}.information_schema.table_constraints AS c
  ON c.constraint_schema = k.constraint_schema AND c.constraint_name = k.constraint_name AND c.table_name = k.table_name
LEFT JOIN {catalog}.information_schema.referential_constraints AS r
  ON r.constraint_schema = k.constraint_schema AND r.constraint_name = k.constraint_name
LEFT JOIN {catalog}.information_schema.key_column_usage AS p
  ON p.constraint_catalog = r.unique_constraint_catalog AND p.constraint_schema = r.unique_constraint_schema
  AND p.constraint_name = r.unique_constraint_name AND p.ordinal_position = k.position_in_unique_constraint
WHERE k.table_schema = {schema} ORDER BY k.table_name, k.constraint_name, k.ordinal_position`

func (r *reader) databricks() {
	schema := strings.ToLower(r.schema)
	for _, row := range r.inSchema(`SELECT table_name, comment FROM {catalog}.information_schema.tables
WHERE table_schema = {schema} AND table_type NOT LIKE '%VIEW'`, schema) {
		r.add(row.Text(0), row.Text(1))
	}
	r.each(`SELECT table_name, column_name, full_data_type, is_nullable, comment, 'NO' AS is_identity
FROM {catalog}.information_schema.columns WHERE table_schema = {schema} ORDER BY table_name, ordinal_position`, schema, addColumn)
	r.each(databricksKeys, schema, addKeyPart)
	r.each("SELECT table_name, tag_name, tag_value FROM {catalog}.information_schema.table_tags WHERE schema_name = {schema} ORDER BY tag_name", schema,
		func(t *Table, row engine.Row) { t.Tags = append(t.Tags, Tag{row.Text(1), row.Text(2)}) })
	r.each("SELECT table_name, tag_name, tag_value, column_name FROM {catalog}.information_schema.column_tags WHERE schema_name = {schema} ORDER BY tag_name", schema,
		func(t *Table, row engine.Row) {
			if column := t.Column(row.Text(3)); column != nil {
				column.Tags = append(column.Tags, Tag{row.Text(1), row.Text(2)})
			}
		})
	r.each(`SELECT DISTINCT table_name, grantee FROM {catalog}.information_schema.table_privileges
WHERE table_schema = {schema} AND privilege_type = 'SELECT' ORDER BY grantee`, schema,
		func(t *Table, row engine.Row) { t.Readers = append(t.Readers, row.Text(1)) })
	for _, t := range r.tables {
		r.deltaProperties(t)
	}
}

func (r *reader) spark() {
	// Spark has no information schema, and lists the tables of a missing schema as an error.
	schemas, err := Schemas(r.ctx, r.Warehouse)
	if r.err = err; !slices.ContainsFunc(schemas, func(s string) bool { return strings.EqualFold(s, r.schema) }) {
		return
	}
	for _, row := range r.rows("SHOW TABLES IN " + dialect.Qualify(r.Dialect, r.Catalog, r.schema)) {
		if isTemporary := row.Text(2) == "true"; isTemporary || !r.wanted(row.Text(1)) {
			continue
		}
		described := r.rows("DESCRIBE TABLE EXTENDED " + r.nameOf(&Table{Schema: r.schema, Name: row.Text(1)}))
		end := slices.IndexFunc(described, func(row engine.Row) bool { return row.Text(1) == "" || strings.HasPrefix(row.Text(0), "# ") })
		details := map[string]string{}
		for _, detail := range described[end+1:] {
			details[detail.Text(0)] = detail.Text(1)
		}
		if end < 0 || details["Type"] == "VIEW" {
			continue
		}
		t := r.add(row.Text(1), details["Comment"])
		for _, c := range described[:end] {
			addColumn(t, engine.Row{nil, c[0], c[1], nil, c[2], nil})
		}
		r.sparkNullability(t)
		r.deltaProperties(t)
	}
}

var nullability = regexp.MustCompile(`(?m)^ \|-- .*\(nullable = (true|false)\)$`)

// sparkNullability goes through a view that ends with the session, as no description of a Delta table has it.
func (r *reader) sparkNullability(t *Table) {
	const view = "starloom_described"
	r.query("CREATE OR REPLACE TEMP VIEW " + view + " AS SELECT * FROM " + r.nameOf(t))
	for _, row := range r.rows("SHOW TABLE EXTENDED LIKE '" + view + "'") {
		found := nullability.FindAllStringSubmatch(row.Text(3), -1)
		if len(found) != len(t.Columns) {
			r.err = fmt.Errorf("the description of %s does not say which columns may be NULL", t.Name)
			return
		}
		for i, match := range found {
			t.Columns[i].NotNull = match[1] == "false"
		}
	}
}

// deltaProperties reads the checks, the clustering and Spark's tags.
func (r *reader) deltaProperties(t *Table) {
	for _, row := range r.rows("SHOW TBLPROPERTIES " + r.nameOf(t)) {
		var paths [][]string
		if name, ok := strings.CutPrefix(row.Text(0), "delta.constraints."); ok {
			t.Constraints = append(t.Constraints, Constraint{Name: name, Kind: Check, Condition: conditionOf(row.Text(1), true)})
		} else if row.Text(0) == "clusteringColumns" && json.Unmarshal([]byte(row.Text(1)), &paths) == nil {
			for _, path := range paths {
				t.ClusterBy = append(t.ClusterBy, strings.Join(path, "."))
			}
		} else {
			t.tagByProperty(row.Text(0), row.Text(1), true)
		}
	}
}
