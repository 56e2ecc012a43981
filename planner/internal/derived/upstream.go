package derived

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// A table whose feed is broken is only out of date, and what is computed from it may go on. But when the logic changes
// to read a table that has never been loaded, that table's emptiness says nothing, and would remove the stored rows.

// hasUnloadedInput holds if the table has been loaded before, and one that it is computed from has not.
func (p *Progress) hasUnloadedInput() sql.Cond {
	t := p.task
	names := sql.List(sql.Each(t.Table.Upstream(), func(table *spec.Table) sql.Expr { return t.Text(table.Name) }))
	if len(names) == 0 {
		return "FALSE"
	}
	return sql.Condf(`
		(SELECT count(CASE WHEN table_name = {1} THEN 1 END) > 0 AND count(DISTINCT CASE WHEN table_name IN ({2}) THEN table_name END) < {3}
		  FROM {4} WHERE delivery IS NOT NULL)`, t.TableText(), names, sql.Int(len(names)), t.Stored(ddl.Deliveries))
}

// Await has the executor put the reading off while the tables upstream are unfinished.
func (p *Progress) Await(input *plan.Input) {
	input.Upstream = sql.Each(p.task.Table.Upstream(), func(table *spec.Table) string { return table.Name })
	input.LacksInput = p.lacksInput.Param
}
