package ledger

import (
	"context"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
)

// Alert is a warning or an error that a run raised. Table is empty if it belongs to none.
type Alert struct {
	Run      int64
	Table    string
	Severity string
	Message  string
}

// insertAlerts leaves out an alert that a step already wrote along with its rows.
func (l Ledgers) insertAlerts(alerts []Alert, raisedAt time.Time, isUnsent bool) []string {
	statements := make([]string, len(alerts))
	for i, a := range alerts {
		statements[i] = l.sql(`INSERT INTO %[1]s SELECT %[2]s, %[3]s, %[4]s, %[5]s, %[6]s, %[7]s
WHERE NOT EXISTS (SELECT 1 FROM %[1]s WHERE run = %[2]s AND table_name = %[3]s AND message = %[5]s)`,
			ddl.Alerts, a.Run, a.Table, a.Severity, a.Message, raisedAt, isUnsent)
	}
	return statements
}

// UnsentAlerts lists the alerts that the webhook has yet to take, oldest first.
func (l Ledgers) UnsentAlerts(ctx context.Context) ([]Alert, error) {
	return read(ctx, l, l.sql("SELECT run, table_name, severity, message FROM %s WHERE unsent ORDER BY run, table_name, message", ddl.Alerts),
		func(row engine.Row) Alert { return Alert{row.Int(0), row.Text(1), row.Text(2), row.Text(3)} })
}

// MarkSent records that the webhook has taken some alerts.
func (l Ledgers) MarkSent(ctx context.Context, alerts []Alert) error {
	statements := make([]string, len(alerts))
	for i, a := range alerts {
		statements[i] = l.sql("UPDATE %s SET unsent = FALSE WHERE run = %s AND table_name = %s AND message = %s", ddl.Alerts, a.Run, a.Table, a.Message)
	}
	return l.together(ctx, statements)
}

// CountUnsentAlerts counts what UnsentAlerts lists.
func (l Ledgers) CountUnsentAlerts(ctx context.Context) (int64, error) {
	return l.number(ctx, l.sql("SELECT count(*) FROM %s WHERE unsent", ddl.Alerts))
}
