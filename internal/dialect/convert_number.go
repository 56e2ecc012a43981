package dialect

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"starloom/spec"
)

// numberPattern requires a digit, as an engine may cast a lone sign or point to 0.
const numberPattern = `[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?`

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
		return onlyIf(fmt.Sprintf("%s AND round(%s, %d) = %[2]s", fits(value, to), value, to.Scale), cast(d, value, to))
	}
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
	isExact := fmt.Sprintf("%s AND (%s <= %d OR %s)", d.Matches(text, numberPattern), places, to.Scale, d.Matches(mantissa, `[^1-9]*`))
	if spelling.Files == spec.CSV && to.Scale == 0 {
		isExact += " AND NOT (" + d.Matches(cast(d, value, textType), RoundedBySpreadsheet) + ")"
	}
	wide := tryCast(d, text, decimalType(38, to.Scale))
	return onlyIf(isExact+" AND "+fits(wide, to), cast(d, wide, to))
}

// exactFromFloating goes through text, as a plain cast would turn 0.1 into 0.100000001.
// The decimal is the written one if it gives the stored value back.
func exactFromFloating(d converter, value, stored string, to spec.Type) string {
	wide := tryCast(d, d.digitsOf(value, to.Scale), decimalType(38, to.Scale))
	isExact := fmt.Sprintf("TRY_CAST(%s AS %s) = %s AND %s", cast(d, wide, textType), stored, value, fits(wide, to))
	if to.Scale == 0 {
		isExact += fmt.Sprintf(" AND abs(%s) < %d", value, firstInexactWhole[stored])
	}
	return onlyIf(isExact, cast(d, wide, to))
}

func fits(number string, to spec.Type) string {
	if to.Kind == spec.Decimal {
		largest := cmp.Or(strings.Repeat("9", to.Precision-to.Scale), "0") + strings.TrimSuffix("."+strings.Repeat("9", to.Scale), ".")
		return fmt.Sprintf("%s BETWEEN -%s AND %[2]s", number, largest)
	}
	largest := int64(math.MaxInt64)
	if to.Kind == spec.Int {
		largest = math.MaxInt32
	}
	return fmt.Sprintf("%s BETWEEN %d AND %d", number, -largest-1, largest)
}
