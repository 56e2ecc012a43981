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
		hasMore := slices.ContainsFunc(run.Tables, func(t *executor.TableResult) bool { return t.HasMore })
		fmt.Fprintf(out, "run %d: %s%s\n", run.Run, run.Outcome(), map[bool]string{true: "; more files are due"}[hasMore])
	}
	if r.Result != nil {
		writeTables(out, r.Result)
		fmt.Fprintf(out, "run %d: %s in %.2fs\n", r.Run, r.Outcome, r.Seconds)
	}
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
