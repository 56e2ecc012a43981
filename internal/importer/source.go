package importer

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"starloom/internal/sample"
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

// sampleYAML drafts a source and, for a project that would otherwise have no table, a fact that loads it.
func (d *draft) sampleYAML(ctx context.Context, p *spec.Project, source *spec.Source, needsTable bool) (file, error) {
	profile, err := sample.Read(ctx, p, source, needsTable)
	if err != nil {
		return file{}, err
	}
	name, columns, stored, taken := d.sourceNames.claim(sourceName(source.Path)), block(), block(), nameSet{}
	var grain []string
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
		if slices.Contains(profile.Key, c) {
			grain = append(grain, column)
		} else {
			stored.set(column, word(""))
		}
	}
	m := block().text("path", source.Path).text("format", string(source.Format)).text("encoding", source.Encoding).list("null_values", profile.NullValues).
		text("decimal_separator", profile.DecimalSeparator).text("thousands_separator", profile.ThousandsSeparator).set("columns", columns.Node)
	f := file{name: name, content: block().set("sources", block().set(name, m.Node).noted(profile.Notes).Node), tables: []Drafted{{name, "source", profile.Notes}}}
	if grain != nil {
		table := Drafted{d.modelled.claim("fact_" + name), string(fact), []string{"a first table, as the model has none; guessed the grain from the rows: " + strings.Join(grain, ", ")}}
		f.content.set("facts", block().set(table.Name, block().text("source", name).list("grain", grain).set("columns", stored.Node).Node).noted(table.Notes).Node)
		f.tables = append(f.tables, table)
	}
	return f, nil
}

// headerName is the name that finds a header without `from`.
func headerName(header string) string {
	return strings.Join(strings.Fields(strings.ToLower(header)), "_")
}
