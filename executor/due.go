package executor

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"starloom/executor/landing"
	"starloom/executor/ledger"
	"starloom/internal/dialect"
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
	return known.scan(ctx, p, input, now, landing.ToShow)
}

// Refind finds the files that still hold some deliveries' content, under whatever name. Each File has its delivery's number.
func (w *Warehouse) Refind(ctx context.Context, table *spec.Table, deliveries []plan.Delivery) (*landing.Batch, error) {
	all, err := w.Ledgers().Deliveries(ctx, table.Name)
	if err != nil {
		return nil, err
	}
	return knownFiles{deliveries: all}.refind(ctx, w.Project, table.Source, deliveries)
}

// findDue gives the session its batch of new files.
func (s *session) findDue(ctx context.Context, known knownFiles, input *plan.Input) (err error) {
	if s.batch, err = known.scan(ctx, s.Project, input, s.Now, landing.ToLoad); err != nil {
		return err
	}
	if s.result.HasMore = s.batch.HasMore; s.result.HasMore {
		s.backlogged.Store(s.result.Name, true)
	}
	// Sightings wait for the end of the run, unless the batch may take the name of a file that
	// has moved. After a crash, that file would seem to have been rewritten, and its new name a copy.
	if len(s.batch.Due) > 0 && slices.ContainsFunc(s.batch.Sightings, ledger.Sighting.IsMove) {
		err = s.ledgers().RecordSightings(ctx, s.batch.Sightings)
		s.batch.Sightings = nil
	}
	return err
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

func (k knownFiles) scan(ctx context.Context, p *spec.Project, input *plan.Input, now time.Time, purpose landing.Purpose) (*landing.Batch, error) {
	return landing.Scan(ctx, p, input.Source, k.deliveries, landing.Options{
		Purpose: purpose, PathMatters: input.PathMatters, InPlace: input.InPlace,
		Now: k.windowClock(input.Source.Partitions, now), Limit: batchLimit(p.Target, input),
	})
}

func (k knownFiles) refind(ctx context.Context, p *spec.Project, source *spec.Source, deliveries []plan.Delivery) (*landing.Batch, error) {
	numbers := map[int64]bool{}
	for _, d := range deliveries {
		numbers[d.Number] = true
	}
	return landing.Refind(ctx, p, source, k.deliveries, numbers)
}

// batchLimit says how much of a backlog is one batch. Only local files on the embedded engine have no default limit.
func batchLimit(target spec.Target, input *plan.Input) landing.Limit {
	files, bytes := math.MaxInt, int64(math.MaxInt64)
	if input.InPlace {
		files, bytes = 10_000, 1e12
	} else if dialect.For(target.Engine).Capabilities().UploadsRows || spec.IsS3(input.Source.Path) {
		files, bytes = 10_000, 10e9
	}
	limit := landing.Limit{Files: cmp.Or(target.BatchFiles, files), Bytes: cmp.Or(target.BatchBytes, bytes)}
	if input.Whole {
		limit.Together = append([]*spec.SourceColumn{}, input.PathColumns...)
	}
	return limit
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
