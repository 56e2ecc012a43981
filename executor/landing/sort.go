package landing

import (
	"cmp"
	"slices"

	"starloom/executor/ledger"
	"starloom/spec"
)

// entry is one of the ledger's, as the files that are there now leave it.
type entry struct {
	ledger.Delivery
	// file holds its content, if it has been found.
	file *File
	// successor is the due file that it was rewritten as.
	successor *File
}

// content is what makes two files deliver the same rows.
type content struct{ fingerprint, pathValues string }

func (f *File) content() content { return content{f.Fingerprint, f.PathValues()} }

// namedContent is some content under one name, whether it is compressed or not.
type namedContent struct{ plainName, fingerprint string }

// sorter decides which delivery each file is, if it is any.
type sorter struct {
	scan
	entries []*entry
	isThere map[string]bool
	// under lists each path's entries as the ledger has them, oldest first.
	under map[string][]*entry
}

// sort fills the batch's lists from the fingerprints that the files have so far.
func (s scan) sort() {
	t := newSorter(s)
	unknown, repeated := t.matchByName()
	unknown, repeated = t.followMoves(unknown, repeated)
	s.Due, s.Repeats, s.Copies, s.Skipped, s.Sightings = nil, nil, nil, nil, nil
	t.findCopies(t.findRewrites(unknown), repeated)
	slices.SortFunc(s.Due, byPath)
	for i, e := range t.entries {
		if e.Delivery != s.known[i] {
			s.Sightings = append(s.Sightings, ledger.Sighting{Before: s.known[i], After: e.Delivery})
		}
	}
}

func byPath(a, b *File) int { return cmp.Compare(a.Path, b.Path) }

func newSorter(s scan) sorter {
	t := sorter{scan: s, isThere: map[string]bool{}, under: map[string][]*entry{}}
	knownBefore := map[string]*File{}
	for _, f := range s.files {
		t.isThere[f.Path], f.Replaces, f.Grew, f.Original = true, 0, false, ""
		if s.reader.hasOldEntry(f) {
			knownBefore[f.oldFingerprint] = f
		}
	}
	for _, d := range s.known {
		e := &entry{Delivery: d}
		if f := knownBefore[d.Fingerprint]; f != nil && isOldEntry(d) {
			e.Fingerprint, e.ContentSize = f.Fingerprint, f.ContentSize
		}
		if t.entries = append(t.entries, e); !d.Displaced {
			t.under[d.Path] = append(t.under[d.Path], e)
		}
	}
	return t
}

// holder is the entry that says what a path held when it was last loaded or skipped, or nil. It may since have been found elsewhere.
func (t sorter) holder(path string) *entry {
	for _, e := range slices.Backward(t.under[path]) {
		if e.State == ledger.Loaded || e.State == ledger.Repeat {
			return e
		}
	}
	return nil
}

// unfound is a path's holder if that stands and no file has its content, and otherwise nil.
func (t sorter) unfound(path string) *entry {
	if e := t.holder(path); e != nil && e.State == ledger.Loaded && e.file == nil {
		return e
	}
	return nil
}

// foundIn notes that a file holds the entry's content.
func (e *entry) foundIn(f *File) {
	// An object with a stamp is not read again, so its old entry gets one only along with a fingerprint of its content.
	awaitsReading := f.Object != nil && !f.isRead && isOldEntry(e.Delivery)
	if !awaitsReading && (f.Stamp != "" || e.Path != f.Path) {
		e.Stamp = f.Stamp
	}
	e.file = f
	e.rename(f.Path)
}

func (e *entry) rename(path string) {
	if path != e.Path {
		e.MovedFrom, e.Path, e.Displaced = e.FirstPath(), path, false
	}
}

// renameUnfound lets the contents that a file had before follow it to another path.
func (t sorter) renameUnfound(from, to string) {
	for _, e := range t.under[from] {
		if e.file == nil && e.Path == from && (e.State == ledger.Loaded || e.State == ledger.Replaced) {
			e.rename(to)
		}
	}
}

// matchByName finds the files that are as the ledger last saw them. It returns the
// others, and those that were skipped as repeats, whose originals may have gone since.
func (t sorter) matchByName() (unknown, repeated []*File) {
	takenBack := map[namedContent]*entry{}
	for _, e := range where(t.entries, func(e *entry) bool { return e.State.IsTakenBack() && !e.Displaced }) {
		takenBack[namedContent{plainName(e.Path), e.Fingerprint}] = e
	}
	for _, f := range t.files {
		holder, out := t.holder(f.Path), takenBack[namedContent{plainName(f.Path), f.Fingerprint}]
		isSame := holder != nil && holder.Fingerprint == f.Fingerprint
		switch {
		case isSame && holder.State == ledger.Loaded:
			holder.foundIn(f)
		case out != nil:
			if out.file == nil && (out.Path == f.Path || !t.isThere[out.Path]) {
				out.foundIn(f)
			}
		case isSame:
			holder.foundIn(f)
			f.readPath(t.source)
			repeated = append(repeated, f)
		default:
			f.readPath(t.source)
			unknown = append(unknown, f)
		}
	}
	return unknown, repeated
}

// findRewrites makes due the files that have taken the place of a standing delivery, and returns the others.
func (t sorter) findRewrites(files []*File) (others []*File) {
	for _, f := range files {
		earlier := t.unfound(f.Path)
		if twin := TwinOf(f.Path); earlier == nil && !t.isThere[twin] {
			earlier = t.unfound(twin)
		}
		if earlier == nil || earlier.successor != nil {
			others = append(others, f)
			continue
		}
		t.renameUnfound(earlier.Path, f.Path)
		earlier.successor, f.Replaces, f.Grew = f, earlier.Number, f.prefix == earlier.Fingerprint
		t.Due = append(t.Due, f)
	}
	return others
}

// stands reports whether a delivery's rows will be there once the batch has loaded.
func (t sorter) stands(e *entry) bool {
	return e.State == ledger.Loaded && (e.successor == nil || t.source.VanishedRows == spec.KeepVanished && !e.successor.Grew)
}

// standing gives the standing deliveries that have the fingerprint of any of some files, by their content, oldest first.
func (t sorter) standing(files []*File, isWanted func(*entry) bool) map[content][]*entry {
	fingerprints, found := map[string]bool{}, map[content][]*entry{}
	for _, f := range files {
		fingerprints[f.Fingerprint] = true
	}
	for _, e := range t.entries {
		if fingerprints[e.Fingerprint] && t.stands(e) && isWanted(e) {
			// The ledger's own values may be those of an earlier model.
			key := content{e.Fingerprint, asLoaded(t.source, e.Delivery).PathValues()}
			found[key] = append(found[key], e)
		}
	}
	return found
}

// asLoaded is a delivery's file under its first path, with the values that this gives.
func asLoaded(source *spec.Source, d ledger.Delivery) *File {
	f := &File{Path: d.FirstPath(), Shown: source.Shown(d.FirstPath())}
	f.readPath(source)
	return f
}
