// Package spec reads a project's YAML into a typed, resolved model that
// remembers where each part was written.
package spec

import (
	"regexp"
	"slices"
	"time"
)

// Project is a model, resolved for one target.
type Project struct {
	Dir  string
	Name string
	// Targets lists every target's name and engine.
	Targets    []Pair
	Target     Target
	WebhookEnv string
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

// Format is a file format.
type Format string

// The file formats.
const (
	CSV     Format = "csv"
	Parquet Format = "parquet"
	// JSONL is JSON in either form: objects one after another, or one array of them.
	JSONL Format = "jsonl"
	XLSX  Format = "xlsx"
)

// HasHeader reports whether the format is rows of cells under a header. The engine reads all such files as CSV.
func (f Format) HasHeader() bool { return f == CSV || f == XLSX }

// Source is files, a table or a query.
type Source struct {
	Name    string
	Pos     Pos
	Columns []*SourceColumn
	// Entity is set if the source takes its columns from one.
	Entity      *Entity
	Description string
	Freshness   []Silence
	// VanishedRows applies to a rewritten file, and to a table or query that is read whole and is not derived.
	VanishedRows VanishedRows

	Path               string
	Format             Format
	Sheet              string
	Delimiter          string
	Encoding           string
	NullValues         []string
	Timezone           string
	AmbiguousTimes     AmbiguousTimes
	DecimalSeparator   string
	ThousandsSeparator string
	Quarantine         bool
	Partitions         *Partitions
	// Explode names the list that gives a row for each of its elements.
	Explode string
	// FooterRows is nil unless it is set, as 0 says that a last row which is labelled as a total is data.
	FooterRows *int

	// Table is a qualified name, in parts.
	Table  []string
	Query  *Expr
	Cursor *SourceColumn
	// Lookback is in seconds for a time cursor, else in the cursor's own units.
	Lookback int64
	// Computed is set if the rows are worked out from the model's own tables, and Kept if another source is worked out from these.
	Computed *Computation
	Kept     *Fact
	// Reads lists the model's tables that Table or Query names.
	Reads []*Table
	// HasUnseenInputs is set if a derived source's rows can change although those tables do not, as when it reads the environment.
	HasUnseenInputs bool
	readsOnlyModel  bool
}

// VanishedRows says what becomes of the rows that a source gave before, and now lacks.
type VanishedRows string

// The rules for such rows.
const (
	FailOnVanished VanishedRows = "fail"
	DeleteVanished VanishedRows = "delete"
	KeepVanished   VanishedRows = "keep"
)

// IsFiles reports whether the source has a `path`, rather than a table or a query.
func (s *Source) IsFiles() bool { return s.Path != "" }

// FooterRowCount is how many of each file's last rows are left out.
func (s *Source) FooterRowCount() int {
	if s.FooterRows == nil {
		return 0
	}
	return *s.FooterRows
}

// IsText reports whether every value arrives as text, and none in a type of its own.
func (s *Source) IsText() bool { return s.IsFiles() && s.Format != Parquet }

// Column finds a column by name.
func (s *Source) Column(name string) *SourceColumn {
	return find(s.Columns, func(c *SourceColumn) bool { return c.Name == name })
}

// SourceColumn is one declared column of a source.
type SourceColumn struct {
	Name     string
	Pos      Pos
	Type     Type
	Header   string
	FromPath *regexp.Regexp
	Format   string
	Optional bool
	// OtherHeaders are for the files that lack Header.
	OtherHeaders []string

	Description string
	Domain      *Domain
	Tags        []string
	// Personal is set if the column is tagged pii, or a column that is so tagged reads it.
	Personal bool

	// Stored is the column of a kept table or log that this one is read from, if joins made it. Join is set if that is a partner's.
	Stored *Column
	Join   *Join
}

// Names that stand for something other than a column.
const (
	PathColumn    = "_path"
	RunTimeColumn = "_run_time"
)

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
	// Joining is set if the table has `joins`.
	Joining *Joining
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

// Fact is a fact table.
type Fact struct {
	Table
	Kind      FactKind
	EventTime *Column
	// ReplaceBy names the group whose rows a delivery replaces as a whole.
	ReplaceBy []*Column
	Lookups   []*Lookup
	// Mirror is a folder, with its final slash, for a copy of the queues.
	Mirror string
}

// FactKind says what a fact's rows are.
type FactKind string

// The kinds of fact. The last two are loaded as facts are, but are no part of a star.
const (
	Transaction          FactKind = "transaction"
	PeriodicSnapshot     FactKind = "periodic_snapshot"
	AccumulatingSnapshot FactKind = "accumulating_snapshot"
	Factless             FactKind = "factless"
	Bridge               FactKind = "bridge"
	Hierarchy            FactKind = "hierarchy"
	// EntityTable is an entity's table.
	EntityTable FactKind = "entity"
	// Kept holds the latest rows of a source that other tables compute theirs from. It lives beside the ledgers.
	Kept FactKind = "kept"
)

// InStar is true for a fact or a bridge, and false for a table that only feeds one.
func (f *Fact) InStar() bool { return f.Kind != EntityTable && f.Kind != Kept }

// Rejects reports whether any lookup holds rows back.
func (f *Fact) Rejects() bool {
	return slices.ContainsFunc(f.Lookups, func(l *Lookup) bool { return l.Missing == Reject })
}

// Missing says what a lookup does about a member that has not come.
type Missing string

// The rules for a missing member.
const (
	Unknown Missing = "unknown"
	Infer   Missing = "infer"
	Reject  Missing = "reject"
	Fail    Missing = "fail"
)

// Lookup is a foreign key from a fact into a dimension.
type Lookup struct {
	Name        string
	Pos         Pos
	Description string
	RenamedFrom string
	// Fact holds the foreign key. If a dimension holds it, Owner is that dimension, and Fact only stands in for it.
	Fact      *Fact
	Owner     *Dimension
	Dimension *Dimension
	// Key holds the fact's columns, in the order of the dimension's key.
	Key    []*Column
	Copies []Copy
	// PointInTime is false for a type 1 dimension and for `version: current`.
	PointInTime bool
	Nearest     bool
	Missing     Missing
	LateFlag    string
	GiveUpAfter time.Duration
	// Rules send rows to reserved members. The first that holds wins.
	Rules []ReservedRule
}

// Holder is the table that has the foreign key.
func (l *Lookup) Holder() *Table {
	if l.Owner != nil {
		return &l.Owner.Table
	}
	return &l.Fact.Table
}

// ReservedRule links the rows that meet a condition to a reserved member.
type ReservedRule struct {
	Member ReservedMember
	When   *Expr
}

// Copy is a dimension's attribute kept on a fact.
type Copy struct {
	Name      string
	Attribute *Column
}

// RenamedFrom gives the attribute's former name, unless the copy has a name of its own.
func (c Copy) RenamedFrom() string {
	if c.Name != c.Attribute.Name {
		return ""
	}
	return c.Attribute.RenamedFrom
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
