package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"starloom/cmd/starloom/cli"
)

func TestCompletion(t *testing.T) {
	t.Parallel()
	p := shop{fact: "sequence: misspelt"}.open(t, embedded()).write("model/areas.yaml", "subject_areas: {Selling: {tables: [fact_sale]}}")
	p.write("starloom.yaml", "name: shop\ntargets: {dev: {engine: duckdb}, prod: {engine: snowflake}}")
	for typed, want := range map[string]string{
		"apply --select dim_item,+f": "dim_item,+fact_sale\ttable", "check -s Sel": "Selling\tsubject area", "migrate up --target p": "prod\tsnowflake",
		"clone d": "dev\tduckdb", "erase d": "dim_item", "status --format j": "text\njson\nprometheus",
	} {
		offers, _, _ := strings.Cut(p.run(append([]string{"__complete"}, strings.Fields(typed)...)...).stdout, "\n:")
		p.same(typed, []string{offers}, []string{want})
	}
}

func TestJSONLogs(t *testing.T) {
	t.Parallel()
	p := shop{}.open(t, embedded()).sales("a", "1=A@1")
	p.env = []string{"STARLOOM_LOG_FORMAT=json"}
	for _, o := range []outcome{
		p.apply().says(`"msg":"step started","step":"fact_sale.load"`, `"level":"WARN"`, `"table":"fact_sale"`, `"exit_code":0`),
		p.exits(cli.ExitUsage, "apply", "--wrong").says(`"level":"ERROR","msg":"unknown flag: --wrong"`, `"exit_code":2`),
		p.edit("grain:", "grian:").applyExits(cli.ExitFault).says(`"file":"model/model.yaml","line":8`, `"code":"SL002"`),
	} {
		for line := range strings.Lines(o.stderr) {
			if !json.Valid([]byte(line)) {
				t.Errorf("%q is not JSON", line)
			}
		}
	}
	p.applyExits(cli.ExitFault, "--log-format", "text").omits(`"level"`)
}

func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true})
}
