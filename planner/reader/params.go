package reader

import (
	"strings"

	"starloom/planner/plan"
	"starloom/spec"
)

// The parameters that stand in a plan for the like-named fields of Files, Relation and Objects.
var (
	PathsParam       = plan.NewParam("paths")
	HeaderParam      = plan.NewParam("header")
	DelimiterParam   = plan.NewParam("delimiter")
	CompressionParam = plan.NewParam("compression")
	LongestLineParam = plan.NewParam("longest_line")
	DeliveryParam    = plan.NewParam("delivery")
	PathParam        = plan.NewParam("path")
	IsBlankParam     = plan.NewParam("is_blank")
	CellProblemParam = plan.NewParam("cell_problem")
	CursorParam      = plan.NewParam("cursor_value")
	SpoolParam       = plan.NewParam("extracted")
	ListedParam      = plan.NewParam("listed")
)

// OriginParam stands for a Column's Origin.
func OriginParam(column string) plan.Param { return columnParam("from_", column) }

// ValueParam stands for a Column's Value.
func ValueParam(column string) plan.Param { return columnParam("value_of_", column) }

// MisfitParam stands for a Column's Misfit.
func MisfitParam(column string) plan.Param { return columnParam("misfit_in_", column) }

// columnParam keeps a parameter's name one word. The columns of a joined source have signs in their names that no
// model's name can have, and a middle dot, which SQL takes for a letter, stands for those.
func columnParam(prefix, column string) plan.Param {
	return plan.NewParam(prefix + strings.ReplaceAll(strings.ReplaceAll(column, ".", "·"), "#", "··"))
}

// Values fills in the parameters.
func (f Files) Values() plan.Values {
	return withColumns(f.Columns, plan.Values{
		PathsParam: f.Paths, HeaderParam: f.Header, DelimiterParam: f.Delimiter, CompressionParam: f.Compression,
		LongestLineParam: f.LongestLine, DeliveryParam: f.Delivery, PathParam: f.Path, IsBlankParam: f.IsBlank,
		CellProblemParam: f.CellProblem,
	})
}

// Values fills in the parameters.
func (r Relation) Values() plan.Values {
	return withColumns(r.Columns, plan.Values{CursorParam: r.Cursor, SpoolParam: r.Spool})
}

// Values fills in the parameters, other than the dialect's own.
func (o Objects) Values() plan.Values {
	return withColumns(o.Columns, plan.Values{ListedParam: o.Listed})
}

func withColumns(columns []Column, values plan.Values) plan.Values {
	for _, c := range columns {
		values[OriginParam(c.Name)], values[ValueParam(c.Name)], values[MisfitParam(c.Name)] = c.Origin, c.Value, c.Misfit
	}
	return values
}

// Params lists the parameters that Values will fill in for a source.
func Params(source *spec.Source, inPlace bool) (params []plan.Param) {
	columns := make([]Column, len(source.Columns))
	for i, c := range source.Columns {
		columns[i].Name = c.Name
	}
	values := Files{Columns: columns}.Values()
	if inPlace {
		values = Objects{Columns: columns}.Values()
	} else if !source.IsFiles() {
		values = Relation{Columns: columns}.Values()
	}
	for param := range values {
		params = append(params, param)
	}
	return params
}
