-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create product__revised (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}."PRODUCT__REVISED" (
  "PRODUCT_ID" VARCHAR,
  _change BIGINT
) COMMENT = 'Revised rows that some table computed from this one has yet to pass';
