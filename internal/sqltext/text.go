package sqltext

import (
	"errors"
	"strings"
)

// Fragment makes sql safe to put between parentheses: it drops comments and a
// final semicolon, and refuses text that would reach outside them.
func Fragment(sql string) (string, error) {
	statements := Split(sql)
	if len(statements) == 0 {
		return "", errors.New("it is empty")
	}
	if len(statements) > 1 {
		return "", errors.New("it holds more than one statement")
	}
	var out strings.Builder
	depth := 0
	for token := range Tokens(statements[0].SQL) {
		switch {
		case token.Kind == Unclosed:
			return "", errors.New("a quote or comment is never closed")
		case token.Kind == Comment:
			token.Text = " "
		case token.Text == "(":
			depth++
		case token.Text == ")":
			if depth--; depth < 0 {
				return "", errors.New("a ) closes nothing")
			}
		}
		out.WriteString(token.Text)
	}
	if depth > 0 {
		return "", errors.New("a ( is never closed")
	}
	return out.String(), nil
}

// Indent puts prefix before every line but the first, leaving strings as they are.
func Indent(sql, prefix string) string {
	if prefix == "" || !strings.Contains(sql, "\n") {
		return sql
	}
	var out strings.Builder
	out.Grow(len(sql) + len(sql)/4)
	for token := range Tokens(sql) {
		if token.Kind == Space {
			token.Text = strings.ReplaceAll(token.Text, "\n", "\n"+prefix)
		}
		out.WriteString(token.Text)
	}
	return out.String()
}

// Fill replaces each name written between open and end, such as $run or
// {catalog}, for which value has an answer. Strings and comments stay as they are.
func Fill(sql, open, end string, value func(name string) (string, bool)) string {
	var out strings.Builder
	out.Grow(len(sql))
	offset, copied, previous := 0, 0, ""
	for token := range Tokens(sql) {
		after := offset + len(token.Text)
		if token.Kind == Word && previous == open && strings.HasPrefix(sql[after:], end) {
			if text, ok := value(token.Text); ok {
				out.WriteString(sql[copied : offset-len(open)])
				out.WriteString(text)
				copied = after + len(end)
			}
		}
		offset, previous = after, token.Text
	}
	out.WriteString(sql[copied:])
	return out.String()
}
