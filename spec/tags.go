package spec

import (
	"cmp"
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

// IsPII reports whether the tag pii is among some, and is not pii=false.
func IsPII(tags []string) bool {
	value, isSet := tagValue(tags, PII)
	return isSet && !strings.EqualFold(value, "false")
}

// WithPII adds that tag, if it is wanted and they do not say otherwise.
func WithPII(tags []string, isWanted bool) []string {
	if !isWanted {
		return tags
	}
	return withTags(tags, []string{PII})
}

// Inputs lists the source's columns from which a column is computed.
func (t *Table) Inputs(c *Column) []*SourceColumn {
	if c == nil || t.Source == nil {
		return nil
	}
	if c.SQL == nil && !c.IsCompound {
		return slices.DeleteFunc([]*SourceColumn{c.From}, func(s *SourceColumn) bool { return s == nil })
	}
	var indirect []*SourceColumn
	for _, used := range c.Uses {
		indirect = append(indirect, t.Inputs(used)...)
	}
	if c.IsCompound {
		return indirect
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
				d.Key[i].Personal = d.Key[i].Personal || IsPII(column.Tags)
			}
		}
	}
	places := newLineage(p).places
	for _, place := range slices.Backward(places) {
		for _, f := range place.fields {
			f.markInputs()
		}
	}
	for _, place := range places {
		for _, f := range place.fields {
			f.inheritPersonal()
		}
	}
	for _, d := range p.Dimensions {
		d.markForeign()
		d.markStages()
		for _, c := range d.Extras {
			c.Personal = IsPII(c.Tags) || c.Of != nil && c.Of.Personal
		}
	}
}

// markInputs follows a personal column back by one step.
func (f *field) markInputs() {
	if f.setPersonal(IsPII(f.Tags)); !f.Personal || f.follows {
		return
	}
	for _, in := range f.inputs {
		in.from.setPersonal(in.use >= shows || f.place.table != nil)
		if in.use == copies && (in.from.place.table != nil || len(in.from.inputs) > 0) {
			in.from.addTags(f.Tags)
		}
	}
}

// inheritPersonal makes a column personal if one of its inputs is. A copy of a stored column has its tags too.
func (f *field) inheritPersonal() {
	for _, in := range f.inputs {
		f.setPersonal(in.from.Personal)
		if in.use == copies && !f.follows && (in.from.place.table != nil || len(in.from.inputs) > 0) {
			f.addTags(in.from.Tags)
		}
	}
}

// setPersonal also tells the column of the model that a field stands for.
func (f *field) setPersonal(isPersonal bool) {
	original := f.original()
	f.Personal = f.Personal || original.Personal || isPersonal
	if original.Personal = f.Personal; f.place.table == nil {
		f.Personal = f.Personal || f.From.Personal
		f.From.Personal = f.Personal
	}
}

func (f *field) addTags(tags []string) {
	f.Tags = withTags(f.Tags, tags)
	f.original().Tags = withTags(f.original().Tags, tags)
}

// original is the dimension's own column, of which each stage of a dimension with joins has a copy. Elsewhere it is the field's.
func (f *field) original() *Column {
	if d := f.place.dimension; d != nil {
		return cmp.Or(d.Column(f.Name), f.Column)
	}
	return f.Column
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

// IsPersonal reports whether any of a table's values, or its source's, must stay out of messages.
func (t *Table) IsPersonal() bool {
	return slices.ContainsFunc(t.Columns, func(c *Column) bool { return c.Personal }) ||
		t.Source != nil && slices.ContainsFunc(t.Source.Columns, func(s *SourceColumn) bool { return s.Personal })
}
