package dialect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (d DuckDB) date(value, stored string, spelling Spelling) string {
	isStoredAsTime := duckdbTime.MatchString(stored)
	if spelling.Format == "" && !isStoredAsTime {
		return "starloom_date(" + d.asText(value, stored) + ")"
	}
	// A day is the same day in any zone, so the zone only says what abbreviations mean.
	if isStoredAsTime || !spelling.NamesZone() {
		spelling.Timezone = ""
	}
	return "starloom_midnight(" + d.timestamp(value, stored, spelling) + ")"
}

func (d DuckDB) timestamp(value, stored string, spelling Spelling) string {
	text := d.asText(value, stored)
	switch unit, isEpoch := epochUnits[spelling.Format]; {
	case duckdbTime.MatchString(stored):
		return d.storedTime(value, stored, spelling)
	case isEpoch:
		microseconds := unit.inMicroseconds(d.exact(value, stored, unit.count, spelling, true))
		return let("_count", microseconds, onlyIf(isInEpochRange("_count"), "make_timestamp(CAST(_count AS BIGINT))"))
	case spelling.Format != "":
		return let("_written", "trim("+text+")", d.formatted("_written", spelling))
	case spelling.Timezone != "":
		return fmt.Sprintf("coalesce(starloom_instant(%s), %s)", text, d.inUTC("starloom_clock("+text+")", spelling))
	default:
		return "starloom_timestamp(" + text + ")"
	}
}

func (d DuckDB) storedTime(value, stored string, spelling Spelling) string {
	converted := tryCast(d, value, timestampType)
	if strings.HasSuffix(stored, "_NS") {
		// A cast would round nanoseconds, even into the next day.
		converted = "make_timestamp(epoch_us(CAST(" + value + " AS TIMESTAMP_NS)))"
	}
	if duckdbZoned.MatchString(stored) {
		return converted
	}
	return d.inUTC(converted, spelling)
}

func (d DuckDB) inUTC(local string, spelling Spelling) string {
	if spelling.Timezone == "" {
		return local
	}
	return fmt.Sprintf("starloom_utc(%s, %s, %s)", local, d.Text(spelling.Timezone), d.Text(string(spelling.AmbiguousTimes)))
}

// fixedZone is the end of a format that spells a zone out, as "%H:%M:%SZ" does.
var fixedZone = regexp.MustCompile(`^(Z|UTC|GMT|[+-]\d\d:?\d\d)$`)

// formatted reads text in a column's format. The zone is taken out and judged here, because strptime
// takes any number for an offset, and an abbreviation for whichever zone it thinks of first.
func (d DuckDB) formatted(text string, spelling Spelling) string {
	parts := parseLayout(spelling.Format)
	parse := func(text string) string {
		return fmt.Sprintf("try_strptime(%s, %s)", text, d.Text(parts.forStrptime()))
	}
	pattern, replacement := parts.rewriting()
	rewritten := parse(fmt.Sprintf("regexp_replace(%s, %s, %s)", text, d.Text(pattern), d.Text(replacement)))
	local := parse(text)
	if parts.has("zZ") {
		local = rewritten
	} else if parts.has("f") {
		local = "coalesce(" + local + ", " + rewritten + ")"
	}
	local = onlyIf(d.Matches(text, parts.pattern()), local)
	local = let("_parsed", local, onlyIf("_parsed >= TIMESTAMP '0001-01-01'", "_parsed"))
	for i, part := range parts {
		// Of these, strptime ignores one that contradicts the date, or runs on into another year.
		if part.is("aAuwjUWV") {
			agrees := fmt.Sprintf("lower(ltrim(%s, '0')) = lower(ltrim(strftime(_day, %s), '0'))", d.partOf(text, parts, i), d.Text(part.written))
			local = let("_day", local, onlyIf(agrees, "_day"))
		}
	}
	switch last := parts[len(parts)-1].written; {
	case parts.has("z"):
		return "(" + local + " - " + d.offset(d.partOf(text, parts, parts.index("z"))) + ")"
	case parts.has("Z"):
		return d.inNamedZone(local, d.partOf(text, parts, parts.index("Z")), spelling)
	case fixedZone.MatchString(last):
		return "(" + local + " - " + d.offset(d.Text(last)) + ")"
	default:
		return d.inUTC(local, spelling)
	}
}

