package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starloom/executor/workbook"
	"starloom/internal/fault"
	"starloom/internal/reverse/catalog"
	"starloom/internal/reverse/naming"
	"starloom/internal/reverse/sample"
	"starloom/internal/reverse/star"
	"starloom/spec"
)

var notInSourceName = regexp.MustCompile(`(?i)(\.(csv|tsv|psv|txt|jsonl?|ndjson|parquet|parq|pq|xls[xmb]?|gz))+$|^[^\pL]+|[^\pL]{3,}$|.*=.*|\*`)

// sourceName is the last part of a path that says something: orders, for orders/2026-03-01.csv.
func sourceName(place string) (name string) {
	for ; name == "" && place != "." && place != "/"; place = path.Dir(place) {
		name = words(notInSourceName.ReplaceAllString(notInSourceName.ReplaceAllString(path.Base(place), ""), ""))
	}
	return usable(cmp.Or(name, "sample"))
}

// sheetName is empty unless the sheet's name can be a source's, and is not the one that a new sheet gets.
func sheetName(sheet string) string {
	if name := words(sheet); name == usable(sheet) && strings.TrimRight(name, "_0123456789") != "sheet" {
		return name
	}
	return ""
}

// sampler turns the files that were named into sources.
type sampler struct {
	*draft
	in       *inputs
	store    *sample.Store
	encoding string
	// needsTables is set for a project that would otherwise have none.
	needsTables bool
	// declared has the tables of the scripts that came with the files, and described the sources that they speak of.
	declared  []*catalog.Table
	described map[*catalog.Table]*source
	sources   []*source
	leftOut   []error
}

