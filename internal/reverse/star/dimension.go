package star

import (
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// needsDimension holds for a thing that is more than a lookup table of other things.
func (t *Table) needsDimension() bool {
	if whole := t.extended(); whole != nil && slices.Contains(whole.extensions, t) {
		return false
	}
	return len(t.referrers) == 0 || t.describesPeople() || slices.ContainsFunc(t.referrers, func(other *Table) bool { return other.role != thing })
}

// canBeFolded holds for a lookup table, and for a place or a class even if facts look it up too.
func (t *Table) canBeFolded() bool {
	return t.role == thing && (t.dimension == nil || classes.has(t.head) && !t.describesPeople())
}

// addDimensions names them all first, as they may look each other up.
func (d *designer) addDimensions(tables []*Table) {
	for _, t := range tables {
		t.dimension = &Drafted{Name: naming.Claim(d.names, "dim_"+t.topic), Source: t, Key: Names(t.Key)}
		d.Tables = append(d.Tables, t.dimension)
	}
	// Of the dimensions in a cycle, the one that is built last goes without its lookup. People go first, so that staff keep their store.
	for _, t := range slices.Concat(where(tables, (*Table).describesPeople), where(tables, func(t *Table) bool { return !t.describesPeople() })) {
		newBuilder(t.dimension).buildDimension()
	}
}

func (b *builder) buildDimension() {
	t := b.Source
	b.note("guessed a dimension, as %s; its key is %s", t.why, listed(t.Key))
	usual := strings.TrimPrefix(b.Name, "dim_") + "_sk"
	if name := naming.Claim(b.columnNames, usual); name != usual {
		b.SurrogateKey = name
	}
	b.chooseHistory()
	for _, c := range t.Columns {
		var a *Attribute
		switch isOurs := slices.Contains([]string{spec.ValidFrom, spec.ValidTo, spec.IsCurrent}, strings.ToLower(c.Name)); {
		case c.Name == b.EffectiveAt:
			continue
		case isOurs && b.EffectiveAt != "":
			a = b.store(b.home(), c, "source_"+c.Name)
		default:
			a = b.store(b.home(), c)
		}
		a.IsPersonal = t.LooksPersonal(c)
	}
	b.fold(b.home())
	if len(b.Joins) > 0 {
		b.note("guessed that these only describe its members, and folded them in: %s", b.joinedSources())
	}
	whose := b.Name
	if at := slices.IndexFunc(b.Lookups, func(l Lookup) bool { return l.into.describesPeople() }); at >= 0 && t.head == "address" {
		whose = b.Lookups[at].Name
	}
	for _, a := range b.Columns {
		// Erasure must be told whose a value is if another dimension may have it too, or if the row names other people.
		if a.IsPersonal && (strings.Contains(a.From, ".") || len(b.Lookups) > 0) {
			a.About = whose
		}
	}
	b.notePersonal()
}

func (b *builder) chooseHistory() {
	t := b.Source
	if t.HasHistory() {
		b.EffectiveAt = t.Version.Name
		b.note("guessed type 2, as %s tells a member's rows apart", b.EffectiveAt)
		for _, name := range []string{spec.ValidFrom, spec.ValidTo, spec.IsCurrent} {
			b.columnNames[name] = true
		}
		return
	}
	b.rank()
	if edited := first(t.Columns, func(c *Column) bool { return c.IsRequired && c.isBookkeeping() && changeTimes.hasAny(c.words) }); edited != nil {
		b.note("guessed type 1; to keep its history, set `scd: 2` and `effective_at: %s`", edited.Name)
	}
}

// fold takes in the lookup tables that a place refers to, and looks up the dimensions.
func (b *builder) fold(at place) {
	for _, r := range at.References {
		switch parent := r.Parent; {
		case parent == at.Table:
			b.foldParent(at, r)
		case slices.Contains(at.trail, parent):
		case parent.canBeFolded() && b.canFollow(at, r):
			b.takeIn(b.follow(at, r), parent.head == "address")
		case parent.dimension != nil && !parent.dimension.looksUp(b.Drafted):
			b.lookUp(at, r)
		case parent.dimension != nil && at.join == "":
			b.note("%s stays an ordinary column, as %s looks this dimension up, and lookups cannot form a cycle", listed(r.Columns), parent.dimension.Name)
		case at.join != "":
			for _, c := range r.Columns {
				b.store(at, c, joined(at.qualifier, c.short))
			}
		}
	}
	for _, extension := range at.extensions {
		if r := (&Reference{at.Key, extension}); b.canFollow(at, r) {
			b.takeIn(b.follow(at, r), true)
		}
	}
}

// takeIn stores the attributes of a joined table. Unless they speak for themselves, their names start with the table's.
func (b *builder) takeIn(at place, namesAreClear bool) {
	if !at.isFolded && at.dimension == nil {
		at.note("guessed to need no table of its own, as it only describes the rows of others")
	}
	at.isFolded = true
	ofPerson := b.Source.describesPeople() && (namesAreClear || len(at.trail) == 2 && at.head == "location")
	for _, c := range at.having(func(c *Column) bool { return at.isAttribute(c) && (!c.Type.IsTime() || c.words[0] != "created") }) {
		name := joined(at.qualifier, at.topic, c.short)
		if namesAreClear || slices.Contains(c.words, at.head) {
			name = joined(at.qualifier, c.short)
		}
		b.store(at, c, name).IsPersonal = at.isPersonal(c, ofPerson || b.Source.head == "address" && namesAreClear)
	}
	if !at.has(at.isAttribute) && len(at.References) == 0 {
		b.store(at, at.Key[0], joined(at.qualifier, at.topic, at.Key[0].short))
	}
	b.fold(at)
}

// foldParent takes the name of a row's parent in its own table. The name of a person's superior is left to that person's row.
func (b *builder) foldParent(at place, r *Reference) {
	label := first(at.Columns, at.isLabel)
	if label != nil && !at.describesPeople() {
		parent := b.follow(at, r)
		b.store(parent, label, joined(parent.qualifier, at.topic, strings.TrimPrefix(label.short, at.head+"_")))
	}
	if at.join == "" && len(r.Columns) == 1 {
		b.note("for all of a member's ancestors, add a fact with `hierarchy: {dimension: %s, parent: %s}`", b.Name, r.Columns[0].Name)
	}
}

// looksUp reports whether one dimension leads to another, however indirectly.
func (t *Drafted) looksUp(other *Drafted) bool {
	seen, queue := map[*Drafted]bool{t: true}, []*Drafted{t}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, l := range queue[0].Lookups {
			if next := l.into.dimension; !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return seen[other]
}
