package star

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// AddYear notes that a column has a time in a year.
func (c *Column) AddYear(year int) {
	if year < earliestYear || year > latestYear {
		c.hasOddYears = true
	} else {
		c.FirstYear, c.LastYear = min(cmp.Or(c.FirstYear, year), year), max(c.LastYear, year)
	}
}

// A year outside these is taken for a mark, such as 9999-12-31 for "never".
const earliestYear, latestYear = 1901, 2199

// addDates looks up the event time in the calendar, and a few of the fact's other times.
func (f factBuilder) addDates() {
	const mostOthers = 4
	clock := first(f.Columns, func(a *Attribute) bool { return a.Name == f.EventTime })
	if clock == nil {
		return
	}
	others := where(f.Columns, func(a *Attribute) bool {
		c := a.origin
		return a != clock && !a.IsPersonal && c != nil && c.isOccasion() && !c.hasOddYears
	})
	for _, a := range slices.Insert(others[:min(len(others), mostOthers)], 0, clock) {
		l := Lookup{Name: naming.Claim(f.columnNames, f.dateName(a)+"_sk"), Dimension: f.cover(a.origin).Name}
		if a != clock {
			l.Key = []string{a.Name}
		}
		// The lookup of a timestamp stores its day, under its own name less _sk or, if that is taken, with _key.
		if day := strings.TrimSuffix(l.Name, "_sk"); a.origin.Type.Kind == spec.Timestamp && naming.Claim(f.columnNames, day) != day {
			naming.Claim(f.columnNames, day+"_key")
		}
		f.Lookups = append(f.Lookups, l)
	}
}

// dateName is order_date for orderdate, and shipped_date for shipped_at.
func (f factBuilder) dateName(a *Attribute) string {
	words := a.origin.words
	for len(words) > 0 && timeMarks.has(words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) > 1 && words[0] == "date" {
		words = words[1:]
	}
	if len(words) == 0 {
		words = []string{f.Source.head}
	}
	name := joined(joined(words...), "date")
	if a.origin.Type.Kind == spec.Timestamp && f.columnNames[name] {
		return joined(joined(words...), "day")
	}
	return name
}

// cover gives the calendar, widened to a column's years with some to spare.
func (d *designer) cover(c *Column) *Calendar {
	const usualFirst, usualLast, spareYears = 1990, 2040, 10
	if d.Calendar == nil {
		d.Calendar = &Calendar{Name: naming.Claim(d.names, "dim_date"), LastYear: usualLast}
		d.Calendar.Notes = []string{"guessed the years; a day outside them is pending until they are widened"}
	}
	from := usualFirst
	if c.FirstYear != 0 {
		// A time early in the first year may still be in the one before in UTC.
		from = min(max(c.FirstYear-1, earliestYear), usualLast)
	} else if d.rows != nil && d.Calendar.FirstYear != 0 {
		return d.Calendar
	}
	if d.Calendar.FirstYear == 0 || from < d.Calendar.FirstYear {
		d.Calendar.FirstYear = from
	}
	d.Calendar.LastYear = max(d.Calendar.LastYear, min(c.LastYear+spareYears, latestYear))
	return d.Calendar
}
