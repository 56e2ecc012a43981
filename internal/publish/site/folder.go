package site

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starloom/internal/fault"
)

// manifestFile lists the files that were written here, each with its hash.
// Any other file, and one that has been edited since, is the user's.
const manifestFile = ".starloom-site"

// entry ignores carriage returns, which Git may add.
func entry(name string, content []byte) string {
	return fmt.Sprintf("%x %s", sha256.Sum256(bytes.ReplaceAll(content, []byte("\r"), nil)), name)
}

// save makes a folder hold files, and no others of Starloom's. It refuses before it changes anything.
func save(dir string, files map[string][]byte, replace bool) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	owned, err := ownedFiles(root)
	if err != nil {
		return err
	}
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		entries = append(entries, entry(name, files[name]))
		if _, err := root.Lstat(name); err == nil && owned[name] == "" && !replace {
			return fault.Errorf("%s is not as `starloom docs` left it; name another folder with --out, or pass --force to replace it", filepath.Join(dir, name))
		}
	}
	record := func(entries []string) error {
		return writeWhole(root, manifestFile, []byte(strings.Join(entries, "\n")+"\n"))
	}
	// While the files are written, the manifest lists both the old and the new, so that a run that is killed can be repeated.
	if err := record(slices.AppendSeq(slices.Clone(entries), maps.Values(owned))); err != nil {
		return err
	}
	for name, content := range files {
		if owned[name] != entry(name, content) {
			if err := writeWhole(root, name, content); err != nil {
				return err
			}
		}
	}
	for name := range owned {
		if files[name] == nil {
			if err := root.Remove(name); err != nil {
				return err
			}
		}
	}
	return record(entries)
}

// ownedFiles gives the manifest's entries, by name, for the files that still match theirs.
func ownedFiles(root *os.Root) (map[string]string, error) {
	manifest, err := root.ReadFile(manifestFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	owned := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(string(manifest), "\ufeff")) {
		line = strings.TrimSpace(line)
		_, name, _ := strings.Cut(line, " ")
		if content, err := root.ReadFile(name); err == nil && entry(name, content) == line {
			owned[name] = line
		}
	}
	return owned, nil
}

// writeWhole leaves no half-written file, which the next run would take for an edited one.
func writeWhole(root *os.Root, name string, content []byte) error {
	const draft = manifestFile + ".new"
	if err := root.WriteFile(draft, content, 0o644); err != nil {
		return err
	}
	return root.Rename(draft, name)
}
