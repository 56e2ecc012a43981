package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// erasureTrace works out an Erasure. It first follows the member's key through the model. Then it decides whose
// each personal column is, and follows that column's values back to where they came from, and on to wherever they go.
type erasureTrace struct {
	*lineage
	*Erasure
	// owners starts with the dimension's own.
	owners []*owner
	claims []*claim
	steps  []step
	// foreign has the columns that hold values of other dimensions' members, each with the column that says so.
	foreign map[*field]*field
}

func (l *lineage) traceErasure(d *Dimension, key ErasedKey) *erasureTrace {
	t := &erasureTrace{lineage: l, Erasure: &Erasure{Dimension: d, Key: key}, foreign: map[*field]*field{}}
	home := l.tables[&d.Table]
	named := &owner{as: mapped(key.Parts, func(part KeyPart) Type { return part.Type })}
	t.spreadKey(named.moved(mapped(key.Parts, func(part KeyPart) *field { return home.field(part.Name) })))
	t.findForeign()
	for _, f := range home.personal() {
		t.claimOwn(f)
	}
	var tagged []*field
	for _, p := range l.places {
		if p != home {
			tagged = append(tagged, p.personal()...)
		}
	}
	// A column that says whose it is settles that for its copies. Kept tables come last, as they mostly inherit their tags.
	for _, isDue := range []func(*field) bool{
		func(f *field) bool { return !f.place.isHidden() && f.About != "" },
		func(f *field) bool { return !f.place.isHidden() && f.About == "" },
		func(f *field) bool {
			return f.place.isHidden() && !f.reaches(copies, t.isDescribed)
		},
	} {
		for _, f := range tagged {
			if isDue(f) && !t.isKey(f) {
				t.claimTagged(f)
			}
		}
	}
	t.claimUnread(t.owners[0], true)
	for _, c := range slices.Clone(t.claims) {
		t.claimUnread(c.owner, false)
	}
	t.claimUnnamed()
	t.checkPointers()
	return t
}

// isDescribed reports whether a column is one of the user's own, in a table that can tell the member's rows.
func (t *erasureTrace) isDescribed(f *field) bool {
	return !f.place.isHidden() && !f.follows && (f.About != "" || len(t.ownersOf(f.place)) > 0)
}

// spreadKey finds every place that has the member's key, and those that look up a dimension which has it.
func (t *erasureTrace) spreadKey(first *owner) {
	t.owners = []*owner{first}
	add := func(o *owner) {
		if o != nil && !slices.ContainsFunc(t.owners, o.is) {
			t.owners = append(t.owners, o)
		}
	}
	for i := 0; i < len(t.owners); i++ {
		o := t.owners[i]
		for _, from := range o.place.feeds {
			if found := o.up(from); found != nil && found.route == nil {
				add(found)
			}
		}
		for _, to := range o.place.readers {
			// The members who merely point at an erased one, as at their manager, are other people.
			if to.lookup == nil || o == first || o.place != first.place {
				add(o.down(to, t.isKey))
			}
		}
	}
}

// isKey reports whether a column holds a part of members' own keys.
func (t *erasureTrace) isKey(f *field) bool {
	return slices.ContainsFunc(t.owners, func(o *owner) bool { return o.route == nil && slices.Contains(o.key, f) })
}

func (t *erasureTrace) ownersOf(p *place) []*owner {
	return slices.DeleteFunc(slices.Clone(t.owners), func(o *owner) bool { return o.place != p })
}

// personal lists the columns that are tagged pii and hold values of their own.
func (p *place) personal() []*field {
	return slices.DeleteFunc(slices.Clone(p.fields), func(f *field) bool { return f.follows || !IsPII(f.Tags) })
}

// findForeign marks the columns that the personal columns of unrelated dimensions are made from, as far as those dimensions' keys go too.
func (t *erasureTrace) findForeign() {
	var mark func(f, reason *field, o *owner)
	mark = func(f, reason *field, o *owner) {
		t.foreign[f] = reason
		for _, in := range f.inputs {
			if from := o.up(in.feed); in.use >= shows && from != nil && from.route == nil {
				mark(in.from, reason, from)
			}
		}
	}
	for _, d := range t.project.Dimensions {
		home := t.tables[&d.Table]
		if home == nil || d.Junk || d == t.Dimension {
			continue
		}
		key := &owner{as: mapped(d.Key, func(c *Column) Type { return c.Type })}
		for _, f := range home.personal() {
			if f.About == d.Name || f.About == "" && len(t.ownersOf(home)) == 0 {
				mark(f, f, key.moved(home.fieldsOf(d.Key)))
			}
		}
	}
}

// ownersByLookup gives the owners that some of a table's lookups bring to it.
func (t *erasureTrace) ownersByLookup(p *place, isWanted func(*Lookup) bool) (found []*owner) {
	for _, from := range p.feeds {
		if from.lookup == nil || !isWanted(from.lookup) {
			continue
		}
		theirs := t.ownersOf(from.from)
		if from.lookup.Dimension == t.Dimension {
			theirs = theirs[:1]
		}
		for _, o := range theirs {
			if o = o.down(from, t.isKey); o != nil && !slices.ContainsFunc(found, o.is) {
				found = append(found, o)
			}
		}
	}
	return found
}

