package spec

import (
	"slices"
	"strings"
)

// Tracer says where the values of a piece of SQL come from. `columns` lists the columns of a table,
// or nothing if they are not known. An expression reads one table, whose name is empty.
type Tracer func(columns func(TableName) []string) Origins

// Origins is where the columns of a query's result come from.
type Origins struct {
	// Scans has an entry for each time that a table is read, so a table that is joined to itself has two.
	Scans   []TableName
	Outputs []Output
	// Rest stands for any column that Outputs does not name.
	Rest Output
	// Ties lists the pairs of columns that a join or a WHERE requires to be equal.
	Ties [][2]Origin
}

// Origin is a column of one of the Scans.
type Origin struct {
	Scan   int
	Column string
}

// Output is a column of a result.
type Output struct {
	Name string
	// Reads has every column that it depends on. Shows has those whose values can appear in it, and so not one that
	// only chooses or orders. Copies has those that it holds unchanged but for their type.
	Reads, Shows, Copies []Origin
	// IsAltered is set if some rows have a value that is none of the Copies.
	IsAltered bool
}

// Output finds a column by name.
func (o Origins) Output(name string) Output {
	if i := slices.IndexFunc(o.Outputs, func(out Output) bool { return strings.EqualFold(out.Name, name) }); i >= 0 {
		return o.Outputs[i]
	}
	return o.Rest
}

// origins traces the SQL or, if only that can be parsed, its variant for the embedded engine.
// If neither can, any result may be made of any column that the SQL names, or that a query's tables have.
func (e *Expr) origins(columns func(TableName) []string) Origins {
	for _, variant := range e.Variants() {
		if variant.Syntax.Trace != nil {
			return variant.Syntax.Trace(columns)
		}
	}
	guessed := Origins{Scans: []TableName{{}}, Rest: Output{IsAltered: true}}
	if e.Snippet.IsQuery {
		guessed.Scans = e.Syntax.Tables
	}
	for scan, table := range guessed.Scans {
		for _, name := range columns(table) {
			if e.Snippet.IsQuery || e.Mentions(name) {
				guessed.Rest.Reads = append(guessed.Rest.Reads, Origin{scan, name})
			}
		}
	}
	guessed.Rest.Shows = guessed.Rest.Reads
	return guessed
}
