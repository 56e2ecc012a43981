package spec

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// IsDerived reports whether the rows come from the model's own tables alone, or from nothing. They are then the whole truth.
func (s *Source) IsDerived() bool {
	return s.readsOnlyModel || s.Computed != nil && !s.Computed.EveryRun
}

// NamesOnlyModel reports whether a table or query reads tables of the model, and no others.
func (s *Source) NamesOnlyModel() bool {
	names := slices.Compact(slices.Sorted(slices.Values(mapped(s.NamedTables(), func(name TableName) string { return strings.ToLower(name.Text) }))))
	return len(names) == len(s.Reads) && (s.Query == nil || s.Query.Syntax.IsParsed && !s.Query.Syntax.ReadsOthers)
}

// resolveReads finds the model's tables that a source's `table` or `query` names, and whether it needs anything else.
func (r *resolver) resolveReads(s *Source, tables []*Table) {
	named := s.NamedTables()
	isClosed := len(named) > 0 && s.Cursor == nil && (s.Query == nil || !s.Query.Syntax.ReadsOthers && !s.Query.Syntax.ReadsClock)
	for _, name := range named {
		if s.Computed.Kept(name) != nil {
			continue
		}
		table := find(tables, func(t *Table) bool { return r.names(name, t) })
		if table != nil && !slices.Contains(s.Reads, table) {
			s.Reads = append(s.Reads, table)
		}
		isClosed = isClosed && table != nil && r.isInOwnCatalog(name)
	}
	if s.Computed != nil {
		s.Computed.EveryRun = !isClosed
	}
	if s.readsOnlyModel = isClosed; isClosed {
		s.HasUnseenInputs = len(s.Reads) > 0 && s.Query != nil && s.Query.SQL != s.Query.Shown
	}
	if isClosed && s.VanishedRows != DeleteVanished {
		r.forbid(r.sourceNodes[s], "to a source that reads only the model's own sources and tables, whose result is the whole truth", "vanished_rows")
	}
}

// names reports whether a name means a table that Starloom fills, or one of its views.
func (r *resolver) names(name TableName, t *Table) bool {
	schema := r.project.Target.Schema
	is := func(own string) bool { return name.Is(cmp.Or(t.Schema, schema), own, schema) }
	if d := r.dimensions[t.Name]; d != nil {
		return d.External == nil && (is(d.Name) || slices.ContainsFunc(d.Views, func(v View) bool { return is(v.Name) }))
	}
	return is(t.Name) && r.project.FactOf(t).Kind != Kept
}

func (r *resolver) isInOwnCatalog(name TableName) bool {
	target := r.project.Target
	file, _, _ := strings.Cut(filepath.Base(target.Path), ".")
	return len(name.Qualifiers) < 2 || strings.EqualFold(name.Qualifiers[0], cmp.Or(target.Catalog, file))
}

// checkDerivedTables runs once it is known which sources are derived.
func (r *resolver) checkDerivedTables() {
	for _, f := range r.project.Facts {
		if f.Source != nil && f.Source.IsDerived() {
			// A row that the source no longer gives goes anyway.
			f.ReplaceBy = nil
		}
	}
	if len(r.problems) > 0 {
		return
	}
	for _, d := range r.project.Dimensions {
		if d.Source != nil && d.Source.IsDerived() && d.HasDatedHistory() && r.seesOnlyLatestRows(d) {
			r.problems.Add(r.dimensionNodes[d].get("effective_at").pos, CodeConflict, d.adviseJoins(),
				"%s keeps history, but source %q gives only the latest row of each member, so each change would erase the one before", d.Name, d.Source.Name)
		}
	}
}

// HasDatedHistory reports whether the dimension needs a member's earlier rows, each at the time that it carries.
func (d *Dimension) HasDatedHistory() bool {
	return d.EffectiveAt != nil && !d.Snapshots && d.KeepsHistory()
}

// seesOnlyLatestRows holds if the dimension's key identifies a row of each table that its source reads.
// Where the query's form does not prove that, the names of the columns decide.
func (r *resolver) seesOnlyLatestRows(d *Dimension) bool {
	if c := d.Source.Computed; c != nil && c.from != nil && d.Source.Query.Syntax.IsRowByRow {
		origins := mapped(d.Key, func(key *Column) []RelationColumn { return c.from.origins(&d.Table, key) })
		if !slices.ContainsFunc(origins, func(columns []RelationColumn) bool { return columns == nil }) {
			return len(c.from.determinedBy(slices.Concat(origins...))) == len(c.Relations)
		}
	}
	headers := func(columns ...*Column) []string {
		return mapped(slices.Concat(mapped(columns, d.Inputs)...), func(c *SourceColumn) string { return c.Header })
	}
	key, times := headers(d.Key...), headers(d.EffectiveAt)
	dated := slices.DeleteFunc(slices.Clone(d.Source.Reads), func(t *Table) bool {
		return !slices.ContainsFunc(t.Columns, func(c *Column) bool { return containsFold(times, c.Name) })
	})
	return len(dated) > 0 && !slices.ContainsFunc(dated, func(t *Table) bool {
		return !isSubset(Names(t.Key), key) || r.dimensions[t.Name] != nil && r.dimensions[t.Name].SCD == 2
	})
}

// adviseJoins spells out the `joins` that stand for a query over kept sources.
func (d *Dimension) adviseJoins() string {
	const otherwise = "; or put the time in the `key` of the source that has it"
	c := d.Source.Computed
	if c == nil || len(c.Follows) < 2 {
		return "read the feed of changes itself, and add other sources with `joins: {NAME: }`" + otherwise
	}
	at := max(0, slices.IndexFunc(c.Follows, func(t *Table) bool { return t.Column(d.EffectiveAt.Name) != nil }))
	partners := mapped(slices.Delete(slices.Clone(c.Follows), at, at+1), func(t *Table) string { return t.Source.Name })
	return "write `source: " + c.Follows[at].Source.Name + "` and `joins: {" + strings.Join(partners, ": , ") + ": }`, " +
		"and take columns with `from: " + partners[0] + ".NAME`" + otherwise
}

// IsDatedByKeptKey reports whether the dimension's times provably come from a kept source's key, so that no change is ever overwritten there.
func (d *Dimension) IsDatedByKeptKey() bool {
	c := d.Source.Computed
	return c != nil && c.from != nil && slices.ContainsFunc(c.from.origins(&d.Table, d.EffectiveAt), func(origin RelationColumn) bool {
		return slices.Contains(origin.Relation.Kept.Key, origin.Column)
	})
}
