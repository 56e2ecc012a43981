package planner

import (
	"fmt"
	"path"
	"slices"
	"strings"

	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Nothing is a pattern that selects no table, where no pattern at all would select every one.
const Nothing = "\x00"

// Select finds the tables that patterns name. A pattern is a name, a glob or a subject area;
// +name adds all that it depends on, and name+ all that depends on it.
func Select(p *spec.Project, patterns []string) (map[*spec.Table]bool, error) {
	upstream, downstream := map[*spec.Table][]*spec.Table{}, map[*spec.Table][]*spec.Table{}
	depend := func(table, on *spec.Table) {
		upstream[table], downstream[on] = append(upstream[table], on), append(downstream[on], table)
	}
	for _, d := range p.Dimensions {
		for _, l := range d.Readers() {
			depend(l.Holder(), &l.Dimension.Table)
		}
	}
	for _, table := range p.Order {
		for _, read := range table.Reads() {
			depend(table, read)
		}
	}
	// A kept table is part of the source of those that follow it.
	kept := map[*spec.Table][]*spec.Table{}
	for _, f := range p.Facts {
		for _, follower := range sql.Choose(f.Kind == spec.Kept, downstream[&f.Table], nil) {
			kept[follower] = append(kept[follower], &f.Table)
		}
	}
	selected := map[*spec.Table]bool{}
	for _, pattern := range patterns {
		name, matched := strings.Trim(pattern, "+"), pattern == Nothing
		area := p.Area(name)
		isArea := area != nil && !spec.IsGlob(name) && !slices.ContainsFunc(p.Order, func(t *spec.Table) bool { return t.Name == name })
		for _, table := range p.Order {
			if ok, _ := path.Match(strings.ToLower(name), strings.ToLower(table.Name)); ok || isArea && slices.Contains(area.Tables, table) {
				matched = true
				reach(table, sql.Choose(strings.HasPrefix(pattern, "+"), upstream, kept), map[*spec.Table]bool{}, selected)
				reach(table, sql.Choose(strings.HasSuffix(pattern, "+"), downstream, nil), map[*spec.Table]bool{}, selected)
			}
		}
		if !matched {
			return nil, fmt.Errorf("--select %s matches no table; %s", pattern, spec.Suggest(name, slices.Concat(
				sql.Each(p.Order, func(t *spec.Table) string { return t.Name }), sql.Each(p.Areas, func(a *spec.Area) string { return a.Name }))))
		}
	}
	return sql.Choose(len(patterns) > 0, selected, nil), nil
}

func reach(table *spec.Table, edges map[*spec.Table][]*spec.Table, seen, selected map[*spec.Table]bool) {
	seen[table], selected[table] = true, true
	for _, next := range edges[table] {
		if !seen[next] {
			reach(next, edges, seen, selected)
		}
	}
}
