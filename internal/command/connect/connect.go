// Package connect tries each thing that a run needs: of its target, on scratch tables, and of the places that its sources read.
package connect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/databases"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/executor/landing"
	"starloom/internal/dialect"
	"starloom/internal/display"
	"starloom/spec"
)

// Trial is one thing that was tried. Error is empty if it worked.
type Trial struct {
	What  string `json:"what"`
	Error string `json:"error,omitempty"`
}

// Report lists the trials.
type Report struct {
	Trials []Trial `json:"trials"`
	OK     bool    `json:"ok"`
}

// Run leaves nothing behind but the two schemas.
func Run(ctx context.Context, driver engine.Driver, p *spec.Project, now time.Time) Report {
	r := Report{OK: true}
	try := func(what string, err error) bool {
		trial := Trial{What: p.Redact(what)}
		if err != nil {
			trial.Error, r.OK = p.Redact(err.Error()), false
		}
		r.Trials = append(r.Trials, trial)
		return err == nil
	}
	w, err := executor.Connect(ctx, driver, p, engine.ReadWrite)
	if try("connect to "+p.Target.Engine, err) {
		scratch := "starloom_trial_" + strings.ToLower(rand.Text()[:8])
		for _, table := range []ddl.Table{{Name: scratch, State: true}, {Name: scratch}} {
			try("create, write and drop a table in "+w.Catalog+"."+w.SchemaOf(table), tryTable(ctx, w, table))
		}
		if w.Dialect.Capabilities().UploadsRows && slices.ContainsFunc(p.Sources, (*spec.Source).IsUploaded) {
			try("upload a file and read it", tryUpload(ctx, w, scratch))
		}
		try("disconnect", w.Close())
	}
	for _, source := range p.Sources {
		if spec.IsS3(source.Path) {
			_, err := landing.List(ctx, p, source, now)
			try("list "+source.Path, err)
		}
	}
	for _, database := range p.Databases {
		tryDatabase(ctx, p, database, try)
	}
	return r
}

// tryDatabase reads a row of each of a connection's sources, which shows that it has their columns and may read them.
func tryDatabase(ctx context.Context, p *spec.Project, database *spec.Database, try func(what string, err error) bool) {
	var snapshot *databases.Snapshot
	address, err := databases.Reveal(ctx, p, database)
	if err == nil {
		snapshot, err = address.Open(ctx)
	}
	if !try(fmt.Sprintf("open connection %s (%s), read-only", database.Name, database.Driver), err) {
		return
	}
	for _, source := range p.Sources {
		if source.Extract != nil && source.Extract.Database == database {
			try("read source "+source.Name+" from "+database.Name, executor.TrySource(ctx, p, snapshot, source))
		}
	}
	try("close connection "+database.Name, snapshot.Close())
}

func tryTable(ctx context.Context, w *executor.Warehouse, table ddl.Table) error {
	name := w.TableName(table)
	err := engine.ExecAll(ctx, w.Conn, []string{
		"CREATE SCHEMA IF NOT EXISTS " + dialect.Qualify(w.Dialect, w.Catalog, w.SchemaOf(table)),
		"CREATE TABLE " + name + " (n BIGINT)" + w.Dialect.TableOptions("", false),
	})
	if err != nil {
		return err
	}
	return errors.Join(engine.ExecAll(ctx, w.Conn, []string{"INSERT INTO " + name + " VALUES (1)", w.Dialect.DeleteMatching(name, "(SELECT 1 AS n)", "t.n = s.n")}),
		w.Conn.Exec(ctx, "DROP TABLE "+name))
}

func tryUpload(ctx context.Context, w *executor.Warehouse, name string) (err error) {
	folder, err := os.MkdirTemp("", "starloom-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	if err := errors.Join(writeParquet(ctx, filepath.Join(folder, "trial.parquet")), w.Conn.Exec(ctx, w.Dialect.Use(w.Catalog, w.Schema))); err != nil {
		return err
	}
	upload, err := w.Upload(ctx, folder, name)
	if upload.Discard != nil {
		defer func() { err = errors.Join(err, upload.Discard(ctx)) }()
	}
	for _, sql := range w.Dialect.Uploaded(name, []dialect.Column{{Name: "n", Type: spec.Type{Kind: spec.BigInt}}}) {
		if err == nil {
			err = w.Conn.Exec(ctx, strings.Replace(sql, "$uploaded", upload.Relation, 1))
		}
	}
	if err != nil {
		return err
	}
	rows, err := w.Conn.Query(ctx, "SELECT count(n) FROM "+name)
	if err == nil && rows.Rows[0].Int(0) != 1 {
		return errors.New("the engine did not find the row that was sent")
	}
	return err
}

func writeParquet(ctx context.Context, path string) error {
	db, err := duckdb.InMemory()
	if err != nil {
		return err
	}
	conn, err := db.Connect(ctx)
	if err == nil {
		err = errors.Join(conn.Exec(ctx, "COPY (SELECT 1 AS n) TO "+dialect.DuckDB{}.Text(path)), conn.Close())
	}
	return errors.Join(err, db.Close())
}

// Text has a line for each trial.
func (r Report) Text(out io.Writer) {
	for _, trial := range r.Trials {
		if trial.Error == "" {
			fmt.Fprintln(out, "ok      "+display.Printable(trial.What))
		} else {
			fmt.Fprintln(out, "FAILED  "+display.Hanging(trial.What+"\n"+trial.Error, "        "))
		}
	}
}
