package source

import (
	"starloom/ddl"
	sql "starloom/planner/internal/sqlgen"
)

// Record ends the group of writes that stores a batch, by entering it in the ledgers.
func (b Batch) Record(s sql.Step) {
	t := b.task
	isOurs := sql.Condf("table_name = {1}", t.TableText())
	if t.Redo != nil {
		b.recordRedo(s, sql.And(isOurs, t.Withdrawn("delivery")))
		return
	}
	isInBatch := sql.And(isOurs, sql.Condf("delivery >= {1}", sql.FirstDelivery))
	b.recordBadRows(s, isInBatch)
	if b.Upstream != nil {
		b.Upstream.Record(s)
	}
	if b.nextCursor.Exists() {
		s.If(b.nextCursor).SetMark(cursorMark(t), "NULL", b.nextCursor.Value())
	}
	s.Note("Record the deliveries").Append(ddl.Deliveries, isInBatch, sql.Queryf(
		"SELECT {1}, _delivery, _path, fingerprint, path_values, stamp, FALSE, {2}, {3}, {4}, content_size, NULL, NULL, NULL FROM {5}",
		t.TableText(), sql.Run, sql.Now, s.Text(t.Table.Logic()), b.Files))
}

func (b Batch) recordRedo(s sql.Step, isWithdrawn sql.Cond) {
	t := b.task
	s.Delete(ddl.Quarantine, isWithdrawn)
	if t.Unloads() {
		s.Note("Skip these files until their content changes").
			Write(sql.Changef("UPDATE {1} SET skipped = TRUE WHERE {2}", s.Stored(ddl.Deliveries), isWithdrawn))
		return
	}
	b.recordBadRows(s, isWithdrawn)
	s.Write(sql.Changef("UPDATE {1} SET logic = {2} WHERE {3}", s.Stored(ddl.Deliveries), s.Text(t.Table.Logic()), isWithdrawn))
}

func (b Batch) recordBadRows(s sql.Step, isOfBatch sql.Cond) {
	if b.setAside != "" {
		s.If(b.badRows).Note("Set the bad rows aside").Append(ddl.Quarantine, isOfBatch,
			sql.Queryf("SELECT {1}, _delivery, _path, _record, _problem, _raw, {2} FROM {3}", b.task.TableText(), sql.Now, b.setAside))
	}
}

// RecordOverlaps notes which deliveries have rows for the same thing, so that an unload knows which
// to read again. The pairs are _first and _delivery. To note one twice does no harm.
func (b Batch) RecordOverlaps(s sql.Step, pairs sql.Relation) {
	s.Note("Note whose rows hide whose").Insert(ddl.Overlaps,
		sql.Queryf("SELECT {1}, _first, _delivery FROM {2} WHERE _first <> _delivery", b.task.TableText(), pairs))
}
