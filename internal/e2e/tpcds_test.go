package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starloom/internal/dialect"
)

const tpcdsStar = `
sources:
  date_dim: {path: in/date_dim*.parquet, key: d_date_sk, columns: {d_date_sk: bigint, d_date: date}}
  item: {path: in/item*.parquet, key: i_item_sk, columns: {i_item_sk: bigint, i_item_id: string, i_rec_start_date: date, i_brand: string}}
  customer: {path: in/customer.parquet, columns: {c_customer_sk: bigint, c_current_addr_sk: bigint}}
  address: {path: in/customer_address.parquet, columns: {ca_address_sk: bigint, ca_state: string}}
  store_sales:
    path: in/store_sales*.parquet
    key: [ss_ticket_number, ss_item_sk]
    columns: {ss_ticket_number: bigint, ss_item_sk: bigint, ss_sold_date_sk: bigint, ss_customer_sk: bigint, ss_net_paid: "decimal(7,2)"}
  store_returns:
    {path: in/store_returns.parquet, key: [sr_ticket_number, sr_item_sk], columns: {sr_ticket_number: bigint, sr_item_sk: bigint, sr_return_amt: "decimal(7,2)"}}
  inventory:
    path: in/inventory.parquet
    key: [inv_date_sk, inv_item_sk, inv_warehouse_sk]
    columns: {inv_date_sk: bigint, inv_item_sk: bigint, inv_warehouse_sk: bigint, inv_quantity_on_hand: int}
  sales:
    query: >
      select s.*, i_item_id, d_date, sr_return_amt from store_sales s join item on i_item_sk = ss_item_sk left join date_dim on d_date_sk = ss_sold_date_sk
      left join store_returns on sr_ticket_number = ss_ticket_number and sr_item_sk = ss_item_sk
    columns: {ss_ticket_number: bigint, ss_item_sk: bigint, ss_customer_sk: bigint, ss_net_paid: "decimal(7,2)", i_item_id: string, d_date: date, sr_return_amt: "decimal(7,2)"}
  stock:
    query: select * from inventory join date_dim on d_date_sk = inv_date_sk join item on i_item_sk = inv_item_sk
    columns: {d_date: date, inv_item_sk: bigint, i_item_id: string, inv_warehouse_sk: bigint, inv_quantity_on_hand: int}
dimensions:
  dim_date: {calendar: {from: 1998-01-01, to: 2003-12-31}}
  dim_item:
    source: item
    key: i_item_id
    scd: 6
    effective_at: since
    columns: {i_brand: , brand_now: {current: i_brand}, since: {type: date, sql: "coalesce(i_rec_start_date, date '1990-01-01')"}}
  dim_address: {source: address, key: ca_address_sk, columns: {ca_state: }}
  dim_customer:
    {source: customer, key: c_customer_sk, reserved_members: {Anonymous: -2}, lookups: {address_sk: {dimension: dim_address, key: c_current_addr_sk, copy: ca_state}}}
facts:
  fact_sale:
    source: sales
    grain: [ss_ticket_number, ss_item_sk]
    event_time: d_date
    columns: {ss_net_paid: , sr_return_amt: }
    lookups:
      date_sk: {dimension: dim_date}
      item_sk: {dimension: dim_item}
      customer_sk: {dimension: dim_customer, key: ss_customer_sk, copy: ca_state, reserved: {Anonymous: ss_customer_sk is null}}
  fact_stock:
    source: stock
    kind: periodic_snapshot
    grain: [d_date, inv_item_sk, inv_warehouse_sk]
    event_time: d_date
    columns: {inv_quantity_on_hand: {additive: semi}}
    lookups: {date_sk: {dimension: dim_date}, item_sk: {dimension: dim_item}}`

// tpcdsTotals pairs a query of the star with one of the generator's tables.
func tpcdsTotals() []claim {
	const brandThen = `(select i_brand from item v where v.i_item_id = item.i_item_id and coalesce(i_rec_start_date, date '1990-01-01') <= d_date
		order by i_rec_start_date desc nulls last limit 1)`
	return []claim{
		{"month", "select year, month, count(*), sum(ss_net_paid), sum(sr_return_amt) from fact_sale join dim_date using (date_sk) group by all", `
			select d_year, d_moy, count(*), sum(ss_net_paid), sum(sr_return_amt) from store_sales left join date_dim on d_date_sk = ss_sold_date_sk
			left join store_returns on (sr_ticket_number, sr_item_sk) = (ss_ticket_number, ss_item_sk) group by all`},
		{"state", "select ca_state, customer_sk = -2, sum(ss_net_paid) from fact_sale group by all", `
			select ca_state, ss_customer_sk is null, sum(ss_net_paid) from store_sales left join customer on c_customer_sk = ss_customer_sk
			left join customer_address on ca_address_sk = c_current_addr_sk group by all`},
		{"brand", "select i_brand, brand_now, sum(ss_net_paid) from fact_sale join dim_item using (item_sk) where d_date is not null group by all", `
			select was, latest, sum(ss_net_paid) from (
			  select ss_net_paid, ` + brandThen + ` as was, ` + strings.Replace(brandThen, "d_date", "date '9999-01-01'", 1) + ` as latest
			  from store_sales join date_dim on d_date_sk = ss_sold_date_sk join item on i_item_sk = ss_item_sk) group by all`},
		{"stock", "select calendar_date, day_name, sum(inv_quantity_on_hand), count(distinct i.i_item_id) from fact_stock join dim_date using (date_sk) join dim_item i using (item_sk) group by all",
			"select d_date, d_day_name, sum(inv_quantity_on_hand), count(distinct i_item_id) from inventory join date_dim on d_date_sk = inv_date_sk join item on i_item_sk = inv_item_sk group by all"},
	}
}

func TestTPCDS(t *testing.T) {
	onlyIfLong(t)
	t.Parallel()
	p, totals := newProject(t, embedded(), tpcdsStar), family{claims: tpcdsTotals()}
	// What is under later/ comes a run after the rest.
	files := map[string]string{
		"in/date_dim": "date_dim", "in/customer": "customer", "in/inventory": "inventory",
		"in/item": "item where i_item_sk % 3 > 0", "in/store_sales": "store_sales where ss_ticket_number % 4 > 0",
		"later/item_2": "item where i_item_sk % 3 = 0", "later/store_sales_2": "store_sales where ss_ticket_number % 4 = 0",
		"later/store_returns": "store_returns", "later/customer_address": "customer_address",
	}
	statements := []string{"CALL dsdgen(sf = 0.01)"}
	for name, rows := range files {
		p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
		statements = append(statements, fmt.Sprintf("COPY (FROM %s) TO %s", rows, dialect.DuckDB{}.Text(p.path(name+".parquet"))))
	}
	var want []string
	for _, row := range p.inMemory(append(statements, totals.describe(func(c claim) string { return c.want }))...) {
		want = append(want, row.Text(0))
	}
	if len(want) < 400 {
		t.Fatalf("the generator's tables give only %d totals", len(want))
	}
	p.apply()
	p.must(os.CopyFS(p.path("in"), os.DirFS(p.path("later"))))
	p.apply()
	p.expect(totals.describe(func(c claim) string { return c.got }), want...)
	p.run("check")
}
