package spec

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Scenario is a test of the model, as written: the names in it have not been checked against the model.
type Scenario struct {
	Name     string
	Pos      Pos
	Shuffles bool
	Runs     []*ScenarioRun
}

// ScenarioRun is one apply, with what comes before it and what must hold after.
type ScenarioRun struct {
	Pos                      Pos
	Now                      time.Time
	Deliveries, Expectations []*RowSet
	Fails, Warns             []Phrase
}

// Phrase is text that a message must hold.
type Phrase struct {
	Text string
	Pos  Pos
}

// LoadScenarios reads every scenario under tests/. A first run that names no clock runs at start.
func LoadScenarios(dir string, start time.Time) ([]*Scenario, Diagnostics, error) {
	files, err := doublestar.Glob(os.DirFS(dir), "tests/**/*.{yaml,yml,YAML,YML}", doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(files)
	r := &resolver{}
	checker, taken := newSchemaChecker(scenarioSchema(), &r.problems), map[string]Pos{}
	var scenarios []*Scenario
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "/.") }) {
		documents, ok := parseFile(dir, file, &r.problems)
		if documents = slices.DeleteFunc(documents, (*node).isNull); ok && len(documents) == 0 {
			r.problems.Add(Pos{file, 1, 1}, CodeMissingKey, "add `deliver:` and `expect:`, or remove the file", "the file holds no scenario")
		}
		for i, document := range documents {
			name := strings.TrimSuffix(strings.TrimPrefix(file, "tests/"), path.Ext(file))
			if len(documents) > 1 {
				name += fmt.Sprint("-", i+1)
			}
			before := len(r.problems)
			checker.check(document)
			s := r.resolveScenario(document, name, start)
			if len(r.problems) == before && !slices.ContainsFunc(s.Runs, (*ScenarioRun).expectsAnything) {
				r.problems.Add(s.Pos, CodeMissingKey, "add `expect:`, `fails:` or `warns:`", "scenario %q expects nothing, so it would prove nothing", s.Name)
			}
			if first, isTaken := taken[s.Name]; isTaken {
				r.problems.Add(s.Pos, CodeDuplicate, "give one of them another `name`", "the scenario %q is already at %s", s.Name, first)
			}
			scenarios, taken[s.Name] = append(scenarios, s), s.Pos
		}
	}
	return scenarios, r.problems, nil
}

func (run *ScenarioRun) expectsAnything() bool {
	return len(run.Expectations)+len(run.Fails)+len(run.Warns) > 0
}

func (r *resolver) resolveScenario(n *node, name string, clock time.Time) *Scenario {
	s := &Scenario{Name: cmp.Or(n.get("name").text(), name), Pos: n.pos, Shuffles: n.get("shuffle") == nil || n.get("shuffle").isTrue()}
	runs, atEnd := n.get("runs").items(), r.resolveRowSets(n.get("expect"))
	if n.has("runs") {
		r.forbid(n, "beside `runs`, but in one of them", "now", "deliver", "fails", "warns")
	} else {
		runs = []*node{n}
	}
	for i, entry := range runs {
		run := &ScenarioRun{Pos: entry.pos, Now: clock, Deliveries: r.resolveRowSets(entry.get("deliver")), Fails: phrases(entry.get("fails")), Warns: phrases(entry.get("warns"))}
		if now := entry.get("now"); now != nil {
			var ok bool
			if run.Now, ok = ParseTime(now.value); !ok || run.Now.Year() < 1 || run.Now.Year() > 9998 {
				r.problems.Add(now.pos, CodeBadValue, "write a time like 2026-05-31 or 2026-05-31T14:00:00Z", "%q is not a time", now.value)
			} else if i > 0 && run.Now.Before(s.Runs[i-1].Now) {
				r.problems.Add(now.pos, CodeConflict, "put the runs in order, and give the first a `now`", "the clock goes back: the run before is at %s", s.Runs[i-1].Now.Format(time.DateTime))
			}
		}
		if entry != n {
			run.Expectations = r.resolveRowSets(entry.get("expect"))
		}
		if i == len(runs)-1 {
			run.Expectations = append(run.Expectations, atEnd...)
		}
		s.Runs, clock = append(s.Runs, run), run.Now.AddDate(0, 0, 1)
	}
	return s
}

func phrases(n *node) (all []Phrase) {
	for _, item := range n.items() {
		all = append(all, Phrase{item.value, item.pos})
	}
	return all
}
