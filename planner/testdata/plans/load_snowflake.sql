-- ==== dim_customer.read ====

-- read, on the embedded DuckDB
CREATE OR REPLACE TEMP TABLE "dim_customer__typed" AS
SELECT
  "customer#typed" AS "customer",
  "city#typed" AS "city",
  "changed_at#typed" AS "changed_at",
  "op#typed" AS "op",
  _blank,
  _delivery, _problem
FROM (
  SELECT *,
    CASE
      WHEN starloom_is_lost("changed_at", "changed_at#typed")
        THEN 'column changed_at: "' || CAST("changed_at" AS VARCHAR) || '" does not fit timestamp' || CASE
          WHEN regexp_full_match(CAST("changed_at" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN regexp_full_match(CAST("changed_at" AS VARCHAR), '\s*-?\d+(\.\d+)?([eE]\+?\d+)?\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      CAST("customer" AS VARCHAR) AS "customer#typed",
      CAST("city" AS VARCHAR) AS "city#typed",
      starloom_timestamp("changed_at") AS "changed_at#typed",
      CAST("op" AS VARCHAR) AS "op#typed"
    FROM (
      SELECT
        $from_customer AS "customer",
        $from_city AS "city",
        $from_changed_at AS "changed_at",
        $from_op AS "op",
        CAST($delivery AS BIGINT) AS _delivery,
        $is_blank AS _blank
      FROM read_csv($paths, columns = $header, delim = $delimiter, header = TRUE,
        auto_detect = FALSE, strict_mode = TRUE, quote = '"', escape = '"', comment = '',
        compression = $compression, max_line_size = $longest_line, hive_partitioning = FALSE) AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- index, on the embedded DuckDB, if $deliveries
SELECT _delivery, min(rowid) FROM "dim_customer__typed" GROUP BY _delivery;

-- upload, on the embedded DuckDB, if $deliveries
COPY (
  SELECT "customer", "city", "changed_at", "op", _problem, _delivery,
    CAST(_record AS BIGINT) AS _record FROM (SELECT *, rowid AS _record FROM "dim_customer__typed" WHERE NOT _blank)
) TO $outbox (FORMAT parquet, FILE_SIZE_BYTES '200MB');

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__TYPED" (
  "CUSTOMER" VARCHAR,
  "CITY" VARCHAR,
  "CHANGED_AT" TIMESTAMP_NTZ(6),
  "OP" VARCHAR,
  _problem VARCHAR,
  _delivery BIGINT,
  _record BIGINT
);

-- work, if $deliveries
COPY INTO "DIM_CUSTOMER__TYPED" FROM $uploaded
FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE USE_VECTORIZED_SCANNER = TRUE NULL_IF = ())
MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT FORCE = TRUE;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__FILES" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "DIM_CUSTOMER__ROWS" AS
SELECT "CUSTOMER", "CITY", _effective_at, _delivery, _record,
  coalesce(((op = 'D')), FALSE) AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN ((op = 'D') IS NULL) IS NULL
      THEN 'deleted_when: op = ''D'' cannot be computed' || ' where ' || 'op = ' || coalesce(CAST("OP" AS VARCHAR), 'NULL')
    WHEN "CUSTOMER" IS NULL THEN 'column customer is empty, but it identifies the row'
    WHEN _effective_at IS NULL THEN 'column changed_at is empty, but it is the effective_at'
    WHEN _effective_at >= CAST('9999-12-31 00:00:00' AS TIMESTAMP_NTZ(6))
      THEN 'column changed_at is at or after 9999-12-31, where open versions end'
    WHEN coalesce(((op = 'D')), FALSE) THEN NULL
  END AS _problem
FROM (
  SELECT "CUSTOMER", "CITY", "CHANGED_AT", "OP",
    CAST("CHANGED_AT" AS TIMESTAMP_NTZ(6)) AS _effective_at, _delivery, _record, _problem
  FROM (
    SELECT * FROM "DIM_CUSTOMER__TYPED"
  ) AS derived
) AS named;

-- measure, if $deliveries
SELECT
  count(*) - count(DISTINCT hash("CUSTOMER", _effective_at)) AS repeats,
  count(*) AS "ROWS",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "DIM_CUSTOMER__ROWS";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "DIM_CUSTOMER__ROWS"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "CUSTOMER", _effective_at, min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "CUSTOMER", _effective_at, _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "DIM_CUSTOMER__ROWS") AS ranked
  WHERE hash("CUSTOMER", _effective_at) IN (SELECT hash("CUSTOMER", _effective_at) FROM "DIM_CUSTOMER__ROWS" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "CUSTOMER", _effective_at, CASE WHEN NOT _deleted THEN "CITY" END, _deleted, _rank
)
SELECT _first, _record, 'customer = ' || coalesce(CAST("CUSTOMER" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "CUSTOMER", _effective_at, _first, _record
LIMIT 10;

-- ==== dim_customer.load ==== dim_customer.read

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__NEWS" AS
SELECT "CUSTOMER", CASE WHEN NOT _deleted THEN "CITY" END AS "CITY", _effective_at, _deleted, _delivery
FROM "DIM_CUSTOMER__ROWS" AS n;

-- gate, if $deliveries and $rewrites
SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || ' rows that it had, such as ' || _first || '; set `vanished_rows` on source customers: `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table', count(*) OVER ()
FROM (
  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN 'customer = ' || coalesce(CAST("CUSTOMER" AS VARCHAR), 'NULL') END) AS _first
  FROM (
    SELECT o."CUSTOMER", f._path, n."CUSTOMER" IS NULL AS _vanished
    FROM (SELECT * FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG" AS o WHERE _delivery IN ($earlier)) AS o
    JOIN (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('rewritten')) AS f ON f._delivery = o._delivery
    LEFT JOIN (SELECT DISTINCT "CUSTOMER", _effective_at FROM "DIM_CUSTOMER__ROWS" AS n) AS n ON n."CUSTOMER" = o."CUSTOMER" AND n._effective_at = o._effective_at
  ) AS earlier
  GROUP BY _path
) AS counted
WHERE _lost > 0
ORDER BY _path
LIMIT 5;

-- work, if $deliveries
CREATE OR REPLACE TEMP VIEW "DIM_CUSTOMER__TOUCHED" AS
SELECT "CUSTOMER" FROM "DIM_CUSTOMER__NEWS"
UNION
SELECT "CUSTOMER" FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG" WHERE $withdraws AND _delivery IN ($withdrawn, $earlier);

-- probe, if $deliveries
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("CUSTOMER_SK") AS highest FROM "DW"."GOLD"."DIM_CUSTOMER") AS stored
LEFT JOIN "DW"."STARLOOM_GOLD"."MARKS" ON TRUE;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__OLD" AS
SELECT * FROM "DW"."GOLD"."DIM_CUSTOMER" AS d
WHERE "CUSTOMER_SK" > 0 AND NOT _retired
  AND EXISTS (SELECT 1 FROM "DIM_CUSTOMER__TOUCHED" AS k WHERE k."CUSTOMER" = d."CUSTOMER");

-- probe, if $deliveries: A first load often has one row for each member, and so no history to sort
SELECT $last_key = 0 AND count(*) = count(DISTINCT hash("CUSTOMER")) AS singles
FROM (
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG" AS l
  WHERE EXISTS (SELECT 1 FROM "DIM_CUSTOMER__TOUCHED" AS k WHERE k."CUSTOMER" = l."CUSTOMER")
    AND NOT ($withdraws AND _delivery IN ($withdrawn, $earlier))
  UNION ALL
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DIM_CUSTOMER__NEWS"
) AS observed
WHERE $last_key = 0;

-- work, if $deliveries and not $singles: A version opens where a member appears or a tracked value changes
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__SORTED" AS
WITH observed AS (
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG" AS l
  WHERE EXISTS (SELECT 1 FROM "DIM_CUSTOMER__TOUCHED" AS k WHERE k."CUSTOMER" = l."CUSTOMER")
    AND NOT ($withdraws AND _delivery IN ($withdrawn, $earlier))
  UNION ALL
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DIM_CUSTOMER__NEWS"
), winners AS (
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted
  FROM observed
  QUALIFY ($last_key = 0 AND $first_delivery = 1 AND $repeats = 0
    OR row_number() OVER (PARTITION BY "CUSTOMER", _effective_at ORDER BY _delivery DESC) = 1)
), marked AS (
  SELECT "CUSTOMER",
    "CITY",
    _effective_at, _deleted,
    _deleted IS DISTINCT FROM lag(_deleted) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) OR NOT _deleted AND "CITY" IS DISTINCT FROM lag("CITY") OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) AS _opens
  FROM winners
), spans AS (
  SELECT *, lead(_effective_at) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) AS _end,
    CASE WHEN CASE WHEN lag(_deleted) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) THEN lag(_effective_at, 2) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) ELSE lag(_effective_at) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) END IS NULL
      THEN CAST('0001-01-01 00:00:00' AS TIMESTAMP_NTZ(6)) ELSE _effective_at END AS _link_from,
    coalesce(CASE WHEN lead(_deleted) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) THEN lead(_effective_at, 2) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) ELSE lead(_effective_at) OVER (PARTITION BY "CUSTOMER" ORDER BY _effective_at) END
      - INTERVAL '1 MICROSECOND', CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))) AS _link_to
  FROM marked
  WHERE _opens
)
SELECT "CUSTOMER", "CITY",
  _effective_at AS valid_from, coalesce(_end, CAST('9999-12-31 00:00:00' AS TIMESTAMP_NTZ(6))) AS valid_to, _end IS NULL AS is_current, _link_from, _link_to
FROM spans
WHERE NOT _deleted;

-- work, if $deliveries and not $singles
CREATE OR REPLACE TEMP VIEW "DIM_CUSTOMER__VERSIONS" AS
SELECT * FROM "DIM_CUSTOMER__SORTED";

-- work, if $deliveries and $singles
CREATE OR REPLACE TEMP VIEW "DIM_CUSTOMER__VERSIONS" AS
SELECT "CUSTOMER", "CITY",
  _effective_at AS valid_from, CAST('9999-12-31 00:00:00' AS TIMESTAMP_NTZ(6)) AS valid_to, TRUE AS is_current, CAST('0001-01-01 00:00:00' AS TIMESTAMP_NTZ(6)) AS _link_from, CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6)) AS _link_to
FROM (
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG" AS l
  WHERE EXISTS (SELECT 1 FROM "DIM_CUSTOMER__TOUCHED" AS k WHERE k."CUSTOMER" = l."CUSTOMER")
    AND NOT ($withdraws AND _delivery IN ($withdrawn, $earlier))
  UNION ALL
  SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DIM_CUSTOMER__NEWS"
) AS observed
WHERE NOT _deleted;

