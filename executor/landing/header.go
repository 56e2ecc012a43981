package landing

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"starloom/internal/dialect"
	"starloom/spec"
)

// mostTitleLines is how far down a header may be.
const mostTitleLines = 50

type csvHeader struct {
	names     []string
	delimiter rune
	// offset and line say how many bytes and lines come before it.
	offset, line int
}

// Fold makes names that differ only in case, spacing or Unicode form the same.
func Fold(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(name))), "_")
}

// findHeader takes the first line that names as many of the declared columns as a file
// must have, with the delimiter that names most. The declared names decide, so a data
// row is never taken for the header. Failing that it gives the line that names most.
func findHeader(source *spec.Source, f *File, text []byte) csvHeader {
	declared, required := map[string]bool{}, 0
	for _, column := range source.Columns {
		declared[Fold(column.Header)] = column.FromPath == nil
		if _, inPath := f.Values[column.Name]; !inPath && !column.Optional && column.FromPath == nil {
			required++
		}
	}
	delimiters := []rune(",;\t|")
	if source.Delimiter != "" {
		delimiters = []rune(source.Delimiter)
	}
	var best csvHeader
	bestCount, offset, line := -1, 0, 0
	for content := range bytes.Lines(text) {
		for _, delimiter := range delimiters {
			reader := csv.NewReader(bytes.NewReader(text[offset:]))
			reader.Comma, reader.LazyQuotes = delimiter, true
			names, _ := reader.Read()
			count := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !declared[Fold(name)] }))
			isWider := count == bestCount && line == best.line && len(names) > len(best.names)
			if len(bytes.TrimSpace(content)) > 0 && (count > bestCount || isWider) {
				best, bestCount = csvHeader{names, delimiter, offset, line}, count
			}
		}
		if offset, line = offset+len(content), line+1; bestCount > 0 && bestCount >= required || line > mostTitleLines {
			break
		}
	}
	return best
}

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
	contract, used := Contract{Fields: map[string]int{}}, map[int]bool{}
	var missing []*spec.SourceColumn
	for _, column := range source.Columns {
		_, isInPath := inPath[column.Name]
		found := positionsOf(column, fields)
		for _, i := range found {
			used[i] = true
		}
		switch {
		case len(found) > 1:
			contract.fail("column %s could be %q or %q; rename one, or name it exactly with `from`", column.Name, fields[found[0]].Name, fields[found[1]].Name)
		case len(found) == 1 && fields[found[0]].Type != "" && !canRead(fields[found[0]].Type, column):
			contract.fail("column %s has type %s, but is declared as %s at %s", column.Name, fields[found[0]].Type, column.Type, column.Pos)
		case len(found) == 1:
			contract.Fields[column.Name] = found[0]
		case isInPath || column.Optional:
		case column.FromPath != nil:
			contract.fail("the path does not match %s, the `from_path` of column %s", column.FromPath, column.Name)
		default:
			missing = append(missing, column)
		}
	}
	for i, field := range fields {
		if !used[i] && strings.TrimSpace(field.Name) != "" {
			contract.Extra = append(contract.Extra, field.Name)
		}
	}
	isGarbled := slices.ContainsFunc(contract.Extra, func(name string) bool { return !utf8.ValidString(name) || strings.Contains(name, "\x00") })
	for _, column := range missing {
		if isGarbled {
			contract.fail("column %s is missing; the header is not UTF-8 text, so set `encoding` (or `format`) on the source", column.Header)
			break
		}
		contract.fail("column %s is missing; %s", column.Header, adviceFor(column, contract.Extra))
	}
	return contract
}

func (c *Contract) fail(format string, args ...any) {
	c.Problems = append(c.Problems, fmt.Sprintf(format, args...))
}

func positionsOf(column *spec.SourceColumn, fields []Field) []int {
	var exact, folded []int
	wanted := Fold(column.Header)
	for i, field := range fields {
		switch {
		case column.FromPath != nil:
		case field.Name == column.Header && column.Header != column.Name:
			exact = append(exact, i)
		case Fold(field.Name) == wanted:
			folded = append(folded, i)
		}
	}
	if len(exact) > 0 {
		return exact
	}
	return folded
}

func adviceFor(column *spec.SourceColumn, extra []string) string {
	if match, ok := spec.Closest(column.Header, extra); ok {
		return fmt.Sprintf("if it is %q, say so with `from`", match)
	}
	return "if that is allowed, set `optional: true` at " + column.Pos.String()
}
