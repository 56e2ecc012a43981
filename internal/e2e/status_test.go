package e2e

import (
	"os"
	"testing"
)

func TestStatus(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded())
	p.run("status").says("nothing has run yet")
	if _, err := os.Stat(p.path(".starloom")); err == nil {
		t.Fatal("status wrote to the project")
	}
	p.sales("a", "1=A@1", "2=B@1", "3=B@1", "4=C@1").apply()
	p.items("a", "C=red@1").apply()

	p.run("status", "--now", "2026-06-03").says("3 pending, 0 given up; the oldest has waited 2 days", "missing most: B (2), A (1)", "falling")
	p.run("status", "--now", "2026-06-03", "--format", "prometheus").says(
		"# TYPE starloom_pending_rows gauge\n"+`starloom_pending_rows{table="fact_sale",lookup="item_sk",project="test",target="dev"} 3`+"\n",
		`starloom_last_run_reconciled_rows{table="fact_sale",project="test",target="dev"} 1`+"\n",
		`starloom_oldest_pending_seconds{table="fact_sale",lookup="item_sk",project="test",target="dev"} 172800`+"\n")
	p.write("status.json", p.run("status", "--format", "json").stdout)
	p.expect(`select f.name, f.rows, f.lookups[1].name, f.lookups[1].pending, f.lookups[1].given_up, f.trend[1].figures.late_pct
		from (select facts[1] as f from 'status.json')`, "fact_sale,4,item_sk,3,0,100")
}
