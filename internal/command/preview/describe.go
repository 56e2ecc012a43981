package preview

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"starloom/internal/display"
	"starloom/spec"
)

// description says in plain words how a table is loaded.
type description struct {
	kind  string
	lines []line
}

// line is one thing about a table, under a short label.
type line struct{ label, text string }

func (d *description) add(label string, clauses ...string) {
	if clauses = slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }); len(clauses) > 0 {
		d.lines = append(d.lines, line{label, strings.Join(clauses, "; ")})
	}
}

// describeModel goes by the tables' names.
func describeModel(p *spec.Project) map[string]description {
	described := map[string]description{"": {kind: "what is judged once the loads are over"}}
	for _, d := range p.Dimensions {
		described[d.Name] = describeDimension(d)
	}
	for _, f := range p.Facts {
		described[f.Name] = describeFact(f)
	}
	return described
}

func describeDimension(d *spec.Dimension) description {
	out := description{kind: fmt.Sprintf("a type %d dimension", d.SCD)}
	if d.External != nil {
		out.kind += " that another tool keeps"
		out.add("reads", "table "+strings.Join(d.External.Table, ".")+", to find what has changed")
		out.add("keyed", "by "+names(d.Key), "its own surrogate key is "+d.SurrogateKey)
		return out
	}
	if d.Generated() != nil || d.Junk && len(d.NonKey()) == 0 {
		out.add("reads", describeSource(d.Source))
		out.add("keyed", "one member for each "+names(d.Key)+", as "+d.SurrogateKey)
		out.add("guarded", describeGuards(&d.Table, "")...)
		return out
	}
	feed := only(d.Snapshots, "each delivery lists every member, as of "+nameOr(d.SnapshotAt, "the run"))
	if d.Adopt != nil {
		out.add("adopts", "table "+strings.Join(d.Adopt.Table, ".")+", once, with its keys and history")
	}
	out.add("reads", describeSource(d.Source), feed)
	out.addJoins(d.Joining, "as of each moment")
	out.add("keyed", append([]string{"by " + names(d.Key) + ", as " + d.SurrogateKey}, describeRanking(&d.Table, cmp.Or(d.SnapshotAt, d.EffectiveAt))...)...)
	with := func(history spec.History) string {
		return names(slices.DeleteFunc(slices.Clone(d.NonKey()), func(c *spec.Column) bool { return c.History != history }))
	}
	dated := nameOr(d.EffectiveAt, "the run's time")
	if d.Snapshots {
		dated = nameOr(d.EffectiveAt, "the snapshot's time")
	}
	out.add("history",
		only(d.SCD == 2 && with(spec.Tracked) != "", "a version opens at "+dated+" on a change of "+with(spec.Tracked)),
		only(with(spec.Overwritten) != "", "only the latest value of "+with(spec.Overwritten)+only(d.EffectiveAt != nil, ", by "+dated)),
		only(with(spec.First) != "", "only the first value of "+with(spec.First)))
	for _, l := range d.Outriggers {
		out.add("linked", describeLookup(l)...)
	}
	out.add("guarded", describeGuards(&d.Table, only(d.Snapshots, "a snapshot that deletes most members"))...)
	return out
}

func describeFact(f *spec.Fact) description {
	var out description
	switch f.Kind {
	case spec.Kept:
		out.kind = "the rows of a source that other tables are computed from"
	case spec.EntityTable:
		out.kind = "an entity's table"
	case spec.Bridge, spec.Hierarchy:
		out.kind = "a " + string(f.Kind)
	default:
		out.kind = "a fact (" + strings.ReplaceAll(string(f.Kind), "_", " ") + ")"
	}
	out.add("reads", describeSource(f.Source))
	out.addJoins(f.Joining, "as of "+nameOr(f.EventTime, "its last change"))
	ranking := describeRanking(&f.Table, nil)
	if f.Joining != nil {
		// Its kept table has ranked the rows.
		ranking = ranking[1:]
	}
	out.add("keyed", slices.Concat([]string{"one row for each " + names(f.Key)}, ranking,
		[]string{only(len(f.ReplaceBy) > 0, "a delivery replaces all rows of each "+names(f.ReplaceBy))})...)
	for _, l := range f.Lookups {
		out.add("linked", describeLookup(l)...)
	}
	out.add("guarded", describeGuards(&f.Table, only(len(f.ReplaceBy) > 0, "a batch that empties most of the groups that it replaces"))...)
	return out
}

// addJoins takes the time at which a partner with a history is joined.
func (d *description) addJoins(joining *spec.Joining, when string) {
	if joining == nil {
		return
	}
	d.add("filled", only(joining.Own.IsPartial(), "a value that a change leaves as before comes from the changes before it"))
	for _, j := range joining.Joins {
		var key []string
		for _, c := range j.Key {
			key = append(key, c.Written())
		}
		link := j.Name + only(j.Name != j.Source.Name, ", source "+j.Source.Name+",") + " by " + strings.Join(key, ", ")
		d.add("joined", link+only(j.History != nil, ", "+when)+only(j.History == nil, ", at its latest row"),
			"a row without one "+only(j.Waits, "is kept out until it comes")+only(!j.Waits, "has NULLs until it comes"))
	}
}

