package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// A user's query is never edited. Each name that it reads is defined in a WITH
// around it, and an incremental load narrows those definitions.

// around gives a query inside definitions of its names. A name for which `rows` gives nothing keeps its own meaning.
func (c *compiler) around(query *spec.Expr, rows func(name string) string) string {
	var definitions []string
	for _, name := range query.Bindings() {
		if sql := rows(name.Name); sql != "" {
			definitions = append(definitions, name.Written+" AS "+nested(sql))
		}
	}
	text := choose(c.options.Redacted, query.Shown, query.SQL)
	if len(definitions) == 0 {
		return text
	}
	return "WITH " + strings.Join(definitions, ",\n") + "\nSELECT * FROM " + nested(text) + " AS q"
}

func nested(sql string) string { return "(\n  " + sqltext.Indent(sql, "  ") + "\n)" }

// joinedQuery is a source's query over kept sources. Its SQL reads $whole, and for each followed table $seen_n and $latest_n.
type joinedQuery struct {
	*compiler
	*spec.Computation
	source *spec.Source
}

// allRows gives every result.
func (q joinedQuery) allRows() string { return q.narrowed(nil) }

// narrowed gives the results when some kept tables are replaced by queries for some of their rows.
func (q joinedQuery) narrowed(some map[*spec.Fact]string) string {
	return q.around(q.source.Query, func(name string) string {
		kept := q.Joined[strings.ToLower(name)]
		if kept == nil || some[kept] != "" {
			return some[kept]
		}
		return "SELECT " + q.declared(kept) + "\nFROM " + q.TableName(ddl.Fact(kept))
	})
}

// declared hides Starloom's own columns from the query, except from a source that reads an entity's table as it is.
func (q joinedQuery) declared(kept *spec.Fact) string {
	return choose(q.source.ReadsEntity(), "*", strings.Join(q.quoted(kept.Columns), ", "))
}

// changedRows gives, once each, the results that may have changed.
//
// One pass narrows the first relation to the rows that a change touches. Where one of its rows can have many
// results, that would read them all again for each new row of a partner. So there every partner that is not
// left-joined has a pass of its own, for its new rows with the rows that no earlier pass has taken.
func (q joinedQuery) changedRows() string {
	first := q.Relations[0]
	hasMany := slices.ContainsFunc(q.Relations, func(r *spec.Relation) bool { return !r.IsToOne })
	touched, untouched := []string{q.rowsOf(first, q.isNew(first))}, []string{q.isOld(first)}
	var separate []*spec.Relation
	for _, partner := range q.Relations[1:] {
		if hasMany && partner.Kind != spec.LeftJoin {
			separate = append(separate, partner)
			continue
		}
		for _, condition := range q.touchedBy(partner) {
			touched = append(touched, q.rowsOf(first, append(slices.Clone(untouched), condition)...))
			untouched = append(untouched, "NOT ("+condition+")")
		}
	}
	passes := []string{q.narrowed(map[*spec.Fact]string{first.Kept: strings.Join(touched, "\nUNION ALL\n")})}
	if len(separate) == 0 {
		return passes[0]
	}
	rest := map[*spec.Fact]string{first.Kept: q.rowsOf(first, untouched...)}
	for _, partner := range separate {
		rest[partner.Kept] = q.rowsOf(partner, q.hasChanged(partner), q.isNew(partner))
		passes = append(passes, q.narrowed(rest))
		rest[partner.Kept] = q.rowsOf(partner, q.isOld(partner))
	}
	return strings.Join(each(passes, func(pass string) string { return "SELECT * FROM " + nested(pass) + " AS changed" }), "\nUNION ALL\n")
}

// touchedBy gives conditions, one of which holds for each row of the first relation whose results a partner has changed.
func (q joinedQuery) touchedBy(partner *spec.Relation) []string {
	changed := q.hasChanged(partner)
	if partner.Path == nil {
		return []string{changed}
	}
	hasNewMatch := q.reaches(partner, changed+" AND "+q.isNew(partner))
	if !partner.MayUnmatch() {
		return []string{hasNewMatch}
	}
	// Nothing records whose match was undone, so every row without one is read again.
	// Those rows can be found only if the join is nothing but equalities with one other relation.
	if len(partner.On) == 0 || !partner.IsExact {
		return []string{changed}
	}
	other := partner.On[0].Other.Relation
	lacksMatch := changed + " AND NOT EXISTS " + nested("SELECT 1 FROM "+q.aliased(partner)+"\nWHERE "+q.equalities(partner.On))
	switch {
	case slices.ContainsFunc(partner.On, func(e spec.Equality) bool { return e.Other.Relation != other }):
	case other == q.Relations[0]:
		return []string{hasNewMatch, lacksMatch}
	case other.Path != nil:
		return []string{hasNewMatch, q.reaches(other, lacksMatch)}
	}
	return []string{changed}
}

