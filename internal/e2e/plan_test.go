package e2e

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/spec"
)

type printedPlan struct {
	Migrations []struct{ SQL []string }
	Steps      []struct {
		ID    string
		Needs []string
		SQL   []string
	}
}

func (p *project) plannedSQL() []string {
	var plan printedPlan
	p.must(json.Unmarshal([]byte(p.run("plan", "--offline", "--format", "json").stdout), &plan))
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
		eventfulRun(t, e), newProject(t, e, keptByAnotherTool()), retail(t, e),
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
				statements[i] = "SELECT CASE WHEN (json_serialize_sql(" + dialect.DuckDB{}.Text(sql) + ") ->> 'error_type') = 'parser' THEN error(" + dialect.DuckDB{}.Text(sql) + ") END"
			}
			p.inMemory(statements...)
		}
	})
}

func TestWorkColumnsCannotClashWithUsersColumns(t *testing.T) {
	t.Parallel()
	for _, p := range everyFeature(t, binary()) {
		for _, name := range regexp.MustCompile(`[\s(.]_[a-z_]+`).FindAllString(strings.Join(p.plannedSQL(), "\n"), -1) {
			if !spec.IsReserved(name[1:]) {
				t.Fatalf("plans use %s, which a model may use too", name[1:])
			}
		}
	}
}

// recording keeps what is sent to the engine.
type recording struct {
	engine.Driver
	engine.Engine
	mutex      sync.Mutex
	statements []string
}

type recordedConn struct {
	engine.Conn
	*recording
}

func (r *recording) Open(ctx context.Context, p *spec.Project, access engine.Access) (_ engine.Engine, err error) {
	r.Engine, err = r.Driver.Open(ctx, p, access)
	return r, err
}

func (r *recording) Connect(ctx context.Context) (engine.Conn, error) {
	conn, err := r.Engine.Connect(ctx)
	return recordedConn{conn, r}, err
}

func (c recordedConn) Close() error { return c.Conn.Close() }

func (c recordedConn) Exec(ctx context.Context, sql string) error {
	c.mutex.Lock()
	c.statements = append(c.statements, sql)
	c.mutex.Unlock()
	return c.Conn.Exec(ctx, sql)
}

func TestApplyRunsWhatPlanPrints(t *testing.T) {
	t.Parallel()
	p := eventfulRun(t, binary())
	var planned []*regexp.Regexp
	for _, sql := range p.plannedSQL() {
		planned = append(planned, regexp.MustCompile("(?s)^"+regexp.MustCompile(`\\\$\w+`).ReplaceAllString(regexp.QuoteMeta(sql), ".+")+"$"))
	}
	bookkeeping := regexp.MustCompile(`^(BEGIN|COMMIT|USE |CREATE TEMP MACRO|(INSERT INTO|UPDATE|MERGE INTO) \S+\."(runs|metrics|alerts|deliveries)")`)
	unplanned := func() []string {
		driver := &recording{Driver: duckdb.Driver{}}
		p.driver = driver
		p.run("apply", "--now", "2026-06-02")
		return slices.DeleteFunc(driver.statements, bookkeeping.MatchString)
	}
	ran := unplanned()
	if len(ran) < 100 {
		t.Fatalf("only %d statements were recorded", len(ran))
	}
	for _, sql := range ran {
		if !slices.ContainsFunc(planned, func(pattern *regexp.Regexp) bool { return pattern.MatchString(sql) }) {
			t.Errorf("the plan lacks:\n%s", sql)
		}
	}
	for _, sql := range unplanned() {
		if !strings.HasPrefix(sql, "CREATE OR REPLACE TEMP") {
			t.Errorf("a run with nothing new ran:\n%s", sql)
		}
	}
}
