package debezium

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"starloom/spec"
)

// Column turns the values of one declared column into the text that any JSON file would have for them.
type Column struct {
	declared   *spec.SourceColumn
	nullValues []string
	// stated is the encoding that the column's `format` names, for the values that no schema describes.
	stated Encoding
}

var epochEncodings = map[string]Encoding{
	spec.EpochDays:         {meaning: days},
	spec.EpochSeconds:      {meaning: sinceEpoch, unit: time.Second},
	spec.EpochMilliseconds: {meaning: sinceEpoch, unit: time.Millisecond},
	spec.EpochMicroseconds: {meaning: sinceEpoch, unit: time.Microsecond},
	spec.EpochNanoseconds:  {meaning: sinceEpoch, unit: time.Nanosecond},
}

// NewColumn prepares one of a source's columns.
func NewColumn(source *spec.Source, declared *spec.SourceColumn) Column {
	c := Column{declared: declared, nullValues: source.NullValues, stated: epochEncodings[declared.Format]}
	if scale, isBase64 := spec.Base64Scale(declared.Format); isBase64 {
		c.stated = Encoding{meaning: decimal, scale: scale}
	} else if declared.Format != "" && c.stated.meaning == undescribed {
		c.stated.meaning = itself
	}
	return c
}

// Undecided is a value that has two common readings. No row of its batch is loaded until the model says which is meant.
type Undecided struct{ error }

// Decode gives a value as a JSON string or number, which it may write at the end of `room`.
// An error makes the row bad, unless it is Undecided.
func (c Column) Decode(room, value []byte, encoding Encoding) ([]byte, error) {
	kind := c.declared.Type.Kind
	if kind == spec.String && encoding.meaning <= itself || len(c.nullValues) > 0 && slices.Contains(c.nullValues, string(Text(value))) {
		return value, nil
	}
	switch encoding.meaning {
	case undescribed:
		return c.decodeUndescribed(room, value)
	case itself:
		if c.stated.meaning == days || c.stated.meaning == sinceEpoch {
			// The application keeps this count in a plain column, so it is an instant, as in any other file.
			return c.decodeTime(room, value, c.stated, true)
		}
		return c.plain(value), nil
	case decimal, variableDecimal:
		return c.decodeDecimal(room, value, encoding.scale)
	case zonelessText:
		return withoutZone(room, value), nil
	default:
		if c.declared.Type.IsNumber() {
			return value, nil
		}
		return c.decodeTime(room, value, encoding, false)
	}
}

// decodeUndescribed goes by the column's type and format.
func (c Column) decodeUndescribed(room, value []byte) ([]byte, error) {
	declared, isText := c.declared, value[0] == '"'
	switch {
	case declared.Type.IsNumber() && (value[0] == '{' || c.stated.meaning == decimal):
		return c.decodeDecimal(room, value, c.stated.scale)
	case c.stated.meaning == itself:
		return c.plain(value), nil
	case declared.Type.IsNumber() && isText:
		return c.decodeUnstatedNumber(value)
	case !declared.Type.IsTime():
		return value, nil
	case declared.Type.Kind == spec.Date && len(value) == len(`"2026-03-01Z"`) && value[len(value)-2] == 'Z':
		return withoutZone(room, value), nil
	case c.stated.meaning != undescribed:
		// Debezium never counts in seconds, so such a count is the application's own.
		return c.decodeTime(room, value, c.stated, c.stated.unit == time.Second)
	case !isNumber(value):
		return value, nil
	case declared.Type.Kind == spec.Date:
		return c.decodeTime(room, value, Encoding{meaning: days}, false)
	}
	if count, ok := whole(value); ok && (count == 0 || infinityOf(count, sinceEpoch) != nil) {
		// These mean the same in every unit.
		return c.decodeTime(room, value, Encoding{meaning: sinceEpoch, unit: time.Microsecond}, false)
	}
	return nil, Undecided{fmt.Errorf("column %s is a count since 1970, and the event has no schema to give its unit; at %s, "+
		"set `format: epoch_us` if it has 16 digits today, epoch_ms if 13, or epoch_ns if 19", declared.Name, declared.Pos)}
}

func isNumber(value []byte) bool { return value[0] == '-' || value[0] >= '0' && value[0] <= '9' }

// plain respells the names that `decimal.handling.mode=string` has for the infinities.
func (c Column) plain(value []byte) []byte {
	switch {
	case !c.declared.Type.IsNumber():
	case string(value) == `"POSITIVE_INFINITY"`:
		return []byte(`"Infinity"`)
	case string(value) == `"NEGATIVE_INFINITY"`:
		return []byte(`"-Infinity"`)
	}
	return value
}

func withoutZone(room, value []byte) []byte {
	if start, hasZone := bytes.CutSuffix(value, []byte(`Z"`)); hasZone {
		return append(append(room, start...), '"')
	}
	return value
}

// refuse words a fault of one value, which it shows unless it is personal.
func (c Column) refuse(value []byte, fault string) error {
	const longest = 60
	if c.declared.Personal || len(value) > longest {
		return fmt.Errorf("column %s: the value %s", c.declared.Name, fault)
	}
	return fmt.Errorf("column %s: %q %s", c.declared.Name, Text(value), fault)
}
