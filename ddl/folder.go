package ddl

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"starloom/internal/dialect"
	"starloom/internal/sqltext"
)

const (
	snapshotName = "snapshot.json"
	scriptHeader = "-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.\n"
)

var (
	fileNamePattern = regexp.MustCompile(`^V(\d{1,9})__.+\.sql$`)
	headerPattern   = regexp.MustCompile(`^-- Starloom migration, format (\d+)\.`)
	notInFileName   = regexp.MustCompile(`[^\pL\pN]+`)
)

// File is one migration file.
type File struct {
	Version int
	// Path is relative to the project.
	Path string
	// Script has Unix line ends, so that a checkout on Windows has the same checksums.
	Script string
}

// IsGenerated tells a file that `migrate new` wrote from one that a person did.
func (f File) IsGenerated() bool { return headerPattern.MatchString(f.Script) }

// Statements splits the script.
func (f File) Statements() []sqltext.Statement { return sqltext.Split(f.Script) }

// Checksums fingerprints the whole script, and then each statement.
func (f File) Checksums() []string {
	var sums []string
	for _, statement := range append([]sqltext.Statement{{SQL: f.Script}}, f.Statements()...) {
		sum := sha256.Sum256([]byte(statement.SQL))
		sums = append(sums, hex.EncodeToString(sum[:]))
	}
	return sums
}

// Folder is ddl/<engine>: the migration files, and the tables that they lead to.
type Folder struct {
	Files  []File
	Tables []Table

	projectDir       string
	path             string
	version          int
	backslashEscapes bool
}

// FolderError is a fault in a file of the folder.
type FolderError struct{ File, Problem, Fix string }

func (e FolderError) Error() string { return e.Problem + "; " + e.Fix }

// OpenFolder reads an engine's folder, which need not exist yet.
func OpenFolder(projectDir, engine string) (*Folder, error) {
	folder := &Folder{projectDir: projectDir, path: path.Join("ddl", engine), backslashEscapes: dialect.For(engine).Capabilities().BackslashEscapes}
	entries, err := os.ReadDir(filepath.Join(projectDir, folder.path))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == snapshotName:
			err = folder.readSnapshot()
		case strings.EqualFold(path.Ext(name), ".sql") && name[0] != '.':
			err = folder.readFile(name)
		}
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(folder.Files, func(a, b File) int { return a.Version - b.Version })
	if n := len(folder.Files); folder.version > 0 && (n == 0 || folder.Files[n-1].Version < folder.version) {
		return nil, FolderError{path.Join(folder.path, snapshotName), fmt.Sprintf("%s/%s includes migration %d, whose file is gone", folder.path, snapshotName, folder.version),
			"restore the file, or restore " + snapshotName + " from before it and run `starloom migrate new`"}
	}
	return folder, nil
}

func (f *Folder) readFile(name string) error {
	file := File{Path: path.Join(f.path, name)}
	match := fileNamePattern.FindStringSubmatch(name)
	if match == nil {
		return FolderError{file.Path, file.Path + " would never run", "name it like V001__what_it_does.sql"}
	}
	file.Version, _ = strconv.Atoi(match[1])
	if i := slices.IndexFunc(f.Files, func(other File) bool { return other.Version == file.Version }); i >= 0 {
		return FolderError{file.Path, f.Files[i].Path + " and " + file.Path + " have the same number",
			"if the one that has not been applied is your own, renumber it; if it is generated, delete it, take the other branch's " + snapshotName + " and run `starloom migrate new`"}
	}
	content, err := os.ReadFile(filepath.Join(f.projectDir, file.Path))
	if err != nil {
		return err
	}
	file.Script = strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	if f.backslashEscapes {
		file.Script = sqltext.PlainQuotes(file.Script)
	}
	if header := headerPattern.FindStringSubmatch(file.Script); header != nil && header[1] != "1" {
		return FolderError{file.Path, file.Path + " has format " + header[1] + ", from a newer Starloom", "upgrade"}
	}
	f.Files = append(f.Files, file)
	return nil
}

func (f *Folder) readSnapshot() error {
	name := path.Join(f.path, snapshotName)
	content, err := os.ReadFile(filepath.Join(f.projectDir, name))
	if err != nil {
		return err
	}
	if format := formatOf(content); format > snapshotFormat {
		return FolderError{name, fmt.Sprintf("%s has format %d, from a newer Starloom", name, format), "upgrade"}
	}
	if f.version, f.Tables, err = decodeSnapshot(content); err != nil {
		return FolderError{name, fmt.Sprintf("%s is damaged (%v)", name, err),
			"restore it from version control; after a merge, take the other branch's, delete your branch's generated files and run `starloom migrate new`"}
	}
	return nil
}

// Next gives the file that Write would add for a migration.
func (f *Folder) Next(name string, m Migration) File {
	var script strings.Builder
	script.WriteString(scriptHeader)
	for _, change := range m.Changes {
		script.WriteString("\n" + commentLine(change.Summary+" ("+string(change.Risk)+")"))
		if change.Advice != "" {
			script.WriteString(commentLine(change.Advice))
		}
		for _, statement := range change.Statements {
			script.WriteString(statement + ";\n")
		}
	}
	file := File{Version: 1, Script: strings.ReplaceAll(script.String(), "\r\n", "\n")}
	if n := len(f.Files); n > 0 {
		last := f.Files[n-1]
		if last.Script == file.Script {
			// An earlier Write was cut off before it reached the snapshot.
			return last
		}
		file.Version = last.Version + 1
	}
	if name = strings.Trim(notInFileName.ReplaceAllString(name, "_"), "_"); name == "" && len(f.Tables) == 0 {
		name = "create_tables"
	} else if name == "" {
		// Constraints are removed first, often only to be added again.
		main := slices.IndexFunc(m.Changes, func(c Change) bool { return !c.Side && c.Action != RemoveConstraint })
		name = notInFileName.ReplaceAllString(m.Changes[max(main, 0)].Summary, "_")
	}
	file.Path = path.Join(f.path, fmt.Sprintf("V%03d__%.60s.sql", file.Version, name))
	return file
}

func commentLine(text string) string { return "-- " + strings.Join(strings.Fields(text), " ") + "\n" }

// Write adds a migration's file and then updates the snapshot.
func (f *Folder) Write(name string, m Migration) (File, error) {
	file := f.Next(name, m)
	content, err := encodeSnapshot(file.Version, m.Tables)
	if err != nil {
		return File{}, err
	}
	if err := f.replace(file.Path, file.Script); err != nil {
		return File{}, err
	}
	if !slices.Contains(f.Files, file) {
		f.Files = append(f.Files, file)
	}
	f.Tables = m.Tables
	return file, f.replace(path.Join(f.path, snapshotName), string(content))
}

func (f *Folder) replace(name, content string) error {
	target := filepath.Join(f.projectDir, name)
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return err
	}
	if err := maybe.WriteFile(target, []byte(content), 0o644); err != nil {
		return err
	}
	return os.Chmod(target, 0o644)
}
