package derived

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// A user's query is never edited. Each name that it reads is defined in a WITH
// around it, and an incremental load narrows those definitions.

// Around gives a query inside definitions of its names. A name for which `rows` gives nothing keeps its own meaning.
func Around(g sql.Gen, e *spec.Expr, rows func(name string) sql.Query) sql.Query {
	var definitions sql.List
	for _, name := range e.Bindings() {
		if q := rows(name.Name); q != "" {
			definitions = append(definitions, sql.Exprf("{1} AS {2}", g.UsersName(name.Written), q.Relation()))
		}
	}
	if len(definitions) == 0 {
		return g.UsersQuery(e)
	}
	return sql.Queryf("WITH\n{1}\nSELECT * FROM {2} AS q", definitions, g.UsersQuery(e).Relation())
}

// query is a source's query over kept sources.
type query struct {
	sql.Gen
	*Progress
	source *spec.Source
}

// rows gives the results that a table needs.
func (q query) rows(extent Extent) sql.Query {
	if !q.computation.IsIncremental || extent.Everything {
		return q.narrowed(nil)
	}
	var group sql.List
	for _, column := range sql.Filter(extent.Groups, func(c *spec.Column) bool { return c.From != nil }) {
		group = append(group, q.Name(column.From.Header))
	}
	if len(group) == 0 {
		return q.changedRows()
	}
	return sql.Select(`
		SELECT * FROM (
		  {all}
		) AS a
		WHERE EXISTS (
		  SELECT 1 FROM (
		    {changed}
		  ) AS c WHERE {c=a.group}
		)`, sql.Args{"all": q.narrowed(nil), "changed": q.changedRows(), "group": group})
}

// narrowed gives the results when some kept tables are replaced by queries for some of their rows.
func (q query) narrowed(some map[*spec.Fact]sql.Query) sql.Query {
	return Around(q.Gen, q.source.Query, func(name string) sql.Query {
		kept := q.computation.Joined[strings.ToLower(name)]
		if kept == nil || some[kept] != "" {
			return some[kept]
		}
		return sql.Queryf("SELECT {1}\nFROM {2}", q.declared(kept), q.Stored(ddl.Fact(kept)))
	})
}

// declared hides Starloom's own columns from the query, except from a source that reads an entity's table as it is.
func (q query) declared(kept *spec.Fact) sql.List {
	return sql.Choose(q.source.ReadsEntity(), sql.List{"*"}, q.Columns(kept.Columns))
}

// changedRows gives, once each, the results that may have changed.
//
// One pass narrows the first relation to the rows that a change touches. Where one of its rows can have many
// results, that would read them all again for each new row of a partner. So there every partner that is not
// left-joined has a pass of its own, for its new rows with the rows that no earlier pass has taken.
func (q query) changedRows() sql.Query {
	relations := q.computation.Relations
	first := relations[0]
	hasMany := slices.ContainsFunc(relations, func(r *spec.Relation) bool { return !r.IsToOne })
	touched, isUntouched := q.rowsOf(first, q.isNew(first)), q.isOld(first)
	var separate []*spec.Relation
	for _, partner := range relations[1:] {
		if hasMany && partner.Kind != spec.LeftJoin {
			separate = append(separate, partner)
			continue
		}
		for _, isTouched := range q.touchedBy(partner) {
			touched, isUntouched = sql.UnionAll(touched, q.rowsOf(first, sql.And(isUntouched, isTouched))), sql.And(isUntouched, sql.Not(isTouched))
		}
	}
	passes := []sql.Query{q.narrowed(map[*spec.Fact]sql.Query{first.Kept: touched})}
	if len(separate) == 0 {
		return passes[0]
	}
	rest := map[*spec.Fact]sql.Query{first.Kept: q.rowsOf(first, isUntouched)}
	for _, partner := range separate {
		rest[partner.Kept] = q.rowsOf(partner, sql.And(q.hasChanged(partner), q.isNew(partner)))
		passes = append(passes, q.narrowed(rest))
		rest[partner.Kept] = q.rowsOf(partner, q.isOld(partner))
	}
	return sql.UnionAll(sql.Each(passes, func(pass sql.Query) sql.Query { return sql.Queryf("SELECT * FROM {1} AS changed", pass.Relation()) })...)
}

