package executor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/planner/plan"
	"starloom/spec"
)

// session is the state that one table's steps share. They run one at a time.
type session struct {
	*execution
	conn engine.Conn
	// local reads files. It is conn, unless rows are uploaded to the target.
	local    engine.Conn
	cleanups []func(context.Context) error
	// mirrorFolder is where the embedded engine wrote a mirror.
	mirrorFolder string
	params       plan.Values
	stepsLeft    int
	step         *plan.Step
	arrivals

	result   *TableResult
	problems []Problem
}

func (e *execution) newSession(table string) *session {
	s := &session{execution: e, params: plan.Values{}, result: &TableResult{Name: table, Figures: spec.NoFigures()}}
	s.set(plan.Now, e.Now)
	s.set(plan.Run, e.number)
	s.set(plan.HasWorkTables, e.followsFailure)
	s.set(plan.HasWebhook, e.Webhook != "")
	return s
}

// ledgers uses the table's own connection, as other sessions run at the same time.
func (s *session) ledgers() ledger.Ledgers { return ledger.On(s.conn, s.Location) }

// set takes any value that an engine.Row can hold.
func (s *session) set(p plan.Param, value any) { s.params[p] = engine.Literal(s.Dialect, value) }

func (s *session) note(severity Severity, message string) {
	s.problems = append(s.problems, Problem{severity, s.result.Name, s.step.ID, s.Project.Redact(message)})
}

// endStep frees the connection, with its work tables, after the table's last step.
func (s *session) endStep() {
	if s.stepsLeft--; s.stepsLeft > 0 || s.conn == nil {
		return
	}
	ctx, cancel := engine.CleanupContext(context.Background())
	defer cancel()
	var err error
	for _, cleanup := range s.cleanups {
		err = errors.Join(err, cleanup(ctx))
	}
	if err := errors.Join(err, s.conn.Close(), s.closeBatch()); err != nil {
		s.note(Notice, "cleaning up: "+err.Error())
	}
}

func (s *session) connect(ctx context.Context) error {
	conn, err := s.engine.Connect(ctx)
	if err != nil {
		return err
	}
	s.conn = s.lease.Guard(conn)
	return conn.Exec(ctx, s.Dialect.Use(s.Catalog, s.Schema))
}

// run does a step's statements in turn, and each group of adjacent writes as one.
func (s *session) run(ctx context.Context, step *plan.Step) (err error) {
	if s.step = step; s.conn == nil {
		if err := s.connect(ctx); err != nil {
			return err
		}
	}
	if s.Drifted[step.Table] != nil {
		return s.checkContractOnly(ctx, step)
	}
	before := maps.Clone(s.result.Figures)
	for rest := step.Statements; len(rest) > 0 && err == nil; {
		count := slices.IndexFunc(rest, func(next plan.Statement) bool { return next.Role != plan.Write })
		switch {
		case count != 0:
			if count < 0 {
				count = len(rest)
			}
			err = s.writeAll(ctx, rest[:count])
		case s.params.Meet(rest[0].If...):
			err = s.perform(ctx, rest[0])
		}
		rest = rest[max(count, 1):]
	}
	if err != nil && step.Writes != "" {
		s.result.Figures = before
	}
	return err
}
