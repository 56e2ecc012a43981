package derived

import (
	"fmt"
	"time"

	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// These use only arithmetic, and the date functions that every engine spells alike and that no session setting changes.

// calendarRows has a row for each day d, whose dow is 1 on a Monday.
func calendarRows(g sql.Gen, source *spec.Source, c *spec.Calendar) sql.Query {
	// An ISO week belongs to the year of its Thursday.
	thursday := g.AddDays("d", "4 - dow")
	fiscalMonth := sql.Exprf("(month(d) + {1}) % 12", sql.Int(12-c.FiscalStart))
	fiscalYear := sql.Exprf("year(d) + CASE WHEN month(d) >= {1} THEN 0 ELSE -1 END + {2}",
		sql.Int(c.FiscalStart), sql.Choose[sql.Expr](c.NamedByStart || c.FiscalStart == 1, "0", "1"))
	days := sql.Queryf("SELECT {1} AS d, (n + {2}) % 7 + 1 AS dow\nFROM {3} AS counted",
		g.AddDays(g.Cast(g.Text(c.From.Format(time.DateOnly)), spec.Type{Kind: spec.Date}), "n"),
		sql.Int(c.From.Weekday()+6), numbers(int((c.To.Unix()-c.From.Unix())/86400)+1).Relation())
	return generated(g, source, days, map[string]sql.Expr{
		spec.CalendarKey: "d",
		"year":           "year(d)",
		"quarter":        "floor((month(d) - 1) / 3) + 1",
		"month":          "month(d)",
		"month_name":     named(g, "month(d)", 12, func(i int) string { return time.Month(i).String() }),
		"month_start":    g.AddDays("d", "1 - day(d)"),
		"day_of_month":   "day(d)",
		"day_of_year":    "dayofyear(d)",
		"day_of_week":    "dow",
		"day_name":       named(g, "dow", 7, func(i int) string { return time.Weekday(i % 7).String() }),
		"is_weekend":     "dow > 5",
		"iso_year":       sql.Exprf("year({1})", thursday),
		"iso_week":       sql.Exprf("floor((dayofyear({1}) - 1) / 7) + 1", thursday),
		"fiscal_year":    fiscalYear,
		"fiscal_quarter": sql.Exprf("floor(({1}) / 3) + 1", fiscalMonth),
		"fiscal_month":   sql.Exprf("{1} + 1", fiscalMonth),
	})
}

// timeOfDayRows has a row for each step through a day, at h hours, m minutes and s seconds.
func timeOfDayRows(g sql.Gen, source *spec.Source, step time.Duration) sql.Query {
	twoDigits := func(value sql.Expr) sql.Expr { return sql.Exprf("lpad({1}, 2, '0')", g.AsText(value)) }
	times := sql.Queryf("SELECT CAST(floor(n * {1} / 3600) AS INT) AS h, CAST(floor(n * {1} / 60) AS INT) % 60 AS m, n * {1} % 60 AS s\nFROM {2} AS counted",
		sql.Int(step/time.Second), numbers(int(24*time.Hour/step)).Relation())
	return generated(g, source, times, map[string]sql.Expr{
		spec.TimeOfDayKey: "h * 10000 + m * 100 + s",
		"time_label":      sql.Concat(twoDigits("h"), "':'", twoDigits("m"), "':'", twoDigits("s")),
		"hour":            "h",
		"minute":          "m",
		"second":          "s",
		"half_of_day":     "CASE WHEN h < 12 THEN 'AM' ELSE 'PM' END",
	})
}

// generated gives each of a source's columns its value.
func generated(g sql.Gen, source *spec.Source, from sql.Query, values map[string]sql.Expr) sql.Query {
	columns := sql.Each(source.Columns, func(c *spec.SourceColumn) sql.Expr { return g.Cast(values[c.Name], c.Type).As(g.Name(c.Name)) })
	return sql.Queryf("SELECT\n  {1}\nFROM {2} AS generated_rows", sql.List(columns), from.Relation())
}

// numbers selects n from 0 to count - 1, as sums of digits.
func numbers(count int) sql.Query {
	const digits = "(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS {1} (digit)"
	sum, from := sql.Expr("d1.digit * 1"), sql.Relationf(digits, sql.Alias("d1"))
	for scale := 10; scale < count; scale *= 10 {
		alias := sql.Alias(fmt.Sprint("d", scale))
		sum, from = sql.Exprf("{1} + {2}.digit * {3}", sum, alias, sql.Int(scale)), sql.Relationf("{1}\nCROSS JOIN {2}", from, sql.Relationf(digits, alias))
	}
	return sql.Queryf("SELECT CAST({1} AS INT) AS n\nFROM {2}\nWHERE {1} < {3}", sum, from, sql.Int(count))
}

// named gives the name of a number from 1 to count.
func named(g sql.Gen, number sql.Expr, count int, name func(int) string) sql.Expr {
	arms := sql.Exprf("CASE {1}", number)
	for i := 1; i <= count; i++ {
		arms = sql.Exprf("{1} WHEN {2} THEN {3}", arms, sql.Int(i), g.Text(name(i)))
	}
	return arms + " END"
}
