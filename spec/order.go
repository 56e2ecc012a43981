package spec

import (
	"slices"
	"strings"
)

// orderTables sorts the tables by what they look up and what their sources read.
func (r *resolver) orderTables() {
	p := r.project
	var tables []*Table
	upstream := map[*Table][]*Table{}
	for _, d := range p.Dimensions {
		tables = append(tables, &d.Table)
		for _, l := range d.Outriggers {
			upstream[&d.Table] = append(upstream[&d.Table], &l.Dimension.Table)
		}
	}
	for _, f := range p.Facts {
		tables = append(tables, &f.Table)
		for _, l := range f.Lookups {
			upstream[&f.Table] = append(upstream[&f.Table], &l.Dimension.Table)
		}
	}
	for _, source := range p.Sources {
		r.resolveReads(source, tables)
	}
	for _, table := range tables {
		if source := table.Source; source != nil && source.Computed != nil {
			source.Reads = append(slices.DeleteFunc(source.Reads, func(t *Table) bool { return slices.Contains(source.Computed.Follows, t) }), source.Computed.Follows...)
		}
		upstream[table] = append(upstream[table], table.Reads()...)
		for _, read := range table.Reads() {
			read.Dependants = append(read.Dependants, table)
		}
	}
	p.Order = inOrder(tables, func(t *Table) []*Table { return upstream[t] }, func(cycle []*Table) {
		names := make([]string, len(cycle))
		for i, table := range cycle {
			names[i] = table.Name
		}
		r.problems.Add(cycle[0].Pos, CodeCycle, "feed one of them from outside the model; if a source means another table of the same name, write its schema",
			"tables depend on each other: %s", strings.Join(names, " → "))
	})
}

// inOrder lists items after what they depend on. A cycle is reported with its
// first item repeated at the end.
func inOrder[T comparable](items []T, dependencies func(T) []T, onCycle func([]T)) []T {
	var ordered, path []T
	done := map[T]bool{}
	var visit func(T)
	visit = func(item T) {
		if start := slices.Index(path, item); start >= 0 {
			onCycle(append(slices.Clone(path[start:]), item))
			return
		}
		if done[item] {
			return
		}
		path = append(path, item)
		for _, dependency := range dependencies(item) {
			visit(dependency)
		}
		path = path[:len(path)-1]
		done[item] = true
		ordered = append(ordered, item)
	}
	for _, item := range items {
		visit(item)
	}
	return ordered
}

// Upstream lists the model's tables that a table's source reads, at any remove.
func (t *Table) Upstream() (tables []*Table) {
	if t.Source == nil {
		return nil
	}
	for _, read := range t.Source.Reads {
		for _, other := range append(read.Upstream(), read) {
			if !slices.Contains(tables, other) {
				tables = append(tables, other)
			}
		}
	}
	return tables
}
