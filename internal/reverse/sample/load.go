package sample

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/planner/reader"
	"starloom/spec"
)

const notAvailable = "#N/A"

// ErrSeveralKinds reports files that cannot be one source.
var ErrSeveralKinds = errors.New("name each kind of file by itself")

// loadAboveFooter takes the advice that a load would give about a footer.
func (p *profiler) loadAboveFooter(project *spec.Project) error {
	err := p.load(project)
	footer, hasFooter := errors.AsType[landing.FooterError](err)
	if !hasFooter {
		return err
	}
	p.source.FooterRows = &footer.Rows
	p.note("guessed `footer_rows: %d`, as a file ends in a total or a note; every file must end in that many", footer.Rows)
	return p.load(project)
}

// load fills the table `sample` with every value as text. The files are found and laid out as a load would do it.
func (p *profiler) load(project *spec.Project) (err error) {
	if _, err := htmlindex.Get(cmp.Or(p.source.Encoding, "utf-8")); err != nil {
		return fault.Errorf("%s cannot be read: %v", p.source.Path, err)
	}
	if p.source.Format == spec.XLSX {
		// Of the errors that a cell can show, this one mostly stands for a missing value.
		p.source.NullValues = []string{notAvailable}
	}
	batch, err := landing.List(p.ctx, project, p.source, time.Time{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	for _, f := range batch.Due {
		if p.source.Format.HasHeader() && len(p.source.Columns) == 0 {
			if err := p.declareHeader(batch, f); err != nil {
				return err
			}
		}
	}
	fields := func(files []*landing.File) ([][]dialect.Field, error) {
		if p.source.Format == spec.Parquet {
			return p.parquetFields(batch, files)
		}
		return batch.ProfileJSON(p.ctx, files)
	}
	layouts, err := batch.Layouts(landing.Inspector{Fields: fields, CanRead: p.CanRead})
	if err != nil {
		return err
	}
	if err = p.fill(layouts); fault.Is(err) {
		return cmp.Or(batch.Malformed(), err)
	}
	return err
}

func (p *profiler) fill(layouts []*landing.Layout) error {
	var selects []string
	counts := map[*Column]int{}
	for _, layout := range layouts {
		for _, f := range layout.Files {
			columns, sql := p.selectFrom(layout, f, len(selects))
			shared := 0
			for _, c := range columns {
				shared += min(counts[c], 1)
				counts[c]++
			}
			own, others := len(columns)-shared, len(counts)-len(columns)
			switch {
			case len(p.Columns) > landing.MostColumns:
				return fault.Errorf("%s has more than %d columns", f.Shown, landing.MostColumns)
			case slices.ContainsFunc(columns, func(c *Column) bool { return looksPrivate(c.Header) }):
				return fault.Errorf("%s: its keys are values, such as addresses; it needs objects whose keys name the columns", f.Shown)
			case len(columns) == 0:
				continue
			case len(selects) > 0 && (shared <= own && shared <= others || p.IsStrict && own+others > 0):
				return fault.Errorf("%s has other columns than %s; %w", f.Shown, layouts[0].Files[0].Shown, ErrSeveralKinds)
			}
			selects = append(selects, sql)
		}
	}
	if len(selects) == 0 && len(p.Lists) == 0 {
		return fault.Errorf("%s has no %s file with columns", p.source.Path, p.source.Format)
	}
	p.Files = len(selects)
	definitions := []string{"file INTEGER", "is_bad BOOLEAN"}
	for _, c := range p.Columns {
		c.Optional, definitions = counts[c] < len(selects), append(definitions, c.field+" VARCHAR")
	}
	p.rows("CREATE OR REPLACE TEMP TABLE sample (%s)", strings.Join(definitions, ", "))
	for _, sql := range selects {
		p.rows("INSERT INTO sample BY NAME %s", sql)
	}
	for _, row := range p.rows("SELECT count(*) FROM sample WHERE is_bad HAVING count(*) > 0") {
		p.HasBadRows = true
		p.rows("DELETE FROM sample WHERE is_bad")
		p.note("guessed `bad_rows: quarantine`, as %d of its rows have an error cell or a wrong structure", row.Int(0))
	}
	p.tidyNested()
	return p.err
}

// selectFrom gives a file's columns, and a query for their values as text.
func (p *profiler) selectFrom(layout *landing.Layout, f *landing.File, number int) (columns []*Column, sql string) {
	// The file is read as a source that declares every field which a load could read.
	declared, positions := &spec.Source{Format: p.source.Format}, map[string]int{}
	for i, field := range layout.Fields {
		name := fmt.Sprint("unread", i)
		if c := p.columnFor(field, f, columns); c != nil {
			columns, name = append(columns, c), c.field
		} else if p.source.Format != spec.JSONL {
			// Only the flat rows of JSON are read by the position of the declared column.
			continue
		}
		declared.Columns, positions[name] = append(declared.Columns, &spec.SourceColumn{Name: name}), i
	}
	file := reader.File{Readable: f.Readable, Values: map[string]*string{}, Flattened: f.ForReader().Flattened}
	for name, value := range f.Partitions() {
		if name != "" && p.isWanted(name) && !slices.ContainsFunc(columns, func(c *Column) bool { return strings.EqualFold(c.Header, name) }) {
			c := p.column(name, "", columns)
			columns, file.Values[c.field] = append(columns, c), &value
			declared.Columns = append(declared.Columns, &spec.SourceColumn{Name: c.field})
		}
	}
	read := reader.ForFiles(declared, reader.Layout{
		Fields: layout.Fields, Positions: positions, Files: []reader.File{file}, Delimiter: layout.Delimiter, Gzipped: layout.Gzipped,
	})
	problem := cmp.Or(read.CellProblem, "NULL")
	if p.source.Format == spec.JSONL {
		problem = reader.JSONFault()
	}
	values := []string{fmt.Sprintf("%d AS file, %s IS NOT NULL AS is_bad", number, problem)}
	for _, c := range read.Columns {
		if !strings.HasPrefix(c.Name, "unread") {
			values = append(values, "CAST("+c.Origin+" AS VARCHAR) AS "+c.Name)
		}
	}
	return columns, "SELECT " + strings.Join(values, ", ") + " FROM " + p.relation(read)
}

// columnFor gives nil for a field that is not wanted, or that no load can read.
func (p *profiler) columnFor(field landing.Field, f *landing.File, others []*Column) *Column {
	header := field.Name
	if p.source.Format.HasHeader() {
		header = strings.TrimSpace(header)
	}
	switch {
	case strings.TrimSpace(header) == "" || !p.isWanted(header):
	case field.Type == reader.JSONList:
		c := p.column(header, "VARCHAR", others)
		c.isList = true
		p.addList(header)
		return c
	case p.source.Format != spec.Parquet || p.CanRead(field.Type, &spec.SourceColumn{Type: nearest(field.Type)}) && !p.holdsBytes(f, field):
		return p.column(header, field.Type, others)
	case isListOfStructs(field) && p.source.Explode == "":
		p.addList(header)
	default:
		if note := fmt.Sprintf("left out %q: no load can read %s", field.Name, field.Type); !slices.Contains(p.Notes, note) {
			p.note("%s", note)
		}
	}
	return nil
}

// holdsBytes reports a binary field of Parquet that is not just text in UTF-8.
func (p *profiler) holdsBytes(f *landing.File, field landing.Field) bool {
	if field.Type != "BLOB" {
		return false
	} else if p.source.Explode != "" {
		return true
	}
	declared := &spec.Source{Format: spec.Parquet, Columns: []*spec.SourceColumn{{Name: "v", Type: spec.Type{Kind: spec.String}}}}
	read := reader.ForFiles(declared, reader.Layout{Fields: []landing.Field{field}, Positions: map[string]int{"v": 0}, Files: []reader.File{f.ForReader()}})
	return len(p.rows("SELECT 1 FROM (SELECT %s AS v FROM %s AS delivered) WHERE %s LIMIT 1", read.Columns[0].Origin, read.SQL(spec.Parquet), read.Columns[0].Misfit)) > 0
}

func nearest(stored string) spec.Type {
	t, _ := catalog.TypeOf(stored)
	return t
}

// declareHeader gives the source the names by which the header of every file is then found.
func (p *profiler) declareHeader(batch *landing.Batch, f *landing.File) error {
	text, _, err := batch.Beginning(f)
	if err != nil {
		return err
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	var header []string
	best := 0
	delimiters := ",;\t|"
	if p.source.Format == spec.XLSX {
		delimiters = ","
	}
	for _, delimiter := range delimiters {
		if names, agreeing := headerOf(text, delimiter); len(names) > 1 && (agreeing > best || agreeing == best && len(names) > len(header)) || header == nil {
			header, best, p.isSemicolon = names, agreeing*min(len(names)-1, 1), delimiter == ';'
		}
	}
	seen := map[string]bool{}
	for i, name := range header {
		switch name = strings.TrimSpace(name); {
		case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
			return fault.Errorf("%s: the header is not UTF-8 text; name its encoding with --encoding, such as windows-1252", f.Shown)
		case looksLikeValue.MatchString(name) && (i == 0 || strings.ContainsAny(name, ".:")) || looksPrivate(name):
			return fault.Errorf("%s: field %d of the header is a value; the file needs a line that names its columns", f.Shown, i+1)
		case seen[name]:
			return fault.Errorf("%s: the header has %q twice, so no load could tell the columns apart", f.Shown, name)
		case name != "":
			seen[name] = true
			p.source.Columns = append(p.source.Columns, &spec.SourceColumn{Name: fmt.Sprint("#", i), Header: name, Optional: true})
		}
	}
	return nil
}

// headerOf takes the first row that is mostly filled, which a title above the header is
// not. It also counts the rows of the commonest width.
func headerOf(text []byte, delimiter rune) (header []string, agreeing int) {
	const mostRows = 200
	records := csv.NewReader(bytes.NewReader(text))
	records.Comma, records.LazyQuotes, records.FieldsPerRecord = delimiter, true, -1
	var rows [][]string
	widths, width := map[int]int{}, 0
	for row, err := records.Read(); err == nil && len(rows) < mostRows; row, err = records.Read() {
		rows = append(rows, row)
		if widths[len(row)]++; len(row) > 1 && (width < 2 || widths[len(row)] > widths[width]) || width == 0 {
			width = len(row)
		}
	}
	// A sheet is padded to its furthest cell, so a table may fill only a few of a row's fields.
	used := 0
	for _, row := range rows {
		used = max(used, len(filledOf(row)))
	}
	for _, row := range rows {
		filled := filledOf(row)
		// A row of another width still counts as the header if it has more values than a title would.
		if 2*len(filled) > min(width, used) && (len(filled) > 2 || len(row) == width) {
			return row, widths[width]
		}
	}
	return nil, 0
}

func filledOf(row []string) []string {
	return slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return strings.TrimSpace(cell) == "" })
}

// looksPrivate holds for text that must not become a column's name.
func looksPrivate(text string) bool { return privatePattern().MatchString(text) }

// privatePattern is compiled when it is first needed, as most commands never need it.
var privatePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(emailPattern + "|" + secretPattern) })
