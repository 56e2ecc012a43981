package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
)

// reporter is the part of testing.T that rapid.T has too.
type reporter interface {
	Helper()
	Fatalf(format string, args ...any)
}

// project is a folder to run commands in.
type project struct {
	t reporter
	testEngine
	dir string
	env []string
	// runs dates each apply that names no clock, a day after the one before.
	runs int
}

func newProject(t *testing.T, e testEngine, model string) *project {
	p := &project{t: t, testEngine: e, dir: t.TempDir()}
	return p.write("starloom.yaml", e.settings(t)).model(model)
}

// copyOf starts from the files of another folder.
func copyOf(t *testing.T, e testEngine, dir string) *project {
	p := &project{t: t, testEngine: e, dir: t.TempDir()}
	p.must(os.CopyFS(p.dir, os.DirFS(dir)))
	return p
}

func (p *project) must(err error) {
	if p.t.Helper(); err != nil {
		p.t.Fatalf("%v", err)
	}
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name, content string) *project {
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.must(os.WriteFile(p.path(name), []byte(content), 0o644))
	return p
}

func (p *project) read(name string) string {
	content, err := os.ReadFile(p.path(name))
	p.must(err)
	return string(content)
}

func (p *project) model(yaml string) *project { return p.write("model/model.yaml", yaml) }

// edit replaces text in the model.
func (p *project) edit(from, to string) *project {
	p.t.Helper()
	yaml := p.read("model/model.yaml")
	if !strings.Contains(yaml, from) {
		p.t.Fatalf("the model lacks %q", from)
	}
	return p.model(strings.Replace(yaml, from, to, 1))
}

// deliver writes a file of lines.
func (p *project) deliver(name string, lines ...string) *project {
	return p.write(name, strings.Join(lines, "\n")+"\n")
}

type outcome struct {
	t              reporter
	stdout, stderr string
	code           int
}

func (o outcome) String() string { return fmt.Sprintf("exit %d\n%s%s", o.code, o.stdout, o.stderr) }

// says requires each text somewhere in the output.
func (o outcome) says(texts ...string) outcome {
	o.t.Helper()
	for _, text := range texts {
		if !strings.Contains(o.stdout+o.stderr, text) {
			o.t.Fatalf("the output lacks %q:\n%s", text, o)
		}
	}
	return o
}

func (o outcome) omits(text string) {
	if o.t.Helper(); strings.Contains(o.stdout+o.stderr, text) {
		o.t.Fatalf("the output has %q:\n%s", text, o)
	}
}

func (p *project) command(args ...string) *exec.Cmd {
	command := exec.Command("starloom", append([]string{"-C", p.dir}, args...)...)
	command.Env = append(os.Environ(), p.env...)
	return command
}

func (p *project) try(args ...string) outcome {
	if p.isRemote() && args[0] == "apply" {
		// Only on DuckDB does apply write a migration. Where this one fails, so will apply.
		p.try("migrate", "new")
	}
	var stdout, stderr strings.Builder
	// Only a process of its own can have an environment of its own.
	if p.driver != nil || len(p.env) == 0 {
		code := cli.Run(context.Background(), append([]string{"-C", p.dir}, args...), &stdout, &stderr, p.driverFor)
		return outcome{p.t, stdout.String(), stderr.String(), code}
	}
	command := p.command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err, exit := command.Run(), (*exec.ExitError)(nil); !errors.As(err, &exit) {
		p.must(err)
	}
	return outcome{p.t, stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// through gives the same project, with another driver for its commands.
func (p *project) through(driver engine.Driver) *project {
	other := *p
	other.driver = driver
	return &other
}

func (p *project) exits(code int, args ...string) outcome {
	p.t.Helper()
	o := p.try(args...)
	if o.code != code {
		p.t.Fatalf("starloom %s: wanted exit %d, got %s", strings.Join(args, " "), code, o)
	}
	return o
}

func (p *project) run(args ...string) outcome {
	p.t.Helper()
	return p.exits(cli.ExitDone, args...)
}

func (p *project) applyExits(code int, args ...string) outcome {
	p.t.Helper()
	p.runs++
	return p.exits(code, append([]string{"apply", "--now", fmt.Sprintf("2026-06-%02d", min(p.runs, 30))}, args...)...)
}

func (p *project) apply(args ...string) outcome {
	p.t.Helper()
	return p.applyExits(cli.ExitDone, args...)
}

// rows gives a query's result as lines of CSV, without the header.
func (p *project) rows(sql string) []string {
	p.t.Helper()
	if p.isRemote() {
		return p.remoteRows(sql)
	}
	lines := strings.Split(p.run("query", "--format", "csv", sql).stdout, "\n")
	return lines[1 : len(lines)-1]
}

func (p *project) expect(sql string, want ...string) {
	p.t.Helper()
	p.same(sql, p.rows(sql), want)
}

func (p *project) same(subject string, got, want []string) {
	p.t.Helper()
	if len(got) != len(want) || strings.Join(got, "\n") != strings.Join(want, "\n") {
		p.t.Fatalf("%s\ngot:\n  %s\nwant:\n  %s", subject, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

// sql runs statements as another tool would, straight on the default warehouse.
func (p *project) sql(statements ...string) {
	p.t.Helper()
	if p.isRemote() {
		p.remoteSQL(statements...)
		return
	}
	p.must(os.MkdirAll(p.path(".starloom"), 0o755))
	attach := fmt.Sprintf("ATTACH %s AS warehouse; USE warehouse", dialect.DuckDB{}.Text(p.path(".starloom/warehouse.duckdb")))
	p.inMemory(append([]string{attach}, statements...)...)
}

// inMemory gives the rows of the last statement.
func (p *project) inMemory(statements ...string) (rows []engine.Row) {
	p.t.Helper()
	db, err := duckdb.InMemory()
	p.must(err)
	defer db.Close()
	conn, err := db.Connect(context.Background())
	p.must(err)
	defer conn.Close()
	for _, statement := range statements {
		result, err := conn.Query(context.Background(), statement)
		p.must(err)
		rows = result.Rows
	}
	return rows
}

func (p *project) parquet(name, query string) *project {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.inMemory(fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, dialect.DuckDB{}.Text(p.path(name))))
	return p
}
