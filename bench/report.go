package main

import (
	_ "embed"
	"fmt"
	"html/template"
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
	drawn    []*outcome
}

type section struct {
	title   string
	columns []display.Column
	rows    [][]string
}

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

func figure(value float64) string { return fmt.Sprintf("%.2f", value) }

func (s samples) spread() string {
	seconds := s.sorted()
	if len(s) == 1 {
		return "one run"
	}
	return figure(seconds[0]) + "-" + figure(seconds[len(s)-1])
}

func (s samples) peakText() string { return display.Number(int(s.peak())) }

func (b *bench) record(measure string, times samples) {
	b.add("Single measures", display.Columns(1, "Measure", "Seconds", "Range", "Peak MB"),
		measure, figure(times.median()), times.spread(), times.peakText())
}

func (b *bench) recordRace(part string, w workload, phases []phase, outcomes []*outcome) {
	if b.err != nil {
		return
	}
	titles := []string{"Tool", "Engine"}
	for _, now := range phases {
		titles = append(titles, now.Name)
	}
	titles = append(titles, "Cycle", "Range", "Start-up", "Work", "Peak MB")
	for _, o := range outcomes {
		row := []string{o.name, o.engine}
		for i := range phases {
			row = append(row, figure(o.over(i).median()))
		}
		whole, startUp := o.over(), o.startUp.median()*float64(len(phases))
		b.add(fmt.Sprintf("Part %s: seconds for %s a day, with results that agree", part, display.Count(w.rows, "order")),
			display.Columns(2, titles...),
			append(row, figure(whole.median()), whole.spread(), figure(startUp), figure(max(0, whole.median()-startUp)), whole.peakText())...)
	}
}

const (
	targets  = "Targets"
	noTarget = 0
)

func (b *bench) judge(measure, got, target string, isMet bool) {
	verdict := map[bool]string{true: "met", false: "missed"}[isMet]
	if target == "" || b.scale < 1 {
		verdict = ""
	}
	b.add(targets, display.Columns(1, "Measure", "Measured", "Must reach", "Verdict"), measure, got, target, verdict)
}

func (b *bench) atLeast(measure string, speedUp, least float64) {
	target := ""
	if least != noTarget {
		target = fmt.Sprint("at least ", least, "x")
	}
	b.judge(measure, figure(speedUp)+"x as fast", target, speedUp >= least)
}

func (b *bench) atMost(measure string, got, most float64, unit string) {
	b.judge(measure, figure(got)+unit, fmt.Sprint("at most ", most, unit), got <= most)
}

// ordered puts the targets last.
func (b *bench) ordered() []*section {
	last := func(s *section) int { return strings.Count(s.title, targets) }
	return slices.SortedStableFunc(slices.Values(b.sections), func(x, y *section) int { return last(x) - last(y) })
}

func (b *bench) conditions() string {
	return fmt.Sprintf("Scale %v, on %s (%s/%s).", b.scale, display.Count(runtime.NumCPU(), "core"), runtime.GOOS, runtime.GOARCH)
}

func (b *bench) print(out io.Writer) {
	fmt.Fprintln(out, b.conditions())
	for _, s := range b.ordered() {
		fmt.Fprintf(out, "\n%s\n", s.title)
		display.Table(out, s.columns, s.rows)
	}
}

func (b *bench) saveMarkdown(path string) error {
	if path == "" || b.sections == nil {
		return nil
	}
	page := b.conditions() + "\n"
	for _, s := range b.ordered() {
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
		page += "\n### " + s.title + "\n\n" + t.RenderMarkdown() + "\n"
	}
	return os.WriteFile(path, []byte(page), 0o644)
}

//go:embed chart.tmpl
var chartTemplate string

// mark is a labelled box of the chart.
type mark struct {
	Label, Colour string
	X, Y, Width   float64
}

// saveChart draws each contender's cycle as a bar of its phases.
func (b *bench) saveChart(path string) error {
	if path == "" || b.drawn == nil {
		return nil
	}
	const left, width, top, pitch = 150, 520, 70, 32
	colours := []string{"#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#999999"}
	chart := struct {
		Title                     string
		Height                    int
		Key, Names, Boxes, Totals []mark
	}{Title: "Seconds for the five phases, " + display.Count(b.rows, "order") + " a day", Height: top + pitch*len(b.drawn)}
	longest := 0.0
	for _, o := range b.drawn {
		longest = max(longest, o.over().median())
	}
	for i, now := range b.phases() {
		chart.Key = append(chart.Key, mark{Label: now.Name, Colour: colours[i], X: float64(left + 112*i)})
	}
	for row, o := range b.drawn {
		x, y := float64(left), float64(top+pitch*row)
		chart.Names = append(chart.Names, mark{Label: o.name, Y: y})
		for i, key := range chart.Key {
			seconds := o.over(i).median()
			box := mark{key.Label + ": " + figure(seconds) + " s", key.Colour, x, y, width * seconds / longest}
			chart.Boxes, x = append(chart.Boxes, box), x+box.Width
		}
		chart.Totals = append(chart.Totals, mark{Label: fmt.Sprintf("%.1f", o.over().median()), X: x, Y: y})
	}
	var svg strings.Builder
	if err := template.Must(template.New("").Parse(chartTemplate)).Execute(&svg, chart); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
