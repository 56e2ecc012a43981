package jsonrows

import (
	"cmp"
	"errors"
	"fmt"

	"starloom/executor/debezium"
	"starloom/spec"
)

// envelope is what a selection knows of a source whose objects are Debezium's messages.
type envelope struct {
	columns []debezium.Column
	tables  debezium.Tables
}

func envelopeOf(source *spec.Source) *envelope {
	if source.Envelope == "" {
		return nil
	}
	e := &envelope{tables: debezium.TablesOf(source)}
	for _, c := range source.Columns {
		e.columns = append(e.columns, debezium.NewColumn(source, c))
	}
	return e
}

// messageReader turns the messages of one chunk into rows.
type messageReader struct {
	// finder is given the object that has a change's values. Which one that is, if any, only the whole message shows.
	*finder
	changes
	message debezium.Message
	// change is where and when the message says that it was made, as far as it does.
	change            debezium.Change
	hasPlace, hasTime bool
	// schemas spares parsing the same schema for each message, and lastSchema stepping through it.
	schemas    map[string]debezium.Schema
	lastSchema []byte
	table      []byte
	// decoded has room for each column's value.
	decoded [][]byte
}

func newMessageReader(f *finder) *messageReader {
	m := &messageReader{finder: f, schemas: map[string]debezium.Schema{}, decoded: make([][]byte, len(f.wanted.columns))}
	for i := range m.decoded {
		m.decoded[i] = make([]byte, 0, 64)
	}
	return m
}

// readMessage takes in the keys of a message. The outermost object may instead be a wrapper around it.
func (m *messageReader) readMessage(c *cursor, isOutermost bool) {
	for c.enter(); c.hasMore(); {
		switch key, first := debezium.Text(c.take()), c.peek(); {
		case string(key) == "source" && first == '{':
			for c.enter(); c.hasMore(); {
				m.message.TakeOfSource(debezium.Text(c.take()), c.take())
			}
		case !isOutermost:
			m.message.Take(key, c.take())
		case string(key) == "payload" && first == '{':
			m.readMessage(c, false)
		case first == 'n' && (string(key) == "payload" || string(key) == "schema"):
			c.take()
		case string(key) == "schema" && first == '{':
			if !c.skip(m.lastSchema) {
				m.lastSchema = c.take()
			}
			m.message.TakeSchema(m.lastSchema)
		default:
			m.message.Take(key, c.take())
		}
	}
}

// write gives a message a row, if it is a change to one of the source's tables or cannot be understood. A tombstone is null, and says nothing.
func (m *messageReader) write(value []byte, w *rowWriter) error {
	if value[0] == 'n' {
		return nil
	}
	if value[0] != '{' {
		m.find(value)
		return w.write(&m.record, m.wanted)
	}
	m.message = debezium.Message{}
	m.readMessage(&cursor{text: value}, true)
	kind := m.message.Kind()
	m.table = m.message.AppendTable(m.table[:0])
	switch {
	case kind == debezium.Truncate && m.wanted.envelope.tables.HasAnyOf(string(m.table)):
		return &Malformed{m.line, m.element, fmt.Sprintf("a truncate or drop of table %q does not say which rows it ends, so it cannot be loaded; "+
			"to keep those rows, remove this message from the file; to lose them, also remove the changes before it, and `starloom unload` the earlier files", m.table)}
	case kind == debezium.Remark || kind == debezium.Truncate || kind != debezium.Unknown && !m.noteChange(kind):
		return nil
	}
	cells := w.cells(m.wanted)
	row, problem := m.message.Row(kind)
	if problem != "" {
		return w.writeRow(&m.record, noItem, problem, cells)
	}
	m.hasWholeRow = m.hasWholeRow || kind != debezium.Delete
	m.find(row)
	problem = cmp.Or(m.problem, fill(cells, m.own))
	if err := m.decode(cells, kind); isUndecided(err) {
		return &Malformed{m.line, m.element, err.Error()}
	} else if err != nil {
		problem = cmp.Or(problem, err.Error())
	}
	return w.writeRow(&m.record, noItem, problem, cells)
}

func isUndecided(err error) bool {
	_, is := errors.AsType[debezium.Undecided](err)
	return is
}

// noteChange works out where and when the change was made, and reports whether the source reads its table.
func (m *messageReader) noteChange(kind debezium.Kind) bool {
	seen := m.byTable[string(m.table)]
	if seen == nil {
		seen = &Sighting{Table: string(m.table), Line: m.line, IsRead: m.wanted.envelope.tables.Has(string(m.table))}
		m.sight(seen)
	}
	m.change.Place, m.hasPlace = m.message.Place()
	m.change.At, m.hasTime = m.message.CommittedAt()
	if m.hasPlace && m.hasTime && !m.message.IsOfSnapshot() && kind != debezium.Snapshot {
		seen.Progress.Add(m.change)
	}
	return seen.IsRead
}

func (m *messageReader) schema() (schema debezium.Schema, err error) {
	if schema = m.schemas[string(m.message.Schema)]; schema == nil && m.message.Schema != nil {
		schema, err = debezium.ParseSchema(m.message.Schema)
		m.schemas[string(m.message.Schema)] = schema
	}
	return schema, err
}

// decode puts plain values in the cells. It gives the first fault, but a value that is Undecided comes before any other.
func (m *messageReader) decode(cells []cell, kind debezium.Kind) error {
	schema, first := m.schema()
	if first != nil {
		return first
	}
	for i := range cells {
		value, err := m.decodeCell(i, cells[i], kind, schema)
		switch {
		case err == nil:
			cells[i].value = value
		case isUndecided(err):
			return err
		case first == nil:
			first = err
		}
	}
	return first
}

func (m *messageReader) decodeCell(i int, c cell, kind debezium.Kind, schema debezium.Schema) ([]byte, error) {
	declared, column, room := m.wanted.columns[i], &m.wanted.envelope.columns[i], m.decoded[i]
	switch {
	case declared.IsOfEnvelope && declared.Name == spec.OpColumn:
		return m.message.Op(), nil
	case declared.IsOfEnvelope && declared.Name == spec.PositionColumn:
		if !m.hasPlace {
			return nil, nil
		}
		return m.change.AppendPosition(room, kind), nil
	case declared.IsOfEnvelope, declared.DatesRows && declared.Type.IsTime() && kind == debezium.Delete:
		if !m.hasTime {
			return nil, nil
		}
		return column.AppendInstant(room, m.change.At), nil
	case c.key == nil || c.value[0] == 'n':
		return nil, nil
	case !debezium.IsUnavailable(c.value):
		return column.Decode(room, c.value, schema[c.key.name])
	case kind == debezium.Delete:
		return nil, nil
	case !declared.MayBeUnchanged:
		return nil, fmt.Errorf("column %s is unavailable, which means that it is as before; set `unchanged_values: [%s]` on the source", declared.Name, spec.UnavailableValue)
	case kind == debezium.Create:
		return nil, fmt.Errorf("column %s is unavailable in a new row, as when a primary key changes, so no earlier row has its value; "+
			"write the value into the file, or set `bad_rows: quarantine` and have the row sent again; REPLICA IDENTITY FULL prevents this", declared.Name)
	default:
		return []byte(debezium.Unavailable), nil
	}
}
