// Package landing finds a source's files, tells which of them are due, and
// works out how each is laid out. It finds where rows are, and leaves their values to the engine.
package landing

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"starloom/executor/jsonrows"
	"starloom/executor/objects"
	"starloom/executor/workbook"
	"starloom/internal/fault"
	"starloom/planner/reader"
	"starloom/spec"
)

// File is one of a source's files.
type File struct {
	// Delivery is its number in the ledger, once it has one.
	Delivery int64
	// Path is under the source's root. For a delivery that is read again, it is the path under which that was loaded.
	Path string
	// Shown is the path as the model would write it.
	Shown string
	Size  int64
	// Object is nil for a local file.
	Object      *objects.Object
	Fingerprint string
	// Stamp stands in for the fingerprint while the file is untouched.
	Stamp string
	// ContentSize counts the bytes of its uncompressed content, if those have been read.
	ContentSize int64
	// Replaces is the number of the standing delivery that this file held before it was rewritten, or 0.
	// The path does not tell: that delivery may have moved away, or have been compressed.
	Replaces int64
	// Grew is set if its content starts with all of that delivery's.
	Grew bool
	// Original is set on a copy, and shows the file that it repeats.
	Original string
	// Values holds the columns that the path supplies; nil is NULL.
	Values map[string]*string

	// Readable is the file for the engine to read: itself, a copy in UTF-8 without title rows, or the flat rows of JSON.
	Readable string
	Gzipped  bool

	location string
	state    string
	// isRead is set once its fingerprint comes from the file itself, and not from the ledger or a listing.
	isRead bool
	// oldFingerprint is what formats 1 and 2 knew it by: the hash of its bytes as they are stored, or its ETag.
	oldFingerprint string
	// prefix is the fingerprint of as much of its start as its path held before.
	prefix string
	// titleLines counts the lines that Readable lacks.
	titleLines int
	header     csvHeader
	// flattened describes the Readable of a JSON file, and hasNoRows is set if that is empty.
	flattened reader.Flattened
	// tables are the database's tables that the file's change events are of.
	tables    []*jsonrows.Sighting
	hasNoRows bool
	// lastLines has the lines of Readable on which the last few rows start.
	lastLines []int
	// sheet is set once a workbook has been read. Its rows and the lines of Readable differ by shifts, which are in order.
	sheet  *workbook.Sheet
	shifts []lineShift
}

func hasExtension(source *spec.Source, name string) bool {
	return slices.Contains(map[spec.Format][]string{
		spec.CSV:     {".csv", ".tsv", ".psv", ".txt"},
		spec.JSONL:   {".jsonl", ".ndjson", ".json"},
		spec.Parquet: {".parquet", ".parq", ".pq"},
		// The last two cannot be read. They are taken so that they are refused, and not passed over.
		spec.XLSX: {".xlsx", ".xlsm", ".xls", ".xlsb"},
	}[source.Format], path.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
}

func isGzipped(name string) bool { return strings.EqualFold(path.Ext(name), ".gz") }

// list finds the files, sorted by path, and names those that it passed over.
func list(p *spec.Project, source *spec.Source) (files []*File, ignored []string, err error) {
	root, pattern := filepath.ToSlash(filepath.Clean(source.Path)), "**"
	info, err := os.Stat(p.Resolve(root))
	isFolder, isFile := err == nil && info.IsDir(), err == nil && !info.IsDir()
	switch {
	case isFile:
		return []*File{newFile(p, path.Dir(root), path.Base(root))}, nil, nil
	case !isFolder && !errors.Is(err, fs.ErrNotExist):
		return nil, nil, err
	case !isFolder:
		root, pattern = doublestar.SplitPattern(root)
	}
	matches := map[string]bool{}
	// A glob takes the files that it names, and those of the source's format in the folders that it names.
	for _, glob := range slices.Compact([]string{path.Join(strings.TrimSuffix(pattern, "**"), "**", "*"), pattern}) {
		found, err := doublestar.Glob(os.DirFS(p.Resolve(root)), glob, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
		if errors.Is(err, doublestar.ErrBadPattern) {
			return nil, nil, fault.Errorf("%s: %q is not a valid glob", source.Pos, source.Path)
		} else if err != nil {
			return nil, nil, err
		}
		for _, name := range found {
			matches[name] = glob == pattern && !isFolder || hasExtension(source, name)
		}
		if isFolder {
			break
		}
	}
	for name, wanted := range matches {
		switch {
		case isHidden(name):
		case wanted:
			files = append(files, newFile(p, root, name))
		default:
			ignored = append(ignored, path.Join(root, name))
		}
	}
	slices.SortFunc(files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	slices.Sort(ignored)
	return files, ignored, nil
}

func newFile(p *spec.Project, root, name string) *File {
	shown := path.Join(root, name)
	return &File{Path: name, Shown: shown, location: p.Resolve(shown), Readable: p.Resolve(shown), Gzipped: isGzipped(name)}
}

// isHidden spots markers such as _SUCCESS, and editors' and spreadsheets' own files.
func isHidden(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || strings.HasPrefix(part, "_") && !strings.Contains(part, "=") || strings.HasPrefix(part, "~$")
	})
}

// readPath takes values from hive partition folders and from_path patterns.
func (f *File) readPath(source *spec.Source) {
	f.Values = map[string]*string{}
	for _, column := range source.Columns {
		if column.FromPath != nil {
			// The part under the root comes first, so that moving the project changes nothing.
			for _, candidate := range []string{f.Path, f.Shown} {
				if match := column.FromPath.FindStringSubmatch(candidate); match != nil {
					f.Values[column.Name] = &match[1]
					break
				}
			}
			continue
		}
		for name, value := range f.Partitions() {
			if !column.IsNamed(name) {
				continue
			}
			if f.Values[column.Name] = &value; value == "" {
				f.Values[column.Name] = nil
			}
		}
	}
}

// Partitions gives the name and value of each folder in the path that is written name=value. NULL is empty.
func (f *File) Partitions() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for folder := range strings.SplitSeq(path.Dir(f.Shown), "/") {
			name, value, isPartition := strings.Cut(folder, "=")
			if unescaped, err := url.PathUnescape(value); err == nil {
				value = unescaped
			}
			if value == "__HIVE_DEFAULT_PARTITION__" {
				value = ""
			}
			if isPartition && !yield(name, value) {
				return
			}
		}
	}
}

// PathValues is Values as the ledger keeps it.
func (f *File) PathValues() string {
	values := url.Values{}
	for name, value := range f.Values {
		if value != nil {
			values.Set(name, *value)
		}
	}
	return values.Encode()
}
