// Package scaffold is `init`: it starts a project, with the schemas for editors and a workflow for pull requests.
package scaffold

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"starloom/internal/command/validate"
	"starloom/internal/display"
	"starloom/internal/reverse/importer"
	"starloom/internal/sqlparse"
	"starloom/schemas"
	"starloom/spec"
)

const workflowFile = ".github/workflows/starloom.yml"

//go:embed project
var example embed.FS

//go:embed workflow.yml
var workflow string

var notInName = regexp.MustCompile(`[^\pL\pN]+`)

// ErrInTheWay reports a file that would have had to be replaced.
var ErrInTheWay = errors.New("already exists, and init replaces nothing; name a new folder")

// Report lists the files that were written.
type Report struct {
	dir, next string
	files     []string
}

// Text also says what to do next.
func (r Report) Text(out io.Writer) {
	fmt.Fprintf(out, "wrote to %s:\n  %s\n%s", display.Printable(r.dir), strings.Join(r.files, "\n  "), r.next)
}

// files maps paths under the project to their contents.
type files map[string]string

func schemaFiles() files {
	return files{".schemas/project.schema.json": schemas.Project, ".schemas/model.schema.json": schemas.Model, ".schemas/scenario.schema.json": schemas.Scenario}
}

// tooling is what every project gets. The warehouse is kept out of git without touching the user's own .gitignore.
func tooling(dir string) files {
	all := schemaFiles()
	if all[workflowFile] = workflow; !exists(filepath.Join(dir, ".starloom/.gitignore")) {
		all[".starloom/.gitignore"] = "*\n!.gitignore\n"
	}
	return all
}

func schemaLine(file string) string {
	if file == spec.ProjectFile {
		return "# yaml-language-server: $schema=.schemas/project.schema.json\n"
	}
	return "# yaml-language-server: $schema=../.schemas/model.schema.json\n"
}

// Example writes a small project with data.
func Example(dir string) (Report, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return Report{}, err
	}
	all, name := tooling(dir), cmp.Or(strings.Trim(notInName.ReplaceAllString(filepath.Base(absolute), "_"), "_"), "mart")
	all[spec.ProjectFile] = schemaLine(spec.ProjectFile) +
		fmt.Sprintf("# With no targets, the warehouse is DuckDB at .starloom/warehouse.duckdb.\nname: %q\nvars:\n  landing: landing\n", name)
	err = fs.WalkDir(example, "project", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := example.ReadFile(name)
		all[strings.TrimPrefix(name, "project/")] = string(content)
		return err
	})
	if err = cmp.Or(err, all.refuseExisting(dir)); err != nil {
		return Report{}, err
	}
	return all.write(dir, "Run `starloom apply` there. Then copy the file in later/ to landing/customers/, and apply again.\n")
}

// From drafts the model from samples, scripts or a database, which stay where they are, and writes what it guessed to remarks.
func From(ctx context.Context, dir string, paths []string, encoding string, remarks io.Writer) (Report, error) {
	all, o := tooling(dir), importer.Options{Dir: dir, Encoding: encoding, Out: "model", Split: true}
	if exists(filepath.Join(dir, spec.ProjectFile)) {
		return Report{}, fmt.Errorf("%s %w, or add to this project with `starloom import`", filepath.Join(dir, spec.ProjectFile), ErrInTheWay)
	} else if err := all.refuseExisting(dir); err != nil {
		return Report{}, err
	}
	for _, path := range paths {
		o.Inputs = append(o.Inputs, seenFrom(dir, path))
	}
	p, err := importer.Open(o)
	if err != nil {
		return Report{}, err
	}
	draft, err := importer.Run(ctx, nil, p, o)
	if draft.Remarks(remarks); err != nil {
		return Report{}, err
	}
	for _, name := range draft.Written {
		content, err := os.ReadFile(p.Resolve(name))
		if all[name] = schemaLine(name) + string(content); err != nil {
			return Report{}, err
		}
	}
	r, err := all.write(dir, "Check the guesses in model/, and then run `starloom apply` there.\n")
	if err == nil {
		_, err = validate.Project(ctx, dir, "")
	}
	return r, err
}

// seenFrom keeps a relative path relative, so that the project can move with its data.
func seenFrom(dir, path string) string {
	if spec.IsS3(path) || importer.IsURL(path) || filepath.IsAbs(path) {
		return path
	}
	// Without a working folder, the importer reports that the path is not there.
	dir, _ = filepath.Abs(dir)
	path, _ = filepath.Abs(path)
	if relative, err := filepath.Rel(dir, path); err == nil {
		return relative
	}
	return path
}

// Schemas replaces a project's copies of the schemas.
func Schemas(dir string) (Report, error) {
	if _, _, err := sqlparse.Load(dir, ""); err != nil {
		return Report{}, err
	}
	return schemaFiles().write(dir, "A model file names its schema in its first line:\n  "+schemaLine(""))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (f files) refuseExisting(dir string) error {
	for _, name := range append([]string{spec.ProjectFile}, slices.Sorted(maps.Keys(f))...) {
		if path := filepath.Join(dir, name); exists(path) {
			return fmt.Errorf("%s %w", path, ErrInTheWay)
		}
	}
	return nil
}

func (f files) write(dir, next string) (Report, error) {
	r := Report{dir, next, slices.Sorted(maps.Keys(f))}
	for _, name := range r.files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f[name]), 0o644)); err != nil {
			return r, err
		}
	}
	return r, nil
}
