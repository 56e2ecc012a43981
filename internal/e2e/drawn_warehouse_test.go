package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"starloom/cmd/starloom/cli"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/spec"
)

// scriptedProject writes down what is done to it, as commands for a shell.
type scriptedProject struct {
	*project
	script []string
}

func newScriptedProject(h *playedHistory, e testEngine, folder string) *scriptedProject {
	p := &scriptedProject{project: &project{t: h, testEngine: e, dir: h.test.TempDir()}}
	p.note("mkdir -p %s/{model,people,regions,lines} && cd %[1]s", folder)
	p.put("starloom.yaml", e.settings(h.test))
	return p
}

func (p *scriptedProject) note(format string, args ...any) {
	p.script = append(p.script, fmt.Sprintf(format, args...))
}

// put compresses the text if the name says so.
func (p *scriptedProject) put(name, text string) {
	if path.Ext(name) != ".gz" {
		p.note("cat > %s <<'END'\n%sEND", name, text)
		p.write(name, text)
		return
	}
	p.note("gzip > %s <<'END'\n%sEND", name, text)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err := writer.Write([]byte(text))
	p.must(err)
	p.must(writer.Close())
	p.write(name, packed.String())
}

func (p *scriptedProject) remove(name string) {
	p.note("rm %s", name)
	p.must(os.Remove(p.path(name)))
}

// residentDriver keeps one warehouse in memory from each command to the next.
type residentDriver struct {
	duckdb.Memory
	db engine.Engine
}

type unclosedEngine struct{ engine.Engine }

func (unclosedEngine) Close() error { return nil }

func (d *residentDriver) Open(ctx context.Context, p *spec.Project, access engine.Access) (_ engine.Engine, err error) {
	if d.db == nil {
		d.db, err = d.Memory.Open(ctx, p, access)
	}
	return unclosedEngine{d.db}, err
}

// freshWarehouse has only ever loaded new files, with one model. It is on DuckDB, whatever engine is being tested.
type freshWarehouse struct {
	*scriptedProject
	resident *residentDriver
	yaml     string
	layout   *spec.Project
	runs     []freshRun
	lines    []string
}

func (f *freshWarehouse) close() {
	if f != nil && f.resident.db != nil {
		_ = f.resident.db.Close()
	}
}

// freshLines gives what the warehouse must hold. The last fresh warehouse serves again if its runs are the first of those needed.
func (h *playedHistory) freshLines() []string {
	runs, yaml := h.freshRuns(), h.model.yaml()
	if f := h.fresh; f == nil || f.yaml != yaml || len(f.runs) > len(runs) || !slices.EqualFunc(f.runs, runs[:len(f.runs)], freshRun.equals) {
		h.startFresh(yaml)
	}
	f := h.fresh
	if len(f.runs) == len(runs) {
		return f.lines
	}
	for _, run := range runs[len(f.runs):] {
		for _, name := range slices.Sorted(maps.Keys(run.files)) {
			f.put(name, run.files[name])
		}
		f.note("starloom apply --now %s", juneDay(run.day))
		if o := f.try("apply", "--now", juneDay(run.day)); o.code != cli.ExitDone {
			h.Fatalf("a fresh warehouse refuses what stands\n%s", o)
		}
	}
	if len(runs) == 1 {
		h.count("fresh in one batch")
	} else {
		h.count("fresh in recorded runs")
	}
	f.runs, f.lines = runs, f.contents(f.layout, false).lines()
	return f.lines
}

func (h *playedHistory) startFresh(yaml string) {
	h.fresh.close()
	driver := &residentDriver{}
	project := &scriptedProject{project: &project{t: h, testEngine: testEngine{driver: driver}, dir: h.test.TempDir()}}
	project.note("mkdir -p fresh/{people,regions,lines} && cp -r drawn/model fresh && cd fresh")
	project.put("starloom.yaml", "name: test\n")
	project.model(yaml)
	next := &freshWarehouse{scriptedProject: project, resident: driver, yaml: yaml}
	if h.fresh != nil && h.fresh.yaml == yaml {
		next.layout = h.fresh.layout
	} else {
		next.layout = project.loadModel()
	}
	h.fresh = next
}

// inDirectory gives the model as it is in another folder, which saves reading it again.
func inDirectory(model *spec.Project, dir string) *spec.Project {
	moved := *model
	moved.Dir = dir
	return &moved
}
