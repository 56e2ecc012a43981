package landing

import (
	"bytes"
	"encoding/csv"
	"slices"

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

// findHeader takes the first line that names as many of the declared columns as a file
// must have, with the delimiter that names most. The declared names decide, so a data
// row is never taken for the header. Failing that it gives the line that names most.
func findHeader(source *spec.Source, f *File, text []byte) csvHeader {
	declared, required := map[string]bool{}, 0
	for _, column := range source.Columns {
		for _, header := range column.Headers() {
			declared[spec.Fold(header)] = column.FromPath == nil
		}
		if _, inPath := f.Values[column.Name]; !inPath && !column.Optional && column.FromPath == nil {
			required++
		}
	}
	delimiters := []rune(",;\t|")
	if source.Format == spec.XLSX {
		delimiters = []rune{','}
	} else if source.Delimiter != "" {
		delimiters = []rune(source.Delimiter)
	}
	var best csvHeader
	bestCount, offset, line := -1, 0, 0
	for content := range bytes.Lines(text) {
		for _, delimiter := range delimiters {
			reader := csv.NewReader(bytes.NewReader(text[offset:]))
			reader.Comma, reader.LazyQuotes = delimiter, true
			names, _ := reader.Read()
			count := len(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !declared[spec.Fold(name)] }))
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
