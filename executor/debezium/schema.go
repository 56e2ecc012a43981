package debezium

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"time"
)

// meaning is what the value of a field stands for.
type meaning int

const (
	// undescribed is that of every field of a message that has no schema.
	undescribed meaning = iota
	// itself is text, a number or anything else that needs no decoding.
	itself
	days
	// sinceEpoch and sinceMidnight are counts of some unit, on a clock that has no zone.
	sinceEpoch
	sinceMidnight
	// zonelessText is a date or time that is written with a Z, though it has no zone.
	zonelessText
	decimal
	variableDecimal
)

// Encoding says how a field is written. The zero value is that of a message without a schema.
type Encoding struct {
	meaning meaning
	unit    time.Duration
	scale   int
}

var encodingsByName = map[string]Encoding{
	"io.debezium.time.Date":                   {meaning: days},
	"org.apache.kafka.connect.data.Date":      {meaning: days},
	"io.debezium.time.Timestamp":              {meaning: sinceEpoch, unit: time.Millisecond},
	"org.apache.kafka.connect.data.Timestamp": {meaning: sinceEpoch, unit: time.Millisecond},
	"io.debezium.time.MicroTimestamp":         {meaning: sinceEpoch, unit: time.Microsecond},
	"io.debezium.time.NanoTimestamp":          {meaning: sinceEpoch, unit: time.Nanosecond},
	"io.debezium.time.Time":                   {meaning: sinceMidnight, unit: time.Millisecond},
	"org.apache.kafka.connect.data.Time":      {meaning: sinceMidnight, unit: time.Millisecond},
	"io.debezium.time.MicroTime":              {meaning: sinceMidnight, unit: time.Microsecond},
	"io.debezium.time.NanoTime":               {meaning: sinceMidnight, unit: time.Nanosecond},
	"io.debezium.time.IsoDate":                {meaning: zonelessText},
	"io.debezium.time.IsoTime":                {meaning: zonelessText},
	"io.debezium.time.IsoTimestamp":           {meaning: zonelessText},
	"org.apache.kafka.connect.data.Decimal":   {meaning: decimal},
	"io.debezium.data.VariableScaleDecimal":   {meaning: variableDecimal},
}

// Schema has the encoding of each of a row's fields. It is nil for a message that has none.
type Schema map[string]Encoding

// ErrBadSchema is for a wrapper whose schema cannot be read.
var ErrBadSchema = errors.New("the `schema` beside the payload does not describe a row under `after`")

// ParseSchema reads the schema of a change event. `before` and `after` have the same fields.
func ParseSchema(written []byte) (Schema, error) {
	var envelope struct {
		Fields []struct {
			Field  string `json:"field"`
			Fields []struct {
				Field      string `json:"field"`
				Name       string `json:"name"`
				Parameters struct {
					Scale jsontext.Value `json:"scale"`
				} `json:"parameters"`
			} `json:"fields"`
		} `json:"fields"`
	}
	if json.Unmarshal(written, &envelope) != nil {
		return nil, ErrBadSchema
	}
	for _, part := range envelope.Fields {
		if part.Field != "after" {
			continue
		}
		schema := Schema{}
		for _, field := range part.Fields {
			encoding, isEncoded := encodingsByName[field.Name]
			scale, hasScale := whole(field.Parameters.Scale)
			if !isEncoded {
				encoding.meaning = itself
			} else if encoding.meaning == decimal && !hasScale {
				// The column's `format` can still say what the scale is.
				encoding.meaning = undescribed
			}
			encoding.scale = int(scale)
			schema[field.Field] = encoding
		}
		return schema, nil
	}
	return nil, ErrBadSchema
}
