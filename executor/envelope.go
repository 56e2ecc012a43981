package executor

import (
	"context"
	"encoding/json/v2"

	"starloom/executor/landing"
	"starloom/planner/plan"
)

// admitTables holds a batch of change events against what the ledger knows of the table's earlier ones.
func (s *session) admitTables(ctx context.Context, input *plan.Input) error {
	if s.source.Envelope == "" {
		return nil
	}
	stored, err := s.ledgers().CapturedTables(ctx, s.result.Name)
	captured := landing.Captured{}
	if err == nil && stored != "" {
		err = json.Unmarshal([]byte(stored), &captured)
	}
	if err == nil {
		err = s.batch.AdmitTables(captured, input.RanksByLog)
	}
	if err != nil || len(captured) == 0 {
		return err
	}
	updated, err := json.Marshal(captured, json.Deterministic(true))
	if string(updated) != stored {
		s.captured = string(updated)
	}
	return err
}
