package sample

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

const mostColumns = 2000

// ErrSeveralKinds reports files that cannot be one source.
var ErrSeveralKinds = errors.New("name each kind of file by itself")

// load fills the table `sample` with every value as text. The files are found and laid out as a load would do it.
func (p *profiler) load(project *spec.Project) (err error) {
	batch, err := landing.Scan(p.ctx, project, p.source, nil, true, time.Time{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, batch.Close()) }()
	for _, f := range batch.Due {
		if p.source.Format == spec.CSV && len(p.source.Columns) == 0 {
			if err := p.declareHeader(f); err != nil {
				return err
			}
		}
	}
	layouts, err := batch.Layouts(landing.Inspector{Fields: p.fields, CanRead: p.CanRead})
	if err == nil {
		err = p.fill(layouts)
	}
	if fault.Is(err) {
		return cmp.Or(batch.Malformed(), err)
	}
	return err
}

func (p *profiler) fill(layouts []*landing.Layout) error {
	var selects []string
	counts := map[*Column]int{}
	for _, layout := range layouts {
		for _, f := range layout.Files {
			columns, sql := p.selectFrom(layout, f)
			shared := 0
			for _, c := range columns {
				shared += min(counts[c], 1)
				counts[c]++
			}
			switch {
			case len(p.Columns) > mostColumns:
				return fault.Errorf("%s has more than %d columns", f.Shown, mostColumns)
			case len(columns) == 0:
				continue
			case len(selects) > 0 && 2*shared <= len(columns) && 2*shared <= len(counts)-len(columns)+shared:
				return fault.Errorf("%s has other columns than %s; %w", f.Shown, layouts[0].Files[0].Shown, ErrSeveralKinds)
			}
			selects = append(selects, sql)
		}
	}
	if len(selects) == 0 {
		return fault.Errorf("%s has no %s file with columns", p.source.Path, p.source.Format)
	}
	var definitions []string
	for _, c := range p.Columns {
		c.Optional, definitions = counts[c] < len(selects), append(definitions, c.field+" VARCHAR")
	}
	p.rows("CREATE TEMP TABLE sample (%s)", strings.Join(definitions, ", "))
	for _, sql := range selects {
		p.rows("INSERT INTO sample BY NAME %s", sql)
	}
	return p.err
}