// files drafts the sources and, if they are needed, the tables that load them.
func (s *sampler) files(ctx context.Context) (files []file, err error) {
	if len(s.in.samples) == 0 {
		return nil, nil
	}
	if s.store, err = sample.Open(ctx); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.store.Close()) }()
	for s.described = map[*catalog.Table]*source{}; len(s.in.samples) > 0; {
		next := s.in.samples[0]
		if s.in.samples = s.in.samples[1:]; next.Format != spec.XLSX {
			next.Encoding = s.encoding
		}
		if err := s.read(next); err != nil {
			return nil, err
		}
	}
	if len(s.sources) == 0 {
		return nil, errors.Join(s.leftOut...)
	}
	for _, err := range s.leftOut {
		s.sources[0].Notes = append(s.sources[0].Notes, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	if !s.needsTables {
		for _, source := range s.sources {
			files = append(files, source.file(true))
		}
		return files, nil
	}
	declareKeys(s.declared, s.described, s.store)
	for _, t := range where(s.declared, func(t *catalog.Table) bool { return s.described[t] == nil }) {
		s.sources[0].Notes = append(s.sources[0].Notes, "left out the script's table "+t.Name+", as no file is named after it")
	}
	return s.starFiles(s.sources, star.Design(tablesOf(s.sources), s.store)), nil
}

// read adds the sources of some files, or queues their parts if they are several tables.
func (s *sampler) read(files *spec.Source) error {
	parts := s.in.partsOf(files)
	profile, err := s.store.Read(s.in.project, sample.Request{Source: files, Keeps: s.needsTables, IsStrict: parts.haveOtherNames})
	switch several, hasSheets := errors.AsType[workbook.SeveralSheets](err); {
	case len(parts.paths) > 0 && errors.Is(err, sample.ErrSeveralKinds) || parts.haveOtherNames && (hasSheets || fault.Is(err)):
		return s.in.addParts(files, parts)
	case hasSheets:
		for _, sheet := range several.Names() {
			s.in.samples = append(s.in.samples, &spec.Source{Path: files.Path, Format: files.Format, Sheet: sheet})
		}
	case files.Sheet != "" && fault.Is(err):
		// Beside its tables, a workbook often has a cover or a summary.
		s.leftOut = append(s.leftOut, fmt.Errorf("left out sheet %q: %w", files.Sheet, err))
	case err != nil:
		return err
	case files.Sheet != "" && profile.Rows == 0 && len(profile.Columns) == 1 && s.needsTables:
		s.leftOut = append(s.leftOut, fault.Errorf("left out sheet %q, which has only one cell", files.Sheet))
	default:
		return s.addTable(files, profile)
	}
	return nil
}

func (s *sampler) addTable(files *spec.Source, profile sample.Profile) error {
	name := cmp.Or(sheetName(files.Sheet), sourceName(files.Path))
	own := sampledSource(name, files, profile)
	// Whether a list is secret is known only once it is clear that it stays text.
	asText := where(own.Columns, func(c *star.Column) bool { return slices.Contains(profile.Lists, own.headers[c]) })
	own.Columns = where(own.Columns, func(c *star.Column) bool { return !slices.Contains(asText, c) })
	own.LeaveOutSecrets()
	t := first(s.declared, func(t *catalog.Table) bool {
		return naming.Letters(t.Name) == naming.Letters(name) && s.described[t] == nil
	})
	if t != nil && len(profile.Lists) == 0 {
		s.described[t] = own
	} else if s.needsTables || len(profile.Lists) > 0 {
		own.FindKey(s.store)
	}
	var sources []*source
	for _, list := range profile.Lists {
		elements, err := s.readList(own, files, profile, list)
		if err != nil {
			return err
		} else if elements != nil {
			sources, asText = append(sources, elements), where(asText, func(c *star.Column) bool { return own.headers[c] != list })
		} else if files.Format == spec.Parquet {
			own.Notes = append(own.Notes, fmt.Sprintf("left out the list %q, which has nothing to read that does not look secret", list))
		}
	}
	isWrapper := len(sources) > 0 && own.OnlyWraps()
	own.Columns = append(own.Columns, asText...)
	if own.LeaveOutSecrets(); len(own.Columns) > 0 && !isWrapper {
		sources = slices.Insert(sources, 0, own)
	} else if !isWrapper {
		s.leftOut = append(s.leftOut, fault.Errorf("left out %s, as all of its columns look secret", files.Path))
	}
	for _, source := range sources {
		source.Name = s.sourceNames.claim(source.Name)
	}
	s.sources = append(s.sources, sources...)
	return nil
}

// readList makes a source of a list of objects, whose rows also have the key of the object that holds them. It gives nil for any other list.
func (s *sampler) readList(holder *source, files *spec.Source, profile sample.Profile, list string) (*source, error) {
	if star.IsSecret(list) {
		return nil, nil
	}
	outer, within := holder.Columns, (*star.Table)(nil)
	if holder.OnlyWraps() {
		outer = where(outer, func(c *star.Column) bool { return c.Type.IsTime() })
	} else if len(holder.Key) > 0 {
		outer, within = where(append(slices.Clone(holder.Key), holder.Version), func(c *star.Column) bool { return c != nil }), holder.Table
	}
	request := sample.Request{Source: &spec.Source{Path: files.Path, Format: files.Format, Encoding: files.Encoding, Explode: list}, Keeps: true}
	for _, c := range outer {
		request.Outer = append(request.Outer, first(profile.Columns, func(sampled *sample.Column) bool { return &sampled.Column == c }))
	}
	elements, err := s.store.Read(s.in.project, request)
	if err != nil && !fault.Is(err) {
		return nil, err
	}
	child := sampledSource(listName(holder, list), request.Source, elements)
	if child.LeaveOutSecrets(); len(child.Columns) <= len(outer) {
		for _, c := range profile.Columns {
			// If the elements have nothing but secrets, the list must not stay as text either.
			c.HasSecrets = c.HasSecrets || c.Header == list && len(elements.Columns) > len(outer)
		}
		return nil, nil
	}
	child.Within, child.Notes = within, slices.Insert(child.Notes, 0, fmt.Sprintf("guessed a row for each element of the list %q", list))
	child.FindKey(s.store)
	return child, nil
}

// listName is order_lines for the list `lines` of orders. The list in a mere wrapper has its own name, unless that says nothing.
func listName(holder *source, list string) string {
	name := usable(list[strings.LastIndexByte(list, '.')+1:])
	topic := naming.Singular(holder.Name)
	switch {
	case holder.OnlyWraps() && slices.Contains([]string{"data", "items", "results", "rows", "records", "value", "values"}, name):
		return holder.Name
	case holder.OnlyWraps() || strings.HasPrefix(name, topic):
		return name
	}
	return usable(topic + "_" + name)
}

// sampledSource describes what some files hold.
func sampledSource(name string, files *spec.Source, profile sample.Profile) *source {
	settings := block().text("path", files.Path).text("format", string(files.Format)).text("sheet", files.Sheet).text("explode", files.Explode).
		text("encoding", files.Encoding).list("null_values", profile.NullValues).
		text("decimal_separator", profile.DecimalSeparator).text("thousands_separator", profile.ThousandsSeparator)
	if files.FooterRows != nil {
		settings.set("footer_rows", word(strconv.Itoa(*files.FooterRows)))
	}
	if profile.HasBadRows {
		settings.text("bad_rows", "quarantine")
	}
	s := newSource(name, settings)
	s.Rows, s.Files, s.Notes = profile.Rows, profile.Files, profile.Notes
	for _, c := range profile.Columns {
		s.Columns, s.headers[&c.Column] = append(s.Columns, &c.Column), c.Header
		s.reading[&c.Column] = inline().text("format", c.Format).flag("optional", c.Optional)
	}
	isChange := func(c *sample.Column) bool { return strings.TrimPrefix(c.Header, "payload.") == "source.connector" }
	if files.Explode == "" && slices.ContainsFunc(profile.Columns, isChange) {
		s.Notes = append(s.Notes, "these look like Debezium's events, and are drafted as they stand; to load the rows that they describe, declare those with `envelope: debezium`")
	}
	s.nameColumns(files.Explode, sourceName(files.Path))
	return s
}
