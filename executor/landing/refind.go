package landing

import (
	"context"
	"slices"
	"strings"
	"time"

	"starloom/executor/ledger"
	"starloom/spec"
)

// Refind makes due the files that hold the content of the deliveries with some numbers, under whatever names.
// Each has the number and the first path of its delivery, and so gives the rows that it gave then.
func Refind(ctx context.Context, p *spec.Project, source *spec.Source, known []ledger.Delivery, numbers map[int64]bool) (*Batch, error) {
	whole := *source
	whole.Partitions = nil
	b := &Batch{source: &whole}
	wanted := where(known, func(d ledger.Delivery) bool { return d.Fingerprint != "" && numbers[d.Number] })
	if len(wanted) == 0 {
		return b, nil
	}
	files, _, err := b.find(ctx, p, time.Time{})
	if err == nil {
		err = stampAll(ctx, files)
	}
	if err != nil {
		return nil, err
	}
	isHashed := slices.ContainsFunc(wanted, func(d ledger.Delivery) bool { return strings.HasPrefix(d.Fingerprint, hashPrefix) })
	reader := newFingerprinter(b, known, !isHashed)
	unknown := reader.recognize(files)
	// Files are read only as far as needed: none, then those under the deliveries' own names, and then any that could be one.
	missing := b.pair(wanted, files)
	for _, likely := range []func([]ledger.Delivery) func(*File) bool{hasNameOf, b.couldBeAnyOf} {
		if len(missing) == 0 {
			break
		}
		isLikely := likely(missing)
		if err := reader.readAll(ctx, where(unknown, func(f *File) bool { return !f.isRead && isLikely(f) })); err != nil {
			return nil, err
		}
		missing = b.pair(wanted, files)
	}
	return b, nil
}

func hasNameOf(deliveries []ledger.Delivery) func(*File) bool {
	names := map[string]bool{}
	for _, d := range deliveries {
		names[plainName(d.Path)] = true
	}
	return func(f *File) bool { return names[plainName(f.Path)] }
}

// couldBeAnyOf tells the files that have the values in their path, and the size, of some deliveries.
func (b *Batch) couldBeAnyOf(deliveries []ledger.Delivery) func(*File) bool {
	values, sizes := map[string]bool{}, map[int64]bool{}
	for _, d := range deliveries {
		values[asLoaded(b.source, d).PathValues()], sizes[d.ContentSize] = true, true
	}
	return func(f *File) bool {
		f.readPath(b.source)
		isSizeUnknown := f.Gzipped || sizes[0]
		return values[f.PathValues()] && (isSizeUnknown || sizes[f.Size])
	}
}

// pair makes due a file for each delivery whose content is among some files, and returns the other deliveries.
func (b *Batch) pair(wanted []ledger.Delivery, files []*File) (missing []ledger.Delivery) {
	named, holding, taken := map[string]*File{}, map[string][]*File{}, map[*File]bool{}
	for _, f := range files {
		named[f.Path] = f
		for _, fingerprint := range slices.Compact([]string{f.Fingerprint, f.oldFingerprint}) {
			holding[fingerprint] = append(holding[fingerprint], f)
		}
	}
	b.Due = nil
	for _, d := range slices.Backward(wanted) {
		// No engine reads Parquet that was compressed afterwards, and a remote one reads each object once.
		isReadable := func(f *File) bool {
			return b.source.Format != spec.Parquet || f.Gzipped == isGzipped(d.FirstPath()) && (f.Object == nil || !taken[f])
		}
		candidates := holding[d.Fingerprint]
		if own := named[d.Path]; own != nil && (own.Fingerprint == d.Fingerprint || own.oldFingerprint == d.Fingerprint) && isReadable(own) {
			candidates = []*File{own}
		}
		i := slices.IndexFunc(candidates, isReadable)
		if i < 0 {
			missing = append(missing, d)
			continue
		}
		again := *candidates[i]
		again.Delivery, again.Path, again.Values = d.Number, d.FirstPath(), asLoaded(b.source, d).Values
		b.Due, taken[candidates[i]] = append(b.Due, &again), true
	}
	slices.Reverse(b.Due)
	return missing
}
