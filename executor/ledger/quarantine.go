package ledger

import (
	"context"

	"starloom/ddl"
)

// QuarantinedRows counts, by table, the bad rows that were set aside.
func (l Ledgers) QuarantinedRows(ctx context.Context) (map[string]int64, error) {
	result, err := l.conn.Query(ctx, l.sql("SELECT table_name, count(*) FROM %s GROUP BY table_name", ddl.Quarantine))
	counts := map[string]int64{}
	for _, row := range result.Rows {
		counts[row.Text(0)] = row.Int(1)
	}
	return counts, err
}

// QuarantinedRowsSQL gives a query of one table's bad rows, for a caller that has the engine take
// them apart. Its columns are `reason`, and `content`, which holds the row as a JSON object.
func (l Ledgers) QuarantinedRowsSQL(table string) string {
	return l.sql("SELECT reason, content FROM %s WHERE table_name = %s", ddl.Quarantine, table)
}
