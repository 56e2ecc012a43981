package inspect

import (
	"encoding/json/v2"
	"strings"

	"starloom/executor/engine"
)

// DeltaColumn describes a column of a Delta table.
func DeltaColumn(name, declared, comment string) *engine.Column {
	stored := strings.ToUpper(declared)
	switch stored {
	case "STRING":
		stored = "VARCHAR"
	case "INT":
		stored = "INTEGER"
	case "TIMESTAMP":
		stored = "TIMESTAMPTZ"
	case "TIMESTAMP_NTZ":
		stored = "TIMESTAMP"
	}
	return &engine.Column{Name: name, Declared: declared, Stored: stored, Comment: comment}
}

// DeltaProperties reads the properties of a Delta table, among which are its checks and its clustering.
func (r *Reader) DeltaProperties(t *engine.Table) {
	for _, row := range r.Query("SHOW TBLPROPERTIES " + r.TableName(t.Name)).Rows {
		key, value := row.Text(0), row.Text(1)
		var paths [][]string
		if name, ok := strings.CutPrefix(key, "delta.constraints."); ok {
			t.Checks = append(t.Checks, engine.Check{Name: name, SQL: value})
		} else if key == "clusteringColumns" && json.Unmarshal([]byte(value), &paths) == nil {
			for _, path := range paths {
				t.ClusterBy = append(t.ClusterBy, strings.Join(path, "."))
			}
		} else {
			t.Properties = append(t.Properties, engine.Tag{Name: key, Value: value})
		}
	}
}
