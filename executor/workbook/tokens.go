package workbook

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"starloom/internal/fault"
)

// longestElement bounds the memory that one cell or shared text can take. Excel's own limit is 32,767 characters.
const longestElement = 4 << 20

// tokens streams the XML of a part.
type tokens struct {
	content io.ReadCloser
	// allowance is what may still be read before the next call of renew.
	allowance *io.LimitedReader
	decoder   *xml.Decoder
	depth     int
	text      []byte
}

func openTokens(file *zip.File) (*tokens, error) {
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	t := &tokens{content: content, allowance: &io.LimitedReader{R: content, N: longestElement}}
	t.decoder = xml.NewDecoder(bufio.NewReaderSize(t.allowance, 64<<10))
	return t, nil
}

func (t *tokens) renew() { t.allowance.N = longestElement }

// next gives io.EOF only once every element has ended, and the part has passed its checksum.
func (t *tokens) next() (xml.Token, error) {
	// Raw tokens are a third quicker, and the checksum makes up for their not matching each end to its start.
	token, err := t.decoder.RawToken()
	switch token.(type) {
	case xml.StartElement:
		t.depth++
	case xml.EndElement:
		t.depth--
	}
	switch {
	case err != nil && t.allowance.N <= 0:
		return nil, fault.Errorf("has a cell that is larger than %d MiB", longestElement>>20)
	case errors.Is(err, io.EOF) && (t.depth != 0 || t.decoder.InputOffset() == 0):
		return nil, io.ErrUnexpectedEOF
	}
	return token, err
}

// eachElement visits every start of an element that `visit` has not itself read past, until it gives an error.
func eachElement(file *zip.File, visit func(*tokens, xml.StartElement) error) error {
	t, err := openTokens(file)
	if err != nil {
		return err
	}
	defer t.content.Close()
	for {
		t.renew()
		token, err := t.next()
		if start, ok := token.(xml.StartElement); ok {
			err = visit(t, start)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// content is what a cell or a shared text holds.
type content struct {
	// text joins the values and the runs of text, less their phonetic guides.
	text                 string
	hasValue, hasFormula bool
}

// readContent reads to the end of the element that has just started.
func (t *tokens) readContent() (c content, err error) {
	t.text = t.text[:0]
	isWanted, isPhonetic := false, false
	for outside := t.depth - 1; t.depth > outside; {
		token, err := t.next()
		if err != nil {
			return c, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			name := token.Name.Local
			isPhonetic = isPhonetic || name == "rPh"
			isWanted = name == "v" || name == "t" && !isPhonetic
			c.hasValue, c.hasFormula = c.hasValue || isWanted, c.hasFormula || name == "f"
		case xml.EndElement:
			isWanted, isPhonetic = false, isPhonetic && token.Name.Local != "rPh"
		case xml.CharData:
			if isWanted {
				t.text = append(t.text, token...)
			}
		}
	}
	c.text = unescape(string(t.text))
	return c, nil
}

var escapes = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape restores the characters that XML cannot hold, which a workbook writes like _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func attribute(start xml.StartElement, name string) string {
	for _, a := range start.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
