package landing

import (
	"context"
	"errors"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"starloom/executor/objects"
	"starloom/internal/fault"
)

// listObjects lists only the keys that the path's fixed start and the
// partitions allow, and picks among them as list does.
func (b *Batch) listObjects(ctx context.Context, firstDay, lastDay string) (files []*File, ignored []string, err error) {
	bucket, key := objects.Split(strings.TrimRight(b.source.Path, "/"))
	root, pattern, prefix := key+"/", "", key+"/"
	if fixed := strings.IndexAny(key, `*?[{\`); fixed >= 0 {
		prefix, root = key[:fixed], key[:strings.LastIndex(key[:fixed], "/")+1]
		if pattern = key[len(root):]; !doublestar.ValidatePattern(pattern) {
			return nil, nil, fault.Errorf("%s: %q is not a valid glob", b.source.Pos, b.source.Path)
		}
	} else if key == "" || hasExtension(b.source, key) {
		root, prefix = key[:strings.LastIndex(key, "/")+1], key
		pattern = key[len(root):]
	}
	after, days := "", ""
	if partitions := b.source.Partitions; partitions != nil && len(partitions.Column.OtherHeaders) == 0 {
		// Keys are listed in order, so other days can be skipped if they are the outermost folders.
		days = root + partitions.Column.Header + "="
		err = b.store.List(ctx, bucket, days, "", func(objects.Object) bool {
			// The listing starts just before the first day, as some servers skip a folder whose name equals the marker.
			after = days + firstDay[:len(firstDay)-1]
			return false
		})
	}
	err = errors.Join(err, b.store.List(ctx, bucket, prefix, after, func(o objects.Object) bool {
		name := strings.TrimPrefix(o.Key, root)
		isNamed := doublestar.MatchUnvalidated(pattern, name)
		switch {
		case after != "" && o.Key > days+lastDay+"0":
			return false
		case name == "" || strings.HasSuffix(name, "/") || strings.HasSuffix(name, "_$folder$") || isHidden(name):
		case !isNamed && !doublestar.MatchUnvalidated(path.Join(pattern, "**", "*"), name):
		case isNamed || hasExtension(b.source, name):
			etag := etagPrefix + strings.Trim(o.ETag, `"`)
			files = append(files, &File{
				Path: name, Shown: o.URL(), Object: &o, Size: o.Size, Gzipped: isGzipped(name), Fingerprint: etag, Stamp: etag, oldFingerprint: etag,
			})
		default:
			ignored = append(ignored, o.URL())
		}
		return true
	}))
	return files, ignored, err
}

func eachAtOnce(ctx context.Context, files []*File, visit func(context.Context, int, *File) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(objects.AtOnce)
	for i, file := range files {
		group.Go(func() error { return visit(ctx, i, file) })
	}
	return group.Wait()
}

// Download copies the due objects that the scan has not, for the embedded engine.
func (b *Batch) Download(ctx context.Context) error {
	return b.download(ctx, where(b.Due, func(f *File) bool { return f.Readable == "" }))
}

func (b *Batch) download(ctx context.Context, files []*File) error {
	if len(files) == 0 {
		return nil
	}
	if _, err := b.Scratch(); err != nil {
		return err
	}
	return eachAtOnce(ctx, files, func(ctx context.Context, _ int, f *File) error {
		local, err := b.scratchFile()
		if err != nil {
			return err
		}
		f.Readable = local.Name()
		return errors.Join(b.store.Copy(ctx, local, *f.Object, 0, f.Size), local.Close())
	})
}

// discardDownloads frees the room of the objects that turned out not to be needed.
func (b *Batch) discardDownloads(files []*File) error {
	needed := map[*File]bool{}
	for _, f := range slices.Concat(b.Due, b.Copies) {
		needed[f] = true
	}
	for _, f := range where(files, func(f *File) bool { return f.Readable != "" && !needed[f] }) {
		if err := os.Remove(f.Readable); err != nil {
			return err
		}
		f.Readable = ""
	}
	return nil
}

// objectsUnchanged asks about the objects that an engine read in place.
func (b *Batch) objectsUnchanged(ctx context.Context) error {
	inPlace := slices.DeleteFunc(slices.Clone(b.Due), func(f *File) bool { return f.Readable != "" })
	return eachAtOnce(ctx, inPlace, func(ctx context.Context, _ int, f *File) error {
		isCurrent, err := b.store.IsCurrent(ctx, *f.Object)
		if err == nil && !isCurrent {
			return f.changed()
		}
		return err
	})
}
