package spec

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// RowSet is the rows that a scenario gives or expects under one name.
type RowSet struct {
	Name string
	Pos  Pos
	Rows []ScenarioRow
	// Headings is set for CSV, even if it has no rows.
	Headings []Cell
	// Fixture is a file that holds the rows, as written, and File its path from the project's folder.
	Fixture, File string
	// Partial allows rows besides these.
	Partial bool
}

// Columns gives the first cell that names each column.
func (s *RowSet) Columns() (first []Cell) {
	seen := map[string]bool{}
	for _, row := range append([]ScenarioRow{{Cells: s.Headings}}, s.Rows...) {
		for _, cell := range row.Cells {
			if !seen[cell.Column] {
				seen[cell.Column], first = true, append(first, cell)
			}
		}
	}
	return first
}

// ScenarioRow names some columns of a row.
type ScenarioRow struct {
	Pos   Pos
	Cells []Cell
}

// Cell is a value, nil for NULL. A column of a linked member is named lookup.column.
type Cell struct {
	Column       string
	Value        *string
	NamePos, Pos Pos
}

func (r *resolver) resolveRowSets(n *node) (sets []*RowSet) {
	for _, rows := range n.entries() {
		set := &RowSet{Name: rows.name(), Pos: rows.namePos(), Partial: rows.has("contains")}
		if set.Partial {
			rows = rows.get("contains")
		}
		switch {
		case rows == nil || rows.broken || rows.shape == mapping:
			continue
		case rows.shape == sequence:
			for _, row := range rows.items() {
				set.Rows = append(set.Rows, ScenarioRow{row.pos, r.resolveCells(row, "")})
			}
		case strings.Contains(rows.value, "\n"):
			set.parseCSV(rows.value, rows.pos, &r.problems)
		default:
			set.Fixture, set.File = rows.value, path.Join(path.Dir(rows.pos.File), rows.value)
		}
		sets = append(sets, set)
	}
	return sets
}

func (r *resolver) resolveCells(row *node, prefix string) (cells []Cell) {
	for _, n := range row.entries() {
		cell := Cell{Column: prefix + n.name(), NamePos: n.namePos(), Pos: n.pos}
		switch {
		case len(n.entries()) > 0:
			cells = append(cells, r.resolveCells(n, cell.Column+".")...)
		case n.shape != scalar:
			r.problems.Add(n.pos, CodeBadValue, "write one value, in quotes if it is text", "%q has the wrong kind of value", n.name())
		case n.isNull():
			cells = append(cells, cell)
		default:
			cell.Value = &n.value
			cells = append(cells, cell)
		}
	}
	return cells
}

// ReadFixture fills Rows from the fixture, which must be CSV, if there is one.
func (s *RowSet) ReadFixture(p *Project, problems *Diagnostics) {
	if s.File == "" || !s.HasFixture(p, problems) {
		return
	}
	if info, err := os.Stat(p.Resolve(s.File)); err == nil && info.Size() > maxFileBytes {
		problems.Add(s.Pos, CodeLimit, "use fewer rows", "%s is larger than %d MiB", s.File, maxFileBytes>>20)
		return
	}
	content, err := os.ReadFile(p.Resolve(s.File))
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil || !utf8.Valid(content) {
		problems.Add(s.Pos, CodeSyntax, "save it as CSV in UTF-8", "%s cannot be read: %v", s.File, cmp.Or(err, errors.New("it is not UTF-8 text")))
		return
	}
	s.parseCSV(string(content), Pos{s.File, 0, 1}, problems)
}

// HasFixture reports whether the fixture's file exists, and adds a problem if it does not.
func (s *RowSet) HasFixture(p *Project, problems *Diagnostics) bool {
	info, err := os.Stat(p.Resolve(s.File))
	if err != nil || !info.Mode().IsRegular() {
		problems.Add(s.Pos, CodeReference, "name a file by its path from the scenario's folder; a CSV block starts with `|`", "there is no file %q", s.File)
		return false
	}
	return true
}

