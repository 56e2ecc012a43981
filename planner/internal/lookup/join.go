package lookup

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Method is how a point-in-time lookup finds its version. Each version stores the event times
// to which it is the nearest, as _link_from and _link_to, so both give the same row.
type Method int

const (
	// ByRange compares each row with every version of its member. It is the faster while members have few.
	ByRange Method = iota
	// BySorting costs the same however many versions a member has.
	BySorting
)

// deepHistory is the number of versions per member past which sorting is the faster.
const deepHistory = 64

// Join attaches at most one row of the dimension to each row f. The filter, if there
// is one, may leave out versions that no such row can match.
func (l Link) Join(method Method, filter sql.Cond) sql.Clause {
	kind, inTime, isLatest := sql.Clause("LEFT JOIN"), sql.Cond(""), sql.Cond("")
	switch {
	case l.PointInTime && method == BySorting && l.g.Can().AsOfJoin:
		kind, inTime = "ASOF LEFT JOIN", sql.Condf("{1} >= {2}._link_from", l.EventTime("f"), l.member)
	case l.PointInTime:
		inTime = sql.Condf("{1} BETWEEN {2}._link_from AND {2}._link_to", l.EventTime("f"), l.member)
	case l.Dimension.SCD == 2:
		isLatest = sql.Choose(l.Nearest, sql.Condf("_link_to = {1}", l.g.Time(ddl.LastInstant)), spec.IsCurrent)
	}
	isReal := sql.Not(spec.IsInferred).If(l.shunsPlaceholders())
	return sql.Clausef(`
		{1} (
		  SELECT * FROM {2} AS d
		  WHERE {3}
		) AS {4} ON {5}`,
		kind, l.dimension(), sql.And(l.g.IsMember(l.Dimension, ""), isReal, filter, isLatest),
		l.member, sql.And(l.sameMember(l.member, "f"), inTime))
}

// NamedIn is a filter for Join that keeps the members that some rows name.
func (l Link) NamedIn(rows sql.Relation) sql.Cond {
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS k WHERE {2}", rows, l.sameMember("d", "k")))
}

func (l Link) sameMember(member, row sql.Alias) sql.Cond {
	pairs := make([]sql.Cond, len(l.Key))
	for i, column := range l.Key {
		pairs[i] = sql.Condf("{1} = {2}", l.g.Name(l.Dimension.Key[i].Name).Of(member), l.g.Name(column.Name).Of(row))
	}
	return sql.And(pairs...)
}

// ByFasterMethod plans some statements once for each method, and has the run choose by
// the versions that meet a condition. Where there is no choice, it plans them once.
func ByFasterMethod(s sql.Step, links []Link, versions sql.Cond, add func(sql.Step, Method)) {
	var deep []sql.Cond
	for _, l := range sql.Filter(links, func(l Link) bool { return l.PointInTime }) {
		deep = append(deep, sql.Exists(sql.Select(`
			SELECT 1 FROM {dimension}
			WHERE {is_wanted}
			GROUP BY {member} HAVING count(*) > {many}`,
			sql.Args{
				"dimension": l.dimension(), "is_wanted": sql.And(sql.Not(spec.IsCurrent), versions),
				"member": s.Hash(s.Columns(l.Dimension.Key)), "many": sql.Int(deepHistory),
			})))
	}
	if len(deep) == 0 || !s.Can().AsOfJoin {
		add(s, ByRange)
		return
	}
	isDeep := sql.NewParam("deep_history")
	s.MainIf(false).Note("Sorting is the faster join if some member has many versions").
		Probe(sql.Queryf("SELECT {1} AS {2}", sql.Or(slices.Compact(deep)...), isDeep))
	add(s.Unless(isDeep), ByRange)
	add(s.If(isDeep).MainIf(false), BySorting)
}
