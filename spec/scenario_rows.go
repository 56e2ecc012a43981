package spec

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path"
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
	// Fixture is a file that holds the rows, as written, and File its path from the project's folder.
	Fixture, File string
	// Partial allows rows besides these.
	Partial bool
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
			set.Rows = parseCSV(rows.value, rows.pos, &r.problems)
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
	s.Rows = parseCSV(string(content), Pos{s.File, 0, 1}, problems)
}

// HasFixture reports a fixture that is not there.
func (s *RowSet) HasFixture(p *Project, problems *Diagnostics) bool {
	info, err := os.Stat(p.Resolve(s.File))
	if err != nil || !info.Mode().IsRegular() {
		problems.Add(s.Pos, CodeReference, "name a file by its path from the scenario's folder; a CSV block starts with `|`", "there is no file %q", s.File)
		return false
	}
	return true
}

// parseCSV reads text that starts on the line after `above`. Only quotes keep
// the spaces around a value, or tell empty text from NULL.
func parseCSV(text string, above Pos, problems *Diagnostics) (rows []ScenarioRow) {
	reader, lines := csv.NewReader(strings.NewReader(text)), strings.Split(text, "\n")
	reader.TrimLeadingSpace = true
	var header []Cell
	for {
		record, err := reader.Read()
		if failure := (*csv.ParseError)(nil); errors.As(err, &failure) {
			problems.Add(Pos{above.File, above.Line + failure.StartLine, 1}, CodeSyntax,
				"give each row one value per heading, with commas between, and quote a value that holds a comma", "this is not valid CSV: %v", failure.Err)
			return nil
		} else if errors.Is(err, io.EOF) {
			return rows
		}
		cells := make([]Cell, len(record))
		for i, value := range record {
			line, column := reader.FieldPos(i)
			isQuoted := column <= len(lines[line-1]) && lines[line-1][column-1] == '"'
			if !isQuoted {
				value = strings.TrimSpace(value)
			}
			cell := Cell{Column: value, Pos: Pos{above.File, above.Line + line, 1}}
			if header != nil {
				cell.Column, cell.NamePos = header[i].Column, header[i].Pos
			}
			if isQuoted || value != "" {
				cell.Value = &value
			}
			cells[i] = cell
		}
		if header == nil {
			header = cells
		} else {
			rows = append(rows, ScenarioRow{cells[0].Pos, cells})
		}
	}
}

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
		parts := plainNumber.FindStringSubmatch(text)
		if parts == nil || !strings.ContainsAny(text, "0123456789") || len(parts[2]) > t.Scale {
			return text, false
		}
		normal := strings.TrimSuffix(cmp.Or(parts[1], "0")+"."+parts[2]+strings.Repeat("0", t.Scale-len(parts[2])), ".")
		if text[0] == '-' && parts[1]+parts[2] != "" {
			normal = "-" + normal
		}
		return t.canonical(normal)
	default:
		return t.canonical(text)
	}
}
