package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/planner/reader"
	"starloom/spec"
)

// readSource makes {typed}: the due rows, as the source declares them, with
// _problem set where a value does not fit.
func (b *builder) readSource(input *Input, name string) {
	source := input.Source
	b.let("record")
	b.let("filled")
	can := b.Dialect.Capabilities()
	if can.UploadsRows && source.IsUploaded() {
		b.readAndUpload(input, name)
		return
	}
	b.let("raw", b.rawRows(input))
	var converted, values []string
	// A row that no listed file accounts for must not go missing.
	misfits := when(input.InPlace, "WHEN _delivery IS NULL THEN "+b.Dialect.Text(UnlistedFile))
	for _, column := range source.Columns {
		name := b.Dialect.Quote(column.Name)
		value, misfit, typed := "$"+ValueParam(column.Name), "$"+MisfitParam(column.Name), b.Dialect.Quote(column.Name+"#typed")
		if can.ConversionMacros {
			value, misfit = b.Dialect.Convert(name, "", column.Type, dialect.SpellingOf(source, column)), b.Dialect.Misfit(name, typed, column.Type)
		}
		converted, values = append(converted, value+" AS "+typed), append(values, typed+" AS "+name)
		if column.Type.Kind != spec.String {
			misfits = append(misfits, fmt.Sprintf("WHEN %s\n    THEN %s", misfit, b.misfitMessage(source, column)))
		}
	}
	b.let("values", values...)
	b.let("converted", converted...)
	b.let("problem", firstOf(misfits))
	b.let("carried", slices.Concat([]string{"_delivery"}, when(source.Format == spec.Parquet || !can.RowIDs, "_record"), when(b.ranksByPath(input), "_path"))...)
	b.let("extras", slices.Concat(
		when(source.Format == spec.CSV, "_blank"),
		when(source.Quarantine, "CASE WHEN _problem IS NOT NULL THEN "+b.sourceRowAsJSON(source)+" END AS _raw"))...)
	input.Select = b.render(`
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
		) AS checked`)
	b.keepTyped(input, name)
}

// keepTyped reads Parquet as often as it is needed, which is cheap, and anything else once.
func (b *builder) keepTyped(input *Input, name string) {
	source := input.Source
	var read *Statement
	if isParquet := source.Format == spec.Parquet; isParquet && !input.isCopied || b.Dialect.Capabilities().RowIDs {
		read = b.addSQL(Read, "", b.createTemporary(choose(isParquet, "VIEW", "TABLE"), name, input.Select))
	} else {
		read = b.create(Read, "TABLE", name, "", input.Select)
	}
	read.Input, read.Prepare = input, input.Prepare
	if b.let("typed", b.scope[name]...); !b.Dialect.Capabilities().RowIDs || source.Format == spec.Parquet {
		return
	}
	if source.IsFiles() {
		b.only("deliveries", func() { b.add(Index, "", "SELECT _delivery, min(rowid) FROM {typed} GROUP BY _delivery") })
	}
	b.let("record", ", rowid AS _record")
	b.let("filled", when(source.Format == spec.CSV, "WHERE NOT _blank")...)
}

func (b *builder) ranksByPath(input *Input) bool {
	return input.Source == b.table.Source && b.table.Sequence != nil && b.table.Sequence.Name == spec.PathColumn
}

