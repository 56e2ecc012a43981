package preview

import (
	"starloom/internal/dialect"
	"starloom/planner/plan"
	"starloom/spec"
)

// Step is a step as JSON gives it.
type Step struct {
	ID         string      `json:"id"`
	Table      string      `json:"table"`
	Reason     string      `json:"reason"`
	Needs      []string    `json:"needs"`
	After      []string    `json:"after"`
	Writes     string      `json:"writes,omitempty"`
	Statements []Statement `json:"statements"`
	// SQL is just what the target runs, for readers that want nothing else.
	SQL []string `json:"sql"`

	planned *plan.Step
	// prefix goes before the names of parameters.
	prefix string
}

// Statement is a statement as JSON gives it.
type Statement struct {
	Role     plan.Role `json:"role"`
	Note     string    `json:"note,omitempty"`
	SQL      string    `json:"sql,omitempty"`
	Prepare  []string  `json:"prepare,omitempty"`
	Embedded bool      `json:"embedded,omitempty"`
	// If names the parameters that must be set or, after "!", must not.
	If         []string         `json:"if,omitempty"`
	Gives      []string         `json:"gives,omitempty"`
	Thresholds []spec.Threshold `json:"thresholds,omitempty"`
}

func printedSteps(planned plan.Plan, d dialect.Dialect) []Step {
	steps := []Step{}
	for _, step := range planned.Steps {
		printed := Step{
			ID: step.ID, Table: step.Table, Reason: step.Reason, Needs: ids(step.Needs), After: ids(step.After), Writes: step.Writes,
			SQL: []string{}, planned: step, prefix: d.ParamPrefix(),
		}
		for _, statement := range step.Statements {
			texts := statement.Printed(d.ParamPrefix())
			if printed.Statements = append(printed.Statements, printedStatement(statement, texts)); !statement.Embedded {
				printed.SQL = append(printed.SQL, texts...)
			}
		}
		steps = append(steps, printed)
	}
	return steps
}

func printedStatement(s plan.Statement, texts []string) Statement {
	printed := Statement{Role: s.Role, Note: s.Note, Embedded: s.Embedded, Thresholds: s.Thresholds}
	if last := len(texts) - 1; last >= 0 {
		printed.Prepare, printed.SQL = texts[:last], texts[last]
	}
	for _, condition := range s.If {
		name := condition.Param.Name()
		if condition.Not {
			name = "!" + name
		}
		printed.If = append(printed.If, name)
	}
	for _, param := range s.Gives {
		printed.Gives = append(printed.Gives, param.Name())
	}
	return printed
}

func ids(steps []*plan.Step) []string {
	list := []string{}
	for _, step := range steps {
		list = append(list, step.ID)
	}
	return list
}
