package e2e

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"starloom/spec"
)

// This file draws times, and says with the package time what each must become.

// offsetsNear lists the offsets that a zone has within three days of a time, in seconds.
func offsetsNear(at time.Time, zone *time.Location) (offsets []int) {
	for hours := -72; hours <= 72; hours += 12 {
		if _, offset := at.Add(time.Duration(hours) * time.Hour).In(zone).Zone(); !slices.Contains(offsets, offset) {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

// drawClock gives what a clock shows, as a time in UTC. In a zone it is mostly near a change of the clocks,
// and within the years on which every engine's zone database agrees.
func drawClock(r *rand.Rand, zone *time.Location) time.Time {
	fraction := oneOf(r, 0, 0, 1, 499, 500, 999, 1000, 999_999_499, 999_999_999, r.IntN(1e9), r.IntN(1e3)*1e6)
	if zone == time.UTC {
		year := oneOf(r, 1, 2, 99, 1000, 1583, 1677, 1900, 1969, 1970, 2000, 2024, 2026, 2038, 2262, 9999)
		start := time.Date(year, oneOf(r, time.January, time.March, time.December), oneOf(r, 1, 1, 11, 31), 0, 0, 0, fraction, time.UTC)
		return start.Add(time.Duration(oneOf(r, 0, 0, 86399, 43200, r.IntN(86400))) * time.Second)
	}
	change, _ := time.Date(oneOf(r, 2012, 1987+r.IntN(38)), time.Month(1+r.IntN(12)), 1, 0, 0, 0, 0, zone).ZoneBounds()
	_, offset := change.Zone()
	away := oneOf(r, 1800*(r.IntN(9)-4), 1800*(r.IntN(9)-4)-1, 86400*(r.IntN(3)-1)+r.IntN(7200)-3600, r.IntN(1e7))
	return change.UTC().Add(time.Duration(offset+away)*time.Second + time.Duration(fraction))
}

// asTime says what an instant is as a timestamp or a date.
func asTime(at time.Time, t spec.Type) verdict {
	microseconds := at.UnixMicro()
	if t.Kind == spec.Date && microseconds%(24*time.Hour).Microseconds() != 0 {
		return verdict{}
	}
	return verdict{want: strconv.FormatInt(microseconds, 10)}
}

// asLocalTime says what a clock's time is in a zone.
func asLocalTime(clock time.Time, t spec.Type, zone *time.Location, ambiguous string) verdict {
	if t.Kind == spec.Date {
		return asTime(clock, t)
	}
	var instants []time.Time
	for _, offset := range offsetsNear(clock, zone) {
		at := clock.Add(-time.Duration(offset) * time.Second)
		if _, actual := at.In(zone).Zone(); actual == offset {
			instants = append(instants, at)
		}
	}
	switch {
	case len(instants) == 0 || len(instants) > 1 && ambiguous == "":
		return verdict{}
	case ambiguous == "later":
		return asTime(slices.MaxFunc(instants, time.Time.Compare), t)
	default:
		return asTime(slices.MinFunc(instants, time.Time.Compare), t)
	}
}

// spellClock writes a time in one of Go's layouts, and gives what the text keeps of it.
// Now and then it writes a day or a time that does not exist, and gives no time.
func spellClock(r *rand.Rand, clock time.Time, layout string) (text string, kept *time.Time) {
	if r.IntN(10) == 0 {
		// None of these stands for anything in a layout of Go's, so each is written as it is.
		swap := oneOf(r, [2]string{"2006", "0000"}, [2]string{"2006", "88"}, [2]string{"02", "88"}, [2]string{"01", "88"}, [2]string{"15", "88"}, [2]string{"04", "60"})
		if damaged := strings.Replace(layout, swap[0], swap[1], 1); damaged != layout {
			return clock.Format(damaged), nil
		}
	}
	text = clock.Format(layout)
	parsed, err := time.Parse(layout, text)
	if err != nil {
		panic(err)
	}
	return text, &parsed
}

// drawOffset gives an offset as it is written. isReal is unset if no place has one so large.
func drawOffset(r *rand.Rand) (text string, offset time.Duration, isReal bool) {
	hours, minutes := oneOf(r, 0, 0, 1, 5, 12, 13, 14, 15, 24, 99), oneOf(r, 0, 0, 0, 30, 45, 59, 60)
	text, offset = fmt.Sprintf("%02d%s%02d", hours, oneOf(r, ":", ":", ""), minutes), time.Duration(hours*60+minutes)*time.Minute
	if minutes == 0 && r.IntN(3) == 0 {
		text = text[:2]
	}
	isReal = minutes < 60 && offset <= 14*time.Hour
	if offset == 0 && r.IntN(2) == 0 {
		return "Z", 0, true
	} else if r.IntN(2) == 0 {
		return "-" + text, -offset, isReal
	}
	return "+" + text, offset, isReal
}

// withOffset follows a clock's text with an offset.
func withOffset(r *rand.Rand, text string, clock *time.Time, t spec.Type) (string, verdict) {
	written, offset, isReal := drawOffset(r)
	if clock == nil || !isReal {
		return text + written, verdict{}
	}
	v := asTime(clock.Add(-offset), t)
	v.onlyEmbedded = clock.Year() == 1 || clock.Year() == 9999 || len(written) != len("+00:00") && written != "Z" || strings.Count(text, ":") < 2 || strings.HasSuffix(text, " ")
	return text + written, v
}

// writtenTimes are those that need no `format`.
func writtenTimes(declared string, s valueSettings) valueColumn {
	t := mustType(declared)
	iso := []string{"2006-01-02", "2006-01-02 15:04", "2006-01-02 15:04:05", "2006-01-02T15:04:05.000", "2006-01-02 15:04:05.999999999", "2006-01-02T15:04:05.000000000"}
	others := []string{"2006/1/2", "20060102", "2006.01.02", "2 Jan 2006", "02-Jan-2006 15:04:05", "January 2, 2006", "2006-01-02 3:04:05 PM", " 2006/01/02 15:04 "}
	return valueColumn{stored: "string", declared: t, draw: func(r *rand.Rand) (string, verdict) {
		if r.IntN(3) == 0 {
			text, clock := spellClock(r, drawClock(r, s.zone), oneOf(r, iso[1:]...))
			return withOffset(r, text+oneOf(r, "", "", " "), clock, t)
		}
		layout := oneOf(r, oneOf(r, iso...), oneOf(r, iso...), oneOf(r, others...))
		text, clock := spellClock(r, drawClock(r, s.zone), layout)
		if clock == nil {
			return text, verdict{}
		}
		v := asLocalTime(*clock, t, s.zone, s.ambiguous)
		v.onlyEmbedded = !slices.Contains(iso, layout)
		return text, v
	}}
}

// formattedTimes takes a `format`, and Go's layout for all of it but a zone at its end.
func formattedTimes(declared, format, layout string, s valueSettings) valueColumn {
	t := mustType(declared)
	return valueColumn{stored: "string", declared: t, format: format, draw: func(r *rand.Rand) (string, verdict) {
		text, clock := spellClock(r, drawClock(r, s.zone), layout)
		switch {
		case strings.HasSuffix(format, "%z"):
			return withOffset(r, text, clock, t)
		case clock == nil:
			return text, verdict{}
		case strings.HasSuffix(format, "%Z"):
			return withZoneName(r, text, *clock, t, s)
		case strings.HasSuffix(format, "Z"):
			return text, asTime(*clock, t)
		case strings.HasPrefix(format, "%a") && r.IntN(4) == 0:
			return clock.AddDate(0, 0, 1).Format("Mon") + text[3:], verdict{}
		case format == "%Y%m%d%H%M" && r.IntN(4) == 0:
			return text[:len(text)-1], verdict{}
		}
		return text, asLocalTime(*clock, t, s.zone, s.ambiguous)
	}}
}

func withZoneName(r *rand.Rand, text string, clock time.Time, t spec.Type, s valueSettings) (string, verdict) {
	own, offset := clock.AddDate(0, oneOf(r, 0, 6), 0).In(s.zone).Zone()
	switch name := oneOf(r, own, own, s.zone.String(), "UTC", "BST", "PST", "IST", "Europe/Atlantis"); name {
	case own:
		return text + name, asTime(clock.Add(-time.Duration(offset)*time.Second), t)
	case s.zone.String():
		return text + name, asLocalTime(clock, t, s.zone, s.ambiguous)
	case "UTC":
		return text + name, asTime(clock, t)
	default:
		return text + name, verdict{}
	}
}

// storedTimes are in a column of a type for times. Its name says whether it has nanoseconds, and a zone.
func storedTimes(stored, declared string, s valueSettings) valueColumn {
	t := mustType(declared)
	return valueColumn{stored: stored, declared: t, draw: func(r *rand.Rand) (string, verdict) {
		clock := drawClock(r, s.zone)
		for strings.HasSuffix(stored, "_ns") && (clock.Year() <= 1677 || clock.Year() >= 2262) {
			clock = drawClock(r, s.zone)
		}
		if !strings.HasSuffix(stored, "_ns") {
			clock = clock.Truncate(time.Microsecond)
		}
		text := clock.Format("2006-01-02 15:04:05.999999999")
		if strings.Contains(stored, "tz") {
			return text + "+00", asTime(clock, t)
		}
		v := asLocalTime(clock, t, s.zone, s.ambiguous)
		// Spark's timestamps are instants, to which a source's zone does not apply.
		v.isEngineSpecific = s.zone != time.UTC
		return text, v
	}}
}

// epochs are counts since 1970, as text or in a numeric column.
func epochs(stored, declared, format string, s valueSettings) valueColumn {
	t := mustType(declared)
	unit := map[string]*big.Rat{
		"epoch_days": big.NewRat(86400e6, 1), "epoch_s": powerOf(10, 6), "epoch_ms": powerOf(10, 3), "epoch_us": powerOf(10, 0), "epoch_ns": powerOf(10, -3),
	}[format]
	return valueColumn{stored: stored, declared: t, format: format, draw: func(r *rand.Rand) (string, verdict) {
		near := func() *big.Rat {
			at := drawClock(r, time.UTC)
			count := new(big.Rat).Add(big.NewRat(at.Unix()*1e6, 1), big.NewRat(int64(at.Nanosecond()), 1000))
			count.SetString(count.Quo(count, unit).FloatString(oneOf(r, 0, 0, 0, 3, 9)))
			return count.Add(count, big.NewRat(oneOf[int64](r, 0, 0, 0, 1, -1), 1))
		}
		count := near()
		text := spellNumber(r, count)
		if stored != "string" {
			text, count = storedNumber(r, stored, near)
		}
		exact := new(big.Rat).Mul(count, unit)
		microseconds := new(big.Int).Div(exact.Num(), exact.Denom())
		at, written := time.UnixMicro(microseconds.Int64()).UTC(), strings.Replace(text, ".", s.decimal, 1)
		if !microseconds.IsInt64() || at.Year() < 1 || at.Year() > 9999 || format == "epoch_days" && !count.IsInt() || s.isCSV && shownByExcel.MatchString(text) {
			return written, verdict{}
		}
		v := asTime(at, t)
		v.onlyEmbedded = hasManyDigits(stored, text) || stored == "string" && isOverlong(text)
		return written, v
	}}
}
