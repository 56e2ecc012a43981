package spec

import (
	"maps"
	"slices"
)

func (r *resolver) resolveAreas(documents []*node) {
	p := r.project
	for _, n := range r.businessSection(documents, "subject_areas") {
		area := &Area{Name: n.name(), Description: n.get("description").text()}
		area.Tables = matching(r, n.get("tables"), "table", p.Order, func(t *Table) string { return t.Name })
		area.Entities = matching(r, n.get("entities"), "entity", p.Entities, func(e *Entity) string { return e.Name })
		for _, e := range area.Entities {
			if e.Loaded != nil && !slices.Contains(area.Tables, &e.Loaded.Table) {
				area.Tables = append(area.Tables, &e.Loaded.Table)
			}
		}
		p.Areas = append(p.Areas, area)
	}
}

// matching finds the items that a list of names and globs stands for.
func matching[T any](r *resolver, globs *node, what string, items []T, name func(T) string) []T {
	for _, glob := range globs.items() {
		if !slices.ContainsFunc(items, func(item T) bool { return matchesAny([]string{glob.value}, name(item)) }) {
			r.reportUnknown(glob, what, mapped(items, name))
		}
	}
	wanted := globs.texts()
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !matchesAny(wanted, name(item)) })
}

// Area finds a subject area, however its name is spaced or capitalised.
func (p *Project) Area(name string) *Area {
	return find(p.Areas, func(a *Area) bool { return SnakeCase(a.Name) == SnakeCase(name) })
}

// resolveGrants reads, for each role, names and globs of tables, and subject areas.
func (r *resolver) resolveGrants(documents []*node) {
	p, granted := r.project, map[string][]string{}
	var grantable []string
	for _, d := range p.Dimensions {
		if d.External == nil {
			grantable = append(grantable, d.Name)
		}
	}
	for _, f := range p.Facts {
		if f.InStar() {
			grantable = append(grantable, f.Name)
		}
	}
	tablesOf := func(entities []*Entity) []string {
		return mapped(slices.DeleteFunc(slices.Clone(entities), func(e *Entity) bool { return !e.IsTable }), func(e *Entity) string { return e.Physical })
	}
	grantable = append(grantable, tablesOf(p.Entities)...)
	for _, document := range documents {
		for _, role := range document.get("grants").entries() {
			for _, item := range role.items() {
				// Areas are found by their names without symbols, so a glob such as `sales_*` would wrongly find the area Sales.
				if area := p.Area(item.value); area != nil && !IsGlob(item.value) && !slices.Contains(grantable, item.value) {
					granted[role.name()] = slices.Concat(granted[role.name()], mapped(area.Tables, func(t *Table) string { return t.Name }), tablesOf(area.Entities))
				} else {
					granted[role.name()] = append(granted[role.name()], matching(r, item, "table or subject area", grantable, func(name string) string { return name })...)
				}
			}
		}
	}
	for _, role := range slices.Sorted(maps.Keys(granted)) {
		p.Grants = append(p.Grants, Grant{role, slices.DeleteFunc(slices.Clone(grantable), func(name string) bool { return !slices.Contains(granted[role], name) })})
	}
}
