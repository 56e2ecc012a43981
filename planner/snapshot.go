package planner

import (
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// A snapshot is made of parts, one per file. The log holds a row where a key's
// state in a part differs from its state at the snapshot before: present,
// deleted, absent, or unreadable (quarantined, and so not absent).

func (b *dimensionBuilder) planSnapshots() {
	d := b.d
	b.let("snapshots", b.TableName(ddl.Snapshots(d)))
	b.let("state", slices.Concat(b.scope["logged"], []string{"_state", "_effective_at", "_overrides"}, b.scope["sequence"])...)
	b.let("neighbours", b.render(`
		SELECT _snapshot_at, _known, lag(_snapshot_at) OVER w AS _previous,
		  _delivered OR lag(_delivered, 1, FALSE) OVER w AS _changed,
		  _delivered OR lag(_delivered, 1, FALSE) OVER w OR lead(_delivered, 1, FALSE) OVER w AS _needed
		FROM listed
		WINDOW w AS (ORDER BY _snapshot_at)`))
	if b.readsNothing() {
		b.beginWithdrawal()
	} else {
		b.readSnapshots()
	}
	if b.redo != nil {
		b.redoTimes()
	} else {
		b.findTimes()
	}
	b.populations()
	if b.differences(); b.redo == nil {
		b.guardDeletes()
	}
	b.release("states")
	b.observeSnapshots(`
		SELECT {log_columns} FROM {log} AS l
		WHERE _snapshot_at NOT IN (SELECT _snapshot_at FROM {times} WHERE _changed)
		  AND EXISTS (SELECT 1 FROM {touched} AS k WHERE {k=l.key})
		UNION ALL
		SELECT {log_columns} FROM {differences}`)
	b.rebuild()
	b.release("observed", "old", "next")
	b.judge(spec.Threshold.StopsBatch, "")

	b.remove(ddl.Log(d), "(SELECT _snapshot_at FROM {times} WHERE _changed)", []string{"_snapshot_at"}, "Replace the differences around the new snapshots")
	b.insertSQL(ddl.Log(d), "", b.render("SELECT {log_columns} FROM {differences}"))
	if b.redo != nil {
		b.add(Write, "", "DELETE FROM {snapshots} WHERE _delivery IN ({withdrawn})")
	} else if d.Source.IsFiles() {
		b.let("overlapping", b.render("(SELECT _was AS _first, _delivery FROM {parts}) AS rewritten"))
		b.recordOverlaps()
	}
	if !b.readsNothing() {
		b.upsert(ddl.Snapshots(d), "{parts}", []string{"_snapshot_at", "_part"}, "")
	}
	b.publish()
	b.recordBatch()
	b.release("differences", "touched", "delta")
}

func (b *dimensionBuilder) readSnapshots() {
	d := b.d
	roles := slices.Concat(timeRole("_snapshot_at", "snapshot_at", d.SnapshotAt), timeRole("_effective_at", "effective_at", d.EffectiveAt))
	input := &Input{PathColumns: when(d.Source.IsFiles(), d.Inputs(d.SnapshotAt)...), PathMatters: d.SnapshotAt == nil, OneFile: d.SnapshotAt == nil, Whole: true}
	read := b.readBatch(batch{
		input: input, roles: roles, limits: b.beforeOpenEnd(roles),
		identity: append(b.quoted(d.Key), when(d.SnapshotAt != nil, "_snapshot_at")...),
	})
	b.begin("load", "Fit the snapshots among those already seen, and rebuild the members that differ", "deliveries")
	b.needs(read, b.adopted)
	b.numberParts(input)
}

// numberParts makes {parts}.
func (b *dimensionBuilder) numberParts(input *Input) {
	b.let("dated", b.render("SELECT "+choose(b.redo != nil, "_at", "$now")+" AS _snapshot_at, _delivery FROM {files}"))
	if b.d.SnapshotAt != nil {
		b.let("dated", b.render("SELECT DISTINCT _snapshot_at, _delivery FROM {rows} WHERE _snapshot_at < {open_end}"))
	}
	if len(input.PathColumns) > 0 {
		b.dateEmptyFiles(input)
	}
	b.work("parts", "A rewritten file keeps its number within a snapshot", `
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
		LEFT JOIN (SELECT _snapshot_at, max(_part) AS _part FROM {snapshots} GROUP BY _snapshot_at) AS o ON o._snapshot_at = n._snapshot_at`)
}

func (b *dimensionBuilder) findTimes() {
	b.let("replaced", b.scope["parts"]...)
	b.work("times", "A snapshot's differences change if it, or the one before it, is in the batch", `
		WITH listed AS (
		  SELECT _snapshot_at, max(_delivered) AS _delivered, max(NOT _delivered) AS _known
		  FROM (
		    SELECT _snapshot_at, TRUE AS _delivered FROM {parts}
		    UNION ALL
		    SELECT _snapshot_at, FALSE FROM {snapshots}
		  ) AS every_part
		  GROUP BY _snapshot_at
		)
		{neighbours}`)
}

// dateEmptyFiles counts a file without rows as a snapshot if its path dates it.
func (b *dimensionBuilder) dateEmptyFiles(input *Input) {
	b.let("from_path", each(input.PathColumns, func(c *spec.SourceColumn) string {
		return b.Dialect.Quote(InPath(c.Name)) + " AS " + b.Dialect.Quote(c.Name)
	})...)
	derivation := b.newDerivation(&b.d.Table)
	b.let("time", b.cast(derivation.value(b.d.SnapshotAt), timestampType))
	b.let("empty_files", derivation.over(b.render(`
		SELECT _delivery, {from_path}
		FROM {files}
		WHERE _delivery NOT IN (SELECT _delivery FROM {rows})`)))
	b.let("dated", b.render(`
		{dated}
		UNION ALL
		SELECT {time}, _delivery
		FROM (
		  {empty_files}
		) AS empty_files
		WHERE {time} < {open_end}`))
}

// populations makes {states}: every needed snapshot in full, with the batch in place.
func (b *dimensionBuilder) populations() {
	b.let("reconstructed", b.render(`
		spans AS (
		  SELECT *, lead(_snapshot_at, 1, {last_instant}) OVER (PARTITION BY {key}, _part ORDER BY _snapshot_at) AS _until
		  FROM {log}
		), kept AS (
		  SELECT t._snapshot_at, {l.key}, l._part, {l.state}, l._delivery
		  FROM spans AS l
		  JOIN {times} AS t ON t._snapshot_at >= l._snapshot_at AND t._snapshot_at < l._until
		  WHERE t._known AND t._needed AND l._state <> 'absent'
		    AND NOT EXISTS (SELECT 1 FROM {replaced} AS p WHERE p._snapshot_at = t._snapshot_at AND p._part = l._part)
		)`))
	if b.readsNothing() {
		b.work("states", "", "WITH {reconstructed}\nSELECT * FROM kept")
		return
	}
	readable := choose(b.d.Source.Quarantine, "_problem IS NULL", "TRUE")
	values := each(b.quoted(ddl.Logged(b.d)), func(name string) string {
		return choose(b.d.DeletedWhen == nil && !b.d.Source.Quarantine, name, "CASE WHEN "+readable+" AND NOT _deleted THEN "+name+" END AS "+name)
	})
	b.let("values", values...)
	b.let("readable", readable)
	b.let("effective_at", choose(b.d.EffectiveAt != nil, "_effective_at", b.null(timestampType)))
	b.let("same_snapshot", when(b.d.SnapshotAt != nil, "AND (r._snapshot_at = p._snapshot_at OR r._snapshot_at IS NULL)")...)
	b.let("has_key", allSet("", b.scope["key"]))
	// A bad row may lack its time, and then repeats a row of any.
	b.let("is_alone", when(!b.d.Source.Quarantine, "$repeats = 0 OR")...)
	b.let("rank_in_batch", b.renderIf(b.redo != nil, "+ dense_rank() OVER (PARTITION BY n._snapshot_at, {n.key} ORDER BY n._delivery) - 1")...)
	b.work("states", "", `
		WITH {reconstructed}, delivered AS (
		  SELECT p._snapshot_at, {key}, p._part, r._delivery, {sequence,}
		    {values,}
		    CASE WHEN NOT ({readable}) THEN 'unreadable' WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
		    {effective_at} AS _effective_at
		  FROM {rows} AS r
		  JOIN {parts} AS p ON p._delivery = r._delivery {same_snapshot}
		  WHERE {has_key}
		  QUALIFY {is_alone} row_number() OVER (PARTITION BY p._snapshot_at, p._part, {key} ORDER BY {readable} DESC, {by_sequence,} r._delivery) = 1
		), earlier AS (
		  SELECT _snapshot_at, {key}, max(_overrides) AS _overrides FROM kept
		  WHERE _snapshot_at IN (SELECT _snapshot_at FROM {parts})
		  GROUP BY _snapshot_at, {key}
		), ranked AS (
		  SELECT n.*, coalesce(e._overrides + 1, 0) {rank_in_batch} AS _overrides
		  FROM delivered AS n
		  LEFT JOIN earlier AS e ON e._snapshot_at = n._snapshot_at AND {e=n.key}
		)
		SELECT * FROM kept
		UNION ALL
		SELECT _snapshot_at, {key}, _part, {state}, _delivery FROM ranked`)
}

func (b *dimensionBuilder) guardDeletes() {
	b.let("members", b.render("(SELECT _snapshot_at, {key} FROM {states} WHERE _state <> 'deleted')"))
	b.work("losses", "How many members each snapshot deletes", `
		WITH sizes AS (
		  SELECT _snapshot_at, count(*) AS _count
		  FROM (SELECT DISTINCT * FROM {members} AS m WHERE _snapshot_at IN (SELECT _previous FROM {times} WHERE _changed)) AS each_once
		  GROUP BY _snapshot_at
		), lost AS (
		  SELECT g._snapshot_at, count(*) AS _deleted
		  FROM (SELECT DISTINCT _snapshot_at, {key} FROM {differences} WHERE _state IN ('absent', 'deleted')) AS g
		  JOIN {times} AS t ON t._snapshot_at = g._snapshot_at
		  WHERE EXISTS (SELECT 1 FROM {members} AS o WHERE o._snapshot_at = t._previous AND {o=g.key})
		    AND NOT EXISTS (SELECT 1 FROM {members} AS n WHERE n._snapshot_at = g._snapshot_at AND {n=g.key})
		  GROUP BY g._snapshot_at
		)
		SELECT t._previous, t._snapshot_at, s._count, coalesce(l._deleted, 0) AS _deleted
		FROM {times} AS t
		JOIN sizes AS s ON s._snapshot_at = t._previous
		LEFT JOIN lost AS l ON l._snapshot_at = t._snapshot_at
		WHERE t._changed`)
	b.add(Measure, "", "SELECT sum(_deleted) AS deleted_rows, max(100.0 * _deleted / _count) AS deleted_pct FROM {losses}")
	if b.d.Watches("deleted_pct") {
		return
	}
	b.add(Gate, "", `
		SELECT {no_row}, 'the snapshot of ' || _snapshot_at || ' would delete ' || _deleted || ' of the ' || _count
		  || ' members in that of ' || _previous || '; deliver the rest of it or, if it is right, allow it'
		  || ' with a threshold on deleted_pct', count(*) OVER ()
		FROM {losses}
		WHERE _deleted > 10 AND _deleted * 2 > _count
		ORDER BY _snapshot_at
		LIMIT 10`)
}

// differences makes the log's new rows for the changed snapshots, and {touched}.
func (b *dimensionBuilder) differences() {
	b.let("absent", each(b.scope["state"], func(name string) string { return choose(name == "_state", "'absent'", "NULL") })...)
	b.work("differences", "", `
		SELECT n._snapshot_at, {n.key}, n._part, {n.state}, n._delivery
		FROM {states} AS n
		JOIN {times} AS t ON t._snapshot_at = n._snapshot_at AND t._changed
		LEFT JOIN {states} AS o ON o._snapshot_at = t._previous AND o._part = n._part AND {o=n.key}
		WHERE {n<>o.state}
		UNION ALL
		SELECT t._snapshot_at, {o.key}, o._part, {absent}, $first_delivery
		FROM {states} AS o
		JOIN {times} AS t ON t._previous = o._snapshot_at AND t._changed
		WHERE NOT EXISTS (
		  SELECT 1 FROM {states} AS n WHERE n._snapshot_at = t._snapshot_at AND n._part = o._part AND {n=o.key}
		)`)
	b.work("touched", "", `
		SELECT {key} FROM {differences}
		UNION
		SELECT {key} FROM {log} WHERE _snapshot_at IN (SELECT _snapshot_at FROM {times} WHERE _changed)`)
}
