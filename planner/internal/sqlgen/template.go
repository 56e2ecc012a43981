package sqlgen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/sqltext"
)

const lineWidth = 100

// template is SQL with placeholders. The type is not exported, so other packages can
// pass only a constant, and no text from a model or a file can become a template.
//
//	{name}        a, b
//	{name,}       a, b,      or nothing if the list is empty
//	{x.name}      x.a, x.b
//	{x=y.name}    x.a = y.a AND x.b = y.b
//	{x<>y.name}   x.a IS DISTINCT FROM y.a OR …
//
// A line that comes out blank is dropped, and so is the margin of tabs.
type template string

// Args are all that one template can see. It must use each of them.
type Args map[string]Fragment

// Select fills in the template of a query.
func Select(t template, args Args) Query { return Query(t.fill(args)) }

// Change fills in the template of a statement that writes.
func Change(t template, args Args) Statement { return Statement(t.fill(args)) }

// Queryf fills in a short template, whose placeholders are {1}, {2} and so on.
func Queryf(t template, args ...Fragment) Query { return Query(t.fill(numbered(args))) }

// Changef is Queryf for a statement that writes.
func Changef(t template, args ...Fragment) Statement { return Statement(t.fill(numbered(args))) }

// Exprf is Queryf for a value.
func Exprf(t template, args ...Fragment) Expr { return Expr(t.fill(numbered(args))) }

// Condf is Queryf for a condition.
func Condf(t template, args ...Fragment) Cond { return Cond(t.fill(numbered(args))) }

// Relationf is Queryf for a relation.
func Relationf(t template, args ...Fragment) Relation { return Relation(t.fill(numbered(args))) }

// Clausef is Queryf for a clause.
func Clausef(t template, args ...Fragment) Clause { return Clause(t.fill(numbered(args))) }

func numbered(fragments []Fragment) Args {
	args := make(Args, len(fragments))
	for i, fragment := range fragments {
		args[strconv.Itoa(i+1)] = fragment
	}
	return args
}

// fill panics if the template and its arguments disagree, which no model or file can bring about.
func (t template) fill(args Args) string {
	parsed := t.parse()
	if len(args) > len(parsed.names) {
		for name := range args {
			if !slices.Contains(parsed.names, name) {
				panic(fmt.Sprintf("sqlgen: a template does not use its argument %q:\n%s", name, t))
			}
		}
	}
	filled := make([]string, 0, len(parsed.lines))
	for _, l := range parsed.lines {
		if text := strings.TrimRight(t.fillLine(l, args), " "); text != "" {
			filled = append(filled, text)
		}
	}
	return strings.Join(filled, "\n")
}

func (t template) fillLine(l line, args Args) string {
	if len(l.holes) == 0 {
		return l.start
	}
	var out strings.Builder
	out.WriteString(l.start)
	for i, h := range l.holes {
		arg, ok := args[h.name]
		if !ok {
			panic(fmt.Sprintf("sqlgen: a template has no argument %q:\n%s", h.name, t))
		}
		if entries := h.value(arg).entries(); len(entries) > 0 {
			writeList(&out, entries, l.indent, i == 0 && l.start == l.indent)
			out.WriteString(h.comma)
			out.WriteString(h.after)
		} else {
			out.WriteString(strings.TrimPrefix(h.after, " "))
		}
	}
	return out.String()
}

// value gives what a placeholder makes of its argument.
func (h hole) value(arg Fragment) Fragment {
	if h.alias != "" {
		columns := List(Each(arg.entries(), func(entry string) Expr { return Expr(entry) }))
		switch h.operator {
		case "=":
			arg = Match(h.left, h.alias, columns)
		case "<>":
			arg = Differ(h.left, h.alias, columns)
		default:
			arg = columns.Of(h.alias)
		}
	}
	if c, isCond := arg.(Cond); isCond {
		return c.atLeast(h.binding)
	}
	return arg
}

// writeList wraps entries at the line's width. Named values that start a line get one each.
func writeList(out *strings.Builder, entries []string, indent string, startsLine bool) {
	continuation := Choose(startsLine, indent, indent+"  ")
	onePerLine := startsLine && slices.ContainsFunc(entries, func(entry string) bool { return strings.Contains(entry, " AS ") })
	for i, entry := range entries {
		if i > 0 {
			column := out.Len() - strings.LastIndex(out.String(), "\n")
			out.WriteString(Choose(onePerLine || column+len(entry) >= lineWidth, ",\n"+continuation, ", "))
		}
		out.WriteString(sqltext.Indent(entry, indent))
	}
}
