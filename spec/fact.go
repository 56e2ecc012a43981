package spec

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

func (r *resolver) resolveFact(n *node) *Fact {
	f := &Fact{}
	t := r.newTable(&f.Table, n)
	f.fact = f
	t.resolveKind(f)
	t.resolveColumns("grain")
	f.EventTime = t.stored(n.get("event_time"))
	t.checkIsTime(n.get("event_time"), f.EventTime)
	for _, name := range n.get("replace_by").items() {
		f.ReplaceBy = append(f.ReplaceBy, t.stored(name))
	}

	// Foreign keys claim their names before copied columns do, so that a clash is reported at the copy.
	entries := mapped(n.get("lookups").entries(), r.throughHistory)
	lookups := make([]*Lookup, len(entries))
	for i, entry := range entries {
		lookups[i] = t.resolveLookup(f, entry)
	}
	for i, lookup := range lookups {
		t.claimName(t.taken, entries[i].name(), entries[i].namePos())
		if lookup == nil {
			continue
		}
		t.resolveLookupColumns(lookup, entries[i])
		f.Lookups = append(f.Lookups, lookup)
		lookup.Dimension.Lookups = append(lookup.Dimension.Lookups, lookup)
	}
	f.Thresholds = r.resolveThresholds(n.get("thresholds"), f)
	t.checkClusterBy()
	t.checkKind(f)
	r.resolveMirror(f, n)
	t.joinFact(f)
	return f
}

func (t *tableResolver) resolveLookup(f *Fact, n *node) *Lookup {
	name := n.get("dimension")
	if name == nil {
		if !n.has("dimension") && !n.broken {
			t.problems.Add(n.namePos(), CodeMissingKey, "add `dimension:`", "%q needs the key \"dimension\"", n.name())
		}
		return nil
	}
	d := t.dimensions[name.value]
	if d == nil {
		t.reportUnknown(name, "dimension", slices.Sorted(maps.Keys(t.dimensions)))
		return nil
	}
	l := &Lookup{
		Name:        n.name(),
		Pos:         n.namePos(),
		Description: n.get("description").text(),
		RenamedFrom: n.get("renamed_from").text(),
		Fact:        f,
		Dimension:   d,
		PointInTime: d.SCD == 2 && n.get("version").text() != "current",
		Nearest:     n.get("outside_history").text() != "unknown",
		Missing:     cmp.Or(Missing(n.get("missing").text()), Unknown),
	}
	t.resolveLookupKey(l, n)
	t.resolveRules(l, n.get("reserved"))
	if l.PointInTime && f.EventTime == nil && !t.node.has("event_time") {
		t.problems.Add(l.Pos, CodeNoEventTime, "add `event_time:` to the fact, or `version: current` to the lookup",
			"%s looks up a version of %s by time, but %s has no `event_time`", l.Name, d.Name, f.Name)
	}
	if l.Missing == Infer && d.Generated() != nil {
		t.problems.Add(n.get("missing").pos, CodeConflict, "use `missing: unknown`, and widen the range", "%s is generated, so it takes no placeholders", d.Name)
	}
	if l.Missing == Infer && d.External != nil {
		t.problems.Add(n.get("missing").pos, CodeConflict, "use `missing: unknown`", "`infer` would write to %s, which another tool keeps", d.Name)
	}
	if written := n.get("give_up_after"); written != nil && written.value != "never" {
		var ok bool
		if l.GiveUpAfter, ok = parseDuration(written.value); !ok {
			t.problems.Add(written.pos, CodeBadValue, "write a whole number and s, m, h, d or w, such as 7d", "%q is not a duration", written.value)
		}
	}
	return l
}

