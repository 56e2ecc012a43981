// Package design describes a project for people and other tools: its objects,
// their relationships at three levels, and where each column comes from.
// Its text holds no secrets.
package design

import (
	"cmp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// Catalog is everything that the site and the exports say about a project.
type Catalog struct {
	Name, Engine string
	// Database and Schema are the target's.
	Database, Schema string
	// Objects holds the entities and tables, and Loads those that a run fills, in its order.
	Objects, Loads, Sources []*Object
	Areas                   []*Area
	Domains                 []*Domain
	Glossary                []spec.Pair
	Grants                  []*Grant

	project  *spec.Project
	location ddl.Location
	tables   map[*spec.Table]*Object
	entities map[*spec.Entity]*Object
	sources  map[*spec.Source]*Object
	// words maps the glossary's abbreviations back to its words.
	words map[string]string
}

// Kind is the part that an object plays.
type Kind string

// The kinds of object. Staging tables feed others, and are in no ER diagram.
const (
	Entity    Kind = "entity"
	Dimension Kind = "dimension"
	Fact      Kind = "fact"
	Bridge    Kind = "bridge"
	Staging   Kind = "staging"
	Source    Kind = "source"
)

// Object is an entity, a table or a source.
type Object struct {
	// Name is the physical name, and Title the business's.
	Name, Title string
	Kind        Kind
	// Summary is the kind in full, such as "type 2 dimension".
	Summary     string
	Description string
	Tags        []string
	// Schema is set if migrations make a table of the object.
	Schema string
	// Origin is the path, table or query of a source, or of a dimension that another tool keeps.
	Origin  string
	Columns []*Column
	// Relationships holds those that the object is either end of.
	Relationships []*Relationship
	// Reads lists what the object's rows come from, and Feeds the reverse.
	Reads, Feeds []*Object
	Areas        []*Area
	Readers      []string
	// Views names the other forms in which a dimension can be queried.
	Views []string

	// columns is keyed by the model's names, which another tool's table may not share.
	columns map[string]*Column
}

// IsTable is false for a source, and for an entity that has no table.
func (o *Object) IsTable() bool { return o.Kind != Source && (o.Kind != Entity || o.Schema != "") }

// Label is the name that the object goes by.
func (o *Object) Label() string {
	if o.Kind == Entity {
		return o.Title
	}
	return o.Name
}

// Column is a column or an attribute.
type Column struct {
	Owner       *Object
	Name, Title string
	// Type is the model's type, and StoredType the engine's.
	Type, StoredType string
	Description      string
	Domain           string
	Tags             []string
	Required         bool
	// Primary and Foreign are the physical keys. Identifier and Migrated are the
	// logical ones, which in a star are business keys.
	Primary, Foreign, Identifier, Migrated bool
	// Technical columns, such as surrogate keys and copies, are no part of the logical level.
	Technical bool
	// Bookkeeping columns are in no diagram.
	Bookkeeping bool
	// Rule says how the value is made from Inputs, if it is not just taken over.
	Rule            string
	Notes           []string
	Inputs, Outputs []*Column
}

// Keys gives the column's marks at the physical level. AK is a business key beside a surrogate one.
func (c *Column) Keys() []string {
	return marks(c.Primary, c.Foreign, c.Identifier && !c.Primary)
}

func marks(primary, foreign, alternate bool) (keys []string) {
	for i, isSet := range []bool{primary, foreign, alternate} {
		if isSet {
			keys = append(keys, []string{"PK", "FK", "AK"}[i])
		}
	}
	return keys
}

// Origins lists the columns at the start of this one's lineage, other than its own inputs.
func (c *Column) Origins() []*Column {
	ancestors := reach(c, func(c *Column) []*Column { return c.Inputs })
	return keep(ancestors, func(a *Column) bool { return len(a.Inputs) == 0 && !slices.Contains(c.Inputs, a) })
}

// Descendants lists every column that this one's value reaches, the nearest first.
func (c *Column) Descendants() []*Column {
	return reach(c, func(c *Column) []*Column { return c.Outputs })
}

func reach(start *Column, next func(*Column) []*Column) []*Column {
	found, seen := []*Column{start}, map[*Column]bool{start: true}
	for i := 0; i < len(found); i++ {
		for _, c := range next(found[i]) {
			if !seen[c] {
				found, seen[c] = append(found, c), true
			}
		}
	}
	return found[1:]
}

// Relationship reads "Parent Verb Child": one between entities, or a lookup.
type Relationship struct {
	Parent, Child *Object
	Verb          string
	Cardinality   spec.Cardinality
	Identifying   bool
	Optional      bool
	ManyToMany    bool
	Through       *Object
	// Keys are the child's columns that hold the parent's identifier.
	Keys []*Column
	// Lookup is the child's column that holds the parent's surrogate key.
	Lookup *Column
}

// Area is a subject area.
type Area struct {
	Name, Description string
	Objects           []*Object
}

// Domain is a named type and the columns that use it.
type Domain struct {
	Name, Type, Description, Check string
	Tags                           []string
	Columns                        []*Column
}

// Grant lists what a role may read.
type Grant struct {
	Role    string
	Objects []*Object
}

// Tag lists what carries one tag.
type Tag struct {
	Name    string
	Objects []*Object
	Columns []*Column
}

// Tags lists the tags in use, by name.
func (c *Catalog) Tags() (tags []*Tag) {
	byName := map[string]*Tag{}
	named := func(name string) *Tag {
		if byName[name] == nil {
			byName[name] = &Tag{Name: name}
			tags = append(tags, byName[name])
		}
		return byName[name]
	}
	for _, o := range slices.Concat(c.Objects, c.Sources) {
		for _, tag := range o.Tags {
			named(tag).Objects = append(named(tag).Objects, o)
		}
		for _, column := range o.Columns {
			for _, tag := range column.Tags {
				named(tag).Columns = append(named(tag).Columns, column)
			}
		}
	}
	slices.SortFunc(tags, func(a, b *Tag) int { return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return tags
}

// Of lists the objects of some kinds.
func (c *Catalog) Of(kinds ...Kind) []*Object {
	return keep(c.Objects, func(o *Object) bool { return slices.Contains(kinds, o.Kind) })
}

func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func appendNew[T comparable](items []T, more ...T) []T {
	for _, item := range more {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