// rawRows selects the declared columns as they are written.
func (b *builder) rawRows(input *Input) string {
	source := input.Source
	var columns []string
	for _, column := range source.Columns {
		origin := "$" + OriginParam(column.Name)
		columns = append(columns, b.withoutNullValues(source, origin)+" AS "+b.Dialect.Quote(column.Name))
	}
	if store := b.Dialect.ObjectStore(); store != nil && source.IsFiles() {
		return b.objectRows(store, input, columns)
	}
	local := scope{"columns": columns, "filter": nil, "bookkeeping": slices.Concat(
		[]string{b.cast(choose(source.IsFiles(), "$delivery", "$first_delivery"), bigintType) + " AS _delivery"},
		when(source.Format == spec.Parquet, "file_row_number AS _record"),
		when(source.Format == spec.CSV, "$is_blank AS _blank"),
		when(b.ranksByPath(input), "$"+OriginParam(spec.PathColumn)+" AS _path"))}
	if !b.Dialect.Capabilities().RowIDs {
		local["bookkeeping"] = append(local["bookkeeping"], b.Dialect.RowNumber()+" AS _record")
	}
	switch {
	case source.Computed != nil:
	case source.Query != nil:
		input.Relation = b.expression(source.Query)
	case source.Table != nil:
		input.Relation = b.qualify(source.Table)
	}
	call := reader.Call{Paths: "$paths", Header: "$header", Delimiter: "$delimiter", Compression: "$compression", LongestLine: "$longest_line"}
	local.let("reader", call.SQL(source.Format)+input.Relation)
	if cursor := source.Cursor; cursor != nil {
		value := choose(!b.Dialect.Capabilities().ConversionMacros, "$cursor_value", b.Dialect.Convert("$"+OriginParam(cursor.Name), "", cursor.Type, dialect.SpellingOf(source, cursor)))
		bound := b.cast("$last_cursor", cursor.Type)
		if source.Lookback > 0 {
			bound += fmt.Sprintf(choose(cursor.Type.IsTime(), " - INTERVAL '%d SECOND'", " - %d"), source.Lookback)
		}
		local.let("filter", fmt.Sprintf("WHERE $last_cursor IS NULL OR %[1]s >= %[2]s OR %[1]s IS NULL", value, bound))
	}
	return local.render(`
		SELECT
		  {columns},
		  {bookkeeping}
		FROM {reader} AS delivered
		{filter}`)
}

func (b *builder) withoutNullValues(source *spec.Source, value string) string {
	if len(source.NullValues) == 0 {
		return value
	}
	return fmt.Sprintf("CASE WHEN %s NOT IN (%s) THEN %s END", b.asText(value), strings.Join(each(source.NullValues, b.Dialect.Text), ", "), value)
}

func (b *builder) misfitMessage(source *spec.Source, column *spec.SourceColumn) string {
	hint := ""
	switch {
	case column.Format != "":
		hint = " in the format " + column.Format
	case column.Type.IsTime():
		hint = "; unless the year comes first, set `format` on the column, such as %d/%m/%Y"
	case column.Type.IsNumber() && source.Format == spec.CSV:
		hint = "; if it is valid, widen the type, or set `decimal_separator`, `thousands_separator` or `null_values` on the source"
	}
	return fmt.Sprintf("%s || %s || %s", b.Dialect.Text("column "+column.Name+`: "`), b.shown(column.Name, column.Personal),
		b.Dialect.Text(fmt.Sprintf(`" does not fit %s%s`, column.Type, hint)))
}

func (b *builder) sourceRowAsJSON(source *spec.Source) string {
	return b.Dialect.JSON(each(source.Columns, func(c *spec.SourceColumn) string { return c.Name }))
}

// listFiles sets {files}, with a row for each due delivery. Values from the path come typed.
func (b *builder) listFiles(input *Input) {
	b.let("path_columns", each(input.PathColumns, func(c *spec.SourceColumn) string { return b.Dialect.Quote(InPath(c.Name)) })...)
	// A delivery that is read again keeps the run, which ranks it, and the time of its first load.
	b.let("loaded_in", when(b.redo != nil, ", _rank, _at")...)
	const listed = "SELECT * FROM (VALUES ($files)) AS f ({path_columns,} _delivery, _path, fingerprint, path_values, stamp{loaded_in})"
	if b.Dialect.Capabilities().Transactions {
		b.work("files", "", listed)
	} else {
		// Storing a table would cost more than parsing the list twice.
		b.let("files", b.render("("+listed+")"))
	}
}
