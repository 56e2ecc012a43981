package spec

import (
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// Parser says what users' SQL reads. It gives one Syntax for each snippet.
type Parser interface {
	Parse(snippets []Snippet) ([]Syntax, error)
}

// Snippet is an expression or a whole query, with its names quoted as in standard SQL.
type Snippet struct {
	Text    string
	IsQuery bool
}

// Syntax is what is known of a snippet.
type Syntax struct {
	// IsParsed is false for SQL that the parser cannot read, such as a remote engine's own. Columns and Tables
	// then hold every name that may be one. SyntaxError has the parser's message, if the grammar was at fault.
	IsParsed    bool
	SyntaxError string

	// Columns has the first part of each name that stands where a value does.
	Columns []Name
	// Tables leaves out the names that the query's own WITH defines.
	Tables []TableName
	// ReadsOthers is set if rows may also come from something that is not in Tables, such as a table function.
	ReadsOthers bool
	// ReadsClock is set if it asks for the present date or time.
	ReadsClock bool

	// From is set for a single SELECT that has no clause but FROM and WHERE, and only inner, left and cross joins of tables.
	From []FromItem
	// Where lists the equalities that every row of such a SELECT meets.
	Where []NamePair
	// Results lists the first of its results, as far as their names are known.
	Results []Result
	// IsRowByRow is set if such a SELECT is proved to compute each result from one row of each table, and from nothing else.
	IsRowByRow bool

	// Trace is set if the snippet is parsed.
	Trace Tracer
}

// Name is an identifier, without its quotes, and the byte of the snippet at which it starts.
type Name struct {
	Text   string
	Offset int
}

// TableName is a table as a query names it.
type TableName struct {
	Name
	// Qualifiers has the schema, or the catalog and the schema.
	Qualifiers []string
}

// JoinKind says how a table is joined to those before it.
type JoinKind int

// The kinds of join. The first table, and one that follows a comma, count as cross joined.
const (
	CrossJoin JoinKind = iota
	InnerJoin
	LeftJoin
)

// FromItem is one table of a FROM clause, with its join.
type FromItem struct {
	Table string
	// Alias is the table's name if it has no other.
	Alias string
	Kind  JoinKind
	// LeftStart is the index of the first table on the left side of the join. It is not 0 after a comma.
	LeftStart int

	On        []NamePair
	Using     []string
	IsNatural bool
}

// Result is an entry of a SELECT list.
type Result struct {
	Name string
	// From is set if it is a plain column. For a star, it has only the alias, if one is written.
	From   ColumnName
	IsStar bool
}

// NamePair is an equality between two columns, as it is written.
type NamePair [2]ColumnName

// ColumnName is a column, with its table's alias if that is written.
type ColumnName struct{ Alias, Column string }

// guessSyntax stands in for the parser, and errs on the side of finding too much.
func guessSyntax(text, syntaxError string) Syntax {
	s := Syntax{SyntaxError: syntaxError, ReadsOthers: true}
	for _, reference := range sqltext.References(text) {
		name := Name{reference.Name, reference.Offset}
		if len(reference.Qualifiers) == 0 {
			s.Columns = append(s.Columns, name)
		}
		if slices.Contains([]string{"from", "join", ",", "table", "pivot", "unpivot"}, reference.After) {
			s.Tables = append(s.Tables, TableName{name, reference.Qualifiers})
		}
	}
	return s
}

// Is reports whether this names a table. A name without a schema is looked for in defaultSchema.
func (t TableName) Is(schema, name, defaultSchema string) bool {
	if n := len(t.Qualifiers); n > 0 {
		defaultSchema = t.Qualifiers[n-1]
	}
	return strings.EqualFold(t.Text, name) && strings.EqualFold(defaultSchema, schema)
}

// syntaxCache asks the parser about each snippet once.
type syntaxCache struct {
	parser Parser
	known  map[Snippet]Syntax
	// err is the parser's first failure. From then on, every answer is a guess.
	err error
}

func (c *syntaxCache) of(snippet Snippet) Syntax {
	c.learn([]Snippet{snippet})
	return c.known[snippet]
}

// learn parses, in one call, the snippets that are not known yet.
func (c *syntaxCache) learn(snippets []Snippet) {
	var fresh []Snippet
	for _, snippet := range snippets {
		if _, ok := c.known[snippet]; !ok {
			fresh, c.known[snippet] = append(fresh, snippet), Syntax{}
		}
	}
	var parsed []Syntax
	if len(fresh) > 0 && c.err == nil {
		parsed, c.err = c.parser.Parse(fresh)
	}
	if c.err != nil {
		parsed = make([]Syntax, len(fresh))
	}
	for i, syntax := range parsed {
		if !syntax.IsParsed {
			syntax = guessSyntax(fresh[i].Text, syntax.SyntaxError)
		}
		c.known[fresh[i]] = syntax
	}
}
