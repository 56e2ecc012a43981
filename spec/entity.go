package spec

import (
	"cmp"
	"slices"
	"strings"
)

// resolveEntities reads the conceptual and logical levels.
func (r *resolver) resolveEntities(documents []*node) {
	p, nodes := r.project, map[*Entity]*node{}
	for _, n := range r.businessSection(documents, "entities") {
		e := r.resolveEntity(n)
		p.Entities, nodes[e], r.entities[SnakeCase(e.Name)] = append(p.Entities, e), n, e
	}
	through := r.resolveRelationships(documents)
	// An identifying parent's key becomes part of its child's key, so parents are resolved first.
	parents := map[*Entity][]*Entity{}
	for _, rel := range p.Relationships {
		if rel.Identifying {
			parents[rel.Child] = append(parents[rel.Child], rel.Parent)
		}
	}
	for _, e := range inOrder(p.Entities, func(e *Entity) []*Entity { return parents[e] }, func(cycle []*Entity) {
		r.problems.Add(cycle[0].Pos, CodeCycle, "make one of the relationships non-identifying", "entities identify each other: %s",
			strings.Join(mapped(cycle, func(e *Entity) string { return e.Name }), " → "))
	}) {
		r.resolveKey(e, nodes[e])
	}
	for _, rel := range p.Relationships {
		if rel.ManyToMany {
			r.checkAssociation(rel, through[rel])
		} else if !rel.Identifying {
			r.migrateKey(rel)
		}
	}
	for _, e := range p.Entities {
		r.finishEntity(e, nodes[e])
	}
}

// businessSection gathers a section whose entries have business names, which may hold any character.
func (r *resolver) businessSection(documents []*node, key string) (entries []*node) {
	taken := map[string]Pos{}
	for _, document := range documents {
		for _, n := range document.get(key).entries() {
			if r.claimBusinessName(taken, n) {
				entries = append(entries, n)
			}
		}
	}
	slices.SortFunc(entries, func(a, b *node) int { return cmp.Compare(a.name(), b.name()) })
	return entries
}

func (r *resolver) claimBusinessName(taken map[string]Pos, n *node) bool {
	words := SnakeCase(n.name())
	first, isTaken := taken[words]
	switch {
	case words == "":
		r.problems.Add(n.namePos(), CodeName, "use at least one letter or digit", "%q cannot be a name", n.name())
	case isTaken:
		r.problems.Add(n.namePos(), CodeDuplicate, "rename one of them", "the name %q is already used at %s", n.name(), first)
	default:
		taken[words] = n.namePos()
		return true
	}
	return false
}

func (r *resolver) resolveEntity(n *node) *Entity {
	e := &Entity{
		Name: n.name(), Physical: r.standards.physicalName(n, n.name()), Pos: n.namePos(), Description: n.get("description").text(),
		Tags: r.resolveTags(n), Schema: n.get("schema").text(), RenamedFrom: n.get("renamed_from").text(),
		IsTable: n.get("table").isTrue() || !n.has("table") && (n.has("schema") || n.has("source")),
	}
	if !n.has("source") {
		r.forbid(n, "to an entity without a `source`", "sequence")
	} else if !e.IsTable {
		r.forbid(n, "beside `table: false`", "source")
	}
	taken := map[string]Pos{}
	for _, written := range n.get("attributes").entries() {
		if r.claimBusinessName(taken, written) {
			e.Attributes = append(e.Attributes, r.resolveAttribute(written.settings(written.name(), written.namePos())))
		}
	}
	return e
}

func (r *resolver) resolveAttribute(n *node) *Attribute {
	a := &Attribute{
		Name: n.name(), Physical: r.standards.physicalName(n, n.name()), Pos: n.pos, Description: n.get("description").text(),
		Required: n.get("required").isTrue(), Tags: r.resolveTags(n), RenamedFrom: n.get("renamed_from").text(), node: n,
	}
	var domain *Domain
	if a.Type, domain = r.resolveType(n); domain != nil {
		a.Domain, a.Description, a.Tags = domain.Name, cmp.Or(a.Description, domain.Description), withTags(a.Tags, domain.Tags)
	}
	return a
}

// attribute finds one by its business name, in any letter case.
func (e *Entity) attribute(name string) *Attribute {
	words := SnakeCase(name)
	return find(e.Attributes, func(a *Attribute) bool { return SnakeCase(a.Name) == words })
}

