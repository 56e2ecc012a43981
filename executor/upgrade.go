package executor

import (
	"context"
	"fmt"
	"strings"

	"starloom/ddl"
)

// upgrade brings format 1 ledgers to format 2. Every statement can be repeated, and the last records that all have run.
func (w *Warehouse) upgrade(ctx context.Context) error {
	statements := w.Upgrade()
	var known []string
	for _, table := range w.Project.Order {
		if table.Source != nil {
			known = append(known, w.sql("WHEN %s THEN %s", table.Name, table.Logic()))
		}
	}
	if len(known) > 0 {
		// Format 1 does not say what computed a row, so today's model is taken for it.
		statements = append(statements, fmt.Sprintf("UPDATE %s SET logic = CASE table_name %s END", w.TableName(ddl.Deliveries), strings.Join(known, " ")))
	}
	// Nor does it say which deliveries share grains, so any two may: each overlaps a delivery 0, which is out.
	statements = append(statements,
		w.sql("INSERT INTO %s SELECT table_name, delivery, 0 FROM %s WHERE NOT skipped", ddl.Overlaps, ddl.Deliveries),
		w.sql("UPDATE %s SET version = %s", ddl.Format, ddl.FormatVersion))
	if err := w.Restructure(ctx, statements); err != nil {
		return fmt.Errorf("upgrading Starloom's own tables: %s", err.Error())
	}
	w.Format = ddl.FormatVersion
	return nil
}
