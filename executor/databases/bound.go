package databases

import (
	"math"
	"math/big"
	"time"

	"starloom/spec"
)

// Bound is the lowest value of a cursor that a reading needs, in each form that a database may hold it in.
// It errs on the low side, as the plan applies the exact bound to whatever is read.
type Bound struct {
	// number is set for a cursor that is a number, or a time that is written as one.
	number *int64
	// instant is set for a time. clock is no later than what the source's clocks showed then, or at any time since.
	instant, clock time.Time
	// isISO is set if a time that is held as text has no `format` of its own.
	isISO bool
}

const day = 24 * time.Hour

// BoundOf takes a source's lookback off the last value of its cursor. It gives nil if the database cannot
// be trusted to compare such values as the warehouse does, as with text and its collations.
func BoundOf(source *spec.Source, last string) *Bound {
	cursor := source.Cursor
	if value, ok := new(big.Rat).SetString(last); ok && cursor.Type.IsNumber() {
		// Div rounds down, as the denominator is positive.
		whole := new(big.Int).Div(value.Num(), value.Denom())
		if cursor.Type.Kind == spec.Double && whole.BitLen() > 53 {
			// The text of so large a double is not its exact value.
			return nil
		}
		return &Bound{number: atMostInt64(whole.Sub(whole, big.NewInt(source.Lookback)))}
	}
	at, ok := spec.ParseTime(last)
	// Before this, MySQL has only its zero dates.
	const firstYear = 1001
	if at = at.Add(-time.Duration(source.Lookback) * time.Second); !ok || !cursor.Type.IsTime() || at.Year() < firstYear {
		return nil
	}
	b := &Bound{instant: at, clock: at, number: countOf(at, cursor.Format), isISO: cursor.Format == ""}
	if zone, err := time.LoadLocation(source.Timezone); err == nil && cursor.Type.Kind == spec.Timestamp {
		_, offset := at.In(zone).Zone()
		// If the clocks go back soon after, later rows show earlier times.
		_, nextOffset := at.Add(day).In(zone).Zone()
		b.clock = at.Add(time.Duration(min(offset, nextOffset)) * time.Second)
	}
	return b
}

// countOf gives a time in the unit of an epoch format, and nil for any other format.
func countOf(at time.Time, format string) *int64 {
	unit, isEpoch := map[string]time.Duration{
		spec.EpochDays: day, spec.EpochSeconds: time.Second, spec.EpochMilliseconds: time.Millisecond,
		spec.EpochMicroseconds: time.Microsecond, spec.EpochNanoseconds: time.Nanosecond,
	}[format]
	if !isEpoch {
		return nil
	}
	nanoseconds := new(big.Int).Mul(big.NewInt(at.UnixMicro()), big.NewInt(int64(time.Microsecond)))
	return atMostInt64(nanoseconds.Div(nanoseconds, big.NewInt(int64(unit))))
}

// atMostInt64 gives the highest int64 that does not pass a number, or nil if there is none.
func atMostInt64(n *big.Int) *int64 {
	switch {
	case n.IsInt64():
		return new(n.Int64())
	case n.Sign() > 0:
		return new(int64(math.MaxInt64))
	default:
		return nil
	}
}

// timeFor gives the bound as a field of a server holds it, in a session whose zone is UTC, or "" if either is no time.
func (b Bound) timeFor(field Field) string {
	const layout = "2006-01-02 15:04:05.999999"
	switch {
	case b.instant.IsZero():
		return ""
	case field.kind == instant:
		return b.instant.Format(layout)
	case field.kind == clock:
		return b.clock.Format(layout)
	default:
		return ""
	}
}

func (b Bound) fitsNumber(field Field) bool {
	return b.number != nil && (field.kind == number || field.kind == float32s || field.kind == float64s)
}

// IsBelow compares two bounds of one cursor.
func (b Bound) IsBelow(other *Bound) bool {
	if !b.instant.IsZero() {
		return b.instant.Before(other.instant)
	}
	return b.number == nil || other.number != nil && *b.number < *other.number
}
