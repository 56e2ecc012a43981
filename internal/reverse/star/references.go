package star

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// These are shares of a column's different values that a key must have.
const (
	// most will do where the names agree, as the parent's file may be only a sample.
	most = 0.5
	// nearlyAll is needed where they do not.
	nearlyAll = 0.9
)

// linker finds the foreign keys that are not declared.
type linker struct {
	tables []*Table
	rows   Rows
	// parents are the tables with a key of one column.
	parents []*Table
	found   map[*Table]map[*Column]float64
}

func link(tables []*Table, rows Rows) {
	l := linker{tables, rows, where(tables, func(t *Table) bool { return len(t.Key) == 1 }), map[*Table]map[*Column]float64{}}
	for _, t := range tables {
		t.References = where(t.References, func(r *Reference) bool { return l.keepsDeclared(t, r) })
		// A table that declares foreign keys is taken to declare them all.
		if len(t.References) > 0 && t.Within == nil {
			continue
		}
		for _, c := range t.having(func(c *Column) bool { return c.IsExact() && !c.Type.IsTime() && !t.refersBy(c) }) {
			l.linkColumn(t, c)
		}
		l.linkCombinations(t)
	}
	for l.settleTypes() {
	}
	for _, t := range tables {
		for _, r := range t.References {
			if r.Parent != t && !slices.Contains(r.Parent.referrers, t) {
				r.Parent.referrers = append(r.Parent.referrers, t)
			}
		}
	}
}

func (l linker) keepsDeclared(t *Table, r *Reference) bool {
	fits := slices.Contains(l.tables, r.Parent) && slices.EqualFunc(r.Columns, r.Parent.Key, l.canHold)
	if !fits {
		t.note("%s stays an ordinary column, as it does not match the key of %s", listed(r.Columns), r.Parent.Name)
	}
	return fits
}

func haveOneType(a, b *Column) bool {
	return a.Type == b.Type || a.Type.IsInteger() && b.Type.IsInteger()
}

// canHold also allows for types that settleTypes can mend, which are those of files.
func (l linker) canHold(c, key *Column) bool {
	isCode := func(c *Column) bool { return c.Distinct > 0 && (c.isWhole() || c.Type.Kind == spec.String) }
	return haveOneType(c, key) || l.rows != nil && (c.IsUntyped || key.IsUntyped || isCode(c) && isCode(key))
}

// settleTypes gives each foreign key the type of its key, or makes text of both. It reports whether it changed any.
func (l linker) settleTypes() (hasChanged bool) {
	for _, t := range l.tables {
		for _, r := range t.References {
			for i, c := range r.Columns {
				switch key := r.Parent.Key[i]; {
				case haveOneType(c, key):
					continue
				case c.IsUntyped:
					c.Type, c.IsUntyped = key.Type, false
				case key.IsUntyped:
					key.Type, key.IsUntyped = c.Type, false
				default:
					c.Type, key.Type = spec.Type{Kind: spec.String}, spec.Type{Kind: spec.String}
				}
				hasChanged = true
			}
		}
	}
	return hasChanged
}

// share is how much of a column's values a parent's key has. It is 1 where there are none to compare.
func (l linker) share(c *Column, parent *Table) float64 {
	if l.rows == nil || c.Distinct == 0 || parent.Rows == 0 {
		return 1
	}
	if l.found[parent] == nil {
		l.found[parent] = l.rows.Found(parent.Key[0])
	}
	return l.found[parent][c]
}

func (l linker) linkColumn(t *Table, c *Column) {
	if l.rows == nil && !c.isIdentifier() && !superiors.hasAny(c.words) {
		return
	}
	parents := where(l.parents, func(p *Table) bool { return p.Key[0] != c && l.canHold(c, p.Key[0]) })
	isKey := len(t.Key) == 1 && t.Key[0] == c
	parent, evidence := l.byName(t, c, parents), "its name"
	if parent == nil && !isKey {
		parent, evidence = l.byRole(t, c, parents), "the role in its name"
	}
	if parent == nil && !isKey && l.rows != nil {
		parent, evidence = l.byValues(t, c, parents), ""
	}
	if parent == nil {
		if c.last() == "id" && !slices.Contains(t.Key, c) && !t.isOwnIdentifier(c) && len(l.tables) > 1 {
			t.note("found no table for %s to refer to", c.Name)
		}
		return
	}
	if l.rows != nil && c.Distinct > 0 && parent.Rows > 0 {
		evidence = strings.TrimPrefix(evidence+" and "+foundText(l.share(c, parent)), " and ")
	}
	t.References = append(t.References, &Reference{[]*Column{c}, parent})
	t.note("guessed that %s refers to %s, by %s", c.Name, parent.Name, evidence)
}

func foundText(share float64) string {
	if share == 1 {
		return "its values"
	}
	return fmt.Sprintf("about %.0f%% of its values", math.Floor(100*share))
}

// best gives the table with the highest score above 0, and the first of them on a tie.
func best(tables []*Table, score func(*Table) float64) (chosen *Table) {
	highest := 0.0
	for _, t := range tables {
		if s := score(t); s > highest {
			chosen, highest = t, s
		}
	}
	return chosen
}

