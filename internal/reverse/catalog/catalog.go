// Package catalog describes tables that exist, whoever made them: it reads
// them from an engine or from DDL scripts into one form.
package catalog

import (
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/spec"
)

// Table is a table as an engine or a script declares it.
type Table struct {
	// Schema is empty where a script leaves it to the target.
	Schema, Name string
	Comment      string
	Columns      []*Column
	Constraints  []Constraint
	ClusterBy    []string
	Tags         []Tag
	// Readers lists the roles that may select from it.
	Readers []string
	// Seed is a row that holds -1, and so may be the unknown member.
	Seed Row
	// Unused quotes what a script says of the table that has no place here.
	Unused []string
}

// Row holds values as text, by column name in lower case. A nil value is NULL.
type Row map[string]*string

// Column is a table's column.
type Column struct {
	Name string
	// Declared is the type as it was written, and Type the nearest of the model's.
	Declared string
	Type     spec.Type
	Fit      Fit
	// Stored is DuckDB's name for the type. It is empty for a script's column.
	Stored   string
	NotNull  bool
	Identity bool
	Comment  string
	Tags     []Tag
}

// Tag is a label on a table or column.
type Tag = engine.Tag

// Kind is a kind of constraint.
type Kind string

// The kinds, as SQL spells them.
const (
	PrimaryKey Kind = "PRIMARY KEY"
	Unique     Kind = "UNIQUE"
	ForeignKey Kind = "FOREIGN KEY"
	Check      Kind = "CHECK"
)

// Constraint is a key or a check.
type Constraint struct {
	Name    string
	Kind    Kind
	Columns []string
	// ParentColumns is empty where a foreign key means the parent's primary key.
	ParentSchema, Parent string
	ParentColumns        []string
	Condition            string
}

// Column finds a column, in any letter case.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return t.Columns[i]
	}
	return nil
}

// Declares lists the constraints of one kind.
func (t *Table) Declares(kind Kind) []Constraint {
	return slices.DeleteFunc(slices.Clone(t.Constraints), func(c Constraint) bool { return c.Kind != kind })
}

// UnknownMember is the seed, if that has -1 in a column.
func (t *Table) UnknownMember(column string) Row {
	if value := t.Seed[strings.ToLower(column)]; value != nil && *value == "-1" {
		return t.Seed
	}
	return nil
}

// IsRequiredByCheck reports whether a check stands in for NOT NULL, as Starloom's do on Spark.
func (t *Table) IsRequiredByCheck(c *Column) bool {
	return slices.ContainsFunc(t.Constraints, func(k Constraint) bool { return t.Requires(k, c) })
}

// Requires reports whether a constraint is that check.
func (t *Table) Requires(k Constraint, c *Column) bool {
	return k.Kind == Check && strings.EqualFold(k.Name, t.Name+"__"+c.Name+"_required")
}

func (c *Column) setType(declared string) {
	c.Declared = declared
	c.Type, c.Fit = TypeOf(declared)
}
