package duckdb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"slices"
	"strings"
	"time"

	duckdbgo "github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"

	"starloom/executor/engine"
	"starloom/executor/engine/sqlconn"
	"starloom/internal/fault"
)

// conn is one connection to the embedded engine.
type conn struct{ sqlconn.Conn }

func wrap(pinned *sql.Conn) engine.Conn {
	return conn{sqlconn.Conn{Conn: pinned, Explain: explain, TypeOf: (*sql.ColumnType).DatabaseTypeName}}
}

// Exec hands a statement straight to the engine. The driver would prepare it first, and the
// engine would then plan it a second time, which is much of the time that a small load takes.
func (c conn) Exec(ctx context.Context, statement string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return explain(c.Raw(func(driverConn any) error {
		return duckdbgo.WithNativeConnection(driverConn.(driver.Conn), func(native mapping.Connection) error {
			defer interruptOnCancel(ctx, native)()
			var result mapping.Result
			defer mapping.DestroyResult(&result)
			if mapping.Query(native, statement, &result) != mapping.StateError {
				return nil
			}
			return &duckdbgo.Error{Type: duckdbgo.ErrorType(mapping.ResultErrorType(&result)), Msg: mapping.ResultError(&result)}
		})
	}))
}

// interruptOnCancel watches a context until stop is called, and sends no interrupt after that.
func interruptOnCancel(ctx context.Context, native mapping.Connection) (stop func()) {
	ended, stopped := make(chan struct{}), make(chan struct{})
	unwatch := context.AfterFunc(ctx, func() {
		defer close(stopped)
		// The engine forgets an interrupt that comes before the statement has started.
		for ticks := time.Tick(100 * time.Millisecond); ; {
			mapping.Interrupt(native)
			select {
			case <-ended:
				return
			case <-ticks:
			}
		}
	})
	return func() {
		if close(ended); !unwatch() {
			<-stopped
		}
	}
}

// explain drops the SQL that the engine quotes back, which may hold a secret,
// and marks the errors that running again would not cure.
func explain(err error) error {
	failure, ok := errors.AsType[*duckdbgo.Error](err)
	if !ok {
		return err
	}
	message, _, _ := strings.Cut(failure.Msg, "\nLINE ")
	err = errors.New(strings.TrimSpace(message))
	faults := []duckdbgo.ErrorType{
		duckdbgo.ErrorTypeBinder, duckdbgo.ErrorTypeCatalog, duckdbgo.ErrorTypeParser, duckdbgo.ErrorTypeSyntax,
		duckdbgo.ErrorTypeConversion, duckdbgo.ErrorTypeInvalidInput, duckdbgo.ErrorTypeOutOfRange, duckdbgo.ErrorTypeConstraint,
		duckdbgo.ErrorTypeMismatchType, duckdbgo.ErrorTypeInvalidType, duckdbgo.ErrorTypeDependency, duckdbgo.ErrorTypeNotImplemented,
		duckdbgo.ErrorTypeInvalid, duckdbgo.ErrorTypeDivideByZero, duckdbgo.ErrorTypeMissingExtension, duckdbgo.ErrorTypeAutoLoad,
	}
	if slices.Contains(faults, failure.Type) || failure.Type == duckdbgo.ErrorTypeIO && strings.Contains(strings.ToLower(message), "gzip") {
		return fault.Mark(err)
	}
	return err
}
