package design

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// New describes a project as it is on its target's engine.
func New(p *spec.Project, d dialect.Dialect) *Catalog {
	c := &Catalog{
		Name: p.Redact(p.Name), Engine: p.Target.Engine, project: p, location: ddl.Locate(p.Target, d), words: map[string]string{},
		tables: map[*spec.Table]*Object{}, entities: map[*spec.Entity]*Object{}, sources: map[*spec.Source]*Object{},
	}
	c.Database, c.Schema = p.Redact(c.location.Catalog), p.Redact(c.location.Schema)
	for _, term := range p.Glossary {
		c.Glossary = append(c.Glossary, spec.Pair{Name: term.Name, Value: p.Redact(term.Value)})
		c.words[strings.ToLower(term.Value)] = cmp.Or(c.words[strings.ToLower(term.Value)], term.Name)
	}
	for _, s := range p.Sources {
		c.addSource(s)
	}
	for _, e := range p.Entities {
		c.addEntity(e)
	}
	for _, d := range p.Dimensions {
		c.addDimension(d)
	}
	for _, f := range p.Facts {
		c.addFact(f)
	}
	c.distinguishTitles()
	c.relate()
	c.trace()
	c.addAreas()
	c.addDomains()
	c.addGrants()
	return c
}

func (c *Catalog) addAreas() {
	for _, a := range c.project.Areas {
		area := &Area{Name: a.Name, Description: c.project.Redact(a.Description)}
		for _, e := range a.Entities {
			area.Objects = appendNew(area.Objects, c.entities[e])
		}
		for _, t := range a.Tables {
			area.Objects = appendNew(area.Objects, c.tables[t])
		}
		for _, o := range area.Objects {
			o.Areas = append(o.Areas, area)
		}
		c.Areas = append(c.Areas, area)
	}
}

func (c *Catalog) addDomains() {
	users := map[string][]*Column{}
	for _, o := range c.Objects {
		for _, column := range o.Columns {
			users[column.Domain] = append(users[column.Domain], column)
		}
	}
	for _, d := range c.project.Domains {
		c.Domains = append(c.Domains, &Domain{d.Name, d.Type.String(), c.project.Redact(d.Description), c.shown(d.Check), c.tags(d.Tags, false), users[d.Name]})
	}
}

func (c *Catalog) addGrants() {
	for _, g := range c.project.Grants {
		grant := &Grant{c.project.Redact(g.Role), keep(c.Objects, func(o *Object) bool { return o.IsTable() && slices.Contains(g.Tables, o.Name) })}
		for _, o := range grant.Objects {
			o.Readers = append(o.Readers, grant.Role)
		}
		c.Grants = append(c.Grants, grant)
	}
}

func (c *Catalog) shown(e *spec.Expr) string {
	if e == nil {
		return ""
	}
	return c.project.Redact(e.Shown)
}

func (c *Catalog) tags(written []string, isPersonal bool) (tags []string) {
	for _, tag := range written {
		tags = appendNew(tags, c.project.Redact(tag))
	}
	if isPersonal {
		tags = appendNew(tags, "pii")
	}
	return tags
}

// title spells out a physical name with the glossary's words: customer_id becomes "Customer Identifier".
func (c *Catalog) title(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' })
	for i, word := range words {
		letters := []rune(cmp.Or(c.words[strings.ToLower(word)], word))
		letters[0] = unicode.ToTitle(letters[0])
		words[i] = string(letters)
	}
	return cmp.Or(strings.Join(words, " "), name)
}

func (c *Catalog) tableTitle(name string) string {
	if prefix, rest, _ := strings.Cut(name, "_"); rest != "" && slices.Contains([]string{"dim", "fact", "fct", "bridge"}, strings.ToLower(prefix)) {
		name = rest
	}
	return c.title(name)
}

// distinguishTitles gives different titles to tables that would share one, such as dim_order and fact_order.
func (c *Catalog) distinguishTitles() {
	tables := c.Of(Dimension, Fact, Bridge, Staging)
	for _, retitle := range []func(*Object) string{
		func(o *Object) string { return c.title(o.Name) },
		func(o *Object) string { return o.Name },
	} {
		uses := map[string]int{}
		for _, o := range tables {
			uses[o.Title]++
		}
		for _, o := range tables {
			if uses[o.Title] > 1 {
				o.Title = retitle(o)
			}
		}
	}
}

func (c *Catalog) relate() {
	for _, r := range c.project.Relationships {
		relationship := &Relationship{
			Parent: c.entities[r.Parent], Child: c.entities[r.Child], Verb: c.project.Redact(r.Verb), Cardinality: cmp.Or(r.Cardinality, spec.ZeroOrMore),
			Identifying: r.Identifying, Optional: r.Optional, ManyToMany: r.ManyToMany, Through: c.entities[r.Through],
		}
		for _, key := range r.Keys {
			relationship.Keys = append(relationship.Keys, relationship.Child.columns[key.Physical])
		}
		relationship.attach()
	}
	for _, d := range c.project.Dimensions {
		c.relateLookups(&d.Table, d.Outriggers)
	}
	for _, f := range c.project.Facts {
		c.relateLookups(&f.Table, f.Lookups)
	}
}

func (r *Relationship) attach() {
	r.Parent.Relationships = append(r.Parent.Relationships, r)
	r.Child.Relationships = appendNew(r.Child.Relationships, r)
}

func (c *Catalog) relateLookups(t *spec.Table, lookups []*spec.Lookup) {
	child := c.tables[t]
	for _, l := range lookups {
		r := &Relationship{
			Parent: c.tables[&l.Dimension.Table], Child: child, Verb: "describes", Cardinality: spec.ZeroOrMore,
			Identifying: true, Lookup: child.columns[l.Name],
		}
		if l.Name != l.Dimension.SurrogateKey {
			role := strings.TrimSuffix(strings.TrimSuffix(l.Name, "_sk"), "_key")
			r.Verb = "is " + strings.ToLower(c.title(role)) + " of"
		}
		r.Lookup.Foreign = true
		for _, key := range l.Key {
			column := child.columns[key.Name]
			column.Migrated, r.Keys = true, append(r.Keys, column)
			r.Identifying = r.Identifying && column.Identifier
			r.Optional = r.Optional || !column.Identifier && !key.Required
		}
		if r.Identifying && len(l.Key) == len(t.Key) {
			r.Cardinality = spec.ZeroOrOne
		}
		r.attach()
		for _, copied := range l.Copies {
			// A fact may copy a foreign key from its dimension, as with a mini-dimension. The copy links to where that key points.
			if via := copied.Attribute.Via; via != nil && copied.Attribute.Of == nil {
				link := child.columns[copied.Name]
				link.Foreign = true
				(&Relationship{Parent: c.tables[&via.Dimension.Table], Child: child, Verb: "describes", Cardinality: spec.ZeroOrMore, Optional: true, Lookup: link}).attach()
			}
		}
	}
}
