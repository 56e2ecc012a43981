package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// lookup is a fact's foreign key.
type lookup struct {
	*column
	dimension *table
	key       []*column
	// copies pairs the fact's columns with the dimension's.
	copies   [][2]*column
	lateFlag string
	missing  spec.Missing
	rules    *rules
}

// rules is how a lookup last linked, as the ledger of marks sums it up.
type rules struct {
	fact, lookup, dimension string
	inputs, copies          []string
	byTime, nearest, reject bool
}

// rulesPattern reads the detail of a lookup's mark. Warehouses store that text, so its form is fixed.
var rulesPattern = regexp.MustCompile(`^(\S+) \[(.*?)\] by_time=(\w+) nearest=(\w+) reject=(\w+) copy=\[(.*?)\]`)

func parseRules(fact, lookup, detail string) *rules {
	match := rulesPattern.FindStringSubmatch(detail)
	if match == nil || match[2] == "" {
		return nil
	}
	// The mark names the table that the lookup reads, which is a mirror if another tool keeps the dimension.
	dimension, _ := ddl.ParseName(match[1])
	return &rules{
		fact: fact, lookup: lookup, dimension: dimension, inputs: strings.Fields(match[2]), copies: strings.Fields(match[6]),
		byTime: match[3] == "true", nearest: match[4] == "true", reject: match[5] == "true",
	}
}

func (d *draft) dimension(name string) *table {
	return first(d.tables, func(t *table) bool { return t.kind == dimension && strings.EqualFold(t.Name, name) })
}

// role is what sets a lookup apart from others into its dimension: payer, for payer_sk or payer_customer_sk.
func (l *lookup) role() string {
	name, surrogate := markLast(l.Name), strings.ReplaceAll(markLast(l.dimension.surrogate.Name), "_", "")
	for at, rest := range endings(name) {
		if rest == surrogate {
			name = name[:at]
			break
		}
	}
	return strings.Trim(surrogateName.ReplaceAllString(name, ""), "_")
}

// findLookups takes the foreign keys out of a fact's stored columns.
func (d *draft) findLookups(t *table) {
	for _, r := range t.references {
		switch {
		case r.parent.kind != dimension:
			t.note("%s refers to %s, which is no dimension, and stays an ordinary column", listed(r.columns), r.parent.Name)
		case !slices.Contains(r.parent.Columns, r.parent.surrogate) || r.parentColumns != nil && r.parentColumns[0] != r.parent.surrogate:
			t.lookUpByKey(r)
		case len(r.columns) == 1 && slices.Contains(t.stored, r.columns[0]) && !t.isLookupKey(r.columns[0]):
			t.addLookup(d, r.columns[0], r.parent)
		}
	}
	for _, c := range t.stored {
		named, isSaid := strings.CutPrefix(c.Comment, "Links to ")
		recorded, _ := t.recorded.Column(c.Name)
		switch r := d.rulesOf(t, c); {
		case t.isLookupKey(c):
		case t.isOwn && (t.sides[ddl.KindPending] == nil || t.sides[ddl.KindPending].Column(c.Name) != nil || !c.Type.IsInteger()):
		case t.isOwn && r == nil && !t.mayBeOwnLookup(c):
		case r != nil && d.dimension(r.dimension) != nil:
			t.addLookup(d, c, d.dimension(r.dimension))
		case t.isOwn && isSaid && d.dimension(named) != nil:
			t.addLookup(d, c, d.dimension(named))
		case d.dimensionNamedBy(c) != nil:
			t.addLookup(d, c, d.dimensionNamedBy(c))
			t.note("guessed from its name that %s links to %s", c.Name, d.dimensionNamedBy(c).Name)
		case t.isOwn && (recorded.Lookup != "" || (c.NotNull || t.isFilledByLookup(c)) && surrogateName.MatchString(naming.Column(c.Name))):
			d.guessDimension(t, c)
		}
	}
	slices.SortStableFunc(t.lookups, func(a, b *lookup) int { return slices.Index(t.Columns, a.column) - slices.Index(t.Columns, b.column) })
}

func (d *draft) rulesOf(t *table, c *column) *rules {
	return first(d.rules, func(r *rules) bool {
		return t.isOwn && strings.EqualFold(r.fact, t.Name) && strings.EqualFold(r.lookup, c.Name)
	})
}

func (t *table) addLookup(d *draft, c *column, into *table) {
	t.lookups, t.stored = append(t.lookups, &lookup{column: c, dimension: into, rules: d.rulesOf(t, c)}), without(t.stored, c)
}

