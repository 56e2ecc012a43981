package sqlparse

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"starloom/spec"
)

// tracerOf gives the spec.Tracer of a snippet's statement.
func tracerOf(statement node, isQuery bool) spec.Tracer {
	return func(columns func(spec.TableName) []string) spec.Origins {
		t := &tracer{columnsOf: columns}
		if isQuery {
			result := t.query(statement, sight{})
			t.Outputs, t.Rest = result.columns, result.rest
		} else {
			t.Rest = t.valueOf(statement.list("select_list"), sight{relations: []relation{t.scan(spec.TableName{})}})
		}
		return t.Origins
	}
}

// tracer follows the columns of a query back to its tables. Whatever it does not
// understand counts as made of everything that it could read, and as a copy of nothing.
type tracer struct {
	spec.Origins
	columnsOf func(spec.TableName) []string
}

// relation is a table, a subquery or a result.
type relation struct {
	alias   string
	columns []spec.Output
	// rest stands for the columns whose names are not known.
	rest spec.Output
}

// sight is what the names at some place in a query can mean.
type sight struct {
	relations []relation
	// merged has the columns that USING made one, which hide those of the same names.
	merged []spec.Output
	// earlier has the entries of the same SELECT that came before.
	earlier []spec.Output
	outer   *sight
	// withs traces a WITH query each time that it is read, so that each reading has scans of its own.
	withs map[string]func() relation
}

func (t *tracer) query(n node, outer sight) relation {
	in := sight{outer: &outer, withs: outer.withs}
	for _, entry := range n.child("cte_map").list("map") {
		definition, before := entry.child("value"), in
		in = in.defining(entry.text("key"), func() relation {
			return t.query(definition.child("query_node"), before).renamed(definition.texts("aliases"))
		})
	}
	switch n.text("type") {
	case "SELECT_NODE":
		t.from(n.child("from_table"), &in)
		t.tieEqualities(n.child("where_clause"), in)
		return t.selected(n.list("select_list"), in)
	case "SET_OPERATION_NODE":
		return t.combined(n, in)
	default:
		return t.opaque(n, in)
	}
}

func (s sight) defining(name string, rows func() relation) sight {
	withs := map[string]func() relation{}
	maps.Copy(withs, s.withs)
	withs[strings.ToLower(name)], s.withs = rows, withs
	return s
}

// combined pairs up the columns of a UNION's branches. The later branches of EXCEPT and INTERSECT give no values.
func (t *tracer) combined(n node, in sight) (result relation) {
	for i, branch := range n.list("children") {
		rows := t.query(branch, in)
		if i == 0 {
			result = rows
			continue
		} else if !strings.HasPrefix(n.text("setop_type"), "UNION") {
			break
		}
		for at, column := range rows.columns {
			if n.text("setop_type") == "UNION_BY_NAME" {
				if at = indexOf(result.columns, column.Name); at < 0 {
					at, result.columns = len(result.columns), append(result.columns, spec.Output{Name: column.Name})
				}
			}
			if at < len(result.columns) {
				result.columns[at] = either(result.columns[at], column)
			} else {
				result.rest = either(result.rest, computed(column))
			}
		}
		for at := range result.columns {
			result.columns[at] = either(result.columns[at], rows.rest)
		}
		result.rest = either(result.rest, rows.rest)
	}
	return result
}

// from brings the relations of a FROM clause into sight.
func (t *tracer) from(n node, in *sight) {
	var rows relation
	switch n.text("type") {
	case "JOIN":
		t.join(n, in)
		return
	case "EMPTY":
		return
	case "BASE_TABLE":
		rows = t.table(n, *in)
	case "SUBQUERY":
		rows = t.query(n.child("subquery").child("node"), *in)
	default:
		rows = t.opaque(n, *in)
	}
	rows.alias = cmp.Or(n.text("alias"), n.text("table_name"))
	in.relations = append(in.relations, rows.renamed(n.texts("column_name_alias")))
}

func (t *tracer) join(n node, in *sight) {
	start := len(in.relations)
	t.from(n.child("left"), in)
	middle := len(in.relations)
	left := sight{relations: in.relations[start:middle:middle], merged: slices.Clone(in.merged)}
	t.from(n.child("right"), in)
	right, shared := sight{relations: in.relations[middle:]}, n.texts("using_columns")
	if n.text("ref_type") == "NATURAL" {
		for _, column := range right.star("").columns {
			if indexOf(left.star("").columns, column.Name) >= 0 {
				shared = append(shared, column.Name)
			}
		}
	}
	for _, name := range shared {
		ours, theirs := left.column([]string{name}), right.column([]string{name})
		t.tie(ours, theirs)
		if kind := n.text("join_type"); kind == "RIGHT" || kind == "FULL" || kind == "OUTER" || len(ours.Reads) == 0 {
			ours = either(ours, theirs)
		}
		ours.Name = name
		in.merged = slices.Insert(in.merged, 0, ours)
	}
	t.tieEqualities(n.child("condition"), *in)
	if kind := n.text("join_type"); kind == "SEMI" || kind == "ANTI" {
		in.relations = in.relations[:middle]
	}
}

func (t *tracer) table(n node, in sight) relation {
	path := n.path()
	last := len(path) - 1
	if with := in.withs[strings.ToLower(path[0])]; with != nil && last == 0 {
		return with()
	}
	return t.scan(spec.TableName{Text: path[last], Qualifiers: path[:last]})
}

func (t *tracer) scan(table spec.TableName) relation {
	names := t.columnsOf(table)
	rows := relation{rest: spec.Output{IsAltered: len(names) == 0}}
	for _, name := range names {
		origin := []spec.Origin{{Scan: len(t.Scans), Column: name}}
		rows.columns = append(rows.columns, spec.Output{Name: name, Reads: origin, Shows: origin, Copies: origin})
	}
	t.Scans = append(t.Scans, table)
	return rows
}

// opaque stands for a PIVOT, a table function or a recursive query.
func (t *tracer) opaque(n node, in sight) relation {
	rest := spec.Output{IsAltered: true}
	n.all(func(part node) bool {
		switch part.text("type") {
		case "BASE_TABLE":
			rest = either(rest, t.table(part, in).whole())
		case "COLUMN_REF":
			rest = either(rest, computed(in.column(part.texts("column_names"))))
		}
		return true
	})
	return relation{rest: rest}
}

func (t *tracer) tieEqualities(condition node, in sight) {
	switch condition.text("type") {
	case "CONJUNCTION_AND":
		for _, part := range condition.list("children") {
			t.tieEqualities(part, in)
		}
	case "COMPARE_EQUAL", "COMPARE_NOT_DISTINCT_FROM":
		t.tie(t.value(condition.child("left"), in), t.value(condition.child("right"), in))
	}
}

func (t *tracer) tie(left, right spec.Output) {
	for _, ours := range left.Copies {
		for _, theirs := range right.Copies {
			if ours.Scan != theirs.Scan {
				t.Ties = append(t.Ties, [2]spec.Origin{ours, theirs})
			}
		}
	}
}

// renamed gives the first columns other names.
func (r relation) renamed(names []string) relation {
	r.columns = slices.Clone(r.columns)
	for i, name := range names {
		if i == len(r.columns) {
			r.columns = append(r.columns, r.rest)
		}
		r.columns[i].Name = name
	}
	return r
}

// whole is a value made of all of a relation's columns.
func (r relation) whole() spec.Output { return computed(append(slices.Clone(r.columns), r.rest)...) }

func indexOf(columns []spec.Output, name string) int {
	return slices.IndexFunc(columns, func(c spec.Output) bool { return strings.EqualFold(c.Name, name) })
}
