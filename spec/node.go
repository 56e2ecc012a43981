package spec

import (
	"slices"
	"strconv"
)

type shape int

const (
	scalar shape = iota
	mapping
	sequence
)

// node is a YAML value with its position and with aliases expanded. A nil node
// is an absent key, and every accessor accepts one.
type node struct {
	pos   Pos
	shape shape
	tag   string
	value string
	// key is set on the values of a mapping.
	key      *node
	children []*node
	// unexpanded is value before ${env.NAME} was filled in.
	unexpanded string
	// broken marks a value that was already reported, so that it causes no more problems.
	broken bool
}

// has reports whether the key was written, even with a broken value.
func (n *node) has(key string) bool { return n.child(key) != nil }

func (n *node) child(key string) *node {
	if n == nil || n.shape != mapping {
		return nil
	}
	return find(n.children, func(c *node) bool { return c.key.value == key })
}

// get returns the usable value of a key.
func (n *node) get(key string) *node {
	if child := n.child(key); child != nil && !child.broken {
		return child
	}
	return nil
}

func (n *node) entries() []*node {
	if n == nil || n.shape != mapping {
		return nil
	}
	return n.children
}

// items reads a list; a lone value counts as a list of one.
func (n *node) items() []*node {
	switch {
	case n == nil || n.shape == mapping:
		return nil
	case n.shape == scalar:
		return []*node{n}
	default:
		return slices.DeleteFunc(slices.Clone(n.children), func(c *node) bool { return c.broken })
	}
}

func (n *node) isNull() bool { return n == nil || n.tag == "!!null" }

func (n *node) text() string {
	if n.isNull() {
		return ""
	}
	return n.value
}

func (n *node) texts() []string {
	var texts []string
	for _, item := range n.items() {
		texts = append(texts, item.value)
	}
	return texts
}

func (n *node) isTrue() bool {
	value, _ := strconv.ParseBool(n.text())
	return value
}

func (n *node) integer() int {
	value, _ := strconv.Atoi(n.text())
	return value
}

// name and namePos describe the key that n is the value of.
func (n *node) name() string { return n.key.value }

func (n *node) namePos() Pos {
	if n.key == nil {
		return n.pos
	}
	return n.key.pos
}

// plain converts n to the form that the schema validator takes.
func (n *node) plain() any {
	switch n.shape {
	case mapping:
		object := make(map[string]any, len(n.children))
		for _, child := range n.children {
			object[child.name()] = child.plain()
		}
		return object
	case sequence:
		list := make([]any, len(n.children))
		for i, child := range n.children {
			list[i] = child.plain()
		}
		return list
	default:
	}
	switch n.tag {
	case "!!null":
		return nil
	case "!!bool":
		return n.isTrue()
	case "!!int", "!!float":
		if plainNumber.MatchString(n.value) {
			number, _ := strconv.ParseFloat(n.value, 64)
			return number
		}
	}
	return n.value
}