// lookUpByKey is for a foreign key that holds the business key.
func (t *table) lookUpByKey(r reference) {
	key, theirs := make([]*column, len(r.parent.key)), r.parentColumns
	if theirs == nil {
		theirs = r.parent.primary
	}
	for i, part := range r.parent.key {
		at := slices.Index(theirs, part)
		if at < 0 || at >= len(r.columns) || !canHold(r.columns[at], part) || !slices.Contains(t.stored, r.columns[at]) {
			t.note("%s does not match the key of %s, and stays an ordinary column", listed(r.columns), r.parent.Name)
			return
		}
		key[i] = r.columns[at]
	}
	name := r.parent.surrogate.Name
	if len(key) == 1 && words(key[0].Name) != words(r.parent.key[0].Name) {
		name = usable(keyName.ReplaceAllString(naming.Column(key[0].Name), "") + "_sk")
	}
	l := &lookup{column: &column{Name: t.taken.claim(name)}, dimension: r.parent, key: key}
	t.lookups = append(t.lookups, l)
	t.note("%s holds the key of %s, so Starloom adds %s", listed(key), r.parent.Name, l.Name)
}

// guessDimension is for one of Starloom's own foreign keys that nothing explains.
func (d *draft) guessDimension(t *table, c *column) {
	fits := func(into *table) bool { return !slices.Contains(t.keyFor(&lookup{column: c, dimension: into}), nil) }
	isMentioned := func(into *table) bool { return strings.Contains(words(c.Comment), stem(into.Name)) && fits(into) }
	isCopiedFrom := func(into *table) bool {
		next := t.Columns[min(slices.Index(t.Columns, c)+1, len(t.Columns)-1)]
		return fits(into) && slices.ContainsFunc(into.stored, func(a *column) bool { return strings.HasSuffix("_"+words(next.Name), "_"+words(a.Name)) })
	}
	if into := cmp.Or(first(d.of(dimension), isMentioned), first(d.of(dimension), isCopiedFrom), first(d.of(dimension), fits)); into != nil {
		t.addLookup(d, c, into)
		t.note("guessed that %s links to %s", c.Name, into.Name)
	}
}

func canHold(ours, theirs *column) bool {
	return ours.Type == theirs.Type || ours.Type.IsInteger() && theirs.Type.IsInteger()
}

// queued lists the columns that may be a fact's grain, event time or lookup keys.
func (t *table) queued() []*column {
	return where(t.stored, func(c *column) bool {
		return t.sides[ddl.KindPending] == nil || t.sides[ddl.KindPending].Column(c.Name) != nil
	})
}

// keyFor finds the fact's columns that hold a dimension's key, with nil for those that it lacks.
func (t *table) keyFor(l *lookup) (key []*column) {
	if r := l.rules; r != nil && len(r.inputs) >= len(l.dimension.key) && t.named(r.inputs) != nil {
		return t.named(r.inputs)[:len(l.dimension.key)]
	}
	for _, part := range l.dimension.key {
		fitting := where(t.queued(), func(c *column) bool { return canHold(c, part) && !slices.Contains(key, c) })
		free := where(fitting, func(c *column) bool {
			return !slices.ContainsFunc(t.lookups, func(other *lookup) bool { return other.dimension == l.dimension && slices.Contains(other.key, c) })
		})
		called := func(name string) *column {
			return first(free, func(c *column) bool { return naming.Letters(c.Name) == naming.Letters(name) })
		}
		found := cmp.Or(called(l.keyName(part)), called(words(l.role()+"_"+part.Name)), called(l.role()))
		if t.isOwn || !t.hasSiblings(l) {
			found = cmp.Or(found, called(words(part.Name)))
		}
		if t.isOwn {
			// Starloom's own facts always keep the key, under some name.
			slices.Reverse(free)
			found = cmp.Or(found, first(free, func(c *column) bool { return l.role() != "" && strings.HasPrefix(words(c.Name), l.role()) }),
				first(free, func(c *column) bool { return !t.isLookupKey(c) && !c.NotNull }),
				first(fitting, func(c *column) bool { return words(c.Name) == words(part.Name) }), first(free, func(*column) bool { return true }),
				first(fitting, func(*column) bool { return true }))
		}
		key = append(key, found)
	}
	return key
}

func (t *table) isLookupKey(c *column) bool {
	return slices.ContainsFunc(t.lookups, func(l *lookup) bool { return slices.Contains(l.key, c) })
}

