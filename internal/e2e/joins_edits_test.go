package e2e

import (
	"os"
	"testing"

	"starloom/cmd/starloom/cli"
)

const unjoinedSales = `
sources:
  city: {path: city, key: city_id, columns: {city_id: int, name: string}}
  sale: {path: sale, columns: {sale_id: int, city_id: int, amount: int, seq: int}}
dimensions:
  dim_city: {source: city, key: city_id}
facts:
  fact_named: {source: city, grain: city_id, joins: {same: {source: city}}}
  fact_sale:
    source: sale
    grain: sale_id
    sequence: seq
    deleted_when: amount = 0
    lookups: {city_sk: {dimension: dim_city}}
    columns: {amount: }
`

func TestAFactGainsAndLosesJoinsWithoutItsFiles(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		const plain, joined = "columns: {amount: }", "columns: {amount: , name: {from: city.name}}\n    joins: {city: {missing: wait}}"
		p := newProject(t, e, unjoinedSales)
		sell := func(file string, rows ...string) *project {
			return p.deliver("sale/"+file+".csv", append([]string{"sale_id,city_id,amount,seq"}, rows...)...)
		}
		sell("a", "1,100,10,1", "2,101,20,1", "3,100,30,1")
		sell("b", "1,100,11,2", "3,100,0,2")
		sell("wrong", "9,100,90,1").feed("city", "a", "100,Pune").apply()
		p.unload("sale/wrong.csv")
		p.must(os.Remove(p.path("sale/a.csv")))

		p.edit(plain, joined).apply().omits("older logic")
		p.expect("select sale_id, amount, name, city_sk from fact_sale order by 1", "1,11,Pune,1")
		p.expectWaiting("fact_sale", "1")
		sell("c", "3,100,31,1", "4,100,40,1").apply()
		p.expect("select sale_id, amount from fact_sale order by 1", "1,11", "4,40")

		p.edit(joined, plain).run("migrate", "new", "--allow-destructive")
		sell("d", "5,100,50,1").apply()
		p.expect("select sale_id, amount, city_sk from fact_sale order by 1", "1,11,1", "2,20,-1", "4,40,1", "5,50,1")
		p.unload("sale/b.csv")
		p.expect("select sale_id, amount from fact_sale order by 1", "1,10", "2,20", "3,31", "4,40", "5,50")
		p.run("check", "--full")
	})
}

func TestADimensionGainsJoinsAndKeepsItsHistory(t *testing.T) {
	t.Parallel()
	const joins = "    joins:\n      address:\n      city: {key: [address.city_id]}\n    columns:\n      street: {from: address.street}\n      city: {from: city.name}\n"
	p := newProject(t, embedded(), joinedCustomers).edit(", copy: [street, city]", "")
	// Something must go on joining the two sources, or they could have no `key`.
	p.edit("facts:", "facts:\n  fact_place: {source: city, grain: city_id, joins: {city: , address: {key: city_id}}}").edit(joins, "    columns:\n      name:\n")
	p.feed("customer", "a", "1,Ann,10,2026-01-02", "1,Anna,10,2026-01-09").feed("address", "a", "10,Elm,100,2026-01-01", "10,Oak,100,2026-01-05").apply()

	// The log lacks the join's key until the files are read again, and says so.
	p.edit("    columns:\n      name:\n", joins+"      name:\n").apply().says("address_id", "--reload")
	const versions = "select customer_sk, name, street, day(valid_from) from dim_customer where customer_sk > 0 order by 4"
	p.expect(versions, "1,Ann,,2", "2,Anna,,9")
	p.apply("--reload", "--yes", "--select", "dim_customer")
	p.expect(versions, "1,Ann,Elm,2", "3,Ann,Oak,5", "2,Anna,Oak,9")

	p.edit(joins, "    columns:\n").run("migrate", "new", "--allow-destructive")
	p.apply()
	p.expect("select customer_sk, name from dim_customer where customer_sk > 0 order by 1", "1,Ann", "2,Anna")
	p.run("check", "--full")
}

func TestAMiniDimensionOfJoinedColumns(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, addressSources+`
dimensions:
  dim_profile:
    source: customer
    scd: 4
    describes: customer_id
    effective_at: changed_at
    joins: {address: , city: {key: address.city_id}}
    key: [initial, city]
    columns: {initial: {type: string, sql: "substring(name, 1, 1)"}, city: {from: city.name}}
facts:
  fact_sale: {source: sale, grain: sale_id, event_time: sold_at, lookups: {profile_sk: {dimension: dim_profile}}}
`)
		const profiles = "select sale_id, initial, city from fact_sale join dim_profile using (profile_sk) order by 1"
		p.feed("customer", "a", "1,Ann,10,2026-01-02").feed("address", "a", "10,Elm,100,2026-01-01").feed("city", "a", "100,Pune", "101,Kochi")
		p.feed("sale", "a", "1,1,,2026-01-03", "2,1,,2026-01-12").apply()
		p.feed("address", "b", "10,Oak,101,2026-01-10").apply()
		p.expect(profiles, "1,A,Pune", "2,A,Kochi")
		p.unload("address/b.csv")
		p.expect(profiles, "1,A,Pune", "2,A,Pune")
		p.expect("select city from dim_profile where profile_sk > 0", "Pune")
		p.run("check", "--full")
	})
}

func TestTablesMoveFromAQueryToJoins(t *testing.T) {
	t.Parallel()
	const sources = `
sources:
  city: {path: city, key: city_id, columns: {city_id: int, name: string}}
  address: {path: address, key: address_id, columns: {address_id: int, street: string, city_id: int, changed_at: date}}
`
	p := newProject(t, embedded(), sources+`  placed: {query: "select address_id, changed_at, name from address join city using (city_id)", columns: {address_id: int, changed_at: date, name: string}}
dimensions: {dim_address: {source: placed, key: address_id, effective_at: changed_at, columns: {name: }}}
facts: {fact_address: {source: placed, grain: address_id, columns: {name: }}}
`)
	const names = "select address_sk, d.name, f.name from dim_address d join fact_address f using (address_id) order by 1"
	p.feed("city", "a", "100,Pune").feed("address", "a", "10,Elm,100,2026-01-01").feed("address", "b", "11,Oak,100,2026-01-01").apply()
	p.must(os.Remove(p.path("address/b.csv")))
	p.model(sources+`
dimensions: {dim_address: {source: address, key: address_id, effective_at: changed_at, joins: {city: }, columns: {name: {from: city.name}}}}
facts: {fact_address: {source: address, grain: address_id, joins: {city: }, columns: {name: {from: city.name}}}}
`).exits(cli.ExitFault, "migrate", "new").says("drop dim_address__log.name")
	p.run("migrate", "new", "--allow-destructive")
	p.apply().says("older logic")
	p.expect(names, "1,Pune,Pune", "2,,")
	p.applyExits(cli.ExitFault, "--reload", "--yes").says("rows for 1 key that the loaded files lack")

	p.feed("address", "b", "11,Oak,100,2026-01-01").apply()
	p.apply("--reload", "--yes")
	p.apply().omits("older logic")
	p.expect(names, "1,Pune,Pune", "2,Pune,Pune")
	p.run("check", "--full").omits("not compared")
}
