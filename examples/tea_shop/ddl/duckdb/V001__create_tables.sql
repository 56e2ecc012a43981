-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create dim_customer (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{schema};
CREATE TABLE {catalog}.{schema}."dim_customer" (
  "customer_sk" BIGINT NOT NULL,
  "customer_id" INTEGER,
  "city" VARCHAR,
  "delivery_notes" VARCHAR,
  "joined_on" DATE,
  "credit_limit" DECIMAL(10,2),
  "valid_from" TIMESTAMP NOT NULL,
  "valid_to" TIMESTAMP NOT NULL,
  "is_current" BOOLEAN NOT NULL,
  _link_from TIMESTAMP,
  _link_to TIMESTAMP,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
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
  ("customer_sk", "city", "delivery_notes", "valid_from", "valid_to", "is_current", _retired, _loaded_at, _updated_at)
SELECT -1, 'Unknown', 'Unknown', CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('9999-12-31 00:00:00' AS TIMESTAMP), TRUE, FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_customer" WHERE "customer_sk" = -1);

-- create dim_customer__changes (safe)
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

-- create dim_customer__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_customer__log" (
  "customer_id" INTEGER,
  "city" VARCHAR,
  "delivery_notes" VARCHAR,
  "joined_on" DATE,
  "credit_limit" DECIMAL(10,2),
  "_unchanged" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _sequence VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_customer__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_customer__waiting (safe)
CREATE TABLE {catalog}.{state_schema}."dim_customer__waiting" (
  "customer_id" INTEGER
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_customer__waiting" IS 'Keys whose row lacks a joined partner';

-- create dim_tea (safe)
CREATE TABLE {catalog}.{schema}."dim_tea" (
  "tea_sk" BIGINT NOT NULL,
  "sku" VARCHAR NOT NULL,
  "tea" VARCHAR,
  "origin" VARCHAR,
  "pack_cost" DECIMAL(10,2),
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON COLUMN {catalog}.{schema}."dim_tea"."tea_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_tea"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_tea"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_tea"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_tea"
  ("tea_sk", "sku", "tea", "origin", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_tea" WHERE "tea_sk" = -1);

-- create dim_tea__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_tea__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_tea__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_tea__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_tea__log" (
  "sku" VARCHAR,
  "tea" VARCHAR,
  "origin" VARCHAR,
  "pack_cost" DECIMAL(10,2),
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _sequence VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_tea__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create fact_order_line (safe)
CREATE TABLE {catalog}.{schema}."fact_order_line" (
  "order_id" VARCHAR NOT NULL,
  "sku" VARCHAR NOT NULL,
  "packs" INTEGER,
  "amount" DECIMAL(12,2),
  "placed_at" TIMESTAMP,
  "customer_id" INTEGER,
  "customer_sk" BIGINT NOT NULL,
  "city" VARCHAR,
  "tea_sk" BIGINT NOT NULL,
  _sequence INTEGER,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."customer_sk" IS 'Links to dim_customer';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"."tea_sk" IS 'Links to dim_tea';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."fact_order_line"._updated_at IS 'When a load or repair last changed the row';

-- create fact_order_line__pending (safe)
CREATE TABLE {catalog}.{state_schema}."fact_order_line__pending" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "sku" VARCHAR,
  "placed_at" TIMESTAMP,
  "customer_id" INTEGER,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_order_line__pending" IS 'Rows that wait for a member, per lookup';

-- create fact_order_line__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."fact_order_line__given_up" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "sku" VARCHAR,
  "placed_at" TIMESTAMP,
  "customer_id" INTEGER,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_order_line__given_up" IS 'Rows that are no longer retried, per lookup';

-- create fact_order_line__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."fact_order_line__outranked" (
  "order_id" VARCHAR,
  "sku" VARCHAR,
  "packs" INTEGER,
  "amount" DECIMAL(12,2),
  "placed_at" TIMESTAMP,
  "customer_id" INTEGER,
  _sequence INTEGER,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_order_line__outranked" IS 'Delivered rows that others outrank or repeat';
