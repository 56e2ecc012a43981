package spec

import (
	"slices"
	"strings"
	"time"
)

// Computation says how a source's rows are worked out from the model's own tables, or from nothing.
// One of Joined, Joining, Latest, Combinations, Milestones, Weight, Hierarchy, Calendar and TimeOfDay is set.
type Computation struct {
	// Follows lists the model's tables that it is computed from. It is read when one of them has changed.
	Follows []*Table
	// EveryRun is set if it may also read the clock or something outside the model, whose changes cannot be seen.
	EveryRun bool

	// Joined gives the table that each relation of the source's query stands for, by its name in lower case.
	Joined map[string]*Fact
	// Relations is that query's FROM clause, if it only joins kept sources and has no other clause but WHERE.
	Relations []*Relation
	// IsIncremental is set if the query gives the right results when a relation holds only some of its rows.
	IsIncremental bool
	from          *fromClause

	// Joining gives the rows of a table with `joins`, and Latest the last row for each key of a source that keeps every change.
	Joining *Joining
	Latest  *KeptHistory
	// Combinations is the dimension whose versions give a mini-dimension with joins its members.
	Combinations *Dimension

	Milestones *Milestones
	Weight     *Weight
	Hierarchy  *ParentChild
	Calendar   *Calendar
	// TimeOfDay is the step between members.
	TimeOfDay time.Duration
}

// Milestones folds a kept source's events into one row per grain.
type Milestones struct {
	Events *Fact
	At     *SourceColumn
	// Reached has the condition of each milestone column.
	Reached map[*SourceColumn]*Expr
}

// Weight gives each of a kept source's rows its share of its group, so that the shares sum to 1.
type Weight struct {
	Members *Fact
	Column  *SourceColumn
	Per     []*SourceColumn
	// By is nil for equal shares.
	By *SourceColumn
}

// ParentChild pairs each member of a dimension with all of its ancestors.
type ParentChild struct {
	Dimension *Dimension
	Parent    *Column
	MaxDepth  int
}

// FactOf gives the fact that a table belongs to, or nil for a dimension's.
func (p *Project) FactOf(table *Table) *Fact {
	return find(p.Facts, func(f *Fact) bool { return &f.Table == table })
}

// DimensionOf gives the dimension that a table is, or nil.
func (p *Project) DimensionOf(table *Table) *Dimension {
	return find(p.Dimensions, func(d *Dimension) bool { return &d.Table == table })
}

// IsFollowed reports whether another table is computed from this one's changes, row by row.
func (f *Fact) IsFollowed() bool {
	return slices.ContainsFunc(f.Dependants, func(t *Table) bool {
		isJoined := t.Joining != nil && slices.Contains(t.Joining.Partners(), &f.Table)
		return isJoined || t.Source.Computed != nil && slices.Contains(t.Source.Computed.Follows, &f.Table)
	})
}

// keepRows gives the table that holds the rows of a source with a `key`, and makes it on first use.
func (r *resolver) keepRows(source *Source, wanted Pos) *Fact {
	if source.Entity != nil && source.Entity.Loaded != nil && source.Computed != nil && !r.sourceNodes[source].has("effective_at") {
		return source.Entity.Loaded
	}
	n := r.sourceNodes[source]
	if source.Kept != nil || !n.has("key") {
		if source.Kept == nil {
			r.problems.Add(wanted, CodeMissingKey, "add `key:` to it, with the columns that identify a row", "source %q must be kept in the warehouse, but has no key", source.Name)
		}
		return source.Kept
	}
	r.keepByEnvelope(source, n)
	columns := mapNode(source.Pos, "columns")
	for _, c := range source.Columns {
		// Only the type is copied, not the domain, because the table that is computed from these rows applies its check.
		columns.set(c.Name, mapNode(c.Pos, c.Name).setText("type", c.Type.String()).take(n.get("columns").get(c.Name), "renamed_from"))
	}
	fact := mapNode(source.Pos, "kept_"+strings.Trim(strings.ReplaceAll(source.Name, "__", "_"), "_")).
		setText("source", source.Name).setText("kind", string(Kept)).set("grain", n.get("key")).set("columns", columns).
		take(n, "sequence", "replace_by").setText("description", "The latest rows of source "+source.Name)
	if former := n.get("renamed_from"); former != nil {
		fact.setText("renamed_from", "kept_"+former.value)
	}
	r.claimName(r.tableNames, fact.name(), source.Pos)
	source.Kept = r.addKept(source, fact)
	return source.Kept
}

// derive replaces the table's source by a computed copy of it, which no other table shares.
func (t *tableResolver) derive(c *Computation) {
	from := t.table.Source
	derived := &Source{Name: from.Name, Pos: from.Pos, DecimalSeparator: ".", Quarantine: from.Quarantine, Computed: c}
	for _, column := range from.Columns {
		derived.Columns = append(derived.Columns, &SourceColumn{
			Name: column.Name, Header: column.Name, Pos: column.Pos, Type: column.Type,
			Description: column.Description, Domain: column.Domain, Tags: column.Tags, Personal: column.Personal,
		})
	}
	t.table.Source = derived
}

// produce adds a computed column to a derived source, in place of any of that name, and has the table store it.
func (t *tableResolver) produce(name *node, kind Kind) *SourceColumn {
	source, column := t.table.Source, &SourceColumn{Name: name.value, Header: name.value, Pos: name.pos, Type: Type{Kind: kind}}
	source.Columns = append(slices.DeleteFunc(source.Columns, func(c *SourceColumn) bool { return c.Name == name.value }), column)
	if columns := t.node.get("columns"); !columns.has(name.value) {
		t.node.set("columns", columns.settings("columns", name.pos).set(name.value, mapNode(name.pos, name.value)))
	}
	return column
}

// withinKey finds the named source columns, and requires them to be in the kept rows' key, where no correction can change them.
func (t *tableResolver) withinKey(names *node, kept *Fact) (columns []*SourceColumn) {
	for _, name := range names.items() {
		if columns = append(columns, t.sourceColumn(name)); !slices.Contains(Names(kept.Key), name.value) {
			t.problems.Add(name.pos, CodeKeyMismatch, "use columns of the source's `key`", "%q is not in the key of source %q", name.value, t.table.Source.Name)
		}
	}
	return columns
}
