package source

import (
	"slices"

	"starloom/ddl"
	"starloom/internal/dialect"
	"starloom/planner/internal/erased"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// These stand in the quarantine for the content of an erased member's bad row, and for what was wrong with it.
const (
	erasedRow    sql.Expr = `'{"erased": true}'`
	erasedReason sql.Expr = `'erased'`
)

// erasures keeps the personal values of erased members out of a table's rows. The zero value keeps nothing out.
type erasures struct {
	// sourceKeys must be selected along with the table's columns, before the joins.
	sourceKeys sql.List
	joins      sql.Clause
	// After the joins, isBlank says for each personal column where it goes blank, and isErased where a bad row does.
	isBlank  map[string][]sql.Cond
	isErased []sql.Cond
	// waivesRules is set if a value that goes blank need meet no rule.
	waivesRules bool
}

func findErasures(d *derivation, inForce []*spec.Erasure) erasures {
	// A row that was set aside before its member was erased stays there, so it must also be set aside when it is read after.
	// That leaves the rows that nothing sets aside, and those that are computed from blanks.
	e := erasures{isBlank: map[string][]sql.Cond{}, waivesRules: !d.table.Source.Quarantine || d.table.Source.Computed != nil}
	subjects, badRows := erased.Of(inForce, d.table)
	for i, subject := range slices.Concat(subjects, badRows) {
		f := erased.NewFinder(d.Gen, subject.Match, i)
		if subject.InSource {
			var keys sql.List
			keys, f = f.Hoisted()
			e.sourceKeys = e.sourceKeys.With(keys...)
		}
		if e.joins = sql.Clauses(e.joins, f.Join()); i >= len(subjects) {
			e.isErased = append(e.isErased, f.IsFound())
		}
		for _, c := range subject.Blanks {
			e.isBlank[c.Name] = append(e.isBlank[c.Name], f.IsFound())
		}
	}
	return e
}

// blanked gives some columns, with blanks for the personal values of erased members.
func (e erasures) blanked(g sql.Gen, columns []*spec.Column) sql.List {
	return sql.Each(columns, func(c *spec.Column) sql.Expr {
		name := g.Name(c.Name)
		if e.isBlank[c.Name] == nil {
			return name
		}
		return sql.Exprf("CASE WHEN {1} THEN {2} ELSE {3} END AS {3}", sql.Or(e.isBlank[c.Name]...), g.Literal(c.Blank(), c.Type), name)
	})
}

// rawRow is the text that a bad row is set aside with.
func (e erasures) rawRow() sql.Expr {
	return sql.Choose(e.isErased == nil, "_raw", sql.Exprf("CASE WHEN {1} THEN {2} ELSE _raw END AS _raw", sql.Or(e.isErased...), erasedRow))
}

// problem hides what is wrong with such a row, as that may quote it.
func (e erasures) problem(found sql.Expr) sql.Expr {
	return sql.Choose(e.isErased == nil, found, sql.Exprf("CASE WHEN {1} AND {2} IS NOT NULL THEN {3}\nELSE {2} END", sql.Or(e.isErased...), found, erasedReason))
}

// keeps holds where a column's rules apply. It is absent if they always do.
func (e erasures) keeps(c *spec.Column) sql.Cond {
	return sql.Not(sql.Or(e.isBlank[c.Name]...)).If(e.waivesRules && e.isBlank[c.Name] != nil)
}

// EraseBadRows empties the rows of erased members that a table has set aside. It types their keys
// again as a load does, so it does not matter how a file spelt them.
func EraseBadRows(s sql.Step, table *spec.Table, inForce []*spec.Erasure) {
	_, badRows := erased.Of(inForce, table)
	if len(badRows) == 0 {
		return
	}
	if s.Can().ConversionMacros {
		// The executor defines these only for a step that reads a source.
		s.Work(sql.Each(dialect.DuckDB{}.Setup(), func(macro string) sql.Statement { return sql.Statement(macro) })...)
	}
	d := newDerivation(s.Gen, table)
	e := findErasures(d, inForce)
	read := sql.Filter(table.Columns, func(c *spec.Column) bool { return c.Name != spec.UnchangedColumn })
	named := sql.List(sql.Each(read, func(c *spec.Column) sql.Expr { return d.value(c).As(s.Name(c.Name)) }))
	typed := sql.Queryf("SELECT content AS _raw,\n  {1}\nFROM {2}\nWHERE table_name = {3} AND content <> {4}",
		sql.List(sql.Each(table.Source.Columns, func(c *spec.SourceColumn) sql.Expr { return fromBadRow(s.Gen, table, c) })),
		s.Stored(ddl.Quarantine), s.Text(table.Name), erasedRow)
	emptyBadRows(s.Note("Empty their bad rows"), table, sql.Select(`
		SELECT DISTINCT _raw FROM (
		  SELECT _raw, {named}
		  FROM (
		    {derived}
		  ) AS derived
		) AS named
		{erasures}
		WHERE {is_erased}`,
		sql.Args{"named": named.With(e.sourceKeys...), "derived": d.over(typed), "erasures": e.joins, "is_erased": sql.Or(e.isErased...)}))
	for _, subject := range badRows {
		eraseOlderBadRows(s, subject)
	}
}

// fromBadRow reads a column back from the quarantine. A row is there as it was written if a value did not fit, and typed otherwise.
func fromBadRow(g sql.Gen, table *spec.Table, c *spec.SourceColumn) sql.Expr {
	texts := sql.List(sql.Each(namesOf(table, c), func(name string) sql.Expr { return sql.Expr(g.Dialect.JSONField("content", name)) }))
	text := sql.Choose(len(texts) == 1, texts[0], sql.Exprf("coalesce({1})", texts))
	value, plain := g.Convert(text, "VARCHAR", c.Type, dialect.SpellingOf(table.Source, c)), g.Convert(text, "VARCHAR", c.Type, dialect.Spelling{})
	return sql.Choose(value == plain, value, sql.Exprf("coalesce({1}, {2})", value, plain)).As(g.Name(c.Name))
}

// namesOf lists the names that a source's column has had, as far as the model still tells.
func namesOf(table *spec.Table, c *spec.SourceColumn) []string {
	names := []string{c.Name}
	for _, stored := range table.Columns {
		if former := stored.RenamedFrom; stored.From == c && former != "" && table.Source.Column(former) == nil {
			names = append(names, former)
		}
	}
	return names
}

// eraseOlderBadRows is for the rows that were set aside when the key's column had a name that the
// model no longer tells. As it could be any of their values, a row goes if the key is anywhere in it.
func eraseOlderBadRows(s sql.Step, subject spec.Subject) {
	var lacksName []sql.Cond
	for _, key := range subject.Key {
		for _, input := range subject.Table.Inputs(key) {
			lacksName = append(lacksName, sql.And(sql.Each(namesOf(subject.Table, input), func(name string) sql.Cond {
				return sql.Condf("NOT contains(content, {1})", s.Text(`"`+name+`":`))
			})...))
		}
	}
	emptyBadRows(s, subject.Table, sql.Queryf("SELECT DISTINCT content AS _raw FROM {1} AS q\nCROSS JOIN ({2}) AS k\nWHERE table_name = {3} AND {4}",
		s.Stored(ddl.Quarantine), erased.NewFinder(s.Gen, subject.Match, 0).Texts(), s.Text(subject.Table.Name),
		sql.And(sql.Or(lacksName...), "contains(content, split_part(_was, chr(31), 1))")))
}

func emptyBadRows(s sql.Step, table *spec.Table, contents sql.Query) {
	s.Write(sql.Change(`
		MERGE INTO {quarantine} AS t
		USING {contents} AS s ON t.table_name = {table} AND t.content = s._raw
		WHEN MATCHED THEN UPDATE SET content = {content}, reason = {reason}`,
		sql.Args{"quarantine": s.Stored(ddl.Quarantine), "contents": contents.Relation(), "table": s.Text(table.Name), "content": erasedRow, "reason": erasedReason}))
}
