package status

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"starloom/executor/ledger"
	"starloom/spec"
)

// gauges gathers samples by metric, since the text format keeps a metric's lines together.
type gauges struct {
	common []string
	names  []string
	lines  map[string][]string
}

// add takes labels as name, value, name, value.
func (g *gauges) add(name, help string, value float64, labels ...string) {
	if name = "starloom_" + name; g.lines[name] == nil {
		g.names = append(g.names, name)
		g.lines[name] = []string{"# HELP " + name + " " + help, "# TYPE " + name + " gauge"}
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	var pairs []string
	for labels = append(labels, g.common...); len(labels) > 0; labels = labels[2:] {
		pairs = append(pairs, labels[0]+`="`+escape(labels[1])+`"`)
	}
	g.lines[name] = append(g.lines[name], name+"{"+strings.Join(pairs, ",")+"} "+strconv.FormatFloat(value, 'f', -1, 64))
}

func (g *gauges) addTable(t Table) {
	g.add("table_ready", "1 if the live table matches the model.", oneIf(t.Ready), "table", t.Name)
	if !t.Ready {
		return
	}
	g.add("table_rows", "Rows in the table.", float64(t.Rows), "table", t.Name)
	g.add("quarantined_rows", "Bad rows that were set aside.", float64(t.Quarantined), "table", t.Name)
	if len(t.Trend) > 0 {
		for _, name := range spec.FigureNames() {
			g.add("last_run_"+name, "The figure "+name+" in the table's latest run.", t.Trend[len(t.Trend)-1].Figures[name], "table", t.Name)
		}
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Prometheus writes the text exposition format.
func (r Report) Prometheus(out io.Writer) {
	g := &gauges{common: []string{"project", r.Project, "target", r.Target}, lines: map[string][]string{}}
	for _, d := range r.Dimensions {
		g.addTable(d.Table)
		for _, l := range d.Lookups {
			g.add("pending_rows", "Rows that wait for a member.", float64(l.Pending), "table", d.Name, "lookup", l.Name)
		}
	}
	for _, f := range r.Facts {
		if g.addTable(f.Table); !f.Ready {
			continue
		}
		for _, l := range f.Lookups {
			g.add("pending_rows", "Rows that wait for a member.", float64(l.Pending), "table", f.Name, "lookup", l.Name)
			g.add("given_up_rows", "Rows that are no longer retried.", float64(l.GivenUp), "table", f.Name, "lookup", l.Name)
			g.add("oldest_pending_seconds", "How long the oldest pending row has waited.", l.OldestPendingDays*24*60*60, "table", f.Name, "lookup", l.Name)
		}
	}
	for _, s := range r.Sources {
		g.add("source_silent_seconds", "How long a source has brought nothing new.", s.silence.Seconds(), "source", s.Name)
	}
	g.add("unsent_alerts", "Alerts that the webhook is still owed.", float64(r.UnsentAlerts))
	if len(r.Runs) > 0 {
		last := r.Runs[len(r.Runs)-1]
		g.add("last_run_timestamp_seconds", "The clock of the latest run.", float64(last.Clock.Unix()))
		g.add("last_run_duration_seconds", "How long the latest run took.", last.Seconds)
		g.add("last_run_success", "1 if the latest run ended without an error.", oneIf(last.Outcome == ledger.OK || last.Outcome == ledger.Warned))
	}
	for _, name := range g.names {
		fmt.Fprintln(out, strings.Join(g.lines[name], "\n"))
	}
}
