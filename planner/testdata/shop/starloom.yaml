name: shop
default_target: duckdb
targets:
  duckdb: {engine: duckdb}
  snowflake: {engine: snowflake, catalog: dw, schema: gold}
  databricks: {engine: databricks, catalog: dw, schema: gold}
  spark: {engine: spark, schema: gold}
