package fact

import (
	"fmt"
	"time"

	"starloom/ddl"
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
)

// giveUp plans the step that ends the waits which have gone on too long.
func (f fact) giveUp(l lookup.Link) *plan.Step {
	step := f.Begin("give_up."+l.Name, "Stop retrying the rows that have waited too long for "+l.Dimension.Name)
	s := step
	if f.Reads() {
		// The member may be in the part of a backlog that has yet to load.
		s = s.Unless(sql.Param{Param: plan.Yielded})
	}
	expired := s.Table("expired", sql.Queryf("SELECT *, {1} AS _given_up_at FROM {2} WHERE _lookup = {3} AND _queued_at <= {1} - {4}",
		sql.Now, f.pending, l.NameText(), sql.Seconds(int64(l.GiveUpAfter/time.Second))))
	count := sql.NewParam("expired")
	s.Measure(sql.Queryf("SELECT count(*) AS {1}, count(*) AS given_up_rows FROM {2}", count, expired))

	s = step.If(count)
	f.setLateFlag(s, l, expired, count, "FALSE")
	s.Upsert(ddl.GivenUp(f.model), expired, f.entry())
	s.Remove(ddl.Pending(f.model), expired, f.entry())
	message := sql.Concat(s.Text("gave up on "), count.Value(), s.Text(fmt.Sprintf(
		" of the rows that wait for %s (%s); they are in %s, and `starloom reconcile --revive` retries them", l.Dimension.Name, l.Name, ddl.GivenUp(f.model).Name)))
	s.Note("The alert is written with the rows, so it cannot be lost").Append(ddl.Alerts,
		sql.Condf("run = {1} AND table_name = {2} AND message = {3}", sql.Run, f.TableText(), message),
		sql.Queryf("SELECT {1}, {2}, 'warning', {3}, {4}, {5}", sql.Run, f.TableText(), message, sql.Now, sql.Param{Param: plan.HasWebhook}))
	s.Warn(sql.Queryf("SELECT NULL, NULL, {1}, 1", message))
	return s.Planned
}

// revive plans the step that undoes giveUp.
func (f fact) revive(l lookup.Link) {
	s := f.Begin("revive."+l.Name, "Queue again the rows that were given up")
	// The values come from the rows, as an entry lacks any that the lookup has come to need since it was made.
	revived := s.Table("revived", sql.Queryf("SELECT {1} AS _lookup, {2}, _delivery, {3} AS _queued_at\nFROM {4} AS f\nWHERE {5}",
		l.NameText(), f.queued, sql.Now, f.stored, f.isGivenUp(l)))
	count := sql.NewParam("revived")
	s.Probe(sql.Queryf("SELECT count(*) AS {1} FROM {2}", count, revived))

	s = s.If(count)
	f.setLateFlag(s, l, revived, count, "TRUE")
	s.Note("Their members may have come meanwhile").Write(sql.Changef("UPDATE {1} SET reached = -1 WHERE {2}", s.Marks(), s.IsMark(lookup.Mark(l.Lookup))))
	s.Upsert(ddl.Pending(f.model), revived, f.entry())
	s.Remove(ddl.GivenUp(f.model), revived, f.entry())
}

// setLateFlag sets the flag of some entries' rows, as it is true exactly while a row is pending.
func (f fact) setLateFlag(s sql.Step, l lookup.Link, entries sql.Relation, count sql.Param, value sql.Expr) {
	if l.LateFlag == "" {
		return
	}
	flag, at := s.Name(l.LateFlag), f.locate(l, entries)
	s.Probe(at.bounds)
	flagged := s.Table("flagged", sql.Queryf("SELECT {f.1}, {2}, {3} AS _updated_at\n{4}", f.allColumns.Without(flag, "_updated_at"), value.As(flag), sql.Now, at.from))
	f.store(s, flagged, replacing{grains: flagged, any: count, matching: f.withinDeliveries(at.lowDelivery, at.highDelivery)})
}
