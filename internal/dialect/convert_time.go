package dialect

import (
	"cmp"
	"fmt"
	"regexp"

	"starloom/spec"
)

var portableLayout = regexp.MustCompile(`^(%[YmdHMSb]|[-/.:, ])*$`)

// isPortable reports whether every engine can read a column's `format`.
func isPortable(format string) bool {
	return spec.IsEpoch(format) || portableLayout.MatchString(format)
}

func convertTime(d converter, value, stored string, to spec.Type, spelling Spelling) string {
	if to.Kind == spec.Timestamp {
		return convertTimestamp(d, value, stored, spelling)
	}
	if stored == "DATE" {
		return value
	}
	// A day is the same day in any zone.
	spelling.Timezone = ""
	return fmt.Sprintf("CASE WHEN %[1]s = date_trunc('DAY', %[1]s) THEN CAST(%[1]s AS DATE) END", convertTimestamp(d, value, stored, spelling))
}

func convertTimestamp(d converter, value, stored string, spelling Spelling) string {
	text := trimmed(d, value)
	switch unit, isEpoch := epochUnits[spelling.Format]; {
	case stored == "TIMESTAMPTZ":
		return d.zonedToUTC(value)
	case duckdbTime.MatchString(stored):
		return inUTC(d, d.cut(value), spelling)
	case isEpoch:
		microseconds := unit.inMicroseconds(convertNumber(d, value, stored, unit.count, spelling))
		return onlyIf(isInEpochRange(microseconds), d.fromMicroseconds(cast(d, microseconds, spec.Type{Kind: spec.BigInt})))
	case !isPortable(spelling.Format):
		return cast(d, "NULL", timestampType)
	case spelling.Format != "":
		parts := parseLayout(spelling.Format)
		parsed := d.parse(text, d.Text(parts.join(func(p layoutPart) string { return cmp.Or(d.layoutCode(p), p.written) })))
		return onlyIf(d.Matches(text, parts.pattern())+" AND year("+parsed+") > 0", inUTC(d, parsed, spelling))
	}
	const day, clock = yearPattern + `-\d\d?-\d\d?`, `[ T]\d\d?:\d\d(:\d\d(\.\d+)?)?`
	return fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN %s END",
		d.Matches(text, day+"("+clock+")?"), inUTC(d, d.clock(text), spelling),
		d.Matches(text, day+clock+" ?(Z|"+offsetPattern+")"), d.instant(text))
}

// inUTC tries a clock's time with the offset of the day before and with that of the day after.
// Around a change of the clocks, neither or both may give that time back.
func inUTC(d converter, local string, spelling Spelling) string {
	if spelling.Timezone == "" {
		return local
	}
	const day = "INTERVAL '86400 SECOND'"
	zone := d.Text(spelling.Timezone)
	earlier := "(" + d.localToUTC(local+" - "+day, zone) + " + " + day + ")"
	later := "(" + d.localToUTC(local+" + "+day, zone) + " - " + day + ")"
	chosen := cmp.Or(map[spec.AmbiguousTimes]string{spec.EarlierTime: earlier, spec.LaterTime: later}[spelling.AmbiguousTimes], "NULL")
	return fmt.Sprintf("CASE WHEN %[1]s = %[2]s THEN %[1]s WHEN %[3]s <> %[5]s THEN CASE WHEN %[4]s = %[5]s THEN %[2]s END WHEN %[4]s <> %[5]s THEN %[1]s ELSE %[6]s END",
		earlier, later, d.utcToLocal(earlier, zone), d.utcToLocal(later, zone), local, chosen)
}
