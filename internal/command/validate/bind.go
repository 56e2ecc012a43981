package validate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/spec"
)

var missingColumn = regexp.MustCompile(`Referenced column "?([^"\n]+?)"? (?:was )?not found`)

// binder tries users' SQL on an empty engine.
type binder struct {
	dialect.DuckDB
	conn     engine.Conn
	problems *spec.Diagnostics
}

// trial is one expression, with what it can read and must give.
type trial struct {
	setting string
	expr    *spec.Expr
	columns map[string]spec.Type
	gives   spec.Type
}

func bindExpressions(ctx context.Context, p *spec.Project, problems *spec.Diagnostics) (err error) {
	var trials []trial
	for _, table := range p.Order {
		trials = append(trials, trialsOf(table)...)
	}
	for _, d := range p.Dimensions {
		for _, l := range d.Readers() {
			for _, rule := range l.Rules {
				trials = append(trials, trial{"reserved", rule.When, typesOf(l.Holder()), spec.Type{Kind: spec.Boolean}})
			}
		}
	}
	for _, source := range p.Sources {
		trials = append(trials, formatTrials(source)...)
	}
	queries := queriesOf(p)
	if len(trials)+len(queries) == 0 {
		return nil
	}
	db, err := duckdb.InMemory()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	b := binder{problems: problems}
	if b.conn, err = db.Connect(ctx); err != nil {
		return err
	}
	defer b.conn.Close()
	for _, query := range queries {
		if err := b.parse(ctx, query); err != nil {
			return err
		}
	}
	return b.bind(ctx, trials)
}

func queriesOf(p *spec.Project) (queries []*spec.Expr) {
	for _, source := range p.Sources {
		queries = append(queries, source.Query)
	}
	for _, assertion := range p.Assertions {
		queries = append(queries, assertion.Query)
	}
	return slices.DeleteFunc(queries, func(query *spec.Expr) bool { return query == nil })
}

// trialsOf follows the planner: where a name is both the source's and the
// table's, `sql` reads the source's column, and a condition reads the table's.
func trialsOf(table *spec.Table) []trial {
	if table.Source == nil {
		return nil
	}
	inputs, outputs := map[string]spec.Type{}, map[string]spec.Type{}
	for _, c := range table.Source.Columns {
		inputs[strings.ToLower(c.Name)], outputs[strings.ToLower(c.Name)] = c.Type, c.Type
	}
	for _, c := range table.Columns {
		if outputs[strings.ToLower(c.Name)] = c.Type; !table.Shadows(c) {
			inputs[strings.ToLower(c.Name)] = c.Type
		}
	}
	stored := typesOf(table)
	boolean := spec.Type{Kind: spec.Boolean}
	trials := []trial{{"deleted_when", table.DeletedWhen, outputs, boolean}}
	for _, c := range table.Columns {
		trials = append(trials, trial{"sql", c.SQL, inputs, c.Type}, trial{"backfill", c.Backfill, stored, c.Type})
		for _, check := range c.Checks {
			trials = append(trials, trial{"check", check, outputs, boolean})
		}
	}
	if c := table.Source.Computed; c != nil && c.Milestones != nil {
		for _, reached := range c.Milestones.Reached {
			trials = append(trials, trial{"milestones", reached, typesOf(&c.Milestones.Events.Table), boolean})
		}
	} else if c != nil && c.Weight != nil {
		// Deletes take no share, so they must be known before the table's columns are.
		trials[0].columns = typesOf(&c.Weight.Members.Table)
	}
	return slices.DeleteFunc(trials, func(t trial) bool { return t.expr == nil })
}

func typesOf(table *spec.Table) map[string]spec.Type {
	types := map[string]spec.Type{}
	for _, c := range table.Columns {
		types[strings.ToLower(c.Name)] = c.Type
	}
	return types
}

func formatTrials(source *spec.Source) []trial {
	var trials []trial
	for _, c := range source.Columns {
		if c.Type.IsTime() && strings.Contains(c.Format, "%") {
			parse := &spec.Expr{SQL: "try_strptime('', " + dialect.DuckDB{}.Text(c.Format) + ")", Pos: c.Pos}
			trials = append(trials, trial{setting: "format", expr: parse, gives: c.Type})
		}
	}
	return trials
}

