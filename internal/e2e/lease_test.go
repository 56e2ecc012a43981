package e2e

import (
	"context"
	"fmt"
	"syscall"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor"
	"starloom/executor/engine"
)

func TestLease(t *testing.T) {
	onRemoteEngine(t, func(t *testing.T, e testEngine) {
		e.target += ", lease: 15s"
		p := newProject(t, e, "sources: {s: {path: s, columns: {id: int}}}\nfacts: {fact_row: {source: s, grain: [id]}}")
		p.run("migrate", "new")
		model := p.connect()
		p.must(model.Close())
		first, err := executor.Open(context.Background(), e.targetDriver(), model.Project, engine.ReadWrite)
		p.must(err)
		expiry := func() string {
			return p.run("query", model.Fill("SELECT expires_at FROM {catalog}.{state_schema}.lease")).stdout
		}
		before := expiry()
		await(t, "a renewal", func() bool { return expiry() != before })
		p.exits(cli.ExitFailure, "apply").says(fmt.Sprintf("being written by process %d", syscall.Getpid()))

		// Another writer takes over, and then dies.
		p.sql("UPDATE {catalog}.{state_schema}.lease SET holder = 'a dead process'")
		await(t, "the fence", func() bool { return first.Conn.Exec(context.Background(), "SELECT 1") != nil })
		p.must(first.Close())
		p.deliver("s/a.csv", "id", "1")
		await(t, "the take-over", func() bool { return p.try("apply").code == cli.ExitDone })
		p.expect("select id from fact_row", "1")
		p.run("migrate", "up")
	})
}
