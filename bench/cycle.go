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
	// feeds has a query for each source that gets a file.
	feeds map[string]string
	// orders and waiting are how many the fact must then hold, in all and at -1.
	orders, waiting int
}

// Has reports whether the source gets a file.
func (now phase) Has(feed string) bool { return now.feeds[feed] != "" }

func (now phase) file(feed string) string { return feed + "/delivered=" + now.Day + "/part.parquet" }

const nextDay, latePhase, backdatedPhase = 1, 2, 3

func date(day int) string {
	return time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func (w workload) phases() []phase {
	late, all := lateOrders(today, w.rows), 2*w.rows
	return []phase{
		{"First load", date(today), true, map[string]string{
			"customers": w.knownCustomers(), "products": w.catalogue(today, 1), "orders": w.orders(today, w.rows, true)}, w.rows, late},
		{"Next day", date(today + 1), false, map[string]string{
			"customers": w.changedCustomers(), "products": w.catalogue(today+1, 100), "orders": w.orders(today+1, w.rows, true)},
			all, late + lateOrders(today+1, w.rows)},
		{"Late members", date(today + 2), false, map[string]string{"customers": w.lateCustomers()}, all, 0},
		{"Backdated", date(today + 3), false, map[string]string{"customers": w.backdatedCustomers()}, all, 0},
		{"Nothing", date(today + 4), false, nil, all, 0},
	}
}

// outcome is what a contender took.
type outcome struct {
	contender
	engine string
	// runs has, for each repeat, a sample for each phase.
	runs            []samples
	startUp         samples
	serverMegabytes float64
}

// over adds up some phases, or else all, in each repeat.
func (o *outcome) over(phases ...int) (totals samples) {
	for _, run := range o.runs {
		total := sample{megabytes: max(run.peak(), o.serverMegabytes)}
		for i, one := range run {
			if phases == nil || slices.Contains(phases, i) {
				total.seconds += one.seconds
			}
		}
		totals = append(totals, total)
	}
	return totals
}

// race takes contenders through the same deliveries.
type race struct {
	*bench
	part   string
	phases []phase
	data   *project
	// digests has the first contender's after each phase.
	digests map[int]string
}

// race makes the contenders take turns, so that a slow spell of the machine falls on all.
func (b *bench) race(part string, w workload, contenders []contender) (outcomes []*outcome) {
	r := race{b, part, w.phases(), b.folder(part, "data"), map[int]string{}}
	for _, now := range r.phases {
		for feed, query := range now.feeds {
			r.data.deliver(now.file(feed), query)
		}
	}
	for _, c := range contenders {
		outcomes = append(outcomes, &outcome{contender: c})
	}
	for round := range max(b.repeats, b.slowRepeats) {
		for _, o := range outcomes {
			if b.err == nil && (o.onSpark && round < b.slowRepeats || !o.onSpark && round < b.repeats) {
				log.Printf("  %s, run %d", o.name, round+1)
				r.lap(o, round)
			}
		}
	}
	b.recordRace(part, w, r.phases, outcomes)
	return outcomes
}

func (r race) lap(o *outcome, round int) {
	p := r.folder(r.part, fmt.Sprint(o.id, round+1))
	defer p.discard()
	if stop := o.prepare(p); stop != nil {
		defer func() { o.serverMegabytes = max(o.serverMegabytes, stop()) }()
	}
	var run samples
	for i, now := range r.phases {
		for feed := range now.feeds {
			from, to := r.data.place("landing/"+now.file(feed)), p.place("landing/"+now.file(feed))
			p.do(func() error { return os.Link(from, to) })
		}
		flush()
		run = append(run, o.load(p, now))
		// A digest is a full scan, which on Spark takes as long as a phase.
		if i == len(r.phases)-1 || round == 0 && (i == nextDay || !o.onSpark) {
			r.compare(p, o, i)
		}
	}
	o.runs, o.startUp = append(o.runs, run), append(o.startUp, o.idle(p))
	if round == 0 {
		o.engine = o.version(p)
	}
}

func (r race) compare(p *project, o *outcome, i int) {
	now, got := r.phases[i], o.ask(p, digest(o.onSpark))
	what := fmt.Sprintf("%s after %q", o.name, now.Name)
	if counts := fmt.Sprint(now.orders, now.waiting, 0, " "); !strings.HasPrefix(got, counts) {
		p.agree(what, got, counts+"…")
	}
	r.digests[i] = cmp.Or(r.digests[i], got)
	p.agree(what, got, r.digests[i])
}

// cycle races Starloom on DuckDB against the peers.
func (b *bench) cycle() {
	all := b.contenders()
	if b.peers != "bare" {
		b.install()
	}
	peers := slices.DeleteFunc(all[1:], func(c contender) bool { return !chosen(b.peers, c.id) })
	outcomes := b.race("cycle", b.workload, append(all[:1], peers...))
	if b.err != nil {
		return
	}
	b.drawn = outcomes
	against := func(measure string, least float64, ids []string, phases ...int) {
		rivals := slices.DeleteFunc(slices.Clone(outcomes), func(o *outcome) bool { return !slices.Contains(ids, o.id) })
		if len(rivals) > 0 {
			best := slices.MinFunc(rivals, func(a, b *outcome) int { return cmp.Compare(a.over(phases...).median(), b.over(phases...).median()) })
			b.atLeast(measure+" ("+best.name+")", best.over(phases...).median()/outcomes[0].over(phases...).median(), least)
		}
	}
	against("Whole cycle against Spark", 5, []string{"pyspark"})
	against("Whole cycle against the faster of dbt and SQLMesh", 2, []string{"dbt", "sqlmesh"})
	against("The two repair phases against the fastest tool", 4, []string{"dbt", "sqlmesh", "pyspark"}, latePhase, backdatedPhase)
	against("The two repair phases against the floor", noTarget, []string{"bare"}, latePhase, backdatedPhase)
}

// spark races Starloom against PySpark, each on a new server of the same Spark, at a fifth of the size.
func (b *bench) spark() {
	b.install()
	outcomes := b.race("spark", newWorkload(b.rows/5), []contender{starloomOnSpark(), pysparkOnServer()})
	if b.err == nil {
		b.atLeast("Starloom's Spark target against PySpark, same Spark", outcomes[1].over().median()/outcomes[0].over().median(), 1)
	}
}
