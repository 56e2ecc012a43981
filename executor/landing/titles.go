package landing

import (
	"bytes"
	"encoding/csv"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"starloom/internal/fault"
	"starloom/spec"
)

// table is what the beginning of a CSV file or a sheet shows of it. It tells rows from the text that people put around them.
type table struct {
	csvHeader
	source *spec.Source
	// positions gives the field of each declared column, and kinds the declared type of each such field.
	positions map[string]int
	kinds     map[int]spec.Type
	// named counts the fields that have a name.
	named int
	// titles holds the filled cells of each line above the header.
	titles [][]string
	// shapes holds those of the first rows' values, by field, and fewestFilled counts the values in the emptiest of these rows.
	shapes       map[fieldShape]bool
	fewestFilled int
	// isPadded is set if those rows have a space after their first delimiter.
	isPadded bool
	// doubtful is the line of a title that could also be a row with most of its values missing, or 0.
	doubtful int
}

type fieldShape struct {
	field int
	shape string
}

var (
	figure      = regexp.MustCompile(`^[-+(]?\p{Sc}? ?[\d.,' ]*\d[.,]?([eE][-+]?\d+)?[-)%]?$`)
	timeFigures = regexp.MustCompile(`^\d[-+\d/.: TZ]{5,}$`)
	truthValue  = regexp.MustCompile(`(?i)^(true|false|yes|no|[tfyn01])$`)
)

// newTable looks at the text around a header. A line above it that may be data is refused, as it would be lost as a title.
func newTable(source *spec.Source, f *File, positions map[string]int, text []byte) (table, error) {
	t := table{csvHeader: f.header, source: source, positions: positions, kinds: map[int]spec.Type{}, shapes: map[fieldShape]bool{}}
	t.named = len(filledOf(t.names))
	t.fewestFilled = t.named
	for _, column := range source.Columns {
		if at, ok := positions[column.Name]; ok {
			t.kinds[at] = column.Type
		}
	}
	if t.offset == 0 {
		return t, nil
	}
	t.learn(text[t.offset:])
	lines := slices.Collect(bytes.Lines(text[:t.offset]))
	for i, line := range lines {
		cells := t.cellsOf(bytes.TrimRight(line, "\r\n"))
		if !hasValue(cells) {
			continue
		}
		isSetOff := slices.ContainsFunc(lines[i:], func(below []byte) bool { return !hasValue(t.cellsOf(bytes.TrimRight(below, "\r\n"))) })
		if t.mayBeData(cells, isSetOff) || t.startsLongRow(text[:t.offset], lines[:i]) {
			return t, fault.Errorf("%s: this looks like a row of data, but the header comes later, at %s; move the header to the top or, if this is a title, remove it",
				f.Place(i+1), f.Place(t.line+1))
		}
		if at := firstFilled(cells); !isSetOff && len(cells) == len(t.names) && t.shapes[fieldShape{at, shapeOf(cells[at])}] {
			t.doubtful = i + 1
		}
		t.titles = append(t.titles, filledOf(cells))
	}
	return t, nil
}

// startsLongRow reports whether the line after some others starts a row of data whose quoted values span several lines.
func (t table) startsLongRow(above []byte, before [][]byte) bool {
	cells := t.cellsOf(above[len(bytes.Join(before, nil)):])
	return strings.Contains(strings.Join(cells, ""), "\n") && t.mayBeData(cells, false)
}

// learn notes what the rows under the header look like.
func (t *table) learn(fromHeader []byte) {
	const mostRows = 200
	records := t.parser(fromHeader)
	_, err := records.Read()
	for count := 0; err == nil && count < mostRows; count++ {
		var cells []string
		if cells, err = records.Read(); !hasValue(cells) || slices.Equal(cells, t.names) {
			continue
		}
		t.fewestFilled = min(t.fewestFilled, max(len(filledOf(cells)), 1))
		t.isPadded = t.isPadded || len(cells) > 1 && strings.HasPrefix(cells[1], " ")
		for i, cell := range cells {
			t.shapes[fieldShape{i, shapeOf(cell)}] = true
		}
	}
}

// likeness counts a row's values: all of them, those that are plainly of their column's kind, and those that plainly are not.
type likeness struct{ filled, like, unlike int }

