// Package clone copies one target to another of the same engine.
package clone

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/spec"
)

// sourceCatalog is the name under which a source that is a file is attached to the destination.
const sourceCatalog = "starloom_cloned"

// schemaPair is a schema of the source, and the one that its tables go to.
type schemaPair struct{ from, to string }

type cloner struct {
	to, from *executor.Warehouse
	schemas  []schemaPair
}

// Run replaces the warehouse of one target with a copy of another's, and says how many tables that has.
func Run(ctx context.Context, driver engine.Driver, from, to *spec.Project, confirm func(description string) error) (count int, err error) {
	schemas, err := pairSchemas(from, to, driver.Dialect())
	if err != nil {
		return 0, err
	}
	// Where the driver takes a lock, having the source open keeps writers out.
	source, err := executor.Open(ctx, driver, from, engine.ReadOnly)
	if err != nil {
		return 0, fmt.Errorf("target %s: %w", from.Target.Name, err)
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	before, err := idleActivity(ctx, source)
	if err != nil {
		return 0, err
	}
	c := &cloner{from: source, schemas: schemas}
	copied, views, err := c.sourceObjects(ctx)
	if err != nil {
		return 0, err
	}
	if err := confirm(fmt.Sprintf("Copy %s and ledgers from target %s to %s.\nWhatever warehouse %[3]s has now is replaced.",
		display.Count(len(copied), "table"), from.Target.Name, to.Target.Name)); err != nil {
		return 0, err
	}
	if c.to, err = executor.Open(ctx, driver, to, engine.ReadWrite); err != nil {
		return 0, fmt.Errorf("target %s: %w", to.Target.Name, err)
	}
	defer func() { err = errors.Join(err, c.to.Close()) }()
	return len(copied), c.copy(ctx, copied, views, func() error {
		if after, err := idleActivity(ctx, source); err != nil || after == before {
			return err
		}
		return errors.New("a run wrote to " + from.Target.Name + " while it was being copied; clone it again")
	})
}

// idleActivity fails if the warehouse is being written, as a copy could then hold half of a run.
func idleActivity(ctx context.Context, w *executor.Warehouse) (ledger.Activity, error) {
	activity, err := w.Ledgers().Activity(ctx)
	if activity.IsWriting {
		err = errors.New("a run on target " + w.Project.Target.Name + " is under way or was cut short; let it end, or apply again, and then retry")
	}
	return activity, err
}

// pairSchemas says where each schema goes. It refuses targets that share any table, as a rehearsal on the copy would change the original.
func pairSchemas(from, to *spec.Project, d dialect.Dialect) (schemas []schemaPair, err error) {
	a, b := from.Target, to.Target
	differ := func(x, y string) bool { return x != "" && y != "" && x != y }
	if a.Engine != b.Engine || differ(a.Connection.Host, b.Connection.Host) || differ(a.Connection.Account, b.Connection.Account) {
		return nil, fault.Errorf("%s and %s are not on the same engine, so one cannot be cloned to the other", a.Name, b.Name)
	}
	schemas = []schemaPair{{a.StateSchema, b.StateSchema}, {a.Schema, b.Schema}}
	theirs := ddl.Tables(to)
	for i, table := range ddl.Tables(from) {
		if table.Schema != "" && i < len(theirs) && !slices.ContainsFunc(schemas, func(p schemaPair) bool { return p.from == table.Schema }) {
			schemas = append(schemas, schemaPair{table.Schema, theirs[i].Schema})
		}
	}
	isShared := strings.EqualFold(ddl.Locate(a, d).Catalog, ddl.Locate(b, d).Catalog)
	if d.Capabilities().WarehouseIsFile {
		x, _ := filepath.Abs(from.Resolve(a.Path))
		y, _ := filepath.Abs(to.Resolve(b.Path))
		if isShared = false; x == y {
			return nil, fault.Errorf("%s and %s are in the same file; give one another `path`", a.Name, b.Name)
		}
	}
	for _, p := range schemas {
		if isShared && slices.ContainsFunc(schemas, func(other schemaPair) bool { return strings.EqualFold(other.from, p.to) }) {
			return nil, fault.Errorf("%s and %s share the schema %s; give one another `catalog`", a.Name, b.Name, p.to)
		}
	}
	return schemas, nil
}

func (c *cloner) copy(ctx context.Context, copied []table, views []string, checkSourceUnchanged func() error) error {
	w, source := c.to, c.from.Location
	if w.Dialect.Capabilities().WarehouseIsFile {
		source.Catalog = sourceCatalog
		path, _ := filepath.Abs(c.from.Project.Resolve(c.from.Project.Target.Path))
		if err := w.Conn.Exec(ctx, w.Dialect.Attach(path, source.Catalog)); err != nil {
			return err
		}
	}
	statements, err := c.clearingSQL(ctx)
	if err != nil {
		return err
	}
	for _, t := range copied {
		// The ledger of migrations is filled last, as until then it says that the copy is not whole.
		if !t.is(c.from, ddl.Migrations) {
			from, to := dialect.Qualify(w.Dialect, source.Catalog, t.from, t.name), dialect.Qualify(w.Dialect, w.Catalog, t.to, t.name)
			statements = append(statements, w.Dialect.CopyTable(from, to, t.details())...)
		}
	}
	for _, view := range views {
		statements = append(statements, w.Fill(view))
	}
	if err := w.Restructure(ctx, statements); err != nil {
		return err
	}
	if err := checkSourceUnchanged(); err != nil {
		return err
	}
	return w.Restructure(ctx, w.Ledgers().FinishCloneSQL(source))
}
