package dimension

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
)

// A snapshot is made of parts, one per file. The log holds a row where a key's state in a part
// differs from its state at the snapshot before: present, deleted, absent, or unreadable
// (quarantined, and so not absent). A snapshot that arrives late therefore changes its own
// differences, and those of the one after it.

// loadSnapshots plans a feed in which each delivery lists every member.
func (d dimension) loadSnapshots() (read, load *plan.Step) {
	at := d.model.SnapshotAt
	input := plan.Input{PathMatters: at == nil, OneFile: at == nil, Whole: true, NeedsEarlier: true}
	if d.model.Source.IsFiles() {
		input.PathColumns = d.model.Inputs(at)
	}
	read, batch := d.read(input, at, slices.Concat(timeRole("_snapshot_at", "snapshot_at", at), timeRole("_effective_at", "effective_at", d.model.EffectiveAt)))
	s := d.Begin("load", "Fit the snapshots among those already seen, and rebuild the members that differ").If(sql.Deliveries)
	d.logSnapshots(s, batch, d.numberParts(s, batch, input.PathColumns))
	return read, s.Planned
}

// logSnapshots puts a batch's parts among the known ones, in place of any that leave, and rebuilds the members that differ.
func (d dimension) logSnapshots(s sql.Step, batch source.Batch, parts sql.Relation) {
	replaced := d.findReplaced(s, batch, parts)
	times := d.findTimes(s, parts, replaced)
	states := d.states(s, batch, parts, times, replaced)
	differences := d.differences(s.Main(), states, times)
	changed := sql.Relationf("(SELECT _snapshot_at FROM {1} WHERE _changed)", times)
	touched := s.Table("touched", sql.Queryf(`
		SELECT {1} FROM {2}
		UNION
		SELECT {1} FROM {3} WHERE _snapshot_at IN {4}`, d.key, differences, d.log, changed))
	d.guardDeletes(s, states, times, differences)
	s.Release(states)
	observed := d.snapshotsAsChanges(s, sql.Select(`
		SELECT {columns} FROM {log} AS l
		WHERE _snapshot_at NOT IN {changed}
		  AND {is_touched}
		UNION ALL
		SELECT {columns} FROM {differences}`,
		sql.Args{"columns": d.logColumns, "log": d.log, "changed": changed, "is_touched": d.isIn(touched, "l"), "differences": differences}))
	diff := d.rebuild(s.Main(), observations{rows: sql.Queryf("SELECT * FROM {1}", observed)}, touched)
	s.Compare(d.model.Key, sql.Queryf("SELECT {1} FROM {2}", d.key, diff.delta))
	s.Release(observed)
	s.Release(diff.compared...)
	d.JudgeBatch(s, "")

	d.ClearForRestart(s)
	log := ddl.Log(d.model)
	s.Main().Note("Replace the differences around the new snapshots").Remove(log, changed, sql.On(sql.List{"_snapshot_at"}))
	s.Main().Insert(log, sql.Queryf("SELECT {1} FROM {2}", d.logColumns, differences))
	s.Remove(ddl.Snapshots(d.model), replaced, sql.On(sql.List{"_snapshot_at", "_part"}))
	s.Insert(ddl.Snapshots(d.model), s.AllOf(ddl.Snapshots(d.model), parts))
	d.publish(s.Main(), diff)
	batch.Record(s, d.Stored(ddl.Snapshots(d.model)))
	s.Release(differences, touched, diff.delta)
}

// state lists the log's columns that say what a part holds for a key.
func (d dimension) state() sql.List {
	return d.logged.With("_state", "_effective_at", "_overrides", d.Sequence())
}

// states gives every needed snapshot in full: those that are known, rebuilt from the log, with the batch's parts in place.
// _overrides counts the earlier deliveries that have the same member in the same snapshot.
func (d dimension) states(s sql.Step, batch source.Batch, parts, times, replaced sql.Relation) sql.Relation {
	withKept := sql.Clausef(`
		WITH spans AS (
		  SELECT *, lead(_snapshot_at, 1, {1}) OVER (PARTITION BY {2}, _part ORDER BY _snapshot_at) AS _until
		  FROM {3}
		), kept AS (
		  SELECT t._snapshot_at, {l.2}, l._part, {l.4}, p._delivery, t._delivered
		  FROM spans AS l
		  JOIN {5} AS t ON t._snapshot_at >= l._snapshot_at AND t._snapshot_at < l._until
		  JOIN {6} AS p ON p._snapshot_at = t._snapshot_at AND p._part = l._part
		  WHERE t._needed AND l._state <> 'absent'
		)`, d.Time(ddl.LastInstant), d.key, d.log, d.state(), times, d.keptParts(replaced))
	overlaps := sql.NewParam("overlaps_parts")
	s.Note("Parts need ranking only if two may have the same member").Probe(sql.Queryf(
		"SELECT {1} > 0 OR EXISTS (SELECT 1 FROM {2} WHERE _known AND _delivered) AS {3}", batch.Repeats, times, overlaps))
	return s.Table("states", sql.Select(`
		{with_kept}, delivered AS (
		  {delivered}
		)
		SELECT _snapshot_at, {key}, _part, {said}, _delivery,
		  CASE WHEN {overlaps} AND _delivered THEN dense_rank() OVER (PARTITION BY _snapshot_at, {key} ORDER BY _delivery) - 1 ELSE _overrides END AS _overrides
		FROM (
		  SELECT _snapshot_at, {key}, _part, {said}, _delivery, _overrides, _delivered FROM kept
		  UNION ALL
		  SELECT _snapshot_at, {key}, _part, {said}, _delivery, 0, TRUE FROM delivered
		) AS every_state`,
		sql.Args{"with_kept": withKept, "delivered": d.deliveredStates(batch, parts), "key": d.key, "overlaps": overlaps, "said": d.state().Without("_overrides")}))
}

