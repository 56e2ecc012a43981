package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

const capturedModel = `
sources:
  items: &items
    path: items
    format: json
    envelope: debezium
    SETTING
    columns: {id: int, price: int, notes: string}
  partners: {<<: *items, key: id}
  uses: {path: uses.csv, columns: {id: int, used_at: timestamp}}
  latest: {query: "SELECT id, price, notes FROM partners", columns: {id: int, price: int, notes: string}}
dimensions:
  dim_latest: {source: items, key: id, columns: {price: , notes: }}
  dim_history: {source: items, key: id, scd: 2, columns: {price: , notes: }}
facts:
  fact_item: {source: items, grain: id, columns: {price: , notes: }}
  fact_query: {source: latest, grain: id, columns: {price: , notes: }}
  fact_use: {source: uses, grain: [id, used_at], event_time: used_at, joins: {partners: }, columns: {price: {from: partners.price}, notes: {from: partners.notes}}}
`

// capturedTable is a table of a database, with the events that Debezium would send of it.
type capturedTable struct {
	*rand.Rand
	isMySQL bool
	// rows has the price and the notes of each id, and states what the rows were at the end of each second.
	rows   map[int]capturedRow
	states []map[int]capturedRow
	events []string
	// place is the LSN, or the offset in all binlog files together.
	place, lastCommit int
}

type capturedRow struct{ price, notes int }

func (r capturedRow) String() string { return fmt.Sprintf("%d,n%d", r.price, r.notes) }

func (c *capturedTable) send(op string, second, id int, row capturedRow, keepsNotes bool) {
	written := fmt.Sprintf(`{"id":%d,"price":%d,"notes":"n%d"}`, id, row.price, row.notes)
	if op == "d" {
		written = fmt.Sprintf(`{"id":%d,"price":0,"notes":""}`, id)
	} else if keepsNotes && !c.isMySQL {
		written = strings.Replace(written, fmt.Sprint("n", row.notes), "__debezium_unavailable_value", 1)
	}
	event := strings.Replace(walEvent(op, second, c.place, written), "[null,", fmt.Sprintf(`[\"%d\",`, c.lastCommit), 1)
	if c.isMySQL {
		// The files' numbers come to have one more digit.
		event = binlogEvent(op, second, fmt.Sprintf("bin.%06d", 999_989+c.place/100), c.place/10%10, c.place%10, written)
	}
	if c.events = append(c.events, event); c.IntN(4) == 0 {
		c.events = append(c.events, event, "null")
	}
}

func (c *capturedTable) change(second int) {
	c.place += 1 + c.IntN(5)
	id, newID := c.IntN(8), c.IntN(8)
	old, exists := c.rows[id]
	row, keepsNotes := capturedRow{c.IntN(3), c.IntN(100)}, c.IntN(2) == 0
	switch _, isTaken := c.rows[newID]; {
	case !exists:
		c.rows[id] = row
		c.send("c", second, id, row, false)
	case c.IntN(4) > 0:
		if keepsNotes {
			row.notes = old.notes
		}
		c.rows[id] = row
		c.send("u", second, id, row, keepsNotes)
	default:
		delete(c.rows, id)
		// A new primary key is a create at the place of the delete.
		if c.send("d", second, id, old, false); !isTaken {
			c.rows[newID] = old
			c.send("c", second, newID, old, false)
		}
	}
}

// capture starts with a snapshot that is dated after the first changes, as a slow one is. In PostgreSQL, the first of those were also written before it.
func capture(random *rand.Rand, isMySQL bool) *capturedTable {
	const snapshotSecond, seconds = 3, 12
	c := &capturedTable{Rand: random, isMySQL: isMySQL, rows: map[int]capturedRow{}, place: 1000}
	for id := range 6 {
		c.rows[id] = capturedRow{id, id}
		c.send("r", snapshotSecond, id, c.rows[id], false)
	}
	if !isMySQL {
		c.place, c.lastCommit = 900, 1001
	}
	for second := range seconds {
		for range 1 + c.IntN(5) {
			c.change(second)
		}
		c.place = max(c.place, c.lastCommit) + 1
		c.lastCommit, c.states = c.place, append(c.states, maps.Clone(c.rows))
	}
	return c
}

