package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestQueryOnlyReads(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.sales("a", "1=A@1").apply()
	for _, sql := range []string{"delete from fact_sale", "select 1; delete from fact_sale", "copy fact_sale to 'out.csv'"} {
		p.exits(cli.ExitFault, "query", sql)
	}
	p.expect("select sale, color, 'a,\"b' from fact_sale;", `1,,"a,""b"`)
	p.run("query", "--format", "json", "select 12345678901234567.89 as n, color, true as b from fact_sale").says(`{"n": 12345678901234567.89, "color": null, "b": true}`)
}
