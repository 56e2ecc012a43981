package source

import (
	"cmp"
	"slices"
	"strings"

	"starloom/planner/internal/derived"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// deriveRows gives the table's own columns and the Roles, with the first _problem of each row.
func deriveRows(s sql.Step, t task.Task, request Request, typed Typed) sql.Relation {
	table := t.Table.AsRead()
	d, source := newDerivation(s.Gen, table), table.Source
	named := sql.List(sql.Each(table.Columns, func(c *spec.Column) sql.Expr { return d.value(c).As(s.Name(c.Name)) }))
	for _, column := range source.Columns {
		if !slices.ContainsFunc(table.Columns, func(c *spec.Column) bool { return strings.EqualFold(c.Name, column.Name) }) {
			named = append(named, s.Name(column.Name))
		}
	}
	erased := findErasures(d, t.Erased)
	outputs := erased.blanked(s.Gen, table.Columns)
	for _, r := range request.Roles {
		named, outputs = append(named, s.Cast(d.value(r.Column), r.Type).As(r.Name)), append(outputs, r.Name)
	}
	var raw sql.Expr
	if source.Quarantine {
		raw, outputs = sql.Exprf("coalesce(_raw, {1}) AS _raw", rowAsJSON(s.Gen, source)), append(outputs, erased.rawRow())
	}
	isDeleted := sql.Cond("FALSE")
	if table.DeletedWhen != nil {
		isDeleted = sql.And(sql.Condf("coalesce({1}, FALSE)", s.Try(s.UsersExpr(table.DeletedWhen))), d.isGiven(table.InputsOf(table.DeletedWhen)))
	}
	return s.MainIf(request.name == "" || s.IsMain()).Note("Compute the table's columns, and what is wrong with each row").TempView(cmp.Or(request.name, "rows"), sql.Select(`
		SELECT {outputs}, _delivery, _record,
		  {is_deleted} AS _deleted,
		  {problem} AS _problem
		FROM (
		  SELECT {raw,} {named}
		  FROM (
		    {derived}
		  ) AS derived
		) AS named
		{erasures}`,
		sql.Args{
			"outputs": outputs.With(request.carried...), "is_deleted": isDeleted,
			"problem": erased.problem(sql.FirstText(d.problems(request, isDeleted, erased)...)),
			"raw":     raw, "named": named.With(erased.sourceKeys...).With(d.failures...).With(request.carried...).With("_delivery", "_record", "_problem"),
			"derived": d.over(typed.records()), "erasures": erased.joins,
		}))
}

// problems lists what can be wrong with a row, in the order in which it is looked for.
// A delete needs only its key and its roles, and an empty list only its group and its roles, so the search ends early for them.
func (d *derivation) problems(request Request, isDeleted sql.Cond, erased erasures) []sql.Branch {
	reported := func(column sql.Expr) sql.Branch { return sql.Branch{When: column.IsSet(), Then: column} }
	failures := sql.Each(d.failures, reported)
	rules := []sql.Branch{reported("_problem")}
	var ofRoles []sql.Branch
	for _, r := range request.Roles {
		if !r.Column.IsCompound {
			ofRoles = append(ofRoles, sql.Branch{When: r.Name.IsNull(), Then: MustBeSet(d.Gen, r.Column, "it is the "+r.Setting).Then})
			continue
		}
		for _, part := range r.Column.Uses {
			// A path is always set, and is not among the row's columns.
			if part.Name != spec.PathColumn {
				ofRoles = append(ofRoles, MustBeSet(d.Gen, part, "it is in the "+r.Setting))
			}
		}
	}
	if emptiesGroups(d.table, request.Group) {
		rules = append(rules, sql.Branch{When: isEmptyList, Then: sql.FirstText(slices.Concat(ofRoles, request.Limits)...)})
	}
	deletedWhen := d.table.DeletedWhen
	if deletedWhen != nil {
		message := d.withInputs("deleted_when: "+deletedWhen.Shown+" cannot be computed", deletedWhen)
		rules = append(rules, sql.Branch{When: sql.And(d.raises(d.UsersExpr(deletedWhen)), d.isGiven(d.table.InputsOf(deletedWhen))), Then: message})
	} else {
		rules = append(rules, failures...)
	}
	for _, column := range d.table.Key {
		if !request.IgnoresIncompleteKeys {
			rules = append(rules, MustBeSet(d.Gen, column, "it identifies the row"))
		}
		rules = append(rules, d.checks(column)...)
	}
	if rules = slices.Concat(rules, ofRoles, request.Limits); deletedWhen != nil {
		rules = slices.Concat(rules, []sql.Branch{{When: isDeleted, Then: "NULL"}}, failures)
	}
	for _, column := range d.table.NonKey() {
		own := d.checks(column)
		if column.Required {
			isEmpty := MustBeSet(d.Gen, column, "it is required")
			own = slices.Insert(own, 0, sql.Branch{When: sql.And(isEmpty.When, d.isGiven(d.table.Inputs(column))), Then: isEmpty.Then})
		}
		for _, rule := range own {
			rules = append(rules, sql.Branch{When: sql.And(erased.keeps(column), rule.When), Then: rule.Then})
		}
	}
	return rules
}

// isGiven holds for a row that leaves none of some columns as before. It is absent if no row can.
func (d *derivation) isGiven(inputs []*spec.SourceColumn) sql.Cond {
	return sql.Not(derived.IsUnchanged(d.Gen, inputs...)).If(d.table.IsPartial())
}

// MustBeSet makes a row bad if a column is NULL.
func MustBeSet(g sql.Gen, column *spec.Column, why string) sql.Branch {
	if column.IsEnvelopes(spec.PositionColumn) {
		why += "; the event has no place in a log of PostgreSQL or MySQL, so set `sequence: [_committed_at, _path]` to rank by time"
	}
	return sql.Branch{When: g.Name(column.Name).IsNull(), Then: g.Text("column " + column.Name + " is empty, but " + why)}
}

// checks passes a row for which a check gives NULL, as SQL's CHECK does, and fails one for which it raises an error.
func (d *derivation) checks(c *spec.Column) []sql.Branch {
	return sql.Each(c.Checks, func(check *spec.Expr) sql.Branch {
		return sql.Branch{
			When: sql.And(sql.Condf("NOT coalesce({1}, FALSE)", d.Try(sql.Exprf("coalesce({1}, TRUE)", d.UsersExpr(check)))), d.isGiven(d.table.InputsOf(check))),
			Then: sql.Concat(d.Text("column "+c.Name+": "), sql.Exprf(`coalesce('"' || {1} || '"', 'NULL')`, d.Shown(c.Name, c.Personal)),
				d.Text(" breaks the check "+check.Shown)),
		}
	})
}