// bind tries many expressions in one statement, and halves it to find those at fault.
func (b binder) bind(ctx context.Context, trials []trial) error {
	const mostAtOnce = 32
	if len(trials) <= mostAtOnce {
		done, err := b.bindTogether(ctx, trials)
		if done || err != nil {
			return err
		}
	}
	return errors.Join(b.bind(ctx, trials[:len(trials)/2]), b.bind(ctx, trials[len(trials)/2:]))
}

func (b binder) bindTogether(ctx context.Context, trials []trial) (done bool, err error) {
	var selects []string
	for _, t := range trials {
		columns := []string{"NULL AS _record"}
		for name, columnType := range t.columns {
			if value := "NULL"; t.expr.Mentions(name) {
				if columnType.Kind != "" {
					value = dialect.Literal(b, nil, columnType)
				}
				columns = append(columns, value+" AS "+b.Quote(name))
			}
		}
		// TRY refuses what is not a function of one row: aggregates, windows, subqueries, random values.
		selects = append(selects, fmt.Sprintf("(SELECT TRY((%s)) FROM (SELECT %s))", t.expr.SQL, strings.Join(columns, ", ")))
	}
	if len(selects) == 0 {
		return true, nil
	}
	described, err := b.conn.Query(ctx, "DESCRIBE SELECT "+strings.Join(selects, ",\n"))
	if fault.Is(err) {
		if len(trials) == 1 {
			b.reportUnbound(trials[0], err.Error())
		}
		return len(trials) == 1, nil
	}
	for i, row := range described.Rows {
		b.checkType(trials[i], row.Text(1))
	}
	return true, err
}

func (b binder) reportUnbound(t trial, message string) {
	fix := "correct the SQL"
	_, message, _ = strings.Cut(message, "Error: ")
	message, advice, _ := strings.Cut(message, "\n")
	switch missing := missingColumn.FindStringSubmatch(message); {
	case missing != nil:
		message, fix = fmt.Sprintf("there is no column %q", missing[1]), spec.Suggest(missing[1], slices.Sorted(maps.Keys(t.columns)))
	case strings.Contains(message, "TRY"):
		message = "it must depend on one row alone, so it cannot hold an aggregate, a window, a subquery or a random value"
		fix = "compute that in a `query` source"
	case strings.HasPrefix(advice, "Did you mean"):
		// The engine proposes its nearest function, however far that is.
		proposed := strings.Trim(strings.TrimPrefix(advice, "Did you mean"), ` "?`)
		for _, word := range strings.Fields(message) {
			if _, isSlip := spec.Closest(word, []string{proposed}); isSlip {
				fix = "d" + advice[1:]
			}
		}
	case t.setting == "format":
		fix = `use % codes, such as "%d/%m/%Y %H:%M:%S"`
	}
	b.problems.Add(t.expr.Pos, spec.CodeExpression, fix, "this `%s` does not bind: %s", t.setting, message)
}

func (b binder) checkType(t trial, computed string) {
	switch isCondition := !slices.Contains([]string{"sql", "backfill", "format"}, t.setting); {
	case t.gives.Kind == "" || strings.Contains(computed, "NULL"):
	case isCondition && computed != "BOOLEAN":
		b.problems.Add(t.expr.Pos, spec.CodeExpression, "write a comparison", "this `%s` gives %s, not true or false", t.setting, computed)
	case !b.CanCast(computed, t.gives):
		b.problems.Add(t.expr.Pos, spec.CodeExpression, "change the column's type, or the SQL", "this `%s` gives %s, which cannot become %s", t.setting, computed, t.gives)
	}
}

// parse checks only a query's syntax: its tables are in the warehouse.
func (b binder) parse(ctx context.Context, query *spec.Expr) error {
	parsed, err := b.conn.Query(ctx, fmt.Sprintf(
		"SELECT tree ->> 'error_message' FROM (SELECT json_serialize_sql(%s) AS tree) WHERE (tree ->> 'error_type') = 'parser'", b.Text("FROM ("+query.SQL+")")))
	for _, row := range parsed.Rows {
		b.problems.Add(query.Pos, spec.CodeExpression, "write one SELECT", "this `query` does not parse: %s", row.Text(0))
	}
	return err
}
