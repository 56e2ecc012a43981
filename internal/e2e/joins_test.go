package e2e

import (
	"fmt"
	"testing"

	"starloom/cmd/starloom/cli"
)

const addressSources = `
sources:
  customer: {path: customer, columns: {customer_id: int, name: string, address_id: int, changed_at: date}}
  address:
    path: address
    key: [address_id]
    effective_at: changed_at
    deleted_when: street = 'gone'
    columns: {address_id: int, street: string, city_id: int, changed_at: date}
  city: {path: city, key: [city_id], columns: {city_id: int, name: string}}
  sale: {path: sale, columns: {sale_id: int, customer_id: int, address_id: int, sold_at: date}}
`

const joinedCustomers = addressSources + `
dimensions:
  dim_customer:
    source: customer
    key: [customer_id]
    scd: 2
    effective_at: changed_at
    joins:
      address:
      city: {key: [address.city_id]}
    columns:
      street: {from: address.street}
      city: {from: city.name}
facts:
  fact_sale: {source: sale, grain: [sale_id], event_time: sold_at, lookups: {customer_sk: {dimension: dim_customer, copy: [street, city]}}}
`

const (
	joinedVersions = "select customer_id, street, city, day(valid_from) from dim_customer where customer_sk > 0 order by 1, 4"
	placedSales    = "select sale_id, street, city from fact_sale order by 1"
)

// feed writes a file of one of the addressSources.
func (p *project) feed(source, file string, rows ...string) *project {
	header := map[string]string{
		"customer": "customer_id,name,address_id,changed_at", "address": "address_id,street,city_id,changed_at",
		"city": "city_id,name", "sale": "sale_id,customer_id,address_id,sold_at",
	}[source]
	return p.deliver(source+"/"+file+".csv", append([]string{header}, rows...)...)
}

func (p *project) expectWaiting(table, count string) {
	p.t.Helper()
	p.expect("select coalesce(sum(amount), 0)::int from metrics where run = (select max(run) from runs) and figure = 'waiting_rows' and table_name = '"+table+"'", count)
}

func TestAChangeOnEitherSideOfAJoinOpensAVersion(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, joinedCustomers)
		p.feed("customer", "a", "1,Ann,10,2026-01-02", "2,Bo,,2026-01-02").feed("sale", "a", "1,1,,2026-01-03", "2,1,,2026-01-12", "3,1,,2026-01-25").apply()
		p.expect(joinedVersions, "1,,,2", "2,,,2")
		p.expectWaiting("dim_customer", "1")

		p.feed("address", "a", "10,Elm,100,2026-01-05", "11,Oak,101,2026-01-01").feed("city", "a", "100,Pune", "101,Kochi").feed("customer", "b", "1,Ann,11,2026-01-20").apply()
		p.expect(joinedVersions, "1,Elm,Pune,2", "1,Oak,Kochi,20", "2,,,2")
		p.expectWaiting("dim_customer", "0")

		p.feed("address", "late", "10,Ash,101,2026-01-10", "10,Fir,100,2026-01-22").feed("city", "b", "101,Cochin").apply()
		p.expect(joinedVersions, "1,Elm,Pune,2", "1,Ash,Cochin,10", "1,Oak,Cochin,20", "2,,,2")
		p.expect(placedSales, "1,Elm,Pune", "2,Ash,Cochin", "3,Oak,Cochin")

		p.feed("address", "deleted", "11,gone,,2026-01-24").apply()
		p.expect(placedSales, "1,Elm,Pune", "2,Ash,Cochin", "3,,")
		p.expectWaiting("dim_customer", "1")
		p.run("status").says("waiting")

		p.unload("address/late.csv", "address/deleted.csv")
		p.expect(joinedVersions, "1,Elm,Pune,2", "1,Oak,Cochin,20", "2,,,2")
		p.expect(placedSales, "1,Elm,Pune", "2,Elm,Pune", "3,Oak,Cochin")
		p.run("check", "--full")
		if _, sent := p.record("apply", "--now", "2026-06-20"); e.name == embedded().name {
			p.same("the writes of a run with nothing new", lastingWrites(sent), nil)
		}
	})
}

