package planner

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"starloom/ddl"
	"starloom/internal/sqltext"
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

func (b *builder) joinedQuery() sqltext.Query {
	query := b.table.Source.Query
	return sqltext.ReadQuery(choose(b.options.Redacted, query.Shown, query.SQL)).With(func(name string) string {
		if kept := b.computation().Joined[strings.ToLower(name)]; kept != nil {
			return b.TableName(ddl.Fact(kept))
		}
		return ""
	})
}

func (b *builder) isIncremental() bool {
	c := b.computation()
	return c != nil && c.Joined != nil && !c.EveryRun && b.joinedQuery().IsRowByRow
}

// joinedRows has a branch for each relation: its new rows, joined to the old rows of those before it and all rows of those after.
func (b *builder) joinedRows() string {
	query := b.joinedQuery()
	if !b.isIncremental() || b.readsWhole {
		return query.String()
	}
	var branches, earlier []string
	for _, r := range query.Relations {
		i, kept := b.keptAs(r)
		seen := fmt.Sprintf("CASE WHEN $whole THEN -1 ELSE $seen_%d END", i)
		isNew, isOld := r.Alias+"._delivery > "+seen, r.Alias+"._delivery <= "+seen
		hasMoved := fmt.Sprintf("%s < $latest_%d", seen, i)
		if r.IsOuter && mayUnmatch(r, kept) {
			// Nothing says whose match was undone, so every row without one is read again.
			isNew, isOld = "coalesce("+isNew+", TRUE)", "coalesce("+isOld+", NOT ("+hasMoved+"))"
		} else if r.IsOuter {
			isOld = "coalesce(" + isOld + ", TRUE)"
		}
		branches = append(branches, query.Where(strings.Join(append(slices.Clone(earlier), hasMoved+" AND "+isNew), "\n  AND ")))
		earlier = append(earlier, isOld)
	}
	changed := strings.Join(branches, "\nUNION ALL\n")
	if len(b.wholeGroups) == 0 {
		return changed
	}
	return scope{"all": {query.String()}, "changed": {changed}, "group": each(b.wholeGroups, b.Dialect.Quote)}.render(`
		SELECT * FROM (
		  {all}
		) AS a
		WHERE EXISTS (
		  SELECT 1 FROM (
		    {changed}
		  ) AS c WHERE {c=a.group}
		)`)
}

// keptAs gives the table that a relation stands for, and the number of its mark.
func (b *builder) keptAs(r sqltext.Relation) (int, *spec.Fact) {
	kept := b.computation().Joined[strings.ToLower(r.Name)]
	return slices.Index(b.computation().Follows, &kept.Table), kept
}

// mayUnmatch tells a relation in which a correction can take a row out of its join.
func mayUnmatch(r sqltext.Relation, kept *spec.Fact) bool {
	return len(kept.ReplaceBy) > 0 || slices.ContainsFunc(kept.NonKey(), func(c *spec.Column) bool { return slices.Contains(r.JoinedOn, strings.ToLower(c.Name)) })
}

func (b *builder) countsWaiting() bool {
	if b.table.Source == nil || !b.isIncremental() {
		return false
	}
	_, partners := b.joinedQuery().Unmatched()
	return len(partners) > 0 && len(b.joinedQuery().Relations) > 1
}

// countWaiting counts the first relation's rows that an inner join drops. Those before the first that waited have all been
// matched, and stay so unless a partner, which has partners of its own, is corrected.
func (b *builder) countWaiting() {
	query := b.joinedQuery()
	from, partners := query.Unmatched()
	first := query.Relations[0].Alias + "._delivery"
	bounds := []string{"SELECT " + b.mark(b.table.Name, ddl.MarkWaiting, "reached") + " AS _delivery"}
	for _, r := range query.Relations[1 : len(query.Relations)-1] {
		i, _ := b.keptAs(r)
		bounds = append(bounds, fmt.Sprintf("SELECT %s\n%s\nWHERE $seen_%d BETWEEN 0 AND $latest_%[3]d - 1 AND %s._delivery > $seen_%[3]d", first, from, i, r.Alias))
	}
	b.addSQL(Probe, "", scope{"bounds": {strings.Join(bounds, "\nUNION ALL\n")}}.render("SELECT coalesce(min(_delivery), 0) AS waited_from FROM (\n  {bounds}\n) AS bounds"))
	b.addSQL(Probe, "Count the rows whose partner has not come", scope{
		"from": {from}, "delivery": {first},
		"unmatched": {anyOf(each(partners, func(alias string) string { return alias + "._delivery IS NULL" }))},
	}.render(`
		SELECT count(*) AS waiting, coalesce(min({delivery}), $latest_0 + 1) AS first_waiting
		{from}
		WHERE ($seen_0 < 0 OR $whole OR {delivery} >= $waited_from)
		  AND {unmatched}`))
}

// WaitingRows is SQL for how many of a joined source's rows wait for a partner.
func WaitingRows(at ddl.Location, table *spec.Table) string {
	c := &compiler{Location: at}
	return "coalesce(" + c.cast(c.mark(table.Name, ddl.MarkWaiting, "detail"), bigintType) + ", 0)"
}
