package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func (r rules) yaml() string {
	feed := "effective_at: at"
	if r.snapshots {
		feed = "feed: snapshots, snapshot_at: taken"
	}
	lookup := "missing: " + r.missing
	if r.scd == 2 {
		lookup += ", outside_history: " + r.outside + ", version: " + r.version
	}
	return fmt.Sprintf(`sources:
  items:
    path: items
    columns: {item: string, color: string, label: string, at: date, op: string, seq: int, taken: {type: date, from_path: '^([\d-]+)_'}}
  sales: {path: sales, columns: {sale: int, item: string, at: timestamp, op: string, seq: int}}
dimensions:
  dim_item: {source: items, key: [item], scd: %d, %s, sequence: seq, deleted_when: op = 'true', columns: {color: , label: {scd: 1}}}
facts:
  fact_sale:
    {source: sales, grain: [sale], event_time: at, sequence: seq, deleted_when: op = 'true',
     lookups: {item_sk: {dimension: dim_item, copy: [color, label], late_flag: is_late, %s}}}
`, r.scd, feed, lookup)
}

// state describes the warehouse as the oracle does.
func (r rules) state(p *project) []string {
	p.t.Helper()
	validity, inferred := "day(valid_from), '-', if(is_current, 99, day(valid_to))", "false"
	if r.scd == 1 {
		validity = "'deleted=', is_deleted"
	}
	if r.missing == "infer" {
		inferred = "is_inferred"
	}
	return p.rows(fmt.Sprintf(`
		with d as (
		  select item_sk, item_sk > 0 and not %[2]s as is_real,
		    case when item_sk = -1 then 'unknown' when %[2]s then 'placeholder ' || item else concat(item, ' ', color, ' ', label, ' ', %[1]s) end as says
		  from dim_item)
		select 'member ' || says from d where is_real
		union all
		select concat('sale ', sale, ' day ', day("at"), ': ', says, ' copies ', color, ' ', label, ' late=', is_late)
		from fact_sale left join d using (item_sk)
		union all
		select 'unneeded ' || says from d where item_sk > 0 and not is_real and item_sk not in (select item_sk from fact_sale)
		union all
		select 'pending ' || sale from fact_sale__pending
		order by 1`, validity, inferred))
}

// delivery is a file, and what the oracle learns from it.
type delivery struct {
	name  string
	lines []string
	items []itemRow
	sales []saleRow
	day   int
	// A wrong file is unloaded later, and the oracle never learns of it.
	isWrong bool
}

func members() []string { return []string{"A", "B", "C"} }

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

// drawDeliveries gives every row a sequence of its own, so that order cannot matter by definition.
func drawDeliveries(t *rapid.T, r rules) []delivery {
	ranks := make([]int, 100)
	for i := range ranks {
		ranks[i] = i * 37 % len(ranks)
	}
	rank := func() (next int) {
		next, ranks = ranks[0], ranks[1:]
		return next
	}
	days := rapid.IntRange(1, 7)
	deliveries := make([]delivery, rapid.IntRange(5, 12).Draw(t, "files"))
	for i := range deliveries {
		d := delivery{day: days.Draw(t, "day"), isWrong: oneIn(t, 4, "wrong")}
		if oneIn(t, 3, "holds sales") {
			d.name, d.lines = fmt.Sprintf("sales/%d", i), []string{"sale,item,at,op,seq"}
			for range rapid.IntRange(2, 8).Draw(t, "sales") {
				s := saleRow{
					rapid.IntRange(1, 10).Draw(t, "sale"), rapid.IntRange(1, 8).Draw(t, "day"), rank(),
					rapid.SampledFrom(append(members(), "")).Draw(t, "item"), oneIn(t, 8, "delete"),
				}
				d.sales, d.lines = append(d.sales, s), append(d.lines, fmt.Sprintf("%d,%s,%s,%t,%d", s.sale, s.item, day(fmt.Sprint(s.day)), s.isDelete, s.sequence))
			}
		} else {
			d.name, d.lines = fmt.Sprintf("items/%s_%d", day(fmt.Sprint(d.day)), i), []string{"item,color,label,at,op,seq"}
			for range rapid.IntRange(0, 5).Draw(t, "changes") {
				c := itemRow{
					rapid.SampledFrom(members()).Draw(t, "item"), rapid.SampledFrom([]string{"red", "blue", ""}).Draw(t, "color"),
					rapid.SampledFrom([]string{"x", "y", ""}).Draw(t, "label"), d.day, rank(), oneIn(t, 6, "delete"),
				}
				if !r.snapshots {
					c.day = days.Draw(t, "day")
				}
				d.items = append(d.items, c)
				d.lines = append(d.lines, fmt.Sprintf("%s,%s,%s,%s,%t,%d", c.item, c.color, c.label, day(fmt.Sprint(c.day)), c.isDelete, c.sequence))
			}
		}
		deliveries[i] = d
	}
	return deliveries
}

func TestAnyOrderGivesTheOraclesWarehouse(test *testing.T) {
	onEachEngine(test, func(test *testing.T, e testEngine) {
		rapid.Check(test, func(t *rapid.T) {
			o := &oracle{snapshotDays: map[int]bool{},
				scd: rapid.SampledFrom([]int{2, 2, 2, 1}).Draw(t, "scd"), snapshots: rapid.Bool().Draw(t, "snapshots"),
				missing: rapid.SampledFrom([]string{"unknown", "infer", "reject"}).Draw(t, "missing"),
				outside: rapid.SampledFrom([]string{"nearest", "unknown"}).Draw(t, "outside_history"),
				version: rapid.SampledFrom([]string{"event_time", "event_time", "current"}).Draw(t, "version")}
			p := newProject(test, e, o.yaml())
			p.t = t
			deliverInAnyOrder(t, p, o, drawDeliveries(t, o.rules))
			p.run("check")
		})
	})
}

func deliverInAnyOrder(t *rapid.T, p *project, o *oracle, deliveries []delivery) {
	repeats := rapid.SliceOfN(rapid.SampledFrom(deliveries), 0, 2).Draw(t, "repeats")
	deliveries = rapid.Permutation(append(deliveries, repeats...)).Draw(t, "order")
	var wrong []string
	for i, d := range deliveries {
		// Blank lines make a repeat a new file.
		name := fmt.Sprintf("%s_%d.csv", d.name, i)
		if p.deliver(name, append(d.lines, strings.Repeat("\n", i))...); d.isWrong {
			wrong = append(wrong, name)
		} else {
			o.items, o.sales = append(o.items, d.items...), append(o.sales, d.sales...)
			if o.snapshots && d.sales == nil {
				o.snapshotDays[d.day] = true
			}
		}
		switch next := rapid.SampledFrom([]string{"all", "all", "later", "dim_item", "fact_sale"}).Draw(t, "run"); {
		case next == "all" || i == len(deliveries)-1:
			p.apply()
			for len(wrong) > 0 && (i == len(deliveries)-1 || oneIn(t, 2, "unload")) {
				wrong = rapid.Permutation(wrong).Draw(t, "wrong files")
				count := rapid.IntRange(1, len(wrong)).Draw(t, "unloaded")
				p.unload(wrong[:count]...)
				wrong = wrong[count:]
			}
			if len(wrong) == 0 {
				p.same("the warehouse after "+d.name, o.state(p), o.lines(members()))
			}
		case next != "later":
			p.apply("--select", next)
			p.run("check")
		}
	}
}
