package spec

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// ReservedMember is a row that, like the unknown member, stands for no real one.
type ReservedMember struct {
	Name string
	// Key is its surrogate key, below -1.
	Key int
}

// View presents a dimension under another name.
type View struct {
	Name string
	// Role goes before each column's name. Without one, the view has each member's latest version.
	Role string
}

// splitMiniDimensions turns each `scd: 4` into the two tables that it stands for: its
// combinations, and a type 2 history of which one each member had.
func (r *resolver) splitMiniDimensions(nodes []*node) (split []*node) {
	for _, n := range nodes {
		if n.get("scd").integer() != 4 {
			r.forbid(n, "without `scd: 4`", "describes")
			split = append(split, n)
			continue
		}
		if !n.has("describes") {
			r.problems.Add(n.namePos(), CodeMissingKey, "add `describes:` with the business key of those whom it describes", "a mini-dimension needs to know whose attributes it holds")
		}
		r.forbid(n, "to a mini-dimension", "table", "adopt", "junk", "lookups", "durable_key")
		pos, name := n.namePos(), n.name()+"_history"
		combinations := mapNode(pos, n.name()).setText("junk", "true").
			take(n, "description", "source", "schema", "key", "surrogate_key", "columns", "unknown_member", "reserved_members", "roles", "tags", "renamed_from")
		columns := n.get("columns").settings("columns", pos)
		for _, key := range n.get("key").items() {
			columns.set(key.value, columns.get(key.value).settings(key.value, key.pos))
		}
		history := mapNode(pos, name).setText("scd", "2").set("key", n.get("describes")).set("columns", columns).
			take(n, "source", "joins", "schema", "feed", "effective_at", "snapshot_at", "sequence", "deleted_when", "thresholds", "cluster_by", "tags").
			setText("description", "Which row of "+n.name()+" applied to whom, and when").
			set("lookups", mapNode(pos, "lookups").set(surrogateKeyOf(n), mapNode(pos, "").setText("dimension", n.name())))
		if former := n.get("renamed_from"); former != nil {
			history.setText("renamed_from", former.value+"_history")
		}
		r.claimName(r.tableNames, name, pos)
		if len(n.get("joins").entries()) > 0 {
			// It has no lookups, so it can be resolved before any dimension that looks the combinations up.
			split = slices.Insert(split, 0, r.addJoinedValues(combinations, history))
		}
		split, r.histories[n.name()] = append(split, combinations, history), name
	}
	return split
}

func surrogateKeyOf(n *node) string {
	return cmp.Or(n.get("surrogate_key").text(), strings.TrimPrefix(n.name(), "dim_")+"_sk")
}

// throughHistory sends a fact's lookup into a mini-dimension through its history, and copies the foreign key from there.
func (r *resolver) throughHistory(n *node) *node {
	mini := n.get("dimension").text()
	if r.histories[mini] == "" {
		return n
	}
	copies := mapNode(n.pos, "copy").setText(n.name(), r.dimensions[mini].SurrogateKey)
	for _, attribute := range n.get("copy").items() {
		copies.set(attribute.value, attribute)
	}
	copies.children = append(copies.children, n.get("copy").entries()...)
	r.forbid(n, "to a lookup into a mini-dimension", "reserved", "renamed_from")
	return n.settings(strings.TrimSuffix(n.name(), "_sk")+"_history_sk", n.namePos()).setText("dimension", r.histories[mini]).set("copy", copies)
}

// splitExtras takes out of `columns` those that are worked out from another's history.
func (t *tableResolver) splitExtras() (extras []*node) {
	columns := t.node.get("columns").settings("columns", t.table.Pos)
	columns.children = slices.DeleteFunc(slices.Clone(columns.children), func(n *node) bool {
		isExtra := n.has("previous") || n.has("current")
		if isExtra {
			extras = append(extras, n)
		}
		return isExtra
	})
	t.node.set("columns", columns)
	return extras
}

func (t *tableResolver) resolveExtras(d *Dimension, extras []*node) {
	for _, n := range extras {
		t.forbid(n, "beside `previous` or `current`", "from", "sql", "type", "domain", "check", "required", "scd", "backfill")
		written, history, says := n.get("previous"), Previous, "The value of %s before its last change"
		if !n.has("previous") {
			written, history, says = n.get("current"), Current, "The member's latest %s"
		} else {
			t.forbid(n, "beside `previous`", "current")
		}
		of := d.Column(written.text())
		switch {
		case written == nil || !t.claimName(t.taken, n.name(), n.namePos()):
		case of == nil:
			t.problems.Add(written.pos, CodeReference, Suggest(written.value, Names(d.NonKey())), "%s has no column %q", d.Name, written.value)
		case slices.Contains(d.Key, of) || of.History == First || d.SCD == 2 && of.History != Tracked || d.SCD == 1 && history == Current:
			t.problems.Add(written.pos, CodeConflict, "name a column whose changes open versions; `previous` also takes one of a type 1 dimension", "%s has no other value to keep beside %q", d.Name, of.Name)
		default:
			d.Extras = append(d.Extras, &Column{
				Name: n.name(), Pos: n.namePos(), Type: of.Type, Of: of, History: history, Tags: withTags(t.resolveTags(n), of.Tags),
				Description: cmp.Or(n.get("description").text(), strings.Replace(says, "%s", of.Name, 1)), RenamedFrom: n.get("renamed_from").text(),
			})
		}
	}
	for scd, key := range map[int]string{3: "previous", 6: "current"} {
		if written := t.node.get("scd"); written.integer() == scd && !slices.ContainsFunc(extras, func(n *node) bool { return n.has(key) }) {
			t.problems.Add(written.pos, CodeMissingKey, "add a column such as `"+key+"_city: {"+key+": city}`", "type %d keeps a %s value beside a column", scd, key)
		}
	}
}

