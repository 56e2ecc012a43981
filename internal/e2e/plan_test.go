package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"starloom/internal/dialect"
	"starloom/spec"
)

// printedPlan is the output of `plan --format json`.
type printedPlan struct {
	Migrations []struct{ SQL []string }
	Setup      []string `json:"embedded_setup"`
	Steps      []struct {
		ID, Table  string
		SQL        []string
		Statements []printedStatement
	}
}

type printedStatement struct {
	Role, SQL string
	If        []string
}

func (p *project) plan() (plan printedPlan) {
	p.t.Helper()
	p.must(json.Unmarshal([]byte(p.run("plan", "--offline", "--format", "json").stdout), &plan))
	return plan
}

func (p *project) plannedSQL() []string {
	plan := p.plan()
	var statements []string
	for _, migration := range plan.Migrations {
		statements = append(statements, migration.SQL...)
	}
	for _, step := range plan.Steps {
		statements = append(statements, step.SQL...)
	}
	return statements
}

// everyFeature gives projects whose plans between them use each template.
func everyFeature(t *testing.T, e testEngine) []*project {
	return []*project{
		newProject(t, e, eventfulModel), newProject(t, e, keptByAnotherTool()), retail(t, e),
		shop{dimension: snapshots + ", sequence: _path, adopt: {" + legacyColumns + "}", lookup: "missing: fail"}.open(t, e),
		shop{dimension: "scd: 1, " + deletes, sales: "format: parquet", items: "format: jsonl"}.open(t, e),
	}
}

func TestOfflinePlanIsStableAndParses(t *testing.T) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		if e.isRemote() {
			t.Skip("see TestSqlglotParsesEveryDialect")
		}
		for _, p := range everyFeature(t, e) {
			statements := p.plannedSQL()
			p.same("a second plan", p.plannedSQL(), statements)
			for i, sql := range statements {
				statements[i] = dialect.DuckDB{}.Text(sql)
			}
			for _, row := range p.inMemory("SELECT sql FROM unnest([" + strings.Join(statements, ", ") + "]) AS t (sql) WHERE (json_serialize_sql(sql) ->> 'error_type') = 'parser'") {
				t.Errorf("this does not parse:\n%s", row.Text(0))
			}
		}
	})
}

func TestWorkColumnsCannotClashWithUsersColumns(t *testing.T) {
	t.Parallel()
	for _, p := range everyFeature(t, embedded()) {
		for _, name := range regexp.MustCompile(`[\s(.]_[a-z_]+`).FindAllString(strings.Join(p.plannedSQL(), "\n"), -1) {
			if !spec.IsReserved(name[1:]) {
				t.Fatalf("plans use %s, which a model may use too", name[1:])
			}
		}
	}
}
