package e2e

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"starloom/cmd/starloom/cli"
)

func onSpark(t *testing.T) *project {
	if os.Getenv("STARLOOM_TEST_ENGINE") != "spark" {
		t.Skip("see `make test-engines`")
	}
	p := shop{}.open(t, namedEngine(t, "spark"))
	p.run("migrate", "new")
	return p
}

// The endless query takes every core of the test Spark, so nothing else runs until it is interrupted.
func TestSparkHearsOfACancellation(t *testing.T) {
	p := onSpark(t).model("sources: {s: {path: s, columns: {id: int}}}\nfacts: {fact_row: {source: s, grain: [id]}}")
	p.must(os.RemoveAll(p.path("ddl")))
	p.apply()
	w := p.connect()
	defer w.Close()
	answers := func() bool {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		_, err := w.Conn.Query(ctx, "SELECT max(xxhash64(id)) FROM range(10)")
		return err == nil
	}
	command := p.command("query", "select max(xxhash64(id)) from range(0, 1000000000000000, 1, 64)")
	p.must(command.Start())
	await(t, "the endless query", func() bool { return !answers() })
	p.must(command.Process.Signal(syscall.SIGTERM))
	if _ = command.Wait(); command.ProcessState.ExitCode() != cli.ExitFailure {
		t.Fatal(command.ProcessState)
	}
	await(t, "the cancellation", answers)
}

func TestLostConnectionToSpark(t *testing.T) {
	t.Parallel()
	p, server := onSpark(t), os.Getenv("STARLOOM_TEST_SPARK")
	relay, err := net.Listen("tcp", "127.0.0.1:0")
	p.must(err)
	var served sync.WaitGroup
	served.Go(func() {
		client, err := relay.Accept()
		if errors.Join(err, relay.Close()) != nil {
			return
		}
		defer client.Close()
		if spark, err := net.Dial("tcp", strings.TrimPrefix(server, "sc://")); err == nil {
			defer spark.Close()
			go func() { _, _ = io.Copy(client, spark) }()
			// Enough to set the session up and begin.
			_, _ = io.CopyN(spark, client, 6000)
		}
	})
	p.write("starloom.yaml", strings.Replace(p.read("starloom.yaml"), server, "sc://"+relay.Addr().String(), 1))
	p.applyExits(cli.ExitFailure).says("making Starloom's own tables").omits("CREATE")
	served.Wait()
	p.applyExits(cli.ExitFailure).says("connecting to Spark", "connection refused")
}
