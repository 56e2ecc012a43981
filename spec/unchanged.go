package spec

import (
	"slices"
	"strings"
)

// UnchangedValues are what a change feed writes in place of a value that is as before.
type UnchangedValues struct {
	Texts  []string
	IsNull bool
}

// Any reports whether the source has some, and so may give partial changes.
func (u UnchangedValues) Any() bool { return u.IsNull || len(u.Texts) > 0 }

// String is empty if there are none.
func (u UnchangedValues) String() string {
	if u.IsNull {
		return unordered(u.Texts) + "null"
	}
	return unordered(u.Texts)
}

func readUnchanged(n *node) (u UnchangedValues) {
	for _, item := range n.items() {
		// Files do not tell an empty text from a null.
		if item.text() == "" {
			u.IsNull = true
		} else {
			u.Texts = append(u.Texts, item.value)
		}
	}
	return u
}

// setUnchanged has some values mean "as before" in some of the columns that the rows themselves give.
func (s *Source) setUnchanged(values UnchangedValues, applies func(*SourceColumn) bool) {
	s.Unchanged = values
	for _, c := range s.Columns {
		c.MayBeUnchanged = values.Any() && c.FromPath == nil && applies(c)
	}
}

// UnchangedColumn holds, in a partial change, the UnchangedTag of each column that it leaves as before.
const UnchangedColumn = "_unchanged"

// UnchangedTag goes by where the column is read from, so a rename does not change it. Warehouses store it.
func (c *SourceColumn) UnchangedTag() string { return "<" + digest(c.origin()) + ">" }

// Filling says how partial changes are made whole. They are stored as they came, as the first stage
// of their table, and the second stage takes each missing value from the changes before.
type Filling struct {
	// Series identifies what the changes are about.
	Series []*Column
	// At and IsDelete are those of a KeptHistory, if the table is one.
	At, IsDelete *Column
	// Deletion is the source's column that says whether a change is a delete, if that too may be as before.
	Deletion *SourceColumn
	// Required lists the source's columns without whose values a row cannot be stored.
	Required []*SourceColumn
}

// IsPartial reports whether the table's rows are changes that may leave columns as before.
func (t *Table) IsPartial() bool { return t.Filling != nil }

// Identity is the key, less what tells a fact's partial changes of one row apart.
func (t *Table) Identity() []*Column {
	return slices.DeleteFunc(slices.Clone(t.Key), func(c *Column) bool { return c.Name == UnchangedColumn })
}

// FilledFrom gives the source's column that leaves one of a partial table's as before, or nil if every change has its value.
func (t *Table) FilledFrom(c *Column) *SourceColumn {
	if !t.IsPartial() || slices.Contains(t.Key, c) {
		return nil
	}
	return find(t.Inputs(c), mayBeUnchanged)
}

func mayBeUnchanged(c *SourceColumn) bool { return c.MayBeUnchanged }

// takesPartialChanges also reports the kinds of table that cannot.
func (t *tableResolver) takesPartialChanges() bool {
	source, d := t.table.Source, t.table.dimension
	if !source.Unchanged.Any() {
		return false
	}
	refuse := func(setting, why string) {
		t.problems.Add(t.node.get(setting).namePos(), CodeConflict, "set `unchanged_values: []` on source "+source.Name+", or declare a second source without them",
			"source %q may leave values unchanged, but %s", source.Name, why)
	}
	switch {
	case d != nil && d.Junk:
		if t.sourceNodes[source].has("unchanged_values") {
			refuse("junk", "a junk dimension has no member whose earlier values it could take")
		}
		return false
	case d != nil && d.Snapshots:
		refuse("feed", "a snapshot must give each member whole")
	case t.node.has("replace_by"):
		refuse("replace_by", "a group that is replaced must come whole")
	}
	return true
}

