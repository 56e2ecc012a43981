package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// family is a model, the rows that may be delivered to it, and plain SQL for what they should become.
type family struct {
	name, model string
	feeds       []feed
	// selections are for runs that load only some tables.
	selections []string
	// views work on the delivered rows, for the claims to use.
	views  []string
	claims []claim
}

// feed is a source. A row takes one of the values in each pool, and a `seq` that no other row has.
type feed struct {
	name, settings, columns string
	pools                   []string
}

// claim has a query of the warehouse, and one of the delivered rows that must give the same.
type claim struct{ name, got, want string }

// shipment is a file, and what runs after it: everything, a selection or nothing.
type shipment struct {
	feed feed
	rows []string
	then string
}

func (f family) yaml() string {
	yaml := "sources:\n"
	for _, s := range f.feeds {
		yaml += fmt.Sprintf("  %s: {path: %[1]s, columns: {%s, seq: int}, %s}\n", s.name, s.columns, s.settings)
	}
	return yaml + strings.TrimPrefix(f.model, "\n")
}

func (f family) drawShipments(t *rapid.T) (shipments []shipment) {
	rank := 0
	for _, source := range slices.Concat(f.feeds, f.feeds, rapid.SliceOfN(rapid.SampledFrom(f.feeds), 1, 3).Draw(t, "more")) {
		s := shipment{feed: source}
		for range rapid.IntRange(3, 7).Draw(t, "rows") {
			var values []string
			for _, pool := range source.pools {
				// Rapid favours small numbers, which would make most rows alike.
				choices := strings.Split(pool, "|")
				values = append(values, choices[(rapid.IntRange(0, 99).Draw(t, "value")+rank*rank/3+len(values)*rank/2)%len(choices)])
			}
			rank++
			s.rows = append(s.rows, fmt.Sprint(strings.Join(values, ","), ",", rank*37%211))
		}
		s.then = rapid.SampledFrom([]string{"all", "nothing", rapid.SampledFrom(f.selections).Draw(t, "selection")}).Draw(t, "then")
		shipments = append(shipments, s)
	}
	shipments = rapid.Permutation(append(shipments, rapid.SampledFrom(shipments).Draw(t, "repeat"))).Draw(t, "order")
	shipments[len(shipments)-1].then = "all"
	return shipments
}

// describe gives one side of every claim as lines.
func (f family) describe(side func(claim) string) string {
	var queries []string
	for _, c := range f.claims {
		queries = append(queries, fmt.Sprintf("select '%s ' || concat_ws(' ', *columns(*)) from (select coalesce(columns(*)::varchar, '-') from (%s))", c.name, side(c)))
	}
	return strings.Join(queries, "\nunion all ") + " order by 1"
}

func (f family) play(p *project, shipments []shipment) {
	var delivered, story []string
	for _, s := range f.feeds {
		delivered = append(delivered, fmt.Sprintf("create table %s (%s, seq int)", s.name, strings.ReplaceAll(s.columns, ":", "")))
	}
	for i, s := range shipments {
		header := "seq"
		for _, column := range slices.Backward(strings.Split(s.feed.columns, ", ")) {
			header = strings.Split(column, ":")[0] + "," + header
		}
		// Blank lines make a repeat a new file.
		p.deliver(fmt.Sprintf("%s/%d.csv", s.feed.name, i), slices.Concat([]string{header}, s.rows, []string{strings.Repeat("\n", i)})...)
		for _, row := range s.rows {
			delivered = append(delivered, fmt.Sprintf("insert into %s values (%s)", s.feed.name, strings.ReplaceAll("'"+strings.ReplaceAll(row, ",", "','")+"'", "''", "null")))
		}
		switch story = append(story, fmt.Sprintf("%s %q, then %s", s.feed.name, s.rows, s.then)); s.then {
		case "nothing":
		case "all":
			p.apply()
			var want []string
			for _, row := range p.inMemory(slices.Concat(delivered, f.views, []string{f.describe(func(c claim) string { return c.want })})...) {
				want = append(want, row.Text(0))
			}
			p.same(strings.Join(story, "\n"), p.rows(f.describe(func(c claim) string { return c.got })), want)
		default:
			p.apply("--select", s.then)
		}
	}
	p.run("check")
}

// Each family gets a case for every twenty of -rapid.checks, from -rapid.seed on. With fewer checks than that, the seed picks one family.
func TestPatternsInAnyOrder(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipOnAServerWithFewChecks(t, e)
		families := []family{historyFamily(), bandsFamily(), joinsFamily(), bridgesFamily()}
		if numberFlag("rapid.checks") < fullChecks {
			families = families[seed()%uint64(len(families)):][:1]
		}
		for _, f := range families {
			for i := range max(1, numberFlag("rapid.checks")/fullChecks) {
				// The embedded engines get different cases, to cover more.
				seed := 2 * (int(seed()) + i)
				if e.name == withoutTransactions().name {
					seed++
				}
				t.Run(fmt.Sprint(f.name, "_", seed), func(t *testing.T) {
					t.Parallel()
					f.play(newProject(t, e, f.yaml()), rapid.Custom(f.drawShipments).Example(seed))
				})
			}
		}
	})
}
