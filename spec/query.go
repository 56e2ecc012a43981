package spec

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// Binding is a name that a query reads as a table, without a schema. Defining it in a WITH around the
// query gives it a meaning, and leaves the query as it was written.
type Binding struct {
	Name string
	// Written has the query's own quotes and case, which matter on some engines.
	Written string
}

// Bindings lists such names, once for each spelling that the engine tells apart.
func (e *Expr) Bindings() (bindings []Binding) {
	seen := map[string]bool{}
	for _, table := range e.Syntax.Tables {
		if len(table.Qualifiers) > 0 {
			continue
		}
		written := sqltext.TokenAt(e.SQL, table.Offset)
		if name, _ := written.Name(); name != table.Text {
			written = sqltext.Token{Kind: sqltext.QuotedName, Text: e.traits.quote(table.Text)}
		}
		if identity := e.traits.identity(written); !seen[identity] {
			seen[identity], bindings = true, append(bindings, Binding{table.Text, written.Text})
		}
	}
	return bindings
}

// NamedTables lists what a source's `table` or `query` names.
func (s *Source) NamedTables() []TableName {
	if n := len(s.Table); n > 0 {
		return []TableName{{Name{Text: s.Table[n-1]}, s.Table[:n-1]}}
	}
	if s.Query == nil {
		return nil
	}
	return s.Query.Syntax.Tables
}

// Kept gives the table that a name in the source's query stands for, or nil if the name is not a kept source's.
func (c *Computation) Kept(table TableName) *Fact {
	if c == nil || len(table.Qualifiers) > 0 {
		return nil
	}
	return c.Joined[strings.ToLower(table.Text)]
}

// entityRows names an entity's table in the query that reads it.
const entityRows = "entity_rows"

// ReadsEntity reports whether the source is the table of an entity that Starloom fills.
func (s *Source) ReadsEntity() bool {
	return s.Entity != nil && s.Computed != nil && s.Computed.Joined[entityRows] != nil
}

// resolveJoins finds the sources that each query names, and the entities' tables that Starloom fills.
// `used` has the names of the sources that tables read directly.
func (r *resolver) resolveJoins(used map[string]bool) {
	for _, s := range r.project.Sources {
		if e := s.Entity; e != nil && e.Loaded != nil && s.Cursor == nil && slices.Equal(s.Table, []string{cmp.Or(e.Schema, r.project.Target.Schema), e.Physical}) {
			readEntity(s)
		}
	}
	// A source is resolved before those that name it. Cycles are reported later, among the tables.
	for _, s := range inOrder(r.project.Sources, r.sourcesNamedBy, func([]*Source) {}) {
		if s.Query != nil && s.Computed == nil {
			r.resolveJoin(s, used)
		}
	}
}

// readEntity turns a source that names an entity's table into a query over it, so that only its new rows are read.
func readEntity(s *Source) {
	const start = "SELECT * FROM "
	loaded := s.Entity.Loaded
	syntax := Syntax{
		IsParsed: true, IsRowByRow: true, Tables: []TableName{{Name: Name{entityRows, len(start)}}},
		From: []FromItem{{Table: entityRows, Alias: entityRows}}, Results: []Result{{IsStar: true}},
	}
	s.Table, s.Query = nil, &Expr{SQL: start + entityRows, Shown: start + entityRows, Pos: s.Pos, Syntax: syntax}
	joined := map[string]*Fact{entityRows: loaded}
	from := resolveFrom(syntax, joined)
	s.Computed = &Computation{Joined: joined, Follows: []*Table{&loaded.Table}, Relations: from.relations, IsIncremental: true, from: from}
}

func (r *resolver) sourcesNamedBy(s *Source) (named []*Source) {
	for _, table := range s.NamedTables() {
		if other := r.sourceNamed(table, s); other != nil && s.Query != nil {
			named = append(named, other)
		}
	}
	return named
}

// sourceNamed leaves out the reader itself, as in its own query its name means a table of the warehouse.
func (r *resolver) sourceNamed(table TableName, reader *Source) *Source {
	return find(r.project.Sources, func(s *Source) bool {
		return s != reader && len(table.Qualifiers) == 0 && strings.EqualFold(s.Name, table.Text)
	})
}

func (r *resolver) resolveJoin(s *Source, used map[string]bool) {
	syntax := s.Query.Syntax
	if !syntax.IsParsed && s.Cursor != nil {
		// A query over sources takes no cursor, so a name that looks like a source's is something else here.
		return
	}
	c := &Computation{Joined: map[string]*Fact{}}
	for _, table := range syntax.Tables {
		other := r.sourceNamed(table, s)
		canBeKept := other != nil && (r.sourceNodes[other].has("key") || other.Entity != nil && other.Computed != nil)
		// Without a key, the name means a table of the warehouse. But if nothing else reads
		// that source's files, the key was forgotten, and keep says so.
		lacksKey := other != nil && syntax.IsParsed && (other.IsFiles() || other.Extract != nil) && !used[other.Name]
		if !canBeKept && !lacksKey {
			continue
		}
		if kept := r.keep(other, s.Query.Pos); kept != nil {
			if c.Joined[strings.ToLower(table.Text)] = kept; !slices.Contains(c.Follows, &kept.Table) {
				c.Follows = append(c.Follows, &kept.Table)
			}
		}
	}
	if len(c.Follows) == 0 {
		return
	}
	s.Computed = c
	r.forbid(r.sourceNodes[s], "to a query over other sources, which is incremental by itself", "cursor")
	if c.from = resolveFrom(syntax, c.Joined); c.from != nil {
		c.Relations = c.from.relations
		// A table that is joined to itself has one name for both sides, so neither can be narrowed alone.
		c.IsIncremental = syntax.IsRowByRow && len(c.Relations) == len(c.Follows)
	}
}
