package databricks

import (
	"context"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/inspect"
	"starloom/internal/dialect"
)

// Masked reads Unity Catalog's lists of masks and filters. Their column for the schema goes by two names, so it is found in the result.
func (d Driver) Masked(ctx context.Context, conn engine.Conn, requests []engine.TableRequest) (masked []string, err error) {
	for _, view := range []string{"column_masks", "row_filters"} {
		listed, err := conn.Query(ctx, "SELECT * FROM "+d.Dialect().Quote(requests[0].Catalog)+".information_schema."+view)
		if err != nil {
			return nil, err
		}
		column := func(names ...string) int {
			return slices.IndexFunc(listed.Fields, func(f dialect.Field) bool { return slices.Contains(names, strings.ToLower(f.Name)) })
		}
		schema, table := column("table_schema", "schema_name"), column("table_name")
		for _, row := range listed.Rows {
			if schema >= 0 && table >= 0 && inspect.Requested(requests, row.Text(schema), row.Text(table)) {
				masked = append(masked, row.Text(table))
			}
		}
	}
	return masked, nil
}
