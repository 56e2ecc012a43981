package redo

import (
	"context"
	"fmt"
	"strings"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/internal/display"
	"starloom/internal/fault"
	"starloom/planner/plan"
	"starloom/spec"
)

// A table that now reads files may once have read a query, as when it has moved to `joins`. Those
// readings cannot be made again. A reload takes them out instead, if the files have all that they spoke of.

func isReading(d plan.Delivery) bool { return d.Fingerprint == "" }

// refuseUnreplaced gives an error if some key, or the start of its history, is known only from such readings.
func (h *history) refuseUnreplaced(ctx context.Context, readings []plan.Delivery) error {
	holders, time := ddl.Holders(h.w.Project, h.table), "0"
	if f := h.w.Project.FactOf(h.table); f != nil {
		holders = append(holders, ddl.Outranked(f))
	} else {
		d := h.w.Project.DimensionOf(h.table)
		if holders = []ddl.Table{ddl.Log(d)}; d.Snapshots {
			time = "_snapshot_at"
		} else if d.EffectiveAt != nil || d.HasClockHistory() {
			time = "_effective_at"
		}
	}
	key := dialect.List(h.w.Dialect, spec.Names(h.table.Key))
	var rows, listed []string
	for _, holder := range holders {
		rows = append(rows, fmt.Sprintf("SELECT %s, %s AS _at, _delivery FROM %s", key, time, h.w.TableName(holder)))
	}
	for _, d := range readings {
		listed = append(listed, fmt.Sprint(d.Number))
	}
	counted, err := h.w.Conn.Query(ctx, fmt.Sprintf(`SELECT count(*) FROM (
  SELECT %[1]s FROM (%[2]s) AS logged GROUP BY %[1]s
  HAVING NOT coalesce(min(CASE WHEN _delivery NOT IN (%[3]s) THEN _at END) = min(_at), FALSE)
) AS unreplaced`, key, strings.Join(rows, " UNION ALL "), strings.Join(listed, ", ")))
	if err != nil || counted.Rows[0].Int(0) == 0 {
		return err
	}
	return fault.Errorf("%s: its earlier source gave rows for %s that the loaded files lack; load those with a plain `starloom apply` first, or keep the rows with `--keep-old-rows`",
		h.table.Name, display.Count(counted.Rows[0].Int(0), "key"))
}
