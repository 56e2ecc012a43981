package executor

import (
	"fmt"
	"slices"

	"starloom/executor/engine"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

func (s *session) index(rows []engine.Row) {
	s.starts = map[int64]int64{}
	for _, row := range rows {
		s.starts[row.Int(0)] = row.Int(1)
	}
}

// isPlaced is false for a row of (delivery, record) that is about no row of the batch, such as one that returns from among the outranked.
func (s *session) isPlaced(row engine.Row) bool { return row[0] != nil && row[1] != nil }

// lines finds the line of each (delivery, record), reading each file once.
func (s *session) lines(rows []engine.Row) (map[[2]int64]int64, error) {
	records := map[int64][]int64{}
	for _, row := range rows {
		if s.isPlaced(row) {
			records[row.Int(0)] = append(records[row.Int(0)], row.Int(1)-s.starts[row.Int(0)])
		}
	}
	lines := map[[2]int64]int64{}
	for delivery, wanted := range records {
		slices.Sort(wanted)
		found := make([]int64, len(wanted))
		for i, record := range wanted {
			found[i] = record + 1
		}
		if s.batch != nil {
			var err error
			if found, err = s.batch.Lines(s.byDelivery[delivery], wanted); err != nil {
				return nil, err
			}
		}
		for i, record := range wanted {
			lines[[2]int64{delivery, record + s.starts[delivery]}] = found[i]
		}
	}
	return lines, nil
}

func (s *session) shownPath(delivery int64) string {
	if s.batch == nil {
		return s.source.Name
	}
	return s.byDelivery[delivery].Shown
}

// places gives a prefix such as "orders/a.csv:7: " for each row that has a delivery.
func (s *session) places(rows []engine.Row) ([]string, error) {
	lines, err := s.lines(rows)
	places := make([]string, len(rows))
	for i, row := range rows {
		switch {
		case !s.isPlaced(row):
		case s.source.Format == spec.CSV || s.source.Format == spec.JSONL:
			places[i] = fmt.Sprintf("%s:%d: ", s.shownPath(row.Int(0)), lines[[2]int64{row.Int(0), row.Int(1)}])
		case s.source.Format == spec.XLSX:
			places[i] = s.byDelivery[row.Int(0)].Place(int(lines[[2]int64{row.Int(0), row.Int(1)}])) + ": "
		default:
			places[i] = fmt.Sprintf("%s, row %d: ", s.shownPath(row.Int(0)), lines[[2]int64{row.Int(0), row.Int(1)}])
		}
	}
	return places, err
}

// locate sets the plan's Lines to rows of (delivery, path, first record, last record,
// line less record): one per stretch in which records and lines keep step.
func (s *session) locate(rows []engine.Row) error {
	if slices.ContainsFunc(rows, func(row engine.Row) bool { return row[0] == nil }) {
		// A row without a delivery has no place to be set aside under.
		return fault.Errorf("%s", reader.UnlistedFile)
	}
	lines, err := s.lines(rows)
	var stretches []engine.Row
	for _, row := range rows {
		delivery, record := row.Int(0), row.Int(1)
		shift := lines[[2]int64{delivery, record}] - record
		if last := len(stretches) - 1; last >= 0 && stretches[last][0] == delivery && stretches[last][4] == shift {
			stretches[last][3] = record
		} else {
			stretches = append(stretches, engine.Row{delivery, s.Project.Redact(s.shownPath(delivery)), record, record, shift})
		}
	}
	s.params[plan.Lines] = engine.Tuples(s.Dialect, stretches)
	return err
}
