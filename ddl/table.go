// Package ddl derives the physical tables of a model, compares two sets of
// them, and keeps the migration files that lead from one to the other.
package ddl

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"starloom/internal/dialect"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// Table is a physical table. A snapshot keeps all of it but the fields marked as the model's.
type Table struct {
	Name string
	// Schema is empty for the target's schema. State puts the table beside the ledgers.
	Schema string
	State  bool
	// No migration can change a table's Kind, as its stored rows would be misread.
	Kind    Kind
	History History
	// Derived tables hold nothing that a run cannot work out again.
	Derived bool
	Comment string
	Columns []Column
	// Seeded tables start with the unknown member, made of each column's Seed.
	Seeded      bool
	Constraints []Constraint

	// These are the model's.
	Tags        []string
	RenamedFrom string
	// Model is set on a dimension or a fact.
	Model *spec.Table
	// Feed and Readers, the lookups into it, are a dimension's.
	Feed    Feed
	Readers []*spec.Lookup
}

// Feed says whether a dimension has `effective_at` and `sequence`.
type Feed struct{ IsDated, IsRanked bool }

// Column is a physical column.
type Column struct {
	Name    string
	Type    spec.Type
	NotNull bool
	// RequiredBy is set on a required column that the engine was not told is NOT NULL.
	RequiredBy RequiredBy
	Comment    string
	Role       Role
	// Lookup names the lookup that fills the column.
	Lookup string
	Seed   *string

	// The rest are the model's. Fill is what existing rows get when the column is added.
	Fill        *string
	RenamedFrom string
	Backfill    *Backfill
	// FromLog is set on a dimension's column that a rebuild works out.
	FromLog bool
	Tags    []string
}

// RequiredBy says what keeps NULL out of a column in place of NOT NULL. Snapshots store its values.
type RequiredBy string

const (
	// RequiredByLoads is for a column that is newer than some rows, which may hold NULL.
	RequiredByLoads RequiredBy = "loads only"
	// RequiredByCheck is for an engine that cannot make an existing column NOT NULL.
	RequiredByCheck RequiredBy = "by check"
)

// UnknownKey is the surrogate key of the unknown member.
const UnknownKey = "-1"

// The ends of time. Versions are half-open and end at OpenEnd; link ranges are
// closed and cover every timestamp from FirstInstant to LastInstant.
var (
	FirstInstant = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC)
	Epoch        = time.Unix(0, 0).UTC()
	OpenEnd      = time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)
	LastInstant  = OpenEnd.Add(24*time.Hour - time.Microsecond)
)

var (
	text      = spec.Type{Kind: spec.String}
	bigint    = spec.Type{Kind: spec.BigInt}
	boolean   = spec.Type{Kind: spec.Boolean}
	timestamp = spec.Type{Kind: spec.Timestamp}
)

// Tables lists every table that migrations make for a project.
func Tables(p *spec.Project) []Table {
	var tables []Table
	for _, d := range p.Dimensions {
		tables = append(tables, renamed(&d.Table, dimensionTables(d))...)
		tables = append(tables, joinTables(&d.Table)...)
	}
	for _, f := range p.Facts {
		tables = append(tables, renamed(&f.Table, FactTables(f))...)
		tables = append(tables, joinTables(&f.Table)...)
		if f.IsFollowed() {
			tables = append(tables, renamed(&f.Table, []Table{Revised(f)})...)
		}
	}
	for _, e := range p.Entities {
		if e.IsTable && e.Loaded == nil {
			tables = append(tables, Entity(e))
		}
	}
	return tables
}

// renamed lets side tables follow their table to its new name.
func renamed(owner *spec.Table, tables []Table) []Table {
	for i := range tables {
		if owner.RenamedFrom != "" {
			tables[i].RenamedFrom = owner.RenamedFrom + strings.TrimPrefix(tables[i].Name, owner.Name)
		}
	}
	return tables
}