func describeSource(s *spec.Source) string {
	if c := s.Computed; c != nil || s.IsDerived() {
		var read []string
		for _, table := range s.Reads {
			read = append(read, table.Name)
		}
		switch from := "source " + s.Name + ", computed from " + strings.Join(read, ", "); {
		case len(read) == 0:
			return "generated rows"
		case !s.IsDerived():
			return from + " and from outside the model, whole, on every run"
		case c == nil || c.Joined != nil && !c.IsIncremental || c.Hierarchy != nil || c.Combinations != nil:
			return from + ", whole, after any change there"
		default:
			return from + ", for the rows that have changed"
		}
	}
	what := "a query"
	if s.IsFiles() {
		what = "new " + string(s.Format) + " files at " + s.Path
	} else if e := s.Extract; e != nil {
		if e.Query == nil {
			what = "table " + e.Shown()
		}
		what += " in connection " + e.Database.Name
	} else if s.Table != nil {
		what = "table " + strings.Join(s.Table, ".")
	}
	if s.Cursor != nil {
		what += ", from the last " + s.Cursor.Name + " on"
	}
	return "source " + s.Name + ": " + what + only(s.Timezone != "", ", with times in "+s.Timezone)
}

// describeRanking says which of two rows for a key wins. If a column dates them, only those of one time compete.
func describeRanking(t *spec.Table, datedBy *spec.Column) []string {
	rivals, winner := "of two rows for it", "the later run's wins"
	if datedBy != nil {
		rivals = "of two rows with one " + datedBy.Name
	}
	if t.Sequence != nil {
		winner = "the higher " + t.Sequence.Name + " wins"
	}
	clauses := []string{rivals + ", " + winner}
	if t.DeletedWhen != nil {
		clauses = append(clauses, "deleted when "+oneLine(t.DeletedWhen.Shown))
	}
	return clauses
}

func describeLookup(l *spec.Lookup) []string {
	link := l.Name + " to " + l.Dimension.Name + " by " + names(l.Key)
	if l.PointInTime {
		link += ", as of " + l.Fact.EventTime.Name + only(!l.Nearest, ", and missing outside its versions")
	} else if l.Dimension.SCD == 2 {
		link += ", at its current version"
	}
	var copies []string
	for _, c := range l.Copies {
		copies = append(copies, c.Name)
	}
	clauses := []string{link, only(len(copies) > 0, "copies "+strings.Join(copies, ", "))}
	for _, rule := range l.Rules {
		clauses = append(clauses, rule.Member.Name+" when "+oneLine(rule.When.Shown))
	}
	missing := map[spec.Missing]string{
		spec.Unknown: "has -1 until it comes", spec.Infer: "gets a placeholder",
		spec.Reject: "is held back until it comes", spec.Fail: "stops its batch",
	}[l.Missing]
	return append(clauses, "a row whose member is missing "+missing+only(l.GiveUpAfter > 0, ", for at most "+period(l.GiveUpAfter)))
}

// describeGuards takes the kind of mass delete that the table refuses unless a threshold judges deletes.
func describeGuards(t *spec.Table, massDelete string) []string {
	var required []*spec.Column
	clauses := []string{"a bad row stops its batch"}
	if t.Source.Quarantine {
		clauses[0] = "a bad row is set aside"
	}
	for _, c := range t.Columns {
		if c.Required {
			required = append(required, c)
		}
		for _, check := range c.Checks {
			clauses = append(clauses, "a row must meet "+oneLine(check.Shown))
		}
	}
	clauses = append(clauses, only(len(required) > 0, "a row must have "+names(required)), only(massDelete != "" && !t.Watches("deleted_pct"), "refuses "+massDelete))
	for _, threshold := range t.Thresholds {
		action := "warns"
		if threshold.StopsBatch() {
			action = "stops the batch"
		} else if threshold.Fail {
			action = "fails"
		}
		clauses = append(clauses, action+" when "+oneLine(threshold.When))
	}
	return clauses
}

func only(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func names(columns []*spec.Column) string { return strings.Join(spec.Names(columns), ", ") }

func nameOr(column *spec.Column, otherwise string) string {
	if column == nil {
		return otherwise
	}
	return column.Name
}

func oneLine(sql string) string { return strings.Join(strings.Fields(sql), " ") }

func period(d time.Duration) string {
	const day = 24 * time.Hour
	if d%day == 0 {
		return display.Count(int64(d/day), "day")
	}
	return d.String()
}
