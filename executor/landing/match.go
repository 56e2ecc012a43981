package landing

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Field is a column as a file or table has it.
type Field = dialect.Field

// Contract holds the fields of a file or table against a source's columns.
type Contract struct {
	// Fields gives the position of each declared column that is among the fields.
	Fields   map[string]int
	Problems []string
	Extra    []string
}

// Match finds each declared column among the fields, or among the values of a path.
func Match(source *spec.Source, fields []Field, inPath map[string]*string, canRead func(string, *spec.SourceColumn) bool) Contract {
	contract, m := Contract{Fields: map[string]int{}}, newMatcher(fields)
	if problem := m.findList(source); problem != "" {
		return Contract{Problems: []string{problem}}
	}
	var missing []*spec.SourceColumn
	for _, column := range source.Columns {
		_, isInPath := inPath[column.Name]
		switch found := m.find(column); {
		case len(found) > 1:
			contract.fail("column %s could be %q or %q; rename one, or name it exactly with `from`", column.Name, fields[found[0]].Name, fields[found[1]].Name)
		case len(found) == 1 && fields[found[0]].Type != "" && !canRead(fields[found[0]].Type, column):
			contract.fail("column %s has type %s, but is declared as %s at %s%s",
				column.Name, fields[found[0]].Type, column.Type, column.Pos, dialect.HowToRead(fields[found[0]].Type, column))
		case len(found) == 1:
			contract.Fields[column.Name] = found[0]
		case m.isInsideNull(column) || isInPath || column.Optional:
		case column.FromPath != nil:
			contract.fail("the path does not match %s, the `from_path` of column %s", column.FromPath, column.Name)
		default:
			missing = append(missing, column)
		}
	}
	for i, field := range fields {
		if !m.isUsed[i] && strings.TrimSpace(field.Name) != "" {
			contract.Extra = append(contract.Extra, field.Name)
		}
	}
	isGarbled := slices.ContainsFunc(contract.Extra, func(name string) bool { return !utf8.ValidString(name) || strings.Contains(name, "\x00") })
	for _, column := range missing {
		if isGarbled {
			contract.fail("column %s is missing; the header is not UTF-8 text, so set `encoding` (or `format`) on the source", column.Header)
			break
		}
		contract.fail("column %s is missing; %s", strings.Join(column.Headers(), " or "), m.adviceFor(source, column, contract.Extra))
	}
	return contract
}

func (c *Contract) fail(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

// matcher finds fields by their folded names, and remembers which of them the source has a use for.
type matcher struct {
	fields []Field
	named  map[string][]int
	isUsed []bool
}

func newMatcher(fields []Field) matcher {
	m := matcher{fields, map[string][]int{}, make([]bool, len(fields))}
	for i, field := range fields {
		folded := spec.Fold(field.Name)
		m.named[folded] = append(m.named[folded], i)
	}
	return m
}

// findList says what is wrong with the list that a source explodes. The objects of JSON need not have it, and are judged one by one.
func (m matcher) findList(source *spec.Source) (problem string) {
	if source.Explode == "" {
		return ""
	}
	named := m.named[spec.Fold(source.Explode)]
	lists := where(named, func(i int) bool { return m.fields[i].List != "" })
	for _, i := range named {
		m.isUsed[i] = true
	}
	switch {
	case source.Format == spec.JSONL || len(lists) == 1:
		return ""
	case len(lists) > 1:
		return fmt.Sprintf("the list to explode could be %q or %q; rename one", m.fields[lists[0]].Name, m.fields[lists[1]].Name)
	default:
		return fmt.Sprintf("there is no list %s, which source %s explodes at %s", source.Explode, source.Name, source.Pos)
	}
}

// find gives the fields that the first of a column's headers could mean, of those headers that mean any.
func (m matcher) find(column *spec.SourceColumn) (found []int) {
	if column.FromPath != nil {
		return nil
	}
	for _, header := range column.Headers() {
		named := m.named[spec.Fold(header)]
		named = preferring(named, func(i int) bool { return m.fields[i].Name == header && header != column.Name })
		named = preferring(named, func(i int) bool { return m.fields[i].Nested == "" })
		for _, i := range named {
			m.isUsed[i] = true
		}
		if len(found) == 0 {
			found = named
		}
	}
	return found
}

// preferring gives the positions that meet a condition, or all of them if none does.
func preferring(positions []int, isBetter func(int) bool) []int {
	if better := where(positions, isBetter); len(better) > 0 {
		return better
	}
	return positions
}

// parents gives the fields that a column may be nested in.
func (m matcher) parents(column *spec.SourceColumn) (positions []int) {
	for _, header := range column.Headers() {
		for _, parent := range spec.Parents(header) {
			positions = append(positions, m.named[parent]...)
		}
	}
	return positions
}

// isInsideNull reports whether a column is nested in a field that is always NULL or empty, so that the file cannot show it.
func (m matcher) isInsideNull(column *spec.SourceColumn) bool {
	empty := where(m.parents(column), func(i int) bool { return isNullType(m.fields[i].Type) })
	for _, i := range empty {
		m.isUsed[i] = true
	}
	return len(empty) > 0
}

func (m matcher) adviceFor(source *spec.Source, column *spec.SourceColumn, extra []string) string {
	for _, i := range m.parents(column) {
		switch parent := m.fields[i]; {
		case strings.HasSuffix(parent.Type, "[]") && source.Explode == "":
			return fmt.Sprintf("%s is a list, so set `explode: %[1]s` on the source for a row per element", parent.Name)
		case strings.HasSuffix(parent.Type, "[]"):
			return fmt.Sprintf("%s is a list, and a source explodes only one", parent.Name)
		case source.Format == spec.Parquet && parent.List == "":
			return fmt.Sprintf("%s is neither a struct nor a map, so it has no fields to read", parent.Name)
		}
	}
	lists := where(m.fields, func(f Field) bool { return strings.HasSuffix(f.Type, "[]") })
	if len(lists) == 1 && source.IsFiles() && source.Explode == "" && !slices.Contains(m.isUsed, true) {
		return fmt.Sprintf("if the rows are in the list %s, set `explode: %[1]s` on the source and `from: %[1]s.%s` on the column", lists[0].Name, column.Header)
	}
	if match, ok := spec.Closest(column.Header, extra); ok {
		return fmt.Sprintf("if it is %q, say so with `from`", match)
	}
	return "if that is allowed, set `optional: true` at " + column.Pos.String()
}
