package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/executor/engine/spark"
	"starloom/internal/dialect"
	"starloom/spec"
)

// standInOnSpark has the test Spark run what the Databricks driver sends, less the keys and masks that only Unity Catalog has.
var standInOnSpark = sync.OnceValue(func() *standIn {
	return newStandIn(func() (engine.Conn, error) {
		target := spec.Target{Engine: spec.Spark, Connection: spec.Connection{Host: os.Getenv("STARLOOM_TEST_SPARK")}}
		db, err := spark.Driver{}.Open(context.Background(), &spec.Project{Target: target}, engine.ReadWrite)
		if err != nil {
			return nil, err
		}
		conn, err := db.Connect(context.Background())
		return answering{answer: func(ctx context.Context, sql string) (engine.Rows, error) {
			if strings.Contains(sql, " PRIMARY KEY (") || strings.Contains(sql, " FOREIGN KEY (") || listsMasks(sql) {
				return engine.Rows{}, nil
			}
			return conn.Query(ctx, strings.ReplaceAll(sql, "s3://", "s3a://"))
		}}, err
	})
})

// onStandIn answers every count with 1, after asking `intercept`.
func onStandIn(t *testing.T, intercept func(ctx context.Context, sql string) error) (*project, *standIn) {
	server := newStandIn(func() (engine.Conn, error) {
		return answering{answer: func(ctx context.Context, sql string) (engine.Rows, error) {
			return engine.Rows{Fields: []dialect.Field{{Name: "n", Type: "BIGINT"}}, Rows: []engine.Row{{int64(1)}}}, intercept(ctx, sql)
		}}, nil
	})
	t.Cleanup(server.Close)
	p := shop{}.open(t, embedded())
	p.env = []string{"STARLOOM_TEST_PASSWORD=" + standInToken}
	return p.write("starloom.yaml", "name: test\ntargets: {dev: {"+server.target(p.path("volume"))+"}}"), server
}

func TestDatabricksUploadsAndRetriesConflicts(t *testing.T) {
	t.Parallel()
	var merges, uploaded atomic.Int64
	var p *project
	p, server := onStandIn(t, func(_ context.Context, sql string) error {
		if strings.HasPrefix(sql, "MERGE") && merges.Add(1) <= 2 {
			return errors.New("[DELTA_CONCURRENT_APPEND] Files were added by a concurrent update")
		}
		if _, folder, isRead := strings.Cut(sql, "parquet.`"); isRead {
			files, _ := filepath.Glob(strings.TrimSuffix(folder, "`") + "/*.parquet")
			uploaded.Add(int64(len(files)))
		}
		return nil
	})
	p.run("connect").says("ok      upload a file")
	left, _ := filepath.Glob(p.path("volume/*/*"))
	if merges.Load() != 4 || uploaded.Load() != 1 || len(left) > 0 {
		t.Fatalf("%d merges, %d files read, and left behind: %v", merges.Load(), uploaded.Load(), left)
	}
	for path := range server.paths.Range {
		if path != "/sql/1.0/warehouses/test" && path != "/files" {
			t.Errorf("the driver also called %s", path)
		}
	}

	p.env = []string{"STARLOOM_TEST_PASSWORD=wrong-token"}
	p.run("migrate", "new")
	p.exits(cli.ExitFailure, "apply").says("connecting to Databricks", "401").omits("wrong-token")
}

func TestDatabricksHearsOfACancellation(t *testing.T) {
	t.Parallel()
	began, cancelled := make(chan bool, 1), make(chan bool, 1)
	p, _ := onStandIn(t, func(ctx context.Context, sql string) error {
		if strings.Contains(sql, "for_ever") {
			began <- true
			<-ctx.Done()
			cancelled <- true
		}
		return nil
	})
	command := p.command("query", "select for_ever")
	p.must(command.Start())
	<-began
	p.must(command.Process.Signal(syscall.SIGTERM))
	if _ = command.Wait(); command.ProcessState.ExitCode() != cli.ExitFailure {
		t.Fatal(command.ProcessState)
	}
	await(t, "the cancellation", func() bool { return len(cancelled) > 0 })
}
