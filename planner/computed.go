package planner

import (
	"fmt"
	"hash/crc32"
	"slices"

	"starloom/ddl"
	"starloom/spec"
)

// A computed source is read when a table that it follows has moved on, and
// only as far as that concerns it. A mark per followed table holds how far it
// had come, and the logic by which it was read.

// wholeAgain, as a mark's detail, says that rows were taken out upstream: read everything, and drop what is no longer there.
const wholeAgain = "whole"

func followMark(table *spec.Table) string { return ddl.MarkFollows + ":" + table.Name }

func (b *builder) computation() *spec.Computation { return b.table.Source.Computed }

func (b *builder) follows() bool {
	return b.table.Source != nil && b.computation() != nil && len(b.computation().Follows) > 0
}

// followed gives each mark, with SQL for how far its table has come.
func (b *builder) followed() (marks, progress []string) {
	c := b.computation()
	for _, table := range c.Follows {
		latest := "(SELECT max(_delivery) FROM " + b.TableName(ddl.Of(b.project, table)) + ")"
		if c.Hierarchy != nil {
			latest = b.mark(table.Name, ddl.MarkChange, "reached")
		}
		marks, progress = append(marks, followMark(table)), append(progress, "coalesce("+latest+", 0)")
	}
	if marks == nil {
		return []string{ddl.MarkFollows}, []string{"1"}
	}
	return marks, progress
}

// computedLogic changes with whatever could make the same tables give other rows.
func (b *builder) computedLogic() string {
	shown := *b.compiler
	shown.options.Redacted = true
	local := &builder{scope: scope{}, compiler: &shown, table: b.table, step: &Step{}, readsWhole: b.readsWhole}
	return b.Dialect.Text(fmt.Sprintf("%x", crc32.ChecksumIEEE([]byte(b.table.Logic()+local.computedRelation()))))
}

// probeFollowed sets $fresh, $whole, and for each mark $seen_n and $latest_n.
func (b *builder) probeFollowed() {
	marks, progress := b.followed()
	var figures, fresh, whole []string
	for i, name := range marks {
		detail := b.mark(b.table.Name, name, "detail")
		figures = append(figures,
			fmt.Sprintf("CASE WHEN %s = %s\n  THEN %s ELSE -1 END AS seen_%d", detail, b.computedLogic(), b.mark(b.table.Name, name, "reached"), i),
			fmt.Sprintf("%s AS latest_%d", progress[i], i), fmt.Sprintf("%s AS detail_%d", detail, i))
		fresh = append(fresh, fmt.Sprintf("seen_%d <> latest_%[1]d", i))
		whole = append(whole, fmt.Sprintf("detail_%d = %s", i, b.Dialect.Text(wholeAgain)))
	}
	b.let("figures", figures...)
	b.let("fresh", choose(b.computation().EveryRun, "TRUE", anyOf(fresh)))
	b.let("whole", choose(b.computation().Hierarchy != nil || len(b.computation().Follows) == 0, "TRUE", "coalesce("+anyOf(whole)+", FALSE)"))
	b.add(Probe, "", `
		SELECT *, {fresh} AS fresh, {whole} AS whole
		FROM (
		  SELECT
		    {figures}
		) AS marks`)
}

func (b *builder) recordFollowed() {
	marks, _ := b.followed()
	for i, name := range marks {
		b.setMark(b.table.Name, name, fmt.Sprint("$latest_", i), b.computedLogic(), "")
	}
	b.only("whole", b.resetFollowers)
	if b.countsWaiting() {
		b.setMark(b.table.Name, ddl.MarkWaiting, "$first_waiting", "$waiting", "")
	}
}

// resetFollowers has whatever follows this table read it whole, as rows went or changed under their old numbers.
func (b *builder) resetFollowers() {
	if slices.ContainsFunc(b.project.Order, func(t *spec.Table) bool {
		return t.Source != nil && t.Source.Computed != nil && slices.Contains(t.Source.Computed.Follows, b.table)
	}) {
		b.let("follows", b.Dialect.Text(followMark(b.table)))
		b.add(Write, "", "UPDATE {marks} SET detail = '"+wholeAgain+"' WHERE mark = {follows}")
	}
}

// computedRelation is the query for the rows that may have changed. It may add statements that the query needs.
func (b *builder) computedRelation() string {
	switch c := b.computation(); {
	case c.Joined != nil:
		return b.joinedRows()
	case c.Milestones != nil:
		return b.milestoneRows(c.Milestones)
	case c.Weight != nil:
		return b.weightedRows(c.Weight)
	case c.Hierarchy != nil:
		return b.ancestorRows(c.Hierarchy)
	case c.Calendar != nil:
		return b.calendarRows(c.Calendar)
	default:
		return b.timeOfDayRows(c.TimeOfDay)
	}
}

func (b *builder) joinedQuery() joinedQuery {
	return joinedQuery{b.compiler, b.computation(), b.table.Source}
}

func (b *builder) joinedRows() string {
	query := b.joinedQuery()
	if !query.IsIncremental || b.readsWhole {
		return query.allRows()
	}
	changed := query.changedRows()
	if len(b.wholeGroups) == 0 {
		return changed
	}
	return scope{"all": {query.allRows()}, "changed": {changed}, "group": each(b.wholeGroups, b.Dialect.Quote)}.render(`
		SELECT * FROM (
		  {all}
		) AS a
		WHERE EXISTS (
		  SELECT 1 FROM (
		    {changed}
		  ) AS c WHERE {c=a.group}
		)`)
}

func (b *builder) countsWaiting() bool {
	return b.table.Source != nil && b.computation() != nil && len(b.computation().Awaited()) > 0
}

func (b *builder) countWaiting() {
	bound, count := b.joinedQuery().waitingProbes(b.mark(b.table.Name, ddl.MarkWaiting, "reached"))
	b.addSQL(Probe, "", bound)
	b.addSQL(Probe, "Count the rows whose partner has not come", count)
}

// WaitingRows is SQL for how many of a joined source's rows wait for a partner.
func WaitingRows(at ddl.Location, table *spec.Table) string {
	c := &compiler{Location: at}
	return "coalesce(" + c.cast(c.mark(table.Name, ddl.MarkWaiting, "detail"), bigintType) + ", 0)"
}
