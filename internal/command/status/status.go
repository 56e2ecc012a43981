// Package status reports a warehouse's health from its queues and ledgers.
package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	"starloom/ddl"
	"starloom/executor"
	"starloom/executor/engine"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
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
	// Lookups are its outriggers. They have no queue, so a member that waits is counted in the dimension itself.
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

// Run is one run of a command that writes.
type Run struct {
	Run     int64          `json:"run"`
	Command ledger.Command `json:"command"`
	Clock   time.Time      `json:"clock"`
	Seconds float64        `json:"seconds"`
	Outcome ledger.Outcome `json:"outcome"`
}

// Point is a table's figures in one run.
type Point struct {
	Run     int64        `json:"run"`
	Figures spec.Figures `json:"figures"`
}

// reader keeps the first error, after which every query gives no rows.
type reader struct {
	ctx context.Context
	// w is nil before the first run.
	w     *executor.Warehouse
	now   time.Time
	drift map[string][]string
	err   error

	quarantined map[string]int64
	figures     map[string][]ledger.RunFigures
}

// rows queries the model's tables and their queues.
func (r *reader) rows(query string) []engine.Row {
	var result engine.Rows
	if r.err == nil {
		result, r.err = r.w.Conn.Query(r.ctx, r.w.Dialect.Respell(query))
	}
	return result.Rows
}

func (r *reader) count(query string) int64 {
	if rows := r.rows(query); len(rows) > 0 {
		return rows[0].Int(0)
	}
	return 0
}

// Read changes nothing. Before the first run, no table is ready.
func Read(ctx context.Context, driver engine.Driver, p *spec.Project, now time.Time) (Report, error) {
	r := &reader{ctx: ctx, now: now}
	report := Report{Project: p.Name, Target: p.Target.Name, Dimensions: []Dimension{}, Facts: []Fact{}, Runs: []Run{}}
	if r.w, r.err = executor.Peek(ctx, driver, p); r.w != nil {
		r.drift, r.err = r.w.Drift(ctx, ddl.Tables(p))
	}
	if r.w != nil && r.err == nil {
		r.err = r.readLedgers(&report)
	}
	report.Sources = r.sources(p)
	for _, d := range p.Dimensions {
		report.Dimensions = append(report.Dimensions, r.dimension(d))
	}
	for _, f := range p.Facts {
		report.Facts = append(report.Facts, r.fact(f))
	}
	return report, errors.Join(r.err, r.w.Close())
}

func (r *reader) readLedgers(report *Report) (err error) {
	ledgers := r.w.Ledgers()
	if r.quarantined, err = ledgers.QuarantinedRows(r.ctx); err != nil {
		return err
	}
	if r.figures, err = ledgers.RecentFigures(r.ctx, recentRuns); err != nil {
		return err
	}
	if report.UnsentAlerts, err = ledgers.CountUnsentAlerts(r.ctx); err != nil {
		return err
	}
	runs, err := ledgers.RecentRuns(r.ctx, recentRuns)
	for _, run := range runs {
		report.Runs = append(report.Runs, Run{run.Number, run.Command, run.Clock, run.Seconds, run.Outcome})
	}
	return err
}

func (r *reader) table(table *spec.Table) Table {
	name := table.Name
	t := Table{Name: name, Ready: r.w != nil && r.drift[name] == nil, Quarantined: r.quarantined[name], Trend: []Point{}}
	if t.Ready && table.Source != nil && (table.Source.Computed != nil || table.Joining != nil) {
		t.Waiting = r.count("SELECT " + planner.WaitingRows(r.w.Location, table))
	}
	for _, run := range r.figures[name] {
		t.Trend = append(t.Trend, Point{run.Run, run.Figures})
	}
	return t
}

func (r *reader) dimension(d *spec.Dimension) Dimension {
	dimension := Dimension{Table: r.table(&d.Table)}
	if dimension.Ready {
		query := fmt.Sprintf("SELECT sum(n), count(*) FROM (SELECT count(*) AS n FROM %s WHERE %s > 0 AND NOT _retired GROUP BY %s) AS members",
			r.w.TableName(ddl.Dimension(d)), r.w.Dialect.Quote(d.SurrogateKey), dialect.List(r.w.Dialect, spec.Names(d.Key)))
		for _, row := range r.rows(query) {
			dimension.Rows, dimension.Members = row.Int(0), row.Int(1)
		}
		for _, l := range d.Outriggers {
			pending := r.count(planner.WaitingMembers(r.w.Location, l))
			dimension.Lookups = append(dimension.Lookups, Lookup{Name: l.Name, Dimension: l.Dimension.Name, Pending: pending, MissingKeys: []MissingKey{}})
		}
	}
	return dimension
}

func (r *reader) fact(f *spec.Fact) Fact {
	fact := Fact{Table: r.table(&f.Table), Lookups: []Lookup{}}
	if fact.Ready {
		fact.Rows = r.count("SELECT count(*) FROM " + r.w.TableName(ddl.Fact(f)))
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
	ofLookup := " WHERE _lookup = " + r.w.Dialect.Text(l.Name)
	givenUp, pending := r.w.TableName(ddl.GivenUp(l.Fact))+ofLookup, r.w.TableName(ddl.Pending(l.Fact))+ofLookup
	key := dialect.List(r.w.Dialect, spec.Names(l.Key))
	lookup.GivenUp = r.count("SELECT count(*) FROM " + givenUp)
	for _, row := range r.rows("SELECT count(*), min(_queued_at) FROM " + pending + " HAVING count(*) > 0") {
		lookup.Pending, lookup.OldestPendingDays = row.Int(0), max(r.now.Sub(row.Time(1)).Hours()/24, 0)
	}
	for _, row := range r.rows(fmt.Sprintf("SELECT count(*), %[1]s FROM %[2]s GROUP BY %[1]s ORDER BY 1 DESC, %[1]s LIMIT %[3]d", key, pending, missingKeys)) {
		missing := MissingKey{Rows: row.Int(0)}
		for i, column := range l.Key {
			missing.Key = append(missing.Key, keyText(row[i+1:], column))
		}
		lookup.MissingKeys = append(lookup.MissingKeys, missing)
	}
}

func keyText(value engine.Row, column *spec.Column) string {
	switch {
	case column.Personal:
		return spec.Hidden
	case column.Type.Kind == spec.Date:
		return value.Time(0).Format(time.DateOnly)
	case column.Type.Kind == spec.Timestamp:
		return value.Time(0).Format(time.DateTime + ".999999")
	default:
		return value.Text(0)
	}
}
