package main

import (
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"starloom/internal/dialect"
)

//go:embed model.yaml
var model string

// project is a folder in which commands are run and timed.
type project struct {
	*bench
	dir string
	env []string
}

func (b *bench) folder(names ...string) *project {
	p := &project{bench: b, dir: filepath.Join(b.dir, filepath.Join(names...))}
	p.do(func() error { return os.MkdirAll(p.dir, 0o755) })
	return p
}

func (b *bench) newProject(names ...string) *project {
	p := b.folder(names...)
	p.target("engine: duckdb, path: .starloom/warehouse.duckdb")
	p.write("model/model.yaml", model)
	return p
}

func (p *project) target(settings string) {
	p.write("starloom.yaml", "name: bench\ntargets:\n  only: {"+settings+"}\n")
}

// discard removes the folder to free the disk, unless -keep was given.
func (p *project) discard() {
	if !p.keep {
		p.do(func() error { return os.RemoveAll(p.dir) })
	}
}

// pathFor returns the full path of a file in the project, and makes its folder.
func (p *project) pathFor(name string) string {
	path := filepath.Join(p.dir, name)
	p.do(func() error { return os.MkdirAll(filepath.Dir(path), 0o755) })
	return path
}

func (p *project) write(name, content string) {
	path := p.pathFor(name)
	p.do(func() error { return os.WriteFile(path, []byte(content), 0o644) })
}

// checkpoint returns a function that puts the warehouse back as it is now.
func (p *project) checkpoint() (restore func()) {
	live, saved := p.pathFor(".starloom/."), p.pathFor("saved")
	replace := func(to, from string) {
		p.do(func() error {
			return errors.Join(os.MkdirAll(from, 0o755), os.RemoveAll(to), os.CopyFS(to, os.DirFS(from)))
		})
	}
	replace(saved, live)
	return func() { replace(live, saved) }
}

func (p *project) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(p.ctx, args[0], args[1:]...)
	command.Dir, command.Env = p.dir, append(os.Environ(), p.env...)
	return command
}

// run times a whole process.
func (p *project) run(args ...string) (s sample) {
	p.do(func() error {
		var stdout, stderr bytes.Buffer
		command := p.command(args...)
		command.Stdout, command.Stderr = &stdout, &stderr
		start := time.Now()
		if err := command.Run(); err != nil {
			return fmt.Errorf("%s in %s: %w\n%s%s", filepath.Base(args[0]), p.dir, err, &stdout, &stderr)
		}
		out := strings.TrimSpace(stdout.String())
		cpu := command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		s = sample{time.Since(start).Seconds(), cpu.Seconds(), peakMegabytes(command.ProcessState), out[strings.LastIndex(out, "\n")+1:]}
		return nil
	})
	return s
}

func peakMegabytes(process *os.ProcessState) float64 {
	peak := float64(process.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / 1e6
	}
	return peak * 1024 / 1e6
}

// flushDisk writes out pending data, so that the next timed command does not wait for it when it commits.
func flushDisk() { syscall.Sync() }

func (p *project) starloom(args ...string) sample {
	return p.run(append([]string{p.binary}, args...)...)
}

// repeat times a command, each time from the warehouse as it is now.
func (p *project) repeat(count int, args ...string) (times samples) {
	restore := func() {}
	if count > 1 {
		restore = p.checkpoint()
	}
	for range count {
		restore()
		flushDisk()
		times = append(times, p.starloom(args...))
	}
	return times
}

// value runs a query through Starloom and returns its only row.
func (p *project) value(query string) string {
	return p.starloom("query", "--format", "csv", query).answer
}

// expect fails the part unless a query gives the wanted row, because the time of a wrong load means nothing.
func (p *project) expect(query, want string) { p.expectEqual(query, p.value(query), want) }

func (p *project) expectEqual(what, got, want string) {
	if p.err == nil && got != want {
		p.err = fmt.Errorf("in %s, %s gave %s, not %s", p.dir, what, got, want)
	}
}

// sql runs statements on a bare DuckDB, in a process of its own.
func (p *project) sql(statements string) sample { return p.self(sqlCommand, statements) }

// deliver writes a query's rows under `landing`, in the format that the name ends with.
func (p *project) deliver(name, query string) {
	p.sql(fmt.Sprintf("COPY (%s) TO %s", query, dialect.DuckDB{}.Text(p.pathFor("landing/"+name))))
}

// letFilesAge waits until the delivered files are as old as real ones would be.
// Starloom cannot trust the time of a file that was only just written, and would read it again.
func (b *bench) letFilesAge() { b.do(func() error { time.Sleep(3 * time.Second); return nil }) }
