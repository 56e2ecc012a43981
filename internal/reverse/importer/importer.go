// Package importer is `import`: it drafts model files from a live schema, an operational database, DDL scripts or sample files.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"starloom/ddl"
	"starloom/executor/engine"
	"starloom/executor/engine/duckdb"
	"starloom/internal/dialect"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/reverse/naming"
	"starloom/internal/sqlparse"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// Stdout is the Out that writes no file.
const Stdout = "-"

// UsageError is a fault in the options.
type UsageError struct{ error }

// Options say what to import, and where to.
type Options struct {
	Dir, Target string
	// Inputs names scripts and samples. Without any, Schemas of the target are read.
	Inputs, Schemas []string
	// Connection names an operational database to read instead.
	Connection string
	Encoding   string
	Out        string
	Force      bool
	// Split makes a source of each entry of a folder that holds several kinds of file.
	Split bool
	// AsEntities keeps normalised tables as they are, where a star would be drafted from them.
	AsEntities bool
}

// Run writes all of its files or, if one is in the way, none.
func Run(ctx context.Context, driverFor func(engine string) engine.Driver, p *spec.Project, o Options) (Report, error) {
	if _, err := htmlindex.Get(cmp.Or(o.Encoding, "utf-8")); err != nil {
		return Report{}, UsageError{fmt.Errorf("there is no encoding %q; use a name such as windows-1252", o.Encoding)}
	}
	if o.readsDatabase() {
		return fromDatabase(ctx, p, o)
	}
	in := &inputs{project: p, splits: o.Split, gathered: map[*spec.Source][]string{}}
	for _, name := range o.Inputs {
		if err := in.add(name); err != nil {
			return Report{}, err
		}
	}
	d, r := newDraft(p, o), Report{}
	var tables []*catalog.Table
	var err error
	if len(o.Inputs) == 0 {
		tables, err = d.readWarehouse(ctx, driverFor(p.Target.Engine), p, o.Schemas)
		r.Skipped, r.Unread = d.skipped, d.unread
	} else if len(in.scripts) > 0 {
		tables, r.Skipped, err = parse(in, o)
	}
	if err != nil {
		return r, err
	}
	samples := sampler{draft: d, in: in, encoding: o.Encoding}
	if o.Split && in.hasFilesFor(tables) {
		// The scripts beside the files of a new project only declare their keys.
		samples.declared, tables = tables, nil
	}
	files, err := d.declaredFiles(ctx, p, o, tables)
	if err != nil {
		return r, err
	}
	samples.needsTables = len(tables) == 0 && len(d.modelled) == 0 && o.Out != Stdout
	drafts, err := samples.files(ctx)
	if files = append(files, drafts...); err != nil {
		return r, err
	}
	for _, t := range where(d.tables, func(t *table) bool { return t.isModelled }) {
		r.Modelled = append(r.Modelled, t.Name)
	}
	return r, r.write(p, o, files, d.target.Schema)
}

// Open loads the project, whose model may be empty. For scripts and samples, the folder need hold none yet.
func Open(o Options) (*spec.Project, error) {
	if _, err := os.Stat(filepath.Join(o.Dir, spec.ProjectFile)); errors.Is(err, fs.ErrNotExist) && len(o.Inputs) > 0 && o.Target == "" {
		return &spec.Project{Dir: o.Dir, Target: spec.Target{Engine: spec.DuckDB, StateSchema: catalog.StateSchema}}, nil
	}
	p, problems, err := sqlparse.Load(o.Dir, o.Target)
	// A model that lacks the tables or sources to be imported is no obstacle, but settings at fault are, and files that cannot be read.
	problems = slices.DeleteFunc(problems, func(problem spec.Diagnostic) bool {
		return problem.File != spec.ProjectFile && problem.Code != spec.CodeSyntax || problem.Code == spec.CodeMissingKey && strings.Contains(problem.Message, "no dimensions")
	})
	if len(problems) > 0 {
		return nil, problems
	}
	return p, err
}

func isNew(p *spec.Project) bool { return p.Target.Name == "" }

