package design

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

func (c *Catalog) addColumn(o *Object, name string, t spec.Type, description string) *Column {
	column := &Column{
		Owner: o, Name: name, Title: c.title(name), Type: t.String(), StoredType: c.location.Dialect.Type(t), Description: c.project.Redact(description),
	}
	if o.columns == nil {
		o.columns = map[string]*Column{}
	}
	o.Columns, o.columns[name] = append(o.Columns, column), column
	return column
}

func (c *Catalog) origin(s *spec.Source) string {
	if s.ReadsEntity() {
		return c.project.Redact(cmp.Or(s.Entity.Schema, c.location.Schema)) + "." + s.Entity.Physical
	}
	if e := s.Extract; e != nil {
		return c.project.Redact(e.Database.Name + ": " + e.Shown())
	}
	return cmp.Or(c.shown(s.Query), c.project.Redact(s.Path+strings.Join(s.Table, ".")))
}

func (c *Catalog) addSource(s *spec.Source) {
	o := &Object{Name: s.Name, Title: c.title(s.Name), Kind: Source, Summary: "table source", Description: c.project.Redact(s.Description), Origin: c.origin(s)}
	if s.IsFiles() {
		o.Summary = string(s.Format) + " source"
	} else if s.Extract != nil {
		o.Summary = string(s.Extract.Database.Driver) + " source"
	} else if s.Query != nil && !s.ReadsEntity() {
		o.Summary = "query source"
	}
	for _, from := range s.Columns {
		column := c.addColumn(o, from.Name, from.Type, from.Description)
		column.Tags = c.tags(from.Tags, from.Personal)
		if from.Domain != nil {
			column.Domain = from.Domain.Name
		}
		if s.Entity != nil {
			if i := slices.IndexFunc(s.Entity.Attributes, func(a *spec.Attribute) bool { return a.Physical == from.Name }); i >= 0 {
				column.Title = s.Entity.Attributes[i].Name
			}
		}
		if from.FromPath != nil {
			column.Notes = append(column.Notes, "From the file's path")
		} else if headers := strings.Join(from.Headers(), " or "); headers != "" && headers != from.Name {
			column.Notes = append(column.Notes, "Header: "+c.project.Redact(headers))
		}
	}
	c.Sources, c.sources[s] = append(c.Sources, o), o
}

func (c *Catalog) addEntity(e *spec.Entity) {
	o := &Object{Name: e.Physical, Title: e.Name, Kind: Entity, Summary: "entity", Description: c.project.Redact(e.Description), Tags: c.tags(e.Tags, false)}
	if e.IsTable {
		o.Schema = c.project.Redact(cmp.Or(e.Schema, c.location.Schema))
	}
	for i, a := range e.Attributes {
		column := c.addColumn(o, a.Physical, a.Type, a.Description)
		column.Title, column.Domain, column.Tags = a.Name, a.Domain, c.tags(a.Tags, false)
		column.Primary, column.Foreign = i < len(e.Key), a.MigratedBy != nil
		column.Identifier, column.Migrated, column.Required = column.Primary, column.Foreign, a.Required || column.Primary
	}
	c.Objects, c.entities[e] = append(c.Objects, o), o
	if e.Loaded != nil {
		c.tables[&e.Loaded.Table] = o
	}
}

// addTable takes the columns from the physical table, and what they mean from the model.
func (c *Catalog) addTable(t *spec.Table, physical ddl.Table, kind Kind, summary string) *Object {
	o := c.tables[t]
	if o == nil {
		o = &Object{
			Name: t.Name, Title: c.tableTitle(t.Name), Kind: kind, Summary: summary, Description: c.project.Redact(t.Description),
			Tags: c.tags(t.Tags, false), Schema: c.project.Redact(c.location.SchemaOf(physical)),
		}
		c.Objects, c.tables[t] = append(c.Objects, o), o
	}
	for _, stored := range physical.Columns {
		if o.columns[stored.Name] == nil {
			column := c.addColumn(o, stored.Name, stored.Type, stored.Comment)
			column.Required, column.Technical = stored.NotNull, true
			column.Bookkeeping = strings.HasPrefix(stored.Name, "_") && t.Column(stored.Name) == nil
		}
	}
	for i, from := range t.Columns {
		column := o.columns[from.Name]
		column.Technical, column.Identifier, column.Rule = false, i < len(t.Key), c.shown(from.SQL)
		column.Description = cmp.Or(column.Description, c.project.Redact(from.Description))
		column.Tags = appendNew(column.Tags, c.tags(from.Tags, from.Personal)...)
		if from.Domain != nil {
			column.Domain = from.Domain.Name
		}
		if note := map[string]string{"semi": "Do not sum over time", "none": "Do not sum"}[from.Additive]; note != "" {
			column.Notes = append(column.Notes, note)
		}
		for _, check := range from.Checks {
			column.Notes = append(column.Notes, "Check: "+c.shown(check))
		}
	}
	return o
}

func (c *Catalog) addDimension(d *spec.Dimension) {
	summary := fmt.Sprintf("type %d dimension", d.SCD)
	if d.Generated() != nil {
		summary = "generated dimension"
	} else if d.Junk {
		summary = "dimension of combinations"
	}
	o := c.addTable(&d.Table, ddl.Dimension(d), Dimension, summary)
	key := o.columns[d.SurrogateKey]
	key.Primary = true
	for _, member := range d.Reserved {
		key.Notes = append(key.Notes, fmt.Sprintf("%d is %s", member.Key, member.Name))
	}
	for _, view := range d.Views {
		o.Views = append(o.Views, view.Name)
	}
	for _, from := range d.NonKey() {
		if column := o.columns[from.Name]; from.History == spec.First {
			column.Notes = append(column.Notes, "Keeps its first value")
		} else if d.SCD == 2 && d.External == nil && from.History == spec.Overwritten {
			column.Notes = append(column.Notes, "Overwritten in every version")
		}
	}
	for _, extra := range d.Extras {
		column := o.columns[extra.Name]
		if column.Tags = c.tags(extra.Tags, extra.Personal); extra.Of != nil && extra.Via == nil {
			column.Technical, column.Inputs = false, []*Column{o.columns[extra.Of.Name]}
		}
	}
	if d.External == nil {
		return
	}
	// People query the other tool's table, not Starloom's mirror of it.
	o.Summary, o.Schema, o.Origin, o.Columns = "external "+o.Summary, "", c.origin(d.External), nil
	for _, theirs := range d.External.Columns {
		column := cmp.Or(o.columns[theirs.Name], &Column{Owner: o, Type: theirs.Type.String(), StoredType: c.location.Dialect.Type(theirs.Type), Technical: true})
		column.Name, o.Columns = c.project.Redact(theirs.Header), append(o.Columns, column)
	}
}

func (c *Catalog) addFact(f *spec.Fact) {
	kind, summary := Fact, strings.TrimSpace(strings.ReplaceAll(string(f.Kind), "_", " ")+" fact")
	switch {
	case !f.InStar():
		kind, summary = Staging, "staging table"
	case f.Kind == spec.Bridge:
		kind, summary = Bridge, "bridge"
	case f.Kind == spec.Hierarchy:
		kind, summary = Bridge, "hierarchy bridge"
	}
	o := c.addTable(&f.Table, ddl.Fact(f), kind, summary)
	for _, key := range f.Key {
		o.columns[key.Name].Primary = true
	}
}
