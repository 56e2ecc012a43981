package importer

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"starloom/internal/reverse/sample"
	"starloom/spec"
)

var notInSourceName = regexp.MustCompile(`(?i)(\.(csv|tsv|psv|txt|jsonl?|ndjson|parquet|parq|pq|gz))+$|^[^\pL]+|[^\pL]{3,}$|.*=.*|\*`)

// sourceName is the last part of a path that says something: orders, for orders/2026-03-01.csv.
func sourceName(place string) (name string) {
	for ; name == "" && place != "." && place != "/"; place = path.Dir(place) {
		name = words(notInSourceName.ReplaceAllString(notInSourceName.ReplaceAllString(path.Base(place), ""), ""))
	}
	return usable(cmp.Or(name, "sample"))
}

// sampled is a source with what its files hold.
type sampled struct {
	name     string
	settings mapping
	notes    []string
	columns  []sampledColumn
	key      []sampledColumn
}

type sampledColumn struct {
	name string
	kind spec.Type
}

// sampleFiles drafts sources and, for a project that would otherwise have no table, tables that load them.
func (d *draft) sampleFiles(ctx context.Context, in *inputs, encoding string, needsTables bool) (files []file, _ error) {
	var all []*sampled
	for len(in.samples) > 0 {
		source := in.samples[0]
		source.Encoding, in.samples = encoding, in.samples[1:]
		profile, err := sample.Read(ctx, in.project, source, needsTables)
		if errors.Is(err, sample.ErrSeveralKinds) && in.splits && !spec.IsGlob(source.Path) {
			if err = in.addEntries(source.Path); err == nil {
				continue
			}
		}
		if err != nil {
			return nil, err
		}
		s := newSampled(d.sourceNames.claim(sourceName(source.Path)), source, profile)
		all = append(all, s)
		files = append(files, file{name: s.name, content: block().set("sources", block().set(s.name, s.settings.Node).noted(s.notes).Node), tables: []Drafted{{s.name, "source", s.notes}}})
	}
	d.addStar(all, files)
	return files, nil
}

func newSampled(name string, source *spec.Source, profile sample.Profile) *sampled {
	s, columns, taken := &sampled{name: name, notes: profile.Notes}, block(), nameSet{}
	for _, c := range profile.Columns {
		column, settings := taken.claim(usable(c.Header)), inline().text("type", c.Type.String())
		isAmbiguous := slices.ContainsFunc(profile.Columns, func(other *sample.Column) bool { return other != c && headerName(other.Header) == column })
		if headerName(c.Header) != column || isAmbiguous {
			settings.text("from", c.Header)
		}
		if isAmbiguous && c.Header == column {
			// Only a header that differs from its column's name is matched exactly.
			column = taken.claim(column)
		}
		columns.set(column, settings.text("format", c.Format).flag("optional", c.Optional).short())
		if s.columns = append(s.columns, sampledColumn{column, c.Type}); slices.Contains(profile.Key, c) {
			s.key = append(s.key, sampledColumn{column, c.Type})
		}
	}
	s.settings = block().text("path", source.Path).text("format", string(source.Format)).text("encoding", source.Encoding).list("null_values", profile.NullValues).
		text("decimal_separator", profile.DecimalSeparator).text("thousands_separator", profile.ThousandsSeparator)
	if source.FooterRows != nil {
		s.settings.set("footer_rows", word(strconv.Itoa(*source.FooterRows)))
	}
	s.settings.set("columns", columns.Node)
	return s
}

// headerName is the name that finds a header without `from`.
func headerName(header string) string {
	return strings.Join(strings.Fields(strings.ToLower(header)), "_")
}
