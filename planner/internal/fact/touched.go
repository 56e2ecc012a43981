package fact

import (
	"slices"

	"starloom/ddl"
	"starloom/planner/internal/source"
	sql "starloom/planner/internal/sqlgen"
	"starloom/spec"
)

// A fact's log is all the rows of its standing deliveries. It is not a table of its own: each grain's
// best row is in the fact, held back or a tombstone, and only the others are kept as outranked.

// placed gives each grain's best row. A tombstone has NULL for what a delete does not say.
func (f fact) placed() sql.Relation {
	ofTombstone := sql.Each(f.model.Columns, func(c *spec.Column) sql.Expr {
		return sql.Choose(slices.Contains(ddl.Identifying(f.model), c), f.Name(c.Name), f.Null(c.Type))
	})
	return f.UnlessReread(sql.UnionAll(
		sql.Queryf("SELECT {1}, {2,} _delivery, _loaded_at, FALSE AS _deleted FROM {3} AS f", f.Columns(f.model.Columns), f.Sequence(), f.stored),
		sql.Queryf("SELECT {1}, {2,} _delivery, NULL, TRUE FROM {3}", sql.List(ofTombstone), f.Sequence(), f.tombstones).If(f.hasDeletes())).Relation())
}

// log gives the grain, group and rank of every row in the log.
func (f fact) log() sql.Relation {
	columns := f.Columns(ddl.Identifying(f.model)).With(f.Sequence(), "_delivery")
	return f.UnlessReread(sql.UnionAll(
		sql.Queryf("SELECT {1} FROM {2} AS f", columns, f.stored),
		sql.Queryf("SELECT {1} FROM {2}", columns, f.tombstones).If(f.hasDeletes()),
		sql.Queryf("SELECT {1} FROM {2}", columns, f.outranked).If(f.keepsOutranked())).Relation())
}

// mustRebuild holds if a batch can do more than add rows and outrank stored ones.
func (f fact) mustRebuild(batch source.Batch) sql.Cond {
	switch {
	case f.replacesGroups():
		return "TRUE"
	case f.keepsOutranked():
		return sql.Withdraws.IsTrue()
	case source.IsComplete(f.model.Source):
		covers, _ := batch.Covers("f")
		return sql.And(sql.Condf("CAST({1} AS BOOLEAN)", covers), sql.Exists(sql.Queryf("SELECT 1 FROM {1} AS f", f.log())))
	default:
		return "FALSE"
	}
}

// leaves holds for a touched grain's row f of the log that the batch takes out.
func (f fact) leaves() sql.Cond {
	if f.keepsOutranked() {
		return source.Leaves("f._delivery")
	}
	return sql.Choose[sql.Cond](source.IsComplete(f.model.Source), "TRUE", "FALSE")
}

// touched says which grains a rebuild works out again.
type touched struct {
	// grains may name one twice. It is absent if all are touched.
	grains sql.Relation
	// revisions is set if groups are replaced. Only the rows of the revisions that it lists can win.
	revisions sql.Relation
}

// findTouched gives the grains of the batch's rows, of the rows that leave, and of all in the same groups.
func (f fact) findTouched(s sql.Step, batch source.Batch) touched {
	if f.replacesGroups() {
		return f.touchGroups(s, batch)
	}
	leaves := f.leaves()
	if source.IsComplete(f.model.Source) {
		if _, leaves = batch.Covers("f"); leaves == "" {
			return touched{}
		}
	}
	return touched{grains: s.Note("The grains that the batch brings, and those that lose a row").Table("touched", sql.Queryf(`
		SELECT {1} FROM {2}
		UNION ALL
		SELECT {1} FROM {3} AS f
		WHERE {4}`, f.grain, batch.Good, f.log(), leaves))}
}

// isTouched holds for a row f of one of those grains.
func (f fact) isTouched(t touched) sql.Cond {
	if t.grains == "" {
		return ""
	}
	return f.hasGrainIn(t.grains, "f")
}