// parseCSV reads text that starts on the line after `above`. As in a load, empty rows are passed over.
func (s *RowSet) parseCSV(text string, above Pos, problems *Diagnostics) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	reader, lines := csv.NewReader(strings.NewReader(text)), strings.Split(text, "\n")
	reader.TrimLeadingSpace, reader.FieldsPerRecord = true, -1
	refuse := func(line int, why any) {
		problems.Add(Pos{above.File, above.Line + line, 1}, CodeSyntax,
			"write headings and then one value for each, with commas between; quote a value that holds a comma", "this is not valid CSV: %v", why)
	}
	var header []Cell
	for record, err := reader.Read(); !errors.Is(err, io.EOF); record, err = reader.Read() {
		if failure, ok := errors.AsType[*csv.ParseError](err); ok {
			refuse(failure.StartLine, failure.Err)
			return
		}
		line, _ := reader.FieldPos(0)
		cells := cellsOf(record, reader, lines, Pos{above.File, above.Line + line, 1})
		switch {
		case !slices.ContainsFunc(cells, func(c Cell) bool { return c.Value != nil }):
		case header == nil && len(cells) == 1 && strings.ContainsAny(cells[0].Column, ";\t|"):
			refuse(line, "its headings are not separated by commas")
			return
		case header == nil:
			header, s.Headings = cells, slices.DeleteFunc(slices.Clone(cells), Cell.isBlank)
		case len(cells) != len(header):
			refuse(line, fmt.Sprintf("the row has %d values, and the header %d", len(cells), len(header)))
			return
		default:
			for i := range cells {
				cells[i].Column, cells[i].NamePos = header[i].Column, header[i].Pos
			}
			s.Rows = append(s.Rows, ScenarioRow{cells[0].Pos, slices.DeleteFunc(cells, Cell.isBlank)})
		}
	}
	if header == nil {
		refuse(1, "it has no headings")
	}
}

func (c Cell) isBlank() bool { return c.Column == "" && c.Value == nil }

// cellsOf converts the record that was just read. A value without quotes is trimmed, and is NULL if it is empty.
func cellsOf(record []string, reader *csv.Reader, lines []string, pos Pos) []Cell {
	cells := make([]Cell, len(record))
	for i, value := range record {
		line, column := reader.FieldPos(i)
		isQuoted := column <= len(lines[line-1]) && lines[line-1][column-1] == '"'
		if !isQuoted {
			value = strings.TrimSpace(value)
		}
		if cells[i] = (Cell{Column: value, NamePos: pos, Pos: pos}); isQuoted || value != "" {
			cells[i].Value = &value
		}
	}
	return cells
}

var withExponent = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?[eE][+-]?\d\d?$`)

// Normal spells a value so that equal values of the type have the same text.
// Doubles keep 12 digits, which hides the noise of their arithmetic.
func (t Type) Normal(text string) (string, bool) {
	switch {
	case t.IsTime():
		value, ok := ParseTime(text)
		text = strings.TrimSuffix(value.Format("2006-01-02 15:04:05.999999"), " 00:00:00")
		return text, ok && (t.Kind == Timestamp || len(text) == len(time.DateOnly))
	case t.Kind == Double:
		value, err := strconv.ParseFloat(text, 64)
		if value == 0 {
			return "0", err == nil
		}
		return strconv.FormatFloat(value, 'g', 12, 64), err == nil
	case t.IsNumber():
		if withExponent.MatchString(text) {
			exact, _ := new(big.Rat).SetString(text)
			places, _ := exact.FloatPrec()
			text = exact.FloatString(places)
		}
		parts := plainNumber.FindStringSubmatch(text)
		if parts == nil || !strings.ContainsAny(text, "0123456789") || len(parts[2]) > t.Scale {
			return text, false
		}
		normal := strings.TrimSuffix(cmp.Or(parts[1], "0")+"."+parts[2]+strings.Repeat("0", t.Scale-len(parts[2])), ".")
		if text[0] == '-' && parts[1]+parts[2] != "" {
			normal = "-" + normal
		}
		return t.Canonical(normal)
	default:
		return t.Canonical(text)
	}
}
