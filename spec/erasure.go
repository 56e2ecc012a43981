package spec

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Erasure says where the personal values of a dimension's members are stored, and how the rows of erased members are found.
type Erasure struct {
	Dimension *Dimension
	Key       ErasedKey
	// Subjects are the tables with values to blank, and BadRows those whose quarantine may hold some. A table may be listed twice.
	Subjects, BadRows []Subject
	// Routes lists each after those that it starts from.
	Routes []*Route
	// Refusals says why values could survive, or another person's be lost, and what to declare. With any, nothing may be erased.
	Refusals []string
	// Remarks names the personal columns that are left alone, and why.
	Remarks []string
}

// ErasedKey is the columns by which some members were named. A dimension whose key has changed may have several.
type ErasedKey struct {
	// Parts has the names that the columns have today, with the types that they had then.
	Parts []KeyPart
	// Recorded is how the ledger describes them.
	Recorded string
}

// KeyPart is one of those columns.
type KeyPart struct {
	Name string
	Type Type
}

// Subject is a table whose rows can be about a member. For a dimension with joins, it is one of the two stages.
type Subject struct {
	Table *Table
	Match
	Blanks []*Column
}

// Match tells a table's rows about erased members from the rest.
type Match struct {
	// Erasure says who those are.
	Erasure *Erasure
	// Key, compared in the types As, is an erased member's key or, with a Route, one that it has reached.
	Key   []*Column
	As    []Type
	Route *Route
	// Unless is another key. If it is set, it alone says whose the row is.
	Unless []*Column
	// InSource is set if Key has columns of the table's source, which only a bad row holds.
	InSource bool
}

// Route leads to rows that lack the member's key, such as those of a joined source. They are the
// member's if the member's rows point at them, or once did, and the rows of nobody else do.
type Route struct {
	// Name tells the route's keys from others in the ledger.
	Name string
	Pointer
	// As has the types in which its Columns are compared.
	As []Type
	// Rivals are the other ways in which someone may point at the same rows.
	Rivals []Pointer
	// IsWithinTable is set if it leads to the rows of its own table that name nobody.
	IsWithinTable bool
}

// Pointer is some columns of a table that hold the key of other rows.
type Pointer struct {
	Table *Table
	Match
	Columns []*Column
}

// Erasure traces the members of a dimension, who are named by some of its stored columns.
func (p *Project) Erasure(d *Dimension, key ErasedKey) *Erasure {
	l := newLineage(p)
	t := l.traceErasure(d, key)
	routes, traces := t.routes(), []*erasureTrace{t}
	for _, other := range p.Dimensions {
		if other != d && other.External == nil && len(routes) > 0 {
			traces = append(traces, l.traceErasure(other, other.KeyToErase()))
		}
	}
	for _, r := range routes {
		described := t.describe(r)
		described.Rivals = t.rivalsOf(r, traces)
		t.Routes = append(t.Routes, described)
	}
	for _, c := range t.claims {
		if c.place.table != nil && len(c.blanks) > 0 {
			t.Subjects = append(t.Subjects, Subject{c.place.table, t.match(c), columnsOf(c.blanks)})
		}
	}
	t.BadRows = t.badRows()
	return t.Erasure
}

func (t *erasureTrace) match(c *claim) Match {
	return Match{Erasure: t.Erasure, Key: columnsOf(c.key), As: c.as, Route: t.describe(c.route), Unless: columnsOf(c.unless), InSource: c.place.table == nil}
}

func (t *erasureTrace) describe(r *route) *Route {
	if r == nil {
		return nil
	}
	described := &Route{
		Name: t.Key.String() + "; " + r.name(), IsWithinTable: r.isWithinTable(),
		Pointer: Pointer{r.from.place.table, t.match(&claim{owner: r.from}), columnsOf(r.columns)},
	}
	for i, f := range r.columns {
		described.As = append(described.As, f.Type.ComparedWith(r.target[i].Type))
	}
	return described
}

func (r *route) isWithinTable() bool { return r.from.place == r.target[0].place }

// routes lists those that the claims need.
func (t *erasureTrace) routes() (all []*route) {
	var add func(r *route)
	add = func(r *route) {
		if r != nil && !slices.ContainsFunc(all, func(other *route) bool { return other.name() == r.name() }) {
			add(r.from.route)
			all = append(all, r)
		}
	}
	for _, c := range t.claims {
		add(c.route)
	}
	return all
}

