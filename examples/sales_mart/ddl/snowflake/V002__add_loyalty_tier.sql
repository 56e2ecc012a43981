-- Starloom migration, format 1. Review it, commit it, and never edit it once applied.

-- add dim_customer.loyalty_tier (safe)
ALTER TABLE {catalog}.{schema}."DIM_CUSTOMER" ADD COLUMN IF NOT EXISTS "LOYALTY_TIER" VARCHAR;
COMMENT ON COLUMN {catalog}.{schema}."DIM_CUSTOMER"."LOYALTY_TIER" IS 'Bronze, Silver or Gold';
UPDATE {catalog}.{schema}."DIM_CUSTOMER" SET "LOYALTY_TIER" = 'Unknown' WHERE "CUSTOMER_SK" = -1;

-- add dim_customer__log.loyalty_tier (safe)
ALTER TABLE {catalog}.{state_schema}."DIM_CUSTOMER__LOG" ADD COLUMN IF NOT EXISTS "LOYALTY_TIER" VARCHAR;
