package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/spark-connect-go/spark/sparkerrors"
	sparksql "github.com/apache/spark-connect-go/spark/sql"

	"starloom/executor/engine"
	"starloom/executor/engine/remote"
	"starloom/internal/dialect"
)

type conn struct {
	session sparksql.SparkSession
	channel *sessionChannel
}

func (c conn) Exec(ctx context.Context, sql string) error {
	ctx, interrupt := c.channel.watch(ctx)
	defer interrupt()
	_, err := c.session.Sql(ctx, sql)
	return explain(err)
}

func (c conn) Query(ctx context.Context, sql string) (engine.Rows, error) {
	return engine.Collect(ctx, c, sql)
}

func (c conn) Each(ctx context.Context, sql string, visit func(engine.Row) error) ([]dialect.Field, error) {
	ctx, interrupt := c.channel.watch(ctx)
	defer interrupt()
	frame, err := c.session.Sql(ctx, sql)
	if err != nil {
		return nil, explain(err)
	}
	table, err := frame.ToArrow(ctx)
	if err != nil || *table == nil {
		return nil, explain(err)
	}
	var fields []dialect.Field
	for _, field := range (*table).Schema().Fields() {
		fields = append(fields, dialect.Field{Name: field.Name, Type: typeOf(field.Type)})
	}
	batches := array.NewTableReader(*table, 0)
	defer batches.Release()
	for batches.Next() {
		batch := batches.RecordBatch()
		for i := range int(batch.NumRows()) {
			row := make(engine.Row, len(fields))
			for j, column := range batch.Columns() {
				row[j] = valueOf(column, i)
			}
			if err := visit(row); err != nil {
				return nil, err
			}
		}
	}
	return fields, nil
}

func (conn) Close() error { return nil }

func valueOf(column arrow.Array, i int) any {
	if column.IsNull(i) || column.DataType().ID() == arrow.NULL {
		return nil
	}
	switch c := column.(type) {
	case *array.Boolean:
		return c.Value(i)
	case *array.Int8, *array.Int16, *array.Int32, *array.Int64:
		whole, _ := strconv.ParseInt(c.ValueStr(i), 10, 64)
		return whole
	case *array.Float64:
		return c.Value(i)
	case *array.Decimal128:
		return engine.Decimal(c.Value(i).ToString(c.DataType().(*arrow.Decimal128Type).Scale))
	case *array.Timestamp:
		return c.Value(i).ToTime(arrow.Microsecond)
	case *array.Date32:
		return c.Value(i).ToTime()
	default:
		return strings.Clone(column.ValueStr(i))
	}
}

func typeOf(t arrow.DataType) string {
	switch t := t.(type) {
	case *arrow.Decimal128Type:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return "TIMESTAMP"
		}
		return "TIMESTAMPTZ"
	}
	return cmp.Or(map[arrow.Type]string{
		arrow.BOOL: "BOOLEAN", arrow.INT8: "TINYINT", arrow.INT16: "SMALLINT", arrow.INT32: "INTEGER", arrow.INT64: "BIGINT", arrow.NULL: "NULL",
		arrow.FLOAT32: "FLOAT", arrow.FLOAT64: "DOUBLE", arrow.STRING: "VARCHAR", arrow.LARGE_STRING: "VARCHAR", arrow.DATE32: "DATE",
	}[t.ID()], t.Name())
}

// explain unwraps the client's errors, which quote the whole statement.
func explain(err error) error {
	if failure, ok := errors.AsType[*sparkerrors.SparkError](err); ok {
		return remote.Explain(failure.SqlState, failure.Message)
	}
	if err != nil {
		failure := sparkerrors.FromRPCError(err)
		_, cause, _ := strings.Cut(failure.Message, "failed to call ExecutePlan in session ")
		_, cause, _ = strings.Cut(cause, ": ")
		return errors.New(cmp.Or(cause, "Spark's answer could not be read"))
	}
	return nil
}
