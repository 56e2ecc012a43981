package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/sqltext"
)

// token is a piece of a script. Placeholders such as {catalog} are words, and [names] are quoted names.
type token struct {
	sqltext.Token
	// value is a string's content or a name without its quotes.
	value string
	line  int
	// spaced and opensLine say what comes before it.
	spaced, opensLine bool
}

func (t token) is(word string) bool {
	return (t.Kind == sqltext.Word || t.Kind == sqltext.Symbol) && strings.EqualFold(t.Text, word)
}

func (t token) isName() bool { return t.Kind == sqltext.Word || t.Kind == sqltext.QuotedName }

var (
	// Only dialects where a backslash escapes have these.
	backslashSigns = regexp.MustCompile("(?i)\\bcomment\\s*=?\\s*'|\\busing\\s+delta\\b|\\btimestamp_[nl]tz\\b|\\btable\\s+(if not exists\\s+)?[\\w{}.]*`")
	escapes        = regexp.MustCompile(`(?s)''|\\u[0-9a-fA-F]{4}|\\.`)
)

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
	for t := range sqltext.Tokens(script) {
		if t.Kind == sqltext.Word {
			t.Text = strings.ReplaceAll(t.Text, noBreakSpace, " ")
		}
		out.WriteString(t.Text)
	}
	return out.String()
}

// lex's errors start with a line number.
func lex(script string, backslashes bool) ([]token, error) {
	if backslashes {
		script = sqltext.PlainQuotes(script)
	}
	if strings.Contains(script, noBreakSpace) {
		script = withPlainSpaces(script)
	}
	var tokens []token
	next := token{line: 1, opensLine: true}
	for next.Token = range sqltext.Tokens(script) {
		switch next.Kind {
		case sqltext.Unclosed:
			return nil, fmt.Errorf("%d: a quote or comment is never closed", next.line)
		case sqltext.Space, sqltext.Comment:
			next.spaced, next.opensLine = true, next.opensLine || strings.Contains(next.Text, "\n")
		default:
			if next.value, _ = next.Name(); next.Kind == sqltext.String {
				next.value = stringValue(next.Text, backslashes)
			}
			tokens = push(tokens, next)
			next.spaced, next.opensLine = false, false
		}
		next.line += strings.Count(next.Text, "\n")
	}
	return tokens, nil
}

// push adds a token, joining it to those before it where together they make one.
func push(tokens []token, t token) []token {
	const longestName = 40
	if opener := map[string]string{"]": "[", "}": "{"}[t.Text]; opener != "" {
		for i := len(tokens) - 1; i >= max(0, len(tokens)-longestName); i-- {
			if !tokens[i].is(opener) {
				continue
			}
			inside := tokens[i+1:]
			if opener == "[" && (len(inside) == 0 || i > 0 && !tokens[i].spaced && tokens[i-1].Kind == sqltext.Word ||
				slices.ContainsFunc(inside, func(t token) bool { return t.Kind == sqltext.String })) {
				break
			}
			var name strings.Builder
			for j, part := range inside {
				if part.spaced && j > 0 {
					name.WriteByte(' ')
				}
				name.WriteString(part.Text)
			}
			t, tokens = tokens[i], tokens[:i]
			if t.Kind, t.Text, t.value = sqltext.QuotedName, `"`+name.String()+`"`, name.String(); opener == "{" {
				t.Kind, t.Text, t.value = sqltext.Word, "{"+t.value+"}", "{"+t.value+"}"
			}
			break
		}
	}
	if n := len(tokens) - 1; n >= 0 && !t.spaced {
		last := tokens[n]
		isPart := func(t token) bool { return t.Kind == sqltext.Word || t.is("$") || t.is("#") || t.is("&") }
		switch {
		case t.Kind == sqltext.String && last.is("N"):
			t.spaced, tokens = last.spaced, tokens[:n]
		case isPart(last) && isPart(t) && len(last.Text) < 256:
			tokens[n].Kind, tokens[n].Text, tokens[n].value = sqltext.Word, last.Text+t.Text, last.Text+t.Text
			return tokens
		}
	}
	return append(tokens, t)
}

// statements cuts at semicolons and, for scripts that have none, at GO and at lines that open a statement.
func statements(tokens []token) (all []cursor) {
	start, depth := 0, 0
	cut := func(end, next int) {
		if end > start {
			all = append(all, tokens[start:end])
		}
		start, depth = next, 0
	}
	for i, t := range tokens {
		rest := cursor(tokens[i:])
		switch {
		case t.is(";"), t.is("GO") && t.opensLine && depth == 0 && (len(rest) == 1 || rest[1].opensLine):
			cut(i, i+1)
		case t.is("("):
			depth++
		case t.is(")"):
			depth--
		case t.opensLine && depth == 0 && !tokens[start].is("GRANT") && rest.at("CREATE", "ALTER TABLE", "INSERT INTO", "COMMENT ON", "GRANT", "EXEC"):
			cut(i, i)
		}
	}
	cut(len(tokens), 0)
	return all
}
