package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"starloom/internal/display"
)

const (
	bareJoin = `
		CREATE TABLE bare AS
		SELECT f.*, coalesce(d.customer_sk, -1) AS customer_sk, d.name, d.city, d.tier
		FROM read_parquet(%s) AS f
		LEFT JOIN dim_customer AS d ON d.customer_id = f.customer_id AND f.ordered_at >= d.valid_from AND f.ordered_at < d.valid_to`
	digest  = "SELECT count(*), sum(hash(order_id, ordered_at, quantity, amount, customer_sk, name, city, tier)) FROM "
	waiting = "SELECT count(*) FROM fact_order WHERE customer_sk = -1"
	today   = 9
)

// load times one day's load against the same join with no guarantees, and then its repair.
func (b *bench) load(p *project) {
	p.parquet("customers/known.parquet", b.knownCustomers())
	members := p.starloom("apply")
	p.parquet("orders/today.parquet", b.orders(today, b.rows, true))
	restore := p.checkpoint()
	var bare, load, repair timings
	for range b.repeats {
		restore()
		bare = append(bare, p.sql("ATTACH "+p.quoted(".starloom/warehouse.duckdb")+" AS w; USE w;"+fmt.Sprintf(bareJoin, p.quoted("orders/today.parquet"))))
		want := p.value(digest + "bare")
		restore()
		load = append(load, p.starloom("apply"))
		p.expect(digest+"fact_order", want)
	}
	p.expect(waiting, fmt.Sprint(b.rows/lateShare))
	p.parquet("customers/late.parquet", b.lateCustomers())
	p.starloom("apply", "--select", "dim_customer")
	restore = p.checkpoint()
	for range b.repeats {
		restore()
		repair = append(repair, p.starloom("reconcile"))
		p.expect(waiting, "0")
	}
	p.starloom("check")
	b.record("first load of "+display.Count(b.customers, "customer")+" (one run)", timings{members}, nil)
	b.record("the join as one bare statement", bare, nil)
	b.record("apply, "+display.Count(b.rows, "order")+" (ratio to bare)", load, bare)
	b.record("reconcile, "+display.Count(b.rows/lateShare, "order")+" (ratio to apply)", repair, load)
}

// history times the same day's load and repair with one day and with ten in the fact.
func (b *bench) history(base *project) {
	var baseLoad, baseRepair timings
	for _, days := range []int{1, 10} {
		p, perDay := b.newProject(filepath.Join("history", fmt.Sprint(days))), b.rows/5
		p.err = base.err
		p.parquet("customers/known.parquet", b.knownCustomers())
		for day := today + 1 - days; day < today; day++ {
			p.parquet(fmt.Sprintf("orders/%d.parquet", day), b.orders(day, perDay, false))
			p.starloom("apply")
		}
		p.starloom("apply")
		p.parquet("orders/today.parquet", b.orders(today, perDay, true))
		load := b.repeat(p, "apply")
		p.parquet("customers/late.parquet", b.lateCustomers())
		p.parquet("customers/backdated.parquet", customers(1, b.customers, 100, "TIMESTAMP '2026-01-10 12:00:01'"))
		repair := b.repeat(p, "apply")
		p.expect(waiting, "0")
		p.starloom("check")
		rows := display.Count(days*perDay, "row")
		b.record("a day's load, to "+rows, load, baseLoad)
		b.record("late and backdated customers, in "+rows, repair, baseRepair)
		baseLoad, baseRepair = load, repair
	}
}

// repeat times a command, each time from the warehouse as it is now.
func (b *bench) repeat(p *project, args ...string) (times timings) {
	restore := p.checkpoint()
	for range b.repeats {
		restore()
		times = append(times, p.starloom(args...))
	}
	return times
}

// overhead times what does not depend on the number of rows.
func (b *bench) overhead(p *project) {
	const files, copies = 10_000, 250
	p.write("model/model.yaml", strings.ReplaceAll(model, "format: parquet", "format: csv"))
	deliver := func(from, to int) {
		for i := from; i < to; i++ {
			p.write(fmt.Sprintf("orders/%d.csv", i), fmt.Sprintf("order_id,ordered_at,customer_id,quantity,amount\n%d,2026-01-01,C1,1,1\n", i))
		}
		// Files this fresh are read again, as their times cannot be trusted yet.
		time.Sleep(3 * time.Second)
	}
	p.write("customers/known.csv", "customer_id,name,city,tier,changed_at\nC1,Ann,Oslo,gold,2025-01-01\n")
	deliver(0, 1)
	p.starloom("apply")
	b.record("apply with nothing new", b.repeat(p, "apply"), nil)
	deliver(1, files)
	b.record("apply, 10,000 new CSV files", b.repeat(p, "apply"), nil)
	p.expect("SELECT count(*) FROM fact_order", fmt.Sprint(files))
	b.record("apply with nothing new in 10,000 files", b.repeat(p, "apply"), nil)
	for i := 1; i < copies; i++ {
		numbered := strings.NewReplacer("customers", fmt.Sprint("customers", i), "orders", fmt.Sprint("orders", i),
			"dim_customer", fmt.Sprint("dim_customer", i), "fact_order", fmt.Sprint("fact_order", i))
		p.write(fmt.Sprintf("model/%d.yaml", i), numbered.Replace(model))
	}
	b.record("validate, 500 tables", b.repeat(p, "validate"), nil)
	b.record("plan --offline, 500 tables", b.repeat(p, "plan", "--offline"), nil)
}
