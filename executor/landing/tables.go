package landing

import (
	"slices"
	"strconv"

	"starloom/executor/debezium"
	"starloom/internal/fault"
)

// AdmitTables refuses a batch of change events that would merge two of the database's tables, unless the source says to.
// It is given the tables of earlier batches, and adds those of this one. It must follow Layouts.
func (b *Batch) AdmitTables(known []string) ([]string, error) {
	tables, hasOwn := debezium.TablesOf(b.source), false
	known = slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !tables.Has(name) })
	var others []string
	for _, file := range b.Due {
		for _, seen := range file.tables {
			if !tables.Has(seen.Table) {
				others = append(others, strconv.Quote(seen.Table))
				continue
			}
			var rival string
			if known, rival = tables.Admit(known, seen.Table); rival != "" {
				return nil, fault.Errorf("%s:%d: this change is to table %q, but source %s also has changes to %q; "+
					"at %s, set `envelope_table` to the one that is meant, or to a list of both if they are to be merged",
					file.Shown, seen.Line, seen.Table, b.source.Name, rival, b.source.Pos)
			}
			hasOwn = true
		}
	}
	if slices.Sort(others); !hasOwn && len(others) > 0 {
		b.warn("no change is to the `envelope_table` of source %s; passed over those to %s", b.source.Name, SomeOf(slices.Compact(others)))
	}
	return known, nil
}
