package catalog

import (
	"context"

	"starloom/executor/databases"
)

// ReadDatabase describes the tables of an operational database, in some schemas or in the connection's own.
// A table in the latter has no Schema.
func ReadDatabase(ctx context.Context, snapshot *databases.Snapshot, schemas []string) (tables []*Table, err error) {
	described, err := snapshot.Tables(ctx, schemas)
	for _, live := range described {
		tables = append(tables, tableOf(&live.Table, live.Schema, false))
	}
	return tables, err
}
