package main

import (
	"cmp"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

// phase is one delivery, and the run that follows it.
type phase struct {
	Name, Day string
	First     bool
	// feeds maps each source that gets a file to the query that generates its rows.
	feeds map[string]string
	// After the run the fact must hold this many orders, of which `waiting` still have the unknown customer, -1.
	orders, waiting int
}

// Has reports whether the source gets a file.
func (current phase) Has(feed string) bool { return current.feeds[feed] != "" }

func (current phase) file(feed string) string {
	return feed + "/delivered=" + current.Day + "/part.parquet"
}

// The positions of the phases that are also looked at separately.
const nextDayPhase, latePhase, backdatedPhase = 1, 2, 3

func date(day int) string {
	return time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (w workload) phases() []phase {
	late, all := lateOrders(today, w.rows), 2*w.rows
	return []phase{
		{Name: "First load", Day: date(today), First: true, orders: w.rows, waiting: late, feeds: map[string]string{
			"customers": w.knownCustomers(), "products": w.catalogue(today, 1), "orders": w.orders(today, w.rows, true)}},
		{Name: "Next day", Day: date(today + 1), orders: all, waiting: late + lateOrders(today+1, w.rows), feeds: map[string]string{
			"customers": w.changedCustomers(), "products": w.catalogue(today+1, 100), "orders": w.orders(today+1, w.rows, true)}},
		{Name: "Late members", Day: date(today + 2), orders: all, feeds: map[string]string{"customers": w.lateCustomers()}},
		{Name: "Backdated", Day: date(today + 3), orders: all, feeds: map[string]string{"customers": w.backdatedCustomers()}},
		{Name: "Nothing", Day: date(today + 4), orders: all},
	}
}

// outcome is the time and memory that a contender took.
type outcome struct {
	contender
	engine string
	// runs has, for each repeat, a sample for each phase.
	runs            []samples
	startUp         samples
	serverMegabytes float64
}

// totals adds up the given phases of each repeat. With none given, it adds up all of them.
func (o *outcome) totals(phases ...int) (sums samples) {
	for _, run := range o.runs {
		total := sample{megabytes: max(run.peak(), o.serverMegabytes)}
		for i, one := range run {
			if phases == nil || slices.Contains(phases, i) {
				total.seconds += one.seconds
			}
		}
		sums = append(sums, total)
	}
	return sums
}

// comparison takes contenders through the same deliveries, and checks that they store the same star.
type comparison struct {
	*bench
	part   string
	phases []phase
	data   *project
	// digests holds the first contender's digest after each phase, which the others must match.
	digests map[int]string
}

// compare times the contenders in turns, so that a slow spell of the machine affects them all.
func (b *bench) compare(part string, w workload, contenders []contender) (outcomes []*outcome) {
	c := comparison{bench: b, part: part, phases: w.phases(), data: b.folder(part, "data"), digests: map[int]string{}}
	for _, current := range c.phases {
		for feed, query := range current.feeds {
			c.data.deliver(current.file(feed), query)
		}
	}
	for _, tool := range contenders {
		outcomes = append(outcomes, &outcome{contender: tool})
	}
	for round := range max(b.repeats, b.slowRepeats) {
		for _, o := range outcomes {
			if b.err == nil && (o.onSpark && round < b.slowRepeats || !o.onSpark && round < b.repeats) {
				log.Printf("  %s, run %d", o.name, round+1)
				c.runPhases(o, round)
			}
		}
	}
	b.recordComparison(part, w, c.phases, outcomes)
	return outcomes
}

// runPhases takes one contender through every phase, from an empty warehouse.
func (c comparison) runPhases(o *outcome, round int) {
	p := c.folder(c.part, fmt.Sprint(o.id, round+1))
	defer p.discard()
	if stop := o.prepare(p); stop != nil {
		defer func() { o.serverMegabytes = max(o.serverMegabytes, stop()) }()
	}
	var run samples
	for i, current := range c.phases {
		for feed := range current.feeds {
			from, to := c.data.pathFor("landing/"+current.file(feed)), p.pathFor("landing/"+current.file(feed))
			p.do(func() error { return os.Link(from, to) })
		}
		flushDisk()
		run = append(run, o.load(p, current))
		// A digest scans every table, which on Spark takes as long as a phase, so not every phase gets one.
		if i == len(c.phases)-1 || round == 0 && (i == nextDayPhase || !o.onSpark) {
			c.checkDigest(p, o, i)
		}
	}
	o.runs, o.startUp = append(o.runs, run), append(o.startUp, o.idle(p))
	if round == 0 {
		o.engine = o.version(p)
	}
}

func (c comparison) checkDigest(p *project, o *outcome, i int) {
	current, got := c.phases[i], o.ask(p, digest(o.onSpark))
	what := fmt.Sprintf("%s after %q", o.name, current.Name)
	if counts := fmt.Sprint(current.orders, current.waiting, 0, " "); !strings.HasPrefix(got, counts) {
		p.expectEqual(what, got, counts+"…")
	}
	c.digests[i] = cmp.Or(c.digests[i], got)
	p.expectEqual(what, got, c.digests[i])
}

// cycle compares Starloom on DuckDB with the peers.
func (b *bench) cycle() {
	if !slices.Equal(b.peers, selection{"bare"}) {
		b.install()
	}
	peers := slices.DeleteFunc(peerTools(), func(c contender) bool { return !b.peers.has(c.id) })
	outcomes := b.compare("cycle", b.workload, append([]contender{starloomOnDuckDB()}, peers...))
	if b.err != nil {
		return
	}
	b.charted = outcomes
	againstFastest := func(measure string, least float64, ids []string, phases ...int) {
		seconds := func(o *outcome) float64 { return o.totals(phases...).median() }
		rivals := slices.DeleteFunc(slices.Clone(outcomes), func(o *outcome) bool { return !slices.Contains(ids, o.id) })
		if len(rivals) > 0 {
			fastest := slices.MinFunc(rivals, func(x, y *outcome) int { return cmp.Compare(seconds(x), seconds(y)) })
			b.atLeast(measure+" ("+fastest.name+")", seconds(fastest)/seconds(outcomes[0]), least)
		}
	}
	againstFastest("Whole cycle against Spark", 5, []string{"pyspark"})
	againstFastest("Whole cycle against the faster of dbt and SQLMesh", 2, []string{"dbt", "sqlmesh"})
	againstFastest("The two repair phases against the fastest tool", 4, []string{"dbt", "sqlmesh", "pyspark"}, latePhase, backdatedPhase)
	againstFastest("The two repair phases against the floor", noTarget, []string{"bare"}, latePhase, backdatedPhase)
}

// spark compares Starloom's Spark target with PySpark at a fifth of the size. Each gets a new server with the same settings.
func (b *bench) spark() {
	b.install()
	outcomes := b.compare("spark", newWorkload(b.rows/5), []contender{starloomOnSpark(), pysparkOnServer()})
	if b.err == nil {
		b.atLeast("Starloom's Spark target against PySpark, same Spark", outcomes[1].totals().median()/outcomes[0].totals().median(), 1)
	}
}
