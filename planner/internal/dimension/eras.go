package dimension

import (
	"slices"
	"time"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Rows that were kept when `effective_at` changed have times that mean something else than those of new rows.
// Each way of dating is an era, and every row of an era ranks below every row of a later one.

// era names the column that has it. No name in a model has this sign, so it cannot clash.
func (d dimension) era() sql.Expr { return d.Name("row#era") }

// eraOf numbers the era of a row from 0, given the last value that a column has in each but today's.
func (d dimension) eraOf(column sql.Expr, lasts sql.List) sql.Expr {
	arms := make([]sql.Clause, len(lasts))
	for i, last := range lasts {
		arms[i] = sql.Clausef("WHEN {1} <= {2} THEN {3}", column, last, sql.Int(i))
	}
	return sql.Exprf("CASE {1} ELSE {2} END", sql.Clauses(arms...), sql.Int(len(lasts))).As(d.era())
}

// eraOfSnapshot is that column for rows that have _snapshot_at. It is absent if there is only one era.
func (d dimension) eraOfSnapshot() sql.Expr {
	if len(d.Edited.Eras) == 0 {
		return ""
	}
	return d.eraOf("_snapshot_at", sql.Each(d.Edited.Eras, func(last int64) sql.Expr {
		return sql.Exprf("(SELECT max(_snapshot_at) FROM {1} WHERE _delivery <= {2})", d.Stored(ddl.Snapshots(d.model)), sql.Int(last))
	}))
}

// inOrderOfEras gives observations whose times alone rank them.
func (d dimension) inOrderOfEras(observed sql.Query) sql.Query {
	if len(d.Edited.Eras) == 0 {
		return observed
	}
	numbered := sql.Queryf("SELECT {1}\nFROM (\n  {2}\n) AS observed",
		sql.List{"*", d.eraOf("_delivery", sql.Each(d.Edited.Eras, sql.Int)).If(!d.model.Snapshots)}, observed)
	unchanged := d.key.With(d.logged...).With("_deleted", d.Sequence(), "_delivery")
	if at := d.model.SnapshotAt; slices.Contains(d.model.NonKey(), at) {
		unchanged = unchanged.With(d.Name(at.Name))
	}
	if d.model.SCD == 1 {
		// No time is shown, so any will do that keeps the order.
		day := d.AddDays(d.Cast(d.Text(ddl.Epoch.Format(time.DateOnly)), spec.Type{Kind: spec.Date}),
			sql.Exprf("dense_rank() OVER (PARTITION BY {1} ORDER BY {2}, _effective_at)", d.key, d.era()))
		return sql.Queryf("SELECT {1}, {2} AS _effective_at\nFROM (\n  {3}\n) AS numbered", unchanged, d.Cast(day, sql.TimestampType), numbered)
	}
	// The kept history ends where a later era first speaks of the member.
	return sql.Select(`
		SELECT {unchanged}, _effective_at
		FROM (
		  SELECT *, min(_effective_at) OVER (
		    PARTITION BY {key} ORDER BY {era} DESC, _effective_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW
		  ) AS _start
		  FROM (
		    {numbered}
		  ) AS numbered
		) AS bounded
		WHERE _effective_at = _start
		QUALIFY {era} = max({era}) OVER (PARTITION BY {key}, _effective_at)`,
		sql.Args{"unchanged": unchanged, "key": d.key, "era": d.era(), "numbered": numbered})
}
