package preview

import (
	"slices"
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

	description
	steps   []*plan.Step
	project *spec.Project
	// prefix goes before the names of parameters.
	prefix string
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
	described, places := describeModel(p), map[string]int{}
	for _, step := range planned.Steps {
		if _, isListed := places[step.Table]; !isListed {
			places[step.Table] = len(tables)
			tables = append(tables, Table{Name: step.Table, description: described[step.Table], project: p, prefix: d.ParamPrefix()})
		}
		t := &tables[places[step.Table]]
		t.steps = append(t.steps, step)
	}
	return tables
}

// Parts gives the table's description and its main statements or, with `all`, every statement.
func (t Table) Parts(all bool) []Part {
	if all {
		return t.byStep((*plan.Step).Script)
	}
	return append([]Part{t.summary(nil)}, t.byStep(mainScript)...)
}

// Reading is every statement of the step that reads the table's source.
func (t Table) Reading() string {
	if i := slices.IndexFunc(t.steps, func(step *plan.Step) bool { return step.Reads != nil }); i >= 0 {
		return t.steps[i].Script(t.prefix)
	}
	return ""
}

// byStep has a part for each step that has something to print.
func (t Table) byStep(script func(step *plan.Step, prefix string) string) (parts []Part) {
	for _, step := range t.steps {
		if text := script(step, t.prefix); text != "" {
			parts = append(parts, Part{Name: step.ID, Reason: step.Reason, Text: t.project.Redact(text)})
		}
	}
	return parts
}

// mainScript gives a step's main statements just as they run, each under its note.
func mainScript(step *plan.Step, prefix string) string {
	var blocks []string
	for _, s := range step.Statements {
		if s.Input != nil && (s.Input.Source.Query != nil || s.Input.Source.Computed != nil) {
			// The rest of a Read converts types, which the description covers.
			blocks = append(blocks, "-- The rows of source "+s.Input.Source.Name, s.Input.Relation.Printed(prefix)+";")
		}
		if s.Input != nil && s.Input.Source.Extract != nil && s.Input.Source.Extract.Query != nil {
			e := s.Input.Source.Extract
			blocks = append(blocks, "-- The rows of source "+s.Input.Source.Name+", in connection "+e.Database.Name, "(\n"+e.Shown()+"\n);")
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
