package dimension

import (
	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/reader"
	"starloom/spec"
)

// numberParts gives each of the batch's files its time and its number within that snapshot.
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
		SELECT n._snapshot_at, f._path, n._delivery, coalesce(
		  s._part,
		  coalesce(o._part, 0) + row_number() OVER (PARTITION BY n._snapshot_at ORDER BY s._part NULLS FIRST, f._path)
		) AS _part
		FROM dated AS n
		JOIN {files} AS f ON f._delivery = n._delivery
		LEFT JOIN (
		  SELECT _snapshot_at, _next, min(_part) AS _part FROM {before} AS b GROUP BY _snapshot_at, _next
		) AS s ON s._snapshot_at = n._snapshot_at AND s._next = n._delivery
		LEFT JOIN (SELECT _snapshot_at, max(_part) AS _part FROM {snapshots} GROUP BY _snapshot_at) AS o ON o._snapshot_at = n._snapshot_at`,
		sql.Args{"dated": dated, "files": batch.Files, "snapshots": snapshots, "before": d.partsBefore(batch)}))
}

// partsBefore gives the known parts that came from the same file or table as a delivery of the batch, which is their _next.
func (d dimension) partsBefore(batch source.Batch) sql.Relation {
	snapshots := d.Stored(ddl.Snapshots(d.model))
	if !d.model.Source.IsFiles() {
		return sql.Relationf("(SELECT *, {1} AS _next FROM {2} WHERE _delivery > 0)", sql.FirstDelivery, snapshots)
	}
	return sql.Queryf(`
		SELECT *, _delivery AS _next FROM {1} WHERE {2}
		UNION ALL
		SELECT s.*, f.replaced_by FROM {1} AS s JOIN {3} AS f ON f._delivery = s._delivery`,
		snapshots, source.IsWithdrawn("_delivery"), batch.Predecessors()).Relation()
}

// dateEmptyFiles counts a file without rows as a snapshot, since its path dates it.
func (d dimension) dateEmptyFiles(batch source.Batch, fromPath []*spec.SourceColumn) sql.Query {
	values := sql.Each(fromPath, func(c *spec.SourceColumn) sql.Expr { return d.Name(reader.InPath(c.Name)).As(d.Name(c.Name)) })
	empty, time := source.Compute(d.Gen, d.Table, d.model.SnapshotAt, sql.Queryf(`
		SELECT _delivery, {1}
		FROM {2} AS f
		WHERE _delivery NOT IN (SELECT _delivery FROM {3})`, sql.List(values), batch.Files, batch.Rows))
	return sql.Select(`
		SELECT {time}, _delivery
		FROM (
		  {empty}
		) AS empty_files
		WHERE {time} < {open_end}`, sql.Args{"time": d.Cast(time, sql.TimestampType), "empty": empty, "open_end": d.Time(ddl.OpenEnd)})
}

// findReplaced lists the parts that the log no longer speaks for: those that are delivered now, or withdrawn, or that have vanished.
//
// A file whose time has moved forward has only gone on to the next snapshot, and its earlier ones stay.
// Otherwise a time that it had and now lacks has vanished.
func (d dimension) findReplaced(s sql.Step, batch source.Batch, parts sql.Relation) sql.Relation {
	snapshots, from := d.Stored(ddl.Snapshots(d.model)), d.model.Source
	var restated sql.Query
	if d.model.SnapshotAt != nil && (from.IsDerived() || from.IsFiles() && from.VanishedRows != spec.KeepVanished) {
		earlier := sql.Select(`
			SELECT o._snapshot_at, o._part, o._path, n._part IS NULL AS _vanished
			FROM (SELECT *, max(_snapshot_at) OVER (PARTITION BY _delivery) AS _latest FROM {before} AS b WHERE _delivery <> _next) AS o
			LEFT JOIN (SELECT _delivery, min(_snapshot_at) AS _start FROM {parts} GROUP BY _delivery) AS f ON f._delivery = o._next
			LEFT JOIN {parts} AS n ON n._delivery = o._next AND n._snapshot_at = o._snapshot_at
			WHERE {is_restated}`,
			sql.Args{
				"before": d.partsBefore(batch), "parts": parts,
				"is_restated": sql.Or("o._latest >= f._start", sql.Cond("f._start IS NULL").If(from.IsDerived())),
			})
		batch.GuardVanished(s.If(sql.Rewrites), "snapshots", []*spec.Column{{Name: "_snapshot_at"}}, earlier)
		restated = sql.Queryf("SELECT _snapshot_at, _part FROM {1} AS e", earlier.Relation())
	}
	return s.Table("replaced", sql.Union(
		sql.Queryf("SELECT _snapshot_at, _part FROM {1}", parts),
		sql.Queryf("SELECT _snapshot_at, _part FROM {1} WHERE {2}", snapshots, source.IsWithdrawn("_delivery")), restated))
}

// keptParts gives the known parts that are not replaced.
func (d dimension) keptParts(replaced sql.Relation) sql.Relation {
	return sql.Relationf("(SELECT * FROM {1} AS k WHERE NOT EXISTS (SELECT 1 FROM {2} AS r WHERE r._snapshot_at = k._snapshot_at AND r._part = k._part))",
		d.Stored(ddl.Snapshots(d.model)), replaced)
}

// findTimes lists every snapshot time. One is _known if it keeps a part, and _delivered if it gains or loses any.
// It has _changed if its differences must be worked out again, and is _needed for that. A time that
// loses its last part is gone, and the next one, which then follows another, counts as delivered.
func (d dimension) findTimes(s sql.Step, parts, replaced sql.Relation) sql.Relation {
	return s.Note("A snapshot's differences change if it, or the one before it, is in the batch").Table("times", sql.Select(`
		WITH every_time AS (
		  SELECT _snapshot_at, max(_known) AS _known, max(_stays) AS _stays, max(NOT _known) AS _delivered
		  FROM (
		    SELECT _snapshot_at, TRUE AS _known, TRUE AS _stays FROM {kept} AS k
		    UNION ALL
		    SELECT _snapshot_at, FALSE, TRUE FROM {parts}
		    UNION ALL
		    SELECT _snapshot_at, FALSE, FALSE FROM {replaced}
		  ) AS every_part
		  GROUP BY _snapshot_at
		), listed AS (
		  SELECT _snapshot_at, _known, _stays, _delivered OR NOT lag(_stays, 1, TRUE) OVER (ORDER BY _snapshot_at) AS _delivered FROM every_time
		), surviving AS (
		  SELECT _snapshot_at, _known, _delivered, lag(_snapshot_at) OVER w AS _previous,
		    _delivered OR lag(_delivered, 1, FALSE) OVER w AS _changed,
		    _delivered OR lag(_delivered, 1, FALSE) OVER w OR lead(_delivered, 1, FALSE) OVER w AS _needed
		  FROM listed
		  WHERE _stays
		  WINDOW w AS (ORDER BY _snapshot_at)
		)
		SELECT * FROM surviving
		UNION ALL
		SELECT _snapshot_at, FALSE, FALSE, NULL, TRUE, FALSE FROM listed WHERE NOT _stays`,
		sql.Args{"kept": d.keptParts(replaced), "parts": parts, "replaced": replaced}))
}