// offset gives how far ahead of UTC a zone is that is written like +05:30 or Z.
func (d DuckDB) offset(written string) string {
	return let("_offset", written, "CASE WHEN upper(_offset) IN ('Z', 'UTC', 'GMT') THEN INTERVAL 0 MINUTE WHEN "+d.Matches("_offset", offsetPattern)+
		" THEN to_minutes(60 * CAST(_offset[:3] AS INTEGER) + CAST(_offset[1] || '0' || ltrim(_offset[4:], ':') AS INTEGER)) END")
}

// inNamedZone first tries a full name with try_strptime, as any other function raises an error if there is no such zone.
func (d DuckDB) inNamedZone(local, name string, spelling Spelling) string {
	return let("_clock, _zone", local+", "+d.withoutAbbreviation(name, spelling.Timezone), fmt.Sprintf(
		"CASE WHEN NOT contains(_zone, '/') THEN _clock - %s WHEN try_strptime(_zone, '%%Z') IS NOT NULL THEN starloom_utc(_clock, _zone, %s) END",
		d.offset("_zone"), d.Text(string(spelling.AmbiguousTimes))))
}

// zoneMark stands where a zone was taken out of a time.
const zoneMark = "|"

func (l layout) forStrptime() string {
	return l.join(func(p layoutPart) string {
		if p.is("zZ") {
			return zoneMark
		}
		return p.written
	})
}

// rewriting gives the arguments of a regexp_replace that takes zones out of a time, and cuts its fraction to six digits.
func (l layout) rewriting() (pattern, replacement string) {
	groups := 1
	replacement = `\1`
	pattern = l.join(func(p layoutPart) string {
		switch {
		case p.is("zZ"):
			groups++
			replacement += fmt.Sprintf(`%s\%d`, zoneMark, groups)
			return ")" + p.pattern + "("
		case p.is("f"):
			groups++
			replacement += fmt.Sprintf(`\%d`, groups)
			return `\d{1,6})\d*(`
		default:
			return p.pattern
		}
	})
	return "^(" + pattern + ")$", replacement
}

// partOf gives what a text has for one part of its layout.
func (d DuckDB) partOf(text string, parts layout, i int) string {
	pattern := "^" + parts[:i].pattern() + "(" + parts[i].pattern + ")" + parts[i+1:].pattern() + "$"
	return fmt.Sprintf("regexp_extract(%s, %s, 1)", text, d.Text(pattern))
}

// withoutAbbreviation replaces the abbreviations of the source's own zone by what they stand for. No others can
// be read: BST is summer in Britain, and all year in Bangladesh.
func (d DuckDB) withoutAbbreviation(name, zone string) string {
	meanings := abbreviations(zone)
	if len(meanings) == 0 {
		return name
	}
	var arms strings.Builder
	for _, abbreviation := range slices.Sorted(maps.Keys(meanings)) {
		fmt.Fprintf(&arms, "WHEN %s THEN %s ", d.Text(abbreviation), d.Text(meanings[abbreviation]))
	}
	return let("_name", name, "CASE upper(_name) "+arms.String()+"ELSE _name END")
}

// abbreviations gives the offset of each that a zone has used since 1970. One whose offset has
// changed, as MSK's did, stands for the zone itself.
func abbreviations(zone string) map[string]string {
	meanings := map[string]string{}
	// The model's zone has been checked. An empty one is UTC.
	location, err := time.LoadLocation(zone)
	if err != nil {
		return nil
	}
	const lastYear, week = 2037, 7 * 24 * time.Hour
	for at := time.Unix(0, 0).In(location); at.Year() <= lastYear; at = at.Add(week) {
		name, seconds := at.Zone()
		name, meaning := strings.ToUpper(name), at.Format("-07:00")
		if known, ok := meanings[name]; ok && known != meaning || seconds%60 != 0 {
			meaning = zone
		}
		if name != "UTC" && name != "GMT" && !strings.ContainsAny(name, "+-") {
			meanings[name] = meaning
		}
	}
	return meanings
}
