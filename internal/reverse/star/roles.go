package star

import (
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
)

// role is what a table's rows are.
type role int

const (
	undecided role = iota
	// A thing lasts and is described. It becomes a dimension, or is folded into one.
	thing
	// An event happens and is measured. It becomes a fact, as do its lines.
	event
	// A pairing ties things to each other, many to many. It becomes a fact without a time.
	pairing
	// A waypoint only leads from events to things, as a copy on a shelf does to its film and its store.
	waypoint
)

func isEvent(t *Table) bool { return t.role == event }

// classify decides what each table is, by the strongest evidence first.
func classify(tables []*Table) {
	decide := func(r role, why string, holds func(*Table) bool) {
		for _, t := range tables {
			if t.role == undecided && holds(t) {
				t.role, t.why = r, why
			}
		}
	}
	isMarked := func(marks vocabulary) func(*Table) bool {
		return func(t *Table) bool {
			words := strings.Split(naming.Table(t.Name), "_")
			return len(words) > 1 && (marks.has(words[0]) || marks.has(words[len(words)-1]))
		}
	}
	decide(event, "its rows have no key", func(t *Table) bool { return len(t.Key) == 0 })
	decide(thing, "its name says so", isMarked("dim dimension"))
	decide(event, "its name says so", isMarked("fact facts fct"))
	decide(event, "it has a row for each time", func(t *Table) bool {
		return len(t.Key) > 1 && slices.ContainsFunc(t.Key, func(c *Column) bool { return c.Type.IsTime() || slices.Contains(t.dateParts(), c) })
	})
	decide(pairing, "it ties other tables together, many to many", (*Table).isPairing)
	decide(pairing, "it is a list within another table's rows", func(t *Table) bool { return t.Within != nil })
	decide(thing, "it is named like a thing", func(t *Table) bool { return things.has(t.head) })
	decide(event, "it is named like an event", func(t *Table) bool {
		return events.has(t.head) && (t.hasTime() || len(t.References) > 0 || t.has(t.isMeasure))
	})
	decide(event, "it holds the lines of an event", func(t *Table) bool { return lines.hasEndOf(t.head) && t.refersTo(isEvent) })
	decide(thing, "its rows have names", func(t *Table) bool { return t.has(t.isLabel) })
	decide(event, "its rows happen at a time", func(t *Table) bool {
		return t.has(func(c *Column) bool { return c.isOccasion() && c != t.Version }) || t.hasTime() && len(t.References) > 0 && t.has(t.isMeasure)
	})
	decide(event, "it belongs to an event", func(t *Table) bool { return t.refersTo(isEvent) })
	decide(thing, "other tables refer to it", func(t *Table) bool { return len(t.referrers) > 0 })
	decide(thing, "it says more of another table's rows", func(t *Table) bool { return t.extended() != nil })
	decide(event, "it has a time or numbers, and nothing refers to it", func(t *Table) bool { return t.hasTime() || t.has(t.isMeasure) })
	decide(thing, "it has neither a time nor numbers", func(*Table) bool { return true })
	for _, t := range tables {
		t.refineRole()
	}
}

// refineRole needs to know what the table's neighbours are.
func (t *Table) refineRole() {
	switch {
	case t.role == pairing && (t.refersTo(isEvent) || t.has((*Column).isOccasion)):
		if t.role = event; t.refersTo(isEvent) {
			t.why = "it holds the lines of an event"
		}
	case t.role != thing || t.Version != nil:
	case len(t.referrers) == 0 && t.extended() != nil && t.extended().role == thing:
		t.extended().extensions = append(t.extended().extensions, t)
	case !things.has(t.head) && len(t.References) > 1 && !t.has(t.isAttribute) && len(t.referrers) > 0 &&
		!slices.ContainsFunc(t.referrers, func(other *Table) bool { return !isEvent(other) }):
		t.role = waypoint
	}
}

func (t *Table) hasTime() bool {
	return t.dateParts() != nil || t.has(func(c *Column) bool { return c.Type.IsTime() && !c.isBookkeeping() && c != t.Version })
}

// isPairing holds if the key is made of several references, or if the table has nothing else to say and nothing refers to it.
func (t *Table) isPairing() bool {
	inKey := where(t.References, func(r *Reference) bool { return len(without(r.Columns, t.Key...)) == 0 })
	if len(inKey) > 1 && !slices.ContainsFunc(t.Key, func(c *Column) bool { return !t.refersBy(c) }) {
		return true
	}
	says := func(c *Column) bool { return t.isAttribute(c) && (!c.Type.IsTime() || c.isOccasion()) }
	isNamedAfterBoth := len(where(t.References, func(r *Reference) bool { return strings.Contains(t.topic, r.Parent.head) })) > 1
	return len(t.References) > 1 && len(t.referrers) == 0 && !t.has(says) && (isNamedAfterBoth || !things.has(t.head))
}

// extended gives the table whose key is this one's too.
func (t *Table) extended() *Table {
	if r := first(t.References, func(r *Reference) bool { return r.Parent != t && slices.Equal(r.Columns, t.Key) }); r != nil {
		return r.Parent
	}
	return nil
}
