package ledger

import (
	"context"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/internal/fault"
)

// WholeFile is the statement number of the entry that marks a migration as finished.
const WholeFile = 0

// Applied is a statement of a migration file that has run.
type Applied struct {
	Version int
	File    string
	// Statement counts from 1, or is WholeFile.
	Statement int
	Checksum  string
	At        time.Time
}

// Migrations lists what has been applied, in order: one entry for a finished
// file, and one for each statement of any other. It refuses an unfinished clone.
func (l Ledgers) Migrations(ctx context.Context) ([]Applied, error) {
	applied, err := read(ctx, l, l.sql(`SELECT version, file, statement, checksum, applied_at FROM (
  SELECT *, min(statement) OVER (PARTITION BY version) AS _first FROM %s
) AS entries
WHERE statement = 0 OR _first > 0 ORDER BY version, statement`, ddl.Migrations),
		func(row engine.Row) Applied {
			return Applied{int(row.Int(0)), row.Text(1), int(row.Int(2)), row.Text(3), row.Time(4)}
		})
	if slices.ContainsFunc(applied, func(a Applied) bool { return a.Version == unfinishedClone }) {
		return nil, fault.Errorf("this warehouse is a clone that was cut short; run `starloom clone` again")
	}
	return applied, err
}

// RecordAppliedSQL gives the SQL that records entries, so that it can commit along with the statements themselves.
func (l Ledgers) RecordAppliedSQL(entries ...Applied) []string {
	rows := make([]engine.Row, len(entries))
	for i, e := range entries {
		rows[i] = engine.Row{e.Version, e.File, e.Statement, e.Checksum, e.At}
	}
	return l.insert(ddl.Migrations, rows...)
}
