// Package site is `docs`: it writes a model as pages that work from a folder, offline.
package site

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"html/template"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"starloom/internal/display"
	"starloom/internal/publish/design"
	"starloom/internal/publish/diagram"
	"starloom/spec"
)

//go:embed templates assets
var embedded embed.FS

// page is one file, and what its template sees.
type page struct {
	File, Title string
	template    string
	Catalog     *design.Catalog
	// Health is nil without a target.
	Health *Health
	Object *design.Object
	Area   *design.Area
}

// Write makes the site in dir, and counts its pages.
func Write(ctx context.Context, dir string, c *design.Catalog, health *Health, replace bool) (int, error) {
	l := newLinks(c)
	templates, err := template.New("").Funcs(functions(l)).ParseFS(embedded, "templates/*.html")
	if err != nil {
		return 0, err
	}
	pages := listPages(c, health, l)
	contents := make([]bytes.Buffer, len(pages))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, p := range pages {
		p.Catalog, p.Health = c, health
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return templates.ExecuteTemplate(&contents[i], p.template, p)
		})
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	files := map[string][]byte{"diagram.css": []byte(diagram.Style)}
	for i, p := range pages {
		files[p.File] = contents[i].Bytes()
	}
	assets, _ := embedded.ReadDir("assets")
	for _, asset := range assets {
		files[asset.Name()], _ = embedded.ReadFile("assets/" + asset.Name())
	}
	if files["search-index.js"], err = searchIndex(c, l); err != nil {
		return 0, err
	}
	return len(pages), save(dir, files, replace)
}

func listPages(c *design.Catalog, health *Health, l links) (pages []page) {
	for _, section := range sections(health) {
		pages = append(pages, page{File: section.Name, Title: section.Value, template: section.Name})
	}
	for _, area := range c.Areas {
		pages = append(pages, page{File: l.Area(area), Title: area.Name, template: "area.html", Area: area})
	}
	for _, o := range slices.Concat(c.Objects, c.Sources) {
		pages = append(pages, page{File: l.Object(o), Title: o.Label(), template: "object.html", Object: o})
	}
	return pages
}

// sections lists the menu's files and titles.
func sections(health *Health) []spec.Pair {
	menu := []spec.Pair{
		{Name: "index.html", Value: "Overview"}, {Name: "diagrams.html", Value: "Diagrams"}, {Name: "dictionary.html", Value: "Dictionary"},
		{Name: "matrix.html", Value: "Bus matrix"}, {Name: "loads.html", Value: "Loads"},
	}
	if health != nil {
		menu = append(menu, spec.Pair{Name: "health.html", Value: "Late data"})
	}
	return menu
}

// figure is a drawn diagram.
type figure struct {
	Level design.Level
	SVG   template.HTML
	Note  string
}

func functions(l links) template.FuncMap {
	draw := func(title string, g *diagram.Graph) (*figure, error) {
		if g.IsEmpty() {
			return nil, nil
		}
		svg, err := g.SVG(title, l)
		return &figure{SVG: template.HTML(svg), Note: g.Note}, err
	}
	atEachLevel := func(subject string, graph func(design.Level) *diagram.Graph) (figures []*figure, err error) {
		for _, level := range design.Levels() {
			f, err := draw(fmt.Sprintf("The %s model of %s", level, subject), graph(level))
			if err != nil {
				return nil, err
			}
			if f != nil {
				f.Level, figures = level, append(figures, f)
			}
		}
		return figures, nil
	}
	return template.FuncMap{
		"levels": func(subject string, objects []*design.Object) ([]*figure, error) {
			return atEachLevel(subject, func(level design.Level) *diagram.Graph { return diagram.ER(design.ViewOf(objects, level)) })
		},
		"neighbourhood": func(o *design.Object) ([]*figure, error) {
			return atEachLevel(o.Label(), func(level design.Level) *diagram.Graph { return diagram.Neighbourhood(o, level) })
		},
		"lineage": func(o *design.Object) (*figure, error) { return draw("The lineage of "+o.Label(), diagram.Lineage(o)) },
		"loads":   func(c *design.Catalog) (*figure, error) { return draw("The loads of "+c.Name, diagram.Loads(c)) },
		"legend": func(cardinality spec.Cardinality, isDashed bool) template.HTML {
			return template.HTML(diagram.Legend(cardinality, isDashed))
		},
		"objectLink": l.Object, "columnLink": l.Column, "areaLink": l.Area, "anchor": anchor, "inDictionary": inDictionary,
		"sections": sections, "busMatrix": busMatrix, "count": display.Count[int], "join": strings.Join,
		"inWords": func(cardinality spec.Cardinality) string { return strings.ReplaceAll(string(cardinality), "_", " ") },
	}
}
