package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// dateByClock gives the time of the batch's rows n, for a feed that has none of its own.
// `dated` is the stored table in which a column has the times of earlier deliveries.
//
// That time is the run's clock, but never before an earlier delivery's: a clock can go back, and the
// later run must win all the same. A file that is read again keeps the time that the clock gave it, if any did.
func (d dimension) dateByClock(s sql.Step, batch source.Batch, dated sql.Relation, column sql.Expr) (time sql.Expr, join sql.Clause) {
	at := sql.NewParam("dated_at")
	s.Note("The run's clock, unless that has gone back").Probe(sql.Queryf(
		"SELECT CASE WHEN max({1}) > {2} THEN max({1}) + INTERVAL '1 MICROSECOND' ELSE {2} END AS {3}\nFROM {4}", column, sql.Now, at, dated))
	if !d.model.Source.IsFiles() {
		return at.Value(), ""
	}
	wasDatedByClock := sql.And(sql.Each(spec.DatingMarkers(d.model), func(marker string) sql.Cond {
		return sql.Condf("NOT contains(logic, {1})", s.Text(marker))
	})...)
	logged := sql.Queryf(`
		SELECT _delivery, {1} FROM {2}
		WHERE {3} AND {4} AND _delivery IN (SELECT delivery FROM {5} WHERE table_name = {6} AND {7})`,
		column, dated, sql.Withdraws, source.IsWithdrawn("_delivery"), s.Stored(ddl.Deliveries), d.TableText(), wasDatedByClock)
	return "r._at", sql.Clausef(`
		JOIN (
		  SELECT _delivery AS _was, max(_at) AS _at
		  FROM (
		    SELECT _delivery, CASE WHEN _delivery < {1} THEN _at ELSE {2} END AS _at FROM {3} AS f
		    UNION ALL
		    {4}
		  ) AS known
		  GROUP BY _delivery
		) AS r ON r._was = n._delivery`, sql.FirstDelivery, at, batch.Files, logged)
}