func (t *table) hasSiblings(l *lookup) bool {
	return l.role() != "" && slices.ContainsFunc(t.lookups, func(other *lookup) bool { return other != l && other.dimension == l.dimension })
}

// keyName is payer_id for the lookup payer_sk and the key customer_id.
func (l *lookup) keyName(part *column) string {
	if l.role() == "" {
		return words(part.Name)
	}
	parts := strings.Split(naming.Column(part.Name), "_")
	ending := "_" + parts[len(parts)-1]
	return strings.TrimSuffix(surrogateName.ReplaceAllString(markLast(l.Name), ""), ending) + ending
}

// completeKey adds the business key to a fact that holds only the surrogate.
func (t *table) completeKey(l *lookup) {
	if l.key != nil {
		return
	}
	l.key = t.keyFor(l)
	for i, part := range l.dimension.key {
		if l.key[i] != nil {
			continue
		}
		name := part.Name
		if l.role() != "" {
			name = usable(l.keyName(part))
		} else if t.taken.has(name) {
			name = usable(stem(l.dimension.Name) + "_" + name)
		}
		l.key[i] = &column{Name: t.taken.claim(name), Type: part.Type}
		t.stored = append(t.stored, l.key[i])
		t.note("added %s, by which %s finds its row in %s", l.key[i].Name, l.Name, l.dimension.Name)
	}
}

// findCopies takes a lookup's copies and its flag out of the stored columns.
func (t *table) findCopies(l *lookup) {
	// Starloom puts them after their foreign key, or at the end if they were added later.
	following := leading(t.Columns[slices.Index(t.Columns, l.column)+1:], func(c *column) bool {
		return !spec.IsReserved(c.Name) && !slices.ContainsFunc(t.lookups, func(other *lookup) bool { return other.column == c })
	})
	late := t.Columns[slices.Index(t.Columns, t.Column("_updated_at"))+1:]
	for _, c := range t.stored {
		recorded, isRecorded := t.recorded.Column(c.Name)
		isPlaced := t.isOwn && (recorded.Lookup == l.Name || !isRecorded && (slices.Contains(following, c) || slices.Contains(late, c) && t.isFilledByLookup(c)))
		// Without its comment, the flag is told from a copy by never being NULL.
		isFlag := c.Comment == "The row is waiting for "+l.dimension.Name || isPlaced && c.NotNull && c.Type.Kind == spec.Boolean && t.isFilledByLookup(c)
		switch {
		case slices.Contains(t.key, c) || t.isLookupKey(c) || t.isOwn && !isPlaced && (isRecorded || !slices.Contains(late, c)):
		case t.isOwn && l.lateFlag == "" && isFlag:
			l.lateFlag, t.stored = c.Name, without(t.stored, c)
		default:
			if attribute := t.copied(l, c, isPlaced); attribute != nil {
				l.copies, t.stored = append(l.copies, [2]*column{c, attribute}), without(t.stored, c)
			}
		}
	}
}

// copied finds the attribute of which a fact's column is a copy.
func (t *table) copied(l *lookup, c *column, isPlaced bool) *column {
	if l.rules != nil {
		return first(l.dimension.attributes(), func(a *column) bool {
			return slices.ContainsFunc(l.rules.copies, func(pair string) bool { return strings.EqualFold(pair, c.Name+"="+a.Name) })
		})
	}
	// A copy must allow NULL, for rows at the unknown member. In another tool's fact only text
	// counts, as a number such as a price is more likely the fact's own.
	alike := where(l.dimension.attributes(), func(a *column) bool {
		return a.Type == c.Type && !c.NotNull && (t.isOwn && a.Comment == c.Comment || !t.isOwn && a.Type.Kind == spec.String && !slices.Contains(l.dimension.key, a))
	})
	attribute := first(alike, func(a *column) bool {
		isCalled := func(prefix string) bool { return naming.Letters(c.Name) == naming.Letters(prefix+"_"+a.Name) }
		return l.role() != "" && isCalled(l.role()) || (isPlaced || !t.hasSiblings(l)) && (isCalled("") || isCalled(stem(l.dimension.Name)))
	})
	if attribute != nil && isPlaced {
		return attribute
	}
	if isPlaced {
		attribute = cmp.Or(first(alike, func(a *column) bool { return strings.Contains(words(c.Name), words(a.Name)) }),
			first(alike, func(a *column) bool { return !slices.Contains(l.dimension.key, a) }))
	}
	if attribute != nil {
		t.note("guessed that %s is a copy of %s.%s", c.Name, l.dimension.Name, attribute.Name)
	}
	return attribute
}
