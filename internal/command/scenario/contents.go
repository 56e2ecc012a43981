package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
)

// The words that a scenario uses for a foreign key that links to no ordinary member.
const (
	unknown  = "unknown"
	pending  = "pending"
	reserved = "reserved"
)

// cell is a value in a form that compares with ==.
type cell struct {
	state state
	text  string
}

type state byte

const (
	// unnamed is a column that an expected row leaves out, and so accepts any value in.
	unnamed state = iota
	null
	known
	// unlinked has unknown, pending or reserved as its text.
	unlinked
)

func (f *field) cell(value any) cell {
	text := fmt.Sprint(value)
	switch v := value.(type) {
	case nil:
		return cell{state: null}
	case time.Time:
		text = v.Format(time.RFC3339Nano)
	}
	if normal, ok := f.Normal(text); ok {
		text = normal
	}
	return cell{known, text}
}

func keyOf(cells []cell) string {
	var key []byte
	for _, c := range cells {
		key = append(strconv.AppendInt(append(key, byte(c.state)), int64(len(c.text)), 10), ':')
		key = append(key, c.text...)
	}
	return string(key)
}

// contents reads each sheet of a warehouse at most once. It keeps its first error.
type contents struct {
	ctx       context.Context
	warehouse *executor.Warehouse
	read      map[*sheet]*records
	err       error
}

type records struct {
	columns map[string]int
	rows    []engine.Row
	// members has a dimension's rows by surrogate key, and entries a queue's by lookup and key.
	members map[int64]engine.Row
	entries map[string]bool
}

func newContents(ctx context.Context, w *executor.Warehouse) *contents {
	return &contents{ctx: ctx, warehouse: w, read: map[*sheet]*records{}}
}

func (c *contents) of(s *sheet) *records {
	if c.read[s] != nil {
		return c.read[s]
	}
	w := c.warehouse
	query := "SELECT * FROM " + w.TableName(s.stored)
	if s.isQuarantine() {
		values := []string{"reason AS " + reasonColumn}
		for _, column := range s.table.Source.Columns {
			values = append(values, w.Dialect.JSONField("content", column.Name)+" AS "+w.Dialect.Quote(column.Name))
		}
		query = fmt.Sprintf("SELECT %s FROM (%s) AS bad_rows", strings.Join(values, ", "), w.Ledgers().QuarantinedRowsSQL(s.table.Name))
	}
	result, err := w.Conn.Query(c.ctx, query)
	r := &records{map[string]int{}, result.Rows, map[int64]engine.Row{}, map[string]bool{}}
	c.read[s], c.err = r, cmp.Or(c.err, err)
	for i, column := range result.Fields {
		// Some engines give names in upper case.
		r.columns[strings.ToLower(column.Name)] = i
	}
	for _, row := range r.rows {
		if s.dimension != nil {
			r.members[row.Int(r.place(s.surrogateKey))] = row
		} else if i, isQueue := r.columns["_lookup"]; isQueue {
			r.entries[r.entry(s, row, row.Text(i))] = true
		}
	}
	return r
}

func (r *records) place(column string) int { return r.columns[strings.ToLower(column)] }

func (r *records) entry(s *sheet, row engine.Row, lookup string) string {
	parts := []cell{{known, lookup}}
	for _, name := range s.key {
		parts = append(parts, cell{known, row.Text(r.place(name))})
	}
	return keyOf(parts)
}

// rows leaves out reserved members, and versions that were merged away.
func (c *contents) rows(s *sheet, fields []*field) (rows [][]cell) {
	r := c.of(s)
	retired, canRetire := r.columns["_retired"]
	for _, row := range r.rows {
		if s.dimension != nil && (row.Int(r.place(s.surrogateKey)) < 0 || canRetire && row[retired] == true) {
			continue
		}
		cells := make([]cell, len(fields))
		for i, f := range fields {
			cells[i] = c.value(row, f)
		}
		rows = append(rows, cells)
	}
	return rows
}

// holder follows a field's lookups from a row, to the row that has its column.
func (c *contents) holder(row engine.Row, f *field) engine.Row {
	if f.via == nil {
		return row
	}
	if row = c.holder(row, f.via); row == nil {
		return nil
	}
	return c.of(f.on).members[row.Int(c.of(f.via.on).place(f.via.column))]
}

func (c *contents) value(row engine.Row, f *field) cell {
	if row = c.holder(row, f); row == nil {
		return cell{state: null}
	}
	r := c.of(f.on)
	i := r.place(f.column)
	switch {
	case f.target == nil || row[i] == nil:
		return f.cell(row[i])
	case row.Text(i) == ddl.UnknownKey && f.on.queue != nil && c.of(f.on.queue).entries[r.entry(f.on, row, f.column)]:
		return cell{unlinked, pending}
	case row.Text(i) == ddl.UnknownKey && f.waitsOn != nil && !slices.ContainsFunc(f.waitsOn, func(name string) bool { return row[r.place(name)] == nil }):
		return cell{unlinked, pending}
	case row.Text(i) == ddl.UnknownKey:
		return cell{unlinked, unknown}
	case row.Int(i) < 0:
		return cell{unlinked, reserved}
	default:
		// The first field of a dimension is the first of its business key.
		return c.value(c.of(f.target).members[row.Int(i)], f.target.fields[0])
	}
}
