package fact

import (
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
)

// guardRestart applies `vanished_rows` in the load that changes the grain, as far as the two grains can be compared.
func (f fact) guardRestart(s sql.Step, batch source.Batch) {
	if !f.Rereads() || len(f.Edited.Restart.Shared) == 0 || f.replacesGroups() {
		return
	}
	shown := f.Edited.Restart.Shared
	shared := f.Columns(shown)
	if f.keepsOutranked() {
		batch.GuardRewrite(s, f.stored, batch.Rows, shared, shown)
		return
	}
	batch.GuardVanished(s, "rows", shown, sql.Queryf(`
		SELECT {o.1}, {2} AS _path, {n.3} IS NULL AS _vanished
		FROM {4} AS o
		LEFT JOIN (SELECT DISTINCT {1} FROM {5}) AS n ON {n=o.1}`, shared, s.Text("source "+f.model.Source.Name), shared[0], f.stored, batch.Rows))
}
