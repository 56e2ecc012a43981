package lookup

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// A dimension numbers its changes, and records which links each may have made wrong.
// A lookup's mark holds the last change that it has acted on, and the rules that it linked by.

// ChangeMark counts the writes that have changed a dimension.
func ChangeMark(d *spec.Dimension) sql.Mark { return sql.Mark{Table: d.Name, Name: ddl.MarkChange} }

// Mark says how far a lookup has come.
func Mark(l *spec.Lookup) sql.Mark {
	return sql.Mark{Table: l.Holder().Name, Name: ddl.LookupMark(l.Name)}
}

// Progress is how far a lookup has come, as a run finds it.
type Progress struct {
	// RelinkAll is set if the lookup is new or its rules have changed. Behind is set then, or if the dimension has changed.
	RelinkAll, Behind sql.Param

	link               Link
	lastChange, passed sql.Param
}

// ProbeProgress reads the marks.
func (l Link) ProbeProgress(s sql.Step) Progress {
	p := Progress{
		RelinkAll: sql.NewParam("relink_all"), Behind: sql.NewParam("behind"),
		link: l, lastChange: sql.NewParam("last_change"), passed: sql.NewParam("passed"),
	}
	s.Probe(sql.Select(`
		SELECT *, last_change <> passed OR relink_all AS {behind}
		FROM (
		  SELECT
		    coalesce({changed}, 0) AS {last_change},
		    coalesce({reached}, 0) AS {passed},
		    {has_new_rules} AS {relink_all}
		  FROM {marks}
		) AS marks`,
		sql.Args{
			"behind": p.Behind, "last_change": p.lastChange, "passed": p.passed, "relink_all": p.RelinkAll, "marks": s.Marks(),
			"changed": s.Reached(ChangeMark(l.Dimension)), "reached": s.Reached(Mark(l.Lookup)),
			"has_new_rules": l.HasNewRules().Value(),
		}))
	return p
}

// HasNewRules is an aggregate over the marks. It holds if the lookup has yet to link its rows by today's rules.
func (l Link) HasNewRules() sql.Cond {
	return sql.Condf("{1}\n  IS DISTINCT FROM {2}", l.g.Detail(Mark(l.Lookup)), l.g.Text(l.rules()))
}

// Unpassed selects the change records that the lookup has yet to act on.
func (p Progress) Unpassed() sql.Query {
	l := p.link
	concerned := sql.Each(Copied(l.Lookup), func(c *spec.Column) sql.Cond { return sql.Condf("_column = {1}", l.g.Text(c.Name)) })
	return sql.Queryf("SELECT * FROM {1}\nWHERE {2}", l.g.Stored(ddl.Changes(l.Dimension)), sql.And(
		sql.Condf("_change > {1} AND _change <= {2}", p.passed, p.lastChange),
		sql.Or(append([]sql.Cond{"_column IS NULL"}, concerned...)...),
		sql.Condf("_to = {1}", l.g.Time(ddl.LastInstant)).If(!l.PointInTime)))
}

// Record notes that the lookup has caught up.
func (p Progress) Record(s sql.Step) {
	s.SetMark(Mark(p.link.Lookup), p.lastChange.Value(), s.Text(p.link.rules()))
}

// WarnIfBehind tells a check that it has left some rows out.
func (p Progress) WarnIfBehind(s sql.Step) {
	s.If(p.Behind).Warn(sql.Queryf("SELECT NULL, NULL, {1}, 1", s.Text(fmt.Sprintf(
		"%s is behind %s, so rows that await repair were not checked; run `starloom reconcile`", p.link.Name, p.link.Dimension.Name))))
}

// Concerns holds where a change record m may have made the link of the row f wrong.
func (l Link) Concerns() sql.Cond {
	linksThere := sql.Condf("m._was = {1}", l.ForeignKey().Of("f"))
	if l.PointInTime {
		return sql.And(linksThere, sql.Condf("{1} BETWEEN m._from AND m._to", l.EventTime("f")))
	}
	return linksThere
}

// rules sums up how the lookup answers. When that changes, every row is linked again.
// Warehouses store this text, so a change to its wording would relink them all.
func (l Link) rules() string {
	copies := sql.Each(l.Copies, func(c spec.Copy) string { return c.Name + "=" + c.Attribute.Name })
	slices.Sort(copies)
	extras := sql.Each(l.Rules, func(r spec.ReservedRule) string { return fmt.Sprintf(" %d if %s", r.Member.Key, r.When.Shown) })
	// A dimension's lookups have never seen placeholders, but up to format 2 a fact's did.
	if l.shunsPlaceholders() && l.Owner == nil {
		extras = append(extras, " real_only")
	}
	return fmt.Sprintf("%s %v by_time=%t nearest=%t reject=%t copy=%v%s",
		ddl.Dimension(l.Dimension).Name, spec.Names(l.Inputs()), l.PointInTime, l.Nearest, l.Missing == spec.Reject, copies, strings.Join(extras, ""))
}

// BeginRepair starts the step that brings a lookup up to date.
func (l Link) BeginRepair(script *sql.Script) sql.Step {
	return script.Begin("repair."+l.Name, "Link again the rows that changes to "+l.Dimension.Name+" may have made wrong")
}

// BeginCheck starts the step that proves it right.
func (l Link) BeginCheck(script *sql.Script) sql.Step {
	return script.Begin("links."+l.Name, "Every "+l.Name+", and what is copied with it, is what the lookup gives now")
}
