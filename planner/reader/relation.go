package reader

import (
	"starloom/internal/dialect"
	"starloom/spec"
)

// Relation is the SQL with which the target reads a table or query.
type Relation struct {
	// Columns is in the source's order.
	Columns []Column
	// Cursor is the source's cursor in its declared type, if it has one.
	Cursor string
	// Spool is the relation that reads the rows of an operational database.
	Spool string
}

// NoRows is a query that gives the fields of a table or query without reading it.
func NoRows(relation string) string { return "SELECT * FROM " + relation + " AS delivered LIMIT 0" }

// ForRelation reads a table or query. A declared column that it lacks is NULL.
func ForRelation(d dialect.Dialect, source *spec.Source, shape Shape) Relation {
	var read Relation
	for _, column := range source.Columns {
		origin, stored := dialect.Literal(d, nil, column.Type), NullType
		if i, ok := shape.Positions[column.Name]; ok {
			origin, stored = delivered(d, shape.Fields[i]), shape.Fields[i].Type
		}
		read.add(d, source, column, origin, stored)
	}
	return read
}

func (r *Relation) add(d dialect.Dialect, source *spec.Source, column *spec.SourceColumn, origin, stored string) {
	spelling := dialect.SpellingOf(source, column)
	if column == source.Cursor {
		r.Cursor = d.Convert(origin, stored, column.Type, spelling)
	}
	r.Columns = append(r.Columns, converted(d, column, origin, stored, spelling))
}

// converted adds to a column's origin the conversion from its stored type.
func converted(d dialect.Dialect, column *spec.SourceColumn, origin, stored string, spelling dialect.Spelling) Column {
	name := d.Quote(column.Name)
	read := Column{Name: column.Name, Origin: origin, Value: d.Convert(name, stored, column.Type, spelling), Misfit: "FALSE"}
	if !dialect.AlwaysFits(stored, column.Type, spelling) {
		read.Misfit = d.Misfit(name, read.Value)
	}
	return read
}