// reaches holds for a row of the first relation to which the partner's path leads from a row that meets the condition.
func (q joinedQuery) reaches(partner *spec.Relation, condition string) string {
	from, last := q.aliased(partner), len(partner.Path)-1
	for _, step := range partner.Path[:last] {
		from += "\nJOIN " + q.aliased(step[0].Other.Relation) + " ON " + q.equalities(step)
	}
	return "EXISTS " + nested("SELECT 1 FROM "+from+"\nWHERE "+condition+"\n  AND "+q.equalities(partner.Path[last]))
}

func (q joinedQuery) rowsOf(r *spec.Relation, conditions ...string) string {
	return "SELECT " + q.declared(r.Kept) + "\nFROM " + q.aliased(r) + "\nWHERE " + sqltext.Indent(strings.Join(conditions, "\nAND "), "  ")
}

func (q joinedQuery) alias(r *spec.Relation) string {
	return fmt.Sprint("r", slices.Index(q.Relations, r))
}

func (q joinedQuery) aliased(r *spec.Relation) string {
	return q.TableName(ddl.Fact(r.Kept)) + " AS " + q.alias(r)
}

func (q joinedQuery) equalities(all []spec.Equality) string {
	column := func(c spec.RelationColumn) string { return q.alias(c.Relation) + "." + q.Dialect.Quote(c.Column.Name) }
	return strings.Join(each(all, func(e spec.Equality) string { return column(e.Own) + " = " + column(e.Other) }), " AND ")
}

// markOf is the n of a relation's $seen_n and $latest_n.
func (q joinedQuery) markOf(r *spec.Relation) int { return slices.Index(q.Follows, &r.Kept.Table) }

func (q joinedQuery) seen(r *spec.Relation) string {
	return fmt.Sprintf("CASE WHEN $whole THEN -1 ELSE $seen_%d END", q.markOf(r))
}

func (q joinedQuery) isNew(r *spec.Relation) string { return q.alias(r) + "._delivery > " + q.seen(r) }
func (q joinedQuery) isOld(r *spec.Relation) string { return q.alias(r) + "._delivery <= " + q.seen(r) }

// hasChanged is settled when the statement is planned, so the engine drops what it guards.
func (q joinedQuery) hasChanged(r *spec.Relation) string {
	return fmt.Sprintf("%s < $latest_%d", q.seen(r), q.markOf(r))
}

// waitingProbes gives two queries that set $waiting, the number of the first relation's rows that find no partner on
// an inner join's equalities, and $first_waiting, the earliest of their deliveries. `before` is SQL for the last run's
// $first_waiting. Earlier rows stay matched unless a partner with partners of its own is corrected, so they are skipped.
func (q joinedQuery) waitingProbes(before string) (bound, count string) {
	awaited := q.Awaited()
	delivery, from := q.alias(q.Relations[0])+"._delivery", "FROM "+q.aliased(q.Relations[0])
	var unmatched []string
	for _, r := range awaited {
		from += "\nLEFT JOIN " + q.aliased(r) + " ON " + q.equalities(r.On)
		unmatched = append(unmatched, when(r.Kind == spec.InnerJoin, q.alias(r)+"._delivery IS NULL")...)
	}
	bounds := []string{"SELECT " + before + " AS _delivery"}
	for _, r := range awaited[:len(awaited)-1] {
		bounds = append(bounds, fmt.Sprintf("SELECT %s\n%s\nWHERE $seen_%d BETWEEN 0 AND $latest_%[3]d - 1 AND %s._delivery > $seen_%[3]d",
			delivery, from, q.markOf(r), q.alias(r)))
	}
	return "SELECT coalesce(min(_delivery), 0) AS waited_from FROM " + nested(strings.Join(bounds, "\nUNION ALL\n")) + " AS bounds",
		fmt.Sprintf("SELECT count(*) AS waiting, coalesce(min(%s), $latest_0 + 1) AS first_waiting\n%s\nWHERE ($seen_0 < 0 OR $whole OR %[1]s >= $waited_from)\n  AND %[3]s",
			delivery, from, anyOf(unmatched))
}
