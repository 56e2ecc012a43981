package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// role is a column that the load needs under a name of its own, such as _sequence.
type role struct {
	name    string
	setting string
	column  *spec.Column
	to      spec.Type
}

// derivation computes a table's columns from its source's.
type derivation struct {
	*builder
	table *spec.Table
	// layers holds the expressions at each depth: one may read those of the layer before.
	layers   [][]string
	depth    map[*spec.Column]int
	failures []string
	// erasable columns are blank, and so meet no rule, in the rows for which isErased holds.
	erasable []*spec.Column
	isErased string
}

func (b *builder) newDerivation(table *spec.Table) *derivation {
	return &derivation{builder: b, table: table, depth: map[*spec.Column]int{}}
}

// value computes a column, once, and gives the name that it goes by.
func (d *derivation) value(c *spec.Column) string {
	name := d.Dialect.Quote(c.Name)
	if c.SQL == nil && (c.From == nil || c.From.Name == c.Name && c.From.Type == c.Type) {
		return name
	}
	if d.table.Shadows(c) {
		// The sign keeps this apart from any name in the model.
		name = d.Dialect.Quote(c.Name + "#derived")
	}
	if _, done := d.depth[c]; done {
		return name
	}
	depth := 0
	for _, used := range c.Uses {
		d.value(used)
		depth = max(depth, d.depth[used]+1)
	}
	if d.depth[c] = depth; depth == len(d.layers) {
		d.layers = append(d.layers, nil)
	}
	value, failure := d.compute(c)
	d.layers[depth] = append(d.layers[depth], value+" AS "+name)
	if failed := d.Dialect.Quote(c.Name + "#failed"); len(failure) > 0 {
		d.layers[depth] = append(d.layers[depth], firstOf(failure)+" AS "+failed)
		d.failures = append(d.failures, failed)
	}
	return name
}

func (d *derivation) compute(c *spec.Column) (value string, failure []string) {
	if c.SQL != nil {
		computed := d.Dialect.Round(d.expression(c.SQL), c.Type)
		message := d.Dialect.Text(fmt.Sprintf("column %s: %s cannot be computed as %s", c.Name, c.SQL.Shown, c.Type))
		return d.Dialect.Try(computed), []string{fmt.Sprintf("WHEN %s\n    THEN %s%s", d.raises(computed), message, d.inputsOf(c.SQL))}
	}
	from := d.Dialect.Quote(c.From.Name)
	if c.From.Type == c.Type {
		return from, nil
	}
	value = d.Dialect.Convert(from, dialect.DuckDB{}.Type(c.From.Type), c.Type, choose(c.From.Type.Kind == spec.String, dialect.SpellingOf(d.table.Source, c.From), dialect.Spelling{}))
	message := d.misfitMessage(&spec.Source{}, &spec.SourceColumn{Name: c.From.Name, Type: c.Type, Personal: c.Personal})
	return value, when(c.Type.Kind != spec.String, fmt.Sprintf("WHEN %s\n    THEN %s", d.Dialect.Misfit(from, value, c.Type), message))
}

func (b *builder) raises(expression string) string {
	return b.Dialect.Try(expression+" IS NULL") + " IS NULL"
}

// inputsOf is SQL that appends the source's values that an expression reads to a message.
func (d *derivation) inputsOf(e *spec.Expr) string {
	var inputs []*spec.Column
	for _, column := range d.table.Source.Columns {
		if e.Mentions(column.Name) {
			inputs = append(inputs, &spec.Column{Name: column.Name, Personal: column.Personal})
		}
	}
	if len(inputs) == 0 {
		return ""
	}
	return " || ' where ' || " + strings.ReplaceAll(d.describe(inputs), "\n ", "")
}

// over wraps a query in the layers of expressions.
func (d *derivation) over(query string) string {
	for _, layer := range d.layers {
		query = scope{"layer": layer, "query": {query}}.render(`
			SELECT *,
			  {layer}
			FROM (
			  {query}
			) AS known`)
	}
	return query
}

