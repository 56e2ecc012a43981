package ddl

import (
	"slices"
	"strings"

	"starloom/internal/dialect"
)

// LiveName gives a name from an engine in the form in which it can be compared with
// ModelName of a model's. Letter case matters only where the engine's names are in upper case.
func LiveName(d dialect.Dialect, name string) string {
	if d.Capabilities().UpperCaseNames {
		return name
	}
	return strings.ToUpper(name)
}

// ModelName is the counterpart of LiveName.
func ModelName(name string) string { return strings.ToUpper(name) }

// ColumnMatch says how a live column compares with what is expected of its table.
type ColumnMatch struct {
	// Expected is the index of the first expected column of its name, or -1 if there is none.
	Expected int
	// SameType is set if the live column has that column's type.
	SameType bool
}

// MatchColumns gives a match for each live column. It is the one test of whether a table's columns
// have drifted: a load runs it on the fields of an empty query, which is cheap, and `diff` on the catalog.
func MatchColumns(d dialect.Dialect, expected []Column, live []dialect.Field) []ColumnMatch {
	positions := make(map[string]int, len(expected))
	for i, column := range slices.Backward(expected) {
		positions[ModelName(column.Name)] = i
	}
	matches := make([]ColumnMatch, len(live))
	for i, field := range live {
		matches[i].Expected = -1
		if at, ok := positions[LiveName(d, field.Name)]; ok {
			matches[i] = ColumnMatch{at, d.Stores(field.Type, expected[at].Type)}
		}
	}
	return matches
}
