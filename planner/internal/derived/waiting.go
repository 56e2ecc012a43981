package derived

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// waiting is the rows of a query's first relation that find no partner on an inner join's equalities.
type waiting struct {
	count sql.Param
	// firstDelivery is the earliest that one of them came in.
	firstDelivery sql.Param
}

func waitingMark(table *spec.Table) sql.Mark {
	return sql.Mark{Table: table.Name, Name: ddl.MarkWaiting}
}

// countWaiting gives nil for a query that awaits no partner. It skips the rows from before the first that
// waited last time: those stay matched unless a partner, which has partners of its own, is corrected.
func (q query) countWaiting(s sql.Step) *waiting {
	awaited := q.computation.Awaited()
	if len(awaited) == 0 {
		return nil
	}
	first := q.computation.Relations[0]
	joined := sql.Clausef("FROM {1}", q.aliased(first))
	var isUnmatched []sql.Cond
	for _, r := range awaited {
		joined = sql.Clauses(joined, sql.Clausef("LEFT JOIN {1} ON {2}", q.aliased(r), q.equal(r.On)))
		isUnmatched = append(isUnmatched, q.delivery(r).IsNull().If(r.Kind == spec.InnerJoin))
	}
	bounds := sql.Queryf("SELECT {1} AS _delivery", s.ReadReached(waitingMark(q.task.Table)))
	for _, r := range awaited[:len(awaited)-1] {
		bounds = sql.UnionAll(bounds, sql.Queryf("SELECT {1}\n{2}\nWHERE {3} BETWEEN 0 AND {4} - 1 AND {5} > {3}",
			q.delivery(first), joined, q.progressOf(r).seen, q.progressOf(r).latest, q.delivery(r)))
	}
	from, w := sql.NewParam("waited_from"), &waiting{sql.NewParam("waiting"), sql.NewParam("first_waiting")}
	s.Probe(sql.Queryf("SELECT coalesce(min(_delivery), 0) AS {1} FROM {2} AS bounds", from, bounds.Relation()))
	s.Note("Count the rows whose partner has not come").Probe(sql.Select(`
		SELECT count(*) AS {count}, coalesce(min({delivery}), {latest} + 1) AS {first_delivery}
		{joined}
		WHERE ({seen} < 0 OR {whole} OR {delivery} >= {from})
		  AND {is_unmatched}`,
		sql.Args{
			"count": w.count, "first_delivery": w.firstDelivery, "delivery": q.delivery(first), "joined": joined, "from": from,
			"seen": q.progressOf(first).seen, "latest": q.progressOf(first).latest, "whole": q.Whole, "is_unmatched": sql.Or(isUnmatched...),
		}))
	return w
}

// WaitingRows is how many of a table's source rows waited for a partner when it was last read.
func WaitingRows(g sql.Gen, table *spec.Table) sql.Expr {
	return sql.Exprf("coalesce({1}, 0)", g.Cast(g.ReadDetail(waitingMark(table)), sql.BigIntType))
}

// MeasureWaiting adds that to the figures of a table whose source awaits partners.
func MeasureWaiting(s sql.Step, table *spec.Table) {
	if Follows(table) && len(table.Source.Computed.Awaited()) > 0 {
		s.Measure(sql.Queryf("SELECT {1} AS waiting_rows", WaitingRows(s.Gen, table)))
	}
}
