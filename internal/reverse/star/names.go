package star

import (
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// readNames works out what the names of a table and its columns say.
func (t *Table) readNames() {
	parts := strings.Split(naming.Table(t.Name), "_")
	for len(parts) > 1 && tablePrefixes.has(parts[0]) && !isNumber(parts[1][:1]) {
		parts = parts[1:]
	}
	for len(parts) > 1 && tableSuffixes.has(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	t.head = naming.Singular(parts[len(parts)-1])
	t.topic = joined(append(parts[:len(parts)-1], t.head)...)
	t.letters = strings.ReplaceAll(t.topic, "_", "")
	prefix := t.columnPrefix()
	for _, c := range t.Columns {
		c.short = strings.TrimPrefix(naming.Words(c.Name), prefix)
		c.words = strings.Split(naming.Column(c.short), "_")
		c.letters, c.endings = letters(c.words), nil
		for i := range c.words {
			c.endings = append(c.endings, ending{letters(c.words[i:]), nounOf(c.subject()[min(i, len(c.subject())):])})
		}
	}
}

// columnPrefix is the short mark that some schemas put before all of a table's columns, such as the o_ of o_orderdate.
func (t *Table) columnPrefix() string {
	const longest, fewestColumns = 3, 3
	if len(t.Columns) < fewestColumns {
		return ""
	}
	prefix, _, _ := strings.Cut(naming.Words(t.Columns[0].Name), "_")
	lacksIt := func(c *Column) bool {
		rest, ok := strings.CutPrefix(naming.Words(c.Name), prefix+"_")
		return !ok || isNumber(rest[:1])
	}
	if len(prefix) > longest || prefix == t.topic || t.has(lacksIt) {
		return ""
	}
	return prefix + "_"
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789") == "" }

// joined puts underscores between the parts that are not empty.
func joined(parts ...string) string {
	return strings.Join(where(parts, func(part string) bool { return part != "" }), "_")
}

func letters(words []string) string { return strings.Join(words, "") }

func (c *Column) last() string { return c.words[len(c.words)-1] }

func (c *Column) isIdentifier() bool {
	return c.IsExact() && !c.Type.IsTime() && (keyWords.has(c.last()) || c.words[0] == "id" || c.words[0] == "fk")
}

// subject is what an identifier's name says that it identifies: billing and address, for billing_address_id.
func (c *Column) subject() []string {
	if keyMarks.has(c.last()) {
		return c.words[:len(c.words)-1]
	} else if c.words[0] == "id" || c.words[0] == "fk" {
		return c.words[1:]
	}
	return c.words
}

// likeness says how surely some words name a table's rows.
type likeness int

const (
	unlike likeness = iota
	// partly holds for cust and for customer, where the table is shop_customer or customers.
	partly
	exactly
)

// noun is some words in the singular, without a break and as the end of a longer name.
type noun struct{ letters, suffix string }

func nounOf(words []string) noun {
	return noun{naming.Singular(letters(words)), "_" + naming.Singular(joined(words...))}
}

// ending is a column's name from one of its words on: all of it, and its subject alone.
// These are worked out once, as every column is held against every table.
type ending struct {
	letters string
	subject noun
}

func (t *Table) isCalled(words []string) likeness { return t.isCalledBy(nounOf(words)) }

func (t *Table) isCalledBy(name noun) likeness {
	const shortest = 3
	rest, isStart := strings.CutPrefix(t.letters, name.letters)
	switch {
	case name.letters == "":
		return unlike
	case name.letters == t.letters:
		return exactly
	case strings.HasSuffix(t.topic, name.suffix):
		return partly
	case isStart && len(name.letters) >= shortest && t.topic == t.head && !lines.has(rest) && !things.has(name.letters) && !events.has(name.letters):
		return partly
	}
	return unlike
}

// isOwnIdentifier holds for the columns id and order_id of the table orders, but not for actor_id beside film_id in film_actor.
func (t *Table) isOwnIdentifier(c *Column) bool {
	if !c.isIdentifier() {
		return false
	}
	like := t.isCalled(c.subject())
	return len(c.subject()) == 0 || like == exactly || like == partly && !t.has(func(other *Column) bool {
		return other != c && other.isIdentifier() && strings.HasPrefix(t.topic, joined(other.subject()...)+"_")
	})
}

// isLabel holds for the column by which people know a row.
func (t *Table) isLabel(c *Column) bool {
	before := c.words[:len(c.words)-1]
	return c.Type.Kind == spec.String && labels.has(c.last()) &&
		(len(before) == 0 || t.isCalled(before) != unlike || nameParts.has(letters(before)) || letters(before) == "company")
}

func (c *Column) isBookkeeping() bool {
	return c.Type.IsTime() && loadTimes.hasAny(c.words) || slices.Contains([]string{"rowguid", "rowversion"}, c.letters)
}

// isOccasion holds for the time at which something happened to a row, which is not its creation or its last edit.
func (c *Column) isOccasion() bool {
	return c.Type.IsTime() && !c.isBookkeeping() && !lifeTimes.hasAny(c.words)
}

// dateParts gives the columns that hold a date as its year, month and day, if the table has all three.
func (t *Table) dateParts() (parts []*Column) {
	for _, name := range []string{"year", "month", "day"} {
		part := first(t.Columns, func(c *Column) bool { return c.short == name && c.Type.IsInteger() && c.IsRequired })
		if part == nil {
			return nil
		}
		parts = append(parts, part)
	}
	return parts
}
