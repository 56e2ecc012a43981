// Package sample works out the columns of sources from their files, on the embedded engine, and answers questions about their rows.
package sample

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/reverse/star"
	"starloom/spec"
)

// Column is a column of the files. It has no name yet.
type Column struct {
	star.Column
	Header   string
	Format   string
	Optional bool

	// stored is the type that Parquet or JSON gives it, and is empty for CSV.
	stored string
	// field is its name in the table `sample`.
	field string
	// markers are the values in it that look like NULL.
	markers []string
	// few has some of its other values, and isFew is set if those are all. They settle most questions without a query.
	few    []string
	isFew  bool
	isList bool
}

// Profile is what some files hold.
type Profile struct {
	Columns                              []*Column
	NullValues                           []string
	DecimalSeparator, ThousandsSeparator string
	// Lists has the headers of the fields that may be worth exploding. Those of JSON are also among the columns, as text.
	Lists []string
	// Rows counts the different rows, if they were kept.
	Rows  int64
	Files int
	// HasBadRows is set if some are bad whatever their types, as one with an error cell is.
	HasBadRows bool
	Notes      []string
}

// Request names a source that has only its path, format, sheet, encoding and list to explode.
type Request struct {
	Source *spec.Source
	// Outer has the columns that the rows of an exploded list take from the object that holds it.
	Outer []*Column
	// Keeps is set if questions will be asked about the rows, as they always are where there are lists.
	Keeps bool
	// IsStrict is set if the files may well be different tables, so that they must have the same columns to be one.
	IsStrict bool
}

// Store is an engine that holds the rows of the sources that it has read. It is a star.Rows.
type Store struct {
	dialect.DuckDB
	ctx  context.Context
	db   engine.Engine
	conn engine.Conn
	// err is the first failure, after which queries give no rows.
	err error

	patterns map[string]*regexp.Regexp
	kept     int
	places   map[*star.Column]place
	unprobed []probeSet
	probed   []*star.Column
}

// Open gives an empty store.
func Open(ctx context.Context) (*Store, error) {
	db, err := duckdb.Scratch()
	if err != nil {
		return nil, err
	}
	conn, err := db.Connect(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s := &Store{ctx: ctx, db: db, conn: conn, patterns: map[string]*regexp.Regexp{}, places: map[*star.Column]place{}}
	if err := engine.ExecAll(ctx, conn, s.Setup()); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close also reports a question that failed, whose answer was then wrong.
func (s *Store) Close() error { return errors.Join(s.err, s.conn.Close(), s.db.Close()) }

func (s *Store) rows(format string, args ...any) []engine.Row {
	var result engine.Rows
	if s.err == nil {
		result, s.err = s.conn.Query(s.ctx, fmt.Sprintf(format, args...))
	}
	return result.Rows
}

func (s *Store) list(values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = s.Text(value)
	}
	return "CAST([" + strings.Join(quoted, ", ") + "] AS VARCHAR[])"
}

type profiler struct {
	Profile
	Request
	*Store
	source *spec.Source
	// isSemicolon is set for CSV as it is saved where the comma is the decimal mark.
	isSemicolon bool
}

func (p *profiler) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// Read looks at every row of a source. The store can go on to another if that fails.
func (s *Store) Read(project *spec.Project, r Request) (Profile, error) {
	if s.err != nil {
		return Profile{}, s.err
	}
	defer func() { s.err = nil }()
	p := &profiler{Request: r, Store: s, source: r.Source}
	if err := p.loadAboveFooter(project); err != nil {
		return Profile{}, err
	}
	p.findTypes()
	if p.findLooks(); r.Keeps || len(p.Lists) > 0 {
		p.keep()
	}
	p.rows("DROP TABLE sample")
	return p.Profile, s.err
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
