package scenario

import (
	"cmp"
	"encoding/json/jsontext"
	"fmt"
	"time"

	"starloom/spec"
)

// A scenario gives the rows of a source with an envelope flat. Each is delivered as a change event of PostgreSQL.

// event is what such a row says beside its values.
type event struct {
	op string
	at time.Time
	// number counts the scenario's events, and ranks those of one moment.
	number int
}

// bindEvent takes the envelope's columns out of a row. By default it is an update at the time of its run.
func (b *binder) bindEvent(d *delivery, row givenRow) event {
	b.events++
	e := event{op: cmp.Or(row.values[d.Column(spec.OpColumn)], "u"), at: d.now, number: b.events}
	if written, isGiven := row.values[d.Column(spec.CommittedAtColumn)]; isGiven {
		var isTime bool
		if e.at, isTime = spec.ParseTime(written); !isTime {
			b.problems.Add(row.pos, spec.CodeType, "write one such as 2026-03-01 10:00:00", "%q is not a time", written)
		}
	}
	if _, isGiven := row.values[d.Column(spec.PositionColumn)]; isGiven {
		b.problems.Add(row.pos, spec.CodeConflict, "leave it out, or deliver a file of events", "%s follows %s, and then the order of the rows", spec.PositionColumn, spec.CommittedAtColumn)
	}
	return e
}

// asEvent gives a row as a value for the JSON encoder.
func (d *delivery) asEvent(columns []*spec.SourceColumn, values []*string, e event) map[string]any {
	row := map[string]any{}
	for i, c := range columns {
		switch value := values[i]; {
		case c.IsOfEnvelope:
		case value != nil && c.Type.IsNumber() && jsontext.Value(*value).Kind() == '0' && jsontext.Value(*value).IsValid():
			// In quotes, digits could be taken for base64.
			row[c.Header] = jsontext.Value(*value)
		default:
			row[c.Header] = value
		}
	}
	table, side := d.name, "after"
	if len(d.EnvelopeTables) > 0 {
		table = d.EnvelopeTables[0]
	}
	if e.op == "d" {
		side = "before"
	}
	// The time stands in for the commit before this one. It is moved so that the earliest is still far above any number.
	const shift = 1 << 60
	place := fmt.Sprintf(`["%d","%d"]`, e.at.UnixMicro()+shift, e.number)
	return map[string]any{"op": e.op, side: row, "source": map[string]any{"table": table, "ts_us": e.at.UnixMicro(), "sequence": place}}
}
