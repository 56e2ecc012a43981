// Package dialect is the seam between the load algorithms, which are written
// once, and the SQL of each engine.
package dialect

import (
	"fmt"
	"strings"
	"time"

	"starloom/spec"
)

// Dialect supplies the pieces of SQL that differ between engines.
type Dialect interface {
	// Engine is the name that targets and the ddl folder use.
	Engine() string
	// Transactions reports whether several writes can commit as one. Without
	// them, writes read only from work tables that outlive the connection.
	Transactions() bool
	// DefaultCatalog serves where the target names none.
	DefaultCatalog(target spec.Target) string

	Quote(name string) string
	Text(value string) string
	Timestamp(value time.Time) string
	Type(t spec.Type) string
	// ParamPrefix goes before the name of a parameter.
	ParamPrefix() string

	// Setup runs on each connection before any step.
	Setup() []string
	// Use says where names without a schema are looked for.
	Use(catalog, schema string) string
	// Convert gives value as a type, or NULL if that would alter it.
	Convert(value string, to spec.Type, spelling Spelling) string
	// Misfit holds where Convert lost a value that was not blank.
	Misfit(value, converted string, to spec.Type) string
	// JSON is the text of an object that holds the named columns.
	JSON(columns []string) string
	// Try gives NULL where the expression would raise an error.
	Try(expression string) string
	Hash(values []string) string
	SecondsBetween(from, to string) string
	// AsOfJoin reports whether ASOF LEFT JOIN … ON a.t >= b.t is available.
	AsOfJoin() bool

	// DeleteMatching deletes the rows of table (as t) that match a row of rows (as s).
	DeleteMatching(table, rows, on string) string

	// Comment describes a table, or one of its columns.
	Comment(table, column, text string) string
	Retype(table, column string, to spec.Type) string
}

// Spelling says how a source writes values as text.
type Spelling struct {
	Format             string
	Timezone           string
	DecimalSeparator   string
	ThousandsSeparator string
}

// For returns an engine's dialect.
func For(engine string) (Dialect, error) {
	if engine == "duckdb" {
		return DuckDB{}, nil
	}
	return nil, fmt.Errorf("this release cannot run on %s; use a target with `engine: duckdb`", engine)
}

// Literal writes a value given as text, or NULL, as a type.
func Literal(d Dialect, value *string, t spec.Type) string {
	switch {
	case value == nil:
		return "CAST(NULL AS " + d.Type(t) + ")"
	case t.Kind == spec.String:
		return d.Text(*value)
	case t.Kind == spec.Boolean || t.IsInteger():
		return strings.ToUpper(*value)
	default:
		return "CAST(" + d.Text(*value) + " AS " + d.Type(t) + ")"
	}
}

// Qualify quotes and joins the parts of a name.
func Qualify(d Dialect, parts ...string) string { return quoteAll(d, parts, ".") }

// List quotes names and joins them with commas.
func List(d Dialect, names []string) string { return quoteAll(d, names, ", ") }

func quoteAll(d Dialect, names []string, separator string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = d.Quote(name)
	}
	return strings.Join(quoted, separator)
}
