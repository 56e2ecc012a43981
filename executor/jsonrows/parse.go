package jsonrows

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// hit is a value that some column wants.
type hit struct {
	key   *key
	value []byte
}

// record is what one of a file's outermost objects holds for the columns.
type record struct {
	line, element int64
	own           []hit
	// listed has the hits of all the exploded list's elements, and ends says where those of each one end.
	listed []hit
	ends   []int
	// problem makes all of its rows bad.
	problem string
}

// parser finds the records of one chunk.
type parser struct {
	chunk
	wanted  *Selection
	decoder *jsontext.Decoder
	root    *key
	record
	// start is where the record starts in the text, and objects counts those that have been opened.
	start, objects  int
	hasList, inList bool
}

// flattenChunk writes a chunk's rows, and gives the tree of its keys and what it shows of any change events.
func flattenChunk(c chunk, wanted *Selection, w *rowWriter) (*key, changes, error) {
	c.text = quoteNonNumbers(c.text)
	p := parser{chunk: c, wanted: wanted, root: &key{}, line: c.lines + 1, element: c.elements}
	// Repeated keys are judged here, as they matter only where a column reads them.
	p.decoder = jsontext.NewDecoder(bytes.NewBuffer(c.text), jsontext.AllowDuplicateNames(true))
	if wanted.envelope == nil {
		return p.root, changes{}, p.eachRecord(p.readRecord, func() error { return w.write(&p.record, wanted) })
	}
	messages := newMessageReader(&p)
	err := p.eachRecord(messages.read, func() error { return messages.write(w) })
	return p.root, messages.changes, err
}

func (p *parser) eachRecord(read, write func() error) error {
	if p.isArray {
		if _, err := p.decoder.ReadToken(); err != nil {
			return err
		}
	}
	for p.beginRecord() {
		if err := read(); err != nil {
			return p.malformed(err)
		}
		if p.offset()-p.start > longestObject {
			return p.tooLong()
		}
		if err := write(); err != nil {
			return err
		}
	}
	return p.finish()
}

// readWhole gives the next name or value as a part of the text, since the decoder's own slice lasts only until its next call.
func (p *parser) readWhole() ([]byte, error) {
	value, err := p.decoder.ReadValue()
	return p.text[p.offset()-len(value) : p.offset()], err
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
	p.line, p.start = p.line+countLineEnds(p.text[p.start:start]), start
}

// beginRecord reports whether anything follows that should be a record.
func (p *parser) beginRecord() bool {
	start := p.nextStart()
	if start == len(p.text) && len(bytes.TrimLeft(p.text[p.offset():], spaces)) == 0 || p.isArray && p.decoder.PeekKind() == ']' {
		return false
	}
	if p.moveTo(start); p.isArray {
		p.element++
	}
	p.own, p.listed, p.ends, p.problem, p.hasList = p.own[:0], p.listed[:0], p.ends[:0], "", false
	return true
}

func (p *parser) readRecord() error {
	if p.decoder.PeekKind() == '{' {
		return p.readObject(p.root)
	}
	p.problem = "the value is not a JSON object"
	return p.decoder.SkipValue()
}

func (p *parser) readObject(parent *key) error {
	if _, err := p.decoder.ReadToken(); err != nil {
		return err
	}
	p.objects++
	object, expected := p.objects, &parent.first
	for p.decoder.PeekKind() != '}' {
		name, err := p.decoder.ReadValue()
		if err != nil {
			return err
		}
		if *expected == nil || !bytes.Equal((*expected).written, name) {
			*expected = parent.child(name, p.wanted)
		}
		k := *expected
		if k.lastObject == object && k.isSearched() || k.isList && p.hasList {
			p.fail(repeatedKey(k))
		}
		if k.lastObject, expected = object, &k.next; k.isList && !p.inList {
			err = p.readList(k)
		} else {
			err = p.readValue(k)
		}
		if err != nil {
			return err
		}
	}
	_, err := p.decoder.ReadToken()
	return err
}

// readValue reads a key's value, or an element of the exploded list.
func (p *parser) readValue(k *key) (err error) {
	var value jsontext.Value
	if k.isSearched() && p.decoder.PeekKind() == '{' {
		start := p.nextStart()
		if err := p.readObject(k); err != nil {
			return err
		}
		value = p.text[start:p.offset()]
	} else if value, err = p.readWhole(); err != nil {
		return err
	}
	kind := kindOf(jsontext.Kind(value[0]))
	k.held |= kind
	blocksSearch := k.isSearched() && kind != objectKind && kind != nullKind
	switch {
	case blocksSearch && k.holdsList:
		p.fail(notAnObject(k))
	case len(k.takers) == 0 && !blocksSearch:
	case p.inList:
		p.listed = append(p.listed, hit{k, value})
	default:
		p.own = append(p.own, hit{k, value})
	}
	return nil
}

// readList takes null for an empty list, as many writers give one for the other.
func (p *parser) readList(k *key) error {
	p.hasList, k.held = true, k.held|nullKind
	if kind := p.decoder.PeekKind(); kind != '[' {
		if kind != 'n' {
			p.fail(k.name + " is not a list, so it cannot be exploded")
		}
		return p.decoder.SkipValue()
	}
	_, err := p.decoder.ReadToken()
	for p.inList = true; err == nil && p.decoder.PeekKind() != ']'; p.ends = append(p.ends, len(p.listed)) {
		err = p.readValue(k)
	}
	if p.inList = false; err == nil {
		_, err = p.decoder.ReadToken()
	}
	return err
}

func (p *parser) fail(problem string) { p.problem = cmp.Or(p.problem, problem) }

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
