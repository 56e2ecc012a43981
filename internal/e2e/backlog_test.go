package e2e

import (
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestBacklogLoadsInBatches(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := newProject(t, e, datedByName).write("model/sales.yaml", `
sources: {sales: {path: sales, columns: {sale: int, item: string, at: date}}}
facts: {fact_sale: {source: sales, grain: [sale], event_time: at, lookups: {item_sk: {dimension: dim_item, missing: fail}}}}`)
		p.limit("batch_files: 1")
		// Either part alone would trip the mass-delete guard.
		everyone := population(40)
		p.deliver("items/2026-01-01.csv", everyone...).deliver("items/east/2026-01-02.csv", everyone[:16]...)
		p.deliver("items/west/2026-01-02.csv", append([]string{"item,color", "new,red"}, everyone[16:]...)...)
		p.deliver("sales/a.csv", "sale,item,at", "1,new,2026-01-02").deliver("sales/b.csv", "sale,item,at", "2,I1,2026-01-02")
		p.deliver("sales/c.csv", "sale,item,at", "2,I1,2026-01-02").apply().says("run 3: ok")
		p.expect("select run, path from deliveries where not skipped order by all",
			"1,2026-01-01.csv", "2,a.csv", "2,east/2026-01-02.csv", "2,west/2026-01-02.csv", "3,b.csv")
		p.expect("select count(*), count(*) filter (is_current) from dim_item where item_sk > 0", "41,41")
	})
}

func TestBrokenBacklogDoesNotHoldFactsBack(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).limit("batch_size: 1B")
	p.items("a", "red@1").items("b", "B=red@soon").items("c", "C=red@1").sales("a", "1=A@2").sales("b", "2=C@2")
	p.applyExits(cli.ExitFault).says("items/b.csv:2")
	p.links("1 red", "2 ?")
}

// limit adds a setting to the project's target.
func (p *project) limit(setting string) *project {
	settings := p.read("starloom.yaml")
	if !p.isRemote() && !strings.Contains(settings, "dev: {") {
		settings += "targets:\n  dev: {engine: duckdb}\n"
	}
	return p.write("starloom.yaml", strings.Replace(settings, "dev: {", "dev: {"+setting+", ", 1))
}

func TestNobodyIsGivenUpWhileTheDimensionHasABacklog(t *testing.T) {
	t.Parallel()
	p := shop{lookup: "give_up_after: 1d"}.open(t, embedded()).limit("batch_files: 1")
	p.sales("a", "1=B@2").apply()
	p.items("a", "red@1").items("b", "B=blue@1").apply()
	p.links("1 blue")
}
