package ledger

import (
	"context"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// ErasedDimension is a dimension that has erased members.
type ErasedDimension struct {
	Name string
	// IsUnfinished is set while some member's stored values have yet to be blanked.
	IsUnfinished bool
}

// ErasedDimensions lists them in no order.
func (l Ledgers) ErasedDimensions(ctx context.Context) ([]ErasedDimension, error) {
	return read(ctx, l, l.sql("SELECT table_name, count(CASE WHEN NOT finished THEN 1 END) FROM %s GROUP BY table_name", ddl.Erasures),
		func(row engine.Row) ErasedDimension { return ErasedDimension{row.Text(0), row.Int(1) > 0} })
}

// RequestErasure enters a member as unfinished, which makes the next run blank it.
// The member is an expression, as the engine must spell its key just as it does in a load.
func (l Ledgers) RequestErasure(ctx context.Context, dimension string, member engine.Verbatim, now time.Time) error {
	return l.conn.Exec(ctx, l.sql("INSERT INTO %s SELECT %s, %s, %s, FALSE", ddl.Erasures, dimension, member, now))
}