// resolveKey puts the keys of identifying parents before the entity's own.
func (r *resolver) resolveKey(e *Entity, n *node) {
	add := func(a *Attribute) {
		if a.Required = true; !slices.Contains(e.Key, a) {
			e.Key = append(e.Key, a)
		}
	}
	for _, rel := range r.project.Relationships {
		if rel.Child == e && rel.Identifying {
			r.migrateKey(rel)
			for _, a := range rel.Keys {
				add(a)
			}
		}
	}
	for _, name := range n.get("key").items() {
		if a := e.attribute(name.value); a != nil {
			add(a)
		} else {
			r.problems.Add(name.pos, CodeReference, Suggest(name.value, mapped(e.Attributes, func(a *Attribute) string { return a.Name }))+
				"; a parent's key joins it with `identifying: true`", "%s has no attribute %q", e.Name, name.value)
		}
	}
}

func (r *resolver) finishEntity(e *Entity, n *node) {
	e.Attributes = slices.Concat(e.Key, slices.DeleteFunc(e.Attributes, func(a *Attribute) bool { return slices.Contains(e.Key, a) }))
	if !e.IsTable {
		return
	}
	if len(e.Attributes) == 0 || len(e.Key) == 0 && n.has("source") {
		r.problems.Add(e.Pos, CodeMissingKey, "add `attributes:` and a `key:`", "%s is to be a table, but has no key", e.Name)
		return
	}
	if n.has("source") {
		r.loadedEntities[e] = e.asFact(n)
		return
	}
	r.claimName(r.tableNames, e.Physical, e.Pos)
	r.checkTableName(e.Physical, e.Pos)
	taken := map[string]Pos{}
	for _, a := range e.Attributes {
		r.claimName(taken, a.Physical, a.Pos)
		r.forbid(a.node, "to an entity without a `source`", "from", "sql", "check", "backfill")
		if !declaresType(a.node) {
			r.problems.Add(a.Pos, CodeMissingKey, "add `type:` or `domain:`", "%s is to be a table, but %q has no type", e.Name, a.Name)
		}
	}
}

// asColumn describes an attribute as a column of a source or table.
func (a *Attribute) asColumn() *node {
	return mapNode(a.Pos, a.Physical).take(a.node, "type", "domain").setText("description", a.Description).set("tags", listNode(a.Pos, a.Tags...))
}

// asFact describes the entity's table as a fact without lookups, which is loaded the same way.
func (e *Entity) asFact(n *node) *node {
	columns := mapNode(e.Pos, "columns")
	for _, a := range e.Attributes {
		column := a.asColumn().take(a.node, "from", "sql", "check", "renamed_from", "backfill")
		if a.Required {
			column.setText("required", "true")
		}
		columns.set(a.Physical, column)
	}
	fact := mapNode(e.Pos, e.Physical).take(n, "source", "schema", "description", "tags", "renamed_from", "sequence")
	if ranks := n.get("sequence"); ranks != nil {
		fact.set("sequence", listNode(ranks.pos, mapped(ranks.texts(), func(name string) string {
			if a := e.attribute(name); a != nil && name != PathColumn {
				return a.Physical
			}
			return name
		})...))
	}
	return fact.setText("kind", string(EntityTable)).set("columns", columns).
		set("grain", listNode(e.Pos, mapped(e.Key, func(a *Attribute) string { return a.Physical })...))
}

func (r *resolver) entityNamed(n *node) *Entity {
	e := r.entities[SnakeCase(n.text())]
	if e == nil && n != nil {
		r.reportUnknown(n, "entity", mapped(r.project.Entities, func(e *Entity) string { return e.Name }))
	}
	return e
}

// withEntity gives a source an entity's attributes as columns and, if it names no other place, the entity's table.
func (r *resolver) withEntity(n *node, e *Entity) *node {
	n = n.settings(n.name(), n.namePos())
	isElsewhere := n.has("path") || n.has("table") || n.has("query") || n.has("connection")
	if !isElsewhere && e.IsTable {
		quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
		n.setText("table", quote(cmp.Or(e.Schema, r.project.Target.Schema))+"."+quote(e.Physical))
	}
	columns := mapNode(n.pos, "columns")
	for _, a := range e.Attributes {
		if !isElsewhere || !a.node.has("sql") {
			columns.set(a.Physical, a.asColumn())
		}
	}
	for _, written := range n.get("columns").entries() {
		column := written.settings(written.name(), written.namePos())
		inherited := columns.get(written.name())
		for _, setting := range inherited.entries() {
			if isType := setting.name() == "type" || setting.name() == "domain"; !column.has(setting.name()) && (!isType || !declaresType(written)) {
				column.set(setting.name(), setting)
			}
		}
		columns.set(written.name(), column.set("tags", listNode(column.pos, withTags(column.get("tags").texts(), inherited.get("tags").texts())...)))
	}
	return n.set("columns", columns)
}
