package spec

import (
	"slices"
	"strings"
)

// Joining is a table's joins, and the two stages in which its rows are made.
//
// Own is what the table's own source gives: it is checked as it is read, and stored. Joined adds
// what needs the partners, and is worked out again from those rows whenever either side changes.
// A dimension stores its own rows in its log, and both stages only describe it. A fact stores
// them in a kept table, which is Own, and is itself Joined.
//
// A table that takes partial changes has the same two stages, even if it has no joins. See Filling.
type Joining struct {
	Joins       []*Join
	Own, Joined *Table
	// Dimension is nil for a fact.
	Dimension *Dimension
	// Carried are the source's columns that Own has only because the second stage reads them.
	Carried []*Column
	// BeforeTime lists the joins that a fact's event time comes through.
	BeforeTime []*Join
	// EventTime is nil for a dimension, and for a fact that has none.
	EventTime *Column
}

// Partners lists the tables that hold the joined rows, without repeats. A nil Joining has none.
func (j *Joining) Partners() (tables []*Table) {
	if j == nil {
		return nil
	}
	for _, join := range j.Joins {
		if !slices.Contains(tables, &join.Kept.Table) {
			tables = append(tables, &join.Kept.Table)
		}
	}
	return tables
}

// Reads lists the model's tables that a table's rows are worked out from.
func (t *Table) Reads() []*Table {
	if t.Source == nil {
		return nil
	}
	return slices.Concat(t.Source.Reads, slices.DeleteFunc(t.Joining.Partners(), func(p *Table) bool { return slices.Contains(t.Source.Reads, p) }))
}

// AsRead is the table as far as reading its source makes it, which for a dimension with joins is its first stage.
func (t *Table) AsRead() *Table {
	if t.Joining == nil || t.Joining.Joined == t {
		return t
	}
	return t.Joining.Own
}

// Modelled is the reverse of AsRead: it gives the dimension of which a table is a stage, or else the table itself.
func (t *Table) Modelled() *Table {
	if t.Joining == nil || t.Joining.Dimension == nil {
		return t
	}
	return &t.Joining.Dimension.Table
}

// Readable lists the columns that the table's `from` and `sql` can name: its source's, and the joined ones that it uses.
func (t *Table) Readable() []*SourceColumn {
	columns := slices.Clip(t.Source.Columns)
	if t.Joining != nil && t.Joining.Joined != t {
		for _, j := range t.Joining.Joins {
			columns = append(columns, j.Columns...)
		}
	}
	return columns
}

// joinDimension runs when the rest of a dimension has been resolved.
func (t *tableResolver) joinDimension(d *Dimension) {
	if !t.beginJoining() {
		return
	}
	t.checkIsOwn("key", d.Key...)
	t.checkIsOwn("effective_at", d.EffectiveAt)
	t.checkIsOwn("snapshot_at", d.SnapshotAt)
	for _, j := range d.Joining.Joins {
		if slices.Contains(d.NonKey(), d.SnapshotAt) && slices.Contains(j.written, d.SnapshotAt) {
			t.problems.Add(j.Pos, CodeConflict, "give source "+j.Source.Name+" an `effective_at`, and leave the time out of its `key`",
				"%s cannot be joined by %q, which is stored only for the snapshots in which a member changed", j.Name, d.SnapshotAt.Name)
		}
	}
	d.Joining.Dimension = d
	joined := d.Table
	joined.Columns = copyColumns(d.Columns)
	joined.Key = joined.Columns[:len(d.Key)]
	t.splitStages(&Table{Name: d.Name, Pos: d.Pos, Thresholds: d.Thresholds, Joining: d.Joining, dimension: d}, &joined)
}

// joinFact does the same for a fact. Its deliveries go to a kept table, from which it is then computed.
func (t *tableResolver) joinFact(f *Fact) {
	if !t.beginJoining() {
		return
	}
	t.checkIsOwn("grain", f.Key...)
	t.checkIsOwn("replace_by", f.ReplaceBy...)
	kept := &Fact{Kind: Kept, Table: Table{Name: OwnRowsName(f.Name), Pos: f.Pos, Description: "The rows of " + f.Name + " before they are joined"}}
	if len(t.joins) == 0 {
		kept.Description = "The changes to " + f.Name + " as they came"
	}
	if kept.fact = kept; f.RenamedFrom != "" {
		kept.RenamedFrom = OwnRowsName(f.RenamedFrom)
	}
	timed := t.joinsReadBy(f.EventTime)
	if !t.splitStages(&kept.Table, &f.Table) {
		return
	}
	for _, j := range t.joins {
		if slices.ContainsFunc(timed, func(read *Join) bool { return read == j || slices.Contains(read.Through(), j) }) {
			f.Joining.BeforeTime = append(f.Joining.BeforeTime, j)
		}
	}
	t.checkEventTime(f)
	f.Joining.EventTime = f.EventTime
	kept.ReplaceBy, f.ReplaceBy = mapped(f.ReplaceBy, func(c *Column) *Column { return kept.Column(c.Name) }), nil
	kept.Thresholds, f.Thresholds = splitThresholds(f.Thresholds)
	f.Source.Computed.Follows = append([]*Table{&kept.Table}, f.Source.Computed.Follows...)
	t.claimName(t.tableNames, kept.Name, f.Pos)
	t.project.Facts = append(t.project.Facts, kept)
}

