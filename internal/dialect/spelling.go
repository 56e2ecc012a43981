package dialect

import (
	"fmt"
	"regexp"

	"starloom/spec"
)

// Spelling says how a source writes a column's values.
type Spelling struct {
	// Files is the format of the source's files, and empty for a table or query.
	Files  spec.Format
	Format string
	// Timezone is empty for UTC.
	Timezone           string
	AmbiguousTimes     spec.AmbiguousTimes
	DecimalSeparator   string
	ThousandsSeparator string
}

// SpellingOf gathers a column's spelling.
func SpellingOf(source *spec.Source, column *spec.SourceColumn) Spelling {
	spelling := Spelling{
		Files: source.Format, Format: column.Format, AmbiguousTimes: source.AmbiguousTimes,
		DecimalSeparator: source.DecimalSeparator, ThousandsSeparator: source.ThousandsSeparator,
	}
	if source.Envelope != "" && column.FromPath == nil && (spec.IsEpoch(column.Format) || column.Type.IsNumber()) {
		// Such a format has been applied by the time the engine reads the value.
		spelling.Format = ""
	}
	if source.Timezone != "UTC" {
		spelling.Timezone = source.Timezone
	}
	return spelling
}

// DependsOnZone reports whether a value of a type is read as a clock's time in some zone,
// which may have shown that time twice or never.
func (s Spelling) DependsOnZone(to spec.Type) bool {
	return to.Kind == spec.Timestamp && (s.Timezone != "" || s.NamesZone())
}

// NamesZone reports whether each value names its zone.
func (s Spelling) NamesZone() bool { return parseLayout(s.Format).has("Z") }

// RoundedBySpreadsheet is the pattern of a long whole number that a spreadsheet has saved as it showed it,
// such as 1.23457E+11. Its last digits are lost, so it must not be taken for 123457000000.
const RoundedBySpreadsheet = `\s*-?\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)\s*`

// plainNumber respells a number with a decimal point and no grouping. A mark in
// the wrong place is left to fail the cast.
func plainNumber(d Dialect, text string, spelling Spelling) string {
	if mark := spelling.ThousandsSeparator; mark != "" {
		// Groups are of three digits or, as in India, of two before the last three.
		grouped := fmt.Sprintf(`\s*[+-]?[1-9](\d{0,2}(%[1]s\d{3})*|\d?(%[1]s\d\d)+)%[1]s\d{3}(%[2]s\d*)?\s*`,
			regexp.QuoteMeta(mark), regexp.QuoteMeta(spelling.DecimalSeparator))
		text = fmt.Sprintf("CASE WHEN %s THEN replace(%s, %s, '') ELSE %[2]s END", d.Matches(text, grouped), text, d.Text(mark))
	}
	if spelling.DecimalSeparator == "," {
		text = "translate(" + text + ", ',.', '.,')"
	}
	return text
}
