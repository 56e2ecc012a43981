// Package erase takes a person's values out of a warehouse, and keeps them out.
package erase

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/planner"
	"starloom/spec"
)

// Request names a member. Its key is never shown, as it may be personal too.
type Request struct {
	Dimension *spec.Dimension
	// Key is in the order of the dimension's.
	Key     []string
	Now     time.Time
	Confirm func(description string) error
}

// Read makes a request from a command line. Each part of the key is a value, or column=value.
func Read(p *spec.Project, dimension string, parts []string) (Request, error) {
	var names []string
	for _, d := range p.Dimensions {
		names = append(names, d.Name)
	}
	i := slices.Index(names, dimension)
	if i < 0 {
		return Request{}, fmt.Errorf("there is no dimension %q; %s", dimension, spec.Suggest(dimension, names))
	}
	d := p.Dimensions[i]
	r, columns := Request{Dimension: d, Key: make([]string, len(d.Key))}, spec.Names(d.Key)
	if d.External != nil {
		return r, fmt.Errorf("another tool keeps %s; erase the member there, and the next run carries that into the copies", d.Name)
	}
	given := map[int]bool{}
	for at, value := range parts {
		if name, rest, isNamed := strings.Cut(value, "="); isNamed && slices.Contains(columns, name) {
			at, value = slices.Index(columns, name), rest
		}
		if given[at] = true; at >= len(columns) {
			break
		}
		var fits bool
		if r.Key[at], fits = d.Key[at].Type.Canonical(value); !fits {
			return r, fmt.Errorf("the value for %s does not fit %s", columns[at], d.Key[at].Type)
		}
	}
	if len(given) != len(columns) || len(parts) != len(columns) {
		return r, fmt.Errorf("give one --key for each of: %s", strings.Join(columns, ", "))
	}
	return r, nil
}

// Prepare enters the member in the ledger. It asks for no run of its own: from then on, any job carries the erasure out.
func (r Request) Prepare(ctx context.Context, w *executor.Warehouse) ([]planner.Options, error) {
	d, literals := r.Dimension, make([]string, len(r.Key))
	e := w.Project.Erasure(d, d.KeyToErase())
	if len(e.Refusals) > 0 {
		return nil, fault.Errorf("nothing was erased, as the model does not say enough:\n%s", strings.Join(e.Refusals, "\n"))
	}
	if len(e.Subjects) == 0 {
		return nil, fault.Errorf("neither %s nor its facts have a column to blank; give those `tags: [pii]`. Keys are never blanked", d.Name)
	}
	for i, value := range r.Key {
		literals[i] = dialect.Literal(w.Dialect, &value, d.Key[i].Type)
	}
	member := planner.MemberText(w.Dialect, literals)
	description, err := describe(ctx, w, e, member)
	if err == nil {
		err = r.Confirm(description)
	}
	if err != nil {
		return nil, err
	}
	return nil, w.Ledgers().RequestErasure(ctx, d.Name, e.Key.Recorded, engine.Verbatim(member), r.Now)
}

// describe says what an erasure would blank of one member, and what it would leave.
func describe(ctx context.Context, w *executor.Warehouse, e *spec.Erasure, member string) (string, error) {
	var lines []string
	var found int64
	for _, subject := range e.Subjects {
		blanks := fmt.Sprintf("%s: blank %s in ", subject.Table.Name, strings.Join(spec.Names(subject.Blanks), ", "))
		switch {
		case len(subject.Unless) > 0:
		case subject.Route != nil:
			lines = append(lines, blanks+"the rows that only erased members point at, from "+subject.Route.Table.Name)
		default:
			stored, err := w.Conn.Query(ctx, planner.RowsOfMember(w.Project, w.Location, subject, member))
			if err != nil {
				return "", err
			}
			found += stored.Rows[0].Int(0)
			lines = append(lines, blanks+display.Count(stored.Rows[0].Int(0), "row")+", and in its side tables and copies")
		}
	}
	if lines = append(lines, e.Remarks...); found == 0 {
		lines = append(lines, "No stored row has this key. Check its spelling: if it is right, it is kept out from now on.")
	}
	return strings.Join(lines, "\n") + "\nThis cannot be undone.", nil
}
