package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// Join ties each of a table's rows to at most one row of another source, its partner.
type Join struct {
	Name   string
	Pos    Pos
	Source *Source
	// Kept holds the partner's rows, and PartnerKey are its columns that Key must equal.
	Kept       *Fact
	PartnerKey []*Column
	// History is set if the partner has an `effective_at`, so that Kept has a row for each change.
	History *KeptHistory
	// Key holds columns of the table's own rows, or of earlier joins.
	Key []*SourceColumn
	// Waits is set if a row stays out of the table while it lacks its partner.
	Waits bool
	// Columns are those of the partner that the table reads, each under a name such as address.street.
	Columns []*SourceColumn

	// written is Key until the table's own rows have been given their columns.
	written []*Column
}

// Through lists the earlier joins that lead to this one, in their order, without repeats.
func (j *Join) Through() []*Join {
	all := inOrder([]*Join{j}, func(later *Join) (earlier []*Join) {
		for _, c := range later.Key {
			if c.Join != nil {
				earlier = append(earlier, c.Join)
			}
		}
		return earlier
	}, func([]*Join) {})
	return all[:len(all)-1]
}

// read gives one of the partner's columns as the table sees it, or nil if there is none of that name.
func (j *Join) read(name string) *SourceColumn {
	from := find(j.Source.Columns, func(c *SourceColumn) bool { return strings.EqualFold(c.Name, name) })
	if from == nil {
		return nil
	}
	qualified := j.Name + "." + from.Name
	column := find(j.Columns, func(c *SourceColumn) bool { return c.Name == qualified })
	if column == nil {
		column = &SourceColumn{
			Name: qualified, Header: qualified, Pos: from.Pos, Type: from.Type, Description: from.Description, Domain: from.Domain,
			Tags: from.Tags, Personal: from.Personal, Join: j, Stored: cmp.Or(j.Kept.Column(from.Name), j.Kept.Column(from.Header)),
		}
		j.Columns = append(j.Columns, column)
	}
	return column
}

// readJoins finds each join's partner. It runs before the columns are read, so that those can name the partners'.
func (t *tableResolver) readJoins() {
	taken := map[string]Pos{}
	for _, n := range t.node.get("joins").entries() {
		name := cmp.Or(n.get("source"), n.key)
		j := &Join{Name: n.name(), Pos: n.namePos(), Source: t.sources[name.value], Waits: n.get("missing").text() == "wait"}
		if !t.claimName(taken, j.Name, j.Pos) {
			continue
		}
		if j.Source == nil {
			t.reportUnknown(name, "source", slices.Sorted(maps.Keys(t.sources)))
		} else if j.Kept = t.keepRows(j.Source, j.Pos); j.Kept != nil {
			j.History, j.PartnerKey = t.keptHistories[j.Kept], j.Kept.Key
		}
		if j.History != nil {
			j.PartnerKey = j.History.Key
		}
		t.joins = append(t.joins, j)
	}
	t.table.DeletedWhen = t.nameJoined(t.table.DeletedWhen, func(c *SourceColumn) string { return c.Name })
}

// joinedColumn finds a column that is written as join.column. isJoined is false if the name starts with no join's.
// Like sourceColumn, it gives a column without a type for one that is reported missing.
func (t *tableResolver) joinedColumn(name *node) (column *SourceColumn, isJoined bool) {
	alias, own, _ := strings.Cut(name.value, ".")
	j := t.join(alias)
	if j == nil || own == "" {
		return nil, false
	}
	if j.Kept != nil {
		if column = j.read(own); column != nil {
			return column, true
		}
		t.problems.Add(name.pos, CodeReference, Suggest(own, j.Source.columnNames()), "source %q has no column %q", j.Source.Name, own)
	}
	return &SourceColumn{Name: name.value, Join: j}, true
}

func (t *tableResolver) join(name string) *Join {
	return find(t.joins, func(j *Join) bool { return strings.EqualFold(j.Name, name) })
}

// suggestJoined proposes the joined columns of a name that the table's own source lacks, or else the nearest of the choices.
func (t *tableResolver) suggestJoined(name string, choices []string) string {
	var found []string
	for _, j := range t.joins {
		if j.Source != nil && j.Source.Column(name) != nil {
			found = append(found, "`"+j.Name+"."+name+"`")
		}
	}
	if len(found) == 0 {
		return Suggest(name, choices)
	}
	return "a joined column is written as " + strings.Join(found, " or ")
}

// storeJoined gives the table's column that holds a joined one as it is, and adds it if there is none.
// That takes the partner's name for it or, if the name is in use, puts the join's name first.
func (t *tableResolver) storeJoined(from *SourceColumn, pos Pos) *Column {
	if column := find(t.table.Columns, func(c *Column) bool { return c.From == from && c.Type == from.Type }); column != nil {
		return column
	}
	_, name, _ := strings.Cut(from.Name, ".")
	if _, isTaken := t.taken[strings.ToLower(name)]; isTaken || t.table.Source != nil && t.table.Shadows(&Column{Name: name}) {
		name = from.Join.Name + "_" + name
	}
	column := &Column{Name: name, Pos: pos, Type: from.Type, From: from, Description: from.Description, Tags: from.Tags}
	if t.inherit(column, from.Domain); from.Type.Kind != "" && t.claimName(t.taken, name, pos) {
		t.table.Columns = append(t.table.Columns, column)
		t.linkExpressions()
	}
	return column
}

// resolveRowExpr reads an expression over a row and its partners.
func (t *tableResolver) resolveRowExpr(n *node) *Expr {
	return t.nameJoined(t.resolveExpr(n), func(c *SourceColumn) string { return c.Name })
}

