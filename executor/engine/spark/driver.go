// Package spark is the driver for Spark with Delta Lake, through Spark Connect.
package spark

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	sparksql "github.com/apache/spark-connect-go/spark/sql"

	"starloom/executor/engine"
	"starloom/executor/engine/remote"
	"starloom/executor/objects"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Driver reaches Spark.
type Driver struct{}

// Dialect gives the SQL that plans for this driver are written in.
func (Driver) Dialect() dialect.Dialect { return dialect.Delta{} }

// database is one Spark session, which takes statements side by side.
type database struct {
	dialect.Delta
	project *spec.Project
	staging string
	conn
}

// Open starts a session and sets it up.
func (Driver) Open(ctx context.Context, p *spec.Project, _ engine.Access) (engine.Engine, error) {
	c, err := remote.Reveal(ctx, p)
	if err == nil {
		err = remote.Require(p, "`remote`, such as sc://localhost:15002,", c.Host)
	}
	if err != nil {
		return nil, err
	}
	e := &database{project: p, staging: c.Staging}
	if e.channel, err = newChannel(c.Host, c.Token); err != nil {
		return nil, fmt.Errorf("`remote` of target %s is not an address such as sc://localhost:15002", p.Target.Name)
	}
	if e.session, err = sparksql.NewSessionBuilder().WithChannelBuilder(e.channel).Build(ctx); err != nil {
		return nil, err
	}
	for _, setting := range settings(p.Target) {
		if err := e.Exec(ctx, "SET "+e.QuoteExact(setting.Name)+"="+e.QuoteExact(setting.Value)); err != nil {
			return nil, errors.Join(fmt.Errorf("connecting to Spark: %s", err.Error()), e.Close())
		}
	}
	return e, nil
}

// settings are applied in order, so the target's own override the defaults but not what plans rely on.
func settings(target spec.Target) []spec.Pair {
	var all []spec.Pair
	set := func(value string, names ...string) {
		for _, name := range names {
			all = append(all, spec.Pair{Name: "spark." + name, Value: value})
		}
	}
	set("true", "databricks.delta.autoCompact.enabled")
	if target.BroadcastBelow > 0 {
		set(fmt.Sprint(target.BroadcastBelow), "sql.autoBroadcastJoinThreshold", "sql.adaptive.autoBroadcastJoinThreshold")
	}
	// The default stream of Hadoop 3.5 remembers an object for minutes after it is overwritten.
	all = append(all, spec.Pair{Name: "fs.s3a.input.stream.type", Value: "classic"})
	all = append(all, target.Settings...)
	// Without this, each statement that reads a view would list its files again.
	set("true", "sql.legacy.storeAnalyzedPlanForView")
	set("UTC", "sql.session.timeZone")
	set("CORRECTED", "sql.parquet.datetimeRebaseModeInWrite", "sql.parquet.int96RebaseModeInWrite")
	// A work table may find the files of one that a killed run left half made.
	set("true", "sql.ansi.enabled", "sql.legacy.allowNonEmptyLocationInCTAS")
	set("false", "sql.caseSensitive", "sql.variable.substitute", "sql.parser.escapedStringLiterals", "sql.files.ignoreCorruptFiles", "sql.files.ignoreMissingFiles")
	return all
}

func (e *database) Connect(context.Context) (engine.Conn, error) {
	return remote.Delta{Conn: e.conn}, nil
}

// Upload gives a Discard that also removes what a killed run uploaded under the same name.
func (e *database) Upload(ctx context.Context, _ engine.Conn, local, name string) (engine.Upload, error) {
	if err := remote.Require(e.project, "`staging`, a folder on S3 or shared with the cluster, for files", e.staging); err != nil {
		return engine.Upload{}, err
	}
	folder, err := objects.OpenFolder(ctx, e.project, e.staging)
	if err != nil {
		return engine.Upload{}, err
	}
	own := name + "-" + rand.Text()
	discard := func(ctx context.Context) error {
		return folder.Remove(ctx, func(other string) bool { return strings.HasPrefix(other, name+"-") })
	}
	path := folder.Path + own
	if !spec.IsS3(path) {
		path = "file:" + path
	}
	return engine.Upload{Relation: e.Parquet(path), Discard: discard}, folder.Fill(ctx, own, local)
}

func (e *database) Close() error { return e.channel.close() }
