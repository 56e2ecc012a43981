package spec

import (
	"slices"
	"strings"
)

// lineage is the model as a graph of columns, each with those that it is made from.
type lineage struct {
	project *Project
	// places lists the sources and tables, each after those that feed it.
	places  []*place
	tables  map[*Table]*place
	sources map[*Source]*place
}

// place is a table, or a source, which stores nothing. A dimension with joins is two tables: its log, and itself.
type place struct {
	table  *Table
	source *Source
	// dimension or fact is set for a table.
	dimension *Dimension
	fact      *Fact

	// unstored has the keys that can be computed from the fields.
	fields, unstored []*field
	feeds, readers   []*feed
	// ties lists the pairs of columns by which the rows of two feeds are joined.
	ties [][2]input
}

// field is a column of a place.
type field struct {
	*Column
	place           *place
	inputs, outputs []input
	// isAltered is set if some rows have a value that is copied from none of the inputs.
	isAltered bool
	// follows is set for a copy, or a previous or current value. Those are right again once their originals are.
	follows bool
}

// feed is one reading of a place by another. A table that is joined to itself has two.
type feed struct {
	from, to *place
	lookup   *Lookup
}

// input is a column as a feed brings it to another, `to`. That is nil in a tie.
type input struct {
	feed     *feed
	from, to *field
	use      use
}

// use says how much of a column there is in one that is made from it.
type use int

const (
	decides use = iota
	shows
	copies
)

func newLineage(p *Project) *lineage {
	l := &lineage{project: p, tables: map[*Table]*place{}, sources: map[*Source]*place{}}
	for _, t := range p.Order {
		d, f := p.DimensionOf(t), p.FactOf(t)
		switch {
		case t.Source == nil:
		case d == nil:
			l.addLookups(l.addTable(&place{table: t, fact: f}), f.Lookups)
		default:
			stage := t
			if d.Joining != nil {
				l.addTable(&place{table: d.Joining.Own, dimension: d})
				stage = d.Joining.Joined
			}
			l.tables[t] = l.addTable(&place{table: stage, dimension: d})
			l.addLookups(l.tables[t], d.Outriggers)
			l.tables[t].addExtras()
		}
	}
	return l
}

func (l *lineage) addTable(p *place) *place {
	from := p.read(l.addSource(p.table.Source))
	l.tables[p.table], l.places = p, append(l.places, p)
	for _, c := range p.table.Columns {
		p.add(c)
	}
	for _, c := range inOrder(p.table.Columns, func(c *Column) []*Column { return c.Uses }, func([]*Column) {}) {
		if f := p.field(c.Name); c.SQL != nil {
			f.compute(from)
		} else if c.From != nil {
			f.take(from, from.from.field(c.From.Name), copies)
		}
	}
	return p
}

// compute gives a field the inputs of its SQL. Another column of its table stands for that one's inputs.
func (f *field) compute(from *feed) {
	value := f.SQL.origins(func(TableName) []string { return slices.Concat(from.from.names(), Names(f.Uses)) }).Rest
	f.isAltered = value.IsAltered
	for _, origin := range value.Reads {
		if direct := from.from.field(origin.Column); direct != nil {
			f.take(from, direct, value.useOf(origin))
			continue
		}
		for _, in := range f.place.field(origin.Column).inputs {
			f.take(from, in.from, min(in.use, value.useOf(origin)))
		}
	}
}

func (o Output) useOf(origin Origin) use {
	switch {
	case slices.Contains(o.Copies, origin):
		return copies
	case slices.Contains(o.Shows, origin):
		return shows
	default:
		return decides
	}
}

func (l *lineage) addLookups(p *place, lookups []*Lookup) {
	for _, lookup := range lookups {
		dimension := l.tables[&lookup.Dimension.Table]
		if dimension == nil {
			continue
		}
		from := p.read(dimension)
		from.lookup = lookup
		for _, c := range lookup.Copies {
			copied := p.add(&Column{Name: c.Name, Type: c.Attribute.Type, Tags: c.Attribute.Tags})
			copied.follows = true
			copied.take(from, dimension.field(c.Attribute.Name), copies)
		}
	}
}

func (p *place) addExtras() {
	for _, c := range p.dimension.Extras {
		if c.Via == nil && c.Of != nil {
			extra := p.add(c)
			extra.follows = true
			for _, in := range p.field(c.Of.Name).inputs {
				extra.take(in.feed, in.from, in.use)
			}
		}
	}
}

func (l *lineage) addSource(s *Source) *place {
	if l.sources[s] != nil {
		return l.sources[s]
	}
	p := &place{source: s}
	l.sources[s], l.places = p, append(l.places, p)
	for _, c := range s.Columns {
		p.add(&Column{Name: c.Name, Pos: c.Pos, Type: c.Type, From: c, Tags: c.Tags})
	}
	switch c := s.Computed; {
	case c != nil && c.Joining != nil:
		l.readJoins(p, c.Joining)
	case s.Query != nil && (s.Query.Syntax.Trace != nil || !s.Query.Syntax.IsParsed):
		l.readQuery(p)
	case len(s.Reads) == 1 && l.tables[s.Reads[0]] != nil && (c == nil || c.Hierarchy == nil):
		l.readTable(p, p.read(l.tables[s.Reads[0]]))
	}
	return p
}

