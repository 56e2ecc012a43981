package scenario

import (
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// sheet is a set of rows that can be expected: a table, one of its queues, or its part of the quarantine.
type sheet struct {
	name   string
	stored ddl.Table
	table  *spec.Table
	// dimension is set on a dimension's own sheet.
	dimension    *spec.Dimension
	surrogateKey string
	key          []string
	fields       []*field
	// queue lists the rows whose lookups are pending.
	queue *sheet
}

// field is a column of a sheet, or of a member that its row links to.
type field struct {
	name   string
	column string
	spec.Type
	// on is the sheet that has the column, and via the lookup that leads there.
	on  *sheet
	via *field
	// target is set on a foreign key.
	target *sheet
	// waitsOn has the key of a dimension's own lookup, which has no queue: a row at -1 waits if none is NULL.
	waitsOn    []string
	isPersonal bool
	// dependsOnOrder is set where the value depends on the order of arrival.
	dependsOnOrder bool
	// mayNotFitType is set on the values of bad rows, and matchesPart where part of the text is enough.
	mayNotFitType, matchesPart bool
}

const reasonColumn = "_reason"

func sheetsOf(p *spec.Project) (sheets []*sheet) {
	tables, members := ddl.Tables(p), map[*spec.Dimension]*sheet{}
	for _, d := range p.Dimensions {
		members[d] = &sheet{name: d.Name, stored: ddl.Dimension(d), table: &d.Table, dimension: d, surrogateKey: d.SurrogateKey}
	}
	add := func(own *sheet, lookups []*spec.Lookup) {
		sheets = append(sheets, own)
		own.describe(lookups, members)
		for _, stored := range tables {
			if stored.Owner() == own.name && slices.Contains([]ddl.Kind{ddl.KindPending, ddl.KindGivenUp, ddl.KindHeld}, stored.Kind) {
				side := &sheet{name: own.name + "." + stored.Kind.Suffix(), stored: stored, table: own.table}
				if sheets = append(sheets, side); stored.Kind == ddl.KindPending {
					own.queue = side
				} else if stored.Kind == ddl.KindHeld {
					side.queue = own.queue
				}
				side.describe(lookups, members)
			}
		}
		if source := own.table.Source; source != nil && source.Quarantine {
			sheets = append(sheets, quarantineOf(own.table))
		}
	}
	for _, d := range p.Dimensions {
		add(members[d], d.Outriggers)
	}
	for _, f := range p.Facts {
		add(&sheet{name: f.Name, stored: ddl.Fact(f), table: &f.Table}, f.Lookups)
	}
	return sheets
}

func (s *sheet) describe(lookups []*spec.Lookup, members map[*spec.Dimension]*sheet) {
	s.key = spec.Names(s.table.Key)
	for _, c := range s.stored.Columns {
		f, declared := &field{name: c.Name, column: c.Name, Type: c.Type, on: s}, s.table.Column(c.Name)
		if s.dimension != nil {
			declared = s.dimension.Attribute(c.Name)
		}
		for _, l := range lookups {
			if l.Name == c.Name {
				if f.target = members[l.Dimension]; l.Owner != nil {
					f.waitsOn = spec.Names(l.Key)
				}
				f.isPersonal = slices.ContainsFunc(l.Dimension.Key, func(key *spec.Column) bool { return key.Personal })
			}
			if i := slices.IndexFunc(l.Copies, func(copied spec.Copy) bool { return copied.Name == c.Name }); i >= 0 {
				declared = l.Copies[i].Attribute
			}
		}
		if declared != nil && declared.Via != nil && declared.Of == nil && f.target == nil {
			// A copy of an outrigger's foreign key links as that does.
			f.target = members[declared.Via.Dimension]
		} else if declared != nil && f.target == nil {
			f.isPersonal, f.dependsOnOrder = declared.Personal, declared.IsLink
		} else if f.target == nil {
			// A number that the model does not declare is one that Starloom hands out.
			f.dependsOnOrder = spec.IsReserved(c.Name) && c.Name != "_lookup" || c.Type.Kind == spec.BigInt
		}
		if c.Name != s.surrogateKey && c.Name != "_sequence" {
			s.fields = append(s.fields, f)
		}
	}
}

// quarantineOf shows a table's bad rows under its source's columns.
func quarantineOf(table *spec.Table) *sheet {
	s := &sheet{name: table.Name + ".quarantined", stored: ddl.Quarantine, table: table}
	reason := &field{name: reasonColumn, column: reasonColumn, Kind: spec.String, on: s, matchesPart: true}
	for _, c := range table.Source.Columns {
		s.fields = append(s.fields, &field{name: c.Name, column: c.Name, Type: c.Type, on: s, isPersonal: c.Personal, mayNotFitType: true})
	}
	s.fields, s.key = append(s.fields, reason), append(spec.Names(table.Key), reasonColumn)
	return s
}

func (s *sheet) isQuarantine() bool { return s.stored.State && s.stored.Name == ddl.Quarantine.Name }

func (s *sheet) field(name string) *field {
	f, _ := pick(s.fields, name, func(f *field) string { return f.name })
	return f
}

// identity lists the fields that tell one row from another.
func (s *sheet) identity() (fields []*field) {
	names := append(slices.Clone(s.key), "_lookup")
	if s.dimension != nil && s.dimension.SCD == 2 {
		names = append(names, spec.ValidFrom)
	}
	for _, name := range names {
		if f := s.field(name); f != nil {
			fields = append(fields, f)
		}
	}
	return fields
}

// orderIndependent lists the fields that no order of arrival may change, with each link down to its version.
func (s *sheet) orderIndependent() []*field {
	fields := s.identity()
	for _, f := range s.fields {
		if !f.dependsOnOrder && !slices.Contains(fields, f) {
			fields = append(fields, f)
		}
		if f.target != nil {
			for _, part := range f.target.identity()[1:] {
				fields = append(fields, part.through(f))
			}
		}
	}
	return fields
}

// through gives the field as seen from a row that links to its sheet.
func (f *field) through(lookup *field) *field {
	if lookup == nil {
		return f
	}
	linked := *f
	linked.name, linked.via = lookup.name+"."+f.name, lookup
	return &linked
}
