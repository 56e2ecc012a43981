package landing

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"starloom/executor/ledger"
	"starloom/internal/fault"
)

// A fingerprint starts with its kind. It is a hash of the uncompressed content, except for an object that
// is never downloaded: that has the checksum which its server stored or, failing that, its ETag.
const (
	hashPrefix = "xxh3:"
	etagPrefix = "etag:"
)

func fingerprintOf(hash *xxh3.Hasher) string {
	return fmt.Sprintf("%s%x", hashPrefix, hash.Sum128().Bytes())
}

// isOldEntry reports whether an entry still has what format 1 or 2 recorded. They
// hashed a file as it was stored and kept no size, and knew an object by its ETag alone.
func isOldEntry(d ledger.Delivery) bool {
	if strings.HasPrefix(d.Fingerprint, hashPrefix) {
		return d.ContentSize == 0 && d.Fingerprint != fingerprintOf(xxh3.New())
	}
	return d.Stamp == ""
}

// contentSize falls back on the stamp of an old entry, which starts with the size of the file.
func contentSize(d ledger.Delivery) int64 {
	size, _, _ := strings.Cut(d.Stamp, "/")
	if stored, err := strconv.ParseInt(size, 10, 64); err == nil && d.ContentSize == 0 && !isGzipped(d.Path) {
		return stored
	}
	return d.ContentSize
}

// fingerprinter tells what files hold, from the ledger where it can.
type fingerprinter struct {
	batch   *Batch
	inPlace bool
	stamped map[stampedFile]ledger.Delivery
	// loadedSizes has the size of the standing content that each path held last.
	loadedSizes map[string]int64
	// oldFingerprints holds those of the old entries.
	oldFingerprints map[string]bool
}

// stampedFile is a version of a file. It has no path if it is an ETag, which also identifies a copy of the object.
type stampedFile struct {
	path, stamp string
	isGzipped   bool
}

func newFingerprinter(b *Batch, known []ledger.Delivery, inPlace bool) fingerprinter {
	r := fingerprinter{b, inPlace, map[stampedFile]ledger.Delivery{}, map[string]int64{}, map[string]bool{}}
	for _, d := range known {
		if d.State == ledger.Loaded && !d.Displaced {
			r.loadedSizes[d.Path] = contentSize(d)
		}
		if isOldEntry(d) {
			if r.oldFingerprints[d.Fingerprint] = true; isGzipped(d.Path) {
				continue
			}
		}
		if d.Stamp != "" {
			r.stamped[stampedFile{d.Path, d.Stamp, isGzipped(d.Path)}] = d
		}
		if strings.HasPrefix(d.Stamp, etagPrefix) {
			r.stamped[stampedFile{"", d.Stamp, isGzipped(d.Path)}] = d
		}
	}
	return r
}

// recognize gives each file whose stamp the ledger has the fingerprint that goes with it, and returns the others.
func (r fingerprinter) recognize(files []*File) (unknown []*File) {
	for _, f := range files {
		d, isKnown := r.stamped[stampedFile{f.Path, f.Stamp, f.Gzipped}]
		if !isKnown {
			d, isKnown = r.stamped[stampedFile{"", f.Stamp, f.Gzipped}]
		}
		if isKnown {
			f.Fingerprint, f.ContentSize = d.Fingerprint, contentSize(d)
			f.oldFingerprint = cmp.Or(f.oldFingerprint, d.Fingerprint)
		} else {
			unknown = append(unknown, f)
		}
	}
	return unknown
}

func (r fingerprinter) hasOldEntry(f *File) bool { return r.oldFingerprints[f.oldFingerprint] }

// readAll takes the fingerprints of some files from the files themselves.
func (r fingerprinter) readAll(ctx context.Context, files []*File) error {
	if r.batch.store != nil {
		return eachAtOnce(ctx, files, func(ctx context.Context, _ int, f *File) error { return r.read(ctx, f) })
	}
	return eachLocal(ctx, files, func(f *File) error { return r.read(ctx, f) })
}

func (r fingerprinter) read(ctx context.Context, f *File) (err error) {
	if f.isRead = true; f.Object != nil && r.inPlace {
		checksum, err := r.batch.store.Checksum(ctx, *f.Object)
		if checksum != "" && f.Fingerprint == f.Stamp {
			f.Fingerprint = checksum
		}
		return err
	}
	var stored io.ReadCloser
	if f.Readable != "" {
		stored, err = os.Open(f.Readable)
	} else {
		stored, err = r.batch.store.Read(ctx, *f.Object, 0, f.Size)
	}
	if err == nil {
		sizeBefore, wasLoaded := r.loadedSizes[f.Path]
		if !wasLoaded {
			sizeBefore = r.loadedSizes[TwinOf(f.Path)]
		}
		err = errors.Join(f.hash(stored, sizeBefore), stored.Close())
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", f.Shown, err)
	}
	return nil
}

// hash works out, in one pass, the fingerprints of the content, of its first bytes, and of the file as it is stored.
func (f *File) hash(stored io.Reader, prefixSize int64) error {
	whole := xxh3.New()
	if !f.Gzipped {
		err := f.hashContent(stored, whole, prefixSize)
		if f.Object == nil {
			f.oldFingerprint = f.Fingerprint
		}
		return err
	}
	source := &watchedReader{Reader: io.TeeReader(stored, whole)}
	buffered := bufio.NewReaderSize(source, 64<<10)
	content, damage := gzip.NewReader(buffered)
	if damage == nil {
		damage = f.hashContent(content, xxh3.New(), prefixSize)
	}
	// The watched reader keeps any error of this read too.
	_, _ = buffered.WriteTo(io.Discard)
	if damage != nil {
		// It still needs a fingerprint, so that it can be set aside. To load it will name the damage.
		f.Fingerprint, f.ContentSize, f.prefix = fingerprintOf(whole), f.Size, ""
	}
	if f.Object == nil {
		f.oldFingerprint = fingerprintOf(whole)
	}
	return source.err
}

func (f *File) hashContent(content io.Reader, hash *xxh3.Hasher, prefixSize int64) error {
	start, err := io.Copy(hash, io.LimitReader(content, prefixSize))
	if err != nil {
		return err
	}
	f.prefix = fingerprintOf(hash)
	rest, err := io.Copy(hash, content)
	f.Fingerprint, f.ContentSize = fingerprintOf(hash), start+rest
	return err
}

// watchedReader tells a failure to read a file from damage to what is in it.
type watchedReader struct {
	io.Reader
	err error
}

func (w *watchedReader) Read(into []byte) (int, error) {
	n, err := w.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		w.err = err
	}
	return n, err
}

func eachLocal(ctx context.Context, files []*File, visit func(*File) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, file := range files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return visit(file)
		})
	}
	return group.Wait()
}

// stampAll gives local files their sizes and stamps. Objects have theirs from the listing.
func stampAll(ctx context.Context, files []*File) error {
	return eachLocal(ctx, where(files, func(f *File) bool { return f.Object == nil }), func(f *File) error {
		state, changedAt, err := f.stat()
		// File times are coarse: a file this fresh could change again without its times moving.
		const settled = 2 * time.Second
		if f.state = state; time.Since(changedAt) > settled {
			f.Stamp = state
		}
		return err
	})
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
