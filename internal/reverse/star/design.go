package star

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
)

// Model is the draft.
type Model struct {
	// Tables has at most one for each source, in their order.
	Tables []*Drafted
	// Calendar is nil if no fact has a date.
	Calendar *Calendar
}

// Drafted is a dimension or a fact. Its fields are the model's settings, and name columns as the model does.
type Drafted struct {
	Name                             string
	Source                           *Table
	IsFact, IsSnapshot               bool
	Key, ReplaceBy                   []string
	SurrogateKey                     string
	EventTime, EffectiveAt, Sequence string
	Joins                            []Join
	Columns                          []*Attribute
	Lookups                          []Lookup
	Notes                            []string
}

// Join leads to the row of another source. Key is empty where the columns have the names of that source's key.
type Join struct {
	Name   string
	Source *Table
	Key    []string
}

// Attribute is a stored column.
type Attribute struct {
	Name string
	// From is empty for the source's column of the same name, and for one that is computed.
	From string
	// DayOf has the year, month and day of a computed date. DigestOf has the columns of a computed grain.
	DayOf, DigestOf []*Column
	IsPersonal      bool
	About, Additive string

	origin *Column
}

// Lookup is a foreign key into a dimension. Key is empty where the default finds the columns.
type Lookup struct {
	Name, Dimension string
	Key             []string
	// IsCurrent is set where a dimension has versions, and the fact no time by which to choose one.
	IsCurrent bool

	into *Table
}

// Calendar covers whole years.
type Calendar struct {
	Name                string
	FirstYear, LastYear int
	Notes               []string
}

// designer holds what the tables of a draft share.
type designer struct {
	Model
	rows  Rows
	names map[string]bool
}

// Design drafts a star. The tables have been through LeaveOutSecrets and FindKey, and rows is nil if there are none to ask.
// It may rename and retype their columns and add to their notes, so their sources are to be written afterwards.
func Design(tables []*Table, rows Rows) Model {
	d := &designer{rows: rows, names: map[string]bool{}}
	link(tables, rows)
	classify(tables)
	for _, t := range tables {
		t.nameKey()
	}
	allThings := where(tables, func(t *Table) bool { return t.role == thing })
	d.addDimensions(where(allThings, (*Table).needsDimension))
	// A lookup table that was out of every dimension's reach, as in a cycle, gets a dimension of its own.
	for _, t := range allThings {
		if t.dimension == nil && !t.isFolded {
			d.addDimensions([]*Table{t})
		}
	}
	for _, t := range where(tables, func(t *Table) bool { return t.role == event || t.role == pairing }) {
		d.addFact(t)
	}
	for _, t := range where(tables, func(t *Table) bool { return t.role == waypoint }) {
		t.note("guessed to need no table, as it only leads from events to other tables")
	}
	slices.SortStableFunc(d.Tables, func(a, b *Drafted) int { return slices.Index(tables, a.Source) - slices.Index(tables, b.Source) })
	return d.Model
}

// IsStar reports whether some fact has an event time, and looks up a dimension other than the calendar.
func (m Model) IsStar() bool {
	return slices.ContainsFunc(m.Tables, func(t *Drafted) bool {
		return t.IsFact && t.EventTime != "" && slices.ContainsFunc(t.Lookups, func(l Lookup) bool { return l.into != nil })
	})
}

// nameKey calls a plain id after its table, as the columns that refer to it are.
func (t *Table) nameKey() {
	name := t.topic + "_id"
	if len(t.Key) == 1 && strings.EqualFold(t.Key[0].Name, "id") && len(t.referrers) > 0 && !t.has(func(c *Column) bool { return strings.EqualFold(c.Name, name) }) {
		t.Key[0].Name = name
	}
}

// builder puts one table together.
type builder struct {
	*Drafted
	// columnNames starts with those of the source, which a joined or computed column must not hide.
	columnNames, joinNames map[string]bool
	stored                 map[string]*Attribute
}

func newBuilder(t *Drafted) *builder {
	b := &builder{t, map[string]bool{}, map[string]bool{}, map[string]*Attribute{}}
	for _, c := range t.Source.Columns {
		naming.Claim(b.columnNames, c.Name)
	}
	return b
}

func (b *builder) note(format string, args ...any) {
	b.Notes = append(b.Notes, fmt.Sprintf(format, args...))
}

