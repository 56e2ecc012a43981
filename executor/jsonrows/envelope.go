package jsonrows

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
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

// Sighting is the first line on which a file has a change to some table.
type Sighting struct {
	Table string
	Line  int64
}

// changes is what a chunk or a file shows of its changes, beside their rows.
type changes struct {
	// Tables includes those that the source passes over.
	Tables []Sighting
	isRead map[string]bool
	// hasWholeRow is set if any change is not a delete, which need have only a key.
	hasWholeRow bool
}

func (c *changes) sight(s Sighting, isRead bool) {
	if c.isRead == nil {
		c.isRead = map[string]bool{}
	}
	c.Tables, c.isRead[s.Table] = append(c.Tables, s), isRead
}

func (c *changes) add(chunk changes) {
	c.hasWholeRow = c.hasWholeRow || chunk.hasWholeRow
	for _, s := range chunk.Tables {
		if _, isKnown := c.isRead[s.Table]; !isKnown && (len(c.Tables) < mostIgnoredKeys || chunk.isRead[s.Table]) {
			c.sight(s, chunk.isRead[s.Table])
		}
	}
}

// messageReader turns the messages of one chunk into rows.
type messageReader struct {
	*parser
	changes
	message debezium.Message
	// row reads the object that has a change's values. Which one that is, if any, is known only once the whole message has been read.
	row     parser
	rowText bytes.Buffer
	// schemas spares parsing the same schema for each message.
	schemas map[string]debezium.Schema
	table   []byte
	// decoded has room for each column's value.
	decoded [][]byte
}

func newMessageReader(p *parser) *messageReader {
	m := &messageReader{parser: p, schemas: map[string]debezium.Schema{}, decoded: make([][]byte, len(p.wanted.columns))}
	m.row = parser{wanted: p.wanted, root: p.root, decoder: jsontext.NewDecoder(&m.rowText)}
	for i := range m.decoded {
		m.decoded[i] = make([]byte, 0, 64)
	}
	return m
}

// read takes in the next message. A tombstone is null, and says nothing.
func (m *messageReader) read() error {
	m.message = debezium.Message{}
	switch m.decoder.PeekKind() {
	case '{':
		return m.readMembers(m.readOuter)
	case 'n':
		return m.decoder.SkipValue()
	default:
		return m.readRecord()
	}
}

// readMembers calls a function with each key of an object, for it to read the value.
func (m *messageReader) readMembers(read func(key []byte) error) error {
	_, err := m.decoder.ReadToken()
	for err == nil && m.decoder.PeekKind() != '}' {
		var key []byte
		if key, err = m.readWhole(); err == nil {
			err = read(debezium.Text(key))
		}
	}
	if err == nil {
		_, err = m.decoder.ReadToken()
	}
	return err
}

// readOuter reads a key that is either the wrapper's or, where there is none, the message's own.
func (m *messageReader) readOuter(key []byte) error {
	switch kind := m.decoder.PeekKind(); {
	case string(key) == "payload" && kind == '{':
		return m.readMembers(m.readOwn)
	case string(key) == "payload" && kind == 'n':
		return m.decoder.SkipValue()
	case string(key) == "schema":
		value, err := m.readWhole()
		if err == nil {
			m.message.TakeSchema(value)
		}
		return err
	default:
		return m.readOwn(key)
	}
}

func (m *messageReader) readOwn(key []byte) error {
	if string(key) == "source" && m.decoder.PeekKind() == '{' {
		return m.readMembers(m.readOfSource)
	}
	value, err := m.readWhole()
	if err == nil {
		m.message.Take(key, value)
	}
	return err
}

func (m *messageReader) readOfSource(key []byte) error {
	value, err := m.readWhole()
	if err == nil {
		m.message.TakeOfSource(key, value)
	}
	return err
}

// write gives the message a row, if it is a change to one of the source's tables or cannot be understood.
func (m *messageReader) write(w *rowWriter) error {
	kind := m.message.Kind()
	m.table = m.message.AppendTable(m.table[:0])
	switch {
	case m.problem != "":
		return w.write(&m.record, m.wanted)
	case kind == debezium.Truncate && m.wanted.envelope.tables.HasAnyOf(string(m.table)):
		return &Malformed{m.line, m.element, fmt.Sprintf("a truncate or drop of table %q does not say which rows it ends, so it cannot be loaded; "+
			"to keep those rows, remove this message from the file; to lose them, also remove the changes before it, and `starloom unload` the earlier files", m.table)}
	case kind == debezium.Remark || kind == debezium.Truncate || kind != debezium.Unknown && !m.isOfSource():
		return nil
	}
	cells := w.cells(m.wanted)
	row, problem := m.message.Row(kind)
	if problem != "" {
		return w.writeRow(&m.record, noItem, problem, cells)
	}
	m.hasWholeRow = m.hasWholeRow || kind != debezium.Delete
	if err := m.readRow(row); err != nil {
		return err
	}
	problem = cmp.Or(m.row.problem, fill(cells, m.row.own))
	err := m.decode(cells, kind)
	if _, isUndecided := errors.AsType[debezium.Undecided](err); isUndecided {
		return &Malformed{m.line, m.element, err.Error()}
	} else if err != nil {
		problem = cmp.Or(problem, err.Error())
	}
	return w.writeRow(&m.record, noItem, problem, cells)
}

func (m *messageReader) isOfSource() bool {
	isRead, isKnown := m.isRead[string(m.table)]
	if !isKnown {
		isRead = m.wanted.envelope.tables.Has(string(m.table))
		m.sight(Sighting{string(m.table), m.line}, isRead)
	}
	return isRead
}

func (m *messageReader) readRow(text []byte) error {
	m.rowText = *bytes.NewBuffer(text)
	m.row.text, m.row.own, m.row.problem = text, m.row.own[:0], ""
	m.row.decoder.Reset(&m.rowText, jsontext.AllowDuplicateNames(true))
	return m.row.readObject(m.root)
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
		if err == nil {
			cells[i].value = value
		} else if _, isUndecided := errors.AsType[debezium.Undecided](err); isUndecided {
			return err
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (m *messageReader) decodeCell(i int, c cell, kind debezium.Kind, schema debezium.Schema) ([]byte, error) {
	declared, column, room := m.wanted.columns[i], &m.wanted.envelope.columns[i], m.decoded[i]
	switch {
	case declared.IsOfEnvelope && declared.Name == spec.OpColumn:
		return m.message.Op(), nil
	case declared.IsOfEnvelope && declared.Name == spec.PositionColumn:
		return m.message.AppendPosition(room, kind), nil
	case declared.IsOfEnvelope, declared.DatesRows && declared.Type.IsTime() && kind == debezium.Delete:
		if at, isKnown := m.message.CommittedAt(); isKnown {
			return column.AppendInstant(room, at), nil
		}
		return nil, nil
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
