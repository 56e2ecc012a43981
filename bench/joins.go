package main

import (
	_ "embed"
	"fmt"

	"starloom/internal/display"
)

//go:embed joins.yaml
var joinsModel string

const cities = 5000

// addresses gives one row for every step-th address. Each customer's address has the customer's own key.
func (w workload) addresses(step int, street, changedAt string) string {
	return fmt.Sprintf("SELECT 'C' || i AS address_id, '%s ' || i AS street, (i %% %d)::INTEGER AS city_id, %s AS changed_at FROM range(0, %d, %d) AS r (i)",
		street, cities, changedAt, w.customers, step)
}

// joins times a change to 1 % of a joined source, as of noon on the last day, with one day of facts behind it and with ten.
func (b *bench) joins() {
	perDay, noon := b.rows/5, midnight(today)+" + to_hours(12)"
	ways := []struct{ fact, through string }{{"fact_order", "a dimension's join"}, {"fact_shipment", "a fact's own join"}}
	times := make([][]samples, len(ways))
	for _, days := range []int{1, 10} {
		p := b.withJoinedFacts(days, perDay)
		p.deliver("addresses/changed.parquet", b.addresses(100, "New street", noon))
		b.letFilesAge()
		restore := p.checkpoint()
		for i, way := range ways {
			var repeats samples
			for range b.repeats {
				restore()
				repeats = append(repeats, p.repeat(1, "apply", "--select", "+"+way.fact)...)
			}
			moved := p.value("SELECT count(*) FROM fact_order WHERE customer_id[2:]::BIGINT % 100 = 0 AND ordered_at >= " + noon)
			p.expect("SELECT count(*) FROM "+way.fact+" WHERE street LIKE 'New%'", moved)
			b.record("1 % of the addresses change, through "+way.through+", with "+display.Count(days*perDay, "order"), repeats)
			times[i] = append(times[i], repeats)
		}
		p.discard()
	}
	for i, way := range ways {
		measure := "A change through " + way.through + ", with ten times the facts"
		b.atMost(measure, times[i][1].median()/times[i][0].median(), 1.5, "x")
		b.atMost(measure+", in CPU time", times[i][1].leastCPU()/times[i][0].leastCPU(), 1.5, "x")
	}
}

// withJoinedFacts makes a project that has loaded some days of orders, of which the last is today.
func (b *bench) withJoinedFacts(days, perDay int) *project {
	const longAgo = "TIMESTAMP '2025-01-01'"
	p := b.newProject("joins", fmt.Sprint(days))
	p.write("model/model.yaml", joinsModel)
	p.deliver("customers/known.parquet", "SELECT customer_id, name, customer_id AS address_id, changed_at FROM ("+customers(0, b.customers, 1, longAgo)+")")
	p.deliver("addresses/known.parquet", b.addresses(1, "Old street", longAgo))
	p.deliver("cities/known.parquet", fmt.Sprintf("SELECT i::INTEGER AS city_id, 'City ' || i AS name FROM range(%d) AS r (i)", cities))
	for day := today - days + 1; day <= today; day++ {
		p.deliver(fmt.Sprintf("orders/%d.parquet", day), "SELECT order_id, ordered_at, customer_id, amount FROM ("+b.orders(day, perDay, false)+")")
		p.starloom("apply")
	}
	b.letFilesAge()
	p.starloom("apply")
	return p
}
