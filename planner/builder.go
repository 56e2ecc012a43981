package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// builder writes the steps of one table.
type builder struct {
	scope
	*compiler
	table *spec.Table
	step  *Step
	redo  *Redo
	// repairOnly is set where the table reads nothing and withdraws nothing.
	repairOnly bool
	// readsWhole and wholeGroups widen what a joined source gives, from the rows that changed to all rows or to whole groups.
	readsWhole  bool
	wholeGroups []string
	// combines is set for a junk dimension, to which a row with an incomplete key is nothing.
	combines bool
	// conditions go on every statement that is added.
	conditions []string
	// kept lists the work tables that outlive the connection.
	kept []string
}

func (c *compiler) newBuilder(table *spec.Table) *builder {
	b := &builder{scope: scope{}, compiler: c, table: table, redo: c.options.Redo[table]}
	if b.repairOnly = c.options.RepairOnly && b.redo == nil && (c.options.Redo == nil || !b.follows()); b.redo != nil {
		b.let("withdrawn", b.redo.numbers()...)
	}
	b.let("table_name", c.Dialect.Text(table.Name))
	b.let("marks", c.TableName(ddl.Marks))
	b.let("first_instant", c.Dialect.Timestamp(ddl.FirstInstant))
	b.let("last_instant", c.Dialect.Timestamp(ddl.LastInstant))
	b.let("open_end", c.Dialect.Timestamp(ddl.OpenEnd))
	b.let("key", b.quoted(table.Key)...)
	b.let("columns", b.quoted(table.Columns)...)
	b.let("sequence", when(table.Sequence != nil, "_sequence")...)
	b.let("by_sequence", when(table.Sequence != nil, "_sequence DESC NULLS LAST")...)
	b.let("rows_figure", c.Dialect.Quote("rows"))
	b.let("no_row", "NULL", "NULL")
	return b
}

func stepID(table string, parts ...string) string {
	return strings.TrimPrefix(table+"."+strings.Join(parts, "."), ".")
}

// begin starts a step that follows the table's previous one. Its statements
// run only under the conditions.
func (b *builder) begin(name, reason string, conditions ...string) *Step {
	step := &Step{ID: stepID(b.table.Name, name), Table: b.table.Name, Reason: reason, Needs: []string{}, After: []string{}, Personal: b.table.IsPersonal()}
	if b.step != nil {
		step.After = append(step.After, b.step.ID)
	}
	b.step, b.conditions = step, conditions
	b.steps, b.planned[step.ID] = append(b.steps, step), step
	return step
}

// needs makes the current step depend on others; nil stands for one that was not planned.
func (b *builder) needs(steps ...*Step) {
	for _, step := range steps {
		if step != nil {
			b.step.Needs = append(b.step.Needs, step.ID)
		}
	}
}

// only adds statements under one more condition.
func (b *builder) only(condition string, add func()) {
	outer := b.conditions
	if !slices.Contains(outer, condition) {
		b.conditions = append(slices.Clone(outer), condition)
	}
	add()
	b.conditions = outer
}

func (b *builder) add(role Role, note, template string) *Statement {
	return b.addSQL(role, note, b.render(template))
}

func (b *builder) addSQL(role Role, note, sql string) *Statement {
	if role == Write && b.step.Writes == "" {
		b.step.Writes = b.table.Name
	}
	if role != Read {
		sql = b.Dialect.Respell(sql)
	}
	b.step.Statements = append(b.step.Statements, Statement{Role: role, Note: note, SQL: sql, If: b.conditions})
	return &b.step.Statements[len(b.step.Statements)-1]
}

// work stores a query's result, which templates can then name.
func (b *builder) work(name, note, template string) {
	b.create(Work, "TABLE", name, note, b.render(template))
}

// view names a query without storing it, unless a write could be repeated
// after the connection is gone.
func (b *builder) view(name, note, template string) {
	b.create(Work, "VIEW", name, note, b.render(template))
}

// alias names a query and stores nothing, so a write that could be repeated must not read it.
func (b *builder) alias(name, note, template string) {
	b.addSQL(Work, note, b.createTemporary("VIEW", name, b.render(template)))
}

// create returns the last of its statements, which has the role.
func (b *builder) create(role Role, kind, name, note, query string) *Statement {
	if b.Dialect.Capabilities().Transactions {
		return b.addSQL(role, note, b.createTemporary(kind, name, query))
	}
	stored := b.workTable(name)
	if b.let(name, stored); !slices.Contains(b.kept, stored) {
		b.kept = append(b.kept, stored)
	}
	statements := b.Dialect.WorkTable(stored, query)
	for _, sql := range statements[:len(statements)-1] {
		b.addSQL(Work, "", sql)
	}
	return b.addSQL(role, note, statements[len(statements)-1])
}

