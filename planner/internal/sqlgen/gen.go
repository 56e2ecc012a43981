package sqlgen

import (
	"time"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/spec"
)

// The types of Starloom's own values.
var (
	TextType      = spec.Type{Kind: spec.String}
	BigIntType    = spec.Type{Kind: spec.BigInt}
	TimestampType = spec.Type{Kind: spec.Timestamp}
)

// Gen spells names and values for one target.
type Gen struct {
	ddl.Location
	// Redacted leaves values from the environment out of users' SQL, which is then only fit to show.
	Redacted bool
}

// Can says what the target's engine is able to do.
func (g Gen) Can() dialect.Capabilities { return g.Dialect.Capabilities() }

// Name quotes a column's name.
func (g Gen) Name(name string) Expr { return Expr(g.Dialect.Quote(name)) }

// Names quotes several.
func (g Gen) Names(names []string) List { return Each(names, g.Name) }

// Columns quotes the names of some of the model's columns.
func (g Gen) Columns(columns []*spec.Column) List { return g.Names(spec.Names(columns)) }

// ColumnsOf lists all of a stored table's columns.
func (g Gen) ColumnsOf(table ddl.Table) List { return g.Names(table.ColumnNames()) }

// Stored names a stored table.
func (g Gen) Stored(table ddl.Table) Relation { return Relation(g.TableName(table)) }

// Outside names a table that is not the model's.
func (g Gen) Outside(parts []string) Relation { return Relation(dialect.Qualify(g.Dialect, parts...)) }

// Text writes a string.
func (g Gen) Text(value string) Expr { return Expr(g.Dialect.Text(value)) }

// Time writes a timestamp.
func (g Gen) Time(value time.Time) Expr { return Expr(g.Dialect.Timestamp(value)) }

// Literal writes a value that is given as text, or NULL, as a type.
func (g Gen) Literal(value *string, t spec.Type) Expr {
	return Expr(dialect.Literal(g.Dialect, value, t))
}

// Null is a NULL that has a type.
func (g Gen) Null(t spec.Type) Expr { return g.Literal(nil, t) }

// Cast changes a value's type.
func (g Gen) Cast(value Expr, to spec.Type) Expr {
	return "CAST(" + value + " AS " + Expr(g.Dialect.Type(to)) + ")"
}

// AsText casts a value to text.
func (g Gen) AsText(value Expr) Expr { return g.Cast(value, TextType) }

// Try gives NULL where a value would raise an error, if the engine can.
func (g Gen) Try(value Expr) Expr { return Expr(g.Dialect.Try(string(value))) }

// Hash sums some values up in a number.
func (g Gen) Hash(values List) Expr { return Expr(g.Dialect.Hash(values.entries())) }

// SecondsBetween is the time from one timestamp to another.
func (g Gen) SecondsBetween(from, to Expr) Expr {
	return Expr(g.Dialect.SecondsBetween(string(from), string(to)))
}

// AddDays moves a date.
func (g Gen) AddDays(date, days Expr) Expr {
	return Expr(g.Dialect.AddDays(string(date), string(days)))
}

// UsersQuery is a query that a user wrote. It reaches the engine as it is.
func (g Gen) UsersQuery(e *spec.Expr) Query { return Query(opaque(Choose(g.Redacted, e.Shown, e.SQL))) }

// UsersExpr is UsersQuery for an expression.
func (g Gen) UsersExpr(e *spec.Expr) Expr { return "(" + Expr(g.UsersQuery(e)) + ")" }

// UsersName is a name just as a user's query spells it.
func (Gen) UsersName(written string) Expr { return Expr(opaque(written)) }

// Describe is SQL for text such as: order_id = 7, line = 2.
func (g Gen) Describe(columns []*spec.Column) Expr {
	parts := make([]Expr, len(columns))
	for i, column := range columns {
		label := g.Text(Choose(i > 0, ", ", "") + column.Name + " = ")
		parts[i] = Exprf("{1} || coalesce({2}, 'NULL')", label, g.Shown(column.Name, column.Personal))
	}
	return joinPresent(parts, "\n  || ")
}

// Shown is a column's value as a message may give it.
func (g Gen) Shown(column string, isPersonal bool) Expr {
	if isPersonal {
		return Exprf("CASE WHEN {1} THEN {2} END", g.Name(column).IsSet(), g.Text(spec.Hidden))
	}
	return g.AsText(g.Name(column))
}

// IsMember holds for the rows of a dimension that stand for a member: not the unknown or a reserved
// one, and not a version that was merged away. Only another tool's keys can be below 1.
func (g Gen) IsMember(d *spec.Dimension, alias Alias) Cond {
	key := g.Name(d.SurrogateKey).Of(alias)
	return And(Choose(d.External != nil, Condf("{1} <> -1", key), Condf("{1} > 0", key)), Not(Cond(Expr("_retired").Of(alias))))
}

// Convert gives a value as a type, or NULL if that would alter it.
func (g Gen) Convert(value Expr, stored string, to spec.Type, spelling dialect.Spelling) Expr {
	return Expr(g.Dialect.Convert(string(value), stored, to, spelling))
}

// Misfit holds where Convert lost a value that was not blank.
func (g Gen) Misfit(value, converted Expr) Cond {
	return Cond(g.Dialect.Misfit(string(value), string(converted)))
}

// JSON is the text of an object that holds some values under their names.
func (g Gen) JSON(names []string, values List) Expr {
	return Expr(g.Dialect.JSON(names, values.entries()))
}

// Matches holds if all of a text matches a pattern.
func (g Gen) Matches(text Expr, pattern string) Cond {
	return Cond(g.Dialect.Matches(string(text), pattern))
}

// Seconds is a length of time.
func Seconds(count int64) Expr { return "INTERVAL '" + Int(count) + " SECOND'" }

// Repeats selects the values of a key that several rows have. An optimizer that trusts a declared key would find
// none without looking, so there the rows are grouped by expressions that it cannot see through.
func (g Gen) Repeats(key List, rows Relation) Query {
	if !g.Can().DeclaresKeys {
		return Queryf("SELECT {1} FROM {2} AS r GROUP BY {1} HAVING count(*) > 1", key, rows)
	}
	return Queryf("SELECT {1} FROM {2} AS r GROUP BY {3} HAVING count(*) > 1",
		key.Map(func(c Expr) Expr { return Exprf("min({1})", c.Of("r")).As(c) }), rows, key.Map(func(c Expr) Expr { return Exprf("reverse({1})", g.AsText(c.Of("r"))) }))
}
