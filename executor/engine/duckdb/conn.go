package duckdb

import (
	"database/sql"
	"errors"
	"slices"
	"strings"

	duckdbgo "github.com/duckdb/duckdb-go/v2"

	"starloom/executor/engine"
	"starloom/executor/engine/sqlconn"
	"starloom/internal/fault"
)

func wrap(pinned *sql.Conn) engine.Conn {
	return sqlconn.Conn{Conn: pinned, Explain: explain, TypeOf: (*sql.ColumnType).DatabaseTypeName}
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
