package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"starloom/cmd/starloom/cli"
	"starloom/internal/sqlparse"
	"starloom/spec"
)

// playedHistory plays a case's steps on a warehouse, and holds it against a fresh one after each.
type playedHistory struct {
	account
	test    *testing.T
	without map[string]bool
	main    *scriptedProject
	fresh   *freshWarehouse
	// runs holds the numbers that each day's commands gave their runs, and "" for one that died.
	runs map[int][]string

	day   int
	clock string
	// crashAt is set until the step's first command that writes has had its chance to die.
	crashAt                  int
	hasClockGoneBack, isOver bool

	played []historyStep
	counts map[string]int
	// failure is empty while all is well. Its first line says what kind it is.
	failure string
}

// abandoned is the panic that ends a history at its first failure. The test goes on, to look for a simpler case.
type abandoned struct{}

func (h *playedHistory) Helper() {}

func (h *playedHistory) Fatalf(format string, args ...any) {
	h.failure = fmt.Sprintf(format, args...)
	panic(abandoned{})
}

func (h *playedHistory) count(event string) { h.counts[event]++ }

func playCase(t *testing.T, e testEngine, c drawnCase, without map[string]bool) (h *playedHistory) {
	h = &playedHistory{test: t, without: without, counts: map[string]int{}, runs: map[int][]string{}, day: 1}
	defer func() {
		h.fresh.close()
		if cause := recover(); cause != nil && cause != (abandoned{}) {
			panic(cause)
		}
	}()
	h.main = newScriptedProject(h, e, "drawn")
	h.useModel(c.model)
	for _, name := range c.model.names() {
		h.count(name)
	}
	for _, s := range c.steps {
		if len(h.played) < c.length && !h.isOver {
			h.play(s)
		}
	}
	if without["midway"] {
		h.judge()
	}
	return h
}

func (h *playedHistory) play(s historyStep) {
	if len(h.played) == 0 && s.kind != "deliver" {
		return
	}
	// Versions that a clock dates while it is behind depend on deliveries that may no longer stand.
	isBehind := s.isClockBehind && s.kind == "deliver" && !h.model.feed("people").isDatedByClock
	if h.clock, h.crashAt = juneDay(h.day), s.crashAt; isBehind {
		h.clock, h.hasClockGoneBack = "2026-05-01", true
	}
	kinds := stepKinds()
	h.played = append(h.played, s)
	if !kinds[slices.IndexFunc(kinds, func(k stepKind) bool { return k.name == s.kind })].play(h, s) {
		h.played = h.played[:len(h.played)-1]
		return
	}
	if h.count(s.kind); isBehind {
		h.count("clock_behind")
	}
	if !h.without["midway"] {
		h.count("midway")
		h.judge()
	}
	h.day++
}

func (h *playedHistory) judge() {
	if h.isOver || len(h.played) == 0 {
		return
	}
	h.compare()
	if !h.without["check"] {
		h.count("check")
		h.require(mustSucceed, "check", "--full")
	}
}

func (h *playedHistory) useModel(m drawnModel) {
	h.model = m
	h.main.put("model/model.yaml", m.yaml())
}

func (h *playedHistory) newPath(file *landedFile) string {
	return fmt.Sprintf("%s/%d.csv", file.feed, h.nextSerial())
}

// require runs a command at the step's time. If the step has a crash, the command dies once first.
func (h *playedHistory) require(verdict refusal, args ...string) outcome {
	command := strings.Join(args[:min(2, len(args))], " ")
	args = append(args, "--now", h.clock)
	o, isDone := outcome{}, false
	if h.crashAt > 0 && args[0] != "migrate" && args[0] != "check" {
		dying := &crash{Driver: h.main.targetDriver(), counts: allButWorkTables, at: h.crashAt, afterEffect: everyOther(h.crashAt + h.day)}
		o, h.crashAt = h.main.through(dying).try(args...), 0
		if isDone = dying.fatal == ""; !isDone {
			h.count("crash")
			h.runs[h.day] = append(h.runs[h.day], "")
			h.main.note("# The next command first dies at statement %d (after its effect: %t): %.100s", dying.at, dying.afterEffect, strings.Join(strings.Fields(dying.fatal), " "))
		}
	}
	if h.main.note("starloom %s", strings.Join(args, " ")); !isDone {
		o = h.main.try(args...)
	}
	h.runs[h.day] = append(h.runs[h.day], found(`(?m)^run (\d+):`, o.stdout)...)
	if isAllowed := o.code == cli.ExitDone && verdict != mustRefuse || o.code == cli.ExitFault && verdict != mustSucceed; !isAllowed {
		h.Fatalf("`%s` exits %d\n%s", command, o.code, o)
	}
	return o
}

// compare requires that the warehouse equals a fresh one, and that none of its tables has an erased value.
func (h *playedHistory) compare() {
	want := h.freshLines()
	layout := h.fresh.layout
	if h.main.isRemote() {
		layout = h.main.loadModel()
	}
	stored := h.main.contents(layout, len(h.erased) > 0)
	for _, person := range h.erased {
		for _, column := range h.personalColumns() {
			if place := stored.find(personalValue(column, person)); place != "" {
				h.Fatalf("an erased value is left\n%s", place)
			}
		}
	}
	h.requireSame("the warehouse differs from a fresh one", stored.lines(), want)
	h.count("comparison")
	h.counts["compared row"] += len(want)
}

// compareAsIfLoaded requires that one more delivery would make no difference, but for its own bad rows.
func (h *playedHistory) compareAsIfLoaded(d standingDelivery) {
	isQuarantine := func(line string) bool { return strings.HasPrefix(line, "quarantine") }
	stored := h.main.contents(h.main.loadModel(), false).lines()
	h.standing = append(h.standing, d)
	h.requireSame("a copy was skipped that would have changed the warehouse",
		slices.DeleteFunc(stored, isQuarantine), slices.DeleteFunc(slices.Clone(h.freshLines()), isQuarantine))
	h.standing = h.standing[:len(h.standing)-1]
}

func (h *playedHistory) requireSame(complaint string, got, want []string) {
	if !slices.Equal(got, want) {
		h.Fatalf("%s\nonly in the warehouse:\n  %s\nmissing from it:\n  %s", complaint,
			strings.Join(linesBeyond(got, want), "\n  "), strings.Join(linesBeyond(want, got), "\n  "))
	}
}

// linesBeyond counts repeats, so a row that is stored twice shows.
func linesBeyond(these, those []string) []string {
	rest := slices.Clone(these)
	for _, line := range those {
		if i := slices.Index(rest, line); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return rest
}

// script gives the shell commands that lead to the warehouse, and those that made the last fresh one.
func (h *playedHistory) script() string {
	lines := h.main.script
	if h.fresh != nil {
		lines = slices.Concat(lines, []string{"cd .."}, h.fresh.script)
	}
	return strings.Join(lines, "\n")
}

func (p *project) loadModel() *spec.Project {
	model, problems, err := sqlparse.Load(p.dir, "")
	if p.must(err); len(problems) > 0 {
		p.t.Fatalf("the model is not valid\n%v", problems)
	}
	return model
}
