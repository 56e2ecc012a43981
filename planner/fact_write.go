package planner

import (
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// deepHistory is the number of versions per member past which comparing a row
// with each costs more than sorting.
const deepHistory = "64"

const thisBatch = "_delivery >= $first_delivery"

// linkIncoming makes {linked}: the incoming rows as the fact stores them.
func (b *factBuilder) linkIncoming() {
	const overlapsBatch = "_link_to >= CAST($low_time AS TIMESTAMP) AND _link_from <= CAST($high_time AS TIMESTAMP)"
	define := func(how join) {
		var values, joins []string
		for _, l := range b.links {
			values, joins = append(values, l.values()...), append(joins, l.joinSQL(how, when(l.PointInTime, overlapsBatch)...))
		}
		b.let("values", values...)
		b.let("joins", strings.Join(joins, "\n"))
		b.let("ruled", withReserved(b.scope["incoming"][0], b.links...))
		b.view("linked", "", `
			SELECT f.*,
			  {values,}
			  $now AS _updated_at
			FROM {ruled} AS f
			{joins}`)
	}
	b.chooseJoin(b.links, overlapsBatch, define)
}

// chooseJoin adds statements for whichever join is faster on the versions that meet a condition.
func (b *builder) chooseJoin(links []link, versions string, add func(join)) {
	var deep []string
	for _, l := range links {
		local := scope{"dimension": {b.TableName(ddl.Dimension(l.Dimension))}, "member": {b.Dialect.Hash(b.quoted(l.Dimension.Key))}}
		deep = append(deep, local.renderIf(l.PointInTime, `
			EXISTS (
			  SELECT 1 FROM {dimension}
			  WHERE NOT is_current AND `+versions+`
			  GROUP BY {member} HAVING count(*) > `+deepHistory+`
			)`)...)
	}
	if len(deep) == 0 || !b.Dialect.Capabilities().AsOfJoin {
		add(byRange)
		return
	}
	b.let("deep", anyOf(slices.Compact(deep)))
	b.add(Probe, "Sorting is the faster join if some member has many versions", "SELECT {deep} AS deep_history")
	b.only("!deep_history", func() { add(byRange) })
	b.only("deep_history", func() { add(bySorting) })
}

// batchFigures measures linked rows. Rows that will get a placeholder are not late.
func (b *factBuilder) batchFigures(rows string, willInfer bool) string {
	every := func(link) bool { return true }
	b.let("is_late", b.anyLink(func(l link) bool { return !willInfer || l.Missing != spec.Infer }, func(l link) string { return l.late("") }))
	b.let("lacks_key", b.anyLink(every, func(l link) string { return l.fk() + " = -1 AND NOT (" + l.answerable("") + ")" }))
	b.let("rejected", when(b.f.Rejects(), "count(CASE WHEN "+b.heldBack("")+" THEN 1 END) AS rejected_rows")...)
	b.let("measured", b.render(rows))
	return b.render(`
		SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
		FROM (
		  SELECT
		    {rejected,}
		    count(CASE WHEN {is_late} THEN 1 END) AS late_rows,
		    count(CASE WHEN {lacks_key} THEN 1 END) AS null_key_rows,
		    count(*) AS written_rows
		  FROM {measured}
		) AS counted`)
}

// planGuard tries the lookups without writing, if anything could refuse the batch.
func (b *factBuilder) planGuard(read *Step) *Step {
	strict := slices.DeleteFunc(slices.Clone(b.links), func(l link) bool { return l.Missing != spec.Fail })
	if len(strict) == 0 && (b.redo != nil || !slices.ContainsFunc(b.f.Thresholds, spec.Threshold.StopsBatch)) {
		return nil
	}
	step := b.begin("guard", "Try the lookups, and refuse the batch before any of it is visible", "deliveries")
	b.needs(read)
	for _, l := range b.links {
		b.awaitDimension(step, l.Dimension)
	}
	b.linkIncoming()
	for _, l := range strict {
		b.let("late", l.late(""))
		b.let("message", b.Dialect.Text(l.Name+" is `missing: fail`, and "+l.Dimension.Name+" has no member for ")+"\n  || "+b.describe(l.inputs()))
		b.add(Gate, "", `
			SELECT _delivery, _record, {message}, count(*) OVER ()
			FROM {linked}
			WHERE {late}
			ORDER BY _delivery, _record
			LIMIT 10`)
	}
	b.let("figures", b.batchFigures("{linked}", true))
	b.judge(spec.Threshold.StopsBatch, "{figures}")
	return step
}

func (b *factBuilder) planWrite(needs []*Step) {
	b.begin("load", "Link the rows to their dimensions and store them, one per grain", "deliveries")
	b.needs(needs...)
	b.linkIncoming()
	b.only("contested", func() {
		if len(b.links) > 0 {
			b.work("waited", "", "SELECT * FROM {pending} AS p WHERE EXISTS (SELECT 1 FROM {winners} AS n WHERE {n=p.key})")
			b.remove(ddl.Pending(b.f), "{winners}", b.scope["key"], "A corrected row is looked up afresh")
			b.remove(ddl.GivenUp(b.f), "{winners}", b.scope["key"], "")
		}
		if b.f.DeletedWhen != nil {
			b.writeDeletes()
		}
		if b.tracksOverlaps() {
			b.recordOverlaps()
		}
	})
	if b.letsRowsLapse() || b.follows() {
		b.removeLapsed()
	}
	b.let("just_written", thisBatch)
	if b.redo != nil {
		b.let("just_written", b.render("EXISTS (SELECT 1 FROM {winners} AS n WHERE {n=f.key})"))
	}
	b.store("{linked}", "{winners}", "replacements", b.withinBatch("t."))
	if len(b.links) > 0 {
		b.let("entries", strings.Join(each(b.links, func(l link) string {
			b.let("lookup", b.Dialect.Text(l.Name))
			b.let("late", l.late(""))
			return b.render("SELECT {lookup}, {queued}, _delivery, $now\nFROM {stored} AS f\nWHERE {just_written} AND {late}")
		}), "\nUNION ALL\n"))
		b.insert(ddl.Pending(b.f), thisBatch, "Queue the rows whose member is missing", "{entries}")
		b.only("contested", b.keepWaitingTimes)
	}
	b.recordBatch()
	b.addSQL(Measure, "", b.batchFigures("{stored} AS f WHERE {just_written}", false))
}

func (b *factBuilder) writeDeletes() {
	const deletes = "(SELECT *, $now AS _updated_at FROM {winners} WHERE _deleted)"
	b.upsert(ddl.Tombstones(b.f), deletes, b.scope["key"], "A tombstone stops an older insert from reviving its row")
	b.remove(ddl.Tombstones(b.f), "(SELECT * FROM {winners} WHERE NOT _deleted)", b.scope["key"], "")
	if !b.Dialect.Capabilities().Transactions {
		for _, table := range append([]ddl.Table{ddl.Fact(b.f)}, when(b.f.Rejects(), ddl.Held(b.f))...) {
			b.remove(table, deletes, b.scope["key"], "", b.withinBatch("t."))
		}
	}
}

// keepWaitingTimes stops a row that is sent again from starting its wait again.
func (b *factBuilder) keepWaitingTimes() {
	b.let("same_wait", anyOf(each(b.links, func(l link) string {
		return scope{"member": b.quoted(l.Key), "lookup": {b.Dialect.Text(l.Name)}}.render("s._lookup = {lookup} AND {t=s.member}")
	})))
	b.let("renewed", b.render(`
		(
		  SELECT t._lookup, {t.queued}, t._delivery, s._queued_at
		  FROM {pending} AS t
		  JOIN {waited} AS s ON t._lookup = s._lookup AND {t=s.key}
		  WHERE {same_wait}
		)`))
	b.add(Write, "A row that still waits for the same member keeps its place in time", `
		MERGE INTO {pending} AS t
		USING {renewed} AS s ON t._lookup = s._lookup AND {t=s.key}
		WHEN MATCHED THEN UPDATE SET _queued_at = s._queued_at`)
}
