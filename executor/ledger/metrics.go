package ledger

import (
	"context"
	"maps"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/spec"
)

// TableFigures is what one table measured in a run.
type TableFigures struct {
	Table   string
	Figures spec.Figures
}

// RunFigures is what one run measured in a table.
type RunFigures struct {
	Run     int64
	Clock   time.Time
	Figures spec.Figures
}

// insertFigures leaves out zeros, except that `rows` is always kept to show that the run covered the table.
func (l Ledgers) insertFigures(run int64, tables []TableFigures) []string {
	var rows []engine.Row
	for _, t := range tables {
		for _, name := range slices.Sorted(maps.Keys(t.Figures)) {
			if t.Figures[name] != 0 || name == "rows" {
				rows = append(rows, engine.Row{run, t.Table, name, t.Figures[name]})
			}
		}
	}
	return l.insert(ddl.Metrics, rows...)
}

// RecentFigures gives, by table, the figures of the latest runs that covered it, oldest first.
func (l Ledgers) RecentFigures(ctx context.Context, count int) (map[string][]RunFigures, error) {
	result, err := l.conn.Query(ctx, l.sql(`SELECT m.table_name, m.run, r.clock, m.figure, m.amount
FROM (SELECT table_name, run, figure, amount, dense_rank() OVER (PARTITION BY table_name ORDER BY run DESC) AS age FROM %s) AS m
JOIN %s AS r ON r.run = m.run WHERE m.age <= %s ORDER BY m.run`, ddl.Metrics, ddl.Runs, count))
	byTable := map[string][]RunFigures{}
	for _, row := range result.Rows {
		table, run := row.Text(0), row.Int(1)
		runs := byTable[table]
		if len(runs) == 0 || runs[len(runs)-1].Run != run {
			runs = append(runs, RunFigures{run, row.Time(2), spec.NoFigures()})
		}
		runs[len(runs)-1].Figures[row.Text(3)] = row.Float(4)
		byTable[table] = runs
	}
	return byTable, err
}
