package main

import (
	"fmt"
	"strings"

	"starloom/internal/display"
)

const (
	bareJoin = `
		ATTACH '.starloom/warehouse.duckdb'; USE warehouse;
		CREATE TABLE bare AS
		SELECT f.*, coalesce(c.customer_sk, -1) AS customer_sk, c.name, c.city, c.tier, coalesce(p.product_sk, -1) AS product_sk
		FROM 'landing/orders/today.parquet' AS f
		LEFT JOIN dim_customer AS c ON c.customer_id = f.customer_id AND f.ordered_at >= c.valid_from AND f.ordered_at < c.valid_to
		LEFT JOIN dim_product AS p ON p.product_id = f.product_id`
	rowDigest = "SELECT count(*), sum(hash(order_id, ordered_at, quantity, amount, customer_sk, product_sk, name, city, tier)) FROM "
	// orderCounts gives the number of orders, and of those with the unknown customer.
	orderCounts = "SELECT count(*) || ' ' || count(*) FILTER (customer_sk = -1) FROM fact_order"
)

// withDimensions makes a project whose dimensions are loaded.
func (b *bench) withDimensions(names ...string) *project {
	p := b.newProject(names...)
	p.deliver("customers/known.parquet", b.knownCustomers())
	p.deliver("products/known.parquet", b.catalogue(0, 1))
	p.starloom("apply")
	return p
}

// load times one day's facts against one bare statement that makes the same joins and checks nothing.
func (b *bench) load() {
	p := b.withDimensions("load")
	p.deliver("orders/today.parquet", b.orders(today, b.rows, true))
	b.letFilesAge()
	restore := p.checkpoint()
	var bare, load samples
	for range b.repeats {
		restore()
		flushDisk()
		bare = append(bare, p.sql(bareJoin))
		want := p.value(rowDigest + "bare")
		restore()
		load = append(load, p.repeat(1, "apply")...)
		p.expect(rowDigest+"fact_order", want)
	}
	b.record(display.Count(b.rows, "order")+", as one bare statement", bare)
	b.record("The same with apply", load)
	b.atMost("Fact load against bare SQL", load.median()/bare.median(), 1.25, "x")
}

// history times the same day's load and repair after one earlier day, and after ten.
func (b *bench) history() {
	var loads, repairs []float64
	perDay := b.rows / 5
	for _, days := range []int{1, 10} {
		p := b.withDimensions("history", fmt.Sprint(days))
		for day := today - days; day < today; day++ {
			p.deliver(fmt.Sprintf("orders/%d.parquet", day), b.orders(day, perDay, false))
			p.starloom("apply")
		}
		b.letFilesAge()
		p.starloom("apply")
		p.deliver("orders/today.parquet", b.orders(today, perDay, true))
		b.letFilesAge()
		load := p.repeat(b.repeats, "apply")
		p.expect(orderCounts, fmt.Sprint((days+1)*perDay, lateOrders(today, perDay)))
		p.deliver("customers/late.parquet", b.lateCustomers())
		p.deliver("customers/backdated.parquet", b.backdatedCustomers())
		repair := p.repeat(b.repeats, "apply")
		p.expect(orderCounts, fmt.Sprint((days+1)*perDay, 0))
		p.starloom("check")
		b.record("A day of "+display.Count(perDay, "order")+", after "+display.Count(days, "day"), load)
		b.record("Its late and backdated customers, after "+display.Count(days, "day"), repair)
		loads, repairs = append(loads, load.median()), append(repairs, repair.median())
	}
	b.atMost("Daily load with ten times the history", loads[1]/loads[0], 1.5, "x")
	b.atMost("Repair of recent rows with ten times the history", repairs[1]/repairs[0], 1.5, "x")
}

// overhead times what does not depend on the number of rows.
func (b *bench) overhead() {
	const files, tables = 10_000, 500
	p := b.newProject("overhead")
	p.write("model/model.yaml", strings.ReplaceAll(model, "format: parquet", "format: csv"))
	deliver := func(from, to int) {
		for i := from; i < to; i++ {
			p.write(fmt.Sprintf("landing/orders/%d.csv", i),
				fmt.Sprintf("order_id,ordered_at,customer_id,product_id,quantity,amount\n%d,2026-01-01,C1,P1,1,1\n", i))
		}
		b.letFilesAge()
	}
	within := func(measure string, seconds float64, args ...string) {
		times := p.repeat(b.repeats, args...)
		b.record(measure, times)
		b.atMost(measure, times.median(), seconds, " s")
	}
	p.write("landing/customers/known.csv", "customer_id,name,city,tier,changed_at\nC1,Ann,Oslo,gold,2025-01-01\n")
	p.write("landing/products/known.csv", "product_id,title,category,changed_at\nP1,Pen,Office,2025-01-01\n")
	deliver(0, 1)
	p.starloom("apply")
	within("A run with nothing new", 0.2, "apply")
	deliver(1, files)
	b.record("10,000 one-row CSV files", p.repeat(b.repeats, "apply"))
	p.expect(orderCounts, fmt.Sprint(files, 0))
	within("Nothing new, with 10,000 files in the ledger", 1, "apply")
	p.write("model/model.yaml", manyTables(tables))
	within("validate, 500 tables", 0.5, "validate")
	within("plan --offline, 500 tables", 1, "plan", "--offline")
}

// manyTables gives a model with this many tables, half of them facts and half dimensions.
func manyTables(count int) string {
	var sources, dimensions, facts strings.Builder
	for i := range (count + 1) / 2 {
		fmt.Fprintf(&sources, `
  customers%[1]d: {path: customers%[1]d, columns: {customer_id: string, name: string, city: string, tier: string, changed_at: timestamp}}
  orders%[1]d: {path: orders%[1]d, columns: {order_id: bigint, ordered_at: timestamp, customer_id: string, quantity: int, amount: "decimal(18,2)"}}`, i)
		fmt.Fprintf(&dimensions, `
  dim_customer%[1]d: {source: customers%[1]d, key: [customer_id], scd: 2, effective_at: changed_at, columns: {name: , city: , tier: }}`, i)
		fmt.Fprintf(&facts, `
  fact_order%[1]d: {source: orders%[1]d, grain: [order_id], event_time: ordered_at, columns: {quantity: {check: quantity > 0}, amount: },
    lookups: {customer_sk: {dimension: dim_customer%[1]d, copy: [name, city, tier]}}}`, i)
	}
	return fmt.Sprintf("sources:%s\ndimensions:%s\nfacts:%s\n", &sources, &dimensions, &facts)
}

// memory loads the dimensions and ten days in one run, with far less memory than they take.
func (b *bench) memory() {
	p := b.newProject("memory")
	p.target("engine: duckdb, path: .starloom/warehouse.duckdb, memory_limit: 2GB")
	p.deliver("customers/known.parquet", b.knownCustomers())
	p.deliver("products/known.parquet", b.catalogue(0, 1))
	late := 0
	for day := today - 9; day <= today; day++ {
		p.deliver(fmt.Sprintf("orders/%d.parquet", day), b.orders(day, b.rows, true))
		late += lateOrders(day, b.rows)
	}
	times := p.repeat(b.slowRepeats, "apply")
	p.expect(orderCounts, fmt.Sprint(10*b.rows, late))
	measure := display.Count(10*b.rows, "order") + " in one run, with memory_limit: 2GB"
	b.record(measure, times)
	b.atMost("Peak resident memory for "+measure, times.peak()/1000, 3, " GB")
}
