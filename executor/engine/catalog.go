package engine

import (
	"context"
	"slices"
	"strings"
)

// CatalogReader describes what a warehouse holds, whoever made it.
type CatalogReader interface {
	// Schemas lists the schemas of a catalog.
	Schemas(ctx context.Context, conn Conn, catalog string) ([]string, error)
	// Tables describes some tables, in any order, and leaves out views.
	Tables(ctx context.Context, conn Conn, request TableRequest) ([]*Table, error)
	// Masked names those of some tables, all in one catalog, that have a masking policy or a row filter.
	Masked(ctx context.Context, conn Conn, requests []TableRequest) ([]string, error)
}

// TableRequest picks tables from a schema, which need not exist.
type TableRequest struct {
	Catalog, Schema string
	Wanted          func(name string) bool
}

// Table is a table as an engine's catalog describes it. Any SQL in it is in that engine's dialect.
type Table struct {
	Name, Comment string
	Columns       []*Column
	Keys          []Key
	Checks        []Check
	// An engine gives a table's clustering either as the names of columns or as SQL.
	ClusterBy  []string
	ClusterSQL string
	Tags       []Tag
	// Properties are the table's other settings.
	Properties []Tag
	// Readers lists the roles that may select from it.
	Readers []string
}

// Column finds a column, in any letter case.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Column is a column of a Table.
type Column struct {
	Name string
	// Declared is the engine's name for its type. Stored is DuckDB's, as in the fields of a query's result.
	Declared, Stored  string
	NotNull, Identity bool
	Comment           string
	Tags              []Tag
}

// Key is a primary, unique or foreign key.
type Key struct {
	Name string
	// Kind is spelt as in SQL, such as PRIMARY KEY.
	Kind                 string
	Columns              []string
	ParentSchema, Parent string
	ParentColumns        []string
}

// Check is a check constraint.
type Check struct{ Name, SQL string }

// Tag is a label on a table or column.
type Tag struct{ Name, Value string }
