package preview

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"starloom/internal/display"
)

// summary gives the table's description, after any lines about this run.
func (t Table) summary(first []line) Part {
	var text []string
	for _, l := range slices.Concat(first, t.lines, []line{{"steps", strings.Join(ids(t.steps), ", ")}}) {
		text = append(text, fmt.Sprintf("%-8s %s", l.label, display.Printable(t.project.Redact(l.text))))
	}
	return Part{Name: cmp.Or(t.Name, "finally"), Reason: t.kind, Text: strings.Join(text, "\n"), isProse: true}
}

// due names the files that a table would read, and of many only the first few.
func (r Report) due(table string) []line {
	const mostShown = 5
	var paths []string
	for _, due := range r.Due {
		if due.Table == table {
			paths = append(paths, due.Path)
		}
	}
	if len(paths) == 0 {
		return nil
	}
	more := only(len(paths) > mostShown, " and "+display.Number(len(paths)-mostShown)+" more")
	return []line{{"due", strings.Join(paths[:min(len(paths), mostShown)], ", ") + more}}
}

// parts gives the body of the report.
func (r Report) parts() (parts []Part) {
	for _, m := range r.Migrations {
		part := Part{Name: m.Path, Reason: "Migrate first", Text: strings.Join(m.SQL, ";\n") + ";"}
		if !m.Written {
			part.Reason += "; `starloom migrate new` writes this file"
		} else if !r.all {
			// The file is there to be read.
			part.Reason, part.Text = "Migrate first, by "+display.Count(len(m.SQL), "statement"), ""
		}
		parts = append(parts, part)
	}
	if !r.all {
		for _, t := range r.tables {
			parts = append(append(parts, t.summary(r.due(t.Name))), t.byStep(mainScript)...)
		}
		return parts
	}
	for _, step := range r.Steps {
		parts = append(parts, Part{Name: step.ID, Reason: step.Reason, Text: step.planned.Script(step.prefix)})
	}
	return append(parts, Part{Name: "setup", Reason: "Runs on the embedded DuckDB before it reads a source", Text: strings.Join(r.Setup, ";\n\n") + ";"})
}

// overview gives what is due and, with `all`, the DAG.
func (r Report) overview() string {
	var out strings.Builder
	if r.all {
		var rows [][]string
		for _, step := range r.Steps {
			rows = append(rows, []string{step.ID, step.planned.Waits()})
		}
		display.Table(&out, display.Columns(2, "step", "needs (or only follows)"), rows)
		fmt.Fprintln(&out)
	}
	if !r.Offline {
		fmt.Fprintf(&out, "%s and %s due\n", display.Count(len(r.Migrations), "migration"), display.Count(len(r.Due), "file"))
	}
	if !r.all {
		return out.String() + "The SQL below computes and writes the rows in the usual case; --all shows every statement."
	}
	const mostShown = 50
	for _, due := range r.Due[:min(len(r.Due), mostShown)] {
		fmt.Fprintf(&out, "  %s reads %s\n", due.Table, display.Printable(due.Path))
	}
	if more := len(r.Due) - mostShown; more > 0 {
		fmt.Fprintf(&out, "  and %d more\n", more)
	}
	return strings.TrimSpace(out.String())
}

func (r Report) title() string {
	return display.Printable(fmt.Sprintf("Plan for %s on target %s", r.Project, r.Target))
}

// Text gives each table's description, and then its SQL.
func (r Report) Text(out io.Writer) {
	fmt.Fprintf(out, "%s\n%s\n", r.title(), r.overview())
	for _, part := range r.parts() {
		name, reason := display.Printable(part.Name), display.Printable(part.Reason)
		if part.isProse {
			fmt.Fprintf(out, "\n%s: %s\n  %s\n", name, reason, strings.ReplaceAll(part.Text, "\n", "\n  "))
		} else if fmt.Fprintf(out, "\n-- ==== %s: %s ====\n", name, reason); part.Text != "" {
			fmt.Fprintln(out, part.Text)
		}
	}
}

// Markdown folds the SQL away. Users' text stands only in code blocks and in HTML, where Markdown is not read.
func (r Report) Markdown(out io.Writer) {
	fmt.Fprintf(out, "<h2>%s</h2>\n\n%s\n", html.EscapeString(r.title()), display.Fenced("text", r.overview()))
	for _, part := range r.parts() {
		title := fmt.Sprintf("<code>%s</code>: %s", html.EscapeString(display.Printable(part.Name)), html.EscapeString(display.Printable(part.Reason)))
		switch {
		case part.isProse:
			fmt.Fprintf(out, "\n<h3>%s</h3>\n\n%s\n", title, display.Fenced("text", part.Text))
		case part.Text == "":
			fmt.Fprintf(out, "\n<p>%s</p>\n", title)
		default:
			fmt.Fprintf(out, "\n<details><summary>%s</summary>\n\n%s\n\n</details>\n", title, display.Fenced("sql", part.Text))
		}
	}
}