func TestJoinedColumnsKeepEveryKindOfHistory(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), addressSources+`
x-joined: &joined {address: , city: {key: address.city_id}}
dimensions:
  dim_mixed:
    source: customer
    key: customer_id
    scd: 7
    effective_at: changed_at
    joins: *joined
    columns:
      name: {type: string, sql: upper(name)}
      label: {type: string, sql: name || ' of ' || city.name}
      first_street: {from: address.street, scd: 0}
      last_street: {from: address.street, scd: 1}
      current_label: {current: label}
  dim_latest:
    {source: customer, key: customer_id, scd: 3, effective_at: changed_at, joins: *joined, columns: {street: {from: address.street}, was: {previous: street}}}
  dim_ranked: {source: customer, key: customer_id, sequence: changed_at, joins: *joined, columns: {street: {from: address.street}}}
  dim_clocked: {source: customer, key: customer_id, scd: 2, joins: *joined, columns: {street: {from: address.street}}}
`)
	p.feed("customer", "a", "1,Ann,10,2026-01-02").feed("address", "a", "10,Elm,100,2026-01-01").feed("city", "a", "100,Pune", "101,Kochi").apply()
	p.feed("address", "b", "10,Oak,100,2026-01-05", "10,Ash,101,2026-06-02").apply()
	p.expect("select name, label, first_street, last_street, current_label, valid_from::date, mixed_dk from dim_mixed where mixed_sk > 0 order by valid_from",
		"ANN,Ann of Pune,Elm,Ash,Ann of Kochi,2026-01-02,1", "ANN,Ann of Kochi,Elm,Ash,Ann of Kochi,2026-06-02,1")
	p.expect("select street, was from dim_latest where latest_sk > 0", "Ash,Oak")
	p.expect("select street from dim_ranked where ranked_sk > 0", "Ash")
	p.expect("select street, valid_from::date from dim_clocked where clocked_sk > 0 order by 2", "Oak,2026-06-01", "Ash,2026-06-02")

	p.edit("name || ' of '", "name || ' in '").apply().omits("reload")
	p.expect("select label from dim_mixed where mixed_sk > 0 order by valid_from", "Ann in Pune", "Ann in Kochi")
	p.run("check", "--full")
}

const shippedSales = addressSources + `
facts:
  fact_sale:
    source: sale
    grain: [sale_id]
    event_time: sold_at
    joins: {address: , city: {key: address.city_id}}
    columns: {street: {from: address.street}, city: {from: city.name}}
  fact_timeless: {source: sale, grain: [sale_id], joins: {address: {missing: wait}}, columns: {street: {from: address.street}}}
`

func TestAFactIsJoinedAsOfItsEventTime(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, shippedSales)
		const timeless = "select sale_id, street from fact_timeless order by 1"
		p.feed("sale", "a", "1,,10,2026-01-03", "2,,10,2026-01-12", "3,,,2026-01-12", "4,,10,").deliver("address/broken.csv", "no,such,header").applyExits(cli.ExitFault)
		p.expect(placedSales, "1,,", "2,,", "3,,", "4,,")
		p.expect(timeless, "3,")
		p.expectWaiting("fact_timeless", "3")

		p.feed("address", "broken", "10,Elm,100,2026-01-05").feed("city", "a", "100,Pune").apply()
		p.expect(placedSales, "1,Elm,Pune", "2,Elm,Pune", "3,,", "4,Elm,Pune")
		p.expectWaiting("fact_timeless", "0")

		p.feed("address", "b", "10,Oak,100,2026-01-10").apply()
		p.expect(placedSales, "1,Elm,Pune", "2,Oak,Pune", "3,,", "4,Oak,Pune")
		p.expect(timeless, "1,Oak", "2,Oak", "3,", "4,Oak")
		// The sale from before the change is not even read.
		p.expect("select amount::int from metrics where run = 3 and table_name = 'fact_sale' and figure = 'rows'", "2")

		p.feed("address", "c", "10,gone,,2026-01-11").apply()
		p.expect(placedSales, "1,Elm,Pune", "2,,", "3,,", "4,,")
		p.expect(timeless, "3,")
		p.run("check", "--full")
	})
}

const linesWithHeaders = `
sources:
  orders: {path: orders, key: order_id, columns: {order_id: int, day: date, buyer: string, parent_id: int}}
  lines: {path: lines, columns: {order_id: int, n: int, amount: int}}
  rates: {path: rates, key: buyer, effective_at: since, columns: {buyer: string, since: date, rate: int}}
dimensions:
  dim_date: {calendar: {from: 2026-01-01, to: 2026-01-31}}
  dim_buyer: {source: orders, junk: true, key: buyer, reserved_members: {Internal: -2}}
facts:
  fact_line:
    source: lines
    grain: [order_id, n]
    replace_by: order_id
    event_time: due
    deleted_when: orders.buyer = 'cancelled'
    joins: {orders: {missing: wait}, rates: {key: orders.buyer}}
    columns:
      due: {type: date, sql: {default: orders.day + n, snowflake: "dateadd(day, n, orders.day)"}}
      amount: {type: int, sql: abs(amount), check: amount <= rates.rate * 100}
      signed: {type: int, sql: amount * rates.rate}
    lookups:
      date_sk: {dimension: dim_date, key: orders.day}
      buyer_sk: {dimension: dim_buyer, key: orders.buyer, reserved: {Internal: orders.parent_id is not null}}
`

