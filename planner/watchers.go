package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/planner/internal/derived"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/spec"
)

// Watchers judge the warehouse once the loads are over. Their steps belong to no table.

// beginWatcher starts a step that follows all the steps of some tables.
func (d draft) beginWatcher(watchers task.Task, name, reason string, tables []*spec.Table) sql.Step {
	s := watchers.Begin(name, reason)
	s.Planned.Last, s.Planned.Personal = true, slices.ContainsFunc(tables, (*spec.Table).IsPersonal)
	for _, table := range tables {
		sql.Follow(s.Planned, d.task(table).Last())
	}
	return s
}

func (d draft) addFreshness(watchers task.Task) {
	for _, source := range sql.Filter(d.project.Sources, func(s *spec.Source) bool { return len(s.Freshness) > 0 }) {
		readers := readersOf(d.project, source)
		if !slices.ContainsFunc(readers, d.options.selects) {
			continue
		}
		s := d.beginWatcher(watchers, "freshness."+source.Name, "Say so if source "+source.Name+" has been silent for too long", readers)
		heard, silence := sql.NewParam("heard"), sql.NewParam("silence")
		s.Probe(sql.Queryf("SELECT heard AS {1}, {2} AS {3}\nFROM {4} AS ledgers",
			heard, s.SecondsBetween("heard", sql.Now.Value()), silence, lastHeard(s.Gen, d.project, source).Relation()))
		for _, limit := range source.Freshness {
			s.Complain(limit.Fail, sql.Queryf("SELECT NULL, NULL, {1} || CAST({2} AS STRING), 1 WHERE {3} > {4}",
				s.Text("source "+source.Name+" has brought nothing new for more than "+limit.Written+", since "), heard, silence, sql.Int(int64(limit.Limit.Seconds()))))
		}
	}
}

func (d draft) addAssertions(watchers task.Task) {
	for _, a := range d.project.Assertions {
		if d.options.Selected != nil && !slices.ContainsFunc(a.Reads, d.options.selects) {
			continue
		}
		reason, title := "Its query gives no rows", a.Name
		if says := strings.Join(strings.Fields(a.Description), " "); says != "" {
			reason, title = says, a.Name+" ("+says+")"
		}
		s := d.beginWatcher(watchers, "assertion."+a.Name, reason, a.Reads)
		s.Main().Complain(a.Fail, sql.Select(`
			SELECT NULL, NULL, {message} || count(*), 1
			FROM (
			  {offenders}
			) AS offenders
			HAVING count(*) > 0`,
			sql.Args{
				"message":   s.Text(fmt.Sprintf("%s: the assertion %s does not hold; rows found: ", a.Query.Pos, title)),
				"offenders": derived.Around(s.Gen, a.Query, d.modelTable),
			}))
	}
}

// modelTable lets users' SQL name a table without its schema.
func (d draft) modelTable(name string) sql.Query {
	for _, table := range ddl.Tables(d.project) {
		if strings.EqualFold(table.Name, name) {
			return sql.Queryf("SELECT * FROM {1}", d.Stored(table))
		}
	}
	return ""
}

func readersOf(p *spec.Project, source *spec.Source) []*spec.Table {
	return sql.Filter(p.Order, func(t *spec.Table) bool { return t.Source == source })
}

// lastHeard selects when a source last brought something new or, if it never has, when it was first read.
func lastHeard(g sql.Gen, p *spec.Project, source *spec.Source) sql.Query {
	var names sql.List
	var isNews []sql.Cond
	for _, table := range readersOf(p, source) {
		// A table is delivered on every run, but only what is new is stored under that delivery.
		isStored := sql.Condf("delivery = (SELECT max(_delivery) FROM {1})", g.Stored(ddl.Holders(p, table)[0]))
		names, isNews = append(names, g.Text(table.Name)), append(isNews, sql.And(sql.Condf("table_name = {1}", g.Text(table.Name)), isStored.If(!source.IsFiles())))
	}
	return sql.Select(`
		SELECT coalesce(max(latest.heard), max(earliest.heard)) AS heard
		FROM (SELECT max(loaded_at) AS heard FROM {deliveries} WHERE NOT skipped AND {is_news}) AS latest
		CROSS JOIN (SELECT min(r.clock) AS heard FROM {runs} AS r JOIN {metrics} AS m ON m.run = r.run WHERE m.table_name IN ({readers})) AS earliest`,
		sql.Args{
			"deliveries": g.Stored(ddl.Deliveries), "runs": g.Stored(ddl.Runs), "metrics": g.Stored(ddl.Metrics),
			"is_news": sql.Or(isNews...), "readers": names.With(sql.Expr("NULL").If(len(names) == 0)),
		})
}
