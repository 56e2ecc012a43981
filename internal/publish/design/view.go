package design

import (
	"cmp"
	"slices"
	"strings"

	"starloom/planner"
	"starloom/spec"
)

// Level is how much of the design a view shows.
type Level string

// The levels.
const (
	Conceptual Level = "conceptual"
	Logical    Level = "logical"
	Physical   Level = "physical"
)

// Levels lists the levels from the business's to the engine's.
func Levels() []Level { return []Level{Conceptual, Logical, Physical} }

// View is an ER diagram before it is drawn.
type View struct {
	Level Level
	Boxes []*Box
	Lines []Line
}

// Box is an object as one level shows it.
type Box struct {
	Object *Object
	Name   string
	// Rows starts with the primary key's, of which there are KeyRows.
	Rows    []Row
	KeyRows int
}

// Row is a column as one level shows it.
type Row struct {
	Column     *Column
	Name, Type string
	Keys       []string
}

// Line is a relationship as one level shows it.
type Line struct {
	Parent, Child *Box
	// Parents says how many a child has, and Children the reverse.
	Parents, Children spec.Cardinality
	Identifying       bool
	Label             string
	// ChildKeys refer to ParentKeys. A many-to-many line has neither.
	ParentKeys, ChildKeys []*Column
}

// NameAt is the object's name at a level.
func (o *Object) NameAt(level Level) string {
	if level == Physical {
		return o.Name
	}
	return o.Title
}

// NameAt is the column's name at a level.
func (c *Column) NameAt(level Level) string {
	if level == Physical {
		return c.Name
	}
	return c.Title
}

// ViewOf shows objects at a level. Above the physical level it shows their
// entities, or, if there are none, what their star implies.
func ViewOf(objects []*Object, level Level) View {
	hasEntities := slices.ContainsFunc(objects, func(o *Object) bool { return o.Kind == Entity })
	objects = keep(objects, func(o *Object) bool { return level == Physical || !hasEntities || o.Kind == Entity })
	if level == Conceptual {
		objects = keep(objects, func(o *Object) bool { return !o.onlyAssociates(objects) })
	}
	return viewOf(objects, level, func(*Relationship) bool { return true })
}

// Around shows an object with those that it is directly related to.
func Around(o *Object, level Level) View {
	objects := []*Object{o}
	for _, r := range o.Relationships {
		objects = appendNew(objects, r.Parent, r.Child)
	}
	if level == Conceptual {
		objects = keep(objects, func(other *Object) bool { return other == o || !other.onlyAssociates(objects) })
	}
	if level == Physical && !o.IsTable() {
		objects = nil
	}
	return viewOf(objects, level, func(r *Relationship) bool { return r.Parent == o || r.Child == o || r.Through != nil })
}

// onlyAssociates reports whether an entity does nothing but join two of the
// objects, so that a many-to-many line can replace it.
func (o *Object) onlyAssociates(objects []*Object) bool {
	if len(o.Relationships) != 2 {
		return false
	}
	return slices.ContainsFunc(o.Relationships[0].Parent.Relationships, func(r *Relationship) bool {
		return r.Through == o && slices.Contains(objects, r.Parent) && slices.Contains(objects, r.Child)
	})
}

func viewOf(objects []*Object, level Level, wanted func(*Relationship) bool) View {
	view, boxes := View{Level: level}, map[*Object]*Box{}
	for _, o := range objects {
		if o.Kind != Staging && (level != Physical || o.IsTable()) {
			boxes[o] = BoxOf(o, level)
			view.Boxes = append(view.Boxes, boxes[o])
		}
	}
	for _, child := range view.Boxes {
		for _, r := range child.Object.Relationships {
			isResolved := r.ManyToMany && (level == Physical || boxes[r.Through] != nil)
			if r.Child == child.Object && boxes[r.Parent] != nil && !isResolved && wanted(r) {
				view.Lines = append(view.Lines, r.line(boxes[r.Parent], child, level))
			}
		}
	}
	return view
}

// BoxOf shows one object at a level.
func BoxOf(o *Object, level Level) *Box {
	box := &Box{Object: o, Name: o.NameAt(level)}
	for _, c := range o.Columns {
		row := Row{c, c.Name, c.StoredType, c.Keys()}
		if level == Logical {
			row = Row{c, c.Title, cmp.Or(c.Domain, c.Type), marks(c.Identifier, c.Migrated, false)}
		}
		switch {
		case level == Conceptual || c.Bookkeeping || c.Technical && level == Logical:
		case slices.Contains(row.Keys, "PK"):
			box.Rows = slices.Insert(box.Rows, box.KeyRows, row)
			box.KeyRows++
		default:
			box.Rows = append(box.Rows, row)
		}
	}
	return box
}

func (r *Relationship) line(parent, child *Box, level Level) Line {
	line := Line{Parent: parent, Child: child, Parents: spec.ExactlyOne, Children: r.Cardinality, Identifying: r.Identifying, Label: r.Verb}
	switch {
	case r.ManyToMany:
		line.Parents = spec.ZeroOrMore
		return line
	case r.Lookup != nil && level == Physical:
		// A surrogate key is not part of the grain. It is never NULL, as a row without a member points at the unknown one.
		if !r.Lookup.Required {
			line.Parents = spec.ZeroOrOne
		}
		line.Identifying, line.Label = false, r.Lookup.Name
		line.ParentKeys, line.ChildKeys = keep(r.Parent.Columns, func(c *Column) bool { return c.Primary }), []*Column{r.Lookup}
		return line
	case r.Optional:
		line.Parents = spec.ZeroOrOne
	}
	line.ParentKeys, line.ChildKeys = keep(r.Parent.Columns, func(c *Column) bool { return c.Identifier }), r.Keys
	return line
}

// Select finds the objects that patterns name, or with none, all. A pattern is what
// selects tables for a load, or the name of an entity; a subject area brings its entities.
func (c *Catalog) Select(patterns []string) ([]*Object, error) {
	var chosen []*Object
	for _, pattern := range patterns {
		name := strings.Trim(pattern, "+")
		entities := keep(c.Of(Entity), func(o *Object) bool {
			return strings.EqualFold(o.Title, name) || strings.EqualFold(o.Name, name) ||
				slices.ContainsFunc(o.Areas, func(a *Area) bool { return spec.SnakeCase(a.Name) == spec.SnakeCase(name) })
		})
		tables, err := planner.Select(c.project, []string{pattern})
		if err != nil && len(entities) == 0 {
			return nil, err
		}
		chosen = append(chosen, entities...)
		for t := range tables {
			chosen = append(chosen, c.tables[t])
		}
	}
	return keep(c.Objects, func(o *Object) bool { return len(patterns) == 0 || slices.Contains(chosen, o) }), nil
}
