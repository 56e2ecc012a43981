package spec

import (
	"cmp"
	"slices"
	"strings"
)

// The columns that Starloom adds to dimensions.
const (
	ValidFrom  = "valid_from"
	ValidTo    = "valid_to"
	IsCurrent  = "is_current"
	IsDeleted  = "is_deleted"
	IsInferred = "is_inferred"
)

func (r *resolver) resolveDimension(n *node) *Dimension {
	d := &Dimension{SurrogateKey: surrogateKeyOf(n), SCD: 1, Snapshots: n.get("feed").text() == "snapshots", Junk: n.get("junk").isTrue()}
	if slices.Contains([]int{2, 6, 7}, n.get("scd").integer()) {
		d.SCD = 2
	}
	t := r.newTable(&d.Table, n)
	d.dimension = d
	t.readJoinedValues()
	if t.resolveGenerated(); !n.has("key") && !n.broken {
		r.problems.Add(d.Pos, CodeMissingKey, "add `key:`", "%q needs the key \"key\"", d.Name)
	}
	var extras []*node
	if !t.external {
		extras = t.splitExtras()
	}
	t.resolveColumns("key")
	t.claimName(t.taken, d.SurrogateKey, cmp.Or(n.get("surrogate_key"), n.key).pos)
	if t.external {
		r.forbid(n, "to another tool's dimension", "joins")
		t.resolveExternal(d)
		return d
	}
	if !n.has("source") && !n.broken && d.Source == nil {
		r.problems.Add(d.Pos, CodeMissingKey, "add `source:`, or `table:` if another tool keeps it", "%q needs the key \"source\"", d.Name)
	}
	r.forbid(n, "without `table`", ValidFrom, ValidTo, IsCurrent)
	d.EffectiveAt = t.resolveClock(n.get("effective_at"))
	t.resolveFeed(d)
	if d.Junk {
		r.forbid(n, "to a junk dimension", "scd", "feed", "effective_at", "sequence", "deleted_when", "adopt", "joins")
	}
	t.resolveOutriggers(d)
	t.resolveHistory(d)
	t.resolveExtras(d, extras)
	t.dateByEnvelope(d)
	t.resolveDurableKey(d)
	t.resolveRolesAndReserved(d)
	t.resolveUnknownMember(d)
	if adopt := n.get("adopt"); adopt != nil {
		d.Adopt = t.resolveForeignTable(d, adopt, func(c *Column) string { return c.Name })
	}
	d.Thresholds = r.resolveThresholds(n.get("thresholds"), nil)
	t.checkClusterBy(ValidFrom, ValidTo, IsCurrent)
	t.joinDimension(d)
	return d
}

// resolveClock finds the column that dates a row. It gives nil if rows are dated by the time of the run.
func (t *tableResolver) resolveClock(n *node) *Column {
	if n.text() == RunTimeColumn {
		return nil
	}
	column := t.named(n)
	t.checkIsTime(n, column)
	return column
}

func (t *tableResolver) resolveFeed(d *Dimension) {
	if !d.Snapshots {
		if !t.node.has("feed") || t.node.get("feed") != nil {
			t.forbid(t.node, "without `feed: snapshots`", "snapshot_at")
		}
		return
	}
	feed := t.node.get("feed")
	d.SnapshotAt = t.resolveClock(t.node.get("snapshot_at"))
	if d.SnapshotAt != nil && d.EffectiveAt != nil && d.EffectiveAt.Name == d.SnapshotAt.Name {
		d.EffectiveAt = nil
	}
	switch source := d.Source; {
	case source == nil:
	case source.IsFiles() && !t.node.has("snapshot_at"):
		t.problems.Add(feed.pos, CodeMissingKey, "add `snapshot_at:` with a column (one with `from_path` can read the file's name) or `_run_time`",
			"snapshots from files must say when each was taken")
	case source.Cursor != nil && (d.SnapshotAt == nil || d.SnapshotAt.From != source.Cursor):
		t.problems.Add(feed.pos, CodeConflict, "remove the `cursor`, or make it the `snapshot_at` column",
			"the cursor of source %q would read part of a snapshot, and the rest would count as deleted", source.Name)
	}
}

func (t *tableResolver) resolveHistory(d *Dimension) {
	for _, key := range d.Key {
		t.forbid(t.node.get("columns").get(key.Name), "to a key column", "scd")
	}
	for _, column := range d.NonKey() {
		written := t.node.get("columns").get(column.Name).get("scd")
		switch scd := written.integer(); {
		case d.SCD == 1 && scd == 2 && (!t.node.has("scd") || t.node.get("scd") != nil):
			t.problems.Add(written.pos, CodeConflict, "set `scd: 2` on the dimension, and `scd: 1` on columns to overwrite",
				"a type 1 dimension keeps no history for %q", column.Name)
		case written != nil && scd == 0 || written == nil && t.node.get("scd").text() == "0":
			column.History = First
		case d.SCD == 1 || scd == 1:
			column.History = Overwritten
		case scd == 0 && slices.Contains(append([]*Column{d.EffectiveAt, d.SnapshotAt}, d.SequenceColumns()...), column):
			column.History = Untracked
		default:
			column.History = Tracked
		}
	}
}

func (t *tableResolver) resolveUnknownMember(d *Dimension) {
	for i, column := range d.Attributes() {
		if text := "Unknown"; column.Type.Kind == String && column.Via == nil {
			if i < len(d.Key) {
				text = "UNKNOWN"
			}
			column.Unknown = &text
		}
	}
	for _, n := range t.node.get("unknown_member").entries() {
		column := d.Attribute(n.name())
		switch {
		case column == nil:
			t.problems.Add(n.namePos(), CodeReference, Suggest(n.name(), Names(d.Columns)), "%s has no column %q", d.Name, n.name())
		case n.isNull() || n.broken:
			column.Unknown = nil
		default:
			value, ok := column.Type.Canonical(n.value)
			if !ok {
				t.problems.Add(n.pos, CodeType, "write a value of that type, or null", "%q does not fit %s, which has type %s", n.value, column.Name, column.Type)
			}
			column.Unknown = &value
		}
	}
}

// Flags lists the boolean columns of a dimension, other than is_current.
func (d *Dimension) Flags() []string {
	var flags []string
	if d.SCD == 1 && d.CanDelete() {
		flags = append(flags, IsDeleted)
	}
	if d.HasInferred() {
		flags = append(flags, IsInferred)
	}
	return flags
}

// checkGeneratedColumns must run after the facts are resolved, because their lookups decide whether the dimension has is_inferred.
func (r *resolver) checkGeneratedColumns(d *Dimension) {
	generated := d.Flags()
	if d.SCD == 2 || d.External != nil || d.Adopt != nil {
		generated = append(generated, ValidFrom, ValidTo, IsCurrent)
	}
	for _, column := range d.Attributes() {
		if slices.Contains(generated, strings.ToLower(column.Name)) {
			r.problems.Add(column.Pos, CodeName, "leave it out, or keep it under another name with `from`", "Starloom adds its own %q to %s", column.Name, d.Name)
		}
	}
}
