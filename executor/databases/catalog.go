package databases

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"starloom/executor/engine"
)

// catalogQueries ask a database about one schema. Each takes the schema's name as its parameter, or "" for the connection's own.
type catalogQueries struct {
	// columns gives (table, its comment, column, type, whether it is NOT NULL, its comment), in the columns' order.
	columns string
	// keys gives (table, key, kind, column, the parent's schema if it is not the connection's own, parent, its column), in each key's order.
	keys string
}

func readCatalog(ctx context.Context, s session, queries catalogQueries, schemas []string) (tables []*Table, err error) {
	if len(schemas) == 0 {
		schemas = []string{""}
	}
	for _, schema := range schemas {
		named := map[string]*Table{}
		err := s.stream(ctx, queries.columns, []any{schema}, func(row Row) error {
			name := string(row[0])
			if named[name] == nil {
				named[name] = &Table{Schema: schema, Name: name, Comment: string(row[1])}
				tables = append(tables, named[name])
			}
			named[name].Columns = append(named[name].Columns,
				&engine.Column{Name: string(row[2]), Declared: string(row[3]), NotNull: string(row[4]) == "1", Comment: string(row[5])})
			return nil
		})
		if err == nil {
			err = s.stream(ctx, queries.keys, []any{schema}, func(row Row) error {
				if table := named[string(row[0])]; table != nil {
					table.addToKey(row)
				}
				return nil
			})
		}
		if err != nil {
			return nil, fmt.Errorf("listing its tables: %s", err.Error())
		}
	}
	return tables, nil
}

func (t *Table) addToKey(row Row) {
	name, kind := string(row[1]), string(row[2])
	if n := len(t.Keys); n == 0 || t.Keys[n-1].Name != name || t.Keys[n-1].Kind != kind {
		t.Keys = append(t.Keys, engine.Key{Name: name, Kind: kind, ParentSchema: string(row[4]), Parent: string(row[5])})
	}
	key := &t.Keys[len(t.Keys)-1]
	if key.Columns = append(key.Columns, string(row[3])); row[6] != nil {
		key.ParentColumns = append(key.ParentColumns, string(row[6]))
	}
}

// tables lists a partitioned table without its partitions, and gives a domain or an enum as the type that its values have.
func (p postgres) tables(ctx context.Context, schemas []string) ([]*Table, error) {
	const inSchema = `JOIN pg_namespace n ON n.oid = t.relnamespace AND n.nspname = coalesce(nullif($1, ''), current_schema())`
	return readCatalog(ctx, p, catalogQueries{
		columns: `SELECT t.relname, obj_description(t.oid, 'pg_class'), a.attname,
			  CASE y.typtype WHEN 'e' THEN 'text' WHEN 'd' THEN format_type(y.typbasetype, y.typtypmod) ELSE format_type(y.oid, a.atttypmod) END,
			  CAST(a.attnotnull AS int), col_description(t.oid, a.attnum)
			FROM pg_class t ` + inSchema + `
			JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum > 0 AND NOT a.attisdropped
			JOIN pg_type y ON y.oid = a.atttypid
			WHERE t.relkind IN ('r', 'p') AND NOT t.relispartition AND has_column_privilege(t.oid, a.attnum, 'SELECT')
			ORDER BY t.relname, a.attnum`,
		keys: `SELECT t.relname, k.conname, CASE k.contype WHEN 'p' THEN 'PRIMARY KEY' WHEN 'u' THEN 'UNIQUE' ELSE 'FOREIGN KEY' END, a.attname,
			  CASE WHEN $1 <> '' OR pn.nspname <> current_schema() THEN pn.nspname END, parent.relname, pa.attname
			FROM pg_constraint k
			JOIN pg_class t ON t.oid = k.conrelid ` + inSchema + `
			CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY AS part (own, theirs, place)
			JOIN pg_attribute a ON a.attrelid = t.oid AND a.attnum = part.own
			LEFT JOIN pg_class parent ON parent.oid = k.confrelid
			LEFT JOIN pg_namespace pn ON pn.oid = parent.relnamespace
			LEFT JOIN pg_attribute pa ON pa.attrelid = parent.oid AND pa.attnum = part.theirs
			WHERE k.contype IN ('p', 'u', 'f') AND k.conparentid = 0
			ORDER BY t.relname, k.conname, part.place`,
	}, schemas)
}

