package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/reverse/naming"
	"starloom/spec"
)

const (
	longestScript = 64 << 20
	// sql is the format of a script.
	sql spec.Format = "sql"
)

var (
	digits = regexp.MustCompile(`\d+`)
	// generatedName finds a partition's folder, and a file that is named by a random number.
	generatedName = regexp.MustCompile(`=|[0-9a-f]{8}-[0-9a-f]{4}|[0-9a-f]{16}`)
)

func formatOf(name string) spec.Format {
	return map[string]spec.Format{
		".sql": sql, ".ddl": sql, ".csv": spec.CSV, ".tsv": spec.CSV, ".psv": spec.CSV, ".txt": spec.CSV,
		".jsonl": spec.JSONL, ".ndjson": spec.JSONL, ".json": spec.JSONL, ".parquet": spec.Parquet, ".parq": spec.Parquet, ".pq": spec.Parquet,
		".xlsx": spec.XLSX, ".xlsm": spec.XLSX, ".xls": spec.XLSX, ".xlsb": spec.XLSX,
	}[filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))]
}

// inputs is what the command line names. Paths are relative to the project where they can be.
type inputs struct {
	project *spec.Project
	splits  bool
	scripts []string
	samples []*spec.Source
	// gathered lists the files of each glob that was made from their names.
	gathered map[*spec.Source][]string
}