-- work, if $deliveries: A version takes the key of the earliest old one that starts inside it
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__NEXT" AS
WITH starts AS (
  SELECT o."CUSTOMER", o.valid_from AS _at, CAST(NULL AS TIMESTAMP) AS _end, o."CUSTOMER_SK"
  FROM "DIM_CUSTOMER__OLD" AS o
  UNION ALL
  SELECT "CUSTOMER", valid_from, valid_to, NULL FROM "DIM_CUSTOMER__VERSIONS" AS v
  WHERE EXISTS (SELECT 1 FROM "DIM_CUSTOMER__OLD" AS o WHERE o."CUSTOMER" = v."CUSTOMER")
), placed AS (
  SELECT "CUSTOMER", "CUSTOMER_SK", _at,
    max(CASE WHEN _end IS NOT NULL THEN _at END) OVER (PARTITION BY "CUSTOMER" ORDER BY _at, _end NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _start, max(_end) OVER (PARTITION BY "CUSTOMER" ORDER BY _at, _end NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _until
  FROM starts
), heirs AS (
  SELECT "CUSTOMER", _start, min_by("CUSTOMER_SK", _at) AS "CUSTOMER_SK"
  FROM placed
  WHERE "CUSTOMER_SK" IS NOT NULL AND _at < _until
  GROUP BY "CUSTOMER", _start
)
SELECT v.*,
  coalesce(h."CUSTOMER_SK", CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY h."CUSTOMER_SK" NULLS FIRST, v."CUSTOMER",
    v.valid_from)) AS "CUSTOMER_SK"
FROM "DIM_CUSTOMER__VERSIONS" AS v
LEFT JOIN heirs AS h ON h."CUSTOMER" = v."CUSTOMER" AND h._start = v.valid_from;

-- work, if $deliveries: The rows that differ. One that has gone is retired, not removed, as facts may still point at it
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__DELTA" AS
SELECT n."CUSTOMER_SK", n."CUSTOMER", n."CITY", n."VALID_FROM", n."VALID_TO", n."IS_CURRENT",
  n._link_from, n._link_to,
  FALSE AS _retired, coalesce(o._loaded_at, $now) AS _loaded_at, $now AS _updated_at, o."CUSTOMER_SK" IS NOT NULL AS _known
FROM "DIM_CUSTOMER__NEXT" AS n
LEFT JOIN "DIM_CUSTOMER__OLD" AS o ON o."CUSTOMER_SK" = n."CUSTOMER_SK"
WHERE o."CUSTOMER_SK" IS NULL OR o._retired OR (n."CUSTOMER" IS DISTINCT FROM o."CUSTOMER"
  OR n."CITY" IS DISTINCT FROM o."CITY"
  OR n."VALID_FROM" IS DISTINCT FROM o."VALID_FROM"
  OR n."VALID_TO" IS DISTINCT FROM o."VALID_TO"
  OR n."IS_CURRENT" IS DISTINCT FROM o."IS_CURRENT"
  OR n._link_from IS DISTINCT FROM o._link_from
  OR n._link_to IS DISTINCT FROM o._link_to)
UNION ALL
SELECT "CUSTOMER_SK", "CUSTOMER", "CITY", "VALID_FROM", valid_from, FALSE, NULL, NULL, TRUE, _loaded_at, $now, TRUE
FROM "DIM_CUSTOMER__OLD" AS o
WHERE NOT _retired AND NOT EXISTS (SELECT 1 FROM "DIM_CUSTOMER__NEXT" AS n WHERE n."CUSTOMER_SK" = o."CUSTOMER_SK");

-- measure, if $deliveries
SELECT count(*) AS written_rows, count(CASE WHEN _known THEN 1 END) AS rewritten FROM "DIM_CUSTOMER__DELTA";

-- work, if $deliveries and $rewritten: The event times that each old row lost, or for which a copied value changed
CREATE OR REPLACE TEMP TABLE "DIM_CUSTOMER__MOVED" AS
SELECT o."CUSTOMER_SK" AS _was, o._link_from AS _from, o._link_to AS _to, CAST(NULL AS VARCHAR) AS _column, n._retired
FROM "DIM_CUSTOMER__OLD" AS o JOIN "DIM_CUSTOMER__DELTA" AS n ON n."CUSTOMER_SK" = o."CUSTOMER_SK"
WHERE n._retired OR n."CUSTOMER" IS DISTINCT FROM o."CUSTOMER"
UNION ALL
SELECT o."CUSTOMER_SK", o._link_from, n.valid_from, NULL, FALSE
FROM "DIM_CUSTOMER__OLD" AS o JOIN "DIM_CUSTOMER__DELTA" AS n ON n."CUSTOMER_SK" = o."CUSTOMER_SK"
WHERE n._link_from > o._link_from OR n.valid_from > o.valid_from
UNION ALL
SELECT o."CUSTOMER_SK", least(n.valid_to, n._link_to), o._link_to, NULL, FALSE
FROM "DIM_CUSTOMER__OLD" AS o JOIN "DIM_CUSTOMER__DELTA" AS n ON n."CUSTOMER_SK" = o."CUSTOMER_SK"
WHERE NOT n._retired AND (n._link_to < o._link_to OR n.valid_to < o.valid_to OR o.is_current AND NOT n.is_current)
UNION ALL
SELECT o."CUSTOMER_SK", o._link_from, o._link_to, 'city', FALSE
FROM "DIM_CUSTOMER__OLD" AS o JOIN "DIM_CUSTOMER__DELTA" AS n ON n."CUSTOMER_SK" = o."CUSTOMER_SK"
WHERE n."CITY" IS DISTINCT FROM o."CITY";

-- compare, if $deliveries and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'customer = ' || coalesce(CAST("CUSTOMER" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "CUSTOMER" FROM (
  SELECT "CUSTOMER" FROM "DIM_CUSTOMER__DELTA"
) AS c) AS changed
ORDER BY "CUSTOMER"
LIMIT 5;

-- measure, if $deliveries
SELECT
  count(*) AS deleted_rows,
  100.0 * count(*) / greatest((SELECT count(*) FROM "DW"."GOLD"."DIM_CUSTOMER" WHERE "CUSTOMER_SK" > 0 AND NOT _retired AND is_current), 1) AS deleted_pct
FROM "DIM_CUSTOMER__OLD" AS o
WHERE is_current AND NOT EXISTS (SELECT 1 FROM "DIM_CUSTOMER__NEXT" AS n WHERE n."CUSTOMER" = o."CUSTOMER" AND is_current);

-- write, if $deliveries and $withdraws
DELETE FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG" WHERE _delivery IN ($withdrawn, $earlier);

-- write, if $deliveries: Keep what the feed said
INSERT INTO "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__LOG"
  ("CUSTOMER", "CITY", _effective_at, _deleted, _delivery)
SELECT "CUSTOMER", "CITY", _effective_at, _deleted, _delivery FROM "DIM_CUSTOMER__NEWS";

-- write, if $deliveries and $written_rows and $rewritten: Tell the lookups what to look at again
INSERT INTO "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__CHANGES"
  (_change, _was, _from, _to, _column, _retired)
SELECT $next_change, _was, _from, _to, _column, _retired FROM "DIM_CUSTOMER__MOVED";

-- write, if $deliveries and $written_rows and $rewritten
DELETE FROM "DW"."GOLD"."DIM_CUSTOMER" AS t
USING "DIM_CUSTOMER__DELTA" AS s
WHERE t."CUSTOMER_SK" = s."CUSTOMER_SK";

-- write, if $deliveries and $written_rows and $rewritten
INSERT INTO "DW"."GOLD"."DIM_CUSTOMER"
  ("CUSTOMER_SK", "CUSTOMER", "CITY", "VALID_FROM", "VALID_TO", "IS_CURRENT", _link_from, _link_to,
    _retired, _loaded_at, _updated_at)
SELECT "CUSTOMER_SK", "CUSTOMER", "CITY", "VALID_FROM", "VALID_TO", "IS_CURRENT", _link_from,
  _link_to, _retired, _loaded_at, _updated_at
FROM "DIM_CUSTOMER__DELTA";

-- write, if $deliveries and $written_rows and not $rewritten
INSERT INTO "DW"."GOLD"."DIM_CUSTOMER"
  ("CUSTOMER_SK", "CUSTOMER", "CITY", "VALID_FROM", "VALID_TO", "IS_CURRENT", _link_from, _link_to,
    _retired, _loaded_at, _updated_at)
SELECT "CUSTOMER_SK", "CUSTOMER", "CITY", "VALID_FROM", "VALID_TO", "IS_CURRENT", _link_from,
  _link_to, _retired, _loaded_at, _updated_at
FROM "DIM_CUSTOMER__DELTA";

-- write, if $deliveries and $written_rows
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_customer' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $withdraws: Record the deliveries that were read again, and those that no longer stand
MERGE INTO "DW"."STARLOOM_GOLD"."DELIVERIES" AS t
USING (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=e458eac6 :deleted_when=957e2e58 :effective_at=a9c8d85e :effective_at.format=7d8b2f8 :path=62534e21 :types=93bd8cc9 city=71bdfbe3 customer=a3ca4c7b' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS s ON table_name = 'dim_customer' AND t.delivery = s._delivery
WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by;

-- write, if $deliveries and $withdraws
DELETE FROM "DW"."STARLOOM_GOLD"."QUARANTINE" AS t
USING (SELECT _delivery AS delivery FROM (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=e458eac6 :deleted_when=957e2e58 :effective_at=a9c8d85e :effective_at.format=7d8b2f8 :path=62534e21 :types=93bd8cc9 city=71bdfbe3 customer=a3ca4c7b' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS w) AS s
WHERE t.delivery = s.delivery AND table_name = 'dim_customer';

-- write, if $deliveries and $withdraws: What these outranked of each other is kept now
DELETE FROM "DW"."STARLOOM_GOLD"."DELIVERY_OVERLAPS" WHERE table_name = 'dim_customer' AND delivery IN ($withdrawn) AND other IN ($withdrawn);

-- write, if $deliveries: Record the deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DELIVERIES"
  ("TABLE_NAME", "DELIVERY", "PATH", "FINGERPRINT", "PATH_VALUES", "STAMP", "SKIPPED", "RUN",
    "LOADED_AT", "LOGIC", "CONTENT_SIZE", "REPLACED_BY", "FIRST_PATH", "DISPLACED")
SELECT 'dim_customer', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=e458eac6 :deleted_when=957e2e58 :effective_at=a9c8d85e :effective_at.format=7d8b2f8 :path=62534e21 :types=93bd8cc9 city=71bdfbe3 customer=a3ca4c7b', content_size, NULL, NULL, NULL FROM (SELECT * FROM "DIM_CUSTOMER__FILES" AS f WHERE _fate IN ('new')) AS f;

-- ==== dim_store.read ====

-- read
CREATE OR REPLACE TEMP TABLE "DIM_STORE__TYPED" AS
SELECT
  "STORE#TYPED" AS "STORE",
  "REGION#TYPED" AS "REGION",
  "LISTED_ON#TYPED" AS "LISTED_ON",
  _delivery, _record, _problem
FROM (
  SELECT *,
    CASE
      WHEN $misfit_in_store
        THEN 'column store: "' || CAST("STORE" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_region THEN 'column region holds bytes that are not UTF-8 text'
      WHEN $misfit_in_listed_on
        THEN 'column listed_on: "' || CAST("LISTED_ON" AS VARCHAR) || '" does not fit date' || CASE
          WHEN REGEXP_LIKE(CAST("LISTED_ON" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN REGEXP_LIKE(CAST("LISTED_ON" AS VARCHAR), '\\s*\\d{4}-\\d\\d-\\d\\d[ T]\\d\\d:\\d\\d[0-9:.]*(Z|[+-][0-9:]+)?\\s*')
            THEN '; in UTC it has a time of day, so declare a timestamp'
          WHEN REGEXP_LIKE(CAST("LISTED_ON" AS VARCHAR), '\\s*-?\\d+(\\.\\d+)?([eE]\\+?\\d+)?\\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_store AS "STORE#TYPED",
      $value_of_region AS "REGION#TYPED",
      $value_of_listed_on AS "LISTED_ON#TYPED"
    FROM (
      SELECT
        $from_store AS "STORE",
        $from_region AS "REGION",
        $from_listed_on AS "LISTED_ON",
        CAST($first_delivery AS BIGINT) AS _delivery,
        (row_number() OVER (ORDER BY NULL) - 1) AS _record
      FROM "ERP"."STORES" AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_STORE__FILES" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "DIM_STORE__ROWS" AS
SELECT "STORE", "REGION", _snapshot_at, _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "STORE" IS NULL THEN 'column store is empty, but it identifies the row'
    WHEN _snapshot_at IS NULL THEN 'column listed_on is empty, but it is the snapshot_at'
    WHEN _snapshot_at >= CAST('9999-12-31 00:00:00' AS TIMESTAMP_NTZ(6))
      THEN 'column listed_on is at or after 9999-12-31, where open versions end'
  END AS _problem
FROM (
  SELECT "STORE", "REGION", "LISTED_ON", CAST("LISTED_ON" AS TIMESTAMP_NTZ(6)) AS _snapshot_at,
    _delivery, _record, _problem
  FROM (
    SELECT * FROM "DIM_STORE__TYPED"
  ) AS derived
) AS named;

-- measure, if $deliveries
SELECT
  count(*) - count(DISTINCT hash("STORE", _snapshot_at)) AS repeats,
  count(*) AS "ROWS",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "DIM_STORE__ROWS";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "DIM_STORE__ROWS"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "STORE", _snapshot_at, min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "STORE", _snapshot_at, _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "DIM_STORE__ROWS") AS ranked
  WHERE hash("STORE", _snapshot_at) IN (SELECT hash("STORE", _snapshot_at) FROM "DIM_STORE__ROWS" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "STORE", _snapshot_at, "REGION", _deleted, _rank
)
SELECT _first, _record, 'store = ' || coalesce(CAST("STORE" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "STORE", _snapshot_at, _first, _record
LIMIT 10;

-- ==== dim_store.load ==== dim_store.read

-- work, if $deliveries: A rewritten file keeps its number within a snapshot
CREATE OR REPLACE TEMP TABLE "DIM_STORE__PARTS" AS
WITH dated AS (
  SELECT DISTINCT _snapshot_at, _delivery FROM "DIM_STORE__ROWS" WHERE _snapshot_at < CAST('9999-12-31 00:00:00' AS TIMESTAMP_NTZ(6))
)
SELECT n._snapshot_at, f._path, n._delivery, coalesce(
  s._part,
  coalesce(o._part, 0) + row_number() OVER (PARTITION BY n._snapshot_at ORDER BY s._part NULLS FIRST, f._path)
) AS _part
FROM dated AS n
JOIN (SELECT * FROM "DIM_STORE__FILES" AS f WHERE _fate IN ('new', 'reread')) AS f ON f._delivery = n._delivery
LEFT JOIN (
  SELECT _snapshot_at, _next, min(_part) AS _part FROM (SELECT *, $first_delivery AS _next FROM "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS" WHERE _delivery > 0) AS b GROUP BY _snapshot_at, _next
) AS s ON s._snapshot_at = n._snapshot_at AND s._next = n._delivery
LEFT JOIN (SELECT _snapshot_at, max(_part) AS _part FROM "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS" GROUP BY _snapshot_at) AS o ON o._snapshot_at = n._snapshot_at;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_STORE__REPLACED" AS
SELECT _snapshot_at, _part FROM "DIM_STORE__PARTS"
UNION
SELECT _snapshot_at, _part FROM "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS" WHERE _delivery IN ($withdrawn);

-- work, if $deliveries: A snapshot's differences change if it, or the one before it, is in the batch
CREATE OR REPLACE TEMP TABLE "DIM_STORE__TIMES" AS
WITH every_time AS (
  SELECT _snapshot_at, max(_known) AS _known, max(_stays) AS _stays, max(NOT _known) AS _delivered
  FROM (
    SELECT _snapshot_at, TRUE AS _known, TRUE AS _stays FROM (SELECT * FROM "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS" AS k WHERE NOT EXISTS (SELECT 1 FROM "DIM_STORE__REPLACED" AS r WHERE r._snapshot_at = k._snapshot_at AND r._part = k._part)) AS k
    UNION ALL
    SELECT _snapshot_at, FALSE, TRUE FROM "DIM_STORE__PARTS"
    UNION ALL
    SELECT _snapshot_at, FALSE, FALSE FROM "DIM_STORE__REPLACED"
  ) AS every_part
  GROUP BY _snapshot_at
), listed AS (
  SELECT _snapshot_at, _known, _stays, _delivered OR NOT lag(_stays, 1, TRUE) OVER (ORDER BY _snapshot_at) AS _delivered FROM every_time
), surviving AS (
  SELECT _snapshot_at, _known, _delivered, lag(_snapshot_at) OVER (ORDER BY _snapshot_at) AS _previous,
    _delivered OR lag(_delivered, 1, FALSE) OVER (ORDER BY _snapshot_at) AS _changed,
    _delivered OR lag(_delivered, 1, FALSE) OVER (ORDER BY _snapshot_at) OR lead(_delivered, 1, FALSE) OVER (ORDER BY _snapshot_at) AS _needed
  FROM listed
  WHERE _stays
)
SELECT * FROM surviving
UNION ALL
SELECT _snapshot_at, FALSE, FALSE, NULL, TRUE, FALSE FROM listed WHERE NOT _stays;

-- probe, if $deliveries: Parts need ranking only if two may have the same member
SELECT $repeats > 0 OR EXISTS (SELECT 1 FROM "DIM_STORE__TIMES" WHERE _known AND _delivered) AS overlaps_parts;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_STORE__STATES" AS
WITH spans AS (
  SELECT *, lead(_snapshot_at, 1, CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))) OVER (PARTITION BY "STORE", _part ORDER BY _snapshot_at) AS _until
  FROM "DW"."STARLOOM_GOLD"."DIM_STORE__LOG"
), kept AS (
  SELECT t._snapshot_at, l."STORE", l._part, l."REGION", l._state, l._effective_at, l._overrides, p._delivery, t._delivered
  FROM spans AS l
  JOIN "DIM_STORE__TIMES" AS t ON t._snapshot_at >= l._snapshot_at AND t._snapshot_at < l._until
  JOIN (SELECT * FROM "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS" AS k WHERE NOT EXISTS (SELECT 1 FROM "DIM_STORE__REPLACED" AS r WHERE r._snapshot_at = k._snapshot_at AND r._part = k._part)) AS p ON p._snapshot_at = t._snapshot_at AND p._part = l._part
  WHERE t._needed AND l._state <> 'absent'
), delivered AS (
  SELECT p._snapshot_at, "STORE", p._part, r._delivery,
    "REGION",
    CASE WHEN NOT TRUE THEN 'unreadable' WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
    CAST(NULL AS TIMESTAMP_NTZ(6)) AS _effective_at
  FROM "DIM_STORE__ROWS" AS r
  JOIN "DIM_STORE__PARTS" AS p ON p._delivery = r._delivery AND (r._snapshot_at = p._snapshot_at OR r._snapshot_at IS NULL)
  WHERE "STORE" IS NOT NULL
  QUALIFY $repeats = 0
    OR row_number() OVER (PARTITION BY p._snapshot_at, p._part, "STORE" ORDER BY TRUE DESC, r._delivery) = 1
)
SELECT _snapshot_at, "STORE", _part, "REGION", _state, _effective_at, _delivery,
  CASE WHEN $overlaps_parts AND _delivered THEN dense_rank() OVER (PARTITION BY _snapshot_at, "STORE" ORDER BY _delivery) - 1 ELSE _overrides END AS _overrides
FROM (
  SELECT _snapshot_at, "STORE", _part, "REGION", _state, _effective_at, _delivery, _overrides, _delivered FROM kept
  UNION ALL
  SELECT _snapshot_at, "STORE", _part, "REGION", _state, _effective_at, _delivery, 0, TRUE FROM delivered
) AS every_state;

-- work, if $deliveries: How each snapshot differs from the one before
CREATE OR REPLACE TEMP TABLE "DIM_STORE__DIFFERENCES" AS
SELECT n._snapshot_at, n."STORE", n._part, n."REGION", n._state, n._effective_at, n._overrides, n._delivery
FROM "DIM_STORE__STATES" AS n
JOIN "DIM_STORE__TIMES" AS t ON t._snapshot_at = n._snapshot_at AND t._changed
LEFT JOIN "DIM_STORE__STATES" AS o ON o._snapshot_at = t._previous AND o._part = n._part AND o."STORE" = n."STORE"
WHERE (n."REGION" IS DISTINCT FROM o."REGION"
  OR n._state IS DISTINCT FROM o._state
  OR n._effective_at IS DISTINCT FROM o._effective_at
  OR n._overrides IS DISTINCT FROM o._overrides)
UNION ALL
SELECT t._snapshot_at, o."STORE", o._part, NULL, 'absent', NULL, NULL, $first_delivery
FROM "DIM_STORE__STATES" AS o
JOIN "DIM_STORE__TIMES" AS t ON t._previous = o._snapshot_at AND t._changed
WHERE NOT EXISTS (
  SELECT 1 FROM "DIM_STORE__STATES" AS n WHERE n._snapshot_at = t._snapshot_at AND n._part = o._part AND n."STORE" = o."STORE"
);

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_STORE__TOUCHED" AS
SELECT "STORE" FROM "DIM_STORE__DIFFERENCES"
UNION
SELECT "STORE" FROM "DW"."STARLOOM_GOLD"."DIM_STORE__LOG" WHERE _snapshot_at IN (SELECT _snapshot_at FROM "DIM_STORE__TIMES" WHERE _changed);

-- work, if $deliveries: How many members each snapshot deletes
CREATE OR REPLACE TEMP TABLE "DIM_STORE__LOSSES" AS
WITH sizes AS (
  SELECT _snapshot_at, count(*) AS _count
  FROM (SELECT DISTINCT * FROM (SELECT _snapshot_at, "STORE" FROM "DIM_STORE__STATES" WHERE _state <> 'deleted') AS m WHERE _snapshot_at IN (SELECT _previous FROM "DIM_STORE__TIMES" WHERE _changed)) AS each_once
  GROUP BY _snapshot_at
), lost AS (
  SELECT g._snapshot_at, count(*) AS _deleted
  FROM (SELECT DISTINCT _snapshot_at, "STORE" FROM "DIM_STORE__DIFFERENCES" WHERE _state IN ('absent', 'deleted')) AS g
  JOIN "DIM_STORE__TIMES" AS t ON t._snapshot_at = g._snapshot_at
  WHERE EXISTS (SELECT 1 FROM (SELECT _snapshot_at, "STORE" FROM "DIM_STORE__STATES" WHERE _state <> 'deleted') AS o WHERE o._snapshot_at = t._previous AND o."STORE" = g."STORE")
    AND NOT EXISTS (SELECT 1 FROM (SELECT _snapshot_at, "STORE" FROM "DIM_STORE__STATES" WHERE _state <> 'deleted') AS n WHERE n._snapshot_at = g._snapshot_at AND n."STORE" = g."STORE")
  GROUP BY g._snapshot_at
)
SELECT t._previous, t._snapshot_at, s._count, coalesce(l._deleted, 0) AS _deleted
FROM "DIM_STORE__TIMES" AS t
JOIN sizes AS s ON s._snapshot_at = t._previous
LEFT JOIN lost AS l ON l._snapshot_at = t._snapshot_at
WHERE t._changed;

-- measure, if $deliveries
SELECT sum(_deleted) AS deleted_rows, max(100.0 * _deleted / _count) AS deleted_pct FROM "DIM_STORE__LOSSES";

-- gate, if $deliveries
SELECT NULL, NULL, 'the snapshot of ' || _snapshot_at || ' would delete ' || _deleted || ' of the ' || _count
  || ' members in that of ' || _previous || '; deliver the rest of it or, if it is right, allow it with a threshold on deleted_pct', count(*) OVER ()
FROM "DIM_STORE__LOSSES"
WHERE _deleted > 10 AND _deleted * 2 > _count
ORDER BY _snapshot_at
LIMIT 10;

-- work, if $deliveries: What the parts say together at each snapshot where something changed
CREATE OR REPLACE TEMP TABLE "DIM_STORE__OBSERVED" AS
WITH logged AS (
  SELECT "STORE", "REGION", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery FROM "DW"."STARLOOM_GOLD"."DIM_STORE__LOG" AS l
  WHERE _snapshot_at NOT IN (SELECT _snapshot_at FROM "DIM_STORE__TIMES" WHERE _changed)
    AND EXISTS (SELECT 1 FROM "DIM_STORE__TOUCHED" AS k WHERE k."STORE" = l."STORE")
  UNION ALL
  SELECT "STORE", "REGION", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery FROM "DIM_STORE__DIFFERENCES"
), spans AS (
  SELECT *, lead(_snapshot_at, 1, CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))) OVER (PARTITION BY "STORE", _part ORDER BY _snapshot_at) AS _until
  FROM logged
  QUALIFY min(_part) OVER (PARTITION BY "STORE") < max(_part) OVER (PARTITION BY "STORE")
), candidates AS (
  SELECT _snapshot_at AS _at, "STORE", "REGION", _effective_at, _state, _overrides, _part FROM logged
  UNION ALL
  SELECT _at, "STORE", "REGION", _effective_at, _state, _overrides, _part
  FROM spans
  JOIN (SELECT DISTINCT "STORE", _snapshot_at AS _at FROM spans) AS moments USING ("STORE")
  WHERE _at > _snapshot_at AND _at < _until
), resolved AS (
  SELECT _at AS _snapshot_at, "STORE", "REGION", _effective_at, _state, _overrides, _part, _state <> 'present' AS _deleted
  FROM candidates
  QUALIFY row_number() OVER (
    PARTITION BY "STORE", _at ORDER BY _state = 'absent', _state = 'unreadable', _overrides DESC, _part
  ) = 1
), news AS (
  SELECT *, CASE WHEN _deleted THEN coalesce(_effective_at, _snapshot_at) END AS _at
  FROM resolved
  WHERE _state <> 'unreadable'
  QUALIFY NOT (_deleted AND lag(_deleted, 1, FALSE) OVER (PARTITION BY "STORE" ORDER BY _snapshot_at)) AND ("REGION" IS DISTINCT FROM lag("REGION") OVER (PARTITION BY "STORE" ORDER BY _snapshot_at)
    OR _effective_at IS DISTINCT FROM lag(_effective_at) OVER (PARTITION BY "STORE" ORDER BY _snapshot_at)
    OR _deleted IS DISTINCT FROM lag(_deleted) OVER (PARTITION BY "STORE" ORDER BY _snapshot_at))
), bounded AS (
  SELECT *,
    max(_at) OVER (PARTITION BY "STORE" ORDER BY _snapshot_at ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _last_delete,
    min(CASE WHEN _state = 'absent' THEN _at END)
      OVER (PARTITION BY "STORE" ORDER BY _snapshot_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _next_delete
  FROM news
)
SELECT "STORE", "REGION", _deleted,
  CASE
    WHEN _deleted THEN _at
    WHEN _effective_at < _last_delete OR _effective_at >= _next_delete THEN _snapshot_at
    ELSE coalesce(_effective_at, _snapshot_at)
  END AS _effective_at,
  row_number() OVER (PARTITION BY "STORE" ORDER BY _snapshot_at) AS _delivery
FROM bounded;

-- probe, if $deliveries
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("STORE_SK") AS highest FROM "DW"."GOLD"."DIM_STORE") AS stored
LEFT JOIN "DW"."STARLOOM_GOLD"."MARKS" ON TRUE;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "DIM_STORE__OLD" AS
SELECT * FROM "DW"."GOLD"."DIM_STORE" AS d
WHERE "STORE_SK" > 0 AND NOT _retired
  AND EXISTS (SELECT 1 FROM "DIM_STORE__TOUCHED" AS k WHERE k."STORE" = d."STORE");

-- probe, if $deliveries: A first load often has one row for each member, and so no history to sort
SELECT $last_key = 0 AND count(*) = count(DISTINCT hash("STORE")) AS singles
FROM (
  SELECT * FROM "DIM_STORE__OBSERVED"
) AS observed
WHERE $last_key = 0;

-- work, if $deliveries: One row per member, with its latest values
CREATE OR REPLACE TEMP TABLE "DIM_STORE__NEXT" AS
WITH observed AS (
  SELECT * FROM "DIM_STORE__OBSERVED"
), latest AS (
  SELECT "STORE", "REGION", first_value(_deleted) OVER (PARTITION BY "STORE" ORDER BY _effective_at DESC, _delivery DESC) AS is_deleted, _deleted
  FROM observed
  QUALIFY $singles OR row_number() OVER (PARTITION BY "STORE" ORDER BY _deleted, _effective_at DESC,
    _delivery DESC) = 1
)
SELECT FALSE AS is_inferred, n.*,
  coalesce(o."STORE_SK", CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY o."STORE_SK" NULLS FIRST, n."STORE")) AS "STORE_SK"
FROM latest AS n
LEFT JOIN "DIM_STORE__OLD" AS o ON o."STORE" = n."STORE"
WHERE NOT n._deleted;

-- work, if $deliveries: The rows that differ. One that has gone is retired, not removed, as facts may still point at it
CREATE OR REPLACE TEMP TABLE "DIM_STORE__DELTA" AS
SELECT n."STORE_SK", n."STORE", n."REGION", n."IS_DELETED", n."IS_INFERRED",
  FALSE AS _retired, coalesce(o._loaded_at, $now) AS _loaded_at, $now AS _updated_at, o."STORE_SK" IS NOT NULL AS _known
FROM "DIM_STORE__NEXT" AS n
LEFT JOIN "DIM_STORE__OLD" AS o ON o."STORE_SK" = n."STORE_SK"
WHERE o."STORE_SK" IS NULL OR o._retired OR (n."STORE" IS DISTINCT FROM o."STORE"
  OR n."REGION" IS DISTINCT FROM o."REGION"
  OR n."IS_DELETED" IS DISTINCT FROM o."IS_DELETED"
  OR n."IS_INFERRED" IS DISTINCT FROM o."IS_INFERRED")
UNION ALL
SELECT "STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", TRUE, _loaded_at, $now, TRUE
FROM "DIM_STORE__OLD" AS o
WHERE NOT _retired AND NOT is_inferred AND NOT EXISTS (SELECT 1 FROM "DIM_STORE__NEXT" AS n WHERE n."STORE_SK" = o."STORE_SK");

-- measure, if $deliveries
SELECT count(*) AS written_rows, count(CASE WHEN _known THEN 1 END) AS rewritten FROM "DIM_STORE__DELTA";

-- work, if $deliveries and $rewritten: The event times that each old row lost, or for which a copied value changed
CREATE OR REPLACE TEMP TABLE "DIM_STORE__MOVED" AS
SELECT o."STORE_SK" AS _was, CAST('0001-01-01 00:00:00' AS TIMESTAMP_NTZ(6)) AS _from, CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6)) AS _to, CAST(NULL AS VARCHAR) AS _column, n._retired
FROM "DIM_STORE__OLD" AS o JOIN "DIM_STORE__DELTA" AS n ON n."STORE_SK" = o."STORE_SK"
WHERE n._retired OR n."STORE" IS DISTINCT FROM o."STORE";

-- compare, if $deliveries and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'store = ' || coalesce(CAST("STORE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "STORE" FROM (
  SELECT "STORE" FROM "DIM_STORE__DELTA"
) AS c) AS changed
ORDER BY "STORE"
LIMIT 5;

-- write, if $deliveries: Replace the differences around the new snapshots
DELETE FROM "DW"."STARLOOM_GOLD"."DIM_STORE__LOG" AS t
USING (SELECT _snapshot_at FROM "DIM_STORE__TIMES" WHERE _changed) AS s
WHERE t._snapshot_at = s._snapshot_at;

-- write, if $deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DIM_STORE__LOG"
  ("STORE", "REGION", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery)
SELECT "STORE", "REGION", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery FROM "DIM_STORE__DIFFERENCES";

-- write, if $deliveries
DELETE FROM "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS" AS t
USING "DIM_STORE__REPLACED" AS s
WHERE t._snapshot_at = s._snapshot_at AND t._part = s._part;

-- write, if $deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DIM_STORE__SNAPSHOTS"
  (_snapshot_at, _part, _path, _delivery)
SELECT _snapshot_at, _part, _path, _delivery
FROM "DIM_STORE__PARTS";

-- write, if $deliveries and $written_rows and $rewritten: Tell the lookups what to look at again
INSERT INTO "DW"."STARLOOM_GOLD"."DIM_STORE__CHANGES"
  (_change, _was, _from, _to, _column, _retired)
SELECT $next_change, _was, _from, _to, _column, _retired FROM "DIM_STORE__MOVED";

-- write, if $deliveries and $written_rows and $rewritten
DELETE FROM "DW"."GOLD"."DIM_STORE" AS t
USING "DIM_STORE__DELTA" AS s
WHERE t."STORE_SK" = s."STORE_SK";

-- write, if $deliveries and $written_rows and $rewritten
INSERT INTO "DW"."GOLD"."DIM_STORE"
  ("STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", _retired, _loaded_at, _updated_at)
SELECT "STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", _retired, _loaded_at, _updated_at
FROM "DIM_STORE__DELTA";

-- write, if $deliveries and $written_rows and not $rewritten
INSERT INTO "DW"."GOLD"."DIM_STORE"
  ("STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", _retired, _loaded_at, _updated_at)
SELECT "STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", _retired, _loaded_at, _updated_at
FROM "DIM_STORE__DELTA";

-- write, if $deliveries and $written_rows
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_store' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries: Record the deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DELIVERIES"
  ("TABLE_NAME", "DELIVERY", "PATH", "FINGERPRINT", "PATH_VALUES", "STAMP", "SKIPPED", "RUN",
    "LOADED_AT", "LOGIC", "CONTENT_SIZE", "REPLACED_BY", "FIRST_PATH", "DISPLACED")
SELECT 'dim_store', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=62fdf905 :snapshot_at=32cd50af :table=5d91422f :types=7dcc6ca1 region=ac4a78e1 store=ce98814a', content_size, NULL, NULL, NULL FROM (SELECT * FROM "DIM_STORE__FILES" AS f WHERE _fate IN ('new')) AS f;

-- ==== kept_lines.read ====

-- read, on the embedded DuckDB
CREATE OR REPLACE TEMP TABLE "kept_lines__typed" AS
SELECT
  "order_id#typed" AS "order_id",
  "line#typed" AS "line",
  "cents#typed" AS "cents",
  _blank,
  CASE WHEN _problem IS NOT NULL THEN CAST(json_object('order_id', "order_id", 'line', "line", 'cents', "cents") AS VARCHAR) END AS _raw,
  _delivery, _problem
FROM (
  SELECT *,
    CASE
      WHEN starloom_is_lost("order_id", "order_id#typed")
        THEN 'column order_id: "' || CAST("order_id" AS VARCHAR) || '" does not fit int' || CASE
          WHEN regexp_full_match(CAST("order_id" AS VARCHAR), '.*(\$|€|£|¥|₹).*')
            THEN '; to drop the currency sign, declare the column as string, and give the table''s column this type and `sql: "translate(order_id, ' || CASE WHEN regexp_full_match(CAST("order_id" AS VARCHAR), '.*,\d\d?\D*') THEN ''',$€£¥₹ .'', ''.''' ELSE '''$€£¥₹ ,'', ''''' END || ')"`'
          WHEN regexp_full_match(CAST("order_id" AS VARCHAR), '\s*-?\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)\s*')
            THEN '; a spreadsheet has rounded it, so export it again with all its digits'
          WHEN TRUE
            THEN '; if it is valid, widen the type, or set `decimal_separator`, `thousands_separator` or `null_values` on the source'
        END
      WHEN starloom_is_lost("line", "line#typed")
        THEN 'column line: "' || CAST("line" AS VARCHAR) || '" does not fit int' || CASE
          WHEN regexp_full_match(CAST("line" AS VARCHAR), '.*(\$|€|£|¥|₹).*')
            THEN '; to drop the currency sign, declare the column as string, and give the table''s column this type and `sql: "translate(line, ' || CASE WHEN regexp_full_match(CAST("line" AS VARCHAR), '.*,\d\d?\D*') THEN ''',$€£¥₹ .'', ''.''' ELSE '''$€£¥₹ ,'', ''''' END || ')"`'
          WHEN regexp_full_match(CAST("line" AS VARCHAR), '\s*-?\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)\s*')
            THEN '; a spreadsheet has rounded it, so export it again with all its digits'
          WHEN TRUE
            THEN '; if it is valid, widen the type, or set `decimal_separator`, `thousands_separator` or `null_values` on the source'
        END
      WHEN starloom_is_lost("cents", "cents#typed")
        THEN 'column cents: "' || CAST("cents" AS VARCHAR) || '" does not fit int' || CASE
          WHEN regexp_full_match(CAST("cents" AS VARCHAR), '.*(\$|€|£|¥|₹).*')
            THEN '; to drop the currency sign, declare the column as string, and give the table''s column this type and `sql: "translate(cents, ' || CASE WHEN regexp_full_match(CAST("cents" AS VARCHAR), '.*,\d\d?\D*') THEN ''',$€£¥₹ .'', ''.''' ELSE '''$€£¥₹ ,'', ''''' END || ')"`'
          WHEN regexp_full_match(CAST("cents" AS VARCHAR), '\s*-?\d[.,]\d{1,5}E\+(1[1-9]|[2-9]\d)\s*')
            THEN '; a spreadsheet has rounded it, so export it again with all its digits'
          WHEN TRUE
            THEN '; if it is valid, widen the type, or set `decimal_separator`, `thousands_separator` or `null_values` on the source'
        END
    END AS _problem
  FROM (
    SELECT *,
      TRY_CAST(starloom_digits("order_id", 0, may_be_rounded := TRUE) AS INTEGER) AS "order_id#typed",
      TRY_CAST(starloom_digits("line", 0, may_be_rounded := TRUE) AS INTEGER) AS "line#typed",
      TRY_CAST(starloom_digits("cents", 0, may_be_rounded := TRUE) AS INTEGER) AS "cents#typed"
    FROM (
      SELECT
        $from_order_id AS "order_id",
        $from_line AS "line",
        $from_cents AS "cents",
        CAST($delivery AS BIGINT) AS _delivery,
        $is_blank AS _blank
      FROM read_csv($paths, columns = $header, delim = $delimiter, header = TRUE,
        auto_detect = FALSE, strict_mode = TRUE, quote = '"', escape = '"', comment = '',
        compression = $compression, max_line_size = $longest_line, hive_partitioning = FALSE) AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- index, on the embedded DuckDB, if $deliveries
SELECT _delivery, min(rowid) FROM "kept_lines__typed" GROUP BY _delivery;

-- upload, on the embedded DuckDB, if $deliveries
COPY (
  SELECT "order_id", "line", "cents", _raw, _problem, _delivery, CAST(_record AS BIGINT) AS _record FROM (SELECT *, rowid AS _record FROM "kept_lines__typed" WHERE NOT _blank)
) TO $outbox (FORMAT parquet, FILE_SIZE_BYTES '200MB');

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__TYPED" (
  "ORDER_ID" INTEGER,
  "LINE" INTEGER,
  "CENTS" INTEGER,
  _raw VARCHAR,
  _problem VARCHAR,
  _delivery BIGINT,
  _record BIGINT
);

-- work, if $deliveries
COPY INTO "KEPT_LINES__TYPED" FROM $uploaded
FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE USE_VECTORIZED_SCANNER = TRUE NULL_IF = ())
MATCH_BY_COLUMN_NAME = CASE_INSENSITIVE ON_ERROR = ABORT_STATEMENT FORCE = TRUE;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__FILES" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__ROWS" AS
SELECT "ORDER_ID", "LINE", "CENTS", _raw, _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "ORDER_ID" IS NULL THEN 'column order_id is empty, but it identifies the row'
    WHEN "LINE" IS NULL THEN 'column line is empty, but it identifies the row'
  END AS _problem
FROM (
  SELECT coalesce(_raw, TO_JSON(OBJECT_CONSTRUCT_KEEP_NULL('order_id', "ORDER_ID", 'line', "LINE", 'cents', "CENTS"))) AS _raw, "ORDER_ID",
    "LINE", "CENTS", _delivery, _record, _problem
  FROM (
    SELECT * FROM "KEPT_LINES__TYPED"
  ) AS derived
) AS named;

-- measure, if $deliveries
SELECT
  CAST(min("ORDER_ID") AS VARCHAR) AS low_1,
  CAST(max("ORDER_ID") AS VARCHAR) AS high_1,
  CAST(min("LINE") AS VARCHAR) AS low_2,
  CAST(max("LINE") AS VARCHAR) AS high_2,
  count(*) - count(DISTINCT hash("ORDER_ID", "LINE")) AS repeats,
  count(*) AS "ROWS",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "KEPT_LINES__ROWS";

-- work, if $deliveries
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__GOOD" AS
SELECT * FROM "KEPT_LINES__ROWS" WHERE _problem IS NULL;

-- locate, if $deliveries and $bad_rows
SELECT _delivery, _record FROM "KEPT_LINES__ROWS" WHERE _problem IS NOT NULL ORDER BY _delivery, _record;

-- work, if $deliveries and $bad_rows
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__SET_ASIDE" AS
SELECT r._delivery, l._path, r._record + l._start AS _record, r._problem, r._raw
FROM "KEPT_LINES__ROWS" AS r
JOIN (VALUES ($lines)) AS l (_delivery, _path, _from, _to, _start)
  ON l._delivery = r._delivery AND r._record BETWEEN l._from AND l._to
WHERE r._problem IS NOT NULL;

-- warn, if $deliveries and $bad_rows
SELECT NULL, NULL, 'bad rows set aside in the table quarantine: ' || count(*), 1 FROM "KEPT_LINES__SET_ASIDE" HAVING count(*) > 0;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "ORDER_ID", "LINE", min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "ORDER_ID", "LINE", _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "KEPT_LINES__GOOD") AS ranked
  WHERE hash("ORDER_ID", "LINE") IN (SELECT hash("ORDER_ID", "LINE") FROM "KEPT_LINES__GOOD" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "ORDER_ID", "LINE", "CENTS", _deleted, _rank
)
SELECT _first, _record, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "ORDER_ID", "LINE", _first, _record
LIMIT 10;

-- probe, if $deliveries: Rows need ranking only if a grain may have more than one
SELECT $withdraws AS rebuilds, $withdraws
  OR $repeats > 0
  OR EXISTS (
  SELECT 1 FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f WHERE f."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
    AND f."LINE" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
) AS contested;

-- work, if $deliveries and $contested and not $rebuilds: What is stored for the batch's grains
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__RIVALS" AS
SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM (
  SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _loaded_at, FALSE AS _deleted FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f
) AS f
WHERE f."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND f."LINE" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
  AND EXISTS (SELECT 1 FROM "KEPT_LINES__GOOD" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__CONTESTS" AS
SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__RIVALS"
UNION ALL
SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__GOOD" WHERE $repeats > 0 GROUP BY "ORDER_ID", "LINE" HAVING count(*) > 1;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__OFFERED" AS
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _record, _deleted FROM "KEPT_LINES__GOOD" AS f
WHERE EXISTS (SELECT 1 FROM "KEPT_LINES__CONTESTS" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__CHALLENGERS" AS
SELECT *, FALSE AS _returns FROM "KEPT_LINES__OFFERED";

-- work, if $deliveries and $contested and $rebuilds: The grains that the batch brings, and those that lose a row
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__TOUCHED" AS
SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__GOOD"
UNION ALL
SELECT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f
  UNION ALL
  SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__OUTRANKED"
) AS f
WHERE f._delivery IN ($withdrawn, $earlier);

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__RIVALS" AS
SELECT f.*, f._delivery IN ($withdrawn, $earlier) AS _leaves, f._delivery IN ($withdrawn, $earlier) AS _falls, FALSE AS _is_doubled
FROM (
  SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _loaded_at, FALSE AS _deleted FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "KEPT_LINES__TOUCHED" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__OFFERED" AS
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _record, _deleted FROM "KEPT_LINES__GOOD";

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__CHALLENGERS" AS
SELECT f.* FROM (
  SELECT *, FALSE AS _returns FROM "KEPT_LINES__OFFERED"
  UNION ALL
  SELECT "ORDER_ID", "LINE", "CENTS", _delivery, NULL, _state = 'deleted', TRUE FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__OUTRANKED" AS f
  WHERE _state = 'present'
    AND NOT (f._delivery IN ($withdrawn, $earlier))
    AND EXISTS (SELECT 1 FROM "KEPT_LINES__TOUCHED" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE")
) AS f;

-- work, if $deliveries and $contested: The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__SETTLED" AS
WITH best AS (
  SELECT * FROM "KEPT_LINES__CHALLENGERS"
  QUALIFY $repeats = 0 AND NOT $rebuilds OR row_number() OVER (PARTITION BY "ORDER_ID", "LINE" ORDER BY _delivery DESC) = 1
), paired AS (
  SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
    (n._deleted IS DISTINCT FROM o._deleted
      OR NOT n._deleted AND n."CENTS" IS DISTINCT FROM o."CENTS"
      OR o._is_doubled) AS _is_news, o._leaves, o._delivery AS _was
  FROM best AS n
  LEFT JOIN "KEPT_LINES__RIVALS" AS o ON o."ORDER_ID" = n."ORDER_ID" AND o."LINE" = n."LINE"
  WHERE o._delivery IS NULL OR o._falls OR n._delivery > o._delivery
)
SELECT * FROM paired WHERE _is_news OR _leaves;

-- work, if $deliveries and $contested and $rebuilds: The stored rows that nothing replaces
CREATE OR REPLACE TEMP TABLE "KEPT_LINES__LAPSED" AS
SELECT "ORDER_ID", "LINE", _deleted FROM "KEPT_LINES__RIVALS" AS f
WHERE _falls AND NOT EXISTS (SELECT 1 FROM "KEPT_LINES__CHALLENGERS" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- probe, if $deliveries and $contested and not $rebuilds
SELECT
  count(CASE WHEN _known OR NOT TRUE THEN 1 END) AS replacements, 0 AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + 0 AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "KEPT_LINES__SETTLED";

-- probe, if $deliveries and $contested and $rebuilds
SELECT
  count(CASE WHEN _known OR NOT (_is_news AND _delivery >= $first_delivery) THEN 1 END) AS replacements, (SELECT count(*) FROM "KEPT_LINES__LAPSED") AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + (SELECT count(*) FROM "KEPT_LINES__LAPSED") AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "KEPT_LINES__SETTLED";

-- probe, if $deliveries and $contested and $rebuilds: The winners need not come from the batch
SELECT CAST(min("ORDER_ID") AS VARCHAR) AS low_1, CAST(max("ORDER_ID") AS VARCHAR) AS high_1,
  CAST(min("LINE") AS VARCHAR) AS low_2, CAST(max("LINE") AS VARCHAR) AS high_2 FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w;

-- measure, if $deliveries and $contested and $rebuilds and $lapses
SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f), 1) AS deleted_pct FROM (SELECT * FROM "KEPT_LINES__LAPSED" WHERE NOT _deleted) AS d;

-- gate, if $deliveries and $contested and $rebuilds and $rewrites
SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || ' rows that it had, such as ' || _first || '; set `vanished_rows` on source lines: `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table', count(*) OVER ()
FROM (
  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
    || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL') END) AS _first
  FROM (
    SELECT o."ORDER_ID", o."LINE", f._path, n."ORDER_ID" IS NULL AS _vanished
    FROM (SELECT * FROM (
      SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f
      UNION ALL
      SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__OUTRANKED"
    ) AS o WHERE _delivery IN ($earlier)) AS o
    JOIN (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('rewritten')) AS f ON f._delivery = o._delivery
    LEFT JOIN (SELECT DISTINCT "ORDER_ID", "LINE" FROM "KEPT_LINES__ROWS" AS n) AS n ON n."ORDER_ID" = o."ORDER_ID" AND n."LINE" = o."LINE"
  ) AS earlier
  GROUP BY _path
) AS counted
WHERE _lost > 0
ORDER BY _path
LIMIT 5;

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__INCOMING" AS
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _record, _loaded_at FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__INCOMING" AS
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _record, $now AS _loaded_at FROM "KEPT_LINES__GOOD" AS n
WHERE NOT EXISTS (SELECT 1 FROM "KEPT_LINES__CONTESTS" AS c WHERE c."ORDER_ID" = n."ORDER_ID" AND c."LINE" = n."LINE")
UNION ALL
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _record, _loaded_at FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and not $contested
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__INCOMING" AS
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _record, $now AS _loaded_at FROM "KEPT_LINES__GOOD" AS n;

-- compare, if $deliveries and not $contested and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__INCOMING"
) AS c) AS changed
ORDER BY "ORDER_ID", "LINE"
LIMIT 5;

-- compare, if $deliveries and $contested and not $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__INCOMING"
  UNION ALL
  SELECT "ORDER_ID", "LINE" FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w
) AS c) AS changed
ORDER BY "ORDER_ID", "LINE"
LIMIT 5;

-- compare, if $deliveries and $contested and $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w
  UNION ALL
  SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__LAPSED" WHERE NOT _deleted
) AS c) AS changed
ORDER BY "ORDER_ID", "LINE"
LIMIT 5;

-- ==== kept_lines.load ==== kept_lines.read

-- work, if $deliveries: Find each row's members
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__LINKED" AS
SELECT f.*,
  $now AS _updated_at
FROM "KEPT_LINES__INCOMING" AS f;

-- work, if $deliveries and $contested: The rows that lose, but still stand
CREATE OR REPLACE TEMP VIEW "KEPT_LINES__LOSERS" AS
SELECT "ORDER_ID", "LINE", "CENTS", CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
  _delivery FROM (
  SELECT * FROM "KEPT_LINES__OFFERED" AS f
  WHERE NOT EXISTS (SELECT 1 FROM "KEPT_LINES__SETTLED" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE" AND n._delivery = f._delivery)
  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY "ORDER_ID", "LINE", _delivery ORDER BY _record) = 1
) AS beaten
UNION ALL
SELECT "ORDER_ID", "LINE", "CENTS", CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
  _delivery FROM "KEPT_LINES__RIVALS" AS f WHERE NOT _leaves AND EXISTS (SELECT 1 FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- write, if $deliveries and $contested and $withdraws
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__OUTRANKED" WHERE _delivery IN ($withdrawn, $earlier);

-- write, if $deliveries and $contested and $rebuilds
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__OUTRANKED" AS t
USING (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _returns) AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE" AND t._delivery = s._delivery;

-- write, if $deliveries and $contested: Keep them, for the day that a winner is withdrawn
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_LINES__OUTRANKED"
  ("ORDER_ID", "LINE", "CENTS", _state, _delivery)
SELECT "ORDER_ID", "LINE", "CENTS", _state, _delivery
FROM "KEPT_LINES__LOSERS";

-- write, if $deliveries and $contested and $relabels
MERGE INTO "DW"."STARLOOM_GOLD"."KEPT_LINES" AS t
USING (SELECT "ORDER_ID", "LINE", _delivery FROM "KEPT_LINES__SETTLED" WHERE NOT _is_news AND _delivery <> _was) AS s ON t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
WHEN MATCHED THEN UPDATE SET _delivery = s._delivery;

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS t
USING "KEPT_LINES__LAPSED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $deliveries and $replacements
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS t
USING (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
  AND t."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND t."LINE" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER);

-- write, if $deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_LINES"
  ("ORDER_ID", "LINE", "CENTS", _delivery, _loaded_at, _updated_at)
SELECT "ORDER_ID", "LINE", "CENTS", _delivery, _loaded_at, _updated_at
FROM "KEPT_LINES__LINKED" AS f;

-- write, if $deliveries and $contested and not $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED"
  ("ORDER_ID", "LINE", _change)
SELECT "ORDER_ID", "LINE", coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 FROM (
  SELECT "ORDER_ID", "LINE" FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
) AS revised;

-- write, if $deliveries and $contested and not $rebuilds and $changes
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'kept_lines' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $contested and $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED"
  ("ORDER_ID", "LINE", _change)
SELECT "ORDER_ID", "LINE", coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 FROM (
  SELECT "ORDER_ID", "LINE" FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
  UNION ALL
  SELECT "ORDER_ID", "LINE" FROM "KEPT_LINES__LAPSED"
) AS revised;

-- write, if $deliveries and $contested and $rebuilds and $changes
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'kept_lines' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $withdraws: Record the deliveries that were read again, and those that no longer stand
MERGE INTO "DW"."STARLOOM_GOLD"."DELIVERIES" AS t
USING (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=f2b86754 :path=4f018c96 :types=498e4ab cents=368487d4 line=d03f20ca order_id=f55c33e2' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS s ON table_name = 'kept_lines' AND t.delivery = s._delivery
WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by;

-- write, if $deliveries and $withdraws
DELETE FROM "DW"."STARLOOM_GOLD"."QUARANTINE" AS t
USING (SELECT _delivery AS delivery FROM (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=f2b86754 :path=4f018c96 :types=498e4ab cents=368487d4 line=d03f20ca order_id=f55c33e2' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS w) AS s
WHERE t.delivery = s.delivery AND table_name = 'kept_lines';

-- write, if $deliveries and $withdraws: What these outranked of each other is kept now
DELETE FROM "DW"."STARLOOM_GOLD"."DELIVERY_OVERLAPS" WHERE table_name = 'kept_lines' AND delivery IN ($withdrawn) AND other IN ($withdrawn);

-- write, if $deliveries and $bad_rows: Set the bad rows aside
INSERT INTO "DW"."STARLOOM_GOLD"."QUARANTINE"
  ("TABLE_NAME", "DELIVERY", "PATH", "LINE", "REASON", "CONTENT", "QUARANTINED_AT")
SELECT 'kept_lines', _delivery, _path, _record, _problem, _raw, $now FROM "KEPT_LINES__SET_ASIDE";

-- write, if $deliveries: Record the deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DELIVERIES"
  ("TABLE_NAME", "DELIVERY", "PATH", "FINGERPRINT", "PATH_VALUES", "STAMP", "SKIPPED", "RUN",
    "LOADED_AT", "LOGIC", "CONTENT_SIZE", "REPLACED_BY", "FIRST_PATH", "DISPLACED")
SELECT 'kept_lines', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=f2b86754 :path=4f018c96 :types=498e4ab cents=368487d4 line=d03f20ca order_id=f55c33e2', content_size, NULL, NULL, NULL FROM (SELECT * FROM "KEPT_LINES__FILES" AS f WHERE _fate IN ('new')) AS f;

-- measure, if $deliveries and not $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f WHERE _delivery >= $first_delivery
) AS counted;

-- measure, if $deliveries and $contested and $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "KEPT_LINES__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE")
) AS counted;

-- ==== kept_orders.read ====

-- read
CREATE OR REPLACE TEMP TABLE $objects AS
SELECT $no_values, CAST(NULL AS VARCHAR) AS _object, CAST(NULL AS BIGINT) AS _place LIMIT 0;
COPY INTO $objects
FROM (SELECT $extracted, METADATA$FILENAME, METADATA$FILE_ROW_NUMBER FROM $stage)
FILES = ($names)
FILE_FORMAT = (TYPE = PARQUET USE_LOGICAL_TYPE = TRUE USE_VECTORIZED_SCANNER = TRUE NULL_IF = ())
ON_ERROR = ABORT_STATEMENT FORCE = TRUE;
CREATE OR REPLACE TEMP TABLE $object_list AS
SELECT * FROM $listed AS listed;
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__TYPED" AS
SELECT
  "ORDER_ID#TYPED" AS "ORDER_ID",
  "CUSTOMER#TYPED" AS "CUSTOMER",
  "STORE#TYPED" AS "STORE",
  "ORDERED_AT#TYPED" AS "ORDERED_AT",
  _delivery, _record, _problem
FROM (
  SELECT *,
    CASE
      WHEN _delivery IS NULL
        THEN 'the engine read a file that is not due; rename any whose path holds * ? [ ] { } or a comma'
      WHEN $misfit_in_order_id
        THEN 'column order_id: "' || CAST("ORDER_ID" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_customer THEN 'column customer holds bytes that are not UTF-8 text'
      WHEN $misfit_in_store
        THEN 'column store: "' || CAST("STORE" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_ordered_at
        THEN 'column ordered_at: "' || CAST("ORDERED_AT" AS VARCHAR) || '" does not fit timestamp' || CASE
          WHEN REGEXP_LIKE(CAST("ORDERED_AT" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN REGEXP_LIKE(CAST("ORDERED_AT" AS VARCHAR), '\\s*-?\\d+(\\.\\d+)?([eE]\\+?\\d+)?\\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_order_id AS "ORDER_ID#TYPED",
      $value_of_customer AS "CUSTOMER#TYPED",
      $value_of_store AS "STORE#TYPED",
      $value_of_ordered_at AS "ORDERED_AT#TYPED"
    FROM (
      SELECT
        $from_order_id AS "ORDER_ID",
        $from_customer AS "CUSTOMER",
        $from_store AS "STORE",
        $from_ordered_at AS "ORDERED_AT",
        CAST(listed._delivery AS BIGINT) AS _delivery, delivered._record
      FROM (SELECT *, _place - 1 AS _record FROM $objects) AS delivered
      LEFT JOIN $object_list AS listed ON listed._object = delivered._object
    ) AS as_written
  ) AS converted
) AS checked;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__FILES" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__ROWS" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "ORDER_ID" IS NULL THEN 'column order_id is empty, but it identifies the row'
  END AS _problem
FROM (
  SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, _problem
  FROM (
    SELECT * FROM "KEPT_ORDERS__TYPED"
  ) AS derived
) AS named;

-- measure, if $deliveries
SELECT
  CAST(min("ORDER_ID") AS VARCHAR) AS low_1,
  CAST(max("ORDER_ID") AS VARCHAR) AS high_1,
  count(*) - count(DISTINCT hash("ORDER_ID")) AS repeats,
  count(*) AS "ROWS",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "KEPT_ORDERS__ROWS";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "KEPT_ORDERS__ROWS"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "ORDER_ID", min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "ORDER_ID", _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "KEPT_ORDERS__ROWS") AS ranked
  WHERE hash("ORDER_ID") IN (SELECT hash("ORDER_ID") FROM "KEPT_ORDERS__ROWS" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _deleted, _rank
)
SELECT _first, _record, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "ORDER_ID", _first, _record
LIMIT 10;

-- probe, if $deliveries: Rows need ranking only if a grain may have more than one
SELECT $withdraws AS rebuilds, $withdraws
  OR $repeats > 0
  OR EXISTS (SELECT 1 FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f WHERE f."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)) AS contested;

-- work, if $deliveries and $contested and not $rebuilds: What is stored for the batch's grains
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__RIVALS" AS
SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM (
  SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _loaded_at, FALSE AS _deleted FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f
) AS f
WHERE f."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND EXISTS (SELECT 1 FROM "KEPT_ORDERS__ROWS" AS n WHERE n."ORDER_ID" = f."ORDER_ID");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__CONTESTS" AS
SELECT "ORDER_ID" FROM "KEPT_ORDERS__RIVALS"
UNION ALL
SELECT "ORDER_ID" FROM "KEPT_ORDERS__ROWS" WHERE $repeats > 0 GROUP BY "ORDER_ID" HAVING count(*) > 1;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__OFFERED" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, _deleted FROM "KEPT_ORDERS__ROWS" AS f
WHERE EXISTS (SELECT 1 FROM "KEPT_ORDERS__CONTESTS" AS n WHERE n."ORDER_ID" = f."ORDER_ID");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__CHALLENGERS" AS
SELECT *, FALSE AS _returns FROM "KEPT_ORDERS__OFFERED";

-- work, if $deliveries and $contested and $rebuilds: The grains that the batch brings, and those that lose a row
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__TOUCHED" AS
SELECT "ORDER_ID" FROM "KEPT_ORDERS__ROWS"
UNION ALL
SELECT "ORDER_ID" FROM (
  SELECT "ORDER_ID", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f
  UNION ALL
  SELECT "ORDER_ID", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__OUTRANKED"
) AS f
WHERE f._delivery IN ($withdrawn, $earlier);

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__RIVALS" AS
SELECT f.*, f._delivery IN ($withdrawn, $earlier) AS _leaves, f._delivery IN ($withdrawn, $earlier) AS _falls, FALSE AS _is_doubled
FROM (
  SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _loaded_at, FALSE AS _deleted FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "KEPT_ORDERS__TOUCHED" AS n WHERE n."ORDER_ID" = f."ORDER_ID");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__OFFERED" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, _deleted FROM "KEPT_ORDERS__ROWS";

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__CHALLENGERS" AS
SELECT f.* FROM (
  SELECT *, FALSE AS _returns FROM "KEPT_ORDERS__OFFERED"
  UNION ALL
  SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, NULL, _state = 'deleted', TRUE FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__OUTRANKED" AS f
  WHERE _state = 'present'
    AND NOT (f._delivery IN ($withdrawn, $earlier))
    AND EXISTS (SELECT 1 FROM "KEPT_ORDERS__TOUCHED" AS n WHERE n."ORDER_ID" = f."ORDER_ID")
) AS f;

-- work, if $deliveries and $contested: The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__SETTLED" AS
WITH best AS (
  SELECT * FROM "KEPT_ORDERS__CHALLENGERS"
  QUALIFY $repeats = 0 AND NOT $rebuilds OR row_number() OVER (PARTITION BY "ORDER_ID" ORDER BY _delivery DESC) = 1
), paired AS (
  SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
    (n._deleted IS DISTINCT FROM o._deleted
      OR NOT n._deleted
      AND (n."CUSTOMER" IS DISTINCT FROM o."CUSTOMER"
      OR n."STORE" IS DISTINCT FROM o."STORE"
      OR n."ORDERED_AT" IS DISTINCT FROM o."ORDERED_AT")
      OR o._is_doubled) AS _is_news, o._leaves, o._delivery AS _was
  FROM best AS n
  LEFT JOIN "KEPT_ORDERS__RIVALS" AS o ON o."ORDER_ID" = n."ORDER_ID"
  WHERE o._delivery IS NULL OR o._falls OR n._delivery > o._delivery
)
SELECT * FROM paired WHERE _is_news OR _leaves;

-- work, if $deliveries and $contested and $rebuilds: The stored rows that nothing replaces
CREATE OR REPLACE TEMP TABLE "KEPT_ORDERS__LAPSED" AS
SELECT "ORDER_ID", _deleted FROM "KEPT_ORDERS__RIVALS" AS f
WHERE _falls AND NOT EXISTS (SELECT 1 FROM "KEPT_ORDERS__CHALLENGERS" AS n WHERE n."ORDER_ID" = f."ORDER_ID");

-- probe, if $deliveries and $contested and not $rebuilds
SELECT
  count(CASE WHEN _known OR NOT TRUE THEN 1 END) AS replacements, 0 AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + 0 AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "KEPT_ORDERS__SETTLED";

-- probe, if $deliveries and $contested and $rebuilds
SELECT
  count(CASE WHEN _known OR NOT (_is_news AND _delivery >= $first_delivery) THEN 1 END) AS replacements, (SELECT count(*) FROM "KEPT_ORDERS__LAPSED") AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + (SELECT count(*) FROM "KEPT_ORDERS__LAPSED") AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "KEPT_ORDERS__SETTLED";

-- probe, if $deliveries and $contested and $rebuilds: The winners need not come from the batch
SELECT CAST(min("ORDER_ID") AS VARCHAR) AS low_1, CAST(max("ORDER_ID") AS VARCHAR) AS high_1 FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w;

-- measure, if $deliveries and $contested and $rebuilds and $lapses
SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f), 1) AS deleted_pct FROM (SELECT * FROM "KEPT_ORDERS__LAPSED" WHERE NOT _deleted) AS d;

-- gate, if $deliveries and $contested and $rebuilds and $rewrites
SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || ' rows that it had, such as ' || _first || '; set `vanished_rows` on source orders: `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table', count(*) OVER ()
FROM (
  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL') END) AS _first
  FROM (
    SELECT o."ORDER_ID", f._path, n."ORDER_ID" IS NULL AS _vanished
    FROM (SELECT * FROM (
      SELECT "ORDER_ID", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f
      UNION ALL
      SELECT "ORDER_ID", _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__OUTRANKED"
    ) AS o WHERE _delivery IN ($earlier)) AS o
    JOIN (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('rewritten')) AS f ON f._delivery = o._delivery
    LEFT JOIN (SELECT DISTINCT "ORDER_ID" FROM "KEPT_ORDERS__ROWS" AS n) AS n ON n."ORDER_ID" = o."ORDER_ID"
  ) AS earlier
  GROUP BY _path
) AS counted
WHERE _lost > 0
ORDER BY _path
LIMIT 5;

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__INCOMING" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, _loaded_at FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__INCOMING" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, $now AS _loaded_at FROM "KEPT_ORDERS__ROWS" AS n
WHERE NOT EXISTS (SELECT 1 FROM "KEPT_ORDERS__CONTESTS" AS c WHERE c."ORDER_ID" = n."ORDER_ID")
UNION ALL
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, _loaded_at FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and not $contested
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__INCOMING" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _record, $now AS _loaded_at FROM "KEPT_ORDERS__ROWS" AS n;

-- compare, if $deliveries and not $contested and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID" FROM (
  SELECT "ORDER_ID" FROM "KEPT_ORDERS__INCOMING"
) AS c) AS changed
ORDER BY "ORDER_ID"
LIMIT 5;

-- compare, if $deliveries and $contested and not $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID" FROM (
  SELECT "ORDER_ID" FROM "KEPT_ORDERS__INCOMING"
  UNION ALL
  SELECT "ORDER_ID" FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w
) AS c) AS changed
ORDER BY "ORDER_ID"
LIMIT 5;

-- compare, if $deliveries and $contested and $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID" FROM (
  SELECT "ORDER_ID" FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w
  UNION ALL
  SELECT "ORDER_ID" FROM "KEPT_ORDERS__LAPSED" WHERE NOT _deleted
) AS c) AS changed
ORDER BY "ORDER_ID"
LIMIT 5;