// place is a table as it is reached from the one that is being built.
type place struct {
	*Table
	// join is empty for the table itself. qualifier sets apart what comes through a role, such as billing.
	join, qualifier string
	// trail lists the tables on the way, and this one.
	trail []*Table
}

func (b *builder) home() place { return place{Table: b.Source, trail: []*Table{b.Source}} }

func (p place) spell(c *Column) string {
	if p.join == "" {
		return c.Name
	}
	return p.join + "." + c.Name
}

// canFollow bounds the joins of one table, whose cost grows with each.
func (b *builder) canFollow(from place, r *Reference) bool {
	const deepest, mostJoins = 4, 16
	return len(from.trail) <= deepest && len(b.Joins) < mostJoins && !slices.Contains(from.trail, r.Parent)
}

// follow adds the join for a reference.
func (b *builder) follow(from place, r *Reference) place {
	name, qualifier := r.Parent.Name, from.qualifier
	// What a fact shares with its one header needs no mark, whatever the column that leads there is called.
	isPlain := b.IsFact && len(where(from.References, func(other *Reference) bool { return other.Parent == r.Parent })) == 1
	if role := r.name(); role != r.Parent.topic && !isPlain {
		qualifier = joined(qualifier, strings.TrimSuffix(role, "_"+r.Parent.head))
	}
	if qualifier != "" {
		name = joined(qualifier, r.Parent.topic)
	}
	j := Join{Name: naming.Claim(b.joinNames, name), Source: r.Parent}
	for _, c := range r.Columns {
		j.Key = append(j.Key, from.spell(c))
	}
	if slices.Equal(j.Key, Names(r.Parent.Key)) {
		j.Key = nil
	}
	b.Joins, r.Parent.IsJoined = append(b.Joins, j), true
	return place{r.Parent, j.Name, qualifier, append(slices.Clone(from.trail), r.Parent)}
}

// store gives the attribute that holds a column. A new one from a join takes the first of the names that is free.
func (b *builder) store(at place, c *Column, names ...string) *Attribute {
	if known := b.stored[at.spell(c)]; known != nil {
		return known
	}
	a := &Attribute{Name: c.Name, origin: c}
	if at.join != "" || len(names) > 0 {
		names = append(names, joined(at.qualifier, at.topic, c.short))
		free := slices.IndexFunc(names, func(name string) bool { return !b.columnNames[strings.ToLower(name)] })
		a.Name, a.From = naming.Claim(b.columnNames, names[max(free, 0)]), at.spell(c)
	}
	b.Columns, b.stored[at.spell(c)] = append(b.Columns, a), a
	return a
}

// lookUp adds a foreign key into the dimension of a reference's parent.
func (b *builder) lookUp(at place, r *Reference) {
	into := r.Parent.dimension
	l := Lookup{Name: naming.Claim(b.columnNames, joined(at.qualifier, r.name(), "sk")), Dimension: into.Name, into: r.Parent}
	for _, c := range r.Columns {
		if at.join == "" {
			l.Key = append(l.Key, b.store(at, c).Name)
		} else {
			l.Key = append(l.Key, b.store(at, c, joined(at.qualifier, c.short)).Name)
		}
	}
	if slices.Equal(l.Key, into.Key) {
		l.Key = nil
	}
	l.IsCurrent = b.IsFact && into.EffectiveAt != "" && b.EventTime == ""
	b.Lookups = append(b.Lookups, l)
}

// rank says which of a key's rows is the latest.
func (b *builder) rank() {
	if t := b.Source; t.Version == nil {
		b.Sequence = t.Sequence()
	} else {
		b.Sequence = t.Version.Name
		b.note("guessed that the row with the highest %s counts, as %s repeats", b.Sequence, listed(t.Key))
	}
}

func (b *builder) notePersonal() {
	if names := attributeNames(b.Columns, func(a *Attribute) bool { return a.IsPersonal }); names != "" {
		b.note("guessed to be personal: %s", names)
	}
}

func attributeNames(all []*Attribute, wanted func(*Attribute) bool) string {
	var names []string
	for _, a := range where(all, wanted) {
		names = append(names, a.Name)
	}
	return strings.Join(names, ", ")
}

func (b *builder) joinedSources() string {
	var names []string
	for _, j := range b.Joins {
		if !slices.Contains(names, j.Source.Name) {
			names = append(names, j.Source.Name)
		}
	}
	return strings.Join(names, ", ")
}
