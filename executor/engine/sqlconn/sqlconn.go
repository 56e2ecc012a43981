// Package sqlconn makes a session of any database/sql driver a connection for the executor.
package sqlconn

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"starloom/executor/engine"
	"starloom/internal/dialect"
)

// Conn is one pinned session of a database/sql driver.
type Conn struct {
	*sql.Conn
	// Before, if set, may add to a statement's context.
	Before  func(context.Context) (context.Context, error)
	Explain func(error) error
	// Adapts, if set, reports whether an error has made Before do otherwise, so that the statement is worth one more try.
	Adapts func(error) bool
	// TypeOf gives DuckDB's name for a column's type.
	TypeOf func(*sql.ColumnType) string
}

func (c Conn) send(ctx context.Context, statement func(context.Context) error) error {
	try := func() (err error) {
		prepared := ctx
		if c.Before != nil {
			prepared, err = c.Before(ctx)
		}
		if err != nil {
			return err
		}
		return statement(prepared)
	}
	err := try()
	if err != nil && c.Adapts != nil && c.Adapts(err) {
		err = try()
	}
	return c.Explain(err)
}

// Exec runs a statement.
func (c Conn) Exec(ctx context.Context, statement string) error {
	return c.send(ctx, func(ctx context.Context) error {
		_, err := c.ExecContext(ctx, statement)
		return err
	})
}

// Query gives a whole result.
func (c Conn) Query(ctx context.Context, query string) (engine.Rows, error) {
	return engine.Collect(ctx, c, query)
}

// Each visits a result's rows.
func (c Conn) Each(ctx context.Context, query string, visit func(engine.Row) error) ([]dialect.Field, error) {
	var rows *sql.Rows
	err := c.send(ctx, func(ctx context.Context) (err error) {
		rows, err = c.QueryContext(ctx, query) //nolint:rowserrcheck // That is done after the last row.
		return err
	})
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		return nil, c.Explain(err)
	}
	fields, targets := make([]dialect.Field, len(columns)), make([]any, len(columns))
	for i, column := range columns {
		fields[i] = dialect.Field{Name: column.Name(), Type: c.TypeOf(column)}
	}
	for rows.Next() {
		row := make(engine.Row, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i, value := range row {
			row[i] = plain(value, fields[i].Type)
		}
		if err := visit(row); err != nil {
			return nil, err
		}
	}
	return fields, c.Explain(rows.Err())
}

// plain narrows what drivers return to the types that a Row holds.
func plain(value any, stored string) any {
	switch v := value.(type) {
	case int8, int16, int32:
		return reflect.ValueOf(v).Int()
	case float32:
		return float64(v)
	case time.Time:
		return v.UTC()
	case uint64, fmt.Stringer:
		if (dialect.DuckDB{}).IsNumber(stored) {
			return plain(fmt.Sprint(v), "DECIMAL")
		}
	case string:
		if whole, err := strconv.ParseInt(v, 10, 64); err == nil && strings.HasPrefix(stored, "DECIMAL") {
			return whole
		} else if strings.HasPrefix(stored, "DECIMAL") {
			return engine.Decimal(v)
		}
	}
	return value
}
