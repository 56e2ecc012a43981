package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// repairOutrigger links again the dimension's rows for which one of its own lookups may now answer differently.
func (d dimension) repairOutrigger(l lookup.Link) *plan.Step {
	s := l.BeginRepair(d.Script)
	progress := l.ProbeProgress(s)
	s = s.If(progress.Behind)
	counters := ProbeCounters(s, d.model)
	changes := s.Table("suspect", progress.Unpassed())
	isSuspect := sql.Condf("{1} IN {2}", d.sk, sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2} WHERE {3}", d.sk, d.table, sql.Or(progress.RelinkAll.IsTrue(), l.Unknown(""))),
		sql.Queryf("SELECT {f.1} FROM {2} AS f JOIN {3} AS m ON {4}", d.sk, d.table, changes, l.Concerns())).Relation())
	old := s.Table("old", sql.Queryf("SELECT * FROM {1} AS f\nWHERE {2} AND {3}", d.table, d.isMember, isSuspect))
	unchanged := d.ColumnsOf(ddl.Dimension(d.model)).Without(l.Outputs()...)
	next := s.Table("next", sql.UnionAll(sql.Select(`
		SELECT {f.unchanged},
		  {values}
		FROM {old} AS f
		{join}
		{real_only}`,
		sql.Args{
			"unchanged": unchanged, "values": l.Values(), "real_only": sql.Where(d.isReal("f")),
			"old": lookup.Ruled(old, l), "join": l.Join(lookup.BySorting, l.NamedIn(old)),
		}), d.unlinkedPlaceholders(l, old, unchanged)))
	diff := d.diff(s, old, next, counters)
	s.Measure(sql.Queryf(`
		SELECT count(CASE WHEN {o.1} = -1 AND {n.1} <> -1 THEN 1 END) AS reconciled_rows, count(CASE WHEN {o.1} <> -1 THEN 1 END) AS rekeyed_rows
		FROM {2}`, l.ForeignKey(), d.rewrittenRows(diff)))
	d.publish(s, diff)
	progress.Record(s)
	return s.Planned
}

// unlinkedPlaceholders selects the placeholders among some rows as they were made, with the unknown member's links.
// One that took a link from its key would otherwise have it or not by whether the other dimension had changed since.
func (d dimension) unlinkedPlaceholders(l lookup.Link, rows sql.Relation, unchanged sql.List) sql.Query {
	seeds := sql.Each(l.OutputNames(), func(name string) sql.Expr {
		column, _ := ddl.Dimension(d.model).Column(name)
		return d.Literal(column.Seed, column.Type)
	})
	return sql.Queryf("SELECT {1}, {2} FROM {3} WHERE is_inferred", unchanged, sql.List(seeds), rows).If(d.model.HasInferred())
}

// IsWaiting holds for a dimension's row that one of some of its outriggers cannot answer yet.
func IsWaiting(g sql.Gen, outriggers ...*spec.Lookup) sql.Cond {
	owner := outriggers[0].Owner
	return sql.And(g.IsMember(owner, ""), sql.Not(spec.IsInferred).If(owner.HasInferred()), lookup.Any(lookup.All(g, outriggers), lookup.Link.Late))
}