func (t *tableResolver) resolveLookupKey(l *Lookup, n *node) {
	d := l.Dimension
	written := n.get("key")
	if t.table.Source != nil {
		written = t.generatedKey(l, n)
	}
	names := written.items()
	if written == nil && !n.has("key") {
		for _, column := range d.Key {
			// If a junk dimension has the same source, the fact derives the key's columns just as the dimension does.
			if lent := t.dimensionNodes[d].get("columns").get(column.Name); d.Junk && d.Source == t.table.Source && lent != nil && t.table.Column(column.Name) == nil {
				t.addColumn(lent)
			}
			if source := t.table.Source; column.Type.Kind == "" || source == nil {
				return
			} else if source.Column(column.Name) == nil && t.table.Column(column.Name) == nil {
				t.problems.Add(l.Pos, CodeReference, "name the columns that hold it with `key:`; "+t.suggestJoined(column.Name, source.columnNames()),
					"%s has the key %q, and source %q has no such column", d.Name, column.Name, source.Name)
				return
			}
			names = append(names, &node{pos: l.Pos, value: column.Name})
		}
	}
	for _, name := range names {
		l.Key = append(l.Key, t.stored(name))
	}
	if len(l.Key) == 0 || len(d.Key) == 0 {
		return
	}
	if len(l.Key) != len(d.Key) {
		t.problems.Add(written.pos, CodeKeyMismatch, "list one column for each of: "+strings.Join(Names(d.Key), ", "),
			"%s gives %d key columns, but %s has %d", l.Name, len(l.Key), d.Name, len(d.Key))
		return
	}
	for i, ours := range l.Key {
		theirs := d.Key[i]
		if ours.Type.Kind != "" && theirs.Type.Kind != "" && ours.Type != theirs.Type && (!ours.Type.IsInteger() || !theirs.Type.IsInteger()) {
			t.problems.Add(names[i].pos, CodeKeyMismatch, "declare both with the same type",
				"%q has type %s, but the key %s.%s has type %s", ours.Name, ours.Type, d.Name, theirs.Name, theirs.Type)
		}
	}
}

// resolveLookupColumns reads the columns that a lookup adds beside its foreign key.
func (t *tableResolver) resolveLookupColumns(l *Lookup, n *node) {
	d := l.Dimension
	for _, attribute := range append(n.get("copy").items(), n.get("copy").entries()...) {
		name := attribute
		if n.get("copy").shape == mapping {
			name = attribute.key
		}
		column := d.Attribute(attribute.value)
		switch first, clash := t.taken[strings.ToLower(name.value)]; {
		case attribute.broken:
		case column == nil:
			t.problems.Add(attribute.pos, CodeReference, Suggest(attribute.value, Names(d.Attributes())), "%s has no column %q", d.Name, attribute.value)
		case clash:
			t.problems.Add(name.pos, CodeDuplicate,
				fmt.Sprintf("give the copy its own name: `copy: {%s_%s: %s}`", strings.TrimSuffix(l.Name, "_sk"), column.Name, column.Name),
				"%s already has a column %q, from %s", t.table.Name, name.value, first)
		default:
			t.claimName(t.taken, name.value, name.pos)
			l.Copies = append(l.Copies, Copy{name.value, column})
		}
	}
	if key := d.DurableKey; key != nil && !slices.ContainsFunc(l.Copies, func(c Copy) bool { return c.Attribute == key }) {
		name := strings.TrimSuffix(l.Name, "_sk") + "_dk"
		if l.Name == d.SurrogateKey {
			name = key.Name
		}
		t.claimName(t.taken, name, l.Pos)
		l.Copies = append(l.Copies, Copy{name, key})
	}
	if flag := n.get("late_flag"); flag != nil && t.claimName(t.taken, flag.value, flag.pos) {
		l.LateFlag = flag.value
	}
}

// resolveRules reads a lookup's `reserved`. The table stores every column that a rule reads,
// because a repair evaluates the rules again without the source.
func (t *tableResolver) resolveRules(l *Lookup, rules *node) {
	members := l.Dimension.Reserved
	for _, n := range rules.entries() {
		i, when := slices.IndexFunc(members, func(m ReservedMember) bool { return strings.EqualFold(m.Name, n.name()) }), t.resolveExpr(n)
		if i < 0 {
			t.problems.Add(n.namePos(), CodeReference, Suggest(n.name(), mapped(members, func(m ReservedMember) string { return m.Name })),
				"%s has no %q under `reserved_members`", l.Dimension.Name, n.name())
		}
		if i < 0 || when == nil || t.table.Source == nil {
			continue
		}
		when = t.nameJoined(when, func(c *SourceColumn) string { return t.storeJoined(c, n.pos).Name })
		for _, column := range t.table.Source.Columns {
			if when.Mentions(column.Name) {
				t.stored(textNode(n.pos, column.Name))
			}
		}
		l.Rules = append(l.Rules, ReservedRule{members[i], when})
	}
}
