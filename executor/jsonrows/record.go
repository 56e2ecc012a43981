package jsonrows

import "cmp"

// hit is a value that some column wants.
type hit struct {
	key   *key
	value []byte
}

// record is what one of a file's outermost objects holds for the columns.
type record struct {
	line, element int64
	own           []hit
	// listed has the hits of all the exploded list's elements, and ends says where those of each one end.
	listed []hit
	ends   []int
	// problem makes all of its rows bad.
	problem string
}

// finder fills a record from an object, and grows the tree of a chunk's keys as it goes.
type finder struct {
	cursor
	record
	wanted *Selection
	root   *key
	// objects counts those that have been opened.
	objects         int
	hasList, inList bool
}

// find is given a valid value.
func (f *finder) find(value []byte) {
	f.cursor = cursor{text: value}
	f.own, f.listed, f.ends, f.problem, f.hasList = f.own[:0], f.listed[:0], f.ends[:0], "", false
	if value[0] != '{' {
		f.problem = "the value is not a JSON object"
		return
	}
	f.readObject(f.root)
}

func (f *finder) readObject(parent *key) {
	f.objects++
	object, expected := f.objects, &parent.first
	for f.enter(); f.hasMore(); {
		if *expected == nil || !f.skip((*expected).written) {
			*expected = parent.child(f.take(), f.wanted)
		}
		k := *expected
		if k.lastObject == object && k.isSearched() || k.isList && f.hasList {
			f.fail(repeatedKey(k))
		}
		if k.lastObject, expected = object, &k.next; k.isList && !f.inList {
			f.readList(k)
		} else {
			f.readValue(k)
		}
	}
}

// readValue reads a key's value, or an element of the exploded list.
func (f *finder) readValue(k *key) {
	var value []byte
	if k.isSearched() && f.peek() == '{' {
		start := f.at
		f.readObject(k)
		value = f.text[start:f.at]
	} else {
		value = f.take()
	}
	kind := kindOf(value[0])
	k.held |= kind
	blocksSearch := k.isSearched() && kind != objectKind && kind != nullKind
	switch {
	case blocksSearch && k.holdsList:
		f.fail(notAnObject(k))
	case len(k.takers) == 0 && !blocksSearch:
	case f.inList:
		f.listed = append(f.listed, hit{k, value})
	default:
		f.own = append(f.own, hit{k, value})
	}
}

// readList takes null for an empty list, as many writers give one for the other.
func (f *finder) readList(k *key) {
	f.hasList, k.held = true, k.held|nullKind
	if f.peek() != '[' {
		if f.take()[0] != 'n' {
			f.fail(k.name + " is not a list, so it cannot be exploded")
		}
		return
	}
	f.enter()
	for f.inList = true; f.hasMore(); f.ends = append(f.ends, len(f.listed)) {
		f.readValue(k)
	}
	f.inList = false
}

func (f *finder) fail(problem string) { f.problem = cmp.Or(f.problem, problem) }
