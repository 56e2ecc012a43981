package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
)

func (p *project) git(args ...string) {
	p.t.Helper()
	command := exec.Command("git", append([]string{"-C", p.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	command.Env = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := command.CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
}

func (p *project) commit() {
	p.git("add", "-A")
	p.git("commit", "-qm", "step")
}

// committedShop has a Snowflake target with no credentials, and a second fact that looks nothing up.
func committedShop(t *testing.T) *project {
	p := shop{}.open(t, embedded()).edit("facts:\n", "domains: {units: int}\nfacts:\n  fact_log: {source: sales, grain: [sale], columns: {n: {domain: units, sql: amount + 1}}}\n")
	p.write("starloom.yaml", "name: shop\ntargets: {prod: {engine: snowflake, account: a, user: u, password: '${env.UNSET_PASSWORD}'}}")
	p.write("model/rules.yaml", "assertions: {few: {query: select 1 from fact_log where n < 0}}")
	p.run("migrate", "new")
	p.git("init", "-q")
	p.commit()
	return p
}

func (p *project) review() outcome {
	p.t.Helper()
	return p.run("plan", "--against", "HEAD", "--format", "markdown")
}

func TestReviewComment(t *testing.T) {
	t.Parallel()
	p := committedShop(t)
	p.write("model/rules.yaml", "# moved\n\n"+p.read("model/rules.yaml")).review().says("The model, the migrations and the SQL are the same")

	p.edit("color: }", "color: , op: {description: \"@all ``` </details>\"}}").edit("amount + 1", "amount + 2")
	p.review().says("The migration is safe. 2 tables changed, 1 downstream", "downstream  fact_sale", "safe         add dim_item.op",
		"``````diff\n+ dimensions.dim_item.columns.op: {description: @all ``` </details>}\n- facts.fact_log.columns.n.sql: amount + 1\n+ facts.fact_log.columns.n.sql: amount + 2\n``````",
		"no migration file makes", "stored rows of fact_log keep the old logic for n", "<details><summary><code>fact_log.read</code>: changed")
	p.run("migrate", "new", "op")
	p.review().says("V002__op.sql</code>: added").omits("no migration file makes")
	p.commit()

	first := "ddl/snowflake/V001__create_tables.sql"
	p.write(first, p.read(first)+"SELECT 1;\n").write("ddl/snowflake/V003__mine.sql", "DROP TABLE x;").edit("columns: {amount: }", "columns: {seq: }")
	p.review().says("The migration is destructive", "destructive  drop fact_sale.amount", "--allow-destructive", first+" was edited", "V003__mine.sql was not generated", "+DROP TABLE x;")
	p.edit("grain: [sale], event_time", "grain: [sale], schema: moved, event_time")
	p.run("plan", "--against", "HEAD", "--format", "json").says(`"risk": "refused"`)
	p.exits(cli.ExitUsage, "plan", "--against", "nowhere").says("is not a git revision")
}

func TestReviewHidesSecretsAndFitsInAComment(t *testing.T) {
	t.Parallel()
	p := committedShop(t)
	p.env = []string{"OLD_SALT=hunter2", "NEW_SALT=hunter3"}
	p.edit("amount + 1", `"length('${env.OLD_SALT}')"`).commit()
	p.edit("OLD_SALT", "NEW_SALT").edit("columns: {amount: }", "columns: {seq: }")
	var facts strings.Builder
	for i := range 150 {
		fmt.Fprintf(&facts, "  fact_%d: {source: sales, grain: [sale], columns: {amount: }}\n", i)
	}
	o := p.write("model/more.yaml", "facts:\n"+facts.String()).review()
	o.says("${env.OLD_SALT}", "${env.NEW_SALT}", "destructive  drop fact_sale.amount", "more lines", "There is no room for", "<code>fact_log.read</code>: changed").omits("hunter")
	if len(o.stdout) > 65_000 || strings.Count(o.stdout, "<details>") != strings.Count(o.stdout, "</details>") {
		t.Fatalf("the comment has %d bytes, or is cut in a fold", len(o.stdout))
	}
}

func TestSelectingWhatChanged(t *testing.T) {
	t.Parallel()
	p := committedShop(t)
	model := p.read("model/model.yaml")
	for _, c := range []struct{ from, to, pattern, want string }{
		{"sources:", "# a comment\nsources:", "changed:HEAD", ""},
		{"path: items", "path: goods", "changed:HEAD", "dim_item fact_sale"},
		{"units: int", "units: {type: int, check: value > 0}", "changed:HEAD", "fact_log"},
		{"copy: [color]", "copy: [color], give_up_after: 2d", "changed:HEAD,fact_log", "fact_log fact_sale"},
		{"copy: [color]", "copy: [color], give_up_after: 2d", "+changed:HEAD", "dim_item fact_sale"},
		{"facts:\n", "facts:\n  fact_new: {source: sales, grain: [sale], event_time: at, lookups: {sk: {dimension: dim_item}}}\n", "changed:HEAD", "fact_new"},
	} {
		var plan struct{ Steps []struct{ ID string } }
		p.must(json.Unmarshal([]byte(p.model(model).edit(c.from, c.to).run("plan", "--offline", "--format", "json", "--select", c.pattern).stdout), &plan))
		var tables []string
		for _, step := range plan.Steps {
			if table, ok := strings.CutSuffix(step.ID, ".read"); ok {
				tables = append(tables, table)
			}
		}
		slices.Sort(tables)
		p.same(c.to, tables, strings.Fields(c.want))
	}
	p.run("export", "--format", "csv", "--select", "changed:HEAD").says("fact_new").omits("fact_sale")

	p.write("starloom.yaml", "name: shop").commit()
	p.sales("a", "1=A@1").apply("--select", "changed:HEAD").says("no table has changed")
	p.edit("amount + 1", "amount + 2").apply("--select", "changed:HEAD")
	p.expect("select (select count(*) from fact_log), (select count(*) from fact_sale)", "1,0")
}
