package planner

import (
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/internal/sqltext"
)

// UnlistedFile is the problem of a row that no due file accounts for.
const UnlistedFile = "the engine read a file that is not due; rename any whose path holds * ? [ ] { } or a comma"

// readAndUpload types files on the embedded engine, so that every target reads
// them alike, and sends the rows on as Parquet.
func (b *builder) readAndUpload(input *Input, name string) {
	source, first := input.Source, len(b.step.Statements)
	embedded := *b.compiler
	embedded.Dialect = dialect.DuckDB{}
	local := &builder{scope: scope{}, compiler: &embedded, table: b.table, step: b.step, conditions: b.conditions}
	local.readSource(input, name)

	var columns []dialect.Column
	for _, c := range source.Columns {
		columns = append(columns, dialect.Column{Name: c.Name, Type: c.Type})
	}
	for _, text := range slices.Concat(when(source.Quarantine, "_raw"), when(b.ranksByPath(input), "_path"), []string{"_problem"}) {
		columns = append(columns, dialect.Column{Name: text, Type: textType})
	}
	columns = append(columns, dialect.Column{Name: "_delivery", Type: bigintType}, dialect.Column{Name: "_record", Type: bigintType})
	local.let("sent", each(columns, func(c dialect.Column) string {
		return choose(c.Name == "_record", local.cast(c.Name, c.Type)+" AS _record", embedded.Dialect.Quote(c.Name))
	})...)
	local.only("deliveries", func() {
		local.add(Upload, "", `
			COPY (
			  SELECT {sent} FROM (SELECT *{record} FROM {typed} {filled})
			) TO $outbox (FORMAT parquet, FILE_SIZE_BYTES '200MB')`)
	})
	for i := range b.step.Statements[first:] {
		b.step.Statements[first+i].Embedded = true
	}

	b.let("typed", b.Dialect.Quote(b.table.Name+"__"+name))
	b.only("deliveries", func() {
		for _, sql := range b.Dialect.Uploaded(b.scope["typed"][0], columns) {
			b.addSQL(Work, "", sql)
		}
	})
}

// objectRows reads Parquet where it lies. Joining each row to its file's entry
// in $listed gives its delivery, and the values of its path.
func (b *builder) objectRows(store dialect.ObjectStore, input *Input, columns []string) string {
	prepare, relation, isBetterCopied := store.Objects()
	input.Prepare, input.InPlace, input.isCopied = prepare, true, isBetterCopied
	return scope{
		"columns": columns, "relation": {relation}, "path": when(b.ranksByPath(input), "listed._path"),
	}.render(`
		SELECT
		  {columns},
		  {path,} CAST(listed._delivery AS BIGINT) AS _delivery, delivered._record
		FROM {relation} AS delivered
		LEFT JOIN $listed AS listed ON listed._object = delivered._object`)
}

// Printed gives SQL with its parameters as the engine spells them.
func Printed(d dialect.Dialect, sql string) string {
	if d.ParamPrefix() == "$" || !strings.Contains(sql, "$") {
		return sql
	}
	return sqltext.Fill(sql, "$", "", func(name string) (string, bool) { return d.ParamPrefix() + name, true })
}
