package planner_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/sqlparse"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

var update = flag.Bool("update", false, "write the golden plans again")

// shop loads the test model for an engine, after replacing pairs of texts in it.
func shop(t *testing.T, engine string, edits ...string) (*spec.Project, ddl.Location) {
	t.Helper()
	dir := t.TempDir()
	model, err := os.ReadFile("testdata/shop/model/shop.yaml")
	if err == nil {
		err = os.CopyFS(dir, os.DirFS("testdata/shop"))
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "model/shop.yaml"), []byte(strings.NewReplacer(edits...).Replace(string(model))), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	p, problems, err := sqlparse.Load(dir, engine)
	if err != nil || len(problems) > 0 {
		t.Fatal(err, problems)
	}
	return p, ddl.Locate(p.Target, dialect.For(engine))
}

func printed(planned plan.Plan, at ddl.Location) string {
	var out strings.Builder
	for _, step := range planned.Steps {
		fmt.Fprintf(&out, "%s\n\n%s\n\n", strings.TrimSpace("-- ==== "+step.ID+" ==== "+step.Waits()), step.Script(at.Dialect.ParamPrefix()))
	}
	return out.String()
}

func matchesGolden(t *testing.T, name string, planned plan.Plan, at ddl.Location) {
	t.Helper()
	if err := planned.Verify(); err != nil {
		t.Error(err)
	}
	path, got := filepath.Join("testdata/plans", name+".sql"), []byte(strings.TrimSuffix(printed(planned, at), "\n"))
	if *update {
		if err := os.WriteFile(path, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if changes := diff.Diff(path, want, "planned", got); changes != nil {
		t.Errorf("the plan has changed; if that is meant, run `go test ./planner -update`:\n%.4000s", changes)
	}
}

func TestGoldenLoads(t *testing.T) {
	for _, engine := range spec.Engines() {
		p, at := shop(t, engine)
		matchesGolden(t, "load_"+engine, planner.Load(p, at, planner.Options{}), at)
	}
}

func erasures(p *spec.Project) (all []*spec.Erasure) {
	for _, d := range p.Dimensions {
		if d.External == nil {
			all = append(all, p.Erasure(d, d.KeyToErase()))
		}
	}
	return all
}

func TestGoldenCheckAndErase(t *testing.T) {
	p, at := shop(t, spec.DuckDB)
	matchesGolden(t, "check_duckdb", planner.Check(p, at, planner.Options{}), at)
	matchesGolden(t, "erase_duckdb", planner.Erase(p, at, planner.Options{Erased: erasures(p)[:1]}), at)
}

// Each table is selected, repaired, read again and checked by itself, so that most of the steps that others wait for are not planned.
func TestEveryKindOfRunIsSound(t *testing.T) {
	for _, engine := range spec.Engines() {
		p, at := shop(t, engine)
		for _, table := range p.Order {
			only := map[*spec.Table]bool{table: true}
			runs := []planner.Options{
				{Selected: only, Rebuild: map[string]bool{table.Name: true}, Erased: erasures(p)},
				{Selected: only, RepairOnly: true, Revive: true},
			}
			redo := map[*spec.Table]*plan.Redo{table: {}}
			runs = append(runs, planner.Options{RepairOnly: true, Afresh: true, Redo: redo})
			if err := planner.Check(p, at, planner.Options{Selected: only, Full: true, Afresh: true, Redo: redo}).Verify(); err != nil {
				t.Errorf("%s, %s, a full check: %v", engine, table.Name, err)
			}
			for i, options := range runs {
				if err := planner.Load(p, at, options).Verify(); err != nil {
					t.Errorf("%s, %s, run %d: %v", engine, table.Name, i, err)
				}
			}
		}
		if err := planner.Erase(p, at, planner.Options{Erased: erasures(p)}).Verify(); err != nil {
			t.Errorf("%s: %v", engine, err)
		}
	}
}

func TestUsersSQLReachesEveryEngineAsWritten(t *testing.T) {
	// Each holds words that Starloom rewrites in its own SQL, or signs that it fills in there.
	const (
		expression = "WINDOW * 2 + QUALIFY + $now + length('{now} $opaque$') + n.x"
		query      = "select *, sum(cents) OVER w AS n\n   from lines AS n join orders using (order_id) WINDOW w AS (order by line) QUALIFY n > 0"
	)
	for _, engine := range spec.Engines() {
		p, at := shop(t, engine, "cents / 100", fmt.Sprintf("%q", expression), "select * from lines join orders using (order_id)", fmt.Sprintf("%q", query))
		planned := planner.Load(p, at, planner.Options{})
		if err := planned.Verify(); err != nil {
			t.Error(err)
		}
		var texts []string
		for _, step := range planned.Steps {
			for _, statement := range step.Statements {
				for _, piece := range statement.SQL {
					texts = append(texts, piece.Text)
				}
			}
		}
		for _, written := range []string{"(" + expression + ")", query} {
			if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, written) }) {
				t.Errorf("on %s, no statement holds %s", engine, written)
			}
		}
	}
}

// A warehouse stores this digest, and reads the source again from its start if it differs.
func TestAComputedSourcesDigestFollowsTheModelAlone(t *testing.T) {
	digest := func(engine string, edits ...string) string {
		p, at := shop(t, engine, edits...)
		_, rest, _ := strings.Cut(printed(planner.Load(p, at, planner.Options{}), at), "'fact_sale' AND mark = 'computed') = '")
		digest, _, _ := strings.Cut(rest, "/")
		return digest
	}
	const stored = "741c52e2"
	for _, engine := range spec.Engines() {
		if got := digest(engine); got != stored {
			t.Errorf("on %s the digest is %q, and warehouses hold %q", engine, got, stored)
		}
	}
	if got := digest(spec.DuckDB, "lines join orders", "lines left join orders"); got == stored || got == "" {
		t.Errorf("another query has the digest %q", got)
	}
}
