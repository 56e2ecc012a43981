package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/reader"
	"starloom/spec"
)

// numberParts gives each of the batch's files its time and its number within that snapshot.
// _was is the delivery that it replaces, if it was rewritten.
func (d dimension) numberParts(s sql.Step, batch source.Batch, fromPath []*spec.SourceColumn) sql.Relation {
	snapshots := d.Stored(ddl.Snapshots(d.model))
	var dated sql.Query
	if d.model.SnapshotAt == nil {
		time, dating := d.dateByClock(s, batch, snapshots, "_snapshot_at")
		dated = sql.Queryf("SELECT {1} AS _snapshot_at, _delivery FROM {2} AS n\n{3}", time, batch.Files, dating)
	} else {
		dated = sql.Queryf("SELECT DISTINCT _snapshot_at, _delivery FROM {1} WHERE _snapshot_at < {2}", batch.Rows, d.Time(ddl.OpenEnd))
	}
	if len(fromPath) > 0 {
		dated = sql.UnionAll(dated, d.dateEmptyFiles(batch, fromPath))
	}
	return s.Note("A rewritten file keeps its number within a snapshot").Table("parts", sql.Select(`
		WITH dated AS (
		  {dated}
		)
		SELECT n._snapshot_at, f._path, n._delivery, s._delivery AS _was, coalesce(
		  s._part,
		  coalesce(o._part, 0) + row_number() OVER (PARTITION BY n._snapshot_at ORDER BY s._part NULLS FIRST, f._path)
		) AS _part
		FROM dated AS n
		JOIN {files} AS f ON f._delivery = n._delivery
		LEFT JOIN {snapshots} AS s ON s._snapshot_at = n._snapshot_at AND s._path = f._path
		LEFT JOIN (SELECT _snapshot_at, max(_part) AS _part FROM {snapshots} GROUP BY _snapshot_at) AS o ON o._snapshot_at = n._snapshot_at`,
		sql.Args{"dated": dated, "files": batch.Files, "snapshots": snapshots}))
}

// dateEmptyFiles counts a file without rows as a snapshot, since its path dates it.
func (d dimension) dateEmptyFiles(batch source.Batch, fromPath []*spec.SourceColumn) sql.Query {
	values := sql.Each(fromPath, func(c *spec.SourceColumn) sql.Expr { return d.Name(reader.InPath(c.Name)).As(d.Name(c.Name)) })
	empty, time := source.Compute(d.Gen, d.Table, d.model.SnapshotAt, sql.Queryf(`
		SELECT _delivery, {1}
		FROM {2}
		WHERE _delivery NOT IN (SELECT _delivery FROM {3})`, sql.List(values), batch.Files, batch.Rows))
	return sql.Select(`
		SELECT {time}, _delivery
		FROM (
		  {empty}
		) AS empty_files
		WHERE {time} < {open_end}`, sql.Args{"time": d.Cast(time, sql.TimestampType), "empty": empty, "open_end": d.Time(ddl.OpenEnd)})
}

// neighbours reads `listed`, which says of each snapshot time whether it is _known already and whether it is
// _delivered now. A time has _changed if its differences must be worked out again, and is _needed for that.
const neighbours sql.Query = `SELECT _snapshot_at, _known, lag(_snapshot_at) OVER w AS _previous,
  _delivered OR lag(_delivered, 1, FALSE) OVER w AS _changed,
  _delivered OR lag(_delivered, 1, FALSE) OVER w OR lead(_delivered, 1, FALSE) OVER w AS _needed
FROM listed
WINDOW w AS (ORDER BY _snapshot_at)`

// findTimes lists every snapshot time with its neighbours, and the known parts that the run replaces.
func (d dimension) findTimes(s sql.Step, parts sql.Relation) (times, replaced sql.Relation) {
	if d.Redo != nil {
		return d.findTimesOfRedo(s, parts)
	}
	return s.Note("A snapshot's differences change if it, or the one before it, is in the batch").Table("times", sql.Select(`
		WITH listed AS (
		  SELECT _snapshot_at, max(_delivered) AS _delivered, max(NOT _delivered) AS _known
		  FROM (
		    SELECT _snapshot_at, TRUE AS _delivered FROM {parts}
		    UNION ALL
		    SELECT _snapshot_at, FALSE FROM {snapshots}
		  ) AS every_part
		  GROUP BY _snapshot_at
		)
		{neighbours}`, sql.Args{"parts": parts, "snapshots": d.Stored(ddl.Snapshots(d.model)), "neighbours": neighbours})), parts
}

// findTimesOfRedo is findTimes where parts are withdrawn. A time that loses its last part is gone, and the next one takes its place.
func (d dimension) findTimesOfRedo(s sql.Step, parts sql.Relation) (times, replaced sql.Relation) {
	snapshots, isWithdrawn := d.Stored(ddl.Snapshots(d.model)), d.Withdrawn("_delivery")
	everyPart := sql.UnionAll(
		sql.Queryf("SELECT _snapshot_at, FALSE AS _delivered FROM {1} WHERE NOT {2}", snapshots, isWithdrawn),
		sql.Queryf("SELECT _snapshot_at, TRUE FROM {1}", parts).If(parts != ""))
	times = s.Table("times", sql.Select(`
		WITH dropped AS (
		  SELECT DISTINCT _snapshot_at FROM {snapshots} WHERE {is_withdrawn}
		), every_part AS (
		  {every_part}
		), listed AS (
		  SELECT _snapshot_at, max(_delivered) AS _delivered, max(NOT _delivered) AS _known
		  FROM (
		    SELECT * FROM every_part
		    UNION ALL
		    SELECT min(p._snapshot_at), TRUE FROM dropped AS d JOIN every_part AS p ON p._snapshot_at >= d._snapshot_at GROUP BY d._snapshot_at
		  ) AS marked
		  GROUP BY _snapshot_at
		), surviving AS (
		  {neighbours}
		)
		SELECT * FROM surviving
		UNION ALL
		SELECT _snapshot_at, FALSE, NULL, TRUE, FALSE FROM dropped AS d
		WHERE NOT EXISTS (SELECT 1 FROM listed AS l WHERE l._snapshot_at = d._snapshot_at)`,
		sql.Args{"snapshots": snapshots, "is_withdrawn": isWithdrawn, "every_part": everyPart, "neighbours": neighbours}))
	return times, sql.UnionAll(
		sql.Queryf("SELECT _snapshot_at, _part FROM {1} WHERE {2}", snapshots, isWithdrawn),
		sql.Queryf("SELECT _snapshot_at, _part FROM {1}", parts).If(parts != "")).Relation()
}
