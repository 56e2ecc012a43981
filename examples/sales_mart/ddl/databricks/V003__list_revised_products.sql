-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create product__revised (safe)
CREATE TABLE IF NOT EXISTS {catalog}.{state_schema}.`product__revised` (
  `product_id` STRING,
  _change BIGINT
) USING delta COMMENT 'Revised rows that some table computed from this one has yet to pass'
TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'delta.enableTypeWidening' = 'true', 'delta.dataSkippingNumIndexedCols' = '-1');