func TestJoinedColumnsServeWhereverASourcesDo(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, linesWithHeaders)
		const lines = "select order_id, n, amount, signed, date_sk, b.buyer from fact_line join dim_buyer b using (buyer_sk) order by 1, 2"
		p.lines("a", "1,1,-10", "1,2,20", "2,1,30", "3,1,40").orders("a", "1,2026-01-04,al,", "2,2026-01-09,al,1")
		p.deliver("rates/a.csv", "buyer,since,rate", "al,2026-01-01,2", "al,2026-01-06,3").apply()
		p.expect(lines, "1,1,10,-20,20260104,al", "1,2,20,60,20260104,al", "2,1,30,90,20260109,INTERNAL")

		p.lines("b", "1,2,21").orders("b", "2,2026-01-09,cancelled,", "3,2026-01-02,bo,").apply()
		p.expect(lines, "1,2,21,63,20260104,al", "3,1,40,,20260102,bo")
		p.run("check", "--full")

		p.lines("c", "1,2,301").applyExits(cli.ExitFault).says("order_id = 1, n = 2, once joined: column amount", "breaks the check")
		p.lines("d", "1,2,300").apply()
		p.lines("e", "1,1,1", "1,2,many").applyExits(cli.ExitFault).says("lines/e.csv:3: column amount")
	})
}

func TestBadRowsOfAJoinedDimension(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, joinedCustomers).edit("{from: address.street}", "{from: address.street, check: street <> 'Bad'}\n      name: {required: true}")
		p.feed("customer", "a", "1,Ann,10,2026-01-02", "2,,10,2026-01-02").feed("address", "a", "10,Elm,100,2026-01-01", "11,Oak,x,2026-01-01")
		p.applyExits(cli.ExitFault).says("customer/a.csv:3: column name is empty", "address/a.csv:3: column city_id")
		p.feed("customer", "a", "1,Ann,10,2026-01-02").feed("address", "a", "10,Elm,100,2026-01-01").apply()

		p.feed("address", "b", "10,Bad,100,2026-01-05", "10,Oak,100,2026-01-09").feed("sale", "a", "1,1,,2026-01-10")
		p.applyExits(cli.ExitFault).says(`customer_id = 1, as of 2026-01-05 00:00:00, once joined: column street: "Bad" breaks the check`)
		p.expect(placedSales, "1,Elm,")

		p.edit("{path: customer,", "{path: customer, bad_rows: quarantine,").apply().says("set aside")
		p.feed("city", "a", "100,Pune").apply()
		p.expect(joinedVersions, "1,Elm,Pune,2", "1,Oak,Pune,9")
		p.expect("select table_name, reason like 'customer_id = 1, as of 2026-01-05%' from quarantine", "dim_customer,true")
	})
}

func TestAJoinedSourceAlsoFeedsQueriesAndTables(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, joinedCustomers).edit("dimensions:", `  streets: {query: "select address_id, street from address", columns: {address_id: int, street: string}}
dimensions:
  dim_address: {source: address, key: address_id, scd: 2, effective_at: changed_at, deleted_when: street = 'gone', columns: {street: }}`).
			edit("facts:", "facts:\n  fact_street: {source: streets, grain: address_id, columns: {street: }}")
		p.feed("customer", "a", "1,Ann,10,2026-01-02").feed("address", "a", "10,Oak,,2026-01-09", "11,Ash,,2026-01-01").apply()
		p.feed("address", "b", "10,Elm,,2026-01-01", "11,gone,,2026-01-02").apply()
		p.expect("select address_id, street from fact_street", "10,Oak")
		p.expect("select street from dim_address where address_sk > 0 order by address_id, valid_from", "Elm", "Oak", "Ash")
		p.expect(joinedVersions, "1,Elm,,2", "1,Oak,,9")
	})
}

func TestAThresholdOfAJoinedTableJudgesWhatItsSourcesDelete(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), addressSources+`
facts:
  fact_sale: {source: sale, grain: sale_id, joins: {address: , city: {key: address.city_id}}, columns: {city: {from: city.name}}}
`).edit("{path: city,", "{path: city, vanished_rows: delete,")
	var cities []string
	for id := range 20 {
		cities = append(cities, fmt.Sprint(id, ",Pune"))
	}
	p.feed("sale", "a", "1,,10,").feed("address", "a", "10,Elm,5,2026-01-01").feed("city", "a", cities...).apply()
	p.feed("city", "a", cities[0]).applyExits(cli.ExitFault).says("threshold on deleted_pct")
	p.expect("select city from fact_sale", "Pune")
	p.edit("grain: sale_id,", "grain: sale_id, thresholds: [{when: deleted_pct > 99}],").apply()
	p.expect("select sale_id, city from fact_sale", "1,")
}