func (t table) compare(cells []string) (l likeness) {
	for i, cell := range cells {
		value, kind := strings.TrimSpace(cell), t.kinds[i]
		if value == "" {
			continue
		}
		l.filled++
		shape := shapeOf(value)
		switch {
		case i < len(t.names) && spec.Fold(value) == spec.Fold(t.names[i]):
			l.unlike++
		case slices.Contains(t.source.NullValues, value), kind.IsNumber() && figure.MatchString(value),
			kind.IsTime() && timeFigures.MatchString(value), kind.Kind == spec.Boolean && truthValue.MatchString(value),
			strings.Contains(shape, "9") && t.shapes[fieldShape{i, shape}]:
			l.like++
		case kind.IsNumber(), kind.Kind == spec.Boolean, kind.IsTime() && !strings.Contains(shape, "9"):
			l.unlike++
		}
	}
	return l
}

// mayBeData judges a line above the header. One that a blank line sets off from the header gets more benefit of the doubt.
func (t table) mayBeData(cells []string, isSetOff bool) bool {
	l, filled := t.compare(cells), filledOf(cells)
	isDense := 2*l.filled > t.named || l.filled >= t.fewestFilled
	// In "Orders, March" the comma is punctuation. "Printed:" is a label, and so is the text before a figure that fits no column.
	isProse := len(cells) > 1 && strings.HasPrefix(cells[1], " ") && !t.isPadded
	isCaption := isSetOff && len(filled) == 2 && (figure.MatchString(filled[1]) || timeFigures.MatchString(filled[1]))
	switch {
	case len(filled) == 0, strings.HasSuffix(filled[0], ":"), (isProse || isCaption) && l.like == 0:
		return false
	case len(cells) != len(t.names):
		return l.filled > 1 && l.like > 0 && l.unlike == 0 && isDense
	case l.like > 0:
		return isDense && l.like >= l.unlike || l.unlike == 0 && !isSetOff
	case l.unlike > 0 || !isDense:
		return false
	case l.filled > 1:
		return true
	default:
		return !isSetOff && (t.named == 1 || t.shapes[fieldShape{firstFilled(cells), shapeOf(filled[0])}])
	}
}

// shapeOf writes each run of letters as a, and each run of digits as 9, so that the codes AB-12 and C-345 are alike.
func shapeOf(value string) string {
	var shape []rune
	for _, c := range strings.TrimSpace(value) {
		if unicode.IsLetter(c) {
			c = 'a'
		} else if unicode.IsDigit(c) {
			c = '9'
		}
		shape = append(shape, c)
	}
	return string(slices.Compact(shape))
}

// isTitle reports whether a row repeats one of the titles. Only their figures may differ, as a date or a page's number would.
func (t table) isTitle(cells []string) bool {
	withoutFigures := func(text string) string { return strings.Join(strings.FieldsFunc(text, unicode.IsDigit), "") }
	return !t.mayBeData(cells, true) && slices.ContainsFunc(t.titles, func(title []string) bool {
		return slices.EqualFunc(title, filledOf(cells), func(a, b string) bool { return withoutFigures(a) == withoutFigures(b) })
	})
}

func (t table) hasPositions(positions map[string]int) bool { return maps.Equal(t.positions, positions) }

func (h csvHeader) parser(text []byte) *csv.Reader {
	records := csv.NewReader(bytes.NewReader(text))
	records.Comma, records.LazyQuotes, records.FieldsPerRecord = h.delimiter, true, -1
	return records
}

// cellsOf parses the first record of some text.
func (h csvHeader) cellsOf(text []byte) []string {
	if text = bytes.TrimPrefix(text, []byte(byteOrderMark)); !bytes.ContainsAny(text, "\"\n") {
		return strings.Split(string(text), string(h.delimiter))
	}
	// With lazy quotes and any number of fields, no text is malformed.
	cells, _ := h.parser(text).Read()
	return cells
}

func filledOf(cells []string) (filled []string) {
	for _, cell := range cells {
		if cell = strings.TrimSpace(cell); cell != "" {
			filled = append(filled, cell)
		}
	}
	return filled
}

// firstFilled gives the position of the first cell that has a value, or -1.
func firstFilled(cells []string) int {
	return slices.IndexFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

func hasValue(cells []string) bool { return firstFilled(cells) >= 0 }