// OwnRowsName names the kept table that takes the deliveries of a fact with joins.
func OwnRowsName(fact string) string { return "kept_" + fact + "_rows" }

// splitThresholds gives those that judge deliveries to the kept table, which reads them.
// Either stage can reject a row, so a threshold on that alone goes to both.
func splitThresholds(all []Threshold) (own, joined []Threshold) {
	for _, threshold := range all {
		judgesDeliveries := isSubset(threshold.Uses, []string{"rows", "rejected_rows", "deleted_rows", "deleted_pct"})
		if judgesDeliveries {
			own = append(own, threshold)
		}
		if !judgesDeliveries || isSubset(threshold.Uses, []string{"rejected_rows"}) {
			joined = append(joined, threshold)
		}
	}
	return own, joined
}

// beginJoining reads the joins' keys, and reports whether the table has two stages.
func (t *tableResolver) beginJoining() bool {
	if t.table.Source == nil {
		return false
	}
	if t.isPartial = t.takesPartialChanges(); !t.isPartial && len(t.joins) == 0 {
		return false
	}
	t.table.Joining = &Joining{Joins: slices.DeleteFunc(slices.Clone(t.joins), func(j *Join) bool { return j.Kept == nil })}
	for _, j := range t.table.Joining.Joins {
		t.readJoinKey(j)
	}
	t.checkIsOwn("sequence", t.table.Sequence)
	return true
}

// splitStages fills in `own` from the table, and has `joined`, which is the table or a copy, read from that.
// It does neither, and gives false, if the table has problems.
func (t *tableResolver) splitStages(own, joined *Table) bool {
	if len(t.problems) > t.problemsBefore || len(t.table.Joining.Joins) < len(t.joins) {
		return false
	}
	table, joining := t.table, t.table.Joining
	needsFilling := t.needsFilling()
	isOwn := func(c *Column) bool { return len(t.joinsReadBy(c)) == 0 && !needsFilling(c) }
	own.Source, own.Sequence = table.Source, table.Sequence
	own.Columns = copyColumns(slices.DeleteFunc(slices.Clone(table.Columns), func(c *Column) bool { return !isOwn(c) }))
	own.Key = own.Columns[:len(table.Key)]
	if slices.Contains(table.Columns, own.Sequence) {
		own.Sequence = own.Column(own.Sequence.Name)
	}
	needsPartner := func(e *Expr) bool {
		return e != nil && (slices.ContainsFunc(t.joins, func(j *Join) bool { return j.isReadBy(e) }) ||
			slices.ContainsFunc(table.Columns, func(c *Column) bool { return e.Mentions(c.Name) && !isOwn(c) }))
	}
	for _, c := range own.Columns {
		if c.Checks = slices.DeleteFunc(c.Checks, needsPartner); needsPartner(c.Backfill) {
			c.Backfill = nil
		}
	}
	if !needsPartner(table.DeletedWhen) {
		own.DeletedWhen, joined.DeletedWhen = table.DeletedWhen, nil
	}
	stage := secondStage{own: own, joined: joined, checksAgain: t.isPartial, source: &Source{
		Name: table.Source.Name, Pos: table.Source.Pos, DecimalSeparator: ".", Quarantine: table.Source.Quarantine,
		Computed: &Computation{Joining: joining, Follows: joining.Partners()},
	}}
	stage.readOwnColumns()
	stage.carryInputs(t.joins)
	joined.Source, joined.Sequence = stage.source, nil
	joining.Own, joining.Joined, joining.Carried = own, joined, stage.carried
	if t.isPartial {
		t.makePartial(own, joining)
	}
	return true
}

// copyColumns gives copies that use one another, as the columns themselves do.
func copyColumns(columns []*Column) []*Column {
	copies := mapped(columns, func(c *Column) *Column { return new(*c) })
	for _, c := range copies {
		c.Checks = slices.Clone(c.Checks)
		c.Uses = mapped(c.Uses, func(used *Column) *Column { return copies[slices.Index(columns, used)] })
	}
	return copies
}