// byName takes the parent that most of the column's name speaks of, so that order_item_id means order_items and not items.
func (l linker) byName(t *Table, c *Column, parents []*Table) *Table {
	isKey := len(t.Key) == 1 && t.Key[0] == c
	return best(parents, func(p *Table) float64 {
		length, like := c.names(p)
		// A table's own key refers to another table only if it is named after that one, and not after its own.
		if like == unlike || isKey && p.isCalled(c.subject()) <= t.isCalled(c.subject()) {
			return 0
		}
		share := l.share(c, p)
		if share == 0 || share < most && (like != exactly || !c.isIdentifier()) || l.rows != nil && c.Distinct == 0 && !c.isIdentifier() {
			return 0
		}
		return float64(10*length+2*int(like)) + share
	})
}

// names says how many letters at the end of a column's name stand for a parent or its key, and how surely.
func (c *Column) names(parent *Table) (length int, like likeness) {
	key := parent.Key[0]
	for _, end := range c.endings {
		if like = parent.isCalledBy(end.subject); like != unlike {
			return len(end.subject.letters), like
		}
		if end.letters == key.letters && end.subject.letters != "" && !labels.has(key.letters) && key.letters != "type" {
			return len(end.subject.letters), partly
		}
	}
	return 0, unlike
}

// byRole finds the table of a parent, a manager, a sender and the like.
func (l linker) byRole(t *Table, c *Column, parents []*Table) *Table {
	subject := c.subject()
	if len(subject) == 0 || !c.isIdentifier() && !workerRoles.has(c.last()) && !clientRoles.has(c.last()) && c.last() != "to" && c.last() != "parent" {
		return nil
	}
	wantsClient, wantsWorker, isSuperior := clientRoles.hasAny(subject), workerRoles.hasAny(subject), superiors.hasAny(subject)
	if subject[0] == "parent" && slices.Contains(parents, t) && l.share(c, t) >= nearlyAll {
		return t
	} else if !wantsClient && !wantsWorker {
		return nil
	}
	return best(where(parents, (*Table).describesPeople), func(p *Table) float64 {
		score := 0.0
		switch isWorker := workers.has(p.head); {
		case isWorker != wantsClient:
			score = 4
		case p == t || !isWorker:
			// A system may have only users, whatever their roles.
			score = 2
		}
		if p == t && isSuperior && score > 0 {
			score += 1.5
		}
		if score == 0 || l.share(c, p) < nearlyAll {
			return 0
		}
		return score + l.share(c, p)
	})
}

// byValues is for a column whose name says little. Small numbers are in the key of almost any table,
// so they count only if the name hints at the table, or if they nearly exhaust the one key that has them.
func (l linker) byValues(t *Table, c *Column, parents []*Table) *Table {
	const fewestCodes, fewestNumbers, shortestHint = 2, 5, 4
	if c.Distinct == 0 || t.isLabel(c) || t.isOwnIdentifier(c) {
		return nil
	}
	isHinted := func(p *Table) bool {
		return len(c.words[0]) >= shortestHint && strings.HasPrefix(p.topic, c.words[0]) && (c.isIdentifier() || c.last() == "via" || c.last() == "by")
	}
	holders := where(parents, func(p *Table) bool {
		return p.Rows > 0 && haveOneType(c, p.Key[0]) && (!c.isWhole() || c.last() == "id" || isHinted(p)) && l.share(c, p) >= nearlyAll
	})
	coverage := func(p *Table) float64 { return float64(c.Distinct) / float64(p.Rows) }
	if !c.isWhole() && c.Distinct >= fewestCodes {
		return best(holders, coverage)
	}
	holders = where(holders, func(p *Table) bool { return p != t })
	if len(holders) == 1 && c.Distinct >= fewestNumbers && coverage(holders[0]) > most && !naming.IsAside(c.short) {
		return holders[0]
	}
	return first(holders, isHinted)
}

// linkCombinations finds the parents with a key of several columns, all of which the table has under the same names.
func (l linker) linkCombinations(t *Table) {
	for _, p := range where(l.tables, func(p *Table) bool { return p != t && len(p.Key) > 1 }) {
		var columns []*Column
		for _, part := range p.Key {
			columns = append(columns, first(t.Columns, func(c *Column) bool { return c.letters == part.letters && haveOneType(c, part) }))
		}
		// Two tables with the same key are peers, and neither refers to the other.
		if slices.Contains(columns, nil) || len(t.Key) > 0 && len(without(t.Key, columns...)) == 0 {
			continue
		}
		if l.rows == nil || l.rows.FoundTogether(columns, p.Key) >= nearlyAll {
			t.References = append(t.References, &Reference{columns, p})
			t.note("guessed that %s together refer to %s", listed(columns), p.Name)
		}
	}
	slices.SortStableFunc(t.References, func(a, b *Reference) int {
		return cmp.Compare(slices.Index(t.Columns, a.Columns[0]), slices.Index(t.Columns, b.Columns[0]))
	})
}

// name is what a reference stands for in its table: customer, billing_address or manager.
func (r *Reference) name() string {
	c, parent := r.Columns[len(r.Columns)-1], r.Parent
	subject := c.subject()
	if len(r.Columns) > 1 || len(subject) == 0 || parent.isCalled(subject) != unlike || c.letters == parent.Key[0].letters {
		return parent.topic
	}
	return joined(subject...)
}
