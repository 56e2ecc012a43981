// Package drivers knows every engine's driver.
package drivers

import (
	"starloom/executor/engine"
	"starloom/executor/engine/databricks"
	"starloom/executor/engine/duckdb"
	"starloom/executor/engine/snowflake"
	"starloom/executor/engine/spark"
	"starloom/spec"
)

// For returns the driver of an engine that the spec allows.
func For(name string) engine.Driver {
	return map[string]engine.Driver{
		spec.DuckDB: duckdb.Driver{}, spec.Snowflake: snowflake.Driver{}, spec.Databricks: databricks.Driver{}, spec.Spark: spark.Driver{},
	}[name]
}
