package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/sqltext"
	"starloom/spec"
)

// join is how a point-in-time lookup finds its version.
type join int

const (
	// byRange compares each row with every version of its member: the faster
	// way while members have few.
	byRange join = iota
	// bySorting costs the same however many versions a member has.
	bySorting
)

// link is the one definition of a lookup: loads, repairs and checks all use it.
type link struct {
	*compiler
	*spec.Lookup
	alias string
}

func (c *compiler) link(l *spec.Lookup) link {
	return link{c, l, fmt.Sprintf("d%d", slices.Index(l.Fact.Lookups, l)+1)}
}

func (l link) fk() string { return l.Dialect.Quote(l.Name) }

// inputs lists the fact's columns that the lookup reads.
func (l link) inputs() []*spec.Column {
	return slices.Concat(l.Key, when(l.PointInTime && !slices.Contains(l.Key, l.Fact.EventTime), l.Fact.EventTime))
}

// outputNames lists the fact's columns that the lookup fills.
func (l link) outputNames() []string {
	return slices.Concat([]string{l.Name}, each(l.Copies, func(c spec.Copy) string { return c.Name }), when(l.LateFlag != "", l.LateFlag))
}

func (l link) outputs() []string { return each(l.outputNames(), l.Dialect.Quote) }

// answerable holds for a row that some member could match.
func (l link) answerable(alias string) string { return allSet(alias, l.quoted(l.inputs())) }

// late holds for a linked row whose member is missing.
func (l link) late(alias string) string {
	return alias + l.fk() + " = -1 AND " + l.answerable(alias)
}

func (l link) eventTime(alias string) string {
	time := alias + l.Dialect.Quote(l.Fact.EventTime.Name)
	return choose(l.Fact.EventTime.Type.Kind == spec.Date, l.cast(time, timestampType), time)
}

// values gives the outputs for the row f, after joinSQL.
func (l link) values() []string {
	values := l.answers()
	for i, name := range l.outputs() {
		values[i] += " AS " + name
	}
	return values
}

// disagrees holds, after joinSQL, where any of the first outputs of the row f is not the lookup's answer.
func (l link) disagrees(outputs int) string {
	answers := l.answers()[:outputs]
	for i, name := range l.outputs()[:outputs] {
		answers[i] = "(" + answers[i] + ") IS DISTINCT FROM f." + name
	}
	return anyOf(answers)
}

func (l link) answers() []string {
	found := func(name string) string { return l.alias + "." + l.Dialect.Quote(name) }
	if l.PointInTime && !l.Nearest {
		found = func(name string) string {
			return fmt.Sprintf("CASE WHEN %s >= %[2]s.valid_from AND %[1]s < %[2]s.valid_to THEN %[2]s.%s END", l.eventTime("f."), l.alias, l.Dialect.Quote(name))
		}
	}
	sk := found(l.Dimension.SurrogateKey)
	values := []string{l.unlessReserved("coalesce("+sk+", -1)", "")}
	for _, c := range l.Copies {
		if value := found(c.Attribute.Name); c.Attribute.IsLink {
			values = append(values, l.unlessReserved("coalesce("+value+", -1)", choose(c.Attribute == l.Dimension.DurableKey, "", "-1")))
		} else {
			values = append(values, l.unlessReserved(value, "NULL"))
		}
	}
	return append(values, when(l.LateFlag != "", l.unlessReserved(sk+" IS NULL AND "+l.answerable("f."), "FALSE"))...)
}

// reservedColumn holds the key of the reserved member that a rule sends a row to, or NULL.
func (l link) reservedColumn() string { return l.Dialect.Quote(l.Name + "#reserved") }

// withReserved adds each lookup's reservedColumn to some rows. The rules are evaluated
// before any join, so a name in them can only mean a column of those rows.
func withReserved(rows string, links ...link) string {
	var answers []string
	for _, l := range links {
		branches := each(l.Rules, func(rule spec.ReservedRule) string {
			return fmt.Sprintf("WHEN %s THEN %d", l.expression(rule.When), rule.Member.Key)
		})
		answers = append(answers, when(len(branches) > 0, firstOf(branches)+" AS "+l.reservedColumn())...)
	}
	if len(answers) == 0 {
		return rows
	}
	return nested("SELECT *,\n  " + sqltext.Indent(strings.Join(answers, ",\n"), "  ") + "\nFROM " + rows + " AS f")
}

// unlessReserved gives a value, or `instead` for a row f that a rule sends to a reserved member; by default, that member's key.
// The row must come from withReserved.
func (l link) unlessReserved(value, instead string) string {
	if len(l.Rules) == 0 {
		return value
	}
	reserved := "f." + l.reservedColumn()
	return fmt.Sprintf("CASE WHEN %s IS NOT NULL THEN %s ELSE %s END", reserved, cmp.Or(instead, reserved), value)
}