func (in *inputs) add(name string) error {
	if spec.IsS3(name) {
		return UsageError{fmt.Errorf("%s is on S3; import a local copy of some files, and then change the source's path", name)}
	}
	if dir, err := filepath.Abs(in.project.Dir); err == nil && filepath.IsAbs(name) {
		if relative, err := filepath.Rel(dir, name); err == nil && filepath.IsLocal(relative) {
			name = relative
		}
	}
	name = filepath.ToSlash(filepath.Clean(name))
	info, err := os.Stat(in.project.Resolve(name))
	base, pattern := doublestar.SplitPattern(name)
	switch {
	case err == nil && !info.IsDir():
		return in.addFile(name)
	case err == nil:
		base, pattern = name, "**"
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case !spec.IsGlob(name):
		return UsageError{fmt.Errorf("there is no file or folder %s", in.project.Resolve(name))}
	}
	found, err := doublestar.Glob(os.DirFS(in.project.Resolve(base)), pattern, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	found = where(found, func(file string) bool { return formatOf(file) != "" && !strings.Contains("/"+file, "/.") })
	if err != nil || len(found) == 0 {
		return UsageError{cmp.Or(err, fmt.Errorf("%s has no .sql, .csv, .jsonl, .parquet or .xlsx file", name))}
	}
	// Numbers in names are compared as numbers, so that V10 comes after V9.
	padded := func(name string) string {
		return digits.ReplaceAllStringFunc(strings.ToLower(name), func(n string) string { return fmt.Sprintf("%020s", n) })
	}
	slices.SortFunc(found, func(a, b string) int { return strings.Compare(padded(a), padded(b)) })
	scripts, data := where(found, func(file string) bool { return formatOf(file) == sql }), where(found, isData)
	for _, script := range scripts {
		if path := filepath.Join(base, script); !slices.Contains(in.scripts, path) {
			in.scripts = append(in.scripts, path)
		}
	}
	if len(scripts) > 0 && (!in.splits || pattern != "**" || len(data) == 0) {
		return nil
	}
	if in.splits && pattern == "**" && (len(scripts) > 0 || slices.ContainsFunc(data, func(file string) bool { return formatOf(file) != formatOf(data[0]) })) {
		return in.addEntries(base)
	}
	return in.addFolder(name, found, pattern == "**")
}

// isData leaves out markers such as _SUCCESS, and notes in .txt files, which say nothing of the format.
func isData(file string) bool {
	return formatOf(file) != "" && formatOf(file) != sql && !strings.ContainsAny(filepath.Base(file)[:1], "_.~") && !strings.HasSuffix(file, ".txt")
}

// entries lists the data files of a folder, and the subfolders that have any.
func (in *inputs) entries(folder string) (entries []string, _ error) {
	files, err := doublestar.Glob(os.DirFS(in.project.Resolve(folder)), "**", doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	for _, file := range where(files, isData) {
		if entry, _, _ := strings.Cut(file, "/"); entry[0] != '.' {
			entries = append(entries, folder+"/"+entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries), err
}

func (in *inputs) addEntries(folder string) error {
	entries, err := in.entries(folder)
	for _, entry := range entries {
		err = cmp.Or(err, in.add(entry))
	}
	return err
}

// parts are what some files are taken apart into, if they prove to be several tables.
type parts struct {
	paths []string
	// haveOtherNames is set if their names differ by more than digits.
	haveOtherNames bool
}

func (in *inputs) partsOf(s *spec.Source) (p parts) {
	if !in.splits || s.Sheet != "" {
		return p
	}
	if p.paths = in.gathered[s]; p.paths == nil && !spec.IsGlob(s.Path) {
		// A file has no entries, and a folder that cannot be listed fails when it is read.
		p.paths, _ = in.entries(s.Path)
	}
	p.haveOtherNames = slices.ContainsFunc(p.paths, func(path string) bool {
		return globOf(path, "*") != globOf(p.paths[0], "*") && !generatedName.MatchString(filepath.Base(path))
	})
	return p
}

func (in *inputs) addParts(s *spec.Source, p parts) error {
	if in.gathered[s] == nil && p.haveOtherNames {
		return in.addEntries(s.Path)
	}
	for _, path := range p.paths {
		if formatOf(path) != "" {
			in.samples = append(in.samples, &spec.Source{Path: path, Format: formatOf(path)})
		} else if err := in.add(path); err != nil {
			return err
		}
	}
	return nil
}

// hasFilesFor reports whether samples are named after at least half of some tables.
func (in *inputs) hasFilesFor(tables []*catalog.Table) bool {
	named := nameSet{}
	for _, s := range in.samples {
		for _, path := range append(in.partsOf(s).paths, s.Path) {
			named[naming.Letters(sourceName(path))] = true
		}
	}
	return 2*len(where(tables, func(t *catalog.Table) bool { return named[naming.Letters(t.Name)] })) >= len(tables)
}

// globOf puts a wildcard in place of each number in a file's name.
func globOf(name, wildcard string) string {
	return filepath.ToSlash(filepath.Join(filepath.Dir(name), digits.ReplaceAllString(filepath.Base(name), wildcard)))
}

// addFolder makes one source of it, or one of each subfolder if those are named for their content.
func (in *inputs) addFolder(name string, files []string, isFolder bool) error {
	var subfolders []string
	for _, file := range files {
		subfolder, _, isNested := strings.Cut(file, "/")
		if !isFolder || !isNested || strings.ContainsAny(subfolder, "=0123456789") {
			typical := cmp.Or(append(where(files, isData), file)...)
			in.samples = append(in.samples, &spec.Source{Path: name, Format: formatOf(typical)})
			return nil
		}
		subfolders = append(subfolders, subfolder)
	}
	for _, subfolder := range slices.Compact(subfolders) {
		if err := in.add(name + "/" + subfolder); err != nil {
			return err
		}
	}
	return nil
}

// addFile makes one source of files whose names differ only in their digits, as those from a shell's glob do.
func (in *inputs) addFile(name string) error {
	switch sibling := first(in.samples, func(s *spec.Source) bool {
		return globOf(cmp.Or(append(in.gathered[s], s.Path)...), "*") == globOf(name, "*") && !spec.IsGlob(name)
	}); {
	case formatOf(name) == "":
		return UsageError{fmt.Errorf("%s does not end in .sql, .csv, .jsonl, .parquet or .xlsx", name)}
	case formatOf(name) == sql:
		in.scripts = append(in.scripts, name)
	case sibling != nil:
		in.gather(sibling, name)
	default:
		in.samples = append(in.samples, &spec.Source{Path: name, Format: formatOf(name)})
	}
	return nil
}

// gather adds a file to a source, whose path becomes a glob that takes in no file of another name, such as sales_targets.csv.
func (in *inputs) gather(s *spec.Source, name string) {
	if in.gathered[s] == nil {
		in.gathered[s], s.Path = []string{s.Path}, globOf(name, "*")
		// A folder that cannot be listed fails when it is read.
		matches, _ := filepath.Glob(in.project.Resolve(s.Path))
		if slices.ContainsFunc(matches, func(match string) bool { return globOf(filepath.Base(match), "*") != filepath.Base(s.Path) }) {
			s.Path = globOf(name, "[0-9]*")
		}
	}
	in.gathered[s] = append(in.gathered[s], name)
}

func (in *inputs) readScripts(encodingName string) (scripts []catalog.Script, err error) {
	declared := encoding.Nop
	if encodingName != "" {
		// The name has been checked.
		declared, _ = htmlindex.Get(encodingName)
	}
	for _, name := range in.scripts {
		if info, err := os.Stat(in.project.Resolve(name)); err == nil && info.Size() > longestScript {
			return nil, fault.Errorf("%s is larger than %d MiB; give a dump of the structure alone", name, longestScript>>20)
		}
		content, err := os.ReadFile(in.project.Resolve(name))
		if err == nil {
			content, _, err = transform.Bytes(unicode.BOMOverride(declared.NewDecoder()), content)
		}
		if err != nil {
			return nil, err
		}
		text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(content))
		number := 0
		for line := range strings.Lines(text) {
			if number++; !utf8.ValidString(line) || strings.Contains(line, "\x00") {
				return nil, fault.Errorf("%s:%d: the text is not UTF-8; name its encoding with --encoding, such as windows-1252", name, number)
			}
		}
		scripts = append(scripts, catalog.Script{Path: name, Text: text})
	}
	return scripts, nil
}
