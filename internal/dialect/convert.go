package dialect

import (
	"fmt"

	"starloom/spec"
)

// converter is what Convert needs of an engine that has no conversion macros.
type converter interface {
	Dialect
	// decode gives binary data as text, or NULL if it is not UTF-8.
	decode(value string) string
	// digitsOf gives a float or double as the text of a decimal that may be equal to it, for a type with some places.
	digitsOf(value string, places int) string
	// parse reads a time that is spelt in the engine's own layout.
	parse(text, layout string) string
	// layoutCode is the engine's own code for a part of a layout that isPortable.
	layoutCode(part layoutPart) string
	// clock reads a time in ISO 8601 that has no offset, and instant one that has. Both cut it to microseconds.
	clock(text string) string
	instant(text string) string
	// cut gives a stored time as a timestamp, without what is finer than a microsecond.
	cut(value string) string
	fromMicroseconds(count string) string
	zonedToUTC(value string) string
	localToUTC(value, zone string) string
	utcToLocal(value, zone string) string
}

var (
	textType      = spec.Type{Kind: spec.String}
	doubleType    = spec.Type{Kind: spec.Double}
	timestampType = spec.Type{Kind: spec.Timestamp}
)

func canConvert(stored string, declared *spec.SourceColumn) bool {
	return DuckDB{}.CanRead(stored, declared) && (duckdbTime.MatchString(stored) || isPortable(declared.Format))
}

func convert(d converter, value, stored string, to spec.Type, spelling Spelling) string {
	if duckdbBinary.MatchString(stored) {
		value, stored = d.decode(value), "VARCHAR"
	}
	switch {
	case isNull(stored):
		return cast(d, "NULL", to)
	case to.IsTime():
		return convertTime(d, value, stored, to, spelling)
	case stored == DuckDB{}.Type(to) || to.Kind == spec.String:
		return cast(d, value, to)
	case to.Kind == spec.Boolean:
		return fmt.Sprintf("CASE WHEN lower(%[1]s) IN ('true', 't', 'yes', 'y', '1') THEN TRUE WHEN lower(%[1]s) IN ('false', 'f', 'no', 'n', '0') THEN FALSE END", trimmed(d, value))
	default:
		return convertNumber(d, value, stored, to, spelling)
	}
}

func trimmed(d Dialect, value string) string { return "trim(" + cast(d, value, textType) + ")" }

func tryCast(d Dialect, text string, to spec.Type) string {
	return "TRY_CAST(" + text + " AS " + d.Type(to) + ")"
}

// onlyIf gives a value where a condition holds, and otherwise NULL.
func onlyIf(condition, value string) string {
	return "CASE WHEN " + condition + " THEN " + value + " END"
}

func misfit(d Dialect, value, converted string) string {
	return fmt.Sprintf("%s IS NULL AND %s <> ''", converted, trimmed(d, value))
}
