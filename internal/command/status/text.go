package status

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"starloom/internal/display"
)

// Text gives each table's health, and then the latest runs.
func (r Report) Text(out io.Writer) {
	fmt.Fprintln(out, display.Printable(r.Project+" on target "+r.Target))
	if len(r.Runs) == 0 {
		fmt.Fprintln(out, "nothing has run yet; run `starloom apply`")
		return
	}
	fmt.Fprintln(out)
	r.writeSources(out)
	for _, d := range r.Dimensions {
		d.headline(out, " for "+display.Count(d.Members, "member"))
		for _, l := range d.Lookups {
			fmt.Fprintf(out, "  %s (%s): %s pending\n", l.Name, l.Dimension, display.Number(l.Pending))
		}
	}
	for _, f := range r.Facts {
		fmt.Fprintln(out)
		if f.headline(out, ""); f.Ready {
			f.writeLookups(out)
			f.writeTrend(out)
		}
	}
	var rows [][]string
	for _, run := range r.Runs {
		rows = append(rows, []string{fmt.Sprint(run.Run), string(run.Command), run.Clock.Format(time.DateTime), string(run.Outcome), fmt.Sprintf("%.2fs", run.Seconds)})
	}
	fmt.Fprintln(out)
	display.Table(out, display.Columns(4, "run", "command", "clock", "outcome", "time"), rows)
	if r.UnsentAlerts > 0 {
		fmt.Fprintf(out, "\nthe webhook is still owed %s\n", display.Count(r.UnsentAlerts, "alert"))
	}
}

func (t Table) headline(out io.Writer, more string) {
	if !t.Ready {
		fmt.Fprintf(out, "%s: the live table is missing or differs from the model; run `starloom apply`\n", t.Name)
		return
	}
	if t.Waiting > 0 {
		more += ", and " + display.Number(t.Waiting) + " waiting for a row to join"
	}
	if t.Quarantined > 0 {
		more += ", and " + display.Count(t.Quarantined, "bad row") + " in quarantine"
	}
	fmt.Fprintf(out, "%s: %s%s\n", t.Name, display.Count(t.Rows, "row"), more)
}

func (f Fact) writeLookups(out io.Writer) {
	for _, l := range f.Lookups {
		fmt.Fprintf(out, "  %s (%s): %s pending, %s given up", l.Name, l.Dimension, display.Number(l.Pending), display.Number(l.GivenUp))
		var missing []string
		for _, key := range l.MissingKeys {
			missing = append(missing, fmt.Sprintf("%s (%s)", display.Printable(strings.Join(key.Key, "/")), display.Number(key.Rows)))
		}
		if l.Pending > 0 {
			fmt.Fprintf(out, "; the oldest has waited %s days\n    missing most: %s", display.Number(l.OldestPendingDays), strings.Join(missing, ", "))
		}
		fmt.Fprintln(out)
	}
}

func (f Fact) writeTrend(out io.Writer) {
	figures := []string{"written_rows", "late_rows", "late_pct", "reconciled_rows", "rekeyed_rows", "given_up_rows", "pending_rows", "oldest_pending_days"}
	var rows [][]string
	for i, point := range f.Trend {
		row := []string{fmt.Sprint("  ", point.Run)}
		for _, name := range figures {
			row = append(row, display.Number(point.Figures[name]))
		}
		direction := cmp.Compare(point.Figures["pending_rows"], f.Trend[max(i-1, 0)].Figures["pending_rows"])
		rows = append(rows, append(row, []string{"falling", "", "rising"}[direction+1]))
	}
	if len(rows) > 0 {
		display.Table(out, display.Columns(1, "  run", "loaded", "late", "late %", "reconciled", "rekeyed", "given up", "pending", "oldest days", "backlog"), rows)
	}
}
