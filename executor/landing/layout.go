package landing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"starloom/internal/fault"
	"starloom/planner/reader"
	"starloom/spec"
)

// Layout is a group of files that one call to a reader can read.
type Layout struct {
	Files     []*File
	Fields    []Field
	Delimiter string
	Gzipped   bool
	// Positions gives the field of each declared column that the files hold.
	Positions map[string]int
	bundle    string
}

// ForReader describes the layout for the SQL that reads it. Its files must have their numbers by now.
func (l *Layout) ForReader() reader.Layout {
	return reader.Layout{Fields: l.Fields, Positions: l.Positions, Files: ForReader(l.Files), Delimiter: l.Delimiter, Gzipped: l.Gzipped, Bundle: l.bundle}
}

// ForReader describes files for the SQL that reads them.
func ForReader(files []*File) []reader.File {
	described := make([]reader.File, len(files))
	for i, file := range files {
		described[i] = file.ForReader()
	}
	return described
}

// ForReader describes the file for the SQL that reads it.
func (f *File) ForReader() reader.File {
	described := reader.File{Readable: f.Readable, Path: f.Path, Delivery: f.Delivery, Values: f.Values, Flattened: f.flattened}
	if f.Object != nil {
		described.Bucket, described.Key = f.Object.Bucket, f.Object.Key
	}
	return described
}

// Inspector is the engine's part in working out layouts.
type Inspector struct {
	// Fields describes Parquet or JSON files, in order. It also flattens JSON.
	Fields  func(files []*File) ([][]Field, error)
	CanRead func(stored string, declared *spec.SourceColumn) bool
}

// Layouts checks every due file against the source's columns, and groups the
// files. It reports all faults at once. A file with no content is in no layout.
func (b *Batch) Layouts(inspector Inspector) ([]*Layout, error) {
	files, fields, err := b.readFields(inspector)
	if err != nil {
		return nil, err
	}
	var layouts []*Layout
	byShape, faults, extra := map[string]*Layout{}, map[string][]string{}, map[string]bool{}
	for i, file := range files {
		if file.hasNoRows {
			continue
		}
		contract := Match(b.source, fields[i], file.Values, inspector.CanRead)
		for _, problem := range contract.Problems {
			faults[problem] = append(faults[problem], b.place(file))
		}
		for _, name := range contract.Extra {
			extra[name] = true
		}
		shape := fmt.Sprintf("%q %q %t", fields[i], file.header.delimiter, file.Gzipped)
		if byShape[shape] == nil {
			byShape[shape] = &Layout{Fields: fields[i], Delimiter: string(file.header.delimiter), Gzipped: file.Gzipped, Positions: contract.Fields}
			layouts = append(layouts, byShape[shape])
		}
		byShape[shape].Files = append(byShape[shape].Files, file)
	}
	if len(faults) == 0 {
		b.Ignored = slices.Sorted(maps.Keys(extra))
		for _, layout := range layouts {
			if b.source.Format == spec.JSONL {
				err = cmp.Or(err, b.bundle(layout))
			}
		}
		return layouts, err
	}
	var lines []string
	for problem, places := range faults {
		lines = append(lines, SomeOf(places)+": "+problem)
	}
	slices.Sort(lines)
	return layouts, fault.Mark(errors.New(strings.Join(lines, "\n")))
}

func (b *Batch) place(f *File) string {
	if b.source.Format.HasHeader() {
		return f.placeOfLine(1)
	}
	return f.Shown
}

func (b *Batch) readFields(inspector Inspector) (files []*File, fields [][]Field, err error) {
	for _, file := range b.Due {
		hasContent := true
		if b.source.Format.HasHeader() {
			if hasContent, err = b.prepareText(file); err != nil {
				return nil, nil, err
			}
		}
		if hasContent {
			files = append(files, file)
		}
	}
	if !b.source.Format.HasHeader() && len(files) > 0 {
		fields, err = inspector.Fields(files)
		return files, fields, err
	}
	for _, file := range files {
		fields = append(fields, fieldsOf(file.header.names))
	}
	return files, fields, nil
}

func (b *Batch) prepareText(f *File) (hasContent bool, err error) {
	if b.source.Format == spec.XLSX {
		return b.prepareSheet(f)
	}
	text, isPlain, err := b.Beginning(f)
	const surelyWhole = 4 << 10
	if err != nil || len(bytes.TrimSpace(text)) == 0 && len(text) < surelyWhole {
		return false, err
	}
	return true, b.prepareCSV(f, text, isPlain)
}
