// Package snowflake is the driver for Snowflake.
package snowflake

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/snowflakedb/gosnowflake/v2"

	"starloom/executor/engine"
	"starloom/executor/engine/remote"
	"starloom/executor/engine/sqlconn"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Driver reaches Snowflake.
type Driver struct{}

// Dialect gives the SQL that plans for this driver are written in.
func (Driver) Dialect() dialect.Dialect { return dialect.Snowflake{} }

type database struct {
	dialect.Snowflake
	project *spec.Project
	db      *sql.DB
	// warehouse serves the steps that name no other.
	warehouse string
	// shared is the one session of a target that runs one step at a time.
	shared engine.Conn
}

// Open does not connect yet.
func (Driver) Open(ctx context.Context, p *spec.Project, _ engine.Access) (engine.Engine, error) {
	// Left alone, the driver probes cloud metadata addresses and loads a native library.
	for _, name := range []string{"SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "SF_DISABLE_MINICORE"} {
		if err := os.Setenv(name, cmp.Or(os.Getenv(name), "true")); err != nil {
			return nil, err
		}
	}
	gosnowflake.GetLogger().SetOutput(io.Discard)
	config, err := configure(ctx, p)
	if err == nil && len(p.Target.Warehouses) > 0 {
		err = remote.Require(p, "`warehouse` beside `warehouses`", config.Warehouse)
	}
	if err != nil {
		return nil, err
	}
	db := sql.OpenDB(gosnowflake.NewConnector(gosnowflake.SnowflakeDriver{}, *config))
	// A session that is closed must take its temporary tables with it.
	db.SetMaxIdleConns(0)
	return &database{project: p, db: db, warehouse: config.Warehouse}, nil
}

func (e *database) Connect(ctx context.Context) (engine.Conn, error) {
	if e.shared != nil {
		return remote.Shared{Conn: e.shared}, nil
	}
	pinned, err := e.db.Conn(ctx)
	if err != nil {
		return nil, fmt.Errorf("connecting to Snowflake: %s", explain(err).Error())
	}
	current := e.warehouse
	conn := sqlconn.Conn{Conn: pinned, Explain: explain, TypeOf: typeOf, Before: func(ctx context.Context) (_ context.Context, err error) {
		step := engine.StepOf(ctx)
		if wanted := e.warehouseFor(step.ID); wanted != current {
			if _, err = pinned.ExecContext(ctx, "USE WAREHOUSE "+e.Quote(wanted)); err == nil {
				current = wanted
			}
		}
		return gosnowflake.WithQueryTag(ctx, remote.Tag(e.project, step)), err
	}}
	if e.project.Target.Parallel > 1 {
		return conn, nil
	}
	e.shared = conn
	return remote.Shared{Conn: conn}, nil
}

func (e *database) warehouseFor(step string) string {
	for _, entry := range e.project.Target.Warehouses {
		if matches, _ := path.Match(entry.Name, step); matches && step != "" {
			return entry.Value
		}
	}
	return e.warehouse
}

// Upload uses a temporary stage, which ends with the session.
func (e *database) Upload(ctx context.Context, conn engine.Conn, folder, name string) (engine.Upload, error) {
	stage := e.Quote(name[strings.LastIndex(name, ".")+1:] + "__upload")
	err := conn.Exec(ctx, "CREATE OR REPLACE TEMPORARY STAGE "+stage)
	files, listErr := os.ReadDir(folder)
	for _, file := range files {
		if err == nil {
			err = conn.Exec(ctx, fmt.Sprintf("PUT %s @%s AUTO_COMPRESS = FALSE", e.Text("file://"+filepath.ToSlash(filepath.Join(folder, file.Name()))), stage))
		}
	}
	return engine.Upload{Relation: "@" + stage}, errors.Join(err, listErr)
}

func (e *database) Close() (err error) {
	if e.shared != nil {
		err = e.shared.Close()
	}
	return errors.Join(err, e.db.Close())
}

func explain(err error) error {
	failure, ok := errors.AsType[*gosnowflake.SnowflakeError](err)
	if !ok {
		return err
	}
	// Snowflake reports a missing schema with the state for "no data", which would not count as a fault.
	const noSuchObject, noSuchSchema = 2003, 2043
	if failure.Number == noSuchObject || failure.Number == noSuchSchema {
		failure.SQLState = "42S02"
	}
	return remote.Explain(failure.SQLState, failure.Error())
}

func typeOf(column *sql.ColumnType) string {
	if precision, scale, ok := column.DecimalSize(); ok && column.DatabaseTypeName() == "FIXED" {
		return fmt.Sprintf("DECIMAL(%d,%d)", precision, scale)
	}
	return cmp.Or(map[string]string{
		"REAL": "DOUBLE", "TEXT": "VARCHAR", "TIMESTAMP_NTZ": "TIMESTAMP", "TIMESTAMP_LTZ": "TIMESTAMPTZ", "TIMESTAMP_TZ": "TIMESTAMPTZ",
	}[column.DatabaseTypeName()], column.DatabaseTypeName())
}
