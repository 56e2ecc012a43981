package spec

import (
	"errors"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// Figures holds a table's numbers for one run, by the names that thresholds use.
type Figures map[string]float64

// NoFigures has every figure at zero.
func NoFigures() Figures {
	figures := Figures{}
	for _, name := range FigureNames() {
		figures[name] = 0
	}
	return figures
}

// BatchFigures names the figures that are known before a batch is written.
func BatchFigures() []string {
	return []string{"rows", "written_rows", "late_rows", "late_pct", "null_key_rows", "rejected_rows", "deleted_rows", "deleted_pct"}
}

// FigureNames names every figure.
func FigureNames() []string {
	return append(BatchFigures(), "inferred_rows", "reconciled_rows", "rekeyed_rows", "given_up_rows", "pending_rows", "oldest_pending_days", "waiting_rows")
}

// Threshold is a condition on a table's figures.
type Threshold struct {
	When string `json:"when"`
	Fail bool   `json:"fail"`
	// Uses names the figures in When.
	Uses []string `json:"uses"`

	program *vm.Program
}

// Holds evaluates the condition. figures must hold every name in Uses.
func (t Threshold) Holds(figures Figures) (bool, error) {
	result, err := expr.Run(t.program, figures)
	return result == true, err
}

// StopsBatch reports whether the threshold is judged before its batch is written.
func (t Threshold) StopsBatch() bool {
	return t.Fail && !slices.ContainsFunc(t.Uses, func(name string) bool { return !slices.Contains(BatchFigures(), name) })
}

// Watches reports whether any of the table's thresholds uses a figure.
func (t *Table) Watches(figure string) bool { return watches(t.Thresholds, figure) }

func watches(thresholds []Threshold, figure string) bool {
	return slices.ContainsFunc(thresholds, func(t Threshold) bool { return slices.Contains(t.Uses, figure) })
}

// resolveThresholds reads a table's thresholds. A fact also gets the default for each figure that none of its own uses.
func (r *resolver) resolveThresholds(list *node, fact *Fact) []Threshold {
	var thresholds []Threshold
	for _, n := range list.items() {
		when := n.get("when")
		if when == nil {
			continue
		}
		threshold, err := r.compileThreshold(when.value)
		if err != nil {
			r.reportThreshold(when, err)
			continue
		}
		threshold.Fail = n.get("action").text() == "fail"
		thresholds = append(thresholds, threshold)
	}
	if fact == nil || len(fact.Lookups) == 0 {
		return thresholds
	}
	for _, when := range []string{"late_pct > 5", "oldest_pending_days > 3"} {
		if threshold, _ := r.compileThreshold(when); !watches(thresholds, threshold.Uses[0]) {
			thresholds = append(thresholds, threshold)
		}
	}
	return thresholds
}

func (r *resolver) compileThreshold(when string) (Threshold, error) {
	if threshold, ok := r.thresholds[when]; ok {
		return threshold, nil
	}
	threshold, figures := Threshold{When: when}, Figures{}
	tree, err := exprparser.Parse(when)
	if err != nil {
		return threshold, err
	}
	for _, name := range FigureNames() {
		isFigure := func(n ast.Node) bool {
			identifier, ok := n.(*ast.IdentifierNode)
			return ok && identifier.Value == name
		}
		if figures[name] = 0; ast.Find(tree.Node, isFigure) != nil {
			threshold.Uses = append(threshold.Uses, name)
		}
	}
	if threshold.program, err = expr.Compile(when, expr.Env(figures), expr.AsBool()); err == nil {
		r.thresholds[when] = threshold
	}
	return threshold, err
}

func (r *resolver) reportThreshold(when *node, err error) {
	message, fix := err.Error(), "write a comparison, such as `late_pct > 5`"
	if located, ok := errors.AsType[*file.Error](err); ok {
		message = located.Message
	}
	if name, ok := strings.CutPrefix(message, "unknown name "); ok {
		fix = Suggest(name, FigureNames())
	}
	r.problems.Add(when.pos, CodeThreshold, fix, "this threshold does not type-check: %s", message)
}
