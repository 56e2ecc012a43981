package derived

import (
	"slices"

	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

func sourceColumns(g sql.Gen, columns []*spec.SourceColumn) sql.List {
	return sql.Each(columns, func(c *spec.SourceColumn) sql.Expr { return g.Name(c.Name) })
}

// groups is a kept table whose rows are worked out group by group.
type groups struct {
	progress *Progress
	kept     followed
	// columns make up a group. shared has those of them that the table's key holds as they are.
	columns []*spec.SourceColumn
	shared  []spec.SharedKey
}

func (p *Progress) groups() groups {
	table := p.task.Table
	g := groups{progress: p, kept: p.followed[0]}
	if w := p.computation.Weight; w != nil {
		g.columns = w.Per
	} else {
		g.columns = sql.Each(table.Key, func(c *spec.Column) *spec.SourceColumn { return c.From })
	}
	for _, own := range table.Key {
		if slices.Contains(g.columns, own.From) && table.Copies(own, g.kept.model.Column(own.From.Name)) {
			g.shared = append(g.shared, spec.SharedKey{Own: own, Kept: g.kept.model.Column(own.From.Name)})
		}
	}
	return g
}

func (g groups) foundUntraceable() []sql.Cond {
	return []sql.Cond{g.kept.foundRevisions().If(len(g.shared) == 0)}
}

// read selects, as e, every kept row of the groups that have changed. Only a revision can take a row away, so only those groups are covered.
func (g groups) read(s sql.Step) sql.Clause {
	own, kept := sharedColumns(s.Gen, g.shared)
	if len(g.shared) > 0 {
		g.progress.cover(s, own, sql.Queryf("SELECT {1} FROM {2} AS n", renamed("n", kept, own), g.kept.revisedKeys().Relation()))
	} else {
		kept = sourceColumns(s.Gen, g.columns)
	}
	return sql.Clausef(`
		FROM {1} AS e
		WHERE EXISTS (SELECT 1 FROM {2} AS n WHERE {n=e.3})`, g.kept.table(), g.kept.changedKeys().Relation(), kept)
}

// milestoneRows gives each grain the first time of each milestone, and the latest value that any event gave each other column.
func milestoneRows(g sql.Gen, table *spec.Table, m *spec.Milestones, fromEvents sql.Clause) sql.Query {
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
		sql.Args{"values": sql.List(values), "grain": grain, "at": at, "event": g.Columns(m.Events.Key), "from_events": fromEvents})
}

// weightedRows shares each group out among its rows that are not deletes. If none has a share, they get equal ones.
func weightedRows(g sql.Gen, table *spec.Table, w *spec.Weight, fromMembers sql.Clause) sql.Query {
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
	return sql.Queryf("SELECT {1},\n  {2}\n{3}", sourceColumns(g, table.Source.Columns).Without(name), weight.As(name), fromMembers)
}
