package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"starloom/executor/databases"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/reverse/sample"
	"starloom/internal/reverse/star"
	"starloom/spec"
)

// newConnection is the name that a new project gives its database.
const newConnection = "app"

// IsURL reports whether an input names a database's server, by its URL or as env:NAME, and so is no path.
func IsURL(input string) bool { return strings.HasPrefix(input, "env:") || driverOf(input) != "" }

func driverOf(url string) spec.Driver {
	scheme, _, _ := strings.Cut(url, "://")
	if scheme == url {
		return ""
	}
	return map[string]spec.Driver{"postgres": spec.Postgres, "postgresql": spec.Postgres, "mysql": spec.MySQL, "mariadb": spec.MySQL}[scheme]
}

func isDatabase(input string) bool {
	return IsURL(input) || slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, strings.ToLower(filepath.Ext(input)))
}

// readsDatabase reports whether the options ask for a draft of an operational database.
func (o Options) readsDatabase() bool {
	return o.Connection != "" || slices.ContainsFunc(o.Inputs, isDatabase)
}

// database gives the connection that the options name. A project that does not exist yet gains one.
func (o Options) database(p *spec.Project) (*spec.Database, error) {
	switch {
	case len(o.Inputs) > 1 || len(o.Inputs) > 0 && o.Connection != "" || o.AsEntities:
		return nil, errors.New("a database is imported by itself, and as a star; add anything else with another `starloom import`")
	case o.Connection != "" && p.Database(o.Connection) != nil:
		return p.Database(o.Connection), nil
	case o.Connection != "":
		return nil, fmt.Errorf("there is no connection %q; declare it under `connections` in %s", o.Connection, spec.ProjectFile)
	case !isNew(p):
		return nil, fmt.Errorf("declare the database under `connections` in %s, and name it with --connection", spec.ProjectFile)
	}
	d := &spec.Database{Name: newConnection, Pos: spec.Pos{File: spec.ProjectFile, Line: 1, Column: 1}, Driver: driverOf(o.Inputs[0]), URL: o.Inputs[0]}
	if name, isInEnvironment := strings.CutPrefix(d.URL, "env:"); isInEnvironment {
		if d.Driver, d.URL = driverOf(os.Getenv(name)), "${env."+name+"}"; d.Driver == "" {
			return nil, fmt.Errorf("the environment variable %s must hold a URL that starts with postgres:// or mysql://", name)
		}
	} else if d.Driver != "" && spec.HasPassword(d.URL) {
		return nil, errors.New("a password must not be written to the project; put the URL in an environment variable, and name that as in env:APP_URL")
	}
	d.Driver = cmp.Or(d.Driver, spec.SQLite)
	p.Databases = append(p.Databases, d)
	return d, nil
}

// connectionsYAML declares a new project's databases. A reference in a URL stays one.
func connectionsYAML(p *spec.Project) *yaml.Node {
	connections := block()
	for _, d := range p.Databases {
		connections.set(d.Name, inline().text("driver", string(d.Driver)).set("url", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: d.URL}).Node)
	}
	return connections.Node
}

// fromDatabase drafts a star over a connection's tables or, if the model has tables already, only the sources that it lacks.
func fromDatabase(ctx context.Context, p *spec.Project, o Options) (r Report, err error) {
	database, err := o.database(p)
	if err != nil {
		return r, UsageError{err}
	}
	d := newDraft(p, o)
	found, err := readDatabase(ctx, p, database, o.Schemas, func(t *catalog.Table) bool {
		isModelled := d.hasSourceFor(p, database, t)
		if isModelled {
			r.Modelled = append(r.Modelled, t.Name)
		}
		return !isModelled
	})
	if err != nil {
		return r, err
	}
	sources := found.sources(d.sourceNames, database)
	if len(sources) == 0 && len(r.Modelled) == 0 {
		return r, fault.Errorf("found no table to import in connection %s; name the database in its `url`, or another schema with --schema", database.Name)
	}
	var files []file
	if len(d.modelled) == 0 {
		files = d.starFiles(sources, star.Design(tablesOf(sources), nil))
	} else {
		for _, s := range sources {
			files = append(files, s.file(true))
		}
	}
	return r, r.write(p, o, files, "")
}

