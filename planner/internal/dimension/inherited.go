package dimension

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
)

// editAroundInherited is for a log whose rows up to some delivery are inherited. Such a row leaves only when
// the source speaks of its member and time. The later rows of the stale members leave as usual.
func (d dimension) editAroundInherited(s sql.Step, given, stale sql.Relation, inherited sql.Param) logEdit {
	moment := d.key.With("_effective_at")
	row := moment.With("_delivery")
	leaving := s.Table("leaving", sql.Select(`
		SELECT {row} FROM {log} AS l WHERE _delivery > {inherited} AND {is_stale}
		UNION
		SELECT {row} FROM {log} AS l WHERE _delivery <= {inherited} AND EXISTS (SELECT 1 FROM {given} AS n WHERE {n=l.moment})`,
		sql.Args{"row": row, "log": d.log, "inherited": inherited, "is_stale": d.isIn(stale, "l"), "given": given, "moment": moment}))
	stays := sql.Condf("NOT EXISTS (SELECT 1 FROM {1} AS g WHERE {g=l.2})", leaving, row)
	return logEdit{
		news: d.withoutKnown(s, sql.Queryf("SELECT * FROM {1}", given), stays), losers: sql.Queryf("SELECT {1} FROM {2}", d.key, leaving), stays: stays,
		remove: func(s sql.Step) { s.Remove(ddl.Log(d.model), leaving, sql.On(row)) },
	}
}
