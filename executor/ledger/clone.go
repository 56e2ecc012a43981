package ledger

import (
	"context"

	"starloom/ddl"
	"starloom/executor/engine"
)

// unfinishedClone is the version of the migration entry that stands while a warehouse is being copied to.
const unfinishedClone = -1

// Activity tells whether a warehouse is being written. Two readings differ if a run or a migration came between them.
type Activity struct {
	// IsWriting is set while a writer holds the lease, or a group of writes is unfinished.
	IsWriting bool

	runs, migrations int64
}

// Activity reads it in one statement.
func (l Ledgers) Activity(ctx context.Context) (Activity, error) {
	leases := "0"
	if l.at.Dialect.Capabilities().NeedsLease {
		leases = l.sql("(SELECT count(*) FROM %s WHERE expires_at >= %s)", ddl.Lease, l.clock())
	}
	row, err := l.aggregate(ctx, l.sql("SELECT %s AS held, (SELECT count(*) FROM %s) AS begun, (SELECT count(*) FROM %s) AS ran, (SELECT count(*) FROM %s) AS migrated",
		engine.Verbatim(leases), ddl.Intents, ddl.Runs, ddl.Migrations))
	if err != nil {
		return Activity{}, err
	}
	return Activity{IsWriting: row.Int(0)+row.Int(1) > 0, runs: row.Int(2), migrations: row.Int(3)}, nil
}

// BeginCloneSQL gives the SQL that makes other commands refuse the warehouse until FinishCloneSQL has run.
// It also empties the ledgers that a source of format 1 lacks, and so would not replace.
func (l Ledgers) BeginCloneSQL() []string {
	return []string{
		l.sql("INSERT INTO %s (version, statement) VALUES (%s, 0)", ddl.Migrations, unfinishedClone),
		l.sql("DELETE FROM %s WHERE version <> %s", ddl.Migrations, unfinishedClone),
		l.sql("DELETE FROM %s", ddl.Overlaps),
		l.sql("DELETE FROM %s", ddl.Erasures),
		l.sql("DELETE FROM %s", ddl.ErasedRows),
	}
}

// FinishCloneSQL gives the SQL to run once every table but the ledger of migrations has been copied.
// The source's unsent alerts are left for the source to send.
func (l Ledgers) FinishCloneSQL(source ddl.Location) []string {
	return []string{
		l.sql("UPDATE %s SET unsent = FALSE WHERE unsent", ddl.Alerts),
		l.sql("INSERT INTO %s SELECT * FROM %s", ddl.Migrations, engine.Verbatim(source.TableName(ddl.Migrations))),
		l.sql("DELETE FROM %s WHERE version = %s", ddl.Migrations, unfinishedClone),
	}
}
