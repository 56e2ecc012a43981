package landing

import (
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"starloom/executor/objects"
	"starloom/internal/fault"
	"starloom/spec"
)

// Record is what the ledger says of a file.
type Record struct {
	Path, Fingerprint, PathValues, Stamp string
	Delivery                             int64
	// Unloaded content is not loaded again.
	Unloaded bool
}

// Batch is a source's files, sorted by what must happen to them.
type Batch struct {
	Due []*File
	// Repeats are new paths whose content was already delivered.
	Repeats []*File
	// Copies are such paths that may have been meant to undo a later delivery. They are repeats only if loading them would change nothing.
	Copies []*File
	// Touched are unchanged files whose stamp is not the ledger's.
	Touched  []*File
	Warnings []string

	source  *spec.Source
	store   *objects.Store
	scratch string
}

// Scan compares a source's files with a table's records, which are oldest first.
func Scan(ctx context.Context, p *spec.Project, source *spec.Source, records []Record, pathMatters bool, now time.Time) (*Batch, error) {
	b := &Batch{source: source}
	files, ignored, err := b.find(ctx, p, now)
	if err != nil {
		return nil, err
	}
	if len(ignored) > 0 {
		b.warn("passed over %s: the name does not end like a %s file's; a glob in `path` reads any name", someOf(ignored), source.Format)
	} else if len(files) == 0 {
		b.warn("nothing has come to %s yet", source.Path)
	}
	latest, delivered := map[string]Record{}, map[[2]string]string{}
	stamped, unloaded := map[string]Record{}, map[[2]string]bool{}
	for _, record := range records {
		if stamped[record.Path] = record; record.Unloaded {
			unloaded[[2]string{record.Path, record.Fingerprint}] = true
		} else {
			latest[record.Path] = record
		}
		if content := [2]string{record.Fingerprint, record.PathValues}; delivered[content] == "" {
			delivered[content] = record.Path
		}
	}
	if b.store == nil {
		if err := fingerprintAll(ctx, files, stamped); err != nil {
			return nil, err
		}
	}
	var repeats []string
	for _, file := range files {
		record, known := latest[file.Path]
		if unloaded[[2]string{file.Path, file.Fingerprint}] {
			continue
		}
		if known && record.Fingerprint == file.Fingerprint {
			if record.Stamp != file.Stamp && file.Stamp != "" {
				b.Touched = append(b.Touched, file)
			}
			continue
		}
		file.readPath(source)
		content := [2]string{file.Fingerprint, file.PathValues()}
		if first := delivered[content]; first != "" && !known && !pathMatters {
			b.Repeats, repeats = append(b.Repeats, file), append(repeats, file.Shown+" (the same as "+first+")")
			continue
		}
		b.Due, delivered[content] = append(b.Due, file), file.Path
	}
	if len(repeats) > 0 {
		b.warn("skipped %s", someOf(repeats))
	}
	return b, nil
}

// Refind makes due the files that still have the content of some records, which are oldest first.
func Refind(ctx context.Context, p *spec.Project, source *spec.Source, records []Record) (*Batch, error) {
	whole := *source
	whole.Partitions = nil
	b, latest, numbers := &Batch{source: &whole}, map[string]Record{}, map[[2]string]int64{}
	if len(records) == 0 {
		return b, nil
	}
	for _, record := range records {
		latest[record.Path], numbers[[2]string{record.Path, record.Fingerprint}] = record, record.Delivery
	}
	files, _, err := b.find(ctx, p, time.Time{})
	if files = slices.DeleteFunc(files, func(f *File) bool { return latest[f.Path].Path == "" }); err == nil && b.store == nil {
		err = fingerprintAll(ctx, files, latest)
	}
	for _, file := range files {
		if file.Delivery = numbers[[2]string{file.Path, file.Fingerprint}]; file.Delivery != 0 {
			file.readPath(source)
			b.Due = append(b.Due, file)
		}
	}
	return b, err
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

func someOf(names []string) string {
	const shown = 5
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func fingerprintAll(ctx context.Context, files []*File, latest map[string]Record) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, file := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return file.fingerprint(latest[file.Path])
		})
	}
	return group.Wait()
}

func (f *File) fingerprint(record Record) error {
	state, changedAt, err := f.stat()
	if err != nil {
		return err
	}
	// File times are coarse: a file this fresh could change again without its times moving.
	const settled = 2 * time.Second
	if f.state = state; time.Since(changedAt) > settled {
		f.Stamp = state
	}
	if f.Stamp != "" && f.Stamp == record.Stamp {
		f.Fingerprint = record.Fingerprint
		return nil
	}
	content, err := os.Open(f.location)
	if err != nil {
		return err
	}
	defer content.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, content)
	f.Fingerprint = fmt.Sprintf("xxh3:%x", hash.Sum128().Bytes())
	return err
}

// stat includes the inode's change time, which tools that preserve times cannot set.
func (f *File) stat() (state string, changedAt time.Time, err error) {
	info, err := os.Stat(f.location)
	if err != nil {
		return "", time.Time{}, err
	}
	if !info.Mode().IsRegular() {
		return "", time.Time{}, fault.Errorf("%s is not a regular file", f.Shown)
	}
	f.Size = info.Size()
	changedAt = changeTime(info)
	return fmt.Sprintf("%d/%d/%d", info.Size(), info.ModTime().UnixNano(), changedAt.UnixNano()), changedAt, nil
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
