package e2e

import (
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestFreshness(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{sales: "freshness: {warn_after: 1d, fail_after: 2d}"}.open(t, e).write("model/more.yaml", `
sources: {totals: {query: select count(*) as n from dim_item, freshness: {warn_after: 36h}, columns: {n: bigint}}}
facts: {fact_count: {source: totals, grain: [n]}}`)
		p.items("a", "red@1").sales("a", "1=A@1").apply()
		p.apply().omits("nothing new")
		p.sales("same", "1=A@1").apply().says("warning: source sales has brought nothing new for more than 1d, since 2026-06-01", "source totals")
		p.run("status", "--now", "2026-06-03").says("source sales: stale")
		p.items("b", "blue@2").applyExits(cli.ExitFault).says("more than 2d").omits("source totals")
		p.history("A red 1-2", "A blue 2-")
		p.exits(cli.ExitFault, "status", "--now", "2026-06-04", "--format", "json").says(`"state": "fail"`)
		p.run("status", "--now", "2026-06-04", "--format", "prometheus").says(`starloom_source_silent_seconds{source="sales",project="test",target="dev"} 259200`)
		p.expect("select severity from alerts where contains(message, 'source sales') order by run", "warning", "error")
		p.sales("b", "2=A@1").apply().omits("source sales")
	})
}
