package spec

import (
	"cmp"
	"slices"
	"strings"
)

// resolveRelationships also returns where each many-to-many names its associative entity.
func (r *resolver) resolveRelationships(documents []*node) map[*Relationship]*node {
	through := map[*Relationship]*node{}
	for _, document := range documents {
		for _, n := range document.get("relationships").items() {
			rel := &Relationship{
				Pos: n.pos, Parent: r.entityNamed(n.get("parent")), Child: r.entityNamed(n.get("child")), Verb: n.get("verb").text(),
				Cardinality: cmp.Or(Cardinality(n.get("cardinality").text()), ZeroOrMore),
				Identifying: n.get("identifying").isTrue(), Optional: n.get("optional").isTrue(),
				ManyToMany: n.has("through") || n.get("cardinality").text() == "many_to_many", role: n.get("role").text(), keyNames: n.get("key"),
			}
			if rel.ManyToMany {
				r.forbid(n, "to a many-to-many relationship", "identifying", "optional", "role", "key")
				rel.Cardinality, rel.Identifying, through[rel] = ZeroOrMore, false, n.child("through")
			} else if rel.Identifying && rel.Optional {
				r.forbid(n, "to an identifying relationship, whose child cannot exist without its parent", "optional")
			}
			if rel.Parent != nil && rel.Child != nil {
				r.project.Relationships = append(r.project.Relationships, rel)
			}
		}
	}
	return through
}

// migrateKey gives the child the parent's key. An attribute that the child lists under that name is that key.
func (r *resolver) migrateKey(rel *Relationship) {
	parent, child := rel.Parent, rel.Child
	if len(parent.Key) == 0 && len(parent.Attributes) > 0 {
		r.problems.Add(rel.Pos, CodeMissingKey, "add `key:` to "+parent.Name, "%s has no key to give %s", parent.Name, child.Name)
		return
	}
	names := mapped(parent.Key, func(a *Attribute) string { return strings.TrimSpace(rel.role + " " + a.Name) })
	if written := rel.keyNames; written != nil && len(written.items()) != len(names) {
		r.problems.Add(written.pos, CodeKeyMismatch, "list one attribute for each of: "+strings.Join(names, ", "), "the key of %s has %d attributes", parent.Name, len(names))
		return
	} else if written != nil {
		names = written.texts()
	}
	for i, theirs := range parent.Key {
		ours := child.attribute(names[i])
		if ours == nil {
			ours = r.resolveAttribute(mapNode(rel.Pos, names[i]))
			child.Attributes = append(child.Attributes, ours)
		}
		switch {
		case ours == theirs || ours.MigratedBy != nil && ours.MigratedBy.Parent == parent:
			r.problems.Add(rel.Pos, CodeConflict, "add a `role:`, which goes before the key's name", "%s already has the attribute %q", child.Name, ours.Name)
		case declaresType(ours.node) && ours.Type != theirs.Type && theirs.Type.Kind != "":
			r.problems.Add(ours.Pos, CodeKeyMismatch, "leave its type out; it comes from "+parent.Name,
				"%q has type %s, but the key of %s has type %s", ours.Name, ours.Type, parent.Name, theirs.Type)
		case !declaresType(ours.node):
			ours.node.take(theirs.node, "type", "domain")
			ours.Type, ours.Domain = theirs.Type, theirs.Domain
		}
		if names[i] == theirs.Name && !ours.node.has("name") {
			ours.Physical, ours.RenamedFrom = theirs.Physical, cmp.Or(ours.RenamedFrom, theirs.RenamedFrom)
			ours.node.setText("renamed_from", ours.RenamedFrom)
		}
		ours.Description, ours.Tags = cmp.Or(ours.Description, theirs.Description), withTags(ours.Tags, theirs.Tags)
		ours.Required, ours.MigratedBy = ours.Required || !rel.Optional, cmp.Or(ours.MigratedBy, rel)
		rel.Keys = append(rel.Keys, ours)
	}
}

// checkAssociation lets a many-to-many stand alone only between entities that are still conceptual.
func (r *resolver) checkAssociation(rel *Relationship, through *node) {
	if through == nil {
		if len(rel.Parent.Attributes) > 0 && len(rel.Child.Attributes) > 0 {
			r.problems.Add(rel.Pos, CodeMissingKey, "add an entity that is a child of both, and name it with `through:`",
				"%s and %s are many-to-many, which no key can hold", rel.Parent.Name, rel.Child.Name)
		}
		return
	}
	if rel.Through = r.entityNamed(through); rel.Through == nil {
		return
	}
	unused := slices.Clone(r.project.Relationships)
	for _, end := range []*Entity{rel.Parent, rel.Child} {
		i := slices.IndexFunc(unused, func(other *Relationship) bool {
			return !other.ManyToMany && other.Parent == end && other.Child == rel.Through
		})
		if i < 0 {
			r.problems.Add(through.pos, CodeReference, "add a relationship with `parent: "+end.Name+"` and `child: "+rel.Through.Name+"`",
				"%s cannot associate them, as it is no child of %s", rel.Through.Name, end.Name)
			continue
		}
		unused = slices.Delete(unused, i, i+1)
	}
}
