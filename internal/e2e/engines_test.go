package e2e

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"starloom/executor/engine"
	"starloom/executor/engine/drivers"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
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

// embedded is the default target, a DuckDB file.
func embedded() testEngine { return testEngine{name: "duckdb"} }

// withoutTransactions is DuckDB planned as for Delta, where only single statements are atomic.
func withoutTransactions() testEngine {
	return testEngine{name: "duckdb_without_transactions", driver: deltaLike{embeddedDriver(dialect.DuckDB{NoTransactions: true})}}
}

var runningEngines duckdb.Pool

// embeddedDriver reuses running engines. With -long it is the binary's own driver, which starts one for each command.
func embeddedDriver(sql dialect.DuckDB) engine.Driver {
	if *long {
		return duckdb.Driver{SQL: sql}
	}
	return duckdb.Pooled{SQL: sql, Pool: &runningEngines}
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
		onEngines(t, test, embedded())
	}
}

// withAndWithoutTransactions is onEachEngine for a test that needs both kinds of plan even without -long.
func withAndWithoutTransactions(t *testing.T, test func(t *testing.T, e testEngine)) {
	t.Helper()
	onEngines(t, test, embedded(), withoutTransactions())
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

func onRemoteEngine(t *testing.T, test func(t *testing.T, e testEngine)) {
	onEachEngine(t, func(t *testing.T, e testEngine) {
		if !e.isRemote() {
			t.Skip("see `make test-engines`")
		}
		test(t, e)
	})
}

// skipOnAServerWithFewChecks spares a server the slower tests, where -rapid.checks is lowered to save time.
func skipOnAServerWithFewChecks(t *testing.T, e testEngine) {
	if t.Helper(); e.isRemote() && numberFlag("rapid.checks") < fullChecks {
		t.Skip("slow on a server, where TestRetail covers each pattern; it runs unless -rapid.checks is lowered")
	}
}
