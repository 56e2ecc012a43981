package lookup

import (
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// A rule that sends rows to a reserved member is users' SQL, and speaks of the table's own columns.
// It is evaluated before any dimension is joined, and its answer is carried in a column.

// reservedKey is that column: the key of the member that a rule chose, or NULL.
func (l Link) reservedKey() sql.Expr { return l.g.Name(l.Name + "#reserved") }

// Ruled gives rows with the answers of some lookups' rules. Values and Wanted need them for their rows f.
func Ruled(rows sql.Relation, links ...Link) sql.Relation {
	var answers sql.List
	for _, l := range sql.Filter(links, func(l Link) bool { return len(l.Rules) > 0 }) {
		arms := sql.Each(l.Rules, func(rule spec.ReservedRule) sql.Clause {
			return sql.Clausef("WHEN {1} THEN {2}", l.g.UsersExpr(rule.When), sql.Int(rule.Member.Key))
		})
		answers = append(answers, sql.Exprf("CASE {1} END", sql.Clauses(arms...)).As(l.reservedKey()))
	}
	if len(answers) == 0 {
		return rows
	}
	return sql.Queryf("SELECT *,\n  {1}\nFROM {2} AS ruled", answers, rows).Relation()
}

// Wanted holds for a row f that should have a real member.
func (l Link) Wanted() sql.Cond {
	return sql.And(l.reservedKey().Of("f").IsNull().If(len(l.Rules) > 0), l.Answerable("f"))
}

// WithoutRules is the lookup for rows that are known to meet none of its rules.
func (l Link) WithoutRules() Link {
	plain := *l.Lookup
	plain.Rules, l.Lookup = nil, &plain
	return l
}

func (l Link) keyUnlessReserved(key sql.Expr) sql.Expr {
	return sql.Choose(len(l.Rules) == 0, key, sql.Exprf("coalesce({1}, {2})", l.reservedKey().Of("f"), key))
}

func (l Link) unlessReserved(value, instead sql.Expr) sql.Expr {
	return sql.Choose(len(l.Rules) == 0, value, sql.Exprf("CASE WHEN {1} THEN {2} ELSE {3} END", l.reservedKey().Of("f").IsNull(), value, instead))
}
