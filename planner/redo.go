package planner

import (
	"fmt"
	"slices"
	"time"

	"starloom/ddl"
)

// Redo takes some of a table's deliveries out, and reads some again under their own numbers.
type Redo struct {
	Withdrawn []int64
	// Reread holds the withdrawn deliveries themselves or, for an unload, those whose rows they hid.
	Reread []Delivery
	// Unload keeps the withdrawn deliveries out for good.
	Unload bool
}

// Delivery is an entry of the ledger.
type Delivery struct {
	Number, Run              int64
	Path, Fingerprint, Stamp string
	At                       time.Time
}

func (b *builder) unloads() bool { return b.redo != nil && b.redo.Unload }

// readsNothing is set where deliveries are only taken out.
func (b *builder) readsNothing() bool { return b.redo != nil && len(b.redo.Reread) == 0 }

func (b *builder) beginWithdrawal() {
	b.begin("load", "Take the deliveries out")
	b.add(Probe, "", "SELECT 1 AS deliveries, 0 AS first_delivery")
}

func (r *Redo) numbers() []string {
	return each(slices.Sorted(slices.Values(r.Withdrawn)), func(number int64) string { return fmt.Sprint(number) })
}

// recordRedo ends the write of a Redo.
func (b *builder) recordRedo() {
	const withdrawn = "table_name = {table_name} AND delivery IN ({withdrawn})"
	b.resetFollowers()
	b.let("quarantine", b.TableName(ddl.Quarantine))
	b.add(Write, "", "DELETE FROM {quarantine} WHERE "+withdrawn)
	if b.unloads() {
		b.add(Write, "Skip these files until their content changes", "UPDATE {deliveries} SET skipped = TRUE WHERE "+withdrawn)
		return
	}
	b.recordBadRows(withdrawn)
	b.add(Write, "", "UPDATE {deliveries} SET logic = {logic} WHERE "+withdrawn)
}

// recordOverlaps notes which deliveries have rows for the same thing, so that an unload knows which to read again.
func (b *builder) recordOverlaps() {
	b.insertSQL(ddl.Overlaps, "Note whose rows hide whose", b.render("SELECT {table_name}, _first, _delivery FROM {overlapping} WHERE _first <> _delivery"))
}
