package ledger

import (
	"context"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Command is what a run was for.
type Command string

// The commands that make runs. Reload is the first part of `apply --reload`.
const (
	Apply     Command = "apply"
	Reconcile Command = "reconcile"
	Reload    Command = "reload"
	Unload    Command = "unload"
	Erase     Command = "erase"
)

// Outcome is how a run ended.
type Outcome string

// The outcomes. A run is Unfinished while it goes on, and stays so if its process dies.
const (
	OK         Outcome = "ok"
	Warned     Outcome = "warned"
	Failed     Outcome = "failed"
	Unfinished Outcome = "unfinished"
)

// Run is one execution of a plan that writes.
type Run struct {
	Number  int64
	Command Command
	// Clock is the time that the run took for the present.
	Clock   time.Time
	Seconds float64
	Outcome Outcome
}

// LastRun is what the next run needs to know of the one before it.
type LastRun struct {
	// Number is 0 if nothing has run.
	Number int64
	// EndedBadly is set if it failed or was cut short.
	EndedBadly bool
}

// LastRun reads it in one statement.
func (l Ledgers) LastRun(ctx context.Context) (LastRun, error) {
	row, err := l.aggregate(ctx, l.sql("SELECT max(run), max(CASE WHEN outcome IN (%s, %s) THEN run END) FROM %s", string(Failed), string(Unfinished), ddl.Runs))
	if err != nil {
		return LastRun{}, err
	}
	return LastRun{Number: row.Int(0), EndedBadly: row[1] != nil && row.Int(1) == row.Int(0)}, nil
}

// RecentRuns lists the latest runs, oldest first.
func (l Ledgers) RecentRuns(ctx context.Context, count int) ([]Run, error) {
	runs, err := read(ctx, l, l.sql("SELECT run, command, clock, seconds, outcome FROM %s ORDER BY run DESC LIMIT %s", ddl.Runs, count),
		func(row engine.Row) Run {
			return Run{row.Int(0), Command(row.Text(1)), row.Time(2), row.Float(3), Outcome(row.Text(4))}
		})
	slices.Reverse(runs)
	return runs, err
}

// StartRun records a run as Unfinished.
func (l Ledgers) StartRun(ctx context.Context, run Run) error {
	return engine.ExecAll(ctx, l.conn, l.insert(ddl.Runs, engine.Row{run.Number, string(run.Command), run.Clock, nil, string(Unfinished)}))
}

// Findings is what a run records when it ends, besides its outcome.
type Findings struct {
	// Repeats are new files whose content had been loaded before.
	Repeats   []File
	Sightings []Sighting
	// Listed names the tables whose LastListed moves to the run's day.
	Listed   []string
	Ignored  []Ignored
	Captured []Captured
	Figures  []TableFigures
	Alerts   []Alert
	// HasWebhook leaves the alerts as unsent.
	HasWebhook bool
}

// FinishRun records a run's findings, and then its time and outcome.
func (l Ledgers) FinishRun(ctx context.Context, run Run, found Findings) error {
	return l.together(ctx, slices.Concat(
		l.insertSkipped(found.Repeats, Repeat, run.Number, run.Clock),
		l.updateSighted(found.Sightings),
		l.markListed(found.Listed, run.Clock),
		l.markIgnored(found.Ignored),
		l.markCaptured(found.Captured),
		l.insertFigures(run.Number, found.Figures),
		l.insertAlerts(found.Alerts, run.Clock, found.HasWebhook),
		[]string{l.sql("UPDATE %s SET seconds = %s, outcome = %s WHERE run = %s", ddl.Runs, run.Seconds, string(run.Outcome), run.Number)},
	))
}
