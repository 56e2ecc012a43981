package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"math/big"
	"reflect"
	"slices"
	"strings"

	duckdbgo "github.com/duckdb/duckdb-go/v2"

	"starloom/executor"
	"starloom/executor/landing"
)

type conn struct{ *sql.Conn }

func (c conn) Exec(ctx context.Context, statement string) error {
	_, err := c.ExecContext(ctx, statement)
	return explain(err)
}

func (c conn) Query(ctx context.Context, query string) (result executor.Rows, err error) {
	result.Fields, err = c.Each(ctx, query, func(row executor.Row) error {
		result.Rows = append(result.Rows, row)
		return nil
	})
	return result, err
}

func (c conn) Each(ctx context.Context, query string, visit func(executor.Row) error) ([]landing.Field, error) {
	rows, err := c.QueryContext(ctx, query)
	if err != nil {
		return nil, explain(err)
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	fields, targets := make([]landing.Field, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		fields[i] = landing.Field{Name: column.Name(), Type: column.DatabaseTypeName()}
	}
	for rows.Next() {
		row := make(executor.Row, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, value := range row {
			row[i] = plain(value)
		}
		if err := visit(row); err != nil {
			return nil, err
		}
	}
	return fields, explain(rows.Err())
}

// plain gives every number as an int64 or a float64.
func plain(value any) any {
	switch v := value.(type) {
	case int8, int16, int32:
		return reflect.ValueOf(v).Int()
	case uint64:
		return int64(v)
	case *big.Int:
		return v.Int64()
	case duckdbgo.Decimal:
		return v.Float64()
	default:
		return value
	}
}

// explain drops the SQL that the engine quotes back, which may hold a secret,
// and marks the errors that running again would not cure.
func explain(err error) error {
	var failure *duckdbgo.Error
	if !errors.As(err, &failure) {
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
		return executor.Fault{Err: err}
	}
	return err
}