// joinSQL attaches at most one row of the dimension to each row f. The filters
// may leave out versions that no such row can match.
func (l link) joinSQL(how join, filters ...string) string {
	var on []string
	for i, column := range l.Key {
		on = append(on, fmt.Sprintf("%s.%s = f.%s", l.alias, l.Dialect.Quote(l.Dimension.Key[i].Name), l.Dialect.Quote(column.Name)))
	}
	kind := "LEFT JOIN"
	switch {
	case l.PointInTime && how == bySorting && l.Dialect.Capabilities().AsOfJoin:
		kind, on = "ASOF LEFT JOIN", append(on, l.eventTime("f.")+" >= "+l.alias+"._link_from")
	case l.PointInTime:
		on = append(on, fmt.Sprintf("%s BETWEEN %[2]s._link_from AND %[2]s._link_to", l.eventTime("f."), l.alias))
	case l.Dimension.SCD == 2:
		filters = append(filters, choose(l.Nearest, "_link_to = "+l.Dialect.Timestamp(ddl.LastInstant), spec.IsCurrent))
	}
	// Facts make placeholders after the dimensions have loaded, so a dimension waits for the real member.
	filters = slices.Concat([]string{l.isMember(l.Dimension, "")}, when(l.Owner != nil && l.Dimension.HasInferred(), "NOT "+spec.IsInferred), filters)
	return fmt.Sprintf("%s (\n  SELECT * FROM %s AS d\n  WHERE %s\n) AS %s ON %s",
		kind, l.TableName(ddl.Dimension(l.Dimension)), strings.Join(filters, "\n    AND "), l.alias, strings.Join(on, " AND "))
}

// memberIn is a filter for joinSQL that keeps the members that some rows name.
func (l link) memberIn(rows string) string {
	return "EXISTS (SELECT 1 FROM " + rows + " AS k WHERE " + l.sameMember("k.", "d.") + ")"
}

func (l link) sameMember(fact, dimension string) string {
	pairs := make([]string, len(l.Key))
	for i, column := range l.Key {
		pairs[i] = fact + l.Dialect.Quote(column.Name) + " = " + dimension + l.Dialect.Quote(l.Dimension.Key[i].Name)
	}
	return strings.Join(pairs, " AND ")
}

// rules sums up how the lookup answers. When that changes, every row is linked again.
func (l link) rules() string {
	copies := each(l.Copies, func(c spec.Copy) string { return c.Name + "=" + c.Attribute.Name })
	slices.Sort(copies)
	reserved := strings.Join(each(l.Rules, func(r spec.ReservedRule) string { return fmt.Sprintf(" %d if %s", r.Member.Key, r.When.Shown) }), "")
	return fmt.Sprintf("%s %v by_time=%t nearest=%t reject=%t copy=%v%s",
		ddl.Dimension(l.Dimension).Name, spec.Names(l.inputs()), l.PointInTime, l.Nearest, l.Missing == spec.Reject, copies, reserved)
}

// markProbe gives $last_change, $passed and $relink_all.
func (l link) markProbe() string {
	mark := func(field string) string { return l.markAmong(l.Fact.Name, ddl.LookupMark(l.Name), field) }
	return scope{
		"marks": {l.TableName(ddl.Marks)}, "change": {l.markAmong(l.Dimension.Name, ddl.MarkChange, "reached")},
		"passed": {mark("reached")}, "rules": {mark("detail")}, "current_rules": {l.Dialect.Text(l.rules())},
	}.render(`
		SELECT *, last_change <> passed OR relink_all AS behind
		FROM (
		  SELECT
		    coalesce({change}, 0) AS last_change,
		    coalesce({passed}, 0) AS passed,
		    {rules}
		      IS DISTINCT FROM {current_rules} AS relink_all
		  FROM {marks}
		) AS marks`)
}

// concerns holds where a change record m may have made the link of the row f wrong.
func (l link) concerns() string {
	if l.PointInTime {
		return "m._was = f." + l.fk() + " AND " + l.eventTime("f.") + " BETWEEN m._from AND m._to"
	}
	return "m._was = f." + l.fk()
}

// unpassedChanges selects the change records that the lookup has yet to act on.
func (l link) unpassedChanges() string {
	columns := append([]string{"_column IS NULL"}, each(copied(l.Lookup), func(c *spec.Column) string { return "_column = " + l.Dialect.Text(c.Name) })...)
	return fmt.Sprintf("SELECT * FROM %s\nWHERE _change > $passed AND _change <= $last_change AND (%s)%s",
		l.TableName(ddl.Changes(l.Dimension)), strings.Join(columns, " OR "),
		choose(l.PointInTime, "", "\n  AND _to = "+l.Dialect.Timestamp(ddl.LastInstant)))
}
