package e2e

import (
	"fmt"
	"strings"
	"testing"
)

const eventfulModel = `
sources:
  items: {path: items, columns: {item: string, color: string, at: timestamp, op: string, seq: int}}
  stores: {path: stores, columns: {store: string, city: string, at: date}}
  sales: {path: sales, bad_rows: quarantine, columns: {sale: int, item: string, store: string, at: timestamp, op: string}}
dimensions:
  dim_item: {source: items, key: [item], scd: 2, effective_at: at, columns: {color: }}
  dim_store: {source: stores, key: [store], scd: 2, feed: snapshots, snapshot_at: at, columns: {city: }}
facts:
  fact_sale:
    source: sales
    grain: [sale]
    event_time: at
    deleted_when: op = 'D'
    lookups:
      item_sk: {dimension: dim_item, copy: [color], missing: infer}
      store_sk: {dimension: dim_store, copy: [city], late_flag: is_late, give_up_after: 1d}
      strict_sk: {dimension: dim_item, missing: reject, outside_history: unknown}`

// eventfulRun sets up a run that merges and splits versions, fills and makes
// placeholders, corrects, deletes, holds, quarantines, repairs and gives up.
func eventfulRun(t *testing.T, e testEngine) *project {
	p := newProject(t, e, eventfulModel)
	const sales = "sale,item,store,at,op"
	p.items("a", "red@1", "blue@3").deliver("stores/a.csv", "store,city,at", "N,Oslo,2026-01-01", "N,Oslo,2026-01-05")
	p.deliver("sales/a.csv", sales, "1,A,N,2026-01-04,", "2,B,S,2026-01-02,", "3,A,X,2026-01-06,", "4,A,N,2026-01-02,", "5,A,Y,2026-01-02,").apply()
	p.items("b", "red@3", "green@6", "B=pink@3").deliver("stores/b.csv", "store,city,at", "N,Bern,2026-01-03", "S,Rome,2026-01-03")
	return p.deliver("sales/b.csv", sales, "4,,,,D", "5,C,Z,2026-01-07,", "6,B,S,2026-01-09,", "x,,,,", "7,A,Z,2026-01-01,")
}

// everything lists the rows of every table that a run writes, but for the records of runs.
func (p *project) everything() []string {
	parts := []string{
		"select concat('delivery', table_name, delivery, path, fingerprint) from deliveries",
		"select concat('alert', message) from alerts where message like 'gave up%'",
		"select concat('leftover', table_name) from information_schema.tables where contains(table_name, '__work_')",
	}
	for table := range strings.FieldsSeq(`dim_item dim_item__log dim_item__changes dim_store dim_store__log dim_store__snapshots dim_store__changes
		fact_sale fact_sale__pending fact_sale__given_up fact_sale__held fact_sale__tombstones quarantine intents`) {
		parts = append(parts, fmt.Sprintf("select '%s' || t::varchar from %[1]s t", table))
	}
	return p.rows(strings.Join(parts, " union all ") + " order by 1")
}
