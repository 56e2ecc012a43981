package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const keptSources = `
sources:
  orders: {path: orders, key: order_id, columns: {order_id: int, day: date, buyer: string, parent_id: int}}
  lines: {path: lines, key: [order_id, n], columns: {order_id: int, n: int, amount: int}}
`

func (p *project) orders(file string, rows ...string) *project {
	return p.deliver("orders/"+file+".csv", append([]string{"order_id,day,buyer,parent_id"}, rows...)...)
}

func (p *project) lines(file string, rows ...string) *project {
	return p.deliver("lines/"+file+".csv", append([]string{"order_id,n,amount"}, rows...)...)
}

// Each query must end as it does when DuckDB runs it once on the final rows.
func TestAwkwardJoinedQueries(t *testing.T) {
	t.Parallel()
	queries := []string{
		`select l.*, buyer as v from lines as l inner join "orders" using (order_id) where amount > 5 or buyer = '{x} $y' -- from nowhere`,
		`SELECT "L x".order_id, n, extract(year from Orders.day) || substring(buyer from 1 for 2) AS v FROM LINES "L x" JOIN Orders ON Orders.order_id = "L x".order_id;`,
		`select lines.order_id, n, (buyer is distinct from 'bo')::varchar as v from lines, orders where lines.order_id = orders.order_id`,
		`select o.order_id, 0 as n, p.buyer as v from orders o left outer join orders p on p.order_id = o.parent_id`,
		`select l.order_id, n, o.buyer as v from lines l left join orders o on o.order_id = l.order_id and o.buyer <> 'cy'`,
		`select order_id, 0 as n, sum(amount) || max(buyer) as v from lines join orders using (order_id) group by order_id`,
		`select 0 as order_id, 0 as n, bit_or(amount)::varchar as v from lines`,
		`with orders as (select * from orders where buyer <> ''), l as (select * from lines) select order_id, n, buyer as v from l join orders using (order_id)`,
		`select l.order_id, n, p.buyer as v from lines l left join (orders o join orders p on p.order_id = o.parent_id) on o.order_id = l.order_id`,
		`select order_id, n, (select buyer from orders o where o.order_id = l.order_id) as v from lines l`,
		`select *, buyer as v from orders join lines using (order_id)`,
	}
	model, facts, got, want := keptSources, "facts:\n", []string{}, []string{}
	for i, query := range queries {
		model += fmt.Sprintf("  q%d: {query: %q, columns: {order_id: int, n: int, v: string}}\n", i, query)
		facts += fmt.Sprintf("  f%d: {source: q%[1]d, grain: [order_id, n], columns: {v: }}\n", i)
		got = append(got, fmt.Sprintf("select concat_ws(' ', %d, order_id, n, v) from f%[1]d", i))
		want = append(want, fmt.Sprintf("select concat_ws(' ', %d, order_id, n, v) from (%s\n)", i, strings.TrimSuffix(query, ";")))
	}
	p := newProject(t, embedded(), model+facts)
	p.lines("a", "1,1,10", "2,1,20", "3,1,4").orders("a", "1,2025-01-01,al,2").apply()
	p.orders("b", "2,2026-01-01,bo,", "3,2026-02-02,di,1").lines("b", "1,2,32").apply()
	p.orders("c", "1,2027-01-01,cy,2").apply().omits("warning")
	var expected []string
	for _, row := range p.inMemory(
		"create table lines as from (values (1, 1, 10), (2, 1, 20), (3, 1, 4), (1, 2, 32)) t (order_id, n, amount)",
		`create table orders as from (values (1, date '2027-01-01', 'cy', 2), (2, '2026-01-01', 'bo', null), (3, '2026-02-02', 'di', 1)) t (order_id, day, buyer, parent_id)`,
		strings.Join(want, " union all ")+" order by 1") {
		expected = append(expected, row.Text(0))
	}
	p.expect(strings.Join(got, " union all ")+" order by 1", expected...)
}

const joinedSales = keptSources + `  sales:
    query: select l.order_id, l.n, l.amount, o.buyer from lines l join orders o on o.order_id = l.order_id
    key: [order_id, n]
    columns: {order_id: int, n: int, amount: int, buyer: string}
facts:
  fact_sale: {source: sales, grain: [order_id, n], columns: {amount: , buyer: }}
  bridge_line: {source: sales, grain: [order_id, n], weight: {per: order_id, by: amount}}
`

const (
	joinedRows = "select order_id, n, buyer, weight::decimal(3,2) from fact_sale full join bridge_line using (order_id, n) order by 1, 2"
	waitingNow = "select coalesce(sum(amount), 0)::int from metrics where figure = 'waiting_rows' and table_name = 'fact_sale' and run = (select max(run) from runs)"
)

func TestUnloadOfAKeptSourcesFile(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipOnAServerWithFewChecks(t, e)
		p := newProject(t, e, joinedSales)
		p.lines("a", "1,1,10", "2,1,20").orders("a", "1,,al,").apply()
		p.lines("wrong", "1,2,30").orders("wrong", "1,,zed,", "2,,zed,").apply()
		p.expect(joinedRows, "1,1,zed,0.25", "1,2,zed,0.75", "2,1,zed,1.00")
		p.unload("--run", "2")
		p.expect(joinedRows, "1,1,al,1.00")
		p.expect(waitingNow, "1")
		p.unload("orders/a.csv")
		p.expect(joinedRows)
		p.orders("b", "2,,bo,").apply()
		p.expect(joinedRows, "2,1,bo,1.00")
	})
}

func TestRowsThatAKeptSourceReplacesAreGoneDownstream(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		skipOnAServerWithFewChecks(t, e)
		p := newProject(t, e, joinedSales).edit("path: lines,", "path: lines, replace_by: order_id,")
		p.lines("a", "1,1,10", "1,2,30", "2,1,20").orders("a", "1,,al,", "2,,bo,").apply()
		p.lines("b", "1,2,30").apply()
		p.expect(joinedRows, "1,2,al,1.00", "2,1,bo,1.00")
	})
}

func TestJoinedLoadReadsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), strings.Replace(joinedSales, "  sales:", "  buyers: {path: buyers, key: buyer, columns: {buyer: string}}\n  sales:", 1))
	p.edit("l.order_id\n", "l.order_id join buyers b on b.buyer = o.buyer\n").deliver("buyers/a.csv", "buyer", "al", "bo")
	p.lines("a", "1,1,10", "1,2,30", "2,1,20").orders("a", "1,,al,", "2,,al,").apply()
	p.must(os.RemoveAll(p.path("lines")))
	p.orders("b", "2,,bo,").apply("--select", "fact_sale")
	p.expect("select figure, amount::int from metrics where run = 2 and table_name = 'fact_sale' order by 1", "rows,1", "written_rows,1")
	// Lines that were matched wait again, once their header names a buyer who has not come.
	p.orders("c", "1,,cy,").apply()
	p.expect(waitingNow, "2")
	p.deliver("buyers/b.csv", "buyer", "cy").apply()
	p.expect(waitingNow, "0")
	p.expect(joinedRows, "1,1,cy,0.25", "1,2,cy,0.75", "2,1,bo,1.00")
}
