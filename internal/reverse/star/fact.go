package star

import (
	"cmp"
	"slices"
	"strings"

	"starloom/internal/reverse/naming"
	"starloom/spec"
)

// factBuilder adds what only facts need.
type factBuilder struct {
	*builder
	*designer
	// places has the tables that have been joined.
	places map[step]place
}

// step is a reference as it is followed from one join.
type step struct {
	from string
	*Reference
}

func (d *designer) addFact(t *Table) {
	name, kind := "fact_", "a fact"
	if t.role == pairing && !t.has(t.isMeasure) {
		name, kind = "bridge_", "a bridge"
	}
	f := factBuilder{newBuilder(&Drafted{Name: naming.Claim(d.names, name+t.topic), Source: t, IsFact: true}), d, map[step]place{}}
	d.Tables = append(d.Tables, f.Drafted)
	f.note("guessed %s, as %s", kind, t.why)
	for _, c := range t.Columns {
		f.store(f.home(), c).IsPersonal = t.isPersonal(c, t.refersTo((*Table).describesPeople) && !t.isMeasure(c))
	}
	f.chooseGrain()
	if t.role == event {
		f.chooseTime()
	}
	f.addLookups()
	if len(f.Joins) > 0 {
		f.note("guessed that it shares the keys of %s", f.joinedSources())
	}
	if t.role == event {
		f.addDates()
	}
	f.markMeasures()
	f.sayWhose()
}

func (f factBuilder) chooseGrain() {
	t := f.Source
	switch f.Key = Names(t.Key); {
	case len(t.Key) == 0:
		digest := &Attribute{Name: naming.Claim(f.columnNames, t.topic+"_digest"), DigestOf: without(t.Columns, t.Version)}
		f.Columns, f.Key = slices.Insert(f.Columns, 0, digest), []string{digest.Name}
		f.note("no columns are known to tell its rows apart, so guessed a digest of them all as the grain: rows that are alike count once, and a corrected row counts again")
	case t.Version != nil && t.Version.isOccasion() && t.Within == nil:
		// Rows that differ in when something happened are events in their own right, and not corrections.
		f.Key = append(f.Key, t.Version.Name)
		f.note("guessed the grain %s", strings.Join(f.Key, ", "))
	default:
		f.note("guessed the grain %s", listed(t.Key))
		f.rank()
	}
	if t.Within != nil && !t.Within.IsRankedByFile {
		f.ReplaceBy = Names(t.Columns[:len(t.Within.Key)])
		f.note("guessed that a row of %s which comes again replaces its whole list", t.Within.Name)
	} else if t.Within != nil {
		f.ReplaceBy, f.Sequence = Names(t.Columns[:len(t.Within.Key)]), spec.PathColumn
	}
	f.IsSnapshot = levels.has(t.head) && slices.ContainsFunc(t.Key, func(c *Column) bool { return c.Type.IsTime() })
}

// ownTime finds the column that says when a table's event happened.
func (t *Table) ownTime() *Column {
	const shortestStem = 4
	times := t.having(func(c *Column) bool { return c.Type.IsTime() && !c.isBookkeeping() && !t.isPersonal(c, false) })
	isNamedAfterIt := func(c *Column) bool {
		return strings.HasPrefix(c.words[0], t.head[:min(len(t.head), shortestStem)]) && !slices.ContainsFunc(c.words[1:], func(word string) bool { return !timeMarks.has(word) })
	}
	isPlain := func(c *Column) bool {
		return eventTimes.has(c.words[0]) || len(c.words) == 1 && timeMarks.has(c.last())
	}
	return cmp.Or(first(times, isNamedAfterIt), first(times, func(c *Column) bool { return slices.Contains(t.Key, c) }),
		first(times, func(c *Column) bool { return isPlain(c) && c.isOccasion() }),
		first(times, func(c *Column) bool { return c.IsRequired && c.isOccasion() && !vocabulary("due end").hasAny(c.words) }),
		first(times, isPlain), first(times, func(*Column) bool { return true }))
}

// header gives the reference to the event of which a table's rows are the lines, or else to any event.
func (t *Table) header() (r *Reference, areLines bool) {
	toEvents := where(t.References, func(r *Reference) bool { return r.Parent != t && isEvent(r.Parent) })
	r = first(toEvents, func(r *Reference) bool {
		return lines.hasEndOf(t.head) || len(t.Key) > len(r.Columns) && len(without(r.Columns, t.Key...)) == 0 && !events.has(t.head) && !slices.Contains(t.Key, t.ownTime())
	})
	return cmp.Or(append([]*Reference{r}, toEvents...)...), r != nil
}

