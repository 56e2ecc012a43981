package e2e

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// shop is the model that most tests vary: items that change color, and sales of them.
type shop struct {
	// Each field is YAML for the inside of a flow mapping.
	items, dimension, columns, sales, fact, lookup string
}

func (s shop) yaml() string {
	more := func(settings string) string { return strings.TrimSuffix(", "+settings, ", ") }
	return fmt.Sprintf(`sources:
  items: {path: items, columns: {item: string, color: string, at: timestamp, op: string, seq: int}%s}
  sales: {path: sales, columns: {sale: int, item: string, at: timestamp, amount: int, op: string, seq: int}%s}
dimensions:
  dim_item: {source: items, key: [item], columns: {%s}, %s}
facts:
  fact_sale:
    {source: sales, grain: [sale], event_time: at, columns: {amount: }%s,
     lookups: {item_sk: {dimension: dim_item, copy: [color]%s}}}
`, more(s.items), more(s.sales), cmp.Or(s.columns, "color: "), cmp.Or(s.dimension, changes), more(s.fact), more(s.lookup))
}

func (s shop) open(t *testing.T, e testEngine) *project { return newProject(t, e, s.yaml()) }

const (
	changes   = "scd: 2, effective_at: at"
	snapshots = "scd: 2, feed: snapshots, snapshot_at: at"
	deletes   = "deleted_when: op = 'D'"

	itemHeader = "item,color,at,op,seq"
	saleHeader = "sale,item,at,amount,op,seq"
)

// day turns a day of January 2026 into a date, and leaves anything else as it is.
func day(text string) string {
	if number, err := strconv.Atoi(text); err == nil {
		return fmt.Sprintf("2026-01-%02d", number)
	}
	return text
}

// items delivers rows written as [item=]color@day[#sequence]. The color "-" is a delete.
func (p *project) items(file string, rows ...string) *project {
	lines := []string{itemHeader}
	for _, row := range rows {
		item, rest, ok := strings.Cut(row, "=")
		if !ok {
			item, rest = "A", row
		}
		rest, sequence, _ := strings.Cut(rest, "#")
		color, at, _ := strings.Cut(rest, "@")
		op := ""
		if color == "-" {
			color, op = "", "D"
		}
		lines = append(lines, strings.Join([]string{item, color, day(at), op, sequence}, ","))
	}
	return p.deliver("items/"+file+".csv", lines...)
}

// sales delivers rows written as sale=item@day[#sequence], each of amount 10. The item "-" is a delete.
func (p *project) sales(file string, rows ...string) *project {
	lines := []string{saleHeader}
	for _, row := range rows {
		sale, rest, _ := strings.Cut(row, "=")
		rest, sequence, _ := strings.Cut(rest, "#")
		item, at, _ := strings.Cut(rest, "@")
		op := ""
		if item == "-" {
			item, op = "", "D"
		}
		lines = append(lines, strings.Join([]string{sale, item, day(at), "10", op, sequence}, ","))
	}
	return p.deliver("sales/"+file+".csv", lines...)
}

// history requires these versions, each written as "A red 1-3" or "A blue 3-".
func (p *project) history(want ...string) {
	p.t.Helper()
	p.expect(`select concat(item, ' ', color, ' ', day(valid_from), '-', case when not is_current then day(valid_to) end)
		from dim_item where item_sk <> -1 order by item, valid_from`, want...)
}

// links requires these sales, each written as "1 red" or, at -1, "1 ?". It also runs `check`.
func (p *project) links(want ...string) {
	p.t.Helper()
	p.expect(`select concat(sale, ' ', case when f.item_sk = -1 then concat('?', f.color) when f.color is distinct from d.color then 'stale' else d.color end)
		from fact_sale f join dim_item d using (item_sk) order by sale`, want...)
	p.run("check")
}

func (p *project) pending(want ...string) {
	p.t.Helper()
	p.expect("select sale from fact_sale__pending order by sale", want...)
}

// keyOf gives the surrogate keys of the versions that meet a condition.
func (p *project) keyOf(condition string) []string {
	p.t.Helper()
	return p.rows("select item_sk from dim_item where " + condition + " order by valid_from, item")
}
