package spec

import (
	"maps"
	"slices"
	"strings"
)

func (r *resolver) resolveDomain(n *node) *Domain {
	d := &Domain{Name: n.name(), Description: n.get("description").text(), Check: r.resolveExpr(n.get("check")), Tags: r.resolveTags(n)}
	if _, isType := ParseType(n.name()); isType {
		r.problems.Add(n.namePos(), CodeName, "choose another name", "a domain cannot be named after the type %q", n.name())
	}
	if written := typeNode(n); written != nil {
		var ok bool
		if d.Type, ok = ParseType(written.value); !ok {
			r.reportUnknownType(written, nil)
		}
	}
	return d
}

// typeNode finds the type in `name: type` or in `name: {type: …}`.
func typeNode(n *node) *node {
	if n.shape == scalar && !n.isNull() && !n.broken {
		return n
	}
	return n.get("type")
}

// declaresType reports whether a column tries to state its type.
func declaresType(n *node) bool {
	return n.broken || typeNode(n) != nil || n.has("type") || n.has("domain")
}

// resolveType reads a column's `type` or `domain`.
func (r *resolver) resolveType(n *node) (Type, *Domain) {
	written := typeNode(n)
	if named := n.get("domain"); named != nil {
		r.forbid(n, "beside `domain`", "type")
		if written = named; r.domains[named.value] == nil {
			r.reportUnknown(named, "domain", slices.Sorted(maps.Keys(r.domains)))
			return Type{}, nil
		}
	}
	if written == nil {
		return Type{}, nil
	}
	if d := r.domains[written.value]; d != nil {
		return d.Type, d
	}
	parsed, ok := ParseType(written.value)
	if !ok && !r.incomplete {
		r.reportUnknownType(written, slices.Sorted(maps.Keys(r.domains)))
	}
	return parsed, nil
}

func (r *resolver) reportUnknownType(n *node, domains []string) {
	word, _, _ := strings.Cut(strings.ToLower(n.value), "(")
	elsewhere := map[string]string{
		"text": "string", "varchar": "string", "char": "string", "str": "string", "integer": "int", "long": "bigint",
		"float": "double", "real": "double", "bool": "boolean", "datetime": "timestamp", "timestamptz": "timestamp",
	}
	fix := Suggest(n.value, append([]string{"string", "int", "bigint", "decimal(p,s)", "double", "boolean", "date", "timestamp"}, domains...))
	if ours, ok := elsewhere[word]; ok {
		fix = Suggest(ours, []string{ours})
	} else if word == "decimal" || word == "numeric" || word == "number" {
		fix = "write decimal(p,s), with p from 1 to 38 and s at most p"
	}
	r.problems.Add(n.pos, CodeType, fix, "there is no type or domain %q", n.value)
}
