package executor

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/spec"
)

// Verbatim is a value that is already SQL.
type Verbatim string

func literal(d dialect.Dialect, value any) string {
	switch v := value.(type) {
	case string:
		return d.Text(strings.ToValidUTF8(v, "\ufffd"))
	case *string:
		if v != nil {
			return literal(d, *v)
		}
	case time.Time:
		return d.Timestamp(v)
	case float64:
		return strconv.FormatFloat(v, 'e', -1, 64)
	case bool, int, int64:
		return strings.ToUpper(fmt.Sprint(v))
	case Verbatim, engine.Decimal:
		return fmt.Sprint(v)
	}
	return "NULL"
}

func (w *Warehouse) literal(value any) string { return literal(w.Dialect, value) }

func embeddedLiteral(value any) string { return literal(dialect.DuckDB{}, value) }

func (w *Warehouse) sql(format string, args ...any) string {
	written := make([]any, len(args))
	for i, arg := range args {
		switch v := arg.(type) {
		case ddl.Table:
			written[i] = w.TableName(v)
		case []*spec.Column:
			written[i] = dialect.List(w.Dialect, spec.Names(v))
		default:
			written[i] = w.literal(arg)
		}
	}
	return fmt.Sprintf(format, written...)
}

// tuples writes rows for VALUES (…), without the outermost parentheses.
func (w *Warehouse) tuples(rows []engine.Row) string {
	written := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for j, value := range row {
			values[j] = w.literal(value)
		}
		written[i] = strings.Join(values, ", ")
	}
	return strings.Join(written, "),\n  (")
}

// insertion gives the statement that adds rows to a ledger, if there are any.
func (w *Warehouse) insertion(ledger ddl.Table, rows ...engine.Row) []string {
	if len(rows) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("INSERT INTO %s VALUES (%s)", w.TableName(ledger), w.tuples(rows))}
}
