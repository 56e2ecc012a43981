// Package scenario is `test`: it plays the deliveries that users describe on
// warehouses in memory, or in scratch schemas of the target, and compares the result with what they expect.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"starloom/executor/engine"
	"starloom/internal/command/validate"
	"starloom/internal/fault"
	"starloom/spec"
)

// Options choose what is tested.
type Options struct {
	Dir, Target string
	// Names holds scenarios' names, globs of them, or their files. None means all.
	Names []string
	// Start is the clock of a first run that names none.
	Start time.Time
	// Shuffles is how many other orders to try, with seeds from Seed on.
	Shuffles int
	Seed     uint64
	// DriverFor is set to play the scenarios on the target itself.
	DriverFor func(engine string) engine.Driver
}

// ErrNoScenario reports that there is nothing to run.
var ErrNoScenario = errors.New("there is no scenario")

type tester struct {
	*sandbox
	Options
	// slots bounds the warehouses that exist at once.
	slots chan struct{}
	// secondsLock guards each result's Seconds, which the replays of one scenario add to at once.
	secondsLock sync.Mutex
}

// Run tests the project. With a mistake in the model or in a scenario, the report holds only that.
func Run(ctx context.Context, options Options) (Report, error) {
	start, report := time.Now(), Report{Scenarios: []*Result{}, Diagnostics: spec.Diagnostics{}}
	box, scripts, err := prepare(ctx, options)
	if diagnostics, ok := errors.AsType[spec.Diagnostics](err); ok {
		report.Diagnostics = diagnostics
		return report, nil
	} else if err != nil {
		return report, err
	}
	t := &tester{sandbox: box, Options: options, slots: make(chan struct{}, runtime.GOMAXPROCS(0))}
	if box.target != nil {
		t.slots = make(chan struct{}, 1)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(t.slots))
	for _, script := range scripts {
		result := &Result{Name: script.Name, File: script.Pos.File, Runs: len(script.runs), Failures: []Failure{}}
		report.Scenarios = append(report.Scenarios, result)
		group.Go(func() error {
			if err := t.test(ctx, script, result); err != nil {
				return fmt.Errorf("%s: %s", script.Name, box.project.Redact(err.Error()))
			}
			return nil
		})
	}
	err = group.Wait()
	report.Project, report.Seconds = box.project.Redact(box.project.Name), time.Since(start).Seconds()
	report.Passed = report.failed() == 0
	return report, err
}

func prepare(ctx context.Context, options Options) (*sandbox, []*script, error) {
	target := options.Target
	if options.DriverFor == nil {
		target = spec.AsDuckDB(target)
	}
	p, err := validate.Project(ctx, options.Dir, target)
	if err != nil {
		return nil, nil, err
	}
	scenarios, problems, err := spec.LoadScenarios(p.Dir, options.Start)
	if err != nil {
		return nil, nil, err
	}
	if scenarios, err = choose(scenarios, options.Names); err != nil && len(problems) == 0 {
		return nil, nil, err
	}
	var driver engine.Driver
	if options.DriverFor != nil {
		driver = options.DriverFor(p.Target.Engine)
	}
	box, err := newSandbox(ctx, p, driver)
	if err != nil {
		return nil, nil, errors.New(p.Redact(err.Error()))
	}
	var scripts []*script
	for _, scenario := range scenarios {
		scripts = append(scripts, box.bind(scenario, &problems))
	}
	if len(problems) > 0 {
		return nil, nil, withSnippets(p, problems.Sorted())
	}
	return box, scripts, nil
}

func choose(scenarios []*spec.Scenario, patterns []string) ([]*spec.Scenario, error) {
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("%w; describe one in a .yaml file under tests/", ErrNoScenario)
	}
	chosen := map[*spec.Scenario]bool{}
	for _, pattern := range patterns {
		var names []string
		isUsed, place := false, path.Clean(filepath.ToSlash(pattern))
		for _, s := range scenarios {
			if matches, _ := path.Match(pattern, s.Name); matches || pattern == s.Name || strings.HasPrefix(s.Pos.File+"/", place+"/") {
				chosen[s], isUsed = true, true
			}
			names = append(names, s.Name)
		}
		if !isUsed {
			return nil, fmt.Errorf("%w %q; %s", ErrNoScenario, pattern, spec.Suggest(pattern, names))
		}
	}
	return slices.DeleteFunc(scenarios, func(s *spec.Scenario) bool { return len(patterns) > 0 && !chosen[s] }), nil
}

// withSnippets quotes scenarios but not fixtures, whose rows may be personal.
func withSnippets(p *spec.Project, problems spec.Diagnostics) spec.Diagnostics {
	var lines []string
	for i := range problems {
		problem := &problems[i]
		if i == 0 || problem.File != problems[i-1].File {
			lines = nil
			if extension := strings.ToLower(path.Ext(problem.File)); problem.Code != spec.CodeLimit && (extension == ".yaml" || extension == ".yml") {
				// A file that cannot be read has been reported as such.
				content, _ := os.ReadFile(p.Resolve(problem.File))
				lines = strings.Split(strings.TrimPrefix(string(content), "\ufeff"), "\n")
			}
		}
		if problem.Message = p.Redact(problem.Message); problem.Line >= 1 && problem.Line <= len(lines) {
			problem.Snippet = p.Redact(strings.TrimRight(lines[problem.Line-1], "\r"))
		}
	}
	return problems
}

// timedReplay waits for a slot, and adds the replay's time to the result's.
func (t *tester) timedReplay(ctx context.Context, script *script, result *Result, do func(*replay) error) error {
	t.slots <- struct{}{}
	defer func() { <-t.slots }()
	if err := ctx.Err(); err != nil {
		return err
	}
	start := time.Now()
	err := t.withReplay(ctx, script, do)
	t.secondsLock.Lock()
	defer t.secondsLock.Unlock()
	result.Seconds += time.Since(start).Seconds()
	return err
}

func (t *tester) test(ctx context.Context, script *script, result *Result) error {
	var outcome []*expectation
	err := t.timedReplay(ctx, script, result, func(r *replay) error {
		failures, err := r.play(ctx, script)
		if result.Failures = append(result.Failures, failures...); err == nil && failures == nil && t.Shuffles > 0 {
			outcome, err = r.outcome(ctx)
		}
		return err
	})
	if err == nil && outcome != nil {
		if result.NotShuffled = whyNotShuffle(script, outcome); result.NotShuffled == "" {
			err = t.shuffle(ctx, script, outcome, result)
		}
	}
	refused := t.target.takeRefused()
	if len(refused) > 0 && fault.Is(err) {
		// The engine would not even make the tables.
		result.Failures, err = append(result.Failures, Failure{Pos: script.Pos, Message: t.project.Redact(err.Error())}), nil
	}
	if result.Passed = len(result.Failures) == 0; !result.Passed {
		for _, sql := range refused {
			result.Refused = append(result.Refused, t.project.Redact(sql))
		}
	}
	for _, in := range t.inputs {
		if in.whyUnreadable != "" && !script.feeds(in) && !result.Passed {
			result.Notes = append(result.Notes, t.project.Redact("source "+in.name+" was empty, as nothing was delivered to it and it cannot be read here: "+in.whyUnreadable))
		}
	}
	return err
}
