-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create fact_order_line__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."fact_order_line__outranked" (
  "order_id" VARCHAR,
  "line_number" INTEGER,
  "order_date" DATE,
  "quantity" INTEGER,
  "net_amount" DECIMAL(18,2),
  "order_ts" TIMESTAMP,
  "customer_id" VARCHAR,
  "product_id" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_order_line__outranked" IS 'Delivered rows that others outrank or repeat';

-- create product__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."product__outranked" (
  "product_id" VARCHAR,
  "product_name" VARCHAR,
  "category" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."product__outranked" IS 'Delivered rows that others outrank or repeat';
