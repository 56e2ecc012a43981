package star

import (
	"slices"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// FindKey gives the table a key, unless it has one that its rows bear out. Without rows, only the names count.
// It follows LeaveOutSecrets, and leaves the key empty if no columns will do.
func (t *Table) FindKey(rows Rows) {
	k := keyFinder{t, rows}
	if len(t.Key) > 0 && (rows == nil || k.holds(t.Key...)) {
		return
	}
	if len(t.Key) > 0 {
		t.note("its rows do not bear out the declared key %s", listed(t.Key))
	}
	switch t.Key = nil; {
	case len(t.Columns) == 0:
	case rows == nil:
		t.Key = t.keyByName()
	case t.Within != nil:
		k.findInList()
	case !k.findIdentifier():
		t.Key = k.combination(nil)
	}
}

func (t *Table) keyByName() []*Column {
	if own := first(t.Columns, t.isOwnIdentifier); own != nil {
		return []*Column{own}
	}
	key := t.having(func(c *Column) bool { return c.isIdentifier() || t.refersBy(c) })
	if len(key) > 1 && !t.has(func(c *Column) bool { return !slices.Contains(key, c) && !c.isBookkeeping() }) {
		return key
	}
	return nil
}

type keyFinder struct {
	*Table
	rows Rows
}

func canBeInKey(c *Column) bool { return c.IsRequired && c.IsExact() }

func (k keyFinder) holds(columns ...*Column) bool {
	combinations := 1.0
	for _, c := range columns {
		if c == nil || !c.IsRequired {
			return false
		}
		combinations *= float64(max(c.Distinct, 1))
	}
	// The counts are estimates, so they only rule out the hopeless.
	return len(columns) > 0 && 2*combinations >= float64(k.Rows) && k.rows.IsKey(columns, false)
}

// findIdentifier looks for one column that names a row, or a thing of which the rows are versions.
func (k keyFinder) findIdentifier() bool {
	usable := k.having(canBeInKey)
	identifiers := where(usable, (*Column).isIdentifier)
	if own := where(identifiers, k.isOwnIdentifier); len(own) > 0 {
		return k.takeUnique(own) || k.findVersion(own[0])
	}
	if k.isLinesOrLinks() {
		return false
	}
	// In a small sample many columns are unique by chance, so only the first is taken without a name that suggests it.
	candidates := where(identifiers, func(c *Column) bool { return !naming.IsAside(c.short) })
	if opening := k.Columns[0]; canBeInKey(opening) && !opening.isIdentifier() && !naming.IsAside(opening.short) && k.dateParts() == nil {
		candidates = append(candidates, opening)
	}
	// If the first has versions, a later one that is unique would only number those.
	return len(candidates) > 0 && (k.takeUnique(candidates[:1]) || k.findVersion(candidates[0]) || k.takeUnique(candidates[1:]))
}

func (k keyFinder) takeUnique(candidates []*Column) bool {
	if c := first(candidates, func(c *Column) bool { return k.holds(c) }); c != nil {
		k.Key = []*Column{c}
	}
	return len(k.Key) > 0
}

// isLinesOrLinks holds for a table whose first identifier is another table's, and is unique only by chance.
func (k keyFinder) isLinesOrLinks() bool {
	others := k.having(func(c *Column) bool { return !c.isIdentifier() && !c.isBookkeeping() })
	return k.Columns[0].isIdentifier() && (k.hasLineNumber() || len(k.Columns) > 1 && len(others) == 0 || lines.hasEndOf(k.head) && !lines.has(k.topic) && !things.has(k.head))
}

func (k keyFinder) hasLineNumber() bool {
	return slices.ContainsFunc(k.Columns[1:], (*Column).isLineNumber)
}

func (c *Column) isLineNumber() bool {
	subject := c.subject()
	return c.isWhole() && len(subject) > 0 && lineNumbers.has(subject[len(subject)-1]) && c.last() != "id"
}

// findVersion looks for what tells apart the rows that share an identifier.
func (k keyFinder) findVersion(id *Column) bool {
	if k.hasLineNumber() {
		return false
	}
	isOwn := k.isOwnIdentifier(id) || !id.isIdentifier() && k.has(k.isLabel)
	versions := k.having(func(c *Column) bool {
		return c.Type.IsTime() && changeTimes.hasAny(c.words) || c.isWhole() && revisions.hasAny(c.words)
	})
	if isOwn {
		versions = append(versions, k.having(func(c *Column) bool { return c.Type.IsTime() })...)
	}
	if isOwn || id.isIdentifier() && len(k.having((*Column).isIdentifier)) == 1 {
		k.Version = first(without(versions, id), func(c *Column) bool { return k.holds(id, c) })
	}
	// The files of events may each count from 1 again, but those of things are commonly whole exports.
	isThing := things.has(k.head) || k.has(k.isLabel) && !events.has(k.head)
	switch {
	case k.Version != nil:
	case isOwn && isThing && k.rows.IsKey([]*Column{id}, true):
		k.IsRankedByFile = true
		k.note("guessed that a later file corrects an earlier one, as %s repeats only between files", id.Name)
	case isOwn:
		k.note("%s looks like its key, but rows that differ share it, and no column says which is the latest", id.Name)
		return false
	default:
		return false
	}
	k.Key = []*Column{id}
	return true
}

// findInList keys an element by the row that it is in.
func (k keyFinder) findInList() {
	outer := slices.Clone(k.Columns[:len(k.Within.Key)])
	k.References = append(k.References, &Reference{slices.Clone(outer), k.Within})
	if k.Within.Version != nil {
		k.Version = k.Columns[len(outer)]
		outer = append(outer, k.Version)
	}
	k.Key = without(k.combination(outer), k.Version)
}

// combination finds the fewest columns that tell the rows apart along with some that must be among them.
func (k keyFinder) combination(fixed []*Column) []*Column {
	const mostTried, mostColumns = 5, 16
	usable := without(k.having(canBeInKey), fixed...)
	slices.SortStableFunc(usable, func(a, b *Column) int { return k.rank(a) - k.rank(b) })
	usable = usable[:min(len(usable), mostColumns)]
	likely := where(usable[:min(len(usable), mostTried)], func(c *Column) bool { return k.rank(c) < otherText })
	start := fixed
	if len(fixed) == 0 && len(k.Columns) > 0 && slices.Contains(likely, k.Columns[0]) {
		start = k.Columns[:1]
	}
	for _, c := range without(likely, start...) {
		if key := append(slices.Clone(start), c); len(start) > 0 && k.holds(key...) {
			return key
		}
	}
	key := slices.Concat(fixed, usable)
	if !k.holds(key...) {
		return nil
	}
	for _, c := range slices.Backward(usable) {
		// One column that is unique by chance would soon repeat, as would a day without its year.
		isKept := slices.Contains(k.dateParts(), c) || len(key) == len(fixed)+1
		if shorter := without(key, c); !isKept && k.holds(shorter...) {
			key = shorter
		}
	}
	return k.having(func(c *Column) bool { return slices.Contains(key, c) })
}

// These rank columns by how likely they are to be part of a key.
const (
	lineNumber = iota
	identifier
	occasion
	otherText
	quantity
	bookkeeping
	personal
)

func (k keyFinder) rank(c *Column) int {
	switch {
	case k.LooksPersonal(c):
		// A value that identifies rows cannot be erased.
		return personal
	case c.isLineNumber():
		return lineNumber
	case c.isIdentifier():
		return identifier
	case c.isBookkeeping():
		return bookkeeping
	case c.Type.IsTime():
		return occasion
	case c.Type.Kind == spec.String || (events + " year month day").has(c.last()):
		return otherText
	default:
		return quantity
	}
}

// OnlyWraps holds for the one object of a file that is there to hold a list, as the answer of a service often is.
func (t *Table) OnlyWraps() bool {
	return !t.has(func(c *Column) bool { return c.isIdentifier() }) && t.Rows <= int64(t.Files)
}
