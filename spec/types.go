package spec

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Kind is a type without its precision.
type Kind string

// The kinds of value.
const (
	String    Kind = "string"
	Int       Kind = "int"
	BigInt    Kind = "bigint"
	Decimal   Kind = "decimal"
	Double    Kind = "double"
	Boolean   Kind = "boolean"
	Date      Kind = "date"
	Timestamp Kind = "timestamp"
)

const maxPrecision = 38

// Type is a column's type. The zero Type stands for one that failed to resolve.
type Type struct {
	Kind             Kind
	Precision, Scale int
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return string(t.Kind)
}

// IsInteger reports an int or bigint.
func (t Type) IsInteger() bool { return t.Kind == Int || t.Kind == BigInt }

// IsNumber reports any numeric type.
func (t Type) IsNumber() bool { return t.IsInteger() || t.Kind == Decimal || t.Kind == Double }

// IsTime reports a date or timestamp.
func (t Type) IsTime() bool { return t.Kind == Date || t.Kind == Timestamp }

// MarshalText writes the type as the YAML does.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Type) UnmarshalText(text []byte) error {
	parsed, ok := ParseType(string(text))
	if !ok {
		return fmt.Errorf("%q is not a type", text)
	}
	*t = parsed
	return nil
}

var decimalPattern = regexp.MustCompile(`^decimal\s*\(\s*(\d{1,2})\s*(?:,\s*(\d{1,2})\s*)?\)$`)

// ParseType reads a type's name, in any letter case.
func ParseType(text string) (Type, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	switch kind := Kind(text); kind {
	case String, Int, BigInt, Double, Boolean, Date, Timestamp:
		return Type{Kind: kind}, true
	default:
	}
	match := decimalPattern.FindStringSubmatch(text)
	if match == nil {
		return Type{}, false
	}
	precision, _ := strconv.Atoi(match[1])
	scale, _ := strconv.Atoi(match[2])
	if precision < 1 || precision > maxPrecision || scale > precision {
		return Type{}, false
	}
	return Type{Decimal, precision, scale}, true
}

// ParseTime reads an ISO date or timestamp; one without an offset is in UTC.
func ParseTime(text string) (time.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC().Truncate(time.Microsecond), true
		}
	}
	return time.Time{}, false
}

var plainNumber = regexp.MustCompile(`^-?0*(\d*)(?:\.(\d*?)0*)?$`)

// Canonical checks that text is a value of the type, and spells it as SQL casts expect.
func (t Type) Canonical(text string) (string, bool) {
	var err error
	switch t.Kind {
	case Int:
		_, err = strconv.ParseInt(text, 10, 32)
	case BigInt:
		_, err = strconv.ParseInt(text, 10, 64)
	case Double:
		_, err = strconv.ParseFloat(text, 64)
	case Decimal:
		parts := plainNumber.FindStringSubmatch(text)
		return text, parts != nil && strings.ContainsAny(text, "0123456789") &&
			len(parts[1]) <= t.Precision-t.Scale && len(parts[2]) <= t.Scale
	case Boolean:
		value, err := strconv.ParseBool(text)
		return strconv.FormatBool(value), err == nil
	case Date:
		_, err = time.Parse(time.DateOnly, text)
	case Timestamp:
		value, ok := ParseTime(text)
		return value.Format("2006-01-02 15:04:05.999999"), ok
	case String:
	}
	return text, err == nil
}

var durationPattern = regexp.MustCompile(`^(\d{1,9}) ?([smhdw])$`)

// parseDuration reads a whole number of seconds, minutes, hours, days or weeks.
func parseDuration(text string) (time.Duration, bool) {
	match := durationPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	const day = 24 * time.Hour
	unit := map[string]time.Duration{"s": time.Second, "m": time.Minute, "h": time.Hour, "d": day, "w": 7 * day}[match[2]]
	count, _ := strconv.ParseInt(match[1], 10, 64)
	return time.Duration(count) * unit, count > 0 && count <= math.MaxInt64/int64(unit)
}

// WidensTo reports whether every value of the type is also a value of another.
func (t Type) WidensTo(to Type) bool {
	digits := map[Kind]int{Int: 10, BigInt: 19, Decimal: t.Precision - t.Scale}
	switch to.Kind {
	case BigInt, Double:
		return t.Kind == Int
	case Decimal:
		whole, exact := digits[t.Kind]
		return exact && to.Scale >= t.Scale && to.Precision-to.Scale >= whole
	case Timestamp:
		return t.Kind == Date
	default:
		return false
	}
}
