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
	switch name {
	case spec.DuckDB:
		return duckdb.Driver{}
	case spec.Snowflake:
		return snowflake.Driver{}
	case spec.Databricks:
		return databricks.Driver{}
	case spec.Spark:
		return spark.Driver{}
	}
	return nil
}
