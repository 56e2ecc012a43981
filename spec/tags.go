package spec

import (
	"slices"
	"strings"
)

// PII is the tag that keeps a column's values out of messages.
const PII = "pii"

// Hidden stands for a personal value in a message.
const Hidden = "(pii)"

// SplitTag reads `name` or `name=value`.
func SplitTag(tag string) (name, value string) {
	name, value, hasValue := strings.Cut(tag, "=")
	if !hasValue {
		value = "true"
	}
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

func (r *resolver) resolveTags(n *node) []string {
	for _, tag := range n.get("tags").items() {
		if name, _ := SplitTag(tag.value); name == "" || strings.ContainsAny(name, r.project.Target.traits().barredInTags) {
			r.problems.Add(tag.pos, CodeName, "write name or name=value, with letters, digits and underscores in the name", "%q cannot be a tag on this engine", tag.value)
		}
	}
	return withTags(nil, n.get("tags").texts())
}

// withTags adds the inherited tags whose names are not set already.
func withTags(own, inherited []string) []string {
	for _, tag := range inherited {
		if _, isSet := tagValue(own, tag); !isSet {
			own = append(slices.Clip(own), tag)
		}
	}
	return own
}

func tagValue(tags []string, like string) (string, bool) {
	wanted, _ := SplitTag(like)
	for _, tag := range tags {
		if name, value := SplitTag(tag); strings.EqualFold(name, wanted) {
			return value, true
		}
	}
	return "", false
}

func isPII(tags []string) bool {
	value, isSet := tagValue(tags, PII)
	return isSet && !strings.EqualFold(value, "false")
}

// Inputs lists the source's columns from which a column is computed.
func (t *Table) Inputs(c *Column) []*SourceColumn {
	if c == nil || t.Source == nil {
		return nil
	}
	if c.SQL == nil {
		return slices.DeleteFunc([]*SourceColumn{c.From}, func(s *SourceColumn) bool { return s == nil })
	}
	var indirect []*SourceColumn
	for _, used := range c.Uses {
		indirect = append(indirect, t.Inputs(used)...)
	}
	return slices.DeleteFunc(slices.Clone(t.Readable()), func(s *SourceColumn) bool { return !c.SQL.Mentions(s.Name) && !slices.Contains(indirect, s) })
}

// markPersonal spreads pii from tagged columns to what they read, and from there to whatever else reads that.
func (r *resolver) markPersonal() {
	p := r.project
	for _, d := range p.Dimensions {
		for _, l := range d.Readers() {
			for i, column := range l.Key {
				// A lookup's key and the dimension's hold the same values, so if either is personal, both are.
				column.Tags = withTags(column.Tags, d.Key[i].Tags)
				d.Key[i].Personal = d.Key[i].Personal || isPII(column.Tags)
			}
		}
	}
	for _, t := range slices.Backward(p.Order) {
		for _, c := range t.Columns {
			if c.Personal = c.Personal || isPII(c.Tags); c.Personal {
				for _, input := range t.Inputs(c) {
					input.Personal = true
					t.Source.markUpstream(input, c)
				}
			}
		}
	}
	for _, t := range p.Order {
		r.inheritPersonal(t)
		for _, c := range t.Columns {
			c.Personal = c.Personal || slices.ContainsFunc(t.Inputs(c), func(s *SourceColumn) bool { return s.Personal })
		}
	}
	for _, d := range p.Dimensions {
		d.markForeign()
		d.markStages()
		for _, c := range d.Extras {
			c.Personal = isPII(c.Tags) || c.Of != nil && c.Of.Personal
		}
	}
}

// markUpstream follows a personal column back, by name, into the tables that its source is computed from.
func (s *Source) markUpstream(input *SourceColumn, reader *Column) {
	if c := input.Stored; c != nil {
		if c.Personal = true; reader.From == input {
			c.Tags = withTags(c.Tags, reader.Tags)
		}
		return
	}
	for _, upstream := range s.Reads {
		if c := upstream.Column(input.Header); c != nil && s.Computed != nil {
			if c.Personal = true; reader.From == input {
				c.Tags = withTags(c.Tags, reader.Tags)
			}
		}
	}
}

// markForeign does the same for the tables of other tools, whose columns have the dimension's names.
func (d *Dimension) markForeign() {
	for _, source := range []*Source{d.External, d.Adopt} {
		for _, c := range d.Columns {
			if source != nil && c.Personal {
				source.Column(c.Name).Personal = true
			}
		}
	}
}

// inheritPersonal follows a column by name into a source that reads its table.
func (r *resolver) inheritPersonal(t *Table) {
	if t.Source == nil {
		return
	}
	for _, s := range t.Readable() {
		s.Personal = s.Personal || s.Stored != nil && s.Stored.Personal
	}
	for _, upstream := range t.Source.Reads {
		for _, s := range t.Source.Columns {
			c := upstream.Column(s.Header)
			s.Personal = s.Personal || c != nil && c.Personal
			for _, own := range t.Columns {
				if c != nil && own.From == s && t.Source.Computed != nil {
					own.Tags = withTags(own.Tags, c.Tags)
				}
			}
		}
	}
}

// IsPersonal reports whether any of a table's values, or its source's, must stay out of messages.
func (t *Table) IsPersonal() bool {
	return slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Personal }) ||
		t.Source != nil && slices.ContainsFunc(t.Source.Columns, func(s *SourceColumn) bool { return s.Personal })
}
