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
	"starloom/internal/reverse/sample"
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

// sheetName is empty unless the sheet's name can be a source's.
func sheetName(sheet string) string {
	if name := words(sheet); name == usable(sheet) {
		return name
	}
	return ""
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
	var leftOut []error
	for len(in.samples) > 0 {
		source := in.samples[0]
		if in.samples = in.samples[1:]; source.Format != spec.XLSX {
			source.Encoding = encoding
		}
		profile, err := sample.Read(ctx, in.project, source, needsTables)
		switch several, hasSheets := errors.AsType[workbook.SeveralSheets](err); {
		case hasSheets:
			for _, sheet := range several.Names() {
				in.samples = append(in.samples, &spec.Source{Path: source.Path, Format: source.Format, Sheet: sheet})
			}
		case errors.Is(err, sample.ErrSeveralKinds) && in.splits && !spec.IsGlob(source.Path) && source.Sheet == "":
			if err := in.addEntries(source.Path); err != nil {
				return nil, err
			}
		case source.Sheet != "" && fault.Is(err):
			// Beside its tables, a workbook often has a cover or a summary.
			leftOut = append(leftOut, fmt.Errorf("left out sheet %q: %w", source.Sheet, err))
		case err != nil:
			return nil, err
		default:
			all = append(all, newSampled(d.sourceNames.claim(cmp.Or(sheetName(source.Sheet), sourceName(source.Path))), source, profile))
		}
	}
	for _, err := range leftOut {
		if len(all) == 0 {
			return nil, errors.Join(leftOut...)
		}
		all[0].notes = append(all[0].notes, strings.ReplaceAll(err.Error(), "\n", "; "))
	}
	for _, s := range all {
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
	s.settings = block().text("path", source.Path).text("format", string(source.Format)).text("sheet", source.Sheet).text("encoding", source.Encoding).list("null_values", profile.NullValues).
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