// timeFrom gives the references that lead from a table to its event time, and that time. Lines take that of their header.
func (t *Table) timeFrom(depth int) ([]*Reference, *Column) {
	const deepest = 3
	own := t.ownTime()
	if r, areLines := t.header(); r != nil && depth < deepest && (areLines || own == nil) {
		if route, clock := r.Parent.timeFrom(depth + 1); clock != nil {
			return append([]*Reference{r}, route...), clock
		}
	}
	return nil, own
}

func (f factBuilder) chooseTime() {
	t := f.Source
	route, clock := t.timeFrom(0)
	at := f.reach(route)
	switch parts := t.dateParts(); {
	case clock != nil && at.join == "":
		f.EventTime = clock.Name
	case clock != nil:
		f.EventTime = f.store(at, clock, clock.short).Name
	case parts != nil && f.rows != nil:
		if from, to, ok := f.rows.AreDays(parts[0], parts[1], parts[2]); ok {
			day := &Column{Type: spec.Type{Kind: spec.Date}, FirstYear: from, LastYear: to}
			f.EventTime = naming.Claim(f.columnNames, t.head+"_date")
			f.Columns = append(f.Columns, &Attribute{Name: f.EventTime, DayOf: parts, origin: day})
		}
	}
	if f.EventTime == "" {
		f.note("found no column that says when it happened")
	} else {
		f.note("guessed that %s says when it happened", f.EventTime)
	}
}

// reach joins the tables along a route, unless they are joined already.
func (f factBuilder) reach(route []*Reference) place {
	at := f.home()
	for _, r := range route {
		next, isJoined := f.places[step{at.join, r}]
		if !isJoined {
			next = f.follow(at, r)
			f.places[step{at.join, r}] = next
		}
		at = next
	}
	return at
}

// addLookups takes the fact's own references first, and then those of the events and waypoints that it leads to, nearest first.
func (f factBuilder) addLookups() {
	const deepest, mostJoins = 3, 8
	has, seen := map[string]bool{}, map[*Table]bool{f.Source: true}
	for routes := [][]*Reference{nil}; len(routes) > 0; routes = routes[1:] {
		route, t := routes[0], f.Source
		if len(route) > 0 {
			t = route[len(route)-1].Parent
		}
		for _, r := range t.References {
			switch parent := r.Parent; {
			case parent.dimension != nil && (len(route) == 0 || !has[r.name()] && len(f.Joins) < mostJoins):
				has[r.name()] = true
				f.lookUp(f.reach(route), r)
			case parent.role != thing && len(route) < deepest && (!seen[parent] || parent.role == waypoint && len(route) == 0):
				seen[parent], routes = true, append(routes, append(slices.Clone(route), r))
			}
		}
	}
}

func (f factBuilder) markMeasures() {
	isMeasure := func(a *Attribute) bool {
		return a.From == "" && a.DayOf == nil && a.origin != nil && f.Source.isMeasure(a.origin)
	}
	for _, a := range where(f.Columns, isMeasure) {
		words := a.origin.words
		isEach := slices.Contains(words, "per") || slices.Contains(words, "price") && !vocabulary("total extended line").hasAny(words) ||
			words[0] == "unit" && len(words) > 1
		if isEach || ratios.has(a.origin.last()) {
			a.Additive = "none"
		} else if f.IsSnapshot || balances.has(a.origin.last()) {
			a.Additive = "semi"
		}
	}
	if names := attributeNames(f.Columns, isMeasure); names != "" {
		f.note("guessed the measures %s", names)
	}
	if names := attributeNames(f.Columns, func(a *Attribute) bool { return a.Additive != "" }); names != "" {
		f.note("guessed that a plain sum of these means nothing: %s", names)
	}
}

// sayWhose gives each personal column the lookup that it is named after, or else the first into clients, or into any people.
func (f factBuilder) sayWhose() {
	persons := where(f.Lookups, func(l Lookup) bool { return l.into != nil && l.into.describesPeople() })
	for _, a := range where(f.Columns, func(a *Attribute) bool { return a.IsPersonal && !f.Source.refersBy(a.origin) }) {
		candidates := slices.Concat(where(persons, func(l Lookup) bool { return strings.HasPrefix(l.Name, a.origin.words[0]+"_") }),
			where(persons, func(l Lookup) bool { return !workers.has(l.into.head) }), persons)
		if len(candidates) > 0 {
			a.About = candidates[0].Name
		}
	}
	f.notePersonal()
}
