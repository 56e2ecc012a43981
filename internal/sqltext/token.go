// Package sqltext works on SQL as text, without mistaking the inside of a
// string, a quoted name or a comment for code.
package sqltext

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Kind classifies a token.
type Kind int

// The token kinds.
const (
	Symbol Kind = iota
	Space
	Comment
	Word
	QuotedName
	String
	// Unclosed is a string, name or comment that runs to the end of the text.
	Unclosed
)

// Token is a piece of SQL. The tokens of a text, joined, give that text.
type Token struct {
	Kind Kind
	Text string
}

// Name returns the identifier that the token spells, if it is one.
func (t Token) Name() (string, bool) {
	switch t.Kind {
	case Word:
		return t.Text, true
	case QuotedName:
		quote := t.Text[:1]
		return strings.ReplaceAll(t.Text[1:len(t.Text)-1], quote+quote, quote), true
	default:
		return "", false
	}
}

// Tokens cuts sql into tokens.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for rest := sql; rest != ""; {
			kind, size := next(rest)
			if size < 0 {
				kind, size = Unclosed, len(rest)
			}
			if !yield(Token{kind, rest[:size]}) {
				return
			}
			rest = rest[size:]
		}
	}
}

// next measures the first token of s. The size is negative if it never ends.
func next(s string) (Kind, int) {
	switch c := s[0]; {
	case isSpace(c):
		return Space, span(s, isSpace)
	case c == '\'':
		return String, quoted(s, 0, false)
	case (c == 'e' || c == 'E') && strings.HasPrefix(s[1:], "'"):
		return String, quoted(s, 1, true)
	case c == '"' || c == '`':
		return QuotedName, quoted(s, 0, false)
	case isWord(c):
		return Word, span(s, isWord)
	case strings.HasPrefix(s, "--"):
		return Comment, span(s, func(c byte) bool { return c != '\n' && c != '\r' })
	case strings.HasPrefix(s, "/*"):
		return Comment, blockComment(s)
	case c == '$':
		return dollarQuoted(s)
	default:
		return Symbol, 1
	}
}

func quoted(s string, open int, backslashes bool) int {
	quote := s[open]
	for i := open + 1; i < len(s); i++ {
		switch {
		case backslashes && s[i] == '\\':
			i++
		case s[i] != quote:
		case i+1 < len(s) && s[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return -1
}

func blockComment(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			depth--
			i++
			if depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func dollarQuoted(s string) (Kind, int) {
	tagEnd := 1 + span(s[1:], isWord)
	if tagEnd == len(s) || s[tagEnd] != '$' {
		return Symbol, 1
	}
	tag := s[:tagEnd+1]
	body := strings.Index(s[len(tag):], tag)
	if body < 0 {
		return String, -1
	}
	return String, body + 2*len(tag)
}

func span(s string, accepts func(byte) bool) int {
	n := 0
	for n < len(s) && accepts(s[n]) {
		n++
	}
	return n
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f' }

func isWord(c byte) bool {
	return c == '_' || c >= utf8.RuneSelf || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
