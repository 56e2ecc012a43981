package landing

import (
	"path"
	"slices"
	"strings"
)

// plainName is a file's name when it is not compressed.
func plainName(name string) string {
	if isGzipped(name) {
		return strings.TrimSuffix(name, path.Ext(name))
	}
	return name
}

// TwinOf is the name that a file gets when it is compressed or, if it is already, decompressed.
func TwinOf(name string) string {
	if isGzipped(name) {
		return plainName(name)
	}
	return name + ".gz"
}

// isSameName reports whether two paths differ only by compression, or by folders put in front, such as archive/.
func isSameName(a, b string) bool {
	a, b = "/"+plainName(a), "/"+plainName(b)
	return strings.HasSuffix(a, b) || strings.HasSuffix(b, a)
}

// followMoves finds standing deliveries in the files with their content, if they are no longer under
// their own names. The surest kinds of move come first. It returns the files that are left.
func (t sorter) followMoves(unknown, repeated []*File) (stillUnknown, stillRepeated []*File) {
	var moves []move
	follow := func(files []*File, find func(*File) *entry) []*File {
		return where(files, func(f *File) bool {
			e := find(f)
			if e != nil {
				moves = append(moves, move{e, e.Path, !e.Displaced})
				e.foundIn(f)
			}
			return e == nil
		})
	}
	// What a file held before it was rewritten has not moved, although it may still stand.
	lost := t.standing(slices.Concat(unknown, repeated), func(e *entry) bool { return e.Displaced || e == t.unfound(e.Path) })
	among := func(hasMoved func(*entry, *File) bool) func(*File) *entry {
		return func(f *File) *entry {
			for _, e := range slices.Backward(lost[f.content()]) {
				if e.file == nil && e.Path != f.Path && hasMoved(e, f) {
					return e
				}
			}
			return nil
		}
	}
	unknown = follow(unknown, t.findTwin)
	unknown = follow(unknown, among(func(e *entry, _ *File) bool { return t.wasRotated(e) }))
	unknown = follow(unknown, among(func(e *entry, f *File) bool { return t.wasRenamed(e, f) && isSameName(e.Path, f.Path) }))
	unknown = follow(unknown, among(func(e *entry, f *File) bool { return t.wasRenamed(e, f) && !t.PathMatters }))
	repeated = follow(repeated, among(t.wasRenamed))
	t.carryAlong(moves)
	return unknown, repeated
}

// findTwin gives the delivery that a file is the compressed or decompressed form of, or nil.
// The values from the two paths are not compared, as a pattern may take the ending in.
func (t sorter) findTwin(f *File) *entry {
	if e := t.unfound(TwinOf(f.Path)); e != nil && e.Fingerprint == f.Fingerprint {
		return e
	}
	return nil
}

// wasRotated reports whether another file has taken a delivery's name, as when logs are rotated or two
// names are swapped. Its own file may then have any name, also that of the oldest log, which is merely removed.
func (t sorter) wasRotated(e *entry) bool { return t.isThere[e.Path] && !e.Displaced }

// wasRenamed reports whether a delivery's name has gone, and a file's own is free. A
// file that is moved over another standing delivery is that one's correction instead.
func (t sorter) wasRenamed(e *entry, f *File) bool {
	return !t.wasRotated(e) && t.unfound(f.Path) == nil
}

// move is a delivery that has been found under another path.
type move struct {
	entry *entry
	from  string
	// wasHolder is set unless another file had displaced it there.
	wasHolder bool
}

// carryAlong lets a moved file's earlier contents follow it, and takes its new path from the
// entries that had it. Otherwise the next file under either path would seem to rewrite them.
func (t sorter) carryAlong(moves []move) {
	for _, m := range where(moves, func(m move) bool { return m.wasHolder }) {
		t.renameUnfound(m.from, m.entry.Path)
	}
	for _, m := range moves {
		for _, e := range t.under[m.entry.Path] {
			e.Displaced = e.Path == m.entry.Path
		}
	}
}
