package main

import (
	_ "embed"
	"fmt"
	"html/template"
	"os"
	"strings"

	"starloom/internal/display"
)

//go:embed chart.tmpl
var chartTemplate string

// mark is a labelled box of the chart.
type mark struct {
	Label, Colour string
	X, Y, Width   float64
}

// saveChart draws each contender's cycle as a bar of its phases.
func (b *bench) saveChart(path string) error {
	if path == "" || b.charted == nil {
		return nil
	}
	const left, width, top, rowHeight = 150, 520, 70, 32
	colours := []string{"#0072b2", "#56b4e9", "#e69f00", "#d55e00", "#999999"}
	chart := struct {
		Title                     string
		Height                    int
		Key, Names, Boxes, Totals []mark
	}{Title: "Seconds for the five phases, " + display.Count(b.rows, "order") + " a day", Height: top + rowHeight*len(b.charted)}
	longest := 0.0
	for _, o := range b.charted {
		longest = max(longest, o.totals().median())
	}
	for i, current := range b.phases() {
		chart.Key = append(chart.Key, mark{Label: current.Name, Colour: colours[i], X: float64(left + 112*i)})
	}
	for row, o := range b.charted {
		x, y := float64(left), float64(top+rowHeight*row)
		chart.Names = append(chart.Names, mark{Label: o.name, Y: y})
		for i, key := range chart.Key {
			seconds := o.totals(i).median()
			box := mark{key.Label + ": " + twoDecimals(seconds) + " s", key.Colour, x, y, width * seconds / longest}
			chart.Boxes, x = append(chart.Boxes, box), x+box.Width
		}
		chart.Totals = append(chart.Totals, mark{Label: fmt.Sprintf("%.1f", o.totals().median()), X: x, Y: y})
	}
	var svg strings.Builder
	if err := template.Must(template.New("").Parse(chartTemplate)).Execute(&svg, chart); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(svg.String()), 0o644)
}
