package task

import (
	"slices"

	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// isJudged is false for a batch that brings nothing new, which no threshold or guard may refuse.
func (t Task) isJudged() bool { return t.Redo == nil && !t.IsTrial }

// CanStopBatch reports whether a threshold may refuse the batch.
func (t Task) CanStopBatch() bool {
	return t.isJudged() && slices.ContainsFunc(t.Table.Thresholds, spec.Threshold.StopsBatch)
}

// GuardsDeletes reports whether a batch that deletes most of something is refused, as more likely cut short than true.
// A threshold on deleted_pct takes the guard's place: the table's own or, as a kept source has none, that of a table that reads it.
func (t Task) GuardsDeletes() bool {
	isKept := t.Table.Source.Kept != nil && &t.Table.Source.Kept.Table == t.Table
	return t.isJudged() && !t.Table.Source.IsDerived() && !slices.ContainsFunc(t.Project.Order, func(other *spec.Table) bool {
		speaksForIt := other == t.Table || isKept && slices.Contains(other.Reads(), t.Table)
		return speaksForIt && (other.Watches("deleted_pct") || other.Joining != nil && other.Joining.Own.Watches("deleted_pct"))
	})
}

// AreMost holds where some rows are enough of all for that guard.
func AreMost(some, all sql.Expr) sql.Cond { return sql.Condf("{1} > 10 AND {1} * 2 > {2}", some, all) }

// MassDeleteAdvice ends that guard's message.
const MassDeleteAdvice = "; deliver the rest of it or, if it is right, allow it with a threshold on deleted_pct"

// JudgeBatch holds the figures so far, and those of a query if there is one, against the thresholds that refuse a batch.
func (t Task) JudgeBatch(s sql.Step, figures sql.Query) {
	t.judge(s, figures, spec.Threshold.StopsBatch)
}

// BeginWatch starts the step that follows a table's writes.
func (t Task) BeginWatch() sql.Step {
	return t.Begin("watch", "Measure what still waits, and hold the figures against the thresholds")
}

// JudgeRun holds the figures against the other thresholds.
func (t Task) JudgeRun(s sql.Step) {
	t.judge(s, "", func(threshold spec.Threshold) bool {
		usesBatch := slices.ContainsFunc(threshold.Uses, func(name string) bool { return slices.Contains(spec.BatchFigures(), name) })
		return !threshold.StopsBatch() && (!t.IsRepairRun || !usesBatch)
	})
}

func (t Task) judge(s sql.Step, figures sql.Query, applies func(spec.Threshold) bool) {
	if thresholds := sql.Filter(t.Table.Thresholds, applies); len(thresholds) > 0 && t.isJudged() {
		s.Add(plan.Statement{Role: plan.Judge, Thresholds: thresholds}, sql.Statement(figures))
	}
}
