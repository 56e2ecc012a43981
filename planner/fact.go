package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// factBuilder writes the steps of one fact.
type factBuilder struct {
	*builder
	f     *spec.Fact
	links []link
}

func (c *compiler) newFactBuilder(f *spec.Fact) *factBuilder {
	b := &factBuilder{builder: c.newBuilder(&f.Table), f: f, links: each(f.Lookups, c.link)}
	b.let("fact", c.TableName(ddl.Fact(f)))
	b.let("held", c.TableName(ddl.Held(f)))
	b.let("tombstones", c.TableName(ddl.Tombstones(f)))
	b.let("pending", c.TableName(ddl.Pending(f)))
	b.let("given_up", c.TableName(ddl.GivenUp(f)))
	b.let("queued", b.quoted(ddl.Queued(f))...)
	b.let("fact_columns", b.columnsOf(ddl.Fact(f))...)
	// A held row is a row of the fact in all but where it is kept.
	b.let("stored", b.scope["fact"]...)
	if f.Rejects() {
		b.let("stored", b.render(`
			(
			  SELECT {fact_columns}, FALSE AS _held FROM {fact}
			  UNION ALL
			  SELECT {fact_columns}, TRUE FROM {held}
			)`))
	}
	return b
}

// planLoad repairs before it loads, so that repairs never read the new rows
// and every stored row is as new as its lookup's mark.
func (b *factBuilder) planLoad() {
	var batchSteps []*Step
	if !b.options.RepairOnly {
		batchSteps = append(batchSteps, b.planRead())
		batchSteps = append(batchSteps, b.planGuard(batchSteps[0]))
	}
	var repairs []*Step
	for _, l := range b.links {
		if l.Missing == spec.Infer && b.repairs(l.Lookup) {
			repairs = append(repairs, b.planInference(l, batchSteps))
		}
	}
	repairOf := map[*spec.Lookup]*Step{}
	for _, l := range b.links {
		if b.repairs(l.Lookup) {
			repairOf[l.Lookup] = b.planRepair(l)
			repairs = append(repairs, repairOf[l.Lookup])
		}
	}
	if !b.options.RepairOnly {
		b.planWrite(slices.Concat(batchSteps, repairs))
	}
	for _, l := range b.links {
		if l.GiveUpAfter > 0 && b.repairs(l.Lookup) {
			b.planGiveUp(l, repairOf[l.Lookup])
		}
	}
	b.begin("watch", "Measure what still waits, and hold the figures against the thresholds")
	if len(b.links) > 0 {
		b.let("waited", b.Dialect.SecondsBetween("min(_since)", "$now"))
		b.add(Measure, "", `
			SELECT count(*) AS pending_rows, greatest(coalesce({waited}, 0), 0) / 86400 AS oldest_pending_days
			FROM (SELECT min(_queued_at) AS _since FROM {pending} GROUP BY {key}) AS waiting`)
	}
	b.watch()
	if b.f.Mirror != "" {
		b.planMirror()
	}
}

// planRead leaves {incoming}: the rows to store, one per grain.
func (b *factBuilder) planRead() *Step {
	var survey []string
	bound := func(name, value string) {
		survey = append(survey, b.asText("min("+value+")")+" AS low_"+name, b.asText("max("+value+")")+" AS high_"+name)
	}
	for i, column := range b.f.Key {
		bound(fmt.Sprint(i+1), b.Dialect.Quote(column.Name))
	}
	if b.looksUpByTime() {
		bound("time", b.cast(b.Dialect.Quote(b.f.EventTime.Name), timestampType))
	}
	survey = append(survey, when(b.f.DeletedWhen != nil, "count(CASE WHEN _deleted THEN 1 END) AS deletes")...)
	input := &Input{YieldsTo: each(b.links, func(l link) string { return l.Dimension.Name })}
	step := b.readBatch(batch{input: input, identity: b.scope["key"], survey: survey})
	for _, l := range b.links {
		b.follow(step, &l.Dimension.Table, "read")
	}

	b.let("within", b.withinBatch("f."))
	b.let("overlaps", anyOf(slices.Concat(
		[]string{"$repeats > 0", b.render("EXISTS (SELECT 1 FROM {stored} AS f WHERE {within})")},
		when(b.f.DeletedWhen != nil, "$deletes > 0", b.render("EXISTS (SELECT 1 FROM {tombstones} AS f WHERE {within})")))))
	b.add(Probe, "Rows need ranking only if a grain may have more than one", "SELECT {overlaps} AS contested")
	b.let("loaded", slices.Concat(b.scope["columns"], b.scope["sequence"], []string{"_delivery", "_record"})...)
	b.only("contested", b.rankContested)
	b.only("!contested", func() {
		b.addSQL(Work, "", b.createTemporary("VIEW", "incoming", b.render("SELECT {loaded}, $now AS _loaded_at FROM {good}")))
	})
	return step
}

