package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/internal/dialect"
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

func matchesGolden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile("testdata/"+name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/" + name); string(want) != got {
		t.Fatalf("testdata/%s differs; run with -update and review the change:\n%s", name, got)
	}
}

// The goldens hold what no test engine runs.
func TestGoldenSQL(t *testing.T) {
	t.Parallel()
	particular := regexp.MustCompile(`COPY INTO|\$objects|:objects|:uploaded|:destination|ALTER TABLE|CREATE TABLE IF NOT EXISTS \S+(?i:gold.\..dim_item)`)
	for _, engine := range []string{spec.Snowflake, spec.Databricks} {
		var kept []string
		for _, sql := range offline(newProject(t, binary(), onS3), engine).plannedSQL() {
			if particular.MatchString(sql) {
				kept = append(kept, sql+";\n")
			}
		}
		matchesGolden(t, engine+".sql", strings.Join(kept, "\n"))
	}
}

func TestSnowflakeCopiesThroughTheStageThatHoldsTheFiles(t *testing.T) {
	t.Parallel()
	target := spec.Target{Stages: []spec.Pair{{Name: "s3://lake/raw", Value: "DW.RAW.LAKE"}}}
	fields := []dialect.Field{{Name: "Item", Type: "VARCHAR"}, {Name: "at", Type: "TIMESTAMPTZ"}}
	params, err := dialect.Snowflake{}.ObjectParams(target, "scratch", "lake", []string{"raw/day=1/it's.parquet", "raw/b.parquet"}, fields)
	got := params["stage"] + " " + params["names"] + " " + params["extracted"]
	if want := `@DW.RAW.LAKE/ 'day=1/it''s.parquet', 'b.parquet' $1:"Item"::VARCHAR, $1:"at"::TIMESTAMP_LTZ(9)`; err != nil || got != want {
		t.Fatalf("%v: %s", err, got)
	}
	if _, err := (dialect.Snowflake{}).ObjectParams(target, "scratch", "lake", []string{"rawer/a.parquet"}, fields); err == nil {
		t.Fatal("a file outside every stage was accepted")
	}
}

func TestSqlglotParsesEveryDialect(t *testing.T) {
	if os.Getenv("STARLOOM_TEST_FAKESNOW") == "" {
		t.Skip("see `make test-engines`")
	}
	t.Parallel()
	for _, engine := range []string{spec.Snowflake, spec.Databricks, spec.Spark} {
		var statements []string
		for _, p := range append(everyFeature(t, binary()), newProject(t, binary(), onS3)) {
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

func TestBundle(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, binary())
	p.exits(cli.ExitFault, "export").says("`engine: databricks`")
	p.write("starloom.yaml", "name: shop\ndefault_target: dev\ntargets: {dev: {engine: duckdb}, test: {engine: databricks}, prod: {engine: databricks}}")
	p.run("export").says("databricks.yml", "starloom_launch.py")
	matchesGolden(t, "databricks.yml", p.read("databricks.yml"))
	p.exits(cli.ExitFault, "export").says("--force")
	p.run("export", "--force")
}
