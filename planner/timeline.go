package planner

import (
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// rebuild works out, from {observations} alone, every row that the members in
// {touched} should have, and then what must be written. Nothing here depends
// on the order in which observations came, which is why the warehouse does not.
func (b *dimensionBuilder) rebuild() {
	b.probeCounters(b.d)
	b.work("old", "", `
		SELECT * FROM {dimension} AS d
		WHERE {is_member} AND EXISTS (SELECT 1 FROM {touched} AS k WHERE {k=d.key})`)
	if b.d.Adopt != nil {
		b.includeAdopted()
	}
	b.let("member", b.Dialect.Hash(b.scope["key"]))
	b.add(Probe, "A first load often has one row for each member, and so no history to sort", `
		SELECT $last_key = 0 AND count(*) = count(DISTINCT {member}) AS singles
		FROM (
		  {observations}
		) AS observed
		WHERE $last_key = 0`)
	b.let("not_inferred", when(b.d.HasInferred(), "FALSE AS "+spec.IsInferred)...)
	if b.d.SCD == 1 {
		b.latestRows()
	} else {
		b.only("!singles", b.versions)
		b.only("singles", b.onlyVersions)
		b.keyVersions()
		b.release("sorted")
	}
	b.completeRows()
	b.findDifferences()
}

func (b *builder) probeCounters(d *spec.Dimension) {
	local := scope{
		"dimension": {b.TableName(ddl.Dimension(d))}, "sk": {b.Dialect.Quote(d.SurrogateKey)},
		"marks":  b.scope["marks"],
		"change": {b.markAmong(d.Name, ddl.MarkChange, "reached")}, "removed": {b.markAmong(d.Name, ddl.MarkLastKey, "reached")},
	}
	b.addSQL(Probe, "", local.render(`
		SELECT
		  coalesce({change}, 0) + 1 AS next_change,
		  greatest(coalesce({removed}, 0), coalesce(max(highest), 0)) AS last_key
		FROM (SELECT max({sk}) AS highest FROM {dimension}) AS stored
		LEFT JOIN {marks} ON TRUE`))
}

func (b *dimensionBuilder) includeAdopted() {
	b.let("adopted", b.TableName(ddl.Adopted(b.d)))
	b.let("no_sequence")
	if b.d.Sequence != nil {
		b.let("no_sequence", b.null(b.d.Sequence.Type))
	}
	b.let("observations", b.render(`
		SELECT {columns}, _effective_at, _deleted, {sequence,} _delivery, FALSE AS _pinned
		FROM (
		  {observations}
		) AS fed
		UNION ALL
		SELECT {columns}, _effective_at, _deleted, {no_sequence,} 0, TRUE
		FROM {adopted} AS a
		WHERE EXISTS (SELECT 1 FROM {touched} AS k WHERE {k=a.key})`))
}

// latestRows makes {next} for a type 1 dimension.
func (b *dimensionBuilder) latestRows() {
	b.let("latest_first", b.render("_effective_at DESC, {by_sequence,} _delivery DESC"))
	b.let("deleted", when(b.d.CanDelete(), b.render("first_value(_deleted) OVER (PARTITION BY {key} ORDER BY {latest_first}) AS is_deleted"))...)
	firstFirst := b.render("_deleted, _effective_at, " + choose(b.isTimedBySequence(), "_sequence,", "{by_sequence,}") + " _delivery DESC")
	b.let("values", b.latestValues("", firstFirst)...)
	b.let("new_key", b.render("CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY o.{sk} NULLS FIRST, {n.key})"))
	if c := b.d.Generated(); c != nil && c.Calendar != nil {
		b.let("new_key", b.render("CAST(year(n.{key}) * 10000 + month(n.{key}) * 100 + day(n.{key}) AS BIGINT)"))
	}
	b.let("standing", "observed")
	if b.d.DeletedWhen != nil && b.d.EffectiveAt != nil && !b.d.Snapshots {
		// A row that a delete outranks at the same moment never held, so it leaves no values behind.
		b.let("standing", b.render(`
			(
			  SELECT * FROM observed
			  QUALIFY $singles OR row_number() OVER (PARTITION BY {key}, _effective_at ORDER BY {by_sequence,} _delivery DESC) = 1
			) AS standing`))
	}
	b.work("next", "One row per member, with its latest values", `
		WITH observed AS (
		  {observations}
		), latest AS (
		  SELECT {key}, {values,} {deleted,} _deleted
		  FROM {standing}
		  QUALIFY $singles OR row_number() OVER (PARTITION BY {key} ORDER BY _deleted, {latest_first}) = 1
		)
		SELECT {not_inferred,} n.*,
		  coalesce(o.{sk}, {new_key}) AS {sk}
		FROM latest AS n
		LEFT JOIN {old} AS o ON {o=n.key}
		WHERE NOT n._deleted`)
}

// latestValues gives the attributes, with each overwritten one at its latest value and each type 0 one at its first.
func (b *dimensionBuilder) latestValues(latestFirst, firstFirst string) []string {
	return each(b.d.NonKey(), func(c *spec.Column) string {
		name, order := b.Dialect.Quote(c.Name), map[spec.History]string{spec.Overwritten: choose(b.d.SCD == 2, latestFirst, ""), spec.First: firstFirst}[c.History]
		if order == "" {
			return name
		}
		return "first_value(" + name + ") OVER (" + b.render("PARTITION BY {key} ORDER BY "+order) + ") AS " + name
	})
}

// linkRange is the event times to which a version is the nearest. `beside` gives the start of its neighbour, by lag or lead.
func (b *builder) linkRange(start string, beside func(way string) string) []string {
	return []string{
		"CASE WHEN " + beside("lag") + " IS NULL\n  THEN " + b.Dialect.Timestamp(ddl.FirstInstant) + " ELSE " + start + " END AS _link_from",
		"coalesce(" + beside("lead") + "\n  - INTERVAL '1 MICROSECOND', " + b.Dialect.Timestamp(ddl.LastInstant) + ") AS _link_to",
	}
}

func adjacentStart(way string) string { return way + "(valid_from) OVER w" }

func (b *dimensionBuilder) versions() {
	differs := when(b.d.Adopt != nil, "_pinned")
	for _, column := range b.d.NonKey() {
		if name := b.Dialect.Quote(column.Name); column.History == spec.Tracked {
			differs = append(differs, name+" IS DISTINCT FROM lag("+name+") OVER w")
		}
	}
	b.let("differs", anyOf(differs))
	b.let("values", b.latestValues("_deleted, _effective_at DESC", "_deleted, _effective_at")...)
	b.let("link_range", b.linkRange("_effective_at", func(way string) string {
		// No delete follows a delete, so stepping over one saves sorting again without them.
		return fmt.Sprintf("CASE WHEN %[1]s(_deleted) OVER w THEN %[1]s(_effective_at, 2) OVER w ELSE %[1]s(_effective_at) OVER w END", way)
	})...)
	b.let("pinned", when(b.d.Adopt != nil, b.render("max(_pinned) OVER (PARTITION BY {key}, _effective_at) AS _pinned"))...)
	b.work("sorted", "A version opens where a member appears or a tracked value changes", `
		WITH observed AS (
		  {observations}
		), winners AS (
		  SELECT {columns}, {pinned,} _effective_at, _deleted
		  FROM observed
		  QUALIFY {is_lone} row_number() OVER (PARTITION BY {key}, _effective_at ORDER BY {by_sequence,} _delivery DESC) = 1
		), marked AS (
		  SELECT {key},
		    {values,}
		    _effective_at, _deleted,
		    _deleted IS DISTINCT FROM lag(_deleted) OVER w OR NOT _deleted AND {differs} AS _opens
		  FROM winners
		  WINDOW w AS (PARTITION BY {key} ORDER BY _effective_at)
		), spans AS (
		  SELECT *, lead(_effective_at) OVER w AS _end,
		    {link_range}
		  FROM marked
		  WHERE _opens
		  WINDOW w AS (PARTITION BY {key} ORDER BY _effective_at)
		)
		SELECT {columns},
		  _effective_at AS valid_from, coalesce(_end, {open_end}) AS valid_to, _end IS NULL AS is_current, _link_from, _link_to
		FROM spans
		WHERE NOT _deleted`)
	b.alias("versions", "", "SELECT * FROM {sorted}")
}

// onlyVersions is versions where no member has two observations.
func (b *dimensionBuilder) onlyVersions() {
	b.alias("versions", "", `
		SELECT {columns},
		  _effective_at AS valid_from, {open_end} AS valid_to, TRUE AS is_current, {first_instant} AS _link_from, {last_instant} AS _link_to
		FROM (
		  {observations}
		) AS observed
		WHERE NOT _deleted`)
}

// keyVersions makes {next}. It sorts old and new starts together, as a join on
// ranges would be quadratic in a member's versions.
func (b *dimensionBuilder) keyVersions() {
	b.let("old_start", "o.valid_from")
	b.let("first_version")
	if b.d.HasInferred() {
		b.let("old_start", "CASE WHEN o.is_inferred THEN v.valid_from ELSE o.valid_from END")
		b.let("first_version", b.render("LEFT JOIN {versions} AS v ON {v=o.key} AND v._link_from = {first_instant}"))
	}
	b.work("next", "A version takes the key of the earliest old one that starts inside it", `
		WITH starts AS (
		  SELECT {o.key}, {old_start} AS _at, CAST(NULL AS TIMESTAMP) AS _end, o.{sk}
		  FROM {old} AS o
		  {first_version}
		  UNION ALL
		  SELECT {key}, valid_from, valid_to, NULL FROM {versions} AS v
		  WHERE EXISTS (SELECT 1 FROM {old} AS o WHERE {o=v.key})
		), placed AS (
		  SELECT {key}, {sk}, _at,
		    max(CASE WHEN _end IS NOT NULL THEN _at END) OVER w AS _start, max(_end) OVER w AS _until
		  FROM starts
		  WINDOW w AS (PARTITION BY {key} ORDER BY _at, _end NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
		), heirs AS (
		  SELECT {key}, _start, min_by({sk}, _at) AS {sk}
		  FROM placed
		  WHERE {sk} IS NOT NULL AND _at < _until
		  GROUP BY {key}, _start
		)
		SELECT {not_inferred,} v.*,
		  coalesce(h.{sk}, CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY h.{sk} NULLS FIRST, {v.key}, v.valid_from)) AS {sk}
		FROM {versions} AS v
		LEFT JOIN heirs AS h ON {h=v.key} AND h._start = v.valid_from`)
}

// described lists the columns of a dimension that say something about a member.
func (b *dimensionBuilder) described() []string {
	return slices.DeleteFunc(b.columnsOf(ddl.Dimension(b.d)), func(name string) bool {
		return slices.Contains([]string{b.Dialect.Quote(b.d.SurrogateKey), "_retired", "_loaded_at", "_updated_at"}, name)
	})
}
