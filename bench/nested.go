package main

import (
	"fmt"
	"strconv"
	"strings"

	"starloom/internal/display"
)

const nestedModel = `
sources:
  orders:
    path: %[1]s
    %[2]s
    columns:
      ordered_at: timestamp
      customer_id: string
      order_id: {type: bigint, from: %[3]sorder_id}
      product_id: {type: string, from: %[3]sproduct_id}
      quantity: {type: int, from: %[3]squantity}
      amount: {type: "decimal(18,2)", from: %[3]samount}
facts:
  fact_order: {source: orders, grain: [order_id], columns: {ordered_at: , customer_id: , product_id: , quantity: , amount: }}
`

// nesting is a way to deliver orders. write selects it from the flat ones, and read gives those back.
type nesting struct{ setting, prefix, write, read string }

// changeEvents has each order as PostgreSQL's connector sends a new row, with decimal.handling.mode=string and no schema.
var changeEvents = nesting{
	setting: "envelope: debezium", read: "after.*, op, source.ts_us, source.lsn",
	write: `SELECT NULL AS before,
	  {ordered_at: strftime(ordered_at, '%xT%XZ'), customer_id: customer_id, order_id: order_id, product_id: product_id, quantity: quantity, amount: amount::VARCHAR} AS after,
	  {version: '3.0.0.Final', connector: 'postgresql', name: 'shop', ts_ms: committed // 1000, snapshot: 'false', db: 'shop',
	    sequence: format('["{}","{}"]', lsn - 48, lsn), ts_us: committed, ts_ns: committed * 1000,
	    schema: 'public', "table": 'orders', txId: order_id, lsn: lsn, xmin: NULL} AS source,
	  NULL AS transaction, 'c' AS op, committed // 1000 + 300 AS ts_ms
	FROM (SELECT *, 1000 + order_id * 200 AS lsn, epoch_us(DATE '2026-01-01') + order_id * 1537 AS committed FROM orders)`,
}

// nestedInput is a nesting in a file, which is written with some options.
type nestedInput struct {
	nesting
	name, file, options string
	// provesMemory is set if it is also loaded at ten times the size.
	provesMemory bool
}

func nestedInputs() []nestedInput {
	const item = "{order_id: order_id, product_id: product_id, quantity: quantity, amount: amount}"
	flat := nesting{write: "SELECT * FROM orders", read: "*"}
	inside := nesting{prefix: "item.", write: "SELECT ordered_at, customer_id, " + item + " AS item FROM orders", read: "ordered_at, customer_id, item.*"}
	listed := nesting{
		setting: "explode: items", prefix: "items.", read: "ordered_at, customer_id, unnest(items, recursive := TRUE)",
		write: "SELECT ordered_at, customer_id, [" + strings.Replace(item, ": order_id", ": order_id + n", 1) + " FOR n IN range(4)] AS items FROM orders WHERE order_id % 4 = 0",
	}
	wholeChanges := changeEvents
	wholeChanges.setting += "\n    unchanged_values: []"
	return []nestedInput{
		{flat, "a JSON array", "orders.json", "FORMAT json, ARRAY", true},
		{inside, "nested JSON", "orders.jsonl", "FORMAT json", false},
		{listed, "exploded JSON", "orders.jsonl", "FORMAT json", true},
		{changeEvents, "Debezium events", "orders.jsonl", "FORMAT json", true},
		{wholeChanges, "Debezium events without partial changes", "orders.jsonl", "FORMAT json", false},
		{inside, "nested Parquet", "orders.parquet", "FORMAT parquet", false},
		{listed, "exploded Parquet", "orders.parquet", "FORMAT parquet", false},
	}
}

// nested times the load of JSON arrays, nested data and change events against one bare statement that copies the same rows into a table.
func (b *bench) nested() {
	rows := b.rows / 10
	for _, input := range nestedInputs() {
		p, subject := b.deliverNested(input, rows), display.Count(rows, "row")+" of "+input.name
		restore := p.checkpoint()
		var bare, load samples
		for range b.repeats {
			restore()
			bare = append(bare, p.sql("ATTACH '.starloom/bare.duckdb'; CREATE TABLE bare.orders AS SELECT "+input.read+" FROM '"+input.file+"'"))
			load = append(load, p.repeat(1, "apply")...)
		}
		const totals = "SELECT count(*) || ' ' || sum(order_id * quantity) || ' ' || sum(CAST(amount AS DECIMAL(18,2))) FROM "
		p.expect(totals+"fact_order", p.sql("ATTACH '.starloom/bare.duckdb'; "+totals+"bare.orders").answer)
		p.discard()
		b.record(subject+", as one bare statement", bare)
		b.record("The same with apply", load)
		b.atMost(subject+" against its bare read", load.median()/bare.median(), 2, "x")
		b.atMost(subject+" against its bare read, in CPU time", load.leastCPU()/bare.leastCPU(), 2, "x")
		if input.provesMemory {
			p = b.deliverNested(input, b.rows)
			p.target("engine: duckdb, path: .starloom/warehouse.duckdb, memory_limit: 300MB")
			b.record("Ten times the rows, with memory_limit: 300MB", p.repeat(b.slowRepeats, "apply"))
			p.expect("SELECT count(*) FROM fact_order", strconv.Itoa(b.rows))
			p.discard()
		}
	}
}

func (b *bench) deliverNested(input nestedInput, rows int) *project {
	p := b.newProject("nested", input.name, strconv.Itoa(rows))
	p.write("model/model.yaml", fmt.Sprintf(nestedModel, input.file, input.setting, input.prefix))
	p.sql(fmt.Sprintf("COPY (WITH orders AS (%s) %s) TO '%s' (%s)", b.orders(today, rows, false), input.write, input.file, input.options))
	b.letFilesAge()
	return p
}
