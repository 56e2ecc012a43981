package engine

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"starloom/internal/dialect"
)

// Verbatim is a value that is already SQL.
type Verbatim string

// Literal writes a value of a Row as SQL. It also takes an int, a *string and a Verbatim.
func Literal(d dialect.Dialect, value any) string {
	switch v := value.(type) {
	case string:
		return d.Text(strings.ToValidUTF8(v, "\ufffd"))
	case *string:
		if v != nil {
			return Literal(d, *v)
		}
	case time.Time:
		return d.Timestamp(v)
	case float64:
		return strconv.FormatFloat(v, 'e', -1, 64)
	case bool, int, int64:
		return strings.ToUpper(fmt.Sprint(v))
	case Verbatim, Decimal:
		return fmt.Sprint(v)
	}
	return "NULL"
}

// Tuples writes rows for VALUES (…), without the outermost parentheses.
func Tuples(d dialect.Dialect, rows []Row) string {
	written := make([]string, len(rows))
	for i, row := range rows {
		values := make([]string, len(row))
		for j, value := range row {
			values[j] = Literal(d, value)
		}
		written[i] = strings.Join(values, ", ")
	}
	return strings.Join(written, "),\n  (")
}
