package landing

import (
	"bytes"
	"fmt"
)

// prepareCSV leaves in Readable nothing but the file's header and rows.
func (b *Batch) prepareCSV(f *File, beginning []byte, isPlain bool) error {
	return b.prepareTable(f, withoutOldMacEnds(beginning), func(t table) error {
		if isPlain && t.offset == 0 {
			return nil
		}
		return b.copyForEngine(f, t.offset)
	})
}

// prepareTable finds the header in a file's beginning, has `startAtHeader` make Readable UTF-8 text that starts there, and checks the rest.
func (b *Batch) prepareTable(f *File, beginning []byte, startAtHeader func(table) error) error {
	f.header = findHeader(b.source, f, beginning)
	f.titleLines = f.header.line
	contract := Match(b.source, fieldsOf(f.header.names), f.Values, nil)
	if len(contract.Problems) > 0 {
		// Layouts reports these, and whatever else seems wrong with the file may only follow from them.
		return nil
	}
	t, err := newTable(b.source, f, contract.Fields, beginning)
	if err == nil {
		err = startAtHeader(t)
	}
	if err != nil {
		return err
	}
	if t.doubtful > 0 {
		b.warn("took %s for a title; if it is data, move the header to the top, and if not, an empty line under it says so", f.Place(t.doubtful))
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

// Place names a line of the file as it was delivered, or a row of its sheet.
func (f *File) Place(number int) string {
	if f.sheet != nil {
		return fmt.Sprintf("%s, sheet %q, row %d", f.Shown, f.sheet.Name, number)
	}
	return fmt.Sprintf("%s:%d", f.Shown, number)
}

// placeOfLine names a line of Readable by where it was delivered.
func (f *File) placeOfLine(line int) string { return f.Place(f.rowAt(line + f.titleLines)) }
