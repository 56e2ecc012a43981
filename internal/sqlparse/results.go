package sqlparse

import (
	"cmp"

	"starloom/spec"
)

// resultsOf lists the named results of a SELECT. It stops at an entry whose names it cannot tell,
// since of two results with one name the earlier keeps it.
func resultsOf(query node) (results []spec.Result) {
	for _, entry := range query.list("select_list") {
		column, isColumn := columnName(entry)
		switch {
		case isColumn:
			results = append(results, spec.Result{Name: cmp.Or(entry.text("alias"), column.Column), From: column})
		case entry.text("class") == "STAR" && entry.hasOnly("class", "relation_name"):
			results = append(results, spec.Result{IsStar: true, From: spec.ColumnName{Alias: entry.text("relation_name")}})
		case entry.text("class") == "COLUMN_REF" || !entry.all(func(n node) bool { return n.text("class") != "STAR" }):
			return results
		default:
			results = append(results, spec.Result{Name: entry.text("alias")})
		}
	}
	return results
}
