package executor

import (
	"context"
	"time"

	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/planner/plan"
	"starloom/spec"
)

// Due scans a table's source against the ledger. A nil warehouse has loaded nothing.
func (w *Warehouse) Due(ctx context.Context, p *spec.Project, table string, input *plan.Input, now time.Time) (batch *landing.Batch, err error) {
	var known knownFiles
	if w != nil {
		if known, err = readKnownFiles(ctx, w.Ledgers(), table, input.Source); err != nil {
			return nil, err
		}
	}
	return known.scan(ctx, p, input, now)
}

// knownFiles is what the ledgers say of a table's files.
type knownFiles struct {
	deliveries []ledger.Delivery
	// listed is the day on which the table last loaded all that was due. It is kept only for a source with a moving window.
	listed time.Time
}

func readKnownFiles(ctx context.Context, ledgers ledger.Ledgers, table string, source *spec.Source) (known knownFiles, err error) {
	if known.deliveries, err = ledgers.Deliveries(ctx, table); err == nil && source.Partitions.Moves() {
		known.listed, err = ledgers.LastListed(ctx, table)
	}
	return known, err
}

// lastNumber is the highest that the table has given a delivery.
func (k knownFiles) lastNumber() (last int64) {
	for _, d := range k.deliveries {
		last = max(last, d.Number)
	}
	return last
}

func (k knownFiles) scan(ctx context.Context, p *spec.Project, input *plan.Input, now time.Time) (*landing.Batch, error) {
	records := make([]landing.Record, len(k.deliveries))
	for i, d := range k.deliveries {
		records[i] = landing.Record{Path: d.Path, Fingerprint: d.Fingerprint, PathValues: d.PathValues, Stamp: d.Stamp, Unloaded: d.State.IsTakenBack()}
	}
	return landing.Scan(ctx, p, input.Source, records, input.PathMatters, k.windowClock(input.Source.Partitions, now))
}

// windowClock is the time from which a moving window counts back. That is the run's clock, unless
// the table was last read before the window even starts: the days between would never be loaded.
func (k knownFiles) windowClock(window *spec.Partitions, now time.Time) time.Time {
	if !window.Moves() {
		return now
	}
	lastRead := k.listed
	if lastRead.IsZero() {
		// The runs of one backlog share a clock, so a delivery at this very time does not show that it is finished.
		for _, d := range k.deliveries {
			if d.LoadedAt.After(lastRead) && d.LoadedAt.Before(now) {
				lastRead = d.LoadedAt
			}
		}
	}
	if firstDay := now.Add(-window.Last).Truncate(24 * time.Hour); !lastRead.IsZero() && lastRead.Before(firstDay) {
		return lastRead
	}
	return now
}