func (c *capturedTable) stateAt(second int) (rows []string) {
	for _, id := range slices.Sorted(maps.Keys(c.states[second])) {
		rows = append(rows, fmt.Sprint(id, ",", c.states[second][id]))
	}
	return rows
}

func TestTheLaterPlaceInTheLogWins(t *testing.T) {
	t.Parallel()
	const earlier, later = `{"id":ID,"v":"earlier"}`, `{"id":ID,"v":"later"}`
	pairs := [][2]string{
		{binlogEvent("u", 0, "bin.999999", 900, 5, earlier), binlogEvent("u", 0, "bin.1000000", 4, 0, later)},
		{binlogEvent("u", 0, "bin.000001", 99, 5, earlier), binlogEvent("u", 0, "bin.000001", 5_000_000_000, 0, later)},
		{binlogEvent("u", 0, "bin.000001", 4, 9, earlier), binlogEvent("u", 0, "bin.000001", 4, 10, later)},
		{binlogEvent("r", 9, "bin.000001", 4, 0, earlier), binlogEvent("u", 0, "bin.000001", 4, 0, later)},
		{walEvent("d", 0, 7, earlier), walEvent("c", 0, 7, later)},
		// A row of an incremental snapshot has its LSN only in `sequence`.
		{walEvent("u", 0, 9, earlier), strings.Replace(walEvent("r", 0, 10, later), `"lsn":10`, `"lsn":null`, 1)},
	}
	var lines []string
	for id, pair := range pairs {
		lines = append(lines, strings.ReplaceAll(pair[1]+"\n"+pair[0], "ID", fmt.Sprint(id)))
	}
	p := eventValues(t, "string", `envelope_table: "*"`).deliver("in/a.json", lines...)
	p.apply()
	p.expect("select v, count(*) from f group by 1", fmt.Sprint("later,", len(pairs)))
}

func TestChangeEventsInAnyOrderGiveTheDatabasesRows(t *testing.T) {
	for connector, setting := range map[string]string{"postgresql": "", "mysql": "unchanged_values: []"} {
		t.Run(connector, func(t *testing.T) {
			if connector == "mysql" {
				onlyIfLong(t)
			}
			onEachEngine(t, func(t *testing.T, e testEngine) {
				c := capture(rand.New(rand.NewPCG(seed(), 0)), connector == "mysql")
				p, uses := newProject(t, e, strings.Replace(capturedModel, "SETTING", setting, 1)), []string{"id,used_at"}
				for id := range 8 {
					uses = append(uses, fmt.Sprint(id, ",2026-03-01 00:00:03"), fmt.Sprint(id, ",2026-03-01 00:00:07"))
				}
				p.deliver("uses.csv", uses...)
				c.Shuffle(len(c.events), func(i, j int) { c.events[i], c.events[j] = c.events[j], c.events[i] })
				for events := range slices.Chunk(c.events, len(c.events)/3+1) {
					p.deliver(fmt.Sprint("items/", p.runs, ".json"), events...).apply()
				}
				for _, table := range []string{"dim_latest where latest_sk > 0 and not is_deleted", "dim_history where history_sk > 0 and is_current", "fact_item", "fact_query"} {
					p.expect("select id, price, notes from "+table+" order by id", c.stateAt(len(c.states)-1)...)
				}
				for _, second := range []int{3, 7} {
					at := fmt.Sprintf("'2026-03-01 00:00:%02d'", second)
					p.expect("select id, price, notes from dim_history where history_sk > 0 and valid_from <= "+at+" and valid_to > "+at+" order by id", c.stateAt(second)...)
					// A partner's first row also holds for all earlier time, so only the ids of the snapshot are compared.
					known := slices.DeleteFunc(c.stateAt(second), func(row string) bool { return row >= "6" })
					p.expect(`select id, price, notes from fact_use where price is not null and id < 6 and used_at = `+at+" order by id", known...)
				}
				p.run("check", "--full")
			})
		})
	}
}
