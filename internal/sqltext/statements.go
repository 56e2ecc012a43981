package sqltext

import (
	"slices"
	"strings"
)

// Lexeme is a token of code, with what the spaces and comments before it said of its place.
type Lexeme struct {
	Token
	// Value is a name without its quotes. LexForeign also sets it to a string's content.
	Value string
	Line  int
	// Spaced is set if a space or a comment comes just before it, and OpensLine if a line break is among those.
	Spaced, OpensLine bool

	offset int
}

// Is reports whether it is a keyword or symbol, in any letter case.
func (l Lexeme) Is(word string) bool {
	return (l.Kind == Word || l.Kind == Symbol) && strings.EqualFold(l.Text, word)
}

// IsName reports whether it is a word or a quoted name.
func (l Lexeme) IsName() bool { return l.Kind == Word || l.Kind == QuotedName }

// Phrase counts the lexemes of the first phrase, such as "ALTER TABLE", that the code starts with. It is 0 if none matches.
func Phrase(code []Lexeme, phrases ...string) int {
	for _, phrase := range phrases {
		n := 0
		for word := range strings.SplitSeq(phrase, " ") {
			if n >= len(code) || !code[n].Is(word) {
				n = 0
				break
			}
			n++
		}
		if n > 0 {
			return n
		}
	}
	return 0
}

func lex(sql string) (code []Lexeme) {
	next := Lexeme{Line: 1, OpensLine: true}
	for next.Token = range Tokens(sql) {
		lineBreaks := strings.Count(next.Text, "\n")
		if next.Kind == Space || next.Kind == Comment {
			next.Spaced, next.OpensLine = true, next.OpensLine || lineBreaks > 0
		} else {
			next.Value, _ = next.Name()
			code = append(code, next)
			next.Spaced, next.OpensLine = false, false
		}
		next.Line, next.offset = next.Line+lineBreaks, next.offset+len(next.Text)
	}
	return code
}

// Statement is one statement of a script, without its semicolon.
type Statement struct {
	SQL  string
	Line int
}

// Split cuts a script at its semicolons and drops the comments between statements.
func Split(script string) (statements []Statement) {
	for _, code := range splitCode(lex(script), false) {
		first, last := code[0], code[len(code)-1]
		statements = append(statements, Statement{script[first.offset : last.offset+len(last.Text)], first.Line})
	}
	return statements
}

// SplitForeign cuts the code of another tool's script into statements. As such a
// script may have no semicolons, it also cuts at GO and at lines that open a statement.
func SplitForeign(code []Lexeme) [][]Lexeme { return splitCode(code, true) }

func splitCode(code []Lexeme, mayLackSemicolons bool) (statements [][]Lexeme) {
	start, depth := 0, 0
	endAt := func(end, next int) {
		if end > start {
			statements = append(statements, slices.Clip(code[start:end]))
		}
		start, depth = next, 0
	}
	for i, l := range code {
		mayOpen := mayLackSemicolons && l.OpensLine && depth == 0
		switch {
		case l.Is(";"), mayOpen && l.Is("GO") && (i == len(code)-1 || code[i+1].OpensLine):
			endAt(i, i+1)
		case l.Is("("):
			depth++
		case l.Is(")"):
			depth--
		// A grant may list CREATE among its privileges, on a line of its own.
		case mayOpen && !code[start].Is("GRANT") && Phrase(code[i:], "CREATE", "ALTER TABLE", "INSERT INTO", "COMMENT ON", "GRANT", "EXEC") > 0:
			endAt(i, i)
		}
	}
	endAt(len(code), 0)
	return statements
}
