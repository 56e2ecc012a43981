package sqlgen

import (
	"strings"

	"starloom/internal/sqltext"
)

// Cond is a whole condition. Wherever it is put, it gets the parentheses that it needs there.
// And and Or leave out one that is absent, and a template takes that for TRUE.
type Cond string

func (c Cond) entries() []string { return []string{string(Choose(c == "", "TRUE", c))} }

// binding says how tightly a condition holds together, by the loosest operator outside its parentheses.
type binding int

const (
	byOr binding = iota
	byAnd
	// byComparison also covers NOT, IS and IN.
	byComparison
	// asOneValue is a name, a call or something in parentheses.
	asOneValue
)

func (c Cond) binding() binding {
	loosest, depth := asOneValue, 0
	for token := range sqltext.Tokens(string(c)) {
		switch text := token.Text; {
		case text == "(" || text == "CASE":
			depth++
		case text == ")" || text == "END":
			depth--
		case depth > 0:
		case text == "OR":
			return byOr
		case text == "AND":
			loosest = byAnd
		case text == "=" || text == "<" || text == ">" || text == "NOT" || text == "IS" || text == "IN":
			loosest = min(loosest, byComparison)
		}
	}
	return loosest
}

// atLeast puts the condition in parentheses if it binds more loosely than its place requires.
func (c Cond) atLeast(required binding) Cond {
	if required > byOr && c.binding() < required {
		return "(" + c + ")"
	}
	return c
}

// And holds where all of the conditions do. It is absent if they all are.
func And(conditions ...Cond) Cond { return combine(conditions, "AND ", byAnd) }

// Or holds where any of the conditions does, and so is FALSE if there are none.
func Or(conditions ...Cond) Cond {
	if any := combine(conditions, "OR ", byOr); any != "" {
		return any
	}
	return "FALSE"
}

// combine starts a new line for each operator once the whole is too long for one.
func combine(conditions []Cond, operator Cond, required binding) Cond {
	conditions = Filter(conditions, func(c Cond) bool { return c != "" })
	if len(conditions) == 1 {
		return conditions[0]
	}
	conditions = Each(conditions, func(c Cond) Cond { return c.atLeast(required) })
	if joined := joinPresent(conditions, " "+operator); len(joined) <= lineWidth && !strings.Contains(string(joined), "\n") {
		return joined
	}
	return joinPresent(conditions, "\n  "+operator)
}

// Not reverses a condition. It is absent if that is.
func Not(c Cond) Cond { return ("NOT " + c.atLeast(asOneValue)).If(c != "") }

// If leaves the condition out unless it is wanted.
func (c Cond) If(isWanted bool) Cond { return Choose(isWanted, c, "") }

// Value is the condition as a boolean column.
func (c Cond) Value() Expr { return Expr(c.entries()[0]) }

// Where filters by all of the conditions. It is absent if they all are.
func Where(conditions ...Cond) Clause {
	all := And(conditions...)
	return Choose(all == "", "", "WHERE "+Clause(all))
}

// Exists holds if a query gives any row.
func Exists(q Query) Cond {
	if strings.Contains(string(q), "\n") {
		return Condf("EXISTS {1}", q.Relation())
	}
	return Condf("EXISTS ({1})", q)
}

// IsNull holds where the value is NULL.
func (e Expr) IsNull() Cond { return Cond(e + " IS NULL") }

// IsSet holds where it is not.
func (e Expr) IsSet() Cond { return Cond(e + " IS NOT NULL") }

// AllSet holds where none of the values is NULL.
func (l List) AllSet() Cond { return And(Each(l, Expr.IsSet)...) }

// Match holds where two rows have equal values in some columns. NULL matches nothing.
func Match(left, right Alias, columns List) Cond {
	return And(Each(columns, func(c Expr) Cond { return Cond(c.Of(left) + " = " + c.Of(right)) })...)
}

// Differ holds where two rows differ in any of some columns. NULL differs from all but NULL.
func Differ(left, right Alias, columns List) Cond {
	return Or(Each(columns, func(c Expr) Cond { return Cond(c.Of(left) + " IS DISTINCT FROM " + c.Of(right)) })...)
}

// Branch is one arm of a CASE.
type Branch struct {
	When Cond
	Then Expr
}

// FirstText gives the text of the first branch that holds, or NULL.
func FirstText(branches ...Branch) Expr {
	if len(branches) == 0 {
		return "CAST(NULL AS STRING)"
	}
	arms := Each(branches, func(b Branch) Clause {
		if len(b.When)+len(b.Then) > lineWidth {
			return Clausef("WHEN {1}\n  THEN {2}", b.When, b.Then)
		}
		return Clausef("WHEN {1} THEN {2}", b.When, b.Then)
	})
	return Exprf("CASE\n  {1}\nEND", Clauses(arms...))
}
