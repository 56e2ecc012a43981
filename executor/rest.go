package executor

import (
	"context"
	"errors"
	"fmt"

	"starloom/ddl"
)

// UnfinishedClone is the version of a migration entry that stands while a warehouse is being copied to.
const UnfinishedClone = -1

// AtRest fails if a write is under way or was cut short. Otherwise it gives a stamp that any later write changes.
func (w *Warehouse) AtRest(ctx context.Context) (string, error) {
	leases := Verbatim("0")
	if w.Dialect.Capabilities().NeedsLease {
		leases = Verbatim(fmt.Sprintf("(SELECT count(*) FROM %s WHERE expires_at >= %s)", w.TableName(ddl.Lease), w.Dialect.Clock()))
	}
	rows, err := w.Select(ctx, "SELECT %s AS held, (SELECT count(*) FROM %s) AS begun, (SELECT count(*) FROM %s) AS ran, (SELECT count(*) FROM %s) AS migrated",
		leases, ddl.Intents, ddl.Runs, ddl.Migrations)
	if err != nil {
		return "", err
	}
	if rows[0].Int(0)+rows[0].Int(1) > 0 {
		return "", errors.New("a run on target " + w.Project.Target.Name + " is under way or was cut short; let it end, or apply again, and then retry")
	}
	return fmt.Sprint(rows[0]), nil
}
