package catalog

import (
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/internal/sqltext"
)

// condition drops the parentheses around a check, and the guard that Starloom gives one on Delta.
func (c cursor) condition() string {
	const mostLayers = 16
	for range mostLayers {
		rest := c
		isGuarded := rest.take("coalesce")
		inside := rest.group()
		if parts := inside.items(); len(rest) > 0 || len(parts) == 0 {
			break
		} else if isGuarded && len(parts) == 2 && len(parts[1]) == 1 && parts[1].at("TRUE") {
			c = parts[0]
		} else if !isGuarded {
			c = inside
		}
	}
	return c.String()
}

// conditionOf is condition for a check as an engine gives it.
func conditionOf(sql string, backslashes bool) string {
	tokens, err := sqltext.LexForeign(sql, backslashes)
	if err != nil {
		return sql
	}
	return cursor(tokens).condition()
}

// Respell gives a condition with an engine's strings, and with the names replaced for which there is an answer.
func Respell(condition string, d dialect.Dialect, rename func(name string) (string, bool)) string {
	tokens, err := sqltext.LexForeign(condition, false)
	if err != nil {
		return condition
	}
	for i, t := range tokens {
		if t.Kind == sqltext.String {
			tokens[i].Kind, tokens[i].Text = sqltext.Word, d.Text(t.Value)
		} else if t.IsName() && !cursor(tokens[i+1:]).at("(") {
			if name, ok := rename(t.Value); ok {
				tokens[i].Kind, tokens[i].Text = sqltext.Word, name
			}
		}
	}
	return cursor(tokens).String()
}

// Same compares constraints, whatever their names, spacing, quotes and letter case.
func (c Constraint) Same(other Constraint) bool {
	ours, _ := sqltext.LexForeign(c.Condition, false)
	theirs, _ := sqltext.LexForeign(other.Condition, false)
	return c.Kind == other.Kind && strings.EqualFold(c.Parent, other.Parent) && slices.EqualFunc(c.Columns, other.Columns, strings.EqualFold) &&
		slices.EqualFunc(ours, theirs, func(a, b sqltext.Lexeme) bool {
			return a.Text == b.Text || a.IsName() && b.IsName() && strings.EqualFold(a.Value, b.Value)
		})
}
