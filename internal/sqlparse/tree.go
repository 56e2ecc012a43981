package sqlparse

import (
	"iter"
	"maps"
	"slices"
)

// node is an object in the JSON that json_serialize_sql gives. It is not decoded into structs,
// because a field that this package does not know must be noticed rather than dropped.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) list(key string) []node { return slices.Collect(objectsIn(n[key])) }

func (n node) texts(key string) (texts []string) {
	items, _ := n[key].([]any)
	for _, item := range items {
		text, _ := item.(string)
		texts = append(texts, text)
	}
	return texts
}

// path is the name of a table or a function, after its qualifiers.
func (n node) path() []string { return n.child("qualified_name").texts("path") }

// location is the byte of the statement at which the node starts.
func (n node) location() int {
	location, _ := n["query_location"].(float64)
	return int(location)
}

// hasOnly reports whether the node has no field but these and its place in the text.
func (n node) hasOnly(keys ...string) bool {
	for key := range n {
		if key != "type" && key != "query_location" && key != "query_location_length" && !slices.Contains(keys, key) {
			return false
		}
	}
	return true
}

// children gives the objects directly inside the node, in a fixed order.
func (n node) children() (children []node) {
	for _, key := range slices.Sorted(maps.Keys(n)) {
		children = slices.AppendSeq(children, objectsIn(n[key]))
	}
	return children
}

// all reports whether a condition holds for the node and for everything inside it.
func (n node) all(holds func(node) bool) bool {
	return holds(n) && !slices.ContainsFunc(n.children(), func(child node) bool { return !child.all(holds) })
}

// objectsIn gives a value that is an object, or the objects in a list, however deeply lists are nested.
func objectsIn(value any) iter.Seq[node] {
	return func(yield func(node) bool) {
		switch value := value.(type) {
		case map[string]any:
			yield(value)
		case []any:
			for _, item := range value {
				for object := range objectsIn(item) {
					if !yield(object) {
						return
					}
				}
			}
		}
	}
}
