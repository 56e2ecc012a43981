package dimension

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
)

// snapshotsAsChanges reads rows of a snapshot feed's log as a feed of changes, so that one rebuild serves both.
// A change keeps its own time only if that falls within the member's life, between one delete and the next.
func (d dimension) snapshotsAsChanges(s sql.Step, logged sql.Query) sql.Relation {
	var snapshotColumn sql.Expr
	if at := d.model.SnapshotAt; slices.Contains(d.model.NonKey(), at) {
		snapshotColumn = d.Cast("_snapshot_at", at.Type).As(d.Name(at.Name))
	}
	said := d.logged.With("_effective_at", "_deleted", d.Sequence().If(d.model.EffectiveAt != nil))
	saysMore := sql.Or(sql.Each(said, func(column sql.Expr) sql.Cond { return sql.Condf("{1} IS DISTINCT FROM lag({1}) OVER w", column) })...)
	return s.Note("What the parts say together at each snapshot where something changed").Table("observed", sql.Select(`
		WITH logged AS (
		  {logged_rows}
		), spans AS (
		  SELECT *, lead(_snapshot_at, 1, {last_instant}) OVER (PARTITION BY {key}, _part ORDER BY _snapshot_at) AS _until
		  FROM logged
		  QUALIFY min(_part) OVER (PARTITION BY {key}) < max(_part) OVER (PARTITION BY {key})
		), candidates AS (
		  SELECT _snapshot_at AS _at, {winner} FROM logged
		  UNION ALL
		  SELECT _at, {winner}
		  FROM spans
		  JOIN (SELECT DISTINCT {key}, _snapshot_at AS _at FROM spans) AS moments USING ({key})
		  WHERE _at > _snapshot_at AND _at < _until
		), resolved AS (
		  SELECT _at AS _snapshot_at, {winner}, _state <> 'present' AS _deleted
		  FROM candidates
		  QUALIFY row_number() OVER (
		    PARTITION BY {key}, _at ORDER BY _state = 'absent', _state = 'unreadable', {by_sequence,} _overrides DESC, _part
		  ) = 1
		), news AS (
		  SELECT *, CASE WHEN _deleted THEN coalesce(_effective_at, _snapshot_at) END AS _at
		  FROM resolved
		  WHERE _state <> 'unreadable'
		  WINDOW w AS (PARTITION BY {key} ORDER BY _snapshot_at)
		  QUALIFY NOT (_deleted AND lag(_deleted, 1, FALSE) OVER w) AND {says_more}
		), bounded AS (
		  SELECT *,
		    max(_at) OVER (PARTITION BY {key} ORDER BY _snapshot_at ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _last_delete,
		    min(CASE WHEN _state = 'absent' THEN _at END)
		      OVER (PARTITION BY {key} ORDER BY _snapshot_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _next_delete
		  FROM news
		)
		SELECT {key}, {logged,} {snapshot_column,} {sequence,} {era,} _deleted,
		  CASE
		    WHEN _deleted THEN _at
		    WHEN _effective_at < _last_delete OR _effective_at >= _next_delete THEN _snapshot_at
		    ELSE coalesce(_effective_at, _snapshot_at)
		  END AS _effective_at,
		  row_number() OVER (PARTITION BY {key} ORDER BY _snapshot_at) AS _delivery
		FROM bounded`,
		sql.Args{
			"logged_rows": logged, "last_instant": d.Time(ddl.LastInstant), "key": d.key, "logged": d.logged,
			"winner":   d.key.With(d.logged...).With(d.Sequence(), "_effective_at", "_state", "_overrides", "_part"),
			"sequence": d.Sequence(), "by_sequence": d.BySequence(), "says_more": saysMore, "snapshot_column": snapshotColumn, "era": d.eraOfSnapshot(),
		}))
}
