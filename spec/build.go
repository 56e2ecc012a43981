package spec

import "slices"

// A shorthand in the YAML is expanded into the nodes of its long form, so that
// the resolver needs to read only the long form. These functions build such nodes.

func textNode(pos Pos, value string) *node { return &node{pos: pos, tag: "!!str", value: value} }

func listNode(pos Pos, values ...string) *node {
	list := &node{pos: pos, shape: sequence}
	for _, value := range values {
		list.children = append(list.children, textNode(pos, value))
	}
	return list
}

func mapNode(pos Pos, name string) *node {
	return &node{pos: pos, shape: mapping, key: textNode(pos, name)}
}

// set puts a copy of value under a key, unless value is absent.
func (n *node) set(key string, value *node) *node {
	if value == nil {
		return n
	}
	entry := *value
	entry.key = textNode(value.namePos(), key)
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.name() == key }); i >= 0 {
		n.children = slices.Clone(n.children)
		n.children[i] = &entry
	} else {
		n.children = append(slices.Clip(n.children), &entry)
	}
	return n
}

func (n *node) setText(key, value string) *node {
	if value == "" {
		return n
	}
	return n.set(key, textNode(n.pos, value))
}

// take copies some of another node's keys.
func (n *node) take(from *node, keys ...string) *node {
	for _, key := range keys {
		n.set(key, from.child(key))
	}
	return n
}

// settings gives a copy of a column or table as a mapping, whichever way it was written.
func (n *node) settings(name string, pos Pos) *node {
	copied := mapNode(pos, name)
	if n == nil {
		return copied
	}
	if copied.children, copied.broken = n.entries(), n.broken; n.shape == scalar {
		copied.set("type", typeNode(n))
	}
	return copied
}
