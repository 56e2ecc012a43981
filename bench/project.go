package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"starloom/executor/duckdb"
	"starloom/internal/dialect"
)

//go:embed model.yaml
var model string

// project is a folder to work in. After its first error, it does nothing.
type project struct {
	binary, dir string
	err         *error
}

func (b *bench) newProject(name string) *project {
	p := &project{b.binary, filepath.Join(b.dir, name), new(error)}
	p.write("starloom.yaml", "name: bench\n")
	p.write("model/model.yaml", model)
	return p
}

func (p *project) do(work func() error) time.Duration {
	start := time.Now()
	if *p.err == nil {
		*p.err = work()
	}
	return time.Since(start)
}

// place makes the folder for a file.
func (p *project) place(name string) string {
	path := filepath.Join(p.dir, name)
	p.do(func() error { return os.MkdirAll(filepath.Dir(path), 0o755) })
	return path
}

func (p *project) write(name, content string) {
	path := p.place(name)
	p.do(func() error { return os.WriteFile(path, []byte(content), 0o644) })
}

// checkpoint returns a function that puts the warehouse back as it is now.
func (p *project) checkpoint() (restore func()) {
	live, saved := filepath.Join(p.dir, ".starloom"), filepath.Join(p.dir, "saved")
	replace := func(to, from string) {
		p.do(func() error { return errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from))) })
		// Or the next commit would pay for flushing the copy.
		syscall.Sync()
	}
	replace(saved, live)
	return func() { replace(live, saved) }
}

func (p *project) output(args ...string) (stdout string, took time.Duration) {
	took = p.do(func() error {
		out, err := exec.Command(p.binary, append([]string{"-C", p.dir}, args...)...).Output()
		if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
			return fmt.Errorf("starloom %s: %s", args[0], exit.Stderr)
		}
		stdout = string(out)
		return err
	})
	return stdout, took
}

func (p *project) starloom(args ...string) time.Duration {
	_, took := p.output(args...)
	return took
}

// value gives a query's one row.
func (p *project) value(query string) string {
	out, _ := p.output("query", "--format", "csv", query)
	_, row, _ := strings.Cut(strings.TrimSpace(out), "\n")
	return row
}

// expect stops the benchmark if a run was fast because it was wrong.
func (p *project) expect(query, want string) {
	if got := p.value(query); *p.err == nil && got != want {
		*p.err = fmt.Errorf("%s gave %s, not %s", query, got, want)
	}
}

func (p *project) quoted(name string) string { return dialect.DuckDB{}.Text(p.place(name)) }

// sql times statements on the same DuckDB, from opening it to closing it.
func (p *project) sql(statements string) time.Duration {
	return p.do(func() error {
		engine, err := duckdb.InMemory()
		if err != nil {
			return err
		}
		conn, err := engine.Connect(context.Background())
		if err != nil {
			return errors.Join(err, engine.Close())
		}
		return errors.Join(conn.Exec(context.Background(), statements), conn.Close(), engine.Close())
	})
}

func (p *project) parquet(name, query string) {
	p.sql(fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, p.quoted(name)))
}
