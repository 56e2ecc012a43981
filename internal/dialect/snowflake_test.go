package dialect

import (
	"testing"

	"starloom/spec"
)

func TestSnowflakeCopiesThroughTheStageThatHoldsTheFiles(t *testing.T) {
	t.Parallel()
	target := spec.Target{Stages: []spec.Pair{{Name: "s3://lake/raw", Value: "DW.RAW.LAKE"}}}
	fields := []Field{{Name: "Item", Type: "VARCHAR"}, {Name: "at", Type: "TIMESTAMPTZ"}}
	params, err := Snowflake{}.ObjectParams(target, "scratch", "lake", []string{"raw/day=1/it's.parquet", "raw/b.parquet"}, fields)
	got := params["stage"] + " " + params["names"] + " " + params["extracted"]
	if want := `@DW.RAW.LAKE/ 'day=1/it''s.parquet', 'b.parquet' $1:"Item"::VARCHAR, $1:"at"::TIMESTAMP_LTZ(9)`; err != nil || got != want {
		t.Fatalf("%v: %s", err, got)
	}
	if _, err := (Snowflake{}).ObjectParams(target, "scratch", "lake", []string{"rawer/a.parquet"}, fields); err == nil {
		t.Fatal("a file outside every stage was accepted")
	}
}
