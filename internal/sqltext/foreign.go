package sqltext

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// LexForeign gives the code of a script that may be written for any database. Placeholders such as
// {catalog} are words, and [names] are quoted names. Its errors start with a line number.
func LexForeign(script string, backslashEscapes bool) (code []Lexeme, err error) {
	if backslashEscapes {
		script = PlainQuotes(script)
	}
	if strings.Contains(script, noBreakSpace) {
		script = withPlainSpaces(script)
	}
	for _, l := range lex(script) {
		switch l.Kind {
		case Unclosed:
			return nil, fmt.Errorf("%d: a quote or comment is never closed", l.Line)
		case String:
			l.Value = stringValue(l.Text, backslashEscapes)
		case Symbol:
			code, l = closeBrackets(code, l)
		default:
		}
		code = appendJoining(code, l)
	}
	return code, nil
}

var escapes = regexp.MustCompile(`(?s)''|\\u[0-9a-fA-F]{4}|\\.`)

func stringValue(text string, backslashes bool) string {
	if text[0] == '$' {
		tag := strings.Index(text[1:], "$") + 2
		return text[tag : len(text)-tag]
	}
	inside := text[strings.Index(text, "'")+1 : len(text)-1]
	if !backslashes && text[0] == '\'' {
		return strings.ReplaceAll(inside, "''", "'")
	}
	return escapes.ReplaceAllStringFunc(inside, func(escape string) string {
		if code, err := strconv.ParseUint(escape[2:], 16, 16); err == nil {
			return string(rune(code))
		}
		return strings.NewReplacer("n", "\n", "t", "\t", "r", "\r").Replace(escape[1:])
	})
}

const noBreakSpace = "\u00a0"

// withPlainSpaces mends a script that was copied from a page, and leaves its strings and quoted names as they are.
func withPlainSpaces(script string) string {
	var out strings.Builder
	for t := range Tokens(script) {
		if t.Kind == Word {
			t.Text = strings.ReplaceAll(t.Text, noBreakSpace, " ")
		}
		out.WriteString(t.Text)
	}
	return out.String()
}

// closeBrackets replaces a closing bracket, and the code back to its opening one,
// with the [name] or {placeholder} that they spell. Any other symbol stays as it is.
func closeBrackets(code []Lexeme, closing Lexeme) ([]Lexeme, Lexeme) {
	const longestName = 40
	opening := "["
	if closing.Text == "}" {
		opening = "{"
	} else if closing.Text != "]" {
		return code, closing
	}
	for i := len(code) - 1; i >= max(0, len(code)-longestName); i-- {
		if !code[i].Is(opening) {
			continue
		}
		whole, inside := code[i], code[i+1:]
		name := spelling(inside)
		if opening == "{" {
			whole.Token, whole.Value = Token{Word, "{" + name + "}"}, "{"+name+"}"
			return code[:i], whole
		}
		isSubscript := i > 0 && !whole.Spaced && code[i-1].Kind == Word
		if len(inside) == 0 || isSubscript || slices.ContainsFunc(inside, func(l Lexeme) bool { return l.Kind == String }) {
			break
		}
		whole.Token, whole.Value = Token{QuotedName, `"` + name + `"`}, name
		return code[:i], whole
	}
	return code, closing
}

func spelling(code []Lexeme) string {
	var text strings.Builder
	for i, l := range code {
		if l.Spaced && i > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(l.Text)
	}
	return text.String()
}

// appendJoining adds a lexeme, and joins it to the last where they are one
// on other databases: N'text', and names that hold $, # or &.
func appendJoining(code []Lexeme, l Lexeme) []Lexeme {
	if len(code) == 0 || l.Spaced {
		return append(code, l)
	}
	const longestWord = 256
	isPartOfWord := func(l Lexeme) bool { return l.Kind == Word || l.Is("$") || l.Is("#") || l.Is("&") }
	switch last := &code[len(code)-1]; {
	case l.Kind == String && last.Is("N"):
		l.Spaced = last.Spaced
		*last = l
	case isPartOfWord(*last) && isPartOfWord(l) && len(last.Text) < longestWord:
		last.Token = Token{Word, last.Text + l.Text}
		last.Value = last.Text
	default:
		return append(code, l)
	}
	return code
}
