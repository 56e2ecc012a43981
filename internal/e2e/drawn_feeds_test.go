package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// textRow holds a line of a file by its columns' names.
type textRow map[string]string

// badValue stands in a column of numbers.
const badValue = "oops"

const unchangedValue = "same"

func (r textRow) isBad() bool { return r["tier"] == badValue || r["amount"] == badValue }

func (r textRow) values(columns ...string) string {
	values := make([]string, len(columns))
	for i, name := range columns {
		values[i] = r[name]
	}
	return strings.Join(values, ",")
}

func (r textRow) with(column, value string) textRow {
	changed := maps.Clone(r)
	changed[column] = value
	return changed
}

// feedRules is what a model makes of a feed's rows, as far as the test must know it.
type feedRules struct {
	name string
	// Rows that agree in the identity's columns speak of the same thing. The group is the column of replace_by.
	identity []string
	group    string

	vanishedRows             string
	hasSequence, quarantines bool
	isSnapshots              bool
	// mayBeUnchanged lists the columns in which a row may have unchangedValue.
	mayBeUnchanged []string
	// isDatedByClock is set if the time of a run shows in a history.
	isDatedByClock bool
	// isTimedBySequence is set if the sequence alone orders a history.
	isTimedBySequence bool
	// isShared is set if several tables read the files. Each of them takes or refuses a file by itself.
	isShared bool
}

const keepsHistory = "scd2|scd0|scd0_column|scd3"

func (m drawnModel) feeds() (feeds []feedRules) {
	if m.has("dimension|fact_joins") {
		feeds = append(feeds, feedRules{
			name: "people", identity: strings.Fields("person" + m.when("wide_key", " tier") + m.either("snapshots", " taken", m.when("dated", " since"))),
			vanishedRows: m.when("people_vanish", "delete") + m.when("people_roll", "keep"),
			hasSequence:  m.has("people_sequence"), quarantines: m.has("people_quarantine"), isSnapshots: m.has("snapshots"),
			isDatedByClock:    m.has("snapshots_by_run") || m.has("!snapshots !dated scd2|!people_sequence "+keepsHistory),
			isTimedBySequence: m.has("!snapshots !dated !scd2 people_sequence " + keepsHistory), isShared: m.has("dimension fact_joins"),
			mayBeUnchanged: strings.Fields(m.when("people_partial", "email phone city region")),
		})
	}
	if m.has("outrigger|dimension_joins|fact_joins|dimension_query|fact_query") {
		feeds = append(feeds, feedRules{
			name: "regions", identity: strings.Fields("region" + m.when("regions_dated", " since")), vanishedRows: m.when("regions_vanish", "delete"),
			hasSequence: m.has("regions_sequence"), isShared: m.has("outrigger fact_joins|fact_query"),
		})
	}
	if m.has("fact") {
		feeds = append(feeds, feedRules{
			name: "lines", identity: strings.Fields("order_id line" + m.when("wide_grain", " status")),
			group:        m.when("replace_inside_grain", "order_id") + m.when("replace_outside_grain", "cart"),
			vanishedRows: m.when("lines_vanish", "delete") + m.when("lines_roll", "keep"),
			hasSequence:  m.has("lines_sequence"), quarantines: m.has("lines_quarantine"), isShared: m.has("second_fact|junk"),
			mayBeUnchanged: strings.Fields(m.when("lines_partial", "amount address region")),
		})
	}
	return feeds
}

// feed gives rules without a name if the model has no such feed.
func (m drawnModel) feed(name string) feedRules {
	for _, f := range m.feeds() {
		if f.name == name {
			return f
		}
	}
	return feedRules{}
}

func (f feedRules) settings() string {
	var settings []string
	if f.quarantines {
		settings = append(settings, "bad_rows: quarantine")
	}
	if len(f.mayBeUnchanged) > 0 {
		settings = append(settings, "unchanged_values: ["+unchangedValue+"]")
	}
	if f.vanishedRows != "" {
		settings = append(settings, "vanished_rows: "+f.vanishedRows)
	}
	return commaList(settings...)
}

// tie reports whether two rows speak of the same thing, and only their runs can rank them.
func (f feedRules) tie(a, b textRow) bool {
	return a.values(f.identity...) == b.values(f.identity...) && (!f.hasSequence || a["seq"] == b["seq"])
}

// areRivals reports whether it matters which of two deliveries came later.
func (f feedRules) areRivals(a, b []textRow) bool {
	return f.isDatedByClock || anyPair(a, b, func(x, y textRow) bool {
		return f.tie(x, y) && !maps.Equal(x, y) || f.group != "" && !f.hasSequence && x[f.group] == y[f.group]
	})
}

