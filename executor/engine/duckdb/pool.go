package duckdb

import (
	"context"
	"errors"
	"sync"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/spec"
)

// Pool keeps engines running between one Open and the next, because starting one
// takes longer than most commands on a small warehouse. It is for a process that
// runs many commands, such as a test suite. Its zero value is ready to use.
type Pool struct {
	mutex sync.Mutex
	idle  []*database
}

// Pooled is a Driver that borrows its engine from a Pool. It locks, attaches and
// checkpoints the file as Driver does, with settings that suit a small, disposable warehouse.
type Pooled struct {
	Driver
	Pool *Pool
}

const settingsForSmallWarehouses = `SET threads = 1; SET fsync_mode = 'NONE';
SET default_block_size = 16384; SET force_compression = 'uncompressed'`

// Open attaches the target's file to an idle engine.
func (d Pooled) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	// These settings would outlast the command.
	if p.Target.MemoryLimit != "" || p.Target.Threads > 0 {
		return d.Driver.Open(ctx, p, access)
	}
	path, err := warehouseFile(p, access)
	if err != nil {
		return nil, err
	}
	running, err := d.Pool.take()
	if err != nil {
		return nil, err
	}
	attached := *running
	if err := attached.attach(ctx, d.Driver, p, path, access); err != nil {
		return nil, errors.Join(err, attached.Close())
	}
	return borrowed{&attached, d.SQL.Quote(ddl.Locate(p.Target, d.SQL).Catalog), func() { d.Pool.put(running) }}, nil
}

func (p *Pool) take() (*database, error) {
	p.mutex.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mutex.Unlock()
		e := p.idle[last]
		p.idle = p.idle[:last]
		return e, nil
	}
	p.mutex.Unlock()
	e, err := start()
	if err != nil {
		return nil, err
	}
	if _, err := e.db.Exec(settingsForSmallWarehouses); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (p *Pool) put(e *database) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.idle = append(p.idle, e)
}

// borrowed is a warehouse on one of a Pool's engines.
type borrowed struct {
	*database
	catalog  string
	giveBack func()
}

// Close gives the engine back, unless the command has attached another file or turned off access to files.
func (b borrowed) Close() error {
	var isAsNew bool
	err := b.db.QueryRow("DETACH " + b.catalog + `;
		SELECT count(*) = 1 AND current_setting('enable_external_access') FROM duckdb_databases() WHERE NOT internal`).Scan(&isAsNew)
	if err != nil || !isAsNew {
		return errors.Join(explain(err), b.database.Close())
	}
	b.giveBack()
	return b.release()
}
