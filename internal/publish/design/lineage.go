package design

import (
	"cmp"
	"slices"
	"strings"

	"starloom/spec"
)

// trace links each object and column to those that it is made from.
func (c *Catalog) trace() {
	for _, s := range c.project.Sources {
		c.traceSource(s)
	}
	for _, t := range c.project.Order {
		c.Loads = append(c.Loads, c.tables[t])
		c.traceTable(t)
	}
	for _, d := range c.project.Dimensions {
		c.traceLookups(&d.Table, d.Outriggers)
	}
	for _, f := range c.project.Facts {
		c.traceLookups(&f.Table, f.Lookups)
	}
	for _, o := range slices.Concat(c.Sources, c.Objects) {
		for _, read := range o.Reads {
			read.Feeds = append(read.Feeds, o)
		}
		for _, column := range o.Columns {
			for _, input := range column.Inputs {
				input.Outputs = append(input.Outputs, column)
			}
		}
	}
}

// traceSource follows a table source column by column, and a query only to the tables that it names.
func (c *Catalog) traceSource(s *spec.Source) {
	o := c.sources[s]
	for _, t := range s.Reads {
		o.Reads = appendNew(o.Reads, c.tables[t])
	}
	o.Reads = appendNew(o.Reads, c.entitiesReadBy(s)...)
	if s.Table == nil && !s.ReadsEntity() || len(o.Reads) != 1 {
		return
	}
	for _, from := range s.Columns {
		o.columns[from.Name].Inputs = keep(o.Reads[0].Columns, func(column *Column) bool {
			return strings.EqualFold(column.Name, cmp.Or(from.Header, from.Name))
		})
	}
}

// entitiesReadBy finds the tables that something other than Starloom fills, which the load order leaves out.
func (c *Catalog) entitiesReadBy(s *spec.Source) []*Object {
	return keep(c.Objects, func(o *Object) bool {
		return o.Kind == Entity && slices.ContainsFunc(s.NamedTables(), func(named spec.TableName) bool {
			return named.Is(o.Schema, o.Name, c.location.Schema)
		})
	})
}

func (c *Catalog) traceTable(t *spec.Table) {
	if t.Source == nil {
		return
	}
	// A table that Starloom computes has a source of its own, which the model does not list.
	o, source := c.tables[t], c.sources[t.Source]
	if source == nil && len(t.Source.Reads) > 0 {
		source = c.tables[t.Source.Reads[0]]
	}
	if source != nil {
		o.Reads = append(o.Reads, source)
	}
	for _, partner := range t.Joining.Partners() {
		o.Reads = appendNew(o.Reads, c.tables[partner])
	}
	for _, from := range t.Columns {
		column := o.columns[from.Name]
		for _, input := range t.Readable() {
			switch {
			case input != from.From && (from.SQL == nil || !from.SQL.Mentions(input.Name)):
			case input.Join != nil:
				column.Inputs = appendNew(column.Inputs, c.tables[&input.Join.Kept.Table].columns[input.Stored.Name])
				column.Notes = appendNew(column.Notes, "Joined through "+input.Join.Name)
			case input.Stored != nil:
				column.Inputs = appendNew(column.Inputs, source.columns[input.Stored.Name])
			case source != nil:
				column.Inputs = appendNew(column.Inputs, keep(source.Columns, func(read *Column) bool { return isMadeFrom(t.Source, input, read.Name) })...)
			}
		}
		if len(column.Inputs) == 1 && column.Inputs[0].Name == from.Name && o.Kind != Entity {
			column.Title = column.Inputs[0].Title
		}
		if m := t.Source.Computed; m != nil && m.Milestones != nil && m.Milestones.Reached[from.From] != nil {
			column.Rule = m.Milestones.At.Name + " where " + c.shown(m.Milestones.Reached[from.From])
		}
		for _, used := range from.Uses {
			column.Inputs = append(column.Inputs, o.columns[used.Name])
		}
	}
}

// isMadeFrom reports whether a source's column takes its value from the column of that name in what the source reads.
func isMadeFrom(s *spec.Source, column *spec.SourceColumn, name string) bool {
	switch c := s.Computed; {
	case c != nil && c.Milestones != nil && c.Milestones.Reached[column] != nil:
		return name == c.Milestones.At.Name || c.Milestones.Reached[column].Mentions(name)
	case c != nil && c.Weight != nil && c.Weight.Column == column:
		return slices.ContainsFunc(append([]*spec.SourceColumn{c.Weight.By}, c.Weight.Per...), func(by *spec.SourceColumn) bool { return by != nil && by.Name == name })
	case c != nil && c.Hierarchy != nil:
		return name == c.Hierarchy.Parent.Name || name == c.Hierarchy.Dimension.Key[0].Name
	default:
		return name == column.Name
	}
}

func (c *Catalog) traceLookups(t *spec.Table, lookups []*spec.Lookup) {
	o := c.tables[t]
	for _, l := range lookups {
		dimension, link := c.tables[&l.Dimension.Table], o.columns[l.Name]
		link.Inputs = []*Column{dimension.columns[l.Dimension.SurrogateKey]}
		note := "Looked up by " + strings.Join(spec.Names(l.Key), ", ")
		if l.PointInTime && l.Fact != nil && l.Fact.EventTime != nil {
			note += ", as of " + l.Fact.EventTime.Name
		}
		link.Notes = append(link.Notes, note)
		for _, copied := range l.Copies {
			column, original := o.columns[copied.Name], dimension.columns[copied.Attribute.Name]
			column.Inputs, column.Tags, column.Domain = []*Column{original}, original.Tags, original.Domain
			column.Notes = append(column.Notes, "Copied through "+l.Name)
		}
	}
}

// LooksUp lists the dimensions that an object is loaded after.
func (o *Object) LooksUp() (dimensions []*Object) {
	for _, r := range o.Relationships {
		if r.Lookup != nil && r.Child == o {
			dimensions = appendNew(dimensions, r.Parent)
		}
	}
	return dimensions
}