// readTable is for a source that has the columns of one table, under their own names.
func (l *lineage) readTable(p *place, from *feed) {
	c := p.source.Computed
	for _, f := range p.fields {
		switch {
		case c != nil && c.Milestones != nil && c.Milestones.Reached[f.From] != nil:
			f.isAltered = true
			f.take(from, from.from.field(c.Milestones.At.Name), shows)
		case c == nil || c.Weight == nil || c.Weight.Column != f.From:
			f.take(from, from.from.field(f.From.Header), copies)
		}
	}
}

func (l *lineage) readJoins(p *place, joining *Joining) {
	feeds := map[*Join]*feed{nil: p.read(l.tables[joining.Own])}
	stored := func(c *SourceColumn) input {
		return input{feed: feeds[c.Join], from: feeds[c.Join].from.field(c.Stored.Name)}
	}
	for _, j := range joining.Joins {
		partner := p.read(l.tables[&j.Kept.Table])
		feeds[j] = partner
		for i, key := range j.Key {
			p.ties = append(p.ties, [2]input{stored(key), {feed: partner, from: partner.from.field(j.PartnerKey[i].Name)}})
		}
	}
	for _, f := range p.fields {
		in := stored(f.From)
		f.take(in.feed, in.from, copies)
	}
}

func (l *lineage) readQuery(p *place) {
	origins := p.source.Query.origins(func(name TableName) []string { return l.named(p.source, name).names() })
	feeds := mapped(origins.Scans, func(name TableName) *feed {
		if table := l.named(p.source, name); table != nil {
			return p.read(table)
		}
		return nil
	})
	at := func(o Origin) input { return input{feed: feeds[o.Scan], from: feeds[o.Scan].from.field(o.Column)} }
	for _, f := range p.fields {
		value := origins.Output(f.From.Header)
		f.isAltered = value.IsAltered
		for _, origin := range value.Reads {
			f.take(at(origin).feed, at(origin).from, value.useOf(origin))
		}
	}
	for _, tie := range origins.Ties {
		p.ties = append(p.ties, [2]input{at(tie[0]), at(tie[1])})
	}
}

// named finds the model's table that a name in a source's query means, or gives nil.
func (l *lineage) named(s *Source, name TableName) *place {
	if kept := s.Computed.Kept(name); kept != nil {
		return l.tables[&kept.Table]
	}
	return l.tables[find(s.Reads, func(t *Table) bool { return strings.EqualFold(t.Name, name.Text) })]
}

func (p *place) add(c *Column) *field {
	p.fields = append(p.fields, &field{Column: c, place: p})
	return p.fields[len(p.fields)-1]
}

func (p *place) read(from *place) *feed {
	f := &feed{from: from, to: p}
	p.feeds, from.readers = append(p.feeds, f), append(from.readers, f)
	return f
}

// take adds an input, unless that is nil, as Starloom's own columns are.
func (f *field) take(feed *feed, from *field, use use) {
	if from != nil {
		in := input{feed, from, f, use}
		f.inputs, from.outputs = append(f.inputs, in), append(from.outputs, in)
	}
}

func (p *place) field(name string) *field {
	return find(p.fields, func(f *field) bool { return strings.EqualFold(f.Name, name) })
}

func (p *place) fieldsOf(columns []*Column) []*field {
	return mapped(columns, func(c *Column) *field { return p.field(c.Name) })
}

// names lists the columns' names. A nil place has none.
func (p *place) names() []string {
	if p == nil {
		return nil
	}
	return Names(columnsOf(p.fields))
}

func columnsOf(fields []*field) []*Column {
	return mapped(fields, func(f *field) *Column { return f.Column })
}

func (p *place) String() string {
	if p.table == nil {
		return "source " + p.source.Name
	}
	return p.table.Name
}

func (f *field) String() string { return f.place.String() + "." + f.Name }

// isHidden is true for a place that users do not describe as a table: a source, a kept table or the log of a dimension with joins.
func (p *place) isHidden() bool {
	return p.table == nil || p.fact != nil && p.fact.Kind == Kept || p.dimension != nil && p.dimension.Joining != nil && p.dimension.Joining.Own == p.table
}

// equals lists the columns of the feeds that a field always equals: those that it copies, and those that are tied to these.
func (f *field) equals() (equal []input) {
	for _, in := range f.inputs {
		if in.use == copies {
			equal = append(equal, input{feed: in.feed, from: in.from})
		}
	}
	for i := 0; i < len(equal); i++ {
		for _, tie := range f.place.ties {
			if side := slices.Index(tie[:], equal[i]); side >= 0 && !slices.Contains(equal, tie[1-side]) {
				equal = append(equal, tie[1-side])
			}
		}
	}
	return equal
}

// reaches reports whether a condition holds for the field, or for one that is made of it with at least some use.
func (f *field) reaches(least use, holds func(*field) bool) bool {
	return holds(f) || slices.ContainsFunc(f.outputs, func(out input) bool { return out.use >= least && out.to.reaches(least, holds) })
}

// comesFrom reports whether a condition holds for the field, or for one that it is a copy of.
func (f *field) comesFrom(holds func(*field) bool) bool {
	return holds(f) || slices.ContainsFunc(f.inputs, func(in input) bool { return in.use == copies && in.from.comesFrom(holds) })
}

// isJoinedStage is true for a table's rows once they have their partners, and false for those that it reads from its own source.
func (p *place) isJoinedStage() bool { return p.table.Joining != nil && p.table.Joining.Own != p.table }
