package importer

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"starloom/ddl"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// relationship is a foreign key between entities.
type relationship struct {
	parent, child *table
	// holders maps the parent's key to the child's columns.
	holders     map[*column]*column
	identifying bool
}

func (t *table) readEntity() {
	if t.key = t.primary; t.key == nil {
		t.key = t.withRole(ddl.RoleKey)
	}
	if t.readSequence(t.Column("_sequence")); len(t.key) > 0 {
		return
	}
	// A model makes its keys NOT NULL, so taking a column that allows NULL for one would change the table.
	isKeyLike := func(c *column) bool { return c.NotNull && keyName.MatchString(naming.Column(c.Name)) }
	t.key = leading(t.stored, isKeyLike)
	switch named := first(t.stored, func(c *column) bool { return isKeyLike(c) && t.isNamedBy(c) }); {
	case named != nil && (!t.isOwn || named == t.stored[0]):
		t.key = []*column{named}
	case len(t.key) == 0 && t.isOwn:
		t.key = t.ownGrain()
	case len(t.key) == 1 && !t.isOwn && (naming.IsAside(t.key[0].Name) || t.refersBy(t.key[0])):
		t.key = nil
	}
	if len(t.key) > 0 {
		t.note("guessed the key %s, as none is declared", listed(t.key))
	}
}

// isNamedBy holds for the columns id and order_id of the tables order, orders and sales_order.
func (t *table) isNamedBy(c *column) bool {
	subject := keyName.ReplaceAllString(naming.Column(c.Name), "")
	return subject == "" || naming.Letters(subject) == strings.TrimSuffix(naming.Letters(t.Name), "s") || strings.HasSuffix("_"+words(t.Name), "_"+subject) || strings.HasSuffix("_"+words(t.Name), "_"+subject+"s")
}

func (d *draft) relate() {
	entities, byKey := d.of(entity), map[string]*table{}
	for _, t := range entities {
		if len(t.key) == 1 && t.isNamedBy(t.key[0]) {
			name := naming.Column(t.key[0].Name)
			if !strings.Contains(name, "_") {
				name = strings.TrimSuffix(words(t.Name), "s") + "_" + name
			}
			byKey[naming.Letters(name)] = cmp.Or(byKey[naming.Letters(name)], t)
		}
	}
	for _, t := range entities {
		for _, r := range t.references {
			if why := d.addRelationship(t, r); why != "" {
				t.note("left out the foreign key from %s to %s: %s", listed(r.columns), r.parent.Name, why)
			}
		}
		for _, c := range t.stored {
			// Where a table declares keys, it is taken to declare them all.
			if parent := byKey[naming.Letters(c.Name)]; parent != nil && parent != t && t.references == nil && (c.Comment != "" || parent.key[0].Comment == "") &&
				d.addRelationship(t, reference{columns: []*column{c}, parent: parent}) == "" {
				t.note("guessed from its name that %s refers to %s", c.Name, parent.Name)
			}
		}
	}
}

// addRelationship adds a relationship or, if it cannot, gives the reason.
func (d *draft) addRelationship(child *table, r reference) string {
	theirs := r.parentColumns
	if theirs == nil {
		theirs = r.parent.key
	}
	switch {
	case r.parent.kind != entity:
		return "that is a " + string(r.parent.kind)
	case r.parent.isModelled && !child.isModelled:
		return "the model has that already; add the relationship there"
	case len(theirs) != len(r.columns) || len(theirs) != len(r.parent.key) || len(without(theirs, r.parent.key...)) > 0:
		return "it does not refer to the key"
	}
	rel := relationship{parent: r.parent, child: child, holders: map[*column]*column{}}
	for i, c := range r.columns {
		isTaken := slices.ContainsFunc(d.relationships[child], func(other relationship) bool {
			return other.parent == r.parent && slices.Contains(other.columns(), c)
		})
		if rel.holders[theirs[i]] = c; c.Type != theirs[i].Type {
			return "the types differ"
		} else if c == theirs[i] || isTaken {
			return c.Name + " holds that key already"
		}
	}
	rel.identifying = len(without(r.columns, child.key...)) == 0 && !d.identifies(child, r.parent, map[*table]bool{})
	d.relationships[child] = append(d.relationships[child], rel)
	return ""
}