// nameJoined turns each join.column in an expression into one quoted name. The expression then reads
// the columns of a single row, as all others do, and needs no alias to be in scope.
func (t *tableResolver) nameJoined(written *Expr, nameOf func(*SourceColumn) string) *Expr {
	if written == nil || len(t.joins) == 0 {
		return written
	}
	e := *written
	rename := func(alias, name string) (string, bool) {
		j := t.join(alias)
		// In city.name, city may also be a column of the source, and name a field of it.
		if j == nil || j.Kept != nil && j.read(name) == nil && t.table.Source != nil && t.table.Source.Column(alias) != nil {
			return "", false
		}
		column, _ := t.joinedColumn(textNode(e.Pos, j.Name+"."+name))
		if column.Type.Kind == "" {
			return "NULL", true
		}
		return e.traits.quote(nameOf(column)), true
	}
	e.SQL = sqltext.ReplaceQualified(e.SQL, rename)
	before := t.problems
	e.Shown, e.Embedded = sqltext.ReplaceQualified(e.Shown, rename), t.nameJoined(e.Embedded, nameOf)
	t.problems = before
	e.Snippet.Text = e.traits.forParser(e.SQL)
	e.Syntax = t.syntax.of(e.Snippet)
	return &e
}

// readJoinKey finds the columns that must equal the partner's key. It runs once the table's columns are known, as it may name one.
func (t *tableResolver) readJoinKey(j *Join) {
	written := t.node.get("joins").get(j.Name).get("key")
	names := written.items()
	if written == nil {
		names = listNode(j.Pos, Names(j.PartnerKey)...).items()
	}
	if len(names) != len(j.PartnerKey) {
		t.problems.Add(written.pos, CodeKeyMismatch, "list one column for each of: "+strings.Join(Names(j.PartnerKey), ", "),
			"%s gives %d key columns, but source %q has %d", j.Name, len(names), j.Source.Name, len(j.PartnerKey))
		return
	}
	for i, name := range names {
		ours, theirs := t.joinKeyColumn(j, name), j.PartnerKey[i]
		if ours.Type.Kind != "" && theirs.Type.Kind != "" && ours.Type != theirs.Type && (!ours.Type.IsInteger() || !theirs.Type.IsInteger()) {
			t.problems.Add(name.pos, CodeKeyMismatch, "declare both with the same type",
				"%q has type %s, but the key %s.%s has type %s", name.value, ours.Type, j.Source.Name, theirs.Name, theirs.Type)
		}
		j.written = append(j.written, ours)
	}
}

// joinKeyColumn gives a column of the table, or one that only stands for a column of its source or of a partner.
func (t *tableResolver) joinKeyColumn(j *Join, name *node) *Column {
	column := t.table.Column(name.value)
	// The table may store the partner's own key, under the very name that the join looks for.
	if column == nil || len(t.joinsReadBy(column)) > 0 && t.table.Shadows(column) {
		from := t.sourceColumn(name, Names(t.table.Columns)...)
		column = &Column{Name: name.value, Type: from.Type, From: from}
	}
	switch read := t.joinsReadBy(column); {
	case len(read) == 0:
	case slices.ContainsFunc(read, func(other *Join) bool { return slices.Index(t.joins, other) >= slices.Index(t.joins, j) }):
		t.problems.Add(name.pos, CodeCycle, "name a column of the table's source, or of a join that is listed earlier",
			"%s cannot be joined by %q, which is known only after it", j.Name, name.value)
	case column.SQL != nil || column.Type != column.From.Type:
		t.problems.Add(name.pos, CodeConflict, "name the joined column itself, or compute it in that source's `query`",
			"%s cannot be joined by %q, which is computed from another join", j.Name, name.value)
	}
	return column
}

// joinsReadBy lists the joins whose columns a column is computed from.
func (t *tableResolver) joinsReadBy(column *Column) []*Join {
	if column == nil {
		return nil
	}
	read := inOrder([]*Column{column}, func(c *Column) []*Column { return c.Uses }, func([]*Column) {})
	return slices.DeleteFunc(slices.Clone(t.joins), func(j *Join) bool {
		return !slices.ContainsFunc(read, func(c *Column) bool { return c.From != nil && c.From.Join == j || j.isReadBy(c.SQL) })
	})
}

func (j *Join) isReadBy(e *Expr) bool {
	return e != nil && slices.ContainsFunc(j.Columns, func(c *SourceColumn) bool { return e.Mentions(c.Name) })
}

// checkIsOwn reports the joined ones among the columns that a setting names.
func (t *tableResolver) checkIsOwn(setting string, columns ...*Column) {
	for _, c := range columns {
		if read := t.joinsReadBy(c); len(read) > 0 {
			t.problems.Add(t.node.get(setting).namePos(), CodeCycle, "name a column of source "+t.table.Source.Name+", or one that is computed from it alone",
				"`%s` is needed before a row can be joined, but %q comes from the join %s", setting, c.Name, read[0].Name)
		}
	}
}

// checkEventTime reports an event time that comes from a join which is itself made as of that time.
func (t *tableResolver) checkEventTime(f *Fact) {
	if dated := find(f.Joining.BeforeTime, func(j *Join) bool { return j.History != nil }); dated != nil {
		t.problems.Add(t.node.get("event_time").pos, CodeCycle,
			"rank the rows of source "+dated.Source.Name+" with `sequence` in place of `effective_at`, or take the time from elsewhere",
			"%s is joined as of the event time, so %q cannot come through it", dated.Name, f.EventTime.Name)
	}
}
