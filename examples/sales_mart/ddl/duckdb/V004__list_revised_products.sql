-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create product__revised (safe)
CREATE TABLE {catalog}.{state_schema}."product__revised" (
  "product_id" VARCHAR,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."product__revised" IS 'Revised rows that some table computed from this one has yet to pass';
