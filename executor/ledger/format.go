package ledger

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/internal/fault"
)

// Format is the version of a warehouse's ledgers. A writer brings it up to
// date, but a command that only reads may meet an older one.
type Format int64

// IsCurrent reports whether the ledgers are as this release writes them.
func (f Format) IsCurrent() bool { return f == ddl.FormatVersion }

// HasLogic reports whether deliveries record the logic that computed their rows.
func (f Format) HasLogic() bool { return f >= 2 }

// HasErasures reports whether there is a ledger of erasures.
func (f Format) HasErasures() bool { return f >= 2 }

// Format gives engine.ErrNoWarehouse if there are no ledgers, and refuses those of a newer release.
func (l Ledgers) Format(ctx context.Context) (Format, error) {
	version, err := l.number(ctx, l.sql("SELECT max(version) FROM %s", ddl.Format))
	switch {
	case fault.Is(err):
		return 0, engine.ErrNoWarehouse
	case version > ddl.FormatVersion:
		return 0, fmt.Errorf("the warehouse has format %d, from a newer Starloom, and this one reads up to %d; upgrade", version, ddl.FormatVersion)
	}
	return Format(version), err
}

// Create makes the ledgers that are missing.
func (l Ledgers) Create(ctx context.Context) error {
	if err := engine.Restructure(ctx, l.at.Dialect, l.conn, l.at.Bootstrap()); err != nil {
		// The cause is not wrapped, which drops its mark as a fault: these statements
		// are the same for every model, so neither the model nor the data is to blame.
		return errors.New("making Starloom's own tables: " + err.Error())
	}
	return nil
}

// Upgrade brings an older format up to date. It can be repeated, and its last statement records that all have run.
func (l Ledgers) Upgrade(ctx context.Context, from Format, today []TableLogic) error {
	statements, err := l.missingStructure(ctx)
	if !from.HasLogic() {
		statements = append(statements, l.fillFormat1(today)...)
	}
	if err == nil {
		err = engine.Restructure(ctx, l.at.Dialect, l.conn, append(statements, l.sql("UPDATE %s SET version = %s", ddl.Format, ddl.FormatVersion)))
	}
	if err != nil {
		return errors.New("upgrading Starloom's own tables: " + err.Error())
	}
	return nil
}

// missingStructure gives the statements that add the ledgers and columns which the warehouse lacks.
func (l Ledgers) missingStructure(ctx context.Context) (statements []string, err error) {
	for _, ledger := range ddl.Ledgers() {
		live, err := l.conn.Query(ctx, l.sql("SELECT * FROM %s WHERE FALSE", ledger))
		if fault.Is(err) {
			statements = append(statements, l.at.CreateLedger(ledger))
			continue
		} else if err != nil {
			return nil, err
		}
		// A format only ever adds columns at the end.
		for _, column := range ledger.Columns[min(len(live.Fields), len(ledger.Columns)):] {
			statements = append(statements, l.at.Dialect.AddColumn(l.at.TableName(ledger), column.Name, column.Type, "")...)
		}
	}
	return statements, nil
}

// fillFormat1 supplies what format 1 did not record. Today's logic is taken for that of its rows.
func (l Ledgers) fillFormat1(today []TableLogic) (statements []string) {
	var cases []string
	for _, t := range today {
		cases = append(cases, l.sql("WHEN %s THEN %s", t.Table, t.Logic))
	}
	if len(cases) > 0 {
		statements = append(statements, l.sql("UPDATE %s SET logic = CASE table_name %s END", ddl.Deliveries, engine.Verbatim(strings.Join(cases, " "))))
	}
	// Any two of its deliveries may have rows for the same thing. Recording
	// that each overlaps delivery 0, which is never loaded, links them all.
	return append(statements, l.sql("INSERT INTO %s SELECT table_name, delivery, 0 FROM %s WHERE NOT skipped", ddl.Overlaps, ddl.Deliveries))
}