func parse(in *inputs, o Options) ([]*catalog.Table, []catalog.Skipped, error) {
	scripts, err := in.readScripts(o.Encoding)
	if err != nil {
		return nil, nil, err
	}
	tables, skipped, err := catalog.Parse(scripts)
	if len(o.Schemas) > 0 {
		tables = where(tables, func(t *catalog.Table) bool {
			return t.Schema == catalog.StateSchema || slices.ContainsFunc(o.Schemas, func(s string) bool { return strings.EqualFold(s, t.Schema) })
		})
	}
	if tables = where(tables, func(t *catalog.Table) bool { return len(t.Columns) > 0 }); err == nil && len(tables) == 0 && len(in.samples) == 0 {
		err = fmt.Errorf("found no table to import in %s", strings.Join(o.Inputs, ", "))
	}
	if err != nil {
		return nil, skipped, fault.Mark(err)
	}
	return tables, skipped, nil
}

// commonestSchema counts a star's tables above any others.
func commonestSchema(tables []*catalog.Table) (best string) {
	weights := map[string]int{}
	for _, t := range where(tables, func(t *catalog.Table) bool { return t.Schema != catalog.StateSchema }) {
		schema := folded(t.Schema, "")
		if weights[schema]++; dimensionName.MatchString(naming.Table(t.Name)) || factName.MatchString(naming.Table(t.Name)) {
			weights[schema] += len(tables)
		}
		if weights[schema] > weights[best] {
			best = schema
		}
	}
	return best
}

// newDraft notes what the project declares outside the files that may be replaced.
func newDraft(p *spec.Project, o Options) *draft {
	d := &draft{
		target: p.Target, recorded: map[string]ddl.Table{}, hasGlossary: len(p.Glossary) > 0,
		modelled: nameSet{}, sourceNames: nameSet{}, entityNames: nameSet{}, domainNames: nameSet{},
	}
	if folder, err := ddl.OpenFolder(p.Dir, p.Target.Engine); err == nil {
		for _, t := range folder.Tables {
			d.recorded[strings.ToLower(t.Name)] = t
		}
	}
	if !o.JoinsModel() {
		return d
	}
	keep := func(set nameSet, name string, pos spec.Pos, ownFile string) {
		if !o.Force || !strings.EqualFold(filepath.Clean(pos.File), filepath.Join(o.Out, ownFile+".yaml")) {
			set[strings.ToLower(name)] = true
		}
	}
	for _, t := range p.Dimensions {
		if keep(d.modelled, t.Name, t.Pos, t.Name); t.Source != nil {
			d.recorded[strings.ToLower(t.Name)] = ddl.Dimension(t)
		}
	}
	for _, t := range where(p.Facts, (*spec.Fact).InStar) {
		keep(d.modelled, t.Name, t.Pos, t.Name)
	}
	for _, e := range p.Entities {
		if keep(d.entityNames, spec.SnakeCase(e.Name), e.Pos, "entities"); e.IsTable {
			keep(d.modelled, e.Physical, e.Pos, "entities")
		}
	}
	for _, s := range p.Sources {
		// A source lies in the file of the table that it was drafted for, or in its own.
		file := strings.TrimSuffix(filepath.Base(s.Pos.File), ".yaml")
		if s.Name != stem(file) && s.Name != words(file)+"_rows" && file != "entities" {
			file = s.Name
		}
		keep(d.sourceNames, s.Name, s.Pos, file)
	}
	for _, domain := range p.Domains {
		d.domainNames[strings.ToLower(domain.Name)] = !o.Force
	}
	return d
}

// JoinsModel reports whether the files become part of the project's model.
func (o Options) JoinsModel() bool {
	return strings.HasPrefix(filepath.ToSlash(filepath.Clean(o.Out))+"/", "model/")
}

// withEngine lets the draft try checks on the embedded engine.
func (d *draft) withEngine(ctx context.Context, do func() []file) (_ []file, err error) {
	db, err := duckdb.InMemory()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	if err := conn.Exec(ctx, "SET enable_external_access = false"); err != nil {
		return nil, err
	}
	d.binds = func(condition string, columns []*column) bool {
		duck, values := dialect.DuckDB{}, []string{"1"}
		for _, c := range columns {
			values = append(values, dialect.Literal(duck, nil, c.Type)+" AS "+duck.Quote(c.Name))
		}
		condition, err := sqltext.Fragment(condition)
		if err != nil {
			return false
		}
		result, err := conn.Query(ctx, "DESCRIBE SELECT ("+condition+") FROM (SELECT "+strings.Join(values, ", ")+")")
		return err == nil && result.Rows[0].Text(1) == "BOOLEAN"
	}
	return do(), ctx.Err()
}
