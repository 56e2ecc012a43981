package site

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"

	"starloom/internal/publish/design"
)

// hit is something that a search can find.
type hit struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Owner is a column's table.
	Owner string `json:"owner,omitempty"`
	// Also holds other names, types and tags.
	Also        string `json:"also,omitempty"`
	Description string `json:"description,omitempty"`
	Link        string `json:"link"`
}

// searchIndex is a script, since a page that is opened from a file cannot fetch JSON.
func searchIndex(c *design.Catalog, l links) ([]byte, error) {
	hits := []hit{}
	also := func(tags []string, others ...string) string {
		return strings.Join(slices.DeleteFunc(append(others, tags...), func(text string) bool { return text == "" }), " · ")
	}
	objects := slices.Concat(c.Objects, c.Sources)
	for _, o := range objects {
		otherName := o.Title
		if o.Kind == design.Entity {
			otherName = o.Name
		}
		hits = append(hits, hit{o.Label(), o.Summary, "", also(slices.Concat(o.Views, o.Tags), otherName), o.Description, l.Object(o)})
	}
	for _, area := range c.Areas {
		hits = append(hits, hit{area.Name, "subject area", "", "", area.Description, l.Area(area)})
	}
	for _, d := range c.Domains {
		hits = append(hits, hit{d.Name, "domain", "", also(d.Tags, d.Type), d.Description, inDictionary("domain", d.Name)})
	}
	for _, term := range c.Glossary {
		hits = append(hits, hit{term.Name, "glossary", "", term.Value, "", inDictionary("term", term.Name)})
	}
	for _, tag := range c.Tags() {
		hits = append(hits, hit{tag.Name, "tag", "", "", "", inDictionary("tag", tag.Name)})
	}
	for _, grant := range c.Grants {
		hits = append(hits, hit{grant.Role, "role", "", "", "", inDictionary("role", grant.Role)})
	}
	for _, o := range objects {
		for _, column := range o.Columns {
			if !column.Bookkeeping {
				hits = append(hits, hit{column.Name, "column", o.Label(), also(column.Tags, column.Title, column.Type, column.Domain), column.Description, l.Column(column)})
			}
		}
	}
	index, err := json.Marshal(hits, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return slices.Concat([]byte("const searchIndex = "), index, []byte(";\n")), err
}
