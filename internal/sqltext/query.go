package sqltext

import (
	"slices"
	"strings"
)

// Relation is a name without a schema that a query selects from or joins.
type Relation struct {
	Name string
	// Alias is as written, and is the name if there is no other.
	Alias string
	// IsOuter is set on the right of a LEFT JOIN.
	IsOuter bool

	at, joinAt int
	isAliased  bool
}

// Query is a SELECT, read as far as its relations and clauses.
type Query struct {
	Relations []Relation
	// ReadsOthers is set if it also reads a qualified name or a table function.
	ReadsOthers bool
	// IsRowByRow is set if it only joins, filters and computes, so that each result depends on one row of each relation.
	IsRowByRow bool
	// IsNatural is set if it joins on whatever columns share a name.
	IsNatural bool

	pieces      pieces
	from, where int
}

const (
	clauseWords = " where group having qualify window order limit union except intersect minus select on using "
	joinWords   = " join inner left right full outer cross natural asof semi anti positional lateral tablesample pivot unpivot "
	// After these, a result may depend on many rows.
	summaryWords = " with group having qualify over order limit fetch top union except intersect minus distinct right full asof semi anti positional" +
		" tablesample sample pivot unpivot sum count min max avg min_by max_by any_value median listagg string_agg array_agg "
)

func isAmong(words, word string) bool { return strings.Contains(words, " "+word+" ") }

// ReadQuery takes SQL that Fragment has accepted.
func ReadQuery(sql string) Query {
	q := Query{IsRowByRow: true}
	var code []int
	var tokens []Token
	for token := range Tokens(sql) {
		if token.Kind != Space && token.Kind != Comment {
			code, tokens = append(code, len(q.pieces)), append(tokens, token)
		}
		q.pieces = append(q.pieces, token.Text)
	}
	word := func(i int) string {
		if i < 0 || i >= len(tokens) {
			return ""
		}
		return strings.ToLower(tokens[i].Text)
	}
	q.where = len(q.pieces)
	// clauses holds the clause that each open parenthesis is in, and is empty until its SELECT.
	clauses, defined := []string{""}, map[string]bool{}
	for i, token := range tokens {
		w, depth := word(i), len(clauses)-1
		name, isName := token.Name()
		q.IsRowByRow = q.IsRowByRow && (!isAmong(summaryWords, w) || word(i-1) == "." || word(i+1) == "from") && (w != "select" || depth == 0)
		q.IsNatural = q.IsNatural || w == "natural"
		switch {
		case w == "(":
			clauses = append(clauses, "")
		case w == ")":
			clauses = clauses[:depth]
		case w == "from" && word(i-1) != "distinct" && (clauses[depth] != "" || depth == 0 || word(i-1) == "("):
			if clauses[depth] = w; depth == 0 {
				q.from = code[i]
			}
		case isAmong(clauseWords, w) && w != "on" && w != "using":
			if clauses[depth] = w; w == "where" && depth == 0 {
				q.where = code[i]
			}
		case isName && word(i+1) == "as" && word(i+2) == "(":
			defined[strings.ToLower(name)] = true
		case !isName || clauses[depth] != "from" || !slices.Contains([]string{"from", "join", ","}, word(i-1)) || word(i-2) == "distinct" || defined[strings.ToLower(name)]:
		case word(i+1) == "." || word(i+1) == "(":
			q.ReadsOthers = true
		default:
			q.Relations = append(q.Relations, relationAt(tokens, code, i, word))
		}
	}
	q.IsRowByRow = q.IsRowByRow && word(0) == "select"
	return q
}

func relationAt(tokens []Token, code []int, i int, word func(int) string) Relation {
	name, _ := tokens[i].Name()
	r := Relation{Name: name, Alias: tokens[i].Text, at: code[i], IsOuter: word(i-2) == "left" || word(i-2) == "outer"}
	if word(i-1) == "join" && !r.IsOuter && word(i-2) != "cross" {
		if r.joinAt = code[i-1]; word(i-2) == "inner" {
			r.joinAt = code[i-2]
		}
	}
	next := i + 1
	if word(next) == "as" {
		next++
	}
	if next < len(tokens) && !isAmong(clauseWords+joinWords, word(next)) {
		if _, r.isAliased = tokens[next].Name(); r.isAliased {
			r.Alias = tokens[next].Text
		}
	}
	return r
}

// With gives the query with other tables in place of those relations for which `table` has one.
func (q Query) With(table func(name string) string) Query {
	q.pieces = slices.Clone(q.pieces)
	for _, r := range q.Relations {
		if replacement := table(r.Name); replacement != "" && r.isAliased {
			q.pieces[r.at] = replacement
		} else if replacement != "" {
			q.pieces[r.at] = replacement + " AS " + r.Alias
		}
	}
	return q
}

func (q Query) String() string { return q.pieces.String() }

// Where adds a condition to a query that is row by row.
func (q Query) Where(condition string) string {
	sql := strings.TrimSpace(q.pieces[:q.where].String()) + "\nWHERE " + condition
	if q.where < len(q.pieces) {
		sql += " AND (" + strings.TrimSpace(q.pieces[q.where+1:].String()) + ")"
	}
	return sql
}

// Unmatched gives the FROM clause of a query that is row by row, with each inner
// join made outer, and the aliases of the relations that were so joined.
func (q Query) Unmatched() (from string, aliases []string) {
	p := slices.Clone(q.pieces)
	for _, r := range q.Relations {
		if r.joinAt > 0 {
			p[r.joinAt] = map[bool]string{true: "LEFT", false: "LEFT JOIN"}[strings.EqualFold(p[r.joinAt], "inner")]
			aliases = append(aliases, r.Alias)
		}
	}
	return strings.TrimSpace(p[q.from:q.where].String()), aliases
}

// Rename rewrites each name that may stand for a column, and for which `rename` has an answer.
func Rename(sql string, rename func(name string) string) string {
	p := cut(sql)
	near := func(i, direction int) string {
		for i += direction; i >= 0 && i < len(p); i += direction {
			if text := strings.TrimSpace(p[i]); text != "" {
				return strings.ToLower(text)
			}
		}
		return " "
	}
	renamed, i := slices.Clone(p), 0
	for token := range Tokens(sql) {
		name, isName := token.Name()
		before, after := near(i, -1), near(i, 1)
		isColumn := !slices.Contains([]string{".", ":", "as"}, before) && !strings.Contains("(.'", after[:1]) && (before != "(" || after != "from")
		if isName && isColumn && rename(name) != "" {
			renamed[i] = rename(name)
		}
		i++
	}
	return renamed.String()
}
