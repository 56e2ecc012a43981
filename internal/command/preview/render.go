package preview

import (
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"starloom/internal/display"
	"starloom/planner"
)

// section is a titled piece of SQL.
type section struct{ title, reason, sql string }

func (r Report) sections() []section {
	var sections []section
	for _, m := range r.Migrations {
		reason := "Migrate first"
		if !m.Written {
			reason += "; `starloom migrate new` writes this file"
		}
		sections = append(sections, section{m.Path, reason, strings.Join(m.SQL, ";\n") + ";"})
	}
	for _, step := range r.Steps {
		sections = append(sections, section{step.ID, step.Reason, script(step)})
	}
	return append(sections, section{"setup", "Runs on the embedded DuckDB before it reads a source", strings.Join(r.Setup, ";\n\n") + ";"})
}

// script gives a step's statements, each under a comment that says what it is for and when it runs.
func script(step *planner.Step) string {
	var blocks []string
	for _, s := range step.Statements {
		comment := "-- " + string(s.Role)
		if s.Embedded {
			comment += ", on the embedded DuckDB"
		}
		if len(s.If) > 0 {
			comment += ", if " + strings.ReplaceAll("$"+strings.Join(s.If, " and $"), "$!", "not $")
		}
		if s.Note != "" {
			comment += ": " + s.Note
		}
		for _, threshold := range s.Thresholds {
			comment += "\n--   " + map[bool]string{true: "fail", false: "warn"}[threshold.Fail] + " when " + display.Printable(threshold.When)
		}
		if s.SQL != "" {
			comment += "\n" + strings.Join(append(slices.Clone(s.Prepare), s.SQL), ";\n") + ";"
		}
		blocks = append(blocks, comment)
	}
	return strings.Join(blocks, "\n\n")
}

func (r Report) overview(out io.Writer) {
	var rows [][]string
	for _, step := range r.Steps {
		waits := slices.Clone(step.Needs)
		for _, id := range step.After {
			waits = append(waits, "("+id+")")
		}
		rows = append(rows, []string{step.ID, strings.Join(waits, ", ")})
	}
	display.Table(out, display.Columns(2, "step", "needs (or only follows)"), rows)
	if r.Offline {
		return
	}
	const mostShown = 50
	fmt.Fprintf(out, "\n%s and %s due\n", display.Count(len(r.Migrations), "migration"), display.Count(len(r.Due), "file"))
	for _, due := range r.Due[:min(len(r.Due), mostShown)] {
		fmt.Fprintf(out, "  %s reads %s\n", due.Table, display.Printable(due.Path))
	}
	if more := len(r.Due) - mostShown; more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
}

func (r Report) title() string {
	return display.Printable(fmt.Sprintf("Plan for %s on target %s", r.Project, r.Target))
}

// Text gives the DAG, and then each step's SQL.
func (r Report) Text(out io.Writer) {
	fmt.Fprintf(out, "%s\n\n", r.title())
	r.overview(out)
	for _, s := range r.sections() {
		fmt.Fprintf(out, "\n-- ==== %s ====\n-- %s\n\n%s\n", display.Printable(s.title), display.Printable(s.reason), s.sql)
	}
}

// Markdown folds the SQL away. Users' text stands only in code blocks and in HTML, where Markdown is not read.
func (r Report) Markdown(out io.Writer) {
	var overview strings.Builder
	r.overview(&overview)
	fmt.Fprintf(out, "<h2>%s</h2>\n\n%s\n", html.EscapeString(r.title()), display.Fenced("text", strings.TrimSpace(overview.String())))
	for _, s := range r.sections() {
		fmt.Fprintf(out, "\n<details><summary><code>%s</code>: %s</summary>\n\n%s\n\n</details>\n",
			html.EscapeString(display.Printable(s.title)), html.EscapeString(display.Printable(s.reason)), display.Fenced("sql", s.sql))
	}
}
