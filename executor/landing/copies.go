package landing

import (
	"slices"

	"starloom/executor/ledger"
)

// findCopies sorts the files that are no delivery, and rewrite none. Those that were skipped before stay so while their content stands.
func (t sorter) findCopies(fresh, repeated []*File) {
	originals := t.standing(slices.Concat(fresh, repeated), func(*entry) bool { return true })
	for _, f := range repeated {
		if len(originals[f.content()]) == 0 && !t.hasStandingTwin(f) {
			fresh = append(fresh, f)
		} else {
			t.Skipped = append(t.Skipped, f)
		}
	}
	slices.SortFunc(fresh, byPath)
	unrivalled, lostRepeats := t.unrivalled(), t.lostRepeats()
	rewrites, due := slices.Clone(t.Due), map[content]*File{}
	for _, f := range rewrites {
		due[f.content()] = f
	}
	// dueBefore is the last of the due files whose paths sort before the one in hand, and which so count as earlier.
	var dueBefore *File
	for _, f := range fresh {
		for ; len(rewrites) > 0 && rewrites[0].Path < f.Path; rewrites = rewrites[1:] {
			dueBefore = rewrites[0]
		}
		loaded, first := originals[f.content()], due[f.content()]
		switch {
		case (len(loaded) > 0 || t.hasStandingTwin(f)) && followRepeat(lostRepeats[f.Fingerprint], f):
			t.Skipped = append(t.Skipped, f)
		case t.hasStandingTwin(f):
			t.skip(f, t.source.Shown(TwinOf(f.Path)), false)
		case first != nil && (!t.PathMatters || first.Path == TwinOf(f.Path)):
			t.skip(f, first.Shown, dueBefore != nil && dueBefore.Path > first.Path)
		case len(loaded) > 0 && !t.PathMatters:
			original := loaded[len(loaded)-1]
			t.skip(f, t.source.Shown(original.Path), dueBefore != nil || original != unrivalled)
		default:
			t.Due, due[f.content()], dueBefore = append(t.Due, f), f, f
		}
	}
}

// skip takes a file for a repeat, unless something later may have overruled its original: it could then be meant to undo that.
func (t sorter) skip(f *File, original string, mayBeOverruled bool) {
	switch holder := t.holder(f.Path); {
	case holder != nil && holder.file == f:
		// It is recorded as a repeat already, of an original that has gone since.
		t.Skipped = append(t.Skipped, f)
	case mayBeOverruled:
		f.Original, t.Copies = original, append(t.Copies, f)
	default:
		f.Original, t.Repeats = original, append(t.Repeats, f)
	}
}

// hasStandingTwin reports whether a file is a standing delivery that was compressed or decompressed, and kept in both forms.
func (t sorter) hasStandingTwin(f *File) bool {
	twin := t.holder(TwinOf(f.Path))
	return twin != nil && twin.Fingerprint == f.Fingerprint && t.stands(twin)
}

// unrivalled gives the standing delivery that came after all others, in a run of its own, or nil.
// Files of one run may be parts of one thing, or ranked against each other, so a copy of just one could change it.
func (t sorter) unrivalled() *entry {
	standing := where(t.entries, t.stands)
	last := len(standing) - 1
	if last < 0 || last > 0 && standing[last-1].Run == standing[last].Run {
		return nil
	}
	return standing[last]
}

// lostRepeats gives the skipped files whose names have gone, by fingerprint.
func (t sorter) lostRepeats() map[string][]*entry {
	lost := map[string][]*entry{}
	for _, e := range t.entries {
		if e.State == ledger.Repeat && !e.Displaced && !t.isThere[e.Path] {
			lost[e.Fingerprint] = append(lost[e.Fingerprint], e)
		}
	}
	return lost
}

// followRepeat reports whether a file is one of some skipped ones, compressed or archived. It is then not judged again.
func followRepeat(lost []*entry, f *File) bool {
	i := slices.IndexFunc(lost, func(e *entry) bool { return e.file == nil && isSameName(e.Path, f.Path) })
	if i >= 0 {
		lost[i].foundIn(f)
	}
	return i >= 0
}
