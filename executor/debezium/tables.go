package debezium

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"starloom/spec"
)

// Tables says whose events a source reads.
type Tables []pattern

// pattern is one entry of `envelope_table`. It matches the last parts of a table's full name.
type pattern struct {
	*regexp.Regexp
	// merges is set if it has a *, and so is meant to match several tables.
	merges bool
}

// TablesOf reads a source's `envelope_table`. Without one, the events may be of any one table.
func TablesOf(source *spec.Source) (tables Tables) {
	for _, written := range source.EnvelopeTables {
		expression := `(?is)(^|\.)` + strings.ReplaceAll(regexp.QuoteMeta(written), `\*`, `.*`) + `$`
		tables = append(tables, pattern{regexp.MustCompile(expression), strings.Contains(written, "*")})
	}
	if tables == nil {
		return Tables{{Regexp: regexp.MustCompile("")}}
	}
	return tables
}

// Has reports whether the source reads a table.
func (t Tables) Has(name string) bool {
	return slices.ContainsFunc(t, func(p pattern) bool { return p.MatchString(name) })
}

// HasAnyOf is Has for the name that a statement comes with, which can end in several tables with commas between them, or in none.
func (t Tables) HasAnyOf(name string) bool {
	start := name[:strings.LastIndexByte(name, '.')+1]
	return start == name || slices.ContainsFunc(strings.Split(name[len(start):], ","), func(table string) bool { return t.Has(start + table) })
}

// RivalOf finds a table among some that answers to the same name in the model as a new one does, so that nothing says that the two are to be merged.
func (t Tables) RivalOf(name string, known iter.Seq[string]) (rival string) {
	if slices.ContainsFunc(t, func(p pattern) bool { return p.merges && p.MatchString(name) }) {
		return ""
	}
	for other := range known {
		if slices.ContainsFunc(t, func(p pattern) bool { return p.MatchString(name) && p.MatchString(other) }) {
			rival = max(rival, other)
		}
	}
	return rival
}
