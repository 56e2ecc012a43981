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
// waited last time, as those stay matched unless they or a partner are revised.
func (q query) countWaiting(s sql.Step) *waiting {
	awaited := q.computation.Awaited()
	if len(awaited) == 0 {
		return nil
	}
	first := q.computation.Relations[0]
	progress, delivery := q.progressOf(first.Kept), sql.Expr("_delivery").Of(q.alias(first))
	joined := sql.Clausef("FROM {1}", q.aliased(first))
	var isUnmatched []sql.Cond
	needsAll := []sql.Cond{q.isNew.IsTrue()}
	for _, r := range awaited {
		joined = sql.Clauses(joined, sql.Clausef("LEFT JOIN {1} ON {2}", q.aliased(r), q.equal(r.On)))
		isUnmatched = append(isUnmatched, sql.Expr("_delivery").Of(q.alias(r)).IsNull().If(r.Kind == spec.InnerJoin))
		needsAll = append(needsAll, q.progressOf(r.Kept).isRevised.IsTrue())
	}
	from, w := sql.NewParam("waited_from"), &waiting{sql.NewParam("waiting"), sql.NewParam("first_waiting")}
	s.Probe(sql.Select(`
		SELECT coalesce(min(_delivery), 0) AS {from}
		FROM (
		  SELECT {first_waiting} AS _delivery
		  UNION ALL
		  SELECT _delivery FROM {first} AS f WHERE EXISTS (SELECT 1 FROM ({revised}) AS n WHERE {n=f.key})
		) AS bounds`,
		sql.Args{
			"from": from, "first_waiting": s.ReadReached(waitingMark(q.task.Table)), "first": progress.table(),
			"revised": progress.revisedKeys(), "key": q.Columns(first.Kept.Key),
		}))
	s.Note("Count the rows whose partner has not come").Probe(sql.Select(`
		SELECT count(*) AS {count}, coalesce(min({delivery}), {latest} + 1) AS {first_delivery}
		{joined}
		WHERE ({needs_all} OR {delivery} >= {from})
		  AND {is_unmatched}`,
		sql.Args{
			"count": w.count, "first_delivery": w.firstDelivery, "delivery": delivery, "joined": joined, "from": from,
			"latest": progress.latest, "needs_all": sql.Or(needsAll...), "is_unmatched": sql.Or(isUnmatched...),
		}))
	return w
}

// WaitingRows is how many of a table's source rows waited for a partner when it was last read.
func WaitingRows(g sql.Gen, table *spec.Table) sql.Expr {
	if table.Joining != nil {
		return sql.Exprf("(SELECT count(*) FROM {1})", g.Stored(ddl.Waiting(table)))
	}
	return sql.Exprf("coalesce({1}, 0)", g.Cast(g.ReadDetail(waitingMark(table)), sql.BigIntType))
}

// MeasureWaiting adds that to the figures of a table whose source awaits partners.
func MeasureWaiting(s sql.Step, table *spec.Table) {
	if table.Joining != nil || Follows(table) && len(computationOf(table).Awaited()) > 0 {
		s.Measure(sql.Queryf("SELECT {1} AS waiting_rows", WaitingRows(s.Gen, table)))
	}
}
