package spec

import "slices"

// KeptHistory is the kept table of a source with an `effective_at`. It has a row for each key and time, deletes included.
type KeptHistory struct {
	Kept *Fact
	// Key leaves out At, which is in the table's grain too.
	Key []*Column
	At  *Column
	// IsDelete is nil if the source has no `deleted_when`.
	IsDelete *Column
	// Position is set if the changes are dated by a log, and has their place in it. One that a later change is dated before never held.
	Position *Column

	// latest holds each key's last row, once something other than a join has asked for the source.
	latest *Fact
}

const isDeleteColumn = "_is_delete"

// addKept adds the table that keeps a source's rows. `fact` describes it as if the source had neither times nor deletes.
func (r *resolver) addKept(source *Source, fact *node) *Fact {
	n := r.sourceNodes[source]
	at := n.get("effective_at")
	if at == nil {
		return r.addFact(fact.take(n, "deleted_when"))
	}
	grain := n.get("key").items()
	if slices.Contains(n.get("key").texts(), at.value) {
		r.problems.Add(at.pos, CodeConflict, "take it out of `key`", "%q says when a row changed, so it cannot also say which row that is", at.value)
	} else {
		fact.set("grain", &node{pos: at.pos, shape: sequence, children: append(grain, at)})
	}
	if when := n.get("deleted_when"); when != nil {
		fact.get("columns").set(isDeleteColumn, mapNode(when.pos, isDeleteColumn).setText("type", string(Boolean)).set("sql", when))
	}
	kept := r.addFact(fact.setText("description", "Every change in source "+source.Name))
	h := &KeptHistory{Kept: kept, At: kept.Column(at.value), IsDelete: kept.Column(isDeleteColumn)}
	h.Key = slices.DeleteFunc(slices.Clone(kept.Key), func(c *Column) bool { return c == h.At })
	if source.Envelope != "" && at.value == CommittedAtColumn && slices.Equal(n.get("sequence").texts(), []string{PositionColumn}) {
		h.Position = kept.Column(PositionColumn)
	}
	r.checkIsTime(at, h.At)
	r.keptHistories[kept] = h
	return kept
}

// keep gives the table that holds the latest row for each key of a source, and makes it on first use.
func (r *resolver) keep(source *Source, wanted Pos) *Fact {
	kept := r.keepRows(source, wanted)
	h := r.keptHistories[kept]
	if h == nil || kept.Source == nil {
		return kept
	}
	if h.latest == nil {
		h.latest = h.newLatest()
		r.claimName(r.tableNames, h.latest.Name, source.Pos)
		r.project.Facts = append(r.project.Facts, h.latest)
	}
	return h.latest
}

func (h *KeptHistory) newLatest() *Fact {
	const suffix = "_latest"
	from := h.Kept.Source
	source := &Source{Name: from.Name, Pos: from.Pos, DecimalSeparator: ".", Computed: &Computation{Latest: h, Follows: []*Table{&h.Kept.Table}}}
	latest := &Fact{Kind: Kept, Table: Table{Name: h.Kept.Name + suffix, Pos: from.Pos, Source: source, Description: "The latest rows of source " + from.Name}}
	if h.Kept.RenamedFrom != "" {
		latest.RenamedFrom = h.Kept.RenamedFrom + suffix
	}
	for _, c := range h.Kept.Columns {
		if c != h.IsDelete {
			read := &SourceColumn{Name: c.Name, Header: c.Name, Pos: c.Pos, Type: c.Type, Tags: c.Tags, Stored: c}
			source.Columns = append(source.Columns, read)
			latest.Columns = append(latest.Columns, &Column{Name: c.Name, Pos: c.Pos, Type: c.Type, From: read, Tags: c.Tags, RenamedFrom: c.RenamedFrom})
		}
	}
	latest.Key = latest.Columns[:len(h.Key)]
	return latest
}

// checkKeptSettings reports the settings of a source that say how its rows are kept, if nothing keeps them.
// `readers` are the tables that name the source as theirs.
func (r *resolver) checkKeptSettings(s *Source, readers []*node) {
	n, settings := r.sourceNodes[s], []string{"sequence", "replace_by", "effective_at", "deleted_when"}
	switch {
	case !n.has("key"):
		r.forbid(n, "to a source without a `key`; set it on the table", settings...)
	case s.Kept != nil || len(r.problems) > 0:
	case !slices.ContainsFunc(readers, func(table *node) bool { return table.has("joins") }):
		r.forbid(n, "to a source that nothing joins and no `milestones` or `weight` reads; a table has its own `key` or `grain`", "key")
	default:
		// The source that others are joined to may be described as they are, as long as no setting is lost by that.
		r.forbid(n, "to a source that nothing joins; set it on the table", slices.DeleteFunc(settings, func(setting string) bool {
			return !slices.ContainsFunc(readers, func(table *node) bool { return !table.has(setting) })
		})...)
	}
}
