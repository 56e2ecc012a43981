package sqlgen

import (
	"slices"
	"strings"

	"starloom/planner/plan"
	"starloom/spec"
)

// Script adds the steps of one table to a plan. Each follows the one before.
type Script struct {
	Gen
	plan  *plan.Plan
	table *spec.Table
	last  *plan.Step
	// storedWork lists the work tables that outlive the connection.
	storedWork []Relation
}

// NewScript starts a table's steps. Those that belong to no table have one without a name.
func NewScript(g Gen, into *plan.Plan, table *spec.Table) *Script {
	return &Script{Gen: g, plan: into, table: table}
}

// Begin adds an empty step.
func (sc *Script) Begin(name, reason string) Step {
	step := &plan.Step{ID: strings.TrimPrefix(sc.table.Name+"."+name, "."), Table: sc.table.Name, Reason: reason, Personal: sc.table.IsPersonal()}
	Follow(step, sc.last)
	sc.last, sc.plan.Steps = step, append(sc.plan.Steps, step)
	return Step{Gen: sc.Gen, Planned: step, script: sc}
}

// Last is the step that was begun last, or nil.
func (sc *Script) Last() *plan.Step { return sc.last }

// Need has a step run only if others succeed. A nil one was not planned, and counts for nothing.
func Need(step *plan.Step, others ...*plan.Step) {
	for _, other := range others {
		if step != nil && other != nil && !slices.Contains(step.Needs, other) {
			step.Needs = append(step.Needs, other)
			step.After = slices.DeleteFunc(step.After, func(earlier *plan.Step) bool { return earlier == other })
		}
	}
}

// Follow has a step wait until others have ended, however they end.
func Follow(step *plan.Step, others ...*plan.Step) {
	for _, other := range others {
		if step != nil && other != nil && other != step && !slices.Contains(step.Needs, other) && !slices.Contains(step.After, other) {
			step.After = append(step.After, other)
		}
	}
}

// Step adds statements to a step of the plan. It is a value: If, Note and the like
// give another, and what they set holds only for what is added through that one.
type Step struct {
	Gen
	Planned *plan.Step

	script     *Script
	conditions []plan.Condition
	note       string
	isMain     bool
	isEmbedded bool
}

// If adds statements that run only if a parameter is set, and is not zero or FALSE.
func (s Step) If(p Param) Step { return s.under(plan.Condition{Param: p.Param}) }

// Unless is the opposite of If.
func (s Step) Unless(p Param) Step { return s.under(plan.Condition{Param: p.Param, Not: true}) }

func (s Step) under(condition plan.Condition) Step {
	if !slices.Contains(s.conditions, condition) {
		s.conditions = append(slices.Clip(s.conditions), condition)
	}
	return s
}

// Requires reports whether statements are added under If(p).
func (s Step) Requires(p Param) bool {
	return slices.Contains(s.conditions, plan.Condition{Param: p.Param})
}

// Note says what a statement is for, to whoever reads the plan.
func (s Step) Note(note string) Step {
	s.note = note
	return s
}

// Main adds statements that a reviewer is shown: those that compute and write rows in the usual case.
func (s Step) Main() Step { return s.MainIf(true) }

// MainIf is Main for statements that are the usual case only sometimes.
func (s Step) MainIf(isMain bool) Step {
	s.isMain = isMain
	return s
}

// IsMain reports whether statements are added as Main ones.
func (s Step) IsMain() bool { return s.isMain }

// Embedded adds statements for the embedded engine, which g spells, although the target is another.
func (s Step) Embedded(g Gen) Step {
	s.Gen, s.isEmbedded = g, true
	return s
}

// Add adds a statement, with its SQL if it has any.
func (s Step) Add(statement plan.Statement, sql Statement) {
	if sql != "" {
		var gives []plan.Param
		statement.SQL, gives = finish(s.Dialect.Respell(string(sql)))
		statement.Gives = append(statement.Gives, gives...)
	}
	if statement.Role == plan.Write && s.Planned.Writes == "" {
		s.Planned.Writes = s.Planned.Table
	}
	statement.Note, statement.If, statement.Main, statement.Embedded = s.note, s.conditions, s.isMain, s.isEmbedded
	s.Planned.Statements = append(s.Planned.Statements, statement)
}

// Probe runs a query for one row, and sets the parameters that name its columns.
func (s Step) Probe(q Query) { s.Add(plan.Statement{Role: plan.Probe}, Statement(q)) }

// Measure is Probe for a row that also has some of the table's figures, under their names.
func (s Step) Measure(q Query) { s.Add(plan.Statement{Role: plan.Measure}, Statement(q)) }

// Gate fails the step if a query gives any row of (delivery, record, message, how many there are in all).
func (s Step) Gate(q Query) { s.Add(plan.Statement{Role: plan.Gate}, Statement(q)) }

// Warn is a Gate that only warns.
func (s Step) Warn(q Query) { s.Add(plan.Statement{Role: plan.Warn}, Statement(q)) }

// Complain is Gate or Warn.
func (s Step) Complain(fails bool, q Query) { Choose(fails, s.Gate, s.Warn)(q) }

// Prove is a Gate that fails if a query gives any row. It says what is wrong with the first few, and names them by some columns.
func (s Step) Prove(shown []*spec.Column, fault string, offenders Query) {
	s.Gate(Select(`
		SELECT NULL, NULL, {subject} || {fault}, count(*) OVER ()
		FROM (
		  {offenders}
		) AS offenders
		ORDER BY {shown}
		LIMIT 5`, Args{"subject": s.Describe(shown), "fault": s.Text(": " + fault), "offenders": offenders, "shown": s.Columns(shown)}))
}

// Compare ends a batch that is only a trial. `changed` has the keys whose rows it would change.
func (s Step) Compare(key []*spec.Column, changed Query) {
	s.If(Trial).MainIf(false).Note("A trial ends here, and fails if it would change anything").Add(plan.Statement{Role: plan.Compare}, Change(`
		SELECT NULL, NULL, {subject}, count(*) OVER ()
		FROM (SELECT DISTINCT {key} FROM {changed} AS c) AS changed
		ORDER BY {key}
		LIMIT 5`, Args{"subject": s.Describe(key), "key": s.Columns(key), "changed": changed.Relation()}))
}

// Write changes a stored table.
func (s Step) Write(sql Statement) { s.Add(plan.Statement{Role: plan.Write}, sql) }

// Finish gives the plan's form of SQL that is no statement by itself.
func Finish[T ~string](sql T) plan.SQL {
	finished, _ := finish(string(sql))
	return finished
}
