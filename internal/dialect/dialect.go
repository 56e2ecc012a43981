// Package dialect is the seam between the load algorithms, which are written
// once, and the SQL of each engine.
package dialect

import (
	"strings"
	"time"

	"starloom/spec"
)

// Dialect supplies the pieces of SQL that differ between engines. Wherever a
// stored type is text, it has DuckDB's name for it, whatever the engine.
type Dialect interface {
	Structure
	// Engine is the name that targets and the ddl folder use.
	Engine() string
	// Transactions reports whether several writes can commit as one. Without
	// them, writes read only from work tables that outlive the connection.
	Transactions() bool
	// DefaultCatalog serves where the target names none.
	DefaultCatalog(target spec.Target) string

	// Quote gives a name of the model's in the engine's own letter case; QuoteExact keeps the case.
	Quote(name string) string
	QuoteExact(name string) string
	Text(value string) string
	Timestamp(value time.Time) string
	Type(t spec.Type) string
	// Stores reports whether a live column has a type.
	Stores(stored string, t spec.Type) bool
	// ParamPrefix goes before the name of a parameter in a printed plan.
	ParamPrefix() string
	// Respell rewrites the clauses of Starloom's own SQL that the engine lacks.
	Respell(sql string) string

	// Use says where names without a schema are looked for.
	Use(catalog, schema string) string
	// WorkTable stores a query's result past the end of the connection.
	WorkTable(name, query string) []string
	// CanRead reports whether a stored column may be declared as another type.
	// Each value is still checked when it is converted.
	CanRead(stored string, declared *spec.SourceColumn) bool
	// Convert gives value as a type, or NULL if that would alter it.
	Convert(value, stored string, to spec.Type, spelling Spelling) string
	// Misfit holds where Convert lost a value that was not blank.
	Misfit(value, converted string, to spec.Type) string
	// Round casts an expression, rounding a number that has too many places.
	Round(expression string, to spec.Type) string
	// JSON is the text of an object that holds the named columns.
	JSON(columns []string) string
	// Try gives NULL where the expression would raise an error, if the engine can.
	Try(expression string) string
	Hash(values []string) string
	SecondsBetween(from, to string) string
	AddDays(date, days string) string
	// AsOfJoin reports whether ASOF LEFT JOIN … ON a.t >= b.t is available.
	AsOfJoin() bool
	// DeleteMatching deletes the rows of table (as t) that match a row of rows (as s).
	DeleteMatching(table, rows, on string) string
	// Unload writes a query as Parquet under $destination, in hive folders for some columns.
	Unload(scratch, query string, partitions []string) []string
}

// Structure is the part of a dialect that migrations use.
type Structure interface {
	// AtomicMigrations reports whether a change of structure can commit along with its ledger entry.
	AtomicMigrations() bool
	// ColumnOptions and TableOptions end a definition. Where they leave out the comment, Comment sets it.
	ColumnOptions(comment string) string
	TableOptions(comment string, isLarge bool) string
	// Comment describes a table, or one of its columns.
	Comment(table, column, text string) string
	// AddColumn gives existing rows the value `fill`, if there is one.
	AddColumn(table, column string, t spec.Type, fill string) []string
	// Retype changes a column's type in place, or gives nothing if the engine cannot.
	Retype(table, column string, from, to spec.Type) string
	// Cluster gives the statements that set and remove a table's clustering, if the engine has any.
	Cluster(table string, columns []string) (set, remove string)
	// Declares reports whether tables declare their keys, and their checks.
	Declares() (keys, checks bool)
	RenameTable(schema, from, to string) string
	// Require makes a column NOT NULL, or gives nothing if the engine cannot.
	Require(table, column string) string
	// Tag labels a table, or one of its columns, if the engine can. `home` is the schema for tags that are objects.
	Tag(table, column, home, name, value string) (set, unset string)
	// Grant gives the statement that lets a role use a schema, and the role as GRANT names it; or nothing, without roles.
	Grant(schema, role string) (useSchema, grantee string)
	// Clock is the engine's time in UTC.
	Clock() string
}

// Remote is the dialect of an engine that runs elsewhere.
type Remote interface {
	Dialect
	// Uploaded makes a temporary relation of the Parquet files at $uploaded.
	Uploaded(name string, columns []Column) []string
	// Objects reads Parquet from S3. The relation has the file's own columns, as
	// `fields` describes them, with _object (an entry of `keys`) and _record.
	// If each reading would list the objects again, the rows are better copied.
	Objects() (prepare []string, relation string, isBetterCopied bool)
	// ObjectParams fills Objects' parameters.
	ObjectParams(target spec.Target, scratch, bucket string, keys []string, fields []Field) (map[string]string, error)
	// Destination spells a folder on S3 for Unload.
	Destination(target spec.Target, url string) (string, error)
	RowNumber() string
}

// Column is a name with a type of the model's.
type Column struct {
	Name string
	Type spec.Type
}

// Field is a column as a file or table has it.
type Field struct {
	Name string
	// Type is DuckDB's name for it, or empty for text.
	Type string
}

// Spelling says how a source writes values as text.
type Spelling struct {
	Format             string
	Timezone           string
	DecimalSeparator   string
	ThousandsSeparator string
}

// SpellingOf gathers a column's spelling.
func SpellingOf(source *spec.Source, column *spec.SourceColumn) Spelling {
	return Spelling{column.Format, source.Timezone, source.DecimalSeparator, source.ThousandsSeparator}
}

// For returns the dialect of an engine that the spec allows.
func For(engine string) Dialect {
	return map[string]Dialect{spec.DuckDB: DuckDB{}, spec.Snowflake: Snowflake{}, spec.Spark: Delta{}, spec.Databricks: Delta{Databricks: true}}[engine]
}

// Literal writes a value given as text, or NULL, as a type.
func Literal(d Dialect, value *string, t spec.Type) string {
	switch {
	case value == nil:
		return cast(d, "NULL", t)
	case t.Kind == spec.String:
		return d.Text(*value)
	case t.Kind == spec.Boolean || t.IsInteger():
		return strings.ToUpper(*value)
	default:
		return cast(d, d.Text(*value), t)
	}
}

func cast(d Dialect, value string, to spec.Type) string {
	return "CAST(" + value + " AS " + d.Type(to) + ")"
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

// namesAndValues lists 'a', a, 'b', b for a function that builds an object.
func namesAndValues(d Dialect, columns []string) string {
	pairs := make([]string, len(columns))
	for i, name := range columns {
		pairs[i] = d.Text(name) + ", " + d.Quote(name)
	}
	return strings.Join(pairs, ", ")
}

func commented(d Dialect, keyword, comment string) string {
	if comment == "" {
		return ""
	}
	return keyword + d.Text(comment)
}

// thenFill follows the addition of a column with its value, on engines that take no default there.
func thenFill(d Dialect, addition, table, column, fill string) []string {
	if fill == "" {
		return []string{addition}
	}
	return []string{addition, "UPDATE " + table + " SET " + d.Quote(column) + " = " + fill}
}

func setNotNull(d Dialect, table, column string) string {
	return "ALTER TABLE " + table + " ALTER COLUMN " + d.Quote(column) + " SET NOT NULL"
}

func renameWithinSchema(d Dialect, schema, from, to string) string {
	return "ALTER TABLE " + schema + "." + d.Quote(from) + " RENAME TO " + schema + "." + d.Quote(to)
}
