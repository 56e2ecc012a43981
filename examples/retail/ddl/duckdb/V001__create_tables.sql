-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- create dim_category (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{schema};
CREATE TABLE {catalog}.{schema}."dim_category" (
  "category_sk" BIGINT NOT NULL,
  "category_id" VARCHAR NOT NULL,
  "category_name" VARCHAR,
  "parent_id" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_category" IS 'One row per category, at any level';
COMMENT ON COLUMN {catalog}.{schema}."dim_category"."category_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_category"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_category"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_category"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_category"
  ("category_sk", "category_id", "category_name", "parent_id", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_category" WHERE "category_sk" = -1);

-- create dim_category__changes (safe)
CREATE SCHEMA IF NOT EXISTS {catalog}.{state_schema};
CREATE TABLE {catalog}.{state_schema}."dim_category__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_category__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_category__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_category__log" (
  "category_id" VARCHAR,
  "category_name" VARCHAR,
  "parent_id" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_category__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_customer (safe)
CREATE TABLE {catalog}.{schema}."dim_customer" (
  "customer_sk" BIGINT NOT NULL,
  "customer_id" VARCHAR NOT NULL,
  "full_name" VARCHAR,
  "first_channel" VARCHAR,
  "street" VARCHAR,
  "city" VARCHAR,
  "current_city" VARCHAR,
  "customer_dk" BIGINT,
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
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."current_city" IS 'The member''s latest city';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."customer_dk" IS 'Durable key: the same in all of a member''s versions';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."valid_from" IS 'Start of the version, inclusive';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."valid_to" IS 'End of the version, exclusive';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"."is_current" IS 'The version is open';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._link_from IS 'First event time to which this version is the nearest';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._link_to IS 'Last event time to which this version is the nearest';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_customer"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_customer"
  ("customer_sk", "customer_id", "full_name", "first_channel", "street", "city", "current_city", "customer_dk", "valid_from", "valid_to", "is_current", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', 'Unknown', 'Unknown', 'Unknown', -1, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('9999-12-31 00:00:00' AS TIMESTAMP), TRUE, FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_customer" WHERE "customer_sk" = -1);

-- create dim_customer__changes (safe)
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
  "customer_id" VARCHAR,
  "full_name" VARCHAR,
  "first_channel" VARCHAR,
  "address_id" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_customer__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_customer__waiting (safe)
CREATE TABLE {catalog}.{state_schema}."dim_customer__waiting" (
  "customer_id" VARCHAR
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_customer__waiting" IS 'Keys whose row lacks a joined partner';

-- create dim_date (safe)
CREATE TABLE {catalog}.{schema}."dim_date" (
  "date_sk" BIGINT NOT NULL,
  "calendar_date" DATE,
  "year" INTEGER,
  "quarter" INTEGER,
  "month" INTEGER,
  "month_name" VARCHAR,
  "month_start" DATE,
  "day_of_month" INTEGER,
  "day_of_year" INTEGER,
  "day_of_week" INTEGER,
  "day_name" VARCHAR,
  "is_weekend" BOOLEAN,
  "iso_year" INTEGER,
  "iso_week" INTEGER,
  "fiscal_year" INTEGER,
  "fiscal_quarter" INTEGER,
  "fiscal_month" INTEGER,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_date" IS 'One row per day; the fiscal year starts in April';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."date_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."calendar_date" IS 'The day';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."year" IS 'The calendar year';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."quarter" IS 'From 1 to 4';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."month" IS 'From 1 to 12';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."month_name" IS 'January to December';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."month_start" IS 'The first day of the month';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."day_of_month" IS 'From 1 to 31';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."day_of_year" IS 'From 1 to 366';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."day_of_week" IS 'From 1 for Monday to 7 for Sunday';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."day_name" IS 'Monday to Sunday';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."is_weekend" IS 'Saturday or Sunday';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."iso_year" IS 'The year that the ISO week belongs to';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."iso_week" IS 'From 1 to 53';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."fiscal_year" IS 'The fiscal year';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."fiscal_quarter" IS 'From 1 to 4';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"."fiscal_month" IS 'From 1 to 12';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_date"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_date"
  ("date_sk", "month_name", "day_name", _retired, _loaded_at, _updated_at)
SELECT -1, 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_date" WHERE "date_sk" = -1);

-- create dim_date__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_date__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_date__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_date__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_date__log" (
  "calendar_date" DATE,
  "year" INTEGER,
  "quarter" INTEGER,
  "month" INTEGER,
  "month_name" VARCHAR,
  "month_start" DATE,
  "day_of_month" INTEGER,
  "day_of_year" INTEGER,
  "day_of_week" INTEGER,
  "day_name" VARCHAR,
  "is_weekend" BOOLEAN,
  "iso_year" INTEGER,
  "iso_week" INTEGER,
  "fiscal_year" INTEGER,
  "fiscal_quarter" INTEGER,
  "fiscal_month" INTEGER,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_date__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_order_flags (safe)
CREATE TABLE {catalog}.{schema}."dim_order_flags" (
  "order_flags_sk" BIGINT NOT NULL,
  "payment" VARCHAR NOT NULL,
  "is_gift" BOOLEAN,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_order_flags" IS 'The combinations of payment and gift wrapping';
COMMENT ON COLUMN {catalog}.{schema}."dim_order_flags"."order_flags_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_order_flags"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_order_flags"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_order_flags"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_order_flags"
  ("order_flags_sk", "payment", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_order_flags" WHERE "order_flags_sk" = -1);

-- create dim_order_flags__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_order_flags__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_order_flags__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_order_flags__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_order_flags__log" (
  "payment" VARCHAR,
  "is_gift" BOOLEAN,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_order_flags__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_product (safe)
CREATE TABLE {catalog}.{schema}."dim_product" (
  "product_sk" BIGINT NOT NULL,
  "product_id" VARCHAR NOT NULL,
  "product_name" VARCHAR,
  "category_id" VARCHAR,
  "brand_name" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_product" IS 'One row per product';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"."product_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_product"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_product"
  ("product_sk", "product_id", "product_name", "category_id", "brand_name", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_product" WHERE "product_sk" = -1);

-- create dim_product__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_product__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_product__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_product__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_product__log" (
  "product_id" VARCHAR,
  "product_name" VARCHAR,
  "category_id" VARCHAR,
  "brand_id" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_product__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_product__waiting (safe)
CREATE TABLE {catalog}.{state_schema}."dim_product__waiting" (
  "product_id" VARCHAR
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_product__waiting" IS 'Keys whose row lacks a joined partner';

-- create dim_profile (safe)
CREATE TABLE {catalog}.{schema}."dim_profile" (
  "profile_sk" BIGINT NOT NULL,
  "spend_band" VARCHAR NOT NULL,
  "newsletter" BOOLEAN,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_profile" IS 'The attributes of a customer that change often, in bands';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile"."profile_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_profile"
  ("profile_sk", "spend_band", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_profile" WHERE "profile_sk" = -1);

-- create dim_profile__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_profile__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_profile__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_profile__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_profile__log" (
  "spend_band" VARCHAR,
  "newsletter" BOOLEAN,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_profile__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_profile_history (safe)
CREATE TABLE {catalog}.{schema}."dim_profile_history" (
  "profile_history_sk" BIGINT NOT NULL,
  "customer_id" VARCHAR NOT NULL,
  "spend_band" VARCHAR,
  "newsletter" BOOLEAN,
  "profile_sk" BIGINT NOT NULL,
  "valid_from" TIMESTAMP NOT NULL,
  "valid_to" TIMESTAMP NOT NULL,
  "is_current" BOOLEAN NOT NULL,
  _link_from TIMESTAMP,
  _link_to TIMESTAMP,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_profile_history" IS 'Which row of dim_profile applied to whom, and when';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"."profile_history_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"."profile_sk" IS 'Links to dim_profile';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"."valid_from" IS 'Start of the version, inclusive';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"."valid_to" IS 'End of the version, exclusive';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"."is_current" IS 'The version is open';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"._link_from IS 'First event time to which this version is the nearest';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"._link_to IS 'Last event time to which this version is the nearest';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_profile_history"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_profile_history"
  ("profile_history_sk", "customer_id", "spend_band", "profile_sk", "valid_from", "valid_to", "is_current", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', -1, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('9999-12-31 00:00:00' AS TIMESTAMP), TRUE, FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_profile_history" WHERE "profile_history_sk" = -1);

-- create dim_profile_history__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_profile_history__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_profile_history__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_profile_history__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_profile_history__log" (
  "customer_id" VARCHAR,
  "spend_band" VARCHAR,
  "newsletter" BOOLEAN,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_profile_history__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_promotion (safe)
CREATE TABLE {catalog}.{schema}."dim_promotion" (
  "promotion_sk" BIGINT NOT NULL,
  "promotion_id" VARCHAR NOT NULL,
  "promotion_name" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_promotion" IS 'One row per promotion, as it was first announced';
COMMENT ON COLUMN {catalog}.{schema}."dim_promotion"."promotion_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_promotion"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_promotion"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_promotion"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_promotion"
  ("promotion_sk", "promotion_id", "promotion_name", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_promotion" WHERE "promotion_sk" = -1);

-- create dim_promotion__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_promotion__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_promotion__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_promotion__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_promotion__log" (
  "promotion_id" VARCHAR,
  "promotion_name" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_promotion__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_region (safe)
CREATE TABLE {catalog}.{schema}."dim_region" (
  "region_sk" BIGINT NOT NULL,
  "region_id" VARCHAR NOT NULL,
  "region_name" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_region" IS 'One row per sales region';
COMMENT ON COLUMN {catalog}.{schema}."dim_region"."region_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_region"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_region"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_region"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_region"
  ("region_sk", "region_id", "region_name", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_region" WHERE "region_sk" = -1);

-- create dim_region__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_region__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_region__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_region__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_region__log" (
  "region_id" VARCHAR,
  "region_name" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_region__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_store (safe)
CREATE TABLE {catalog}.{schema}."dim_store" (
  "store_sk" BIGINT NOT NULL,
  "store_id" VARCHAR NOT NULL,
  "store_format" VARCHAR,
  "region_id" VARCHAR,
  "region_sk" BIGINT NOT NULL,
  "region_name" VARCHAR,
  "previous_format" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_store" IS 'One row per store, with the format that it had before';
COMMENT ON COLUMN {catalog}.{schema}."dim_store"."store_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_store"."region_sk" IS 'Links to dim_region';
COMMENT ON COLUMN {catalog}.{schema}."dim_store"."previous_format" IS 'The value of store_format before its last change';
COMMENT ON COLUMN {catalog}.{schema}."dim_store"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_store"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_store"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_store"
  ("store_sk", "store_id", "store_format", "region_id", "region_sk", "previous_format", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', 'Unknown', -1, 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_store" WHERE "store_sk" = -1);

-- create dim_store__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_store__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_store__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_store__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_store__log" (
  "store_id" VARCHAR,
  "store_format" VARCHAR,
  "region_id" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_store__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_supplier (safe)
CREATE TABLE {catalog}.{schema}."dim_supplier" (
  "supplier_sk" BIGINT NOT NULL,
  "supplier_id" VARCHAR NOT NULL,
  "supplier_name" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_supplier" IS 'One row per supplier';
COMMENT ON COLUMN {catalog}.{schema}."dim_supplier"."supplier_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_supplier"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_supplier"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_supplier"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_supplier"
  ("supplier_sk", "supplier_id", "supplier_name", _retired, _loaded_at, _updated_at)
SELECT -1, 'UNKNOWN', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_supplier" WHERE "supplier_sk" = -1);

-- create dim_supplier__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_supplier__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_supplier__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_supplier__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_supplier__log" (
  "supplier_id" VARCHAR,
  "supplier_name" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_supplier__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create dim_time (safe)
CREATE TABLE {catalog}.{schema}."dim_time" (
  "time_sk" BIGINT NOT NULL,
  "time_number" INTEGER,
  "time_label" VARCHAR,
  "hour" INTEGER,
  "minute" INTEGER,
  "second" INTEGER,
  "half_of_day" VARCHAR,
  _retired BOOLEAN NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."dim_time" IS 'One row per minute of the day';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."time_sk" IS 'Surrogate key; -1 is the unknown member';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."time_number" IS 'The time as the digits HHMMSS';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."time_label" IS 'The time as HH:MM:SS';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."hour" IS 'From 0 to 23';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."minute" IS 'From 0 to 59';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."second" IS 'From 0 to 59';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"."half_of_day" IS 'AM or PM';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"._retired IS 'Merged away; kept until no fact points here';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."dim_time"._updated_at IS 'When a load or repair last changed the row';
INSERT INTO {catalog}.{schema}."dim_time"
  ("time_sk", "time_label", "half_of_day", _retired, _loaded_at, _updated_at)
SELECT -1, 'Unknown', 'Unknown', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_time" WHERE "time_sk" = -1);

-- create dim_time__changes (safe)
CREATE TABLE {catalog}.{state_schema}."dim_time__changes" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP,
  _to TIMESTAMP,
  _column VARCHAR,
  _retired BOOLEAN
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_time__changes" IS 'Changes that some lookup has yet to pass';

-- create dim_time__log (safe)
CREATE TABLE {catalog}.{state_schema}."dim_time__log" (
  "time_number" INTEGER,
  "time_label" VARCHAR,
  "hour" INTEGER,
  "minute" INTEGER,
  "second" INTEGER,
  "half_of_day" VARCHAR,
  _effective_at TIMESTAMP,
  _deleted BOOLEAN,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."dim_time__log" IS 'What the feed said; the dimension is rebuilt from it';

-- create bridge_category (safe)
CREATE TABLE {catalog}.{schema}."bridge_category" (
  "ancestor_category_id" VARCHAR NOT NULL,
  "descendant_category_id" VARCHAR NOT NULL,
  "depth" INTEGER,
  "is_root" BOOLEAN,
  "is_leaf" BOOLEAN,
  "ancestor_sk" BIGINT NOT NULL,
  "descendant_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."bridge_category" IS 'Each category with itself and every category above it';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"."depth" IS 'Steps from the ancestor down to the descendant';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"."is_root" IS 'The ancestor has no parent';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"."is_leaf" IS 'The descendant has no children';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"."ancestor_sk" IS 'Links to dim_category';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"."descendant_sk" IS 'Links to dim_category';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."bridge_category"._updated_at IS 'When a load or repair last changed the row';

-- create bridge_category__pending (safe)
CREATE TABLE {catalog}.{state_schema}."bridge_category__pending" (
  _lookup VARCHAR,
  "ancestor_category_id" VARCHAR,
  "descendant_category_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."bridge_category__pending" IS 'Rows that wait for a member, per lookup';

-- create bridge_category__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."bridge_category__given_up" (
  _lookup VARCHAR,
  "ancestor_category_id" VARCHAR,
  "descendant_category_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."bridge_category__given_up" IS 'Rows that are no longer retried, per lookup';

-- create bridge_product_supplier (safe)
CREATE TABLE {catalog}.{schema}."bridge_product_supplier" (
  "product_id" VARCHAR NOT NULL,
  "supplier_id" VARCHAR NOT NULL,
  "weight" DOUBLE,
  "product_sk" BIGINT NOT NULL,
  "supplier_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."bridge_product_supplier" IS 'The suppliers of a product, and the share of each';
COMMENT ON COLUMN {catalog}.{schema}."bridge_product_supplier"."weight" IS 'The row''s share of its product_id; the shares sum to 1';
COMMENT ON COLUMN {catalog}.{schema}."bridge_product_supplier"."product_sk" IS 'Links to dim_product';
COMMENT ON COLUMN {catalog}.{schema}."bridge_product_supplier"."supplier_sk" IS 'Links to dim_supplier';
COMMENT ON COLUMN {catalog}.{schema}."bridge_product_supplier"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."bridge_product_supplier"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."bridge_product_supplier"._updated_at IS 'When a load or repair last changed the row';

-- create bridge_product_supplier__pending (safe)
CREATE TABLE {catalog}.{state_schema}."bridge_product_supplier__pending" (
  _lookup VARCHAR,
  "product_id" VARCHAR,
  "supplier_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."bridge_product_supplier__pending" IS 'Rows that wait for a member, per lookup';

-- create bridge_product_supplier__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."bridge_product_supplier__given_up" (
  _lookup VARCHAR,
  "product_id" VARCHAR,
  "supplier_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."bridge_product_supplier__given_up" IS 'Rows that are no longer retried, per lookup';

-- create fact_display (safe)
CREATE TABLE {catalog}.{schema}."fact_display" (
  "shown_on" DATE NOT NULL,
  "store_id" VARCHAR NOT NULL,
  "product_id" VARCHAR NOT NULL,
  "promotion_id" VARCHAR,
  "date_sk" BIGINT NOT NULL,
  "store_sk" BIGINT NOT NULL,
  "product_sk" BIGINT NOT NULL,
  "promotion_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."fact_display" IS 'Which product was on promotion where, whether or not it sold';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"."date_sk" IS 'Links to dim_date';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"."store_sk" IS 'Links to dim_store';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"."product_sk" IS 'Links to dim_product';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"."promotion_sk" IS 'Links to dim_promotion';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."fact_display"._updated_at IS 'When a load or repair last changed the row';

-- create fact_display__pending (safe)
CREATE TABLE {catalog}.{state_schema}."fact_display__pending" (
  _lookup VARCHAR,
  "shown_on" DATE,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_display__pending" IS 'Rows that wait for a member, per lookup';

-- create fact_display__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."fact_display__given_up" (
  _lookup VARCHAR,
  "shown_on" DATE,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_display__given_up" IS 'Rows that are no longer retried, per lookup';

-- create fact_display__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."fact_display__outranked" (
  "shown_on" DATE,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_display__outranked" IS 'Delivered rows that others outrank or repeat';

-- create fact_fulfilment (safe)
CREATE TABLE {catalog}.{schema}."fact_fulfilment" (
  "order_id" VARCHAR NOT NULL,
  "carrier" VARCHAR,
  "is_delivered" BOOLEAN,
  "placed_at" TIMESTAMP,
  "shipped_at" TIMESTAMP,
  "delivered_at" TIMESTAMP,
  "order_date" DATE,
  "ship_date" DATE,
  "store_id" VARCHAR,
  "order_date_sk" BIGINT NOT NULL,
  "ship_date_sk" BIGINT NOT NULL,
  "store_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."fact_fulfilment" IS 'One row per order, filled in as it moves';
COMMENT ON COLUMN {catalog}.{schema}."fact_fulfilment"."order_date_sk" IS 'Links to dim_date';
COMMENT ON COLUMN {catalog}.{schema}."fact_fulfilment"."ship_date_sk" IS 'Links to dim_date';
COMMENT ON COLUMN {catalog}.{schema}."fact_fulfilment"."store_sk" IS 'Links to dim_store';
COMMENT ON COLUMN {catalog}.{schema}."fact_fulfilment"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."fact_fulfilment"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."fact_fulfilment"._updated_at IS 'When a load or repair last changed the row';

-- create fact_fulfilment__pending (safe)
CREATE TABLE {catalog}.{state_schema}."fact_fulfilment__pending" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "order_date" DATE,
  "ship_date" DATE,
  "store_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_fulfilment__pending" IS 'Rows that wait for a member, per lookup';

-- create fact_fulfilment__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."fact_fulfilment__given_up" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "order_date" DATE,
  "ship_date" DATE,
  "store_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_fulfilment__given_up" IS 'Rows that are no longer retried, per lookup';

-- create fact_sale (safe)
CREATE TABLE {catalog}.{schema}."fact_sale" (
  "order_id" VARCHAR NOT NULL,
  "line" INTEGER NOT NULL,
  "quantity" INTEGER,
  "unit_price" DECIMAL(18,2),
  "amount" DECIMAL(18,2),
  "ordered_at" TIMESTAMP,
  "order_date" DATE,
  "order_time" INTEGER,
  "customer_id" VARCHAR,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  "payment" VARCHAR,
  "is_gift" BOOLEAN,
  "order_date_sk" BIGINT NOT NULL,
  "order_time_sk" BIGINT NOT NULL,
  "customer_sk" BIGINT NOT NULL,
  "customer_dk" BIGINT,
  "profile_history_sk" BIGINT NOT NULL,
  "profile_sk" BIGINT,
  "store_sk" BIGINT NOT NULL,
  "region_name" VARCHAR,
  "product_sk" BIGINT NOT NULL,
  "promotion_sk" BIGINT NOT NULL,
  "order_flags_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."fact_sale" IS 'One row per line of an order';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."unit_price" IS '(not additive: do not sum)';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."order_date_sk" IS 'Links to dim_date';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."order_time_sk" IS 'Links to dim_time';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."customer_sk" IS 'Links to dim_customer';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."customer_dk" IS 'Durable key: the same in all of a member''s versions';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."profile_history_sk" IS 'Links to dim_profile_history';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."profile_sk" IS 'Links to dim_profile';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."store_sk" IS 'Links to dim_store';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."product_sk" IS 'Links to dim_product';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."promotion_sk" IS 'Links to dim_promotion';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"."order_flags_sk" IS 'Links to dim_order_flags';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."fact_sale"._updated_at IS 'When a load or repair last changed the row';

-- create fact_sale__pending (safe)
CREATE TABLE {catalog}.{state_schema}."fact_sale__pending" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "line" INTEGER,
  "ordered_at" TIMESTAMP,
  "order_date" DATE,
  "order_time" INTEGER,
  "customer_id" VARCHAR,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  "payment" VARCHAR,
  "is_gift" BOOLEAN,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_sale__pending" IS 'Rows that wait for a member, per lookup';

-- create fact_sale__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."fact_sale__given_up" (
  _lookup VARCHAR,
  "order_id" VARCHAR,
  "line" INTEGER,
  "ordered_at" TIMESTAMP,
  "order_date" DATE,
  "order_time" INTEGER,
  "customer_id" VARCHAR,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  "payment" VARCHAR,
  "is_gift" BOOLEAN,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_sale__given_up" IS 'Rows that are no longer retried, per lookup';

-- create fact_sale__waiting (safe)
CREATE TABLE {catalog}.{state_schema}."fact_sale__waiting" (
  "order_id" VARCHAR,
  "line" INTEGER
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_sale__waiting" IS 'Keys whose row lacks a joined partner';

-- create fact_stock (safe)
CREATE TABLE {catalog}.{schema}."fact_stock" (
  "counted_on" DATE NOT NULL,
  "store_id" VARCHAR NOT NULL,
  "product_id" VARCHAR NOT NULL,
  "on_hand" INTEGER,
  "date_sk" BIGINT NOT NULL,
  "store_sk" BIGINT NOT NULL,
  "product_sk" BIGINT NOT NULL,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{schema}."fact_stock" IS 'What each store held at the end of each day';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"."on_hand" IS 'Units on the shelf (semi-additive: do not sum over time)';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"."date_sk" IS 'Links to dim_date';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"."store_sk" IS 'Links to dim_store';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"."product_sk" IS 'Links to dim_product';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{schema}."fact_stock"._updated_at IS 'When a load or repair last changed the row';

-- create fact_stock__pending (safe)
CREATE TABLE {catalog}.{state_schema}."fact_stock__pending" (
  _lookup VARCHAR,
  "counted_on" DATE,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_stock__pending" IS 'Rows that wait for a member, per lookup';

-- create fact_stock__given_up (safe)
CREATE TABLE {catalog}.{state_schema}."fact_stock__given_up" (
  _lookup VARCHAR,
  "counted_on" DATE,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  _delivery BIGINT,
  _queued_at TIMESTAMP,
  _given_up_at TIMESTAMP
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_stock__given_up" IS 'Rows that are no longer retried, per lookup';

-- create fact_stock__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."fact_stock__outranked" (
  "counted_on" DATE,
  "store_id" VARCHAR,
  "product_id" VARCHAR,
  "on_hand" INTEGER,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."fact_stock__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_addresses (safe)
CREATE TABLE {catalog}.{state_schema}."kept_addresses" (
  "address_id" VARCHAR NOT NULL,
  "changed_at" TIMESTAMP NOT NULL,
  "street" VARCHAR,
  "city_id" VARCHAR,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_addresses" IS 'Every change in source addresses';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_addresses"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_addresses"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_addresses"._updated_at IS 'When a load or repair last changed the row';

-- create kept_addresses__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_addresses__outranked" (
  "address_id" VARCHAR,
  "changed_at" TIMESTAMP,
  "street" VARCHAR,
  "city_id" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_addresses__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_addresses__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_addresses__revised" (
  "address_id" VARCHAR,
  "changed_at" TIMESTAMP,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_addresses__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- create kept_brands (safe)
CREATE TABLE {catalog}.{state_schema}."kept_brands" (
  "brand_id" VARCHAR NOT NULL,
  "brand_name" VARCHAR,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_brands" IS 'The latest rows of source brands';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_brands"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_brands"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_brands"._updated_at IS 'When a load or repair last changed the row';

-- create kept_brands__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_brands__outranked" (
  "brand_id" VARCHAR,
  "brand_name" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_brands__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_brands__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_brands__revised" (
  "brand_id" VARCHAR,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_brands__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- create kept_cities (safe)
CREATE TABLE {catalog}.{state_schema}."kept_cities" (
  "city_id" VARCHAR NOT NULL,
  "city_name" VARCHAR,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_cities" IS 'The latest rows of source cities';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_cities"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_cities"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_cities"._updated_at IS 'When a load or repair last changed the row';

-- create kept_cities__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_cities__outranked" (
  "city_id" VARCHAR,
  "city_name" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_cities__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_cities__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_cities__revised" (
  "city_id" VARCHAR,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_cities__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- create kept_fact_sale_rows (safe)
CREATE TABLE {catalog}.{state_schema}."kept_fact_sale_rows" (
  "order_id" VARCHAR NOT NULL,
  "line" INTEGER NOT NULL,
  "quantity" INTEGER,
  "unit_price" DECIMAL(18,2),
  "amount" DECIMAL(18,2),
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_fact_sale_rows" IS 'The rows of fact_sale before they are joined';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_fact_sale_rows"."unit_price" IS '(not additive: do not sum)';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_fact_sale_rows"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_fact_sale_rows"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_fact_sale_rows"._updated_at IS 'When a load or repair last changed the row';

-- create kept_fact_sale_rows__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_fact_sale_rows__outranked" (
  "order_id" VARCHAR,
  "line" INTEGER,
  "quantity" INTEGER,
  "unit_price" DECIMAL(18,2),
  "amount" DECIMAL(18,2),
  "product_id" VARCHAR,
  "promotion_id" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_fact_sale_rows__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_fact_sale_rows__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_fact_sale_rows__revised" (
  "order_id" VARCHAR,
  "line" INTEGER,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_fact_sale_rows__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- create kept_order_events (safe)
CREATE TABLE {catalog}.{state_schema}."kept_order_events" (
  "order_id" VARCHAR NOT NULL,
  "status" VARCHAR NOT NULL,
  "happened_at" TIMESTAMP,
  "store_id" VARCHAR,
  "carrier" VARCHAR,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_order_events" IS 'The latest rows of source order_events';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_order_events"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_order_events"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_order_events"._updated_at IS 'When a load or repair last changed the row';

-- create kept_order_events__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_order_events__outranked" (
  "order_id" VARCHAR,
  "status" VARCHAR,
  "happened_at" TIMESTAMP,
  "store_id" VARCHAR,
  "carrier" VARCHAR,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_order_events__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_order_events__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_order_events__revised" (
  "order_id" VARCHAR,
  "status" VARCHAR,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_order_events__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- create kept_orders (safe)
CREATE TABLE {catalog}.{state_schema}."kept_orders" (
  "order_id" VARCHAR NOT NULL,
  "revision" INTEGER,
  "ordered_at" TIMESTAMP,
  "customer_id" VARCHAR,
  "store_id" VARCHAR,
  "payment" VARCHAR,
  "is_gift" BOOLEAN,
  _sequence INTEGER,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_orders" IS 'The latest rows of source orders';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_orders"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_orders"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_orders"._updated_at IS 'When a load or repair last changed the row';

-- create kept_orders__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_orders__outranked" (
  "order_id" VARCHAR,
  "revision" INTEGER,
  "ordered_at" TIMESTAMP,
  "customer_id" VARCHAR,
  "store_id" VARCHAR,
  "payment" VARCHAR,
  "is_gift" BOOLEAN,
  _sequence INTEGER,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_orders__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_orders__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_orders__revised" (
  "order_id" VARCHAR,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_orders__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- create kept_product_suppliers (safe)
CREATE TABLE {catalog}.{state_schema}."kept_product_suppliers" (
  "product_id" VARCHAR NOT NULL,
  "supplier_id" VARCHAR NOT NULL,
  "share" INTEGER,
  _delivery BIGINT NOT NULL,
  _loaded_at TIMESTAMP NOT NULL,
  _updated_at TIMESTAMP NOT NULL
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_product_suppliers" IS 'The latest rows of source product_suppliers';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_product_suppliers"._delivery IS 'The delivery that the row came in';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_product_suppliers"._loaded_at IS 'When the row was first loaded';
COMMENT ON COLUMN {catalog}.{state_schema}."kept_product_suppliers"._updated_at IS 'When a load or repair last changed the row';

-- create kept_product_suppliers__outranked (safe)
CREATE TABLE {catalog}.{state_schema}."kept_product_suppliers__outranked" (
  "product_id" VARCHAR,
  "supplier_id" VARCHAR,
  "share" INTEGER,
  _state VARCHAR,
  _delivery BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_product_suppliers__outranked" IS 'Delivered rows that others outrank or repeat';

-- create kept_product_suppliers__revised (safe)
CREATE TABLE {catalog}.{state_schema}."kept_product_suppliers__revised" (
  "product_id" VARCHAR,
  "supplier_id" VARCHAR,
  _change BIGINT
);
COMMENT ON TABLE {catalog}.{state_schema}."kept_product_suppliers__revised" IS 'Revised rows that some table computed from this one has yet to pass';

-- add the member Not yet to dim_date (safe)
UPDATE {catalog}.{schema}."dim_date"
SET "calendar_date" = CAST(NULL AS DATE), "year" = CAST(NULL AS INTEGER), "quarter" = CAST(NULL AS INTEGER), "month" = CAST(NULL AS INTEGER), "month_name" = 'Not yet', "month_start" = CAST(NULL AS DATE), "day_of_month" = CAST(NULL AS INTEGER), "day_of_year" = CAST(NULL AS INTEGER), "day_of_week" = CAST(NULL AS INTEGER), "day_name" = 'Not yet', "is_weekend" = CAST(NULL AS BOOLEAN), "iso_year" = CAST(NULL AS INTEGER), "iso_week" = CAST(NULL AS INTEGER), "fiscal_year" = CAST(NULL AS INTEGER), "fiscal_quarter" = CAST(NULL AS INTEGER), "fiscal_month" = CAST(NULL AS INTEGER), _retired = FALSE, _loaded_at = CAST('1970-01-01 00:00:00' AS TIMESTAMP), _updated_at = CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE "date_sk" = -2;
INSERT INTO {catalog}.{schema}."dim_date"
  ("date_sk", "calendar_date", "year", "quarter", "month", "month_name", "month_start", "day_of_month", "day_of_year", "day_of_week", "day_name", "is_weekend", "iso_year", "iso_week", "fiscal_year", "fiscal_quarter", "fiscal_month", _retired, _loaded_at, _updated_at)
SELECT -2, CAST(NULL AS DATE), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), 'Not yet', CAST(NULL AS DATE), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), 'Not yet', CAST(NULL AS BOOLEAN), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), CAST(NULL AS INTEGER), FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_date" WHERE "date_sk" = -2);

-- add the member Not applicable to dim_promotion (safe)
UPDATE {catalog}.{schema}."dim_promotion"
SET "promotion_id" = 'NOT APPLICABLE', "promotion_name" = 'Not applicable', _retired = FALSE, _loaded_at = CAST('1970-01-01 00:00:00' AS TIMESTAMP), _updated_at = CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE "promotion_sk" = -2;
INSERT INTO {catalog}.{schema}."dim_promotion"
  ("promotion_sk", "promotion_id", "promotion_name", _retired, _loaded_at, _updated_at)
SELECT -2, 'NOT APPLICABLE', 'Not applicable', FALSE, CAST('1970-01-01 00:00:00' AS TIMESTAMP), CAST('1970-01-01 00:00:00' AS TIMESTAMP)
WHERE NOT EXISTS (SELECT 1 FROM {catalog}.{schema}."dim_promotion" WHERE "promotion_sk" = -2);

-- add the view dim_customer_current to dim_customer (safe)
CREATE OR REPLACE VIEW {catalog}.{schema}."dim_customer_current" AS
SELECT
  "customer_sk",
  "customer_id",
  "full_name",
  "first_channel",
  "street",
  "city",
  "current_city",
  "customer_dk",
  "valid_from",
  "valid_to",
  "is_current"
FROM {schema}."dim_customer"
WHERE "customer_sk" < 0 OR _link_to = TIMESTAMP '9999-12-31 23:59:59.999999';

-- add the view dim_order_date to dim_date (safe)
CREATE OR REPLACE VIEW {catalog}.{schema}."dim_order_date" AS
SELECT
  "date_sk" AS "order_date_sk",
  "calendar_date" AS "order_date_calendar_date",
  "year" AS "order_date_year",
  "quarter" AS "order_date_quarter",
  "month" AS "order_date_month",
  "month_name" AS "order_date_month_name",
  "month_start" AS "order_date_month_start",
  "day_of_month" AS "order_date_day_of_month",
  "day_of_year" AS "order_date_day_of_year",
  "day_of_week" AS "order_date_day_of_week",
  "day_name" AS "order_date_day_name",
  "is_weekend" AS "order_date_is_weekend",
  "iso_year" AS "order_date_iso_year",
  "iso_week" AS "order_date_iso_week",
  "fiscal_year" AS "order_date_fiscal_year",
  "fiscal_quarter" AS "order_date_fiscal_quarter",
  "fiscal_month" AS "order_date_fiscal_month"
FROM {schema}."dim_date"
WHERE NOT _retired;

-- add the view dim_ship_date to dim_date (safe)
CREATE OR REPLACE VIEW {catalog}.{schema}."dim_ship_date" AS
SELECT
  "date_sk" AS "ship_date_sk",
  "calendar_date" AS "ship_date_calendar_date",
  "year" AS "ship_date_year",
  "quarter" AS "ship_date_quarter",
  "month" AS "ship_date_month",
  "month_name" AS "ship_date_month_name",
  "month_start" AS "ship_date_month_start",
  "day_of_month" AS "ship_date_day_of_month",
  "day_of_year" AS "ship_date_day_of_year",
  "day_of_week" AS "ship_date_day_of_week",
  "day_name" AS "ship_date_day_name",
  "is_weekend" AS "ship_date_is_weekend",
  "iso_year" AS "ship_date_iso_year",
  "iso_week" AS "ship_date_iso_week",
  "fiscal_year" AS "ship_date_fiscal_year",
  "fiscal_quarter" AS "ship_date_fiscal_quarter",
  "fiscal_month" AS "ship_date_fiscal_month"
FROM {schema}."dim_date"
WHERE NOT _retired;
