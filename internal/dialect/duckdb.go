package dialect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"starloom/spec"
)

// DuckDB is the embedded engine's dialect.
type DuckDB struct {
	// NoTransactions plans as for an engine where only single statements are
	// atomic, so that those plans can be tested on the embedded engine.
	NoTransactions bool
}

func (DuckDB) Engine() string { return "duckdb" }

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

func (DuckDB) Quote(name string) string {
	if spec.IsReserved(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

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

func (DuckDB) ParamPrefix() string { return "$" }

func (d DuckDB) Use(catalog, schema string) string { return "USE " + Qualify(d, catalog, schema) }

func (DuckDB) Try(expression string) string { return "TRY(" + expression + ")" }

func (DuckDB) Hash(values []string) string { return "hash(" + strings.Join(values, ", ") + ")" }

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

func (d DuckDB) Retype(table, column string, to spec.Type) string {
	return fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s", table, d.Quote(column), d.Type(to))
}
