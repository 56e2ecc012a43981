package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// tableResolver resolves what dimensions and facts share.
type tableResolver struct {
	*resolver
	table *Table
	node  *node
	// taken holds the names of the stored columns.
	taken map[string]Pos
	// external is set where columns describe another tool's table, not a source.
	external bool
	joins    []*Join
	// isPartial is set if the table takes changes that may leave values as before.
	isPartial bool
	// problemsBefore counts the problems that were found before this table.
	problemsBefore int
}

func (r *resolver) newTable(table *Table, n *node) *tableResolver {
	problemsBefore := len(r.problems)
	*table = Table{
		Name:        n.name(),
		Pos:         n.namePos(),
		Schema:      n.get("schema").text(),
		Description: n.get("description").text(),
		Tags:        r.resolveTags(n),
		RenamedFrom: n.get("renamed_from").text(),
		DeletedWhen: r.resolveExpr(n.get("deleted_when")),
		ClusterBy:   n.get("cluster_by").texts(),
	}
	r.checkTableName(table.Name, table.Pos)
	if source := n.get("source"); source != nil {
		if table.Source = r.sources[source.value]; table.Source == nil {
			r.reportUnknown(source, "source", slices.Sorted(maps.Keys(r.sources)))
		} else if len(table.Source.Columns) == 0 {
			table.Source = nil
		}
	}
	return &tableResolver{resolver: r, table: table, node: n, taken: map[string]Pos{}, external: n.has("table"), problemsBefore: problemsBefore}
}

// resolveColumns reads the listed columns, and puts those of keyField first.
func (t *tableResolver) resolveColumns(keyField string) {
	t.defaultToEnvelope()
	t.readJoins()
	for _, n := range t.node.get("columns").entries() {
		if t.claimName(t.taken, n.name(), n.namePos()) {
			t.table.Columns = append(t.table.Columns, t.resolveColumn(n))
		}
	}
	for _, n := range t.node.get(keyField).items() {
		if column := t.stored(n); slices.Contains(t.table.Key, column) {
			t.problems.Add(n.pos, CodeDuplicate, "list it once", "%q is in `%s` twice", n.value, keyField)
		} else {
			t.table.Key = append(t.table.Key, column)
		}
	}
	rest := slices.DeleteFunc(t.table.Columns, func(c *Column) bool { return slices.Contains(t.table.Key, c) })
	t.table.Columns = slices.Concat(t.table.Key, rest)
	t.linkExpressions()
	t.table.Sequence = t.resolveSequence()
	t.checkRanksDeletes()
}

// addColumn stores one more column, after the listed ones have been read.
func (t *tableResolver) addColumn(n *node) {
	if t.claimName(t.taken, n.name(), n.namePos()) {
		t.table.Columns = append(t.table.Columns, t.resolveColumn(n))
		t.linkExpressions()
	}
}

func (t *tableResolver) resolveColumn(n *node) *Column {
	c := &Column{
		Name:        n.name(),
		Pos:         n.namePos(),
		SQL:         t.resolveRowExpr(n.get("sql")),
		Description: n.get("description").text(),
		Required:    n.get("required").isTrue(),
		Tags:        t.resolveTags(n),
		About:       n.get("about").text(),
		RenamedFrom: n.get("renamed_from").text(),
		Additive:    strings.TrimPrefix(n.get("additive").text(), "full"),
		Backfill:    t.resolveExpr(n.get("backfill")),
	}
	var columnDomain *Domain
	c.Type, columnDomain = t.resolveType(n)
	if n.has("sql") {
		t.forbid(n, "beside `sql`", "from")
		if !declaresType(n) {
			t.problems.Add(c.Pos, CodeMissingKey, "add `type:` or `domain:`", "column %q has `sql` but no type", c.Name)
		}
	} else {
		c.From = t.sourceColumn(cmp.Or(n.get("from"), n.key))
		c.Description, c.Tags = cmp.Or(c.Description, c.From.Description), withTags(c.Tags, c.From.Tags)
		if !declaresType(n) {
			c.Type, columnDomain = c.From.Type, c.From.Domain
		}
	}
	if c.Backfill != nil && c.Backfill.SQL != c.Backfill.Shown {
		t.problems.Add(c.Backfill.Pos, CodeVariable, "write the value itself", "a `backfill` stands in a migration file, so it cannot read the environment")
	}
	if check := t.resolveRowExpr(n.get("check")); check != nil {
		c.Checks = append(c.Checks, check)
	}
	t.inherit(c, columnDomain)
	if c.RenamedFrom != "" && t.node.get("columns").has(c.RenamedFrom) {
		t.problems.Add(n.get("renamed_from").pos, CodeConflict, "remove the old column, or remove `renamed_from`", "%q is renamed but still listed", c.RenamedFrom)
	}
	return c
}

