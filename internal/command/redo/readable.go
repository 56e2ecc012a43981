package redo

import (
	"context"
	"maps"
	"slices"

	"starloom/executor/landing"
	"starloom/planner/plan"
	"starloom/spec"
)

// readable divides deliveries by whether they can be read again. One that has no stored row is not missed.
type readable struct {
	// outranked cannot be read again, which matters only to a new ranking, as all of their rows have lost.
	outranked []plan.Delivery
	found     []plan.Delivery
	// gone have files that may yet be put back. overwritten are the earlier contents of files that are found.
	gone, overwritten []plan.Delivery
}

// findReadable needs countRows.
func (h *history) findReadable(ctx context.Context, deliveries []plan.Delivery) (r readable, err error) {
	var missed []plan.Delivery
	r.found, missed, err = h.findFiles(ctx, deliveries)
	latest, isDisplaced := map[string]int64{}, map[int64]bool{}
	for _, d := range h.all {
		isDisplaced[d.Number] = d.Displaced
	}
	for _, d := range r.found {
		if !isDisplaced[d.Number] {
			latest[d.Path] = d.Number
		}
	}
	for _, d := range missed {
		switch {
		case h.rows[d.Number]+h.outranked[d.Number] == 0:
		case h.rows[d.Number] == 0:
			r.outranked = append(r.outranked, d)
		case isDisplaced[d.Number] || d.Number > latest[d.Path]:
			r.gone = append(r.gone, d)
		default:
			r.overwritten = append(r.overwritten, d)
		}
	}
	return r, err
}

// keepsEarlierContents reports whether what a file held before it was rewritten may still stand.
// Otherwise only an older release can have left it, and reading the file replaces it.
func (h *history) keepsEarlierContents() bool {
	d := h.w.Project.DimensionOf(h.table)
	return h.table.Source.VanishedRows == spec.KeepVanished || d != nil && (d.Snapshots || d.HasClockHistory())
}

// setReplaysApart finds the files that an older release loaded a second time, over later corrections, because they had been compressed.
func (h *history) setReplaysApart() {
	type file struct{ path, fingerprint, pathValues string }
	isLoaded, pathValues := map[file]bool{}, map[int64]string{}
	for _, d := range h.all {
		pathValues[d.Number] = d.PathValues
	}
	h.loaded = filter(h.loaded, func(d plan.Delivery) bool {
		if isLoaded[file{landing.TwinOf(d.Path), d.Fingerprint, pathValues[d.Number]}] {
			h.replays = append(h.replays, d.Number)
			return false
		}
		isLoaded[file{d.Path, d.Fingerprint, pathValues[d.Number]}] = true
		return true
	})
}

// redoOf reads some deliveries again. It also withdraws the replays, and any stored row
// whose delivery does not stand, which only damage leaves. It needs countRows.
func (h *history) redoOf(deliveries []plan.Delivery) *plan.Redo {
	strays := maps.Clone(h.rows)
	for _, number := range h.replays {
		strays[number] = 0
	}
	for _, d := range h.loaded {
		delete(strays, d.Number)
	}
	// What a dimension adopted from another table has this number.
	delete(strays, 0)
	return &plan.Redo{Withdrawn: slices.AppendSeq(numbers(deliveries), maps.Keys(strays)), Reread: deliveries}
}
