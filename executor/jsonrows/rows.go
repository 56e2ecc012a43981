package jsonrows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"io"
	"strconv"
)

// cell is the best hit so far for one column. The zero value has none.
type cell struct {
	hit
	// choice says which of the column's headers named the key.
	choice int
}

// rowWriter writes the rows of one chunk. It holds them back until its turn comes.
type rowWriter struct {
	rows    *bytes.Buffer
	out     io.Writer
	turn    <-chan struct{}
	stopped context.Context
	// These are the bytes of all its rows, and of the longest.
	size, longest int
	// own has the cells of a record, and all those of one of its elements too.
	own, all []cell
	// plain is the selection's, and isPlain says of each column whether all its values have been so.
	plain   []plainness
	isPlain []bool
}

func (w *rowWriter) flush() error {
	select {
	case <-w.turn:
		_, err := w.rows.WriteTo(w.out)
		return err
	case <-w.stopped.Done():
		return w.stopped.Err()
	}
}

// cells gives an empty cell for each column.
func (w *rowWriter) cells(wanted *Selection) []cell {
	if w.own == nil {
		w.own, w.all = make([]cell, len(wanted.columns)), make([]cell, len(wanted.columns))
	}
	clear(w.own)
	return w.own
}

// write gives a record one row or, if a list is exploded, one for each element. An empty list has one with the number 0.
func (w *rowWriter) write(r *record, wanted *Selection) error {
	problem := cmp.Or(r.problem, fill(w.cells(wanted), r.own))
	if len(r.ends) == 0 {
		if wanted.list != "" && problem == "" {
			return w.writeRow(r, 0, "", w.own)
		}
		return w.writeRow(r, noItem, problem, w.own)
	}
	start := 0
	for i, end := range r.ends {
		copy(w.all, w.own)
		if err := w.writeRow(r, i+1, cmp.Or(problem, fill(w.all, r.listed[start:end])), w.all); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// fill gives each column its best hit: that of its earliest header, and then the least nested. It says what makes the row bad, if anything does.
func fill(cells []cell, hits []hit) (problem string) {
	anyIsSearched := false
	for i := range hits {
		h := &hits[i]
		anyIsSearched = anyIsSearched || len(h.key.seekers) > 0
		for _, t := range h.key.takers {
			c, order := &cells[t.column], -1
			if c.key != nil {
				order = cmp.Or(t.choice-c.choice, h.key.depth-c.key.depth)
			}
			if order < 0 {
				c.key, c.value, c.choice = h.key, h.value, t.choice
			} else if order == 0 && problem == "" && !bytes.Equal(c.value, h.value) {
				problem = repeatedKey(h.key)
			}
		}
	}
	if !anyIsSearched {
		return problem
	}
	for _, h := range hits {
		for _, column := range h.key.seekers {
			if h.value[0] != '{' && h.value[0] != 'n' && cells[column].key == nil && problem == "" {
				problem = notAnObject(h.key)
			}
		}
	}
	return problem
}

func repeatedKey(k *key) string {
	return "the key " + k.name + " is repeated, and nothing says which value is right"
}

func notAnObject(k *key) string { return k.name + " is not an object, so its fields cannot be read" }

// noItem stands for the number of an element in a row that comes from no list.
const noItem = -1

func (w *rowWriter) writeRow(r *record, item int, problem string, cells []cell) error {
	row := append(strconv.AppendInt(w.rows.AvailableBuffer(), r.line-1, 10), '\t')
	if r.element > 0 {
		row = strconv.AppendInt(row, r.element, 10)
	}
	if row = append(row, '\t'); item != noItem {
		row = strconv.AppendInt(row, int64(item), 10)
	}
	if row = append(row, '\t'); problem != "" {
		// A problem is made of names that the decoder has passed as UTF-8.
		row, _ = jsontext.AppendQuote(row, problem)
	}
	for i := range cells {
		start := len(row) + 1
		if row = appendValue(append(row, '\t'), cells[i].value); w.isPlain[i] && len(row) > start {
			w.isPlain[i] = w.plain[i].holds(row[start:])
		}
	}
	w.rows.Write(append(row, '\n'))
	w.size, w.longest = w.size+len(row)+1, max(w.longest, len(row)+1)
	// One object can give any number of rows, so a full buffer does not wait for the end of the chunk.
	if w.rows.Len() > 4*chunkSize {
		return w.flush()
	}
	return nil
}

// appendValue needs no escaping of its own, as JSON has no tab or line end but in the spaces between its values.
func appendValue(row, value []byte) []byte {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return row
	case value[0] == '{' || value[0] == '[':
		// This drops the spaces, and keeps each number as it is written. The decoder has passed the value.
		row, _ = jsontext.AppendFormat(row, value, jsontext.AllowDuplicateNames(true))
		return row
	case value[0] == '"' && len(value) > len(`""`) && bytes.IndexByte(value, '\\') < 0:
		return append(row, value[1:len(value)-1]...)
	default:
		return append(row, value...)
	}
}
