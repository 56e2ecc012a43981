package sample

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"starloom/executor/databases"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

// Seen is what the first rows of a database's table show of a column. The other rows are not read, as the database is in use.
type Seen struct {
	// Type holds all of those values. It is the declared one if that does.
	Type   spec.Type
	Format string
	// Markers are the values that stand for no time, such as 0000-00-00.
	Markers                         []string
	IsBinary, HasEmails, HasSecrets bool
	// FirstYear is 0 unless the column is a time, and has any.
	FirstYear int

	// readings are those that fit every value so far, best first.
	readings  []reading
	hasValues bool
}

// reading is a type that a column may be declared as.
type reading struct {
	spec.Type
	format string
}

var (
	looksLikeEmail, looksSecret = regexp.MustCompile(emailPattern), regexp.MustCompile(secretPattern)
	noTime                      = regexp.MustCompile(`^(-?infinity|0000-00-00[ 0:.]*)$`)
	binaryType                  = regexp.MustCompile(`(?i)blob|binary|bytea|vector|geo|^(multi)?(point|linestring|polygon)`)
)

// LookAt gives what it sees of each of a table's columns, in their order.
func LookAt(ctx context.Context, snapshot *databases.Snapshot, driver spec.Driver, t *catalog.Table) ([]*Seen, error) {
	request := databases.Request{Table: slices.DeleteFunc([]string{t.Schema, t.Name}, func(part string) bool { return part == "" }), Limit: rowsLookedAt}
	fields, err := snapshot.Fields(ctx, request.Relation)
	if err != nil {
		return nil, err
	}
	var all, read []*Seen
	for _, c := range t.Columns {
		seen := &Seen{IsBinary: binaryType.MatchString(c.Declared), readings: readingsOf(c, driver)}
		all = append(all, seen)
		if i := slices.IndexFunc(fields, func(f databases.Field) bool { return f.Name == c.Name }); i >= 0 && !seen.IsBinary {
			request.Fields, read = append(request.Fields, fields[i]), append(read, seen)
		}
	}
	err = snapshot.Read(ctx, request, func(row databases.Row) error {
		for i, value := range row {
			if len(value) > 0 {
				read[i].add(string(value))
			}
		}
		return nil
	})
	for i, seen := range all {
		if seen.Type = t.Columns[i].Type; seen.hasValues {
			seen.Type, seen.Format = seen.readings[0].Type, seen.readings[0].format
		}
		if !seen.Type.IsTime() {
			seen.Markers, seen.FirstYear = nil, 0
		}
	}
	return all, err
}

// readingsOf starts with the declared type, unless that says nothing. The last is text, which fits anything.
func readingsOf(c *catalog.Column, driver spec.Driver) []reading {
	of := func(kind spec.Kind) reading { return reading{Type: spec.Type{Kind: kind}} }
	const mostDigits, manyPlaces = 38, 18
	text, own := of(spec.String), reading{Type: c.Type}
	numbers := []reading{{Type: spec.Type{Kind: spec.Decimal, Precision: mostDigits, Scale: manyPlaces}}, of(spec.Double), text}
	times := []reading{of(spec.Date), of(spec.Timestamp), text}
	switch {
	case c.Type.IsTime():
		return []reading{own, of(spec.Timestamp), {spec.Type{Kind: spec.Timestamp}, spec.EpochSeconds}, {spec.Type{Kind: spec.Timestamp}, spec.EpochMilliseconds}, text}
	case c.Type.Kind == spec.Double:
		return []reading{own, text}
	case c.Type.Kind != spec.String:
		return append([]reading{own, of(spec.BigInt)}, numbers...)
	case driver != spec.SQLite:
		return []reading{text}
	case c.Declared == "":
		return slices.Concat([]reading{of(spec.BigInt), of(spec.Double)}, times)
	default:
		// SQLite has no type for times, so they are commonly declared as text.
		return times
	}
}

func (s *Seen) add(value string) {
	s.IsBinary = s.IsBinary || !utf8.ValidString(value)
	if s.readings[0].IsTime() && noTime.MatchString(value) {
		if !slices.Contains(s.Markers, value) {
			s.Markers = append(s.Markers, value)
		}
		return
	}
	s.hasValues = true
	s.readings = slices.DeleteFunc(s.readings, func(r reading) bool { return !r.fits(value) })
	switch best := s.readings[0]; {
	case best.Kind == spec.String:
		s.HasEmails = s.HasEmails || strings.Contains(value, "@") && looksLikeEmail.MatchString(value)
		s.HasSecrets = s.HasSecrets || looksSecret.MatchString(value)
	case best.IsTime():
		if at, ok := spec.ParseTime(value); ok && (s.FirstYear == 0 || at.Year() < s.FirstYear) {
			s.FirstYear = at.Year()
		}
	}
}

var leadingZero = regexp.MustCompile(`^-?0\d`)

func (r reading) fits(value string) bool {
	if r.format != "" {
		// The two units are told apart by size: in seconds this is the year 5138, and in milliseconds 1973.
		const boundary = 100_000_000_000
		count, err := strconv.ParseInt(value, 10, 64)
		return err == nil && count >= 0 && (count < boundary) == (r.format == spec.EpochSeconds) && count < boundary*1000
	}
	_, fits := r.Canonical(value)
	// No database writes a number with a leading zero, so such a value is a code.
	return fits && (!r.IsNumber() || !leadingZero.MatchString(value))
}