// touchedBy gives conditions, one of which holds for each row of the first relation whose results a partner has changed.
func (q query) touchedBy(partner *spec.Relation) []sql.Cond {
	changed := q.hasChanged(partner)
	if partner.Path == nil {
		return []sql.Cond{changed}
	}
	hasNewMatch := q.reaches(partner, sql.And(changed, q.isNew(partner)))
	if !partner.MayUnmatch() {
		return []sql.Cond{hasNewMatch}
	}
	// Nothing records whose match was undone, so every row without one is read again.
	// Those rows can be found only if the join is nothing but equalities with one other relation.
	if len(partner.On) == 0 || !partner.IsExact {
		return []sql.Cond{changed}
	}
	other := partner.On[0].Other.Relation
	lacksMatch := sql.And(changed, sql.Not(sql.Exists(sql.Queryf("SELECT 1 FROM {1}\nWHERE {2}", q.aliased(partner), q.equal(partner.On)))))
	switch {
	case slices.ContainsFunc(partner.On, func(e spec.Equality) bool { return e.Other.Relation != other }):
	case other == q.computation.Relations[0]:
		return []sql.Cond{hasNewMatch, lacksMatch}
	case other.Path != nil:
		return []sql.Cond{hasNewMatch, q.reaches(other, lacksMatch)}
	}
	return []sql.Cond{changed}
}

// reaches holds for a row of the first relation to which the partner's path leads from a row that meets the condition.
func (q query) reaches(partner *spec.Relation, condition sql.Cond) sql.Cond {
	last := len(partner.Path) - 1
	joins := sql.Each(partner.Path[:last], func(step []spec.Equality) sql.Clause {
		return sql.Clausef("JOIN {1} ON {2}", q.aliased(step[0].Other.Relation), q.equal(step))
	})
	return sql.Exists(sql.Queryf("SELECT 1 FROM {1}\n{2}\nWHERE {3}", q.aliased(partner), sql.Clauses(joins...), sql.And(condition, q.equal(partner.Path[last]))))
}

func (q query) rowsOf(r *spec.Relation, where sql.Cond) sql.Query {
	return sql.Queryf("SELECT {1}\nFROM {2}\nWHERE {3}", q.declared(r.Kept), q.aliased(r), where)
}

func (q query) alias(r *spec.Relation) sql.Alias {
	return sql.Alias(fmt.Sprint("r", slices.Index(q.computation.Relations, r)))
}

func (q query) aliased(r *spec.Relation) sql.Relation {
	return sql.Relationf("{1} AS {2}", q.Stored(ddl.Fact(r.Kept)), q.alias(r))
}

func (q query) equal(equalities []spec.Equality) sql.Cond {
	column := func(c spec.RelationColumn) sql.Expr { return q.Name(c.Column.Name).Of(q.alias(c.Relation)) }
	return sql.And(sql.Each(equalities, func(e spec.Equality) sql.Cond { return sql.Condf("{1} = {2}", column(e.Own), column(e.Other)) })...)
}

func (q query) progressOf(r *spec.Relation) followed {
	return q.followed[slices.Index(q.computation.Follows, &r.Kept.Table)]
}

func (q query) delivery(r *spec.Relation) sql.Expr { return sql.Expr("_delivery").Of(q.alias(r)) }

// lastRead is the last of a relation's deliveries that need not be read again.
func (q query) lastRead(r *spec.Relation) sql.Expr {
	return sql.Exprf("CASE WHEN {1} THEN -1 ELSE {2} END", q.Whole, q.progressOf(r).seen)
}

func (q query) isNew(r *spec.Relation) sql.Cond {
	return sql.Condf("{1} > {2}", q.delivery(r), q.lastRead(r))
}

func (q query) isOld(r *spec.Relation) sql.Cond {
	return sql.Condf("{1} <= {2}", q.delivery(r), q.lastRead(r))
}

// hasChanged is settled before the statement runs, so the engine drops what it guards.
func (q query) hasChanged(r *spec.Relation) sql.Cond {
	return sql.Condf("{1} < {2}", q.lastRead(r), q.progressOf(r).latest)
}
