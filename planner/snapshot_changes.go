package planner

import "slices"

// observeSnapshots reads the touched members' differences as a feed of changes.
func (b *dimensionBuilder) observeSnapshots(differences string) {
	d := b.d
	b.let("logged_rows", b.render(differences))
	b.let("snapshot_column")
	if slices.Contains(d.NonKey(), d.SnapshotAt) {
		b.let("snapshot_column", b.cast("_snapshot_at", d.SnapshotAt.Type)+" AS "+b.Dialect.Quote(d.SnapshotAt.Name))
	}
	said := slices.Concat(b.scope["logged"], []string{"_effective_at", "_deleted"}, when(d.EffectiveAt != nil, b.scope["sequence"]...))
	b.let("says_more", anyOf(each(said, func(name string) string { return name + " IS DISTINCT FROM lag(" + name + ") OVER w" })))
	b.let("winner", b.render("{key}, {logged,} {sequence,} _effective_at, _state, _overrides, _part"))
	b.work("observed", "What the parts say together at each snapshot where something changed", `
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
		SELECT {key}, {logged,} {snapshot_column,} {sequence,} _deleted,
		  CASE
		    WHEN _deleted THEN _at
		    WHEN _effective_at < _last_delete OR _effective_at >= _next_delete THEN _snapshot_at
		    ELSE coalesce(_effective_at, _snapshot_at)
		  END AS _effective_at,
		  row_number() OVER (PARTITION BY {key} ORDER BY _snapshot_at) AS _delivery
		FROM bounded`)
	b.let("observations", b.render("SELECT * FROM {observed}"))
}
