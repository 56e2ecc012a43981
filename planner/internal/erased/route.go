package erased

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// The ledger remembers each key that a route has reached, so it stays erased when the member's row that
// pointed there is unloaded. Only another person can take it back, by pointing there too.

func isOfRoute(g sql.Gen, r *spec.Route) sql.Cond {
	return sql.Condf("table_name = {1} AND route = {2}", g.Text(r.Erasure.Dimension.Name), g.Text(r.Name))
}

// RouteChanges selects the entries that the ledger of erased rows lacks or has wrong for a route.
func RouteChanges(g sql.Gen, p *spec.Project, r *spec.Route) sql.Query {
	theirs := pointing(g, p, r, r.Pointer, Finder.IsFound)
	if r.IsWithinTable {
		unnamed := pointing(g, p, r, r.Pointer, func(f Finder) sql.Cond { return sql.Not(f.key.AllSet()) })
		theirs = sql.Queryf("SELECT row_key FROM {1} AS named\nINTERSECT\nSELECT row_key FROM {2} AS unnamed", theirs.Relation(), unnamed.Relation())
	}
	others := sql.Each(append([]spec.Pointer{r.Pointer}, r.Rivals...), func(pointer spec.Pointer) sql.Query {
		return pointing(g, p, r, pointer, func(f Finder) sql.Cond { return sql.And(f.key.AllSet(), sql.Not(f.IsFound())) })
	})
	return sql.Select(`
		SELECT {dimension} AS table_name, {route} AS route, row_key, max(_shared) = 1 AS released
		FROM (
		  SELECT row_key, 1 AS _theirs, 0 AS _shared, NULL AS _was FROM {theirs} AS theirs
		  UNION ALL
		  SELECT row_key, 0, 1, NULL FROM {others} AS others
		  UNION ALL
		  SELECT row_key, 0, 0, CASE WHEN released THEN 1 ELSE 0 END FROM {ledger} WHERE {is_of_route}
		) AS pointed
		GROUP BY row_key
		HAVING max(_was) <> max(_shared) OR max(_was) IS NULL AND max(_theirs) > max(_shared)`,
		sql.Args{
			"dimension": g.Text(r.Erasure.Dimension.Name), "route": g.Text(r.Name), "theirs": theirs.Relation(),
			"others": sql.UnionAll(others...).Relation(), "ledger": g.Stored(ddl.ErasedRows), "is_of_route": isOfRoute(g, r),
		})
}

// pointing selects the keys that some of a pointer's rows point at. It reads the table's history too.
func pointing(g sql.Gen, p *spec.Project, r *spec.Route, pointer spec.Pointer, isWanted func(Finder) sql.Cond) sql.Query {
	f, key := NewFinder(g, pointer.Match, 0), g.Columns(pointer.Columns)
	for i, c := range pointer.Columns {
		if key[i] = compared(g, key[i], c.Type, r.As[i]); c.Type != r.As[i] {
			key[i] = g.Cast(key[i], r.As[i])
		}
	}
	var queries []sql.Query
	for _, table := range Holders(p, pointer.Table, pointer.Match, pointer.Columns...) {
		// A dimension's log has all that the dimension has, except what joins add.
		if table.Derived || table.Kind == ddl.KindDimension && pointer.Table.Joining == nil {
			continue
		}
		isReal := sql.Condf("{1} > 0 AND NOT _retired", g.Name(table.Columns[0].Name)).If(table.Seeded)
		queries = append(queries, sql.Queryf("SELECT {1} AS row_key FROM {2} AS t\n{3}\nWHERE {4}",
			KeyText(g, key), g.Stored(table), f.Join(), sql.And(isWanted(f), key.AllSet(), HoldsValues(table), isReal)))
	}
	return sql.UnionAll(queries...)
}
