package remote

import (
	"context"
	"slices"
	"strings"
	"time"

	"starloom/executor/engine"

	"github.com/cenkalti/backoff/v7"
)

// Delta is a connection to Delta tables, whose writes are optimistic.
type Delta struct{ engine.Conn }

// Exec repeats a write that lost a race, which committed nothing. Delta has no
// IF NOT EXISTS for adding a column or constraint, so finding it there counts as success.
func (d Delta) Exec(ctx context.Context, sql string) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 100 * time.Millisecond
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		err := d.Conn.Exec(ctx, sql)
		if err != nil && !mentions(err, "DELTA_CONCURRENT", "DELTA_METADATA_CHANGED", "DELTA_PROTOCOL_CHANGED") {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(10), backoff.WithMaxElapsedTime(0))
	err = backoff.LastError(err)
	if err != nil && strings.HasPrefix(sql, "ALTER TABLE") && strings.Contains(sql, " ADD CO") && mentions(err, "FIELD_ALREADY_EXISTS", "FIELDS_ALREADY_EXISTS", "CONSTRAINT_ALREADY_EXISTS") {
		return nil
	}
	return err
}

func mentions(err error, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.Contains(err.Error(), class) })
}
