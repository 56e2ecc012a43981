// Package erased is the one definition of which rows are an erased member's. An erasure
// blanks stored rows by it, and every later load blanks the rows that it reads by it.
package erased

import (
	"fmt"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// KeyText is a key as the ledgers spell it.
func KeyText(g sql.Gen, key sql.List) (text sql.Expr) {
	for i, part := range key {
		text = sql.Concat(text, sql.Expr("chr(31)").If(i > 0), g.AsText(part))
	}
	return text
}

// Finder is a spec.Match in SQL. It compares a row, whose columns it leaves unqualified, with a relation of erased keys.
type Finder struct {
	sql.Gen
	match spec.Match
	// id tells its names from those of other finders in the same query.
	id int
	// key is the row's.
	key sql.List
}

// NewFinder spells a match.
func NewFinder(g sql.Gen, m spec.Match, id int) Finder {
	return Finder{g, m, id, sql.Each(m.Key, func(c *spec.Column) sql.Expr {
		if c.IsUnstored() {
			return g.Try(sql.Expr(g.Dialect.Round(string(g.UsersExpr(c.SQL)), c.Type)))
		}
		return g.Name(c.Name)
	})}
}

// Hoisted gives the key as entries of a SELECT, and a finder for the query around that one.
func (f Finder) Hoisted() (entries sql.List, outer Finder) {
	outer, outer.key = f, f.names("key")
	for i, part := range f.key {
		entries = append(entries, part.As(outer.key[i]))
	}
	return entries, outer
}

// names gives a name for each part of the key. No name in a model has such a sign.
func (f Finder) names(stem string) (names sql.List) {
	for i := range f.key {
		names = append(names, f.Name(fmt.Sprintf("%s#%d#%d", stem, f.id, i)))
	}
	return names
}

// Keys selects the erased keys.
func (f Finder) Keys() sql.Query { return f.typed(f.Texts()) }

// Texts selects them as KeyText, in the column _was.
func (f Finder) Texts() sql.Query {
	if r := f.match.Route; r != nil {
		return sql.Queryf("SELECT row_key AS _was FROM {1} WHERE {2} AND NOT released", f.Stored(ddl.ErasedRows), isOfRoute(f.Gen, r))
	}
	e := f.match.Erasure
	return sql.Queryf("SELECT member AS _was FROM {1} WHERE table_name = {2} AND coalesce(key_columns, '') = {3}",
		f.Stored(ddl.Erasures), f.Text(e.Dimension.Name), f.Text(e.Key.Recorded))
}

// typed takes apart the KeyText in the column _was of some rows.
func (f Finder) typed(texts sql.Query) sql.Query {
	parts := f.names("erased")
	for i, name := range parts {
		text := sql.Choose(len(parts) == 1, "_was", sql.Exprf("split_part(_was, chr(31), {1})", sql.Int(i+1)))
		parts[i] = compared(f.Gen, text, sql.TextType, f.match.As[i]).As(name)
	}
	return sql.Queryf("SELECT DISTINCT {1}\nFROM ({2}) AS recorded", parts, texts)
}

// compared gives a value in the type that it is compared in. Text that does not fit gives NULL.
func compared(g sql.Gen, value sql.Expr, from, to spec.Type) sql.Expr {
	switch {
	case from == to:
		return value
	case from.Kind != spec.String:
		return g.Cast(value, to)
	}
	tryCast := func(t spec.Type) sql.Expr {
		return sql.Exprf("TRY_CAST(trim({1}) AS {2})", value, sql.Expr(g.Dialect.Type(t)))
	}
	if !to.IsInteger() {
		return tryCast(to)
	}
	// A cast to an integer may round, and 7.4 is not the member 7.
	exact := tryCast(spec.Type{Kind: spec.Decimal, Precision: 38, Scale: 12})
	return sql.Exprf("CASE WHEN {1} = floor({1}) THEN {1} END", exact)
}

// On holds where the row has one of the Keys, which must be in the query too.
func (f Finder) On() sql.Cond {
	var equal []sql.Cond
	for i, name := range f.names("erased") {
		equal = append(equal, sql.Condf("{1} = {2}", name, compared(f.Gen, f.key[i], f.match.Key[i].Type, f.match.As[i])))
	}
	return sql.And(append(equal, f.namesNobody(f.match.Unless))...)
}

// namesNobody holds where a key is not whole. It is absent if there is no key.
func (f Finder) namesNobody(key []*spec.Column) sql.Cond {
	return sql.Not(NewFinder(f.Gen, spec.Match{Key: key}, f.id).key.AllSet())
}

// Join attaches the Keys to the rows. IsFound then holds for those of erased members.
func (f Finder) Join() sql.Clause { return f.join(f.Keys()) }

func (f Finder) join(keys sql.Query) sql.Clause {
	return sql.Clausef("LEFT JOIN {1} AS {2}\n  ON {3}", keys.Relation(), sql.Alias(fmt.Sprint("e", f.id)), f.On())
}

// IsFound holds after Join.
func (f Finder) IsFound() sql.Cond { return f.names("erased")[0].IsSet() }

// Select selects from the rows of erased members in a stored table, if they meet a condition, which may be absent.
func (f Finder) Select(values sql.List, table ddl.Table, where sql.Cond) sql.Query {
	return sql.Queryf("SELECT {1} FROM {2} AS t\n{3}\nWHERE {4}", values, f.Stored(table), f.Join(), sql.And(f.IsFound(), where))
}

// Holders lists those of a table's stored tables that have a match's key, and some other columns.
func Holders(p *spec.Project, table *spec.Table, m spec.Match, columns ...*spec.Column) []ddl.Table {
	return sql.Filter(ddl.Tables(p), func(stored ddl.Table) bool {
		lacks := func(name string) bool { return !slices.Contains(stored.ColumnNames(), name) }
		return stored.Owner() == table.Name && !slices.ContainsFunc(slices.Concat(m.Key, m.Unless, columns), func(c *spec.Column) bool {
			if c.IsUnstored() {
				return slices.ContainsFunc(table.Columns, func(read *spec.Column) bool { return c.SQL.Mentions(read.Name) && lacks(read.Name) })
			}
			return lacks(c.Name)
		})
	})
}

// HoldsValues is false for the rows of a log that only say that something was deleted or could not be read. It may be absent.
func HoldsValues(table ddl.Table) sql.Cond {
	if _, has := table.Column("_state"); has {
		return "_state = 'present'"
	}
	_, has := table.Column("_deleted")
	return sql.Cond("NOT _deleted").If(has)
}

// CountRows counts the rows of a subject's own table that have one key, which is given as KeyText.
func CountRows(g sql.Gen, p *spec.Project, subject spec.Subject, member sql.Expr) sql.Query {
	f := NewFinder(g, subject.Match, 0)
	return sql.Queryf("SELECT count(*) FROM {1} AS t\n{2}\nWHERE {3}",
		g.Stored(Holders(p, subject.Table, subject.Match)[0]), f.join(f.typed(sql.Queryf("SELECT {1} AS _was", member))), f.IsFound())
}
