package ddl

import (
	"slices"
	"time"

	"starloom/spec"
)

func dimensionTables(d *spec.Dimension) []Table {
	tables := []Table{Dimension(d), Changes(d)}
	if d.External == nil {
		tables = append(tables, Log(d))
	}
	if d.Snapshots {
		tables = append(tables, Snapshots(d))
	}
	if d.Adopt != nil {
		tables = append(tables, Adopted(d))
	}
	return tables
}

// Dimension is the table that lookups read: the dimension itself or, where
// another tool keeps it, a mirror of it as last seen.
func Dimension(d *spec.Dimension) Table {
	columns := []Column{{
		Name: d.SurrogateKey, Type: bigint, NotNull: true, Role: Role{Kind: RoleSurrogateKey}, Seed: new(UnknownKey),
		Comment: "Surrogate key; -1 is the unknown member",
	}}
	for i, c := range d.Columns {
		column := Column{Name: c.Name, Type: c.Type, Comment: c.Description, Seed: c.Unknown, RenamedFrom: c.RenamedFrom, Tags: c.Tags, Backfill: dimensionBackfill(d, c)}
		switch isKey := i < len(d.Key); {
		case isKey:
			column.Role.Kind = RoleKey
		case c.History == spec.First:
			column.Role.Kind = RoleFirst
		case d.SCD == 2 && c.History == spec.Tracked:
			column.Role.Kind = RoleTracked
		case d.SCD == 2 && c.History == spec.Overwritten:
			column.Role.Kind = RoleOverwritten
		}
		column.NotNull = (column.Role.Kind == RoleKey || c.Required) && c.Unknown != nil
		columns = append(columns, column)
	}
	columns = slices.Concat(columns, extraColumns(d), generatedColumns(d))
	if d.External != nil {
		mirror := sideTable(d.Name, KindMirror, "The other tool's table as last seen, to find what changed", asSideColumns(columns))
		mirror.Derived = true
		return mirror
	}
	return Table{
		Name: d.Name, Schema: d.Schema, Comment: d.Description, Columns: columns, Seeded: true, Tags: d.Tags,
		Kind: KindDimension, History: History{SCD: d.SCD, FromSnapshots: d.Snapshots},
		Feed: Feed{IsDated: d.EffectiveAt != nil, IsRanked: d.Sequence != nil}, Readers: d.Readers(), Model: &d.Table,
	}
}

var flagComments = map[string]string{spec.IsDeleted: "The source deleted this member", spec.IsInferred: "A placeholder for a member that has not come"}

func generatedColumns(d *spec.Dimension) []Column {
	epoch := new(Epoch.Format(time.DateTime))
	flag := func(name, comment string) Column {
		return Column{Name: name, Type: boolean, NotNull: true, Seed: new("false"), Fill: new("false"), Comment: comment}
	}
	var columns []Column
	if d.SCD == 2 {
		columns = []Column{
			{Name: spec.ValidFrom, Type: timestamp, NotNull: true, Seed: epoch, Comment: "Start of the version, inclusive"},
			{Name: spec.ValidTo, Type: timestamp, NotNull: true, Seed: new(OpenEnd.Format(time.DateTime)), Comment: "End of the version, exclusive"},
			{Name: spec.IsCurrent, Type: boolean, NotNull: true, Seed: new("true"), Comment: "The version is open"},
		}
	}
	for _, name := range d.Flags() {
		columns = append(columns, flag(name, flagComments[name]))
	}
	if d.SCD == 2 {
		columns = append(columns,
			Column{Name: "_link_from", Type: timestamp, Comment: "First event time to which this version is the nearest"},
			Column{Name: "_link_to", Type: timestamp, Comment: "Last event time to which this version is the nearest"})
	}
	return slices.Concat(columns, []Column{flag("_retired", "Merged away; kept until no fact points here")}, loadTimes(epoch))
}

// Log holds what the feed said, from which a member's history is rebuilt. For
// a snapshot feed it holds each part's differences from the snapshot before.
func Log(d *spec.Dimension) Table {
	bookkeeping := []Column{{Name: "_effective_at", Type: timestamp}, {Name: "_deleted", Type: boolean}}
	if d.Snapshots {
		bookkeeping = []Column{
			{Name: "_snapshot_at", Type: timestamp}, {Name: "_part", Type: bigint}, {Name: "_state", Type: text},
			{Name: "_effective_at", Type: timestamp}, {Name: "_overrides", Type: bigint},
		}
	}
	return sideTable(d.Name, KindLog, "What the feed said; the dimension is rebuilt from it",
		sideColumns(d.Key), loggedColumns(d, Logged(d)), bookkeeping, sequenceColumn(&d.Table), []Column{{Name: "_delivery", Type: bigint}})
}

func dimensionBackfill(d *spec.Dimension, c *spec.Column) *Backfill {
	if d.External != nil || c == d.SnapshotAt {
		return nil
	}
	return backfillOf(&d.Table, c, slices.Concat(d.Key, Logged(d)))
}

// loggedColumns gives columns as the tables that history is rebuilt from hold them.
func loggedColumns(d *spec.Dimension, columns []*spec.Column) []Column {
	physical := sideColumns(columns)
	for i, c := range columns {
		physical[i].Backfill = dimensionBackfill(d, c)
	}
	return physical
}

// Logged lists the attributes in the log. A column that holds the snapshot's
// time is left out, or every row would differ from the snapshot before.
// A dimension with joins logs what its own source gives, and joins that in each rebuild.
func Logged(d *spec.Dimension) []*spec.Column {
	logged := slices.DeleteFunc(slices.Clone(d.NonKey()), func(c *spec.Column) bool { return c == d.SnapshotAt || d.AsRead().Column(c.Name) == nil })
	if d.Joining != nil {
		logged = append(logged, d.Joining.Carried...)
	}
	return logged
}

// Snapshots lists the snapshot times, and numbers the files that make up each.
func Snapshots(d *spec.Dimension) Table {
	return sideTable(d.Name, KindSnapshots, "The snapshots seen, one row per file", []Column{
		{Name: "_snapshot_at", Type: timestamp}, {Name: "_part", Type: bigint}, {Name: "_path", Type: text}, {Name: "_delivery", Type: bigint},
	})
}

// Adopted holds the history taken over from another tool's table, as observations.
func Adopted(d *spec.Dimension) Table {
	return sideTable(d.Name, KindAdopted, "History taken over from another table",
		loggedColumns(d, d.Columns), []Column{{Name: "_effective_at", Type: timestamp}, {Name: "_deleted", Type: boolean}})
}

// Changes records which facts a change to the dimension may have made wrong:
// those that link to _was, between _from and _to. A row that names a _column
// concerns only lookups that copy it.
func Changes(d *spec.Dimension) Table {
	table := sideTable(d.Name, KindChanges, "Changes that some lookup has yet to pass", []Column{
		{Name: "_change", Type: bigint}, {Name: "_was", Type: bigint}, {Name: "_from", Type: timestamp}, {Name: "_to", Type: timestamp},
		{Name: "_column", Type: text}, {Name: "_retired", Type: boolean},
	})
	table.Derived = true
	return table
}
