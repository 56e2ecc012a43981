package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/executor/engine"
)

// refuseMasks stops a writer that may not see the stored rows as they are. Repairs and rebuilds
// read rows and write them back, so they would store a mask in place of a value, or lose a hidden row.
func (w *Warehouse) refuseMasks(ctx context.Context) error {
	if w.Project.Target.SeesUnmasked {
		return nil
	}
	names := map[string][]string{}
	for _, table := range append(ddl.Tables(w.Project), ddl.Quarantine) {
		names[w.SchemaOf(table)] = append(names[w.SchemaOf(table)], strings.ToLower(table.Name), strings.ToLower(table.RenamedFrom))
	}
	var requests []engine.TableRequest
	for schema, own := range names {
		requests = append(requests, engine.TableRequest{
			Catalog: w.Catalog, Schema: schema, Wanted: func(name string) bool { return slices.Contains(own, strings.ToLower(name)) },
		})
	}
	advice := "set `sees_unmasked: true` on target " + w.Project.Target.Name
	masked, err := w.CatalogReader.Masked(ctx, w.Conn, requests)
	if err != nil {
		return fmt.Errorf("looking for masks and row filters: %s; if Starloom's role sees every row and value as stored, %s", err.Error(), advice)
	}
	if slices.Sort(masked); len(masked) > 0 {
		return fmt.Errorf("a mask or row filter is on %s, and a run would store what it shows; exempt Starloom's role from it, and then %s",
			strings.Join(slices.Compact(masked), ", "), advice)
	}
	return nil
}
