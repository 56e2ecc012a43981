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

func (d DuckDB) Transactions() bool { return !d.NoTransactions }

func (d DuckDB) AsOfJoin() bool { return !d.NoTransactions }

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

func (d DuckDB) AtomicMigrations() bool { return !d.NoTransactions }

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

// Declares no keys: enforcing one makes a load several times slower.
func (DuckDB) Declares() (keys, checks bool) { return false, false }

func (d DuckDB) RenameTable(schema, from, to string) string {
	return "ALTER TABLE " + schema + "." + d.Quote(from) + " RENAME TO " + d.Quote(to)
}

func (d DuckDB) Require(table, column string) string { return setNotNull(d, table, column) }

func (DuckDB) Tag(_, _, _, _, _ string) (set, unset string) { return "", "" }

func (DuckDB) Grant(_, _ string) (useSchema, grantee string) { return "", "" }

func (DuckDB) Clock() string { return "CAST(current_timestamp AS TIMESTAMP)" }
