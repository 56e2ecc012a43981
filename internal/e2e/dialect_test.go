package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"starloom/spec"
)

const onS3 = `
sources:
  items: {path: "s3://lake/items", format: parquet, columns: {item: string, color: string, at: timestamp}}
  sales: {path: sales, columns: {sale: int, item: string, at: timestamp, amount: int}}
dimensions:
  dim_item: {description: "It's an item", source: items, key: [item], scd: 2, effective_at: at, columns: {color: }}
facts:
  fact_sale:
    {source: sales, grain: [sale], event_time: at, cluster_by: [at], mirror: "s3://lake/late", columns: {amount: {check: amount > 0}},
     lookups: {item_sk: {dimension: dim_item}}}
`

func offline(p *project, engine string) *project {
	return p.write("starloom.yaml", "name: test\nvars: {landing: landing}\nrely_on_keys: true\ntargets: {dev: {engine: "+engine+", catalog: dw, schema: gold}}")
}

// The goldens hold what no test engine runs.
func TestGoldenSQL(t *testing.T) {
	t.Parallel()
	particular := regexp.MustCompile(`COPY INTO|\$objects|:objects|:uploaded|:destination|ALTER TABLE|CREATE TABLE IF NOT EXISTS \S+(?i:gold.\..dim_item)`)
	for _, engine := range []string{spec.Snowflake, spec.Databricks} {
		var kept []string
		for _, sql := range offline(newProject(t, embedded(), onS3), engine).plannedSQL() {
			if particular.MatchString(sql) {
				kept = append(kept, sql+";\n")
			}
		}
		matchesGolden(t, engine+".sql", strings.Join(kept, "\n"))
	}
}

func TestSqlglotParsesEveryDialect(t *testing.T) {
	if os.Getenv("STARLOOM_TEST_FAKESNOW") == "" {
		t.Skip("see `make test-engines`")
	}
	t.Parallel()
	for _, engine := range []string{spec.Snowflake, spec.Databricks, spec.Spark} {
		var statements []string
		for _, p := range append(everyFeature(t, embedded()), newProject(t, embedded(), onS3)) {
			statements = append(statements, offline(p, engine).plannedSQL()...)
		}
		input, _ := json.Marshal(statements)
		command := exec.Command("python", "../../.ci/engines/parse.py", engine)
		command.Stdin = strings.NewReader(string(input))
		if out, err := command.CombinedOutput(); err != nil || len(statements) < 500 {
			t.Errorf("%s, %d statements: %v\n%s", engine, len(statements), err, out)
		}
	}
}

func TestTagsAndGrantsOnEachEngine(t *testing.T) {
	t.Parallel()
	p := shop{columns: "color: {tags: [pii]}", fact: `tags: ["owner=O'Brien"]`}.open(t, embedded()).write("model/grants.yaml", "grants: {analysts: [dim_*, fact_sale]}")
	p.write("starloom.yaml", "name: t\ndefault_target: a\ntargets: {a: {engine: snowflake}, b: {engine: databricks}, c: {engine: spark}}").run("migrate", "new")
	p.write("model/grants.yaml", "grants: {analysts: [fact_sale]}").edit("{tags: [pii]}", "").run("migrate", "new", "less").says("breaking     remove read access for analysts from dim_item")
	var kept []string
	for _, engine := range []string{"snowflake", "databricks", "spark"} {
		for line := range strings.Lines(p.read("ddl/"+engine+"/V001__create_tables.sql") + p.read("ddl/"+engine+"/V002__less.sql")) {
			if strings.Contains(line, " TAG") || strings.Contains(line, "starloom.tag") || strings.Contains(line, " ON SCHEMA") || strings.Contains(line, "SELECT ON") {
				kept = append(kept, line)
			}
		}
	}
	matchesGolden(t, "governance.sql", strings.Join(kept, ""))
}
