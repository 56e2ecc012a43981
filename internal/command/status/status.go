// Package status reports a warehouse's health from its queues and ledgers.
package status

import (
	"context"
	"errors"
	"slices"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/planner"
	"starloom/spec"
)

const (
	recentRuns  = 10
	missingKeys = 5
)

// Report is a warehouse's health.
type Report struct {
	Project      string      `json:"project"`
	Target       string      `json:"target"`
	Dimensions   []Dimension `json:"dimensions"`
	Facts        []Fact      `json:"facts"`
	Sources      []Source    `json:"sources"`
	Runs         []Run       `json:"runs"`
	UnsentAlerts int64       `json:"unsent_alerts"`
}

// Table holds what dimensions and facts share.
type Table struct {
	Name string `json:"name"`
	// Ready is false, and nothing is counted, while the live table is missing or differs from the model.
	Ready       bool  `json:"ready"`
	Rows        int64 `json:"rows"`
	Quarantined int64 `json:"quarantined"`
	// Waiting counts the rows of a joined source whose partner has not come.
	Waiting int64 `json:"waiting"`
	// Trend holds the figures of the table's latest runs, oldest first.
	Trend []Point `json:"trend"`
}

// Dimension counts neither the unknown member nor merged versions.
type Dimension struct {
	Table
	Members int64 `json:"members"`
	// Lookups are its outriggers, whose rows wait in place.
	Lookups []Lookup `json:"lookups,omitempty"`
}

// Fact is a fact's health.
type Fact struct {
	Table
	Lookups []Lookup `json:"lookups"`
}

// Lookup is what waits on one foreign key.
type Lookup struct {
	Name              string       `json:"name"`
	Dimension         string       `json:"dimension"`
	Pending           int64        `json:"pending"`
	GivenUp           int64        `json:"given_up"`
	OldestPendingDays float64      `json:"oldest_pending_days"`
	MissingKeys       []MissingKey `json:"missing_keys"`
}

// MissingKey is a business key, in parts, and the rows that wait for it.
type MissingKey struct {
	Key  []string `json:"key"`
	Rows int64    `json:"rows"`
}

// Run is one apply or reconcile.
type Run struct {
	Run     int64     `json:"run"`
	Command string    `json:"command"`
	Clock   time.Time `json:"clock"`
	Seconds float64   `json:"seconds"`
	Outcome string    `json:"outcome"`
}

// Point is a table's figures in one run.
type Point struct {
	Run     int64        `json:"run"`
	Figures spec.Figures `json:"figures"`
}

// reader keeps the first error, after which every query gives no rows.
type reader struct {
	ctx   context.Context
	w     *executor.Warehouse
	now   time.Time
	drift map[string][]string
	err   error
}

func (r *reader) rows(format string, args ...any) (rows []engine.Row) {
	if r.w != nil && r.err == nil {
		rows, r.err = r.w.Select(r.ctx, format, args...)
	}
	return rows
}

func (r *reader) count(format string, args ...any) int64 {
	for _, row := range r.rows(format, args...) {
		return row.Int(0)
	}
	return 0
}

// Read changes nothing. Before the first run, no table is ready.
func Read(ctx context.Context, driver engine.Driver, p *spec.Project, now time.Time) (Report, error) {
	r := &reader{ctx: ctx, now: now}
	if r.w, r.err = executor.Peek(ctx, driver, p); r.w != nil {
		r.drift, r.err = r.w.Drift(ctx, ddl.Tables(p))
	}
	report := Report{Project: p.Name, Target: p.Target.Name, Dimensions: []Dimension{}, Facts: []Fact{}, Sources: r.sources(p), Runs: []Run{}}
	for _, d := range p.Dimensions {
		report.Dimensions = append(report.Dimensions, r.dimension(d))
	}
	for _, f := range p.Facts {
		report.Facts = append(report.Facts, r.fact(f))
	}
	for _, row := range slices.Backward(r.rows("SELECT run, command, clock, seconds, outcome FROM %s ORDER BY run DESC LIMIT %s", ddl.Runs, recentRuns)) {
		report.Runs = append(report.Runs, Run{row.Int(0), row.Text(1), row.Time(2), row.Float(3), row.Text(4)})
	}
	report.UnsentAlerts = r.count("SELECT count(*) FROM %s WHERE unsent", ddl.Alerts)
	return report, errors.Join(r.err, r.w.Close())
}

