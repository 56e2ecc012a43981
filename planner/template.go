package planner

import (
	"regexp"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

const lineWidth = 100

// The forms that a template may use, where name stands for a list of SQL:
//
//	{name}        a, b
//	{name,}       a, b,      or nothing if the list is empty
//	{x.name}      x.a, x.b
//	{x=y.name}    x.a = y.a AND x.b = y.b
//	{x<>y.name}   (x.a IS DISTINCT FROM y.a OR …)
var placeholder = regexp.MustCompile(`\{(?:(\w+)(=|<>))?(?:(\w+)\.)?([a-z_]+)(,?)\}`)

// scope holds what templates can name. Values are never scanned for
// placeholders, so users' text stays text.
type scope map[string][]string

func (s scope) let(name string, values ...string) { s[name] = values }

// render fills a template, dropping its margin and any line that comes out blank.
// Pairs of a name and a value may follow, and are set first.
func (s scope) render(template string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		s.let(pair[0], pair[1])
	}
	lines := strings.Split(strings.TrimPrefix(template, "\n"), "\n")
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], "\t"))]
	var rendered []string
	for _, line := range lines {
		if line = s.renderLine(strings.TrimPrefix(line, margin)); strings.TrimSpace(line) != "" {
			rendered = append(rendered, strings.TrimRight(line, " "))
		}
	}
	return strings.Join(rendered, "\n")
}

// renderIf gives nothing unless the condition holds, and only then needs the template's names.
func (s scope) renderIf(condition bool, template string, pairs ...string) []string {
	if !condition {
		return nil
	}
	return []string{s.render(template, pairs...)}
}

func (s scope) renderLine(line string) string {
	if !strings.Contains(line, "{") {
		return line
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
	out, copied := "", 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(line, -1) {
		group := func(i int) string { return line[max(at[2*i], 0):max(at[2*i+1], 0)] }
		out += line[copied:at[0]]
		copied = at[1]
		continuation := indent
		if at[0] > len(indent) {
			continuation += "  "
		}
		items := s.items(group(1), group(2), group(3), group(4))
		onePerLine := at[0] == len(indent) && group(2) == "" && strings.Contains(strings.Join(items, ""), " AS ")
		for i, item := range items {
			column := len(out) - strings.LastIndex(out, "\n")
			switch {
			case i > 0 && (onePerLine || column+len(item) > lineWidth):
				out += "\n" + continuation
			case i > 0:
				out += " "
			}
			out += sqltext.Indent(item, indent)
		}
		if len(items) > 0 {
			out += group(5)
		} else if strings.HasPrefix(line[copied:], " ") {
			copied++
		}
	}
	return out + line[copied:]
}

// items gives a list's entries, each with the separator that goes with it.
func (s scope) items(left, operator, alias, name string) []string {
	values, ok := s[name]
	if !ok {
		panic("planner: the template names {" + name + "}, which is not set")
	}
	if operator == "<>" && len(values) == 0 {
		return []string{"FALSE"}
	}
	items := make([]string, len(values))
	for i, value := range values {
		item, isLast := value, i == len(values)-1
		if alias != "" {
			item = alias + "." + value
		}
		switch operator {
		case "=":
			item = choose(i > 0, "AND ", "") + left + "." + value + " = " + item
		case "<>":
			item = choose(i > 0, "OR ", "(") + left + "." + value + " IS DISTINCT FROM " + item + choose(isLast, ")", "")
		default:
			item += choose(isLast, "", ",")
		}
		items[i] = item
	}
	return items
}

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// when gives the items only if the condition holds.
func when[T any](condition bool, items ...T) []T { return choose(condition, items, nil) }

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// anyOf joins conditions with OR.
func anyOf(conditions []string) string {
	if len(conditions) == 0 {
		return "FALSE"
	}
	return "(" + strings.Join(conditions, "\n  OR ") + ")"
}

// allSet holds where none of the columns is NULL.
func allSet(alias string, columns []string) string {
	return strings.Join(each(columns, func(name string) string { return alias + name + " IS NOT NULL" }), " AND ")
}

// firstOf is a CASE over "WHEN … THEN …" branches.
func firstOf(branches []string) string {
	if len(branches) == 0 {
		return "CAST(NULL AS STRING)"
	}
	return "CASE\n  " + strings.Join(branches, "\n  ") + "\nEND"
}