// Of is the stored table of a dimension or fact.
func Of(p *spec.Project, table *spec.Table) Table {
	if d := p.DimensionOf(table); d != nil {
		return Dimension(d)
	}
	return Holders(p, table)[0]
}

// Holders lists the tables whose rows say which of a table's deliveries they came in.
func Holders(p *spec.Project, table *spec.Table) []Table {
	if d := p.DimensionOf(table); d != nil && d.Snapshots && d.Source.IsFiles() {
		return []Table{Snapshots(d)}
	} else if d != nil {
		return []Table{Log(d)}
	}
	return slices.DeleteFunc(FactTables(p.FactOf(table)), func(t Table) bool { return t.Derived || t.Kind == KindOutranked })
}

// ColumnNames lists the columns in order.
func (t Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// keyNames lists the columns of the business key or the grain.
func (t Table) keyNames() (names []string) {
	for _, c := range t.Columns {
		if c.Role.Kind == RoleKey {
			names = append(names, c.Name)
		}
	}
	return names
}

// Column finds a column by name.
func (t Table) Column(name string) (Column, bool) {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i], true
	}
	return Column{}, false
}

func sideTable(owner string, kind Kind, comment string, columns ...[]Column) Table {
	return Table{Name: owner + sideSeparator + kind.Suffix(), Kind: kind, State: true, Comment: comment, Columns: slices.Concat(columns...)}
}

// sideColumns gives the model's columns as side tables hold them: without comments, and allowing NULL.
func sideColumns(columns []*spec.Column) []Column {
	physical := make([]Column, len(columns))
	for i, c := range columns {
		physical[i] = Column{Name: c.Name, Type: c.Type, RenamedFrom: c.RenamedFrom, Tags: c.Tags}
	}
	return physical
}

// asSideColumns is sideColumns for a side table that holds whole rows of another table.
func asSideColumns(columns []Column) []Column {
	for i, c := range columns {
		columns[i] = Column{Name: c.Name, Type: c.Type, RenamedFrom: c.RenamedFrom, Tags: c.Tags, Backfill: c.Backfill}
	}
	return columns
}

const sequenceName = "_sequence"

func sequenceColumn(t *spec.Table) []Column {
	if t.Sequence == nil {
		return nil
	}
	return []Column{{Name: sequenceName, Type: t.Sequence.Type}}
}

func loadTimes(seed *string) []Column {
	return []Column{
		{Name: "_loaded_at", Type: timestamp, NotNull: true, Seed: seed, Comment: "When the row was first loaded"},
		{Name: "_updated_at", Type: timestamp, NotNull: true, Seed: seed, Comment: "When a load or repair last changed the row"},
	}
}

// Location places tables in a target.
type Location struct {
	Dialect     dialect.Dialect
	Catalog     string
	Schema      string
	StateSchema string
}

// Locate resolves a target's catalog and schemas.
func Locate(target spec.Target, d dialect.Dialect) Location {
	return Location{d, cmp.Or(target.Catalog, d.DefaultCatalog(target)), target.Schema, target.StateSchema}
}

// SchemaOf names the schema that holds a table.
func (l Location) SchemaOf(t Table) string {
	if t.State {
		return l.StateSchema
	}
	return cmp.Or(t.Schema, l.Schema)
}

// TableName is a table's full, quoted name.
func (l Location) TableName(t Table) string {
	return dialect.Qualify(l.Dialect, l.Catalog, l.SchemaOf(t), t.Name)
}

// Fill replaces the placeholders in a migration's statement.
func (l Location) Fill(sql string) string {
	names := map[string]string{"catalog": l.Catalog, "schema": l.Schema, "state_schema": l.StateSchema}
	return sqltext.Fill(sql, "{", "}", func(placeholder string) (string, bool) {
		name, ok := names[placeholder]
		return l.Dialect.Quote(name), ok
	})
}
