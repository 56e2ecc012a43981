package executor

import (
	"context"
	"fmt"
	"strings"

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
		liveTypes := map[string]string{}
		for _, field := range live.Fields {
			liveTypes[strings.ToUpper(field.Name)] = field.Type
		}
		for _, column := range table.Columns {
			if liveType, ok := liveTypes[strings.ToUpper(column.Name)]; !ok {
				report("lacks the column %s", column.Name)
			} else if !w.Dialect.Stores(liveType, column.Type) {
				report("has %s as %s, where the model has %s", column.Name, liveType, dialect.DuckDB{}.Type(column.Type))
			}
			delete(liveTypes, strings.ToUpper(column.Name))
		}
		for _, field := range live.Fields {
			if _, extra := liveTypes[strings.ToUpper(field.Name)]; extra {
				report("has a column %s that the model lacks, and a load would empty it", field.Name)
			}
		}
	}
	return drift, nil
}