// rivalsOf finds the other columns that point at a route's rows: a second address, or that of another kind of member.
func (t *erasureTrace) rivalsOf(r *route, traces []*erasureTrace) (rivals []Pointer) {
	for _, trace := range traces {
		for _, other := range trace.routes() {
			isOurs := trace != t && len(t.ownersOf(other.from.place)) > 0
			if slices.Equal(other.target, r.target) && !slices.Equal(other.columns, r.columns) && !other.isWithinTable() && !isOurs {
				rivals = append(rivals, trace.describe(other).Pointer)
			}
		}
	}
	return rivals
}

// Digest changes when the model has more, or other, values to blank.
func (e *Erasure) Digest() string {
	digest := crc32.NewIEEE()
	fmt.Fprintln(digest, e.Key.Parts)
	for _, s := range slices.Concat(e.Subjects, e.BadRows) {
		fmt.Fprintln(digest, s.Table.Name, Names(s.Key), s.As, Names(s.Blanks))
		for _, c := range slices.Concat(s.Key, s.Blanks) {
			fmt.Fprintln(digest, c.Type, c.Required, c.SQL.tokens(nil))
		}
	}
	for _, r := range e.Routes {
		fmt.Fprintln(digest, r.Name, len(r.Rivals))
	}
	return fmt.Sprintf("%x", digest.Sum32())
}

// String describes the key for the ledger, such as "bank int; account string".
func (k ErasedKey) String() string {
	return strings.Join(mapped(k.Parts, func(part KeyPart) string { return part.Name + " " + part.Type.String() }), "; ")
}

// KeyToErase is the dimension's key as it is today.
func (d *Dimension) KeyToErase() ErasedKey {
	key := ErasedKey{Parts: mapped(d.Key, func(c *Column) KeyPart { return KeyPart{c.Name, c.Type} })}
	key.Recorded = key.String()
	return key
}

// ErasedKey reads the ledger's description of a key. An older release recorded none, and today's key is taken for that.
// It fails if the dimension no longer stores one of the columns.
func (d *Dimension) ErasedKey(recorded string) (ErasedKey, error) {
	key := ErasedKey{Recorded: recorded}
	if recorded == "" {
		key.Parts = d.KeyToErase().Parts
		return key, nil
	}
	for part := range strings.SplitSeq(recorded, "; ") {
		name, written, _ := strings.Cut(part, " ")
		column := cmp.Or(find(d.Columns, func(c *Column) bool { return c.RenamedFrom == name }), d.Column(name))
		was, isType := ParseType(written)
		if column == nil || !isType {
			return key, fmt.Errorf("members of %s were erased by the column %q, which it no longer has; keep that column, or give its new name `renamed_from: %[2]s`", d.Name, name)
		}
		key.Parts = append(key.Parts, KeyPart{column.Name, was})
	}
	return key, nil
}

// Blank is what an erased column holds; nil is NULL.
func (c *Column) Blank() *string {
	switch {
	case !c.Required:
		return nil
	case c.Type.Kind == String:
		return new("Erased")
	case c.Type.Kind == Boolean:
		return new("false")
	case c.Type.IsTime():
		return new("1970-01-01")
	default:
		return new("0")
	}
}

// checkAbout reports each `about` that names neither a lookup of its table, nor a dimension, nor the table itself.
func (r *resolver) checkAbout() {
	p := r.project
	check := func(t *Table, lookups []*Lookup) {
		choices := slices.Concat(mapped(lookups, func(l *Lookup) string { return l.Name }), mapped(p.Dimensions, func(d *Dimension) string { return d.Name }), []string{t.Name})
		for _, c := range t.Columns {
			if c.About != "" && !slices.Contains(choices, c.About) {
				r.problems.Add(c.Pos, CodeReference, Suggest(c.About, choices), "%s is about %q, which is neither a lookup of %s nor a dimension", c.Name, c.About, t.Name)
			} else if c.About != "" && !IsPII(c.Tags) {
				r.problems.Add(c.Pos, CodeConflict, "add `tags: [pii]`", "`about` says whose a personal value is, but %s is not tagged as one", c.Name)
			}
		}
	}
	for _, d := range p.Dimensions {
		check(&d.Table, d.Outriggers)
	}
	for _, f := range p.Facts {
		// The table that keeps a fact's rows before they are joined has copies of its columns.
		if f.Kind != Kept {
			check(&f.Table, f.Lookups)
		}
	}
}
