package landing

import (
	"bufio"
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"starloom/internal/fault"
	"starloom/spec"
)

// body reads what follows a header, and finds the lines that are no rows of the table:
// repeats of the header and its titles, footers, and blank lines that the engine would refuse.
type body struct {
	batch *Batch
	file  *File
	table table
	// omitted holds the first line of each such record.
	omitted []int
	// hasTotal is set if one of them is labelled as a total.
	hasTotal bool
	ends     lineEnd
	// latest holds the last rows since the latest header, in a ring, and count counts all of those rows.
	latest []keptRow
	count  int
	// followsGap is set after a blank line.
	followsGap bool

	// nameKeys has the key of each name in the header, and startsName the first bytes of those names in either case.
	nameKeys   map[string]bool
	startsName [256]bool
	// isFiller marks the bytes that may come before a row's first value.
	isFiller [256]bool
	key      []byte
}

// keptRow is a row that may turn out to be a footer or a title.
type keptRow struct {
	text       []byte
	line       int
	followsGap bool
}

// checkBody refuses a file that cannot be read without a guess. If the engine would misread the file as it is, it gets a
// copy. That has regular line ends, and an empty line for each one that is left out, so that the lines keep their numbers.
func (b *Batch) checkBody(f *File, t table) error {
	s := newBody(b, f, t)
	if err := f.eachRecord(s.visit); err != nil {
		return err
	}
	if err := s.endFile(); err != nil {
		return err
	}
	if slices.Sort(s.omitted); s.hasTotal {
		if err := s.refuseSubtotals(); err != nil {
			return err
		}
	}
	if len(s.omitted) == 0 && slices.Contains([]lineEnd{0, unixEnd, windowsEnd}, s.ends) {
		return nil
	}
	return b.replaceReadable(f, func(out *bufio.Writer) error {
		return f.eachRecord(func(r *record) error {
			text := r.text
			if _, isOmitted := slices.BinarySearch(s.omitted, r.line); isOmitted {
				text = bytes.Repeat([]byte("\n"), r.breaks)
			}
			// The writer keeps its first error, and gives it again.
			_, _ = out.Write(text)
			return out.WriteByte('\n')
		})
	})
}

func newBody(b *Batch, f *File, t table) *body {
	s := &body{batch: b, file: f, table: t, nameKeys: map[string]bool{}}
	s.latest = make([]keptRow, len(t.titles)+b.source.FooterRowCount()+longestFooter)
	for _, c := range []byte(" \t\"" + string(t.delimiter)) {
		s.isFiller[c] = true
	}
	for _, name := range t.names {
		for _, spelt := range []string{name, strings.ToLower(name), strings.ToUpper(name)} {
			if start := s.afterFiller([]byte(spelt)); len(start) > 0 {
				s.nameKeys[string(s.keyOf(start))], s.startsName[start[0]] = true, true
			}
		}
	}
	return s
}

func (s *body) visit(r *record) error {
	if s.ends |= r.end; r.line == 1 {
		return nil
	}
	start := s.afterFiller(r.text)
	if len(start) == 0 && !hasValue(s.table.cellsOf(r.text)) {
		if len(r.text) > 0 && len(s.table.cellsOf(r.text)) != len(s.table.names) {
			s.omitted = append(s.omitted, r.line)
		}
		s.followsGap = true
		return nil
	}
	// Few rows start with a name of the header, and only those are parsed.
	if len(start) > 0 && s.startsName[start[0]] && s.nameKeys[string(s.keyOf(start))] {
		if isHeader, err := s.isHeader(r); err != nil {
			return err
		} else if isHeader {
			s.omitted = append(s.omitted, r.line)
			return s.endSection()
		}
	}
	kept := &s.latest[s.count%len(s.latest)]
	kept.text, kept.line, kept.followsGap = append(kept.text[:0], r.text...), r.line, s.followsGap
	s.count, s.followsGap = s.count+1, false
	return nil
}

// afterFiller skips to a record's first value. Files that were joined end to end may each have brought a byte-order mark.
func (s *body) afterFiller(text []byte) []byte {
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	for len(text) > 0 && s.isFiller[text[0]] {
		text = text[1:]
	}
	return text
}

// keyOf gives the text's first value in lower case, without its spaces and signs. The next call overwrites it.
// It runs for many rows, and so looks only at bytes, and leaves those outside ASCII as they are.
func (s *body) keyOf(text []byte) []byte {
	key, delimiter := s.key[:0], string(s.table.delimiter)
	if end := bytes.Index(text, []byte(delimiter)); end >= 0 {
		text = text[:end]
	}
	for _, c := range text {
		switch {
		case 'A' <= c && c <= 'Z':
			key = append(key, c-'A'+'a')
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c >= utf8.RuneSelf:
			key = append(key, c)
		}
	}
	s.key = key
	return key
}

// isHeader reports whether a record repeats the header. One that has the columns in other places is refused.
func (s *body) isHeader(r *record) (bool, error) {
	cells, names := s.table.cellsOf(r.text), s.table.names
	if s.table.named == 1 {
		// Nothing else in the row tells a header from a value, so only the very same spelling counts, and not silently.
		isSame := slices.Equal(filledOf(cells), filledOf(names))
		if isSame {
			s.batch.warn("passed over %s, which repeats the header", s.file.placeOfLine(r.line))
		}
		return isSame, nil
	}
	if slices.EqualFunc(cells, names, func(a, b string) bool { return a == b || spec.Fold(a) == spec.Fold(b) }) {
		return true, nil
	}
	known := where(cells, func(cell string) bool { return s.nameKeys[string(s.keyOf([]byte(cell)))] })
	if len(known) < 2 {
		return false, nil
	}
	other := Match(s.batch.source, fieldsOf(cells), s.file.Values, nil)
	switch {
	case len(other.Problems) > 0 || len(other.Fields) < 2 || 2*len(other.Fields) <= len(s.table.positions):
		return false, nil
	case len(cells) == len(names) && s.table.hasPositions(other.Fields):
		return true, nil
	default:
		return false, fault.Errorf("%s: this is a second header, whose columns differ from the first one's; split the file here", s.file.placeOfLine(r.line))
	}
}

// takeLatest parses the last rows since the latest header, and starts afresh.
func (s *body) takeLatest() (rows []row) {
	for i := max(0, s.count-len(s.latest)); i < s.count; i++ {
		kept := s.latest[i%len(s.latest)]
		cells := s.table.cellsOf(kept.text)
		if s.file.sheet != nil {
			// The last field of a sheet's row is not one of its cells.
			cells[len(cells)-1] = ""
		}
		rows = append(rows, row{cells, kept.line, kept.followsGap})
	}
	s.count = 0
	return rows
}

func (s *body) omit(rows []row) {
	for _, r := range rows {
		s.omitted, s.hasTotal = append(s.omitted, r.line), s.hasTotal || r.isTotal()
	}
}

// endSection looks at what comes before a repeated header. Files that were joined bring their titles and footers
// with them, but the pages of one report do not. So rows go only if they are plainly one or the other.
func (s *body) endSection() error {
	rows := s.takeLatest()
	for last := len(rows) - 1; last >= 0 && s.table.isTitle(rows[last].cells); last-- {
		s.omit(rows[last:])
		rows = rows[:last]
	}
	footer := s.table.footerOf(rows)
	switch set := s.batch.source.FooterRows; {
	case len(footer) == 0, set != nil && *set == 0:
		return nil
	case set == nil || *set < len(footer):
		return s.unsetFooter(footer[0], len(footer))
	default:
		s.omit(footer)
		return nil
	}
}
