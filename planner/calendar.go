package planner

import (
	"fmt"
	"strings"
	"time"

	"starloom/spec"
)

// These use only arithmetic and the date functions that every engine spells alike and that no session setting changes.

// numbers selects n from 0 to count - 1.
func numbers(count int) string {
	var digits, terms []string
	for scale := 1; scale < count || scale == 1; scale *= 10 {
		digits = append(digits, fmt.Sprintf("(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS d%d (digit)", scale))
		terms = append(terms, fmt.Sprintf("d%d.digit * %[1]d", scale))
	}
	sum := strings.Join(terms, " + ")
	return fmt.Sprintf("SELECT CAST(%s AS INT) AS n\nFROM %s\nWHERE %[1]s < %[3]d", sum, strings.Join(digits, "\nCROSS JOIN "), count)
}

func (b *builder) named(number string, count int, name func(int) string) string {
	branches := make([]string, count)
	for i := range branches {
		branches[i] = fmt.Sprintf("WHEN %d THEN %s", i+1, b.Dialect.Text(name(i+1)))
	}
	return "CASE " + number + " " + strings.Join(branches, " ") + " END"
}

// selectGenerated gives each of the source's columns its expression.
func (b *builder) selectGenerated(values map[string]string, from string) string {
	return scope{"from": {from}, "values": each(b.table.Source.Columns, func(c *spec.SourceColumn) string {
		return b.cast(values[c.Name], c.Type) + " AS " + b.Dialect.Quote(c.Name)
	})}.render("SELECT\n  {values}\nFROM (\n  {from}\n) AS generated_rows")
}

func (b *builder) calendarRows(c *spec.Calendar) string {
	// An ISO week belongs to the year of its Thursday.
	thursday := b.Dialect.AddDays("d", "4 - dow")
	fiscalMonth := fmt.Sprintf("(month(d) + %d) %% 12", 12-c.FiscalStart)
	fiscalYear := fmt.Sprintf("year(d) + CASE WHEN month(d) >= %d THEN 0 ELSE -1 END + %d", c.FiscalStart, choose(c.NamedByStart || c.FiscalStart == 1, 0, 1))
	return b.selectGenerated(map[string]string{
		spec.CalendarKey: "d", "year": "year(d)", "quarter": "floor((month(d) - 1) / 3) + 1", "month": "month(d)",
		"month_name":  b.named("month(d)", 12, func(i int) string { return time.Month(i).String() }),
		"month_start": b.Dialect.AddDays("d", "1 - day(d)"), "day_of_month": "day(d)", "day_of_year": "dayofyear(d)", "day_of_week": "dow",
		"day_name":   b.named("dow", 7, func(i int) string { return time.Weekday(i % 7).String() }),
		"is_weekend": "dow > 5", "iso_year": "year(" + thursday + ")", "iso_week": "floor((dayofyear(" + thursday + ") - 1) / 7) + 1",
		"fiscal_year": fiscalYear, "fiscal_quarter": "floor((" + fiscalMonth + ") / 3) + 1", "fiscal_month": fiscalMonth + " + 1",
	}, scope{"numbers": {numbers(int((c.To.Unix()-c.From.Unix())/86400) + 1)}}.render(fmt.Sprintf(
		"SELECT %s AS d, (n + %d) %% 7 + 1 AS dow\nFROM (\n  {numbers}\n) AS counted",
		b.Dialect.AddDays("CAST('"+c.From.Format(time.DateOnly)+"' AS DATE)", "n"), c.From.Weekday()+6)))
}

func (b *builder) timeOfDayRows(step time.Duration) string {
	twoDigits := func(value string) string { return "lpad(" + b.asText(value) + ", 2, '0')" }
	return b.selectGenerated(map[string]string{
		spec.TimeOfDayKey: "h * 10000 + m * 100 + s", "time_label": twoDigits("h") + " || ':' || " + twoDigits("m") + " || ':' || " + twoDigits("s"),
		"hour": "h", "minute": "m", "second": "s", "half_of_day": "CASE WHEN h < 12 THEN 'AM' ELSE 'PM' END",
	}, scope{"numbers": {numbers(int(24 * time.Hour / step))}}.render(fmt.Sprintf(
		"SELECT CAST(floor(n * %[1]d / 3600) AS INT) AS h, CAST(floor(n * %[1]d / 60) AS INT) %% 60 AS m, n * %[1]d %% 60 AS s\nFROM (\n  {numbers}\n) AS counted", int(step.Seconds()))))
}
