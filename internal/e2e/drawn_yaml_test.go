package e2e

import (
	"fmt"
	"slices"
	"strings"
)

// feedColumns gives the columns of each feed's files. They are the same for every model, so that an edit can read old files.
var feedColumns = map[string]string{
	"people":  "person: string, email: string, phone: string, city: string, tier: int, region: string, boss: string, since: date, taken: date, op: string, seq: int",
	"regions": "region: string, title: string, since: date, op: string, seq: int",
	"lines":   "order_id: int, line: int, cart: string, status: string, amount: int, person: string, payer: string, address: string, region: string, sold_at: timestamp, op: string, seq: int",
}

func (m drawnModel) either(conditions, yes, no string) string {
	if m.has(conditions) {
		return yes
	}
	return no
}

func (m drawnModel) when(conditions, text string) string { return m.either(conditions, text, "") }

func commaList(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// yamlEntry is a named flow mapping, or nothing if it would be empty.
func yamlEntry(name string, parts ...string) string {
	if inside := commaList(parts...); inside != "" {
		return name + ": {" + inside + "}"
	}
	return ""
}

func yamlSection(name string, entries ...string) string {
	if entries = slices.DeleteFunc(entries, func(entry string) bool { return entry == "" }); len(entries) == 0 {
		return ""
	}
	return name + ":\n  " + strings.Join(entries, "\n  ") + "\n"
}

func (m drawnModel) yaml() string {
	var sources []string
	for _, f := range m.feeds() {
		sources = append(sources, yamlEntry(f.name, "path: "+f.name, f.settings(), m.keeping(f), "columns: {"+feedColumns[f.name]+"}"))
	}
	return yamlSection("sources", append(sources, m.queries()...)...) +
		yamlSection("dimensions",
			m.when("outrigger", yamlEntry("dim_region", "source: regions, key: [region]", m.when("regions_dated", "scd: 2, effective_at: since"),
				m.ranking("regions"), m.deleting("regions"), "columns: {title: }")),
			m.when("dimension", m.personDimension()),
			m.when("junk", "dim_flags: {source: lines, junk: true, key: [status]}")) +
		yamlSection("facts",
			m.when("fact", m.lineFact()),
			m.when("second_fact", yamlEntry("fact_strict", "source: lines, event_time: sold_at", "grain: "+m.grain(), m.ranking("lines"),
				"columns: {amount: }, lookups: {person_sk: {dimension: dim_person, missing: reject}}")),
			m.when("hierarchy", "bridge_boss: {hierarchy: {dimension: dim_person, parent: boss}}"),
			m.when("summary", "fact_summary: {source: sums, grain: [label], columns: {total: , line_count: }}"),
			m.when("extract", "fact_extract: {source: large, grain: "+m.grain()+", columns: {amount: , label: }}"))
}

func (m drawnModel) ranking(feed string) string {
	// A column of the key changes no ranking, so what the test knows of ties holds for both forms.
	key := map[string]string{"people": "person", "regions": "region"}[feed]
	if key != "" && m.has("two_sequences") {
		return m.when(feed+"_sequence", "sequence: ["+key+", seq]")
	}
	return m.when(feed+"_sequence", "sequence: seq")
}

func (m drawnModel) deleting(feed string) string {
	return m.when(feed+"_deletes", "deleted_when: op = 'D'")
}

func (m drawnModel) replacing() string {
	return m.when("replace_inside_grain", "replace_by: [order_id]") + m.when("replace_outside_grain", "replace_by: [cart]")
}

func (m drawnModel) grain() string {
	return m.either("milestones", "[order_id]", m.either("wide_grain", "[order_id, line, status]", "[order_id, line]"))
}

const linesAreKept = "fact_query|milestones|weights"

// keeping gives the settings of a source that is joined, or that a table is computed from.
func (m drawnModel) keeping(f feedRules) string {
	key := "key: [" + strings.Join(f.identity, ", ") + "]"
	switch {
	case f.name == "lines":
		return m.when(linesAreKept, commaList(key, m.ranking("lines"), m.replacing()))
	case f.name == "people" && m.has("dimension_query"):
		return commaList(key, m.ranking("people"))
	case f.name == "people":
		return m.when("fact_joins", commaList("key: [person]", m.when("dated", "effective_at: since"), m.ranking("people"), m.deleting("people")))
	default:
		return m.when("dimension_joins|fact_joins|dimension_query|fact_query",
			commaList("key: [region]", m.when("regions_dated", "effective_at: since"), m.ranking("regions"), m.deleting("regions")))
	}
}

func (m drawnModel) queries() []string {
	query := func(name, sql, columns string) string {
		return fmt.Sprintf("%s: {query: %q, columns: {%s}}", name, sql, columns)
	}
	withRegion := func(feed, more, filter string) string {
		return fmt.Sprintf("select s.*, r.title%s from %s s %s regions r on r.region = s.region%s",
			more, feed, m.either("waits_for_partner", "join", "left join"), m.when("query_filters", " where "+filter))
	}
	place := m.either("query_ranks", ", count(*) over (partition by s.order_id)", ", 0") + " as siblings"
	label := m.either("lookup", "coalesce(person_city, 'none')", "status") + " as label"
	return []string{
		m.when("dimension_query", query("placed_people", withRegion("people", "", "s.tier < 3"), feedColumns["people"]+", title: string")),
		m.when("fact_query", query("placed_lines", withRegion("lines", place, "s.amount < 4"), feedColumns["lines"]+", title: string, siblings: bigint")),
		m.when("summary", query("sums", "select "+label+", sum(amount) as total, count(*) as line_count from fact_line group by 1",
			"label: string, total: bigint, line_count: bigint")),
		m.when("extract", query("large", "select order_id, "+m.when("!milestones", "line, ")+"status, amount, "+label+" from fact_line where amount > 1",
			commaList("order_id: int", m.when("!milestones", "line: int"), "status: string, amount: int, label: string"))),
	}
}

func (m drawnModel) personDimension() string {
	scd := m.either("scd7", "7", m.either("scd6", "6", m.either("scd2", "2", m.either("scd3", "3", m.either("scd0", "0", "1")))))
	return yamlEntry("dim_person",
		"source: "+m.either("dimension_query", "placed_people", "people"), m.either("wide_key", "key: [person, tier]", "key: [person]"), "scd: "+scd,
		m.when("snapshots", "feed: snapshots, snapshot_at: "+m.either("snapshots_by_run", "_run_time", "taken")),
		m.when("dated", "effective_at: since"), m.ranking("people"), m.deleting("people"),
		m.when("dimension_joins", "joins: {regions: {"+m.when("waits_for_partner", "missing: wait")+"}}"),
		yamlEntry("columns",
			yamlEntry("email", "tags: [pii]", m.when("scd1_column", "scd: 1")),
			m.when("phone", "phone: "+m.when("more_pii", "{tags: [pii]}")),
			"city: "+m.when("city_logic", "{type: string, sql: upper(city)}"),
			"tier: "+m.when("scd0_column !wide_key", "{scd: 0}"),
			m.when("hierarchy", "boss: "), m.when("scd3", "city_before: {previous: city}"), m.when("scd6", "city_now: {current: city}"),
			m.when("dimension_joins", "title: {from: regions.title}"), m.when("dimension_query", "title: ")),
		m.when("outrigger", yamlEntry("lookups", yamlEntry("region_sk", "dimension: dim_region, copy: [title]", m.when("outrigger_by_time", "version: event_time")))))
}

func (m drawnModel) lineFact() string {
	address := m.when("lookup more_pii", "{"+commaList("tags: [pii]", m.when("second_lookup", "about: person_sk"))+"}")
	return yamlEntry("fact_line",
		"source: "+m.either("fact_query", "placed_lines", "lines"), "grain: "+m.grain(), "event_time: sold_at", m.deleting("lines"),
		m.either(linesAreKept, "", commaList(m.ranking("lines"), m.replacing())),
		m.when("milestones", "milestone_at: sold_at, milestones: {opened_at: status = 'open', paid_at: status = 'paid'}"),
		m.when("weights", "weight: {per: [order_id], by: amount}"),
		m.when("fact_joins", "joins: {people: {"+m.when("waits_for_partner", "missing: wait")+"}, regions: {key: [people.region]}}"),
		yamlEntry("columns",
			"status: , amount: ", "gross: {type: int, sql: amount * "+m.either("amount_logic", "3", "2")+"}", "address: "+address,
			m.when("fact_query", "title: , siblings: "),
			m.when("fact_joins", "city: {from: people.city}, email: {from: people.email}, title: {from: regions.title}")),
		yamlEntry("lookups",
			m.when("lookup", m.personLookup()),
			m.when("second_lookup", "payer_sk: {dimension: dim_person, key: [payer], copy: {payer_email: email}}"),
			m.when("junk", "flags_sk: {dimension: dim_flags}")))
}

func (m drawnModel) personLookup() string {
	return yamlEntry("person_sk", "dimension: dim_person, late_flag: is_late",
		m.when("infer", "missing: infer"), m.when("reject", "missing: reject"),
		m.when("current_version", "version: current"), m.when("outside_history", "outside_history: unknown"),
		yamlEntry("copy", "person_city: city, person_email: email", m.when("scd6", "city_now: city_now"),
			m.when("outrigger|dimension_joins|dimension_query", "person_title: title")))
}
