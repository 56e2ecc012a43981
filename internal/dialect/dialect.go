// Package dialect is the seam between the load algorithms, which are written
// once, and the SQL of each engine.
package dialect

import (
	"strings"
	"time"

	"starloom/spec"
)

// Dialect supplies the pieces of SQL that differ between engines.
//
// A parameter called table or schema is a name that is already quoted, and a
// column is a name of the model's that is not. A stored type, given as text, has
// DuckDB's name for it whatever the engine.
type Dialect interface {
	// Engine is the name that targets and the ddl folder use. It is for showing and
	// for finding files; to decide anything, use Capabilities.
	Engine() string
	// Capabilities says what the engine can do and what it needs.
	Capabilities() Capabilities
	// DefaultCatalog is the catalog of a target that names none.
	DefaultCatalog(target spec.Target) string
	// ObjectStore gives the SQL with which the engine itself reads and writes S3.
	// It is nil if the engine cannot, and files then pass through this machine.
	ObjectStore() ObjectStore

	Syntax
	Conversions
	Functions
	Statements
	Structure
}

// Syntax is how an engine spells names, values and types.
type Syntax interface {
	// Quote quotes a name of the model's, in the engine's own letter case.
	Quote(name string) string
	// QuoteExact quotes a name and keeps its letter case.
	QuoteExact(name string) string
	// Text writes a string literal. It is safe for any value.
	Text(value string) string
	// Timestamp writes a time as a literal in UTC.
	Timestamp(value time.Time) string
	// Type is the engine's name for a type of the model's.
	Type(t spec.Type) string
	// Stores reports whether a live column of the stored type is what Type(t) makes.
	Stores(stored string, t spec.Type) bool
	// ParamPrefix goes before the name of a parameter in a printed plan.
	ParamPrefix() string
	// Respell rewrites the clauses of Starloom's own SQL that the engine lacks.
	Respell(sql string) string
}

// Conversions turn what a source holds into the types that the model declares.
type Conversions interface {
	// CanRead reports whether a stored column may be declared as another type.
	// Each value is still checked when it is converted.
	CanRead(stored string, declared *spec.SourceColumn) bool
	// Convert gives value as a type, or NULL if that would alter it.
	Convert(value, stored string, to spec.Type, spelling Spelling) string
	// Misfit is a condition that holds where Convert lost a value that was not blank.
	Misfit(value, converted string) string
	// Round casts an expression, rounding a number that has too many places.
	Round(expression string, to spec.Type) string
}

// Functions are the expressions that engines spell differently.
type Functions interface {
	// Matches holds if all of a text matches a pattern, which may use \d, \s and what POSIX has.
	Matches(text, pattern string) string
	// JSON is the text of an object that holds some values under their columns' names.
	JSON(names, values []string) string
	// JSONField is one column of such an object, as text.
	JSONField(object, column string) string
	// Try gives NULL where the expression would raise an error, if the engine can.
	Try(expression string) string
	// Hash is a 64-bit hash of some values. It differs between engines and their releases.
	Hash(values []string) string
	// SecondsBetween is the time from one timestamp to another, as a double.
	SecondsBetween(from, to string) string
	// LastSet is the window function that gives the last value of its frame that is not NULL.
	LastSet(value string) string
	// AddDays is the date some days after another.
	AddDays(date, days string) string
	// RowNumber gives each row of a query a different number, from 0 up, perhaps with gaps.
	RowNumber() string
	// Clock is the engine's time in UTC.
	Clock() string
}

// Statements are the whole statements that loads and queries need.
type Statements interface {
	// Use says where names without a schema are looked for. Neither name is quoted yet.
	Use(catalog, schema string) string
	// SearchPath makes the engine look for such names in each of several schemas.
	// It gives nothing unless the engine has the capability SearchPath.
	SearchPath(schemas []string) string
	// AsText rewrites a query to give every column as text and keep its order,
	// or gives nothing if the engine cannot.
	AsText(query string) string
	// WorkTable stores a query's result past the end of the connection.
	WorkTable(name, query string) []string
	// Uploaded makes a temporary relation of the Parquet files at $uploaded. It gives
	// nothing unless the engine has the capability UploadsRows.
	Uploaded(name string, columns []Column) []string
	// DeleteMatching deletes the rows of table (as t) that match a row of rows (as s).
	DeleteMatching(table, rows, on string) string
	// Unload writes a query as Parquet under $destination, in hive folders for some columns.
	Unload(scratch, query string, partitions []string) []string
}

