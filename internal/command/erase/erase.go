// Package erase takes a person's values out of a warehouse, and keeps them out.
package erase

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/ledger"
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

// Prepare enters the member in the ledger. From then on, any run finishes the erasure.
func (r Request) Prepare(ctx context.Context, w *executor.Warehouse) ([]planner.Options, error) {
	d, literals := r.Dimension, make([]string, len(r.Key))
	for i, value := range r.Key {
		literals[i] = dialect.Literal(w.Dialect, &value, d.Key[i].Type)
	}
	member := planner.MemberText(w.Dialect, literals)
	var lines []string
	var found int64
	for _, subject := range w.Project.Subjects(d) {
		var key []string
		for _, column := range subject.Key {
			key = append(key, w.Dialect.Quote(column.Name))
		}
		table := ddl.Of(w.Project, subject.Table)
		stored, err := w.Conn.Query(ctx, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s = %s", w.TableName(table), planner.MemberText(w.Dialect, key), member))
		if err != nil {
			return nil, err
		}
		count := stored.Rows[0].Int(0)
		if found += count; len(w.Project.Erasable(subject.Table)) > 0 {
			lines = append(lines, fmt.Sprintf("%s: blank %s in %s, and in its side tables and copies",
				table.Name, strings.Join(spec.Names(w.Project.Erasable(subject.Table)), ", "), display.Count(count, "row")))
		}
	}
	if lines == nil {
		return nil, fault.Errorf("neither %s nor its facts have a column to blank; give those `tags: [pii]`. Keys are never blanked", d.Name)
	}
	if found == 0 {
		lines = append(lines, "No stored row has this key. Check its spelling: if it is right, it is kept out from now on.")
	}
	if err := r.Confirm(strings.Join(lines, "\n") + "\nThis cannot be undone."); err != nil {
		return nil, err
	}
	return []planner.Options{{RepairOnly: true}}, w.Ledgers().RequestErasure(ctx, d.Name, engine.Verbatim(member), r.Now)
}

// Recorded names the dimensions that have erased members, and lists those with an erasure that is unfinished.
func Recorded(ctx context.Context, w *executor.Warehouse) (erased map[string]bool, unfinished []*spec.Dimension, err error) {
	if erased = map[string]bool{}; w == nil || !w.Format.HasErasures() {
		return erased, nil, nil
	}
	recorded, err := w.Ledgers().ErasedDimensions(ctx)
	for _, d := range w.Project.Dimensions {
		if i := slices.IndexFunc(recorded, func(e ledger.ErasedDimension) bool { return e.Name == d.Name }); i >= 0 {
			if erased[d.Name] = true; recorded[i].IsUnfinished {
				unfinished = append(unfinished, d)
			}
		}
	}
	return erased, unfinished, err
}
