package planner

import (
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// dimensionBuilder writes the steps of one dimension.
type dimensionBuilder struct {
	*builder
	d *spec.Dimension
	// adopted is the step that takes over another table, if there is one.
	adopted *Step
}

func (c *compiler) newDimensionBuilder(d *spec.Dimension) *dimensionBuilder {
	b := &dimensionBuilder{builder: c.newBuilder(&d.Table), d: d}
	b.let("dimension", c.TableName(ddl.Dimension(d)))
	b.let("changes", c.TableName(ddl.Changes(d)))
	b.let("log", c.TableName(ddl.Log(d)))
	b.let("log_columns", c.columnsOf(ddl.Log(d))...)
	b.let("sk", c.Dialect.Quote(d.SurrogateKey))
	b.let("is_member", c.isMember(d, ""))
	b.readsWhole, b.combines = d.Snapshots, d.Junk
	b.let("is_lone")
	b.let("attributes", b.quoted(d.NonKey())...)
	b.let("logged", b.quoted(ddl.Logged(d))...)
	return b
}

func (b *dimensionBuilder) planLoad() {
	for _, l := range b.d.Outriggers {
		b.planOutrigger(b.link(l))
	}
	switch d := b.d; {
	case d.External != nil:
		b.planComparison()
		return
	case b.repairOnly:
		return
	case d.Adopt != nil:
		b.adopted = b.planAdoption()
	}
	if b.options.Rebuild[b.d.Name] {
		b.planRebuild()
	}
	switch {
	case b.d.Snapshots:
		b.planSnapshots()
	case b.readsNothing():
		b.beginWithdrawal()
		b.work("news", "", "SELECT {log_columns} FROM {log} WHERE FALSE")
		b.logNews()
	default:
		b.planChanges()
	}
}

func (b *dimensionBuilder) planWatch() {
	if b.repairOnly || len(b.d.Thresholds)+len(b.d.Outriggers) == 0 && !b.countsWaiting() {
		return
	}
	if b.begin("watch", "Measure what still waits, and hold the figures against the thresholds"); len(b.d.Outriggers) > 0 {
		b.let("waiting", waitingMembers(each(b.d.Outriggers, b.link)))
		b.add(Measure, "", "SELECT count(*) AS pending_rows FROM {dimension} WHERE {waiting}")
	}
	b.watch()
}

// attributeValues gives the logged attributes, of which a delete supplies none.
func (b *dimensionBuilder) attributeValues() []string {
	return each(b.quoted(ddl.Logged(b.d)), func(name string) string {
		return choose(b.d.DeletedWhen == nil, name, "CASE WHEN NOT _deleted THEN "+name+" END AS "+name)
	})
}

func (b *dimensionBuilder) beforeOpenEnd(roles []role) []string {
	return each(roles, func(r role) string {
		return "WHEN " + r.name + " >= " + b.Dialect.Timestamp(ddl.OpenEnd) + " THEN " +
			b.Dialect.Text("column "+r.column.Name+" is at or after 9999-12-31, where open versions end")
	})
}

func (b *dimensionBuilder) planChanges() {
	d := b.d
	roles := timeRole("_effective_at", "effective_at", d.EffectiveAt)
	read := b.readBatch(batch{
		input: &Input{}, roles: roles, limits: b.beforeOpenEnd(roles),
		identity: append(b.quoted(d.Key), when(d.EffectiveAt != nil, "_effective_at")...),
	})

	b.begin("load", "Rebuild the history of the members that the batch speaks of", "deliveries")
	b.needs(read, b.adopted)
	b.let("values", b.attributeValues()...)
	switch {
	case d.EffectiveAt != nil:
		b.let("effective_at", "_effective_at")
	case b.isTimedBySequence():
		b.let("effective_at", b.Dialect.Timestamp(ddl.Epoch)+" AS _effective_at")
	case b.redo != nil:
		b.let("effective_at", b.render("(SELECT max(f._at) FROM {files} AS f WHERE f._delivery = n._delivery) AS _effective_at"))
	default:
		b.let("effective_at", "$now AS _effective_at")
	}
	b.let("distinct", when(d.Junk, "DISTINCT")...)
	b.let("complete", when(d.Junk, "WHERE "+allSet("", b.scope["key"]))...)
	const observations = `
		SELECT {distinct} {key}, {values,} {effective_at}, _deleted, {sequence,} _delivery
		FROM {good} AS n
		{complete}`
	if d.Source.IsFiles() {
		b.work("news", "", observations)
	} else {
		b.keepNews(b.render(observations))
	}
	b.logNews()
}

// logNews adds {news} to the log, in place of any withdrawn rows, and rebuilds the members of both.
func (b *dimensionBuilder) logNews() {
	leaving := choose(b.startsOver(), "$whole", "")
	if b.redo != nil {
		leaving = b.render("_delivery IN ({withdrawn})")
	}
	b.let("withdrawn_keys", b.renderIf(leaving != "", "UNION\nSELECT {key} FROM {log} WHERE {leaving}", "leaving", leaving)...)
	b.let("kept", when(leaving != "", "AND NOT ("+leaving+")")...)
	b.alias("touched", "", "SELECT {key} FROM {news}\n{withdrawn_keys}")
	b.let("observations", b.render(`
		SELECT {log_columns} FROM {log} AS l
		WHERE EXISTS (SELECT 1 FROM {touched} AS k WHERE {k=l.key}) {kept}
		UNION ALL
		SELECT {log_columns} FROM {news}`))
	if b.d.Adopt == nil && b.redo == nil {
		// In a first batch without repeats, no two observations share a moment, and the engine can skip ranking them.
		b.let("is_lone", "$last_key = 0 AND $first_delivery = 1 AND $repeats = 0 OR")
	}
	b.rebuild()
	b.measureDeletes()
	b.release("old", "next")
	b.judge(spec.Threshold.StopsBatch, "")
	if leaving != "" {
		b.only(choose(b.redo != nil, "deliveries", "whole"), func() { b.add(Write, "", "DELETE FROM {log} WHERE {leaving}") })
	}
	b.insert(ddl.Log(b.d), choose(b.redo != nil, "FALSE", thisBatch), "Keep what the feed said", "SELECT {log_columns} FROM {news}")
	b.publish()
	b.recordBatch()
	b.release("news", "delta")
}

// isTimedBySequence is set where there is no clock and no history, so the sequence alone says which row is the latest.
func (b *dimensionBuilder) isTimedBySequence() bool {
	return b.d.SCD == 1 && b.d.Sequence != nil && b.d.EffectiveAt == nil && !b.d.Snapshots
}

// startsOver is set where $whole replaces the log. Versions are never given up that way.
func (b *dimensionBuilder) startsOver() bool {
	return (b.follows() || b.d.Generated() != nil) && b.d.SCD == 1
}

// keepNews drops what a table or query already said when it was last read.
func (b *dimensionBuilder) keepNews(observations string) {
	timed := when(b.d.EffectiveAt != nil, "_effective_at")
	b.let("or_whole", when(b.startsOver(), "$whole OR")...)
	b.let("read", observations)
	b.let("about", append(b.quoted(b.d.Key), timed...)...)
	b.let("rank", append(b.quoted(b.d.Key), slices.Concat(timed, when(b.d.Sequence != nil && (b.d.SCD == 1 || timed != nil), "_sequence"))...)...)
	b.let("said", slices.Concat(b.scope["logged"], b.scope["sequence"], []string{"_deleted"})...)
	b.work("news", "Leave out what the source already said when it was last read", `
		WITH n AS (
		  {read}
		), latest AS (
		  SELECT * FROM {log} AS l
		  WHERE EXISTS (SELECT 1 FROM n WHERE {n=l.about})
		  QUALIFY row_number() OVER (PARTITION BY {rank} ORDER BY _effective_at DESC, {by_sequence,} _delivery DESC) = 1
		)
		SELECT * FROM n
		WHERE {or_whole} NOT EXISTS (
		  SELECT 1 FROM latest AS l
		  WHERE {n=l.about}
		    AND NOT {n<>l.said}
		)`)
}

// measureDeletes counts the members that were open and no longer are.
func (b *dimensionBuilder) measureDeletes() {
	if b.d.DeletedWhen == nil {
		return
	}
	b.let("is_open", choose(b.d.SCD == 2, spec.IsCurrent, "NOT "+spec.IsDeleted)+choose(b.d.HasInferred(), " AND NOT "+spec.IsInferred, ""))
	b.add(Measure, "", `
		SELECT
		  count(*) AS deleted_rows,
		  100.0 * count(*) / greatest((SELECT count(*) FROM {dimension} WHERE {is_member} AND {is_open}), 1) AS deleted_pct
		FROM {old} AS o
		WHERE {is_open} AND NOT EXISTS (SELECT 1 FROM {next} AS n WHERE {n=o.key} AND {is_open})`)
}
