package jsonrows

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/planner/reader"
)

// mostIgnoredKeys bounds what is remembered of a file whose keys are data, such as one with a key for each customer.
const mostIgnoredKeys = 10_000

// findings are the keys of a whole file, in the order in which they first come.
type findings struct {
	keys   []*key
	byPath map[string]*key
}

// add takes in the keys that one chunk has inside a key.
func (f *findings) add(parent *key) {
	if f.byPath == nil {
		f.byPath = map[string]*key{}
	}
	for _, k := range parent.children {
		if known := f.byPath[k.path]; known != nil {
			known.held |= k.held
		} else if len(f.keys) < mostIgnoredKeys || k.isWanted() {
			// The copy lets go of the chunk's tree.
			kept := *k
			kept.children, kept.byName, kept.surplus, kept.first, kept.next = nil, nil, nil, nil, nil
			f.keys, f.byPath[k.path] = append(f.keys, &kept), &kept
		}
		f.add(k)
	}
}

func (f *findings) fields() (fields []dialect.Field) {
	for _, k := range f.keys {
		field := dialect.Field{Name: k.name}
		switch {
		case k.isSearched() && k.held == nullKind:
			field.Type = reader.NullType
		case len(k.takers) > 0:
		case k.isSearched() && k.held&objectKind != 0:
			continue
		case k.held&listKind != 0:
			field.Type = reader.JSONList
		}
		fields = append(fields, field)
	}
	slices.SortFunc(fields, func(a, b dialect.Field) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Type, b.Type)) })
	return slices.CompactFunc(fields, func(a, b dialect.Field) bool { return a.Name == b.Name })
}

// wrongRoutes lists the uses of keys that the whole file shows were not meant.
func (f *findings) wrongRoutes(s *Selection) (wrong []route) {
	taken := map[taker][]*key{}
	givers := map[int][]*key{}
	for _, k := range f.keys {
		for _, t := range k.takers {
			taken[t], givers[t.column] = append(taken[t], k), append(givers[t.column], k)
		}
	}
	for _, k := range f.keys {
		// A key that `from` names exactly wins over one that differs in case or spacing.
		for _, t := range k.takers {
			column := s.columns[t.column]
			header := column.Headers()[t.choice]
			if header != column.Name && k.name != header && slices.ContainsFunc(taken[t], func(other *key) bool { return other.name == header }) {
				wrong = append(wrong, route{k.path, t.column})
			}
		}
		// A key that never has a column inside it need not be an object, as when "price" stands beside "price.currency".
		for _, column := range k.seekers {
			isInside := func(other *key) bool { return strings.HasPrefix(other.path, k.path+"\x00") }
			if k.held&^(nullKind|objectKind) != 0 && !slices.ContainsFunc(givers[column], isInside) {
				wrong = append(wrong, route{k.path, column})
			}
		}
	}
	return wrong
}
