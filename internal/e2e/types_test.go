package e2e

import (
	"testing"
)

func TestTableColumnsAreConvertedExactly(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources:
  s:
    table: raw
    timezone: Asia/Kolkata
    bad_rows: quarantine
    columns: {id: int, amount: "decimal(6,2)", seen: timestamp, born: {type: date, format: "%d/%m/%Y"}, paid: boolean, code: string}
facts: {fact_row: {source: s, grain: [id], columns: {amount: , seen: , born: , paid: , code: int, half: {type: int, sql: id * 1.5}}}}`)
		p.sql("create table raw (id bigint, amount decimal(12,3), seen string, born string, paid string, code string)", `insert into raw values
			(1, 12.500, '2026-01-01 05:30:00', '31/12/1999', 'Yes', '007'), (3, null, '2026-01-01T14:00:00+04:00', null, '0', null),
			(9999999999, 1, null, null, null, null), (4, 12.505, null, null, null, null), (5, 10000, null, null, null, null),
			(6, 1, '02/03/2026', null, null, null), (7, 1, null, '1999-12-31', null, null), (8, 1, null, null, 'maybe', null), (9, 1, null, null, null, '1.4')`)
		p.apply().says("quarantine: 7")
		p.expect("select id, amount, seen, born, paid, code, half from fact_row order by 1", "1,12.50,2026-01-01 00:00:00,1999-12-31,true,7,2", "3,,2026-01-01 10:00:00,,false,,5")
	})
}

func TestTypesChangeUnderChecksAndClustering(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, `
sources: {s: {path: s, columns: {id: int, amount: "decimal(6,2)", sold: date}}}
facts: {fact_row: {source: s, grain: [id], cluster_by: [sold], columns: {amount: {check: amount > 0}, sold: }}}`)
		p.deliver("s/a.csv", "id,amount,sold", "1,1.25,2026-01-01", "2,,2026-01-01").apply()
		p.edit("decimal(6,2)", "decimal(9,3)").edit("sold: date", "sold: timestamp").edit("id: int", "id: bigint")
		p.deliver("s/b.csv", "id,amount,sold", "9999999999,1.125,2026-01-01 10:00").apply()
		p.expect("select id, amount, hour(sold) from fact_row order by 1", "1,1.250,0", "2,,0", "9999999999,1.125,10")
	})
}