// deriveRows makes {rows}: the table's columns and roles, and the first
// _problem of each row. A delete needs only its key and its roles.
func (b *builder) deriveRows(table *spec.Table, roles []role, limits ...string) {
	d, source := b.newDerivation(table), table.Source
	named := each(table.Columns, func(c *spec.Column) string { return aliased(d.value(c), b.Dialect.Quote(c.Name)) })
	for _, column := range source.Columns {
		if !slices.ContainsFunc(table.Columns, func(c *spec.Column) bool { return strings.EqualFold(c.Name, column.Name) }) {
			named = append(named, b.Dialect.Quote(column.Name))
		}
	}
	for _, r := range roles {
		named = append(named, b.cast(d.value(r.column), r.to)+" AS "+r.name)
	}
	deleted := "FALSE"
	if table.DeletedWhen != nil {
		deleted = "coalesce(" + b.Dialect.Try(b.expression(table.DeletedWhen)) + ", FALSE)"
	}
	b.let("derived", d.over(b.render("SELECT *{record} FROM {typed} {filled}")))
	b.let("named", slices.Concat(named, d.failures, []string{"_delivery", "_record", "_problem"})...)
	b.let("raw", when(source.Quarantine, "coalesce(_raw, "+b.sourceRowAsJSON(source)+") AS _raw")...)
	b.let("outputs", slices.Concat(d.unlessErased(), each(roles, func(r role) string { return r.name }), when(source.Quarantine, d.rawUnlessErased()))...)
	b.let("deleted", deleted)
	b.let("problem", firstOf(d.problems(roles, deleted, limits)))
	b.alias("rows", "Compute the table's columns, and what is wrong with each row", `
		SELECT {outputs}, _delivery, _record,
		  {deleted} AS _deleted,
		  {problem} AS _problem
		FROM (
		  SELECT {raw,} {named}
		  FROM (
		    {derived}
		  ) AS derived
		) AS named
		{erasures}`)
}

// unlessErased gives the table's columns, with blanks for the personal values of erased members.
func (d *derivation) unlessErased() []string {
	joins, isErased := d.joinErasures()
	if d.let("erasures", strings.Join(joins, "\n")); len(joins) > 0 {
		d.erasable, d.isErased = d.project.Erasable(d.table), isErased
	}
	return each(d.table.Columns, func(c *spec.Column) string {
		name := d.Dialect.Quote(c.Name)
		return choose(slices.Contains(d.erasable, c), fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END AS %[3]s", isErased, dialect.Literal(d.Dialect, c.Blank(), c.Type), name), name)
	})
}

func (d *derivation) rawUnlessErased() string {
	return choose(d.isErased == "", "_raw", "CASE WHEN "+d.isErased+" THEN "+erasedRow+" ELSE _raw END AS _raw")
}

func aliased(value, name string) string { return choose(value == name, name, value+" AS "+name) }

func (d *derivation) problems(roles []role, deleted string, limits []string) []string {
	rule := func(condition, message string) string { return "WHEN " + condition + " THEN " + message }
	empty := func(value, column, why string) string {
		return rule(value+" IS NULL", d.Dialect.Text("column "+column+" is empty, but "+why))
	}
	reported := func(name string) string { return rule(name+" IS NOT NULL", name) }
	rules := []string{reported("_problem")}
	if e := d.table.DeletedWhen; e != nil {
		rules = append(rules, rule(d.raises(d.expression(e)), d.Dialect.Text("deleted_when: "+e.Shown+" cannot be computed")+d.inputsOf(e)))
	} else {
		rules = append(rules, each(d.failures, reported)...)
	}
	for _, column := range d.table.Key {
		rules = append(rules, when(!d.combines, empty(d.Dialect.Quote(column.Name), column.Name, "it identifies the row"))...)
		rules = append(rules, d.checks(column)...)
	}
	for _, r := range roles {
		rules = append(rules, empty(r.name, r.column.Name, "it is the "+r.setting))
	}
	if rules = append(rules, limits...); d.table.DeletedWhen != nil {
		rules = append(append(rules, rule(deleted, "NULL")), each(d.failures, reported)...)
	}
	for _, column := range d.table.NonKey() {
		for _, own := range append(when(column.Required, empty(d.Dialect.Quote(column.Name), column.Name, "it is required")), d.checks(column)...) {
			rules = append(rules, choose(slices.Contains(d.erasable, column), "WHEN NOT "+d.isErased+" AND"+strings.TrimPrefix(own, "WHEN"), own))
		}
	}
	return rules
}

// checks passes a row for which a check gives NULL, as SQL's CHECK does.
func (d *derivation) checks(c *spec.Column) []string {
	return each(c.Checks, func(check *spec.Expr) string {
		return fmt.Sprintf("WHEN NOT coalesce(%s, FALSE)\n    THEN %s || coalesce('\"' || %s || '\"', 'NULL') || %s",
			d.Dialect.Try("coalesce("+d.expression(check)+", TRUE)"), d.Dialect.Text("column "+c.Name+": "),
			d.shown(c.Name, c.Personal), d.Dialect.Text(" breaks the check "+check.Shown))
	})
}