-- ==== kept_orders.load ==== kept_orders.read

-- work, if $deliveries: Find each row's members
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__LINKED" AS
SELECT f.*,
  $now AS _updated_at
FROM "KEPT_ORDERS__INCOMING" AS f;

-- work, if $deliveries and $contested: The rows that lose, but still stand
CREATE OR REPLACE TEMP VIEW "KEPT_ORDERS__LOSERS" AS
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT",
  CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state, _delivery FROM (
  SELECT * FROM "KEPT_ORDERS__OFFERED" AS f
  WHERE NOT EXISTS (SELECT 1 FROM "KEPT_ORDERS__SETTLED" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n._delivery = f._delivery)
  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY "ORDER_ID", _delivery ORDER BY _record) = 1
) AS beaten
UNION ALL
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT",
  CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state, _delivery FROM "KEPT_ORDERS__RIVALS" AS f WHERE NOT _leaves AND EXISTS (SELECT 1 FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID");

-- write, if $deliveries and $contested and $withdraws
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__OUTRANKED" WHERE _delivery IN ($withdrawn, $earlier);

-- write, if $deliveries and $contested and $rebuilds
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__OUTRANKED" AS t
USING (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _returns) AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t._delivery = s._delivery;

-- write, if $deliveries and $contested: Keep them, for the day that a winner is withdrawn
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_ORDERS__OUTRANKED"
  ("ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _state, _delivery)
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _state, _delivery
FROM "KEPT_ORDERS__LOSERS";

-- write, if $deliveries and $contested and $relabels
MERGE INTO "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS t
USING (SELECT "ORDER_ID", _delivery FROM "KEPT_ORDERS__SETTLED" WHERE NOT _is_news AND _delivery <> _was) AS s ON t."ORDER_ID" = s."ORDER_ID"
WHEN MATCHED THEN UPDATE SET _delivery = s._delivery;

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS t
USING "KEPT_ORDERS__LAPSED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID";

-- write, if $deliveries and $replacements
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS t
USING (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS s
WHERE t."ORDER_ID" = s."ORDER_ID"
  AND t."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER);

-- write, if $deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_ORDERS"
  ("ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _loaded_at, _updated_at)
SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT", _delivery, _loaded_at, _updated_at
FROM "KEPT_ORDERS__LINKED" AS f;

-- write, if $deliveries and $contested and not $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_ORDERS__REVISED"
  ("ORDER_ID", _change)
SELECT "ORDER_ID", coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 FROM (
  SELECT "ORDER_ID" FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
) AS revised;

-- write, if $deliveries and $contested and not $rebuilds and $changes
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'kept_orders' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $contested and $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "DW"."STARLOOM_GOLD"."KEPT_ORDERS__REVISED"
  ("ORDER_ID", _change)
SELECT "ORDER_ID", coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 FROM (
  SELECT "ORDER_ID" FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
  UNION ALL
  SELECT "ORDER_ID" FROM "KEPT_ORDERS__LAPSED"
) AS revised;

-- write, if $deliveries and $contested and $rebuilds and $changes
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'kept_orders' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $withdraws: Record the deliveries that were read again, and those that no longer stand
MERGE INTO "DW"."STARLOOM_GOLD"."DELIVERIES" AS t
USING (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=201433a4 :format=ffe52780 :path=f4b0c5f :types=1aaaf03c customer=a3ca4c7b order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS s ON table_name = 'kept_orders' AND t.delivery = s._delivery
WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by;

-- write, if $deliveries and $withdraws
DELETE FROM "DW"."STARLOOM_GOLD"."QUARANTINE" AS t
USING (SELECT _delivery AS delivery FROM (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=201433a4 :format=ffe52780 :path=f4b0c5f :types=1aaaf03c customer=a3ca4c7b order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS w) AS s
WHERE t.delivery = s.delivery AND table_name = 'kept_orders';

-- write, if $deliveries and $withdraws: What these outranked of each other is kept now
DELETE FROM "DW"."STARLOOM_GOLD"."DELIVERY_OVERLAPS" WHERE table_name = 'kept_orders' AND delivery IN ($withdrawn) AND other IN ($withdrawn);

-- write, if $deliveries: Record the deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DELIVERIES"
  ("TABLE_NAME", "DELIVERY", "PATH", "FINGERPRINT", "PATH_VALUES", "STAMP", "SKIPPED", "RUN",
    "LOADED_AT", "LOGIC", "CONTENT_SIZE", "REPLACED_BY", "FIRST_PATH", "DISPLACED")
SELECT 'kept_orders', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=201433a4 :format=ffe52780 :path=f4b0c5f :types=1aaaf03c customer=a3ca4c7b order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a', content_size, NULL, NULL, NULL FROM (SELECT * FROM "KEPT_ORDERS__FILES" AS f WHERE _fate IN ('new')) AS f;

-- measure, if $deliveries and not $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f WHERE _delivery >= $first_delivery
) AS counted;

-- measure, if $deliveries and $contested and $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS f WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "KEPT_ORDERS__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID")
) AS counted;

-- ==== fact_sale.read ==== (kept_lines.load), (kept_orders.load), (dim_customer.read), (dim_store.read)

-- probe
SELECT *,
  seen_0 < latest_0 OR revised_0 OR seen_1 < latest_1 OR revised_1 OR new_logic AS fresh,
  new_logic AS whole,
  new_logic AND unloaded_input AS lacks_input
FROM (
  SELECT
    coalesce(CAST((SELECT max(detail) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_lines') AS BIGINT), -1) AS seen_0,
    coalesce((SELECT max(_delivery) FROM "DW"."STARLOOM_GOLD"."KEPT_LINES"), 0) AS latest_0,
    coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_lines'), 0) AS passed_revision_0,
    coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) AS revision_0,
    coalesce((SELECT max(_change) FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED"), 0)
      > coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_lines'), 0) AS revised_0,
    coalesce(CAST((SELECT max(detail) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_orders') AS BIGINT), -1) AS seen_1,
    coalesce((SELECT max(_delivery) FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS"), 0) AS latest_1,
    coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_orders'), 0) AS passed_revision_1,
    coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) AS revision_1,
    coalesce((SELECT max(_change) FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__REVISED"), 0)
      > coalesce((SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_orders'), 0) AS revised_1,
    NOT coalesce((SELECT max(detail) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'computed') = '741c52e2/eb91d634'
      AND (SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'computed')
      >= (SELECT coalesce(max(delivery), 0) FROM "DW"."STARLOOM_GOLD"."DELIVERIES" WHERE table_name = 'fact_sale'), FALSE) AS new_logic,
    (SELECT count(CASE WHEN table_name = 'fact_sale' THEN 1 END) > 0 AND count(DISTINCT CASE WHEN table_name IN ('kept_lines',
      'kept_orders') THEN table_name END) < 2
      FROM "DW"."STARLOOM_GOLD"."DELIVERIES" WHERE delivery IS NOT NULL) AS unloaded_input
) AS marks;

-- probe, if $fresh
SELECT coalesce(min(_delivery), 0) AS waited_from
FROM (
  SELECT (SELECT max(reached) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'waiting') AS _delivery
  UNION ALL
  SELECT _delivery FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS f WHERE EXISTS (SELECT 1 FROM (SELECT "ORDER_ID", "LINE" FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED" WHERE $revised_0 AND _change > $passed_revision_0) AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE")
) AS bounds;

-- probe, if $fresh: Count the rows whose partner has not come
SELECT count(*) AS waiting, coalesce(min(r0._delivery), $latest_0 + 1) AS first_waiting
FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS r0
LEFT JOIN "DW"."STARLOOM_GOLD"."KEPT_ORDERS" AS r1 ON r1."ORDER_ID" = r0."ORDER_ID"
WHERE ($new_logic OR $revised_1 OR r0._delivery >= $waited_from)
  AND r1._delivery IS NULL;

-- work, if $fresh and $whole
CREATE OR REPLACE TEMP TABLE "FACT_SALE__COVERED" AS
SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM "DW"."GOLD"."FACT_SALE"
) AS listed;

-- work, if $fresh and not $whole: The rows that a change upstream may have altered or removed
CREATE OR REPLACE TEMP TABLE "FACT_SALE__COVERED" AS
SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT r0."ORDER_ID" AS "ORDER_ID", r0."LINE" AS "LINE" FROM (
    SELECT "ORDER_ID", "LINE" FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED" WHERE $revised_0 AND _change > $passed_revision_0
  ) AS r0
  UNION ALL
  SELECT r0."ORDER_ID" AS "ORDER_ID", r0."LINE" AS "LINE" FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS r0
  WHERE EXISTS (
    SELECT 1 FROM (
      SELECT "ORDER_ID" FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__REVISED" WHERE $revised_1 AND _change > $passed_revision_1
    ) AS r1
    WHERE r1."ORDER_ID" = r0."ORDER_ID"
  )
  UNION ALL
  SELECT r0."ORDER_ID" AS "ORDER_ID", r0."LINE" AS "LINE" FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS r0
  WHERE EXISTS (
    SELECT 1 FROM (
      SELECT * FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS" WHERE CASE WHEN $whole THEN -1 ELSE $seen_1 END < $latest_1
        AND _delivery > CASE WHEN $whole THEN -1 ELSE $seen_1 END
    ) AS r1
    WHERE r1."ORDER_ID" = r0."ORDER_ID"
  )
) AS listed;

-- probe, if $fresh
SELECT count(*) > 0 AS replaces
FROM (SELECT 1 AS found FROM (
  SELECT "ORDER_ID", "LINE" FROM "DW"."GOLD"."FACT_SALE"
) AS f WHERE EXISTS (SELECT 1 FROM "FACT_SALE__COVERED" AS cov WHERE cov."ORDER_ID" = f."ORDER_ID" AND cov."LINE" = f."LINE") LIMIT 1) AS replaced;

-- read, if $fresh
CREATE OR REPLACE TEMP TABLE "FACT_SALE__TYPED" AS
SELECT
  "ORDER_ID#TYPED" AS "ORDER_ID",
  "LINE#TYPED" AS "LINE",
  "CENTS#TYPED" AS "CENTS",
  "CUSTOMER#TYPED" AS "CUSTOMER",
  "STORE#TYPED" AS "STORE",
  "ORDERED_AT#TYPED" AS "ORDERED_AT",
  _delivery, _record, _problem
FROM (
  SELECT *,
    CASE
      WHEN $misfit_in_order_id
        THEN 'column order_id: "' || CAST("ORDER_ID" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_line
        THEN 'column line: "' || CAST("LINE" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_cents
        THEN 'column cents: "' || CAST("CENTS" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_store
        THEN 'column store: "' || CAST("STORE" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_ordered_at
        THEN 'column ordered_at: "' || CAST("ORDERED_AT" AS VARCHAR) || '" does not fit timestamp' || CASE
          WHEN REGEXP_LIKE(CAST("ORDERED_AT" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN REGEXP_LIKE(CAST("ORDERED_AT" AS VARCHAR), '\\s*-?\\d+(\\.\\d+)?([eE]\\+?\\d+)?\\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_order_id AS "ORDER_ID#TYPED",
      $value_of_line AS "LINE#TYPED",
      $value_of_cents AS "CENTS#TYPED",
      $value_of_customer AS "CUSTOMER#TYPED",
      $value_of_store AS "STORE#TYPED",
      $value_of_ordered_at AS "ORDERED_AT#TYPED"
    FROM (
      SELECT
        $from_order_id AS "ORDER_ID",
        $from_line AS "LINE",
        $from_cents AS "CENTS",
        $from_customer AS "CUSTOMER",
        $from_store AS "STORE",
        $from_ordered_at AS "ORDERED_AT",
        CAST($first_delivery AS BIGINT) AS _delivery,
        (row_number() OVER (ORDER BY NULL) - 1) AS _record
      FROM (
        WITH
        lines AS (
          SELECT "ORDER_ID", "LINE", "CENTS"
          FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS r0
          WHERE r0._delivery > CASE WHEN $whole THEN -1 ELSE $seen_0 END
          UNION ALL
          SELECT "ORDER_ID", "LINE", "CENTS"
          FROM "DW"."STARLOOM_GOLD"."KEPT_LINES" AS r0
          WHERE NOT $whole
            AND NOT (r0._delivery > CASE WHEN $whole THEN -1 ELSE $seen_0 END)
            AND EXISTS (SELECT 1 FROM "FACT_SALE__COVERED" AS k WHERE k."ORDER_ID" = r0."ORDER_ID" AND k."LINE" = r0."LINE")
        ),
        orders AS (
          SELECT "ORDER_ID", "CUSTOMER", "STORE", "ORDERED_AT"
          FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS"
        )
        SELECT * FROM (
          select * from lines join orders using (order_id)
        ) AS q
      ) AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "FACT_SALE__FILES" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "FACT_SALE__ROWS" AS
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "AMOUNT#FAILED" IS NOT NULL THEN "AMOUNT#FAILED"
    WHEN "ORDER_ID" IS NULL THEN 'column order_id is empty, but it identifies the row'
    WHEN "LINE" IS NULL THEN 'column line is empty, but it identifies the row'
    WHEN NOT coalesce((coalesce((amount >= 0), TRUE)), FALSE)
      THEN 'column amount: ' || coalesce('"' || CAST("AMOUNT" AS VARCHAR) || '"', 'NULL') || ' breaks the check amount >= 0'
  END AS _problem
FROM (
  SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CENTS", "AMOUNT#FAILED",
    _delivery, _record, _problem
  FROM (
    SELECT *,
      (CAST((cents / 100) AS DECIMAL(18,2))) AS "AMOUNT",
      CASE
        WHEN (CAST((cents / 100) AS DECIMAL(18,2)) IS NULL) IS NULL
          THEN 'column amount: cents / 100 cannot be computed as decimal(18,2)' || ' where ' || 'cents = ' || coalesce(CAST("CENTS" AS VARCHAR), 'NULL')
      END AS "AMOUNT#FAILED"
    FROM (
      SELECT * FROM "FACT_SALE__TYPED"
    ) AS known
  ) AS derived
) AS named;

-- measure, if $deliveries
SELECT
  CAST(min("ORDER_ID") AS VARCHAR) AS low_1,
  CAST(max("ORDER_ID") AS VARCHAR) AS high_1,
  CAST(min("LINE") AS VARCHAR) AS low_2,
  CAST(max("LINE") AS VARCHAR) AS high_2,
  CAST(min(CAST("ORDERED_AT" AS TIMESTAMP_NTZ(6))) AS VARCHAR) AS low_time,
  CAST(max(CAST("ORDERED_AT" AS TIMESTAMP_NTZ(6))) AS VARCHAR) AS high_time,
  count(*) - count(DISTINCT hash("ORDER_ID", "LINE")) AS repeats,
  count(*) AS "ROWS",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "FACT_SALE__ROWS";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "FACT_SALE__ROWS"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "ORDER_ID", "LINE", min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "ORDER_ID", "LINE", _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "FACT_SALE__ROWS") AS ranked
  WHERE hash("ORDER_ID", "LINE") IN (SELECT hash("ORDER_ID", "LINE") FROM "FACT_SALE__ROWS" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _deleted, _rank
)
SELECT _first, _record, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "ORDER_ID", "LINE", _first, _record
LIMIT 10;

-- probe, if $deliveries: Rows need ranking only if a grain may have more than one
SELECT CAST($replaces AS BOOLEAN)
  AND EXISTS (
  SELECT 1 FROM (
    SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."GOLD"."FACT_SALE" AS f
  ) AS f
) AS rebuilds, CAST($replaces AS BOOLEAN)
  AND EXISTS (
  SELECT 1 FROM (
    SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."GOLD"."FACT_SALE" AS f
  ) AS f
)
  OR $repeats > 0
  OR EXISTS (
  SELECT 1 FROM "DW"."GOLD"."FACT_SALE" AS f WHERE f."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
    AND f."LINE" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
) AS contested;

-- work, if $deliveries and $contested and not $rebuilds: What is stored for the batch's grains
CREATE OR REPLACE TEMP TABLE "FACT_SALE__RIVALS" AS
SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM (
  SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _loaded_at, FALSE AS _deleted FROM "DW"."GOLD"."FACT_SALE" AS f
) AS f
WHERE f."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND f."LINE" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
  AND EXISTS (SELECT 1 FROM "FACT_SALE__ROWS" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP TABLE "FACT_SALE__CONTESTS" AS
SELECT "ORDER_ID", "LINE" FROM "FACT_SALE__RIVALS"
UNION ALL
SELECT "ORDER_ID", "LINE" FROM "FACT_SALE__ROWS" WHERE $repeats > 0 GROUP BY "ORDER_ID", "LINE" HAVING count(*) > 1;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "FACT_SALE__OFFERED" AS
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record, _deleted FROM "FACT_SALE__ROWS" AS f
WHERE EXISTS (SELECT 1 FROM "FACT_SALE__CONTESTS" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "FACT_SALE__CHALLENGERS" AS
SELECT *, FALSE AS _returns FROM "FACT_SALE__OFFERED";

-- work, if $deliveries and $contested and $rebuilds: The grains that the batch brings, and those that lose a row
CREATE OR REPLACE TEMP TABLE "FACT_SALE__TOUCHED" AS
SELECT "ORDER_ID", "LINE" FROM "FACT_SALE__ROWS"
UNION ALL
SELECT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE", _delivery FROM "DW"."GOLD"."FACT_SALE" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "FACT_SALE__COVERED" AS cov WHERE cov."ORDER_ID" = f."ORDER_ID" AND cov."LINE" = f."LINE");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP TABLE "FACT_SALE__RIVALS" AS
SELECT f.*, TRUE AS _leaves, TRUE AS _falls, FALSE AS _is_doubled
FROM (
  SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _loaded_at, FALSE AS _deleted FROM "DW"."GOLD"."FACT_SALE" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "FACT_SALE__TOUCHED" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "FACT_SALE__OFFERED" AS
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record, _deleted FROM "FACT_SALE__ROWS";

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "FACT_SALE__CHALLENGERS" AS
SELECT f.* FROM (
  SELECT *, FALSE AS _returns FROM "FACT_SALE__OFFERED"
) AS f;

-- work, if $deliveries and $contested: The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone
CREATE OR REPLACE TEMP TABLE "FACT_SALE__SETTLED" AS
WITH best AS (
  SELECT * FROM "FACT_SALE__CHALLENGERS"
  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY "ORDER_ID", "LINE" ORDER BY _delivery DESC) = 1
), paired AS (
  SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
    (n._deleted IS DISTINCT FROM o._deleted
      OR NOT n._deleted
      AND (n."AMOUNT" IS DISTINCT FROM o."AMOUNT"
      OR n."ORDERED_AT" IS DISTINCT FROM o."ORDERED_AT"
      OR n."CUSTOMER" IS DISTINCT FROM o."CUSTOMER"
      OR n."STORE" IS DISTINCT FROM o."STORE")
      OR o._is_doubled) AS _is_news, o._leaves, o._delivery AS _was
  FROM best AS n
  LEFT JOIN "FACT_SALE__RIVALS" AS o ON o."ORDER_ID" = n."ORDER_ID" AND o."LINE" = n."LINE"
  WHERE o._delivery IS NULL OR o._falls OR n._delivery > o._delivery
)
SELECT * FROM paired WHERE _is_news;

-- work, if $deliveries and $contested and $rebuilds: The stored rows that nothing replaces
CREATE OR REPLACE TEMP TABLE "FACT_SALE__LAPSED" AS
SELECT "ORDER_ID", "LINE", _deleted FROM "FACT_SALE__RIVALS" AS f
WHERE _falls AND NOT EXISTS (SELECT 1 FROM "FACT_SALE__CHALLENGERS" AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE");

-- probe, if $deliveries and $contested and not $rebuilds
SELECT
  count(CASE WHEN _known OR NOT TRUE THEN 1 END) AS replacements, 0 AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + 0 AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "FACT_SALE__SETTLED";

-- probe, if $deliveries and $contested and $rebuilds
SELECT
  count(CASE WHEN _known OR NOT (_is_news AND _delivery >= $first_delivery) THEN 1 END) AS replacements, (SELECT count(*) FROM "FACT_SALE__LAPSED") AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + (SELECT count(*) FROM "FACT_SALE__LAPSED") AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "FACT_SALE__SETTLED";

-- probe, if $deliveries and $contested and $rebuilds: The winners need not come from the batch
SELECT CAST(min("ORDER_ID") AS VARCHAR) AS low_1, CAST(max("ORDER_ID") AS VARCHAR) AS high_1,
  CAST(min("LINE") AS VARCHAR) AS low_2, CAST(max("LINE") AS VARCHAR) AS high_2,
  CAST(min(CAST("ORDERED_AT" AS TIMESTAMP_NTZ(6))) AS VARCHAR) AS low_time,
  CAST(max(CAST("ORDERED_AT" AS TIMESTAMP_NTZ(6))) AS VARCHAR) AS high_time FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS w;

-- measure, if $deliveries and $contested and $rebuilds and $lapses
SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM "DW"."GOLD"."FACT_SALE" AS f), 1) AS deleted_pct FROM (SELECT * FROM "FACT_SALE__LAPSED" WHERE NOT _deleted) AS d;

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "FACT_SALE__INCOMING" AS
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record, _loaded_at FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "FACT_SALE__INCOMING" AS
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record, $now AS _loaded_at FROM "FACT_SALE__ROWS" AS n
WHERE NOT EXISTS (SELECT 1 FROM "FACT_SALE__CONTESTS" AS c WHERE c."ORDER_ID" = n."ORDER_ID" AND c."LINE" = n."LINE")
UNION ALL
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record, _loaded_at FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and not $contested
CREATE OR REPLACE TEMP VIEW "FACT_SALE__INCOMING" AS
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _record, $now AS _loaded_at FROM "FACT_SALE__ROWS" AS n;

-- compare, if $deliveries and not $contested and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM "FACT_SALE__INCOMING"
) AS c) AS changed
ORDER BY "ORDER_ID", "LINE"
LIMIT 5;

-- compare, if $deliveries and $contested and not $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM "FACT_SALE__INCOMING"
  UNION ALL
  SELECT "ORDER_ID", "LINE" FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS w
) AS c) AS changed
ORDER BY "ORDER_ID", "LINE"
LIMIT 5;

-- compare, if $deliveries and $contested and $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("ORDER_ID" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("LINE" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "ORDER_ID", "LINE" FROM (
  SELECT "ORDER_ID", "LINE" FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS w
  UNION ALL
  SELECT "ORDER_ID", "LINE" FROM "FACT_SALE__LAPSED" WHERE NOT _deleted
) AS c) AS changed
ORDER BY "ORDER_ID", "LINE"
LIMIT 5;

-- ==== fact_sale.infer.store_sk ==== fact_sale.read, (dim_store.load)

-- probe
SELECT (SELECT count(*) FROM "DW"."GOLD"."DIM_STORE" WHERE _retired) AS orphans, relinks_all AS relinks_all
FROM (
  SELECT max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN detail END)
    IS DISTINCT FROM 'dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS relinks_all
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS marks;

-- work, if $relinks_all
CREATE OR REPLACE TEMP VIEW "FACT_SALE__UNLINKED" AS
SELECT "STORE" FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "STORE_SK#RESERVED"
  FROM "DW"."GOLD"."FACT_SALE" AS ruled
) AS f
WHERE f."STORE_SK#RESERVED" IS NULL AND f."STORE" IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP" AS g WHERE g._lookup = 'store_sk' AND g."ORDER_ID" = f."ORDER_ID" AND g."LINE" = f."LINE");

-- work, if not $relinks_all
CREATE OR REPLACE TEMP VIEW "FACT_SALE__UNLINKED" AS
SELECT "STORE" FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE _lookup = 'store_sk'
UNION ALL
SELECT "STORE" FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE $orphans > 0 AND "STORE_SK" IN (SELECT "STORE_SK" FROM "DW"."GOLD"."DIM_STORE" WHERE _retired);

-- work, if $deliveries
CREATE OR REPLACE TEMP VIEW "FACT_SALE__WANTED" AS
SELECT * FROM "FACT_SALE__UNLINKED"
UNION ALL
SELECT "STORE" FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "STORE_SK#RESERVED"
  FROM "FACT_SALE__INCOMING" AS ruled
) AS f WHERE f."STORE_SK#RESERVED" IS NULL AND f."STORE" IS NOT NULL;

-- work, if not $deliveries
CREATE OR REPLACE TEMP VIEW "FACT_SALE__WANTED" AS
SELECT * FROM "FACT_SALE__UNLINKED";

-- probe
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("STORE_SK") AS highest FROM "DW"."GOLD"."DIM_STORE") AS stored
LEFT JOIN "DW"."STARLOOM_GOLD"."MARKS" ON TRUE;

-- work: A placeholder for each member that has not come
CREATE OR REPLACE TEMP TABLE "FACT_SALE__PLACEHOLDERS" AS
SELECT CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY "STORE") AS "STORE_SK", "STORE",
  'Unknown' AS "REGION",
  FALSE AS "IS_DELETED",
  TRUE AS "IS_INFERRED",
  FALSE AS _retired,
  $now AS _loaded_at,
  $now AS _updated_at
FROM (SELECT DISTINCT "STORE" FROM "FACT_SALE__WANTED" WHERE "STORE" IS NOT NULL) AS k
WHERE NOT EXISTS (SELECT 1 FROM "DW"."GOLD"."DIM_STORE" AS d WHERE d."STORE_SK" > 0 AND NOT d._retired AND d."STORE" = k."STORE");

-- measure
SELECT count(*) AS inferred_2, count(*) AS inferred_rows FROM "FACT_SALE__PLACEHOLDERS";

-- write, if $inferred_2
DELETE FROM "DW"."GOLD"."DIM_STORE" AS t
USING "FACT_SALE__PLACEHOLDERS" AS s
WHERE t."STORE_SK" = s."STORE_SK";

-- write, if $inferred_2
INSERT INTO "DW"."GOLD"."DIM_STORE"
  ("STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", _retired, _loaded_at, _updated_at)
SELECT "STORE_SK", "STORE", "REGION", "IS_DELETED", "IS_INFERRED", _retired, _loaded_at, _updated_at
FROM "FACT_SALE__PLACEHOLDERS";

-- write, if $inferred_2 and $deliveries: Have dim_store look for placeholders that no row needs
INSERT INTO "DW"."STARLOOM_GOLD"."MARKS"
  ("TABLE_NAME", "MARK", "REACHED", "DETAIL")
SELECT 'dim_store', 'sweep', $run, 'fact_sale.store_sk made';

-- write, if $inferred_2
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_store' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- ==== fact_sale.repair.customer_sk ==== (fact_sale.infer.store_sk), (dim_customer.load)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN detail END)
      IS DISTINCT FROM 'dim_customer [customer ordered_at] by_time=true nearest=true reject=false copy=[city=city]' AS relink_all
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS marks;

-- work, if $behind and not $relink_all: The pending rows whose member has come
CREATE OR REPLACE TEMP TABLE "FACT_SALE__ANSWERED" AS
SELECT "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", _delivery FROM (
  SELECT f.*, coalesce(d1."CUSTOMER_SK", -1) AS "CUSTOMER_SK"
  FROM (SELECT * FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE _lookup = 'customer_sk') AS f
  LEFT JOIN (
    SELECT * FROM "DW"."GOLD"."DIM_CUSTOMER" AS d
    WHERE "CUSTOMER_SK" > 0 AND NOT _retired
      AND EXISTS (SELECT 1 FROM (SELECT DISTINCT "CUSTOMER" FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE _lookup = 'customer_sk') AS k WHERE d."CUSTOMER" = k."CUSTOMER")
      AND _link_to = CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))
  ) AS d1 ON d1."CUSTOMER" = f."CUSTOMER"
) AS retried
WHERE "CUSTOMER_SK" <> -1;

-- work, if $behind and not $relink_all: The keys that changes have touched, and whether any copied value has changed
CREATE OR REPLACE TEMP TABLE "FACT_SALE__MOVED" AS
SELECT d."CUSTOMER", m.*
FROM (
  SELECT _was, min(_from) AS _from, max(_to) AS _to,
    max(_column IS NOT NULL OR NOT _retired AND _from = CAST('0001-01-01 00:00:00' AS TIMESTAMP_NTZ(6)) AND _to = CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))) AS _changed
  FROM (
    SELECT * FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__CHANGES"
    WHERE _change > $passed AND _change <= $last_change AND (_column IS NULL OR _column = 'city')
  ) AS unpassed
  GROUP BY _was
) AS m
JOIN "DW"."GOLD"."DIM_CUSTOMER" AS d ON d."CUSTOMER_SK" = m._was;

-- probe, if $behind and not $relink_all
SELECT *, entries + moves > 0 AS suspected
FROM (
  SELECT
    min("ORDERED_AT") AS low_wait,
    max("ORDERED_AT") AS high_wait,
    count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
  FROM "FACT_SALE__ANSWERED"
) AS waiting
CROSS JOIN (
  SELECT count(*) AS moves, min(_from) AS low_move, max(_to) AS high_move, coalesce(max(_changed), FALSE) AS copies_changed
  FROM "FACT_SALE__MOVED"
) AS changed;

-- work, if $behind and not $relink_all and $suspected: Those rows, and the linked ones in the times that a change touched
CREATE OR REPLACE TEMP TABLE "FACT_SALE__FOUND" AS
SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", e."CUSTOMER" AS "CUSTOMER", f."STORE",
  f."CUSTOMER_SK", CASE WHEN $copies_changed THEN f."CITY" END AS "CITY", f."IS_LATE", f."STORE_SK",
  f._delivery, f._loaded_at, f._updated_at
FROM "DW"."GOLD"."FACT_SALE" AS f
JOIN "FACT_SALE__ANSWERED" AS e ON e."ORDER_ID" = f."ORDER_ID" AND e."LINE" = f."LINE"
WHERE f."CUSTOMER_SK" = -1
  AND f._delivery BETWEEN $low_delivery AND $high_delivery
  AND f."ORDERED_AT" BETWEEN CAST($low_wait AS TIMESTAMP_NTZ(6)) AND CAST($high_wait AS TIMESTAMP_NTZ(6))
UNION ALL
SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", m."CUSTOMER" AS "CUSTOMER", f."STORE",
  f."CUSTOMER_SK", CASE WHEN $copies_changed THEN f."CITY" END AS "CITY", f."IS_LATE", f."STORE_SK",
  f._delivery, f._loaded_at, f._updated_at
FROM "DW"."GOLD"."FACT_SALE" AS f
JOIN "FACT_SALE__MOVED" AS m ON m._was = f."CUSTOMER_SK" AND f."ORDERED_AT" BETWEEN m._from AND m._to
WHERE $moves > 0 AND f."ORDERED_AT" BETWEEN $low_move AND $high_move;

-- work, if $behind and not $relink_all and $suspected
CREATE OR REPLACE TEMP VIEW "FACT_SALE__SUSPECTS" AS
SELECT * FROM "FACT_SALE__FOUND";

-- work, if $behind and $relink_all: The lookup is new or its rules changed, so every row is a suspect
CREATE OR REPLACE TEMP VIEW "FACT_SALE__SUSPECTS" AS
SELECT * FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE NOT EXISTS (SELECT 1 FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP" AS g WHERE g._lookup = 'customer_sk' AND g."ORDER_ID" = f."ORDER_ID" AND g."LINE" = f."LINE");

-- probe, if $behind and $relink_all
SELECT EXISTS (SELECT 1 FROM "DW"."GOLD"."FACT_SALE" AS f) AS suspected, TRUE AS copies_changed;

-- work, if $behind and $suspected: Look up again the rows that wait, and those that a change concerns
CREATE OR REPLACE TEMP TABLE "FACT_SALE__RELINKED" AS
SELECT n.*, coalesce(p._queued_at, $now) AS _queued_at
FROM (
  SELECT * FROM (
    SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", f."CUSTOMER", f."STORE", f."STORE_SK",
      f._delivery, f._loaded_at,
      coalesce(d1."CUSTOMER_SK", -1) AS "CUSTOMER_SK",
      d1."CITY" AS "CITY",
      d1."CUSTOMER_SK" IS NULL AND f."CUSTOMER" IS NOT NULL AND f."ORDERED_AT" IS NOT NULL AS "IS_LATE",
      f."CUSTOMER_SK" AS "CUSTOMER_SK#BEFORE",
      f."CITY" AS "CITY#BEFORE",
      f."IS_LATE" AS "IS_LATE#BEFORE",
      $now AS _updated_at
    FROM "FACT_SALE__SUSPECTS" AS f
    LEFT JOIN (
      SELECT * FROM "DW"."GOLD"."DIM_CUSTOMER" AS d
      WHERE "CUSTOMER_SK" > 0 AND NOT _retired
        AND EXISTS (SELECT 1 FROM "FACT_SALE__SUSPECTS" AS k WHERE d."CUSTOMER" = k."CUSTOMER")
    ) AS d1 ON d1."CUSTOMER" = f."CUSTOMER" AND f."ORDERED_AT" BETWEEN d1._link_from AND d1._link_to
  ) AS looked_up
  WHERE $relink_all AND "CUSTOMER_SK" = -1 OR ("CUSTOMER_SK" IS DISTINCT FROM "CUSTOMER_SK#BEFORE"
    OR $copies_changed AND "CITY" IS DISTINCT FROM "CITY#BEFORE"
    OR "IS_LATE" IS DISTINCT FROM "IS_LATE#BEFORE")
) AS n
LEFT JOIN (SELECT * FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE $relink_all AND _lookup = 'customer_sk') AS p ON p."ORDER_ID" = n."ORDER_ID" AND p."LINE" = n."LINE";

-- measure, if $behind and $suspected
SELECT
  count(*) AS relinked, min(_delivery) AS first_relinked, max(_delivery) AS last_relinked,
  count(CASE WHEN $relink_all OR "CUSTOMER_SK#BEFORE" = -1 OR "CUSTOMER_SK" = -1 THEN 1 END) AS queued, count(CASE WHEN "CUSTOMER_SK" = -1 AND "CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL THEN 1 END) AS missing,
  count(CASE WHEN "CUSTOMER_SK#BEFORE" = -1 AND "CUSTOMER_SK" <> -1 THEN 1 END) AS reconciled_rows,
  count(CASE WHEN "CUSTOMER_SK#BEFORE" <> -1 THEN 1 END) AS rekeyed_rows
FROM "FACT_SALE__RELINKED";

-- write, if $behind and $suspected and $relinked
DELETE FROM "DW"."GOLD"."FACT_SALE" AS t
USING "FACT_SALE__RELINKED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
  AND t._delivery BETWEEN $first_relinked AND $last_relinked;

-- write, if $behind and $suspected and $relinked
INSERT INTO "DW"."GOLD"."FACT_SALE"
  ("ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY", "IS_LATE",
    "STORE_SK", _delivery, _loaded_at, _updated_at)
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY",
  "IS_LATE", "STORE_SK", _delivery, _loaded_at, _updated_at
FROM "FACT_SALE__RELINKED" AS f;

-- write, if $behind and $suspected and $relinked and $queued
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
USING (SELECT 'customer_sk' AS _lookup, "ORDER_ID", "LINE" FROM "FACT_SALE__RELINKED") AS s
WHERE t._lookup = s._lookup AND t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $behind and $suspected and $relinked and $missing
INSERT INTO "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING"
  (_lookup, "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at)
SELECT 'customer_sk', "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at FROM "FACT_SALE__RELINKED" WHERE "CUSTOMER_SK" = -1 AND "CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL;

-- write, if $behind
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'fact_sale' AS table_name, 'lookup:customer_sk' AS mark, CAST($last_change AS BIGINT) AS reached, CAST('dim_customer [customer ordered_at] by_time=true nearest=true reject=false copy=[city=city]' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- ==== fact_sale.repair.store_sk ==== (fact_sale.repair.customer_sk), (dim_store.load)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN detail END)
      IS DISTINCT FROM 'dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS relink_all
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS marks;

-- work, if $behind and not $relink_all: The pending rows whose member has come
CREATE OR REPLACE TEMP TABLE "FACT_SALE__ANSWERED" AS
SELECT "ORDER_ID", "LINE", "STORE", _delivery FROM (
  SELECT f.*, coalesce(d2."STORE_SK", -1) AS "STORE_SK"
  FROM (SELECT * FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE _lookup = 'store_sk') AS f
  LEFT JOIN (
    SELECT * FROM "DW"."GOLD"."DIM_STORE" AS d
    WHERE "STORE_SK" > 0 AND NOT _retired
      AND EXISTS (SELECT 1 FROM (SELECT DISTINCT "STORE" FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE _lookup = 'store_sk') AS k WHERE d."STORE" = k."STORE")
  ) AS d2 ON d2."STORE" = f."STORE"
) AS retried
WHERE "STORE_SK" <> -1;

-- work, if $behind and not $relink_all: The keys that changes have touched, and whether any copied value has changed
CREATE OR REPLACE TEMP TABLE "FACT_SALE__MOVED" AS
SELECT m.*
FROM (
  SELECT _was, min(_from) AS _from, max(_to) AS _to,
    max(_column IS NOT NULL OR NOT _retired AND _from = CAST('0001-01-01 00:00:00' AS TIMESTAMP_NTZ(6)) AND _to = CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))) AS _changed
  FROM (
    SELECT * FROM "DW"."STARLOOM_GOLD"."DIM_STORE__CHANGES"
    WHERE _change > $passed AND _change <= $last_change
      AND _column IS NULL
      AND _to = CAST('9999-12-31 23:59:59.999999' AS TIMESTAMP_NTZ(6))
  ) AS unpassed
  GROUP BY _was
) AS m;

-- probe, if $behind and not $relink_all
SELECT *, entries + moves > 0 AS suspected
FROM (
  SELECT
    count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
  FROM "FACT_SALE__ANSWERED"
) AS waiting
CROSS JOIN (
  SELECT count(*) AS moves, min(_from) AS low_move, max(_to) AS high_move, coalesce(max(_changed), FALSE) AS copies_changed
  FROM "FACT_SALE__MOVED"
) AS changed;

-- work, if $behind and not $relink_all and $suspected: Those rows, and the linked ones in the times that a change touched
CREATE OR REPLACE TEMP TABLE "FACT_SALE__FOUND" AS
SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", f."CUSTOMER", f."STORE", f."CUSTOMER_SK",
  f."CITY", f."IS_LATE", f."STORE_SK", f._delivery, f._loaded_at, f._updated_at
FROM "DW"."GOLD"."FACT_SALE" AS f
JOIN "FACT_SALE__ANSWERED" AS e ON e."ORDER_ID" = f."ORDER_ID" AND e."LINE" = f."LINE"
WHERE f."STORE_SK" = -1 AND f._delivery BETWEEN $low_delivery AND $high_delivery
UNION ALL
SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", f."CUSTOMER", f."STORE", f."CUSTOMER_SK",
  f."CITY", f."IS_LATE", f."STORE_SK", f._delivery, f._loaded_at, f._updated_at
FROM "DW"."GOLD"."FACT_SALE" AS f
JOIN "FACT_SALE__MOVED" AS m ON m._was = f."STORE_SK"
WHERE $moves > 0;

-- work, if $behind and not $relink_all and $suspected
CREATE OR REPLACE TEMP VIEW "FACT_SALE__SUSPECTS" AS
SELECT * FROM "FACT_SALE__FOUND";

-- work, if $behind and $relink_all: The lookup is new or its rules changed, so every row is a suspect
CREATE OR REPLACE TEMP VIEW "FACT_SALE__SUSPECTS" AS
SELECT * FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE NOT EXISTS (SELECT 1 FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP" AS g WHERE g._lookup = 'store_sk' AND g."ORDER_ID" = f."ORDER_ID" AND g."LINE" = f."LINE");

-- probe, if $behind and $relink_all
SELECT EXISTS (SELECT 1 FROM "DW"."GOLD"."FACT_SALE" AS f) AS suspected, TRUE AS copies_changed;

-- work, if $behind and $suspected: Look up again the rows that wait, and those that a change concerns
CREATE OR REPLACE TEMP TABLE "FACT_SALE__RELINKED" AS
SELECT n.*, coalesce(p._queued_at, $now) AS _queued_at
FROM (
  SELECT * FROM (
    SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", f."CUSTOMER", f."STORE",
      f."CUSTOMER_SK", f."CITY", f."IS_LATE", f._delivery, f._loaded_at,
      coalesce(f."STORE_SK#RESERVED", coalesce(d2."STORE_SK", -1)) AS "STORE_SK",
      f."STORE_SK" AS "STORE_SK#BEFORE",
      $now AS _updated_at
    FROM (
      SELECT *,
        CASE WHEN (store = 0) THEN -2 END AS "STORE_SK#RESERVED"
      FROM "FACT_SALE__SUSPECTS" AS ruled
    ) AS f
    LEFT JOIN (
      SELECT * FROM "DW"."GOLD"."DIM_STORE" AS d
      WHERE "STORE_SK" > 0 AND NOT _retired
        AND EXISTS (SELECT 1 FROM "FACT_SALE__SUSPECTS" AS k WHERE d."STORE" = k."STORE")
    ) AS d2 ON d2."STORE" = f."STORE"
  ) AS looked_up
  WHERE $relink_all AND "STORE_SK" = -1 OR "STORE_SK" IS DISTINCT FROM "STORE_SK#BEFORE"
) AS n
LEFT JOIN (SELECT * FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE $relink_all AND _lookup = 'store_sk') AS p ON p."ORDER_ID" = n."ORDER_ID" AND p."LINE" = n."LINE";

-- measure, if $behind and $suspected
SELECT
  count(*) AS relinked, min(_delivery) AS first_relinked, max(_delivery) AS last_relinked,
  count(CASE WHEN $relink_all OR "STORE_SK#BEFORE" = -1 OR "STORE_SK" = -1 THEN 1 END) AS queued, count(CASE WHEN "STORE_SK" = -1 AND "STORE" IS NOT NULL THEN 1 END) AS missing,
  count(CASE WHEN "STORE_SK#BEFORE" = -1 AND "STORE_SK" <> -1 THEN 1 END) AS reconciled_rows,
  count(CASE WHEN "STORE_SK#BEFORE" <> -1 THEN 1 END) AS rekeyed_rows
FROM "FACT_SALE__RELINKED";

-- write, if $behind and $suspected and $relinked
DELETE FROM "DW"."GOLD"."FACT_SALE" AS t
USING "FACT_SALE__RELINKED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
  AND t._delivery BETWEEN $first_relinked AND $last_relinked;

-- write, if $behind and $suspected and $relinked
INSERT INTO "DW"."GOLD"."FACT_SALE"
  ("ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY", "IS_LATE",
    "STORE_SK", _delivery, _loaded_at, _updated_at)
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY",
  "IS_LATE", "STORE_SK", _delivery, _loaded_at, _updated_at
FROM "FACT_SALE__RELINKED" AS f;

-- write, if $behind and $suspected and $relinked and $queued
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
USING (SELECT 'store_sk' AS _lookup, "ORDER_ID", "LINE" FROM "FACT_SALE__RELINKED") AS s
WHERE t._lookup = s._lookup AND t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $behind and $suspected and $relinked and $missing
INSERT INTO "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING"
  (_lookup, "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at)
SELECT 'store_sk', "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at FROM "FACT_SALE__RELINKED" WHERE "STORE_SK" = -1 AND "STORE" IS NOT NULL;

-- write, if $behind and $relink_all: Have dim_store look for placeholders that no row needs
INSERT INTO "DW"."STARLOOM_GOLD"."MARKS"
  ("TABLE_NAME", "MARK", "REACHED", "DETAIL")
SELECT 'dim_store', 'sweep', $run, 'fact_sale.store_sk released';

-- write, if $behind
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'fact_sale' AS table_name, 'lookup:store_sk' AS mark, CAST($last_change AS BIGINT) AS reached, CAST('dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- ==== fact_sale.load ==== fact_sale.read, fact_sale.infer.store_sk, fact_sale.repair.customer_sk, fact_sale.repair.store_sk

-- work, if $deliveries: Find each row's members
CREATE OR REPLACE TEMP VIEW "FACT_SALE__LINKED" AS
SELECT f.*,
  coalesce(d1."CUSTOMER_SK", -1) AS "CUSTOMER_SK",
  d1."CITY" AS "CITY",
  d1."CUSTOMER_SK" IS NULL AND f."CUSTOMER" IS NOT NULL AND f."ORDERED_AT" IS NOT NULL AS "IS_LATE",
  coalesce(f."STORE_SK#RESERVED", coalesce(d2."STORE_SK", -1)) AS "STORE_SK",
  $now AS _updated_at
FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "STORE_SK#RESERVED"
  FROM "FACT_SALE__INCOMING" AS ruled
) AS f
LEFT JOIN (
  SELECT * FROM "DW"."GOLD"."DIM_CUSTOMER" AS d
  WHERE "CUSTOMER_SK" > 0 AND NOT _retired
    AND _link_to >= CAST($low_time AS TIMESTAMP) AND _link_from <= CAST($high_time AS TIMESTAMP)
) AS d1 ON d1."CUSTOMER" = f."CUSTOMER" AND f."ORDERED_AT" BETWEEN d1._link_from AND d1._link_to
LEFT JOIN (
  SELECT * FROM "DW"."GOLD"."DIM_STORE" AS d
  WHERE "STORE_SK" > 0 AND NOT _retired
) AS d2 ON d2."STORE" = f."STORE";

-- work, if $deliveries and $contested
CREATE OR REPLACE TEMP TABLE "FACT_SALE__WAITED" AS
SELECT * FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS p WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = p."ORDER_ID" AND n."LINE" = p."LINE");

-- write, if $deliveries and $contested: A corrected row is looked up afresh
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
USING (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $deliveries and $contested
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP" AS t
USING (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "DW"."GOLD"."FACT_SALE" AS t
USING "FACT_SALE__LAPSED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
USING "FACT_SALE__LAPSED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP" AS t
USING "FACT_SALE__LAPSED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $deliveries and $replacements
DELETE FROM "DW"."GOLD"."FACT_SALE" AS t
USING (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
  AND t."ORDER_ID" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND t."LINE" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER);

-- write, if $deliveries
INSERT INTO "DW"."GOLD"."FACT_SALE"
  ("ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY", "IS_LATE",
    "STORE_SK", _delivery, _loaded_at, _updated_at)
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY",
  "IS_LATE", "STORE_SK", _delivery, _loaded_at, _updated_at
FROM "FACT_SALE__LINKED" AS f;

-- write, if $deliveries and not $rebuilds: Queue the rows whose member is missing
INSERT INTO "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING"
  (_lookup, "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at)
SELECT 'customer_sk', "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, $now
FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE _delivery >= $first_delivery AND "CUSTOMER_SK" = -1 AND "CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL
UNION ALL
SELECT 'store_sk', "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, $now
FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE _delivery >= $first_delivery AND "STORE_SK" = -1 AND "STORE" IS NOT NULL;

-- write, if $deliveries and $contested and $rebuilds
INSERT INTO "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING"
  (_lookup, "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at)
SELECT 'customer_sk', "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, $now
FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE") AND "CUSTOMER_SK" = -1 AND "CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL
UNION ALL
SELECT 'store_sk', "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, $now
FROM "DW"."GOLD"."FACT_SALE" AS f
WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE") AND "STORE_SK" = -1 AND "STORE" IS NOT NULL;

-- write, if $deliveries and $contested: A row that still waits for the same member keeps its place in time
MERGE INTO "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
USING (
  SELECT t._lookup, t."ORDER_ID", t."LINE", t."ORDERED_AT", t."CUSTOMER", t."STORE", t._delivery, s._queued_at
  FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
  JOIN "FACT_SALE__WAITED" AS s ON t._lookup = s._lookup AND t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
  WHERE (s._lookup = 'customer_sk' AND t."CUSTOMER" = s."CUSTOMER"
    OR s._lookup = 'store_sk' AND t."STORE" = s."STORE")
) AS s ON t._lookup = s._lookup AND t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
WHEN MATCHED THEN UPDATE SET _queued_at = s._queued_at;

-- write, if $deliveries and $inferred_2: The new placeholders have their rows
DELETE FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'dim_store' AND mark = 'sweep'
  AND reached = $run AND detail = 'fact_sale.store_sk made';

-- write, if $deliveries and $contested and $changes: Have dim_store look for placeholders that no row needs
INSERT INTO "DW"."STARLOOM_GOLD"."MARKS"
  ("TABLE_NAME", "MARK", "REACHED", "DETAIL")
SELECT 'dim_store', 'sweep', $run, 'fact_sale.store_sk released';

-- write, if $deliveries and $new_logic
DELETE FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND (mark LIKE 'passed:%' OR mark LIKE 'follows%');

-- write, if $deliveries
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'fact_sale' AS table_name, 'passed:kept_lines' AS mark, CAST($revision_0 AS BIGINT) AS reached, CAST($latest_0 AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'fact_sale' AS table_name, 'passed:kept_orders' AS mark, CAST($revision_1 AS BIGINT) AS reached, CAST($latest_1 AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'fact_sale' AS table_name, 'waiting' AS mark, CAST($first_waiting AS BIGINT) AS reached, CAST($waiting AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'fact_sale' AS table_name, 'computed' AS mark, CAST($first_delivery AS BIGINT) AS reached, CAST('741c52e2/eb91d634' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries: Record the deliveries
INSERT INTO "DW"."STARLOOM_GOLD"."DELIVERIES"
  ("TABLE_NAME", "DELIVERY", "PATH", "FINGERPRINT", "PATH_VALUES", "STAMP", "SKIPPED", "RUN",
    "LOADED_AT", "LOGIC", "CONTENT_SIZE", "REPLACED_BY", "FIRST_PATH", "DISPLACED")
SELECT 'fact_sale', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=b970be5f :query=f693d14d :types=8dbb2cfc ?2c0d1248 amount=787b8c19 customer=a3ca4c7b line=d03f20ca order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a', content_size, NULL, NULL, NULL FROM (SELECT * FROM "FACT_SALE__FILES" AS f WHERE _fate IN ('new')) AS f;

-- measure, if $deliveries and not $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN "CUSTOMER_SK" = -1 AND "CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL
      OR "STORE_SK" = -1 AND "STORE" IS NOT NULL THEN 1 END) AS late_rows,
    count(CASE WHEN "CUSTOMER_SK" = -1 AND NOT ("CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL)
      OR "STORE_SK" = -1 AND NOT ("STORE" IS NOT NULL) THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "DW"."GOLD"."FACT_SALE" AS f WHERE _delivery >= $first_delivery
) AS counted;

-- measure, if $deliveries and $contested and $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN "CUSTOMER_SK" = -1 AND "CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL
      OR "STORE_SK" = -1 AND "STORE" IS NOT NULL THEN 1 END) AS late_rows,
    count(CASE WHEN "CUSTOMER_SK" = -1 AND NOT ("CUSTOMER" IS NOT NULL AND "ORDERED_AT" IS NOT NULL)
      OR "STORE_SK" = -1 AND NOT ("STORE" IS NOT NULL) THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "DW"."GOLD"."FACT_SALE" AS f WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "FACT_SALE__SETTLED" WHERE _is_news) AS n WHERE n."ORDER_ID" = f."ORDER_ID" AND n."LINE" = f."LINE")
) AS counted;

-- ==== fact_sale.give_up.customer_sk ==== fact_sale.repair.customer_sk, (fact_sale.load)

-- work, if not $yielded
CREATE OR REPLACE TEMP TABLE "FACT_SALE__EXPIRED" AS
SELECT *, $now AS _given_up_at FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" WHERE _lookup = 'customer_sk' AND _queued_at <= $now - INTERVAL '604800 SECOND';

-- measure, if not $yielded
SELECT count(*) AS expired, count(*) AS given_up_rows FROM "FACT_SALE__EXPIRED";

-- probe, if $expired
SELECT
  min("ORDERED_AT") AS low_wait,
  max("ORDERED_AT") AS high_wait,
  count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
FROM "FACT_SALE__EXPIRED";

-- work, if $expired
CREATE OR REPLACE TEMP TABLE "FACT_SALE__FLAGGED" AS
SELECT f."ORDER_ID", f."LINE", f."AMOUNT", f."ORDERED_AT", f."CUSTOMER", f."STORE", f."CUSTOMER_SK",
  f."CITY", f."STORE_SK", f._delivery, f._loaded_at, FALSE AS "IS_LATE", $now AS _updated_at
FROM "DW"."GOLD"."FACT_SALE" AS f
JOIN "FACT_SALE__EXPIRED" AS e ON e."ORDER_ID" = f."ORDER_ID" AND e."LINE" = f."LINE"
WHERE f."CUSTOMER_SK" = -1
  AND f._delivery BETWEEN $low_delivery AND $high_delivery
  AND f."ORDERED_AT" BETWEEN CAST($low_wait AS TIMESTAMP_NTZ(6)) AND CAST($high_wait AS TIMESTAMP_NTZ(6));

-- write, if $expired
DELETE FROM "DW"."GOLD"."FACT_SALE" AS t
USING "FACT_SALE__FLAGGED" AS s
WHERE t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE"
  AND t._delivery BETWEEN $low_delivery AND $high_delivery;

-- write, if $expired
INSERT INTO "DW"."GOLD"."FACT_SALE"
  ("ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY", "IS_LATE",
    "STORE_SK", _delivery, _loaded_at, _updated_at)
SELECT "ORDER_ID", "LINE", "AMOUNT", "ORDERED_AT", "CUSTOMER", "STORE", "CUSTOMER_SK", "CITY",
  "IS_LATE", "STORE_SK", _delivery, _loaded_at, _updated_at
FROM "FACT_SALE__FLAGGED" AS f;

-- write, if $expired
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP" AS t
USING "FACT_SALE__EXPIRED" AS s
WHERE t._lookup = s._lookup AND t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $expired
INSERT INTO "DW"."STARLOOM_GOLD"."FACT_SALE__GIVEN_UP"
  (_lookup, "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at,
    _given_up_at)
SELECT _lookup, "ORDER_ID", "LINE", "ORDERED_AT", "CUSTOMER", "STORE", _delivery, _queued_at,
  _given_up_at
FROM "FACT_SALE__EXPIRED";

-- write, if $expired
DELETE FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" AS t
USING "FACT_SALE__EXPIRED" AS s
WHERE t._lookup = s._lookup AND t."ORDER_ID" = s."ORDER_ID" AND t."LINE" = s."LINE";

-- write, if $expired: The alert is written with the rows, so it cannot be lost
INSERT INTO "DW"."STARLOOM_GOLD"."ALERTS"
  ("RUN", "TABLE_NAME", "SEVERITY", "MESSAGE", "RAISED_AT", "UNSENT")
SELECT $run, 'fact_sale', 'warning', 'gave up on ' || $expired || ' of the rows that wait for dim_customer (customer_sk); they are in fact_sale__given_up, and `starloom reconcile --revive` retries them', $now, $has_webhook;

-- warn, if $expired
SELECT NULL, NULL, 'gave up on ' || $expired || ' of the rows that wait for dim_customer (customer_sk); they are in fact_sale__given_up, and `starloom reconcile --revive` retries them', 1;

-- ==== fact_sale.watch ==== (fact_sale.give_up.customer_sk)

-- measure
SELECT count(*) AS pending_rows, greatest(coalesce(CAST(DATEDIFF(second, min(_since), $now) AS DOUBLE), 0), 0) / 86400 AS oldest_pending_days
FROM (SELECT min(_queued_at) AS _since FROM "DW"."STARLOOM_GOLD"."FACT_SALE__PENDING" GROUP BY "ORDER_ID",
  "LINE") AS waiting;

-- measure
SELECT coalesce(CAST((SELECT max(detail) FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'fact_sale' AND mark = 'waiting') AS BIGINT), 0) AS waiting_rows;

-- judge
--   warn when late_pct > 5
--   warn when oldest_pending_days > 3

-- ==== kept_lines.tidy ==== (fact_sale.load), (kept_lines.load)

-- probe
SELECT coalesce(max(_change), 0) AS stale_until
FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED"
JOIN (
  SELECT least(
    coalesce(max(CASE WHEN table_name = 'kept_lines' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'passed:kept_lines' THEN reached END), coalesce(max(CASE WHEN table_name = 'kept_lines' AND mark = 'change' THEN reached END), 0))
  ) AS passed
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS reached ON _change <= passed;

-- write, if $stale_until
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_LINES__REVISED" WHERE _change <= $stale_until;

-- ==== kept_orders.tidy ==== (fact_sale.load), (kept_orders.load)

-- probe
SELECT coalesce(max(_change), 0) AS stale_until
FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__REVISED"
JOIN (
  SELECT least(
    coalesce(max(CASE WHEN table_name = 'kept_orders' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'passed:kept_orders' THEN reached END), coalesce(max(CASE WHEN table_name = 'kept_orders' AND mark = 'change' THEN reached END), 0))
  ) AS passed
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS reached ON _change <= passed;

-- write, if $stale_until
DELETE FROM "DW"."STARLOOM_GOLD"."KEPT_ORDERS__REVISED" WHERE _change <= $stale_until;

-- ==== dim_customer.tidy ==== (fact_sale.repair.customer_sk), (fact_sale.load), (fact_sale.watch), (dim_customer.load)

-- probe
SELECT
  count(*) AS stale,
  max(_change) AS stale_until,
  count(CASE WHEN _retired THEN 1 END) AS removable,
  greatest(coalesce(max(_was), 0), coalesce(max(removed), 0)) AS last_key
FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__CHANGES"
JOIN (
  SELECT max(CASE WHEN table_name = 'dim_customer' AND mark = 'last_key' THEN reached END) AS removed, least(
    coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN reached END), 0)
  ) AS passed
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS reached ON _change <= passed;

-- write, if $removable: A removed key is never used again
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_customer' AS table_name, 'last_key' AS mark, CAST($last_key AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $removable
DELETE FROM "DW"."GOLD"."DIM_CUSTOMER" AS t
USING (SELECT _was AS "CUSTOMER_SK", _retired FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__CHANGES" WHERE _retired AND _change <= $stale_until) AS s
WHERE t._retired = s._retired AND t."CUSTOMER_SK" = s."CUSTOMER_SK";

-- write, if $stale
DELETE FROM "DW"."STARLOOM_GOLD"."DIM_CUSTOMER__CHANGES" WHERE _change <= $stale_until;

-- ==== dim_store.sweep ==== (fact_sale.infer.store_sk), (fact_sale.repair.store_sk), (fact_sale.load), (dim_store.load)

-- probe
SELECT *, requested IS NOT NULL OR other_lookups AS sweeps
FROM (
  SELECT
    max(CASE WHEN table_name = 'dim_store' AND mark = 'sweep' THEN reached END) AS requested,
    max(CASE WHEN table_name = 'dim_store' AND mark = 'swept' THEN detail END) IS DISTINCT FROM 'fact_sale.store_sk' AS other_lookups
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS marks;

-- probe, if $sweeps
SELECT count(*) AS placeholders, min("STORE_SK") AS low_placeholder, max("STORE_SK") AS high_placeholder FROM (SELECT "STORE_SK" FROM "DW"."GOLD"."DIM_STORE" WHERE "STORE_SK" > 0 AND NOT _retired AND is_inferred) AS p;

-- work, if $sweeps and $placeholders: The placeholders at which no row points, be it in a fact or held back
CREATE OR REPLACE TEMP TABLE "DIM_STORE__UNNEEDED" AS
SELECT "STORE_SK" FROM (SELECT "STORE_SK" FROM "DW"."GOLD"."DIM_STORE" WHERE "STORE_SK" > 0 AND NOT _retired AND is_inferred) AS p
WHERE NOT EXISTS (
  SELECT 1 FROM (
    SELECT "STORE_SK" FROM "DW"."GOLD"."FACT_SALE" WHERE "STORE_SK" BETWEEN $low_placeholder AND $high_placeholder
  ) AS f WHERE f."STORE_SK" = p."STORE_SK"
);

-- probe, if $sweeps and $placeholders
SELECT count(*) AS unneeded FROM "DIM_STORE__UNNEEDED";

-- probe, if $sweeps and $placeholders and $unneeded
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("STORE_SK") AS highest FROM "DW"."GOLD"."DIM_STORE") AS stored
LEFT JOIN "DW"."STARLOOM_GOLD"."MARKS" ON TRUE;

-- write, if $sweeps and $placeholders and $unneeded: A removed key is never used again
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_store' AS table_name, 'last_key' AS mark, CAST($last_key AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $sweeps and $placeholders and $unneeded
DELETE FROM "DW"."GOLD"."DIM_STORE" AS t
USING "DIM_STORE__UNNEEDED" AS s
WHERE t."STORE_SK" = s."STORE_SK";

-- write, if $sweeps
DELETE FROM "DW"."STARLOOM_GOLD"."MARKS" WHERE table_name = 'dim_store' AND mark = 'sweep';

-- write, if $sweeps and $other_lookups
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_store' AS table_name, 'swept' AS mark, CAST(NULL AS BIGINT) AS reached, CAST('fact_sale.store_sk' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- ==== dim_store.tidy ==== (dim_store.sweep), (fact_sale.repair.store_sk), (fact_sale.load), (fact_sale.watch)

-- probe
SELECT
  count(*) AS stale,
  max(_change) AS stale_until,
  count(CASE WHEN _retired THEN 1 END) AS removable,
  greatest(coalesce(max(_was), 0), coalesce(max(removed), 0)) AS last_key
FROM "DW"."STARLOOM_GOLD"."DIM_STORE__CHANGES"
JOIN (
  SELECT max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END) AS removed, least(
    coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN reached END), 0)
  ) AS passed
  FROM "DW"."STARLOOM_GOLD"."MARKS"
) AS reached ON _change <= passed;

-- write, if $removable: A removed key is never used again
MERGE INTO "DW"."STARLOOM_GOLD"."MARKS" AS t
USING (SELECT 'dim_store' AS table_name, 'last_key' AS mark, CAST($last_key AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $removable
DELETE FROM "DW"."GOLD"."DIM_STORE" AS t
USING (SELECT _was AS "STORE_SK", _retired FROM "DW"."STARLOOM_GOLD"."DIM_STORE__CHANGES" WHERE _retired AND _change <= $stale_until) AS s
WHERE t._retired = s._retired AND t."STORE_SK" = s."STORE_SK";

-- write, if $stale
DELETE FROM "DW"."STARLOOM_GOLD"."DIM_STORE__CHANGES" WHERE _change <= $stale_until;
