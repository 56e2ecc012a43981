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
	"slices"
	"strings"
	"syscall"
	"time"

	"starloom/internal/dialect"
)

//go:embed model.yaml
var model string

// project is a folder to work in.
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

// discard frees the disk.
func (p *project) discard() {
	if !p.keep {
		p.do(func() error { return os.RemoveAll(p.dir) })
	}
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
	live, saved := p.place(".starloom/."), p.place("saved")
	replace := func(to, from string) {
		p.do(func() error {
			return errors.Join(os.MkdirAll(from, 0o755), os.RemoveAll(to), os.CopyFS(to, os.DirFS(from)))
		})
	}
	replace(saved, live)
	return func() { replace(live, saved) }
}

// sample is what one process took, and the last line that it printed.
type sample struct {
	seconds, megabytes float64
	answer             string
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
		s = sample{time.Since(start).Seconds(), peakMegabytes(command.ProcessState), out[strings.LastIndex(out, "\n")+1:]}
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

// flush keeps the next commit from paying for what was written before it.
func flush() { syscall.Sync() }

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
		flush()
		times = append(times, p.starloom(args...))
	}
	return times
}

// value gives a query's one row.
func (p *project) value(query string) string {
	return p.starloom("query", "--format", "csv", query).answer
}

// expect stops the part if a run was fast because it was wrong.
func (p *project) expect(query string, want any) { p.agree(query, p.value(query), fmt.Sprint(want)) }

func (p *project) agree(what, got, want string) {
	if p.err == nil && got != want {
		p.err = fmt.Errorf("in %s, %s gave %s, not %s", p.dir, what, got, want)
	}
}

func (p *project) sql(statements string) sample {
	var self string
	p.do(func() (err error) { self, err = os.Executable(); return err })
	return p.run(self, sqlCommand, statements)
}

// deliver writes a query's rows under `landing`, in the format that the name ends with.
func (p *project) deliver(name, query string) {
	p.sql(fmt.Sprintf("COPY (%s) TO %s", query, dialect.DuckDB{}.Text(p.place("landing/"+name))))
}

// settle waits until files are old enough for Starloom to trust their times, as real deliveries are.
func (b *bench) settle() { b.do(func() error { time.Sleep(3 * time.Second); return nil }) }

type samples []sample

func (s samples) sorted() (seconds []float64) {
	for _, one := range s {
		seconds = append(seconds, one.seconds)
	}
	slices.Sort(seconds)
	return seconds
}

func (s samples) median() float64 {
	seconds := s.sorted()
	return (seconds[(len(s)-1)/2] + seconds[len(s)/2]) / 2
}

func (s samples) peak() (megabytes float64) {
	for _, one := range s {
		megabytes = max(megabytes, one.megabytes)
	}
	return megabytes
}
