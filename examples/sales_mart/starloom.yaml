name: sales_mart
default_target: dev
include: [standards]
vars:
  landing: landing
targets:
  dev:
    engine: duckdb
    path: .starloom/warehouse.duckdb
  snowflake:
    engine: snowflake
    connection: sales_mart # in connections.toml
    catalog: DW
    schema: gold
  databricks:
    engine: databricks
    host: ${env.DATABRICKS_HOST}
    http_path: ${env.DATABRICKS_HTTP_PATH}
    token: ${env.DATABRICKS_TOKEN}
    volume: /Volumes/sales/gold/staging
    catalog: sales
    schema: gold
  spark:
    engine: spark
    remote: sc://127.0.0.1:15002
    staging: .starloom/staging
    schema: gold
