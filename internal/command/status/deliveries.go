package status

import (
	"context"
	"errors"
	"io"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/display"
	"starloom/spec"
)

// Delivery is a file, and what one table did with it.
type Delivery struct {
	Run      int64     `json:"run"`
	LoadedAt time.Time `json:"loaded_at"`
	Table    string    `json:"table"`
	Path     string    `json:"path"`
	// Number is what the table's rows hold in _delivery.
	Number int64 `json:"delivery,omitempty"`
	// State is loaded, repeat, unloaded or set aside.
	State string `json:"state"`
}

// Deliveries lists every file in the ledger, oldest first.
type Deliveries struct {
	Deliveries []Delivery `json:"deliveries"`
}

// ReadDeliveries changes nothing.
func ReadDeliveries(ctx context.Context, driver engine.Driver, p *spec.Project) (Deliveries, error) {
	r, list, sources := &reader{ctx: ctx}, Deliveries{[]Delivery{}}, map[string]*spec.Source{}
	for _, table := range p.Order {
		sources[table.Name] = table.Source
	}
	r.w, r.err = executor.Peek(ctx, driver, p)
	for _, row := range r.rows(`SELECT run, loaded_at, table_name, path, delivery,
  CASE WHEN NOT skipped THEN 'loaded' WHEN delivery IS NULL THEN 'repeat' WHEN delivery = 0 THEN 'set aside' ELSE 'unloaded' END
FROM %s ORDER BY run, table_name, path`, ddl.Deliveries) {
		if source := sources[row.Text(2)]; source != nil && source.IsFiles() {
			list.Deliveries = append(list.Deliveries, Delivery{row.Int(0), row.Time(1), row.Text(2), p.Redact(source.Shown(row.Text(3))), row.Int(4), row.Text(5)})
		}
	}
	return list, errors.Join(r.err, r.w.Close())
}

// Text has a line for each.
func (d Deliveries) Text(out io.Writer) {
	var rows [][]string
	for _, e := range d.Deliveries {
		rows = append(rows, []string{e.LoadedAt.Format(time.DateTime), e.Table, e.Path, e.State, display.Number(e.Run), display.Number(e.Number)})
	}
	display.Table(out, display.Columns(4, "loaded at", "table", "file", "state", "run", "delivery"), rows)
}
