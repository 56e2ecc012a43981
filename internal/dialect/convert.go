package dialect

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"

	"starloom/spec"
)

// converter is what Convert needs of an engine that has no conversion macros.
type converter interface {
	Dialect
	matches(text, pattern string) string
	// parse reads a time that is spelt in the engine's own layout.
	parse(text, layout string) string
	layoutCodes() []string
	// instant reads a time that has an offset.
	instant(text string) string
	zonedToUTC(value string) string
	localToUTC(value, zone string) string
}

var (
	textType      = spec.Type{Kind: spec.String}
	timestampType = spec.Type{Kind: spec.Timestamp}
	layoutPattern = regexp.MustCompile(`^(%[YmdHMSb]|[-/.:, ])+$`)
)

func canConvert(stored string, declared *spec.SourceColumn) bool {
	isParsed := declared.Format != "" && !duckdbTime.MatchString(stored)
	return DuckDB{}.CanRead(stored, declared) && (!isParsed || layoutPattern.MatchString(declared.Format))
}

func convert(d converter, value, stored string, to spec.Type, spelling Spelling) string {
	text := "trim(" + cast(d, value, textType) + ")"
	switch {
	case stored == "NULL":
		return cast(d, "NULL", to)
	case to.IsTime():
		return convertTime(d, value, stored, to, spelling)
	case stored == DuckDB{}.Type(to) || to.Kind == spec.String:
		return cast(d, value, to)
	case to.Kind == spec.Boolean:
		return fmt.Sprintf("CASE WHEN lower(%[1]s) IN ('true', 't', 'yes', 'y', '1') THEN TRUE WHEN lower(%[1]s) IN ('false', 'f', 'no', 'n', '0') THEN FALSE END", text)
	case DuckDB{}.IsNumber(stored) && to.Kind == spec.Double:
		return cast(d, value, to)
	case DuckDB{}.IsNumber(stored):
		return fmt.Sprintf("CASE WHEN %s AND round(%s, %d) = %[2]s THEN %[4]s END", fits(value, to), value, to.Scale, cast(d, value, to))
	}
	text = plainNumber(d, text, spelling, d.matches)
	if to.Kind == spec.Double {
		return "TRY_CAST(" + text + " AS DOUBLE)"
	}
	wide := fmt.Sprintf("TRY_CAST(%s AS DECIMAL(38,%d))", text, to.Scale)
	return fmt.Sprintf("CASE WHEN %s AND %s THEN %s END", d.matches(text, fmt.Sprintf(`[+-]?\d*(\.\d{0,%d}0*)?`, to.Scale)), fits(wide, to), cast(d, wide, to))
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

func convertTime(d converter, value, stored string, to spec.Type, spelling Spelling) string {
	if stored == "DATE" && to.Kind == spec.Date {
		return value
	}
	inUTC := func(local string) string {
		if spelling.Timezone == "" || to.Kind == spec.Date {
			return local
		}
		return d.localToUTC(local, d.Text(spelling.Timezone))
	}
	const local = `\d{4}-\d\d?-\d\d?([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?)?`
	text := "trim(" + cast(d, value, textType) + ")"
	switch {
	case stored == "TIMESTAMPTZ":
		value = d.zonedToUTC(value)
	case duckdbTime.MatchString(stored):
		value = inUTC(cast(d, value, timestampType))
	case spelling.Format != "":
		value = inUTC(d.parse(text, d.Text(strings.NewReplacer(d.layoutCodes()...).Replace(spelling.Format))))
	default:
		value = fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN %s END",
			d.matches(text, local), inUTC("TRY_CAST("+text+" AS "+d.Type(timestampType)+")"),
			d.matches(text, local+` ?(Z|[+-]\d\d(:?\d\d)?)`), d.instant(text))
	}
	if to.Kind == spec.Date {
		return fmt.Sprintf("CASE WHEN %[1]s = date_trunc('DAY', %[1]s) THEN CAST(%[1]s AS DATE) END", value)
	}
	return value
}

func misfit(d Dialect, value, converted string) string {
	return fmt.Sprintf("%s IS NULL AND trim(%s) <> ''", converted, cast(d, value, textType))
}

// plainNumber respells a number with a decimal point and no grouping. A mark in
// the wrong place is left to fail the cast.
func plainNumber(d Dialect, text string, spelling Spelling, matches func(text, pattern string) string) string {
	if mark := spelling.ThousandsSeparator; mark != "" {
		grouped := fmt.Sprintf(`\s*[+-]?\d{1,3}(%[1]s\d{2,3})*%[1]s\d{3}(%[2]s\d*)?\s*`, regexp.QuoteMeta(mark), regexp.QuoteMeta(spelling.DecimalSeparator))
		text = fmt.Sprintf("CASE WHEN %s THEN replace(%s, %s, '') ELSE %[2]s END", matches(text, grouped), text, d.Text(mark))
	}
	if spelling.DecimalSeparator == "," {
		text = "translate(" + text + ", ',.', '.,')"
	}
	return text
}
