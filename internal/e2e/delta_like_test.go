package e2e

import (
	"context"
	"regexp"
	"strings"

	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/spec"
)

// deltaLike is DuckDB standing in for an engine without transactions. Such an engine converts values with
// built-in functions, which are still there when a later run repeats an unfinished group of writes. DuckDB's
// are macros that end with their connection, so they are defined again when that run finds such a group.
type deltaLike struct{ engine.Driver }

func (d deltaLike) Open(ctx context.Context, p *spec.Project, access engine.Access) (engine.Engine, error) {
	db, err := d.Driver.Open(ctx, p, access)
	return wrappedEngine{db, func(conn engine.Conn) engine.Conn { return deltaLikeConn{conn} }}, err
}

type deltaLikeConn struct{ engine.Conn }

// `migrate new` writes for DuckDB as it really is. For an engine without transactions, it guards these statements.
var (
	unguardedAddition = regexp.MustCompile(`^(CREATE TABLE|ALTER TABLE \S+ ADD COLUMN) "`)
	unguardedRemoval  = regexp.MustCompile(`^(DROP TABLE|ALTER TABLE \S+ DROP COLUMN) "`)
)

func (c deltaLikeConn) Exec(ctx context.Context, sql string) error {
	sql = unguardedRemoval.ReplaceAllString(unguardedAddition.ReplaceAllString(sql, `$1 IF NOT EXISTS "`), `$1 IF EXISTS "`)
	return c.Conn.Exec(ctx, strings.ReplaceAll(sql, "CREATE TEMP MACRO", "CREATE OR REPLACE TEMP MACRO"))
}

func (c deltaLikeConn) Query(ctx context.Context, sql string) (engine.Rows, error) {
	result, err := c.Conn.Query(ctx, sql)
	if err == nil && strings.HasPrefix(sql, "SELECT run, ordinal, step, statements") && len(result.Rows) > 0 {
		err = engine.ExecAll(ctx, c, dialect.DuckDB{}.Setup())
	}
	return result, err
}
