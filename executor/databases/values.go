package databases

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// appendFloat gives the shortest text that reads back as the value. A whole number gets all its
// digits instead, as the shortest text would make another whole number of it.
func appendFloat(text []byte, value float64, bitSize int) []byte {
	const smallestPlain, largestExact = 1e-4, 1e38
	switch size := math.Abs(value); {
	case size < largestExact && value == math.Trunc(value):
		return strconv.AppendFloat(text, value, 'f', 0, 64)
	case size < largestExact && size >= smallestPlain:
		return strconv.AppendFloat(text, value, 'f', -1, bitSize)
	default:
		return strconv.AppendFloat(text, value, 'e', -1, bitSize)
	}
}

// preparer is a connection of a driver for database/sql. That package's own layer would copy every value once more.
type preparer interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
}

func execAll(ctx context.Context, conn preparer, statements ...string) error {
	for _, statement := range statements {
		if _, err := conn.ExecContext(ctx, statement, nil); err != nil {
			return err
		}
	}
	return nil
}

// withRows runs a query as a prepared statement, which is always a single one.
func withRows(ctx context.Context, conn preparer, query string, parameters []any, use func(driver.Rows) error) error {
	statement, err := conn.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	// Closing fails only if the connection has, which the next call finds out.
	defer func() { _ = statement.Close() }()
	if statement.NumInput() > len(parameters) {
		return errHasParameter
	}
	named := make([]driver.NamedValue, len(parameters))
	for i, parameter := range parameters {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: parameter}
	}
	rows, err := statement.(driver.StmtQueryContext).QueryContext(ctx, named)
	if err != nil {
		return err
	}
	if err = use(rows); err != nil && !errors.Is(err, io.EOF) {
		_ = rows.Close()
		return err
	}
	return rows.Close()
}

// fieldsOf describes a result, given the kind of each of the database's types.
func fieldsOf(rows driver.Rows, kindOf func(typeName string) kind) (fields []Field) {
	for i, name := range rows.Columns() {
		fields = append(fields, Field{name, kindOf(rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))})
	}
	return fields
}

// eachRow gives each row of a result as text, and ends with io.EOF.
func eachRow(rows driver.Rows, fields []Field, each func(Row) error) error {
	values, row, texts := make([]driver.Value, len(fields)), make(Row, len(fields)), newTexts(len(fields))
	for {
		if err := rows.Next(values); err != nil {
			return err
		}
		for i, value := range values {
			if row[i] = nil; value == nil {
				continue
			}
			if texts[i] = appendValue(texts[i][:0], value, fields[i].kind); texts[i] == nil {
				return fmt.Errorf("the driver gave column %s as a %T, which cannot be read", fields[i].Name, value)
			}
			row[i] = texts[i]
		}
		if err := each(row); err != nil {
			return err
		}
	}
}

// newTexts gives a buffer for each field. None is nil, so that an empty text is told from NULL.
func newTexts(count int) [][]byte {
	texts := make([][]byte, count)
	for i := range texts {
		texts[i] = []byte{}
	}
	return texts
}

// appendValue gives nil for a type that it does not know.
func appendValue(text []byte, value driver.Value, k kind) []byte {
	switch v := value.(type) {
	case int64:
		return strconv.AppendInt(text, v, 10)
	case float32:
		return appendFloat(text, float64(v), 32)
	case float64:
		return appendFloat(text, v, 64)
	case string:
		return append(text, v...)
	case []byte:
		return appendMySQLBytes(text, v, k)
	default:
		return nil
	}
}
