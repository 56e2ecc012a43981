package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"starloom/internal/dialect"
	"starloom/internal/reverse/naming"
	"starloom/internal/reverse/star"
	"starloom/spec"
)

// source is a source of the draft: the table that it holds, and how it is written.
type source struct {
	*star.Table
	// settings say where its rows are, and how to read them.
	settings mapping
	// headers has what the files or the table call each column, and reading any further settings of a column.
	headers map[*star.Column]string
	reading map[*star.Column]mapping
}

func newSource(name string, settings mapping) *source {
	return &source{&star.Table{Name: name}, settings, map[*star.Column]string{}, map[*star.Column]mapping{}}
}

// headerName is the name that finds a header without `from`.
func headerName(header string) string {
	return strings.Join(strings.Fields(strings.ToLower(header)), "_")
}

// nameColumns makes a name of each header. The fields of an exploded list go without its name, and a plain id outside it takes that of its object.
func (s *source) nameColumns(list, holder string) {
	taken := nameSet{}
	for _, c := range s.Columns {
		header := s.headers[c]
		name := usable(strings.TrimPrefix(header, list+"."))
		if list != "" && strings.EqualFold(header, "id") {
			name = usable(naming.Singular(holder) + "_id")
		} else if taken.has(name) {
			name = usable(header)
		}
		if c.Name = taken.claim(name); header == c.Name && s.isAmbiguous(c) {
			// Only a header that differs from its column's name is matched exactly.
			c.Name = taken.claim(c.Name)
		}
	}
}

// isAmbiguous reports whether a column's name would also find another header.
func (s *source) isAmbiguous(c *star.Column) bool {
	for other, header := range s.headers {
		if other != c && headerName(header) == c.Name {
			return true
		}
	}
	return false
}

// file writes the source by itself. Where no table will say what is personal, its columns do.
func (s *source) file(tagsPersonal bool) file {
	columns := block()
	var personal []string
	for _, c := range s.Columns {
		m, isPersonal := inline().text("type", c.Type.String()), tagsPersonal && s.LooksPersonal(c)
		if headerName(s.headers[c]) != c.Name || s.isAmbiguous(c) {
			m.text("from", s.headers[c])
		}
		if more, ok := s.reading[c]; ok {
			m.Content = append(m.Content, more.Content...)
		}
		if isPersonal {
			personal = append(personal, c.Name)
		}
		columns.set(c.Name, m.text("description", c.Description).list("tags", spec.WithPII(c.Tags, isPersonal)).short())
	}
	if len(personal) > 0 {
		s.Notes = append(s.Notes, "guessed to be personal: "+strings.Join(personal, ", "))
	}
	if s.IsJoined {
		s.settings.list("key", star.Names(s.Key)).text("sequence", s.Sequence())
		if s.HasHistory() {
			s.settings.text("effective_at", s.Version.Name)
		}
	}
	s.settings.set("columns", columns.Node)
	return file{s.Name, block().set("sources", block().set(s.Name, s.settings.Node).noted(s.Notes).Node), []Drafted{{s.Name, "source", s.Notes}}}
}

func tablesOf(sources []*source) (tables []*star.Table) {
	for _, s := range sources {
		tables = append(tables, s.Table)
	}
	return tables
}

// starFiles gives each source a file, which also has the table that it feeds.
func (d *draft) starFiles(sources []*source, model star.Model) (files []file) {
	for _, s := range sources {
		f := s.file(false)
		if t := first(model.Tables, func(t *star.Drafted) bool { return t.Source == s.Table }); t != nil {
			k := dimension
			if t.IsFact {
				k = fact
			}
			f.content.set(string(k)+"s", block().set(t.Name, d.starTableYAML(t).Node).noted(t.Notes).Node)
			f.tables = append(f.tables, Drafted{t.Name, string(k), t.Notes})
		}
		files = append(files, f)
	}
	if c := model.Calendar; c != nil {
		years := inline().set("from", word(fmt.Sprint(c.FirstYear, "-01-01"))).set("to", word(fmt.Sprint(c.LastYear, "-12-31")))
		dimensions := block().set(c.Name, block().set("calendar", years.Node).Node).noted(c.Notes)
		files = append(files, file{c.Name, block().set("dimensions", dimensions.Node), []Drafted{{c.Name, "calendar", c.Notes}}})
	}
	return files
}

func (d *draft) starTableYAML(t *star.Drafted) mapping {
	m := block().text("source", t.Source.Name)
	switch {
	case t.IsSnapshot:
		m.text("kind", string(spec.PeriodicSnapshot)).list("grain", t.Key)
	case t.IsFact:
		m.list("grain", t.Key)
	case t.EffectiveAt != "":
		m.list("key", t.Key).set("scd", word("2"))
	default:
		m.list("key", t.Key).set("scd", word("1"))
	}
	m.text("surrogate_key", t.SurrogateKey).text("effective_at", t.EffectiveAt).text("event_time", t.EventTime).
		text("sequence", t.Sequence).list("replace_by", t.ReplaceBy)
	joins, columns, lookups := block(), block(), block()
	for _, j := range t.Joins {
		settings := inline()
		if j.Name != j.Source.Name {
			settings.text("source", j.Source.Name)
		}
		joins.set(j.Name, settings.list("key", j.Key).short())
	}
	for _, a := range t.Columns {
		settings := d.computedYAML(a).text("from", a.From).text("additive", a.Additive).list("tags", spec.WithPII(nil, a.IsPersonal)).text("about", a.About)
		if len(settings.Content) > 0 || !slices.Contains(t.Key, a.Name) {
			columns.set(a.Name, settings.short())
		}
	}
	for _, l := range t.Lookups {
		settings := inline().text("dimension", l.Dimension).list("key", l.Key)
		if l.IsCurrent {
			settings.text("version", "current")
		}
		lookups.set(l.Name, settings.Node)
	}
	return m.set("joins", joins.Node).set("columns", columns.Node).set("lookups", lookups.Node)
}

// computedYAML writes the type and the SQL of a column that no source has, for every engine.
func (d *draft) computedYAML(a *star.Attribute) mapping {
	if a.DayOf == nil && a.DigestOf == nil {
		return inline()
	}
	variants, standard := inline(), computedSQL(a, spec.DuckDB)
	for _, engine := range []string{spec.Snowflake, spec.Spark, spec.Databricks} {
		if sql := computedSQL(a, engine); sql != standard {
			variants.text(engine, sql)
		}
	}
	var sql *yaml.Node
	if sql = text(standard); len(variants.Content) > 0 {
		sql = variants.text("default", standard).Node
	}
	if a.DayOf != nil {
		return inline().text("type", string(spec.Date)).set("sql", sql)
	}
	variants.Style = 0
	return block().text("type", string(spec.String)).set("sql", sql)
}

func computedSQL(a *star.Attribute, engine string) string {
	if a.DayOf != nil {
		function := cmp.Or(map[string]string{spec.Snowflake: "date_from_parts"}[engine], "make_date")
		return function + "(" + strings.Join(star.Names(a.DayOf), ", ") + ")"
	}
	var parts []string
	for _, c := range a.DigestOf {
		// Each value is hashed by itself, so that no text can pass for two values or for NULL.
		parts = append(parts, fmt.Sprintf("coalesce(md5(cast(%s as string)), '-')", dialect.For(engine).Quote(c.Name)))
	}
	return "md5(" + strings.Join(parts, " || ") + ")"
}
