package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/internal/sqltext"
	"starloom/planner"
	"starloom/spec"
)

// session is the state that one table's steps share. They run one at a time.
type session struct {
	*execution
	conn engine.Conn
	// local reads files. It is conn, unless the target is remote.
	local    engine.Conn
	cleanups []func(context.Context) error
	// unloaded is where the embedded engine wrote a mirror.
	unloaded  string
	params    params
	stepsLeft int
	step      *planner.Step
	arrivals

	result   *TableResult
	problems []Problem
}

// params holds each parameter as SQL.
type params map[string]string

func (e *execution) newSession(table string) *session {
	s := &session{execution: e, params: params{}, result: &TableResult{Name: table, Figures: spec.NoFigures()}}
	s.set("now", e.Now)
	s.set("run", e.number)
	s.set(planner.Untidy, e.followsFailure)
	s.set("has_webhook", e.Webhook != "")
	return s
}

// ledgers uses the table's own connection, as other sessions run at the same time.
func (s *session) ledgers() ledger.Ledgers { return ledger.On(s.conn, s.Location) }

func (s *session) set(name string, value any) { s.params[name] = engine.Literal(s.Dialect, value) }

func (s *session) holds(conditions []string) bool {
	return !slices.ContainsFunc(conditions, func(condition string) bool {
		name, isReversed := strings.CutPrefix(condition, "!")
		return slices.Contains([]string{"", "NULL", "FALSE", "0"}, s.params[name]) != isReversed
	})
}

func (s *session) fill(sql string, more params) string {
	return sqltext.Fill(sql, "$", "", func(name string) (string, bool) {
		if value, ok := more[name]; ok {
			return value, true
		}
		value, ok := s.params[name]
		return value, ok
	})
}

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

func (s *session) run(ctx context.Context, step *planner.Step) (err error) {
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
		count := slices.IndexFunc(rest, func(next planner.Statement) bool { return next.Role != planner.Write })
		switch {
		case count != 0:
			if count < 0 {
				count = len(rest)
			}
			err = s.writeAll(ctx, rest[:count])
		case s.holds(rest[0].If):
			err = s.perform(ctx, rest[0])
		}
		rest = rest[max(count, 1):]
	}
	if err != nil && step.Writes != "" {
		s.result.Figures = before
	}
	return err
}

func (s *session) writeAll(ctx context.Context, statements []planner.Statement) error {
	due := func(isRepeated bool) (filled []string) {
		s.set(planner.Repeated, isRepeated)
		for _, statement := range statements {
			if s.holds(statement.If) {
				filled = append(filled, s.fill(statement.SQL, nil))
			}
		}
		return filled
	}
	readsFiles := s.batch != nil && slices.ContainsFunc(statements, func(w planner.Statement) bool { return slices.Contains(w.If, "deliveries") })
	var ifRepeated []string
	if !s.Dialect.Capabilities().Transactions {
		ifRepeated = due(true)
	}
	if first := due(false); len(first) > 0 {
		return s.blameParquet(ctx, s.write(ctx, s.step.ID, first, ifRepeated, readsFiles))
	}
	return nil
}

func (s *session) perform(ctx context.Context, statement planner.Statement) error {
	sql, conn := s.fill(statement.SQL, nil), s.conn
	switch {
	case statement.Role == planner.Read:
		return s.read(ctx, statement)
	case statement.Role == planner.Upload:
		return s.sendRows(ctx, statement)
	case statement.Role == planner.Aim:
		return s.aim(ctx, statement.Folder)
	case statement.Role == planner.Seal:
		return s.seal(ctx, statement.Folder)
	case statement.Role == planner.Work:
		s.set(planner.Untidy, true)
		return s.blameParquet(ctx, s.hideValues(s.conn.Exec(ctx, sql)))
	case sql == "":
		return s.judge(statement.Thresholds, s.result.Figures)
	case statement.Embedded:
		conn = s.local
	}
	rows, err := conn.Query(ctx, sql)
	if err != nil {
		return s.blameParquet(ctx, s.hideValues(err))
	}
	switch statement.Role {
	case planner.Probe, planner.Measure:
		for i, field := range rows.Fields {
			s.set(strings.ToLower(field.Name), rows.Rows[0][i])
		}
		if statement.Role == planner.Measure {
			addFigures(s.result.Figures, rows)
		}
		return nil
	case planner.Judge:
		return s.judge(statement.Thresholds, addFigures(maps.Clone(s.result.Figures), rows))
	case planner.Index:
		s.index(rows.Rows)
		return nil
	case planner.Locate:
		return s.locate(rows.Rows)
	default:
		return s.gate(statement.Role, rows.Rows)
	}
}

func addFigures(figures spec.Figures, rows engine.Rows) spec.Figures {
	for i, field := range rows.Fields {
		if name := strings.ToLower(field.Name); slices.Contains(spec.FigureNames(), name) {
			figures[name] += rows.Rows[0].Float(i)
		}
	}
	return figures
}

func (s *session) judge(thresholds []spec.Threshold, figures spec.Figures) error {
	var failures []error
	for _, threshold := range thresholds {
		holds, err := threshold.Holds(figures)
		values := make([]string, len(threshold.Uses))
		for i, name := range threshold.Uses {
			values[i] = name + " is " + strconv.FormatFloat(math.Round(figures[name]*100)/100, 'f', -1, 64)
		}
		message := fmt.Sprintf("%s (threshold: %s)", strings.Join(values, ", "), threshold.When)
		switch {
		case err != nil:
			failures = append(failures, fault.Errorf("the threshold %s cannot be evaluated: %v", threshold.When, err))
		case holds && threshold.StopsBatch():
			failures = append(failures, fault.Errorf("%s, so the batch was not loaded", message))
		case holds && threshold.Fail:
			failures = append(failures, fault.Errorf("%s", message))
		case holds:
			s.note(Warning, message)
		}
	}
	return errors.Join(failures...)
}

func (s *session) gate(role planner.Role, rows []engine.Row) error {
	if len(rows) == 0 {
		return nil
	}
	places, err := s.places(rows)
	if err != nil {
		return err
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = places[i] + printable(row.Text(2))
	}
	if more := rows[0].Int(3) - int64(len(rows)); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if role == planner.Warn {
		s.note(Warning, strings.Join(lines, "\n"))
		return nil
	}
	return fault.Errorf("%s", strings.Join(lines, "\n"))
}

// printable keeps a message that quotes data short, and free of control characters.
func printable(message string) string {
	const longest = 600
	if runes := []rune(message); len(runes) > longest {
		message = string(runes[:longest/2]) + "…" + string(runes[len(runes)-longest/2:])
	}
	return display.Printable(message)
}
