package spec

import "slices"

// Subject is a table whose rows can be about a member of some dimension.
type Subject struct {
	Table *Table
	// Key holds the member's business key.
	Key []*Column
}

// Subjects finds where a dimension's members are spoken of: itself, its facts, the tables that those
// are computed from, and any other table that stores the same columns of the same source.
func (p *Project) Subjects(d *Dimension) (subjects []Subject) {
	add := func(t *Table, key []*Column) {
		if !slices.Contains(key, nil) && !slices.ContainsFunc(subjects, func(s Subject) bool { return s.Table == t && slices.Equal(s.Key, key) }) {
			subjects = append(subjects, Subject{t, key})
		}
	}
	add(&d.Table, d.Key)
	for _, l := range d.Lookups {
		add(&l.Fact.Table, l.Key)
	}
	for i := 0; i < len(subjects); i++ {
		s := subjects[i]
		if s.Table.Source == nil || slices.ContainsFunc(s.Key, func(c *Column) bool { return c.From == nil }) {
			continue
		}
		for _, t := range p.Order {
			if slices.Contains(s.Table.Source.Reads, t) {
				add(t, mapped(s.Key, func(c *Column) *Column { return t.Column(c.From.Header) }))
			} else if t.Source == s.Table.Source {
				add(t, mapped(s.Key, func(c *Column) *Column {
					return find(t.Columns, func(own *Column) bool { return own.From == c.From && own.Type == c.Type })
				}))
			}
		}
	}
	return subjects
}

// Erasable lists the columns that `erase` blanks: those tagged pii, and text that is made from such a
// column. The columns that identify, link, date or rank a row stay.
func (p *Project) Erasable(t *Table) []*Column {
	kept := append(slices.Clone(t.Key), t.Sequence)
	identifying := map[*SourceColumn]bool{}
	for _, d := range p.Dimensions {
		kept = append(kept, d.EffectiveAt, d.SnapshotAt)
		for _, l := range d.Readers() {
			kept = append(kept, l.Key...)
		}
	}
	for _, f := range p.Facts {
		kept = append(append(kept, f.EventTime), f.ReplaceBy...)
	}
	for _, other := range p.Order {
		for _, c := range other.Columns {
			if c.From != nil && isPII(c.Tags) {
				identifying[c.From] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c *Column) bool {
		isMadeOfPII := c.Type.Kind == String && slices.ContainsFunc(t.Inputs(c), func(s *SourceColumn) bool { return identifying[s] || isPII(s.Tags) })
		return slices.Contains(kept, c) || !isPII(c.Tags) && !identifying[c.From] && !isMadeOfPII
	})
}

// Blank is what an erased column holds; nil is NULL.
func (c *Column) Blank() *string {
	switch {
	case !c.Required:
		return nil
	case c.Type.Kind == String:
		return new("Erased")
	case c.Type.Kind == Boolean:
		return new("false")
	case c.Type.IsTime():
		return new("1970-01-01")
	default:
		return new("0")
	}
}
