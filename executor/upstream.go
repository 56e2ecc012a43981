package executor

import (
	"sync"

	"starloom/planner/plan"
)

// awaitsUpstream reports whether a source that is computed from other tables must be left for a later run.
// What those tables lack for now would count as gone.
func (s *session) awaitsUpstream(input *plan.Input) bool {
	for _, table := range input.Upstream {
		isIn := func(tables *sync.Map) bool { _, ok := tables.Load(table); return ok }
		switch {
		case isIn(&s.backlogged):
			s.result.HasMore = true
			s.backlogged.Store(s.result.Name, true)
		case isIn(&s.blocked) || isIn(&s.failed) && s.params.Meet(plan.Condition{Param: input.LacksInput}):
			s.note(Notice, "left as it was, because "+table+" did not load")
		default:
			continue
		}
		s.set(plan.Yielded, true)
		return true
	}
	return false
}
