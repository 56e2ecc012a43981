CREATE TABLE IF NOT EXISTS "DW"."GOLD"."DIM_ITEM" (
  "ITEM_SK" BIGINT NOT NULL COMMENT 'Surrogate key; -1 is the unknown member',
  "ITEM" VARCHAR NOT NULL,
  "COLOR" VARCHAR,
  "VALID_FROM" TIMESTAMP_NTZ(6) NOT NULL COMMENT 'Start of the version, inclusive',
  "VALID_TO" TIMESTAMP_NTZ(6) NOT NULL COMMENT 'End of the version, exclusive',
  "IS_CURRENT" BOOLEAN NOT NULL COMMENT 'The version is open',
  _link_from TIMESTAMP_NTZ(6) COMMENT 'First event time to which this version is the nearest',
  _link_to TIMESTAMP_NTZ(6) COMMENT 'Last event time to which this version is the nearest',
  _retired BOOLEAN NOT NULL COMMENT 'Merged away; kept until no fact points here',
  _loaded_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When the row was first loaded',
  _updated_at TIMESTAMP_NTZ(6) NOT NULL COMMENT 'When a load or repair last changed the row'
) COMMENT = 'It''s an item';

CREATE TABLE IF NOT EXISTS "DW"."STARLOOM_GOLD"."DIM_ITEM__CHANGES" (
  _change BIGINT,
  _was BIGINT,
  _from TIMESTAMP_NTZ(6),
  _to TIMESTAMP_NTZ(6),
  _column VARCHAR,
  _retired BOOLEAN
) COMMENT = 'Changes that some lookup has yet to pass';

CREATE TABLE IF NOT EXISTS "DW"."STARLOOM_GOLD"."DIM_ITEM__LOG" (
  "ITEM" VARCHAR,
  "COLOR" VARCHAR,
  _effective_at TIMESTAMP_NTZ(6),
  _deleted BOOLEAN,
  _delivery BIGINT
) COMMENT = 'What the feed said; the dimension is rebuilt from it';

ALTER TABLE "DW"."GOLD"."FACT_SALE" CLUSTER BY ("AT");

CREATE OR REPLACE TEMP TABLE $objects AS
SELECT $no_values, CAST(NULL AS VARCHAR) AS _object, CAST(NULL AS BIGINT) AS _place LIMIT 0;

COPY INTO $objects
FROM (SELECT $extracted, METADATA$FILENAME, METADATA$FILE_ROW_NUMBER FROM $stage)
FILES = ($names)
FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE USE_VECTORIZED_SCANNER = TRUE NULL_IF = ())
ON_ERROR = ABORT_STATEMENT FORCE = TRUE;

CREATE OR REPLACE TEMP VIEW "DIM_ITEM__TYPED" AS
SELECT
  "ITEM#TYPED" AS "ITEM",
  "COLOR#TYPED" AS "COLOR",
  "AT#TYPED" AS "AT",
  _delivery, _record, _problem
FROM (
  SELECT *,
    CASE
      WHEN _delivery IS NULL
        THEN 'the engine read a file that is not due; rename any whose path holds * ? [ ] { } or a comma'
      WHEN $misfit_in_item THEN 'column item holds bytes that are not UTF-8 text'
      WHEN $misfit_in_color THEN 'column color holds bytes that are not UTF-8 text'
      WHEN $misfit_in_at
        THEN 'column at: "' || CAST("AT" AS VARCHAR) || '" does not fit timestamp' || CASE
          WHEN REGEXP_LIKE(CAST("AT" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN REGEXP_LIKE(CAST("AT" AS VARCHAR), '\\s*-?\\d+(\\.\\d+)?([eE]\\+?\\d+)?\\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_item AS "ITEM#TYPED",
      $value_of_color AS "COLOR#TYPED",
      $value_of_at AS "AT#TYPED"
    FROM (
      SELECT
        $from_item AS "ITEM",
        $from_color AS "COLOR",
        $from_at AS "AT",
        CAST(listed._delivery AS BIGINT) AS _delivery, delivered._record
      FROM (SELECT *, _place - 1 AS _record FROM $objects) AS delivered
      LEFT JOIN $object_list AS listed ON listed._object = delivered._object
    ) AS as_written
  ) AS converted
) AS checked;

COPY INTO "FACT_SALE__TYPED" FROM $uploaded
FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE USE_VECTORIZED_SCANNER = TRUE NULL_IF = ())
MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT FORCE = TRUE;

COPY INTO $destination FROM (
  SELECT f."SALE", f."AMOUNT", f."AT", f."ITEM", e._lookup, e._queued_at, e.queue_state, CAST(e._queued_at AS DATE) AS queued_on
  FROM "DW"."GOLD"."FACT_SALE" AS f
  JOIN (
    SELECT "SALE", _lookup, _delivery, _queued_at, 'pending' AS queue_state FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING"
    UNION ALL
    SELECT "SALE", _lookup, _delivery, _queued_at, 'given_up' FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP"
  ) AS e ON e."SALE" = f."SALE"
  WHERE f."ITEM_SK" = -1
)
PARTITION BY ('queue_state=' || CAST("QUEUE_STATE" AS VARCHAR) || '/' || 'queued_on=' || CAST("QUEUED_ON" AS VARCHAR))
FILE_FORMAT = (TYPE = PARQUET) HEADER = TRUE;
