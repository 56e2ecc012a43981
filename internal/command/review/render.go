package review

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/display"
	"starloom/internal/reverse/compare"
)

// GitHub takes 65,536 characters in a comment. The lists get a share each, and the SQL the rest.
const (
	mostComment = 60_000
	mostList    = 6_000
	mostDiff    = 12_000
	mostLine    = 400
)

// list is a titled part of the summary.
type list struct {
	title, language string
	lines           []string
}

func (r Report) lists() []list {
	var model, changes, tables []string
	for _, e := range r.Edits {
		if e.Kind != added {
			model = append(model, strings.TrimSuffix("- "+e.Key+": "+e.Before, ": "))
		}
		if e.Kind != removed {
			model = append(model, strings.TrimSuffix("+ "+e.Key+": "+e.After, ": "))
		}
	}
	// The gravest come first, so that a long list never hides one.
	for _, risk := range slices.Backward(risks()) {
		for _, change := range r.Changes {
			if change.Risk != risk || change.Side && risk == ddl.Safe {
				continue
			}
			if changes = append(changes, fmt.Sprintf("%-11s  %s", risk, change.Summary)); change.Advice != "" {
				changes = append(changes, fmt.Sprintf("%-11s  %s", "", change.Advice))
			}
		}
	}
	for _, name := range r.Changed {
		tables = append(tables, "changed     "+name)
	}
	for _, name := range r.Downstream {
		tables = append(tables, "downstream  "+name)
	}
	return slices.DeleteFunc([]list{{"Warnings", "text", r.Warnings}, {"Model", "diff", model}, {"Migration", "text", changes}, {"Tables", "text", tables}},
		func(l list) bool { return len(l.lines) == 0 })
}

func (r Report) title() string {
	return display.Printable(fmt.Sprintf("Changes to %s since %s, on target %s", r.Project, r.Against, r.Target))
}

func (r Report) verdict() string {
	if len(r.Edits)+len(r.Changes)+len(r.Migrations)+len(r.Steps) == 0 {
		return "The model, the migrations and the SQL are the same."
	}
	risk := cmp.Or(map[ddl.Risk]string{
		"none": "No table's structure changes.", compare.Refused: "No migration can make these changes.",
	}[r.Risk], "The migration is "+string(r.Risk)+".")
	return fmt.Sprintf("%s %s changed, %d downstream.", risk, display.Count(len(r.Changed), "table"), len(r.Downstream))
}

// Text leaves nothing out.
func (r Report) Text(out io.Writer) {
	fmt.Fprintf(out, "%s\n%s\n", r.title(), r.verdict())
	for _, l := range r.lists() {
		fmt.Fprintf(out, "\n%s\n", l.title)
		for _, line := range l.lines {
			fmt.Fprintln(out, "  "+display.Hanging(line, "    "))
		}
	}
	for _, sql := range slices.Concat(r.Migrations, r.Steps) {
		fmt.Fprintf(out, "\n==== %s: %s ====\n%s\n", display.Printable(sql.Name), sql.Kind, display.Hanging(sql.Diff, ""))
	}
}

// Markdown fits in one comment. Users' text stands only in code, where it can neither format nor mention anyone.
func (r Report) Markdown(out io.Writer) {
	var comment strings.Builder
	code := func(text string) string { return "<code>" + html.EscapeString(clipped(text)) + "</code>" }
	fmt.Fprintf(&comment, "<h2>Changes to %s since %s, on target %s</h2>\n\n**%s**\n", code(r.Project), code(r.Against), code(r.Target), r.verdict())
	for _, l := range r.lists() {
		fmt.Fprintf(&comment, "\n### %s\n\n%s\n", l.title, fitted(l.language, l.lines, mostList))
	}
	// A new table's steps are long and hold no surprise, so they are the first to be left out.
	steps := slices.Clone(r.Steps)
	slices.SortStableFunc(steps, func(a, b SQL) int { return map[string]int{changed: -1}[a.Kind] - map[string]int{changed: -1}[b.Kind] })
	all, omitted := slices.Concat(r.Migrations, steps), 0
	if len(all) > 0 {
		comment.WriteString("\n### SQL\n")
	}
	for _, sql := range all {
		fold := fmt.Sprintf("\n<details><summary>%s: %s</summary>\n\n%s\n\n</details>\n", code(sql.Name), sql.Kind, fitted("diff", strings.Split(sql.Diff, "\n"), mostDiff))
		if comment.Len()+len(fold) > mostComment {
			omitted++
			continue
		}
		comment.WriteString(fold)
	}
	if omitted > 0 {
		fmt.Fprintf(&comment, "\nThere is no room for %s; `--format text` shows all.\n", display.Count(omitted, "more diff"))
	}
	fmt.Fprint(out, comment.String())
}

// fitted gives the first lines that fit, as a block of code.
func fitted(language string, lines []string, room int) string {
	var shown []string
	for i, line := range lines {
		if line = clipped(line); len(line) >= room {
			shown = append(shown, fmt.Sprintf("… and %s; --format text shows all", display.Count(len(lines)-i, "more line")))
			break
		}
		shown, room = append(shown, line), room-len(line)-1
	}
	return display.Fenced(language, strings.Join(shown, "\n"))
}

func clipped(line string) string {
	if line = display.Printable(line); len(line) > mostLine {
		return strings.ToValidUTF8(line[:mostLine], "") + "…"
	}
	return line
}
