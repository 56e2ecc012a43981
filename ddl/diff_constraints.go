package ddl

import (
	"cmp"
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
	for _, kind := range []string{primaryKey, foreignKey, check, requirement, clustering, member, view, tag, grant} {
		for _, table := range tables {
			for _, c := range table.Constraints {
				if c.Kind != kind || existing[c.Add] && !f.isInTheWay(table, c) || isRemoval && c.Drop == "" {
					continue
				}
				// Several tables may need the same grant on their schema.
				existing[c.Add] = true
				label := cmp.Or(c.Label, strings.TrimSuffix("a "+kind, "a "+clustering), clustering)
				change := Change{Summary: "add " + label + " to " + table.Name, Risk: Safe, Statements: []string{c.Add}, Side: table.State}
				switch {
				case isRemoval:
					change.Summary, change.Statements = "remove "+label+" from "+table.Name, []string{c.Drop}
					if (kind == grant || kind == view) && !labels[table.Name+" "+c.Label] {
						change.Risk = Breaking
					}
				case f.created[table.Name]:
				case kind == check:
					change.Risk, change.Advice = Breaking, "this fails if a stored row breaks the check"
				case kind == requirement:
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

func (f *differ) isInTheWay(table Table, c Constraint) bool {
	return len(f.retyped) > 0 && slices.ContainsFunc(sqltext.References(c.Add), func(r sqltext.Reference) bool {
		return f.retyped[strings.ToLower(table.Name+"."+r.Name)]
	})
}
