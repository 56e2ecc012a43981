package executor

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"starloom/executor/engine"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

// judge holds figures against thresholds. It notes the warnings, and gives an error for those that fail.
func (s *session) judge(thresholds []spec.Threshold, figures spec.Figures) error {
	var failures []error
	for _, threshold := range thresholds {
		holds, err := threshold.Holds(figures)
		values := make([]string, len(threshold.Uses))
		for i, name := range threshold.Uses {
			values[i] = name + " is " + strconv.FormatFloat(math.Round(figures[name]*100)/100, 'f', -1, 64)
		}
		message := fmt.Sprintf("%s (threshold: %s)", strings.Join(values, ", "), threshold.When)
		switch {
		case err != nil:
			failures = append(failures, fault.Errorf("the threshold %s cannot be evaluated: %v", threshold.When, err))
		case holds && threshold.StopsBatch():
			failures = append(failures, fault.Errorf("%s, so the batch was not loaded", message))
		case holds && threshold.Fail:
			failures = append(failures, fault.Errorf("%s", message))
		case holds:
			s.note(Warning, message)
		}
	}
	return errors.Join(failures...)
}

// gate reports the rows of a Gate or Warn, each after the place in its file.
func (s *session) gate(role plan.Role, rows []engine.Row) error {
	if len(rows) == 0 {
		return nil
	}
	places, err := s.places(rows)
	if err != nil {
		return err
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = places[i] + printable(row.Text(2))
	}
	if more := rows[0].Int(3) - int64(len(rows)); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if role == plan.Warn {
		s.note(Warning, strings.Join(lines, "\n"))
		return nil
	}
	return fault.Errorf("%s", strings.Join(lines, "\n"))
}

// printable keeps a message that quotes data short, and free of control characters.
func printable(message string) string {
	const longest = 600
	if runes := []rune(message); len(runes) > longest {
		message = string(runes[:longest/2]) + "…" + string(runes[len(runes)-longest/2:])
	}
	return display.Printable(message)
}
