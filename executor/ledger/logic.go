package ledger

import (
	"context"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// TableLogic is a table's name, with a digest of its logic as spec.Table.Logic gives it.
type TableLogic struct{ Table, Logic string }

// DeliveryLogic is the logic that computed the rows of one loaded delivery.
type DeliveryLogic struct {
	Number   int64
	LoadedAt time.Time
	Logic    string
}

// LogicInUse lists, once each, the logics that computed any table's loaded deliveries.
func (l Ledgers) LogicInUse(ctx context.Context) ([]TableLogic, error) {
	return read(ctx, l, l.sql("SELECT DISTINCT table_name, logic FROM %s WHERE NOT skipped ORDER BY 1, 2", ddl.Deliveries),
		func(row engine.Row) TableLogic { return TableLogic{row.Text(0), row.Text(1)} })
}

// LogicOfDeliveries lists a table's loaded deliveries, oldest first.
func (l Ledgers) LogicOfDeliveries(ctx context.Context, table string) ([]DeliveryLogic, error) {
	return read(ctx, l, l.sql("SELECT delivery, loaded_at, logic FROM %s WHERE table_name = %s AND NOT skipped ORDER BY loaded_at", ddl.Deliveries, table),
		func(row engine.Row) DeliveryLogic { return DeliveryLogic{row.Int(0), row.Time(1), row.Text(2)} })
}

// SetLogic records all of a table's deliveries as computed by one logic.
func (l Ledgers) SetLogic(ctx context.Context, t TableLogic) error {
	return l.conn.Exec(ctx, l.sql("UPDATE %s SET logic = %s WHERE table_name = %s", ddl.Deliveries, t.Logic, t.Table))
}