// lacksRows reports whether some earlier row agrees with no later one in the given columns.
func lacksRows(earlier, later []textRow, columns ...string) bool {
	return slices.ContainsFunc(earlier, func(old textRow) bool { return !hasRowLike(later, old, columns) })
}

func hasRowLike(rows []textRow, like textRow, columns []string) bool {
	return slices.ContainsFunc(rows, func(r textRow) bool { return r.values(columns...) == like.values(columns...) })
}

func anyPair(a, b []textRow, holds func(x, y textRow) bool) bool {
	return slices.ContainsFunc(a, func(x textRow) bool { return slices.ContainsFunc(b, func(y textRow) bool { return holds(x, y) }) })
}

func goodRows(rows []textRow) []textRow { return slices.DeleteFunc(slices.Clone(rows), textRow.isBad) }

// untied leaves out each row that ties with an earlier one of its file or of its run, since a run refuses such a conflict.
func (f feedRules) untied(rows, sameRun []textRow) (kept []textRow) {
	for _, r := range rows {
		if !anyPair([]textRow{r}, slices.Concat(kept, sameRun), f.tie) {
			kept = append(kept, r)
		}
	}
	return kept
}

// feedFile writes rows as CSV. The padding is a number of empty lines, which makes two files differ even if their rows do not.
func feedFile(feed string, padding int, rows []textRow) string {
	columns := found(`(\w+):`, feedColumns[feed])
	text := strings.Join(columns, ",") + strings.Repeat("\n", padding)
	for _, r := range rows {
		text += r.values(columns...) + "\n"
	}
	return text
}

// personalValue says whose it is, so that a search finds what an erasure left.
func personalValue(column, person string) string { return column + "_of_" + cmp.Or(person, "nobody") }

func juneDay(day int) string { return fmt.Sprintf("2026-06-%02d", day) }

// rows draws from few values, so that files often speak of the same things. Their days lie among those of the runs.
func (d dice) rows(m drawnModel, f feedRules, count int) (rows []textRow) {
	taken, revision, isOneRevision := juneDay(1+d.IntN(5)), d.among("1|2|3"), d.chance(25) || f.group != "" && d.chance(60)
	for range count {
		r := textRow{"op": d.among("U|U|U|U|D"), "seq": fmt.Sprint(1 + d.IntN(40))}
		if isOneRevision {
			r["seq"] = revision
		}
		switch f.name {
		case "people":
			d.fillPerson(r)
			r["taken"] = taken
		case "regions":
			r["region"], r["title"], r["since"] = d.among("N|S"), d.among("x|y|z|"), juneDay(1+d.IntN(6))
		default:
			d.fillLine(r, m)
		}
		for _, column := range f.mayBeUnchanged {
			if d.chance(30) {
				r[column] = unchangedValue
			}
		}
		if f.quarantines && d.chance(20) {
			r = spoiled(r)
		}
		rows = append(rows, r)
	}
	return rows
}

func spoiled(r textRow) textRow {
	if r["amount"] != "" {
		return r.with("amount", badValue)
	}
	return r.with("tier", badValue)
}

func (d dice) fillPerson(r textRow) {
	person := d.among("A|B|C")
	r["person"], r["since"] = person, juneDay(1+d.IntN(6))
	r["email"], r["phone"] = personalValue("email", person)+d.among("1|1|2"), personalValue("phone", person)
	r["city"], r["tier"], r["region"] = d.among("oslo|rome|bern|"), d.among("1|1|1|2|3"), d.among("N|N|S|S|E|")
	// A boss comes earlier in the alphabet, or never, so there is no cycle.
	r["boss"] = d.among(map[string]string{"A": "|A|Z", "B": "A|A|", "C": "A|B|B|Z"}[person])
}

func (d dice) fillLine(r textRow, m drawnModel) {
	order := d.IntN(3)
	r["order_id"], r["line"], r["cart"] = fmt.Sprint(1+order), d.among("1|2|3"), []string{"p", "p", "q"}[order]
	if d.chance(8) {
		r["cart"] = d.among("p|q")
	}
	r["person"], r["payer"] = d.among("A|A|B|B|C|D|"), d.among("A|B|D|")
	if m.has("milestones") {
		// Otherwise an order's events would be of several people, and its address of no one in particular.
		r["person"] = []string{"A", "B", "D"}[order]
	}
	r["status"], r["amount"], r["region"] = d.among("open|paid"), d.among("1|2|3|4"), d.among("N|N|S|S|E|")
	r["address"], r["sold_at"] = personalValue("address", r["person"]), juneDay(1+d.IntN(7))+d.among(" 00:00:00| 12:00:00")
}
