package ddl

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// Constraint is something declared on a table after its columns: a key, a check or its clustering.
type Constraint struct {
	Kind string `json:"kind"`
	Add  string `json:"add"`
	Drop string `json:"drop"`
}

// The kinds of constraint, in the order in which they can be added.
const (
	primaryKey = "primary key"
	foreignKey = "foreign key"
	check      = "check"
	clustering = "clustering"
)

// Constrained is Tables, with the constraints that an engine declares.
func Constrained(d dialect.Dialect, p *spec.Project) []Table {
	constraints := map[string][]Constraint{}
	for _, dimension := range p.Dimensions {
		if dimension.External == nil {
			c := declarer{d, p, Dimension(dimension)}
			constraints[dimension.Name] = slices.Concat(c.primaryKey([]string{dimension.SurrogateKey}), c.clustering(dimension.ClusterBy))
		}
	}
	for _, f := range p.Facts {
		c := declarer{d, p, Fact(f)}
		constraints[f.Name] = slices.Concat(c.primaryKey(spec.Names(f.Key)), c.foreignKeys(f), c.checks(f), c.clustering(f.ClusterBy))
	}
	tables := Tables(p)
	for i := range tables {
		tables[i].Constraints = constraints[tables[i].Name]
	}
	return tables
}

type declarer struct {
	dialect.Dialect
	project *spec.Project
	table   Table
}

func (c declarer) named(kind, suffix, definition string) Constraint {
	alter, name := "ALTER TABLE "+placeholderName(c, c.table), c.Quote(c.table.Name+"__"+suffix)
	if kind != check && c.project.RelyOnKeys {
		definition += " RELY"
	}
	return Constraint{kind, alter + " ADD CONSTRAINT " + name + " " + definition, alter + " DROP CONSTRAINT IF EXISTS " + name}
}

func (c declarer) primaryKey(columns []string) []Constraint {
	if keys, _ := c.Declares(); !keys {
		return nil
	}
	return []Constraint{c.named(primaryKey, "pk", "PRIMARY KEY ("+dialect.List(c, columns)+")")}
}

func (c declarer) foreignKeys(f *spec.Fact) (constraints []Constraint) {
	for _, l := range f.Lookups {
		if keys, _ := c.Declares(); keys && l.Dimension.External == nil {
			constraints = append(constraints, c.named(foreignKey, l.Name+"_fk", fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)",
				c.Quote(l.Name), placeholderName(c, Dimension(l.Dimension)), c.Quote(l.Dimension.SurrogateKey))))
		}
	}
	return constraints
}

// checks leaves out what a stored table cannot say, or what would put the
// environment in a file. Dimensions get none, as the unknown member may break
// them; nor does a fact whose held rows may be older than the check.
func (c declarer) checks(f *spec.Fact) (constraints []Constraint) {
	for _, column := range f.Columns {
		for i, condition := range column.Checks {
			readsSource := slices.ContainsFunc(f.Source.Columns, func(s *spec.SourceColumn) bool {
				return f.Column(s.Name) == nil && condition.Mentions(s.Name)
			})
			if _, checks := c.Declares(); checks && !f.Rejects() && !readsSource && condition.SQL == condition.Shown {
				// Delta fails a check that gives NULL.
				constraints = append(constraints, c.named(check, fmt.Sprintf("%s_check_%d", column.Name, i+1), "CHECK (coalesce(("+condition.SQL+"), TRUE))"))
			}
		}
	}
	return constraints
}

func (c declarer) clustering(columns []string) []Constraint {
	set, remove := c.Cluster(placeholderName(c, c.table), columns)
	if len(columns) == 0 || set == "" {
		return nil
	}
	return []Constraint{{clustering, set, remove}}
}

// constraintChanges lists what one set of tables declares and another lacks. A
// constraint on a column that is retyped counts too, as it would block the change.
func (f *differ) constraintChanges(tables, others []Table, isRemoval bool) (changes []Change) {
	existing := map[Constraint]bool{}
	for _, table := range others {
		for _, constraint := range table.Constraints {
			existing[constraint] = true
		}
	}
	for _, kind := range []string{primaryKey, foreignKey, check, clustering} {
		for _, table := range tables {
			for _, c := range table.Constraints {
				isInTheWay := slices.ContainsFunc(sqltext.References(c.Add), func(r sqltext.Reference) bool {
					return f.retyped[strings.ToLower(table.Name+"."+r.Name)]
				})
				switch {
				case c.Kind != kind || existing[c] && !isInTheWay:
				case isRemoval:
					changes = slices.Insert(changes, 0, Change{Summary: "remove a " + kind + " from " + table.Name, Statements: []string{c.Drop}})
				default:
					changes = append(changes, Change{Summary: "add a " + kind + " to " + table.Name, Statements: []string{c.Add}})
				}
			}
		}
	}
	return changes
}