// withinBatch holds for a grain between the batch's lowest and highest. The
// bounds travel as text, which would not keep every digit of a double.
func (b *factBuilder) withinBatch(alias string) string {
	var bounds []string
	for i, column := range b.f.Key {
		low, high := b.cast(fmt.Sprint("$low_", i+1), column.Type), b.cast(fmt.Sprint("$high_", i+1), column.Type)
		bounds = append(bounds, when(column.Type.Kind != spec.Double, alias+b.Dialect.Quote(column.Name)+" BETWEEN "+low+" AND "+high)...)
	}
	return cmp.Or(strings.Join(bounds, "\n  AND "), "TRUE")
}

func (b *factBuilder) looksUpByTime() bool {
	return slices.ContainsFunc(b.links, func(l link) bool { return l.PointInTime })
}

// rankContested makes {winners}: the rows that replace or delete a stored one,
// or that beat others in the batch.
func (b *factBuilder) rankContested() {
	b.let("tombstoned")
	if b.f.DeletedWhen != nil {
		b.let("no_values", each(b.f.NonKey(), func(*spec.Column) string { return "NULL" })...)
		b.let("tombstoned", b.render(`
			UNION ALL
			SELECT {key}, {no_values,} {sequence,} NULL, TRUE FROM {tombstones} AS f
			WHERE {within} AND EXISTS (SELECT 1 FROM {good} AS n WHERE {n=f.key})`))
	}
	b.work("rivals", "What is stored for the batch's grains", `
		SELECT {columns}, {sequence,} _loaded_at, FALSE AS _deleted FROM {stored} AS f
		WHERE {within} AND EXISTS (SELECT 1 FROM {good} AS n WHERE {n=f.key})
		{tombstoned}`)
	b.let("deletes", when(b.f.DeletedWhen != nil, b.render("UNION\nSELECT {key} FROM {good} WHERE _deleted"))...)
	b.work("contests", "", `
		SELECT {key} FROM {rivals}
		UNION
		SELECT {key} FROM {good} WHERE $repeats > 0 GROUP BY {key} HAVING count(*) > 1
		{deletes}`)
	b.let("values", b.quoted(b.f.NonKey())...)
	b.let("not_outranked", choose(b.f.Sequence != nil, "coalesce(n._sequence >= o._sequence, TRUE)", "TRUE"))
	b.let("marker", append([]string{"_deleted"}, b.scope["sequence"]...)...)
	b.work("winners", "The higher sequence wins, then the later run; a row that says nothing new is dropped", `
		WITH best AS (
		  SELECT {loaded}, _deleted FROM {good} AS n
		  WHERE EXISTS (SELECT 1 FROM {contests} AS c WHERE {c=n.key})
		  QUALIFY row_number() OVER (PARTITION BY {key} ORDER BY {by_sequence,} _delivery, _record) = 1
		)
		SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known
		FROM best AS n
		LEFT JOIN {rivals} AS o ON {o=n.key}
		WHERE {not_outranked}
		  AND ({n<>o.marker} OR NOT n._deleted AND {n<>o.values})`)
	b.add(Probe, "", "SELECT count(*) AS replacements FROM {winners} WHERE _known")
	if b.f.DeletedWhen != nil {
		b.add(Measure, "", `
			SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM {stored} AS f), 1) AS deleted_pct
			FROM {winners}
			WHERE _deleted AND _known`)
	}
	b.addSQL(Work, "", b.createTemporary("VIEW", "incoming", b.render(`
		SELECT {loaded}, $now AS _loaded_at FROM {good} AS n
		WHERE NOT EXISTS (SELECT 1 FROM {contests} AS c WHERE {c=n.key})
		UNION ALL
		SELECT {loaded}, _loaded_at FROM {winners} WHERE NOT _deleted`)))
}

// heldBack holds for a linked row that a `missing: reject` lookup keeps out of the fact.
func (b *factBuilder) heldBack(alias string) string {
	return b.anyLink(func(l link) bool { return l.Missing == spec.Reject }, func(l link) string { return l.late(alias) })
}

func (b *factBuilder) anyLink(keep func(link) bool, condition func(link) string) string {
	return anyOf(each(slices.DeleteFunc(slices.Clone(b.links), func(l link) bool { return !keep(l) }), condition))
}

// store puts linked rows in the fact, or holds them back. `replaced` lists the
// grains that may already be stored, under the condition and within the bounds.
func (b *factBuilder) store(rows, replaced, condition, bounds string) {
	tables := append([]ddl.Table{ddl.Fact(b.f)}, when(b.f.Rejects(), ddl.Held(b.f))...)
	b.let("held_back", b.heldBack(""))
	for i, table := range tables {
		share := rows
		if b.f.Rejects() {
			share = "(SELECT * FROM " + rows + " WHERE " + choose(i == 0, "NOT ", "") + "{held_back})"
		}
		all := "SELECT {fact_columns}\nFROM " + share + " AS f"
		if b.Dialect.Transactions() {
			b.only(condition, func() { b.remove(table, replaced, b.scope["key"], "", bounds) })
			b.insertSQL(table, "", b.render(all))
			continue
		}
		if !slices.Contains(b.conditions, condition) {
			b.only("!"+condition, func() { b.insert(table, thisBatch, "", all) })
		}
		b.only(condition, func() {
			if b.upsert(table, share, b.scope["key"], "", bounds); b.f.Rejects() {
				b.remove(tables[1-i], share, b.scope["key"], "", bounds)
			}
		})
	}
}
