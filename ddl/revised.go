package ddl

import "starloom/spec"

// Revised lists the grains that were rewritten, removed or stored under an old delivery number,
// until every table that is computed from the fact has passed them.
func Revised(f *spec.Fact) Table {
	table := sideTable(f.Name, KindRevised, "Revised rows that some table computed from this one has yet to pass",
		sideColumns(f.Key), []Column{{Name: "_change", Type: bigint}})
	table.Derived = true
	return table
}
