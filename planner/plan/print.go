package plan

import (
	"strings"

	"starloom/internal/display"
)

// Printed lists the SQL that a statement sends, with parameters spelt as on the engine that runs it.
// The prefix is the target's.
func (s Statement) Printed(prefix string) (texts []string) {
	if s.Embedded {
		prefix = "$"
	}
	if s.Input != nil {
		for _, sql := range s.Input.Prepare {
			texts = append(texts, sql.Printed(prefix))
		}
	}
	if len(s.SQL) > 0 {
		texts = append(texts, s.SQL.Printed(prefix))
	}
	return texts
}

// Script gives all of a step's statements, each under a comment that says what it is for and when it runs.
func (s *Step) Script(prefix string) string {
	blocks := make([]string, len(s.Statements))
	for i, statement := range s.Statements {
		blocks[i] = statement.comment()
		for _, sql := range statement.Printed(prefix) {
			blocks[i] += "\n" + sql + ";"
		}
	}
	return strings.Join(blocks, "\n\n")
}

func (s Statement) comment() string {
	var comment strings.Builder
	comment.WriteString("-- " + string(s.Role))
	if s.Embedded {
		comment.WriteString(", on the embedded DuckDB")
	}
	for i, condition := range s.If {
		if i == 0 {
			comment.WriteString(", if " + condition.String())
		} else {
			comment.WriteString(" and " + condition.String())
		}
	}
	if s.Note != "" {
		comment.WriteString(": " + s.Note)
	}
	for _, threshold := range s.Thresholds {
		action := "warn"
		if threshold.Fail {
			action = "fail"
		}
		comment.WriteString("\n--   " + action + " when " + display.Printable(threshold.When))
	}
	return comment.String()
}

// Waits names the steps that this one waits for. Those that need only end are in brackets.
func (s *Step) Waits() string {
	var names []string
	for _, other := range s.Needs {
		names = append(names, other.ID)
	}
	for _, other := range s.After {
		names = append(names, "("+other.ID+")")
	}
	return strings.Join(names, ", ")
}
