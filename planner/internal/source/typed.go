package source

import (
	"slices"

	"starloom/internal/dialect"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// Typed is a source's due rows under its declared names and types, with _problem set where a value does not fit.
type Typed struct {
	Rows sql.Relation
	// numbersByRowID is set if the rows lack _record, and skipsBlanks if they have _blank.
	numbersByRowID, skipsBlanks bool
	// skipsEmptyLists is set if the rows are exploded, and an empty list means nothing to the table.
	skipsEmptyLists bool
	// skipsDeletes is set for a junk dimension of change events. The zeros that a delete has for its values are no combination.
	skipsDeletes bool
}

// records selects the rows that are not blank, each with its number.
func (t Typed) records() sql.Query {
	isKept := sql.And(sql.Cond("NOT _blank").If(t.skipsBlanks), isRow.If(t.skipsEmptyLists), sql.Cond("coalesce(_op, '') <> 'd'").If(t.skipsDeletes))
	return sql.Queryf("SELECT {1} FROM {2} {3}", sql.List{"*", sql.Expr("rowid AS _record").If(t.numbersByRowID)}, t.Rows, sql.Where(isKept))
}

// reading is one source, as one table reads it.
type reading struct {
	input *plan.Input
	// name is that of the work table.
	name string
	// relation holds the rows of a source that is computed from the model's own tables.
	relation sql.Relation
	// lastCursor is set if the source has a cursor.
	lastCursor sql.Param
	// keepsPath is set if rows are ranked by the path of their file.
	keepsPath bool
}

// ReadOutside reads all of a table that is not the table's own source.
func ReadOutside(s sql.Step, source *spec.Source, name string) Typed {
	return reading{input: &plan.Input{Source: source}, name: name}.read(s)
}

func (r reading) read(s sql.Step) Typed {
	source := r.input.Source
	switch {
	case !s.Can().UploadsRows || !source.IsFiles() && !source.IsUploaded():
		return r.store(s, r.typedRows(s.Gen, r.rawRows(s.Gen)), source.Explode != "")
	case source.IsUploaded():
		return r.readAndUpload(s)
	default:
		raw, isBetterCopied := r.objectRows(s.Gen)
		return r.store(s, r.typedRows(s.Gen, raw), isBetterCopied)
	}
}

// store keeps a copy of the rows, except of Parquet that is cheap to read as often as it is needed.
func (r reading) store(s sql.Step, rows sql.Query, copiesParquet bool) Typed {
	source := r.input.Source
	var table sql.Creation
	switch {
	case source.Format == spec.Parquet && !copiesParquet:
		table = s.NewTempView(r.name)
	case s.Can().RowIDs:
		table = s.NewTempTable(r.name)
	default:
		table = s.NewTable(r.name)
	}
	s.Work(table.Before...)
	r.input.Create, r.input.Select, r.input.Empty = string(table.Head), sql.Finish(rows), sql.Finish(r.noRows(s.Gen))
	r.input.PerLayout = append(r.input.PerLayout, reader.Params(source, r.input.InPlace)...)
	s.Add(plan.Statement{
		Role: plan.Read, Input: r.input, SQL: slices.Concat(plan.SQL{{Text: r.input.Create}}, r.input.Select),
		Gives: []plan.Param{
			plan.Deliveries, plan.FirstDelivery, plan.Files, plan.Yielded,
			plan.Withdrawn, plan.Earlier, plan.Withdraws, plan.Rewrites, plan.Trial,
		},
	}, "")
	if r.hasRecord(s.Gen) {
		return Typed{Rows: table.Name}
	}
	if source.IsFiles() {
		s.If(sql.Deliveries).Add(plan.Statement{Role: plan.Index}, sql.Changef("SELECT _delivery, min(rowid) FROM {1} GROUP BY _delivery", table.Name))
	}
	return Typed{Rows: table.Name, numbersByRowID: true, skipsBlanks: source.Format.HasHeader()}
}

// noRows has the columns of typedRows.
func (r reading) noRows(g sql.Gen) sql.Query {
	columns := r.uploadedColumns()
	if r.input.Source.Format.HasHeader() {
		columns = append(columns, dialect.Column{Name: "_blank", Type: spec.Type{Kind: spec.Boolean}})
	}
	columns = sql.Filter(columns, func(c dialect.Column) bool { return c.Name != "_record" || r.hasRecord(g) })
	return sql.Queryf("SELECT {1} WHERE FALSE", sql.List(sql.Each(columns, func(c dialect.Column) sql.Expr { return g.Null(c.Type).As(g.Name(c.Name)) })))
}

// hasRecord reports whether rows are numbered as they are read.
func (r reading) hasRecord(g sql.Gen) bool {
	return r.input.Source.Format == spec.Parquet || r.input.Source.Format == spec.JSONL || !g.Can().RowIDs
}

// typedRows converts the columns of raw rows, and names the first of each row that does not fit.
func (r reading) typedRows(g sql.Gen, raw sql.Query) sql.Query {
	source := r.input.Source
	var converted, values sql.List
	var misfits []sql.Branch
	if r.input.InPlace {
		// A row that no listed file accounts for must not go missing.
		misfits = append(misfits, sql.Branch{When: "_delivery IS NULL", Then: g.Text(reader.UnlistedFile)})
	}
	if source.Format == spec.JSONL {
		misfits = append(misfits, sql.Branch{When: "_fault IS NOT NULL", Then: sql.Expr(reader.JSONFault())})
	}
	if source.Format == spec.XLSX {
		misfits = append(misfits, sql.Branch{When: "_cell_problem IS NOT NULL", Then: "_cell_problem"})
	}
	for _, column := range source.Columns {
		name, typed := g.Name(column.Name), typedName(g, column)
		value, misfit := param(reader.ValueParam(column.Name)), sql.Cond(param(reader.MisfitParam(column.Name)))
		spelling := dialect.SpellingOf(source, column)
		if source.IsText() {
			value, misfit = convertCell(g, source, column), g.Misfit(name, typed)
		}
		converted, values = append(converted, value.As(typed)), append(values, typed.As(name))
		if column.Type.Kind != spec.String || mayBeBinary(source) {
			misfits = append(misfits, sql.Branch{When: misfit, Then: misfitMessage(g, column, spelling, source.IsText())})
		}
	}
	extras := sql.List{sql.Expr("_blank").If(source.Format.HasHeader()), g.Name(spec.UnchangedColumn).If(source.Unchanged.Any())}
	if source.Quarantine {
		extras = append(extras, sql.Exprf("CASE WHEN _problem IS NOT NULL THEN {1} END AS _raw", writtenRowAsJSON(g, source)))
	}
	return sql.Select(`
		SELECT
		  {values,}
		  {extras,}
		  {carried}, _problem
		FROM (
		  SELECT *,
		    {problem} AS _problem
		  FROM (
		    SELECT *,
		      {converted}
		    FROM (
		      {raw}
		    ) AS as_written
		  ) AS converted
		) AS checked`,
		sql.Args{
			"values": values, "extras": extras, "problem": sql.FirstText(misfits...), "converted": converted, "raw": raw,
			"carried": sql.List{"_delivery", sql.Expr("_record").If(r.hasRecord(g)), sql.Expr("_path").If(r.keepsPath)}.With(elementColumns(source)...),
		})
}

func typedName(g sql.Gen, column *spec.SourceColumn) sql.Expr { return g.Name(column.Name + "#typed") }

// mayBeBinary reports whether a source may store its text as bytes, which need not be UTF-8.
func mayBeBinary(source *spec.Source) bool { return !source.IsText() && source.Computed == nil }

// writtenRowAsJSON gives text that was stored as bytes as the text that it is, so that an erasure finds a key in it.
func writtenRowAsJSON(g sql.Gen, source *spec.Source) sql.Expr {
	return g.JSON(columnNames(source), sql.Each(source.Columns, func(c *spec.SourceColumn) sql.Expr {
		written := g.Name(c.Name)
		return sql.Choose(c.Type.Kind == spec.String && mayBeBinary(source), sql.Exprf("coalesce({1}, {2})", typedName(g, c), g.AsText(written)), written)
	}))
}

func rowAsJSON(g sql.Gen, source *spec.Source) sql.Expr {
	return g.JSON(columnNames(source), g.Names(columnNames(source)))
}

func columnNames(source *spec.Source) []string {
	return sql.Each(source.Columns, func(c *spec.SourceColumn) string { return c.Name })
}

func param(p plan.Param) sql.Expr { return sql.Param{Param: p}.Value() }
