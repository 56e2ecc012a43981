package ddl

import (
	"slices"
	"testing"

	"starloom/internal/dialect"
)

func TestColumnsMatchAsTheEngineComparesNames(t *testing.T) {
	expected := []Column{column("id", bigint), column("Name", text), column("id", text)}
	live := []dialect.Field{{Name: "ID", Type: "DECIMAL(38,0)"}, {Name: "name", Type: "VARCHAR"}, {Name: "OTHER", Type: "DATE"}}
	for d, want := range map[dialect.Dialect][]ColumnMatch{
		dialect.DuckDB{}:    {{0, false}, {1, true}, {-1, false}},
		dialect.Snowflake{}: {{0, true}, {-1, false}, {-1, false}},
	} {
		if got := MatchColumns(d, expected, live); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", d.Engine(), got, want)
		}
	}
}
