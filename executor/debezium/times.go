package debezium

import (
	"bytes"
	"fmt"
	"math/big"
	"regexp"
	"time"

	"starloom/spec"
)

// infinityOf gives the word for a count that stands for one of PostgreSQL's infinities, or nil. A date has one
// pair of them in the log and another in a snapshot, both made by an overflow.
func infinityOf(count int64, of meaning) []byte {
	switch {
	case of == sinceEpoch && count == 9223372036825200000, of == days && (count == -2147472692 || count == -622191234):
		return []byte(`"infinity"`)
	case of == sinceEpoch && count == -9223372036832400000, of == days && (count == -2147472691 || count == -625821272):
		return []byte(`"-infinity"`)
	default:
		return nil
	}
}

// decodeTime writes a count as a date or time, and leaves other text as it is. One that is no instant gets no zone, so that the source's `timezone` applies.
func (c Column) decodeTime(room, value []byte, encoding Encoding, isInstant bool) ([]byte, error) {
	count, isWhole := whole(value)
	var at time.Time
	fits := false
	switch infinity := infinityOf(count, encoding.meaning); {
	case !isWhole && !anyNumber.Match(Text(value)):
		return value, nil
	case !isWhole:
		at, fits = afterFraction(Text(value), encoding)
	case infinity != nil:
		return infinity, nil
	case encoding.meaning == sinceMidnight:
		return appendTimeOfDay(room, count, encoding.unit), nil
	case encoding.meaning == days:
		at, fits = sinceEpochOf(min(max(count, -mostDays), mostDays)*secondsInDay, 0)
	default:
		perSecond := int64(time.Second / encoding.unit)
		at, fits = sinceEpochOf(count/perSecond, count%perSecond*int64(encoding.unit))
	}
	if !fits {
		return nil, c.refuse(value, "is not a count that falls in the years 1 to 9999; correct the column's `format` or, if it stands for no value, add it to `null_values` on the source")
	}
	return appendTime(room, at, encoding.meaning == days, isInstant), nil
}

const (
	secondsInDay = 24 * 60 * 60
	// mostDays is past the year 9999, and far from where a product could overflow.
	mostDays = 10_000_000
)

var anyNumber = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][+-]?\d{1,3})?$`)

func sinceEpochOf(seconds, nanoseconds int64) (at time.Time, fits bool) {
	if seconds < -mostDays*secondsInDay || seconds > mostDays*secondsInDay {
		return at, false
	}
	at = time.Unix(seconds, nanoseconds).UTC()
	return at, at.Year() >= 1 && at.Year() <= 9999
}

// afterFraction reads a count that has a fraction or an exponent, as an application's own double can.
func afterFraction(digits []byte, encoding Encoding) (at time.Time, fits bool) {
	const longest = 100
	if len(digits) > longest {
		return at, false
	}
	count, _ := new(big.Rat).SetString(string(digits))
	if encoding.meaning == days && count.IsInt() {
		encoding.unit = secondsInDay * time.Second
	} else if encoding.meaning != sinceEpoch {
		return at, false
	}
	count.Mul(count, big.NewRat(int64(encoding.unit), 1))
	seconds, rest := new(big.Int).DivMod(new(big.Int).Div(count.Num(), count.Denom()), big.NewInt(int64(time.Second)), new(big.Int))
	if !seconds.IsInt64() {
		return at, false
	}
	return sinceEpochOf(seconds.Int64(), rest.Int64())
}

func appendTime(room []byte, at time.Time, isDate, isInstant bool) []byte {
	room = append(room, '"')
	start := len(room)
	switch room = at.AppendFormat(room, time.RFC3339Nano); {
	case isDate:
		room = room[:start+len(time.DateOnly)]
	case !isInstant:
		room = room[:len(room)-len("Z")]
	}
	return append(room, '"')
}

// AppendInstant writes a time as the column would hold it, or nothing if the column is not a plain date or timestamp.
func (c Column) AppendInstant(room []byte, at time.Time) []byte {
	if !c.declared.Type.IsTime() || c.stated.meaning == itself {
		return room
	}
	return appendTime(room, at, c.declared.Type.Kind == spec.Date, true)
}

// appendTimeOfDay also takes what MySQL allows: a time that is negative, or past 24 hours.
func appendTimeOfDay(room []byte, count int64, unit time.Duration) []byte {
	room = append(room, '"')
	size := uint64(count)
	if count < 0 {
		room, size = append(room, '-'), -size
	}
	perSecond := uint64(time.Second / unit)
	seconds, nanoseconds := size/perSecond, size%perSecond*uint64(unit)
	room = fmt.Appendf(room, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if nanoseconds > 0 {
		room = bytes.TrimRight(fmt.Appendf(room, ".%09d", nanoseconds), "0")
	}
	return append(room, '"')
}
