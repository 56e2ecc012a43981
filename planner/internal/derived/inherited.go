package derived

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
)

// A dimension may have gathered history before its source was the whole truth: from another source, or from a query in
// format 2, which kept whatever it had once been given. The source may not be able to say that again, so it is inherited.

// Inherits gives the last delivery whose rows of the log stay unless the source speaks of the same member and time.
// It is the zero Param for a table that has no such history.
func (p *Progress) Inherits() sql.Param { return p.inherited }

// findInherited gives the probe's column for it.
func (p *Progress) findInherited() sql.Expr {
	d := p.dimension()
	if d == nil || !d.HasDatedHistory() || !d.Source.IsDerived() {
		return ""
	}
	t := p.task
	p.inherited = sql.NewParam("inherited")
	hasLoadedOtherwise := sql.Condf("{1} > coalesce({2}, 0)", p.lastDelivery(), t.ReadReached(readingMark(t.Table)))
	if d.IsDatedByKeptKey() {
		// The same query gives every change that it ever gave, so a row that it lacks was wrongly left behind.
		former := t.Mark(ddl.MarkFollows + ":" + p.computation.Follows[0].Name)
		hasLoadedOtherwise = sql.And(hasLoadedOtherwise, sql.Condf("{1} IS DISTINCT FROM {2}", t.ReadDetail(former), t.Text(format2Logic(t.Table))))
	}
	return sql.Exprf("CASE WHEN {1}\n  THEN {2}\n  ELSE coalesce({3}, 0) END", hasLoadedOtherwise, p.lastDelivery(), t.ReadReached(t.Mark(ddl.MarkInherited))).Gives(p.inherited)
}

func (p *Progress) recordInherited(s sql.Step) {
	if p.inherited.Exists() {
		s.If(p.isNew).If(p.inherited).SetMark(p.task.Mark(ddl.MarkInherited), p.inherited.Value(), "NULL")
	}
}
