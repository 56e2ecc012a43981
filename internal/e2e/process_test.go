package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine/duckdb"
)

// bulkRun is a run that is long enough to be cut short.
type bulkRun struct {
	start *project
	// want is the digest that it should leave, and took is how long its process lived.
	want []string
	took time.Duration
}

func newBulkRun(t *testing.T) bulkRun {
	start := newProject(t, embedded(), strings.ReplaceAll(shop{}.yaml(), "columns: {sale", "format: parquet, columns: {sale"))
	// The limits on the size of files are meant for the binary's own settings.
	start.driver = duckdb.Driver{}
	sales := `select i::int as sale, 'I' || i % 3 as item, timestamp '2026-01-01' + to_days((i % 9)::int) as "at", (hash(i) % 99999)::int as amount, '' as op, 1 as seq`
	start.items("a", "I0=red@1", "I1=red@1").parquet("sales/a.parquet", sales+" from range(100000) r (i)").apply()
	start.items("b", "I0=blue@4", "I2=blue@1").parquet("sales/b.parquet", sales+" from range(90000, 400000) r (i)")
	clean := copyOf(t, embedded(), start.dir)
	began := time.Now()
	clean.must(clean.command("apply", "--now", "2026-06-02").Run())
	took := time.Since(began)
	return bulkRun{start, clean.digest(), took}
}

func (p *project) digest() []string {
	return p.rows(`select count(*), sum(hash(t)) from fact_sale t union all select count(*), sum(hash(t)) from dim_item t
		union all select count(*), sum(hash(t)) from fact_sale__pending t`)
}

func TestProcessThatIsCutShort(t *testing.T) {
	t.Parallel()
	run := newBulkRun(t)
	t.Run("killed", run.kill)
	t.Run("full_disk", run.fillTheDisk)
}

func (r bulkRun) kill(t *testing.T) {
	t.Parallel()
	// Each is a number of twelfths of the run. One of them is early, so that a kill happens even if this run is far quicker.
	moments := []time.Duration{1, 8}
	if *long {
		moments = []time.Duration{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}
	}
	killed := 0
	for _, twelfths := range moments {
		p := copyOf(t, embedded(), r.start.dir)
		command := p.command("apply", "--now", "2026-06-02")
		p.must(command.Start())
		time.Sleep(r.took * twelfths / 12)
		p.must(command.Process.Kill())
		if _ = command.Wait(); !command.ProcessState.Exited() {
			killed++
		} else if !command.ProcessState.Success() {
			t.Fatalf("the run failed by itself: %v", command.ProcessState)
		}
		p.expect("select count(*) from fact_sale where item_sk not in (select item_sk from dim_item)", "0")
		p.run("apply", "--now", "2026-06-02")
		p.same(fmt.Sprintf("the rerun after a kill at %d/12", twelfths), p.digest(), r.want)
	}
	if killed == 0 {
		t.Fatal("every run ended before it was killed")
	}
}

// A limit on the size of files makes writes fail as a full disk does.
func (r bulkRun) fillTheDisk(t *testing.T) {
	t.Parallel()
	limits := []int{4, 2048}
	if *long {
		limits = []int{0, 4, 64, 2048, 4096, 8192}
	}
	refused := 0
	for _, blocks := range limits {
		p := copyOf(t, embedded(), r.start.dir)
		command := exec.Command("sh", "-c", fmt.Sprintf(`trap '' XFSZ; ulimit -f %d; exec starloom -C "$0" apply --now 2026-06-02`, blocks), p.dir)
		if out, err := command.CombinedOutput(); err != nil {
			refused++
			if command.ProcessState.ExitCode() != cli.ExitFailure || !strings.Contains(string(out), "File too large") {
				t.Fatalf("with %d blocks: %v\n%s", blocks, err, out)
			}
		}
		p.run("apply", "--now", "2026-06-02")
		p.same(fmt.Sprintf("the rerun after a limit of %d blocks", blocks), p.digest(), r.want)
	}
	if refused < 2 {
		t.Fatalf("only %d runs met the limit", refused)
	}
}

func TestSignalsCancelAndASecondWriterIsRefused(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		p := newProject(t, embedded(), `
sources: {s: {query: "select max(hash(i)) % 1 as id from range(${env.ROWS}) r (i)", columns: {id: bigint}}}
facts: {fact_slow: {source: s, grain: [id]}}`)
		p.env = []string{"ROWS=1000000000000000"}
		p.run("migrate", "up")
		var output strings.Builder
		command := p.command("apply")
		command.Stdout, command.Stderr = &output, &output
		p.must(command.Start())
		t.Cleanup(func() { _ = command.Process.Kill() })
		holder := fmt.Sprintf("process %d on", command.Process.Pid)
		await(t, "the lock", func() bool { return strings.Contains(p.read(".starloom/warehouse.duckdb.lock"), holder) })
		p.exits(cli.ExitFailure, "apply").says(holder)

		p.must(command.Process.Signal(signal))
		if _ = command.Wait(); command.ProcessState.ExitCode() != cli.ExitFailure || !strings.Contains(output.String(), "cancelled") {
			t.Fatalf("after %v: %v\n%s", signal, command.ProcessState, &output)
		}
		p.env = []string{"ROWS=10"}
		p.apply()
		p.expect("select id from fact_slow", "0")
	}
}
