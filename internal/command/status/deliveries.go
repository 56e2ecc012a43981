package status

import (
	"context"
	"errors"
	"io"
	"time"

	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/display"
	"starloom/spec"
)

// Delivery is a file, and what one table did with it.
type Delivery struct {
	Run      int64     `json:"run"`
	LoadedAt time.Time `json:"loaded_at"`
	Table    string    `json:"table"`
	Path     string    `json:"path"`
	// LoadedAs is the path that it had then, if it has moved.
	LoadedAs string `json:"loaded_as,omitempty"`
	// Number is what the table's rows hold in _delivery.
	Number int64        `json:"delivery,omitempty"`
	State  ledger.State `json:"state"`
}

// Deliveries lists every file in the ledger, oldest first.
type Deliveries struct {
	Deliveries []Delivery `json:"deliveries"`
}

// ReadDeliveries changes nothing.
func ReadDeliveries(ctx context.Context, driver engine.Driver, p *spec.Project) (Deliveries, error) {
	list := Deliveries{[]Delivery{}}
	w, err := executor.Peek(ctx, driver, p)
	if w == nil {
		return list, err
	}
	sources := map[string]*spec.Source{}
	for _, table := range p.Order {
		sources[table.Name] = table.Source
	}
	all, err := w.Ledgers().AllDeliveries(ctx)
	for _, d := range all {
		if source := sources[d.Table]; source != nil && source.IsFiles() {
			entry := Delivery{Run: d.Run, LoadedAt: d.LoadedAt, Table: d.Table, Path: p.Redact(source.Shown(d.Path)), Number: d.Number, State: d.State}
			if d.MovedFrom != "" {
				entry.LoadedAs = p.Redact(source.Shown(d.MovedFrom))
			}
			list.Deliveries = append(list.Deliveries, entry)
		}
	}
	return list, errors.Join(err, w.Close())
}

// Text has a line for each.
func (d Deliveries) Text(out io.Writer) {
	var rows [][]string
	for _, e := range d.Deliveries {
		file := e.Path
		if e.LoadedAs != "" {
			file += " (was " + e.LoadedAs + ")"
		}
		rows = append(rows, []string{e.LoadedAt.Format(time.DateTime), e.Table, file, string(e.State), display.Number(e.Run), display.Number(e.Number)})
	}
	display.Table(out, display.Columns(4, "loaded at", "table", "file", "state", "run", "delivery"), rows)
}
