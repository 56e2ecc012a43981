// Package jsonrows turns JSON into flat rows of text, in the form that reader.Flattened describes.
//
// The embedded engine does not read JSON files itself, because its parser passes every number
// through a double and picks one of two repeated keys. Here a value stays the text that was written.
package jsonrows

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"starloom/internal/dialect"
	"starloom/planner/reader"
)

// Malformed is a fault that leaves the rest of a file unreadable.
type Malformed struct {
	Line int64
	// Element counts from 1 in a file that is an array, and is 0 in any other.
	Element int64
	Cause   string
}

func (m *Malformed) Error() string {
	if m.Element == 0 {
		return fmt.Sprintf("%d: %s", m.Line, m.Cause)
	}
	return fmt.Sprintf("%d: element %d: %s", m.Line, m.Element, m.Cause)
}

// Result is what was learnt of a file by flattening it.
type Result struct {
	reader.Flattened
	changes
	keys   findings
	wanted *Selection
}

// Fields lists the file's keys by name. A nested one is listed only if a column looks into its parent.
func (r Result) Fields() []dialect.Field {
	fields := r.keys.fields()
	if r.wanted.envelope == nil {
		return fields
	}
	for _, c := range r.wanted.columns {
		// Deletes may have only a key, so a file of nothing else does not show that a column is missing.
		isImplied := c.IsOfEnvelope || !r.hasWholeRow && c.FromPath == nil
		if isImplied && !slices.ContainsFunc(fields, func(f dialect.Field) bool { return c.IsNamed(f.Name) }) {
			fields = append(fields, dialect.Field{Name: c.Header})
		}
	}
	return fields
}

// Corrected gives the selection with which the file must be flattened again, or nil if its rows are right.
// A column takes any key that could be meant, as only the whole file shows whether it has a better one.
func (r Result) Corrected() *Selection { return r.wanted.without(r.keys.wrongRoutes(r.wanted)) }

// Flattener shares the processors among the files that it is given at once, which bounds the memory that they take.
type Flattener struct {
	slots   chan struct{}
	buffers sync.Pool
	// step is how many bytes are read before looking for the end of a chunk.
	step int64
}

// NewFlattener works on as many chunks at once as there are processors.
func NewFlattener() *Flattener {
	return &Flattener{
		slots:   make(chan struct{}, runtime.GOMAXPROCS(0)),
		step:    chunkSize,
		buffers: sync.Pool{New: func() any { return new(bytes.Buffer) }},
	}
}

// Flatten reads UTF-8 text that is one array of objects, or objects one after another.
func (f *Flattener) Flatten(ctx context.Context, in io.Reader, out io.Writer, wanted *Selection) (Result, error) {
	result := Result{wanted: wanted, IsPlain: slices.Repeat([]bool{true}, len(wanted.columns))}
	group, stopped := errgroup.WithContext(ctx)
	chunks := splitter{in: in, step: f.step}
	// Chunks are parsed side by side, but take turns to write, so that rows and faults come in the file's order.
	turn := make(chan struct{})
	close(turn)
	var readErr error
	for !chunks.isDone && stopped.Err() == nil {
		f.slots <- struct{}{}
		text, rows := f.buffers.Get().(*bytes.Buffer), f.buffers.Get().(*bytes.Buffer)
		var next chunk
		if next, readErr = chunks.next(text); readErr != nil {
			<-f.slots
			break
		}
		rows.Reset()
		w, nextTurn := &rowWriter{rows: rows, out: out, turn: turn, stopped: stopped}, make(chan struct{})
		turn = nextTurn
		group.Go(func() error {
			defer func() { f.buffers.Put(rows); f.buffers.Put(text); <-f.slots }()
			if err := result.add(next, w); err != nil {
				return err
			}
			close(nextTurn)
			return nil
		})
	}
	if err := group.Wait(); err != nil && readErr == nil {
		return result, err
	}
	return result, errors.Join(readErr, ctx.Err())
}

// add flattens one chunk. It touches the result only once its turn has come.
func (r *Result) add(c chunk, w *rowWriter) error {
	w.plain, w.isPlain = r.wanted.plain, slices.Repeat([]bool{true}, len(r.wanted.plain))
	root, found, err := flattenChunk(c, r.wanted, w)
	if late := w.flush(); late != nil {
		return late
	}
	r.keys.add(root)
	r.changes.add(found)
	for i, isPlain := range w.isPlain {
		r.IsPlain[i] = r.IsPlain[i] && isPlain
	}
	r.Size, r.LongestRow = r.Size+w.size, max(r.LongestRow, w.longest)
	return err
}