// inherit gives a column its domain's description, tags and check.
func (r *resolver) inherit(c *Column, d *Domain) {
	if d == nil {
		return
	}
	c.Domain, c.Description = d, cmp.Or(c.Description, d.Description)
	c.Tags = withTags(c.Tags, d.Tags)
	if d.Check != nil {
		c.Checks = append(c.Checks, r.checkFor(d.Check, c.Name))
	}
}

// sourceColumn never returns nil: a column that is reported missing has no type.
func (t *tableResolver) sourceColumn(name *node, alternatives ...string) *SourceColumn {
	source := t.table.Source
	if t.external {
		return &SourceColumn{Name: name.value, Type: Type{Kind: String}}
	}
	if column, isJoined := t.joinedColumn(name); isJoined {
		return column
	}
	if source != nil {
		if column := source.Column(name.value); column != nil {
			return column
		}
		choices := slices.Concat(source.columnNames(), alternatives)
		slices.Sort(choices)
		t.problems.Add(name.pos, CodeReference, t.suggestJoined(name.value, slices.Compact(choices)), "source %q has no column %q", source.Name, name.value)
	}
	return &SourceColumn{Name: name.value}
}

// named finds the table's column of that name, else the source's.
func (t *tableResolver) named(n *node) *Column {
	if n == nil {
		return nil
	}
	if column := t.table.Column(n.value); column != nil {
		return column
	}
	from := t.sourceColumn(n, Names(t.table.Columns)...)
	if from.Join != nil {
		return t.storeJoined(from, n.pos)
	}
	column := &Column{Name: n.value, Pos: n.pos, Type: from.Type, From: from, Description: from.Description, Tags: from.Tags}
	t.inherit(column, from.Domain)
	return column
}

// stored finds a column as named does, and adds it to the table if only the source has it.
func (t *tableResolver) stored(n *node) *Column {
	column := t.named(n)
	if column != nil && !slices.Contains(t.table.Columns, column) && column.From.Join == nil && t.claimName(t.taken, column.Name, n.pos) {
		t.table.Columns = append(t.table.Columns, column)
	}
	return column
}

// checkIsTime reports a column that cannot serve as a point in time.
func (r *resolver) checkIsTime(n *node, column *Column) {
	if column != nil && column.Type.Kind != "" && !column.Type.IsTime() {
		r.problems.Add(n.pos, CodeType, "name a date or timestamp column, or derive one with `sql`",
			"`%s` needs a time, but %q has type %s", n.name(), column.Name, column.Type)
	}
}

// linkExpressions finds the table's columns that each expression reads. A name
// means the source's column if there is one, so `amount: {sql: abs(amount)}` is no cycle.
func (t *tableResolver) linkExpressions() {
	if t.table.Source == nil {
		return
	}
	for _, column := range t.table.Columns {
		if column.SQL == nil {
			continue
		}
		for _, other := range t.table.Columns {
			if column.SQL.Mentions(other.Name) && !t.table.Shadows(other) && !slices.Contains(column.Uses, other) {
				column.Uses = append(column.Uses, other)
			}
		}
	}
	inOrder(t.table.Columns, func(c *Column) []*Column { return c.Uses }, func(cycle []*Column) {
		t.problems.Add(cycle[0].SQL.Pos, CodeCycle, "compute one of them from the source's columns",
			"columns are computed from each other: %s", strings.Join(Names(cycle), " → "))
	})
}

// Shadows reports whether a column has the name of one of the source's.
func (t *Table) Shadows(c *Column) bool {
	return slices.ContainsFunc(t.Source.Columns, func(s *SourceColumn) bool { return strings.EqualFold(s.Name, c.Name) })
}

// checkClusterBy runs once every stored column has claimed its name.
func (t *tableResolver) checkClusterBy(generated ...string) {
	if n, most := t.node.get("cluster_by"), t.project.Target.traits().mostClusterColumns; most > 0 && len(n.items()) > most {
		t.problems.Add(n.pos, CodeBadValue, "keep those that queries filter by", "Delta clusters by at most four columns")
	}
	choices := append(slices.Sorted(maps.Keys(t.taken)), generated...)
	for _, n := range t.node.get("cluster_by").items() {
		if !slices.Contains(choices, strings.ToLower(n.value)) {
			t.problems.Add(n.pos, CodeReference, Suggest(n.value, choices), "%s has no column %q", t.table.Name, n.value)
		}
	}
}

// Stores reports whether the stored columns are enough to evaluate a condition.
func (t *Table) Stores(condition *Expr) bool {
	return !slices.ContainsFunc(t.Readable(), func(s *SourceColumn) bool { return t.Column(s.Name) == nil && condition.Mentions(s.Name) })
}
