package duckdb

import (
	"context"
	"errors"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/spec"
)

// Memory is a driver whose warehouse is new at each Open, and gone at Close.
// It uses one thread: such warehouses are small, and many run side by side.
type Memory struct{ Driver }

// Open makes an empty catalog under the name of the target's.
func (m Memory) Open(ctx context.Context, p *spec.Project, _ engine.Access) (engine.Engine, error) {
	e, err := start()
	if err != nil {
		return nil, err
	}
	catalog := m.SQL.Quote(ddl.Locate(p.Target, m.SQL).Catalog)
	for _, statement := range []string{"SET threads = 1", "ATTACH ':memory:' AS " + catalog} {
		if _, err := e.db.ExecContext(ctx, statement); err != nil {
			return nil, errors.Join(explain(err), e.Close())
		}
	}
	e.prelude = append(e.prelude, "USE "+catalog)
	return e, nil
}
