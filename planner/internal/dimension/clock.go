package dimension

import (
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
)

// dateByClock gives the time of the batch's rows n, for a feed that has none of its own.
// `dated` is the stored table in which a column has the times of earlier deliveries.
//
// That time is the run's clock, but never before an earlier delivery's: a clock can go back, and the
// later run must win all the same. A file that is read again keeps the time that it was given.
func (d dimension) dateByClock(s sql.Step, batch source.Batch, dated sql.Relation, column sql.Expr) (time sql.Expr, join sql.Clause) {
	at := sql.NewParam("dated_at")
	s.Note("The run's clock, unless that has gone back").Probe(sql.Queryf(
		"SELECT CASE WHEN max({1}) > {2} THEN max({1}) + INTERVAL '1 MICROSECOND' ELSE {2} END AS {3}\nFROM {4}", column, sql.Now, at, dated))
	if !d.model.Source.IsFiles() {
		return at.Value(), ""
	}
	return "r._at", sql.Clausef(`
		JOIN (
		  SELECT _delivery AS _was, max(_at) AS _at
		  FROM (
		    SELECT _delivery, CASE WHEN _delivery < {1} THEN _at ELSE {2} END AS _at FROM {3} AS f
		    UNION ALL
		    SELECT _delivery, {4} FROM {5} WHERE {6} AND {7}
		  ) AS known
		  GROUP BY _delivery
		) AS r ON r._was = n._delivery`, sql.FirstDelivery, at, batch.Files, column, dated, sql.Withdraws, source.IsWithdrawn("_delivery"))
}
