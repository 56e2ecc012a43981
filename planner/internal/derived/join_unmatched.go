package derived

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/internal/task"
)

// Unmatched is a change to the list of a table's keys that lack a partner. The list is stored, so that
// to count them takes no more than joining the rows that have changed. The zero value changes nothing.
type Unmatched struct {
	task task.Task
	// changes has each key that joins the list or leaves it, and says by _needed which.
	changes sql.Relation
	count   sql.Param
}

// FindUnmatched compares the list with the keys that now lack a partner, among some that have been joined again.
func FindUnmatched(s sql.Step, t task.Task, lacking sql.Query, rejoined sql.Relation) Unmatched {
	s = s.MainIf(false)
	u := Unmatched{task: t, count: sql.NewParam("waits_changed")}
	u.changes = s.Note("The keys that begin or cease to lack a partner").Table("waits", sql.Select(`
		SELECT {key}, min(_known) = 0 AS _needed
		FROM (
		  SELECT {key}, 0 AS _known FROM {lacking} AS lacking
		  UNION ALL
		  SELECT {key}, 1 FROM {waiting} AS w WHERE EXISTS (SELECT 1 FROM {rejoined} AS k WHERE {k=w.key})
		) AS listed
		GROUP BY {key}
		HAVING min(_known) = max(_known)`,
		sql.Args{"key": t.Key(), "lacking": lacking.Relation(), "waiting": s.Stored(ddl.Waiting(t.Table)), "rejoined": rejoined}))
	s.Probe(sql.Queryf("SELECT count(*) AS {1} FROM {2}", u.count, u.changes))
	return u
}

// Record writes the change.
func (u Unmatched) Record(s sql.Step) {
	if u.changes == "" {
		return
	}
	s, waiting := s.If(u.count).MainIf(false), ddl.Waiting(u.task.Table)
	s.Note("List the keys that lack a partner").Remove(waiting, u.changes, sql.On(u.task.Key()))
	s.Note("").Insert(waiting, sql.Queryf("SELECT {1} FROM {2} WHERE _needed", u.task.Key(), u.changes))
}
