package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// batch describes how a table reads its source.
type batch struct {
	input *Input
	roles []role
	// limits are more "WHEN … THEN message" rules for bad rows.
	limits []string
	// identity is what one row speaks of, apart from its sequence.
	identity []string
	// survey lists more aggregates to take in the one pass over the batch.
	survey []string
}

// readBatch plans the step that reads what is due and refuses it if it is bad.
// It leaves {good}, the rows to load, and sets $deliveries if there are any files.
func (b *builder) readBatch(plan batch) *Step {
	table, source := b.table, b.table.Source
	step := b.begin("read", "Read what is new in source "+source.Name+", and stop if it is bad")
	for _, upstream := range source.Reads {
		b.follow(step, upstream, "load", "watch")
	}
	if table.Sequence != nil {
		plan.roles = append(plan.roles, role{"_sequence", "sequence", table.Sequence, table.Sequence.Type})
	}
	if source.Cursor != nil {
		b.addSQL(Probe, "", "SELECT "+b.mark(table.Name, cursorMark(source), "detail")+" AS last_cursor")
	}
	if plan.input.Source = source; b.redo != nil {
		plan.input.Reread, plan.input.YieldsTo = b.redo.Reread, nil
	}
	plan.input.PathMatters = plan.input.PathMatters || b.ranksByPath(plan.input)
	if source.Computed != nil {
		b.probeFollowed()
		b.conditions = []string{"fresh"}
		if plan.input.Relation = "(\n  " + sqltext.Indent(b.computedRelation(), "  ") + "\n)"; b.countsWaiting() {
			b.countWaiting()
		}
	}
	b.readSource(plan.input, "typed")
	b.conditions = []string{"deliveries"}
	b.listFiles(plan.input)
	b.deriveRows(table, plan.roles, plan.limits...)
	b.let("identity", plan.identity...)
	b.let("fingerprint", b.Dialect.Hash(plan.identity))
	b.survey(plan)
	if source.Quarantine {
		b.setAside()
	} else {
		b.refuseBadRows()
	}
	if cursor := source.Cursor; cursor != nil {
		b.let("highest", b.asText(fmt.Sprintf("CASE WHEN %[1]s > %[2]s OR %[2]s IS NULL THEN %[1]s END", "max("+b.Dialect.Quote(cursor.Name)+")", b.cast("$last_cursor", cursor.Type))))
		b.add(Probe, "", "SELECT {highest} AS next_cursor FROM {typed}")
	}
	if !b.combines || len(table.NonKey()) > 0 {
		b.only("repeats", func() { b.refuseConflicts(plan) })
	}
	return step
}

// survey measures the batch, and sets $repeats if any identity may have several rows.
func (b *builder) survey(plan batch) {
	measure := func(repeats string) {
		b.let("survey", append(slices.Clone(plan.survey), b.render(repeats)+" AS repeats")...)
		b.add(Measure, "", `
			SELECT
			  {survey},
			  count(*) AS {rows_figure},
			  count(_problem) AS bad_rows,
			  count(_problem) AS rejected_rows
			FROM {rows}`)
	}
	const counted = "count(*) - count(DISTINCT {fingerprint})"
	if !b.Dialect.Capabilities().StreamsWindows {
		measure(counted)
		return
	}
	b.let("whole_identity", choose(len(plan.identity) > 1, "("+strings.Join(plan.identity, ", ")+")", plan.identity[0]))
	b.let("has_identity", allSet("", plan.identity))
	// The embedded engine streams a window that has no order, and so stops at the first row that does not rise.
	b.add(Probe, "Rows that come in rising order have no repeats, which is far quicker to see than to count", `
		SELECT count(*) AS unsorted
		FROM (
		  SELECT 1 FROM {rows}
		  QUALIFY {whole_identity} <= lag({whole_identity}) OVER () OR NOT ({has_identity})
		  LIMIT 1
		) AS fallen`)
	b.only("unsorted", func() { measure(counted) })
	b.only("!unsorted", func() { measure("0") })
}

func (b *builder) refuseBadRows() {
	b.let("good", b.scope["rows"]...)
	b.only("bad_rows", func() {
		b.add(Gate, "", `
			SELECT _delivery, _record, _problem, count(*) OVER () AS _count
			FROM {rows}
			WHERE _problem IS NOT NULL
			ORDER BY _delivery, _record
			LIMIT 10`)
	})
}

func (b *builder) setAside() {
	b.alias("good", "", "SELECT * FROM {rows} WHERE _problem IS NULL")
	if b.unloads() {
		return
	}
	b.only("bad_rows", func() {
		b.add(Locate, "", "SELECT _delivery, _record FROM {rows} WHERE _problem IS NOT NULL ORDER BY _delivery, _record")
		// A table is read again and again, and would report the same rows each time.
		b.let("quarantine", b.TableName(ddl.Quarantine))
		b.let("unseen", when(!b.table.Source.IsFiles(), b.render(
			"AND NOT EXISTS (SELECT 1 FROM {quarantine} AS q WHERE q.table_name = {table_name} AND q.content = r._raw)"))...)
		b.work("set_aside", "", `
			SELECT r._delivery, l._path, r._record + l._start AS _record, r._problem, r._raw
			FROM {rows} AS r
			JOIN (VALUES ($lines)) AS l (_delivery, _path, _from, _to, _start)
			  ON l._delivery = r._delivery AND r._record BETWEEN l._from AND l._to
			WHERE r._problem IS NOT NULL
			  {unseen}`)
		b.add(Warn, "", `
			SELECT {no_row}, 'bad rows set aside in the table quarantine: ' || count(*), 1 FROM {set_aside} HAVING count(*) > 0`)
	})
}

// refuseConflicts stops a batch in which nothing says which of two rows is right.
func (b *builder) refuseConflicts(plan batch) {
	if b.redo != nil {
		// Between deliveries, their numbers say which is right.
		b.let("identity", append(slices.Clone(plan.identity), "_delivery")...)
	}
	advice := "; nothing says which is right, so set `sequence` to a column that ranks them"
	if b.table.Sequence != nil {
		advice = "; their `sequence` is the same, so nothing says which is right"
	} else if b.table.Source.IsFiles() {
		advice += ", or `sequence: _path` to let the file that sorts last win"
	}
	var payload []string
	for _, r := range plan.roles {
		if !slices.Contains(plan.identity, r.name) && r.name != "_sequence" {
			payload = append(payload, r.name)
		}
	}
	for _, name := range b.quoted(b.table.NonKey()) {
		payload = append(payload, choose(b.table.DeletedWhen == nil, name, "CASE WHEN NOT _deleted THEN "+name+" END"))
	}
	b.let("payload", payload...)
	b.let("subject", b.describe(b.table.Key))
	b.let("advice", b.Dialect.Text(advice))
	b.add(Gate, "", `
		WITH variants AS (
		  SELECT {identity}, {sequence,} min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
		    count(*) OVER (PARTITION BY {sequence,} {identity}) AS _count
		  FROM {good}
		  WHERE {fingerprint} IN (SELECT {fingerprint} FROM {good} GROUP BY 1 HAVING count(*) > 1)
		  GROUP BY {identity}, {sequence,} {payload,} _deleted
		)
		SELECT _first, _record, {subject} || ' has rows that differ' || {advice}, count(*) OVER ()
		FROM variants
		WHERE _count > 1
		ORDER BY {identity}, _first, _record
		LIMIT 10`)
}

func timeRole(name, setting string, column *spec.Column) []role {
	return when(column != nil, role{name, setting, column, timestampType})
}
