package e2e

import (
	"os"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func TestCloneRehearsesAMigration(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		p := shop{dimension: "scd: 7, effective_at: at"}.open(t, e)
		settings := p.read("starloom.yaml") + "targets:\n  dev: {engine: duckdb}\n  copy: {engine: duckdb, path: copy.duckdb, schema: gold}\n"
		if original := p.read("starloom.yaml"); e.isRemote() {
			_, target, _ := strings.Cut(original, "  dev: ")
			settings = original + "  copy: " + strings.Replace(target, "schema: t_", "schema: t_copy_", 1)
		}
		p.write("starloom.yaml", settings+"default_target: dev\n")
		p.items("a", "red@1").sales("a", "1=A@2", "2=B@2").apply()
		p.must(os.RemoveAll(p.path("items")))
		p.sql("update " + map[bool]string{true: "{state_schema}", false: "starloom_main"}[e.isRemote()] + ".alerts set unsent = true")
		p.edit("{color: }", "{shade: {from: color, renamed_from: color}}").edit("[color]", "[shade]").items("b", "blue@2", "B=grey@1")
		p.exits(cli.ExitFault, "clone", "dev", "dev", "--yes")
		p.exits(cli.ExitUsage, "clone", "dev", "copy").says("is replaced")
		for range 2 {
			p.run("clone", "dev", "copy", "--yes")
			p.run("status", "--target", "copy").omits("owed")
			p.run("query", "--target", "copy", "--format", "csv", "select color from dim_item_current where item = 'A'").says("red")
			p.apply("--target", "copy").says("V002")
			p.run("query", "--target", "copy", "--format", "csv", "select sale, shade from fact_sale order by 1").says("1,blue\n2,grey")
			p.matchesItsModel("--target", "copy")
		}
		p.run("query", "--format", "csv", "select sale, color from fact_sale order by 1").says("1,red\n2,\n")
		p.run("status").says("owed")
	})
}
