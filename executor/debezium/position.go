package debezium

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
	"time"
)

// CommittedAt is the time that the database gave the change, if the message has one.
func (m *Message) CommittedAt() (time.Time, bool) {
	if count, ok := whole(m.microseconds); ok {
		return sinceEpochOf(count/1e6, count%1e6*1e3)
	}
	count, ok := whole(m.milliseconds)
	at, fits := sinceEpochOf(count/1e3, count%1e3*1e6)
	return at, ok && fits
}

// Place is where a change stands in the database's log.
type Place struct {
	Major uint64 `json:"major"`
	Minor uint64 `json:"minor"`
}

// Place is known for the changes of PostgreSQL, MySQL and MariaDB.
func (m *Message) Place() (place Place, isKnown bool) {
	if place.Major, place.Minor, isKnown = m.placeInWAL(); !isKnown {
		place.Major, place.Minor, isKnown = m.placeInBinlog()
	}
	return place, isKnown
}

// AppendPosition appends a JSON string that sorts as the changes of one row were made.
func (p Place) AppendPosition(out []byte, kind Kind) []byte {
	// A snapshot shows what held before the change at its own place. A new primary key comes as a delete and a create that share one.
	step := byte('2')
	switch kind {
	case Snapshot:
		step = '0'
	case Delete:
		step = '1'
	default:
	}
	var place [16]byte
	binary.BigEndian.PutUint64(place[:8], p.Major)
	binary.BigEndian.PutUint64(place[8:], p.Minor)
	return append(hex.AppendEncode(append(out, '"'), place[:]), step, '"')
}

// placeInWAL ranks a change of PostgreSQL by its LSN, but never before the commit that came before its own.
// The LSN alone would put a transaction that was open when a snapshot was taken before that snapshot, which does not have its changes.
// Both are in `sequence`, which is also the only place where a row of an incremental snapshot has an LSN.
func (m *Message) placeInWAL() (major, minor uint64, ok bool) {
	first, second, _ := bytes.Cut(m.lsnPair, []byte{','})
	lastCommit, _ := unsigned(first)
	if minor, ok = unsigned(m.lsn); !ok {
		minor, ok = unsigned(second)
	}
	return max(lastCommit, minor), minor, ok
}

// placeInBinlog ranks a change of MySQL or MariaDB by the number of its file, the offset of its event there, and its row in that event.
func (m *Message) placeInBinlog() (major, minor uint64, ok bool) {
	const offsetBits = 40
	name := Text(m.file)
	file, hasFile := unsigned(name[bytes.LastIndexByte(name, '.')+1:])
	offset, hasOffset := unsigned(m.offset)
	row, hasRow := unsigned(m.row)
	fits := file <= math.MaxUint64>>offsetBits && offset < 1<<offsetBits
	return file<<offsetBits | offset, row, hasFile && hasOffset && hasRow && fits
}

// unsigned reads a number past the quotes and brackets around it, as `sequence` is a JSON list inside a string.
func unsigned(written []byte) (uint64, bool) {
	digits := bytes.Trim(written, `"\[] `)
	if len(digits) == 0 || digits[0] == 'n' {
		return 0, false
	}
	number, err := strconv.ParseUint(string(digits), 10, 64)
	if err != nil {
		return 0, false
	}
	return number, true
}
