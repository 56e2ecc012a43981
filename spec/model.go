// Package spec reads a project's YAML into a typed, resolved model that
// remembers where each part was written.
package spec

import (
	"slices"
)

// Project is a model, resolved for one target.
type Project struct {
	Dir  string
	Name string
	// Targets lists every target's name and engine.
	Targets    []Pair
	Target     Target
	WebhookEnv string
	// Databases lists the `connections`.
	Databases []*Database
	// RelyOnKeys lets the optimizer trust declared keys, on engines that declare them.
	RelyOnKeys bool

	Domains       []*Domain
	Entities      []*Entity
	Relationships []*Relationship
	Areas         []*Area
	Grants        []Grant
	Assertions    []*Assertion
	// Glossary maps the business's words to their abbreviations.
	Glossary []Pair

	Sources    []*Source
	Dimensions []*Dimension
	// Facts includes every other table that is upserted on a key; see Fact.Kind.
	Facts []*Fact
	// Order lists every table after the tables that it looks up or reads.
	Order []*Table
	// Outline is the model as it was written.
	Outline Setting

	secrets map[string]string
}

// Table holds what dimensions and facts share.
type Table struct {
	Name        string
	Pos         Pos
	Schema      string
	Description string
	Tags        []string
	RenamedFrom string
	Source      *Source
	// Columns are the stored columns that come from the source, keys first.
	Columns []*Column
	// Key is the business key of a dimension, or the grain of a fact.
	Key         []*Column
	Sequence    *Column
	DeletedWhen *Expr
	ClusterBy   []string
	Thresholds  []Threshold
	// Joining is set if the table has `joins`, or its source has `unchanged_values`.
	Joining *Joining
	// Filling is set on the first stage of the latter, whose rows may be partial.
	Filling *Filling
	// Dependants lists the tables whose source reads this one.
	Dependants []*Table

	// One of these is the table itself, as the kind that it is.
	dimension *Dimension
	fact      *Fact
}

// Column finds a stored column by name.
func (t *Table) Column(name string) *Column {
	return find(t.Columns, func(c *Column) bool { return c.Name == name })
}

// NonKey lists the stored columns outside the key.
func (t *Table) NonKey() []*Column { return t.Columns[len(t.Key):] }

// Column is a value per row: a source column, converted if Type differs, or an expression.
type Column struct {
	Name        string
	Pos         Pos
	Type        Type
	From        *SourceColumn
	SQL         *Expr
	Description string
	Required    bool
	Checks      []*Expr
	Tags        []string
	Domain      *Domain
	RenamedFrom string
	// Backfill gives the value of rows that were loaded without one.
	Backfill *Expr
	// Personal is set if the column is tagged pii, or is computed from one that is.
	Personal bool
	// About names the lookup or dimension whose member a personal value belongs to. The table's own name means nobody else's.
	About string
	// Additive is "semi" for a measure that must not be summed over time, and "none" for one that is never summed.
	Additive string
	// Uses lists the table's other columns that SQL reads.
	Uses []*Column
	// IsCompound marks the sequence that stands for several columns, which are its Uses.
	IsCompound bool

	// History and Unknown apply to dimensions. Unknown is nil for NULL.
	History History
	Unknown *string
	// Of is the column that one of a dimension's Extras takes its values from, and Via the lookup that brings them.
	Of  *Column
	Via *Lookup
	// IsLink marks a surrogate or durable key among the Extras.
	IsLink bool
}

// History says what a change of value does to a dimension.
type History int

// The kinds of history.
const (
	// Overwritten holds the latest value in every version.
	Overwritten History = iota
	// Tracked opens a new version when the value changes.
	Tracked
	// Untracked keeps the value that a version began with. It is for columns
	// that date or rank rows, and so differ on every row.
	Untracked
	// First holds the earliest value in every version.
	First
	// The rest are for a dimension's Extras.
	Previous
	Current
	Durable
	Linked
)

// Dimension has one row per member (SCD 1) or per version (SCD 2). The other types add to one of those.
type Dimension struct {
	Table
	SurrogateKey string
	SCD          int
	Snapshots    bool
	// EffectiveAt is nil if a row takes effect at the time of its run or snapshot.
	// SnapshotAt is nil if a snapshot is dated by its run.
	EffectiveAt *Column
	SnapshotAt  *Column
	// External is the table of a dimension that another tool keeps, and Adopt a
	// table to take over. Both present it under the dimension's column names.
	External *Source
	Adopt    *Source
	// Lookups lists the lookups into this dimension, from every fact.
	Lookups []*Lookup
	// Outriggers lists this dimension's own lookups into others.
	Outriggers []*Lookup
	// DimensionLookups lists other dimensions' lookups into this one.
	DimensionLookups []*Lookup
	// Extras are the stored columns that do not come from the source.
	Extras     []*Column
	DurableKey *Column
	// Junk is set if there is one member for each combination of Key that the source has shown.
	Junk     bool
	Reserved []ReservedMember
	Views    []View
}

// Attributes lists every column that a lookup can copy.
func (d *Dimension) Attributes() []*Column { return slices.Concat(d.Columns, d.Extras) }

// Attribute finds one of the Attributes by name.
func (d *Dimension) Attribute(name string) *Column {
	return find(d.Attributes(), func(c *Column) bool { return c.Name == name })
}

// Readers lists the lookups into the dimension, from facts and dimensions.
func (d *Dimension) Readers() []*Lookup { return slices.Concat(d.Lookups, d.DimensionLookups) }

// CanDelete reports whether the feed can delete a member.
func (d *Dimension) CanDelete() bool { return d.Snapshots || d.DeletedWhen != nil }

// IsDatedByClock reports whether a row takes effect when it is loaded, as nothing in the feed dates or orders it.
func (d *Dimension) IsDatedByClock() bool {
	if d.Snapshots {
		return d.SnapshotAt == nil
	}
	return d.EffectiveAt == nil && (d.SCD == 2 || d.Sequence == nil)
}

// KeepsHistory reports whether any stored value depends on more than a member's latest row.
func (d *Dimension) KeepsHistory() bool {
	return d.SCD == 2 || slices.ContainsFunc(d.Attributes(), func(c *Column) bool { return c.History == First || c.History == Previous })
}

// HasClockHistory reports whether the dimension's history is made of when its rows came, which no source can say again.
func (d *Dimension) HasClockHistory() bool { return d.IsDatedByClock() && d.KeepsHistory() }

// HasInferred reports whether any lookup makes placeholders here.
func (d *Dimension) HasInferred() bool {
	return slices.ContainsFunc(d.Lookups, func(l *Lookup) bool { return l.Missing == Infer })
}

// Names lists the columns' names.
func Names(columns []*Column) []string {
	return mapped(columns, func(c *Column) string { return c.Name })
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func find[T any](items []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i]
	}
	return nil
}
