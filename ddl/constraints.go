package ddl

import (
	"fmt"
	"slices"
	"strings"

	"starloom/internal/dialect"
	"starloom/spec"
)

// Constraint is something declared on a table after its columns, such as a key, a check, a view or a grant.
type Constraint struct {
	Kind ConstraintKind
	// Name is set for a view or a reserved member.
	Name string
	Add  string
	// Drop is empty for what is left in place.
	Drop string
	// Label names it in a migration's summary, where Kind is not enough.
	Label string
}

// ConstraintKind is a kind of Constraint. Snapshots store its values.
type ConstraintKind string

// The kinds of constraint, in the order in which they can be added.
const (
	PrimaryKey ConstraintKind = "primary key"
	ForeignKey ConstraintKind = "foreign key"
	Check      ConstraintKind = "check"
	// Requirement is a check that stands in for NOT NULL.
	Requirement ConstraintKind = "requirement"
	Clustering  ConstraintKind = "clustering"
	// Member is one of a dimension's reserved members.
	Member ConstraintKind = "member"
	View   ConstraintKind = "view"
	Tag    ConstraintKind = "tag"
	Grant  ConstraintKind = "grant"
)

func labelOf(kind ConstraintKind, name string) string { return "the " + string(kind) + " " + name }

// Constrained is Tables, with the constraints that an engine declares.
func Constrained(d dialect.Dialect, p *spec.Project) []Table {
	constraints := map[string][]Constraint{}
	for _, dimension := range p.Dimensions {
		if dimension.External == nil {
			c := declarer{d, p, Dimension(dimension)}
			constraints[dimension.Name] = slices.Concat(c.primaryKey([]string{dimension.SurrogateKey}), c.foreignKeys(dimension.Outriggers),
				c.clustering(dimension.ClusterBy), c.reservedMembers(dimension), c.views(dimension))
		}
	}
	for _, f := range p.Facts {
		c := declarer{d, p, Fact(f)}
		constraints[f.Name] = slices.Concat(c.primaryKey(spec.Names(f.Key)), c.foreignKeys(f.Lookups), c.checks(f), c.clustering(f.ClusterBy))
	}
	for _, e := range p.Entities {
		if c := (declarer{d, p, Entity(e)}); e.IsTable {
			if e.Loaded == nil && len(e.Key) > 0 {
				constraints[e.Physical] = c.primaryKey(physicalNames(e.Key))
			}
			constraints[e.Physical] = append(constraints[e.Physical], c.relationships(e)...)
		}
	}
	tables := Tables(p)
	for i, table := range tables {
		c := declarer{d, p, table}
		tables[i].Constraints = slices.Concat(constraints[table.Name], c.tags(), c.grants())
	}
	return tables
}

type declarer struct {
	dialect.Dialect
	project *spec.Project
	table   Table
}

func (c declarer) named(kind ConstraintKind, suffix, definition string) Constraint {
	alter, name := "ALTER TABLE "+placeholderName(c, c.table), c.Quote(c.table.Name+"__"+suffix)
	if (kind == PrimaryKey || kind == ForeignKey) && c.project.RelyOnKeys {
		definition += " RELY"
	}
	return Constraint{Kind: kind, Add: alter + " ADD CONSTRAINT " + name + " " + definition, Drop: alter + " DROP CONSTRAINT IF EXISTS " + name}
}

func (c declarer) primaryKey(columns []string) []Constraint {
	if !c.Capabilities().DeclaresKeys {
		return nil
	}
	return []Constraint{c.named(PrimaryKey, "pk", "PRIMARY KEY ("+dialect.List(c, columns)+")")}
}

func (c declarer) foreignKey(columns []string, parent Table, key []string) []Constraint {
	if !c.Capabilities().DeclaresKeys {
		return nil
	}
	return []Constraint{c.named(ForeignKey, strings.Join(columns, "_")+"_fk",
		fmt.Sprintf("FOREIGN KEY (%s) REFERENCES %s (%s)", dialect.List(c, columns), placeholderName(c, parent), dialect.List(c, key)))}
}

func (c declarer) foreignKeys(lookups []*spec.Lookup) (constraints []Constraint) {
	for _, l := range lookups {
		if l.Dimension.External == nil {
			constraints = append(constraints, c.foreignKey([]string{l.Name}, Dimension(l.Dimension), []string{l.Dimension.SurrogateKey})...)
		}
	}
	return constraints
}

func (c declarer) relationships(child *spec.Entity) (constraints []Constraint) {
	for _, r := range c.project.Relationships {
		if r.Child == child && r.Parent.IsTable && len(r.Keys) > 0 {
			constraints = append(constraints, c.foreignKey(physicalNames(r.Keys), Entity(r.Parent), physicalNames(r.Parent.Key))...)
		}
	}
	return constraints
}

// requirements gives the checks that stand in for NOT NULL.
func (c declarer) requirements() (constraints []Constraint) {
	for _, column := range c.table.Columns {
		if column.RequiredBy == RequiredByCheck {
			constraint := c.named(Requirement, column.Name+"_required", "CHECK ("+c.Quote(column.Name)+" IS NOT NULL)")
			constraint.Label = "the requirement on " + column.Name
			constraints = append(constraints, constraint)
		}
	}
	return constraints
}

// checks declares a fact's checks to the engine. It leaves out those that read a
// column which is not stored, and those that would write an environment variable's
// value into a migration file. A fact that holds rows back gets none, because those
// rows may be older than the check. Nor does a dimension, whose unknown member may break one,
// or a personal column, whose blank may.
func (c declarer) checks(f *spec.Fact) (constraints []Constraint) {
	for _, column := range f.Columns {
		for i, condition := range column.Checks {
			if c.Capabilities().DeclaresChecks && !f.Rejects() && !column.Personal && f.Stores(condition) && condition.SQL == condition.Shown {
				// Delta fails a check that gives NULL.
				constraints = append(constraints, c.named(Check, fmt.Sprintf("%s_check_%d", column.Name, i+1), "CHECK (coalesce(("+condition.SQL+"), TRUE))"))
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
	return []Constraint{{Kind: Clustering, Add: set, Drop: remove}}
}
