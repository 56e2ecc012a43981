package spec

import (
	"cmp"
	"slices"
	"strings"
)

// Setting is a key of the model as it was written, whatever its file and layout.
// Aliases and variables are filled in, but not values from the environment.
type Setting struct {
	Name, Value string
	Children    []Setting
}

// Child is empty if there is no such key.
func (s Setting) Child(name string) Setting {
	if i := slices.IndexFunc(s.Children, func(c Setting) bool { return c.Name == name }); i >= 0 {
		return s.Children[i]
	}
	return Setting{}
}

// String gives the value on one line.
func (s Setting) String() string {
	if s.Children == nil {
		return s.Value
	}
	return "{" + strings.Join(mapped(s.Children, func(c Setting) string { return strings.TrimSuffix(c.Name+": "+c.String(), ": ") }), ", ") + "}"
}

// outline joins the files' sections. An item of a section that is a list is named by its content.
func outline(documents []*node) (whole Setting) {
	positions := map[string]int{}
	for _, document := range documents {
		for _, section := range document.entries() {
			if _, isKnown := positions[section.name()]; !isKnown {
				positions[section.name()], whole.Children = len(whole.Children), append(whole.Children, Setting{Name: section.name()})
			}
			joined := &whole.Children[positions[section.name()]]
			for _, n := range section.children {
				entry := settingOf(n)
				if section.shape == sequence {
					entry = Setting{Name: entry.String()}
				}
				joined.Children = append(joined.Children, entry)
			}
		}
	}
	whole.Children = slices.DeleteFunc(whole.Children, func(s Setting) bool { return strings.HasPrefix(s.Name, "x-") })
	return whole
}

func settingOf(n *node) Setting {
	s := Setting{Value: strings.TrimSpace(cmp.Or(n.unexpanded, n.text()))}
	if n.key != nil {
		s.Name = n.name()
	}
	if n.shape == sequence {
		s.Value = "[" + strings.Join(mapped(n.children, func(item *node) string { return settingOf(item).String() }), ", ") + "]"
	} else if len(n.children) > 0 {
		s.Children = mapped(n.children, settingOf)
	}
	return s
}
