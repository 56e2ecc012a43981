package dialect

import (
	_ "embed"
	"fmt"
	"strings"

	"starloom/internal/sqltext"
	"starloom/spec"
)

//go:embed duckdb_macros.sql
var duckdbMacros string

// Setup defines the macros that Convert uses.
func (DuckDB) Setup() []string {
	patterns := strings.NewReplacer("{year}", yearPattern, "{offset}", offsetPattern, "{rounded}", RoundedBySpreadsheet)
	var statements []string
	for _, statement := range sqltext.Split(patterns.Replace(duckdbMacros)) {
		statements = append(statements, statement.SQL)
	}
	return statements
}

func (d DuckDB) Convert(value, stored string, to spec.Type, spelling Spelling) string {
	switch {
	case isNull(stored):
		return cast(d, "NULL", to)
	case stored == d.Type(to) && AlwaysFits(stored, to, spelling):
		return cast(d, value, to)
	case duckdbBinary.MatchString(stored):
		return d.Convert("TRY(decode("+value+"))", "VARCHAR", to, spelling)
	}
	switch to.Kind {
	case spec.String:
		return cast(d, value, to)
	case spec.Boolean:
		return "starloom_boolean(" + d.asText(value, stored) + ")"
	case spec.Timestamp:
		return d.timestamp(value, stored, spelling)
	case spec.Date:
		return d.date(value, stored, spelling)
	case spec.Double:
		return d.double(value, stored, spelling)
	default:
		return d.exact(value, stored, to, spelling, to.Scale == 0)
	}
}

func (d DuckDB) asText(value, stored string) string {
	if stored == "VARCHAR" {
		return value
	}
	return cast(d, value, textType)
}

// numberText gives a number of any type as text with a decimal point. That of a double
// is the shortest that gives it back, whereas a cast would turn 3123456789.47 into 3123456789.469999616.
func (d DuckDB) numberText(value, stored string, spelling Spelling) string {
	switch {
	case stored == "FLOAT":
		return shortestFloat(value)
	case d.IsNumber(stored):
		return cast(d, value, textType)
	default:
		return plainNumber(d, d.asText(value, stored), spelling)
	}
}

// shortestFloat tries one length after another, as the engine's own text for a float is not always the shortest.
func shortestFloat(value string) string {
	const shortest, longest = 6, 9
	var texts []string
	for digits := shortest; digits <= longest; digits++ {
		text := fmt.Sprintf("printf('%%.%dg', %s)", digits, value)
		texts = append(texts, onlyIf("TRY_CAST("+text+" AS FLOAT) = "+value, text))
	}
	return "coalesce(" + strings.Join(texts, ", ") + ")"
}

// exact converts to an integer or a decimal. isCount is set if the last digits before the point always matter.
func (d DuckDB) exact(value, stored string, to spec.Type, spelling Spelling, isCount bool) string {
	if from, isKnown := sizeOf(stored); isKnown && from.Scale <= to.Scale {
		return tryCast(d, value, to)
	}
	options := ""
	if isCount && spelling.Files == spec.CSV {
		options = ", may_be_rounded := TRUE"
	}
	digits := func(text string) string { return fmt.Sprintf("starloom_digits(%s, %d%s)", text, to.Scale, options) }
	text := d.numberText(value, stored, spelling)
	if text == value {
		return tryCast(d, digits(value), to)
	}
	converted := tryCast(d, let("_number", text, digits("_number")), to)
	if limit, isFloating := firstInexactWhole[stored]; isFloating && to.Scale == 0 {
		return onlyIf(fmt.Sprintf("abs(%s) < %d", value, limit), converted)
	}
	return converted
}

func (d DuckDB) double(value, stored string, spelling Spelling) string {
	if _, isFloating := firstInexactWhole[stored]; isFloating {
		return cast(d, value, doubleType)
	}
	fromText := "starloom_double(" + d.numberText(value, stored, spelling) + ")"
	// A cast divides the digits by a power of ten, which gives the nearest double only if a double holds both.
	const keptDigits, lastExactPower = 15, 22
	if from, isKnown := sizeOf(stored); isKnown && from.Scale <= lastExactPower {
		return fmt.Sprintf("CASE WHEN abs(%[1]s) < 1e%d THEN %[1]s ELSE %[3]s END", cast(d, value, doubleType), keptDigits-from.Scale, fromText)
	}
	return fromText
}

// let computes a value once, for an expression that knows it by a name.
func let(name, value, expression string) string {
	return fmt.Sprintf("invoke(lambda %s: %s, %s)", name, expression, value)
}

func (DuckDB) Misfit(value, converted string) string {
	return fmt.Sprintf("starloom_is_lost(%s, %s)", value, converted)
}

func (d DuckDB) Round(expression string, to spec.Type) string { return cast(d, expression, to) }

func (d DuckDB) Matches(text, pattern string) string {
	return "regexp_full_match(" + text + ", " + d.Text(pattern) + ")"
}

func (d DuckDB) JSON(names, values []string) string {
	return "CAST(json_object(" + namesAndValues(d, names, values) + ") AS VARCHAR)"
}

func (d DuckDB) JSONField(object, column string) string {
	return "json_extract_string(" + object + ", " + d.Text("/"+column) + ")"
}