// neededAsRead lists the columns that the first stage must compute even from a partial change, with those that they use.
func (t *tableResolver) neededAsRead() (roles, others []*Column) {
	withUses := func(columns []*Column) []*Column {
		columns = slices.DeleteFunc(columns, func(c *Column) bool { return c == nil })
		return inOrder(columns, func(c *Column) []*Column { return c.Uses }, func([]*Column) {})
	}
	roles, others = slices.Concat(t.table.Key, t.table.SequenceColumns()), []*Column{t.table.Column(isDeleteColumn)}
	if d := t.table.dimension; d != nil {
		roles = append(roles, d.EffectiveAt)
	}
	for _, j := range t.joins {
		others = append(others, j.written...)
	}
	return withUses(roles), withUses(others)
}

// needsFilling says which of the table's columns are computed only once the unchanged values are known.
func (t *tableResolver) needsFilling() func(*Column) bool {
	roles, others := t.neededAsRead()
	for _, c := range others {
		if c.SQL != nil && !slices.Contains(roles, c) {
			t.checkReadsOne(c.SQL, t.table.Inputs(c))
		}
	}
	return func(c *Column) bool {
		return c.SQL != nil && !slices.Contains(roles, c) && !slices.Contains(others, c) && slices.ContainsFunc(t.table.Inputs(c), mayBeUnchanged)
	}
}

// checkReadsOne is for what is computed from each change as it comes. If it reads a single column, it is as before whenever that is.
func (t *tableResolver) checkReadsOne(e *Expr, inputs []*SourceColumn) {
	if partial := find(inputs, mayBeUnchanged); partial != nil && len(inputs) > 1 {
		t.problems.Add(e.Pos, CodeConflict, "read that column alone, or set `unchanged_values: []` on source "+t.table.Source.Name,
			"%s is needed as each change comes, but reads %q, which a change may leave as before, along with another column", e.Shown, partial.Name)
	}
}

// makePartial has the first stage note which values each change leaves as before.
//
// A fact keeps the best row for each set of such columns, by having that in its grain. The others could supply no value.
func (t *tableResolver) makePartial(own *Table, joining *Joining) {
	table, unchanged := t.table, &Column{Name: UnchangedColumn, Pos: own.Pos, Type: Type{Kind: String}}
	filling := &Filling{Series: own.Key, IsDelete: own.Column(isDeleteColumn)}
	if f := table.fact; f != nil && f.Kind == Kept {
		filling.At = own.Column(t.sourceNodes[own.Source].get("effective_at").text())
		filling.Series = slices.DeleteFunc(slices.Clone(own.Key), func(c *Column) bool { return c == filling.At })
	}
	if when := own.DeletedWhen; when != nil {
		inputs := own.InputsOf(when)
		t.checkReadsOne(when, inputs)
		filling.Deletion = find(inputs, mayBeUnchanged)
	} else {
		filling.Deletion = find(own.Inputs(filling.IsDelete), mayBeUnchanged)
	}
	for _, c := range joining.Joined.Columns {
		for _, input := range joining.Joined.Inputs(c) {
			if c.Required && input.Join == nil {
				filling.Required = append(filling.Required, own.Inputs(input.Stored)...)
			}
		}
	}
	if own.Filling = filling; table.dimension == nil {
		own.Columns = slices.Concat(own.Key, []*Column{unchanged}, own.NonKey())
		own.Key = own.Columns[:len(own.Key)+1]
		return
	}
	if adopt := t.node.get("adopt"); adopt != nil && slices.ContainsFunc(joining.Carried, func(c *Column) bool { return own.FilledFrom(c) != nil }) {
		t.problems.Add(adopt.namePos(), CodeConflict, "store them as columns too", "a change may leave values as they were adopted, but the adopted table lacks some of: %s",
			strings.Join(Names(joining.Carried), ", "))
	}
	own.Columns, joining.Carried = append(own.Columns, unchanged), append(joining.Carried, unchanged)
}

// InputsOf lists the source's columns that a condition on the table's rows depends on.
func (t *Table) InputsOf(condition *Expr) []*SourceColumn {
	uses := slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool { return !condition.Mentions(c.Name) })
	return t.Inputs(&Column{SQL: condition, Uses: uses})
}
