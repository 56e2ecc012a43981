package source

import (
	"starloom/internal/dialect"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/reader"
	"starloom/spec"
)

// dateCell is how a workbook's date cell reaches a column that has a `format`.
const dateCell = `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d.*`

// convertCell converts a declared column of a source that is all text. A column of a workbook
// may mix date cells with dates that were typed as text, and its `format` is only for the latter.
func convertCell(g sql.Gen, source *spec.Source, column *spec.SourceColumn) sql.Expr {
	if source.Format == spec.JSONL {
		return param(reader.ValueParam(column.Name))
	}
	name, spelling := g.Name(column.Name), dialect.SpellingOf(source, column)
	asText := g.Convert(name, "VARCHAR", column.Type, spelling)
	if source.Format != spec.XLSX || column.Format == "" {
		return asText
	}
	spelling.Format = ""
	return sql.Exprf("CASE WHEN regexp_full_match({1}, {2}) THEN {3} ELSE {4} END", name, g.Text(dateCell), g.Convert(name, "VARCHAR", column.Type, spelling), asText)
}
