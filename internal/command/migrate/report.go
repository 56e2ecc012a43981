package migrate

import (
	"fmt"
	"io"
	"time"

	"starloom/internal/display"
)

// IsEmpty reports that there was nothing to do.
func (r Report) IsEmpty() bool { return len(r.Written)+len(r.Applied) == 0 }

// Text has a line for each file.
func (r Report) Text(out io.Writer) {
	for _, path := range r.Written {
		fmt.Fprintf(out, "wrote %s; review it and commit it\n", display.Printable(path))
		for _, change := range r.Changes[path] {
			if !change.Side {
				fmt.Fprintf(out, "  %-11s  %s\n", change.Risk, display.Printable(change.Summary))
			}
			if !change.Side && change.Advice != "" {
				fmt.Fprintf(out, "  %-11s  %s\n", "", change.Advice)
			}
		}
	}
	for _, path := range r.Applied {
		fmt.Fprintf(out, "applied %s\n", display.Printable(path))
	}
}

// Text lists every migration and how far it has come.
func (s *State) Text(out io.Writer) {
	var rows [][]string
	for i, m := range s.Migrations {
		state := "due"
		switch {
		case m.Finished:
			state = "applied " + m.AppliedAt.Format(time.DateTime)
		case m.Done > 0:
			state = fmt.Sprintf("stopped after statement %d of %d", m.Done, len(m.Statements()))
		case s.IsModelAhead() && i == len(s.Migrations)-1:
			state = "not written; run `starloom migrate new`"
		}
		rows = append(rows, []string{m.Path, state})
	}
	display.Table(out, display.Columns(2, "migration", "state"), rows)
}
