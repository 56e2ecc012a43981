package planner

import (
	"fmt"
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/dimension"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
	"starloom/planner/plan"
	"starloom/spec"
)

// Erase plans the blanking of what is stored about the members that the ledger lists as unfinished.
// Every statement can be repeated. The repair that follows carries the blanks into copies.
func Erase(p *spec.Project, at ddl.Location, dimensions []*spec.Dimension) plan.Plan {
	d := newDraft(p, at, Options{})
	for _, model := range dimensions {
		isListed := sql.Condf("table_name = {1}", d.Text(model.Name))
		members := sql.Relationf("(SELECT DISTINCT member AS _was FROM {1} WHERE {2} AND NOT finished)", d.Stored(ddl.Erasures), isListed)
		var steps []*plan.Step
		for i, subject := range p.Subjects(model) {
			t := d.task(subject.Table)
			s := t.Begin(fmt.Sprintf("erase.%s.%d", model.Name, i+1), "Blank the personal values of erased members of "+model.Name)
			erasure{t, subject.Key, members}.plan(s)
			steps = append(steps, s.Planned)
		}
		s := d.task(&model.Table).Begin("erased", "Record that they are erased")
		sql.Need(s.Planned, steps...)
		s.Write(sql.Changef("UPDATE {1} SET finished = TRUE WHERE {2}", s.Stored(ddl.Erasures), isListed))
	}
	if !d.Can().Transactions {
		// A load that was cut short may have left personal values in its work tables.
		load := newDraft(p, at, Options{})
		load.addLoads()
		for _, table := range p.Order {
			d.task(table).DropWorkOf(load.task(table).Script)
		}
	}
	return d.finish()
}

// erasure is what one table holds about some members.
type erasure struct {
	task.Task
	// key lists the table's columns that name a member, and members has the erased ones' keys, as _was.
	key     []*spec.Column
	members sql.Relation
}

// isTheirs holds where a row t is about the member s.
func (e erasure) isTheirs() sql.Cond {
	return sql.Condf("{1} = s._was", source.MemberText(e.Gen, e.Columns(e.key).Of("t")))
}

func (e erasure) plan(s sql.Step) {
	erasable := e.Project.Erasable(e.Table)
	i := slices.IndexFunc(e.Project.Dimensions, func(d *spec.Dimension) bool { return &d.Table == e.Table })
	if i >= 0 && len(erasable) > 0 {
		e.blankDimension(s, e.Project.Dimensions[i], erasable)
	} else {
		e.blankTables(s, erasable)
	}
	s.Note("The next run writes the mirror afresh").ClearMark(e.Mark(ddl.MarkMirror))
	e.blankQuarantine(s)
}

// blankDimension also blanks the earlier and current values of those columns, and has the lookups copy the blanks.
func (e erasure) blankDimension(s sql.Step, d *spec.Dimension, erasable []*spec.Column) {
	counters := dimension.ProbeCounters(s, d)
	for _, extra := range d.Extras {
		if extra.Via == nil && slices.Contains(erasable, extra.Of) {
			erasable = append(erasable, extra)
		}
	}
	e.blankTables(s, erasable)
	counters.AppendChanges(s.Note("Tell the lookups to copy the blanks"), d, sql.Select(`
		SELECT {change}, {t.sk}, {first}, {last}, NULL, FALSE
		FROM {dimension} AS t JOIN {members} AS s ON {is_theirs}
		WHERE {t.sk} > 0`,
		sql.Args{
			"change": counters.NextChange, "sk": s.Name(d.SurrogateKey), "first": s.Time(ddl.FirstInstant), "last": s.Time(ddl.LastInstant),
			"dimension": s.Stored(ddl.Dimension(d)), "members": e.members, "is_theirs": e.isTheirs(),
		}))
	counters.Announce(s, d)
}

// blankTables blanks some columns in the table and its side tables.
func (e erasure) blankTables(s sql.Step, erasable []*spec.Column) {
	for _, table := range ddl.Tables(e.Project) {
		if table.Owner() != e.Table.Name || table.Derived {
			continue
		}
		has := func(name string) bool { return slices.Contains(table.ColumnNames(), name) }
		columns := sql.Filter(erasable, func(c *spec.Column) bool { return has(c.Name) })
		if len(columns) == 0 {
			continue
		}
		// The unknown and reserved members are nobody's, whatever their keys say.
		isReal := sql.Condf("{t.1} > 0", s.Name(table.Columns[0].Name)).If(table.Seeded)
		s.Write(sql.Change(`
			MERGE INTO {table} AS t
			USING (SELECT _was, {blanks}, {now} AS _updated_at FROM {members} AS e) AS s
			  ON {is_theirs}
			WHEN MATCHED THEN UPDATE SET {assignments}`,
			sql.Args{
				"table": s.Stored(table), "now": sql.Now, "members": e.members, "is_theirs": sql.And(e.isTheirs(), isReal),
				"blanks":      sql.List(sql.Each(columns, func(c *spec.Column) sql.Expr { return s.Literal(c.Blank(), c.Type).As(s.Name(c.Name)) })),
				"assignments": sql.Assignments(s.Columns(columns).With(sql.Expr("_updated_at").If(has("_updated_at")))),
			}))
	}
}

// blankQuarantine looks for the key in each bad row's JSON, as text or as a number.
func (e erasure) blankQuarantine(s sql.Step) {
	var hasKey []sql.Cond
	for i, column := range e.key {
		part, field := sql.Exprf("split_part(s._was, chr(31), {1})", sql.Int(i+1)), ":"
		if column.From != nil {
			field = `"` + column.From.Name + `":`
		}
		has := func(before string, value sql.Expr, after string) sql.Cond {
			return sql.Condf("contains(t.content, {1})", sql.Concat(s.Text(before), value, s.Text(after)))
		}
		escaped := sql.Exprf("replace(replace({1}, {2}, {3}), {4}, {5})", part, s.Text(`\`), s.Text(`\\`), s.Text(`"`), s.Text(`\"`))
		hasKey = append(hasKey, sql.Or(has(field+`"`, escaped, `"`), has(field, part, ","), has(field, part, "}")))
	}
	s.Write(sql.Change(`
		MERGE INTO {quarantine} AS q
		USING (
		  SELECT DISTINCT t.content FROM {quarantine} AS t CROSS JOIN {members} AS s
		  WHERE t.table_name = {table} AND {has_key}
		) AS theirs ON q.table_name = {table} AND q.content = theirs.content
		WHEN MATCHED THEN UPDATE SET content = {erased}, reason = 'erased'`,
		sql.Args{"quarantine": s.Stored(ddl.Quarantine), "members": e.members, "table": e.TableText(), "has_key": sql.And(hasKey...), "erased": source.ErasedRow}))
}
