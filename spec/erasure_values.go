package spec

import (
	"slices"
	"strings"
)

// claim is the columns that go blank in an owner's rows.
type claim struct {
	*owner
	blanks []*field
	// unless is a key that overrules the owner's, in the rows that have it.
	unless []*field
}

// add reports whether the claim is new.
func (t *erasureTrace) add(f *field, o *owner) bool {
	c := find(t.claims, func(c *claim) bool { return c.is(o) })
	if c == nil {
		c = &claim{owner: o}
		t.claims = append(t.claims, c)
	}
	isNew := !slices.Contains(c.blanks, f)
	c.blanks = appendNew(c.blanks, f)
	return isNew
}

func (t *erasureTrace) isClaimed(f *field) bool {
	return slices.ContainsFunc(t.claims, func(c *claim) bool { return slices.Contains(c.blanks, f) })
}

// followBack claims a column, what it is made from, and whatever else is made from that. `tagged` is the column that it started from.
func (t *erasureTrace) followBack(f *field, o *owner, tagged *field) {
	t.followOn(f, o, false)
	for _, in := range f.inputs {
		from := in.from
		if in.feed.lookup != nil || in.use == decides || t.isKey(from) || from.isWaived() || in.use == shows && from.isOrdinary() {
			continue
		}
		switch theirs := t.stepBack(o, in.feed); {
		case theirs == nil:
			t.refuseUntraced(tagged, from)
		case theirs.route != nil && t.isMemberItself(theirs):
		case theirs.route != nil && t.foreign[from] != nil && tagged.About == "":
			t.refuse("%s comes from %s, which describes the members of %s too; say whose it is with `about: %s` or `about: %[3]s`",
				tagged, from, t.foreign[from].place, t.Dimension.Name)
		case slices.Contains(theirs.key, from) || from.isNeeded():
			t.refuseNeeded(from)
		default:
			t.followBack(from, theirs, tagged)
		}
	}
}

// step is an owner, with the one that it was found from where a feed leads.
type step struct {
	feed     *feed
	from, to *owner
}

// stepBack is owner.up, and remembers the way.
func (t *erasureTrace) stepBack(o *owner, from *feed) *owner {
	theirs := o.up(from)
	if theirs == nil && from.from.table == nil {
		// The source lacks the key and stores nothing. The tables behind it may still be found by what its reader stores.
		theirs = &owner{place: from.from, key: []*field{{Column: &Column{}, place: from.from}}, as: []Type{{}}, reader: o}
	}
	if theirs != nil {
		t.steps = append(t.steps, step{from, theirs, o})
	}
	return theirs
}

// stepOn is owner.down. Only erased members point at the rows that a route has reached,
// so those rows lead back to theirs, even where nothing stores the key that they point with.
func (t *erasureTrace) stepOn(o *owner, to *feed) *owner {
	for _, s := range t.steps {
		if o != nil && s.feed == to && slices.Equal(s.from.key, o.key) && (o.route != nil && s.from.route != nil || !o.isKnown()) {
			return s.to
		}
	}
	return o.down(to, t.isKey)
}

// isMemberItself reports whether the rows that a route leads to are members in their own right, as a manager is.
func (t *erasureTrace) isMemberItself(o *owner) bool {
	return slices.ContainsFunc(t.owners, func(other *owner) bool { return other.route == nil && slices.Equal(other.key, o.key) })
}

// followOn claims a column and what is made from it. Without an owner, the column must be worked out again
// from blanks. isBlank says whether it comes from a stored column that goes blank.
func (t *erasureTrace) followOn(f *field, o *owner, isBlank bool) {
	switch isStored := f.place.table != nil && !f.follows; {
	case o.isKnown() && !f.follows && !t.add(f, o):
		return
	case o.isKnown() || !isStored:
		isBlank = isBlank || isStored
	case !isBlank || !f.place.isRecomputed():
		if !f.isWaived() {
			t.refuseKeyless(f)
		}
		return
	case f.Required && !f.isAltered:
		t.refuse("%s is required, but would be empty once a member of %s is erased; give it a value with coalesce, or a lookup into %[2]s", f, t.Dimension.Name)
	}
	for _, out := range f.outputs {
		next := out.to
		isTold := out.use == copies || next.Type.Kind == String || next.Type.IsTime() && out.use == shows
		// What a rule binds takes the blank, which need not meet it.
		isRuled := isBlank && (next.Required || len(next.Checks) > 0)
		theirs := t.stepOn(o, out.feed)
		isReached := isTold || isRuled && theirs.isKnown() || isBlank && next.place.table == nil
		switch {
		case t.isKey(next) || !isReached:
		case !isTold && next.place.table == nil:
			t.followRules(next, theirs)
		case next.isNeeded() || next.isLink() && out.use != copies:
			t.checkNeeded(next, out, isBlank)
		case !next.isWaived() || isBlank:
			t.followOn(next, theirs, isBlank)
		}
	}
}

