package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Pos is a place in a project's file. Lines and columns count from 1.
type Pos struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Code names a kind of problem. A code never changes its meaning.
type Code string

// The codes, as docs/spec.md lists them.
const (
	CodeSyntax      Code = "SL001"
	CodeUnknownKey  Code = "SL002"
	CodeMissingKey  Code = "SL003"
	CodeBadValue    Code = "SL004"
	CodeDuplicate   Code = "SL005"
	CodeVariable    Code = "SL006"
	CodeLimit       Code = "SL007"
	CodeSecret      Code = "SL008"
	CodeReference   Code = "SL101"
	CodeType        Code = "SL102"
	CodeName        Code = "SL103"
	CodeConflict    Code = "SL104"
	CodeCycle       Code = "SL105"
	CodeStandard    Code = "SL106"
	CodeKeyMismatch Code = "SL201"
	CodeNoEventTime Code = "SL202"
	CodeThreshold   Code = "SL301"
	CodeExpression  Code = "SL302"
	CodeMigration   Code = "SL401"
)

// Diagnostic is one problem in a project.
type Diagnostic struct {
	Pos
	Code    Code   `json:"code"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
	// Snippet is the offending line.
	Snippet string `json:"snippet"`
}

// Diagnostics collects problems. A non-empty one is an error.
type Diagnostics []Diagnostic

func (d Diagnostics) Error() string {
	lines := make([]string, len(d))
	for i, problem := range d {
		lines[i] = fmt.Sprintf("%s: %s %s", problem.Pos, problem.Code, problem.Message)
	}
	return strings.Join(lines, "\n")
}

// Add records a problem.
func (d *Diagnostics) Add(pos Pos, code Code, fix, format string, args ...any) {
	*d = append(*d, Diagnostic{Pos: pos, Code: code, Message: fmt.Sprintf(format, args...), Fix: fix})
}

// Sorted orders the problems by position and drops repeats.
func (d Diagnostics) Sorted() Diagnostics {
	slices.SortStableFunc(d, func(a, b Diagnostic) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return slices.Compact(d)
}

// Suggest proposes the choice that name is a likely slip for, or lists the choices.
func Suggest(name string, choices []string) string {
	if match, ok := Closest(name, choices); ok {
		return fmt.Sprintf("did you mean %q?", match)
	}
	const shown = 20
	switch {
	case len(choices) == 0:
		return "declare it first"
	case len(choices) > shown:
		return "use one of: " + strings.Join(choices[:shown], ", ") + ", …"
	default:
		return "use one of: " + strings.Join(choices, ", ")
	}
}

// Closest finds the choice that name is a likely slip for.
func Closest(name string, choices []string) (string, bool) {
	const longestName = 255
	if len(name) > longestName {
		return "", false
	}
	name = strings.ToLower(name)
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(name, strings.ToLower(choice))
		if distance < bestDistance && distance < len(name) {
			best, bestDistance = choice, distance
		}
	}
	return best, best != ""
}
