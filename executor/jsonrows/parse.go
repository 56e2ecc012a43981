package jsonrows

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// parser checks the outermost values of one chunk, and keeps count of where each stands.
type parser struct {
	chunk
	decoder       *jsontext.Decoder
	line, element int64
	// start is where the latest value starts in the text.
	start int
	// hasReturns is set if any line may end otherwise than in a line feed.
	hasReturns bool
}

// flattenChunk writes a chunk's rows, and gives the tree of its keys and what it shows of any change events.
func flattenChunk(c chunk, wanted *Selection, w *rowWriter) (*key, changes, error) {
	c.text = quoteNonNumbers(c.text)
	p := parser{chunk: c, line: c.lines + 1, element: c.elements, hasReturns: bytes.IndexByte(c.text, '\r') >= 0}
	// Repeated keys are judged later, as they matter only where a column reads them.
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(c.text), jsontext.AllowDuplicateNames(true))
	f := &finder{wanted: wanted, root: &key{}}
	var messages *messageReader
	if wanted.envelope != nil {
		messages = newMessageReader(f)
	}
	err := p.eachValue(func(value []byte) error {
		if f.line, f.element = p.line, p.element; messages != nil {
			return messages.write(value, w)
		}
		f.find(value)
		return w.write(&f.record, wanted)
	})
	if messages == nil {
		return f.root, changes{}, err
	}
	return f.root, messages.changes, err
}

func (p *parser) eachValue(use func([]byte) error) error {
	if p.isArray {
		if _, err := p.decoder.ReadToken(); err != nil {
			return err
		}
	}
	for p.beginValue() {
		value, err := p.decoder.ReadValue()
		if err != nil {
			return p.malformed(err)
		}
		if len(value) > longestObject {
			return p.tooLong()
		}
		// The decoder's own slice lasts only until its next call.
		if err := use(p.text[p.offset()-len(value) : p.offset()]); err != nil {
			return err
		}
	}
	return p.finish()
}

func (p *parser) offset() int { return int(p.decoder.InputOffset()) }

// nextStart is where the next value starts, past any spaces and the sign before it.
func (p *parser) nextStart() int {
	at := p.offset()
	for at < len(p.text) && (p.text[at] <= ' ' || p.text[at] == ',' || p.text[at] == ':') {
		at++
	}
	return at
}

func (p *parser) moveTo(start int) {
	if passed := p.text[p.start:start]; p.hasReturns {
		p.line += countLineEnds(passed)
	} else {
		p.line += int64(bytes.Count(passed, []byte{'\n'}))
	}
	p.start = start
}

// beginValue reports whether anything follows that should be a value.
func (p *parser) beginValue() bool {
	start := p.nextStart()
	if start == len(p.text) && len(bytes.TrimLeft(p.text[p.offset():], spaces)) == 0 || p.isArray && p.decoder.PeekKind() == ']' {
		return false
	}
	if p.moveTo(start); p.isArray {
		p.element++
	}
	return true
}

// finish checks what follows the last record.
func (p *parser) finish() error {
	if p.isArray {
		_, unclosed := p.decoder.ReadToken()
		if rest := bytes.TrimLeft(p.text[p.offset():], spaces); len(rest) > 0 {
			p.moveTo(len(p.text) - len(rest))
			return &Malformed{Line: p.line, Cause: "text follows the end of the array; a file is one array of objects, or objects one after another"}
		}
		if unclosed != nil && !p.isCutShort {
			return &Malformed{p.line, p.element, "the file ends before its array is closed"}
		}
	}
	if p.isCutShort {
		return p.tooLong()
	}
	return nil
}

func (p *parser) tooLong() error {
	return &Malformed{p.line, p.element, fmt.Sprintf("the line or object is longer than %d MiB", longestObject>>20)}
}

// malformed names the record that the decoder refused. It leaves out the decoder's own path to the fault, as keys can be personal.
func (p *parser) malformed(err error) error {
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	if !isSyntax {
		return err
	}
	// A wrong comma lies before the start of what follows it.
	offset := min(int(syntax.ByteOffset), len(p.text))
	at, cause := max(offset, p.start), syntax.Err.Error()
	switch letter, size := utf8.DecodeRune(p.text[offset:]); {
	case errors.Is(err, io.ErrUnexpectedEOF) && p.isCutShort:
		return p.tooLong()
	case errors.Is(err, io.ErrUnexpectedEOF):
		cause, at = "it is cut short", p.start
	case letter == utf8.RuneError && size == 1 || letter == 0:
		return &Malformed{p.line + countLineEnds(p.text[p.start:at]), p.element, "the text is not UTF-8; set `encoding` on the source, such as windows-1252"}
	case letter == ',' && bytes.IndexAny(bytes.TrimLeft(p.text[offset+1:], spaces), "]}") == 0:
		cause = "a comma comes before a closing bracket"
	case cause == "exceeded max depth":
		return &Malformed{p.line, p.element, "the object is nested more than 10,000 levels deep"}
	}
	line := p.line + countLineEnds(p.text[p.start:at])
	switch {
	case p.isArray:
		return &Malformed{line, p.element, "the JSON is not valid: " + cause}
	case line > p.line:
		return &Malformed{Line: p.line, Cause: fmt.Sprintf("the object that starts here is not valid JSON: on line %d, %s", line, cause)}
	default:
		return &Malformed{Line: line, Cause: "the line is not one complete JSON object: " + cause}
	}
}
