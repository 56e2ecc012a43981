package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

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

func (p *project) same(subject string, got, want []string) {
	p.t.Helper()
	if len(got) != len(want) || strings.Join(got, "\n") != strings.Join(want, "\n") {
		p.t.Fatalf("%s\ngot:\n  %s\nwant:\n  %s", subject, strings.Join(got, "\n  "), strings.Join(want, "\n  "))
	}
}

func (p *project) parquet(name, query string) *project {
	p.t.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755))
	p.inMemory(fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, dialect.DuckDB{}.Text(p.path(name))))
	return p
}

func (p *project) has(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

// found gives the first group of each match.
func found(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1])
	}
	return groups
}

func (p *project) copyIn(from, folder string) *project {
	content, err := os.ReadFile(from)
	p.must(err)
	return p.write(filepath.Join(folder, filepath.Base(from)), string(content))
}

func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never came", what)
		}
	}
}

func matchesGolden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile("testdata/"+name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile("testdata/" + name); string(want) != got {
		t.Fatalf("testdata/%s differs; run with -update and review the change:\n%s", name, got)
	}
}