// deliveredStates gives each key's state in each of the batch's parts.
func (d dimension) deliveredStates(batch source.Batch, parts sql.Relation) sql.Query {
	quarantines := d.model.Source.Quarantine
	isReadable := sql.Choose[sql.Cond](quarantines, "_problem IS NULL", "TRUE")
	// A bad row may lack its time. It then belongs to every snapshot of its file, and may repeat a row there.
	isInPart := sql.And("p._delivery = r._delivery", sql.Or("r._snapshot_at = p._snapshot_at", "r._snapshot_at IS NULL").If(d.model.SnapshotAt != nil))
	wins := sql.Or(sql.Condf("{1} = 0", batch.Repeats).If(!quarantines), sql.Condf(
		"row_number() OVER (PARTITION BY p._snapshot_at, p._part, {1} ORDER BY {2} DESC, {3,} r._delivery) = 1", d.key, isReadable, d.BySequence()))
	return sql.Select(`
		SELECT p._snapshot_at, {key}, p._part, r._delivery, {sequence,}
		  {values,}
		  CASE WHEN NOT {is_readable} THEN 'unreadable' WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
		  {effective_at} AS _effective_at
		FROM {rows} AS r
		JOIN {parts} AS p ON {is_in_part}
		WHERE {has_key}
		QUALIFY {wins}`,
		sql.Args{
			"key": d.key, "sequence": d.Sequence(), "is_readable": isReadable,
			"values":       d.loggedWhere(sql.And(isReadable, "NOT _deleted").If(d.model.DeletedWhen != nil || quarantines)),
			"effective_at": sql.Choose(d.model.EffectiveAt != nil, "_effective_at", d.Null(sql.TimestampType)),
			"rows":         batch.Rows, "parts": parts, "is_in_part": isInPart, "has_key": d.key.AllSet(), "wins": wins,
		})
}

// differences gives the log's new rows for the snapshots that changed.
func (d dimension) differences(s sql.Step, states, times sql.Relation) sql.Relation {
	absent := d.state().Map(func(column sql.Expr) sql.Expr { return sql.Choose[sql.Expr](column == "_state", "'absent'", "NULL") })
	return s.Note("How each snapshot differs from the one before").Table("differences", sql.Select(`
		SELECT n._snapshot_at, {n.key}, n._part, {n.state}, n._delivery
		FROM {states} AS n
		JOIN {times} AS t ON t._snapshot_at = n._snapshot_at AND t._changed
		LEFT JOIN {states} AS o ON o._snapshot_at = t._previous AND o._part = n._part AND {o=n.key}
		WHERE {n<>o.state}
		UNION ALL
		SELECT t._snapshot_at, {o.key}, o._part, {absent}, {delivery}
		FROM {states} AS o
		JOIN {times} AS t ON t._previous = o._snapshot_at AND t._changed
		WHERE NOT EXISTS (
		  SELECT 1 FROM {states} AS n WHERE n._snapshot_at = t._snapshot_at AND n._part = o._part AND {n=o.key}
		)`,
		sql.Args{"key": d.key, "state": d.state(), "states": states, "times": times, "absent": absent, "delivery": sql.FirstDelivery}))
}

// guardDeletes stops a snapshot that lacks most members, as it is more likely cut short than true.
func (d dimension) guardDeletes(s sql.Step, states, times, differences sql.Relation) {
	losses := s.Note("How many members each snapshot deletes").Table("losses", sql.Select(`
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
		WHERE t._changed`,
		sql.Args{
			"members": sql.Relationf("(SELECT _snapshot_at, {1} FROM {2} WHERE _state <> 'deleted')", d.key, states),
			"times":   times, "key": d.key, "differences": differences,
		}))
	s.Measure(sql.Queryf("SELECT sum(_deleted) AS deleted_rows, max(100.0 * _deleted / _count) AS deleted_pct FROM {1}", losses))
	if !d.GuardsDeletes() {
		return
	}
	s.Gate(sql.Queryf(`
		SELECT NULL, NULL, 'the snapshot of ' || _snapshot_at || ' would delete ' || _deleted || ' of the ' || _count
		  || ' members in that of ' || _previous || {2}, count(*) OVER ()
		FROM {1}
		WHERE {3}
		ORDER BY _snapshot_at
		LIMIT 10`, losses, s.Text(task.MassDeleteAdvice), task.AreMost("_deleted", "_count")))
}
