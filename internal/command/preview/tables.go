package preview

import (
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/planner"
	"starloom/planner/plan"
	"starloom/spec"
)

// Table is what a plan does for one table. The steps that belong to none are under an empty name.
type Table struct {
	Name string
	// Reading is every statement of the step that reads its source.
	Reading string

	kind  string
	lines []line
	// main has the statements that compute and write its rows, and all has every one. Both go by step.
	main, all []Part
}

// Part is a titled piece of a printed plan.
type Part struct {
	Name, Reason, Text string
	// isProse is set if the text is not SQL.
	isProse bool
}

// Tables plans a whole run, and reads nothing.
func Tables(p *spec.Project, d dialect.Dialect) []Table {
	return describeTables(p, planner.Load(p, ddl.Locate(p.Target, d), planner.Options{Redacted: true}), d)
}

// describeTables lists the tables in the order of their first steps.
func describeTables(p *spec.Project, planned plan.Plan, d dialect.Dialect) (tables []Table) {
	steps := map[string][]*plan.Step{}
	for _, step := range planned.Steps {
		if steps[step.Table] = append(steps[step.Table], step); len(steps[step.Table]) == 1 {
			tables = append(tables, Table{Name: step.Table})
		}
	}
	described := describeModel(p)
	for i := range tables {
		t := &tables[i]
		t.kind, t.lines = described[t.Name].kind, append(described[t.Name].lines, line{"steps", strings.Join(ids(steps[t.Name]), ", ")})
		for j := range t.lines {
			t.lines[j].text = p.Redact(t.lines[j].text)
		}
		for _, step := range steps[t.Name] {
			script := p.Redact(step.Script(d.ParamPrefix()))
			if t.all = append(t.all, Part{Name: step.ID, Reason: step.Reason, Text: script}); step.Reads != nil {
				t.Reading = script
			}
			if main := mainScript(step, d.ParamPrefix()); main != "" {
				t.main = append(t.main, Part{Name: step.ID, Reason: step.Reason, Text: p.Redact(main)})
			}
		}
	}
	return tables
}

// Parts gives the table's description and its main statements or, with `all`, every statement.
func (t Table) Parts(all bool) []Part {
	if all {
		return t.all
	}
	return append([]Part{t.summary(nil)}, t.main...)
}

// mainScript gives a step's main statements just as they run, each under its note.
func mainScript(step *plan.Step, prefix string) string {
	var blocks []string
	for _, s := range step.Statements {
		if s.Input != nil && (s.Input.Source.Query != nil || s.Input.Source.Computed != nil) {
			// The rest of a Read converts types, which the description covers.
			blocks = append(blocks, "-- The rows of source "+s.Input.Source.Name, s.Input.Relation.Printed(prefix)+";")
		}
		if !s.Main {
			continue
		}
		if s.Note != "" {
			blocks = append(blocks, "-- "+s.Note)
		}
		blocks = append(blocks, s.SQL.Printed(prefix)+";")
	}
	return strings.Join(blocks, "\n")
}
