// Package drivers knows every engine's driver.
package drivers

import (
	"starloom/executor"
	"starloom/executor/databricks"
	"starloom/executor/duckdb"
	"starloom/executor/snowflake"
	"starloom/executor/spark"
	"starloom/spec"
)

// For returns the driver of an engine that the spec allows.
func For(engine string) executor.Driver {
	return map[string]executor.Driver{
		spec.DuckDB: duckdb.Driver{}, spec.Snowflake: snowflake.Driver{}, spec.Databricks: databricks.Driver{}, spec.Spark: spark.Driver{},
	}[engine]
}