// followRules claims the columns that store a number which a query works out from blanks, if a rule would refuse what it then gives.
func (t *erasureTrace) followRules(f *field, o *owner) {
	for _, out := range f.outputs {
		if next, theirs := out.to, t.stepOn(o, out.feed); theirs.isKnown() && !next.isNeeded() && (next.Required || len(next.Checks) > 0) {
			t.followOn(next, theirs, true)
		}
	}
}

// isKnown is false for nil, and for the owner of a source's rows that only its reader can tell.
func (o *owner) isKnown() bool { return o != nil && o.key[0].Name != "" }

// checkNeeded judges a column that cannot go blank, although a personal value goes into it.
func (t *erasureTrace) checkNeeded(f *field, in input, isBlank bool) {
	isWhole := in.use == copies && !f.isAltered && !in.from.isAltered
	switch d := f.place.dimension; {
	case !isWhole:
	case isBlank && (d == nil || !d.Junk):
		t.refuse("%s identifies or dates rows, but would be empty once a member of %s is erased; give it a value with coalesce", f, t.Dimension.Name)
	case d != nil && d.Junk || IsPII(f.Tags) && len(t.ownersOf(f.place)) > 0:
		t.staysPut(f)
	case !f.isWaived():
		t.refuseNeeded(f)
	}
}

func (t *erasureTrace) refuseNeeded(f *field) {
	t.refuse("%s holds personal values of %s, but identifies, joins or dates rows, so it cannot be blanked; use another column for that, or let it stay with `tags: [pii=false]`",
		f, t.Dimension.Name)
}

func (t *erasureTrace) refuseUntraced(tagged, from *field) {
	t.refuse("%s is made from %s, but nothing says which of those rows are a member's; select the key of %s (%s) as it is and store it, or let the values stay with `tags: [pii=false]` on that source's column",
		tagged, from, from.place, strings.Join(Names(columnsOf(from.place.identity())), ", "))
}

// staysPut reports whether a tagged column cannot go blank, and says so.
func (t *erasureTrace) staysPut(f *field) bool {
	if !t.isKey(f) && f.isNeeded() && !f.place.isHidden() {
		t.remark("%s stays, as it identifies, links or dates rows", f)
	}
	return t.isKey(f) || f.isNeeded()
}

// isWaived reports whether a column is tagged pii=false.
func (f *field) isWaived() bool {
	_, isSet := tagValue(f.Tags, PII)
	return isSet && !IsPII(f.Tags)
}

// isOrdinary reports whether a column that goes into a personal one is also used as it is, without the tag.
func (f *field) isOrdinary() bool {
	return !IsPII(f.Tags) && f.reaches(copies, func(copied *field) bool {
		return copied.isNeeded() || !copied.place.isHidden() && !copied.follows && !IsPII(copied.Tags)
	})
}

// isNeeded reports whether a table's column identifies, ranks or dates its rows, or links them where a blank would be wrong.
func (f *field) isNeeded() bool {
	p := f.place
	if p.table == nil || f.follows {
		return false
	}
	needed := slices.Concat(p.table.Key, p.table.SequenceColumns())
	if p.fact != nil {
		needed = append(append(needed, p.fact.EventTime), p.fact.ReplaceBy...)
	} else {
		needed = append(needed, p.dimension.EffectiveAt, p.dimension.SnapshotAt)
	}
	for _, l := range p.lookups() {
		for i, c := range l.Key {
			// A personal key of another dimension names another person.
			if c.Required || IsPII(l.Dimension.Key[i].Tags) && !l.Dimension.Junk {
				needed = append(needed, c)
			}
		}
	}
	return slices.ContainsFunc(needed, func(c *Column) bool { return c != nil && c.Name == f.Name })
}

func (f *field) isLink() bool {
	return slices.ContainsFunc(f.place.lookups(), func(l *Lookup) bool { return slices.Contains(Names(l.Key), f.Name) })
}

func (p *place) lookups() []*Lookup {
	switch {
	case p.fact != nil:
		return p.fact.Lookups
	case p.dimension != nil:
		return p.dimension.Outriggers
	default:
		return nil
	}
}

