package sqlparse

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/sqltext"
	"starloom/spec"
)

// nameFinder collects the columns and tables in a tree.
type nameFinder struct {
	spec.Syntax
	text string
	// start is where text begins in the statement that was parsed.
	start int
}

// scope has the names that the SQL itself defines around a node, in lower case.
type scope struct{ tables, parameters []string }

func namesIn(tree node, text string, start int) spec.Syntax {
	f := nameFinder{IsParsed: true, text: text, start: start}
	f.visit(tree, scope{})
	slices.SortStableFunc(f.Columns, func(a, b spec.Name) int { return cmp.Compare(a.Offset, b.Offset) })
	slices.SortStableFunc(f.Tables, func(a, b spec.TableName) int { return cmp.Compare(a.Offset, b.Offset) })
	return f.Syntax
}

func (f *nameFinder) visit(n node, in scope) {
	// A WITH query can read those before it, and the rest of the statement can read them all.
	for _, entry := range n.child("cte_map").list("map") {
		f.visit(entry, in)
		in.tables = with(in.tables, entry.text("key"))
	}
	if from := n.child("from_table"); from != nil {
		f.ReadsOthers = f.ReadsOthers || !readsOnlyTables(from)
	}
	switch n.text("type") {
	case "BASE_TABLE":
		f.addTable(n, in)
	case "COLUMN_REF":
		f.addColumn(n, n.texts("column_names")[0], in)
		f.ReadsClock = f.ReadsClock || isClock(n.texts("column_names")[0])
	case "FUNCTION":
		f.ReadsClock = f.ReadsClock || callsClock(n)
		// In name.upper(), what looks like a schema is the function's first argument.
		if path := n.path(); len(path) > 1 {
			f.addColumn(n, path[0], in)
		}
	case "LAMBDA":
		if parameters := parametersOf(n); parameters != nil {
			f.visit(n.child("expr"), scope{in.tables, with(in.parameters, parameters...)})
			return
		}
	case "RECURSIVE_CTE_NODE":
		f.visit(n.child("left"), in)
		f.visit(n.child("right"), scope{with(in.tables, n.text("cte_name")), in.parameters})
		return
	}
	for _, child := range n.children() {
		if isWith := child["map"] != nil; !isWith {
			f.visit(child, in)
		}
	}
}

func (f *nameFinder) addTable(n node, in scope) {
	path := n.path()
	last := len(path) - 1
	if last > 0 || !slices.Contains(in.tables, strings.ToLower(path[0])) {
		f.Tables = append(f.Tables, spec.TableName{Text: path[last], Offset: n.location() - f.start, Qualifiers: path[:last]})
	}
}

func (f *nameFinder) addColumn(n node, name string, in scope) {
	if slices.Contains(in.parameters, strings.ToLower(name)) {
		return
	}
	// The parser's location may be that of a parenthesis around the name.
	offset := max(n.location()-f.start, 0)
	for token := range sqltext.Tokens(f.text[min(offset, len(f.text)):]) {
		if written, _ := token.Name(); strings.EqualFold(written, name) {
			break
		}
		offset += len(token.Text)
	}
	f.Columns = append(f.Columns, spec.Name{Text: name, Offset: offset})
}

// isClock reports whether a word gives the present date or time, with or without parentheses.
func isClock(word string) bool {
	return slices.Contains([]string{"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}, strings.ToLower(word))
}

// callsClock knows the names that each engine has for it.
func callsClock(call node) bool {
	name := strings.ToLower(call.text("function_name"))
	if path := call.path(); len(path) > 0 {
		name = strings.ToLower(path[len(path)-1])
	}
	switch arguments := len(call.list("children")) + len(call.list("arguments")); name {
	case "now", "today", "curdate", "getdate", "sysdate", "systimestamp", "ago",
		"transaction_timestamp", "get_current_time", "get_current_timestamp", "current_localtime", "current_localtimestamp":
		return true
	case "age":
		return arguments == 1
	case "unix_timestamp":
		return arguments == 0
	default:
		return isClock(name)
	}
}

// readsOnlyTables reports whether a FROM clause takes rows only from tables, subqueries and VALUES.
func readsOnlyTables(from node) bool {
	switch from.text("type") {
	case "BASE_TABLE", "SUBQUERY", "EXPRESSION_LIST", "EMPTY":
		return true
	case "JOIN":
		return readsOnlyTables(from.child("left")) && readsOnlyTables(from.child("right"))
	case "PIVOT":
		return readsOnlyTables(from.child("source"))
	default:
		return false
	}
}

// parametersOf gives a lambda's parameters. The parser also takes JSON's a -> 'b' for a lambda,
// so an arrow counts as one only if its right side uses a name from its left.
func parametersOf(lambda node) []string {
	parameters := firstNames(lambda.child("lhs"))
	isUsed := slices.ContainsFunc(firstNames(lambda.child("expr")), func(name string) bool { return slices.Contains(parameters, name) })
	if lambda.text("syntax_type") == "LAMBDA_KEYWORD" || isUsed {
		return parameters
	}
	return nil
}

func firstNames(tree node) (names []string) {
	if tree.text("type") == "COLUMN_REF" {
		return with(nil, tree.texts("column_names")[0])
	}
	for _, child := range tree.children() {
		names = append(names, firstNames(child)...)
	}
	return names
}

// with gives a longer copy of a list of lower-case names.
func with(names []string, more ...string) []string {
	names = slices.Clip(names)
	for _, name := range more {
		names = append(names, strings.ToLower(name))
	}
	return names
}
