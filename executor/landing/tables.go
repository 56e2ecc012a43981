package landing

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"starloom/executor/debezium"
	"starloom/internal/fault"
)

// Captured has the database's tables whose changes were read, by their full names.
type Captured map[string]debezium.Progress

// AdmitTables refuses a batch of change events that would merge two of the database's tables, unless the source says to.
// If rows are ranked by the log, it also refuses one whose log has begun again.
// It adds the batch to what is known of the earlier ones, and must follow Layouts.
func (b *Batch) AdmitTables(captured Captured, ranksByLog bool) error {
	tables, hasOwn := debezium.TablesOf(b.source), false
	maps.DeleteFunc(captured, func(name string, _ debezium.Progress) bool { return !tables.Has(name) })
	var others []string
	for _, file := range b.Due {
		for _, seen := range file.tables {
			if !seen.IsRead {
				others = append(others, strconv.Quote(seen.Table))
				continue
			}
			progress, isKnown := captured[seen.Table]
			if rival := tables.RivalOf(seen.Table, maps.Keys(captured)); !isKnown && rival != "" {
				return fault.Errorf("%s:%d: this change is to table %q, but source %s also has changes to %q; "+
					"at %s, set `envelope_table` to the one that is meant, or to a list of both if they are to be merged",
					file.Shown, seen.Line, seen.Table, b.source.Name, rival, b.source.Pos)
			}
			progress.Merge(seen.Progress)
			captured[seen.Table], hasOwn = progress, true
		}
	}
	if slices.Sort(others); !hasOwn && len(others) > 0 {
		b.warn("no change is to the `envelope_table` of source %s; passed over those to %s", b.source.Name, SomeOf(slices.Compact(others)))
	}
	for _, name := range slices.Sorted(maps.Keys(captured)) {
		if progress := captured[name]; ranksByLog && hasOwn && progress.HasRestarted() {
			return fault.Errorf("the log of table %q has begun again, as on another server: a change of %s has a lower place in it than one of %s; "+
				"set `sequence: [_committed_at, _position]`, and run `starloom apply --reload`",
				name, progress.Latest.At.Format(time.DateTime), progress.Furthest.At.Format(time.DateTime))
		}
	}
	return nil
}
