package sqlgen

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var placeholder = regexp.MustCompile(`\{(?:(\w+)(=|<>))?(?:(\w+)\.)?([a-z_]+|\d)(,?)\}`)

// parsedTemplates saves parsing a template again for each of a model's tables.
var parsedTemplates sync.Map

type parsedTemplate struct {
	lines []line
	// names lists its arguments, each once.
	names []string
}

// line is some text, and then the placeholders.
type line struct {
	indent, start string
	holes         []hole
}

// hole is a placeholder, with the text that follows it.
type hole struct {
	left, alias           Alias
	operator, name, comma string
	// binding is how tightly a condition must hold together to stand here.
	binding binding
	after   string
}

func (t template) parse() *parsedTemplate {
	if known, ok := parsedTemplates.Load(t); ok {
		return known.(*parsedTemplate)
	}
	if strings.Contains(string(t), "$") {
		panic("sqlgen: a template spells a parameter, which it should take as an argument:\n" + t)
	}
	texts := strings.Split(strings.TrimPrefix(string(t), "\n"), "\n")
	margin := texts[0][:len(texts[0])-len(strings.TrimLeft(texts[0], "\t"))]
	parsed := &parsedTemplate{}
	for i, text := range texts {
		l := parseLine(strings.TrimPrefix(text, margin), i == len(texts)-1)
		for _, h := range l.holes {
			if !slices.Contains(parsed.names, h.name) {
				parsed.names = append(parsed.names, h.name)
			}
		}
		parsed.lines = append(parsed.lines, l)
	}
	parsedTemplates.Store(t, parsed)
	return parsed
}

func parseLine(text string, isLast bool) line {
	between := placeholder.Split(text, -1)
	l := line{indent: text[:len(text)-len(strings.TrimLeft(text, " "))], start: between[0]}
	for i, at := range placeholder.FindAllStringSubmatchIndex(text, -1) {
		group := func(n int) string { return text[max(at[2*n], 0):max(at[2*n+1], 0)] }
		l.holes = append(l.holes, hole{
			left: Alias(group(1)), operator: group(2), alias: Alias(group(3)), name: group(4), comma: group(5),
			binding: bindingBetween(text[:at[0]], text[at[1]:], isLast), after: between[i+1],
		})
	}
	return l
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
