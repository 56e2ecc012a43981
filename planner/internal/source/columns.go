package source

import (
	"fmt"

	"starloom/internal/dialect"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// derivation computes a table's columns from its source's.
type derivation struct {
	sql.Gen
	table *spec.Table
	// layers holds the expressions at each depth. One may read those of the layers before it.
	layers []sql.List
	// depth goes by name, as the stages of a table have their own copies of its columns.
	depth map[string]int
	// failures names the columns that say why a value could not be computed.
	failures sql.List
}

func newDerivation(g sql.Gen, table *spec.Table) *derivation {
	return &derivation{Gen: g, table: table, depth: map[string]int{}}
}

// Compute adds one of a table's columns to rows that have the source's columns which it reads, and gives its name there.
func Compute(g sql.Gen, table *spec.Table, column *spec.Column, rows sql.Query) (sql.Query, sql.Expr) {
	d := newDerivation(g, table)
	name := d.value(column)
	return d.over(rows), name
}

// value computes a column, once, and gives the name that it goes by.
func (d *derivation) value(c *spec.Column) sql.Expr {
	name := d.Name(c.Name)
	if c.SQL == nil && !c.IsCompound && (c.From == nil || c.From.Name == c.Name && c.From.Type == c.Type) {
		return name
	}
	if c.IsCompound {
		name = d.Name("sequence#compound")
	} else if d.table.Shadows(c) {
		// No name in a model has this sign, so it cannot clash.
		name = d.Name(c.Name + "#derived")
	}
	if _, done := d.depth[c.Name]; done {
		return name
	}
	depth := 0
	for _, used := range c.Uses {
		d.value(used)
		if below, isComputed := d.depth[used.Name]; isComputed {
			depth = max(depth, below+1)
		}
	}
	if d.depth[c.Name] = depth; depth == len(d.layers) {
		d.layers = append(d.layers, nil)
	}
	value, failure := d.compute(c)
	d.layers[depth] = append(d.layers[depth], value.As(name))
	if failure.When != "" {
		failed := d.Name(c.Name + "#failed")
		d.layers[depth], d.failures = append(d.layers[depth], sql.FirstText(failure).As(failed)), append(d.failures, failed)
	}
	return name
}

// compute gives a column's value and, if computing it can fail, when it does and the message for that.
func (d *derivation) compute(c *spec.Column) (value sql.Expr, failure sql.Branch) {
	if c.IsCompound {
		return sql.Concat(sql.Each(c.Uses, func(part *spec.Column) sql.Expr { return d.sortable(d.value(part), part.Type) })...), failure
	}
	if c.SQL != nil {
		computed := sql.Expr(d.Dialect.Round(string(d.UsersExpr(c.SQL)), c.Type))
		message := fmt.Sprintf("column %s: %s cannot be computed as %s", c.Name, c.SQL.Shown, c.Type)
		return d.Try(computed), sql.Branch{When: d.raises(computed), Then: d.withInputs(message, c.SQL)}
	}
	from := d.Name(c.From.Name)
	if c.From.Type == c.Type {
		return from, failure
	}
	var spelling dialect.Spelling
	if c.From.Type.Kind == spec.String {
		spelling = dialect.SpellingOf(d.table.Source, c.From)
	}
	if value = d.Convert(from, (dialect.DuckDB{}).Type(c.From.Type), c.Type, spelling); c.Type.Kind == spec.String {
		return value, failure
	}
	message := misfitMessage(d.Gen, &spec.SourceColumn{Name: c.From.Name, Type: c.Type, Personal: c.Personal}, spelling, c.From.Type.Kind == spec.String)
	return value, sql.Branch{When: d.Misfit(from, value), Then: message}
}

// sortable spells a value so that texts which are strung together of such spellings sort as their values do, in turn.
// A number starts with its length, and a negative one has its digits mirrored. Other values end in a character that sorts first.
func (d *derivation) sortable(value sql.Expr, t spec.Type) sql.Expr {
	text := d.AsText(value)
	if !t.IsNumber() {
		return sql.Concat(text, "chr(1)")
	}
	digits := sql.Concat(d.AsText(sql.Exprf("length({1}) + 10", text)), text)
	return sql.Exprf("CASE WHEN {1} < 0 THEN '-' || translate({2}, '0123456789', '9876543210') ELSE {2} END", value, digits)
}

// raises holds where computing a value raises an error. Only then can IS NULL itself give NULL.
func (d *derivation) raises(value sql.Expr) sql.Cond { return d.Try(value.IsNull().Value()).IsNull() }

// withInputs follows a message with the source's values that an expression reads.
func (d *derivation) withInputs(message string, e *spec.Expr) sql.Expr {
	var inputs []*spec.Column
	for _, column := range d.table.Source.Columns {
		if e.Mentions(column.Name) {
			inputs = append(inputs, &spec.Column{Name: column.Name, Personal: column.Personal})
		}
	}
	return sql.Concat(d.Text(message), sql.Expr("' where '").If(len(inputs) > 0), d.Describe(inputs))
}

// over wraps a query in the layers of expressions.
func (d *derivation) over(rows sql.Query) sql.Query {
	for _, layer := range d.layers {
		rows = sql.Select(`
			SELECT *,
			  {layer}
			FROM (
			  {rows}
			) AS known`, sql.Args{"layer": layer, "rows": rows})
	}
	return rows
}
