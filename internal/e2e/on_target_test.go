package e2e

import (
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

const provedModel = `
sources:
  items: {table: crm.items, columns: {item: string, color: string, at: timestamp}}
  sales: {path: sales, format: parquet, bad_rows: quarantine, columns: {sale: int, item: string, at: timestamp, Amount: "decimal(9,2)"}}
  totals: {query: "select color, sum(amount) as total from SCHEMA.fact_sale where color is not null group by color", columns: {color: string, total: "decimal(18,2)"}}
dimensions:
  dim_item: {source: items, key: [item], scd: 2, effective_at: at, columns: {color: }}
facts:
  fact_sale: {source: sales, grain: [sale], event_time: at, columns: {Amount: {check: Amount > 0}}, lookups: {item_sk: {dimension: dim_item, copy: [color]}}}
  fact_total: {source: totals, grain: [color], columns: {total: }}
`

const provedScenario = `
runs:
  - deliver:
      sales:
        - {sale: 1, item: A, at: 2026-01-05, Amount: 2.5}
        - {sale: 2, item: A, at: 2026-01-05, Amount: -1}
    expect:
      fact_sale: [{sale: 1, item_sk: pending}]
      fact_sale.quarantined: [{sale: 2}]
  - deliver:
      items: [{item: A, color: "it's red", at: "2026-01-01T02:00:00+02:00"}]
    expect:
      fact_sale: [{sale: 1, Amount: 2.5, item_sk: {item: A, valid_from: 2026-01-01}}]
      fact_total: [{color: "it's red", total: 2.5}]
`

func TestScenariosPlayOnTheTargetAndLeaveNothing(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, "sources: {s: {path: s, columns: {sale: int}}}\nfacts: {fact_sale: {source: s, grain: [sale]}}")
		p.deliver("s/a.csv", "sale", "7").apply()
		w := p.connect()
		p.must(w.Close())
		scratchSchemas := func() (found []string) {
			w := p.connect()
			defer w.Close()
			all, err := w.CatalogReader.Schemas(t.Context(), w.Conn, w.Catalog)
			p.must(err)
			for _, name := range all {
				if strings.HasPrefix(strings.ToLower(name), "starloom_test_") {
					found = append(found, name)
				}
			}
			return found
		}
		own := p.read("model/model.yaml")
		p.model(strings.Replace(provedModel, "SCHEMA", w.Schema, 1)).write("tests/late.yaml", provedScenario)
		p.run("test", "--on-target").says("1 of 1 scenario passed")

		p.edit("color is not null", "cast(color as int) > 0")
		p.exits(cli.ExitFault, "test", "--on-target").says("FAILED", "The engine refused:", "CREATE ")
		p.model(own)
		p.same("the scratch schemas", scratchSchemas(), nil)
		p.expect("select sale from fact_sale", "7")
	})
}
