-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create fact_order_line__outranked (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."FACT_ORDER_LINE__OUTRANKED" (
  "ORDER_ID" VARCHAR,
  "LINE_NUMBER" INTEGER,
  "ORDER_DATE" DATE,
  "QUANTITY" INTEGER,
  "NET_AMOUNT" DECIMAL(18,2),
  "ORDER_TS" TIMESTAMP_NTZ(6),
  "CUSTOMER_ID" VARCHAR,
  "PRODUCT_ID" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
) COMMENT = 'Delivered rows that others outrank or repeat';

-- create product__outranked (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."PRODUCT__OUTRANKED" (
  "PRODUCT_ID" VARCHAR,
  "PRODUCT_NAME" VARCHAR,
  "CATEGORY" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
) COMMENT = 'Delivered rows that others outrank or repeat';
