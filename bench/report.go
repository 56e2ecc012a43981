package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"starloom/internal/display"
)

// report holds the results. Nothing is added to it from a part that has failed.
type report struct {
	sections []*section
	// charted are the outcomes of the part cycle, which the chart shows.
	charted []*outcome
}

type section struct {
	title   string
	columns []display.Column
	rows    [][]string
}

// add appends a row to the section with this title, and starts the section if it is new.
func (b *bench) add(title string, columns []display.Column, row ...string) {
	if b.err != nil {
		return
	}
	i := slices.IndexFunc(b.sections, func(s *section) bool { return s.title == title })
	if i < 0 {
		i, b.sections = len(b.sections), append(b.sections, &section{title: title, columns: columns})
	}
	b.sections[i].rows = append(b.sections[i].rows, row)
}

func twoDecimals(value float64) string { return fmt.Sprintf("%.2f", value) }

func (s samples) spread() string {
	seconds := s.sortedSeconds()
	if len(s) == 1 {
		return "one run"
	}
	return twoDecimals(seconds[0]) + "-" + twoDecimals(seconds[len(s)-1])
}

func (s samples) peakText() string { return display.Number(int(s.peak())) }

func (b *bench) record(measure string, times samples) {
	b.add("Single measures", display.Columns(1, "Measure", "Seconds", "Range", "CPU seconds", "Peak MB"),
		measure, twoDecimals(times.median()), times.spread(), twoDecimals(times.leastCPU()), times.peakText())
}

func (b *bench) recordComparison(part string, w workload, phases []phase, outcomes []*outcome) {
	if b.err != nil {
		return
	}
	titles := []string{"Tool", "Engine"}
	for _, current := range phases {
		titles = append(titles, current.Name)
	}
	titles = append(titles, "Cycle", "Range", "Start-up", "Work", "Peak MB")
	for _, o := range outcomes {
		row := []string{o.name, o.engine}
		for i := range phases {
			row = append(row, twoDecimals(o.totals(i).median()))
		}
		whole, startUp := o.totals(), o.startUp.median()*float64(len(phases))
		b.add(fmt.Sprintf("Part %s: seconds for %s a day, with results that agree", part, display.Count(w.rows, "order")),
			display.Columns(2, titles...),
			append(row, twoDecimals(whole.median()), whole.spread(), twoDecimals(startUp), twoDecimals(max(0, whole.median()-startUp)), whole.peakText())...)
	}
}

const (
	targets  = "Targets"
	noTarget = 0
)

// recordTarget gives no verdict below full scale, because the targets are set for that scale.
func (b *bench) recordTarget(measure, got, target string, isMet bool) {
	verdict := "missed"
	switch {
	case target == "" || b.scale < 1:
		verdict = ""
	case isMet:
		verdict = "met"
	}
	b.add(targets, display.Columns(1, "Measure", "Measured", "Must reach", "Verdict"), measure, got, target, verdict)
}

func (b *bench) atLeast(measure string, speedUp, least float64) {
	target := ""
	if least != noTarget {
		target = fmt.Sprint("at least ", least, "x")
	}
	b.recordTarget(measure, twoDecimals(speedUp)+"x as fast", target, speedUp >= least)
}

func (b *bench) atMost(measure string, got, most float64, unit string) {
	b.recordTarget(measure, twoDecimals(got)+unit, fmt.Sprint("at most ", most, unit), got <= most)
}

// targetsLast returns the sections in the order in which they are printed.
func (b *bench) targetsLast() []*section {
	i := slices.IndexFunc(b.sections, func(s *section) bool { return s.title == targets })
	if i < 0 {
		return b.sections
	}
	return slices.Concat(b.sections[:i], b.sections[i+1:], b.sections[i:i+1])
}

func (b *bench) conditions() string {
	return fmt.Sprintf("Scale %v, on %s (%s/%s).", b.scale, display.Count(runtime.NumCPU(), "core"), runtime.GOOS, runtime.GOARCH)
}

func (b *bench) print(out io.Writer) {
	fmt.Fprintln(out, b.conditions())
	for _, s := range b.targetsLast() {
		fmt.Fprintf(out, "\n%s\n", s.title)
		display.Table(out, s.columns, s.rows)
	}
}

func (b *bench) saveMarkdown(path string) error {
	if path == "" || b.sections == nil {
		return nil
	}
	var page strings.Builder
	page.WriteString(b.conditions() + "\n")
	for _, s := range b.targetsLast() {
		t := table.NewWriter()
		var header table.Row
		var configs []table.ColumnConfig
		for i, column := range s.columns {
			if header = append(header, column.Title); column.IsNumber {
				configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight})
			}
		}
		t.AppendHeader(header)
		t.SetColumnConfigs(configs)
		for _, row := range s.rows {
			var cells table.Row
			for _, cell := range row {
				cells = append(cells, cell)
			}
			t.AppendRow(cells)
		}
		page.WriteString("\n### " + s.title + "\n\n" + t.RenderMarkdown() + "\n")
	}
	return os.WriteFile(path, []byte(page.String()), 0o644)
}
