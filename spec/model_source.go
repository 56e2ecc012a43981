package spec

import "regexp"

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
	Unchanged          UnchangedValues
	Timezone           string
	AmbiguousTimes     AmbiguousTimes
	DecimalSeparator   string
	ThousandsSeparator string
	Quarantine         bool
	Partitions         *Partitions
	// Explode names the list that gives a row for each of its elements.
	Explode string
	// Envelope is set if each object is a change event. EnvelopeTables names the database's tables whose events are read.
	Envelope       string
	EnvelopeTables []string
	// FooterRows is nil unless it is set, as 0 says that a last row which is labelled as a total is data.
	FooterRows *int

	// Table is a qualified name, in parts.
	Table []string
	Query *Expr
	// Extract takes the place of those two if the source has a `connection`.
	Extract *Extract
	Cursor  *SourceColumn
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
	// MayBeUnchanged is set if the source's `unchanged_values` apply to the column.
	MayBeUnchanged bool
	// OtherHeaders are for the files that lack Header.
	OtherHeaders []string
	// IsOfEnvelope is set for a column that the source's envelope adds.
	IsOfEnvelope bool
	// DatesRows is set if an `effective_at` reads this column of change events. A delete has no new value for it, and gives its commit time.
	DatesRows bool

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
