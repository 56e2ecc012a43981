package dialect

import (
	"fmt"
	"time"

	"starloom/spec"
)

// EpochAdvice is for a number that stands where a time should.
const EpochAdvice = "if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)"

// epochUnit says how to turn a count since 1970 into microseconds without rounding.
type epochUnit struct {
	// count holds the count of any time up to the year 9999. Its product with
	// microseconds has at most 38 digits, past which Spark would round.
	count        spec.Type
	microseconds string
}

var epochUnits = map[string]epochUnit{
	spec.EpochDays:         {decimalType(9, 0), "86400000000"},
	spec.EpochSeconds:      {decimalType(30, 18), "1000000"},
	spec.EpochMilliseconds: {decimalType(33, 18), "1000"},
	spec.EpochMicroseconds: {decimalType(36, 18), "1"},
	spec.EpochNanoseconds:  {decimalType(30, 9), "0.001"},
}

// inMicroseconds rounds down, so that a time before 1970 is cut just as its text would be.
func (u epochUnit) inMicroseconds(count string) string {
	return fmt.Sprintf("floor(%s * %s)", count, u.microseconds)
}

// isInEpochRange holds for the microseconds of the years 1 to 9999, which every engine can store.
func isInEpochRange(microseconds string) string {
	start := func(year int) int64 { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC).UnixMicro() }
	return fmt.Sprintf("%s BETWEEN %d AND %d", microseconds, start(1), start(10000)-1)
}

func decimalType(precision, scale int) spec.Type {
	return spec.Type{Kind: spec.Decimal, Precision: precision, Scale: scale}
}
