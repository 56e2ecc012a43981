package derived

import (
	"fmt"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// ancestorRows pairs each live member with itself and each of its ancestors. Not every
// engine has recursive queries, so it doubles the length of the known paths in each round.
func ancestorRows(s sql.Step, source *spec.Source, h *spec.ParentChild) sql.Query {
	d := h.Dimension
	member := s.Name(d.Key[0].Name)
	isLive := sql.And(s.IsMember(d, ""), sql.Cond(spec.IsCurrent).If(d.SCD == 2))
	for _, flag := range d.Flags() {
		isLive = sql.And(isLive, sql.Not(sql.Cond(flag)))
	}
	edges := s.Note("A member that is its own parent is a root").Table("edges", sql.Queryf(
		"SELECT {1} AS _to, nullif({2}, {1}) AS _from FROM {3} WHERE {4}", member, s.Name(h.Parent.Name), s.Stored(ddl.Dimension(d)), isLive))
	paths := s.Table("paths", sql.Queryf(`
		SELECT _to AS _from, _to, 0 AS _count FROM {1}
		UNION ALL
		SELECT _from, _to, 1 FROM {1} WHERE _from IS NOT NULL`, edges))
	for reach := 1; reach <= h.MaxDepth; reach *= 2 {
		paths = s.Table(fmt.Sprint("paths_", 2*reach), sql.Queryf(`
			SELECT * FROM {1}
			UNION ALL
			SELECT above._from, below._to, above._count + below._count
			FROM {1} AS below
			JOIN {1} AS above ON above._to = below._from
			WHERE below._count = {2} AND above._count BETWEEN 1 AND {3}`, paths, sql.Int(reach), sql.Int(h.MaxDepth+1-reach)))
	}
	s.Gate(sql.Select(`
		SELECT NULL, NULL, {place} || CASE WHEN _start IS NOT NULL
		    THEN ' is its own ancestor, on a cycle of ' || _start || ' members'
		    ELSE ' has more than {limit} ancestors; unless it is under a cycle, raise max_depth' END, count(*) OVER ()
		FROM (
		  SELECT _to AS {member}, min(CASE WHEN _from = _to AND _count > 0 THEN _count END) AS _start FROM {paths}
		  GROUP BY _to HAVING max(_count) > {limit}
		) AS endless
		ORDER BY _start NULLS LAST, {member}
		LIMIT 10`,
		sql.Args{"place": sql.Concat(s.Text(d.Name+": "), s.Describe(d.Key)), "limit": sql.Int(h.MaxDepth), "member": member, "paths": paths}))
	columns := sourceColumns(s.Gen, source.Columns)
	return sql.Select(`
		SELECT p._from AS {ancestor}, p._to AS {descendant}, p._count AS {distance},
		  a._to IS NOT NULL AND a._from IS NULL AS is_root, c._from IS NULL AS is_leaf
		FROM {paths} AS p
		LEFT JOIN {edges} AS a ON a._to = p._from
		LEFT JOIN (SELECT DISTINCT _from FROM {edges}) AS c ON c._from = p._to`,
		sql.Args{"ancestor": columns[0], "descendant": columns[1], "distance": columns[2], "paths": paths, "edges": edges})
}
