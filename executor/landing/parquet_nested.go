package landing

import (
	"cmp"
	"slices"
	"strings"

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
	fields []Field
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
	isSearched := tree.isStruct() && slices.ContainsFunc(l.source.Columns, func(c *spec.SourceColumn) bool { return c.IsInside(field.Name) })
	if !isSearched || field.List != "" || slices.ContainsFunc(l.source.Columns, func(c *spec.SourceColumn) bool { return c.IsNamed(field.Name) }) {
		l.fields = append(l.fields, field)
	}
	if isSearched {
		l.addMembers(tree, Field{Name: field.Name, Nested: access})
	}
}

func isNullType(stored string) bool { return strings.Trim(stored, `"`) == reader.NullType }
