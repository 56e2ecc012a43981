package main

import (
	_ "embed"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v4"

	"starloom/internal/dialect"
	"starloom/internal/display"
)

//go:embed wide.tmpl
var wideTemplate string

// wideCase is one entry of wide.tmpl, which explains the fields.
type wideCase struct {
	Name, Model, Count, Wrote, Expect string
	Command                           []string
	First, Next                       map[string]string
	S3, Loaded                        bool
}

func wideCases(w workload) (cases []wideCase, err error) {
	oneLine := func(query string) string { return strings.Join(strings.Fields(query), " ") }
	t, err := template.New("").Funcs(template.FuncMap{
		"per":    func(share int) int { return (w.rows + share - 1) / share },
		"list":   func(items ...string) []string { return items },
		"orders": func(day int) string { return oneLine(w.orders(today+day, w.rows, true)) },
		"tables": func(count int) string { return fmt.Sprintf("%q", manyTables(count)) },
		"star":   func(pairs ...string) string { return fmt.Sprintf("%q", strings.NewReplacer(pairs...).Replace(model)) },
	}).Parse(wideTemplate)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = t.Execute(&text, struct {
		N                              int
		Known, Changed, Late, Products string
	}{w.rows, oneLine(w.knownCustomers()), oneLine(w.changedCustomers()), oneLine(w.lateCustomers()), oneLine(w.catalogue(0, 1))})
	if err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(strings.NewReader(text.String()))
	decoder.KnownFields(true)
	err = decoder.Decode(&cases)
	return cases, err
}

// wide times other inputs, patterns and commands at two sizes.
func (b *bench) wide() {
	small, large := newWorkload(b.rows/100), newWorkload(b.rows/10)
	var smallCases, largeCases []wideCase
	b.do(func() (err error) { smallCases, err = wideCases(small); return err })
	b.do(func() (err error) { largeCases, err = wideCases(large); return err })
	title := fmt.Sprintf("Part wide: seconds for %s and for %s", display.Number(small.rows), display.Count(large.rows, "row"))
	columns := display.Columns(1, "Case", "Small", "Large", "Growth", "Next, small", "Next, large", "Peak MB")
	for i, c := range smallCases {
		if b.err != nil || !slices.Contains(b.only, "wide") && !b.only.has("wide:"+c.Name) {
			continue
		}
		log.Println(" ", c.Name)
		stop := func() float64 { return 0 }
		if c.S3 {
			b.install()
			stop = b.folder("wide", "server").serveS3()
		}
		first, next := b.measureCase(c, "small")
		largeFirst, largeNext := b.measureCase(largeCases[i], "large")
		stop()
		nextCells := []string{"", ""}
		if next != nil {
			nextCells = []string{twoDecimals(next.median()), twoDecimals(largeNext.median())}
		}
		b.add(title, columns, c.Name, twoDecimals(first.median()), twoDecimals(largeFirst.median()),
			fmt.Sprintf("%.1fx", largeFirst.median()/first.median()), nextCells[0], nextCells[1], append(largeFirst, largeNext...).peakText())
	}
}

func (b *bench) measureCase(c wideCase, size string) (first, next samples) {
	p := b.newProject("wide", c.Name, size)
	defer p.discard()
	p.write("model/model.yaml", strings.ReplaceAll(c.Model, "BUCKET", size))
	if c.S3 {
		p.target(fmt.Sprintf("engine: duckdb, path: .starloom/warehouse.duckdb, s3: {endpoint: %q}", b.s3Endpoint()))
	}
	if c.Command == nil {
		c.Command = []string{"apply"}
	}
	deliver := func(files map[string]string, isFirst bool) {
		if p.deliverAll(files); c.S3 {
			p.upload(size, isFirst)
		}
	}
	if deliver(c.First, true); c.Loaded {
		p.starloom("apply")
	}
	first = p.repeat(b.slowRepeats, c.Command...)
	if c.Next != nil {
		deliver(c.Next, false)
		next = p.repeat(b.slowRepeats, c.Command...)
		p.starloom("check")
	}
	if c.Wrote != "" {
		p.expectEqual(c.Wrote, p.sql(c.Wrote).answer, c.Expect)
	} else {
		p.expect(c.Count, c.Expect)
	}
	return first, next
}

// deliverAll writes the rows of each query to its file. A name with * gives a file for each value of the column `piece`.
func (p *project) deliverAll(files map[string]string) {
	var script strings.Builder
	script.WriteString("SELECT 1;")
	for name, query := range files {
		path, options := p.pathFor("landing/"+name), ""
		if strings.Contains(name, "*") {
			path, options = filepath.Dir(path), " (PARTITION_BY piece, APPEND, FORMAT "+filepath.Ext(name)[1:]+")"
		}
		fmt.Fprintf(&script, "COPY (%s) TO %s%s;", query, dialect.DuckDB{}.Text(path), options)
	}
	p.sql(script.String())
}
