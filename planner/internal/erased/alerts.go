package erased

import (
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// shortestValue keeps values such as "no" from matching every alert.
const shortestValue = 4

// ClearAlerts takes out the text of the alerts that show a subject's personal values, as
// those may that were raised before the column was tagged. It must run while the values are still stored.
func ClearAlerts(s sql.Step, p *spec.Project, subject spec.Subject) {
	var quotes []sql.Cond
	var values []sql.Query
	for _, c := range subject.Blanks {
		names := sql.Each(subject.Table.Inputs(c), func(input *spec.SourceColumn) string { return input.Name })
		for _, name := range slices.Compact(append(names, c.Name)) {
			quotes = append(quotes, shows(s.Gen, "column "+name+`: "`, `"`), shows(s.Gen, " "+name+" = ", ""))
		}
		for _, table := range Holders(p, subject.Table, subject.Match, c) {
			if c.Type.Kind == spec.String && !table.Derived {
				values = append(values, NewFinder(s.Gen, subject.Match, 0).Select(sql.List{s.Name(c.Name).As("_value")}, table,
					sql.And(sql.Condf("length({1}) >= {2}", s.Name(c.Name), sql.Int(shortestValue)), HasValues(s.Gen, []*spec.Column{c}))))
			}
		}
	}
	isOurs := sql.Condf("table_name = {1}", s.Text(subject.Table.Name))
	s.Write(sql.Change(`
		MERGE INTO {alerts} AS t
		USING (
		  SELECT DISTINCT message AS _was FROM {alerts} AS a
		  CROSS JOIN {values} AS v
		  WHERE {is_ours} AND {shows_one}
		) AS s ON t.message = s._was AND {is_ours}
		WHEN MATCHED THEN UPDATE SET message = '(taken out by an erasure, as it showed a personal value)'`,
		sql.Args{
			"alerts": s.Stored(ddl.Alerts), "is_ours": isOurs, "shows_one": sql.Or(append(quotes, "contains(message, _value)")...),
			"values": sql.Union(append(values, sql.Queryf("SELECT {1} AS _value", s.Null(sql.TextType)))...).Relation(),
		}))
}

// shows holds for a message in which a label is followed by a value, and not by what stands for a hidden or empty one.
func shows(g sql.Gen, label, closing string) sql.Cond {
	return sql.Condf("contains(replace(replace(' ' || message, {1}, ''), {2}, ''), {3})", g.Text(label+spec.Hidden+closing), g.Text(label+"NULL"), g.Text(label))
}
