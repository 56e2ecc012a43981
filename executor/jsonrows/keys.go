package jsonrows

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"

	"starloom/spec"
)

// Selection says which keys give a source's columns. Its maps go by the folded names of keys, with dots between nested ones.
type Selection struct {
	columns []*spec.SourceColumn
	// plain has an entry for each of them.
	plain []plainness
	// takers has the columns that a key can give, and seekers those that a key inside it can.
	takers  map[string][]taker
	seekers map[string][]int
	// list is the folded name of the key to explode, if there is one.
	list   string
	closed []route
	// envelope is set if the objects are change events, whose rows have those keys.
	envelope *envelope
}

// taker is a column, and which of its headers names a key.
type taker struct{ column, choice int }

// route is a column's use of a key: to take its value, or to look inside it.
type route struct {
	path   string
	column int
}

// Select finds a source's columns under all the spellings that their headers allow.
func Select(source *spec.Source) *Selection {
	s := &Selection{columns: source.Columns, takers: map[string][]taker{}, seekers: map[string][]int{}, envelope: envelopeOf(source)}
	if source.Explode != "" {
		s.list = spec.Fold(source.Explode)
	}
	for column, c := range source.Columns {
		if s.plain = append(s.plain, plainnessOf(source, c)); c.FromPath != nil || c.IsOfEnvelope {
			continue
		}
		for choice, header := range c.Headers() {
			s.takers[spec.Fold(header)] = append(s.takers[spec.Fold(header)], taker{column, choice})
			for _, parent := range spec.Parents(header) {
				s.seekers[parent] = append(s.seekers[parent], column)
			}
		}
	}
	return s
}

// without gives a selection that does not use some routes, or nil if there are none.
func (s *Selection) without(routes []route) *Selection {
	if len(routes) == 0 {
		return nil
	}
	narrower := *s
	narrower.closed = slices.Concat(s.closed, routes)
	return &narrower
}

// kinds is a set of the kinds of value that a key has held.
type kinds uint8

const (
	nullKind kinds = 1 << iota
	objectKind
	listKind
	stringKind
	// plainKind is a number or a boolean.
	plainKind
)

// kindOf goes by a value's first byte.
func kindOf(first byte) kinds {
	switch first {
	case 'n':
		return nullKind
	case '{':
		return objectKind
	case '[':
		return listKind
	case '"':
		return stringKind
	default:
		return plainKind
	}
}

// key is a place in a file's objects, such as address.city. The keys of a chunk form a tree, which grows as
// they are met, so that a name is held against the selection only once. The exploded list's key stands for its elements.
type key struct {
	// name has dots between the names of nested keys. path tells such a key from one that has a dot in its own name.
	name, path string
	depth      int
	takers     []taker
	seekers    []int
	isList     bool
	// holdsList is set if the exploded list is somewhere inside.
	holdsList bool
	held      kinds

	children []*key
	byName   map[string]*key
	surplus  *key
	// Objects tend to have their keys in one order. So a key remembers which came
	// first in it and which came after it, and how it was written, to save looking it up.
	first, next *key
	written     []byte
	// lastObject numbers the object in which it was last met.
	lastObject int
}

// isSearched reports whether the keys inside this one matter.
func (k *key) isSearched() bool { return len(k.seekers) > 0 || k.holdsList }

func (k *key) isWanted() bool { return len(k.takers) > 0 || k.isSearched() }

// child finds a key by its name as it is written, with its quotes.
func (k *key) child(written []byte, s *Selection) *key {
	name := written[1 : len(written)-1]
	if bytes.IndexByte(name, '\\') >= 0 {
		// The decoder has checked the escapes.
		name, _ = jsontext.AppendUnquote(nil, written)
	}
	if known := k.byName[string(name)]; known != nil {
		return known
	}
	child := &key{name: string(name), path: k.path + "\x00" + string(name), depth: k.depth + 1, written: bytes.Clone(written)}
	if k.depth > 0 {
		child.name = k.name + "." + child.name
	}
	s.match(child)
	if len(k.children) >= mostIgnoredKeys && !child.isWanted() {
		// One key stands for all the others, so that the tree stops growing.
		if k.surplus == nil {
			k.surplus = &key{}
		}
		return k.surplus
	}
	if k.byName == nil {
		k.byName = map[string]*key{}
	}
	k.byName[string(name)], k.children = child, append(k.children, child)
	return child
}

// match works out what the columns want of a key.
func (s *Selection) match(k *key) {
	folded := spec.Fold(k.name)
	isClosed := func(column int) bool { return slices.Contains(s.closed, route{k.path, column}) }
	k.takers = slices.DeleteFunc(slices.Clone(s.takers[folded]), func(t taker) bool { return isClosed(t.column) })
	k.seekers = slices.DeleteFunc(slices.Clone(s.seekers[folded]), isClosed)
	if s.list != "" {
		k.isList, k.holdsList = folded == s.list, slices.Contains(spec.Parents(s.list), folded)
	}
}
