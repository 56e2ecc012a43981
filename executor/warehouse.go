// Package executor runs plans and migrations on an engine. It builds no SQL for
// loads: that is all in the plan.
package executor

import (
	"context"
	"errors"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/spec"
)

// Warehouse is an open target whose ledgers this release can read.
type Warehouse struct {
	ddl.Location
	Project *spec.Project
	// Format is the version of its ledgers. Connect leaves it unset.
	Format ledger.Format
	// Conn serves the ledgers and the commands. Steps have connections of their own.
	Conn engine.Conn
	// CatalogReader describes its tables.
	CatalogReader engine.CatalogReader
	engine        engine.Engine
	lease         *ledger.Lease
	// leaseKeeper is a second opening of the warehouse, which only the lease uses.
	leaseKeeper *Warehouse
}

// Ledgers gives Starloom's own tables.
func (w *Warehouse) Ledgers() ledger.Ledgers { return ledger.On(w.Conn, w.Location) }

// Open opens the project's target. With ReadWrite it also makes the ledgers
// and finishes any write that an earlier run left half done.
func Open(ctx context.Context, driver engine.Driver, p *spec.Project, access engine.Access) (*Warehouse, error) {
	w, err := Connect(ctx, driver, p, access)
	if err != nil {
		return nil, err
	}
	w.Format, err = w.Ledgers().Format(ctx)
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
	w := &Warehouse{Location: ddl.Locate(p.Target, driver.Dialect()), Project: p, CatalogReader: driver, engine: db}
	if w.Conn, err = db.Connect(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return w, nil
}

func (w *Warehouse) prepareToWrite(ctx context.Context, driver engine.Driver, isNew bool) error {
	if isNew {
		if err := w.Ledgers().Create(ctx); err != nil {
			return err
		}
	}
	if w.Dialect.Capabilities().NeedsLease {
		if err := w.takeLease(ctx, driver); err != nil {
			return err
		}
	}
	if err := w.refuseMasks(ctx); err != nil {
		return err
	}
	if !w.Dialect.Capabilities().Transactions {
		if err := w.Ledgers().FinishIntents(ctx); err != nil {
			return err
		}
	}
	if w.Format.IsCurrent() {
		return nil
	}
	return w.upgrade(ctx)
}

func (w *Warehouse) takeLease(ctx context.Context, driver engine.Driver) (err error) {
	if w.leaseKeeper, err = Connect(ctx, driver, w.Project, engine.ReadWrite); err != nil {
		return err
	}
	if w.lease, err = w.leaseKeeper.Ledgers().TakeLease(ctx, w.Project.Target.Lease); err != nil {
		return err
	}
	if w.Dialect.Capabilities().StaleSessions {
		// The last holder may have committed since this session was opened.
		fresh, err := Connect(ctx, driver, w.Project, engine.ReadWrite)
		if err != nil {
			return err
		}
		w.Conn, w.engine, fresh.Conn, fresh.engine = fresh.Conn, fresh.engine, w.Conn, w.engine
		if err := fresh.Close(); err != nil {
			return err
		}
	}
	w.Conn = w.lease.Guard(w.Conn)
	return nil
}

func (w *Warehouse) upgrade(ctx context.Context) (err error) {
	// Another writer may have made or upgraded the ledgers before this one had the lease.
	if w.Format, err = w.Ledgers().Format(ctx); err != nil || w.Format.IsCurrent() {
		return err
	}
	var today []ledger.TableLogic
	for _, table := range w.Project.Order {
		if table.Source != nil {
			today = append(today, ledger.TableLogic{Table: table.Name, Logic: table.Logic()})
		}
	}
	if err := w.Ledgers().Upgrade(ctx, w.Format, today); err != nil {
		return err
	}
	w.Format = ddl.FormatVersion
	return nil
}

// Restructure runs statements that change tables' structure, in one transaction if the engine allows that.
func (w *Warehouse) Restructure(ctx context.Context, statements []string) error {
	return engine.Restructure(ctx, w.Dialect, w.Conn, statements)
}

// Upload sends Parquet files for Conn to read. The engine must have the capability UploadsRows.
func (w *Warehouse) Upload(ctx context.Context, folder, name string) (engine.Upload, error) {
	return w.upload(ctx, w.Conn, folder, name)
}

func (w *Warehouse) upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	upload, err := w.engine.(engine.Uploader).Upload(ctx, conn, folder, w.Catalog+"."+w.StateSchema+"."+name)
	if err != nil {
		// The cause is not wrapped, which drops any mark as a fault: the data is not to blame for a failed upload.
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

// Close releases the warehouse and its lock. It does nothing to a nil warehouse.
func (w *Warehouse) Close() error {
	if w == nil {
		return nil
	}
	return errors.Join(w.Conn.Close(), w.engine.Close(), w.lease.Release(), w.leaseKeeper.Close())
}
