// Package lookup is the one definition of how a row finds its member. Loads, repairs and checks all use it.
package lookup

import (
	"fmt"
	"slices"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// Link is a lookup, in SQL. Its expressions speak of a row f of the table that has the foreign key.
type Link struct {
	*spec.Lookup
	g sql.Gen
	// member is the alias of the dimension's row.
	member sql.Alias
}

// New spells a lookup for a target.
func New(g sql.Gen, l *spec.Lookup) Link {
	return Link{l, g, sql.Alias(fmt.Sprint("d", slices.Index(l.Fact.Lookups, l)+1))}
}

// All spells several.
func All(g sql.Gen, lookups []*spec.Lookup) []Link {
	return sql.Each(lookups, func(l *spec.Lookup) Link { return New(g, l) })
}

// ForeignKey is the column that the lookup fills.
func (l Link) ForeignKey() sql.Expr { return l.g.Name(l.Name) }

// NameText is the lookup's name as a queue holds it.
func (l Link) NameText() sql.Expr { return l.g.Text(l.Name) }

// Inputs lists the columns that the lookup reads.
func (l Link) Inputs() []*spec.Column {
	if l.PointInTime && !slices.Contains(l.Key, l.Fact.EventTime) {
		return append(slices.Clip(l.Key), l.Fact.EventTime)
	}
	return l.Key
}

// OutputNames lists the columns that the lookup fills: the foreign key, the copies and the late flag.
func (l Link) OutputNames() []string {
	names := append([]string{l.Name}, sql.Each(l.Copies, func(c spec.Copy) string { return c.Name })...)
	if l.LateFlag != "" {
		names = append(names, l.LateFlag)
	}
	return names
}

// Outputs quotes them.
func (l Link) Outputs() sql.List { return l.g.Names(l.OutputNames()) }

// Answerable holds for a row that some member could match.
func (l Link) Answerable(row sql.Alias) sql.Cond { return l.g.Columns(l.Inputs()).Of(row).AllSet() }

// Unknown holds for a linked row that points at the unknown member.
func (l Link) Unknown(row sql.Alias) sql.Cond { return sql.Condf("{1} = -1", l.ForeignKey().Of(row)) }

// Late holds for a linked row whose member is missing.
func (l Link) Late() sql.Cond { return sql.And(l.Unknown(""), l.Answerable("")) }

// EventTime is a row's event time, as a timestamp.
func (l Link) EventTime(row sql.Alias) sql.Expr {
	time := l.g.Name(l.Fact.EventTime.Name).Of(row)
	return sql.Choose(l.Fact.EventTime.Type.Kind == spec.Date, l.g.Cast(time, sql.TimestampType), time)
}

// Values gives the outputs for the row f, after Join.
func (l Link) Values() sql.List {
	values := l.answers()
	for i, name := range l.Outputs() {
		values[i] = values[i].As(name)
	}
	return values
}

// Disagrees holds, after Join, where the row f has another foreign key or copy than the lookup gives.
func (l Link) Disagrees() sql.Cond {
	answers := l.answers()
	var differences []sql.Cond
	for i, name := range l.Outputs()[:1+len(l.Copies)] {
		differences = append(differences, sql.Condf("({1}) IS DISTINCT FROM {2}", answers[i], name.Of("f")))
	}
	return sql.Or(differences...)
}

// answers has a value for each of the Outputs.
func (l Link) answers() sql.List {
	key := l.found(l.Dimension.SurrogateKey)
	answers := sql.List{l.keyUnlessReserved(sql.Exprf("coalesce({1}, -1)", key))}
	for _, c := range l.Copies {
		switch value := l.found(c.Attribute.Name); {
		case c.Attribute == l.Dimension.DurableKey:
			answers = append(answers, l.keyUnlessReserved(sql.Exprf("coalesce({1}, -1)", value)))
		case c.Attribute.IsLink:
			answers = append(answers, l.unlessReserved(sql.Exprf("coalesce({1}, -1)", value), "-1"))
		default:
			answers = append(answers, l.unlessReserved(value, "NULL"))
		}
	}
	if l.LateFlag != "" {
		answers = append(answers, l.unlessReserved(sql.And(key.IsNull(), l.Answerable("f")).Value(), "FALSE"))
	}
	return answers
}

// found is a column of the member that Join attached. That is the nearest version,
// which counts only within its own times unless the lookup accepts the nearest.
func (l Link) found(column string) sql.Expr {
	value := l.g.Name(column).Of(l.member)
	if l.PointInTime && !l.Nearest {
		return sql.Exprf("CASE WHEN {1} >= {2}.valid_from AND {1} < {2}.valid_to THEN {3} END", l.EventTime("f"), l.member, value)
	}
	return value
}

// Copied lists the dimension's columns that a lookup copies.
func Copied(l *spec.Lookup) []*spec.Column {
	return sql.Each(l.Copies, func(c spec.Copy) *spec.Column { return c.Attribute })
}

// Any holds where a condition does for any of some lookups.
func Any(links []Link, condition func(Link) sql.Cond) sql.Cond {
	return sql.Or(sql.Each(links, condition)...)
}

// With picks the lookups that have one rule for a missing member.
func With(links []Link, missing spec.Missing) []Link {
	return sql.Filter(links, func(l Link) bool { return l.Missing == missing })
}

func (l Link) dimension() sql.Relation { return l.g.Stored(ddl.Dimension(l.Dimension)) }
