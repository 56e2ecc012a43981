package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"starloom/ddl"
	"starloom/internal/reverse/catalog"
)

// This file reads what only Starloom's own dimensions have.

var (
	previousValue = regexp.MustCompile(`^The value of (\S+) before its last change$`)
	currentValue  = regexp.MustCompile(`^The member's latest (\S+)$`)
	memberKey     = regexp.MustCompile(` = (-\d+)\)$`)
)

// splitExtras takes out the columns that the log lacks, and so do not come from the source.
func (t *table) splitExtras(log *catalog.Table, clock *column) {
	if log != nil {
		t.extras = where(t.stored, func(c *column) bool { return log.Column(c.Name) == nil && c != clock && !slices.Contains(t.key, c) })
		t.stored = without(t.stored, t.extras...)
	}
}

// attributes lists what a lookup can copy.
func (t *table) attributes() []*column { return slices.Concat(t.stored, t.extras) }

// readExtras runs once every dimension has its key.
func (d *draft) readExtras(t *table) {
	var l *lookup
	for _, c := range t.extras {
		previous, current := t.derivedFrom(c, ddl.RolePrevious, previousValue), t.derivedFrom(c, ddl.RoleCurrent, currentValue)
		var attribute *column
		if l != nil {
			attribute = t.copied(l, c, true)
		}
		switch into := d.outriggerOf(t, c); {
		case into != nil:
			l = &lookup{column: c, dimension: into, rules: d.rulesOf(t, c)}
			t.lookups = append(t.lookups, l)
			t.completeKey(l)
		case strings.HasPrefix(c.Comment, "Durable key") && t.isVersions && attribute == nil:
			t.settings.text("durable_key", c.Name)
		case previous != nil:
			t.derived.set(c.Name, derivedYAML("previous", previous, c, previousValue))
		case current != nil:
			t.derived.set(c.Name, derivedYAML("current", current, c, currentValue))
		case attribute != nil:
			l.copies = append(l.copies, [2]*column{c, attribute})
		default:
			t.guessDerived(c)
		}
	}
}

// derivedFrom finds the attribute whose previous or current value a column holds. Where the
// project records no role for the column, the comment that Starloom gives it by default may tell.
func (t *table) derivedFrom(c *column, role ddl.RoleKind, defaultComment *regexp.Regexp) *column {
	var of *column
	if recorded, _ := t.recorded.Column(c.Name); recorded.Role.Kind == role {
		of = t.Column(recorded.Role.Of)
	} else if match := defaultComment.FindStringSubmatch(c.Comment); match != nil && recorded.Role.Kind == ddl.RoleOrdinary {
		of = t.Column(match[1])
	}
	if !slices.Contains(t.stored, of) {
		return nil
	}
	return of
}

func derivedYAML(kind string, of, c *column, standard *regexp.Regexp) *yaml.Node {
	m := inline().text(kind, of.Name)
	if !standard.MatchString(c.Comment) {
		m.text("description", c.Comment)
	}
	return m.list("tags", tags(c.Tags)).Node
}

func (t *table) guessDerived(c *column) {
	alike := where(without(t.stored, t.key...), func(of *column) bool { return of.Type == c.Type })
	of := cmp.Or(first(alike, func(of *column) bool { return strings.Contains(words(c.Name), words(of.Name)) }), first(alike, func(*column) bool { return true }))
	if of == nil {
		t.note("left out %s, which is computed in a way that the warehouse does not tell", c.Name)
		return
	}
	kind := "previous"
	if t.isVersions && (strings.Contains(words(c.Name), "current") || strings.Contains(words(c.Name), "latest")) {
		kind = "current"
	}
	t.derived.set(c.Name, derivedYAML(kind, of, c, previousValue))
	t.note("guessed that %s holds the %s %s", c.Name, kind, of.Name)
}

// outriggerOf finds the dimension that a column of another is a foreign key into.
func (d *draft) outriggerOf(t *table, c *column) *table {
	if r := d.rulesOf(t, c); r != nil {
		return d.dimension(r.dimension)
	}
	if !t.mayBeOwnLookup(c) {
		return nil
	}
	into := cmp.Or(d.dimension(strings.TrimPrefix(c.Comment, "Links to ")), d.dimensionNamedBy(c))
	if into == t {
		return nil
	}
	return into
}

// mayBeOwnLookup reports whether a column can be a lookup's foreign key. One is NOT NULL
// unless it was added later; a copy of one always allows NULL.
func (t *table) mayBeOwnLookup(c *column) bool {
	if t.recorded.Name != "" {
		recorded, _ := t.recorded.Column(c.Name)
		return recorded.Lookup == c.Name
	}
	return c.Type.IsInteger() && (c.NotNull || slices.Index(t.Columns, c) > slices.Index(t.Columns, t.Column("_updated_at")))
}

// isFilledByLookup reports whether a fact's column is known not to come from its source, as its outranked rows lack it.
func (t *table) isFilledByLookup(c *column) bool {
	outranked := t.sides[ddl.KindOutranked]
	return outranked != nil && outranked.Column(c.Name) == nil
}

// recallViewsAndMembers takes the roles and the reserved members from the snapshot.
func (t *table) recallViewsAndMembers() {
	var roles []string
	members := inline()
	for _, k := range t.recorded.Constraints {
		if k.Kind == ddl.View && k.Name != t.Name+"_current" {
			roles = append(roles, strings.TrimPrefix(k.Name, "dim_"))
		} else if k.Kind == ddl.Member && memberKey.MatchString(k.Add) {
			members.set(k.Name, word(memberKey.FindStringSubmatch(k.Add)[1]))
		}
	}
	t.settings.list("roles", roles).set("reserved_members", members.Node)
}
