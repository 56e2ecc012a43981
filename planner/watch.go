package planner

import (
	"fmt"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/spec"
)

// planWatchers adds the steps that judge the warehouse once the loads are over. They belong to no table.
func (c *compiler) planWatchers(withFreshness bool) {
	b, last := c.newBuilder(&spec.Table{}), map[string]string{}
	for _, step := range c.steps {
		last[step.Table] = step.ID
	}
	begin := func(id, reason string, tables []*spec.Table) {
		step := b.begin(id, reason)
		step.Last, step.Personal = true, slices.ContainsFunc(tables, (*spec.Table).IsPersonal)
		for _, table := range tables {
			step.After = append(step.After, when(last[table.Name] != "", last[table.Name])...)
		}
	}
	for _, source := range c.project.Sources {
		if readers := readersOf(c.project, source); withFreshness && len(source.Freshness) > 0 && slices.ContainsFunc(readers, c.selects) {
			begin("freshness."+source.Name, "Say so if source "+source.Name+" has been silent for too long", readers)
			b.judgeSilence(source)
		}
	}
	for _, a := range c.project.Assertions {
		if c.options.Selected != nil && !slices.ContainsFunc(a.Reads, c.selects) {
			continue
		}
		says := strings.Join(strings.Fields(a.Description), " ")
		begin("assertion."+a.Name, choose(says != "", says, "Its query gives no rows"), a.Reads)
		b.let("query", c.around(a.Query, c.modelTable))
		b.let("message", b.Dialect.Text(fmt.Sprintf("%s: the assertion %s%s does not hold; rows found: ", a.Query.Pos, a.Name, choose(says != "", " ("+says+")", ""))))
		b.add(choose(a.Fail, Gate, Warn), "", `
			SELECT {no_row}, {message} || count(*), 1
			FROM (
			  {query}
			) AS offenders
			HAVING count(*) > 0`)
	}
}

// modelTable lets users' SQL name a table without its schema.
func (c *compiler) modelTable(name string) string {
	for _, table := range ddl.Tables(c.project) {
		if strings.EqualFold(table.Name, name) {
			return "SELECT * FROM " + c.TableName(table)
		}
	}
	return ""
}

func readersOf(p *spec.Project, source *spec.Source) []*spec.Table {
	return slices.DeleteFunc(slices.Clone(p.Order), func(t *spec.Table) bool { return t.Source != source })
}

func (b *builder) judgeSilence(source *spec.Source) {
	b.let("heard", LastHeard(b.project, b.Location, source))
	b.add(Probe, "", "SELECT heard, "+b.Dialect.SecondsBetween("heard", "$now")+" AS silence\nFROM (\n  {heard}\n) AS ledgers")
	for _, limit := range source.Freshness {
		b.let("limit", fmt.Sprint(int64(limit.Limit.Seconds())))
		b.let("message", b.Dialect.Text("source "+source.Name+" has brought nothing new for more than "+limit.Written+", since "))
		b.add(choose(limit.Fail, Gate, Warn), "", "SELECT {no_row}, {message} || CAST($heard AS STRING), 1 WHERE $silence > {limit}")
	}
}

// LastHeard is a query for when a source last brought something new or, if it never has, when it was first read.
func LastHeard(p *spec.Project, at ddl.Location, source *spec.Source) string {
	var names, news []string
	for _, table := range readersOf(p, source) {
		name := at.Dialect.Text(table.Name)
		names, news = append(names, name), append(news, "table_name = "+name)
		if !source.IsFiles() {
			// A table is delivered on every run, but only what is new is stored under that delivery.
			news[len(news)-1] += " AND delivery = (SELECT max(_delivery) FROM " + at.TableName(ddl.Holders(p, table)[0]) + ")"
		}
	}
	return scope{
		"deliveries": {at.TableName(ddl.Deliveries)}, "metrics": {at.TableName(ddl.Metrics)}, "runs": {at.TableName(ddl.Runs)},
		"news": {anyOf(news)}, "readers": append(names, when(names == nil, "NULL")...),
	}.render(`
		SELECT coalesce(max(latest.heard), max(earliest.heard)) AS heard
		FROM (SELECT max(loaded_at) AS heard FROM {deliveries} WHERE NOT skipped AND {news}) AS latest
		CROSS JOIN (SELECT min(r.clock) AS heard FROM {runs} AS r JOIN {metrics} AS m ON m.run = r.run WHERE m.table_name IN ({readers})) AS earliest`)
}