// Structure is the part of a dialect that migrations and cloning use.
type Structure interface {
	// ColumnOptions ends a column's definition. If it leaves out the comment, Comment sets it.
	ColumnOptions(comment string) string
	// TableOptions ends a table's definition. If it leaves out the comment, Comment sets it.
	TableOptions(comment string, isLarge bool) string
	// Comment describes a column or, if that is empty, the table.
	Comment(table, column, text string) string
	// AddColumn gives existing rows the value `fill`, if there is one.
	AddColumn(table, column string, t spec.Type, fill string) []string
	// Retype changes a column's type in place, or gives nothing if the engine cannot.
	Retype(table, column string, from, to spec.Type) string
	// Cluster gives the statements that set and remove a table's clustering, if the engine has any.
	Cluster(table string, columns []string) (set, remove string)
	// RenameTable renames a table within its schema.
	RenameTable(schema, from, to string) string
	// Require makes a column NOT NULL, or gives nothing if the engine cannot.
	Require(table, column string) string
	// Tag labels a table, or one of its columns, if the engine can. `home` is the schema for tags that are objects.
	Tag(table, column, home, name, value string) (set, unset string)
	// Grant gives the statement that lets a role use a schema, and the role as GRANT names it; or nothing, without roles.
	Grant(schema, role string) (useSchema, grantee string)
	// CopyTable replaces one table with a copy of another, sharing the stored files where the engine can.
	CopyTable(from, to string, details TableDetails) []string
	// Attach makes another warehouse's file readable as a catalog. It gives nothing
	// unless the engine has the capability WarehouseIsFile.
	Attach(path, catalog string) string
}

// ObjectStore is the SQL of an engine that reads and writes S3 by itself.
type ObjectStore interface {
	// Objects reads Parquet from S3.
	Objects() ObjectReading
	// ObjectParams fills Objects' parameters.
	ObjectParams(target spec.Target, scratch, bucket string, keys []string, fields []Field) (map[string]string, error)
	// Destination spells a folder on S3 for Unload.
	Destination(target spec.Target, url string) (string, error)
}

// ObjectReading is how an engine reads a group of objects where they lie.
type ObjectReading struct {
	Prepare []string
	// Rows has the files' own columns, as `fields` describes them, with _object (an entry of `keys`) and _record.
	Rows string
	// Listed, if set, holds the rows of $listed, which has one for each object.
	Listed string
	// IsBetterCopied is set if each reading of Rows would list the objects again.
	IsBetterCopied bool
}

// TableDetails is what some engines leave behind when they copy a table.
type TableDetails struct {
	Comment string
	Columns []ColumnDetails
}

// ColumnDetails is a column's part of TableDetails.
type ColumnDetails struct {
	Name    string
	Comment string
	NotNull bool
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
	// Nested is the embedded engine's SQL for a field that is inside a column of Parquet.
	// If the field is an element of the exploded list, List is the SQL for that list.
	Nested, List string
}

// For returns the dialect of an engine that the spec allows.
func For(engine string) Dialect {
	switch engine {
	case spec.DuckDB:
		return DuckDB{}
	case spec.Snowflake:
		return Snowflake{}
	case spec.Spark:
		return Delta{}
	case spec.Databricks:
		return Delta{Databricks: true}
	}
	return nil
}

// Repeatable gives the form of a dialect whose changes of structure are safe to run twice.
// That is the only form of an engine without AtomicMigrations.
func Repeatable(d Dialect) Dialect {
	if _, ok := d.(DuckDB); ok {
		return DuckDB{NoTransactions: true}
	}
	return d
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
func namesAndValues(d Dialect, names, values []string) string {
	pairs := make([]string, len(names))
	for i, name := range names {
		pairs[i] = d.Text(name) + ", " + values[i]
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
