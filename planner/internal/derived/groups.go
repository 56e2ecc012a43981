package derived

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

func sourceColumns(g sql.Gen, columns []*spec.SourceColumn) sql.List {
	return sql.Each(columns, func(c *spec.SourceColumn) sql.Expr { return g.Name(c.Name) })
}

// fromChangedGroups selects, as e, every kept row of the groups that have a row newer than the delivery last seen.
func fromChangedGroups(g sql.Gen, kept *spec.Fact, group sql.List, seen sql.Param) sql.Clause {
	return sql.Clausef(`
		FROM {1} AS e
		WHERE EXISTS (SELECT 1 FROM {1} AS n WHERE n._delivery > {2} AND {n=e.3})`, g.Stored(ddl.Fact(kept)), seen, group)
}

// milestoneRows gives each grain the first time of each milestone, and the latest value that any event gave each other column.
func milestoneRows(g sql.Gen, table *spec.Table, m *spec.Milestones, seen sql.Param) sql.Query {
	at := g.Name(m.At.Name)
	grain := sql.List(sql.Each(table.Key, func(c *spec.Column) sql.Expr { return g.Name(c.From.Name) }))
	values := sql.Each(table.Source.Columns, func(c *spec.SourceColumn) sql.Expr {
		name := g.Name(c.Name)
		if reached := m.Reached[c]; reached != nil {
			return sql.Exprf("min(CASE WHEN {1} THEN {2} END)", g.UsersExpr(reached), at).As(name)
		}
		return sql.Choose(slices.Contains(grain, name), name, sql.Exprf("max_by({e.1}, CASE WHEN {e.1} IS NOT NULL THEN _rank END) AS {1}", name))
	})
	return sql.Select(`
		SELECT
		  {values}
		FROM (
		  SELECT *, row_number() OVER (PARTITION BY {grain} ORDER BY {at} NULLS FIRST, {event}) AS _rank
		  {from_events}
		) AS e
		GROUP BY {grain}`,
		sql.Args{"values": sql.List(values), "grain": grain, "at": at, "event": g.Columns(m.Events.Key), "from_events": fromChangedGroups(g, m.Events, grain, seen)})
}

// weightedRows shares each group out among its rows that are not deletes. If none has a share, they get equal ones.
func weightedRows(g sql.Gen, table *spec.Table, w *spec.Weight, seen sql.Param) sql.Query {
	per := sourceColumns(g, w.Per)
	share := func(value sql.Expr) sql.Expr {
		if table.DeletedWhen != nil {
			value = sql.Exprf("CASE WHEN coalesce({1}, FALSE) THEN 0 ELSE {2} END", g.UsersExpr(table.DeletedWhen), value)
		}
		return sql.Exprf("CAST({1} AS DOUBLE) / CAST(nullif(sum({1}) OVER (PARTITION BY {2}), 0) AS DOUBLE)", value, per)
	}
	weight := share("1")
	if w.By != nil {
		weight = sql.Exprf("coalesce({1},\n  {2})", share(sql.Exprf("coalesce({1}, 0)", g.Name(w.By.Name))), weight)
	}
	name := g.Name(w.Column.Name)
	return sql.Queryf("SELECT {1},\n  {2}\n{3}", sourceColumns(g, table.Source.Columns).Without(name), weight.As(name), fromChangedGroups(g, w.Members, per, seen))
}
