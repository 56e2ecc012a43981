package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"starloom/internal/display"
	"starloom/internal/reverse/catalog"
	"starloom/spec"
)

// Drafted is a table or source, with what was guessed about it or left out.
type Drafted struct {
	Name, Kind string
	Notes      []string
}

// Report says what an import did.
type Report struct {
	Drafted []Drafted
	Skipped []catalog.Skipped
	// Modelled names the tables that were left alone, as the model has them.
	Modelled []string
	// Unread names the other schemas.
	Unread  []string
	Written []string
	// YAML is the whole draft, if no file was to be written.
	YAML string
}

func (r *Report) write(p *spec.Project, o Options, files []file, schema string) error {
	whole, contents, taken := block(), map[string][]byte{}, nameSet{}
	var paths []string
	for _, f := range files {
		content, err := f.content.render()
		if err != nil {
			return err
		}
		path := filepath.Join(o.Out, taken.claim(f.name)+".yaml")
		paths, contents[path], r.Drafted = append(paths, path), content, append(r.Drafted, f.tables...)
		whole.merge(f.content)
	}
	if o.Out == Stdout {
		content, err := whole.render()
		r.YAML = string(content)
		return err
	}
	if isNew(p) && o.JoinsModel() {
		dir, err := filepath.Abs(p.Dir)
		settings := block().text("name", cmp.Or(words(filepath.Base(dir)), "mart")).set("connections", connectionsYAML(p))
		if schema != "" {
			settings.set("targets", block().set("dev", block().text("engine", spec.DuckDB).text("schema", schema).Node).Node)
		}
		content, renderErr := settings.render()
		if err := errors.Join(err, renderErr); err != nil {
			return err
		}
		paths, contents[spec.ProjectFile] = slices.Insert(paths, 0, spec.ProjectFile), content
	}
	for _, path := range paths {
		if _, err := os.Lstat(p.Resolve(path)); err == nil && !o.Force {
			r.Drafted = nil
			return UsageError{fmt.Errorf("%s already exists, so nothing was written; name another folder with --out, or replace it with --force", path)}
		}
	}
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(p.Resolve(path)), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(p.Resolve(path), contents[path], 0o644); err != nil {
			return err
		}
		r.Written = append(r.Written, path)
	}
	return nil
}

// Text gives the draft, or lists the files that hold it.
func (r Report) Text(out io.Writer) {
	fmt.Fprint(out, r.YAML)
	for _, path := range r.Written {
		fmt.Fprintln(out, "wrote "+display.Printable(path))
	}
}

// Remarks lists what was guessed or could not be used.
func (r Report) Remarks(out io.Writer) {
	for _, s := range r.Skipped {
		fmt.Fprintln(out, "warning: "+display.Printable(fmt.Sprintf("%s: skipped `%s`: %s", s.Place, s.Statement, s.Reason)))
	}
	for _, t := range r.Drafted {
		fmt.Fprintln(out, display.Hanging(strings.Join(append([]string{t.Kind + " " + t.Name}, t.Notes...), "\n"), "  "))
	}
	if len(r.Unread) > 0 {
		fmt.Fprintln(out, "for all the tables of other schemas, name them with --schema: "+display.Printable(strings.Join(r.Unread, ", ")))
	}
	if len(r.Modelled) > 0 {
		fmt.Fprintln(out, "left out, as the model has them already: "+strings.Join(r.Modelled, ", "))
	}
}
