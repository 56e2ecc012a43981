package ledger

import (
	"context"
	"slices"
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
	// BadRows counts its rows in quarantine.
	BadRows int64
}

// LogicInUse lists, once each, the logics that computed any table's loaded deliveries.
func (l Ledgers) LogicInUse(ctx context.Context) ([]TableLogic, error) {
	return read(ctx, l, l.sql("SELECT DISTINCT table_name, logic FROM %s WHERE NOT skipped ORDER BY 1, 2", ddl.Deliveries),
		func(row engine.Row) TableLogic { return TableLogic{row.Text(0), row.Text(1)} })
}

// LogicOfDeliveries lists a table's loaded deliveries, oldest first.
func (l Ledgers) LogicOfDeliveries(ctx context.Context, table string) ([]DeliveryLogic, error) {
	return read(ctx, l, l.sql(`SELECT d.delivery, d.loaded_at, d.logic, q.bad_rows
FROM %[1]s AS d
LEFT JOIN (SELECT delivery, count(*) AS bad_rows FROM %[2]s WHERE table_name = %[3]s GROUP BY delivery) AS q ON q.delivery = d.delivery
WHERE d.table_name = %[3]s AND NOT d.skipped
ORDER BY 1`, ddl.Deliveries, ddl.Quarantine, table),
		func(row engine.Row) DeliveryLogic {
			return DeliveryLogic{row.Int(0), row.Time(1), row.Text(2), row.Int(3)}
		})
}

// ReplaceLogic spells the logic of some deliveries in another way.
func (l Ledgers) ReplaceLogic(ctx context.Context, old TableLogic, logic string) error {
	return l.conn.Exec(ctx, l.sql("UPDATE %s SET logic = %s WHERE table_name = %s AND NOT skipped AND coalesce(logic, '') = %s", ddl.Deliveries, logic, old.Table, old.Logic))
}

// SetLogic records some of a table's deliveries as computed by one logic.
func (l Ledgers) SetLogic(ctx context.Context, t TableLogic, deliveries []int64) error {
	const longestList = 10_000
	var statements []string
	for chunk := range slices.Chunk(deliveries, longestList) {
		numbers := make(engine.Row, len(chunk))
		for i, number := range chunk {
			numbers[i] = number
		}
		statements = append(statements, l.sql("UPDATE %s SET logic = %s WHERE table_name = %s AND delivery IN (%s)",
			ddl.Deliveries, t.Logic, t.Table, engine.Verbatim(engine.Tuples(l.at.Dialect, []engine.Row{numbers}))))
	}
	return l.together(ctx, statements)
}
