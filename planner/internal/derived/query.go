package derived

import (
	"cmp"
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

// query is a source's query over the model's own sources and tables.
type query struct {
	sql.Gen
	*Progress
}

func (q query) rows(s sql.Step) sql.Query {
	if source := q.task.Table.Source; source.Query == nil {
		return cmp.Or(q.watched.liveRows(source.Table[len(source.Table)-1]), sql.Queryf("SELECT * FROM {1}", q.Outside(source.Table)))
	}
	q.waiting = q.countWaiting(s)
	if q.tracing == nil || q.needsEveryRow() {
		return q.narrowed(nil)
	}
	return q.changedRows(s)
}

// narrowed gives the results when some kept tables are replaced by queries for some of their rows.
func (q query) narrowed(some map[*spec.Fact]sql.Query) sql.Query {
	return Around(q.Gen, q.task.Table.Source.Query, func(name string) sql.Query {
		kept := q.computation.Joined[strings.ToLower(name)]
		if kept == nil {
			return q.watched.liveRows(name)
		}
		return cmp.Or(some[kept], sql.Queryf("SELECT {1}\nFROM {2}", q.declared(kept), q.Stored(ddl.Fact(kept))))
	})
}

// declared hides Starloom's own columns from the query, except from a source that reads an entity's table as it is.
func (q query) declared(kept *spec.Fact) sql.List {
	return sql.Choose(q.task.Table.Source.ReadsEntity(), sql.List{"*"}, q.Columns(kept.Columns))
}

// foundUntraceable holds where a change may take results away, and nothing leads from it to the table's key.
// A row that is appended to a left-joined relation is such a change, as it ends the result that lacked it.
func (q query) foundUntraceable() []sql.Cond {
	hasNoGroup := len(q.tracing.Group) == 0
	found := []sql.Cond{q.progressOf(q.tracing.Anchor.Kept).foundRevisions().If(hasNoGroup)}
	for _, partner := range q.tracing.Partners {
		f := q.progressOf(partner.Kept)
		found = append(found,
			f.foundRevisions().If(hasNoGroup || partner.KeyPath == nil),
			f.foundAppends().If(partner.Kind == spec.LeftJoin && !q.coversAppends(partner)))
	}
	return found
}

// coversAppends reports whether the groups that a partner's new rows join are read again. An inner join that gives
// an anchor's row many results is spared that, or all of them would be read again for each one that is added.
func (q query) coversAppends(partner spec.Partner) bool {
	return len(q.tracing.Group) > 0 && partner.Path != nil && (partner.Kind == spec.LeftJoin || partner.IsToOne)
}

// changedRows gives, once each, the results that may have changed.
//
// One pass narrows the anchor to its new rows and those of the covered groups. Each partner whose new rows
// are not covered has a pass of its own, for these with the rows that no earlier pass has taken.
func (q query) changedRows(s sql.Step) sql.Query {
	anchor := q.tracing.Anchor
	touched, isUntouched := q.rowsOf(anchor, q.isAppended(anchor)), sql.Not(q.isAppended(anchor))
	if own, kept := sharedColumns(q.Gen, q.tracing.Group); len(own) > 0 {
		groups := q.cover(s, own, q.touchedGroups(renamed(q.alias(anchor), kept, own)))
		isInGroup := sql.And(sql.Each(q.tracing.Group, func(key spec.SharedKey) sql.Cond {
			return sql.Condf("{k.1} = {2}", q.Name(key.Own.Name), q.Name(key.Kept.Name).Of(q.alias(anchor)))
		})...)
		isCovered := sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS k WHERE {2}", groups, isInGroup))
		touched = sql.UnionAll(touched, q.rowsOf(anchor, sql.And(sql.Not(q.Whole.IsTrue()), isUntouched, isCovered)))
		isUntouched = sql.And(isUntouched, sql.Not(isCovered))
	}
	passes := []sql.Query{q.narrowed(map[*spec.Fact]sql.Query{anchor.Kept: touched})}
	rest := map[*spec.Fact]sql.Query{anchor.Kept: q.rowsOf(anchor, isUntouched)}
	for _, partner := range q.tracing.Partners {
		if partner.Kind == spec.LeftJoin || q.coversAppends(partner) {
			continue
		}
		rest[partner.Kept] = q.rowsOf(partner.Relation, sql.And(q.progressOf(partner.Kept).hasAppends(), q.isAppended(partner.Relation)))
		passes = append(passes, q.narrowed(rest))
		rest[partner.Kept] = q.rowsOf(partner.Relation, sql.Not(q.isAppended(partner.Relation)))
	}
	if len(passes) == 1 {
		return passes[0]
	}
	return sql.UnionAll(sql.Each(passes, func(pass sql.Query) sql.Query { return sql.Queryf("SELECT * FROM {1} AS changed", pass.Relation()) })...)
}

// touchedGroups selects the group of each row of the anchor that was revised, or that a partner's change leads to.
//
// A path runs through the rows that are stored now. If one of those has changed as well, the path
// may miss a result that there was, but then that row's own, shorter path finds it.
func (q query) touchedGroups(group sql.List) sql.Query {
	anchor := q.tracing.Anchor
	touched := []sql.Query{sql.Queryf("SELECT {1} FROM {2} AS {3}", group, q.progressOf(anchor.Kept).revisedKeys().Relation(), q.alias(anchor))}
	reach := func(start *spec.Relation, rows sql.Query, path [][]spec.Equality) {
		last := len(path) - 1
		joins := sql.Each(path[:last], func(step []spec.Equality) sql.Clause {
			return sql.Clausef("JOIN {1} ON {2}", q.aliased(step[0].Other.Relation), q.equal(step))
		})
		touched = append(touched, sql.Queryf("SELECT {1} FROM {2}\nWHERE {3}", group, q.aliased(anchor), sql.Exists(
			sql.Queryf("SELECT 1 FROM {1} AS {2}\n{3}\nWHERE {4}", rows.Relation(), q.alias(start), sql.Clauses(joins...), q.equal(path[last])))))
	}
	for _, partner := range q.tracing.Partners {
		f := q.progressOf(partner.Kept)
		if partner.KeyPath != nil {
			reach(partner.Relation, f.revisedKeys(), partner.KeyPath)
		}
		if q.coversAppends(partner) {
			reach(partner.Relation, f.appendedRows(), partner.Path)
		}
	}
	return sql.UnionAll(touched...)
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

func (q query) isAppended(r *spec.Relation) sql.Cond {
	return q.progressOf(r.Kept).isAppended(q.alias(r))
}
