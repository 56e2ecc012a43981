package executor

import (
	"context"
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/fault"
)

// Drift lists, by the model's table, how the live tables differ from those given.
func (w *Warehouse) Drift(ctx context.Context, tables []ddl.Table) (map[string][]string, error) {
	drift := map[string][]string{}
	for _, table := range tables {
		owner := table.Owner()
		report := func(format string, args ...any) {
			drift[owner] = append(drift[owner], "the live table "+w.SchemaOf(table)+"."+table.Name+" "+fmt.Sprintf(format, args...))
		}
		live, err := w.Conn.Query(ctx, "SELECT * FROM "+w.TableName(table)+" LIMIT 0")
		if fault.Is(err) {
			report("is missing")
			continue
		} else if err != nil {
			return nil, err
		}
		matches := ddl.MatchColumns(w.Dialect, table.Columns, live.Fields)
		for i, column := range table.Columns {
			if at := slices.IndexFunc(matches, func(m ddl.ColumnMatch) bool { return m.Expected == i }); at < 0 {
				report("lacks the column %s", column.Name)
			} else if !matches[at].SameType {
				report("has %s as %s, where the model has %s", column.Name, live.Fields[at].Type, dialect.DuckDB{}.Type(column.Type))
			}
		}
		for i, match := range matches {
			if match.Expected < 0 {
				report("has a column %s that the model lacks, and a load would empty it", live.Fields[i].Name)
			}
		}
	}
	return drift, nil
}
