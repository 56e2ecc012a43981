package dialect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"starloom/internal/sqltext"
	"starloom/spec"
)

// DuckDB is the embedded engine's dialect.
type DuckDB struct {
	// NoTransactions plans as for an engine where only single statements are
	// atomic, so that those plans can be tested on the embedded engine.
	NoTransactions bool
}

func (DuckDB) Engine() string { return spec.DuckDB }

// Capabilities declares no keys, because enforcing one makes a load several times slower.
func (d DuckDB) Capabilities() Capabilities {
	return Capabilities{
		Transactions:     !d.NoTransactions,
		AtomicMigrations: !d.NoTransactions,
		AsOfJoin:         !d.NoTransactions,
		ConversionMacros: true,
		RowIDs:           true,
		StreamsWindows:   true, StoresSharedQueries: true,
		TempTablesUseOurMemory: true,
		WarehouseIsFile:        true,
		IsEmbedded:             true,
		SearchPath:             true,
	}
}

// ObjectStore is nil, because reading S3 takes an extension that would be fetched from the network.
func (DuckDB) ObjectStore() ObjectStore { return nil }

// DefaultCatalog is the name under which other DuckDB clients see the file.
func (DuckDB) DefaultCatalog(target spec.Target) string {
	name, _, _ := strings.Cut(strings.TrimLeft(filepath.Base(target.Path), "."), ".")
	// A catalog named like a schema would make schema.table ambiguous.
	taken := []string{"", "main", "temp", "system", "memory", strings.ToLower(target.Schema), strings.ToLower(target.StateSchema)}
	if slices.Contains(taken, strings.ToLower(name)) {
		return name + "_db"
	}
	return name
}

func (d DuckDB) Quote(name string) string {
	if spec.IsReserved(name) {
		return name
	}
	return d.QuoteExact(name)
}

func (DuckDB) QuoteExact(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (DuckDB) Text(value string) string {
	quoted := "'" + strings.ReplaceAll(value, "'", "''") + "'"
	if strings.Contains(value, "\x00") {
		// The driver would end the statement at the zero byte.
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

func (DuckDB) Timestamp(value time.Time) string {
	return value.UTC().Format("TIMESTAMP '2006-01-02 15:04:05.999999'")
}

func (DuckDB) Type(t spec.Type) string {
	switch t.Kind {
	case spec.String:
		return "VARCHAR"
	case spec.Int:
		return "INTEGER"
	default:
		return strings.ToUpper(t.String())
	}
}

func (d DuckDB) Stores(stored string, t spec.Type) bool { return stored == d.Type(t) }

func (DuckDB) Respell(sql string) string { return sql }

func (DuckDB) WorkTable(name, query string) []string {
	return []string{fmt.Sprintf("CREATE OR REPLACE TABLE %s AS\n%s", name, query)}
}

func (d DuckDB) Unload(_, query string, partitions []string) []string {
	return []string{fmt.Sprintf("COPY (\n  %s\n) TO $destination (FORMAT parquet, PARTITION_BY (%s))", sqltext.Indent(query, "  "), List(d, partitions))}
}

func (DuckDB) ParamPrefix() string { return "$" }

func (d DuckDB) Use(catalog, schema string) string { return "USE " + Qualify(d, catalog, schema) }

func (DuckDB) Try(expression string) string { return "TRY(" + expression + ")" }

func (DuckDB) Hash(values []string) string { return "hash(" + strings.Join(values, ", ") + ")" }

func (DuckDB) AddDays(date, days string) string { return date + " + CAST(" + days + " AS INT)" }

func (DuckDB) SecondsBetween(from, to string) string {
	return fmt.Sprintf("(epoch(%s) - epoch(%s))", to, from)
}

func (DuckDB) LastSet(value string) string { return "last_value(" + value + " IGNORE NULLS)" }

func (DuckDB) DeleteMatching(table, rows, on string) string {
	return fmt.Sprintf("DELETE FROM %s AS t\nUSING %s AS s\nWHERE %s", table, rows, on)
}

func (d DuckDB) Comment(table, column, text string) string {
	text = d.Text(strings.ReplaceAll(text, "\x00", ""))
	if column == "" {
		return fmt.Sprintf("COMMENT ON TABLE %s IS %s", table, text)
	}
	return fmt.Sprintf("COMMENT ON COLUMN %s.%s IS %s", table, d.Quote(column), text)
}

func (d DuckDB) Retype(table, column string, _, to spec.Type) string {
	return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s", table, d.Quote(column), d.Type(to))
}

func (DuckDB) ColumnOptions(string) string { return "" }

func (DuckDB) TableOptions(string, bool) string { return "" }

func (d DuckDB) AddColumn(table, column string, t spec.Type, fill string) []string {
	definition := d.Quote(column) + " " + d.Type(t)
	if fill != "" {
		definition += " DEFAULT " + fill
	}
	if d.NoTransactions {
		definition = "IF NOT EXISTS " + definition
	}
	return []string{"ALTER TABLE " + table + " ADD COLUMN " + definition}
}

func (DuckDB) Cluster(string, []string) (set, remove string) { return "", "" }

func (d DuckDB) RenameTable(schema, from, to string) string {
	return "ALTER TABLE " + schema + "." + d.Quote(from) + " RENAME TO " + d.Quote(to)
}

func (d DuckDB) Require(table, column string) string { return setNotNull(d, table, column) }

func (DuckDB) Tag(_, _, _, _, _ string) (set, unset string) { return "", "" }

func (DuckDB) Grant(_, _ string) (useSchema, grantee string) { return "", "" }

func (DuckDB) Clock() string { return "CAST(current_timestamp AS TIMESTAMP)" }

func (DuckDB) RowNumber() string { return "(row_number() OVER () - 1)" }

func (DuckDB) Uploaded(string, []Column) []string { return nil }

func (d DuckDB) SearchPath(schemas []string) string {
	return "SET search_path = " + d.Text(strings.Join(schemas, ","))
}

func (DuckDB) AsText(query string) string {
	return "SELECT CAST(COLUMNS(*) AS VARCHAR) FROM (" + query + ") AS q"
}

func (d DuckDB) CopyTable(from, to string, details TableDetails) []string {
	statements := []string{"CREATE OR REPLACE TABLE " + to + " AS SELECT * FROM " + from + " LIMIT 0"}
	if details.Comment != "" {
		statements = append(statements, d.Comment(to, "", details.Comment))
	}
	for _, column := range details.Columns {
		if column.NotNull {
			statements = append(statements, d.Require(to, column.Name))
		}
		if column.Comment != "" {
			statements = append(statements, d.Comment(to, column.Name, column.Comment))
		}
	}
	return append(statements, "INSERT INTO "+to+" SELECT * FROM "+from)
}

func (d DuckDB) Attach(path, catalog string) string {
	return "ATTACH " + d.Text(path) + " AS " + d.Quote(catalog) + " (TYPE duckdb, READ_ONLY)"
}
