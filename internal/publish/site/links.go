package site

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"starloom/internal/publish/design"
)

// links names the pages. All are in one folder, and differ by more than letter case.
type links struct {
	objects map[*design.Object]string
	areas   map[*design.Area]string
}

var notInFileName = regexp.MustCompile(`[^a-z0-9_]+`)

func newLinks(c *design.Catalog) links {
	l, taken := links{map[*design.Object]string{}, map[*design.Area]string{}}, map[string]bool{}
	page := func(kind, name string) string {
		stem := kind + "-" + cmp.Or(strings.Trim(notInFileName.ReplaceAllString(strings.ToLower(name), "-"), "-"), "1")
		stem = stem[:min(len(stem), 140)]
		file := stem + ".html"
		for i := 2; taken[file]; i++ {
			file = fmt.Sprintf("%s-%d.html", stem, i)
		}
		taken[file] = true
		return file
	}
	for _, o := range slices.Concat(c.Objects, c.Sources) {
		if o.Kind == design.Entity || o.Kind == design.Source {
			l.objects[o] = page(string(o.Kind), o.Name)
		} else {
			l.objects[o] = page("table", o.Name)
		}
	}
	for _, area := range c.Areas {
		l.areas[area] = page("area", area.Name)
	}
	return l
}

func (l links) Object(o *design.Object) string { return l.objects[o] }

func (l links) Area(area *design.Area) string { return l.areas[area] }

func (l links) Column(c *design.Column) string {
	return l.objects[c.Owner] + "#" + anchor("column", c.Name)
}

var notInAnchor = regexp.MustCompile(`[^A-Za-z0-9_]`)

// anchor needs no escaping in an address, and differs for every name.
func anchor(kind, name string) string {
	return kind + "-" + notInAnchor.ReplaceAllStringFunc(name, func(letter string) string { return fmt.Sprintf("-%x", letter) })
}

func inDictionary(kind, name string) string { return "dictionary.html#" + anchor(kind, name) }
