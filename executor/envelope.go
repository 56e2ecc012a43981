package executor

import (
	"context"
	"slices"
)

// admitTables holds the database's tables that a batch of change events is of against those of the table's earlier batches.
func (s *session) admitTables(ctx context.Context) error {
	if s.source.Envelope == "" {
		return nil
	}
	known, err := s.ledgers().CapturedTables(ctx, s.result.Name)
	if err != nil {
		return err
	}
	all, err := s.batch.AdmitTables(known)
	if !slices.Equal(all, known) {
		s.captured = all
	}
	return err
}
