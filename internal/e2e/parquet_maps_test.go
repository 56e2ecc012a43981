package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestADottedNameReadsAnEntryOfAParquetMap(t *testing.T) {
	t.Parallel()
	p := newProject(t, embedded(), `
sources:
  s:
    path: in
    format: parquet
    explode: lines
    columns:
      id: int
      city: {type: string, from: tags.home_city}
      quoted: {type: string, from: "tags.o'clock.x"}
      price: {type: "decimal(9,2)", from: prices.7.net}
      size: {type: int, from: lines.traits.size}
facts: {f: {source: s, grain: [id], columns: {city: , quoted: , price: , size: }}}`)
	p.parquet("in/a.parquet", `FROM (VALUES
		(1, MAP {'Home City': 'Pune', 'o''clock.x': 'a', 'other': 'b'}, MAP {7: {net: 1.25}}, [{traits: MAP {'size': 3}}]),
		(2, MAP {}, NULL, [{traits: MAP {'colour': 1}}])) AS v (id, tags, prices, lines)`)
	p.parquet("in/empty.parquet", "SELECT 3 AS id, NULL::MAP(TEXT, TEXT) AS tags, MAP {7: {net: 2.00}} AS prices, [{traits: MAP {'size': 4}}] AS lines")
	p.apply().omits("ignored")
	p.expect("select id, city, quoted, price, size from f order by 1", "1,Pune,a,1.25,3", "2,,,,", "3,,,2.00,4")

	p.parquet("in/b.parquet", "SELECT 4 AS id, MAP {'town': 'Goa', 'o''clock.x': 'c'} AS tags, MAP {7: {net: 2.00}} AS prices, [{traits: MAP {'size': 5}}] AS lines")
	p.applyExits(cli.ExitFault).says("in/b.parquet: column tags.home_city is missing", "`optional: true`")
	p.edit("from: tags.home_city", "from: tags.home_city, optional: true").apply()
	p.expect("select city, quoted from f where id = 4", ",c")
}
