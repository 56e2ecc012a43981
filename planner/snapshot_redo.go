package planner

// redoTimes makes {times} where parts are withdrawn. A time that loses its last part is gone, and the next one takes its place.
func (b *dimensionBuilder) redoTimes() {
	b.let("delivered", b.renderIf(!b.readsNothing(), "UNION ALL\nSELECT _snapshot_at, TRUE FROM {parts}")...)
	b.work("times", "", `
		WITH dropped AS (
		  SELECT DISTINCT _snapshot_at FROM {snapshots} WHERE _delivery IN ({withdrawn})
		), every_part AS (
		  SELECT _snapshot_at, FALSE AS _delivered FROM {snapshots} WHERE _delivery NOT IN ({withdrawn})
		  {delivered}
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
		WHERE NOT EXISTS (SELECT 1 FROM listed AS l WHERE l._snapshot_at = d._snapshot_at)`)
	b.let("delivered", b.renderIf(!b.readsNothing(), "UNION ALL SELECT _snapshot_at, _part FROM {parts}")...)
	b.let("replaced", b.render("(SELECT _snapshot_at, _part FROM {snapshots} WHERE _delivery IN ({withdrawn}) {delivered})"))
}
