package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

func (b *builder) quotedSource(columns []*spec.SourceColumn) []string {
	return each(columns, func(c *spec.SourceColumn) string { return b.Dialect.Quote(c.Name) })
}

// changedGroups selects every kept row of the groups that have a new one.
func (b *builder) changedGroups(kept *spec.Fact, group []string) string {
	return scope{"kept": {b.TableName(ddl.Fact(kept))}, "group": group}.render(`
		{kept} AS e
		WHERE EXISTS (SELECT 1 FROM {kept} AS n WHERE n._delivery > $seen_0 AND {n=e.group})`)
}

// milestoneRows gives each grain the first time of each milestone, and the latest value that any event gave each other column.
func (b *builder) milestoneRows(m *spec.Milestones) string {
	at, grain := b.Dialect.Quote(m.At.Name), each(b.table.Key, func(c *spec.Column) string { return b.Dialect.Quote(c.From.Name) })
	values := each(b.table.Source.Columns, func(c *spec.SourceColumn) string {
		name := b.Dialect.Quote(c.Name)
		if reached := m.Reached[c]; reached != nil {
			return fmt.Sprintf("min(CASE WHEN %s THEN %s END) AS %s", b.expression(reached), at, name)
		}
		return choose(slices.Contains(grain, name), name, fmt.Sprintf("max_by(e.%[1]s, CASE WHEN e.%[1]s IS NOT NULL THEN _rank END) AS %[1]s", name))
	})
	return scope{"values": values, "grain": grain, "at": {at}, "event": b.quoted(m.Events.Key), "events": {b.changedGroups(m.Events, grain)}}.render(`
		SELECT
		  {values}
		FROM (
		  SELECT *, row_number() OVER (PARTITION BY {grain} ORDER BY {at} NULLS FIRST, {event}) AS _rank
		  FROM {events}
		) AS e
		GROUP BY {grain}`)
}

// weightedRows shares each group out among its rows that are not deletes; equally, if none has a share.
func (b *builder) weightedRows(w *spec.Weight) string {
	per := b.quotedSource(w.Per)
	counted := func(value string) string {
		if b.table.DeletedWhen == nil {
			return value
		}
		return "CASE WHEN coalesce(" + b.expression(b.table.DeletedWhen) + ", FALSE) THEN 0 ELSE " + value + " END"
	}
	share := func(value string) string {
		return fmt.Sprintf("CAST(%[1]s AS DOUBLE) / CAST(nullif(sum(%[1]s) OVER (PARTITION BY %[2]s), 0) AS DOUBLE)", counted(value), strings.Join(per, ", "))
	}
	weight := share("1")
	if w.By != nil {
		weight = "coalesce(" + share("coalesce("+b.Dialect.Quote(w.By.Name)+", 0)") + ",\n  " + weight + ")"
	}
	columns := b.quotedSource(slices.DeleteFunc(slices.Clone(b.table.Source.Columns), func(c *spec.SourceColumn) bool { return c == w.Column }))
	return scope{"columns": columns, "weight": {weight + " AS " + b.Dialect.Quote(w.Column.Name)}, "members": {b.changedGroups(w.Members, per)}}.render(`
		SELECT {columns},
		  {weight}
		FROM {members}`)
}

// ancestorRows doubles the length of the known paths in each round, as not every engine has recursive queries.
func (b *builder) ancestorRows(h *spec.ParentChild) string {
	d, columns := h.Dimension, b.quotedSource(b.table.Source.Columns)
	b.let("member", b.Dialect.Quote(d.Key[0].Name))
	b.let("parent", b.Dialect.Quote(h.Parent.Name))
	b.let("members", b.TableName(ddl.Dimension(d)))
	b.let("is_live", strings.Join(slices.Concat([]string{b.isMember(d, "")}, when(d.SCD == 2, spec.IsCurrent), each(d.Flags(), func(flag string) string { return "NOT " + flag })), " AND "))
	b.work("edges", "A member that is its own parent is a root", "SELECT {member} AS _to, nullif({parent}, {member}) AS _from FROM {members} WHERE {is_live}")
	b.work("paths", "", "SELECT _to AS _from, _to, 0 AS _count FROM {edges}\nUNION ALL\nSELECT _from, _to, 1 FROM {edges} WHERE _from IS NOT NULL")
	for reach := 1; reach <= h.MaxDepth; reach *= 2 {
		name := fmt.Sprint("paths_", 2*reach)
		b.work(name, "", fmt.Sprintf(`
			SELECT * FROM {paths}
			UNION ALL
			SELECT above._from, below._to, above._count + below._count
			FROM {paths} AS below
			JOIN {paths} AS above ON above._to = below._from
			WHERE below._count = %d AND above._count BETWEEN 1 AND %d`, reach, h.MaxDepth+1-reach))
		b.let("paths", b.scope[name]...)
	}
	b.let("place", b.Dialect.Text(d.Name+": ")+" || "+b.describe(d.Key))
	b.let("limit", fmt.Sprint(h.MaxDepth))
	b.add(Gate, "", `
		SELECT NULL, NULL, {place} || CASE WHEN _start IS NOT NULL
		    THEN ' is its own ancestor, on a cycle of ' || _start || ' members'
		    ELSE ' has more than {limit} ancestors; unless it is under a cycle, raise max_depth' END, count(*) OVER ()
		FROM (
		  SELECT _to AS {member}, min(CASE WHEN _from = _to AND _count > 0 THEN _count END) AS _start FROM {paths}
		  GROUP BY _to HAVING max(_count) > {limit}
		) AS endless
		ORDER BY _start NULLS LAST, {member}
		LIMIT 10`)
	b.let("outputs", "p._from AS "+columns[0], "p._to AS "+columns[1], "p._count AS "+columns[2])
	return b.render(`
		SELECT {outputs}, a._to IS NOT NULL AND a._from IS NULL AS is_root, c._from IS NULL AS is_leaf
		FROM {paths} AS p
		LEFT JOIN {edges} AS a ON a._to = p._from
		LEFT JOIN (SELECT DISTINCT _from FROM {edges}) AS c ON c._from = p._to`)
}
