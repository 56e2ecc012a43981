package landing

import (
	"context"

	"starloom/executor/engine"
	"starloom/planner/reader"
)

// JSONKeys gives the keys that each JSONL file uses. The embedded engine reads
// all the files at once, as a query for each would be slow with many small ones.
// reader.JSONKeys says what profiling adds.
func JSONKeys(ctx context.Context, embedded engine.Conn, files []*File, profile bool) ([][]Field, error) {
	fields := make([][]Field, len(files))
	for _, gzipped := range []bool{false, true} {
		var alike []reader.File
		var positions []int
		for i, file := range files {
			if file.Gzipped == gzipped {
				alike, positions = append(alike, file.ForReader()), append(positions, i)
			}
		}
		if len(alike) == 0 {
			continue
		}
		keys, err := embedded.Query(ctx, reader.JSONKeys(alike, gzipped, profile))
		if err != nil {
			return nil, err
		}
		for _, row := range keys.Rows {
			i := positions[row.Int(0)]
			fields[i] = append(fields[i], Field{Name: row.Text(1), Type: row.Text(2)})
		}
	}
	return fields, nil
}
