-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create dim_customer
CREATE SCHEMA IF NOT EXISTS {catalog}.{schema};
CREATE TABLE {catalog}.{schema}."dim_customer" (
  "customer_sk" BIGINT NOT NULL,
  "customer_id" VARCHAR NOT NULL,
  "full_name" VARCHAR,
  "city" VARCHAR,
  "valid_from" TIMESTAMP NOT NULL,
  "valid_to" TIMESTAMP NOT NULL,
  "is_current" BOOLEAN NOT NULL,
  _link_from TIMESTAMP,
  _link_to TIMESTAMP,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_customer" IS 'One row per version of a customer';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."customer_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."valid_from" IS 'Start of the version, inclusive';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."valid_to" IS 'End of the version, exclusive';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."is_current" IS 'The version is open';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._link_from IS 'First event time to which this version is the nearest';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._link_to IS 'Last event time to which this version is the nearest';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_customer"
  ("customer_sk", "customer_id", "full_name", "city", "valid_from", "valid_to", "is_current", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown Customer', 'Unknown', CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('9999-12-31 00:00:00' AS TIMESTAMP), TRUE, FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_customer" WHERE "customer_sk" = -1);

-- create dim_customer__changes
CREATE SCHEMA IF NOT EXISTS {catalog}.{state_schema};
CREATE TABLE {catalog}.{state_schema}."dim_customer__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_customer__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_customer__log
CREATE TABLE {catalog}.{state_schema}."dim_customer__log" (
  "customer_id" VARCHAR,
  "full_name" VARCHAR,
  "city" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_customer__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_product
CREATE TABLE {catalog}.{schema}."dim_product" (
  "product_sk" BIGINT NOT NULL,
  "product_id" VARCHAR NOT NULL,
  "product_name" VARCHAR,
  "category" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_product" IS 'One row per product, with its latest values';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"."product_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_product"
  ("product_sk", "product_id", "product_name", "category", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_product" WHERE "product_sk" = -1);

-- create dim_product__changes
CREATE TABLE {catalog}.{state_schema}."dim_product__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_product__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_product__log
CREATE TABLE {catalog}.{state_schema}."dim_product__log" (
  "product_id" VARCHAR,
  "product_name" VARCHAR,
  "category" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_product__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create fact_order_line
CREATE TABLE {catalog}.{schema}."fact_order_line" (
  "order_id" VARCHAR NOT NULL,
  "line_number" INTEGER NOT NULL,
  "order_date" DATE,
  "quantity" INTEGER,
  "net_amount" DECIMAL(18,2),
  "order_ts" TIMESTAMP,
  "customer_id" VARCHAR,
  "product_id" VARCHAR,
  "customer_sk" BIGINT NOT NULL,
  "product_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."fact_order_line" IS 'One row per line of an order';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."customer_sk" IS 'Links to dim_customer';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."product_sk" IS 'Links to dim_product';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"._updated_at IS 'When a load or repair last changed the row';

-- create fact_order_line__pending
CREATE TABLE {catalog}.{state_schema}."fact_order_line__pending" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "line_number" INTEGER,
  "order_ts" TIMESTAMP,
  "customer_id" VARCHAR,
  "product_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_order_line__pending" IS 'Rows that wait for a member, per lookup';

-- create fact_order_line__given_up
CREATE TABLE {catalog}.{state_schema}."fact_order_line__given_up" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "line_number" INTEGER,
  "order_ts" TIMESTAMP,
  "customer_id" VARCHAR,
  "product_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_order_line__given_up" IS 'Rows that are no longer retried, per lookup';
