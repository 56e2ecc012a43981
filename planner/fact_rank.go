package planner

import (
	"slices"
	"strings"

	"starloom/spec"
)

// rankContested makes {winners}: the rows that replace or delete a stored one,
// or that beat others in the batch.
func (b *factBuilder) rankContested() {
	b.findRivals()
	b.let("deletes", b.renderIf(b.f.DeletedWhen != nil, "UNION ALL\nSELECT {key} FROM {good} WHERE _deleted")...)
	// Where deliveries are read again, every row is in a contest.
	if b.let("is_contested", "TRUE"); b.redo == nil {
		b.work("contests", "", `
			SELECT {key} FROM {rivals}
			UNION ALL
			SELECT {key} FROM {good} WHERE $repeats > 0 GROUP BY {key} HAVING count(*) > 1
			{deletes}`)
		b.let("is_contested", b.render("EXISTS (SELECT 1 FROM {contests} AS c WHERE {c=n.key})"))
	}
	b.let("values", b.quoted(b.f.NonKey())...)
	b.let("marker", append([]string{"_deleted"}, b.scope["sequence"]...)...)
	b.let("tie", choose(b.redo != nil, "_delivery DESC", "_delivery"))
	b.let("not_outranked", b.notOutranked())
	b.let("takes_over", strings.Join(slices.Concat(
		b.renderIf(b.redo != nil, "OR o._delivery <> n._delivery AND o._delivery IN ({withdrawn})"),
		when(len(b.f.ReplaceBy) > 0 && b.f.Source.IsFiles(), "OR o._delivery <> n._delivery"),
		// Its followers see that a group lost a row only by the rest being new.
		when(len(b.f.ReplaceBy) > 0 && !b.f.InStar() && !b.f.Source.IsFiles(), "OR $lapses > 0")), " "))
	b.work("winners", "The higher sequence wins, then the later run; a row that says nothing new is dropped", `
		WITH best AS (
		  SELECT {loaded}, _deleted FROM {good} AS n
		  WHERE {is_contested}
		  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY {key} ORDER BY {by_sequence,} {tie}, _record) = 1
		)
		SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known
		FROM best AS n
		LEFT JOIN {rivals} AS o ON {o=n.key}
		WHERE {not_outranked}
		  AND ({n<>o.marker} OR NOT n._deleted AND {n<>o.values} {takes_over})`)
	b.add(Probe, "", choose(b.redo != nil, "SELECT 1 AS replacements", "SELECT count(*) AS replacements FROM {winners} WHERE _known"))
	if b.f.DeletedWhen != nil {
		b.add(Measure, "", `
			SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM {stored} AS f), 1) AS deleted_pct
			FROM {winners}
			WHERE _deleted AND _known`)
	}
	if b.tracksOverlaps() && len(b.f.ReplaceBy) == 0 {
		b.findOverlaps()
	}
	b.alias("incoming", "", `
		SELECT {loaded}, $now AS _loaded_at FROM {good} AS n
		WHERE NOT {is_contested}
		UNION ALL
		SELECT {loaded}, _loaded_at FROM {winners} WHERE NOT _deleted`)
}

func (b *factBuilder) findRivals() {
	b.let("tombstoned")
	if b.f.DeletedWhen != nil {
		b.let("no_values", each(b.f.NonKey(), func(*spec.Column) string { return "NULL" })...)
		b.let("tombstoned", b.render(`
			UNION ALL
			SELECT {key}, {no_values,} {sequence,} _delivery, NULL, TRUE FROM {tombstones} AS f
			WHERE {within} AND EXISTS (SELECT 1 FROM {good} AS n WHERE {n=f.key})`))
	}
	b.work("rivals", "What is stored for the batch's grains", `
		SELECT {columns}, {sequence,} _delivery, _loaded_at, FALSE AS _deleted FROM {stored} AS f
		WHERE {within} AND EXISTS (SELECT 1 FROM {good} AS n WHERE {n=f.key})
		{tombstoned}`)
}

// notOutranked holds where the incoming row n may replace the stored row o, if there is one.
func (b *factBuilder) notOutranked() string {
	hasSequence := b.f.Sequence != nil
	ranks := choose(hasSequence, "coalesce(n._sequence >= o._sequence, TRUE)", "TRUE")
	if b.redo != nil {
		ranks = b.render("(o._delivery IS NULL OR o._delivery IN ({withdrawn})" + choose(hasSequence, " OR n._sequence > o._sequence", "") +
			" OR " + ranks + " AND n._delivery > o._delivery)")
	}
	if b.follows() && hasSequence {
		// What was unloaded upstream may have had the higher sequence.
		ranks = "($whole OR " + ranks + ")"
	}
	if len(b.f.ReplaceBy) > 0 {
		return b.render("({n=o.group} OR {ranks})", "ranks", ranks)
	}
	return ranks
}

// tracksOverlaps is false for a table or query, which cannot be read again as it was.
func (b *factBuilder) tracksOverlaps() bool { return b.f.Source.IsFiles() && !b.unloads() }

func (b *factBuilder) findOverlaps() {
	b.work("overlapping", "", `
		SELECT n._delivery AS _first, o._delivery FROM {good} AS n JOIN {rivals} AS o ON {o=n.key}
		UNION
		SELECT first_value(_delivery) OVER (PARTITION BY {key} ORDER BY {by_sequence,} _delivery), _delivery FROM {good} AS n
		WHERE $repeats > 0 AND {is_contested}`)
}
