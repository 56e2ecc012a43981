package importer

import (
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"starloom/internal/display"
)

// mapping builds YAML in the order in which it is told, leaving out what is empty.
type mapping struct{ *yaml.Node }

func block() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode}} }

func inline() mapping { return mapping{&yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}} }

var variable = regexp.MustCompile(`\$\{[^{}]*\}`)

// text keeps ${…} from being taken for a variable.
func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: variable.ReplaceAllString(strings.ToValidUTF8(value, "\ufffd"), "$$$0")}
	if display.Printable(value) != value {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

// word is a number, a boolean, or nothing.
func word(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func (m mapping) set(key string, value *yaml.Node) mapping {
	if value.Kind == yaml.ScalarNode || len(value.Content) > 0 {
		m.Content = append(m.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	}
	return m
}

func (m mapping) has(key string) bool {
	for i := 0; i < len(m.Content); i += 2 {
		if m.Content[i].Value == key {
			return true
		}
	}
	return false
}

func (m mapping) text(key, value string) mapping {
	if value == "" {
		return m
	}
	return m.set(key, text(value))
}

func (m mapping) flag(key string, isSet bool) mapping {
	if !isSet {
		return m
	}
	return m.set(key, word("true"))
}

func (m mapping) list(key string, values []string) mapping {
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, value := range values {
		list.Content = append(list.Content, text(value))
	}
	return m.set(key, list)
}

// short gives the short form of a column: null if it has no settings, and the bare type if it has only that.
func (m mapping) short() *yaml.Node {
	switch {
	case len(m.Content) == 0:
		return word("")
	case len(m.Content) == 2 && m.Content[0].Value == "type":
		return m.Content[1]
	}
	return m.Node
}

// noted puts comments over the last key.
func (m mapping) noted(notes []string) mapping {
	for _, note := range notes {
		m.Content[len(m.Content)-2].HeadComment += "# " + display.Printable(strings.ToValidUTF8(note, "\ufffd")) + "\n"
	}
	return m
}

// merge adds another file's sections to those of this one.
func (m mapping) merge(other mapping) {
	for i := 0; i < len(other.Content); i += 2 {
		at := 0
		for at < len(m.Content) && m.Content[at].Value != other.Content[i].Value {
			at += 2
		}
		if at == len(m.Content) {
			m.Content = append(m.Content, other.Content[i], &yaml.Node{Kind: other.Content[i+1].Kind})
		}
		m.Content[at+1].Content = append(m.Content[at+1].Content, other.Content[i+1].Content...)
	}
}

var sectionStart = regexp.MustCompile(`\n([a-z_]+:\n)`)

func (m mapping) render() ([]byte, error) {
	out, err := yaml.Dump(m.Node, yaml.WithV3Defaults(), yaml.WithIndent(2), yaml.WithLineWidth(-1))
	return sectionStart.ReplaceAll(out, []byte("\n\n$1")), err
}
