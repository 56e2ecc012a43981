package validate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/sqlparse"
	"starloom/spec"
)

// binder tries users' SQL on an empty engine.
type binder struct {
	dialect.DuckDB
	session  *sqlparse.Session
	project  *spec.Project
	problems *spec.Diagnostics
	// isModelSound is false if the model had problems before binding, so that its tables cannot be trusted.
	isModelSound bool
	// tables is filled when a query first names one that is not a source.
	tables []ddl.Table
}

func bindSQL(ctx context.Context, session *sqlparse.Session, p *spec.Project, problems *spec.Diagnostics) error {
	b := &binder{session: session, project: p, problems: problems, isModelSound: len(*problems) == 0}
	for _, t := range queryTrials(p) {
		if err := b.bindQuery(ctx, t); err != nil {
			return err
		}
	}
	return b.bind(ctx, expressionTrials(p))
}

// bind tries many expressions in one statement, and halves it to find those at fault.
func (b *binder) bind(ctx context.Context, trials []trial) error {
	const mostAtOnce = 32
	if len(trials) <= mostAtOnce {
		done, err := b.bindTogether(ctx, trials)
		if done || err != nil {
			return err
		}
	}
	return errors.Join(b.bind(ctx, trials[:len(trials)/2]), b.bind(ctx, trials[len(trials)/2:]))
}

func (b *binder) bindTogether(ctx context.Context, trials []trial) (done bool, err error) {
	var selects []string
	for _, t := range trials {
		read := slices.DeleteFunc(slices.Clone(t.columns), func(c columnType) bool { return !t.expr.Mentions(c.name) })
		// TRY refuses what is not a function of one row: aggregates, windows, subqueries, random values.
		selects = append(selects, fmt.Sprintf("(SELECT TRY((%s)) FROM (%s))", t.expr.Snippet.Text, b.emptyRow(append(read, columnType{name: "_record"}))))
	}
	if len(selects) == 0 {
		return true, nil
	}
	result, err := b.session.Describe(ctx, "SELECT "+strings.Join(selects, ",\n"))
	if refusal, ok := errors.AsType[sqlparse.Refusal](err); ok {
		if len(trials) == 1 {
			b.reportUnbound(trials[0], refusal, trials[0].columns.names())
		}
		return len(trials) == 1, nil
	}
	for i, column := range result {
		b.checkType(trials[i], column.Type)
	}
	return true, err
}

// emptyRow selects a NULL of each column's type.
func (b *binder) emptyRow(columns columnTypes) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		value := "NULL"
		if c.Kind != "" {
			value = dialect.Literal(b, nil, c.Type)
		}
		values[i] = value + " AS " + b.Quote(c.name)
	}
	return "SELECT " + strings.Join(values, ", ")
}

var (
	missingColumn = regexp.MustCompile(`Referenced column "?([^"\n]+?)"? (?:was )?not found|does not have a column named "([^"\n]+)"`)
	// The binder loads no extension, but a run may.
	needsExtension = regexp.MustCompile(`exists in the \w+ extension`)
)

// missingColumnIn gives the column that the engine says it cannot find, if that is its complaint.
func missingColumnIn(message string) string {
	if match := missingColumn.FindStringSubmatch(message); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// reportUnbound takes the columns that the SQL can read, to suggest one.
func (b *binder) reportUnbound(t trial, refusal sqlparse.Refusal, columns []string) {
	_, message, _ := strings.Cut(refusal.Message, "Error: ")
	message, advice, _ := strings.Cut(message, "\n")
	fix, missing := "correct the SQL", missingColumnIn(message)
	switch {
	case needsExtension.MatchString(message), !t.expr.IsForEmbedded && (missing == "" || !isMissingEverywhere(t.expr, missing)):
		return
	case missing != "":
		slices.Sort(columns)
		others := slices.DeleteFunc(slices.Compact(columns), func(name string) bool { return strings.EqualFold(name, missing) })
		message, fix = fmt.Sprintf("there is no column %q", missing), spec.Suggest(missing, others)
	case strings.Contains(message, "TRY") && t.setting != "query":
		message = "it must depend on one row alone, so it cannot hold an aggregate, a window, a subquery or a random value"
		fix = "compute that in a `query` source"
	case strings.HasPrefix(advice, "Did you mean"):
		// The engine proposes its nearest function, however far that is.
		proposed := strings.Trim(strings.TrimPrefix(advice, "Did you mean"), ` "?`)
		for word := range strings.FieldsSeq(message) {
			if _, isSlip := spec.Closest(word, []string{proposed}); isSlip {
				fix = "d" + advice[1:]
			}
		}
	case t.setting == "format":
		fix = `use % codes, such as "%d/%m/%Y %H:%M:%S"`
	}
	b.problems.Add(t.expr.Pos, spec.CodeExpression, fix, "this `%s` does not bind: %s", t.setting, message)
}

func (b *binder) checkType(t trial, computed string) {
	switch isCondition := !slices.Contains([]string{"sql", "backfill", "format"}, t.setting); {
	case t.gives.Kind == "" || strings.Contains(computed, "NULL") || !t.expr.IsForEmbedded:
	case isCondition && computed != "BOOLEAN":
		b.problems.Add(t.expr.Pos, spec.CodeExpression, "write a comparison", "this `%s` gives %s, not true or false", t.setting, computed)
	case !b.CanCast(computed, t.gives):
		b.problems.Add(t.expr.Pos, spec.CodeExpression, "change the column's type, or the SQL", "this `%s` gives %s, which cannot become %s", t.setting, computed, t.gives)
	}
}