// claimOwn claims a personal column of the dimension itself. If it is about someone else, only the member's own rows lose it.
func (t *erasureTrace) claimOwn(f *field) {
	switch o := t.owners[0]; {
	case t.staysPut(f):
	case f.About == "" || f.About == t.Dimension.Name:
		t.followBack(f, o, f)
	default:
		t.add(f, o)
		t.disown(f)
	}
}

// claimTagged claims a personal column of another place, if it is the member's.
func (t *erasureTrace) claimTagged(f *field) {
	var owners []*owner
	switch {
	case f.About == t.Dimension.Name:
		owners = append(owners, t.soleOwner(f))
	case f.About != "":
		if owners = t.ownersByLookup(f.place, func(l *Lookup) bool { return l.Name == f.About }); len(owners) == 0 {
			t.disown(f)
		}
	case len(t.ownersOf(f.place)) > 0 && !t.isClaimed(f) && !t.isForeign(f) && !t.staysPut(f):
		owners = append(owners, t.soleOwner(f))
	}
	for _, o := range owners {
		if o != nil && !t.staysPut(f) {
			t.followBack(f, o, f)
		}
	}
}

// disown notes that a column, and what it is copied from, is about someone else.
func (t *erasureTrace) disown(f *field) {
	f.comesFrom(func(from *field) bool {
		t.foreign[from] = cmp.Or(t.foreign[from], f)
		return false
	})
}

// isForeign reports whether a column holds somebody else's values. If only lineage says so, the user is told.
func (t *erasureTrace) isForeign(f *field) bool {
	var reason *field
	f.comesFrom(func(from *field) bool { reason = t.foreign[from]; return reason != nil })
	if reason != nil && reason.About == "" {
		if f.place.isHidden() {
			f = reason
		}
		t.remark("%s stays, as it describes the members of %s; if it is about those of %s, give it `about`", f, reason.place, t.Dimension.Name)
	}
	return reason != nil
}

// soleOwner gives the one key that a column without `about` can belong to. If there is no such key it refuses, and gives nil.
func (t *erasureTrace) soleOwner(f *field) *owner {
	p := f.place
	candidates := t.ownersByLookup(p, func(l *Lookup) bool { return l.Dimension == t.Dimension })
	for _, isWanted := range []func(*owner) bool{
		func(o *owner) bool { return o.route == nil && p.table != nil && slices.Equal(o.key, p.identity()) },
		func(o *owner) bool { return o.route == nil },
		func(*owner) bool { return !p.isHidden() },
	} {
		if len(candidates) == 0 {
			candidates = slices.DeleteFunc(t.ownersOf(p), func(o *owner) bool { return !isWanted(o) })
		}
	}
	var choices []string
	hasOthers := false
	for _, from := range p.feeds {
		if isRelated := len(t.ownersOf(from.from)) > 0; from.lookup != nil && (isRelated || from.from.describesPeople()) {
			choices, hasOthers = append(choices, "`about: "+from.lookup.Name+"`"), hasOthers || !isRelated
		}
	}
	switch {
	case len(candidates) == 1 && (!hasOthers || f.About != ""):
		return candidates[0]
	case len(candidates) == 0 && f.About != "":
		t.refuseKeyless(f)
	case len(candidates) == 0:
	case p.table == nil:
		// No table with a key stores it. Bad rows may, and those go with any of their keys.
		for _, o := range candidates {
			t.followOn(f, o, false)
		}
	case p.isHidden():
		t.refuse("%s is pii, and its rows name several members of %s; store it in a table that says whose it is with `about`, or take it out of its source", f, t.Dimension.Name)
	case len(choices) > 1:
		t.refuse("%s is pii, and its rows name several people; say whose it is with %s", f, strings.Join(choices, " or "))
	default:
		t.refuse("%s is pii, and its rows name several members of %s; give %s a lookup for the one whose it is", f, t.Dimension.Name, p)
	}
	return nil
}

// describesPeople reports whether a dimension has personal columns of its own.
func (p *place) describesPeople() bool { return !p.dimension.Junk && len(p.personal()) > 0 }

func (t *erasureTrace) refuseKeyless(f *field) {
	t.refuse("%s holds personal values of %s, but nothing in %s says whose; give it a lookup into %[2]s, or store that key in it. If they are not personal there, say `tags: [pii=false]`", f, t.Dimension.Name, f.place)
}

func (t *erasureTrace) refuse(format string, args ...any) {
	t.Refusals = appendNew(t.Refusals, fmt.Sprintf(format, args...))
}

func (t *erasureTrace) remark(format string, args ...any) {
	t.Remarks = appendNew(t.Remarks, fmt.Sprintf(format, args...))
}

func appendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
