package spec

import (
	"slices"
	"strings"
)

// Tracing says how a change to the tables of an incremental query leads to the rows of a table that reads it.
type Tracing struct {
	// Anchor is the relation that every result has a row of, and whose key the table's key says most about.
	Anchor *Relation
	// Group has the columns that those two keys share. No correction can move a result to another group,
	// so reading some groups again gives all that the table must hold for them. It may be empty.
	Group    []SharedKey
	Partners []Partner
}

// SharedKey is a column of a table's key that always equals a column of a kept table's key.
type SharedKey struct{ Own, Kept *Column }

// Partner is a relation other than the anchor.
type Partner struct {
	*Relation
	// Path leads from one of its rows to every row of the anchor that it may share a result with.
	// Each step has the equalities between two relations. It is nil if no equalities lead there.
	Path [][]Equality
	// KeyPath is a Path that starts from the key alone, which is all that is known of a row that was rewritten or removed.
	KeyPath [][]Equality
	// IsToOne is set if a row of the anchor can meet at most one of its rows.
	IsToOne bool
}

// Tracing gives nil unless the table's source is a query that can be read in part.
func (t *Table) Tracing() (best *Tracing) {
	c := t.Source.Computed
	if c == nil || !c.IsIncremental {
		return nil
	}
	for _, r := range c.Relations {
		if r.Kind == LeftJoin {
			continue
		}
		if other := c.from.traceTo(r, t); best == nil || slices.Compare(other.weaknesses(), best.weaknesses()) < 0 {
			best = other
		}
	}
	return best
}

// weaknesses counts what makes a run read more than has changed, the worst first.
func (t *Tracing) weaknesses() []int {
	untraced, toMany := 0, 0
	for _, p := range t.Partners {
		if p.KeyPath == nil {
			untraced++
		}
		if !p.IsToOne {
			toMany++
		}
	}
	if len(t.Group) == 0 {
		untraced = len(t.Partners) + 1
	}
	return []int{untraced, toMany, len(t.Anchor.Kept.Key) - len(t.Group)}
}

func (f *fromClause) traceTo(anchor *Relation, table *Table) *Tracing {
	t := &Tracing{Anchor: anchor}
	for _, key := range anchor.Kept.Key {
		if own := find(table.Key, func(c *Column) bool { return slices.Contains(f.origins(table, c), RelationColumn{anchor, key}) }); own != nil {
			t.Group = append(t.Group, SharedKey{own, key})
		}
	}
	toOne := f.determinedBy(keyOf(anchor))
	for _, r := range f.relations {
		if r != anchor {
			t.Partners = append(t.Partners, Partner{
				Relation: r, Path: f.path(r, r.Kept.Columns, anchor), KeyPath: f.path(r, r.Kept.Key, anchor), IsToOne: slices.Contains(toOne, r),
			})
		}
	}
	return t
}

// origins lists the columns of the relations that one of a table's columns always equals.
func (f *fromClause) origins(table *Table, c *Column) (equal []RelationColumn) {
	if c.From == nil {
		return nil
	}
	if origin := f.result(c.From.Header); origin.Relation != nil && table.Copies(c, origin.Column) {
		equal = []RelationColumn{origin}
	}
	for i := 0; i < len(equal); i++ {
		for _, e := range f.always {
			if e.Other == equal[i] {
				e = e.reversed()
			}
			if e.Own == equal[i] && keepsValues(e.Own.Column.Type, e.Other.Column.Type) && !slices.Contains(equal, e.Other) {
				equal = append(equal, e.Other)
			}
		}
	}
	return equal
}

// result finds the column that the query gives, as it is, under a name.
func (f *fromClause) result(name string) RelationColumn {
	for _, r := range f.results {
		if !r.IsStar && strings.EqualFold(r.Name, name) {
			return f.column(r.From, 0)
		}
		if column := f.column(ColumnName{r.From.Alias, name}, 0); r.IsStar && column.Relation != nil {
			return column
		}
	}
	return RelationColumn{}
}

// Copies reports whether a column holds the very values that its source takes from a kept column.
func (t *Table) Copies(c, kept *Column) bool {
	isShifted := t.Source.Timezone != "" && kept.Type.IsTime()
	return c.From != nil && !isShifted && c.From.Format == "" && keepsValues(kept.Type, c.From.Type) && keepsValues(c.From.Type, c.Type)
}

// keepsValues holds if a conversion either refuses a value or gives one that equals it.
func keepsValues(from, to Type) bool {
	isWhole := func(t Type) bool { return t.Kind == Int || t.Kind == BigInt }
	return from == to || isWhole(from) && isWhole(to)
}

func keyOf(r *Relation) []RelationColumn {
	return mapped(r.Kept.Key, func(c *Column) RelationColumn { return RelationColumn{r, c} })
}

// determinedBy lists the relations that give at most one row to all the results which agree in some columns.
func (f *fromClause) determinedBy(known []RelationColumn) (determined []*Relation) {
	isKnown := func(c RelationColumn) bool {
		return slices.Contains(known, c) || slices.Contains(determined, c.Relation)
	}
	isOpen := func(c RelationColumn) bool {
		return !isKnown(c) && !slices.ContainsFunc(f.ties(c.Relation), func(e Equality) bool { return e.Own == c && isKnown(e.Other) })
	}
	for {
		next := find(f.relations, func(r *Relation) bool {
			return !slices.Contains(determined, r) && !slices.ContainsFunc(keyOf(r), isOpen)
		})
		if next == nil {
			return determined
		}
		determined = append(determined, next)
	}
}

// path starts from some of a relation's columns. It searches breadth first, so it has as few steps as it can.
func (f *fromClause) path(start *Relation, columns []*Column, end *Relation) [][]Equality {
	paths := map[*Relation][][]Equality{start: nil}
	for queue := []*Relation{start}; len(queue) > 0; queue = queue[1:] {
		ties := slices.DeleteFunc(f.ties(queue[0]), func(e Equality) bool { return queue[0] == start && !slices.Contains(columns, e.Own.Column) })
		for _, next := range f.relations {
			step := slices.DeleteFunc(slices.Clone(ties), func(e Equality) bool { return e.Other.Relation != next })
			if _, isReached := paths[next]; !isReached && len(step) > 0 {
				paths[next], queue = append(slices.Clone(paths[queue[0]]), step), append(queue, next)
			}
		}
	}
	return paths[end]
}
