package task

import (
	"slices"

	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
	"starloom/spec"
)

// CanStopBatch reports whether a threshold may refuse the batch. None judges what is taken out or read again.
func (t Task) CanStopBatch() bool {
	return t.Redo == nil && slices.ContainsFunc(t.Table.Thresholds, spec.Threshold.StopsBatch)
}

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
	if thresholds := sql.Filter(t.Table.Thresholds, applies); len(thresholds) > 0 && t.Redo == nil {
		s.Add(plan.Statement{Role: plan.Judge, Thresholds: thresholds}, sql.Statement(figures))
	}
}
