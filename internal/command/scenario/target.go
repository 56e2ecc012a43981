package scenario

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// scratchTarget is the project's own target, with two schemas that belong to one replay at a time.
type scratchTarget struct {
	engine.Driver
	// dir is the project's folder, from which the target's own paths start. A replay has another.
	dir string

	lock    sync.Mutex
	refused []string
}

// moveToScratch puts all of a project's tables in schemas of their own, and has its queries look for them there.
func moveToScratch(p *spec.Project, driver engine.Driver) *scratchTarget {
	scratch, at := "starloom_test_"+strings.ToLower(rand.Text()[:10]), ddl.Locate(p.Target, driver.Dialect())
	tables := ddl.Tables(p)
	isOwn := func(schema, name string) bool {
		return slices.ContainsFunc(tables, func(t ddl.Table) bool {
			return strings.EqualFold(t.Name, name) && strings.EqualFold(at.SchemaOf(t), schema)
		})
	}
	for _, source := range p.Sources {
		if last := len(source.Table) - 1; last > 0 && isOwn(source.Table[last-1], source.Table[last]) {
			source.Table[last-1] = scratch
		}
		if source.Query != nil {
			source.Query.SQL = sqltext.ReplaceSchemas(source.Query.SQL, isOwn, scratch)
		}
	}
	for _, table := range p.Order {
		table.Schema = ""
	}
	// Nobody else is to read the scratch tables, and a table that no source fills has no part in a scenario.
	p.Grants, p.Entities = nil, slices.DeleteFunc(p.Entities, func(e *spec.Entity) bool { return e.Loaded == nil })
	p.Target.Schema, p.Target.StateSchema = scratch, scratch+"_state"
	return &scratchTarget{Driver: driver, dir: p.Dir}
}

// removeSchemas also runs when the test is cancelled.
func (t *scratchTarget) removeSchemas(ctx context.Context, p *spec.Project) error {
	ctx, cancel := engine.CleanupContext(ctx)
	defer cancel()
	w, err := executor.Connect(ctx, t.Driver, p, engine.ReadWrite)
	if err == nil {
		for _, schema := range []string{w.Schema, w.StateSchema} {
			err = errors.Join(err, w.Conn.Exec(ctx, "DROP SCHEMA IF EXISTS "+dialect.Qualify(w.Dialect, w.Catalog, schema)+" CASCADE"))
		}
		err = errors.Join(err, w.Close())
	}
	if err != nil {
		return fmt.Errorf("the schemas %s and %s may be left behind: %w", p.Target.Schema, p.Target.StateSchema, err)
	}
	return nil
}

// Open gives an engine that notes the statements which it refuses.
func (t *scratchTarget) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	own := *p
	own.Dir = t.dir
	db, err := t.Driver.Open(ctx, &own, access)
	return engine.Watched(db, t.note), err
}

func (t *scratchTarget) note(ctx context.Context, sql string, send func() error) error {
	err := send()
	// Outside a step, a query that fails is how Starloom finds that a ledger is not there yet.
	if err != nil && ctx.Err() == nil && (engine.StepOf(ctx).ID != "" || !strings.HasPrefix(sql, "SELECT")) {
		t.lock.Lock()
		defer t.lock.Unlock()
		t.refused = append(t.refused, sql)
	}
	return err
}

// takeRefused gives the statements that have been refused since it was last called. A nil target has none.
func (t *scratchTarget) takeRefused() (refused []string) {
	if t != nil {
		t.lock.Lock()
		defer t.lock.Unlock()
		refused, t.refused = t.refused, nil
	}
	return refused
}
