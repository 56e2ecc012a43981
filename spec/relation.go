package spec

import (
	"slices"
	"strings"
)

// Relation is a kept source in the FROM clause of a query.
type Relation struct {
	Kept *Fact
	Kind JoinKind
	// On has the equalities by which its join ties it to earlier relations.
	On []Equality
}

// Equality is a condition that a column of one relation equals a column of another.
type Equality struct{ Own, Other RelationColumn }

// RelationColumn is a column of a relation.
type RelationColumn struct {
	Relation *Relation
	Column   *Column
}

func (e Equality) reversed() Equality { return Equality{e.Other, e.Own} }

// fromClause resolves the names in a query's joins.
type fromClause struct {
	items     []FromItem
	results   []Result
	relations []*Relation
	// always has the equalities that every result meets: those of inner joins and of WHERE.
	always []Equality
}

// resolveFrom gives nil unless the query's FROM clause is known, and holds only kept sources.
func resolveFrom(syntax Syntax, kept map[string]*Fact) *fromClause {
	if syntax.From == nil {
		return nil
	}
	f := &fromClause{items: syntax.From, results: syntax.Results}
	for _, item := range syntax.From {
		r := &Relation{Kept: kept[strings.ToLower(item.Table)], Kind: item.Kind}
		if r.Kept == nil {
			return nil
		}
		f.relations = append(f.relations, r)
		f.join(r, item)
	}
	for _, pair := range syntax.Where {
		if e, ok := equate(f.column(pair[0], 0), f.column(pair[1], 0)); ok {
			f.always = append(f.always, e)
		}
	}
	return f
}

// join resolves the condition of the relation that was added last.
func (f *fromClause) join(r *Relation, item FromItem) {
	var pairs [][2]RelationColumn
	for _, pair := range item.On {
		pairs = append(pairs, [2]RelationColumn{f.column(pair[0], item.LeftStart), f.column(pair[1], item.LeftStart)})
	}
	for _, c := range r.Kept.Columns {
		left := f.column(ColumnName{Column: c.Name}, item.LeftStart)
		if item.IsNatural && left.Relation != r || containsFold(item.Using, c.Name) {
			pairs = append(pairs, [2]RelationColumn{{r, c}, left})
		}
	}
	for _, pair := range pairs {
		e, ok := equate(pair[0], pair[1])
		if e.Other.Relation == r {
			e = e.reversed()
		}
		if ok && e.Own.Relation == r {
			r.On = append(r.On, e)
		}
	}
	if r.Kind != LeftJoin {
		f.always = append(f.always, r.On...)
	}
}

// column looks among the relations from index `start` on. Several can have a name without an alias only
// if USING has merged their columns, and then the name means the first one's.
func (f *fromClause) column(name ColumnName, start int) (found RelationColumn) {
	for i, r := range f.relations[start:] {
		c := find(r.Kept.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name.Column) })
		switch {
		case c == nil:
		case name.Alias == "":
			return RelationColumn{r, c}
		case !strings.EqualFold(f.items[start+i].Alias, name.Alias):
		case found.Relation != nil:
			// Two aliases differ only in case, which some engines allow.
			return RelationColumn{}
		default:
			found = RelationColumn{r, c}
		}
	}
	return found
}

// equate refuses columns whose comparison needs a conversion that may fail, as
// Starloom's own joins also compare rows that the query would have filtered out.
func equate(a, b RelationColumn) (Equality, bool) {
	if a.Relation == nil || b.Relation == nil || a.Relation == b.Relation {
		return Equality{}, false
	}
	s, t := a.Column.Type, b.Column.Type
	return Equality{a, b}, s.Kind == t.Kind || s.IsNumber() && t.IsNumber() || s.IsTime() && t.IsTime()
}

// ties lists the equalities that hold in any result to which a relation has given a row, with that relation as Own.
func (f *fromClause) ties(r *Relation) (ties []Equality) {
	if r.Kind == LeftJoin {
		ties = slices.Clone(r.On)
	}
	for _, e := range f.always {
		if e.Own.Relation == r {
			ties = append(ties, e)
		} else if e.Other.Relation == r {
			ties = append(ties, e.reversed())
		}
	}
	return ties
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// Awaited lists the partners whose rows the first relation's may wait for: those that an inner join ties
// to it by equalities, and those that such a join goes through.
func (c *Computation) Awaited() (awaited []*Relation) {
	if len(c.Relations) == 0 {
		return nil
	}
	tied := []*Relation{c.Relations[0]}
	for _, r := range c.Relations[1:] {
		if len(r.On) > 0 && !slices.ContainsFunc(r.On, func(e Equality) bool { return !slices.Contains(tied, e.Other.Relation) }) {
			tied = append(tied, r)
		}
	}
	isNeeded := map[*Relation]bool{}
	for _, r := range slices.Backward(tied[1:]) {
		if r.Kind == InnerJoin || isNeeded[r] {
			awaited = slices.Insert(awaited, 0, r)
			for _, e := range r.On {
				isNeeded[e.Other.Relation] = true
			}
		}
	}
	return awaited
}