func (b *builder) workTable(name string) string {
	return b.TableName(ddl.Table{Name: b.table.Name + "__work_" + name, State: true})
}

func (b *builder) createTemporary(kind, name, query string) string {
	temporary := b.Dialect.Quote(b.table.Name + "__" + name)
	b.let(name, temporary)
	return fmt.Sprintf("CREATE OR REPLACE TEMP %s %s AS\n%s", kind, temporary, query)
}

// release frees the memory of the embedded engine's work tables, which the next statement can then reuse.
func (b *builder) release(names ...string) {
	for _, name := range when(b.Dialect.Capabilities().TempTablesUseOurMemory && b.Dialect.Capabilities().Transactions, names...) {
		b.addSQL(Work, "", "DROP TABLE IF EXISTS temp."+b.Dialect.Quote(b.table.Name+"__"+name))
	}
}

// dropWork is the last step of a table.
func (b *builder) dropWork() {
	if len(b.kept) == 0 {
		return
	}
	b.begin("clean", "Drop the work tables, unless an unfinished write still reads them", Untidy).Writes = b.table.Name
	for _, table := range b.kept {
		b.addSQL(Work, "", "DROP TABLE IF EXISTS "+table)
	}
}

func (b *builder) judge(keep func(spec.Threshold) bool, template string) {
	thresholds := slices.DeleteFunc(slices.Clone(b.table.Thresholds), func(t spec.Threshold) bool { return !keep(t) })
	if len(thresholds) > 0 && b.redo == nil {
		b.add(Judge, "", template).Thresholds = thresholds
	}
}

// watch judges the thresholds that could not stop the batch.
func (b *builder) watch() {
	if b.countsWaiting() {
		b.addSQL(Measure, "", "SELECT "+WaitingRows(b.Location, b.table)+" AS waiting_rows")
	}
	b.judge(func(t spec.Threshold) bool {
		usesBatch := slices.ContainsFunc(t.Uses, func(name string) bool { return slices.Contains(spec.BatchFigures(), name) })
		return !t.StopsBatch() && (!b.options.RepairOnly || !usesBatch)
	}, "")
}

func (c *compiler) quoted(columns []*spec.Column) []string {
	return each(spec.Names(columns), c.Dialect.Quote)
}

func (c *compiler) columnsOf(table ddl.Table) []string {
	return each(table.ColumnNames(), c.Dialect.Quote)
}

// isMember holds for the rows of a dimension that stand for a real member. Only another tool's keys can be below 1.
func (c *compiler) isMember(d *spec.Dimension, alias string) string {
	return alias + c.Dialect.Quote(d.SurrogateKey) + choose(d.External != nil, " <> -1", " > 0") + " AND NOT " + alias + "_retired"
}

func (c *compiler) qualify(parts []string) string { return dialect.Qualify(c.Dialect, parts...) }

func (c *compiler) cast(value string, to spec.Type) string {
	return "CAST(" + value + " AS " + c.Dialect.Type(to) + ")"
}

func (c *compiler) asText(value string) string { return c.cast(value, textType) }

func (c *compiler) null(t spec.Type) string { return dialect.Literal(c.Dialect, nil, t) }

// describe is SQL for text such as: order_id = 7, line = 2.
func (c *compiler) describe(columns []*spec.Column) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		label := c.Dialect.Text(choose(i > 0, ", ", "") + column.Name + " = ")
		parts[i] = label + " || coalesce(" + c.shown(column.Name, column.Personal) + ", 'NULL')"
	}
	return strings.Join(parts, "\n  || ")
}

// shown is SQL for a value as a message gives it.
func (c *compiler) shown(column string, isPersonal bool) string {
	if isPersonal {
		return "CASE WHEN " + c.Dialect.Quote(column) + " IS NOT NULL THEN " + c.Dialect.Text(spec.Hidden) + " END"
	}
	return c.asText(c.Dialect.Quote(column))
}

// expression gives users' SQL, in parentheses.
func (c *compiler) expression(e *spec.Expr) string {
	return "(" + choose(c.options.Redacted, e.Shown, e.SQL) + ")"
}

var (
	textType      = spec.Type{Kind: spec.String}
	bigintType    = spec.Type{Kind: spec.BigInt}
	timestampType = spec.Type{Kind: spec.Timestamp}
)
