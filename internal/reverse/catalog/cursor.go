package catalog

import (
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// cursor is the tokens that are still to be read.
type cursor []sqltext.Lexeme

// take passes the first of some phrases that comes next.
func (c *cursor) take(phrases ...string) bool {
	n := sqltext.Phrase(*c, phrases...)
	*c = (*c)[n:]
	return n > 0
}

func (c cursor) at(phrases ...string) bool { return c.take(phrases...) }

func (c *cursor) takeAll(phrases ...string) {
	for c.take(phrases...) {
	}
}

// step passes one token, or all that a parenthesis holds.
func (c *cursor) step() cursor {
	n := 0
	for depth := 0; n < len(*c) && (n == 0 || depth > 0); n++ {
		if (*c)[n].Is("(") {
			depth++
		} else if (*c)[n].Is(")") {
			depth--
		}
	}
	passed := (*c)[:n]
	*c = (*c)[n:]
	return passed
}

// until passes all that comes before one of some phrases, outside parentheses.
func (c *cursor) until(phrases ...string) cursor {
	start := *c
	for len(*c) > 0 && !c.at(phrases...) {
		c.step()
	}
	return start[:len(start)-len(*c)]
}

// group gives the inside of the parentheses that come next, if any do.
func (c *cursor) group() cursor {
	if !c.at("(") {
		return nil
	}
	passed := c.step()
	return passed[1:max(1, len(passed)-1)]
}

// items cuts at the commas outside parentheses and nested types.
func (c cursor) items() (items []cursor) {
	for angles, start := 0, c; len(c) > 0; {
		switch {
		case c.take("STRUCT <", "MAP <", "ARRAY <"):
			angles++
		case angles > 0 && c.take(">"):
			angles--
		case angles == 0 && c.take(","):
			items, start = append(items, start[:len(start)-len(c)-1]), c
		default:
			c.step()
		}
		if len(c) == 0 {
			items = append(items, start)
		}
	}
	return slices.DeleteFunc(items, func(item cursor) bool { return len(item) == 0 })
}

// name is empty if no name comes next.
func (c *cursor) name() string {
	if len(*c) == 0 || !(*c)[0].IsName() {
		return ""
	}
	return c.step()[0].Value
}

// path reads a qualified name. It has at least one part.
func (c *cursor) path() []string {
	parts := []string{c.name()}
	for c.take(".") {
		parts = append(parts, c.name())
	}
	return parts
}

// names reads a list in parentheses, passing over such words as DESC.
func (c *cursor) names() (names []string) {
	for _, item := range c.group().items() {
		names = append(names, item.name())
	}
	return names
}

// text reads a string, which may be written in several pieces.
func (c *cursor) text() (text string) {
	for c.take("="); len(*c) > 0 && ((*c)[0].Kind == sqltext.String || (*c)[0].Kind == sqltext.QuotedName); {
		text += c.step()[0].Value
	}
	return text
}

// String gives the tokens on one line, with names and strings quoted as the standard has it.
func (c cursor) String() string {
	var out strings.Builder
	for i, t := range c {
		if t.Spaced && i > 0 && !t.Is(")") && !t.Is(",") && !c[i-1].Is("(") {
			out.WriteByte(' ')
		}
		switch {
		case t.Kind == sqltext.String:
			out.WriteString("'" + strings.ReplaceAll(t.Value, "'", "''") + "'")
		case t.Kind == sqltext.QuotedName && t.Text[0] == '`':
			out.WriteString(`"` + strings.ReplaceAll(t.Value, `"`, `""`) + `"`)
		default:
			out.WriteString(t.Text)
		}
	}
	return out.String()
}
