// Package debezium knows what the parts of Debezium's messages mean: which of them change a row, where
// each stands in the database's log, and how values are encoded. It is given JSON values that are known to be valid.
package debezium

import (
	"bytes"
	"encoding/json/jsontext"
	"regexp"
	"strconv"
)

// Message holds the parts of one message, each as it is written. One that is absent or null is empty.
type Message struct {
	Schema, Before, After []byte
	op, status, ddl       []byte
	origin

	// keys counts the keys that say anything, and times those of them that only say when the message was sent.
	keys, times               int
	hasEventCount, isRepeated bool
}

// origin is what a message has under `source`.
type origin struct {
	server, database, schema, table []byte
	snapshot                        []byte
	milliseconds, microseconds      []byte
	lsn, lsnPair                    []byte
	file, offset, row               []byte
}

// Take notes one of the message's keys.
func (m *Message) Take(key, value []byte) {
	switch m.keys++; string(key) {
	case "before":
		m.keep(&m.Before, value)
	case "after":
		m.keep(&m.After, value)
	case "op":
		m.keep(&m.op, value)
	case "status":
		m.keep(&m.status, value)
	case "ddl":
		m.keep(&m.ddl, value)
	case "event_count":
		m.hasEventCount = true
	case "ts_ms", "ts_us", "ts_ns":
		m.times++
	}
}

// TakeSchema notes the schema that stands beside the message, in a wrapper.
func (m *Message) TakeSchema(value []byte) { m.keep(&m.Schema, value) }

// TakeOfSource notes one of the keys inside `source`.
func (m *Message) TakeOfSource(key, value []byte) {
	switch m.keys++; string(key) {
	case "name":
		m.keep(&m.server, value)
	case "db":
		m.keep(&m.database, value)
	case "schema":
		m.keep(&m.schema, value)
	case "table":
		m.keep(&m.table, value)
	case "snapshot":
		m.keep(&m.snapshot, value)
	case "ts_ms":
		m.keep(&m.milliseconds, value)
	case "ts_us":
		m.keep(&m.microseconds, value)
	case "lsn":
		m.keep(&m.lsn, value)
	case "sequence":
		m.keep(&m.lsnPair, value)
	case "file":
		m.keep(&m.file, value)
	case "pos":
		m.keep(&m.offset, value)
	case "row":
		m.keep(&m.row, value)
	}
}

func (m *Message) keep(part *[]byte, value []byte) {
	m.isRepeated = m.isRepeated || *part != nil && !bytes.Equal(*part, value)
	if value[0] != 'n' {
		*part = value
	}
}

// Kind is what a message means for a table.
type Kind int

// The kinds of message.
const (
	// Unknown is anything that Debezium does not send.
	Unknown Kind = iota
	// Remark changes no row. It is a tombstone, a heartbeat, a transaction's start or end, a change of schema, or an application's own message.
	Remark
	// Truncate takes rows away without naming them.
	Truncate
	Snapshot
	Create
	Update
	Delete
)

// removesRows matches the statements of MySQL that take rows out of a table without an event for each.
var removesRows = regexp.MustCompile(`(?is)^(\s|/\*.*?\*/)*(TRUNCATE|DROP\s+TABLE|ALTER\s+TABLE\s.*\s(TRUNCATE|DROP|EXCHANGE)\s+PARTITION)\b`)

// Kind tells the messages apart by their keys, as only those that change a row have an `op`.
func (m *Message) Kind() Kind {
	switch string(Text(m.op)) {
	case "r":
		return Snapshot
	case "c":
		return Create
	case "u":
		return Update
	case "d":
		return Delete
	case "t":
		return Truncate
	case "m":
		return Remark
	}
	switch status := string(Text(m.status)); {
	case m.op != nil || m.Before != nil || m.After != nil:
		return Unknown
	case m.ddl != nil && m.server != nil:
		// A snapshot starts by describing each table as dropped and made anew.
		if !m.IsOfSnapshot() && removesRows.Match(Text(m.ddl)) {
			return Truncate
		}
		return Remark
	case m.keys == m.times, m.hasEventCount && (status == "BEGIN" || status == "END"):
		return Remark
	default:
		return Unknown
	}
}

// IsOfSnapshot goes by the message's own flag, as older connectors give a snapshot's rows as creates.
func (m *Message) IsOfSnapshot() bool {
	return m.snapshot != nil && string(Text(m.snapshot)) != "false"
}

// Op is the letter of a change, as a JSON string.
func (m *Message) Op() []byte { return m.op }

// Row gives the object that has a change's values, or else what is wrong with the message.
func (m *Message) Row(kind Kind) (row []byte, problem string) {
	switch {
	case kind == Unknown:
		return nil, "the object is not a Debezium change event, whose `op` is r, c, u or d; if the rows are already unwrapped, remove `envelope` from the source"
	case m.isRepeated:
		return nil, "a key of the event is repeated, and nothing says which value is right"
	case kind == Delete && !isObject(m.Before):
		return nil, "the delete has no object under `before`, so nothing says which row it ends; the table needs a primary key or a REPLICA IDENTITY"
	case kind == Delete:
		return m.Before, ""
	case !isObject(m.After):
		return nil, "the event has no object under `after`"
	default:
		return m.After, ""
	}
}

func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

// AppendTable appends the table's full name: the connector's topic prefix, the database, any schema and the table, with dots between them.
func (m *Message) AppendTable(name []byte) []byte {
	for _, part := range [...][]byte{m.server, m.database, m.schema} {
		if part = Text(part); len(part) > 0 {
			name = append(append(name, part...), '.')
		}
	}
	return append(name, Text(m.table)...)
}

// Text gives what a JSON string says, and any other value as it is.
func Text(value []byte) []byte {
	switch {
	case len(value) == 0 || value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	// The value is known to be valid.
	text, _ := jsontext.AppendUnquote(nil, value)
	return text
}

// whole reads a whole number, with or without quotes.
func whole(value []byte) (int64, bool) {
	if len(value) == 0 {
		return 0, false
	}
	number, err := strconv.ParseInt(string(Text(value)), 10, 64)
	return number, err == nil
}
