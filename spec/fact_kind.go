package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// resolveKind runs before the columns are read, as most kinds add some to the fact's source.
func (t *tableResolver) resolveKind(f *Fact) {
	n, implied := t.node, FactKind("")
	switch {
	case n.has("hierarchy"):
		implied = Hierarchy
		t.resolveHierarchy(n.get("hierarchy"))
	case n.has("milestones") || n.has("milestone_at"):
		implied = AccumulatingSnapshot
		t.forbid(n, "to an accumulating snapshot; rank or replace rows on its source", "sequence", "replace_by", "weight")
		t.resolveMilestones()
	case n.has("weight"):
		implied = Bridge
		t.forbid(n, "to a bridge with weights; rank or replace rows on its source", "sequence", "replace_by")
		t.resolveWeight(n.get("weight"))
	}
	written := FactKind(n.get("kind").text())
	if f.Kind = cmp.Or(implied, written, Transaction); written != "" && written != f.Kind {
		t.problems.Add(n.get("kind").pos, CodeConflict, "remove `kind`", "the other settings make this a %s", f.Kind)
	}
	for _, key := range []string{"source", "grain", "hierarchy"} {
		if !n.has(key) && !n.broken && (key == "hierarchy") == (f.Kind == Hierarchy) {
			t.problems.Add(f.Pos, CodeMissingKey, "add `"+key+":`", "%q needs the key %q", f.Name, key)
		}
	}
}

func (t *tableResolver) checkKind(f *Fact) {
	if f.Kind == PeriodicSnapshot && !slices.ContainsFunc(f.Key, func(c *Column) bool { return c.Type.IsTime() || c.Type.Kind == "" }) {
		t.problems.Add(f.Pos, CodeConflict, "add the period's date to `grain`", "a periodic snapshot has a row for each period")
	}
	for _, name := range t.node.get("weight").get("per").items() {
		if column := t.stored(name); f.Source != nil && (column.From == nil || column.From.Name != name.value) {
			t.problems.Add(name.pos, CodeConflict, "give the derived column another name", "rows are weighted by the source's %q, which the table must keep", name.value)
		}
	}
	if f.Kind == AccumulatingSnapshot && f.Source != nil && f.Source.Computed != nil && slices.ContainsFunc(f.Key, func(c *Column) bool { return c.From == nil }) {
		t.problems.Add(f.Pos, CodeConflict, "use the source's own columns", "events are gathered by the grain, so it cannot be derived")
	}
	if f.Source == nil || f.Source.Computed == nil || len(f.ReplaceBy) == 0 {
		return
	}
	isReplacedUpstream := slices.ContainsFunc(t.project.Facts, func(other *Fact) bool {
		return len(other.ReplaceBy) > 0 && slices.Contains(f.Source.Computed.Follows, &other.Table)
	})
	if !isReplacedUpstream || slices.ContainsFunc(f.ReplaceBy, func(c *Column) bool { return c.From == nil }) {
		t.problems.Add(t.node.get("replace_by").pos, CodeConflict, "set `replace_by` on the source with the `key` too, and name columns that are not derived",
			"the rows of %s come from a kept source, which would keep the replaced ones", f.Name)
	}
}

func (t *tableResolver) keptSource(wanted *node) *Fact {
	if t.table.Source == nil || wanted == nil {
		return nil
	}
	return t.keep(t.table.Source, wanted.namePos())
}

// checkIsNotKey reports a computed column that would take the place of one that identifies the kept rows.
func (t *tableResolver) checkIsNotKey(name *node, kept *Fact) {
	if slices.Contains(Names(kept.Key), name.value) {
		t.problems.Add(name.pos, CodeDuplicate, "choose another name", "%q is in the key of source %q", name.value, t.table.Source.Name)
	}
}

