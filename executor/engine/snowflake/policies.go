package snowflake

import (
	"context"
	"fmt"
	"strings"

	"starloom/executor/engine"
	"starloom/executor/engine/inspect"
	"starloom/internal/dialect"
)

// Masked asks for each table's policies, which include those that come through a tag. It lists the tables first, as one that is missing is an error.
func (d Driver) Masked(ctx context.Context, conn engine.Conn, requests []engine.TableRequest) (masked []string, err error) {
	sql, catalog := d.Dialect(), requests[0].Catalog
	var schemas, lookups []string
	for _, r := range requests {
		schemas = append(schemas, sql.Text(strings.ToUpper(r.Schema)))
	}
	tables, err := conn.Query(ctx, fmt.Sprintf("SELECT table_schema, table_name FROM %s.information_schema.tables WHERE table_schema IN (%s) AND table_type = 'BASE TABLE'",
		sql.Quote(catalog), strings.Join(schemas, ", ")))
	for _, row := range tables.Rows {
		if inspect.Requested(requests, row.Text(0), row.Text(1)) {
			lookups = append(lookups, fmt.Sprintf(
				"SELECT ref_entity_name FROM TABLE(%s.information_schema.policy_references(ref_entity_name => %s, ref_entity_domain => 'TABLE'))\n"+
					"WHERE policy_kind IN ('MASKING_POLICY', 'ROW_ACCESS_POLICY')",
				sql.Quote(catalog), sql.Text(dialect.Qualify(sql, catalog, row.Text(0), row.Text(1)))))
		}
	}
	if err != nil || len(lookups) == 0 {
		return nil, err
	}
	found, err := conn.Query(ctx, strings.Join(lookups, "\nUNION ALL\n"))
	for _, row := range found.Rows {
		masked = append(masked, strings.ToLower(row.Text(0)))
	}
	return masked, err
}
