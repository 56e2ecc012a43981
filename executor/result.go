package executor

import (
	"slices"

	"starloom/executor/ledger"
	"starloom/spec"
)

// Result is what a plan did.
type Result struct {
	Run      int64          `json:"run"`
	Tables   []*TableResult `json:"tables"`
	Problems []Problem      `json:"problems"`
}

// TableResult is what a plan did for one table.
type TableResult struct {
	Name       string       `json:"name"`
	Deliveries int          `json:"deliveries"`
	Figures    spec.Figures `json:"figures"`
	Seconds    float64      `json:"seconds"`
	Failed     bool         `json:"failed"`
	// HasMore is set where files are left for a further run.
	HasMore bool `json:"has_more,omitempty"`
}

// Severity ranks a problem.
type Severity string

// The severities. A Notice is a warning that raises no alert; a Failure is an
// error for which neither the model nor the data is to blame.
const (
	Notice  Severity = "notice"
	Warning Severity = "warning"
	Error   Severity = "error"
	Failure Severity = "failure"
)

// Problem is something that a user should hear of.
type Problem struct {
	Severity Severity `json:"severity"`
	Table    string   `json:"table"`
	Step     string   `json:"step"`
	Message  string   `json:"message"`
}

// IsError tells a problem that fails the command from a warning.
func (p Problem) IsError() bool { return p.Severity == Error || p.Severity == Failure }

// Has reports whether any problem has this severity.
func (r *Result) Has(severity Severity) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Severity == severity })
}

// Outcome sums a result up in a word.
func (r *Result) Outcome() ledger.Outcome {
	switch {
	case slices.ContainsFunc(r.Problems, Problem.IsError):
		return ledger.Failed
	case r.Has(Warning):
		return ledger.Warned
	default:
		return ledger.OK
	}
}

func (r *Result) figures() (figures []ledger.TableFigures) {
	for _, table := range r.Tables {
		figures = append(figures, ledger.TableFigures{Table: table.Name, Figures: table.Figures})
	}
	return figures
}

func (r *Result) alerts() (alerts []ledger.Alert) {
	for _, p := range r.Problems {
		if p.Severity != Notice {
			alerts = append(alerts, ledger.Alert{Run: r.Run, Table: p.Table, Severity: string(p.Severity), Message: p.Message})
		}
	}
	return alerts
}
