package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

var bookkeepingTime = regexp.MustCompile(`(^|_)(load|loaded|etl|dw|insert|inserted|update|updated|modified|ingest|ingested|processed)(_|(at|on|ts|dt)?$)`)

func (d *draft) readFact(t *table) {
	d.findLookups(t)
	// Where several lookups use one dimension, the one that is named after it chooses its key columns first.
	for _, l := range slices.Concat(where(t.lookups, func(l *lookup) bool { return l.role() == "" }), t.lookups) {
		t.completeKey(l)
	}
	t.key = t.grain()
	for _, l := range t.lookups {
		t.findCopies(l)
	}
	t.readEventTime()
	t.readSequence(t.Column("_sequence"))
	if t.sides[ddl.KindTombstones] != nil {
		t.settings.text("deleted_when", t.input("deleted", ofKind(spec.Boolean)))
	}
}

// declaredGrain is the declared key with each foreign key replaced by its business
// key, as a grain's columns must come from the source.
func (t *table) declaredGrain() (grain []*column) {
	declared := t.primary
	if len(t.uniques) > 0 && (declared == nil || len(declared) == 1 && declared[0].Identity) {
		declared = t.uniques[0]
	}
	if len(t.primary) == 1 && t.primary[0].Identity && declared[0] == t.primary[0] {
		t.note("its key %s is generated; the source must supply it, or name another grain", declared[0].Name)
	} else if len(t.primary) == 1 && t.primary[0].Identity {
		t.stored = without(t.stored, t.primary[0])
		t.note("left out %s, a generated number; the grain identifies a row", t.primary[0].Name)
	}
	for _, c := range declared {
		parts := []*column{c}
		if l := first(t.lookups, func(l *lookup) bool { return l.column == c }); l != nil {
			parts = l.key
		}
		grain = append(grain, without(parts, grain...)...)
	}
	return grain
}

func (t *table) grain() []*column {
	if grain := t.withRole(ddl.RoleKey); grain != nil {
		return grain
	}
	if grain := t.declaredGrain(); grain != nil {
		return grain
	}
	if tombstones := t.sides[ddl.KindTombstones]; tombstones != nil {
		// A tombstone also names the group that its row is replaced with, which may be NULL in the fact.
		return where(t.stored, func(c *column) bool { return tombstones.Column(c.Name) != nil && c.NotNull })
	}
	var guessed []*column
	if t.isOwn {
		guessed = t.ownGrain()
	} else if guessed = t.guessGrain(); len(guessed) == 0 {
		return []*column{t.addKey()}
	}
	t.note("guessed the grain %s, as no key is declared", listed(guessed))
	return guessed
}

// ownGrain finds the grain of a fact that Starloom made. Its columns come first, allow
// no NULL, and are also in the queue of pending rows.
func (t *table) ownGrain() []*column {
	queued := t.queued()
	run := leading(t.stored, func(c *column) bool { return c.NotNull && slices.Contains(queued, c) })
	size := len(run)
	for ; size > 1; size-- {
		last := run[size-1]
		// The queue also holds lookup keys and the event time. Any other column in it must be part of the grain.
		mayBeRequired := t.isLookupKey(last) || last.Type.IsTime() && first(without(queued, run...), func(c *column) bool { return c.Type.IsTime() }) == nil
		if t.sides[ddl.KindPending] == nil {
			mayBeRequired = !keyName.MatchString(naming.Column(last.Name))
		}
		// Without an identifier of its own, a fact is likely one row for each member and time.
		if !mayBeRequired || !slices.ContainsFunc(run[:size-1], func(c *column) bool { return !t.isLookupKey(c) && !c.Type.IsTime() }) {
			break
		}
	}
	return slices.Clone(t.stored[:max(size, 1)])
}

func (t *table) likelyEventTime(columns []*column) *column {
	times := where(columns, func(c *column) bool {
		return c.Type.IsTime() && (t.isOwn || !bookkeepingTime.MatchString(naming.Column(c.Name)))
	})
	return cmp.Or(first(times, func(c *column) bool { return c.Type.Kind == spec.Timestamp }), first(times, func(*column) bool { return true }))
}

func (t *table) readEventTime() {
	var clock *column
	isNeeded := false
	for _, l := range t.lookups {
		if r := l.rules; r != nil && r.byTime && len(r.inputs) > len(l.key) {
			clock = t.Column(r.inputs[len(r.inputs)-1])
		}
		isNeeded = isNeeded || l.dimension.isVersions && (l.rules == nil || l.rules.byTime)
	}
	if clock == nil && t.sides[ddl.KindPending] != nil {
		clock = t.likelyEventTime(where(t.queued(), func(c *column) bool { return !t.isLookupKey(c) && !slices.Contains(t.key, c) }))
	}
	if clock == nil && isNeeded {
		if clock = t.likelyEventTime(t.queued()); clock != nil {
			t.note("guessed that %s says which version of a dimension a row links to", clock.Name)
		} else {
			t.note("it has no time column, so its lookups follow the current version")
		}
	}
	if clock != nil {
		t.eventTime = clock
		t.settings.text("event_time", clock.Name)
	}
}

// readMissing explains the tables of held rows and the dimensions with placeholders.
func (d *draft) readMissing() {
	var all []*lookup
	for _, t := range d.of(fact) {
		all = append(all, t.lookups...)
		rejecting := where(t.lookups, func(l *lookup) bool { return l.rules != nil && l.rules.reject })
		if t.sides[ddl.KindHeld] != nil && len(rejecting) == 0 && len(t.lookups) > 0 {
			rejecting = []*lookup{cmp.Or(first(t.lookups, func(l *lookup) bool { return l.dimension.flag(spec.IsInferred) == nil }), t.lookups[0])}
			t.note("guessed that %s is the lookup that holds rows back", rejecting[0].Name)
		}
		for _, l := range rejecting {
			l.missing = spec.Reject
		}
	}
	for _, t := range d.of(dimension) {
		l := first(all, func(l *lookup) bool { return l.dimension == t && l.missing == "" })
		if t.isOwn && t.flag(spec.IsInferred) != nil && l != nil {
			l.missing = spec.Infer
			t.note("guessed that %s is the lookup that makes its placeholders", l.Name)
		}
	}
}

func (t *table) lookupYAML(l *lookup) mapping {
	m := block().text("dimension", l.dimension.Name)
	if l.Comment != "Links to "+l.dimension.Name {
		m.text("description", l.Comment)
	}
	if !slices.Equal(names(l.key), names(l.dimension.key)) {
		m.list("key", names(l.key))
	}
	var attributes []string
	renamed := inline()
	for _, pair := range l.copies {
		if renamed.text(pair[0].Name, pair[1].Name); strings.EqualFold(pair[0].Name, pair[1].Name) {
			attributes = append(attributes, pair[1].Name)
		}
	}
	if len(attributes) == len(l.copies) {
		m.list("copy", attributes)
	} else {
		m.set("copy", renamed.Node)
	}
	if t.kind == dimension && l.rules != nil && l.rules.byTime {
		m.text("version", "event_time")
	} else if t.kind == fact && l.dimension.isVersions && (t.eventTime == nil || l.rules != nil && !l.rules.byTime) {
		m.text("version", "current")
	}
	if l.rules != nil && !l.rules.nearest {
		m.text("outside_history", "unknown")
	}
	return m.text("missing", string(l.missing)).text("late_flag", l.lateFlag)
}
