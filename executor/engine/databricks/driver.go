// Package databricks is the driver for Databricks SQL warehouses and clusters.
package databricks

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v7"
	dbsql "github.com/databricks/databricks-sql-go"
	"github.com/databricks/databricks-sql-go/driverctx"
	dbsqlerr "github.com/databricks/databricks-sql-go/errors"
	"github.com/databricks/databricks-sql-go/logger"

	"starloom/executor/engine"
	"starloom/executor/engine/remote"
	"starloom/executor/engine/sqlconn"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Driver reaches Databricks.
type Driver struct{}

// Dialect gives the SQL that plans for this driver are written in.
func (Driver) Dialect() dialect.Dialect { return dialect.Delta{Databricks: true} }

type database struct {
	dialect.Delta
	project   *spec.Project
	db        *sql.DB
	volume    string
	transport transport
	// isUntagged is set once the workspace has refused a query tag.
	isUntagged atomic.Bool
}

// Open does not connect yet.
func (Driver) Open(ctx context.Context, p *spec.Project, _ engine.Access) (engine.Engine, error) {
	logger.SetLogOutput(io.Discard)
	c, err := remote.Reveal(ctx, p)
	if err == nil {
		err = cmp.Or(
			remote.Require(p, "`host`", c.Host),
			remote.Require(p, "`http_path`", c.HTTPPath),
			remote.Require(p, "`token` or `client_id`", c.Token, c.ClientID),
			remote.Require(p, "`token` or `client_secret`", c.Token, c.ClientSecret),
		)
	}
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(remote.WithScheme(c.Host))
	if err != nil {
		return nil, fmt.Errorf("`host` of target %s is not a host or URL", p.Target.Name)
	}
	port, _ := strconv.Atoi(cmp.Or(address.Port(), "443"))
	login := dbsql.WithAccessToken(c.Token)
	if c.Token == "" {
		login = dbsql.WithClientCredentials(c.ClientID, c.ClientSecret)
	}
	e := &database{Databricks: true, project: p, volume: strings.TrimRight(c.Staging, "/")}
	connector, err := dbsql.NewConnector(
		dbsql.WithServerHostname(address.Scheme+"://"+address.Hostname()), dbsql.WithPort(port), dbsql.WithHTTPPath("/"+strings.TrimPrefix(c.HTTPPath, "/")), login,
		dbsql.WithUserAgentEntry("starloom"), dbsql.WithSessionParams(map[string]string{"timezone": "UTC", "ansi_mode": "true"}), dbsql.WithTransport(&e.transport))
	if err != nil {
		return nil, fmt.Errorf("the Databricks driver refuses the settings of target %s", p.Target.Name)
	}
	e.db = sql.OpenDB(connector)
	e.db.SetMaxIdleConns(0)
	return e, nil
}

// longestStart is how long a stopped warehouse may take to answer.
const longestStart = 15 * time.Minute

func (e *database) Connect(ctx context.Context) (engine.Conn, error) {
	pinned, err := backoff.Retry(ctx, func() (*sql.Conn, error) {
		pinned, err := e.db.Conn(ctx)
		if err != nil && !e.transport.isUnavailable.Load() {
			err = backoff.Permanent(err)
		}
		return pinned, err
	}, backoff.WithMaxElapsedTime(longestStart))
	if err != nil {
		return nil, fmt.Errorf("connecting to Databricks: %s", explain(backoff.LastError(err)).Error())
	}
	return remote.Delta{Conn: sqlconn.Conn{Conn: pinned, Explain: explain, TypeOf: typeOf, Before: e.prepare, Adapts: e.dropsTags}}, nil
}

func (e *database) prepare(ctx context.Context) (context.Context, error) {
	if e.isUntagged.Load() {
		return delayCancellation(ctx), ctx.Err()
	}
	return driverctx.NewContextWithQueryTags(delayCancellation(ctx), map[string]string{"starloom": remote.Tag(e.project, engine.StepOf(ctx))}), ctx.Err()
}

// dropsTags goes on without them if a workspace does not have query tags. It has then refused the statement unrun.
func (e *database) dropsTags(err error) bool {
	isRefused := strings.Contains(err.Error(), "CONFIG_NOT_AVAILABLE") && strings.Contains(strings.ToLower(err.Error()), "query_tags")
	e.isUntagged.CompareAndSwap(false, isRefused)
	return isRefused
}

// delayCancellation holds a cancellation back until a statement's first request has had time to end.
// A driver that is cancelled during it never learns the statement's handle, and so leaves it running.
func delayCancellation(ctx context.Context) context.Context {
	const firstRequest = 10 * time.Second
	earliest := time.Now().Add(firstRequest)
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Until(earliest), cancel) })
	return late
}

// Upload takes a new folder each time, so files that a killed run left are never read.
func (e *database) Upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	files, err := os.ReadDir(folder)
	if err = errors.Join(err, remote.Require(e.project, "`volume`, such as /Volumes/main/staging/starloom, for files", e.volume)); err != nil {
		return engine.Upload{}, err
	}
	place, sent := e.volume+"/"+name+"-"+rand.Text(), []string{}
	exec := func(ctx context.Context, sql string) error {
		return conn.Exec(driverctx.NewContextWithStagingInfo(ctx, []string{folder}), sql)
	}
	for _, file := range files {
		to := e.Text(place + "/" + file.Name())
		if err = exec(ctx, "PUT "+e.Text(filepath.Join(folder, file.Name()))+" INTO "+to+" OVERWRITE"); err != nil {
			break
		}
		sent = append(sent, to)
	}
	return engine.Upload{Relation: e.Parquet(place), Discard: func(ctx context.Context) (err error) {
		for _, file := range sent {
			err = errors.Join(err, exec(ctx, "REMOVE "+file))
		}
		return err
	}}, err
}

func (e *database) Close() error { return e.db.Close() }

func explain(err error) error {
	if failure, ok := errors.AsType[dbsqlerr.DBExecutionError](err); ok {
		return remote.Explain(failure.SqlState(), failure.Error())
	}
	return err
}

func typeOf(column *sql.ColumnType) string {
	return cmp.Or(map[string]string{"STRING": "VARCHAR", "INT": "INTEGER", "TIMESTAMP": "TIMESTAMPTZ"}[column.DatabaseTypeName()], column.DatabaseTypeName())
}
