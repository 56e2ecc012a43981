package landing

import (
	"cmp"
	"slices"
	"strings"

	"starloom/executor/engine"
	"starloom/planner/reader"
	"starloom/spec"
)

// schemaTree is a field of a Parquet file, with those inside it.
type schemaTree struct {
	schemaNode
	members []schemaTree
	// isUnwrapped is set for a repeated group of one member, which the engine reads as a list of that member.
	isUnwrapped bool
}

// takeTree builds the tree with which a depth-first list of nodes starts, and gives the nodes that follow it.
func takeTree(nodes []schemaNode) (tree schemaTree, rest []schemaNode) {
	tree.schemaNode, rest = nodes[0], nodes[1:]
	for range tree.children {
		if len(rest) == 0 {
			break
		}
		var member schemaTree
		member, rest = takeTree(rest)
		tree.members = append(tree.members, member)
	}
	return tree, rest
}

func (t schemaTree) isStruct() bool { return len(t.members) > 0 && !t.isRepeated && t.annotation == "" }

// mapValue gives that of a map, which holds a repeated group of a key and a value. Old writers annotate it as they should that group.
func (t schemaTree) mapValue() (value schemaTree, isMap bool) {
	if t.isRepeated || t.annotation != "MAP" && t.annotation != "MAP_KEY_VALUE" || len(t.members) != 1 || len(t.members[0].members) != 2 {
		return value, false
	}
	return t.members[0].members[1], true
}

// element gives that of a list. Parquet has several ways to write one, which its specification tells apart like this.
func (t schemaTree) element() (element schemaTree, isList bool) {
	element = t
	if t.annotation == "LIST" && len(t.members) == 1 {
		element = t.members[0]
		if len(element.members) == 1 && element.name != "array" && element.name != t.name+"_tuple" {
			return element.members[0], true
		}
	}
	isList, element.isRepeated, element.embeddedType = element.isRepeated, false, strings.TrimSuffix(element.embeddedType, "[]")
	element.isUnwrapped = len(element.members) == 1
	return element, isList
}

// fieldLister lists a file's columns, and the nested fields of those that a source looks into.
type fieldLister struct {
	source *spec.Source
	typeOf func(schemaNode) string
	// keysOf runs a query of reader.MapKeys on the file.
	keysOf func(list, of string, wanted []string) ([]engine.Row, error)

	fields []Field
	err    error
}

// addEntries lists the entries of a map that a column may want. Only the file's rows show which it has.
func (l *fieldLister) addEntries(value schemaTree, of Field) {
	prefix := spec.Fold(of.Name) + "."
	var wanted []string
	for _, c := range l.source.Columns {
		for _, header := range c.Headers() {
			for _, name := range append(spec.Parents(header), spec.Fold(header)) {
				if key, isInside := strings.CutPrefix(name, prefix); isInside {
					wanted = append(wanted, key)
				}
			}
		}
	}
	var list string
	if i := slices.IndexFunc(l.fields, func(f Field) bool { return f.List != "" }); i >= 0 && strings.Contains(of.Nested, reader.Element) {
		list = l.fields[i].List
	}
	keys, err := l.keysOf(list, of.Nested, wanted)
	if l.err = cmp.Or(l.err, err); len(keys) == 0 {
		// As with a struct that is always NULL, the file cannot show that an entry is missing.
		l.fields = append(l.fields, Field{Name: of.Name, Type: reader.NullType, Nested: "NULL"})
	}
	for _, key := range keys {
		if key[0] != nil {
			l.add(value, Field{Name: of.Name + "." + key.Text(0), Nested: reader.Entry(of.Nested, key.Text(0))})
		}
	}
}

// addMembers lists what is in a struct, or in the file if `of` is the zero value.
func (l *fieldLister) addMembers(tree schemaTree, of Field) {
	for i, member := range tree.members {
		field := Field{Name: member.name}
		if of.Name != "" {
			field = Field{Name: of.Name + "." + member.name, Nested: reader.Member(of.Nested, member.name)}
			if tree.isUnwrapped {
				field.Nested = of.Nested
			} else if slices.ContainsFunc(tree.members[:i], func(earlier schemaTree) bool { return strings.EqualFold(earlier.name, member.name) }) {
				field.Nested = reader.MemberAt(of.Nested, i)
			}
		}
		l.add(member, field)
	}
}

func (l *fieldLister) add(tree schemaTree, field Field) {
	access := cmp.Or(field.Nested, reader.Member("", field.Name))
	element, isList := tree.element()
	isExploded := l.source.Explode != "" && spec.Fold(field.Name) == spec.Fold(l.source.Explode)
	if isExploded && isList {
		tree, field.List, field.Nested, access = element, access, reader.Element, reader.Element
	}
	switch field.Type = l.typeOf(tree.schemaNode); {
	case tree.isRepeated:
		field.Type = "a nested type"
	case isNullType(field.Type) && isExploded && field.List == "":
		field.List, field.Nested = reader.NoList, reader.Element
	}
	value, isMap := tree.mapValue()
	isSearched := (tree.isStruct() || isMap) && slices.ContainsFunc(l.source.Columns, func(c *spec.SourceColumn) bool { return c.IsInside(field.Name) })
	if !isSearched || field.List != "" || slices.ContainsFunc(l.source.Columns, func(c *spec.SourceColumn) bool { return c.IsNamed(field.Name) }) {
		l.fields = append(l.fields, field)
	}
	if isSearched && isMap {
		l.addEntries(value, Field{Name: field.Name, Nested: access})
	} else if isSearched {
		l.addMembers(tree, Field{Name: field.Name, Nested: access})
	}
}

func isNullType(stored string) bool { return strings.Trim(stored, `"`) == reader.NullType }
