package importer

import (
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

var businessKeyComment = regexp.MustCompile(`(?i)\b(business|natural|durable) key`)

func ofKind(k spec.Kind) spec.Type { return spec.Type{Kind: k} }

func (d *draft) readDimension(t *table) {
	t.stored = without(t.stored, t.surrogate)
	if t.isOwn {
		d.readOwnDimension(t)
		return
	}
	versions := t.versionColumns()
	if t.isVersions = versions != nil; t.isVersions {
		t.stored = without(t.stored, versions...)
		if t.note("guessed type 2 from %s", listed(versions)); listed(versions) != "valid_from, valid_to, is_current" {
			t.note("Starloom calls those columns valid_from, valid_to and is_current")
		}
		t.settings.text("effective_at", t.input("changed_at", ofKind(spec.Timestamp)))
		for _, c := range t.stored {
			if slices.Contains([]string{spec.ValidFrom, spec.ValidTo, spec.IsCurrent}, strings.ToLower(c.Name)) {
				c.Name = t.taken.claim("source_" + c.Name)
			}
		}
	}
	if len(t.stored) == 0 {
		t.stored, t.surrogate = []*column{t.surrogate}, nil
	}
	t.key = d.businessKey(t, versions)
	if t.surrogate == nil {
		t.surrogate = &column{Name: t.taken.claim(usable(stem(t.Name) + "_sk"))}
		t.note("it has no surrogate key that is a whole number, so Starloom adds %s", t.surrogate.Name)
	}
	for _, r := range t.references {
		t.note("%s refers to %s, and stays an ordinary column", listed(r.columns), r.parent.Name)
	}
}

func (d *draft) businessKey(t *table, versions []*column) []*column {
	if key := t.withRole(ddl.RoleKey); key != nil {
		return key
	}
	for _, declared := range append([][]*column{t.primary}, t.uniques...) {
		if key := without(declared, append(versions, t.surrogate)...); len(key) > 0 {
			return key
		}
	}
	if key := where(t.stored, func(c *column) bool { return businessKeyComment.MatchString(c.Comment) }); len(key) > 0 {
		t.note("guessed the key %s from its comment", listed(key))
		return key
	}
	return []*column{d.guessKey(t)}
}

func (d *draft) readOwnDimension(t *table) {
	if t.isVersions = t.Column("_link_from") != nil; t.isVersions {
		t.stored = without(t.stored, t.Column(spec.ValidFrom), t.Column(spec.ValidTo), t.Column(spec.IsCurrent))
	}
	canDelete := t.flag(spec.IsDeleted) != nil
	t.stored = without(t.stored, t.flag(spec.IsDeleted), t.flag(spec.IsInferred))
	t.key = d.ownKey(t)
	if t.isExternal {
		t.note("another tool keeps it; guessed that its table and columns have these names")
		if t.settings.text("table", t.Name); t.isVersions {
			t.settings.text(spec.ValidFrom, spec.ValidFrom).text(spec.ValidTo, spec.ValidTo)
		}
		return
	}
	log := t.sides[ddl.KindLog]
	var clock *column
	if t.sides[ddl.KindSnapshots] != nil {
		// The log leaves out a stored column that holds the snapshot's time.
		clock = first(t.stored, func(c *column) bool {
			return log != nil && log.Column(c.Name) == nil && c.Type.IsTime() && !previousValue.MatchString(c.Comment) && !currentValue.MatchString(c.Comment)
		})
		if t.settings.text("feed", "snapshots"); clock != nil {
			t.settings.text("snapshot_at", clock.Name)
		} else {
			t.settings.text("snapshot_at", t.input("snapshot_at", ofKind(spec.Timestamp)))
		}
	} else {
		if untracked := first(t.withRole(ddl.RoleOrdinary), func(c *column) bool { return c.Type.IsTime() && log != nil && log.Column(c.Name) != nil }); t.isVersions && untracked != nil {
			t.settings.text("effective_at", untracked.Name)
		} else if t.isVersions {
			t.settings.text("effective_at", t.input("changed_at", ofKind(spec.Timestamp)))
		}
		if canDelete {
			t.settings.text("deleted_when", t.input("deleted", ofKind(spec.Boolean)))
		}
	}
	t.recallViewsAndMembers()
	if t.splitExtras(log, clock); log != nil {
		t.readSequence(log.Column("_sequence"))
	}
	if t.isVersions && t.recorded.Name == "" {
		t.note("guessed that every column opens a version; set `scd: 1` on those that are overwritten")
	}
	if t.sides[ddl.KindAdopted] != nil {
		t.note("it took over the history of another table, which the warehouse does not name; add `adopt`")
	}
}

// flag finds one of Starloom's flags, unless the name is that of an attribute, which the log would hold.
func (t *table) flag(name string) *column {
	if log := t.sides[ddl.KindLog]; log != nil && log.Column(name) != nil || t.isExternal {
		return nil
	}
	return t.Column(name)
}

func (t *table) readSequence(sequence *column) {
	if sequence != nil {
		t.settings.text("sequence", t.input("source_sequence", sequence.Type))
	}
}

// ownKey finds the business key of a dimension that Starloom made, in which the key's columns come first.
func (d *draft) ownKey(t *table) []*column {
	if key := t.withRole(ddl.RoleKey); key != nil {
		return key
	}
	for _, r := range d.rules {
		if strings.EqualFold(r.dimension, t.Name) && !r.byTime && len(r.inputs) <= len(t.stored) {
			return slices.Clone(t.stored[:len(r.inputs)])
		}
	}
	size := 1
	for i, c := range t.stored {
		value := t.Seed[strings.ToLower(t.spelt[c])]
		if c.Type.Kind == spec.String && (value == nil || *value != "UNKNOWN" || !c.NotNull) {
			break
		} else if c.Type.Kind == spec.String || i == size && d.isQueuedWith(t.stored[0], c) {
			size = i + 1
		}
	}
	for _, r := range d.rules {
		// The last input is the event time, unless that is in the key.
		if strings.EqualFold(r.dimension, t.Name) && len(r.inputs)-1 <= len(t.stored) {
			return slices.Clone(t.stored[:max(size, len(r.inputs)-1)])
		}
	}
	t.note("guessed the key %s from the order of the columns and the unknown member", listed(t.stored[:size]))
	return slices.Clone(t.stored[:size])
}

// isQueuedWith reports whether some fact's queue has both columns, as it has the whole of a key.
func (d *draft) isQueuedWith(key, c *column) bool {
	return !c.Type.IsTime() && slices.ContainsFunc(d.tables, func(t *table) bool {
		queue := t.sides[ddl.KindPending]
		return queue != nil && queue.Column(key.Name) != nil && queue.Column(c.Name) != nil
	})
}

// unknownMember lists the values of the row -1 that are not the default.
func (t *table) unknownMember() mapping {
	values, row := block(), t.UnknownMember(t.spelt[t.surrogate])
	for _, c := range where(t.attributes(), func(c *column) bool { return slices.Contains(t.stored, c) || t.derived.has(c.Name) }) {
		standard := "Unknown"
		if slices.Contains(t.key, c) {
			standard = "UNKNOWN"
		}
		switch value, isText := row[strings.ToLower(t.spelt[c])], c.Type.Kind == spec.String; {
		case row == nil || value == nil && !isText || value != nil && isText && *value == standard:
		case value == nil && !t.isOwn && !hasKey(row, strings.ToLower(t.spelt[c])):
		case value == nil:
			values.set(c.Name, word("null"))
		default:
			if canonical, ok := catalog.Canonical(*value, c.Type); !ok {
				t.note("left out the unknown member's %s, which does not fit %s", c.Name, c.Type)
			} else if isText || c.Type.IsTime() {
				values.set(c.Name, text(canonical))
			} else {
				values.set(c.Name, word(canonical))
			}
		}
	}
	return values
}

func hasKey(row catalog.Row, name string) bool {
	_, ok := row[name]
	return ok
}
