package source

import (
	"cmp"

	"starloom/internal/dialect"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/planner/reader"
	"starloom/spec"
)

// readAndUpload types files on the embedded engine, so that every target reads
// them alike, and sends the rows on as Parquet.
func (r reading) readAndUpload(s sql.Step) Typed {
	embedded := s.Gen
	embedded.Dialect = dialect.DuckDB{}
	local := s.Embedded(embedded)
	typed, columns := r.read(local), r.uploadedColumns()
	sent := sql.Each(columns, func(c dialect.Column) sql.Expr {
		name := local.Name(c.Name)
		return sql.Choose(c.Name == "_record", local.Cast(name, c.Type).As(name), name)
	})
	local.If(sql.Deliveries).Add(plan.Statement{Role: plan.Upload, Gives: []plan.Param{plan.Uploaded}}, sql.Change(`
		COPY (
		  SELECT {sent} FROM ({records})
		) TO {outbox} (FORMAT parquet, FILE_SIZE_BYTES '200MB')`,
		sql.Args{"sent": sql.List(sent), "records": typed.records(), "outbox": param(plan.Outbox)}))

	received := s.Temporary(r.name)
	for _, statement := range s.Dialect.Uploaded(string(received), columns) {
		s.If(sql.Deliveries).Work(sql.Statement(statement))
	}
	return Typed{Rows: received}
}

func (r reading) uploadedColumns() (columns []dialect.Column) {
	for _, c := range r.input.Source.Columns {
		columns = append(columns, dialect.Column{Name: c.Name, Type: c.Type})
	}
	if r.input.Source.Quarantine {
		columns = append(columns, dialect.Column{Name: "_raw", Type: sql.TextType})
	}
	if r.input.Source.Unchanged.Any() {
		columns = append(columns, dialect.Column{Name: spec.UnchangedColumn, Type: sql.TextType})
	}
	if r.keepsPath {
		columns = append(columns, dialect.Column{Name: "_path", Type: sql.TextType})
	}
	columns = append(columns, typedElementColumns(r.input.Source)...)
	return append(columns, dialect.Column{Name: "_problem", Type: sql.TextType},
		dialect.Column{Name: "_delivery", Type: sql.BigIntType}, dialect.Column{Name: "_record", Type: sql.BigIntType})
}

// objectRows is rawRows for Parquet that the target reads where it lies. Joining each
// row to its file's entry in a list gives its delivery, and the values of its path.
func (r reading) objectRows(g sql.Gen) (rows sql.Query, isBetterCopied bool) {
	objects := g.Dialect.ObjectStore().Objects()
	r.input.InPlace, r.input.Prepare = true, sql.Each(objects.Prepare, sql.Finish)
	// The dialect fills in the parameters of its own SQL.
	for _, own := range append(r.input.Prepare, sql.Finish(objects.Rows)) {
		r.input.PerLayout = append(r.input.PerLayout, own.Params()...)
	}
	return sql.Select(`
		SELECT
		  {columns},
		  {path,} CAST(listed._delivery AS BIGINT) AS _delivery, delivered._record
		FROM {objects} AS delivered
		LEFT JOIN {listed} AS listed ON listed._object = delivered._object`,
		sql.Args{
			"columns": r.origins(g), "path": sql.Expr("listed._path").If(r.keepsPath),
			"objects": sql.Relation(objects.Rows), "listed": cmp.Or(sql.Expr(objects.Listed), param(reader.ListedParam)),
		}), objects.IsBetterCopied
}
