package importer

import (
	"cmp"
	"iter"
	"regexp"
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// A wrong key makes different rows one. So where none is declared, only names and constraints count, and never a column's position.

var (
	// keyMarks are the words that say what kind of key a column is, and not what it is the key of.
	keyMarks = regexp.MustCompile(`^sk_|(_?(alternate|alt|natural|business|source|src|durable))?(^|_)(id|identifier|key|sk|skey|sid|wid|nk|bk|code|cd|number|num|nbr|no)$`)
	// These identify a thing whatever its table is called.
	uniqueName = regexp.MustCompile(`(^|_)(sku|isbn|ean|upc|gtin|vin|iban|iata|uuid|guid)$`)
	// eventName is what the rows of a fact are commonly numbered by.
	eventName = regexp.MustCompile(`(order|invoice|receipt|ticket|transaction|txn|event|document|line|lineitem)$`)
)

// subjectOf is what a key's name says that it identifies: shop, for shop_id, ShopAlternateKey or sk_shopid.
func subjectOf(c *column) string { return keyMarks.ReplaceAllString(naming.Column(c.Name), "") }

// isAbout reports whether a subject names the table's rows, in full, cut short (cust) or after an abbreviation (c_customer).
func (t *table) isAbout(subject string) bool {
	const shortest = 3
	if prefix, rest, ok := strings.Cut(subject, "_"); ok && len(prefix) <= shortest && t.isAbout(rest) {
		return true
	}
	singular := func(name string) string {
		if rest, ok := strings.CutSuffix(name, "ies"); ok {
			return rest + "y"
		}
		return strings.TrimSuffix(name, "s")
	}
	topic, subject := singular(stem(t.Name)), singular(naming.Letters(subject))
	firstWord, _, _ := strings.Cut(topic, "_")
	isCutShort := strings.HasPrefix(naming.Letters(topic), subject) && (subject != firstWord || firstWord == topic)
	return len(subject) >= min(shortest, len(topic)) && subject != "" && (isCutShort || strings.HasSuffix(naming.Letters(topic), subject))
}

func (t *table) refersBy(c *column) bool {
	return slices.ContainsFunc(t.references, func(r reference) bool { return slices.Contains(r.columns, c) })
}

// guessKey finds a dimension's business key by its name, or else adds one.
func (d *draft) guessKey(t *table) *column {
	free := where(t.stored, func(c *column) bool {
		return !t.refersBy(c) && d.dimensionNamedBy(c) == nil && c.Type.Kind != spec.Boolean && c.Type.Kind != spec.Double
	})
	keyLike := where(free, func(c *column) bool { return keyName.MatchString(naming.Column(c.Name)) })
	var onlyRequired *column
	if required := where(keyLike, func(c *column) bool { return c.NotNull && !naming.IsAside(c.Name) && !d.namesAnother(t, c) }); len(required) == 1 {
		onlyRequired = required[0]
	}
	key := cmp.Or(
		first(free, func(c *column) bool {
			return slices.Contains([]string{"date", "day", "calendar"}, stem(t.Name)) && c.Type.Kind == spec.Date
		}),
		first(keyLike, func(c *column) bool { return t.isAbout(subjectOf(c)) }),
		first(keyLike, func(c *column) bool { return subjectOf(c) == "" }),
		first(free, func(c *column) bool { return uniqueName.MatchString(naming.Column(c.Name)) && !naming.IsAside(c.Name) }),
		onlyRequired,
		first(free, func(c *column) bool {
			name := naming.Column(c.Name)
			return name == "name" || t.isAbout(strings.TrimSuffix(name, "_name")) || len(t.stored) == 1
		}))
	if key == nil {
		return t.addKey()
	}
	t.note("guessed the key %s, as no business key is declared", key.Name)
	return key
}

// namesAnother reports whether a column is named like the key of another dimension.
func (d *draft) namesAnother(t *table, c *column) bool {
	return slices.ContainsFunc(d.of(dimension), func(other *table) bool { return other != t && other.isAbout(subjectOf(c)) })
}

// addKey is for a table in which no column looks like a key.
func (t *table) addKey() *column {
	key := &column{Name: t.taken.claim(usable("source_" + stem(t.Name) + "_id")), Type: ofKind(spec.String)}
	t.stored = slices.Insert(t.stored, 0, key)
	t.note("no key is declared and no column looks like one, so added %s; have the source supply it, or name the columns that identify a row", key.Name)
	return key
}

// guessGrain takes a fact's own identifiers. Failing those, it has a row for each of its members at each time.
// A grain's columns cannot be NULL, so one that may be is taken only if the table says nothing better.
func (t *table) guessGrain() []*column {
	isOwnNumber := func(c *column) bool {
		subject := subjectOf(c)
		return subject == "" || t.isAbout(subject) || eventName.MatchString(naming.Letters(subject))
	}
	keyLike := where(t.stored, func(c *column) bool {
		return keyName.MatchString(naming.Column(c.Name)) && !t.isLookupKey(c) && (isOwnNumber(c) || !naming.IsAside(c.Name)) && !strings.HasPrefix(words(c.Name), "parent")
	})
	required := where(keyLike, func(c *column) bool { return c.NotNull })
	// A required number identifies the row, unless it is named like a reference to something else.
	isReference := func(c *column) bool {
		name := naming.Column(c.Name)
		return !isOwnNumber(c) && (strings.HasSuffix(name, "_id") || surrogateName.MatchString(name))
	}
	if len(without(required, where(required, isReference)...)) > 0 {
		return required
	}
	if own := where(keyLike, isOwnNumber); len(own) > 0 {
		return own
	}
	members := where(keyLike, isReference)
	for _, l := range t.lookups {
		members = append(members, l.key...)
		if l.NotNull {
			required = append(required, l.key...)
		}
	}
	if len(required) > 0 {
		members = required
	}
	clock := t.likelyEventTime(t.stored)
	return where(t.stored, func(c *column) bool { return slices.Contains(members, c) || c == clock })
}

// markLast spells a surrogate key's name with its mark at the end, so that sk_shopid is like shop_id_sk.
func markLast(name string) string {
	name = naming.Column(name)
	if rest, ok := strings.CutPrefix(name, "sk_"); ok {
		return rest + "_sk"
	}
	return name
}

// endings gives each place in a name where a later word may start, longest ending first, with the letters from there on.
// Within a word that place may be anywhere, if it leaves enough letters before it for a role such as `ship` in shipdate_key.
func endings(name string) iter.Seq2[int, string] {
	const shortestRole = 3
	return func(yield func(int, string) bool) {
		wordStart := 0
		for at, c := range name {
			if c == '_' {
				wordStart = at + 1
			} else if (at == wordStart || at-wordStart >= shortestRole) && !yield(at, strings.ReplaceAll(name[at:], "_", "")) {
				return
			}
		}
	}
}
