package spec

import (
	"cmp"
	"strings"
	"time"
)

// Calendar is a range of days.
type Calendar struct {
	From, To time.Time
	// FiscalStart is the month in which a fiscal year begins. It is named after the year of its end, unless NamedByStart.
	FiscalStart  int
	NamedByStart bool
}

// The keys of the generated dimensions.
const (
	CalendarKey  = "calendar_date"
	TimeOfDayKey = "time_number"
)

const calendarColumns = `calendar_date date The day
year int The calendar year
quarter int From 1 to 4
month int From 1 to 12
month_name string January to December
month_start date The first day of the month
day_of_month int From 1 to 31
day_of_year int From 1 to 366
day_of_week int From 1 for Monday to 7 for Sunday
day_name string Monday to Sunday
is_weekend boolean Saturday or Sunday
iso_year int The year that the ISO week belongs to
iso_week int From 1 to 53
fiscal_year int The fiscal year
fiscal_quarter int From 1 to 4
fiscal_month int From 1 to 12`

const timeOfDayColumns = `time_number int The time as the digits HHMMSS
time_label string The time as HH:MM:SS
hour int From 0 to 23
minute int From 0 to 59
second int From 0 to 59
half_of_day string AM or PM`

// resolveGenerated gives a calendar or time of day its source, its key and its columns. Listed columns add to those.
func (t *tableResolver) resolveGenerated() {
	n, c, columns := t.node.get("calendar"), &Computation{}, calendarColumns
	if n != nil {
		c.Calendar = t.resolveCalendar(n)
	} else if n = t.node.get("time_of_day"); n != nil {
		c.TimeOfDay, columns = map[string]time.Duration{"hour": time.Hour, "minute": time.Minute, "second": time.Second}[n.value], timeOfDayColumns
	} else {
		return
	}
	t.forbid(t.node, "to a generated dimension", "source", "key", "scd", "feed", "effective_at", "sequence", "deleted_when", "table", "adopt", "junk", "joins")
	t.table.Source = &Source{Name: n.name(), Pos: n.pos, DecimalSeparator: ".", Computed: c}
	listed := t.node.get("columns")
	t.node.set("columns", mapNode(n.pos, "columns"))
	for line := range strings.SplitSeq(columns, "\n") {
		fields := strings.SplitN(line, " ", 3)
		t.produce(textNode(n.pos, fields[0]), Kind(fields[1])).Description = fields[2]
		t.standards.typed[fields[0]] = true
	}
	all := t.node.get("columns")
	for _, column := range listed.entries() {
		all.set(column.name(), column)
	}
	t.node.setText("key", t.table.Source.Columns[0].Name)
}

func (t *tableResolver) resolveCalendar(n *node) *Calendar {
	c := &Calendar{FiscalStart: cmp.Or(n.get("fiscal_year_starts").integer(), 1), NamedByStart: n.get("fiscal_year_named").text() == "start"}
	for key, day := range map[string]*time.Time{"from": &c.From, "to": &c.To} {
		var err error
		// Before 1583, engines disagree about the calendar.
		if *day, err = time.Parse(time.DateOnly, n.get(key).text()); n.get(key) != nil && (err != nil || day.Year() < 1583 || day.Year() > 2999) {
			t.problems.Add(n.get(key).pos, CodeBadValue, "write a day such as 2026-05-31, in the years 1583 to 2999", "%q is not a day for a calendar", n.get(key).value)
		}
	}
	if c.To.Before(c.From) && !c.To.IsZero() {
		t.problems.Add(n.get("to").pos, CodeBadValue, "swap them", "the calendar ends before it begins")
	}
	return c
}

// Generated gives the computation of a calendar or a time of day, and nil for any other dimension.
func (d *Dimension) Generated() *Computation {
	if d.Source == nil || d.Source.Computed == nil || d.Source.Computed.Calendar == nil && d.Source.Computed.TimeOfDay == 0 {
		return nil
	}
	return d.Source.Computed
}

// generatedKey lets a lookup into a generated dimension name a timestamp, by adding a column with its day or time.
func (t *tableResolver) generatedKey(l *Lookup, n *node) *node {
	c, written := l.Dimension.Generated(), cmp.Or(n.get("key"), t.node.get("event_time"))
	if c == nil || len(written.items()) != 1 {
		return n.get("key")
	}
	written = written.items()[0]
	from := t.named(written)
	if from.Type.Kind != Timestamp {
		return written
	}
	if own := t.table.Source.Column(from.Name); own != nil && (from.From != own || own.Type != from.Type) {
		t.problems.Add(written.pos, CodeConflict, "give the column a name that the source does not have",
			"%s cannot tell the table's %q from the source's", l.Name, from.Name)
	}
	quoted := t.project.Target.traits().quote(from.Name)
	column := mapNode(l.Pos, strings.TrimSuffix(l.Name, "_sk")).setText("type", "date").setText("sql", "CAST("+quoted+" AS DATE)")
	if c.Calendar == nil {
		parts := []string{"hour(_) * 10000", "minute(_) * 100", "second(_)"}[:map[time.Duration]int{time.Hour: 1, time.Minute: 2, time.Second: 3}[c.TimeOfDay]]
		column.setText("type", "int").setText("sql", strings.ReplaceAll(strings.Join(parts, " + "), "_", quoted))
	}
	if _, isTaken := t.taken[strings.ToLower(column.name())]; isTaken || column.name() == l.Name || t.table.Source.Column(column.name()) != nil {
		column.key.value += "_key"
	}
	t.addColumn(column)
	return column.key
}