// ownSuffix tells a column that the first stage has computed from the source's column of the same name.
const ownSuffix = "#own"

// Written is the name by which the model knows a column of the second stage's source.
func (c *SourceColumn) Written() string { return strings.TrimSuffix(c.Name, ownSuffix) }

// secondStage makes the source of a table's joined rows.
type secondStage struct {
	own, joined *Table
	source      *Source
	carried     []*Column
	// checksAgain is set if the first stage passes over the checks of values that it does not yet know.
	checksAgain bool
}

// readOwnColumns has the columns that the first stage has computed taken as they are.
func (s *secondStage) readOwnColumns() {
	isOwn := func(c *Column) bool { return s.own.Column(c.Name) != nil }
	for _, c := range s.joined.Columns {
		if c.Uses = slices.DeleteFunc(slices.Clone(c.Uses), isOwn); !isOwn(c) {
			continue
		}
		stored, name := s.own.Column(c.Name), c.Name
		if s.own.Shadows(c) && !stored.isAsDelivered() {
			// In `sql`, the plain name goes on meaning the source's column.
			name += ownSuffix
		}
		// A check that has been passed stays only if it can be declared on the table, as it then needs nothing more.
		c.Checks = slices.DeleteFunc(slices.Clone(c.Checks), func(check *Expr) bool {
			return !s.checksAgain && slices.Contains(stored.Checks, check) && !s.joined.Stores(check)
		})
		c.From, c.SQL = s.add(name, stored), nil
	}
}

// isAsDelivered reports whether a column holds its source's column of the same name, unchanged.
func (c *Column) isAsDelivered() bool {
	return c.From != nil && c.From.Name == c.Name && c.From.Type == c.Type
}

func (s *secondStage) add(name string, stored *Column) *SourceColumn {
	column := &SourceColumn{Name: name, Header: name, Pos: stored.Pos, Type: stored.Type, Tags: stored.Tags, Stored: stored}
	s.source.Columns = append(s.source.Columns, column)
	return column
}

// carryInputs adds the other columns that the joins and the expressions read.
func (s *secondStage) carryInputs(joins []*Join) {
	for _, j := range joins {
		j.Key = mapped(j.written, func(c *Column) *SourceColumn {
			if c.From != nil && c.From.Join != nil {
				return c.From
			} else if stored := s.own.Column(c.Name); stored != nil && stored.From == c.From && stored.Type == c.Type {
				return s.joined.Column(c.Name).From
			}
			return s.carry(s.own.Source.Column(c.Name))
		})
	}
	conditions := []*Expr{s.joined.DeletedWhen}
	for _, c := range s.joined.Columns {
		conditions = append(conditions, c.Checks...)
	}
	for _, input := range s.own.Source.Columns {
		isInSQL := slices.ContainsFunc(s.joined.Columns, func(c *Column) bool { return c.SQL != nil && c.SQL.Mentions(input.Name) })
		isInCondition := slices.ContainsFunc(conditions, func(e *Expr) bool { return e != nil && e.Mentions(input.Name) })
		if isInSQL || isInCondition && s.joined.Column(input.Name) == nil {
			s.carry(input)
		}
	}
	for _, j := range joins {
		s.source.Columns = append(s.source.Columns, j.Columns...)
	}
}

// carry gives a column of the table's source as the second stage reads it, and has the first store it if need be.
func (s *secondStage) carry(input *SourceColumn) *SourceColumn {
	if column := s.source.Column(input.Name); column != nil {
		return column
	}
	stored := find(s.own.Columns, func(c *Column) bool { return c.From == input && c.Type == input.Type })
	if stored == nil {
		stored = &Column{Name: input.Name, Pos: input.Pos, Type: input.Type, From: input, Tags: input.Tags}
		for slices.ContainsFunc(slices.Concat(s.joined.Columns, s.carried), func(c *Column) bool { return strings.EqualFold(c.Name, stored.Name) }) {
			stored.Name += "_as_delivered"
		}
		s.own.Columns, s.carried = append(s.own.Columns, stored), append(s.carried, stored)
	}
	return s.add(input.Name, stored)
}

// markStages tells the copies in a dimension's two stages what has been found to be personal.
func (d *Dimension) markStages() {
	if d.Joining == nil {
		return
	}
	for _, c := range slices.Concat(d.Joining.Own.Columns, d.Joining.Joined.Columns) {
		if original := d.Column(c.Name); original != nil {
			c.Personal, c.Tags = original.Personal, original.Tags
		} else if c.From != nil {
			c.Personal = c.From.Personal
		}
	}
	for _, c := range d.Joining.Joined.Source.Columns {
		c.Personal = c.Personal || c.Stored.Personal
	}
}
