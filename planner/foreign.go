package planner

import (
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/spec"
)

// readForeign reads another tool's table and makes {next} from it: its rows,
// under its own keys, in the shape of the dimension.
func (b *dimensionBuilder) readForeign(source *spec.Source, ownsKeys bool) {
	d := b.d
	b.readSource(&Input{Source: source}, "foreign")
	has := func(name string) bool { return source.Column(name) != nil }
	b.let("place", b.Dialect.Text(source.Name+": "))
	b.let("live", "TRUE")
	switch {
	case d.SCD == 1 && has(spec.IsCurrent):
		b.let("live", spec.IsCurrent)
	case d.SCD == 2 && has(spec.ValidTo):
		b.let("live", "coalesce(valid_to > valid_from, TRUE)")
	}
	b.let("start", when(d.SCD == 2, spec.ValidFrom)...)
	b.let("has_key", allSet("", b.scope["key"]))
	b.let("member", b.describe(d.Key))
	b.let("rules", strings.Join(slices.Concat(
		when(d.SCD == 2, b.render("WHEN {has_key} AND valid_from IS NULL THEN 'a version has no start'")),
		when(ownsKeys, b.render(`
			WHEN {sk} < 1 THEN 'surrogate keys other than -1 must be positive'
			WHEN NOT ({has_key}) THEN 'a key is empty'`))), "\n"))
	b.add(Gate, "", `
		SELECT {no_row}, {place} || _problem || ' (' || {member} || ')', count(*) OVER ()
		FROM (
		  SELECT {key}, CASE
		    WHEN _problem IS NOT NULL THEN _problem
		    WHEN {sk} IS NULL THEN 'a surrogate key is empty'
		    {rules}
		    WHEN count(*) OVER (PARTITION BY {sk}) > 1 THEN 'two rows have the surrogate key ' || {sk}
		    WHEN {has_key} AND count(*) OVER (PARTITION BY {start,} {key}) > 1 THEN 'two rows are valid from the same time'
		  END AS _problem
		  FROM {typed}
		  WHERE {sk} IS DISTINCT FROM -1 AND {live}
		) AS checked
		WHERE _problem IS NOT NULL
		ORDER BY {key}
		LIMIT 10`)
	b.shapeForeign(source, ownsKeys)
}

func (b *dimensionBuilder) shapeForeign(source *spec.Source, ownsKeys bool) {
	d, has := b.d, func(name string) bool { return source.Column(name) != nil }
	b.let("values", choose(ownsKeys, b.latestValues("valid_from DESC", choose(d.SCD == 2, "valid_from", "")), b.scope["attributes"])...)
	b.let("flags", each(d.Flags(), func(name string) string { return "FALSE AS " + name })...)
	b.let("validity")
	b.let("window")
	if d.SCD == 2 {
		end := b.render("least(" + choose(has(spec.ValidTo), "coalesce(valid_to, {open_end}), ", "") + "lead(valid_from, 1, {open_end}) OVER w, {open_end})")
		// Other tools end open versions at 2999, 3000 or 9999, and may keep a flag that says so.
		open := choose(has(spec.IsCurrent), "coalesce(is_current, FALSE) OR ", "") + end + " >= " + b.Dialect.Timestamp(time.Date(2999, 1, 1, 0, 0, 0, 0, time.UTC))
		open = "lead(valid_from) OVER w IS NULL AND (" + open + ")"
		b.let("validity", slices.Concat([]string{
			"valid_from", "CASE WHEN " + open + "\n  THEN " + b.Dialect.Timestamp(ddl.OpenEnd) + " ELSE " + end + " END AS valid_to", open + " AS is_current",
		}, b.linkRange("valid_from", adjacentStart))...)
		b.let("window", b.render("WINDOW w AS (PARTITION BY {key} ORDER BY valid_from)"))
	}
	b.work("next", "", `
		SELECT {key},
		  {values,}
		  {validity,}
		  {flags,} {sk}
		FROM {typed}
		WHERE {sk} <> -1 AND {has_key} AND {live}
		{window}`)
}

// planComparison finds what another tool changed, by comparing its table with a copy.
func (b *dimensionBuilder) planComparison() {
	b.begin("load", "Find what changed in "+b.d.External.Name+", which another tool keeps")
	b.readForeign(b.d.External, false)
	b.add(Warn, "", `
		SELECT {no_row}, {place} || 'it has no row with the surrogate key -1, so a join to it drops the facts that wait; add one', 1
		WHERE NOT EXISTS (SELECT 1 FROM {typed} WHERE {sk} = -1)`)
	b.add(Measure, "", `SELECT count(*) AS {rows_figure} FROM {next}`)
	b.probeCounters(b.d)
	b.let("old", b.scope["dimension"]...)
	b.findDifferences()
	b.publish()
}

// planAdoption takes over another tool's table, once.
func (b *dimensionBuilder) planAdoption() *Step {
	d := b.d
	step := b.begin("adopt", "Take over the keys and history of "+d.Adopt.Name+", once")
	b.addSQL(Probe, "", "SELECT "+b.mark(d.Name, ddl.MarkAdopted, "reached")+" AS adopted")
	b.conditions = []string{"!adopted"}
	b.add(Gate, "", `
		SELECT {no_row}, 'it already has members, whose keys would clash; give the dimension a new name to adopt a table', 1
		WHERE EXISTS (SELECT 1 FROM {dimension} WHERE {sk} > 0)`)
	b.readForeign(d.Adopt, true)
	b.probeCounters(d)
	b.let("nothing", each(d.NonKey(), func(*spec.Column) string { return "NULL" })...)
	b.work("old", "", "SELECT * FROM {dimension} WHERE {sk} > 0")
	b.completeRows()
	b.findDifferences()
	history := "SELECT {columns}, {first_instant}, FALSE FROM {next}"
	if d.SCD == 2 {
		history = `
			SELECT {columns}, valid_from, FALSE FROM {next}
			UNION ALL
			SELECT {key}, {nothing,} valid_to, TRUE FROM {next} WHERE NOT is_current AND valid_to <= _link_to`
	}
	b.insert(ddl.Adopted(d), "TRUE", "Keep its history as observations, for later changes to be spliced into", history)
	if d.Snapshots {
		b.adoptAsSnapshot()
	}
	b.publish()
	b.setMark(d.Name, ddl.MarkAdopted, "1", "NULL", "")
	return step
}

// adoptAsSnapshot lets the first real snapshot delete the adopted members that it lacks.
func (b *dimensionBuilder) adoptAsSnapshot() {
	b.let("adopted_at", b.Dialect.Timestamp(ddl.FirstInstant))
	if b.d.SCD == 2 {
		b.let("adopted_at", b.render("(SELECT max(CASE WHEN is_current THEN valid_from ELSE valid_to END) - INTERVAL '1 MICROSECOND' FROM {next})"))
	}
	b.let("open", choose(b.d.SCD == 2, spec.IsCurrent, "TRUE"))
	b.let("nothing", each(ddl.Logged(b.d), func(*spec.Column) string { return "NULL" })...)
	b.let("no_sequence", when(b.d.Sequence != nil, "NULL")...)
	b.insert(ddl.Log(b.d), "_delivery = 0", "", `
		SELECT {key}, {nothing,} {adopted_at}, 1, 'unreadable', NULL, 0, {no_sequence,} 0 FROM {next} WHERE {open}`)
	b.insert(ddl.Snapshots(b.d), "_delivery = 0", "", "SELECT {adopted_at}, 1, '', 0 WHERE EXISTS (SELECT 1 FROM {next})")
}