func (t *tableResolver) resolveMilestones() {
	at := t.node.get("milestone_at")
	if !t.node.has("milestone_at") {
		t.problems.Add(t.table.Pos, CodeMissingKey, "add `milestone_at:` with the source's column", "`milestones` needs to know when each event happened")
	}
	events := t.keptSource(at)
	if events == nil {
		return
	}
	m := &Milestones{Events: events, Reached: map[*SourceColumn]*Expr{}}
	t.derive(&Computation{Milestones: m, Follows: []*Table{&events.Table}})
	m.At = t.sourceColumn(at)
	t.checkIsTime(at, &Column{Name: m.At.Name, Type: m.At.Type})
	t.withinKey(t.node.get("grain"), events)
	for _, milestone := range t.node.get("milestones").entries() {
		t.checkIsNotKey(milestone.key, events)
		m.Reached[t.produce(milestone.key, m.At.Type.Kind)] = t.resolveExpr(milestone)
	}
}

func (t *tableResolver) resolveWeight(n *node) {
	members := t.keptSource(n)
	if members == nil {
		return
	}
	w := &Weight{Members: members}
	t.derive(&Computation{Weight: w, Follows: []*Table{&members.Table}})
	w.Per = t.withinKey(n.get("per"), members)
	if by := n.get("by"); by != nil {
		if w.By = t.sourceColumn(by); !w.By.Type.IsNumber() && w.By.Type.Kind != "" {
			t.problems.Add(by.pos, CodeType, "name a number", "%q has type %s", by.value, w.By.Type)
		}
	}
	name := cmp.Or(n.get("name"), textNode(n.pos, "weight"))
	t.checkIsNotKey(name, members)
	w.Column = t.produce(name, Double)
	w.Column.Description = "The row's share of its " + strings.Join(n.get("per").texts(), ", ") + "; the shares sum to 1"
}

// resolveHierarchy expands `hierarchy` into a fact with a row for each member and each of its ancestors, itself included.
func (t *tableResolver) resolveHierarchy(n *node) {
	t.forbid(t.node, "to a hierarchy", "source", "grain", "event_time", "sequence", "deleted_when", "replace_by", "weight", "milestones", "milestone_at")
	name, parent := n.get("dimension"), n.get("parent")
	d := t.dimensions[name.text()]
	if d == nil && name != nil {
		t.reportUnknown(name, "dimension", slices.Sorted(maps.Keys(t.dimensions)))
	}
	if d == nil || parent == nil || len(d.Key) == 0 {
		return
	}
	h := &ParentChild{Dimension: d, Parent: d.Column(parent.value), MaxDepth: cmp.Or(n.get("max_depth").integer(), 32)}
	switch key := d.Key[0]; {
	case h.Parent == nil:
		t.problems.Add(parent.pos, CodeReference, Suggest(parent.value, Names(d.Columns)), "%s has no column %q", d.Name, parent.value)
		return
	case len(d.Key) > 1 || h.Parent.Type != key.Type:
		t.problems.Add(parent.pos, CodeKeyMismatch, "give the dimension a key of one column, and the parent its type", "%q cannot hold the key of %s", parent.value, d.Name)
	}
	t.table.Source = &Source{Name: d.Name, Pos: n.pos, DecimalSeparator: ".", Computed: &Computation{Hierarchy: h, Follows: []*Table{&d.Table}}}
	lookups, grain := t.node.get("lookups").settings("lookups", n.pos), []string{}
	for _, end := range []string{"ancestor", "descendant"} {
		column := t.produce(textNode(n.pos, end+"_"+d.Key[0].Name), "")
		column.Type, column.Tags, grain = d.Key[0].Type, d.Key[0].Tags, append(grain, column.Name)
		lookups.set(end+"_sk", lookups.get(end+"_sk").settings(end+"_sk", n.pos).setText("dimension", d.Name).setText("key", column.Name).setText("version", "current"))
	}
	t.produce(textNode(n.pos, "depth"), Int).Description = "Steps from the ancestor down to the descendant"
	t.produce(textNode(n.pos, "is_root"), Boolean).Description = "The ancestor has no parent"
	t.produce(textNode(n.pos, "is_leaf"), Boolean).Description = "The descendant has no children"
	t.node.set("lookups", lookups).set("grain", listNode(n.pos, grain...))
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}
