package ddl

import (
	"slices"
	"strings"

	"starloom/internal/sqltext"
)

// constraintChanges lists what one set of tables declares and another lacks. A
// constraint on a column that is retyped counts too, as it would block the change.
func (f *differ) constraintChanges(tables, others []Table, isRemoval bool) (changes []Change) {
	existing, labels := map[string]bool{}, map[string]bool{}
	for _, table := range others {
		for _, c := range table.Constraints {
			existing[c.Add], labels[table.Name+" "+c.Label] = true, true
		}
	}
	for _, kind := range []ConstraintKind{PrimaryKey, ForeignKey, Check, Requirement, Clustering, Member, View, Tag, Grant} {
		for _, table := range tables {
			for _, c := range table.Constraints {
				if c.Kind != kind || existing[c.Add] && !f.blocksRetyping(table, c) || isRemoval && c.Drop == "" {
					continue
				}
				// Several tables may need the same grant on their schema.
				existing[c.Add] = true
				label := c.label()
				change := Change{
					Action: AddConstraint, Table: table.Name, Summary: "add " + label + " to " + table.Name, Risk: Safe, Statements: []string{c.Add}, Side: table.State,
				}
				switch {
				case isRemoval:
					change.Action, change.Summary, change.Statements = RemoveConstraint, "remove "+label+" from "+table.Name, []string{c.Drop}
					if (kind == Grant || kind == View) && !labels[table.Name+" "+c.Label] {
						change.Risk = Breaking
					}
				case f.created[table.Name]:
				case kind == Check:
					change.Risk, change.Advice = Breaking, "this fails if a stored row breaks the check"
				case kind == Requirement:
					change.Risk, change.Advice = Breaking, requireAdvice
				}
				changes = append(changes, change)
			}
		}
	}
	if isRemoval {
		slices.Reverse(changes)
	}
	return changes
}

func (c Constraint) label() string {
	switch {
	case c.Label != "":
		return c.Label
	case c.Kind == Clustering:
		return string(c.Kind)
	}
	return "a " + string(c.Kind)
}

func (f *differ) blocksRetyping(table Table, c Constraint) bool {
	return len(f.retyped) > 0 && slices.ContainsFunc(sqltext.References(c.Add), func(r sqltext.Reference) bool {
		return f.retyped[strings.ToLower(table.Name+"."+r.Name)]
	})
}
