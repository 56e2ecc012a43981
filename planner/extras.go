package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// completeRows adds to {next} the columns that the log does not hold.
func (b *dimensionBuilder) completeRows() {
	if len(b.d.Extras) == 0 {
		return
	}
	var values, joins []string
	for i, c := range b.d.Extras {
		name := b.Dialect.Quote(c.Name)
		switch c.History {
		case spec.Current:
			values = append(values, b.render("first_value(f.{of}) OVER (PARTITION BY {f.key} ORDER BY f.valid_from DESC) AS {extra}", "of", b.Dialect.Quote(c.Of.Name), "extra", name))
		case spec.Previous:
			values, joins = append(values, fmt.Sprintf("p%d._was AS %s", i, name)), append(joins, b.joinPrevious(c, fmt.Sprint("p", i)))
		case spec.Durable:
			values = append(values, b.render("coalesce(k._was, min(f.{sk}) OVER (PARTITION BY {f.key})) AS {extra}", "extra", name))
			joins = append(joins, b.render("LEFT JOIN (SELECT {key}, min({extra}) AS _was FROM {old} GROUP BY {key}) AS k ON {k=f.key}"))
		default:
		}
	}
	for _, l := range each(b.d.Outriggers, b.link) {
		values, joins = append(values, l.values()...), append(joins, l.joinSQL(bySorting, l.memberIn(b.scope["next"][0])))
	}
	b.let("values", values...)
	b.let("joins", strings.Join(joins, "\n"))
	b.let("ruled", withReserved(b.scope["next"][0], each(b.d.Outriggers, b.link)...))
	b.work("completed", "", `
		SELECT f.*,
		  {values}
		FROM {ruled} AS f
		{joins}`)
	b.let("next", b.scope["completed"]...)
}

// joinPrevious attaches, as _was, the value that a column had before it took the row's.
func (b *dimensionBuilder) joinPrevious(c *spec.Column, alias string) string {
	b.let("of", b.Dialect.Quote(c.Of.Name))
	b.let("alias", alias)
	if b.d.SCD == 2 {
		return b.render(`
			LEFT JOIN (
			  SELECT {key}, valid_from, first_value(_previous) OVER (PARTITION BY {key}, _start ORDER BY valid_from) AS _was
			  FROM (
			    SELECT *, max(CASE WHEN {of} IS DISTINCT FROM _previous THEN valid_from END)
			      OVER (PARTITION BY {key} ORDER BY valid_from ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _start
			    FROM (SELECT {key}, valid_from, {of}, lag({of}) OVER (PARTITION BY {key} ORDER BY valid_from) AS _previous FROM {next}) AS paired
			  ) AS runs
			) AS {alias} ON `) + " " + scope{"key": b.scope["key"]}.render("{"+alias+"=f.key} AND "+alias+".valid_from = f.valid_from")
	}
	if b.scope["observations"] == nil {
		b.let("observations", b.render("SELECT *, {first_instant} AS _effective_at, FALSE AS _deleted, 0 AS _delivery, 0 AS _sequence FROM {next}"))
	}
	b.let("moment", append([]string{"_effective_at"}, when(b.isTimedBySequence(), "_sequence")...)...)
	return b.render(`
		LEFT JOIN (
		  SELECT {o.key}, o.{of} AS _was
		  FROM (
		    SELECT * FROM (
		      {observations}
		    ) AS observed
		    QUALIFY row_number() OVER (PARTITION BY {key}, {moment} ORDER BY {by_sequence,} _delivery DESC) = 1
		  ) AS o
		  JOIN {next} AS n ON {n=o.key}
		  WHERE NOT o._deleted AND o.{of} IS DISTINCT FROM n.{of}
		  QUALIFY row_number() OVER (PARTITION BY {o.key} ORDER BY o._effective_at DESC, {by_sequence,} o._delivery DESC) = 1
		) AS {alias} ON `) + " " + scope{"key": b.scope["key"]}.render("{"+alias+"=f.key}")
}

// planOutrigger links again the dimension's rows for which its own lookup may now answer differently.
func (b *dimensionBuilder) planOutrigger(l link) {
	step := b.begin("repair."+l.Name, "Link again the rows that changes to "+l.Dimension.Name+" may have made wrong")
	b.awaitDimension(step, l.Dimension)
	b.addSQL(Probe, "", l.markProbe())
	b.conditions = []string{"behind"}
	b.probeCounters(b.d)
	b.work("suspect", "", l.unpassedChanges())
	b.let("fk", l.fk())
	b.let("concerns", l.concerns())
	b.work("old", "", `
		SELECT * FROM {dimension} AS f
		WHERE {is_member} AND ($relink_all OR {fk} = -1 OR EXISTS (SELECT 1 FROM {suspect} AS m WHERE {concerns}))`)
	b.let("kept", slices.DeleteFunc(b.columnsOf(ddl.Dimension(b.d)), func(name string) bool { return slices.Contains(l.outputs(), name) })...)
	b.let("values", l.values()...)
	b.let("join", l.joinSQL(bySorting, l.memberIn(b.scope["old"][0])))
	b.let("ruled", withReserved(b.scope["old"][0], l))
	b.work("next", "", `
		SELECT {f.kept},
		  {values}
		FROM {ruled} AS f
		{join}`)
	b.findDifferences()
	b.add(Measure, "", `
		SELECT count(CASE WHEN o.{fk} = -1 AND n.{fk} <> -1 THEN 1 END) AS reconciled_rows, count(CASE WHEN o.{fk} <> -1 THEN 1 END) AS rekeyed_rows
		FROM {pairs}`)
	b.publish()
	b.setMark(b.d.Name, ddl.LookupMark(l.Name), "$last_change", b.Dialect.Text(l.rules()), "")
}

// waitingMembers holds for a dimension's row that one of some lookups cannot answer yet.
func waitingMembers(links []link) string {
	owner := links[0].Owner
	return links[0].isMember(owner, "") + choose(owner.HasInferred(), " AND NOT "+spec.IsInferred, "") + " AND " + anyOf(each(links, func(l link) string { return l.late("") }))
}

// WaitingMembers is a query for how many rows of a dimension wait for its lookup.
func WaitingMembers(at ddl.Location, l *spec.Lookup) string {
	c := &compiler{Location: at}
	return "SELECT count(*) FROM " + at.TableName(ddl.Dimension(l.Owner)) + " WHERE " + waitingMembers([]link{c.link(l)})
}