// hasSourceFor reports whether a source that the import leaves in place reads a table.
func (d *draft) hasSourceFor(p *spec.Project, database *spec.Database, t *catalog.Table) bool {
	return slices.ContainsFunc(p.Sources, func(s *spec.Source) bool {
		e := s.Extract
		return e != nil && e.Database == database && d.sourceNames.has(s.Name) && (slices.Equal(e.Table, []string{t.Name}) || slices.Equal(e.Table, []string{t.Schema, t.Name}))
	})
}

// databaseTables is what a database declares, and what its first rows show.
type databaseTables struct {
	tables []*catalog.Table
	seen   map[*catalog.Column]*sample.Seen
}

func readDatabase(ctx context.Context, p *spec.Project, database *spec.Database, schemas []string, wanted func(*catalog.Table) bool) (found databaseTables, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("connection %s cannot be read: %w", database.Name, err)
		}
	}()
	address, err := databases.Reveal(ctx, p, database)
	if err != nil {
		return found, err
	}
	snapshot, err := address.Open(ctx)
	if err != nil {
		return found, err
	}
	defer func() { err = errors.Join(err, snapshot.Close()) }()
	if found.tables, err = catalog.ReadDatabase(ctx, snapshot, schemas); err != nil {
		return found, err
	}
	found.tables, found.seen = where(found.tables, wanted), map[*catalog.Column]*sample.Seen{}
	for _, t := range found.tables {
		seen, err := sample.LookAt(ctx, snapshot, database.Driver, t)
		if err != nil {
			return found, fmt.Errorf("table %s: %w", t.Name, err)
		}
		for i, c := range t.Columns {
			found.seen[c] = seen[i]
		}
	}
	return found, nil
}

func (found databaseTables) sources(names nameSet, database *spec.Database) []*source {
	notes, named := map[*catalog.Table][]string{}, map[string]*catalog.Table{}
	for _, t := range found.tables {
		notes[t] = found.followRows(t)
	}
	sources := declaredSources(found.tables, names, func(name string, t *catalog.Table) (mapping, string) {
		named[name] = t
		parts := where([]string{t.Schema, t.Name}, func(part string) bool { return part != "" })
		for i, part := range parts {
			if !isValidName(part) {
				parts[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
			}
		}
		return block().text("connection", database.Name).text("table", strings.Join(parts, ".")), ""
	})
	for _, s := range sources {
		s.Notes = append(s.Notes, notes[named[s.Name]]...)
		found.describe(s, named[s.Name])
	}
	return sources
}

// followRows gives a table's columns the types that their values need, and takes out those that a model should not read.
func (found databaseTables) followRows(t *catalog.Table) (notes []string) {
	t.Columns = where(t.Columns, func(c *catalog.Column) bool {
		switch seen := found.seen[c]; {
		case seen.IsBinary:
			notes = append(notes, "left out "+c.Name+", which is binary; a `query` can give it as hex")
			return false
		case seen.HasSecrets && !star.IsSecret(c.Name):
			notes = append(notes, "guessed to be secret from its values, and left out: "+c.Name)
			return false
		case seen.Type != c.Type || seen.Format != "":
			notes = append(notes, fmt.Sprintf("guessed from its first rows that %s is a %s", c.Name, strings.TrimSpace(seen.Type.String()+" "+seen.Format)))
		case c.Fit == catalog.Sized:
			notes = append(notes, fmt.Sprintf("guessed that %s fits %s, as it is declared as %s", c.Name, c.Type, c.Declared))
		}
		c.Type, c.Fit = found.seen[c].Type, catalog.Holds
		c.NotNull = c.NotNull && len(found.seen[c].Markers) == 0
		return true
	})
	return notes
}

// describe adds to a source what the rows have shown of the columns that it keeps.
func (found databaseTables) describe(s *source, t *catalog.Table) {
	var markers []string
	for _, c := range s.Columns {
		seen := found.seen[first(t.Columns, func(declared *catalog.Column) bool { return declared.Name == s.headers[c] })]
		c.HasEmails, s.reading[c], markers = seen.HasEmails, inline().text("format", seen.Format), append(markers, seen.Markers...)
		// The rows that were not read may be older, so those that were can only widen the calendar.
		const usualFirstYear = 1990
		c.FirstYear = min(seen.FirstYear, usualFirstYear)
	}
	if slices.Sort(markers); len(markers) > 0 {
		s.settings.list("null_values", slices.Compact(markers))
		s.Notes = append(s.Notes, "guessed that its `null_values` stand for no time")
	}
}
