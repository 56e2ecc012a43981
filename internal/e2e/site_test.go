package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/spec"
)

func TestDocsKeepOthersFilesAndDropStalePages(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).write("site/index.html", "mine").write("site/table-notes.html", "mine")
	p.exits(cli.ExitFault, "docs").says("index.html", "--force")
	p.same("a refusal changes nothing", []string{p.read("site/index.html"), fmt.Sprint(p.has("site/site.css"))}, []string{"mine", "false"})
	p.run("docs", "--force")

	p.write("site/index.html", strings.ReplaceAll(p.read("site/index.html"), "\n", "\r\n")).write("site/source-sales.html", "mine")
	p.edit("fact_sale:", "fact_deal:").edit("  sales:", "  deals:").edit("source: sales", "source: deals").run("docs")
	p.same("what is left", []string{p.read("site/table-notes.html"), p.read("site/source-sales.html")}, []string{"mine", "mine"})
	if p.has("site/table-fact_sale.html") || !strings.Contains(p.read("site/index.html"), "table-fact_deal.html") {
		t.Fatal("the site is stale")
	}
	p.write("site/site.css", "mine").exits(cli.ExitFault, "docs").says("site.css")
}

// unreachable is an engine that cannot be reached.
type unreachable struct{ duckdb.Driver }

func (unreachable) Open(context.Context, *spec.Project, engine.Access) (engine.Engine, error) {
	return nil, errors.New("no connection")
}

func TestDocsConnectOnlyForANamedTarget(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, testEngine{driver: unreachable{}}).write("starloom.yaml", "name: test\ntargets: {dev: {engine: duckdb}}\n")
	p.run("docs")
	p.exits(cli.ExitFailure, "docs", "--target", "dev").says("no connection")
}

func TestDocsChartLateData(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{}.open(t, e)
		if !e.isRemote() {
			p.write("starloom.yaml", "name: test\ntargets: {dev: {engine: duckdb}}\n")
		}
		bars := func() []string {
			p.run("docs", "--target", "dev")
			return found(`title="Run (.*?)"`, p.read("site/health.html"))
		}
		p.same("before any run", bars(), nil)
		p.items("1", "red@1").sales("1", "1=A@2", "2=A@2", "3=A@2", "4=B@2").apply()
		p.items("2", "B=blue@1").apply()
		p.same("late share, then pending rows", bars(), []string{
			"1, 2026-06-01 00:00: 25%", "2, 2026-06-02 00:00: no rows", "1, 2026-06-01 00:00: 1", "2, 2026-06-02 00:00: 0",
		})
		if p.run("docs"); p.has("site/health.html") {
			t.Fatal("the charts outlived their target")
		}
	})
}
