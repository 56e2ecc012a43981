package executor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

// Options are what a plan's parameters and the executor need to know of a run.
type Options struct {
	Now time.Time
	// Webhook is where alerts go, if anywhere.
	Webhook string
	// Drifted stops the tables that it names.
	Drifted map[string][]string
	// Embedded starts the engine that reads files for a remote target.
	Embedded func() (engine.Engine, error)
	// Progress is told which steps are running, whenever that changes.
	Progress func(running []string, done, total int)

	followsFailure bool
}

// execution is one run of a plan.
type execution struct {
	*Warehouse
	Options
	planned plan.Plan
	number  int64
	intents atomic.Int64

	sessions map[string]*session
	// blocked holds the tables with a write that only the next run can finish.
	blocked sync.Map
	// failed holds the tables with a step that went wrong.
	failed sync.Map
	// backlogged holds the tables that have more than a batch.
	backlogged sync.Map

	extractions map[*spec.Database]*extraction

	startEmbedded  func() (engine.Engine, error)
	embeddedEngine engine.Engine

	progress sync.Mutex
	running  []string
	done     int
}

type outcome struct {
	ended     chan struct{}
	succeeded bool
}

// Execute runs a plan that writes nothing, and so is not recorded.
func (w *Warehouse) Execute(ctx context.Context, planned plan.Plan, options Options) (*Result, error) {
	if err := planned.Verify(); err != nil {
		return nil, err
	}
	result, _ := w.execute(ctx, planned, options, 0)
	return result, nil
}

// execute also returns the files that needed no loading, for the run to record.
func (w *Warehouse) execute(ctx context.Context, planned plan.Plan, options Options, number int64) (*Result, ledger.Findings) {
	e := &execution{Warehouse: w, Options: options, planned: planned, number: number, sessions: map[string]*session{}}
	e.startEmbedded = sync.OnceValues(func() (_ engine.Engine, err error) {
		e.embeddedEngine, err = options.Embedded()
		return e.embeddedEngine, err
	})
	e.planExtractions(ctx)
	result, outcomes := &Result{Run: number, Tables: []*TableResult{}, Problems: []Problem{}}, map[*plan.Step]*outcome{}
	for _, step := range planned.Steps {
		if outcomes[step] = (&outcome{ended: make(chan struct{})}); e.sessions[step.Table] == nil {
			e.sessions[step.Table] = e.newSession(step.Table)
			result.Tables = append(result.Tables, e.sessions[step.Table].result)
		}
		e.sessions[step.Table].stepsLeft++
	}
	var steps sync.WaitGroup
	slots := make(chan struct{}, w.Project.Target.Parallel)
	for _, step := range planned.Steps {
		steps.Go(func() {
			defer close(outcomes[step].ended)
			for _, earlier := range slices.Concat(step.Needs, step.After) {
				<-outcomes[earlier].ended
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			isReady := !slices.ContainsFunc(step.Needs, func(needed *plan.Step) bool { return !outcomes[needed].succeeded })
			outcomes[step].succeeded = e.attempt(ctx, step, isReady)
		})
	}
	steps.Wait()
	result.Problems = append(result.Problems, e.removeExtractions()...)
	if e.embeddedEngine != nil {
		// It holds only temporary tables.
		_ = e.embeddedEngine.Close()
	}
	var found ledger.Findings
	for _, table := range result.Tables {
		result.Problems = append(result.Problems, e.sessions[table.Name].problems...)
		e.sessions[table.Name].addFindings(&found)
	}
	// Assertions and freshness belong to no table.
	result.Tables = slices.DeleteFunc(result.Tables, func(t *TableResult) bool { return t.Name == "" })
	if ctx.Err() != nil {
		result.Problems = append(result.Problems, Problem{Severity: Failure, Message: "the run was cancelled; what it finished is kept, and the next run does the rest"})
	}
	return result, found
}

func (e *execution) attempt(ctx context.Context, step *plan.Step, isReady bool) (succeeded bool) {
	s := e.sessions[step.Table]
	e.report(step.ID, true)
	defer e.report(step.ID, false)
	defer s.endStep()
	_, isBlocked := e.blocked.Load(step.Table)
	_, writesBlocked := e.blocked.Load(step.Writes)
	if !isReady || isBlocked || writesBlocked || ctx.Err() != nil || step.Writes != step.Table && e.Drifted[step.Writes] != nil {
		s.result.Failed = s.result.Failed || ctx.Err() != nil && step.Writes != "" || !isReady || writesBlocked
		return false
	}
	if step.Last && e.hasBacklog() {
		return true
	}
	start := time.Now()
	err := s.run(engine.WithStep(ctx, engine.Step{Run: e.number, ID: step.ID}), step)
	s.result.Seconds += time.Since(start).Seconds()
	if drift := e.Drifted[step.Table]; drift != nil {
		const advice = "undo that, or bring the table back to the model in a migration file of your own"
		err = errors.Join(fault.Mark(errors.New(strings.Join(append(drift, advice), "\n"))), err)
		e.blocked.Store(step.Table, true)
	}
	if errors.Is(err, errUnfinished) {
		e.blocked.Store(step.Table, true)
		e.blocked.Store(step.Writes, true)
	}
	switch {
	case err == nil:
		return true
	case ctx.Err() != nil:
	case fault.Is(err):
		s.note(Error, err.Error())
	default:
		s.note(Failure, err.Error())
	}
	s.result.Failed = true
	e.failed.Store(step.Table, true)
	return false
}

func (e *execution) hasBacklog() bool {
	for range e.backlogged.Range {
		return true
	}
	return false
}

func (e *execution) report(id string, isStarting bool) {
	e.progress.Lock()
	defer e.progress.Unlock()
	if isStarting {
		e.running = append(e.running, id)
	} else {
		e.running = slices.DeleteFunc(e.running, func(other string) bool { return other == id })
		e.done++
	}
	if e.Progress != nil {
		e.Progress(e.running, e.done, len(e.planned.Steps))
	}
}
