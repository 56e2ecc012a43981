package e2e

import (
	"context"
	"sync"

	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/spec"
)

// wrappedEngine is an engine whose connections a test has wrapped.
type wrappedEngine struct {
	engine.Engine
	wrap func(engine.Conn) engine.Conn
}

func (e wrappedEngine) Connect(ctx context.Context) (engine.Conn, error) {
	conn, err := e.Engine.Connect(ctx)
	return e.wrap(conn), err
}

func (e wrappedEngine) Upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	return e.Engine.(engine.Uploader).Upload(ctx, conn, folder, name)
}

// sentStatement is a statement as the engine received it.
type sentStatement struct {
	// step is empty outside the plan's steps.
	step, sql string
	isQuery   bool
	result    engine.Rows
}

// recorder is a driver that keeps every statement, in the order in which they ended.
type recorder struct {
	engine.Driver
	mutex sync.Mutex
	sent  []sentStatement
}

func (r *recorder) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	db, err := r.Driver.Open(ctx, p, access)
	return wrappedEngine{db, func(conn engine.Conn) engine.Conn { return recordedConn{conn, r} }}, err
}

func (r *recorder) keep(ctx context.Context, statement sentStatement) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	statement.step = engine.StepOf(ctx).ID
	r.sent = append(r.sent, statement)
}

// recordedConn does not embed the connection, so that a new way to send SQL cannot pass it unseen.
type recordedConn struct {
	conn     engine.Conn
	recorder *recorder
}

func (c recordedConn) Exec(ctx context.Context, sql string) error {
	defer c.recorder.keep(ctx, sentStatement{sql: sql})
	return c.conn.Exec(ctx, sql)
}

func (c recordedConn) Query(ctx context.Context, sql string) (engine.Rows, error) {
	result, err := c.conn.Query(ctx, sql)
	c.recorder.keep(ctx, sentStatement{sql: sql, isQuery: true, result: result})
	return result, err
}

func (c recordedConn) Each(ctx context.Context, sql string, visit func(engine.Row) error) ([]dialect.Field, error) {
	defer c.recorder.keep(ctx, sentStatement{sql: sql, isQuery: true})
	return c.conn.Each(ctx, sql, visit)
}

func (c recordedConn) Close() error { return c.conn.Close() }

// record runs a command that must succeed, and gives what it sent to the warehouse.
func (p *project) record(args ...string) (outcome, []sentStatement) {
	p.t.Helper()
	r := &recorder{Driver: p.targetDriver()}
	return p.through(r).run(args...), r.sent
}
