package e2e

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// partialTables is written twice: over a feed of partial changes, and over the whole rows that the test works out from them.
const partialTables = `
sources:
  FEED:
    {path: FEED, key: id, effective_at: day, sequence: RANK, deleted_when: gone, vanished_rows: delete, UNCHANGED
     columns: {id: string, first: string, last: string, size: int, day: date, major: int, minor: "decimal(4,1)", place: int, gone: boolean}}
dimensions:
  dim_FEED_versions:
    {source: FEED, key: id, scd: 2, effective_at: day, sequence: RANK, deleted_when: gone,
     columns: {size: , last: {scd: 1}, name: {type: string, sql: "coalesce(first, '?') || ' ' || coalesce(last, '?')"}}}
  dim_FEED_latest: {source: FEED, key: id, sequence: RANK, deleted_when: gone, columns: {first: {scd: 0}, size: {type: bigint}}}
facts:
  fact_FEED:
    {source: FEED, grain: id, sequence: RANK, deleted_when: gone, columns: {first: , length: {type: int, sql: size + length(last)}}}
  fact_FEED_visit: {source: visits, grain: [id, day], event_time: day, joins: {FEED: }, columns: {first: {from: FEED.first}, size: {from: FEED.size}}}
`

var partialContents = []string{
	"select id, size, last, name, valid_from, valid_to from dim_FEED_versions order by id, valid_from",
	"select id, first, size, is_deleted from dim_FEED_latest order by id",
	"select id, first, length from fact_FEED order by id",
	"select id, day, first, size from fact_FEED_visit order by id, day",
}

// partialChange has first, last, size and gone as its values. Its place is its rank among all changes.
type partialChange struct {
	id, file   string
	day, place int
	values     [4]string
}

// line spells the place as two columns that sort as it does only if they are read as numbers, and in turn.
func (c partialChange) line() string {
	major, minor := []int{-100, -20, -3, 0, 9, 10, 200}[c.place/4], []string{"-10.5", "-2.0", "9.5", "10.0"}[c.place%4]
	return fmt.Sprintf("%s,%s,%s,%d,%s,%d", c.id, strings.Join(c.values[:], ","), day(fmt.Sprint(c.day)), major, minor, c.place)
}

func drawPartialChanges(t *rapid.T, marker string) []partialChange {
	changes := make([]partialChange, rapid.IntRange(4, 28).Draw(t, "changes"))
	today := 1
	for i := range changes {
		today += rapid.IntRange(0, 1).Draw(t, "days since")
		c := partialChange{id: rapid.SampledFrom([]string{"A", "B", "C"}).Draw(t, "id"), day: today, place: i}
		for j, choices := range [][]string{{"x", "y", ""}, {"pp", "q", ""}, {"1", "2", ""}, {"false", "false", "false", "true"}} {
			c.values[j] = rapid.SampledFrom(append(choices, marker, marker, marker)).Draw(t, "value")
		}
		c.file = rapid.SampledFrom([]string{"a", "b", "c", "d", "wrong"}).Draw(t, "file")
		changes[i] = c
	}
	return changes
}

// madeWhole plays the changes in order, as the system that wrote them did.
func madeWhole(changes []partialChange, marker string) (whole []partialChange) {
	rows := map[string][4]string{}
	for _, c := range changes {
		row := rows[c.id]
		for i, value := range c.values {
			if value != marker {
				row[i] = value
			}
		}
		if c.values[3] == "true" {
			row = [4]string{3: "true"}
		}
		rows[c.id], c.values = row, row
		whole = append(whole, c)
	}
	return whole
}

func (p *project) deliverChanges(name string, changes []partialChange) {
	lines := []string{"id,first,last,size,gone,day,major,minor,place"}
	for _, c := range changes {
		lines = append(lines, c.line())
	}
	p.deliver(name+".csv", lines...)
}

func TestPartialChangesEqualWholeOnesInAnyOrder(test *testing.T) {
	withAndWithoutTransactions(test, func(test *testing.T, e testEngine) {
		rapid.Check(test, func(t *rapid.T) {
			marker := rapid.SampledFrom([]string{"same", ""}).Draw(t, "marker")
			p := newProject(test, e, "sources: {visits: {path: visits, columns: {id: string, day: date}}}")
			p.t = t
			p.write("model/partial.yaml", strings.NewReplacer("FEED", "partial", "RANK", "[major, minor]",
				"UNCHANGED", "unchanged_values: ["+cmp.Or(marker, "null")+"],").Replace(partialTables))
			visits := []string{"id,day"}
			for i := range 45 {
				visits = append(visits, fmt.Sprintf("%c,%s", 'A'+i%3, day(fmt.Sprint(1+i/3))))
			}
			p.deliver("visits/all.csv", visits...)

			changes := drawPartialChanges(t, marker)
			for _, file := range rapid.Permutation([]string{"a", "b", "c", "d", "wrong"}).Draw(t, "order") {
				p.deliverChanges("partial/"+file, slices.DeleteFunc(slices.Clone(changes), func(c partialChange) bool { return c.file != file }))
				if rapid.Bool().Draw(t, "runs") {
					p.apply()
				}
			}
			p.apply()
			if rapid.Bool().Draw(t, "unloads") {
				p.unload("partial/wrong.csv")
				changes = slices.DeleteFunc(changes, func(c partialChange) bool { return c.file == "wrong" })
			}
			p.run("check", "--full")

			whole := newProject(test, embedded(), p.read("model/model.yaml")).deliver("visits/all.csv", visits...)
			whole.t = t
			whole.write("model/whole.yaml", strings.NewReplacer("FEED", "whole", "RANK", "place", "UNCHANGED", "").Replace(partialTables))
			whole.deliverChanges("whole/all", madeWhole(changes, marker))
			whole.apply()
			for _, query := range partialContents {
				p.same(query, p.rows(strings.ReplaceAll(query, "FEED", "partial")), whole.rows(strings.ReplaceAll(query, "FEED", "whole")))
			}
		})
	})
}
