package engine

import (
	"context"

	"starloom/internal/dialect"
)

// Watcher stands around each statement, and must send it once.
type Watcher func(ctx context.Context, sql string, send func() error) error

// Watched gives an engine whose statements all pass through a watcher.
func Watched(e Engine, watch Watcher) Engine { return watchedEngine{e, watch} }

type watchedEngine struct {
	Engine
	watch Watcher
}

func (e watchedEngine) Connect(ctx context.Context) (Conn, error) {
	conn, err := e.Engine.Connect(ctx)
	return watchedConn{conn, e.watch}, err
}

func (e watchedEngine) Upload(ctx context.Context, conn Conn, folder, name string) (Upload, error) {
	return e.Engine.(Uploader).Upload(ctx, conn, folder, name)
}

type watchedConn struct {
	Conn
	watch Watcher
}

func (c watchedConn) Exec(ctx context.Context, sql string) error {
	return c.watch(ctx, sql, func() error { return c.Conn.Exec(ctx, sql) })
}

func (c watchedConn) Query(ctx context.Context, sql string) (result Rows, err error) {
	err = c.watch(ctx, sql, func() error {
		result, err = c.Conn.Query(ctx, sql)
		return err
	})
	return result, err
}

func (c watchedConn) Each(ctx context.Context, sql string, visit func(Row) error) (fields []dialect.Field, err error) {
	err = c.watch(ctx, sql, func() error {
		fields, err = c.Conn.Each(ctx, sql, visit)
		return err
	})
	return fields, err
}
