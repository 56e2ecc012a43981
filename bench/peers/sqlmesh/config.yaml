gateways:
  local:
    connection: {type: duckdb, database: warehouse.duckdb}
default_gateway: local
disable_anonymized_analytics: true
model_defaults: {dialect: duckdb, start: 2026-01-20, cron: "@daily"}
