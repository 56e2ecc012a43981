package e2e

import (
	"testing"

	"golang.org/x/tools/txtar"

	"starloom/cmd/starloom/cli"
)

const historyOverAQuery = `
sources:
  buyers: {path: buyers, key: [buyer], sequence: at, columns: {buyer: string, town: string, at: date}}
  tiers: {path: tiers, key: [buyer], columns: {buyer: string, tier: string}}
  rated:
    query: select b.*, tier from buyers b join tiers using (buyer) where town <> 'nowhere'
    columns: {buyer: string, town: string, at: date, tier: string}
dimensions:
  dim_buyer: {source: rated, key: [buyer], scd: 2, effective_at: at, columns: {town: , tier: }}
`

const buyerVersions = "select buyer, town, tier, month(valid_from) from dim_buyer where buyer_sk > 0 order by buyer, valid_from"

func (p *project) buyers(file string, rows ...string) *project {
	return p.deliver("buyers/"+file+".csv", append([]string{"buyer,town,at"}, rows...)...)
}

func TestHistoryOverOnlyTheLatestRowsIsRefused(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), "")
	const nested = "select * from (select b.*, tier from buyers b join tiers using (buyer))"
	for _, edit := range [][2]string{
		{"scd: 2", "scd: 2"},
		{"scd: 2", "scd: 0"},
		{"scd: 2, effective_at: at, columns: {", "effective_at: at, columns: {before: {previous: town}, "},
		{"select b.*, tier from buyers b join tiers using (buyer)", nested},
	} {
		p.model(historyOverAQuery).edit(edit[0], edit[1]).exits(cli.ExitFault, "validate").says("dim_buyer keeps history", "`source: buyers` and `joins: {tiers: }`")
		p.edit("key: [buyer], sequence: at", "key: [buyer, at]").run("validate")
	}
	p.model(historyOverAQuery).edit("scd: 2", "scd: 1").run("validate")
	p.model(historyOverAQuery).edit("effective_at: at, ", "").run("validate")
}

func TestHistoryOverAQueryIsTheSameInAnyOrder(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		for _, isApart := range []bool{false, true} {
			p := newProject(t, e, historyOverAQuery).edit("key: [buyer], sequence: at", "key: [buyer, at]")
			for _, deliver := range []func(){
				func() {
					p.buyers("a", "al,Graz,2026-03-01", "bo,Oslo,2026-01-01").deliver("tiers/a.csv", "buyer,tier", "al,gold", "bo,tin")
				},
				func() { p.buyers("b", "al,Bern,2026-01-01") },
			} {
				if deliver(); isApart {
					p.apply()
				}
			}
			p.apply()
			p.expect(buyerVersions, "al,Bern,gold,1", "al,Graz,gold,3", "bo,Oslo,tin,1")
			p.buyers("c", "al,nowhere,2026-03-01").apply()
			p.expect(buyerVersions, "al,Bern,gold,1", "bo,Oslo,tin,1")
		}
	})
}

func derivedInFormat2(t *testing.T) *project {
	p := newProject(t, embedded(), "")
	stored, err := txtar.ParseFile("testdata/formats/2_derived.txtar")
	p.must(err)
	for _, file := range stored.Files {
		p.write(file.Name, string(file.Data))
	}
	p.sql(p.read("warehouse.sql"))
	return p
}

func TestAnUpgradeMendsDerivedTablesAndDropsNoHistory(t *testing.T) {
	t.Parallel()
	const latest = "select buyer, town, month(valid_from) from dim_latest where latest_sk > 0 order by buyer, valid_from"
	p := derivedInFormat2(t)
	p.expect("select count(*) from fact_move", "3")
	p.runs = 2
	p.apply()
	p.expect("select buyer, town from fact_move order by 1, 2", "al,Bern", "al,Graz")
	p.expect(buyerVersions, "al,Bern,gold,1", "al,Graz,gold,3")
	// Its query gives only each buyer's last town, so nothing but the log knows of Bern.
	p.expect(latest, "al,Bern,1", "al,Graz,3", "bo,nowhere,1")
	p.run("check", "--full")

	p.buyers("c", "al,Rome,2026-03-01").apply()
	p.expect(latest, "al,Bern,1", "al,Rome,3", "bo,nowhere,1")
}

func TestUnloadBeneathAQueryThatAlsoReadsOutside(t *testing.T) {
	withAndWithoutTransactions(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  towns: {path: towns, key: [id], columns: {id: int, name: string, seen: date}}
  mixed: {query: "select id, name, seen from towns where seen <= current_date", columns: {id: int, name: string, seen: date}}
dimensions: {dim_town: {source: mixed, key: [id], columns: {name: }}}`)
		p.deliver("towns/a.csv", "id,name,seen", "1,Pune,2020-01-01").apply()
		p.deliver("towns/b.csv", "id,name,seen", "1,Goa,2020-01-02", "2,Agra,2020-01-02").apply()
		p.unload("towns/b.csv")
		p.expect("select id, name from dim_town where town_sk > 0", "1,Pune")

		p.edit("key: [id], columns: {name: }", "key: [id], scd: 2, effective_at: seen, columns: {name: }").migrate().apply("--keep-old-rows")
		p.exits(cli.ExitFault, "unload", "--yes", "towns/a.csv").says("cannot tell which part came from this file")
	})
}
