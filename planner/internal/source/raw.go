package source

import (
	"slices"

	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// rawRows selects the declared columns as they are written in files that the embedded engine reads, or in a table or query.
func (r reading) rawRows(g sql.Gen) sql.Query {
	source := r.input.Source
	bookkeeping := sql.List{
		g.Cast(sql.Choose(source.IsFiles(), param(reader.DeliveryParam), sql.FirstDelivery.Value()), sql.BigIntType).As("_delivery"),
		sql.Expr("file_row_number AS _record").If(source.Format == spec.Parquet || source.Format == spec.JSONL),
		sql.Expr("_element, _fault").If(source.Format == spec.JSONL),
		sql.Choose(source.Format == spec.JSONL, "_item", sql.Expr(reader.Item).As("_item")).If(source.Explode != ""),
		param(reader.IsBlankParam).As("_blank").If(source.Format.HasHeader()),
		param(reader.CellProblemParam).As("_cell_problem").If(source.Format == spec.XLSX),
		param(reader.PathParam).As("_path").If(r.keepsPath),
	}
	if !g.Can().RowIDs {
		bookkeeping = append(bookkeeping, sql.Expr(g.Dialect.RowNumber()).As("_record"))
	}
	return sql.Select(`
		SELECT
		  {columns},
		  {bookkeeping}
		FROM {delivered} AS delivered
		{past_cursor}`,
		sql.Args{"columns": r.origins(g), "bookkeeping": bookkeeping, "delivered": r.delivered(g), "past_cursor": sql.Where(r.isPastCursor(g))})
}

// delivered is what the rows come from.
func (r reading) delivered(g sql.Gen) sql.Relation {
	source, relation := r.input.Source, r.relation
	switch {
	case source.IsFiles():
		spelt := func(p plan.Param) string { return string(param(p)) }
		call := reader.Call{
			Paths: spelt(reader.PathsParam), Header: spelt(reader.HeaderParam), Delimiter: spelt(reader.DelimiterParam),
			Compression: spelt(reader.CompressionParam), LongestLine: spelt(reader.LongestLineParam),
		}
		return sql.Relation(sql.Choose(source.Format == spec.Parquet && source.Explode != "", call.Exploded(), call.SQL(source.Format)))
	case source.Extract != nil:
		relation = sql.Relation(param(reader.SpoolParam))
	case relation != "":
		relation = sql.Relation(g.Dialect.Respell(string(relation)))
	case source.Query != nil:
		relation = sql.Relation(g.UsersExpr(source.Query))
	default:
		relation = g.Outside(source.Table)
	}
	r.input.Relation = sql.Finish(relation)
	return relation
}

// origins gives each declared column as it was delivered, but for the texts that stand for no value, and then the list of the unchanged ones.
func (r reading) origins(g sql.Gen) sql.List {
	source := r.input.Source
	return sql.List(sql.Each(source.Columns, func(column *spec.SourceColumn) sql.Expr {
		origin := param(reader.OriginParam(column.Name))
		if empty := slices.Concat(source.NullValues, sql.Choose(column.MayBeUnchanged, source.Unchanged.Texts, nil)); len(empty) > 0 {
			origin = sql.Exprf("CASE WHEN {1} NOT IN ({2}) THEN {3} END", g.AsText(origin), sql.List(sql.Each(empty, g.Text)), origin)
		}
		return origin.As(g.Name(column.Name))
	})).With(listUnchanged(g, source))
}

// listUnchanged gives the column that says which values a row leaves as before. It is absent if the source has no `unchanged_values`.
func listUnchanged(g sql.Gen, source *spec.Source) sql.Expr {
	tags := []sql.Expr{"''"}
	for _, column := range sql.Filter(source.Columns, func(c *spec.SourceColumn) bool { return c.MayBeUnchanged }) {
		origin, texts := param(reader.OriginParam(column.Name)), sql.List(sql.Each(source.Unchanged.Texts, g.Text))
		isUnchanged := origin.IsNull().If(source.Unchanged.IsNull)
		if len(texts) > 0 {
			isUnchanged = sql.Or(isUnchanged, sql.Condf("{1} IN ({2})", g.AsText(origin), texts))
		}
		tags = append(tags, sql.Exprf("CASE WHEN {1} THEN {2} ELSE '' END", isUnchanged, g.Text(column.UnchangedTag())))
	}
	return sql.Concat(tags...).As(g.Name(spec.UnchangedColumn)).If(source.Unchanged.Any())
}

// isPastCursor holds for the rows that a source with a cursor may not have given before.
func (r reading) isPastCursor(g sql.Gen) sql.Cond {
	source := r.input.Source
	cursor := source.Cursor
	if cursor == nil {
		return ""
	}
	value := param(reader.CursorParam)
	bound := g.Cast(r.lastCursor.Value(), cursor.Type)
	if source.Lookback > 0 {
		bound = sql.Exprf("{1} - {2}", bound, sql.Choose(cursor.Type.IsTime(), sql.Seconds(source.Lookback), sql.Int(source.Lookback)))
	}
	if r.input.IsTrial {
		// A trial is about the rows that should have been loaded by now.
		return sql.Condf("{1} <= {2}", value, g.Cast(r.lastCursor.Value(), cursor.Type))
	}
	return sql.Or(r.lastCursor.Value().IsNull(), sql.Condf("{1} >= {2}", value, bound), value.IsNull())
}
