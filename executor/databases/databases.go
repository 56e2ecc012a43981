// Package databases reads operational databases: PostgreSQL, MySQL and SQLite.
//
// Everything is read in a read-only snapshot, and every value is given as text that says exactly what the
// database holds. Whether that text fits a declared type is judged later, by the rules that judge files.
package databases

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"starloom/executor/engine"
	"starloom/executor/objects"
	"starloom/internal/fault"
	"starloom/spec"
)

// connectTimeout keeps a database that does not answer from holding up a run, unless its URL sets another.
const connectTimeout = 10 * time.Second

var errHasParameter = fault.Errorf("the query has a parameter, which nothing fills in; to read only new rows, set `cursor`")

// Address is a database with its secrets filled in.
type Address struct {
	driver spec.Driver
	url    string
}

// Reveal fills in a connection's URL. It adds to the project's secrets, so nothing else may use the project meanwhile.
func Reveal(ctx context.Context, p *spec.Project, d *spec.Database) (Address, error) {
	url, err := p.RevealURL(d, func(name string) (string, error) { return objects.Secret(ctx, p.Target.S3, name) })
	if d.Driver == spec.SQLite {
		url = p.Resolve(url)
	}
	return Address{d.Driver, url}, err
}

// Snapshot is a database as it stood at one moment. It serves one call at a time. An error that is
// a fault concerns only that call; after any other, the snapshot is lost.
type Snapshot struct{ session }

// session is what differs between the databases.
type session interface {
	quote(name string) string
	// describe gives the fields of a query, without reading its rows.
	describe(ctx context.Context, query string) ([]Field, error)
	// selected is what a SELECT list says to get a field's exact value.
	selected(field Field) string
	// since gives a condition that a row meets if its field may be at or past the bound, and the condition's
	// one parameter. It gives "" if the database cannot tell.
	since(field Field, bound Bound) (condition string, parameter any)
	stream(ctx context.Context, query string, parameters []any, each func(Row) error) error
	// tables describes those of some schemas or, if none is named, of the usual one.
	tables(ctx context.Context, schemas []string) ([]*Table, error)
	close() error
}

// Open connects, and takes the snapshot.
func (a Address) Open(ctx context.Context) (*Snapshot, error) {
	open := map[spec.Driver]func(context.Context, string) (session, error){spec.Postgres: openPostgres, spec.MySQL: openMySQL, spec.SQLite: openSQLite}[a.driver]
	s, err := open(ctx, a.url)
	if err != nil {
		// The cause is not wrapped, which drops any mark as a fault: neither the model nor the data is to blame.
		return nil, errors.New(err.Error())
	}
	return &Snapshot{s}, nil
}

// Close ends the snapshot and the connection.
func (s *Snapshot) Close() error { return s.close() }

// Field is a column of a table or query.
type Field struct {
	Name string
	kind kind
}

// kind is as much of a field's type as reading it depends on.
type kind int

const (
	other kind = iota
	number
	float32s
	float64s
	// clock is a date or time without a zone, and instant one with.
	clock
	instant
	// hexBytes is PostgreSQL's bytea, money its type of that name, and bits MySQL's BIT.
	hexBytes
	money
	bits
)

// Row has the text of each value, and nil for NULL. Binary data is given as it is. A row is valid only until the next.
type Row [][]byte

// Relation is a table, by its name in parts, or a query in the database's own SQL.
type Relation struct {
	Table []string
	Query string
}

func (s *Snapshot) from(r Relation) string {
	if r.Query != "" {
		// The line ends keep a comment at the end of the query from taking the rest.
		return " FROM (\n" + r.Query + "\n) AS delivered"
	}
	parts := make([]string, len(r.Table))
	for i, part := range r.Table {
		parts[i] = s.quote(part)
	}
	return " FROM " + strings.Join(parts, ".") + " AS delivered"
}

// Fields lists a relation's columns.
func (s *Snapshot) Fields(ctx context.Context, r Relation) ([]Field, error) {
	return s.describe(ctx, "SELECT *"+s.from(r)+" LIMIT 0")
}

// Request picks some of a relation's Fields, and perhaps some of its rows.
type Request struct {
	Relation
	Fields []Field
	// Since, if set, lets the database leave out rows whose Cursor is before it. It may give some of those all the same.
	Since  *Bound
	Cursor Field
	// Limit, if not zero, is the most rows to give.
	Limit int
}

// Read streams rows, in bounded memory.
func (s *Snapshot) Read(ctx context.Context, r Request, each func(Row) error) error {
	selected := make([]string, len(r.Fields))
	for i, field := range r.Fields {
		selected[i] = s.selected(field)
	}
	if len(selected) == 0 {
		selected = []string{"1"}
	}
	query := "SELECT " + strings.Join(selected, ", ") + s.from(r.Relation)
	var parameters []any
	if r.Since != nil {
		if condition, parameter := s.since(r.Cursor, *r.Since); condition != "" {
			query, parameters = query+" WHERE "+condition+" OR "+s.quote(r.Cursor.Name)+" IS NULL", []any{parameter}
		}
	}
	if r.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", r.Limit)
	}
	return s.stream(ctx, query, parameters, func(row Row) error { return each(row[:len(r.Fields)]) })
}

// Table is a table with its columns and keys. Its Schema is empty if the connection finds it without one.
// A column's Declared type is in the database's own words, or in those of one with the same range.
type Table struct {
	Schema string
	engine.Table
}

// Tables describes the tables of some schemas or, if none is named, of the connection's own. Views are left out.
func (s *Snapshot) Tables(ctx context.Context, schemas []string) ([]*Table, error) {
	return s.tables(ctx, schemas)
}

func quoteWith(mark, name string) string {
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

// checkURL refuses one in which a password's own signs could be taken for the host or the path, and so be shown in an error.
func checkURL(url string, schemes ...string) error {
	for _, scheme := range schemes {
		rest, hasScheme := strings.CutPrefix(url, scheme+"://")
		if at := strings.LastIndex(rest, "@"); hasScheme && at >= 0 && strings.ContainsAny(rest[:at], "@/?#") {
			return errors.New("its `url` is unclear; in a name or password, write @ as %40, / as %2F, ? as %3F and # as %23")
		} else if hasScheme {
			return nil
		}
	}
	return malformedURL(schemes[0])
}

// malformedURL stands in for a parser's own error, which would quote the secret.
func malformedURL(scheme string) error {
	return fmt.Errorf("its `url` is not like %s://user:password@host:port/database, with %% written as %%25, or has a setting that the driver refuses", scheme)
}
