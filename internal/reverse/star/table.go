// Package star guesses a dimensional model for the normalised tables of an operational system.
//
// It works on a description that is the same for files, scripts and databases. What that description leaves open is
// read from the names, and is confirmed by the rows if there are any. Every guess is put in a note, which never quotes a value.
package star

import (
	"fmt"
	"slices"
	"strings"

	"starloom/spec"
)

// Table is a source of the draft. Its names must be valid in a model.
type Table struct {
	Name    string
	Columns []*Column
	// Key is empty unless it was declared or FindKey has found one.
	Key []*Column
	// Version tells apart the rows that share a key, if some do. IsRankedByFile is set if only their files do.
	Version        *Column
	IsRankedByFile bool
	// References starts with the declared foreign keys.
	References []*Reference
	// Within is the table whose rows hold these as a list. Its key, and then its version, are this table's first columns.
	Within *Table
	// Rows counts the different rows, and Files the files that hold them, if they were read.
	Rows  int64
	Files int
	Notes []string
	// IsJoined is set by Design if another table takes columns from this one, so that its source must declare the key.
	IsJoined bool

	// topic is what one row is, such as order_line, and head is the last word of that.
	topic, head string
	// letters is the topic without its underscores.
	letters string
	role    role
	// why gives the reason for the role.
	why       string
	referrers []*Table
	// extensions have at most one row for each of this table's, under the same key.
	extensions []*Table
	dimension  *Drafted
	isFolded   bool
}

// Column is a column of a source. The fields after Tags are known only if the rows were read.
type Column struct {
	Name string
	Type spec.Type
	// IsRequired is set if it is declared NOT NULL, or no row lacks it.
	IsRequired  bool
	Description string
	Tags        []string

	// Distinct estimates how many different values it has.
	Distinct int64
	// IsUntyped is set if it has no values, and its files give it no type either.
	IsUntyped           bool
	HasEmails           bool
	HasSecrets          bool
	FirstYear, LastYear int
	// hasOddYears is set if some of its times are more likely a mark for "never" than a day.
	hasOddYears bool

	// short is its name without a prefix that all of the table's columns have, and words are the parts of that.
	short string
	words []string
	// letters has those words without a break, and endings the ways in which its subject may end in the name of a table.
	letters string
	endings []ending
}

// Reference is a foreign key, whose columns are in the order of the parent's key.
type Reference struct {
	Columns []*Column
	Parent  *Table
}

// Rows answers questions about the tables' rows.
type Rows interface {
	// IsKey reports whether no two different rows share the values of some columns, in all the files or in any one.
	IsKey(columns []*Column, inEachFile bool) bool
	// Found gives, for the columns of every table, the share of their different values that a key has.
	Found(key *Column) map[*Column]float64
	// FoundTogether gives that share for a key of several columns.
	FoundTogether(columns, key []*Column) float64
	// AreDays reports whether three columns make a date in every row, and gives the first and the last year.
	AreDays(year, month, day *Column) (first, last int, ok bool)
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (t *Table) having(wanted func(*Column) bool) []*Column { return where(t.Columns, wanted) }

func (t *Table) has(wanted func(*Column) bool) bool { return slices.ContainsFunc(t.Columns, wanted) }

func (t *Table) refersBy(c *Column) bool {
	return slices.ContainsFunc(t.References, func(r *Reference) bool { return slices.Contains(r.Columns, c) })
}

func (t *Table) refersTo(wanted func(*Table) bool) bool {
	return slices.ContainsFunc(t.References, func(r *Reference) bool { return r.Parent != t && wanted(r.Parent) })
}

// isAttribute holds for a column that says something of the row itself.
func (t *Table) isAttribute(c *Column) bool {
	return !slices.Contains(t.Key, c) && c != t.Version && !t.refersBy(c) && !c.isBookkeeping()
}

func (t *Table) isMeasure(c *Column) bool {
	return c.Type.IsNumber() && t.isAttribute(c) && !c.isIdentifier() && !notMeasures.has(c.last()) && !strings.HasSuffix(c.letters, "priority")
}

// IsExact reports whether a column's type suits a key.
func (c *Column) IsExact() bool {
	return c.Type.Kind == spec.String || c.isWhole() || c.Type.IsTime()
}

func (c *Column) isWhole() bool {
	return c.Type.IsInteger() || c.Type.Kind == spec.Decimal && c.Type.Scale == 0
}

func where[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func first[T any](items []*T, wanted func(*T) bool) *T {
	if i := slices.IndexFunc(items, wanted); i >= 0 {
		return items[i]
	}
	return nil
}

func without(columns []*Column, others ...*Column) []*Column {
	return where(columns, func(c *Column) bool { return !slices.Contains(others, c) })
}

// Names lists those of some columns.
func Names(columns []*Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func listed(columns []*Column) string { return strings.Join(Names(columns), ", ") }

// HasHistory reports whether the rows that share a key are versions of a thing, each from its time on.
func (t *Table) HasHistory() bool {
	return t.role == thing && t.Version != nil && t.Version.Type.IsTime()
}

// Sequence names what ranks the rows that share a key, if they are no history. It is empty if nothing needs to.
func (t *Table) Sequence() string {
	if t.IsRankedByFile {
		return spec.PathColumn
	} else if t.Version != nil && !t.HasHistory() {
		return t.Version.Name
	}
	return ""
}