// isRecomputed reports whether a table holds only what its source gives now. A history that is dated by the clock holds what it once gave.
func (p *place) isRecomputed() bool {
	d := p.dimension
	return p.isJoinedStage() || p.table.Source.IsDerived() && (d == nil || !d.HasClockHistory() && !d.Snapshots)
}

// claimUnread claims the personal columns that no table takes from a kept one. With `joins`, it goes on to every table that the owner's is made from.
func (t *erasureTrace) claimUnread(o *owner, joins bool) {
	if o.route != nil && t.isMemberItself(o) {
		return
	}
	for _, f := range o.place.personal() {
		isUnread := !f.reaches(shows, func(read *field) bool { return !read.place.isHidden() })
		if o.isKnown() && isUnread && !t.isClaimed(f) && !t.isKey(f) && !f.isNeeded() && !slices.Contains(o.key, f) {
			t.followBack(f, o, f)
		}
	}
	for _, from := range o.place.feeds {
		if theirs := o.up(from); joins && from.lookup == nil && theirs != nil && !t.describesOthers(from.from) {
			t.claimUnread(theirs, true)
		}
	}
}

func (t *erasureTrace) describesOthers(p *place) bool {
	return slices.ContainsFunc(p.fields, func(f *field) bool { return t.foreign[f] != nil && !t.isClaimed(f) })
}

// claimUnnamed reaches the rows that name nobody, but speak of the same thing as a
// member's rows do: the events of the member's order, or an earlier form of one of its rows.
func (t *erasureTrace) claimUnnamed() {
	for _, c := range slices.Clone(t.claims) {
		p := c.place
		mayBeEmpty := func(f *field) bool {
			return (!f.Required || p.table.IsPartial()) && !slices.Contains(p.table.Key, f.Column)
		}
		if p.table == nil || c.route != nil || !slices.ContainsFunc(c.key, mayBeEmpty) {
			continue
		}
		var found []*owner
		if p.table.Source.IsFiles() || p.dimension != nil || p.table.IsPartial() {
			found = append(found, c.across(p.identity(), p.identity()))
		}
		for _, to := range p.readers {
			if computed := to.to.source; computed != nil && computed.Computed != nil && computed.Computed.Milestones != nil {
				found = append(found, t.ownersOfEvents(c.owner, to)...)
			}
		}
		for _, o := range found {
			if o != nil && o.route != nil && !slices.ContainsFunc(t.claims, func(other *claim) bool { return other.is(o) }) {
				t.claims = append(t.claims, &claim{o, c.blanks, c.key})
			}
		}
	}
}

// ownersOfEvents finds the events of an accumulating snapshot's grain: by that row's member and, as the row may have gone, by the other events'.
func (t *erasureTrace) ownersOfEvents(o *owner, to *feed) []*owner {
	stored := to.to.readers[0]
	grain := mapped(stored.to.table.Key, func(c *Column) *field { return o.place.field(c.From.Name) })
	found := []*owner{o.across(grain, grain)}
	if row := o.down(to, t.isKey).down(stored, t.isKey); row != nil {
		found = append(found, row.across(stored.to.fieldsOf(stored.to.table.Key), grain))
	}
	return found
}

// checkPointers refuses to blank a column by which other rows are found.
func (t *erasureTrace) checkPointers() {
	for _, r := range t.routes() {
		for _, f := range r.columns {
			if t.isClaimed(f) {
				t.refuseNeeded(f)
			}
		}
	}
}

// badRows covers every table that quarantines, as a bad row holds all of its source's columns, whatever the table stores.
func (t *erasureTrace) badRows() (all []Subject) {
	for _, p := range t.places {
		// Of a row that is bad once it is joined, a dimension sets aside only the key.
		if p.table == nil || !p.table.Source.Quarantine || p.dimension != nil && p.isJoinedStage() {
			continue
		}
		from := p.feeds[0]
		claims := slices.DeleteFunc(slices.Clone(t.claims), func(c *claim) bool { return c.place != p })
		for _, c := range t.claims {
			stored := c.down(from, t.isKey)
			if c.place == from.from && (stored == nil || !slices.ContainsFunc(claims, func(own *claim) bool { return own.is(stored) })) {
				claims = append(claims, c)
			}
		}
		if len(claims) == 0 {
			// What could not be read may be anything, so a member's bad rows go even if no column is tagged.
			for _, o := range t.ownersOf(p) {
				if o.route == nil {
					claims = append(claims, &claim{owner: o})
				}
			}
		}
		for _, c := range claims {
			all = append(all, Subject{Table: p.table, Match: t.match(c)})
		}
	}
	return all
}
