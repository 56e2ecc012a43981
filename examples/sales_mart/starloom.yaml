name: sales_mart
default_target: dev
vars:
  landing: landing
targets:
  dev:
    engine: duckdb
    path: .starloom/warehouse.duckdb