// identifies reports whether one entity's key is part of another's.
func (d *draft) identifies(ancestor, t *table, seen map[*table]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	return ancestor == t || slices.ContainsFunc(d.relationships[t], func(r relationship) bool { return r.identifying && d.identifies(ancestor, r.parent, seen) })
}

// orderKey puts the keys of identifying parents first, as the model will.
func (d *draft) orderKey(t *table, done map[*table]bool) {
	if done[t] {
		return
	}
	done[t] = true
	var inherited []*column
	for _, r := range d.relationships[t] {
		if r.identifying {
			d.orderKey(r.parent, done)
			inherited = append(inherited, without(r.columns(), inherited...)...)
		}
	}
	t.key = append(inherited, without(t.key, inherited...)...)
}

// columns lists the child's columns in the order of the parent's key.
func (r relationship) columns() (columns []*column) {
	for _, part := range r.parent.key {
		columns = append(columns, r.holders[part])
	}
	return columns
}

// glossary gives each entity and attribute a business name of its own.
type glossary struct {
	entities   map[*table]string
	attributes map[*column]string
}

func (d *draft) nameEntities() glossary {
	g := glossary{map[*table]string{}, map[*column]string{}}
	for _, t := range d.of(entity) {
		g.entities[t] = businessName(d.entityNames.claim(words(t.Name)))
		taken := nameSet{}
		for _, c := range t.stored {
			g.attributes[c] = businessName(taken.claim(words(c.Name)))
		}
	}
	return g
}

func (g glossary) of(columns []*column) (names []string) {
	for _, c := range columns {
		names = append(names, g.attributes[c])
	}
	return names
}

// physical is empty where the name follows from the business's.
func (d *draft) physical(business, name string) string {
	if spec.SnakeCase(business) == name && !d.hasGlossary {
		return ""
	}
	return name
}

func (d *draft) entitiesYAML() file {
	g, done := d.nameEntities(), map[*table]bool{}
	f, sources, entities, relationships := file{name: "entities"}, block(), block(), &yaml.Node{Kind: yaml.SequenceNode}
	for _, t := range d.of(entity) {
		d.orderKey(t, done)
	}
	for _, t := range where(d.of(entity), func(t *table) bool { return !t.isModelled }) {
		m := block().text("description", t.Comment).text("name", d.physical(g.entities[t], t.Name)).text("schema", t.Schema)
		if t.isOwn {
			m.text("source", d.addSource(sources, t))
		}
		m.flag("table", t.Schema == "" && !t.isOwn).list("tags", tags(t.Tags)).list("key", g.of(t.key))
		m.Content = append(m.Content, t.settings.Content...)
		attributes, checks := block(), d.checks(t)
		for _, c := range t.stored {
			name := d.physical(g.attributes[c], c.Name)
			for _, r := range d.relationships[t] {
				// A migrated key would otherwise take its parent's spelling.
				if at := slices.Index(r.columns(), c); at >= 0 && g.attributes[r.parent.key[at]] == g.attributes[c] && r.parent.key[at].Name != c.Name {
					name = c.Name
				}
			}
			attributes.set(g.attributes[c], d.columnYAML(t, c, inline().text("name", name), checks[c]).short())
		}
		if len(t.ClusterBy) > 0 {
			t.note("left out CLUSTER BY (%s)", strings.Join(t.ClusterBy, ", "))
		}
		entities.set(g.entities[t], m.set("attributes", attributes.Node).Node).noted(t.notes)
		f.tables = append(f.tables, t.drafted())
		for _, r := range d.relationships[t] {
			relationships.Content = append(relationships.Content, r.yaml(g).Node)
		}
	}
	f.content = block().set("sources", sources.Node).set("entities", entities.Node).set("relationships", relationships)
	return f
}

func (r relationship) yaml(g glossary) mapping {
	columns := r.columns()
	m := inline().text("parent", g.entities[r.parent]).text("child", g.entities[r.child]).flag("identifying", r.identifying).
		flag("optional", slices.ContainsFunc(columns, func(c *column) bool { return !c.NotNull && !slices.Contains(r.child.key, c) }))
	if slices.ContainsFunc(append([][]*column{r.child.key}, r.child.uniques...), func(key []*column) bool {
		return len(key) > 0 && len(without(key, columns...)) == 0
	}) {
		m.text("cardinality", string(spec.ZeroOrOne))
	}
	if !slices.Equal(g.of(columns), g.of(r.parent.key)) {
		m.list("key", g.of(columns))
	}
	return m
}
