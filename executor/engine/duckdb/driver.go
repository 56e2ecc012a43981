// Package duckdb is the driver for the embedded engine.
package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	duckdbgo "github.com/duckdb/duckdb-go/v2"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Driver opens DuckDB files.
type Driver struct{ SQL dialect.DuckDB }

// Dialect gives the SQL that plans for this driver are written in.
func (d Driver) Dialect() dialect.Dialect { return d.SQL }

type database struct {
	db *sql.DB
	// prelude runs on each new connection.
	prelude []string
	release func() error
}

// InMemory opens an engine with no warehouse, for binding SQL.
func InMemory() (engine.Engine, error) { return start() }

// Scratch opens an engine with no warehouse that can spill to a temporary folder.
func Scratch() (engine.Engine, error) {
	folder, err := os.MkdirTemp("", "starloom-")
	if err != nil {
		return nil, err
	}
	e, err := start()
	if err != nil {
		return nil, errors.Join(err, os.Remove(folder))
	}
	e.release = func() error { return os.RemoveAll(folder) }
	if _, err := e.db.Exec("SET temp_directory = " + dialect.DuckDB{}.Text(folder)); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func start() (*database, error) {
	// Extensions are not installed, as they would be fetched from the network. The threshold puts
	// every checkpoint off until closing: an earlier one would compress work tables that are soon dropped.
	connector, err := duckdbgo.NewConnector("?autoinstall_known_extensions=false&temp_directory=&checkpoint_threshold=1TB", nil)
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(connector)
	// A connection that is closed must take its temporary tables with it.
	db.SetMaxIdleConns(0)
	return &database{db: db, prelude: []string{"SET TimeZone = 'UTC'", "SET Calendar = 'gregorian'"}, release: func() error { return nil }}, nil
}

// Open attaches the target's file under the name of its catalog.
func (d Driver) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	path, err := warehouseFile(p, access)
	if err != nil {
		return nil, err
	}
	e, err := start()
	if err != nil {
		return nil, err
	}
	if err := e.attach(ctx, d, p, path, access); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func warehouseFile(p *spec.Project, access engine.Access) (string, error) {
	path, err := filepath.Abs(p.Resolve(p.Target.Path))
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); access == engine.ReadOnly && errors.Is(err, fs.ErrNotExist) {
		return "", engine.ErrNoWarehouse
	}
	return path, nil
}

func (e *database) attach(ctx context.Context, d Driver, p *spec.Project, path string, access engine.Access) error {
	unlock, err := lock(ctx, path, access)
	if err != nil {
		return err
	}
	e.release = unlock
	catalog, options, spill := d.SQL.Quote(ddl.Locate(p.Target, d.SQL).Catalog), "TYPE duckdb", path+".tmp"
	if access == engine.ReadOnly {
		options, spill = options+", READ_ONLY", fmt.Sprintf("%s.%d.tmp", path, os.Getpid())
	}
	statements := []string{"SET temp_directory = " + d.SQL.Text(spill)}
	if p.Target.MemoryLimit != "" {
		statements = append(statements, "SET memory_limit = "+d.SQL.Text(p.Target.MemoryLimit))
	}
	if p.Target.Threads > 0 {
		statements = append(statements, fmt.Sprintf("SET threads = %d", p.Target.Threads))
	}
	for _, statement := range append(statements, fmt.Sprintf("ATTACH %s AS %s (%s)", d.SQL.Text(path), catalog, options)) {
		if _, err := e.db.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("opening %s: %s", p.Target.Path, explain(err).Error())
		}
	}
	e.prelude = append(e.prelude, "USE "+catalog, "SET file_search_path = "+d.SQL.Text(p.Dir))
	return nil
}

func (e *database) Connect(ctx context.Context) (engine.Conn, error) {
	pinned, err := e.db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c := wrap(pinned)
	for _, statement := range e.prelude {
		if err := c.Exec(ctx, statement); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

func (e *database) Close() error { return errors.Join(e.db.Close(), e.release()) }
