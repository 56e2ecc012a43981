package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/ddl"
	"starloom/internal/sqlparse"
)

const personalModel = `
sources:
  people: {path: people, bad_rows: quarantine, columns: {person: string, name: {type: string, tags: [pii]}, city: string, at: date}}
  stores: {path: stores, columns: {store: string, person: string}}
  orders: {path: orders, key: [cart], columns: {cart: int, person: string, store: string, address: string, at: date}}
  lines: {path: lines, key: [cart, line], columns: {cart: int, line: int, amount: int}}
  sales:
    query: select l.cart, l.line, l.amount, o.person, o.store, o.address, o."at" from lines l join orders o on o.cart = l.cart
    columns: {cart: int, line: int, amount: int, person: string, store: string, address: string, at: date}
dimensions:
  dim_person:
    {source: people, key: [person], scd: 2, effective_at: at,
     columns: {name: {required: true}, city: , former: {previous: name}, label: {type: string, sql: "name || '!'"}}}
  dim_store: {source: stores, key: [store], lookups: {person_sk: {dimension: dim_person, copy: {manager: name}}}}
facts:
  fact_sale:
    source: sales
    grain: [cart, line]
    event_time: at
    mirror: mirrored
    columns: {amount: , address: {tags: [pii], required: true}}
    lookups:
      person_sk: {dimension: dim_person, copy: [name, city]}
      store_sk: {dimension: dim_store, copy: [manager]}`

// holding names the tables, and the mirror, in which some text is found.
func (p *project) holding(text string) []string {
	p.t.Helper()
	model, _, err := sqlparse.Load(p.dir, "")
	p.must(err)
	var searches []string
	for _, table := range append(ddl.Tables(model), ddl.Ledgers()...) {
		searches = append(searches, "select '"+table.Name+"' from "+table.Name+" t where contains(t::varchar, '"+text+"')")
	}
	if files, _ := filepath.Glob(p.path("mirrored/*/*/*/*.parquet")); len(files) > 0 {
		searches = append(searches, "select 'the mirror' from read_parquet('"+p.path("mirrored/**/*.parquet")+"') t where contains(t::varchar, '"+text+"')")
	}
	return p.rows("select distinct * from (" + strings.Join(searches, " union all ") + ") order by 1")
}

func TestErase(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		const people, orders, lines = "person,name,city,at", "cart,person,store,address,at", "cart,line,amount"
		p := newProject(t, e, personalModel)
		holders := []string{"dim_person", "dim_person__log", "dim_store", "fact_sale", "kept_orders", "quarantine", "the mirror"}
		if e.isRemote() {
			holders = holders[:6]
			p.edit("    mirror: mirrored\n", "").edit(`o."at"`, "o.at")
		}
		p.deliver("people/a.csv", people, "P,secret one,Oslo,2026-01-01", "P,secret two,Bern,2026-01-05", "P,secret three,Rome,never", "PQ,other,Graz,2026-01-01", "PQ,other,Graz,never")
		p.deliver("stores/a.csv", "store,person", "S,P").deliver("lines/a.csv", lines, "1,1,10", "2,1,20", "3,1,40")
		p.deliver("orders/a.csv", orders, "1,P,X,secret road,2026-01-02", "2,PQ,S,other road,2026-01-02", "3,P,S,secret road,2026-01-06").apply()
		p.same("what holds the values", p.holding("secret"), holders)
		const keysAndTotals = "select cart, person_sk, city, amount from fact_sale order by 1"
		before, others := p.rows(keysAndTotals), p.holding("other")

		p.exits(cli.ExitUsage, "erase", "dim_person", "--key", "P").says("dim_person: blank name, label in 2 rows", "no data was changed")
		p.exits(cli.ExitUsage, "erase", "dim_person", "--yes").says("one --key for each of: person")
		p.run("erase", "dim_person", "--key", "person=P", "--yes")
		p.same("what holds the values", p.holding("secret"), nil)
		p.same("what holds another's values", p.holding("other"), others)
		p.expect(keysAndTotals, before...)
		p.run("check")

		p.deliver("people/b.csv", people, "P,secret four,Linz,2026-01-09", "P,secret five,Linz,never").deliver("lines/b.csv", lines, "1,2,80", "4,1,160")
		p.deliver("orders/b.csv", orders, "4,P,X,secret lane,2026-01-10").apply()
		p.apply("--reload", "--yes")
		p.same("what holds the values", p.holding("secret"), nil)
		p.expect("select sum(amount), count(distinct city) from fact_sale where person = 'P'", "290,3")
		p.run("check")
	})
}
