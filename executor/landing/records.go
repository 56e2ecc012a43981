package landing

import (
	"bufio"
	"bytes"
	"errors"

	"starloom/internal/fault"
	"starloom/planner/reader"
)

const byteOrderMark = "\ufeff"

// record is one row of a CSV file as it is written. Quoted values may make it span several lines.
type record struct {
	// text lacks the line end, and is valid only until the next record is read.
	text []byte
	end  lineEnd
	// line counts from the start of Readable, and breaks counts the line ends inside text.
	line, breaks int
}

// lineEnd is a bit, so that a set of them can be kept in one value.
type lineEnd int

const (
	unixEnd lineEnd = 1 << iota
	windowsEnd
	oldMacEnd
)

var errUnclosed = errors.New("a quoted value is never closed")

// recordSplitter finds where records end without parsing their values, which would cost as much as the load itself.
type recordSplitter struct {
	// delimiter is the last byte of the file's delimiter.
	delimiter byte
	found     record
	// isInQuotes is set if the text ran out inside a quoted value.
	isInQuotes bool
}

// eachRecord visits every record of Readable, from the header on. It refuses one that is too long
// or never ends, since the engine leaves such a record out without a word if it is the last.
func (f *File) eachRecord(visit func(*record) error) error {
	return f.withBytes(func(content *bufio.Reader) error {
		if mark, _ := content.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
			_, _ = content.Discard(len(mark))
		}
		delimiter := string(f.header.delimiter)
		splitter := &recordSplitter{delimiter: delimiter[len(delimiter)-1]}
		scanner := bufio.NewScanner(content)
		scanner.Buffer(make([]byte, 64<<10), reader.LongestLine)
		scanner.Split(splitter.split)
		line := 1
		for ; scanner.Scan(); line += 1 + splitter.found.breaks {
			splitter.found.line = line
			if err := visit(&splitter.found); err != nil {
				return err
			}
		}
		switch err := scanner.Err(); {
		case errors.Is(err, bufio.ErrTooLong) && splitter.isInQuotes:
			return fault.Errorf("%s: the line is longer than %d MiB, or %v", f.placeOfLine(line), reader.LongestLine>>20, errUnclosed)
		case errors.Is(err, bufio.ErrTooLong):
			return fault.Errorf("%s: the line is longer than %d MiB", f.placeOfLine(line), reader.LongestLine>>20)
		case errors.Is(err, errUnclosed):
			return fault.Errorf("%s: %v", f.placeOfLine(line), err)
		default:
			return err
		}
	})
}

// split is a bufio.SplitFunc.
func (s *recordSplitter) split(data []byte, atEOF bool) (advance int, token []byte, err error) {
	s.isInQuotes, s.found.breaks = false, 0
	size := s.plainLine(data)
	if size < 0 {
		size = s.walk(data)
	}
	switch rest := data[size:]; {
	case !atEOF && (len(rest) == 0 || len(rest) == 1 && rest[0] == '\r'), len(data) == 0:
		return 0, nil, nil
	case s.isInQuotes:
		return 0, nil, errUnclosed
	case len(rest) == 0:
		s.found.end, advance = 0, size
	case rest[0] == '\n':
		s.found.end, advance = unixEnd, size+1
	case len(rest) > 1 && rest[1] == '\n':
		s.found.end, advance = windowsEnd, size+2
	default:
		s.found.end, advance = oldMacEnd, size+1
	}
	s.found.text = data[:size]
	return advance, s.found.text, nil
}

// plainLine gives the size of the first line if that is plainly a whole record, and otherwise -1.
func (s *recordSplitter) plainLine(data []byte) int {
	// The search is bounded, so that a file with no \n is not searched to its end for each record.
	const usualLength = 4 << 10
	size := bytes.IndexByte(data[:min(len(data), usualLength)], '\n')
	if size > 0 && data[size-1] == '\r' {
		size--
	}
	if size < 0 || bytes.IndexByte(data[:size], '\r') >= 0 {
		return -1
	}
	if bytes.IndexByte(data[:size], '"') < 0 {
		return size
	}
	// A quote that follows ordinary text either closes a value or is text itself, so no value is open after it.
	if last := bytes.LastIndexByte(data[:size], '"'); last > 0 && data[last-1] != s.delimiter && data[last-1] != '"' && data[last-1] != ' ' {
		return size
	}
	return -1
}

// walk gives the position of the first line end that is outside quotes, or the size of the data.
func (s *recordSplitter) walk(data []byte) int {
	inValue, inQuotes := false, false
	for i, c := range data {
		switch {
		case inQuotes:
			// A doubled quote closes the value and opens it again.
			if inQuotes = c != '"'; c == '\n' {
				s.found.breaks++
			}
		case c == '\n' || c == '\r':
			return i
		case c == '"':
			inQuotes = !inValue
		default:
			inValue = c != s.delimiter && (inValue || c != ' ')
		}
	}
	s.isInQuotes = inQuotes
	return len(data)
}
