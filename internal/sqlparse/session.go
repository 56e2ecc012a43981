// Package sqlparse learns what users' SQL reads from the embedded DuckDB's own parser, catalog and binder.
package sqlparse

import (
	"context"
	"database/sql"
	"errors"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"starloom/spec"
)

// lockDown keeps the engine from every file, extension and network address, as the SQL may come from a pull request.
// The order matters: each of the last two forbids changing the settings before it.
const lockDown = `
	SET autoinstall_known_extensions = false;
	SET autoload_known_extensions = false;
	SET temp_directory = '';
	SET enable_external_access = false;
	SET lock_configuration = true`

// Session is an empty, in-memory DuckDB that starts on first use. The zero value is ready.
// It is for one goroutine at a time.
type Session struct {
	db *sql.DB
	// functions is the engine's catalog, which is read when a query first calls a function.
	functions map[string]*function
	// hasDefinitions is set once the engine is no longer empty.
	hasDefinitions bool
}

// idleEngines holds engines that are still empty, for later sessions of this process.
// Starting one takes longer than checking a small project.
var idleEngines = make(chan *sql.DB, 4)

// Load is spec.Load, with a session of its own.
func Load(dir, target string) (*spec.Project, spec.Diagnostics, error) {
	var s Session
	p, problems, err := spec.Load(dir, target, &s)
	return p, problems, errors.Join(err, s.Close())
}

// Close gives up the engine, if it was started, and leaves the session as new.
func (s *Session) Close() error {
	db, isEmpty := s.db, !s.hasDefinitions
	if *s = (Session{}); db == nil {
		return nil
	}
	if isEmpty {
		select {
		case idleEngines <- db:
			return nil
		default:
		}
	}
	return db.Close()
}

// Refusal is the engine's reason for not accepting a statement.
type Refusal struct{ Message string }

func (r Refusal) Error() string { return r.Message }

// Column is a column of a query's result.
type Column struct{ Name, Type string }

// Describe binds a query without running it. If the query is at fault, the error is a Refusal.
func (s *Session) Describe(ctx context.Context, query string) (columns []Column, err error) {
	err = s.each(ctx, "DESCRIBE "+query, nil, func(rows *sql.Rows) error {
		var c Column
		var unused any
		err := rows.Scan(&c.Name, &c.Type, &unused, &unused, &unused, &unused)
		columns = append(columns, c)
		return err
	})
	if failure, ok := errors.AsType[*duckdb.Error](err); ok && ctx.Err() == nil {
		// The engine quotes the SQL back, which may hold a secret.
		message, _, _ := strings.Cut(failure.Msg, "\nLINE ")
		return nil, Refusal{strings.TrimSpace(message)}
	}
	return columns, err
}

// Define runs a statement that makes a schema or a view for later queries to bind to.
func (s *Session) Define(ctx context.Context, statement string) error {
	s.hasDefinitions = true
	return s.each(ctx, statement, nil, func(*sql.Rows) error { return nil })
}

func (s *Session) start(ctx context.Context) error {
	select {
	case s.db = <-idleEngines:
		return nil
	default:
	}
	connector, err := duckdb.NewConnector("?threads=1", nil)
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	if _, err := db.ExecContext(ctx, lockDown); err != nil {
		return errors.Join(err, db.Close())
	}
	s.db = db
	return nil
}

func (s *Session) each(ctx context.Context, query string, args []any, visit func(*sql.Rows) error) error {
	if s.db == nil {
		if err := s.start(ctx); err != nil {
			// Only the text is kept, so that this is never taken for a refusal of the user's SQL.
			return errors.New("starting the SQL parser: " + err.Error())
		}
	}
	rows, err := s.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}
