// Package engine is what the rest of Starloom asks of a database driver. Each
// engine's own package, below this one, implements it.
package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Access says what a command may do to a warehouse.
type Access int

// The kinds of access. ReadWrite takes the writer's lock, and creates the warehouse if need be.
const (
	ReadOnly Access = iota
	ReadWrite
)

// ErrNoWarehouse reports a target that no run has written to yet.
var ErrNoWarehouse = errors.New("the warehouse does not exist yet; run `starloom apply`")

// Driver reaches one kind of engine.
type Driver interface {
	// Dialect gives the SQL that plans for this driver are written in.
	Dialect() dialect.Dialect
	// Open reaches the project's target. With ReadOnly, it may give ErrNoWarehouse.
	Open(ctx context.Context, p *spec.Project, access Access) (Engine, error)
	CatalogReader
}

// Engine is an open warehouse.
type Engine interface {
	// Connect gives a connection with its own temporary tables.
	Connect(ctx context.Context) (Conn, error)
	Close() error
}

// Uploader is an Engine whose dialect has the capability UploadsRows.
type Uploader interface {
	// Upload sends a folder of Parquet files for conn to read. No two uploads in use at once have the same name.
	Upload(ctx context.Context, conn Conn, folder, name string) (Upload, error)
}

// Upload is files that an engine can read.
type Upload struct {
	// Relation fills $uploaded.
	Relation string
	// Discard, if set, removes them.
	Discard func(context.Context) error
}

type stepKey struct{}

// WithStep labels the statements that are sent with a context.
func WithStep(ctx context.Context, step Step) context.Context {
	return context.WithValue(ctx, stepKey{}, step)
}

// StepOf says which run and step a statement is for. Bookkeeping has no step.
func StepOf(ctx context.Context) Step {
	step, _ := ctx.Value(stepKey{}).(Step)
	return step
}

// Step is a plan's step in a run.
type Step struct {
	Run int64
	ID  string
}

// Decimal is an exact number, as text.
type Decimal string

// Conn runs one statement at a time. Errors that the model or the data caused are marked as faults.
type Conn interface {
	Exec(ctx context.Context, sql string) error
	Query(ctx context.Context, sql string) (Rows, error)
	// Each is Query for a result that may not fit in memory.
	Each(ctx context.Context, sql string, visit func(Row) error) ([]dialect.Field, error)
	Close() error
}

// Rows is a query's result.
type Rows struct {
	Fields []dialect.Field
	Rows   []Row
}

// Collect is Query for a Conn that has Each.
func Collect(ctx context.Context, conn Conn, sql string) (result Rows, err error) {
	result.Fields, err = conn.Each(ctx, sql, func(row Row) error {
		result.Rows = append(result.Rows, row)
		return nil
	})
	return result, err
}

// Row holds values that are nil, bool, int64, float64, Decimal, string or time.Time.
type Row []any

// Text gives a value as text, and NULL as none.
func (r Row) Text(i int) string {
	if r[i] == nil {
		return ""
	}
	return fmt.Sprint(r[i])
}

// Int gives a whole number, and NULL as 0.
func (r Row) Int(i int) int64 {
	if value, ok := r[i].(int64); ok {
		return value
	}
	return int64(r.Float(i))
}

// Float gives any number, and NULL as 0.
func (r Row) Float(i int) float64 {
	if value, ok := r[i].(float64); ok {
		return value
	}
	value, _ := strconv.ParseFloat(r.Text(i), 64)
	return value
}

// Time gives a timestamp, and NULL as the zero time.
func (r Row) Time(i int) time.Time {
	value, _ := r[i].(time.Time)
	return value
}
