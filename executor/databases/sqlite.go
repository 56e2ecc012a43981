package databases

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-sqlite3"

	"starloom/internal/fault"
)

type sqlite struct{ conn preparer }

func openSQLite(ctx context.Context, path string) (session, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(absolute); err != nil {
		return nil, fmt.Errorf("its `url` must be the path of a SQLite file: %w", errors.Unwrap(err))
	}
	settings := fmt.Sprint("mode=ro&_query_only=true&_mutex=no&_busy_timeout=", connectTimeout.Milliseconds())
	conn, err := (&sqlite3.SQLiteDriver{}).Open((&url.URL{Scheme: "file", Path: filepath.ToSlash(absolute), RawQuery: settings}).String())
	if err != nil {
		return nil, err
	}
	s := sqlite{conn.(preparer)}
	// A transaction takes its snapshot when it first reads.
	if err := execAll(ctx, s.conn, "BEGIN", "SELECT count(*) FROM sqlite_schema"); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return s, nil
}

func (s sqlite) close() error { return s.conn.Close() }

// quote does not use double quotes, which SQLite takes for a string if there is no such column.
func (sqlite) quote(name string) string { return quoteWith("`", name) }

// selected hides the column's declared type, by which the driver would guess at times and booleans. The sign changes no value.
func (s sqlite) selected(field Field) string { return "+" + s.quote(field.Name) }

func explainSQLite(err error) error {
	faults := []sqlite3.ErrNo{sqlite3.ErrError, sqlite3.ErrReadonly, sqlite3.ErrMismatch, sqlite3.ErrTooBig}
	if refusal, ok := errors.AsType[sqlite3.Error](err); ok && slices.Contains(faults, refusal.Code) {
		return fault.Mark(err)
	}
	return err
}

// sqliteKind finds only the columns that compare as numbers. Any column can hold any value.
func sqliteKind(declared string) kind {
	if strings.Contains(strings.ToUpper(declared), "INT") {
		return number
	}
	return other
}

func (s sqlite) describe(ctx context.Context, query string) (fields []Field, err error) {
	err = withRows(ctx, s.conn, query, nil, func(rows driver.Rows) error {
		fields = fieldsOf(rows, sqliteKind)
		return nil
	})
	return fields, explainSQLite(err)
}

// since leaves out only values that are surely earlier: numbers, which sort below all text, and text that starts with an earlier day.
func (s sqlite) since(field Field, bound Bound) (string, any) {
	name := s.quote(field.Name)
	switch {
	case bound.fitsNumber(field):
		return name + " >= ?", *bound.number
	case bound.number != nil:
		// Without the sign, a column of text would compare the number as text.
		return "+" + name + " >= ?", *bound.number
	case bound.isISO:
		// The day before covers any offset or zone.
		return fmt.Sprintf("+%[1]s >= ? OR %[1]s NOT GLOB '[1-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'", name), bound.instant.Add(-day).Format(time.DateOnly)
	default:
		return "", nil
	}
}

func (s sqlite) stream(ctx context.Context, query string, parameters []any, each func(Row) error) error {
	return explainSQLite(withRows(ctx, s.conn, query, parameters, func(rows driver.Rows) error {
		return eachRow(rows, fieldsOf(rows, sqliteKind), each)
	}))
}
