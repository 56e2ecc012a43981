package sqltext

import (
	"slices"
	"strings"
)

// PlainQuotes rewrites the quotes that a backslash escapes, on engines where it
// does, so that every quote left in the SQL opens or closes a string.
func PlainQuotes(sql string) string {
	var out strings.Builder
	for rest := sql; rest != ""; {
		kind, size := next(rest)
		if rest[0] == '\'' {
			kind, size = String, quoted(rest, 0, true)
		}
		if size < 0 {
			size = len(rest)
		}
		if text := rest[:size]; kind == String && text[0] == '\'' {
			out.WriteString(strings.NewReplacer(`\\`, `\\`, `\'`, `\u0027`).Replace(text))
		} else {
			out.WriteString(text)
		}
		rest = rest[size:]
	}
	return out.String()
}

// Escaped is the inside of a string on engines where backslashes escape. A
// doubled quote would end the string on older Sparks.
func Escaped(text string) string {
	return strings.NewReplacer(`\`, `\\`, `'`, `\u0027`, "\x00", `\u0000`, "${", `\u0024{`).Replace(text)
}

// pieces is SQL cut into the texts of its tokens.
type pieces []string

func cut(sql string) (p pieces) {
	for token := range Tokens(sql) {
		p = append(p, token.Text)
	}
	return p
}

func (p pieces) String() string { return strings.Join(p, "") }

// reach walks from a token, past whatever is in parentheses, to a stop word or
// the edge of the query that holds it.
func (p pieces) reach(from, direction int, stops ...string) int {
	depth, i := 0, from
	for ; i >= 0 && i < len(p); i += direction {
		switch p[i] {
		case "(":
			depth += direction
		case ")":
			depth -= direction
		}
		if depth < 0 || depth == 0 && slices.Contains(stops, p[i]) {
			break
		}
	}
	return i
}

// InlineWindows puts each `WINDOW w AS (…)` in place of its query's `OVER w`.
func InlineWindows(sql string) string {
	p := cut(sql)
	for at := slices.Index(p, "WINDOW"); at >= 0; at = slices.Index(p, "WINDOW") {
		open := at + slices.Index(p[at:], "(")
		end := p.reach(open+1, 1) + 1
		name, definition := p[at+2], p[open:end].String()
		p = slices.Delete(p, at-1, end)
		for i, last := p.reach(at-2, -1, "SELECT"), p.reach(at-1, 1, "UNION"); i+2 < last; i++ {
			if p[i] == "OVER" && p[i+2] == name {
				p[i+2] = definition
			}
		}
	}
	return p.String()
}

// ExpandQualify turns each QUALIFY into a filter on an outer query.
func ExpandQualify(sql string) string {
	p := cut(sql)
	for at := slices.Index(p, "QUALIFY"); at >= 0; at = slices.Index(p, "QUALIFY") {
		start, end := p.reach(at, -1, "SELECT"), p.reach(at, 1, "UNION", "ORDER")
		condition := p[at+1 : end].String()
		trailing := condition[len(strings.TrimRight(condition, " \n")):]
		before := p[:start].String()
		margin := "\n" + strings.Repeat(" ", len(before)-1-strings.LastIndex(before, "\n"))
		inner := "SELECT " + strings.TrimSpace(condition) + " AS _qualifies," + margin + " " + strings.TrimRight(p[start+1:at].String(), " \n")
		p = cut(before + "SELECT * EXCEPT (_qualifies) FROM (" + margin + "  " + Indent(inner, "  ") + margin + ") AS ranked WHERE _qualifies" + trailing + p[end:].String())
	}
	return p.String()
}

// RenameClashingAliases renames each table alias that is also the quoted name of
// a column. In a subquery, Spark would take alias.x for a field of that column.
func RenameClashingAliases(sql string) string {
	p, columns, clashes := cut(sql), map[string]bool{}, map[string]bool{}
	for _, text := range p {
		if strings.HasPrefix(text, "`") {
			columns[strings.ToLower(strings.Trim(text, "`"))] = true
		}
	}
	qualifies := func(i int) bool { return i+1 < len(p) && p[i+1] == "." && (i == 0 || p[i-1] != ".") }
	for i, text := range p {
		if columns[text] && qualifies(i) {
			clashes[text] = true
		}
	}
	for i, text := range p {
		if clashes[text] && (qualifies(i) || i > 1 && p[i-2] == "AS") {
			p[i] = "`" + text + "#rows`"
		}
	}
	return p.String()
}
