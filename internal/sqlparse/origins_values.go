package sqlparse

import (
	"cmp"
	"slices"
	"strings"

	"starloom/spec"
)

// selected traces the entries of a SELECT.
func (t *tracer) selected(entries []node, in sight) (result relation) {
	for _, entry := range entries {
		in.earlier = result.columns
		switch hasColumns := !entry.all(func(n node) bool { return n["columns"] != true }); {
		case hasColumns:
			result.rest = either(result.rest, in.star("").whole())
		case entry.text("type") == "STAR":
			expanded := t.expand(entry, in)
			result.columns, result.rest = append(result.columns, expanded.columns...), either(result.rest, expanded.rest)
		default:
			value, written := t.value(entry, in), append([]string{""}, entry.texts("column_names")...)
			value.Name = cmp.Or(entry.text("alias"), written[len(written)-1])
			if result.columns = append(result.columns, value); value.Name == "" {
				// The engine makes up a name, which a source may use.
				result.rest = either(result.rest, computed(value))
			}
		}
	}
	return result
}

// expand applies a star's EXCLUDE, REPLACE and RENAME.
func (t *tracer) expand(star node, in sight) relation {
	all := in
	all.relations = slices.Clone(in.relations)
	for _, excluded := range star.list("qualified_exclude_list") {
		for i, r := range all.relations {
			if strings.EqualFold(r.alias, excluded.text("table")) {
				all.relations[i].columns = without(r.columns, excluded.text("column"))
			}
		}
	}
	rows := all.star(star.text("relation_name"))
	for _, name := range star.texts("exclude_list") {
		rows.columns = without(rows.columns, name)
	}
	for _, replaced := range star.list("replace_list") {
		if i := indexOf(rows.columns, replaced.text("key")); i >= 0 {
			rows.columns[i] = t.value(replaced.child("value"), in)
			rows.columns[i].Name = replaced.text("key")
		}
	}
	for _, renamed := range star.list("rename_list") {
		if i := indexOf(rows.columns, renamed.child("key").text("column")); i >= 0 {
			rows.columns[i].Name = renamed.text("value")
		}
	}
	return rows
}

func without(columns []spec.Output, name string) []spec.Output {
	return slices.DeleteFunc(slices.Clone(columns), func(c spec.Output) bool { return strings.EqualFold(c.Name, name) })
}

// star lists the columns of the relation with an alias or, if that is empty, of them all.
func (s sight) star(alias string) (all relation) {
	for _, r := range s.relations {
		if alias != "" && !strings.EqualFold(r.alias, alias) {
			continue
		}
		all.rest = either(all.rest, r.rest)
		for _, column := range r.columns {
			if i := indexOf(s.merged, column.Name); i < 0 || alias != "" {
				all.columns = append(all.columns, column)
			} else if indexOf(all.columns, column.Name) < 0 {
				all.columns = append(all.columns, s.merged[i])
			}
		}
	}
	return all
}

// column finds what a name means. Its parts may be a schema, an alias, a column and that column's fields.
func (s sight) column(parts []string) spec.Output {
	for at, alias := range parts[:len(parts)-1] {
		if i := slices.IndexFunc(s.relations, func(r relation) bool { return strings.EqualFold(r.alias, alias) }); i >= 0 {
			value := spec.Origins{Outputs: s.relations[i].columns, Rest: s.relations[i].rest}.Output(parts[at+1])
			return fieldOf(value, parts[at+2:])
		}
	}
	all := s.star("")
	if known := slices.Concat(s.merged, all.columns, s.earlier); indexOf(known, parts[0]) >= 0 {
		return fieldOf(known[indexOf(known, parts[0])], parts[1:])
	}
	if slices.ContainsFunc(s.relations, func(r relation) bool { return strings.EqualFold(r.alias, parts[0]) }) {
		return s.star(parts[0]).whole()
	}
	if s.outer != nil {
		return either(all.rest, s.outer.column(parts))
	}
	return all.rest
}

func fieldOf(value spec.Output, fields []string) spec.Output {
	if len(fields) > 0 {
		return computed(value)
	}
	return value
}

// value traces an expression, or a part of one.
func (t *tracer) value(n node, in sight) spec.Output {
	switch n.text("class") {
	case "COLUMN_REF":
		return in.column(n.texts("column_names"))
	case "CAST", "COLLATE":
		return t.value(n.child("child"), in)
	case "STAR":
		return in.star(n.text("relation_name")).whole()
	case "POSITIONAL_REFERENCE":
		return in.star("").whole()
	case "SUBQUERY":
		rows := t.query(n.child("subquery").child("node"), in)
		if n.text("subquery_type") == "SCALAR" && len(rows.columns) == 1 {
			return rows.columns[0]
		}
		return chosenBy(spec.Output{IsAltered: true}, either(rows.whole(), t.value(n.child("child"), in)))
	case "CASE":
		value := computed(t.value(n.child("else_expr"), in))
		for _, arm := range n.list("case_checks") {
			value = chosenBy(computed(value, t.value(arm.child("then_expr"), in)), t.value(arm.child("when_expr"), in))
		}
		return value
	case "FUNCTION", "WINDOW":
		return t.call(n, in)
	}
	if n.text("type") == "OPERATOR_COALESCE" {
		return t.valueOf(n.list("children"), in)
	}
	return computed(t.valueOf(n.children(), in))
}

// valueOf traces a value that is one of several.
func (t *tracer) valueOf(choices []node, in sight) (value spec.Output) {
	for _, n := range choices {
		value = either(value, t.value(n, in))
	}
	return value
}

// call tells a function's arguments from its FILTER, PARTITION BY and ORDER BY, which show nothing in its result.
func (t *tracer) call(n node, in sight) spec.Output {
	shown := n.list("arguments")
	deciding := slices.Concat(n.list("filter"), n.list("filter_expr"), n.list("order_bys"), n.list("partitions"), n.list("orders"), n.list("arg_orders"))
	switch name := strings.ToLower(n.text("function_name")); {
	case name == "count":
		shown, deciding = nil, append(deciding, shown...)
	case slices.Contains([]string{"arg_max", "arg_min", "max_by", "min_by"}, name) && len(shown) > 1:
		shown, deciding = shown[:1], append(deciding, shown[1:]...)
	}
	value := t.valueOf(shown, in)
	if path := n.path(); len(path) > 1 {
		// In name.upper(), what looks like a schema is the function's first argument.
		value = either(value, in.column(path[:len(path)-1]))
	}
	return chosenBy(computed(value), t.valueOf(deciding, in))
}

// either is a value that is one of two.
func either(a, b spec.Output) spec.Output {
	return spec.Output{
		Name: a.Name, Reads: union(a.Reads, b.Reads), Shows: union(a.Shows, b.Shows), Copies: union(a.Copies, b.Copies), IsAltered: a.IsAltered || b.IsAltered,
	}
}

// computed is a value that is made of others, and is a copy of none.
func computed(inputs ...spec.Output) (value spec.Output) {
	for _, input := range inputs {
		value = either(value, input)
	}
	value.Copies, value.IsAltered = nil, true
	return value
}

// chosenBy is a value that depends on another without showing it.
func chosenBy(value, other spec.Output) spec.Output {
	value.Reads = union(value.Reads, other.Reads)
	return value
}

func union(origins, more []spec.Origin) []spec.Origin {
	for _, origin := range more {
		if !slices.Contains(origins, origin) {
			origins = append(slices.Clip(origins), origin)
		}
	}
	return origins
}
