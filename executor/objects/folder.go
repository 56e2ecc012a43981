package objects

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"starloom/spec"
)

// Folder is a place that Starloom writes files to: on S3, or local.
type Folder struct {
	// Path is an s3:// address or an absolute path, with its final slash.
	Path  string
	store *Store
}

// OpenFolder resolves a path from the project's files.
func OpenFolder(ctx context.Context, p *spec.Project, path string) (folder Folder, err error) {
	if spec.IsS3(path) {
		folder.store, err = Open(ctx, p.Target.S3)
	} else {
		path, err = filepath.Abs(p.Resolve(path))
	}
	folder.Path = strings.TrimRight(path, "/") + "/"
	return folder, err
}

// Fill copies a local folder's files into a subfolder.
func (f Folder) Fill(ctx context.Context, subfolder, from string) error {
	if f.store == nil {
		return os.CopyFS(f.Path+subfolder, os.DirFS(from))
	}
	return f.store.PutFolder(ctx, f.Path+subfolder+"/", from)
}

// Touch writes an empty file.
func (f Folder) Touch(ctx context.Context, name string) error {
	if f.store == nil {
		return errors.Join(os.MkdirAll(filepath.Dir(f.Path+name), 0o755), os.WriteFile(f.Path+name, nil, 0o644))
	}
	return f.store.Put(ctx, f.Path+name, strings.NewReader(""))
}

// Remove deletes the chosen subfolders, and nothing else.
func (f Folder) Remove(ctx context.Context, chosen func(subfolder string) bool) error {
	if f.store != nil {
		return f.store.Remove(ctx, f.Path, func(rest string) bool {
			subfolder, _, isInside := strings.Cut(rest, "/")
			return isInside && chosen(subfolder)
		})
	}
	entries, err := os.ReadDir(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if entry.IsDir() && chosen(entry.Name()) {
			err = errors.Join(err, os.RemoveAll(f.Path+entry.Name()))
		}
	}
	return err
}
