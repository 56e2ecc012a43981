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

// Table is a physical table. Its JSON form is the snapshot's stored format.
type Table struct {
	Name string `json:"name"`
	// Schema is empty for the target's schema. State puts the table beside the ledgers.
	Schema string `json:"schema,omitempty"`
	State  bool   `json:"state,omitempty"`
	// Kind says how a model's table is loaded. No migration can change it.
	Kind string `json:"kind,omitempty"`
	// Derived tables hold nothing that a run cannot work out again.
	Derived bool     `json:"derived,omitempty"`
	Comment string   `json:"comment,omitempty"`
	Columns []Column `json:"columns"`
	// Seeded tables start with the unknown member, made of each column's Seed.
	Seeded      bool         `json:"seeded,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`

	Tags        []string `json:"-"`
	RenamedFrom string   `json:"-"`
}

// Column is a physical column.
type Column struct {
	Name    string    `json:"name"`
	Type    spec.Type `json:"type"`
	NotNull bool      `json:"not_null,omitempty"`
	// Laxity is set on a required column that the engine was not told is NOT NULL.
	Laxity  string `json:"laxity,omitempty"`
	Comment string `json:"comment,omitempty"`
	// Role says how the column is loaded.
	Role string `json:"role,omitempty"`
	// Lookup names the lookup that fills the column.
	Lookup string  `json:"lookup,omitempty"`
	Seed   *string `json:"seed,omitempty"`
	// Fill is what existing rows get when the column is added.
	Fill        *string   `json:"-"`
	RenamedFrom string    `json:"-"`
	Backfill    *Backfill `json:"-"`
	// FromLog is set on a dimension's column that a rebuild works out.
	FromLog bool     `json:"-"`
	Tags    []string `json:"-"`
}

// The kinds of laxity.
const (
	// loadsOnly: the column is newer than some rows, so only loads refuse NULL.
	loadsOnly = "loads only"
	// byCheck: the engine cannot make a column NOT NULL, so a check refuses NULL.
	byCheck = "by check"
)

// The roles of columns.
const (
	roleKey          = "part of the key"
	roleSurrogateKey = "the surrogate key"
	roleFirst        = "scd 0"
	roleTracked      = "scd 2"
	roleOverwritten  = "scd 1"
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
	}
	for _, f := range p.Facts {
		tables = append(tables, renamed(&f.Table, FactTables(f))...)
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
	if i := slices.IndexFunc(p.Dimensions, func(d *spec.Dimension) bool { return &d.Table == table }); i >= 0 {
		return Dimension(p.Dimensions[i])
	}
	return Holders(p, table)[0]
}

// Holders lists the tables whose rows say which of a table's deliveries they came in.
func Holders(p *spec.Project, table *spec.Table) []Table {
	for _, d := range p.Dimensions {
		if &d.Table == table && d.Snapshots && d.Source.IsFiles() {
			return []Table{Snapshots(d)}
		} else if &d.Table == table {
			return []Table{Log(d)}
		}
	}
	f := p.Facts[slices.IndexFunc(p.Facts, func(f *spec.Fact) bool { return &f.Table == table })]
	return slices.DeleteFunc(FactTables(f), func(t Table) bool { return t.Derived })
}

// Owner names the model's table that this is, or that this is a side table of.
func (t Table) Owner() string {
	owner, _, _ := strings.Cut(t.Name, "__")
	return owner
}

// ColumnNames lists the columns in order.
func (t Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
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

func sideTable(owner, suffix, comment string, columns ...[]Column) Table {
	return Table{Name: owner + "__" + suffix, State: true, Comment: comment, Columns: slices.Concat(columns...)}
}

// bare gives the model's columns as side tables hold them.
func bare(columns []*spec.Column) []Column {
	physical := make([]Column, len(columns))
	for i, c := range columns {
		physical[i] = Column{Name: c.Name, Type: c.Type, RenamedFrom: c.RenamedFrom, Tags: c.Tags}
	}
	return physical
}

// stripped gives a table's columns as a side table that holds whole rows has them.
func stripped(columns []Column) []Column {
	for i, c := range columns {
		columns[i] = Column{Name: c.Name, Type: c.Type, RenamedFrom: c.RenamedFrom, Tags: c.Tags, Backfill: c.Backfill}
	}
	return columns
}

func sequenceColumn(t *spec.Table) []Column {
	if t.Sequence == nil {
		return nil
	}
	return []Column{{Name: "_sequence", Type: t.Sequence.Type}}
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
