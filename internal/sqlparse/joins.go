package sqlparse

import (
	"cmp"

	"starloom/spec"
)

// fromClauseOf gives nil unless the query is one SELECT with no clause but FROM and WHERE, over plain joins of tables.
func fromClauseOf(query node) []spec.FromItem {
	isPlain := query.text("type") == "SELECT_NODE" &&
		query.hasOnly("cte_map", "select_list", "from_table", "where_clause", "aggregate_handling") &&
		len(query.child("cte_map")) == 0 && query.text("aggregate_handling") == "STANDARD_HANDLING"
	if !isPlain {
		return nil
	}
	return appendTables(nil, query.child("from_table"))
}

// appendTables flattens a tree of joins, or gives nil if it holds anything but tables and plain joins.
func appendTables(items []spec.FromItem, from node) []spec.FromItem {
	if from.text("type") == "BASE_TABLE" && len(from.path()) == 1 && from.hasOnly("alias", "table_name", "qualified_name") {
		return append(items, spec.FromItem{Table: from.path()[0], Alias: cmp.Or(from.text("alias"), from.path()[0])})
	}
	kind, ok := kindOf(from)
	if !ok {
		return nil
	}
	leftStart := len(items)
	if items = appendTables(items, from.child("left")); items == nil {
		return nil
	}
	right := len(items)
	if items = appendTables(items, from.child("right")); items == nil || kind == spec.CrossJoin {
		return items
	}
	if len(items) > right+1 {
		// The condition belongs to a join in parentheses, and so to no one table.
		return nil
	}
	item := &items[right]
	item.Kind, item.LeftStart = kind, leftStart
	item.Using, item.IsNatural = from.texts("using_columns"), from.text("ref_type") == "NATURAL"
	item.On = equalitiesIn(from.child("condition"))
	return items
}

func kindOf(join node) (spec.JoinKind, bool) {
	if join.text("type") != "JOIN" || !join.hasOnly("left", "right", "condition", "join_type", "ref_type", "using_columns", "is_implicit") {
		return 0, false
	}
	switch join.text("ref_type") + " " + join.text("join_type") {
	case "CROSS INNER":
		return spec.CrossJoin, true
	case "REGULAR INNER", "NATURAL INNER":
		return spec.InnerJoin, true
	case "REGULAR LEFT", "NATURAL LEFT":
		return spec.LeftJoin, true
	default:
		return 0, false
	}
}

// equalitiesIn finds the equalities between columns that a condition requires.
func equalitiesIn(condition node) (pairs []spec.NamePair) {
	switch condition.text("type") {
	case "CONJUNCTION_AND":
		for _, part := range condition.list("children") {
			pairs = append(pairs, equalitiesIn(part)...)
		}
	case "COMPARE_EQUAL":
		left, isLeftColumn := columnName(condition.child("left"))
		right, isRightColumn := columnName(condition.child("right"))
		if isLeftColumn && isRightColumn {
			return []spec.NamePair{{left, right}}
		}
	}
	return pairs
}

func columnName(n node) (spec.ColumnName, bool) {
	switch parts := n.texts("column_names"); len(parts) {
	case 1:
		return spec.ColumnName{Column: parts[0]}, true
	case 2:
		return spec.ColumnName{Alias: parts[0], Column: parts[1]}, true
	default:
		return spec.ColumnName{}, false
	}
}
