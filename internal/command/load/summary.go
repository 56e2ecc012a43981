package load

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"starloom/executor"
	"starloom/internal/display"
	"starloom/spec"
)

// Text gives a line for each table. A figure that is zero throughout is left out.
func (r Report) Text(out io.Writer) {
	r.Migrations.Text(out)
	for _, run := range r.Earlier {
		writeTables(out, run)
		fmt.Fprintf(out, "run %d: %s", run.Run, run.Outcome())
		if slices.ContainsFunc(run.Tables, func(t *executor.TableResult) bool { return t.HasMore }) {
			fmt.Fprint(out, "; more files are due")
		}
		fmt.Fprintln(out)
	}
	if r.Result != nil {
		writeTables(out, r.Result)
		fmt.Fprintf(out, "run %d: %s in %.2fs\n", r.Run, r.Outcome, r.Seconds)
	}
	if len(r.Profile) > 0 {
		writeProfile(out, r.Profile)
	}
}

// writeProfile gives the slowest statements, and the rest as one.
func writeProfile(out io.Writer, timings []executor.Timing) {
	const shown = 15
	if len(timings) > shown {
		rest := executor.Timing{Statement: "all others"}
		for _, timing := range timings[shown:] {
			rest.Count, rest.Seconds = rest.Count+timing.Count, rest.Seconds+timing.Seconds
		}
		timings = append(slices.Clone(timings[:shown]), rest)
	}
	var rows [][]string
	for _, timing := range timings {
		rows = append(rows, []string{timing.Step, timing.Statement, display.Number(timing.Count), fmt.Sprintf("%.2fs", timing.Seconds)})
	}
	fmt.Fprintln(out)
	display.Table(out, display.Columns(2, "step", "statement", "count", "time"), rows)
}

func writeTables(out io.Writer, r *executor.Result) {
	figures := slices.DeleteFunc(spec.FigureNames(), func(name string) bool {
		isUsed := slices.ContainsFunc(r.Tables, func(t *executor.TableResult) bool { return t.Figures[name] != 0 })
		return !strings.HasSuffix(name, "rows") || !isUsed && !slices.Contains([]string{"rows", "written_rows", "late_rows", "pending_rows"}, name)
	})
	titles := []string{"table", "deliveries"}
	for _, name := range figures {
		titles = append(titles, strings.TrimSuffix(name, "_rows"))
	}
	var rows [][]string
	for _, table := range r.Tables {
		row := []string{table.Name, display.Number(table.Deliveries)}
		if table.Failed {
			row[0] += " (failed)"
		}
		for _, name := range figures {
			row = append(row, display.Number(table.Figures[name]))
		}
		rows = append(rows, append(row, fmt.Sprintf("%.2fs", table.Seconds)))
	}
	display.Table(out, display.Columns(1, append(titles, "time")...), rows)
}
