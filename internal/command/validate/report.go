package validate

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"starloom/internal/display"
	"starloom/spec"
)

// Report is the outcome of validating.
type Report struct {
	Valid       bool             `json:"valid"`
	Diagnostics spec.Diagnostics `json:"diagnostics"`
	// Dir and Project are the project's folder and, if it is valid, its model.
	Dir     string        `json:"-"`
	Project *spec.Project `json:"-"`
}

// Text shows each problem under its line.
func (r Report) Text(out io.Writer) {
	if p := r.Project; r.Valid {
		facts := slices.DeleteFunc(slices.Clone(p.Facts), func(f *spec.Fact) bool { return !f.InStar() })
		entities := ""
		if len(p.Entities) > 0 {
			entities = ", " + display.Count(len(p.Entities), "entity")
		}
		fmt.Fprintf(out, "%s is valid: %s, %s, %s%s\n", display.Printable(p.Name),
			display.Count(len(p.Sources), "source"), display.Count(len(p.Dimensions), "dimension"), display.Count(len(facts), "fact"), entities)
		return
	}
	for _, d := range r.Diagnostics {
		fmt.Fprintf(out, "%s: %s %s\n", display.Printable(d.String()), d.Code, display.Printable(d.Message))
		if d.Snippet != "" {
			const margin = 80
			line, column := []rune(strings.ReplaceAll(d.Snippet, "\t", " ")), max(d.Column-1, 0)
			from := min(max(column-margin, 0), len(line))
			fmt.Fprintf(out, "%5d | %s\n      | %s^\n", d.Line, display.Printable(string(line[from:min(column+margin, len(line))])), strings.Repeat(" ", column-from))
		}
		fmt.Fprintf(out, "      fix: %s\n\n", display.Printable(d.Fix))
	}
	fmt.Fprintln(out, display.Count(len(r.Diagnostics), "problem"))
}

// GitHub writes workflow commands, which annotate the lines of a pull request.
func (r Report) GitHub(out io.Writer) {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, d := range r.Diagnostics {
		fmt.Fprintf(out, "::error file=%s,line=%d,col=%d,title=%s::%s\n",
			property.Replace(path.Join(filepath.ToSlash(r.Dir), d.File)), d.Line, d.Column, d.Code, message.Replace(d.Message+"\n"+d.Fix))
	}
}
