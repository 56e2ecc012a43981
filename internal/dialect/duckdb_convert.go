package dialect

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"

	"starloom/internal/sqltext"
	"starloom/spec"
)

//go:embed duckdb_macros.sql
var duckdbMacros string

// Setup defines the macros that Convert uses.
func (DuckDB) Setup() []string {
	var statements []string
	for _, statement := range sqltext.Split(duckdbMacros) {
		statements = append(statements, statement.SQL)
	}
	return statements
}

// Convert needs no stored type: its macros look at the value's own.
func (d DuckDB) Convert(value, _ string, to spec.Type, spelling Spelling) string {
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
	value = plainNumber(d, value, spelling, func(text, pattern string) string {
		return "regexp_full_match(" + text + ", " + d.Text(pattern) + ")"
	})
	converted := fmt.Sprintf("TRY_CAST(%s AS %s)", value, d.Type(to))
	if to.Kind == spec.Double {
		return converted
	}
	return fmt.Sprintf("CASE WHEN starloom_is_exact(%s, %d) THEN %s END", value, to.Scale, converted)
}

// Misfit starts with a test that is settled when the statement is planned, so
// that a column which already has its type is not even read.
func (d DuckDB) Misfit(value, converted string, to spec.Type) string {
	return fmt.Sprintf("typeof(%s) <> %s AND starloom_is_lost(%s, %s)", value, d.Text(d.Type(to)), value, converted)
}

func (d DuckDB) Round(expression string, to spec.Type) string { return cast(d, expression, to) }

func (d DuckDB) JSON(columns []string) string {
	return "CAST(json_object(" + namesAndValues(d, columns) + ") AS VARCHAR)"
}

func (d DuckDB) JSONField(object, column string) string {
	return "json_extract_string(" + object + ", " + d.Text("/"+column) + ")"
}

var (
	duckdbInteger = regexp.MustCompile(`^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER)$`)
	duckdbReal    = regexp.MustCompile(`^(FLOAT|DOUBLE|DECIMAL(\(\d+,\d+\))?)$`)
	duckdbWhole   = regexp.MustCompile(`^DECIMAL\(\d+,0\)$`)
	duckdbTime    = regexp.MustCompile(`^(DATE|TIMESTAMP[^\[]*)$`)
	duckdbText    = regexp.MustCompile(`^(VARCHAR|UUID|JSON|TIME|ENUM.*)$`)
)

// IsNumber reports whether one of DuckDB's own types is numeric.
func (DuckDB) IsNumber(stored string) bool {
	return duckdbInteger.MatchString(stored) || duckdbReal.MatchString(stored)
}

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
