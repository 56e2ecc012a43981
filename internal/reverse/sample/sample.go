// Package sample works out a source's columns from its files, on the embedded engine.
package sample

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// Column is a column of the files.
type Column struct {
	Header   string
	Type     spec.Type
	Format   string
	Optional bool

	// stored is the type that Parquet or JSON gives it, and is empty for CSV.
	stored string
	// field is its name in the table `sample`.
	field string
	// markers are the values in it that look like NULL.
	markers []string
}

// Profile is what some files hold.
type Profile struct {
	Columns                              []*Column
	NullValues                           []string
	DecimalSeparator, ThousandsSeparator string
	// Key is the fewest columns found to tell the rows apart, if that was asked for.
	Key   []*Column
	Notes []string
}

type profiler struct {
	Profile
	dialect.DuckDB
	ctx    context.Context
	conn   engine.Conn
	source *spec.Source
	// isSemicolon is set for CSV as it is saved where the comma is the decimal mark.
	isSemicolon bool
	// err is the first failure, after which queries give no rows.
	err error
}

func (p *profiler) rows(format string, args ...any) []engine.Row {
	var result engine.Rows
	if p.err == nil {
		result, p.err = p.conn.Query(p.ctx, fmt.Sprintf(format, args...))
	}
	return result.Rows
}

func (p *profiler) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// Read looks at every row of a source that has only its path, format and encoding.
func Read(ctx context.Context, project *spec.Project, source *spec.Source, needsKey bool) (_ Profile, err error) {
	db, err := duckdb.Scratch()
	if err != nil {
		return Profile{}, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	p := &profiler{ctx: ctx, source: source}
	if p.conn, err = db.Connect(ctx); err != nil {
		return Profile{}, err
	}
	defer func() { err = errors.Join(err, p.conn.Close()) }()
	if err := engine.ExecAll(ctx, p.conn, p.Setup()); err != nil {
		return Profile{}, err
	}
	if err := p.loadAboveFooter(project); err != nil {
		return Profile{}, err
	}
	if p.findTypes(); needsKey {
		p.findKey()
	}
	return p.Profile, p.err
}

// column finds a header as loads do, ignoring case and spacing, or adds it.
func (p *profiler) column(header, stored string, others []*Column) *Column {
	for _, c := range p.Columns {
		if spec.Fold(c.Header) == spec.Fold(header) && !slices.Contains(others, c) {
			if c.stored != stored && stored != "" {
				c.stored = widest(c.stored, stored)
			}
			return c
		}
	}
	c := &Column{Header: header, stored: stored, field: fmt.Sprint("c", len(p.Columns))}
	p.Columns = append(p.Columns, c)
	return c
}

// widest settles a column whose type differs between files: text wins, and otherwise its values will decide.
func widest(a, b string) string {
	if a == "VARCHAR" || b == "VARCHAR" {
		return "VARCHAR"
	}
	return ""
}

// findKey tries single columns, then an identifier with a time, then other pairs, then all that are never NULL.
func (p *profiler) findKey() {
	const mostTried = 6
	var filled []*Column
	for _, c := range p.Columns {
		isExact := c.Type.Kind != spec.Double && c.Type.Kind != spec.Decimal && c.Type.Kind != spec.Boolean
		if isExact && len(p.rows("SELECT 1 FROM sample WHERE nullif(trim(%s), '') IS NULL OR list_contains(%s, %[1]s) LIMIT 1", c.field, p.list(p.NullValues))) == 0 {
			filled = append(filled, c)
		}
	}
	// In a small sample many columns are unique by chance, so an identifier is tried before any text that happens to come first.
	if at := slices.IndexFunc(filled, mayIdentifyRows); at > 0 && filled[0].Type.Kind == spec.String && !isIdentifier(filled[0].Header) {
		filled = slices.Concat(filled[at:at+1], filled[:at], filled[at+1:])
	}
	// An identifier with a time suggests versions of one thing, unless a second identifier follows it, as in an order's lines.
	isHistory := len(filled) > 1 && !isIdentifier(filled[1].Header)
	var candidates, histories, pairs [][]*Column
	for i, c := range filled[:min(len(filled), mostTried)] {
		if mayIdentifyRows(c) || i == 0 && (isIdentifier(c.Header) || !naming.IsAside(c.Header)) {
			candidates = append(candidates, []*Column{c})
		}
		for _, earlier := range filled[:i] {
			if pair := []*Column{earlier, c}; earlier == filled[0] && isIdentifier(earlier.Header) && isHistory && (c.Type.Kind == spec.Date || c.Type.Kind == spec.Timestamp) {
				histories = append(histories, pair)
			} else {
				pairs = append(pairs, pair)
			}
		}
	}
	p.rows("CREATE TEMP TABLE different AS SELECT DISTINCT * FROM sample")
	for _, key := range slices.Concat(candidates, histories, pairs, [][]*Column{filled}) {
		var fields []string
		for _, c := range key {
			fields = append(fields, "trim("+c.field+")")
		}
		if len(key) > 0 && len(p.rows("SELECT 1 FROM different GROUP BY %s HAVING count(*) > 1 LIMIT 1", strings.Join(fields, ", "))) == 0 {
			p.Key = key
			return
		}
	}
}

func mayIdentifyRows(c *Column) bool { return isIdentifier(c.Header) && !naming.IsAside(c.Header) }

func (p *profiler) list(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = p.Text(value)
	}
	return "CAST([" + strings.Join(quoted, ", ") + "] AS VARCHAR[])"
}
