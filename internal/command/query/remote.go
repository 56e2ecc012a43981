package query

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/internal/dialect"
	"starloom/internal/sqltext"
)

// viewOtherSchemas makes a temporary view of each table in another schema that the query names.
// That does the work of a search path, on an engine that has none.
func viewOtherSchemas(ctx context.Context, w *executor.Warehouse, sql string) error {
	err := w.Conn.Exec(ctx, w.Dialect.Use(w.Catalog, w.Schema))
	references, tables := sqltext.References(sql), append(ddl.Tables(w.Project), ddl.Ledgers()...)
	for i, table := range tables {
		isNamed := slices.ContainsFunc(references, func(r sqltext.Reference) bool { return len(r.Qualifiers) == 0 && strings.EqualFold(r.Name, table.Name) })
		isShadowed := slices.ContainsFunc(tables[:i], func(t ddl.Table) bool { return strings.EqualFold(t.Name, table.Name) })
		if err == nil && isNamed && !isShadowed && w.SchemaOf(table) != w.Schema {
			err = w.Conn.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP VIEW %s AS SELECT * FROM %s", w.Dialect.Quote(table.Name), w.TableName(table)))
		}
	}
	return err
}

// asText spells values as DuckDB does, for an engine that cannot turn a query's columns into text itself.
func asText(row engine.Row, fields []dialect.Field) engine.Row {
	for i, value := range row {
		switch v := value.(type) {
		case nil:
		case time.Time:
			if row[i] = v.Format(time.DateTime + ".999999"); fields[i].Type == "DATE" {
				row[i] = v.Format(time.DateOnly)
			}
		case float64:
			row[i] = strconv.FormatFloat(v, 'f', -1, 64)
		default:
			row[i] = row.Text(i)
		}
	}
	return row
}