func (t *tableResolver) resolveDurableKey(d *Dimension) {
	if t.node.get("scd").integer() != 7 && !t.node.has("durable_key") {
		return
	}
	if d.SCD != 2 {
		t.forbid(t.node, "to a dimension with one row per member, whose surrogate key is durable", "durable_key")
	}
	d.DurableKey = &Column{
		Name: cmp.Or(t.node.get("durable_key").text(), strings.TrimSuffix(d.SurrogateKey, "_sk")+"_dk"), Pos: d.Pos, Type: Type{Kind: BigInt},
		History: Durable, IsLink: true, Description: "Durable key: the same in all of a member's versions",
	}
	t.claimName(t.taken, d.DurableKey.Name, d.Pos)
	d.Extras = append(d.Extras, d.DurableKey)
	t.addView(d, View{Name: d.Name + "_current"}, d.Pos)
}

func (t *tableResolver) addView(d *Dimension, view View, pos Pos) {
	t.checkTableName(view.Name, pos)
	if t.claimName(t.tableNames, view.Name, pos) {
		d.Views = append(d.Views, view)
	}
}

func (t *tableResolver) resolveRolesAndReserved(d *Dimension) {
	prefix := ""
	if strings.HasPrefix(d.Name, "dim_") {
		prefix = "dim_"
	}
	for _, role := range t.node.get("roles").items() {
		t.addView(d, View{prefix + role.value, role.value}, role.pos)
	}
	for _, n := range t.node.get("reserved_members").entries() {
		key, err := strconv.Atoi(n.text())
		if !n.broken && (err != nil || key > -2 || slices.ContainsFunc(d.Reserved, func(m ReservedMember) bool { return m.Key == key })) {
			t.problems.Add(n.pos, CodeBadValue, "give each its own whole number, from -2 down", "%q cannot be the key of a reserved member", n.value)
		}
		d.Reserved = append(d.Reserved, ReservedMember{n.name(), key})
	}
}

// resolveOutriggers reads a dimension's own lookups. They are resolved as a fact's are,
// with the dimension standing in for the fact and each version's start for the event time.
func (t *tableResolver) resolveOutriggers(d *Dimension) {
	asFact := &Fact{EventTime: &Column{Name: ValidFrom, Type: Type{Kind: Timestamp}}}
	for _, n := range t.node.get("lookups").entries() {
		t.forbid(n, "to a dimension's lookup, whose rows wait at -1", "missing", "late_flag", "give_up_after")
		if n = n.settings(n.name(), n.namePos()); !n.has("version") {
			n.setText("version", "current")
		}
		l := t.resolveLookup(asFact, n)
		if t.claimName(t.taken, n.name(), n.namePos()); l == nil {
			continue
		}
		if l.PointInTime && d.SCD != 2 {
			t.problems.Add(n.get("version").pos, CodeNoEventTime, "use `version: current`", "the rows of %s have no time by which to choose a version", d.Name)
		}
		t.resolveLookupColumns(l, n)
		l.Owner, asFact.Lookups, l.Dimension.DimensionLookups = d, append(asFact.Lookups, l), append(l.Dimension.DimensionLookups, l)
		d.Extras = append(d.Extras, &Column{
			Name: l.Name, Pos: l.Pos, Type: Type{Kind: BigInt}, History: Linked, IsLink: true, Via: l,
			Description: cmp.Or(l.Description, "Links to "+l.Dimension.Name), RenamedFrom: l.RenamedFrom,
		})
		for _, c := range l.Copies {
			d.Extras = append(d.Extras, &Column{
				Name: c.Name, Pos: l.Pos, Type: c.Attribute.Type, History: Linked, IsLink: c.Attribute.IsLink, Via: l, Of: c.Attribute,
				Description: c.Attribute.Description, Tags: c.Attribute.Tags, RenamedFrom: c.RenamedFrom(),
			})
		}
	}
	asFact.Table, d.Outriggers = d.Table, asFact.Lookups
}

// inLookupOrder lists each dimension after those that it looks up.
func (r *resolver) inLookupOrder(nodes []*node) []*node {
	byName := map[string]*node{}
	for _, n := range nodes {
		byName[n.name()] = n
	}
	return inOrder(nodes, func(n *node) (targets []*node) {
		for _, lookup := range n.get("lookups").entries() {
			if target := byName[lookup.get("dimension").text()]; target != nil {
				targets = append(targets, target)
			}
		}
		return targets
	}, func(cycle []*node) {
		r.incomplete = true
		r.problems.Add(cycle[0].namePos(), CodeCycle, "keep only the business key on one of them; for a parent in the same dimension, use a `hierarchy`",
			"dimensions look each other up: %s", strings.Join(mapped(cycle, (*node).name), " → "))
	})
}