// tables gives YEAR, BIT and the rest as types that are known elsewhere and hold the same values.
func (m mysql) tables(ctx context.Context, schemas []string) ([]*Table, error) {
	const wanted = `(SELECT CAST(? AS CHAR) AS name) AS wanted`
	const isWanted = `CAST(t.table_schema AS BINARY) = CAST(IF(LENGTH(wanted.name) = 0, DATABASE(), wanted.name) AS BINARY)`
	return readCatalog(ctx, m, catalogQueries{
		columns: `SELECT t.table_name, t.table_comment, c.column_name,
			  CASE WHEN c.data_type IN ('enum', 'set') THEN 'text' WHEN c.data_type = 'year' THEN 'int'
			    WHEN c.data_type = 'bit' AND c.numeric_precision > 1 THEN 'bigint unsigned'
			    WHEN c.data_type IN ('decimal', 'float', 'double') THEN SUBSTRING_INDEX(c.column_type, ' ', 1)
			    ELSE REPLACE(c.column_type, ' zerofill', '') END,
			  c.is_nullable = 'NO', c.column_comment
			FROM ` + wanted + `, information_schema.tables t
			JOIN information_schema.columns c ON c.table_schema = t.table_schema AND c.table_name = t.table_name
			WHERE t.table_type = 'BASE TABLE' AND ` + isWanted + `
			ORDER BY t.table_name, c.ordinal_position`,
		keys: `SELECT t.table_name, t.constraint_name,
			  CASE WHEN t.referenced_table_name IS NOT NULL THEN 'FOREIGN KEY' WHEN t.constraint_name = 'PRIMARY' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END,
			  t.column_name, CASE WHEN LENGTH(wanted.name) > 0 OR t.referenced_table_schema <> t.table_schema THEN t.referenced_table_schema END,
			  t.referenced_table_name, t.referenced_column_name
			FROM ` + wanted + `, information_schema.key_column_usage t
			WHERE ` + isWanted + `
			ORDER BY t.table_name, 3, t.constraint_name, t.ordinal_position`,
	}, schemas)
}

var sqliteInteger = regexp.MustCompile(`(?i)^(unsigned )?(big |big|small|medium)?int(eger|2|8)?\b`)

// tables gives every integer as bigint, as SQLite holds 64 bits whatever a column declares. A file has only one schema.
func (s sqlite) tables(ctx context.Context, _ []string) ([]*Table, error) {
	const listed = `(SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' AND ?1 = '') AS t`
	tables, err := readCatalog(ctx, s, catalogQueries{
		columns: `SELECT t.name, NULL, c.name, c.type, c."notnull" OR c.pk > 0, NULL FROM ` + listed + `, pragma_table_xinfo(t.name) AS c ORDER BY t.name, c.cid`,
		keys: `SELECT t.name, '', 'PRIMARY KEY', c.name, NULL, NULL, NULL, c.pk FROM ` + listed + `, pragma_table_info(t.name) AS c WHERE c.pk > 0
			UNION ALL
			SELECT t.name, i.name, 'UNIQUE', c.name, NULL, NULL, NULL, c.seqno
			FROM ` + listed + `, pragma_index_list(t.name) AS i, pragma_index_info(i.name) AS c WHERE i.origin = 'u'
			UNION ALL
			SELECT t.name, t.name || '_' || k.id, 'FOREIGN KEY', k."from", NULL, k."table", k."to", k.seq FROM ` + listed + `, pragma_foreign_key_list(t.name) AS k
			ORDER BY 1, 3, 2, 8`,
	}, nil)
	for _, table := range tables {
		for _, column := range table.Columns {
			if sqliteInteger.MatchString(strings.TrimSpace(column.Declared)) {
				column.Declared = "bigint"
			}
		}
	}
	return tables, err
}
