package landing

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"starloom/executor/ledger"
	"starloom/executor/objects"
	"starloom/internal/fault"
	"starloom/spec"
)

// Batch is a source's files, sorted by what must happen to them.
type Batch struct {
	Due []*File
	// Repeats are new paths whose content was already delivered.
	Repeats []*File
	// Copies are such paths that may have been meant to undo a later delivery. They are repeats only if loading them would change nothing.
	Copies []*File
	// Skipped are the repeats of earlier runs.
	Skipped []*File
	// Sightings are what the ledger should learn of the files that it knows.
	Sightings []ledger.Sighting
	// HasMore is set if due files were left for another batch.
	HasMore  bool
	Warnings []string
	// Ignored names the fields of the due files that the source does not declare, once their layouts are known.
	Ignored []string

	source  *spec.Source
	store   *objects.Store
	scratch string
}

// Purpose is what a scan is for.
type Purpose int

const (
	// ToLoad gives one batch, which must be closed.
	ToLoad Purpose = iota
	// ToShow gives the whole backlog, and keeps no download.
	ToShow
)

// Options say how a table reads its source.
type Options struct {
	Purpose Purpose
	// PathMatters is set where a new name makes a new delivery of known content, unless that is plainly the same file.
	PathMatters bool
	// InPlace objects are never downloaded.
	InPlace bool
	// Now is the time from which a moving window of partitions counts back.
	Now   time.Time
	Limit Limit
}

// List makes every file of a source due, and reads none.
func List(ctx context.Context, p *spec.Project, source *spec.Source, now time.Time) (*Batch, error) {
	b := &Batch{source: source}
	files, ignored, err := b.find(ctx, p, now)
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 {
		b.warn("passed over %s: the name does not end like a %s file's; a glob in `path` reads any name", SomeOf(ignored), source.Format)
	} else if len(files) == 0 {
		b.warn("nothing has come to %s yet", source.Path)
	}
	b.Due = files
	return b, stampAll(ctx, files)
}

// Scan compares a source's files with a table's deliveries, which are oldest first.
func Scan(ctx context.Context, p *spec.Project, source *spec.Source, known []ledger.Delivery, options Options) (*Batch, error) {
	b, err := List(ctx, p, source, options.Now)
	if err != nil {
		return nil, err
	}
	s := scan{Batch: b, Options: options, files: b.Due, known: known, reader: newFingerprinter(b, known, options.InPlace)}
	if b.store != nil {
		err = s.sortObjects(ctx)
	} else if err = s.reader.readAll(ctx, s.reader.recognize(s.files)); err == nil {
		s.sort()
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	if options.Purpose == ToLoad {
		b.bound(options.Limit)
	}
	if len(b.Repeats) > 0 {
		names := make([]string, len(b.Repeats))
		for i, f := range b.Repeats {
			names[i] = f.Shown + " (the same as " + f.Original + ")"
		}
		b.warn("skipped %s", SomeOf(names))
	}
	return b, nil
}

// scan is the state of one Scan.
type scan struct {
	*Batch
	Options
	files  []*File
	known  []ledger.Delivery
	reader fingerprinter
}

// sortObjects sorts as if every unread object were new, and reads those that this makes part of the
// batch, until it has read them all. So a backlog is downloaded once, and not once for each batch.
func (s scan) sortObjects(ctx context.Context) error {
	unknown := s.reader.recognize(s.files)
	if s.Purpose == ToLoad {
		if err := s.reader.readAll(ctx, where(unknown, s.reader.hasOldEntry)); err != nil {
			return err
		}
	}
	s.sort()
	if s.Purpose == ToShow && len(s.known) == 0 {
		return nil
	}
	isUnread := func(f *File) bool { return !f.isRead }
	for slices.ContainsFunc(s.Limit.first(s.Due), isUnread) {
		next := s.Limit.first(where(s.Due, isUnread))
		if s.Purpose == ToLoad && !s.InPlace {
			if err := s.download(ctx, next); err != nil {
				return err
			}
		}
		if err := s.reader.readAll(ctx, next); err != nil {
			return err
		}
		s.sort()
		if err := s.discardDownloads(next); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(s.Limit.first(s.Due), func(f *File) bool { return f.Replaces != 0 }) {
		return nil
	}
	// What a rewritten object held may be further on in the backlog, under another name. It has then moved, and is not replaced.
	err := s.reader.readAll(ctx, where(s.Due, isUnread))
	s.sort()
	return err
}

// where gives the items that meet a condition.
func where[T any](items []T, meets func(T) bool) (chosen []T) {
	for _, item := range items {
		if meets(item) {
			chosen = append(chosen, item)
		}
	}
	return chosen
}

// find lists the files in the wanted partitions.
func (b *Batch) find(ctx context.Context, p *spec.Project, now time.Time) (files []*File, ignored []string, err error) {
	partitions, firstDay, lastDay := b.source.Partitions, "", ""
	if partitions != nil {
		firstDay, lastDay = partitions.Range(now)
	}
	if !spec.IsS3(b.source.Path) {
		files, ignored, err = list(p, b.source)
	} else if b.store, err = objects.Open(ctx, p.Target.S3); err == nil {
		files, ignored, err = b.listObjects(ctx, firstDay, lastDay)
	}
	return slices.DeleteFunc(files, func(f *File) bool {
		if partitions == nil {
			return false
		}
		f.readPath(b.source)
		day := f.Values[partitions.Column.Name]
		return day != nil && (*day < firstDay || *day > lastDay)
	}), ignored, err
}

func (b *Batch) warn(format string, args ...any) {
	b.Warnings = append(b.Warnings, fmt.Sprintf(format, args...))
}

// SomeOf lists the first few names, and counts the rest.
func SomeOf(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// Unchanged fails if a due file is no longer the one that was fingerprinted.
func (b *Batch) Unchanged(ctx context.Context) error {
	if b.store != nil {
		return b.objectsUnchanged(ctx)
	}
	for _, file := range b.Due {
		if state, _, err := file.stat(); err != nil || state != file.state {
			return file.changed()
		}
	}
	return nil
}

func (f *File) changed() error {
	return fault.Errorf("%s changed while it was being read; the next run will load it", f.Shown)
}

// Close removes the copies that were made for the engine.
func (b *Batch) Close() error {
	if b.scratch == "" {
		return nil
	}
	return os.RemoveAll(b.scratch)
}
