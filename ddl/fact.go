package ddl

import (
	"cmp"
	"slices"
	"strings"

	"starloom/spec"
)

// FactTables lists a fact and its side tables, all of which have its grain.
func FactTables(f *spec.Fact) []Table {
	tables := []Table{Fact(f)}
	if len(f.Lookups) > 0 {
		tables = append(tables, Pending(f), GivenUp(f))
	}
	if f.Rejects() {
		tables = append(tables, Held(f))
	}
	if f.DeletedWhen != nil {
		tables = append(tables, Tombstones(f))
	}
	if f.Source.IsFiles() {
		tables = append(tables, Outranked(f))
	}
	return tables
}

// Fact is the fact table itself.
func Fact(f *spec.Fact) Table {
	var columns []Column
	for i, c := range f.Columns {
		column := Column{
			Name: c.Name, Type: c.Type, NotNull: c.Required && f.FilledFrom(c) == nil, Comment: describeMeasure(c), RenamedFrom: c.RenamedFrom, Tags: c.Tags,
			Backfill: backfillOf(&f.Table, c, f.Columns),
		}
		if i < len(f.Key) {
			column.Role.Kind, column.NotNull = RoleKey, true
		}
		columns = append(columns, column)
	}
	for _, l := range f.Lookups {
		columns = append(columns, Column{
			Name: l.Name, Type: bigint, NotNull: true, Lookup: l.Name, Fill: new(UnknownKey), RenamedFrom: l.RenamedFrom,
			Comment: cmp.Or(l.Description, "Links to "+l.Dimension.Name),
		})
		for _, c := range l.Copies {
			columns = append(columns, Column{
				Name: c.Name, Type: c.Attribute.Type, Lookup: l.Name, Comment: c.Attribute.Description, Tags: c.Attribute.Tags, RenamedFrom: c.RenamedFrom(),
			})
		}
		if l.LateFlag != "" {
			columns = append(columns, Column{
				Name: l.LateFlag, Type: boolean, NotNull: true, Lookup: l.Name, Fill: new("false"),
				Comment: "The row is waiting for " + l.Dimension.Name,
			})
		}
	}
	delivery := []Column{{Name: "_delivery", Type: bigint, NotNull: true, Comment: "The delivery that the row came in"}}
	return Table{
		Name: f.Name, Schema: f.Schema, State: f.Kind == spec.Kept, Kind: KindFact, Comment: f.Description, Tags: f.Tags, Model: &f.Table,
		Columns: slices.Concat(columns, sequenceColumn(&f.Table), delivery, loadTimes(nil)),
	}
}

// describeMeasure tells whoever reads the catalog how a measure may be summed.
func describeMeasure(c *spec.Column) string {
	warning := map[string]string{"semi": " (semi-additive: do not sum over time)", "none": " (not additive: do not sum)"}[c.Additive]
	return strings.TrimSpace(c.Description + warning)
}

// Queued lists the fact's columns that a queue entry carries: the grain, the
// event time and the lookups' keys.
func Queued(f *spec.Fact) []*spec.Column {
	return slices.DeleteFunc(slices.Clone(f.Columns), func(c *spec.Column) bool {
		isLookupKey := slices.ContainsFunc(f.Lookups, func(l *spec.Lookup) bool { return slices.Contains(l.Key, c) })
		return !isLookupKey && c != f.EventTime && !slices.Contains(f.Key, c)
	})
}

// Pending has one entry per row and lookup that waits for a member.
func Pending(f *spec.Fact) Table {
	table := sideTable(f.Name, KindPending, "Rows that wait for a member, per lookup",
		[]Column{{Name: "_lookup", Type: text}}, sideColumns(Queued(f)),
		[]Column{{Name: "_delivery", Type: bigint}, {Name: "_queued_at", Type: timestamp}})
	table.Derived = true
	return table
}

// GivenUp is the audit table of entries that waited too long.
func GivenUp(f *spec.Fact) Table {
	table := sideTable(f.Name, KindGivenUp, "Rows that are no longer retried, per lookup",
		Pending(f).Columns, []Column{{Name: "_given_up_at", Type: timestamp}})
	table.Derived = true
	return table
}

// Held keeps whole rows out of the fact while a `missing: reject` lookup waits.
func Held(f *spec.Fact) Table {
	return sideTable(f.Name, KindHeld, "Rows held back until their member comes", asSideColumns(Fact(f).Columns))
}

// Tombstones remembers deleted rows, so that an older insert cannot revive them.
func Tombstones(f *spec.Fact) Table {
	return sideTable(f.Name, KindTombstones, "Deleted rows", sideColumns(Identifying(f)), sequenceColumn(&f.Table),
		[]Column{{Name: "_delivery", Type: bigint}, {Name: "_updated_at", Type: timestamp}})
}

// Identifying lists what a delete says of its row: the grain, and the group that it is replaced with.
func Identifying(f *spec.Fact) []*spec.Column {
	return slices.DeleteFunc(slices.Clone(f.Columns), func(c *spec.Column) bool { return !slices.Contains(f.Key, c) && !slices.Contains(f.ReplaceBy, c) })
}

// Outranked keeps the rows of standing files that are not in the fact, to take the place of those that are withdrawn.
// A row's _state is present, deleted or unreadable. The last stands for bad rows or an empty list, and names only their group.
func Outranked(f *spec.Fact) Table {
	return sideTable(f.Name, KindOutranked, "Delivered rows that others outrank or repeat", asSideColumns(Fact(f).Columns[:len(f.Columns)]),
		sequenceColumn(&f.Table), []Column{{Name: "_state", Type: text}, {Name: "_delivery", Type: bigint}})
}