func (r *reader) table(table *spec.Table) Table {
	name := table.Name
	t := Table{Name: name, Ready: r.w != nil && r.drift[name] == nil, Trend: []Point{}}
	if t.Ready && table.Source != nil && table.Source.Computed != nil {
		t.Waiting = r.count("SELECT %s", executor.Verbatim(planner.WaitingRows(r.w.Location, table)))
	}
	t.Quarantined = r.count("SELECT count(*) FROM %s WHERE table_name = %s", ddl.Quarantine, name)
	for _, row := range r.rows("SELECT run, figure, amount FROM %s WHERE table_name = %s QUALIFY dense_rank() OVER (ORDER BY run DESC) <= %s ORDER BY run", ddl.Metrics, name, recentRuns) {
		if len(t.Trend) == 0 || t.Trend[len(t.Trend)-1].Run != row.Int(0) {
			t.Trend = append(t.Trend, Point{row.Int(0), spec.NoFigures()})
		}
		t.Trend[len(t.Trend)-1].Figures[row.Text(1)] = row.Float(2)
	}
	return t
}

func (r *reader) dimension(d *spec.Dimension) Dimension {
	dimension := Dimension{Table: r.table(&d.Table)}
	if dimension.Ready {
		for _, row := range r.rows("SELECT sum(n), count(*) FROM (SELECT count(*) AS n FROM %s WHERE %s > 0 AND NOT _retired GROUP BY %s) AS members",
			ddl.Dimension(d), []*spec.Column{{Name: d.SurrogateKey}}, d.Key) {
			dimension.Rows, dimension.Members = row.Int(0), row.Int(1)
		}
		for _, l := range d.Outriggers {
			pending := r.count("%s", executor.Verbatim(planner.WaitingMembers(r.w.Location, l)))
			dimension.Lookups = append(dimension.Lookups, Lookup{Name: l.Name, Dimension: l.Dimension.Name, Pending: pending, MissingKeys: []MissingKey{}})
		}
	}
	return dimension
}

func (r *reader) fact(f *spec.Fact) Fact {
	fact := Fact{Table: r.table(&f.Table), Lookups: []Lookup{}}
	if fact.Ready {
		fact.Rows = r.count("SELECT count(*) FROM %s", ddl.Fact(f))
	}
	for _, l := range f.Lookups {
		lookup := Lookup{Name: l.Name, Dimension: l.Dimension.Name, MissingKeys: []MissingKey{}}
		if fact.Ready {
			r.readQueues(l, &lookup)
		}
		fact.Lookups = append(fact.Lookups, lookup)
	}
	return fact
}

func (r *reader) readQueues(l *spec.Lookup, lookup *Lookup) {
	lookup.GivenUp = r.count("SELECT count(*) FROM %s WHERE _lookup = %s", ddl.GivenUp(l.Fact), l.Name)
	for _, row := range r.rows("SELECT count(*), min(_queued_at) FROM %s WHERE _lookup = %s HAVING count(*) > 0", ddl.Pending(l.Fact), l.Name) {
		lookup.Pending, lookup.OldestPendingDays = row.Int(0), max(r.now.Sub(row.Time(1)).Hours()/24, 0)
	}
	for _, row := range r.rows("SELECT count(*), %[1]s FROM %[2]s WHERE _lookup = %[3]s GROUP BY %[1]s ORDER BY 1 DESC, %[1]s LIMIT %[4]s", l.Key, ddl.Pending(l.Fact), l.Name, missingKeys) {
		missing := MissingKey{Rows: row.Int(0)}
		for i, column := range l.Key {
			missing.Key = append(missing.Key, keyText(row[i+1:], column))
		}
		lookup.MissingKeys = append(lookup.MissingKeys, missing)
	}
}

func keyText(value engine.Row, column *spec.Column) string {
	if column.Personal {
		return spec.Hidden
	}
	if layout, isTime := map[spec.Kind]string{spec.Date: time.DateOnly, spec.Timestamp: time.DateTime + ".999999"}[column.Type.Kind]; isTime {
		return value.Time(0).Format(layout)
	}
	return value.Text(0)
}