func (p *profiler) selectFrom(layout *landing.Layout, f *landing.File) (columns []*Column, sql string) {
	var values, declared, filled, pointers []string
	add := func(header, stored, value string) {
		c := p.column(header, stored, columns)
		columns, values = append(columns, c), append(values, value+" AS "+c.field)
	}
	for i, field := range layout.Fields {
		declared, filled = append(declared, fmt.Sprintf("'f%d': 'VARCHAR'", i)), append(filled, fmt.Sprintf("trim(f%d) <> ''", i))
		switch header := strings.TrimSpace(field.Name); {
		case header == "":
		case p.source.Format == spec.CSV && header != field.Name:
			add(header, "", fmt.Sprintf("trim(f%d)", i))
		case p.source.Format == spec.CSV:
			add(header, "", fmt.Sprint("f", i))
		case p.source.Format == spec.JSONL:
			pointers = append(pointers, "/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(field.Name))
			add(field.Name, field.Type, fmt.Sprintf("fields[%d]", len(pointers)))
		case p.CanRead(field.Type, &spec.SourceColumn{Type: nearest(field.Type)}):
			add(field.Name, field.Type, "CAST(delivered."+p.QuoteExact(field.Name)+" AS VARCHAR)")
		case f == layout.Files[0]:
			p.note("left out %q: no load can read %s", field.Name, field.Type)
		}
	}
	for folder := range strings.SplitSeq(path.Dir(f.Shown), "/") {
		name, value, isPartition := strings.Cut(folder, "=")
		if unescaped, err := url.PathUnescape(value); err == nil {
			value = strings.TrimPrefix(unescaped, "__HIVE_DEFAULT_PARTITION__")
		}
		if isPartition && name != "" && !slices.ContainsFunc(columns, func(c *Column) bool { return strings.EqualFold(c.Header, name) }) {
			add(name, "", p.Text(value))
		}
	}
	from := "read_parquet(" + p.path(f) + ", hive_partitioning = FALSE) AS delivered"
	switch p.source.Format {
	case spec.CSV:
		from = fmt.Sprintf(`read_csv(%s, columns = {%s}, delim = %s, header = TRUE, auto_detect = FALSE, strict_mode = TRUE, quote = '"', escape = '"', comment = '',
  compression = %s, max_line_size = %d, hive_partitioning = FALSE) WHERE %s`,
			p.path(f), strings.Join(declared, ", "), p.Text(layout.Delimiter), compression(f), landing.LongestLine, strings.Join(filled, " OR "))
	case spec.JSONL:
		from = fmt.Sprintf("(SELECT json_extract_string(json, %s) AS fields FROM %s)", p.list(pointers), p.objects(f))
	}
	return columns, "SELECT " + strings.Join(values, ", ") + " FROM " + from
}

func nearest(stored string) spec.Type {
	t, _ := catalog.TypeOf(stored)
	return t
}

func compression(f *landing.File) string {
	return map[bool]string{true: "'gzip'", false: "'none'"}[f.Gzipped]
}

func (p *profiler) objects(f *landing.File) string {
	return "read_ndjson_objects(" + p.path(f) + ", compression = " + compression(f) + ", hive_partitioning = FALSE)"
}

// fields gives JSON's strings, objects and arrays the type VARCHAR, and its other values none.
func (p *profiler) fields(files []*landing.File) (all [][]dialect.Field, err error) {
	for _, f := range files {
		sql := "SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet(" + p.path(f) + ", hive_partitioning = FALSE))"
		if p.source.Format == spec.JSONL {
			sql = `SELECT name, if(bool_or(kind IN ('VARCHAR', 'OBJECT', 'ARRAY')), 'VARCHAR', '') FROM (
  SELECT unnest(json_keys(json)) AS name, unnest(json_type(json, '$.*')) AS kind, generate_subscripts(json_keys(json), 1) AS place FROM ` + p.objects(f) +
				") GROUP BY name ORDER BY min(place), name"
		}
		var fields []dialect.Field
		for _, row := range p.rows("%s", sql) {
			fields = append(fields, dialect.Field{Name: row.Text(0), Type: row.Text(1)})
		}
		if all = append(all, fields); p.err != nil {
			return nil, fmt.Errorf("%s: %w", f.Shown, p.err)
		}
	}
	return all, nil
}

// declareHeader gives the source the names by which the header of every file is then found.
func (p *profiler) declareHeader(f *landing.File) error {
	text, err := p.beginning(f)
	if err != nil {
		return fault.Errorf("%s cannot be read: %v", f.Shown, err)
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	var header []string
	best := 0
	for _, delimiter := range ",;\t|" {
		if names, agreeing := headerOf(text, delimiter); len(names) > 1 && (agreeing > best || agreeing == best && len(names) > len(header)) || header == nil {
			header, best, p.isSemicolon = names, agreeing*min(len(names)-1, 1), delimiter == ';'
		}
	}
	seen := map[string]bool{}
	for i, name := range header {
		switch name = strings.TrimSpace(name); {
		case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
			return fault.Errorf("%s: the header is not UTF-8 text; name its encoding with --encoding, such as windows-1252", f.Shown)
		case seen[name]:
			return fault.Errorf("%s: the header has %q twice, so no load could tell the columns apart", f.Shown, name)
		case looksLikeValue.MatchString(name) && (i == 0 || strings.ContainsAny(name, ".:")):
			return fault.Errorf("%s: the header has the value %q; the file needs a line that names its columns", f.Shown, name)
		case name != "":
			seen[name] = true
			p.source.Columns = append(p.source.Columns, &spec.SourceColumn{Name: fmt.Sprint("#", i), Header: name, Optional: true})
		}
	}
	return nil
}

// headerOf takes the first row that is as wide as most are and is mostly filled, as a title is not.
func headerOf(text []byte, delimiter rune) (header []string, agreeing int) {
	const mostRows = 200
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord = delimiter, true, -1
	var rows [][]string
	widths, width := map[int]int{}, 0
	for row, err := reader.Read(); err == nil && len(rows) < mostRows; row, err = reader.Read() {
		rows = append(rows, row)
		if widths[len(row)]++; len(row) > 1 && (width < 2 || widths[len(row)] > widths[width]) || width == 0 {
			width = len(row)
		}
	}
	for _, row := range rows {
		filled := slices.DeleteFunc(slices.Clone(row), func(cell string) bool { return strings.TrimSpace(cell) == "" })
		// A row that is too wide or too narrow is the header all the same, if it is no title.
		if 2*len(filled) > width && (len(filled) > 2 || len(row) == width) {
			return row, widths[width]
		}
	}
	return nil, 0
}

func (p *profiler) beginning(f *landing.File) ([]byte, error) {
	file, err := os.Open(f.Readable)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content io.Reader = file
	if f.Gzipped {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	}
	declared := encoding.Nop
	if p.source.Encoding != "" {
		if declared, err = htmlindex.Get(p.source.Encoding); err != nil {
			return nil, err
		}
	}
	const enough = 256 << 10
	return io.ReadAll(io.LimitReader(transform.NewReader(content, unicode.BOMOverride(declared.NewDecoder())), enough))
}
