// Package executor runs plans and migrations on an engine. It builds no SQL for
// loads: that is all in the plan.
package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/internal/fault"
	"starloom/spec"
)

// Warehouse is an open target whose ledgers this release can read.
type Warehouse struct {
	ddl.Location
	Project *spec.Project
	// Format is the version of its ledgers. A writer brings it up to date.
	Format int64
	// Conn serves the ledgers. Steps have connections of their own.
	Conn   engine.Conn
	engine engine.Engine
	lease  *lease
}

// farewell bounds what is still sent to an engine after a run is cancelled or its connection is lost.
const farewell = 2 * time.Minute

// Open opens the project's target. With ReadWrite it also makes the ledgers
// and finishes any write that an earlier run left half done.
func Open(ctx context.Context, driver engine.Driver, p *spec.Project, access engine.Access) (*Warehouse, error) {
	w, err := Connect(ctx, driver, p, access)
	if err != nil {
		return nil, err
	}
	err = w.checkFormat(ctx)
	if isNew := errors.Is(err, engine.ErrNoWarehouse); access == engine.ReadWrite && (isNew || err == nil) {
		err = w.prepareToWrite(ctx, driver, isNew)
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Connect opens the target without looking at its ledgers.
func Connect(ctx context.Context, driver engine.Driver, p *spec.Project, access engine.Access) (*Warehouse, error) {
	db, err := driver.Open(ctx, p, access)
	if err != nil {
		return nil, err
	}
	w := &Warehouse{Location: ddl.Locate(p.Target, driver.Dialect()), Project: p, engine: db}
	if w.Conn, err = db.Connect(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return w, nil
}

func (w *Warehouse) prepareToWrite(ctx context.Context, driver engine.Driver, isNew bool) error {
	if isNew {
		if err := w.Restructure(ctx, w.Bootstrap()); err != nil {
			// These statements are the same for every model, so the target is at fault.
			return errors.New("making Starloom's own tables: " + err.Error())
		}
	}
	if w.Dialect.Capabilities().NeedsLease {
		own, err := Connect(ctx, driver, w.Project, engine.ReadWrite)
		if err != nil {
			return err
		}
		if w.lease, err = takeLease(ctx, own, w.Dialect.Clock()); err != nil {
			return err
		}
		w.Conn = w.fence(w.Conn)
	}
	if !w.Dialect.Capabilities().Transactions {
		if err := w.finishInterrupted(ctx); err != nil {
			return err
		}
	}
	// Another writer may have made or upgraded the ledgers before this one had the lease.
	if w.Format < ddl.FormatVersion {
		if err := w.checkFormat(ctx); err != nil {
			return err
		}
	}
	if w.Format < ddl.FormatVersion {
		return w.upgrade(ctx)
	}
	return nil
}

func (w *Warehouse) fence(conn engine.Conn) engine.Conn {
	if w.lease == nil {
		return conn
	}
	return fenced{conn, w.lease}
}

// Upload sends Parquet files to a remote engine, for Conn to read.
func (w *Warehouse) Upload(ctx context.Context, folder, name string) (engine.Upload, error) {
	return w.upload(ctx, w.Conn, folder, name)
}

func (w *Warehouse) upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	upload, err := w.engine.(engine.Uploader).Upload(ctx, conn, folder, w.Catalog+"."+w.StateSchema+"."+name)
	if err != nil {
		// Whatever the engine calls it, the data is not at fault.
		err = errors.New("uploading the rows: " + err.Error())
	}
	return upload, err
}

// Peek opens the target read-only, and gives nil if no run has written to it.
func Peek(ctx context.Context, driver engine.Driver, p *spec.Project) (*Warehouse, error) {
	w, err := Open(ctx, driver, p, engine.ReadOnly)
	if errors.Is(err, engine.ErrNoWarehouse) {
		return nil, nil
	}
	return w, err
}

// Close releases the warehouse and its lock.
func (w *Warehouse) Close() error {
	if w == nil {
		return nil
	}
	return errors.Join(w.Conn.Close(), w.engine.Close(), w.lease.release())
}

func (w *Warehouse) checkFormat(ctx context.Context) error {
	rows, err := w.Conn.Query(ctx, "SELECT max(version) FROM "+w.TableName(ddl.Format))
	switch {
	case fault.Is(err):
		return engine.ErrNoWarehouse
	case err != nil:
		return err
	case rows.Rows[0].Int(0) > ddl.FormatVersion:
		return fmt.Errorf("the warehouse has format %d, from a newer Starloom, and this one reads up to %d; upgrade", rows.Rows[0].Int(0), ddl.FormatVersion)
	}
	w.Format = rows.Rows[0].Int(0)
	return nil
}

// Select runs a query on the ledgers' connection. Tables and lists of columns
// among the arguments are written as names, and anything else as a literal.
func (w *Warehouse) Select(ctx context.Context, format string, args ...any) ([]engine.Row, error) {
	rows, err := w.Conn.Query(ctx, w.Dialect.Respell(w.sql(format, args...)))
	return rows.Rows, err
}

// Amend is Select for a statement that changes a ledger.
func (w *Warehouse) Amend(ctx context.Context, format string, args ...any) error {
	return w.Conn.Exec(ctx, w.sql(format, args...))
}
