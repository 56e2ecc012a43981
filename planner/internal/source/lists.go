package source

import (
	"slices"

	"starloom/internal/dialect"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Many rows can come from one line of JSON or one row of Parquet, and then share their _record. Two more columns tell them
// apart: _element is the place in a file that is a JSON array, and _item that in an exploded list. Both count from 1.
// An empty list has one row whose _item is 0. It is no row of any table, but can empty a group.

// elementColumns lists those of the two that a source's rows have.
func elementColumns(source *spec.Source) sql.List {
	return sql.List{}.With(sql.Expr("_element").If(source.Format == spec.JSONL), sql.Expr("_item").If(source.Explode != ""))
}

func typedElementColumns(source *spec.Source) []dialect.Column {
	return sql.Each(elementColumns(source), func(name sql.Expr) dialect.Column { return dialect.Column{Name: string(name), Type: sql.BigIntType} })
}

// placedProblem puts the elements that a bad row is in before what is wrong with it.
func placedProblem(g sql.Gen, source *spec.Source, problem sql.Expr) sql.Expr {
	if len(elementColumns(source)) == 0 {
		return problem
	}
	place := func(number sql.Expr, of string) sql.Expr {
		return sql.Exprf("CASE WHEN {1} > 0 AND {2} <> {3} THEN 'element ' || {4} || {5} ELSE '' END", number, problem, erasedReason, g.AsText(number), g.Text(of+": "))
	}
	return sql.Concat(place("_element", sql.Choose(source.Explode == "", "", " of the file")).If(source.Format == spec.JSONL), place("_item", " of "+source.Explode).If(source.Explode != ""), problem).As("_problem")
}

const (
	isEmptyList sql.Cond = "_item = 0"
	// isRow also holds where the list could not be read, which makes a bad row.
	isRow sql.Cond = "coalesce(_item, 1) > 0"
)

// emptiesGroups reports whether an empty list says which group has no rows.
func emptiesGroups(table *spec.Table, group []*spec.Column) bool {
	return table.Source.Explode != "" && len(group) > 0 && !slices.ContainsFunc(group, table.ReadsElement)
}

// latestLists says which rows r of exploded lists count, when a file has the same group more than once.
//
// If the group and an element are all that identify a row, each object is a whole version of its group, so only a file's
// highest sequence counts. Its other versions need not be kept, as they can only ever leave with it. If the grain tells
// the objects of a group apart, as it does the orders of a day, they all count.
func (b Batch) latestLists(s sql.Step, group []*spec.Column) sql.Cond {
	table, names := b.task.Table, s.Columns(group)
	ofObject := s.Columns(slices.DeleteFunc(slices.Clone(table.Key), table.ReadsElement))
	if len(ofObject.Without(names...)) > 0 {
		return isRow
	}
	var isLatest sql.Cond
	if table.Sequence != nil && !table.ReadsElement(table.Sequence) {
		version := names.With(b.task.Sequence(), "_delivery")
		earlier := s.Note("The versions of a group that the same file has a later one of").Table("earlier_lists", sql.Select(`
			SELECT * FROM (
			  SELECT {version}, _delivery AS _first, min(_record) AS _record FROM {rows} WHERE {is_whole} GROUP BY {version}
			) AS versions
			QUALIFY _sequence < max(_sequence) OVER (PARTITION BY {group}, _delivery)`,
			sql.Args{"version": version, "rows": b.Rows, "is_whole": version.AllSet(), "group": names}))
		isLatest = sql.Not(sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS e WHERE {e=r.2}", earlier, version)))
		if len(ofObject) == 0 {
			refuseGroups(s, group, earlier, " comes again in this file with a higher sequence, and nothing says whether that replaces these rows "+
				"or adds to them; add the column that identifies each object to the grain")
		}
	}
	b.refuseTiedLists(s, group, isLatest)
	return sql.And(isRow, isLatest)
}

// refuseTiedLists stops a batch that has versions of a group which differ, and which nothing ranks. Lists that share no grain are parts of one version.
func (b Batch) refuseTiedLists(s sql.Step, group []*spec.Column, isLatest sql.Cond) {
	table, names := b.task.Table, s.Columns(group)
	// Without a sequence the files of one run tie. With one, files that tie are parts of a revision, in whatever runs they come.
	rank, advice := sql.Expr("_delivery"), "; their `sequence` is the same, so nothing says which is right"
	if table.Sequence == nil {
		rank, advice = rankOfDelivery(), "; nothing says which is right, so set `sequence` to a column that ranks them"
	}
	version := names.With(b.task.Sequence())
	refuseGroups(s, group, sql.Select(`
		SELECT {group}, min(CASE WHEN _item = 0 THEN _delivery END) AS _first, min_by(_record, CASE WHEN _item = 0 THEN _delivery END) AS _record
		FROM (SELECT *, {rank} AS _rank FROM {rows} AS r WHERE {counts}) AS ranked
		GROUP BY {version}, _rank
		HAVING min(_item) = 0 AND max(_item) > 0`,
		sql.Args{"group": names, "rank": rank, "rows": b.Rows, "version": version, "counts": sql.And("_problem IS NULL", isLatest)}).Relation(),
		" has both an empty list and one with rows"+advice)

	row := version.With(b.task.Key().Without(names...)...)
	refuseGroups(s.If(b.Repeats), group, sql.Select(`
		SELECT * FROM (
		  SELECT {version}, _delivery AS _first, min(_record) AS _record, count(DISTINCT {object}) AS _known
		  FROM {rows} AS r
		  WHERE {counts}
		  GROUP BY {row}, _delivery
		) AS grains
		QUALIFY _known < max(_known) OVER (PARTITION BY {version}, _first)`,
		sql.Args{
			"version": version, "row": row, "rows": b.Rows, "counts": sql.And(isRow, row.AllSet(), isLatest),
			"object": s.Hash(elementColumns(table.Source).Without("_item").With("_record")),
		}).Relation(), " has lists that share some elements, and not others"+advice)
}

// refuseGroups stops the batch if there are any offenders, each of which has its group, its _first delivery and a _record.
func refuseGroups(s sql.Step, group []*spec.Column, offenders sql.Relation, fault string) {
	s.Gate(sql.Queryf(`
		SELECT _first, _record, {1} || {2}, count(*) OVER ()
		FROM {3} AS offenders
		ORDER BY _first, _record
		LIMIT 10`, s.Describe(group), s.Text(fault), offenders))
}
