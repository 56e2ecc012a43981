package source

import (
	"fmt"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// ErasedRow stands in the quarantine for a bad row about an erased member.
const ErasedRow sql.Expr = `'{"erased": true}'`

// MemberText is a business key as the ledger of erasures spells it.
func MemberText(g sql.Gen, key sql.List) (text sql.Expr) {
	for i, part := range key {
		text = sql.Concat(text, sql.Expr("chr(31)").If(i > 0), g.AsText(part))
	}
	return text
}

// erasures keeps the personal values of erased members out of a batch. The zero value keeps nothing out.
type erasures struct {
	// After the joins, isErased holds for a row about such a member.
	joins    sql.Clause
	isErased sql.Cond
	columns  []*spec.Column
}

func findErasures(t task.Task) (e erasures) {
	var found []sql.Cond
	for _, d := range t.Erased {
		for _, subject := range sql.Filter(t.Project.Subjects(d), func(s spec.Subject) bool { return s.Table == t.Table }) {
			member := t.Name(fmt.Sprint("erased#", len(found)))
			e.joins = sql.Clauses(e.joins, sql.Clausef("LEFT JOIN (SELECT DISTINCT member AS {1} FROM {2} WHERE table_name = {3}) AS {4}\n  ON {1} = {5}",
				member, t.Stored(ddl.Erasures), t.Text(d.Name), sql.Alias(fmt.Sprint("e", len(found))), MemberText(t.Gen, t.Columns(subject.Key))))
			found = append(found, member.IsSet())
		}
	}
	if len(found) > 0 {
		e.isErased, e.columns = sql.Or(found...), t.Project.Erasable(t.Table)
	}
	return e
}

// blanked gives some columns, with blanks for the personal values of erased members.
func (e erasures) blanked(g sql.Gen, columns []*spec.Column) sql.List {
	return sql.Each(columns, func(c *spec.Column) sql.Expr {
		name := g.Name(c.Name)
		if !slices.Contains(e.columns, c) {
			return name
		}
		return sql.Exprf("CASE WHEN {1} THEN {2} ELSE {3} END AS {3}", e.isErased, g.Literal(c.Blank(), c.Type), name)
	})
}

// rawRow is the text that a bad row is set aside with.
func (e erasures) rawRow() sql.Expr {
	return sql.Choose(e.isErased == "", "_raw", sql.Exprf("CASE WHEN {1} THEN {2} ELSE _raw END AS _raw", e.isErased, ErasedRow))
}

// keeps holds where a column's value is kept. A blank need meet no rule.
func (e erasures) keeps(c *spec.Column) sql.Cond {
	return sql.Not(e.isErased).If(slices.Contains(e.columns, c))
}
