package sqltext

import (
	"regexp"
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
	// JoinedOn has, for an outer relation, the names in its join's condition that may be its own columns, in lower case.
	JoinedOn []string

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
	summaryWords = " with group having qualify over order limit offset fetch top union except intersect minus distinct right full asof semi anti positional" +
		" tablesample sample pivot unpivot connect match_recognize "
)

// aggregate matches the engines' functions that sum all rows up even without GROUP BY.
var aggregate = regexp.MustCompile(`^(sum|min|max|avg|mean|median|mode|product|first|last|list|any|some|every|corr|skew|skewness|kurtosis|variance|entropy|histogram` +
	`|any_value|arbitrary|group_concat|try_sum|try_avg|\w*agg|(count|approx|arg|bool|bit|stddev|percentile|quantile)\w*|(min|max|var|covar|regr|collect)_\w+)$`)

func isAmong(words, word string) bool { return strings.Contains(words, " "+word+" ") }

// code is a query's tokens, without the spaces.
type code struct {
	tokens []Token
	// places has each token's place among the pieces.
	places []int
}

func (c code) word(i int) string {
	if i < 0 || i >= len(c.tokens) {
		return ""
	}
	return strings.ToLower(c.tokens[i].Text)
}

// summarises tells a token after which a result may depend on many rows.
func (c code) summarises(i int) bool {
	w, next := c.word(i), c.word(i+1)
	isKeyword := isAmong(summaryWords, w) && next != "from" && (w != "right" || next != "(")
	return c.word(i-1) != "." && (isKeyword || next == "(" && aggregate.MatchString(w))
}

// level is the text outside all parentheses, or inside one pair.
type level struct {
	// clause is empty until a SELECT or FROM.
	clause string
	// defines is the name that WITH gives to this level, and defined lists those that it gave inside it.
	defines string
	defined []string
}

// ReadQuery takes SQL that Fragment has accepted.
func ReadQuery(sql string) Query {
	q, c := Query{}, code{}
	for token := range Tokens(sql) {
		if token.Kind != Space && token.Kind != Comment {
			c.places, c.tokens = append(c.places, len(q.pieces)), append(c.tokens, token)
		}
		q.pieces = append(q.pieces, token.Text)
	}
	q.where, q.IsRowByRow = len(q.pieces), c.word(0) == "select"
	levels := []*level{{}}
	for i, token := range c.tokens {
		w, before, depth := c.word(i), c.word(i-1), len(levels)-1
		name, isName := token.Name()
		here := levels[depth]
		expectsTable := here.clause == "from" && isAmong(" from join , ( ", before) && c.word(i-2) != "distinct"
		q.IsRowByRow = q.IsRowByRow && !c.summarises(i) && (w != "select" || depth == 0) && (w != "(" || !expectsTable)
		q.IsNatural = q.IsNatural || w == "natural"
		switch {
		case w == "(" && expectsTable:
			levels = append(levels, &level{clause: "from"})
		case w == "(":
			levels = append(levels, &level{defines: c.definition(i)})
		case w == ")":
			levels = levels[:depth]
			levels[depth-1].defined = append(levels[depth-1].defined, here.defines)
		case w == "from" && before != "distinct" && (here.clause != "" || depth == 0 || before == "("):
			if here.clause = w; depth == 0 {
				q.from = c.places[i]
			}
		case isAmong(clauseWords+"with values ", w) && w != "on" && w != "using" && before != ".":
			if here.clause = w; w == "where" && depth == 0 {
				q.where = c.places[i]
			}
		case !isName || !expectsTable:
		case c.word(i+1) == "." || c.word(i+1) == "(":
			q.ReadsOthers = true
		case !slices.ContainsFunc(levels, func(l *level) bool {
			return slices.Contains(l.defined, strings.ToLower(name)) || c.word(1) == "recursive" && strings.EqualFold(l.defines, name)
		}):
			q.Relations = append(q.Relations, c.relationAt(i))
		}
	}
	return q
}

// definition gives the name that WITH gives to what a parenthesis opens, if any.
func (c code) definition(open int) string {
	i := open - 1
	for c.word(i) == "materialized" || c.word(i) == "not" {
		i--
	}
	if c.word(i) != "as" {
		return ""
	}
	if c.word(i-1) == ")" {
		for i > 0 && c.word(i) != "(" {
			i--
		}
	}
	if i < 1 {
		return ""
	}
	name, _ := c.tokens[i-1].Name()
	return strings.ToLower(name)
}

func (c code) relationAt(i int) Relation {
	name, _ := c.tokens[i].Name()
	r := Relation{Name: name, Alias: c.tokens[i].Text, at: c.places[i], IsOuter: c.word(i-2) == "left" || c.word(i-2) == "outer"}
	if c.word(i-1) == "join" && !r.IsOuter && c.word(i-2) != "cross" {
		if r.joinAt = c.places[i-1]; c.word(i-2) == "inner" {
			r.joinAt = c.places[i-2]
		}
	}
	next := i + 1
	if c.word(next) == "as" {
		next++
	}
	if next < len(c.tokens) && !isAmong(clauseWords+joinWords, c.word(next)) {
		var alias string
		if alias, r.isAliased = c.tokens[next].Name(); r.isAliased {
			r.Alias, name = c.tokens[next].Text, alias
		}
	}
	for ; r.IsOuter && next < len(c.tokens) && c.word(next) != "join" && c.word(next) != "where"; next++ {
		qualifier, _ := c.tokens[next-2].Name()
		if column, isName := c.tokens[next].Name(); isName && (c.word(next-1) != "." || strings.EqualFold(qualifier, name)) {
			r.JoinedOn = append(r.JoinedOn, strings.ToLower(column))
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
