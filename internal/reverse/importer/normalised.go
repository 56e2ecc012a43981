package importer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/internal/reverse/catalog"
	"starloom/internal/reverse/naming"
	"starloom/internal/reverse/star"
	"starloom/spec"
)

// locator gives the settings by which the source of some name finds the rows of a declared table, and a note if they are a guess.
type locator func(name string, t *catalog.Table) (settings mapping, note string)

// inLanding is for a script, which does not say where the rows are.
func inLanding(name string, _ *catalog.Table) (mapping, string) {
	return block().text("path", "landing/"+name), "guessed: set the path, or a table or query, to where the rows come from"
}

// inWarehouse reads the target's own tables where they are.
func inWarehouse(_ string, t *catalog.Table) (mapping, string) {
	parts := []string{t.Schema, t.Name}
	for i, part := range parts {
		if !isValidName(part) {
			parts[i] = dialect.DuckDB{}.Quote(part)
		}
	}
	return block().text("table", strings.Join(parts, ".")), ""
}

// declaredSources makes a source of each table, with its declared keys. It does not change the tables.
func declaredSources(tables []*catalog.Table, names nameSet, locate locator) (sources []*source) {
	declared := map[*catalog.Table]*source{}
	for _, t := range tables {
		name := usable(t.Name)
		if names.has(name) {
			name = usable(t.Schema + "_" + t.Name)
		}
		name = names.claim(name)
		settings, note := locate(name, t)
		s := newSource(name, settings.text("description", t.Comment))
		if note != "" {
			s.Notes = append(s.Notes, note)
		}
		for _, c := range t.Columns {
			if c.Fit == catalog.AsText && !settings.has("path") {
				s.Notes = append(s.Notes, "left out "+c.Name+", as a model has no type like "+c.Declared)
				continue
			}
			column := &star.Column{Type: c.Type, IsRequired: c.NotNull, Description: c.Comment, Tags: tags(c.Tags)}
			s.Columns, s.headers[column] = append(s.Columns, column), c.Name
		}
		s.nameColumns("", "")
		s.LeaveOutSecrets()
		if len(s.Columns) > 0 {
			sources, declared[t] = append(sources, s), s
		}
	}
	declareKeys(tables, declared, nil)
	return sources
}

// declareKeys gives the sources the keys and foreign keys of the tables that they stand for, and guesses the keys that are missing.
func declareKeys(tables []*catalog.Table, sources map[*catalog.Table]*source, rows star.Rows) {
	tables = where(tables, func(t *catalog.Table) bool { return sources[t] != nil })
	for _, t := range tables {
		s := sources[t]
		for _, k := range slices.Concat(t.Declares(catalog.PrimaryKey), t.Declares(catalog.Unique)) {
			key := s.withHeaders(k.Columns)
			if key != nil && (k.Kind == catalog.PrimaryKey || !slices.ContainsFunc(key, func(c *star.Column) bool { return !c.IsRequired })) {
				s.Key, s.Version, s.IsRankedByFile = key, nil, false
				break
			}
		}
		s.FindKey(rows)
	}
	for _, t := range tables {
		for _, k := range t.Declares(catalog.ForeignKey) {
			namesakes := where(tables, func(other *catalog.Table) bool { return strings.EqualFold(other.Name, k.Parent) })
			sources[t].declareReference(k, sources[catalog.Find(namesakes, cmp.Or(k.ParentSchema, t.Schema))])
		}
	}
}

func (s *source) declareReference(k catalog.Constraint, parent *source) {
	columns := s.withHeaders(k.Columns)
	if columns == nil {
		return
	}
	stays := func(why string) {
		s.Notes = append(s.Notes, strings.Join(star.Names(columns), ", ")+" stays an ordinary column, as "+why)
	}
	if parent == nil {
		stays(k.Parent + " is not among the tables")
		return
	}
	theirs := parent.Key
	if len(k.ParentColumns) > 0 {
		theirs = parent.withHeaders(k.ParentColumns)
	}
	r := &star.Reference{Parent: parent.Table}
	for _, part := range parent.Key {
		if at := slices.Index(theirs, part); at >= 0 && at < len(columns) {
			r.Columns = append(r.Columns, columns[at])
		}
	}
	if len(r.Columns) != len(columns) {
		stays("it does not refer to the key of " + parent.Name)
		return
	}
	s.References = append(s.References, r)
}

// withHeaders gives nil if any of the columns is missing.
func (s *source) withHeaders(headers []string) (columns []*star.Column) {
	for _, header := range headers {
		columns = append(columns, cmp.Or(
			first(s.Columns, func(c *star.Column) bool { return s.headers[c] == header }),
			first(s.Columns, func(c *star.Column) bool { return naming.Letters(s.headers[c]) == naming.Letters(header) })))
	}
	if slices.Contains(columns, nil) {
		return nil
	}
	return columns
}

// declaredFiles describes tables as they are or, if they are normalised and the model is empty, drafts a star that is loaded from them.
func (d *draft) declaredFiles(ctx context.Context, p *spec.Project, o Options, tables []*catalog.Table) ([]file, error) {
	locate := inLanding
	if len(o.Inputs) == 0 {
		locate = inWarehouse
	}
	// The sources are made first, as describing the tables renames their columns.
	var sources []*source
	sourceNames := maps.Clone(d.sourceNames)
	if !o.AsEntities && len(d.modelled) == 0 {
		sources = declaredSources(tables, sourceNames, locate)
	}
	ownSchema := d.target.Schema
	if isNew(p) {
		d.target.Schema = commonestSchema(tables)
	}
	files, err := d.withEngine(ctx, func() []file { return d.model(tables) })
	if err != nil || !d.isNormalised() {
		return files, err
	}
	model := star.Design(tablesOf(sources), nil)
	if !model.IsStar() {
		return files, nil
	}
	d.target.Schema, d.sourceNames = ownSchema, sourceNames
	return d.starFiles(sources, model), nil
}

// isNormalised reports whether the tables that have been classified are mostly no part of a star, nor of any model.
func (d *draft) isNormalised() bool {
	isOfAWarehouse := func(t *table) bool {
		name := naming.Table(t.Name)
		return t.isOwn || t.isExternal || t.isVersions || t.recorded.Name != "" || dimensionName.MatchString(name) || factName.MatchString(name)
	}
	return 2*len(d.of(entity)) > len(d.tables) && !slices.ContainsFunc(d.tables, isOfAWarehouse)
}
