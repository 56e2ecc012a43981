package dialect

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"starloom/internal/sqltext"
	"starloom/spec"
)

//go:embed duckdb_macros.sql
var duckdbMacros string

func (DuckDB) Setup() []string {
	var statements []string
	for _, statement := range sqltext.Split(duckdbMacros) {
		statements = append(statements, statement.SQL)
	}
	return statements
}

func (d DuckDB) Convert(value string, to spec.Type, spelling Spelling) string {
	zone := d.Text(cmp.Or(spelling.Timezone, "UTC"))
	switch {
	case to.Kind == spec.String:
		return "CAST(" + value + " AS VARCHAR)"
	case to.Kind == spec.Boolean:
		return "starloom_boolean(" + value + ")"
	case to.Kind == spec.Timestamp && spelling.Format != "":
		return fmt.Sprintf("starloom_formatted(%s, %s, %s)", value, d.Text(spelling.Format), zone)
	case to.Kind == spec.Timestamp:
		return fmt.Sprintf("starloom_timestamp(%s, %s)", value, zone)
	case to.Kind == spec.Date && spelling.Format != "":
		return fmt.Sprintf("starloom_midnight(starloom_formatted(%s, %s, 'UTC'))", value, d.Text(spelling.Format))
	case to.Kind == spec.Date:
		return "starloom_date(" + value + ")"
	}
	value = d.plainNumber(value, spelling)
	cast := fmt.Sprintf("TRY_CAST(%s AS %s)", value, d.Type(to))
	if to.Kind == spec.Double {
		return cast
	}
	return fmt.Sprintf("CASE WHEN starloom_is_exact(%s, %d) THEN %s END", value, to.Scale, cast)
}

// Misfit starts with a test that is settled when the statement is planned, so
// that a column which already has its type is not even read.
func (d DuckDB) Misfit(value, converted string, to spec.Type) string {
	return fmt.Sprintf("typeof(%s) <> %s AND starloom_is_lost(%s, %s)", value, d.Text(d.Type(to)), value, converted)
}

func (d DuckDB) JSON(columns []string) string {
	pairs := make([]string, len(columns))
	for i, name := range columns {
		pairs[i] = d.Text(name) + ", " + d.Quote(name)
	}
	return "CAST(json_object(" + strings.Join(pairs, ", ") + ") AS VARCHAR)"
}

// plainNumber respells a number with a decimal point and no grouping. A mark in
// the wrong place is left to fail the cast.
func (d DuckDB) plainNumber(text string, spelling Spelling) string {
	if mark := spelling.ThousandsSeparator; mark != "" {
		grouped := fmt.Sprintf(`\s*[+-]?\d{1,3}(%[1]s\d{2,3})*%[1]s\d{3}(%[2]s\d*)?\s*`, regexp.QuoteMeta(mark), regexp.QuoteMeta(spelling.DecimalSeparator))
		text = fmt.Sprintf("CASE WHEN regexp_full_match(%[1]s, %[2]s) THEN replace(%[1]s, %[3]s, '') ELSE %[1]s END", text, d.Text(grouped), d.Text(mark))
	}
	if spelling.DecimalSeparator == "," {
		text = "translate(" + text + ", ',.', '.,')"
	}
	return text
}

var (
	duckdbInteger = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)$`)
	duckdbReal    = regexp.MustCompile(`^(FLOAT|DOUBLE|DECIMAL\(\d+,\d+\))$`)
	duckdbWhole   = regexp.MustCompile(`^DECIMAL\(\d+,0\)$`)
	duckdbTime    = regexp.MustCompile(`^(DATE|TIMESTAMP[^\[]*)$`)
	duckdbText    = regexp.MustCompile(`^(VARCHAR|UUID|JSON|TIME|ENUM.*)$`)
)

// IsNumber reports whether one of DuckDB's own types is numeric.
func (DuckDB) IsNumber(stored string) bool {
	return duckdbInteger.MatchString(stored) || duckdbReal.MatchString(stored)
}

// CanRead reports whether a column that DuckDB sees as one type may be declared
// as another. Each value is still checked when it is converted.
func (d DuckDB) CanRead(stored string, declared *spec.SourceColumn) bool {
	integer, text := duckdbInteger.MatchString(stored), duckdbText.MatchString(stored)
	switch t := declared.Type; {
	case stored == `"NULL"` || stored == "NULL":
		return true
	case t.IsNumber():
		return d.IsNumber(stored)
	case t.IsTime():
		return duckdbTime.MatchString(stored) || text || integer && declared.Format != ""
	case t.Kind == spec.Boolean:
		return stored == "BOOLEAN" || integer || text
	default:
		return text || integer || duckdbWhole.MatchString(stored)
	}
}

// CanCast reports whether an expression of one type has any cast to another.
func (d DuckDB) CanCast(computed string, declared spec.Type) bool {
	switch {
	case declared.Kind == spec.String || computed == "VARCHAR" || computed == "JSON" || computed == `"NULL"` || computed == "NULL":
		return true
	case declared.IsTime():
		return duckdbTime.MatchString(computed)
	default:
		return d.IsNumber(computed) || computed == "BOOLEAN"
	}
}
