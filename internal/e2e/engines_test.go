package e2e

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/engine/drivers"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/sqlparse"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// testEngine is what the behaviour suite takes as its parameter.
type testEngine struct {
	name string
	// driver, if set, serves every command, whatever engine the target names.
	driver engine.Driver
	// target is YAML for the inside of a flow mapping, and empty for the embedded engine.
	target string
}

func binary() testEngine { return testEngine{name: "duckdb"} }

// withoutTransactions is DuckDB planned as for Delta, where only single statements are atomic.
func withoutTransactions() testEngine {
	return testEngine{name: "duckdb_without_transactions", driver: embeddedDriver(dialect.DuckDB{NoTransactions: true})}
}

var runningEngines duckdb.Pool

// embeddedDriver reuses running engines. With -long it is the binary's own driver, which starts one for each command.
func embeddedDriver(sql dialect.DuckDB) engine.Driver {
	if *long {
		return duckdb.Driver{SQL: sql}
	}
	return duckdb.Pooled{Driver: duckdb.Driver{SQL: sql}, Pool: &runningEngines}
}

// driverFor is the harness's form of drivers.For.
func (e testEngine) driverFor(name string) engine.Driver {
	switch {
	case e.driver != nil:
		return e.driver
	case name == spec.DuckDB:
		return embeddedDriver(dialect.DuckDB{})
	default:
		return drivers.For(name)
	}
}

// namedEngine gives the server that STARLOOM_TEST_ENGINE names.
func namedEngine(t *testing.T, name string) testEngine {
	s3 := fmt.Sprintf("s3: {endpoint: %q}", os.Getenv("STARLOOM_TEST_S3"))
	e := testEngine{name: name}
	switch name {
	case "spark":
		e.target = fmt.Sprintf("engine: spark, remote: %q, staging: .staging, %s", os.Getenv("STARLOOM_TEST_SPARK"), s3)
	case "databricks_stand_in":
		e.target = standInOnSpark().target(filepath.Join(os.TempDir(), "starloom-volume")) + ", catalog: spark_catalog, " + s3
	case "snowflake_emulator":
		e.target = fmt.Sprintf(`engine: snowflake, host: %q, account: test, user: test, password: "${env.STARLOOM_TEST_PASSWORD}", %s`,
			os.Getenv("STARLOOM_TEST_FAKESNOW"), s3)
	case "account":
		e.target = os.Getenv("STARLOOM_TEST_TARGET")
	default:
		t.Fatalf("STARLOOM_TEST_ENGINE cannot be %q", name)
	}
	return e
}

// onEachEngine runs a test on DuckDB, and with -long also on DuckDB planned without transactions.
// STARLOOM_TEST_ENGINE names a server to use in their place.
func onEachEngine(t *testing.T, test func(t *testing.T, e testEngine)) {
	t.Helper()
	if *long {
		withAndWithoutTransactions(t, test)
	} else {
		onEngines(t, test, binary())
	}
}

// withAndWithoutTransactions is onEachEngine for a test that needs both kinds of plan even without -long.
func withAndWithoutTransactions(t *testing.T, test func(t *testing.T, e testEngine)) {
	t.Helper()
	onEngines(t, test, binary(), withoutTransactions())
}

func onEngines(t *testing.T, test func(t *testing.T, e testEngine), engines ...testEngine) {
	t.Helper()
	t.Parallel()
	if name := os.Getenv("STARLOOM_TEST_ENGINE"); name != "" {
		engines = []testEngine{namedEngine(t, name)}
	}
	for _, e := range engines {
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			test(t, e)
		})
	}
}

func (e testEngine) isRemote() bool { return e.target != "" }

// targetDriver is the driver that commands reach the warehouse with.
func (e testEngine) targetDriver() engine.Driver {
	name, _, _ := strings.Cut(strings.TrimPrefix(e.target, "engine: "), ",")
	return e.driverFor(cmp.Or(name, spec.DuckDB))
}

func (e testEngine) inProcess() testEngine { return e }

// settings is starloom.yaml. On a remote engine each project has schemas of its own.
func (e testEngine) settings(t *testing.T) string {
	if !e.isRemote() {
		if os.Getenv("STARLOOM_TEST_ENGINE") != "" {
			t.Skip("this test does not take the engine")
		}
		return "name: test\nvars: {landing: landing}\n"
	}
	schema := "t_" + strings.ToLower(rand.Text()[:10])
	if e.name == "snowflake_emulator" {
		// The emulator's transactions conflict where Snowflake's would wait.
		schema += ", catalog: db_" + schema
	}
	return fmt.Sprintf("name: test\nvars: {landing: landing}\ntargets:\n  dev: {%s, schema: %s}\n", e.target, schema)
}

func (p *project) connect() *executor.Warehouse {
	p.t.Helper()
	model, problems, err := sqlparse.Load(p.dir, "")
	if p.must(err); len(problems) > 0 {
		p.t.Fatalf("%v", problems)
	}
	w, err := executor.Connect(context.Background(), drivers.For(model.Target.Engine), model, engine.ReadOnly)
	p.must(err)
	return w
}

func (p *project) remoteSQL(statements ...string) {
	p.t.Helper()
	w := p.connect()
	defer w.Close()
	for _, sql := range append([]string{w.Fill("CREATE SCHEMA IF NOT EXISTS {catalog}.{schema}"), w.Dialect.Use(w.Catalog, w.Schema)}, statements...) {
		p.must(w.Conn.Exec(context.Background(), w.Fill(sql)))
	}
}

// remoteRows copies the tables that a query names to DuckDB, so that one spelling of an assertion serves every engine.
func (p *project) remoteRows(sql string) []string {
	p.t.Helper()
	w, local := p.connect(), dialect.DuckDB{}
	defer w.Close()
	var statements []string
	for _, table := range append(ddl.Tables(w.Project), ddl.Ledgers()...) {
		if !slices.ContainsFunc(sqltext.References(sql), func(r sqltext.Reference) bool { return r.Name == table.Name }) {
			continue
		}
		var texts, definitions []string
		for _, c := range table.Columns {
			texts = append(texts, "CAST("+w.Dialect.Quote(c.Name)+" AS STRING) AS "+w.Dialect.Quote(c.Name))
			definitions = append(definitions, local.Quote(c.Name)+" "+local.Type(c.Type))
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", local.Quote(table.Name), strings.Join(definitions, ", ")))
		stored, err := w.Conn.Query(context.Background(), "SELECT "+strings.Join(texts, ", ")+" FROM "+w.TableName(table))
		p.must(err)
		for _, row := range stored.Rows {
			for i := range row {
				if texts[i] = local.Text(row.Text(i)); row[i] == nil {
					texts[i] = "NULL"
				}
			}
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s)", local.Quote(table.Name), strings.Join(texts, ", ")))
		}
	}
	var lines []string
	for _, row := range p.inMemory(append(statements, "SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '') FROM ("+sql+")")...) {
		var line strings.Builder
		values := make([]string, len(row))
		for i := range row {
			values[i] = row.Text(i)
		}
		p.must(csv.NewWriter(&line).WriteAll([][]string{values}))
		lines = append(lines, strings.TrimSuffix(line.String(), "\n"))
	}
	return lines
}
