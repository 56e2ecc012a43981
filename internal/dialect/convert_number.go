package dialect

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"starloom/spec"
)

const (
	// numberPattern requires a digit, as an engine may cast a lone sign or point to 0.
	numberPattern = `[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?`
	// longMantissa is longer than that of any double. An engine may cut it to 38 digits before it moves the point.
	longMantissa = `[+-]?[0-9.]{21,}[eE].*`
)

// mostDigits is the precision of the widest decimal on every engine.
const mostDigits = 38

// firstInexactWhole has the number from which a floating-point type stands for several whole numbers.
var firstInexactWhole = map[string]int64{"FLOAT": 1 << 24, "DOUBLE": 1 << 53}

func convertNumber(d converter, value, stored string, to spec.Type, spelling Spelling) string {
	_, isFloating := firstInexactWhole[stored]
	switch isNumber := (DuckDB{}).IsNumber(stored); {
	case !isNumber && to.Kind == spec.Double:
		return doubleFromText(d, plainNumber(d, trimmed(d, value), spelling))
	case !isNumber:
		return exactFromText(d, value, to, spelling)
	case isFloating && to.Kind == spec.Double:
		return cast(d, value, to)
	case isFloating:
		return exactFromFloating(d, value, stored, to)
	case to.Kind == spec.Double:
		return doubleFromText(d, cast(d, value, textType))
	default:
		return exactFromExact(d, value, stored, to)
	}
}

// exactFromExact goes through text if places may be lost, because rounding to compare could overflow.
// So it does for a decimal whose size the driver does not report.
func exactFromExact(d converter, value, stored string, to spec.Type) string {
	if from, isKnown := sizeOf(stored); isKnown && from.Scale <= to.Scale {
		return onlyIf(fits(value, from, to), cast(d, value, to))
	}
	return exactFromText(d, value, to, Spelling{})
}

// doubleFromText refuses what overflows or underflows, and a whole number whose last digits a double may not keep.
func doubleFromText(d converter, text string) string {
	const zero, special, longWhole = `[+-]?(0+\.?0*|\.0+)([eE][+-]?\d+)?`, `[+-]?(inf|infinity|nan)`, `[+-]?0*[1-9]\d{14,}[1-9]0*(\.0*)?`
	double := tryCast(d, text, doubleType)
	isKept := fmt.Sprintf("%s AND abs(%s) BETWEEN 2.2250738585072014e-308 AND 1.7976931348623157e308 AND (abs(%[2]s) < %d OR NOT (%s))",
		d.Matches(text, numberPattern), double, firstInexactWhole["DOUBLE"], d.Matches(text, longWhole))
	return onlyIf(d.Matches("lower("+text+")", zero+"|"+special)+" OR "+isKept, double)
}

// exactFromText counts the places that the digits need once the exponent has moved the point.
func exactFromText(d converter, value string, to spec.Type, spelling Spelling) string {
	text := plainNumber(d, trimmed(d, value), spelling)
	mantissa, exponent := "split_part(upper("+text+"), 'E', 1)", "split_part(upper("+text+"), 'E', 2)"
	places := fmt.Sprintf("length(regexp_replace(replace(%[1]s, '.', ''), '0+$', '')) - length(split_part(%[1]s, '.', 1)) - coalesce(TRY_CAST(%s AS INT), 0)", mantissa, exponent)
	isExact := fmt.Sprintf("%s AND NOT (%s) AND (%s <= %d OR %s)",
		d.Matches(text, numberPattern), d.Matches(text, longMantissa), places, to.Scale, d.Matches(mantissa, `[^1-9]*`))
	if spelling.Files == spec.CSV && to.Scale == 0 {
		isExact += " AND NOT (" + d.Matches(cast(d, value, textType), RoundedBySpreadsheet) + ")"
	}
	wide := tryCast(d, text, decimalType(mostDigits, to.Scale))
	return onlyIf(isExact+" AND "+fits(wide, decimalType(mostDigits, to.Scale), to), cast(d, wide, to))
}

// exactFromFloating goes through text, as a plain cast would turn 0.1 into 0.100000001.
// The decimal is the written one if it gives the stored value back.
func exactFromFloating(d converter, value, stored string, to spec.Type) string {
	wide := tryCast(d, d.digitsOf(value, to.Scale), decimalType(mostDigits, to.Scale))
	isExact := fmt.Sprintf("TRY_CAST(%s AS %s) = %s AND %s", cast(d, wide, textType), stored, value, fits(wide, decimalType(mostDigits, to.Scale), to))
	if to.Scale == 0 {
		isExact += fmt.Sprintf(" AND abs(%s) < %d", value, firstInexactWhole[stored])
	}
	return onlyIf(isExact, cast(d, wide, to))
}

// fits holds if a number of one decimal type is in the range of another type. It names no limit that
// the first type cannot hold, as comparing the two could then take more digits than an engine has.
func fits(number string, from, to spec.Type) string {
	lowest, highest, digits := fmt.Sprint(math.MinInt64), fmt.Sprint(math.MaxInt64), 18
	switch to.Kind {
	case spec.Int:
		lowest, highest, digits = fmt.Sprint(math.MinInt32), fmt.Sprint(math.MaxInt32), 9
	case spec.Decimal:
		digits = to.Precision - to.Scale
		highest = cmp.Or(strings.Repeat("9", digits), "0") + strings.TrimSuffix("."+strings.Repeat("9", from.Scale), ".")
		lowest = "-" + highest
	default:
	}
	if from.Precision-from.Scale <= digits {
		return "TRUE"
	}
	return fmt.Sprintf("%s BETWEEN %s AND %s", number, lowest, highest)
}
