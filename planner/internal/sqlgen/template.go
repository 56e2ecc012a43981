package sqlgen

import (
	"fmt"
	"regexp"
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

var placeholder = regexp.MustCompile(`\{(?:(\w+)(=|<>))?(?:(\w+)\.)?([a-z_]+|\d)(,?)\}`)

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
	if strings.Contains(string(t), "$") {
		panic("sqlgen: a template spells a parameter, which it should take as an argument:\n" + t)
	}
	lines := strings.Split(strings.TrimPrefix(string(t), "\n"), "\n")
	margin := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], "\t"))]
	f := filling{template: t, args: args, used: map[string]bool{}}
	var filled []string
	for i, line := range lines {
		isLast := i == len(lines)-1
		if line = f.line(strings.TrimPrefix(line, margin), isLast); strings.TrimSpace(line) != "" {
			filled = append(filled, strings.TrimRight(line, " "))
		}
	}
	for name := range args {
		if !f.used[name] {
			panic(fmt.Sprintf("sqlgen: a template does not use its argument %q:\n%s", name, t))
		}
	}
	return strings.Join(filled, "\n")
}

type filling struct {
	template template
	args     Args
	used     map[string]bool
}

func (f filling) line(line string, isLast bool) string {
	if !strings.Contains(line, "{") {
		return line
	}
	indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
	var out strings.Builder
	copied := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(line, -1) {
		group := func(i int) string { return line[max(at[2*i], 0):max(at[2*i+1], 0)] }
		out.WriteString(line[copied:at[0]])
		copied = at[1]
		value := f.value(Alias(group(1)), group(2), Alias(group(3)), group(4))
		if c, isCond := value.(Cond); isCond {
			value = c.atLeast(bindingBetween(line[:at[0]], line[at[1]:], isLast))
		}
		if entries := value.entries(); len(entries) > 0 {
			writeList(&out, entries, indent, at[0] == len(indent))
			out.WriteString(group(5))
		} else if strings.HasPrefix(line[copied:], " ") {
			copied++
		}
	}
	return out.String() + line[copied:]
}

// value gives what a placeholder stands for.
func (f filling) value(left Alias, operator string, alias Alias, name string) Fragment {
	arg, ok := f.args[name]
	if !ok {
		panic(fmt.Sprintf("sqlgen: a template has no argument %q:\n%s", name, f.template))
	}
	if f.used[name] = true; alias == "" {
		return arg
	}
	columns := List(Each(arg.entries(), func(entry string) Expr { return Expr(entry) }))
	switch operator {
	case "=":
		return Match(left, alias, columns)
	case "<>":
		return Differ(left, alias, columns)
	default:
		return columns.Of(alias)
	}
}

// bindingBetween says how tightly a condition must hold together between two parts of a template's line.
func bindingBetween(before, after string, isLastLine bool) binding {
	before, after = strings.TrimSpace(before), strings.TrimSpace(after)
	endsWith := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(before, word) })
	}
	startsWith := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(after, word) })
	}
	switch {
	case endsWith("NOT", "=", "<", ">", "DISTINCT FROM") || startsWith("=", "<", ">", "IS ", "IN "):
		return asOneValue
	// Where the condition starts or ends a line, the line beside it may have an AND.
	case before == "" || after == "" && !isLastLine || endsWith("AND") || startsWith("AND ", "{"):
		return byAnd
	default:
		return byOr
	}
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
