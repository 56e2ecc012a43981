package scenario

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/command/validate"
	"starloom/internal/display"
	"starloom/spec"
)

// Report is the outcome of testing.
type Report struct {
	Passed      bool             `json:"passed"`
	Project     string           `json:"-"`
	Scenarios   []*Result        `json:"scenarios"`
	Diagnostics spec.Diagnostics `json:"diagnostics"`
	Seconds     float64          `json:"seconds"`
}

// Result is the outcome of one scenario.
type Result struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Passed bool   `json:"passed"`
	Runs   int    `json:"runs"`
	// Orders counts the other orders that were tried, and NotShuffled says why none was.
	Orders      int         `json:"orders"`
	NotShuffled string      `json:"not_shuffled,omitempty"`
	Failures    []Failure   `json:"failures"`
	Reordering  *Reordering `json:"reordering,omitempty"`
	Notes       []string    `json:"notes,omitempty"`
	// Refused has the statements that the target would not run.
	Refused []string `json:"refused,omitempty"`
	Seconds float64  `json:"seconds"`
}

// Failure is one thing that was not as expected. Run is 0 for the end of another order.
type Failure struct {
	spec.Pos
	Run     int    `json:"run,omitempty"`
	Message string `json:"message"`
	Diff    *Diff  `json:"diff,omitempty"`
}

func (r Report) failed() int {
	return len(slices.DeleteFunc(slices.Clone(r.Scenarios), func(s *Result) bool { return s.Passed }))
}

// Text has a line for each scenario, and under it what failed.
func (r Report) Text(out io.Writer) {
	if len(r.Diagnostics) > 0 {
		validate.Report{Diagnostics: r.Diagnostics}.Text(out)
		return
	}
	for _, s := range r.Scenarios {
		verdict, extent := "ok    ", display.Count(s.Runs, "run")
		if !s.Passed {
			verdict = "FAILED"
		}
		if s.Orders > 0 {
			extent += ", " + display.Count(s.Orders, "other order")
		} else if s.NotShuffled != "" {
			extent += "; not shuffled: " + s.NotShuffled
		}
		fmt.Fprintf(out, "%s  %s (%s)\n", verdict, display.Printable(s.Name), extent)
		if !s.Passed {
			fmt.Fprintln(out, indented(s.details()))
		}
	}
	fmt.Fprintf(out, "%d of %s passed in %.2fs\n", len(r.Scenarios)-r.failed(), display.Count(len(r.Scenarios), "scenario"), r.Seconds)
}

func indented(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

func (s *Result) details() string {
	var out strings.Builder
	for _, f := range s.Failures {
		fmt.Fprintf(&out, "%s:%d: %s\n", display.Printable(f.File), f.Line, display.Hanging(f.Message, "  "))
		if f.Diff != nil {
			out.WriteString(indented(f.Diff.text()))
		}
	}
	if order := s.Reordering; order != nil {
		out.WriteString("The order was:\n")
		for i, run := range order.Runs {
			fmt.Fprintf(&out, "  run %d: %s\n", i+1, display.Printable(cmp.Or(run, "nothing new")))
		}
		for _, cause := range order.Causes {
			fmt.Fprintln(&out, "Likely cause:", cause)
		}
		fmt.Fprintf(&out, "If that is meant, set `shuffle: false` in the scenario. To repeat it: %s\n", display.Printable(order.Repeat))
	}
	for _, sql := range s.Refused {
		fmt.Fprintln(&out, display.Hanging("The engine refused:\n"+sql, "  "))
	}
	for _, note := range s.Notes {
		fmt.Fprintln(&out, "note:", display.Printable(note))
	}
	return out.String()
}

func (d *Diff) text() string {
	var out strings.Builder
	var rows [][]string
	for _, row := range d.Rows {
		remark := ""
		if row.Line > 0 {
			remark = "line " + strconv.Itoa(row.Line)
		} else if row.Differs != nil {
			remark = "differs in " + strings.Join(row.Differs, ", ")
		}
		rows = append(rows, slices.Concat([]string{row.Sign}, row.Values, []string{remark}))
	}
	titles := slices.Concat([]string{""}, d.Columns, []string{""})
	display.Table(&out, display.Columns(len(titles), titles...), rows)
	if more := d.Missing + d.Unexpected - len(d.Rows); more > 0 {
		fmt.Fprintf(&out, "and %s more\n", display.Number(more))
	}
	return out.String()
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Details string `xml:",chardata"`
}

// JUnit has a test case for each scenario, and an error for each mistake.
func (r Report) JUnit(out io.Writer) {
	seconds := func(value float64) string { return strconv.FormatFloat(value, 'f', 3, 64) }
	suite := junitSuite{Name: cmp.Or(r.Project, "starloom"), Failures: r.failed(), Errors: len(r.Diagnostics), Time: seconds(r.Seconds)}
	for _, d := range r.Diagnostics {
		suite.Cases = append(suite.Cases, junitCase{Name: d.String(), Class: suite.Name, File: d.File, Time: seconds(0), Error: &junitProblem{d.Message, d.Fix}})
	}
	for _, s := range r.Scenarios {
		c := junitCase{Name: s.Name, Class: suite.Name, File: s.File, Time: seconds(s.Seconds)}
		if !s.Passed {
			c.Failure = &junitProblem{s.Failures[0].Message, s.details()}
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Tests = len(suite.Cases)
	// Nothing in these types can fail to encode.
	document, _ := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	fmt.Fprintf(out, "%s%s\n", xml.Header, document)
}
