package jsonrows

import (
	"bytes"
	"errors"
	"io"
	"strings"
)

const (
	chunkSize = 1 << 20
	// longestObject is the limit on one of a file's outermost objects, in bytes.
	longestObject = 16 << 20
	spaces        = " \t\r\n"
)

// chunk is a part of a file that can be parsed by itself. A part of an array has brackets of its own.
type chunk struct {
	text    []byte
	isArray bool
	// lines and elements count those that come before it.
	lines, elements int64
	// isCutShort is set if it ends inside an object that is too long.
	isCutShort bool
}

// splitter cuts a file between its objects. It relies on the JSON being valid: a wrong cut can only follow a fault, which the parser finds first.
type splitter struct {
	in   io.Reader
	step int64
	// rest was read, but belongs to the next chunk.
	rest             []byte
	isKnown, isArray bool
	lines, elements  int64
	isDone           bool
}

// next gives a chunk whose text lies in a buffer.
func (s *splitter) next(buffer *bytes.Buffer) (chunk, error) {
	buffer.Reset()
	buffer.Write(s.rest)
	for {
		_, err := io.CopyN(buffer, s.in, s.step)
		if s.isDone = errors.Is(err, io.EOF); err != nil && !s.isDone {
			return chunk{}, err
		}
		text := buffer.Bytes()
		if start := bytes.TrimLeft(text, spaces); !s.isKnown && len(start) > 0 {
			s.isKnown, s.isArray = true, start[0] == '['
		}
		c := chunk{text: text, isArray: s.isArray, lines: s.lines, elements: s.elements}
		if s.isDone || s.cut(&c) {
			return c, nil
		}
		if len(text) > longestObject+chunkSize {
			s.isDone, c.isCutShort = true, true
			return c, nil
		}
	}
}

// cut ends a chunk after its last whole object, if it has one.
func (s *splitter) cut(c *chunk) bool {
	if s.isArray {
		comma, count := lastComma(c.text)
		if count == 0 {
			return false
		}
		s.rest, s.elements = append(append(s.rest[:0], '['), c.text[comma+1:]...), s.elements+count
		c.text = append(c.text[:comma], ']')
	} else {
		start := lastStart(c.text)
		if start == 0 {
			return false
		}
		s.rest, c.text = append(s.rest[:0], c.text[start:]...), c.text[:start]
	}
	s.lines += countLineEnds(c.text)
	return true
}

// lastStart finds the last value that starts a line and is inside no other, or gives 0. No string can
// hold a line end, and inside an object or a list there is always a sign on one side or the other of one.
func lastStart(text []byte) int {
	for end := len(text); ; {
		lineEnd := bytes.LastIndexAny(text[:end], "\r\n")
		if lineEnd < 0 {
			return 0
		}
		if isBetweenValues(text, lineEnd) {
			return len(text) - len(bytes.TrimLeft(text[lineEnd:], spaces))
		}
		end = len(bytes.TrimRight(text[:lineEnd], spaces))
	}
}

// lastComma finds the last comma between the elements of the array with which a text starts, and counts those commas.
func lastComma(text []byte) (at int, count int64) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = closingQuote(text, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at, count
			}
		case ',':
			// A comma is no place to cut unless an element comes on each side, or the parts would each be valid where the whole is not.
			if depth == 1 && isBetweenValues(text, i) {
				at, count = i, count+1
			}
		}
	}
	return at, count
}

// isBetweenValues reports whether, but for spaces, a value ends before some byte and another starts after it.
func isBetweenValues(text []byte, at int) bool {
	before, after := bytes.TrimRight(text[:at], spaces), bytes.TrimLeft(text[at+1:], spaces)
	return len(before) > 0 && len(after) > 0 && strings.IndexByte("{[,:", before[len(before)-1]) < 0 && strings.IndexByte("}],:", after[0]) < 0
}

// closingQuote finds the end of the string that opens at some place, or gives a place past the text.
func closingQuote(text []byte, at int) int {
	for at++; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return at
}

// countLineEnds takes CR, LF and the two together for one each.
func countLineEnds(text []byte) int64 {
	count := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		count += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(count)
}
