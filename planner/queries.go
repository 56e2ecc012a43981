package planner

import (
	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/planner/internal/derived"
	"starloom/planner/internal/dimension"
	"starloom/planner/internal/erased"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// These give other commands the SQL by which plans define some things, so that the two cannot disagree.

// LastHeard is a query for when a source last brought something new or, if it never has, when it was first read.
func LastHeard(p *spec.Project, at ddl.Location, s *spec.Source) string {
	return string(lastHeard(sql.Gen{Location: at}, p, s))
}

// WaitingRows is SQL for how many of a joined source's rows wait for a partner.
func WaitingRows(at ddl.Location, table *spec.Table) string {
	return string(derived.WaitingRows(sql.Gen{Location: at}, table))
}

// WaitingMembers is a query for how many rows of a dimension wait for one of its own lookups.
func WaitingMembers(at ddl.Location, l *spec.Lookup) string {
	g := sql.Gen{Location: at}
	return string(sql.Queryf("SELECT count(*) FROM {1} WHERE {2}", g.Stored(ddl.Dimension(l.Owner)), dimension.IsWaiting(g, l)))
}

// MemberText is SQL for a business key, whose parts are SQL too, as the ledger of erasures spells it.
func MemberText(d dialect.Dialect, parts []string) string {
	return string(erased.KeyText(sql.Gen{Dialect: d}, sql.Each(parts, func(part string) sql.Expr { return sql.Expr(part) })))
}

// RowsOfMember is a query for how many of a subject's rows have one member's key, which is given as MemberText. The subject must have no Route.
func RowsOfMember(p *spec.Project, at ddl.Location, subject spec.Subject, member string) string {
	return string(erased.CountRows(sql.Gen{Location: at}, p, subject, sql.Expr(member)))
}

// RouteChanges is a query for how many keys an erasure's routes would now gain or release.
func RouteChanges(p *spec.Project, at ddl.Location, e *spec.Erasure) string {
	g := sql.Gen{Location: at}
	changes := sql.Each(e.Routes, func(r *spec.Route) sql.Query {
		return sql.Queryf("SELECT row_key FROM {1} AS changed", erased.RouteChanges(g, p, r).Relation())
	})
	return at.Dialect.Respell(string(sql.Queryf("SELECT count(*) FROM {1} AS changes", sql.UnionAll(changes...).Relation())))
}
