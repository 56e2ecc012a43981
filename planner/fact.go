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
	for _, column := range f.ReplaceBy {
		if column.From != nil {
			b.wholeGroups = append(b.wholeGroups, column.From.Header)
		}
	}
	b.let("group", b.quoted(choose(len(f.ReplaceBy) > 0, f.ReplaceBy, f.Key))...)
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
	if !b.repairOnly && !b.readsNothing() {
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
	if b.readsNothing() {
		b.planWithdrawal(repairs)
	} else if !b.repairOnly {
		b.planWrite(slices.Concat(batchSteps, repairs))
	}
	for _, l := range b.links {
		if l.GiveUpAfter > 0 && b.options.Redo == nil && b.repairs(l.Lookup) {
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
	input := &Input{YieldsTo: each(b.links, func(l link) string { return l.Dimension.Name }), Whole: len(b.f.ReplaceBy) > 0}
	step := b.readBatch(batch{input: input, identity: b.scope["key"], survey: survey, limits: each(b.f.ReplaceBy, func(c *spec.Column) string {
		return "WHEN " + b.Dialect.Quote(c.Name) + " IS NULL THEN " + b.Dialect.Text("column "+c.Name+" is empty, but it is in `replace_by`")
	})})
	for _, l := range b.links {
		b.follow(step, &l.Dimension.Table, "read")
	}

	b.let("within", b.withinBatch("f."))
	b.let("overlaps", anyOf(slices.Concat(
		[]string{"$repeats > 0", b.render("EXISTS (SELECT 1 FROM {stored} AS f WHERE {within})")},
		when(b.f.DeletedWhen != nil, "$deletes > 0", b.render("EXISTS (SELECT 1 FROM {tombstones} AS f WHERE {within})")))))
	if b.letsRowsLapse() {
		b.let("overlaps", "TRUE")
		b.narrowBatch()
	} else if b.follows() {
		b.only("whole", b.narrowBatch)
	}
	b.add(Probe, "Rows need ranking only if a grain may have more than one", "SELECT {overlaps} AS contested")
	b.let("loaded", slices.Concat(b.scope["columns"], b.scope["sequence"], []string{"_delivery", "_record"})...)
	b.only("contested", b.rankContested)
	b.only("!contested", func() {
		b.alias("incoming", "", "SELECT {loaded}, $now AS _loaded_at FROM {good}")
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
		if b.Dialect.Capabilities().Transactions {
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
