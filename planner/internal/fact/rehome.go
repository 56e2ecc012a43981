package fact

import (
	"starloom/planner/internal/lookup"
	sql "starloom/planner/internal/sqlgen"
)

// rehomeGivenUp admits or holds the rows that a lookup has given up, as its rules now say. No repair looks at them otherwise.
func (f fact) rehomeGivenUp(s sql.Step, l lookup.Link) {
	if !f.model.Rejects() {
		return
	}
	rows := s.Note("The rows that were given up, and are on the wrong side of a changed `missing`").Table("misplaced", sql.Select(`
		SELECT {f.columns}, {now} AS _updated_at
		FROM {stored} AS f
		WHERE _held <> {is_held_back} AND {is_given_up}`,
		sql.Args{"columns": f.allColumns.Without("_updated_at"), "now": sql.Now, "stored": f.stored, "is_held_back": f.isHeldBack(), "is_given_up": f.isGivenUp(l)}))
	count := sql.NewParam("misplaced")
	s.Probe(sql.Queryf("SELECT count(*) AS {1} FROM {2}", count, rows))
	f.store(s.If(count), rows, replacing{grains: rows, any: count, matching: sql.On(f.grain)})
}
