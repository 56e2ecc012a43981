package jsonrows

import (
	"regexp"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/planner/reader"
)

// An object is opened if it lies no deeper than this, and has no more keys.
const deepestRecord, widestRecord = 5, 100

// fieldName tells the keys that a schema gives from those that are data, such as addresses, dates and numbers.
var fieldName = regexp.MustCompile(`^[\pL_$@#](\pL|[_ .-]|\d\d?(\D|$))*$`)

// outline is the keys of a file with those inside each, by path.
type outline map[string][]*key

func (f *findings) outline() outline {
	inside := outline{}
	for _, k := range f.keys {
		if strings.TrimSpace(k.name) != "" {
			parent := k.path[:strings.LastIndexByte(k.path, 0)]
			inside[parent] = append(inside[parent], k)
		}
	}
	return inside
}

// isRecord holds for a key that was looked into, and whose values are objects with named fields.
func (o outline) isRecord(k *key) bool {
	fields := o[k.path]
	isData := func(field *key) bool { return !fieldName.MatchString(field.path[len(k.path)+1:]) }
	return k.held&^nullKind == objectKind && len(fields) > 0 && len(fields) <= widestRecord && !slices.ContainsFunc(fields, isData)
}

// leaves lists the keys under a path that are no records, with the fields of each record in its place.
func (o outline) leaves(path string) (leaves []*key) {
	for _, k := range o[path] {
		if o.isRecord(k) {
			leaves = append(leaves, o.leaves(k.path)...)
		} else {
			leaves = append(leaves, k)
		}
	}
	return leaves
}

// Unopened names the keys that hold objects into which no column has looked.
func (r Result) Unopened() (names []string) {
	for _, k := range r.keys.outline().leaves("") {
		if k.held&^nullKind == objectKind && len(k.seekers) == 0 && k.depth <= deepestRecord {
			names = append(names, k.name)
		}
	}
	return names
}

// Profile lists the keys as they first come, with the fields of an opened object in its place. A key that
// holds only lists has the type reader.JSONList, and any other that ever holds a string, an object or a list has VARCHAR.
func (r Result) Profile() (fields []dialect.Field) {
	isListed := map[string]bool{}
	for _, k := range r.keys.outline().leaves("") {
		field := dialect.Field{Name: k.name}
		if k.held&^nullKind == listKind {
			field.Type = reader.JSONList
		} else if k.held&(stringKind|objectKind|listKind) != 0 {
			field.Type = "VARCHAR"
		}
		if !isListed[k.name] {
			isListed[k.name], fields = true, append(fields, field)
		}
	}
	return fields
}
