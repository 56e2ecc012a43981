// Package sqlgen writes SQL from typed pieces, and collects it into a plan's steps.
//
// Text becomes SQL in three ways only: as a template, which must be a constant of the
// program; through a Gen, which quotes names and values; and as users' own SQL, which
// is carried along untouched.
package sqlgen

import (
	"slices"
	"strconv"

	"starloom/planner/plan"
)

// Fragment is a piece of SQL that a template can take. An empty one is absent, and is
// left out of the list, union or line that it stands in.
type Fragment interface{ entries() []string }

type (
	// Expr is a value, a column's name, or an entry of a SELECT or ORDER BY.
	Expr string
	// List is several of those.
	List []Expr
	// Query is a whole SELECT.
	Query string
	// Statement is a whole statement that is not a query.
	Statement string
	// Relation can follow FROM or JOIN. It is a table's name, or a query in parentheses.
	Relation string
	// Clause is a whole clause with its keyword, such as a JOIN or a WHERE.
	Clause string
	// Alias is a relation's name within one query. An empty one leaves columns unqualified.
	Alias string
)

// Param is a value that is known only when the plan runs. In a template it stands for that
// value or, after AS in a probe, for the column that gives it.
type Param struct{ plan.Param }

// NewParam declares a parameter for a probe to give.
func NewParam(name string) Param { return Param{plan.NewParam(name)} }

// The executor's parameters, which package plan describes.
var (
	Now           = Param{plan.Now}
	Run           = Param{plan.Run}
	Repeated      = Param{plan.Repeated}
	Deliveries    = Param{plan.Deliveries}
	FirstDelivery = Param{plan.FirstDelivery}
	Trial         = Param{plan.Trial}
	Withdraws     = Param{plan.Withdraws}
	Rewrites      = Param{plan.Rewrites}
)

func single[T ~string](text T) []string {
	if text == "" {
		return nil
	}
	return []string{string(text)}
}

func (e Expr) entries() []string     { return single(e) }
func (q Query) entries() []string    { return single(q) }
func (r Relation) entries() []string { return single(r) }
func (c Clause) entries() []string   { return single(c) }
func (a Alias) entries() []string    { return single(a) }
func (p Param) entries() []string    { return single(p.Value()) }

func (l List) entries() []string {
	return Each(l.With(), func(e Expr) string { return string(e) })
}

// Value is the parameter as an expression.
func (p Param) Value() Expr {
	if !p.Exists() {
		panic("sqlgen: a parameter is read that was never declared")
	}
	return Expr("$" + p.Name())
}

// Column is the parameter's name as a column, for the probe that gives it to read again.
func (p Param) Column() Expr { return Expr(p.Name()) }

// IsTrue is a boolean parameter as a condition. It is absent for the zero Param.
func (p Param) IsTrue() Cond {
	if !p.Exists() {
		return ""
	}
	return Cond(p.Value())
}

// Int writes a whole number.
func Int[T ~int | ~int64](n T) Expr { return Expr(strconv.FormatInt(int64(n), 10)) }

// Of qualifies a column.
func (e Expr) Of(alias Alias) Expr {
	if alias == "" || e == "" {
		return e
	}
	return Expr(alias) + "." + e
}

// As names a value, unless it has that name already.
func (e Expr) As(name Expr) Expr {
	if e == name {
		return e
	}
	return e + " AS " + name
}

// Gives makes a value the column of a probe that sets a parameter.
func (e Expr) Gives(p Param) Expr { return e + " AS " + p.Value() }

// With gives a new list that has more entries, and none that is absent.
func (l List) With(more ...Expr) List {
	return slices.DeleteFunc(slices.Concat(l, more), func(e Expr) bool { return e == "" })
}

// Without gives a new list that lacks some entries.
func (l List) Without(unwanted ...Expr) List {
	return slices.DeleteFunc(slices.Clone(l), func(e Expr) bool { return slices.Contains(unwanted, e) })
}

// Of qualifies each column.
func (l List) Of(alias Alias) List { return l.Map(func(e Expr) Expr { return e.Of(alias) }) }

// Map converts each entry.
func (l List) Map(convert func(Expr) Expr) List { return Each(l, convert) }

// Nulls gives a NULL for each entry.
func (l List) Nulls() List { return l.Map(func(Expr) Expr { return "NULL" }) }

// If leaves the value out unless it is wanted.
func (e Expr) If(isWanted bool) Expr { return Choose(isWanted, e, "") }

// If leaves the entries out unless they are wanted.
func (l List) If(isWanted bool) List { return Choose(isWanted, l, nil) }

// If leaves the query out unless it is wanted.
func (q Query) If(isWanted bool) Query { return Choose(isWanted, q, "") }

// Relation puts a query in parentheses, for FROM or JOIN.
func (q Query) Relation() Relation { return Relationf("(\n  {1}\n)", q) }

// UnionAll gives the rows of all of the queries that are not absent.
func UnionAll(queries ...Query) Query { return joinPresent(queries, "\nUNION ALL\n") }

// Union is UnionAll without repeated rows.
func Union(queries ...Query) Query { return joinPresent(queries, "\nUNION\n") }

// Clauses puts clauses one under another.
func Clauses(clauses ...Clause) Clause { return joinPresent(clauses, "\n") }

// Concat joins texts.
func Concat(texts ...Expr) Expr { return joinPresent(texts, " || ") }

func joinPresent[T ~string](parts []T, separator T) (joined T) {
	for _, part := range parts {
		if joined != "" && part != "" {
			joined += separator
		}
		joined += part
	}
	return joined
}

// Choose gives one of two values.
func Choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// Each converts every item of a slice.
func Each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Filter gives the items that are wanted.
func Filter[T any](items []T, isWanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !isWanted(item) })
}
