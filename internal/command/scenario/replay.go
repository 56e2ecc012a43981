package scenario

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"starloom/executor"
	"starloom/executor/engine/duckdb"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

var placeInMessage = regexp.MustCompile(`(?m)^(.+?)(?::|(?:, sheet ".*?")?, row )(\d+): `)

// replay is one warehouse, with landing folders of its own, that a scenario is played on.
type replay struct {
	*executor.Warehouse
	sandbox *sandbox
	plan    plan.Plan
	// latest holds the deliveries under the names that messages give them.
	latest map[string]*delivery
}

// withReplay makes a replay for a script, and leaves nothing of it behind.
func (s *sandbox) withReplay(ctx context.Context, script *script, do func(*replay) error) (err error) {
	project := *s.project
	if project.Dir, err = os.MkdirTemp("", "starloom-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(project.Dir)) }()
	r := &replay{sandbox: s, latest: map[string]*delivery{}}
	if r.plan, err = s.plan(script); err != nil {
		return err
	}
	if s.target != nil {
		defer func() { err = errors.Join(err, s.target.removeSchemas(ctx, s.project)) }()
	}
	if r.Warehouse, err = s.open(ctx, &project); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	// A query that joins sources runs as written, and must not reach the real files that it may also name.
	if s.target == nil {
		if err := r.Conn.Exec(ctx, "SET allowed_directories = ["+r.Dialect.Text(os.TempDir())+"]; SET enable_external_access = false"); err != nil {
			return err
		}
	}
	for _, in := range s.inputs {
		switch {
		case in.IsFiles():
		case in.runsAsWritten(script):
			err = r.Conn.Exec(ctx, "CREATE VIEW "+dialect.Qualify(r.Dialect, in.Table...)+" AS SELECT * FROM ("+in.original+"\n) AS original")
		default:
			err = r.deliver(ctx, &delivery{input: in})
		}
		if err != nil {
			return err
		}
	}
	return do(r)
}

// apply gives the errors and warnings of a run, with the scenario's own lines in place of those of its files.
func (r *replay) apply(ctx context.Context, now time.Time, deliveries []*delivery) (errs, warnings []string, err error) {
	for _, d := range deliveries {
		if err := r.deliver(ctx, d); fault.Is(err) {
			return []string{r.Project.Redact(err.Error())}, nil, nil
		} else if err != nil {
			return nil, nil, err
		}
		r.latest[d.String()] = d
	}
	result, err := r.Run(ctx, ledger.Apply, r.plan, executor.Options{Now: now, Embedded: duckdb.Scratch})
	if err != nil {
		return nil, nil, err
	}
	for _, problem := range result.Problems {
		switch message := problem.Table + ": " + r.withScenarioLines(problem.Message); problem.Severity {
		case executor.Failure:
			return nil, nil, errors.New(message)
		case executor.Error:
			errs = append(errs, message)
		default:
			warnings = append(warnings, message)
		}
	}
	return errs, warnings, nil
}

func (r *replay) withScenarioLines(message string) string {
	return placeInMessage.ReplaceAllStringFunc(message, func(place string) string {
		match := placeInMessage.FindStringSubmatch(place)
		number, _ := strconv.Atoi(match[2])
		if d := r.latest[match[1]]; d != nil {
			if pos, ok := d.origin(number); ok {
				return fmt.Sprintf("%s:%d: ", pos.File, pos.Line)
			}
		}
		return place
	})
}

// play runs a script as it is written, up to the first run that is not as expected.
func (r *replay) play(ctx context.Context, script *script) (failures []Failure, err error) {
	for i, run := range script.runs {
		errs, warnings, err := r.apply(ctx, run.Now, run.deliveries)
		if err != nil {
			return nil, err
		}
		fail := func(pos spec.Pos, format string, args ...any) {
			failures = append(failures, Failure{Pos: pos, Run: i + 1, Message: fmt.Sprintf(format, args...)})
		}
		for _, phrase := range missingPhrases(run.Fails, errs) {
			fail(phrase.Pos, "run %d should fail with %q, but %s", i+1, phrase.Text, describeMessages(errs, "did not fail"))
		}
		for _, message := range errs {
			if len(missingPhrases(run.Fails, errs)) == 0 && len(missingPhrases(run.Fails, []string{message})) == len(run.Fails) {
				fail(run.Pos, "run %d failed: %s", i+1, message)
			}
		}
		if len(failures) > 0 {
			return failures, nil
		}
		for _, phrase := range missingPhrases(run.Warns, warnings) {
			fail(phrase.Pos, "run %d should warn of %q, but %s", i+1, phrase.Text, describeMessages(warnings, "gave no warning"))
		}
		stored := newContents(ctx, r.Warehouse)
		for _, e := range run.expectations {
			if diff := e.compare(stored.rows(e.sheet, e.fields), r.Project.Redact); diff != nil {
				fail(e.Pos, "after run %d, %s %s", i+1, e.sheet.name, diff.summary())
				failures[len(failures)-1].Diff = diff
			}
		}
		if stored.err != nil || len(failures) > 0 {
			return failures, stored.err
		}
	}
	return nil, nil
}

func missingPhrases(phrases []spec.Phrase, messages []string) []spec.Phrase {
	return slices.DeleteFunc(slices.Clone(phrases), func(phrase spec.Phrase) bool {
		return slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, phrase.Text) })
	})
}

func describeMessages(messages []string, otherwise string) string {
	if len(messages) == 0 {
		return "it " + otherwise
	}
	return "it said:\n" + strings.Join(messages, "\n")
}
