package source

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
	"starloom/planner/plan"
)

// Record ends the group of writes that stores a batch, by entering it in the ledgers.
// If a file's earlier content can stay as history, `history` is the stored table that then still names its delivery.
func (b Batch) Record(s sql.Step, history sql.Relation) {
	t := b.task
	isOurs := sql.Condf("table_name = {1}", t.TableText())
	isInBatch := sql.And(isOurs, sql.Condf("delivery >= {1}", sql.FirstDelivery))
	if t.Table.Source.IsFiles() {
		b.recordWithdrawals(s.If(sql.Withdraws), isOurs, history)
	}
	if b.setAside != "" {
		s.If(b.badRows).Note("Set the bad rows aside").Append(ddl.Quarantine, isInBatch,
			sql.Queryf("SELECT {1}, _delivery, _path, _record, _problem, _raw, {2} FROM {3}", t.TableText(), sql.Now, b.setAside))
	}
	if b.Upstream != nil {
		b.Upstream.Record(s)
	}
	if b.nextCursor.Exists() {
		s.If(b.nextCursor).SetMark(cursorMark(t), "NULL", b.nextCursor.Value())
	}
	s.Note("Record the deliveries").Append(ddl.Deliveries, isInBatch, sql.Queryf(
		"SELECT {1}, _delivery, _path, fingerprint, path_values, stamp, FALSE, {2}, {3}, {4}, content_size, NULL, NULL, NULL FROM {5} AS f",
		t.TableText(), sql.Run, sql.Now, s.Text(t.Table.Logic()), b.withFate(plan.New)))
}

func (b Batch) recordWithdrawals(s sql.Step, isOurs sql.Cond, history sql.Relation) {
	isGone := sql.Condf("NOT EXISTS (SELECT 1 FROM {1} AS h WHERE h._delivery = f._delivery)", history).If(history != "")
	withdrawn := sql.UnionAll(
		sql.Queryf("SELECT _delivery, FALSE AS skipped, {1} AS logic, {2} AS replaced_by FROM {3} AS f", s.Text(b.task.Table.Logic()), s.Null(sql.BigIntType), b.withFate(plan.Reread)),
		sql.Queryf("SELECT _delivery, TRUE, NULL, NULL FROM {1} AS f", b.withFate(plan.Unloaded)),
		sql.Queryf("SELECT _delivery, TRUE, NULL, replaced_by FROM {1} AS f {2}", b.Predecessors(), sql.Where(isGone))).Relation()
	s.Note("Record the deliveries that were read again, and those that no longer stand").Write(sql.Changef(`
		MERGE INTO {1} AS t
		USING {2} AS s ON {3} AND t.delivery = s._delivery
		WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by`,
		s.Stored(ddl.Deliveries), withdrawn, isOurs))
	s.Remove(ddl.Quarantine, sql.Relationf("(SELECT _delivery AS delivery FROM {1} AS w)", withdrawn), sql.Matching{On: sql.List{"delivery"}, Bounds: isOurs})
	s.Note("What these outranked of each other is kept now").Delete(ddl.Overlaps, sql.And(isOurs, IsWithdrawn("delivery"), IsWithdrawn("other")))
}

// ForgetEarlierBadRows is for a table in which a file's earlier content stays as history.
// The bad rows of that content made none, and the file has said them again or mended them.
func (b Batch) ForgetEarlierBadRows(s sql.Step) {
	if source := b.task.Table.Source; source.IsFiles() && source.Quarantine {
		s.If(sql.Rewrites).Delete(ddl.Quarantine, sql.And(sql.Condf("table_name = {1}", b.task.TableText()), IsEarlier("delivery")))
	}
}
