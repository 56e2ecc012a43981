// Package ledger reads and writes Starloom's own tables, which record what has
// been migrated, loaded, erased and measured. Package ddl defines them.
//
// Besides this package, only a plan's own statements touch them, where an entry
// must commit along with the rows that it describes.
package ledger

import (
	"context"
	"fmt"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Ledgers is one warehouse's ledgers, reached through one connection.
type Ledgers struct {
	at   ddl.Location
	conn engine.Conn
}

// On sends nothing, and does not take charge of the connection.
func On(conn engine.Conn, at ddl.Location) Ledgers { return Ledgers{at, conn} }

// sql fills a statement. A ddl.Table is written as its name, and anything else as a literal.
func (l Ledgers) sql(format string, args ...any) string {
	written := make([]any, len(args))
	for i, arg := range args {
		if table, ok := arg.(ddl.Table); ok {
			written[i] = l.at.TableName(table)
		} else {
			written[i] = engine.Literal(l.at.Dialect, arg)
		}
	}
	return fmt.Sprintf(format, written...)
}

// insert gives the statement that adds rows to a ledger, or none if there are no rows.
func (l Ledgers) insert(ledger ddl.Table, rows ...engine.Row) []string {
	if len(rows) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("INSERT INTO %s VALUES (%s)", l.at.TableName(ledger), engine.Tuples(l.at.Dialect, rows))}
}

// together runs statements in one transaction, if the engine has them.
func (l Ledgers) together(ctx context.Context, statements []string) error {
	if l.at.Dialect.Capabilities().Transactions {
		return engine.Transaction(ctx, l.conn, statements, nil)
	}
	return engine.ExecAll(ctx, l.conn, statements)
}

// read makes a record of each row of a query.
func read[T any](ctx context.Context, l Ledgers, query string, record func(engine.Row) T) (records []T, err error) {
	result, err := l.conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	for _, row := range result.Rows {
		records = append(records, record(row))
	}
	return records, nil
}

// aggregate runs a query that always gives one row.
func (l Ledgers) aggregate(ctx context.Context, query string) (engine.Row, error) {
	result, err := l.conn.Query(ctx, query)
	if err != nil {
		return nil, err
	}
	return result.Rows[0], nil
}

// number runs a query that always gives one whole number. NULL counts as 0.
func (l Ledgers) number(ctx context.Context, query string) (int64, error) {
	row, err := l.aggregate(ctx, query)
	if err != nil {
		return 0, err
	}
	return row.Int(0), nil
}

func firstText(row engine.Row) string { return row.Text(0) }
