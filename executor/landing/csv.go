package landing

import (
	"bytes"
	"fmt"
)

// prepareCSV finds the header in the file's beginning, and leaves in Readable nothing but that and the rows.
func (b *Batch) prepareCSV(f *File, beginning []byte, isPlain bool) error {
	beginning = withoutOldMacEnds(beginning)
	f.header = findHeader(b.source, f, beginning)
	f.titleLines = f.header.line
	contract := Match(b.source, fieldsOf(f.header.names), f.Values, nil)
	if len(contract.Problems) > 0 {
		// Layouts reports these, and whatever else seems wrong with the file may only follow from them.
		return nil
	}
	t, err := newTable(b.source, f, contract.Fields, beginning)
	if err == nil && (!isPlain || f.header.offset > 0) {
		err = b.copyForEngine(f, f.header.offset)
	}
	if err != nil {
		return err
	}
	return b.checkBody(f, t)
}

// withoutOldMacEnds puts \n for each \r that stands alone, which moves no other byte.
func withoutOldMacEnds(text []byte) []byte {
	text = bytes.Clone(text)
	for rest := text; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return text
		}
		if !bytes.HasPrefix(rest[at:], []byte("\r\n")) {
			rest[at] = '\n'
		}
		rest = rest[at+1:]
	}
}

func fieldsOf(names []string) []Field {
	fields := make([]Field, len(names))
	for i, name := range names {
		fields[i].Name = name
	}
	return fields
}

// place names a line of the file as it was delivered.
func (f *File) place(line int) string { return fmt.Sprintf("%s:%d", f.Shown, line) }

// placeOfLine names a line of Readable by where it was delivered.
func (f *File) placeOfLine(line int) string { return f.place(line + f.titleLines) }
