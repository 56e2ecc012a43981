-- ==== dim_customer.read ====

-- read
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

-- index, if $deliveries
SELECT _delivery, min(rowid) FROM "dim_customer__typed" GROUP BY _delivery;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_customer__files" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "dim_customer__rows" AS
SELECT "customer", "city", _effective_at, _delivery, _record,
  coalesce(TRY((op = 'D')), FALSE) AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN TRY((op = 'D') IS NULL) IS NULL
      THEN 'deleted_when: op = ''D'' cannot be computed' || ' where ' || 'op = ' || coalesce(CAST("op" AS VARCHAR), 'NULL')
    WHEN "customer" IS NULL THEN 'column customer is empty, but it identifies the row'
    WHEN _effective_at IS NULL THEN 'column changed_at is empty, but it is the effective_at'
    WHEN _effective_at >= TIMESTAMP '9999-12-31 00:00:00'
      THEN 'column changed_at is at or after 9999-12-31, where open versions end'
    WHEN coalesce(TRY((op = 'D')), FALSE) THEN NULL
  END AS _problem
FROM (
  SELECT "customer", "city", "changed_at", "op", CAST("changed_at" AS TIMESTAMP) AS _effective_at,
    _delivery, _record, _problem
  FROM (
    SELECT *, rowid AS _record FROM "dim_customer__typed" WHERE NOT _blank
  ) AS derived
) AS named;

-- probe, if $deliveries: Rows that come in rising order have no repeats, which is far quicker to see than to count
SELECT count(*) AS unsorted
FROM (
  SELECT 1 FROM "dim_customer__rows"
  QUALIFY ("customer", _effective_at) <= lag(("customer", _effective_at)) OVER () OR NOT ("customer" IS NOT NULL AND _effective_at IS NOT NULL)
  LIMIT 1
) AS fallen;

-- measure, if $deliveries and $unsorted
SELECT
  count(*) - count(DISTINCT hash("customer", _effective_at)) AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "dim_customer__rows";

-- measure, if $deliveries and not $unsorted
SELECT
  0 AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "dim_customer__rows";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "dim_customer__rows"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "customer", _effective_at, min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "customer", _effective_at, _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "dim_customer__rows") AS ranked
  WHERE hash("customer", _effective_at) IN (SELECT hash("customer", _effective_at) FROM "dim_customer__rows" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "customer", _effective_at, CASE WHEN NOT _deleted THEN "city" END, _deleted, _rank
)
SELECT _first, _record, 'customer = ' || coalesce(CAST("customer" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "customer", _effective_at, _first, _record
LIMIT 10;

-- ==== dim_customer.load ==== dim_customer.read

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_customer__news" AS
SELECT "customer", CASE WHEN NOT _deleted THEN "city" END AS "city", _effective_at, _deleted, _delivery
FROM "dim_customer__rows" AS n;

-- gate, if $deliveries and $rewrites
SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || ' rows that it had, such as ' || _first || '; set `vanished_rows` on source customers: `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table', count(*) OVER ()
FROM (
  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN 'customer = ' || coalesce(CAST("customer" AS VARCHAR), 'NULL') END) AS _first
  FROM (
    SELECT o."customer", f._path, n."customer" IS NULL AS _vanished
    FROM (SELECT * FROM "warehouse"."starloom_main"."dim_customer__log" AS o WHERE _delivery IN ($earlier)) AS o
    JOIN (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('rewritten')) AS f ON f._delivery = o._delivery
    LEFT JOIN (SELECT DISTINCT "customer", _effective_at FROM "dim_customer__rows" AS n) AS n ON n."customer" = o."customer" AND n._effective_at = o._effective_at
  ) AS earlier
  GROUP BY _path
) AS counted
WHERE _lost > 0
ORDER BY _path
LIMIT 5;

-- work, if $deliveries
CREATE OR REPLACE TEMP VIEW "dim_customer__touched" AS
SELECT "customer" FROM "dim_customer__news"
UNION
SELECT "customer" FROM "warehouse"."starloom_main"."dim_customer__log" WHERE $withdraws AND _delivery IN ($withdrawn, $earlier);

-- probe, if $deliveries
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("customer_sk") AS highest FROM "warehouse"."main"."dim_customer") AS stored
LEFT JOIN "warehouse"."starloom_main"."marks" ON TRUE;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_customer__old" AS
SELECT * FROM "warehouse"."main"."dim_customer" AS d
WHERE "customer_sk" > 0 AND NOT _retired
  AND EXISTS (SELECT 1 FROM "dim_customer__touched" AS k WHERE k."customer" = d."customer");

-- probe, if $deliveries: A first load often has one row for each member, and so no history to sort
SELECT $last_key = 0 AND count(*) = count(DISTINCT hash("customer")) AS singles
FROM (
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "warehouse"."starloom_main"."dim_customer__log" AS l
  WHERE EXISTS (SELECT 1 FROM "dim_customer__touched" AS k WHERE k."customer" = l."customer")
    AND NOT ($withdraws AND _delivery IN ($withdrawn, $earlier))
  UNION ALL
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "dim_customer__news"
) AS observed
WHERE $last_key = 0;

-- work, if $deliveries and not $singles: A version opens where a member appears or a tracked value changes
CREATE OR REPLACE TEMP TABLE "dim_customer__sorted" AS
WITH observed AS (
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "warehouse"."starloom_main"."dim_customer__log" AS l
  WHERE EXISTS (SELECT 1 FROM "dim_customer__touched" AS k WHERE k."customer" = l."customer")
    AND NOT ($withdraws AND _delivery IN ($withdrawn, $earlier))
  UNION ALL
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "dim_customer__news"
), winners AS (
  SELECT "customer", "city", _effective_at, _deleted
  FROM observed
  QUALIFY ($last_key = 0 AND $first_delivery = 1 AND $repeats = 0
    OR row_number() OVER (PARTITION BY "customer", _effective_at ORDER BY _delivery DESC) = 1)
), marked AS (
  SELECT "customer",
    "city",
    _effective_at, _deleted,
    _deleted IS DISTINCT FROM lag(_deleted) OVER w OR NOT _deleted AND "city" IS DISTINCT FROM lag("city") OVER w AS _opens
  FROM winners
  WINDOW w AS (PARTITION BY "customer" ORDER BY _effective_at)
), spans AS (
  SELECT *, lead(_effective_at) OVER w AS _end,
    CASE WHEN CASE WHEN lag(_deleted) OVER w THEN lag(_effective_at, 2) OVER w ELSE lag(_effective_at) OVER w END IS NULL
      THEN TIMESTAMP '0001-01-01 00:00:00' ELSE _effective_at END AS _link_from,
    coalesce(CASE WHEN lead(_deleted) OVER w THEN lead(_effective_at, 2) OVER w ELSE lead(_effective_at) OVER w END
      - INTERVAL '1 MICROSECOND', TIMESTAMP '9999-12-31 23:59:59.999999') AS _link_to
  FROM marked
  WHERE _opens
  WINDOW w AS (PARTITION BY "customer" ORDER BY _effective_at)
)
SELECT "customer", "city",
  _effective_at AS valid_from, coalesce(_end, TIMESTAMP '9999-12-31 00:00:00') AS valid_to, _end IS NULL AS is_current, _link_from, _link_to
FROM spans
WHERE NOT _deleted;

-- work, if $deliveries and not $singles
CREATE OR REPLACE TEMP VIEW "dim_customer__versions" AS
SELECT * FROM "dim_customer__sorted";

-- work, if $deliveries and $singles
CREATE OR REPLACE TEMP VIEW "dim_customer__versions" AS
SELECT "customer", "city",
  _effective_at AS valid_from, TIMESTAMP '9999-12-31 00:00:00' AS valid_to, TRUE AS is_current, TIMESTAMP '0001-01-01 00:00:00' AS _link_from, TIMESTAMP '9999-12-31 23:59:59.999999' AS _link_to
FROM (
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "warehouse"."starloom_main"."dim_customer__log" AS l
  WHERE EXISTS (SELECT 1 FROM "dim_customer__touched" AS k WHERE k."customer" = l."customer")
    AND NOT ($withdraws AND _delivery IN ($withdrawn, $earlier))
  UNION ALL
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "dim_customer__news"
) AS observed
WHERE NOT _deleted;

-- work, if $deliveries: A version takes the key of the earliest old one that starts inside it
CREATE OR REPLACE TEMP TABLE "dim_customer__next" AS
WITH starts AS (
  SELECT o."customer", o.valid_from AS _at, CAST(NULL AS TIMESTAMP) AS _end, o."customer_sk"
  FROM "dim_customer__old" AS o
  UNION ALL
  SELECT "customer", valid_from, valid_to, NULL FROM "dim_customer__versions" AS v
  WHERE EXISTS (SELECT 1 FROM "dim_customer__old" AS o WHERE o."customer" = v."customer")
), placed AS (
  SELECT "customer", "customer_sk", _at,
    max(CASE WHEN _end IS NOT NULL THEN _at END) OVER w AS _start, max(_end) OVER w AS _until
  FROM starts
  WINDOW w AS (PARTITION BY "customer" ORDER BY _at, _end NULLS LAST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)
), heirs AS (
  SELECT "customer", _start, min_by("customer_sk", _at) AS "customer_sk"
  FROM placed
  WHERE "customer_sk" IS NOT NULL AND _at < _until
  GROUP BY "customer", _start
)
SELECT v.*,
  coalesce(h."customer_sk", CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY h."customer_sk" NULLS FIRST, v."customer",
    v.valid_from)) AS "customer_sk"
FROM "dim_customer__versions" AS v
LEFT JOIN heirs AS h ON h."customer" = v."customer" AND h._start = v.valid_from;

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_customer__sorted";

-- work, if $deliveries: The rows that differ. One that has gone is retired, not removed, as facts may still point at it
CREATE OR REPLACE TEMP TABLE "dim_customer__delta" AS
SELECT n."customer_sk", n."customer", n."city", n."valid_from", n."valid_to", n."is_current",
  n._link_from, n._link_to,
  FALSE AS _retired, coalesce(o._loaded_at, $now) AS _loaded_at, $now AS _updated_at, o."customer_sk" IS NOT NULL AS _known
FROM "dim_customer__next" AS n
LEFT JOIN "dim_customer__old" AS o ON o."customer_sk" = n."customer_sk"
WHERE o."customer_sk" IS NULL OR o._retired OR (n."customer" IS DISTINCT FROM o."customer"
  OR n."city" IS DISTINCT FROM o."city"
  OR n."valid_from" IS DISTINCT FROM o."valid_from"
  OR n."valid_to" IS DISTINCT FROM o."valid_to"
  OR n."is_current" IS DISTINCT FROM o."is_current"
  OR n._link_from IS DISTINCT FROM o._link_from
  OR n._link_to IS DISTINCT FROM o._link_to)
UNION ALL
SELECT "customer_sk", "customer", "city", "valid_from", valid_from, FALSE, NULL, NULL, TRUE, _loaded_at, $now, TRUE
FROM "dim_customer__old" AS o
WHERE NOT _retired AND NOT EXISTS (SELECT 1 FROM "dim_customer__next" AS n WHERE n."customer_sk" = o."customer_sk");

-- measure, if $deliveries
SELECT count(*) AS written_rows, count(CASE WHEN _known THEN 1 END) AS rewritten FROM "dim_customer__delta";

-- work, if $deliveries and $rewritten: The event times that each old row lost, or for which a copied value changed
CREATE OR REPLACE TEMP TABLE "dim_customer__moved" AS
SELECT o."customer_sk" AS _was, o._link_from AS _from, o._link_to AS _to, CAST(NULL AS VARCHAR) AS _column, n._retired
FROM "dim_customer__old" AS o JOIN "dim_customer__delta" AS n ON n."customer_sk" = o."customer_sk"
WHERE n._retired OR n."customer" IS DISTINCT FROM o."customer"
UNION ALL
SELECT o."customer_sk", o._link_from, n.valid_from, NULL, FALSE
FROM "dim_customer__old" AS o JOIN "dim_customer__delta" AS n ON n."customer_sk" = o."customer_sk"
WHERE n._link_from > o._link_from OR n.valid_from > o.valid_from
UNION ALL
SELECT o."customer_sk", least(n.valid_to, n._link_to), o._link_to, NULL, FALSE
FROM "dim_customer__old" AS o JOIN "dim_customer__delta" AS n ON n."customer_sk" = o."customer_sk"
WHERE NOT n._retired AND (n._link_to < o._link_to OR n.valid_to < o.valid_to OR o.is_current AND NOT n.is_current)
UNION ALL
SELECT o."customer_sk", o._link_from, o._link_to, 'city', FALSE
FROM "dim_customer__old" AS o JOIN "dim_customer__delta" AS n ON n."customer_sk" = o."customer_sk"
WHERE n."city" IS DISTINCT FROM o."city";

-- compare, if $deliveries and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'customer = ' || coalesce(CAST("customer" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "customer" FROM (
  SELECT "customer" FROM "dim_customer__delta"
) AS c) AS changed
ORDER BY "customer"
LIMIT 5;

-- measure, if $deliveries
SELECT
  count(*) AS deleted_rows,
  100.0 * count(*) / greatest((SELECT count(*) FROM "warehouse"."main"."dim_customer" WHERE "customer_sk" > 0 AND NOT _retired AND is_current), 1) AS deleted_pct
FROM "dim_customer__old" AS o
WHERE is_current AND NOT EXISTS (SELECT 1 FROM "dim_customer__next" AS n WHERE n."customer" = o."customer" AND is_current);

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_customer__old";

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_customer__next";

-- write, if $deliveries and $withdraws
DELETE FROM "warehouse"."starloom_main"."dim_customer__log" WHERE _delivery IN ($withdrawn, $earlier);

-- write, if $deliveries: Keep what the feed said
INSERT INTO "warehouse"."starloom_main"."dim_customer__log"
  ("customer", "city", _effective_at, _deleted, _delivery)
SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "dim_customer__news";

-- write, if $deliveries and $written_rows and $rewritten: Tell the lookups what to look at again
INSERT INTO "warehouse"."starloom_main"."dim_customer__changes"
  (_change, _was, _from, _to, _column, _retired)
SELECT $next_change, _was, _from, _to, _column, _retired FROM "dim_customer__moved";

-- write, if $deliveries and $written_rows and $rewritten
DELETE FROM "warehouse"."main"."dim_customer" AS t
USING "dim_customer__delta" AS s
WHERE t."customer_sk" = s."customer_sk";

-- write, if $deliveries and $written_rows and $rewritten
INSERT INTO "warehouse"."main"."dim_customer"
  ("customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from, _link_to,
    _retired, _loaded_at, _updated_at)
SELECT "customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from,
  _link_to, _retired, _loaded_at, _updated_at
FROM "dim_customer__delta";

-- write, if $deliveries and $written_rows and not $rewritten
INSERT INTO "warehouse"."main"."dim_customer"
  ("customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from, _link_to,
    _retired, _loaded_at, _updated_at)
SELECT "customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from,
  _link_to, _retired, _loaded_at, _updated_at
FROM "dim_customer__delta";

-- write, if $deliveries and $written_rows
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_customer' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $withdraws: Record the deliveries that were read again, and those that no longer stand
MERGE INTO "warehouse"."starloom_main"."deliveries" AS t
USING (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=e458eac6 :deleted_when=957e2e58 :effective_at=a9c8d85e :effective_at.format=7d8b2f8 :path=62534e21 :types=93bd8cc9 city=71bdfbe3 customer=a3ca4c7b' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS s ON table_name = 'dim_customer' AND t.delivery = s._delivery
WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by;

-- write, if $deliveries and $withdraws
DELETE FROM "warehouse"."starloom_main"."quarantine" AS t
USING (SELECT _delivery AS delivery FROM (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=e458eac6 :deleted_when=957e2e58 :effective_at=a9c8d85e :effective_at.format=7d8b2f8 :path=62534e21 :types=93bd8cc9 city=71bdfbe3 customer=a3ca4c7b' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS w) AS s
WHERE t.delivery = s.delivery AND table_name = 'dim_customer';

-- write, if $deliveries and $withdraws: What these outranked of each other is kept now
DELETE FROM "warehouse"."starloom_main"."delivery_overlaps" WHERE table_name = 'dim_customer' AND delivery IN ($withdrawn) AND other IN ($withdrawn);

-- write, if $deliveries: Record the deliveries
INSERT INTO "warehouse"."starloom_main"."deliveries"
  ("table_name", "delivery", "path", "fingerprint", "path_values", "stamp", "skipped", "run",
    "loaded_at", "logic", "content_size", "replaced_by", "first_path", "displaced")
SELECT 'dim_customer', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=e458eac6 :deleted_when=957e2e58 :effective_at=a9c8d85e :effective_at.format=7d8b2f8 :path=62534e21 :types=93bd8cc9 city=71bdfbe3 customer=a3ca4c7b', content_size, NULL, NULL, NULL FROM (SELECT * FROM "dim_customer__files" AS f WHERE _fate IN ('new')) AS f;

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_customer__news";

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_customer__delta";

-- ==== dim_store.read ====

-- read
CREATE OR REPLACE TEMP TABLE "dim_store__typed" AS
SELECT
  "store#typed" AS "store",
  "region#typed" AS "region",
  "listed_on#typed" AS "listed_on",
  _delivery, _problem
FROM (
  SELECT *,
    CASE
      WHEN $misfit_in_store
        THEN 'column store: "' || CAST("store" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_region THEN 'column region holds bytes that are not UTF-8 text'
      WHEN $misfit_in_listed_on
        THEN 'column listed_on: "' || CAST("listed_on" AS VARCHAR) || '" does not fit date' || CASE
          WHEN regexp_full_match(CAST("listed_on" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN regexp_full_match(CAST("listed_on" AS VARCHAR), '\s*\d{4}-\d\d-\d\d[ T]\d\d:\d\d[0-9:.]*(Z|[+-][0-9:]+)?\s*')
            THEN '; in UTC it has a time of day, so declare a timestamp'
          WHEN regexp_full_match(CAST("listed_on" AS VARCHAR), '\s*-?\d+(\.\d+)?([eE]\+?\d+)?\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_store AS "store#typed",
      $value_of_region AS "region#typed",
      $value_of_listed_on AS "listed_on#typed"
    FROM (
      SELECT
        $from_store AS "store",
        $from_region AS "region",
        $from_listed_on AS "listed_on",
        CAST($first_delivery AS BIGINT) AS _delivery
      FROM "erp"."stores" AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_store__files" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "dim_store__rows" AS
SELECT "store", "region", _snapshot_at, _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "store" IS NULL THEN 'column store is empty, but it identifies the row'
    WHEN _snapshot_at IS NULL THEN 'column listed_on is empty, but it is the snapshot_at'
    WHEN _snapshot_at >= TIMESTAMP '9999-12-31 00:00:00'
      THEN 'column listed_on is at or after 9999-12-31, where open versions end'
  END AS _problem
FROM (
  SELECT "store", "region", "listed_on", CAST("listed_on" AS TIMESTAMP) AS _snapshot_at, _delivery,
    _record, _problem
  FROM (
    SELECT *, rowid AS _record FROM "dim_store__typed"
  ) AS derived
) AS named;

-- probe, if $deliveries: Rows that come in rising order have no repeats, which is far quicker to see than to count
SELECT count(*) AS unsorted
FROM (
  SELECT 1 FROM "dim_store__rows"
  QUALIFY ("store", _snapshot_at) <= lag(("store", _snapshot_at)) OVER () OR NOT ("store" IS NOT NULL AND _snapshot_at IS NOT NULL)
  LIMIT 1
) AS fallen;

-- measure, if $deliveries and $unsorted
SELECT
  count(*) - count(DISTINCT hash("store", _snapshot_at)) AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "dim_store__rows";

-- measure, if $deliveries and not $unsorted
SELECT
  0 AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "dim_store__rows";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "dim_store__rows"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "store", _snapshot_at, min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "store", _snapshot_at, _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "dim_store__rows") AS ranked
  WHERE hash("store", _snapshot_at) IN (SELECT hash("store", _snapshot_at) FROM "dim_store__rows" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "store", _snapshot_at, "region", _deleted, _rank
)
SELECT _first, _record, 'store = ' || coalesce(CAST("store" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "store", _snapshot_at, _first, _record
LIMIT 10;

-- ==== dim_store.load ==== dim_store.read

-- work, if $deliveries: A rewritten file keeps its number within a snapshot
CREATE OR REPLACE TEMP TABLE "dim_store__parts" AS
WITH dated AS (
  SELECT DISTINCT _snapshot_at, _delivery FROM "dim_store__rows" WHERE _snapshot_at < TIMESTAMP '9999-12-31 00:00:00'
)
SELECT n._snapshot_at, f._path, n._delivery, coalesce(
  s._part,
  coalesce(o._part, 0) + row_number() OVER (PARTITION BY n._snapshot_at ORDER BY s._part NULLS FIRST, f._path)
) AS _part
FROM dated AS n
JOIN (SELECT * FROM "dim_store__files" AS f WHERE _fate IN ('new', 'reread')) AS f ON f._delivery = n._delivery
LEFT JOIN (
  SELECT _snapshot_at, _next, min(_part) AS _part FROM (SELECT *, $first_delivery AS _next FROM "warehouse"."starloom_main"."dim_store__snapshots" WHERE _delivery > 0) AS b GROUP BY _snapshot_at, _next
) AS s ON s._snapshot_at = n._snapshot_at AND s._next = n._delivery
LEFT JOIN (SELECT _snapshot_at, max(_part) AS _part FROM "warehouse"."starloom_main"."dim_store__snapshots" GROUP BY _snapshot_at) AS o ON o._snapshot_at = n._snapshot_at;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_store__replaced" AS
SELECT _snapshot_at, _part FROM "dim_store__parts"
UNION
SELECT _snapshot_at, _part FROM "warehouse"."starloom_main"."dim_store__snapshots" WHERE _delivery IN ($withdrawn);

-- work, if $deliveries: A snapshot's differences change if it, or the one before it, is in the batch
CREATE OR REPLACE TEMP TABLE "dim_store__times" AS
WITH every_time AS (
  SELECT _snapshot_at, max(_known) AS _known, max(_stays) AS _stays, max(NOT _known) AS _delivered
  FROM (
    SELECT _snapshot_at, TRUE AS _known, TRUE AS _stays FROM (SELECT * FROM "warehouse"."starloom_main"."dim_store__snapshots" AS k WHERE NOT EXISTS (SELECT 1 FROM "dim_store__replaced" AS r WHERE r._snapshot_at = k._snapshot_at AND r._part = k._part)) AS k
    UNION ALL
    SELECT _snapshot_at, FALSE, TRUE FROM "dim_store__parts"
    UNION ALL
    SELECT _snapshot_at, FALSE, FALSE FROM "dim_store__replaced"
  ) AS every_part
  GROUP BY _snapshot_at
), listed AS (
  SELECT _snapshot_at, _known, _stays, _delivered OR NOT lag(_stays, 1, TRUE) OVER (ORDER BY _snapshot_at) AS _delivered FROM every_time
), surviving AS (
  SELECT _snapshot_at, _known, _delivered, lag(_snapshot_at) OVER w AS _previous,
    _delivered OR lag(_delivered, 1, FALSE) OVER w AS _changed,
    _delivered OR lag(_delivered, 1, FALSE) OVER w OR lead(_delivered, 1, FALSE) OVER w AS _needed
  FROM listed
  WHERE _stays
  WINDOW w AS (ORDER BY _snapshot_at)
)
SELECT * FROM surviving
UNION ALL
SELECT _snapshot_at, FALSE, FALSE, NULL, TRUE, FALSE FROM listed WHERE NOT _stays;

-- probe, if $deliveries: Parts need ranking only if two may have the same member
SELECT $repeats > 0 OR EXISTS (SELECT 1 FROM "dim_store__times" WHERE _known AND _delivered) AS overlaps_parts;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_store__states" AS
WITH spans AS (
  SELECT *, lead(_snapshot_at, 1, TIMESTAMP '9999-12-31 23:59:59.999999') OVER (PARTITION BY "store", _part ORDER BY _snapshot_at) AS _until
  FROM "warehouse"."starloom_main"."dim_store__log"
), kept AS (
  SELECT t._snapshot_at, l."store", l._part, l."region", l._state, l._effective_at, l._overrides, p._delivery, t._delivered
  FROM spans AS l
  JOIN "dim_store__times" AS t ON t._snapshot_at >= l._snapshot_at AND t._snapshot_at < l._until
  JOIN (SELECT * FROM "warehouse"."starloom_main"."dim_store__snapshots" AS k WHERE NOT EXISTS (SELECT 1 FROM "dim_store__replaced" AS r WHERE r._snapshot_at = k._snapshot_at AND r._part = k._part)) AS p ON p._snapshot_at = t._snapshot_at AND p._part = l._part
  WHERE t._needed AND l._state <> 'absent'
), delivered AS (
  SELECT p._snapshot_at, "store", p._part, r._delivery,
    "region",
    CASE WHEN NOT TRUE THEN 'unreadable' WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
    CAST(NULL AS TIMESTAMP) AS _effective_at
  FROM "dim_store__rows" AS r
  JOIN "dim_store__parts" AS p ON p._delivery = r._delivery AND (r._snapshot_at = p._snapshot_at OR r._snapshot_at IS NULL)
  WHERE "store" IS NOT NULL
  QUALIFY $repeats = 0
    OR row_number() OVER (PARTITION BY p._snapshot_at, p._part, "store" ORDER BY TRUE DESC, r._delivery) = 1
)
SELECT _snapshot_at, "store", _part, "region", _state, _effective_at, _delivery,
  CASE WHEN $overlaps_parts AND _delivered THEN dense_rank() OVER (PARTITION BY _snapshot_at, "store" ORDER BY _delivery) - 1 ELSE _overrides END AS _overrides
FROM (
  SELECT _snapshot_at, "store", _part, "region", _state, _effective_at, _delivery, _overrides, _delivered FROM kept
  UNION ALL
  SELECT _snapshot_at, "store", _part, "region", _state, _effective_at, _delivery, 0, TRUE FROM delivered
) AS every_state;

-- work, if $deliveries: How each snapshot differs from the one before
CREATE OR REPLACE TEMP TABLE "dim_store__differences" AS
SELECT n._snapshot_at, n."store", n._part, n."region", n._state, n._effective_at, n._overrides, n._delivery
FROM "dim_store__states" AS n
JOIN "dim_store__times" AS t ON t._snapshot_at = n._snapshot_at AND t._changed
LEFT JOIN "dim_store__states" AS o ON o._snapshot_at = t._previous AND o._part = n._part AND o."store" = n."store"
WHERE (n."region" IS DISTINCT FROM o."region"
  OR n._state IS DISTINCT FROM o._state
  OR n._effective_at IS DISTINCT FROM o._effective_at
  OR n._overrides IS DISTINCT FROM o._overrides)
UNION ALL
SELECT t._snapshot_at, o."store", o._part, NULL, 'absent', NULL, NULL, $first_delivery
FROM "dim_store__states" AS o
JOIN "dim_store__times" AS t ON t._previous = o._snapshot_at AND t._changed
WHERE NOT EXISTS (
  SELECT 1 FROM "dim_store__states" AS n WHERE n._snapshot_at = t._snapshot_at AND n._part = o._part AND n."store" = o."store"
);

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_store__touched" AS
SELECT "store" FROM "dim_store__differences"
UNION
SELECT "store" FROM "warehouse"."starloom_main"."dim_store__log" WHERE _snapshot_at IN (SELECT _snapshot_at FROM "dim_store__times" WHERE _changed);

-- work, if $deliveries: How many members each snapshot deletes
CREATE OR REPLACE TEMP TABLE "dim_store__losses" AS
WITH sizes AS (
  SELECT _snapshot_at, count(*) AS _count
  FROM (SELECT DISTINCT * FROM (SELECT _snapshot_at, "store" FROM "dim_store__states" WHERE _state <> 'deleted') AS m WHERE _snapshot_at IN (SELECT _previous FROM "dim_store__times" WHERE _changed)) AS each_once
  GROUP BY _snapshot_at
), lost AS (
  SELECT g._snapshot_at, count(*) AS _deleted
  FROM (SELECT DISTINCT _snapshot_at, "store" FROM "dim_store__differences" WHERE _state IN ('absent', 'deleted')) AS g
  JOIN "dim_store__times" AS t ON t._snapshot_at = g._snapshot_at
  WHERE EXISTS (SELECT 1 FROM (SELECT _snapshot_at, "store" FROM "dim_store__states" WHERE _state <> 'deleted') AS o WHERE o._snapshot_at = t._previous AND o."store" = g."store")
    AND NOT EXISTS (SELECT 1 FROM (SELECT _snapshot_at, "store" FROM "dim_store__states" WHERE _state <> 'deleted') AS n WHERE n._snapshot_at = g._snapshot_at AND n."store" = g."store")
  GROUP BY g._snapshot_at
)
SELECT t._previous, t._snapshot_at, s._count, coalesce(l._deleted, 0) AS _deleted
FROM "dim_store__times" AS t
JOIN sizes AS s ON s._snapshot_at = t._previous
LEFT JOIN lost AS l ON l._snapshot_at = t._snapshot_at
WHERE t._changed;

-- measure, if $deliveries
SELECT sum(_deleted) AS deleted_rows, max(100.0 * _deleted / _count) AS deleted_pct FROM "dim_store__losses";

-- gate, if $deliveries
SELECT NULL, NULL, 'the snapshot of ' || _snapshot_at || ' would delete ' || _deleted || ' of the ' || _count
  || ' members in that of ' || _previous || '; deliver the rest of it or, if it is right, allow it with a threshold on deleted_pct', count(*) OVER ()
FROM "dim_store__losses"
WHERE _deleted > 10 AND _deleted * 2 > _count
ORDER BY _snapshot_at
LIMIT 10;

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__states";

-- work, if $deliveries: What the parts say together at each snapshot where something changed
CREATE OR REPLACE TEMP TABLE "dim_store__observed" AS
WITH logged AS (
  SELECT "store", "region", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery FROM "warehouse"."starloom_main"."dim_store__log" AS l
  WHERE _snapshot_at NOT IN (SELECT _snapshot_at FROM "dim_store__times" WHERE _changed)
    AND EXISTS (SELECT 1 FROM "dim_store__touched" AS k WHERE k."store" = l."store")
  UNION ALL
  SELECT "store", "region", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery FROM "dim_store__differences"
), spans AS (
  SELECT *, lead(_snapshot_at, 1, TIMESTAMP '9999-12-31 23:59:59.999999') OVER (PARTITION BY "store", _part ORDER BY _snapshot_at) AS _until
  FROM logged
  QUALIFY min(_part) OVER (PARTITION BY "store") < max(_part) OVER (PARTITION BY "store")
), candidates AS (
  SELECT _snapshot_at AS _at, "store", "region", _effective_at, _state, _overrides, _part FROM logged
  UNION ALL
  SELECT _at, "store", "region", _effective_at, _state, _overrides, _part
  FROM spans
  JOIN (SELECT DISTINCT "store", _snapshot_at AS _at FROM spans) AS moments USING ("store")
  WHERE _at > _snapshot_at AND _at < _until
), resolved AS (
  SELECT _at AS _snapshot_at, "store", "region", _effective_at, _state, _overrides, _part, _state <> 'present' AS _deleted
  FROM candidates
  QUALIFY row_number() OVER (
    PARTITION BY "store", _at ORDER BY _state = 'absent', _state = 'unreadable', _overrides DESC, _part
  ) = 1
), news AS (
  SELECT *, CASE WHEN _deleted THEN coalesce(_effective_at, _snapshot_at) END AS _at
  FROM resolved
  WHERE _state <> 'unreadable'
  WINDOW w AS (PARTITION BY "store" ORDER BY _snapshot_at)
  QUALIFY NOT (_deleted AND lag(_deleted, 1, FALSE) OVER w) AND ("region" IS DISTINCT FROM lag("region") OVER w
    OR _effective_at IS DISTINCT FROM lag(_effective_at) OVER w
    OR _deleted IS DISTINCT FROM lag(_deleted) OVER w)
), bounded AS (
  SELECT *,
    max(_at) OVER (PARTITION BY "store" ORDER BY _snapshot_at ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _last_delete,
    min(CASE WHEN _state = 'absent' THEN _at END)
      OVER (PARTITION BY "store" ORDER BY _snapshot_at DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS _next_delete
  FROM news
)
SELECT "store", "region", _deleted,
  CASE
    WHEN _deleted THEN _at
    WHEN _effective_at < _last_delete OR _effective_at >= _next_delete THEN _snapshot_at
    ELSE coalesce(_effective_at, _snapshot_at)
  END AS _effective_at,
  row_number() OVER (PARTITION BY "store" ORDER BY _snapshot_at) AS _delivery
FROM bounded;

-- probe, if $deliveries
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("store_sk") AS highest FROM "warehouse"."main"."dim_store") AS stored
LEFT JOIN "warehouse"."starloom_main"."marks" ON TRUE;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "dim_store__old" AS
SELECT * FROM "warehouse"."main"."dim_store" AS d
WHERE "store_sk" > 0 AND NOT _retired
  AND EXISTS (SELECT 1 FROM "dim_store__touched" AS k WHERE k."store" = d."store");

-- probe, if $deliveries: A first load often has one row for each member, and so no history to sort
SELECT $last_key = 0 AND count(*) = count(DISTINCT hash("store")) AS singles
FROM (
  SELECT * FROM "dim_store__observed"
) AS observed
WHERE $last_key = 0;

-- work, if $deliveries: One row per member, with its latest values
CREATE OR REPLACE TEMP TABLE "dim_store__next" AS
WITH observed AS (
  SELECT * FROM "dim_store__observed"
), latest AS (
  SELECT "store", "region", first_value(_deleted) OVER (PARTITION BY "store" ORDER BY _effective_at DESC, _delivery DESC) AS is_deleted, _deleted
  FROM observed
  QUALIFY $singles OR row_number() OVER (PARTITION BY "store" ORDER BY _deleted, _effective_at DESC,
    _delivery DESC) = 1
)
SELECT FALSE AS is_inferred, n.*,
  coalesce(o."store_sk", CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY o."store_sk" NULLS FIRST, n."store")) AS "store_sk"
FROM latest AS n
LEFT JOIN "dim_store__old" AS o ON o."store" = n."store"
WHERE NOT n._deleted;

-- work, if $deliveries: The rows that differ. One that has gone is retired, not removed, as facts may still point at it
CREATE OR REPLACE TEMP TABLE "dim_store__delta" AS
SELECT n."store_sk", n."store", n."region", n."is_deleted", n."is_inferred",
  FALSE AS _retired, coalesce(o._loaded_at, $now) AS _loaded_at, $now AS _updated_at, o."store_sk" IS NOT NULL AS _known
FROM "dim_store__next" AS n
LEFT JOIN "dim_store__old" AS o ON o."store_sk" = n."store_sk"
WHERE o."store_sk" IS NULL OR o._retired OR (n."store" IS DISTINCT FROM o."store"
  OR n."region" IS DISTINCT FROM o."region"
  OR n."is_deleted" IS DISTINCT FROM o."is_deleted"
  OR n."is_inferred" IS DISTINCT FROM o."is_inferred")
UNION ALL
SELECT "store_sk", "store", "region", "is_deleted", "is_inferred", TRUE, _loaded_at, $now, TRUE
FROM "dim_store__old" AS o
WHERE NOT _retired AND NOT is_inferred AND NOT EXISTS (SELECT 1 FROM "dim_store__next" AS n WHERE n."store_sk" = o."store_sk");

-- measure, if $deliveries
SELECT count(*) AS written_rows, count(CASE WHEN _known THEN 1 END) AS rewritten FROM "dim_store__delta";

-- work, if $deliveries and $rewritten: The event times that each old row lost, or for which a copied value changed
CREATE OR REPLACE TEMP TABLE "dim_store__moved" AS
SELECT o."store_sk" AS _was, TIMESTAMP '0001-01-01 00:00:00' AS _from, TIMESTAMP '9999-12-31 23:59:59.999999' AS _to, CAST(NULL AS VARCHAR) AS _column, n._retired
FROM "dim_store__old" AS o JOIN "dim_store__delta" AS n ON n."store_sk" = o."store_sk"
WHERE n._retired OR n."store" IS DISTINCT FROM o."store";

-- compare, if $deliveries and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'store = ' || coalesce(CAST("store" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "store" FROM (
  SELECT "store" FROM "dim_store__delta"
) AS c) AS changed
ORDER BY "store"
LIMIT 5;

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__observed";

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__old";

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__next";

-- write, if $deliveries: Replace the differences around the new snapshots
DELETE FROM "warehouse"."starloom_main"."dim_store__log" AS t
USING (SELECT _snapshot_at FROM "dim_store__times" WHERE _changed) AS s
WHERE t._snapshot_at = s._snapshot_at;

-- write, if $deliveries
INSERT INTO "warehouse"."starloom_main"."dim_store__log"
  ("store", "region", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery)
SELECT "store", "region", _snapshot_at, _part, _state, _effective_at, _overrides, _delivery FROM "dim_store__differences";

-- write, if $deliveries
DELETE FROM "warehouse"."starloom_main"."dim_store__snapshots" AS t
USING "dim_store__replaced" AS s
WHERE t._snapshot_at = s._snapshot_at AND t._part = s._part;

-- write, if $deliveries
INSERT INTO "warehouse"."starloom_main"."dim_store__snapshots"
  (_snapshot_at, _part, _path, _delivery)
SELECT _snapshot_at, _part, _path, _delivery
FROM "dim_store__parts";

-- write, if $deliveries and $written_rows and $rewritten: Tell the lookups what to look at again
INSERT INTO "warehouse"."starloom_main"."dim_store__changes"
  (_change, _was, _from, _to, _column, _retired)
SELECT $next_change, _was, _from, _to, _column, _retired FROM "dim_store__moved";

-- write, if $deliveries and $written_rows and $rewritten
DELETE FROM "warehouse"."main"."dim_store" AS t
USING "dim_store__delta" AS s
WHERE t."store_sk" = s."store_sk";

-- write, if $deliveries and $written_rows and $rewritten
INSERT INTO "warehouse"."main"."dim_store"
  ("store_sk", "store", "region", "is_deleted", "is_inferred", _retired, _loaded_at, _updated_at)
SELECT "store_sk", "store", "region", "is_deleted", "is_inferred", _retired, _loaded_at, _updated_at
FROM "dim_store__delta";

-- write, if $deliveries and $written_rows and not $rewritten
INSERT INTO "warehouse"."main"."dim_store"
  ("store_sk", "store", "region", "is_deleted", "is_inferred", _retired, _loaded_at, _updated_at)
SELECT "store_sk", "store", "region", "is_deleted", "is_inferred", _retired, _loaded_at, _updated_at
FROM "dim_store__delta";

-- write, if $deliveries and $written_rows
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_store' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries: Record the deliveries
INSERT INTO "warehouse"."starloom_main"."deliveries"
  ("table_name", "delivery", "path", "fingerprint", "path_values", "stamp", "skipped", "run",
    "loaded_at", "logic", "content_size", "replaced_by", "first_path", "displaced")
SELECT 'dim_store', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=62fdf905 :snapshot_at=32cd50af :table=5d91422f :types=7dcc6ca1 region=ac4a78e1 store=ce98814a', content_size, NULL, NULL, NULL FROM (SELECT * FROM "dim_store__files" AS f WHERE _fate IN ('new')) AS f;

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__differences";

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__touched";

-- work, if $deliveries
DROP TABLE IF EXISTS temp."dim_store__delta";

-- ==== kept_lines.read ====

-- read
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

-- index, if $deliveries
SELECT _delivery, min(rowid) FROM "kept_lines__typed" GROUP BY _delivery;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "kept_lines__files" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "kept_lines__rows" AS
SELECT "order_id", "line", "cents", _raw, _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "order_id" IS NULL THEN 'column order_id is empty, but it identifies the row'
    WHEN "line" IS NULL THEN 'column line is empty, but it identifies the row'
  END AS _problem
FROM (
  SELECT coalesce(_raw, CAST(json_object('order_id', "order_id", 'line', "line", 'cents', "cents") AS VARCHAR)) AS _raw, "order_id",
    "line", "cents", _delivery, _record, _problem
  FROM (
    SELECT *, rowid AS _record FROM "kept_lines__typed" WHERE NOT _blank
  ) AS derived
) AS named;

-- probe, if $deliveries: Rows that come in rising order have no repeats, which is far quicker to see than to count
SELECT count(*) AS unsorted
FROM (
  SELECT 1 FROM "kept_lines__rows"
  QUALIFY ("order_id", "line") <= lag(("order_id", "line")) OVER () OR NOT ("order_id" IS NOT NULL AND "line" IS NOT NULL)
  LIMIT 1
) AS fallen;

-- measure, if $deliveries and $unsorted
SELECT
  CAST(min("order_id") AS VARCHAR) AS low_1,
  CAST(max("order_id") AS VARCHAR) AS high_1,
  CAST(min("line") AS VARCHAR) AS low_2,
  CAST(max("line") AS VARCHAR) AS high_2,
  count(*) - count(DISTINCT hash("order_id", "line")) AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "kept_lines__rows";

-- measure, if $deliveries and not $unsorted
SELECT
  CAST(min("order_id") AS VARCHAR) AS low_1,
  CAST(max("order_id") AS VARCHAR) AS high_1,
  CAST(min("line") AS VARCHAR) AS low_2,
  CAST(max("line") AS VARCHAR) AS high_2,
  0 AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "kept_lines__rows";

-- work, if $deliveries
CREATE OR REPLACE TEMP VIEW "kept_lines__good" AS
SELECT * FROM "kept_lines__rows" WHERE _problem IS NULL;

-- locate, if $deliveries and $bad_rows
SELECT _delivery, _record FROM "kept_lines__rows" WHERE _problem IS NOT NULL ORDER BY _delivery, _record;

-- work, if $deliveries and $bad_rows
CREATE OR REPLACE TEMP TABLE "kept_lines__set_aside" AS
SELECT r._delivery, l._path, r._record + l._start AS _record, r._problem, r._raw
FROM "kept_lines__rows" AS r
JOIN (VALUES ($lines)) AS l (_delivery, _path, _from, _to, _start)
  ON l._delivery = r._delivery AND r._record BETWEEN l._from AND l._to
WHERE r._problem IS NOT NULL;

-- warn, if $deliveries and $bad_rows
SELECT NULL, NULL, 'bad rows set aside in the table quarantine: ' || count(*), 1 FROM "kept_lines__set_aside" HAVING count(*) > 0;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "order_id", "line", min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "order_id", "line", _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "kept_lines__good") AS ranked
  WHERE hash("order_id", "line") IN (SELECT hash("order_id", "line") FROM "kept_lines__good" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "order_id", "line", "cents", _deleted, _rank
)
SELECT _first, _record, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "order_id", "line", _first, _record
LIMIT 10;

-- probe, if $deliveries: Rows need ranking only if a grain may have more than one
SELECT $withdraws AS rebuilds, $withdraws
  OR $repeats > 0
  OR EXISTS (
  SELECT 1 FROM "warehouse"."starloom_main"."kept_lines" AS f WHERE f."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
    AND f."line" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
) AS contested;

-- work, if $deliveries and $contested and not $rebuilds: What is stored for the batch's grains
CREATE OR REPLACE TEMP TABLE "kept_lines__rivals" AS
SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM (
  SELECT "order_id", "line", "cents", _delivery, _loaded_at, FALSE AS _deleted FROM "warehouse"."starloom_main"."kept_lines" AS f
) AS f
WHERE f."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND f."line" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
  AND EXISTS (SELECT 1 FROM "kept_lines__good" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP TABLE "kept_lines__contests" AS
SELECT "order_id", "line" FROM "kept_lines__rivals"
UNION ALL
SELECT "order_id", "line" FROM "kept_lines__good" WHERE $repeats > 0 GROUP BY "order_id", "line" HAVING count(*) > 1;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_lines__offered" AS
SELECT "order_id", "line", "cents", _delivery, _record, _deleted FROM "kept_lines__good" AS f
WHERE EXISTS (SELECT 1 FROM "kept_lines__contests" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_lines__challengers" AS
SELECT *, FALSE AS _returns FROM "kept_lines__offered";

-- work, if $deliveries and $contested and $rebuilds: The grains that the batch brings, and those that lose a row
CREATE OR REPLACE TEMP TABLE "kept_lines__touched" AS
SELECT "order_id", "line" FROM "kept_lines__good"
UNION ALL
SELECT "order_id", "line" FROM (
  SELECT "order_id", "line", _delivery FROM "warehouse"."starloom_main"."kept_lines" AS f
  UNION ALL
  SELECT "order_id", "line", _delivery FROM "warehouse"."starloom_main"."kept_lines__outranked"
) AS f
WHERE f._delivery IN ($withdrawn, $earlier);

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP TABLE "kept_lines__rivals" AS
SELECT f.*, f._delivery IN ($withdrawn, $earlier) AS _leaves, f._delivery IN ($withdrawn, $earlier) AS _falls, FALSE AS _is_doubled
FROM (
  SELECT "order_id", "line", "cents", _delivery, _loaded_at, FALSE AS _deleted FROM "warehouse"."starloom_main"."kept_lines" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "kept_lines__touched" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_lines__offered" AS
SELECT "order_id", "line", "cents", _delivery, _record, _deleted FROM "kept_lines__good";

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_lines__challengers" AS
SELECT f.* FROM (
  SELECT *, FALSE AS _returns FROM "kept_lines__offered"
  UNION ALL
  SELECT "order_id", "line", "cents", _delivery, NULL, _state = 'deleted', TRUE FROM "warehouse"."starloom_main"."kept_lines__outranked" AS f
  WHERE _state = 'present'
    AND NOT (f._delivery IN ($withdrawn, $earlier))
    AND EXISTS (SELECT 1 FROM "kept_lines__touched" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line")
) AS f;

-- work, if $deliveries and $contested: The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone
CREATE OR REPLACE TEMP TABLE "kept_lines__settled" AS
WITH best AS (
  SELECT * FROM "kept_lines__challengers"
  QUALIFY $repeats = 0 AND NOT $rebuilds OR row_number() OVER (PARTITION BY "order_id", "line" ORDER BY _delivery DESC) = 1
), paired AS (
  SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
    (n._deleted IS DISTINCT FROM o._deleted
      OR NOT n._deleted AND n."cents" IS DISTINCT FROM o."cents"
      OR o._is_doubled) AS _is_news, o._leaves, o._delivery AS _was
  FROM best AS n
  LEFT JOIN "kept_lines__rivals" AS o ON o."order_id" = n."order_id" AND o."line" = n."line"
  WHERE o._delivery IS NULL OR o._falls OR n._delivery > o._delivery
)
SELECT * FROM paired WHERE _is_news OR _leaves;

-- work, if $deliveries and $contested and $rebuilds: The stored rows that nothing replaces
CREATE OR REPLACE TEMP TABLE "kept_lines__lapsed" AS
SELECT "order_id", "line", _deleted FROM "kept_lines__rivals" AS f
WHERE _falls AND NOT EXISTS (SELECT 1 FROM "kept_lines__challengers" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- probe, if $deliveries and $contested and not $rebuilds
SELECT
  count(CASE WHEN _known OR NOT TRUE THEN 1 END) AS replacements, 0 AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + 0 AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "kept_lines__settled";

-- probe, if $deliveries and $contested and $rebuilds
SELECT
  count(CASE WHEN _known OR NOT (_is_news AND _delivery >= $first_delivery) THEN 1 END) AS replacements, (SELECT count(*) FROM "kept_lines__lapsed") AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + (SELECT count(*) FROM "kept_lines__lapsed") AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "kept_lines__settled";

-- probe, if $deliveries and $contested and $rebuilds: The winners need not come from the batch
SELECT CAST(min("order_id") AS VARCHAR) AS low_1, CAST(max("order_id") AS VARCHAR) AS high_1,
  CAST(min("line") AS VARCHAR) AS low_2, CAST(max("line") AS VARCHAR) AS high_2 FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w;

-- measure, if $deliveries and $contested and $rebuilds and $lapses
SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM "warehouse"."starloom_main"."kept_lines" AS f), 1) AS deleted_pct FROM (SELECT * FROM "kept_lines__lapsed" WHERE NOT _deleted) AS d;

-- gate, if $deliveries and $contested and $rebuilds and $rewrites
SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || ' rows that it had, such as ' || _first || '; set `vanished_rows` on source lines: `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table', count(*) OVER ()
FROM (
  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
    || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') END) AS _first
  FROM (
    SELECT o."order_id", o."line", f._path, n."order_id" IS NULL AS _vanished
    FROM (SELECT * FROM (
      SELECT "order_id", "line", _delivery FROM "warehouse"."starloom_main"."kept_lines" AS f
      UNION ALL
      SELECT "order_id", "line", _delivery FROM "warehouse"."starloom_main"."kept_lines__outranked"
    ) AS o WHERE _delivery IN ($earlier)) AS o
    JOIN (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('rewritten')) AS f ON f._delivery = o._delivery
    LEFT JOIN (SELECT DISTINCT "order_id", "line" FROM "kept_lines__rows" AS n) AS n ON n."order_id" = o."order_id" AND n."line" = o."line"
  ) AS earlier
  GROUP BY _path
) AS counted
WHERE _lost > 0
ORDER BY _path
LIMIT 5;

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_lines__incoming" AS
SELECT "order_id", "line", "cents", _delivery, _record, _loaded_at FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_lines__incoming" AS
SELECT "order_id", "line", "cents", _delivery, _record, $now AS _loaded_at FROM "kept_lines__good" AS n
WHERE NOT EXISTS (SELECT 1 FROM "kept_lines__contests" AS c WHERE c."order_id" = n."order_id" AND c."line" = n."line")
UNION ALL
SELECT "order_id", "line", "cents", _delivery, _record, _loaded_at FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and not $contested
CREATE OR REPLACE TEMP VIEW "kept_lines__incoming" AS
SELECT "order_id", "line", "cents", _delivery, _record, $now AS _loaded_at FROM "kept_lines__good" AS n;

-- compare, if $deliveries and not $contested and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM "kept_lines__incoming"
) AS c) AS changed
ORDER BY "order_id", "line"
LIMIT 5;

-- compare, if $deliveries and $contested and not $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM "kept_lines__incoming"
  UNION ALL
  SELECT "order_id", "line" FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w
) AS c) AS changed
ORDER BY "order_id", "line"
LIMIT 5;

-- compare, if $deliveries and $contested and $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w
  UNION ALL
  SELECT "order_id", "line" FROM "kept_lines__lapsed" WHERE NOT _deleted
) AS c) AS changed
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== kept_lines.load ==== kept_lines.read

-- work, if $deliveries: Find each row's members
CREATE OR REPLACE TEMP VIEW "kept_lines__linked" AS
SELECT f.*,
  $now AS _updated_at
FROM "kept_lines__incoming" AS f;

-- work, if $deliveries and $contested: The rows that lose, but still stand
CREATE OR REPLACE TEMP VIEW "kept_lines__losers" AS
SELECT "order_id", "line", "cents", CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
  _delivery FROM (
  SELECT * FROM "kept_lines__offered" AS f
  WHERE NOT EXISTS (SELECT 1 FROM "kept_lines__settled" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line" AND n._delivery = f._delivery)
  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY "order_id", "line", _delivery ORDER BY _record) = 1
) AS beaten
UNION ALL
SELECT "order_id", "line", "cents", CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state,
  _delivery FROM "kept_lines__rivals" AS f WHERE NOT _leaves AND EXISTS (SELECT 1 FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- write, if $deliveries and $contested and $withdraws
DELETE FROM "warehouse"."starloom_main"."kept_lines__outranked" WHERE _delivery IN ($withdrawn, $earlier);

-- write, if $deliveries and $contested and $rebuilds
DELETE FROM "warehouse"."starloom_main"."kept_lines__outranked" AS t
USING (SELECT * FROM "kept_lines__settled" WHERE _returns) AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line" AND t._delivery = s._delivery;

-- write, if $deliveries and $contested: Keep them, for the day that a winner is withdrawn
INSERT INTO "warehouse"."starloom_main"."kept_lines__outranked"
  ("order_id", "line", "cents", _state, _delivery)
SELECT "order_id", "line", "cents", _state, _delivery
FROM "kept_lines__losers";

-- write, if $deliveries and $contested and $relabels
MERGE INTO "warehouse"."starloom_main"."kept_lines" AS t
USING (SELECT "order_id", "line", _delivery FROM "kept_lines__settled" WHERE NOT _is_news AND _delivery <> _was) AS s ON t."order_id" = s."order_id" AND t."line" = s."line"
WHEN MATCHED THEN UPDATE SET _delivery = s._delivery;

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "warehouse"."starloom_main"."kept_lines" AS t
USING "kept_lines__lapsed" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $deliveries and $replacements
DELETE FROM "warehouse"."starloom_main"."kept_lines" AS t
USING (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line"
  AND t."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND t."line" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER);

-- write, if $deliveries
INSERT INTO "warehouse"."starloom_main"."kept_lines"
  ("order_id", "line", "cents", _delivery, _loaded_at, _updated_at)
SELECT "order_id", "line", "cents", _delivery, _loaded_at, _updated_at
FROM "kept_lines__linked" AS f;

-- write, if $deliveries and $contested and not $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "warehouse"."starloom_main"."kept_lines__revised"
  ("order_id", "line", _change)
SELECT "order_id", "line", coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 FROM (
  SELECT "order_id", "line" FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
) AS revised;

-- write, if $deliveries and $contested and not $rebuilds and $changes
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'kept_lines' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $contested and $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "warehouse"."starloom_main"."kept_lines__revised"
  ("order_id", "line", _change)
SELECT "order_id", "line", coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 FROM (
  SELECT "order_id", "line" FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
  UNION ALL
  SELECT "order_id", "line" FROM "kept_lines__lapsed"
) AS revised;

-- write, if $deliveries and $contested and $rebuilds and $changes
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'kept_lines' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $withdraws: Record the deliveries that were read again, and those that no longer stand
MERGE INTO "warehouse"."starloom_main"."deliveries" AS t
USING (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=f2b86754 :path=4f018c96 :types=498e4ab cents=368487d4 line=d03f20ca order_id=f55c33e2' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS s ON table_name = 'kept_lines' AND t.delivery = s._delivery
WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by;

-- write, if $deliveries and $withdraws
DELETE FROM "warehouse"."starloom_main"."quarantine" AS t
USING (SELECT _delivery AS delivery FROM (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=f2b86754 :path=4f018c96 :types=498e4ab cents=368487d4 line=d03f20ca order_id=f55c33e2' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS w) AS s
WHERE t.delivery = s.delivery AND table_name = 'kept_lines';

-- write, if $deliveries and $withdraws: What these outranked of each other is kept now
DELETE FROM "warehouse"."starloom_main"."delivery_overlaps" WHERE table_name = 'kept_lines' AND delivery IN ($withdrawn) AND other IN ($withdrawn);

-- write, if $deliveries and $bad_rows: Set the bad rows aside
INSERT INTO "warehouse"."starloom_main"."quarantine"
  ("table_name", "delivery", "path", "line", "reason", "content", "quarantined_at")
SELECT 'kept_lines', _delivery, _path, _record, _problem, _raw, $now FROM "kept_lines__set_aside";

-- write, if $deliveries: Record the deliveries
INSERT INTO "warehouse"."starloom_main"."deliveries"
  ("table_name", "delivery", "path", "fingerprint", "path_values", "stamp", "skipped", "run",
    "loaded_at", "logic", "content_size", "replaced_by", "first_path", "displaced")
SELECT 'kept_lines', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=f2b86754 :path=4f018c96 :types=498e4ab cents=368487d4 line=d03f20ca order_id=f55c33e2', content_size, NULL, NULL, NULL FROM (SELECT * FROM "kept_lines__files" AS f WHERE _fate IN ('new')) AS f;

-- measure, if $deliveries and not $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "warehouse"."starloom_main"."kept_lines" AS f WHERE _delivery >= $first_delivery
) AS counted;

-- measure, if $deliveries and $contested and $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "warehouse"."starloom_main"."kept_lines" AS f WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "kept_lines__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line")
) AS counted;

-- ==== kept_orders.read ====

-- read
CREATE OR REPLACE TEMP VIEW "kept_orders__typed" AS
SELECT
  "order_id#typed" AS "order_id",
  "customer#typed" AS "customer",
  "store#typed" AS "store",
  "ordered_at#typed" AS "ordered_at",
  _delivery, _record, _problem
FROM (
  SELECT *,
    CASE
      WHEN $misfit_in_order_id
        THEN 'column order_id: "' || CAST("order_id" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_customer THEN 'column customer holds bytes that are not UTF-8 text'
      WHEN $misfit_in_store
        THEN 'column store: "' || CAST("store" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_ordered_at
        THEN 'column ordered_at: "' || CAST("ordered_at" AS VARCHAR) || '" does not fit timestamp' || CASE
          WHEN regexp_full_match(CAST("ordered_at" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN regexp_full_match(CAST("ordered_at" AS VARCHAR), '\s*-?\d+(\.\d+)?([eE]\+?\d+)?\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_order_id AS "order_id#typed",
      $value_of_customer AS "customer#typed",
      $value_of_store AS "store#typed",
      $value_of_ordered_at AS "ordered_at#typed"
    FROM (
      SELECT
        $from_order_id AS "order_id",
        $from_customer AS "customer",
        $from_store AS "store",
        $from_ordered_at AS "ordered_at",
        CAST($delivery AS BIGINT) AS _delivery,
        file_row_number AS _record
      FROM read_parquet($paths, hive_partitioning = FALSE) AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "kept_orders__files" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "kept_orders__rows" AS
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "order_id" IS NULL THEN 'column order_id is empty, but it identifies the row'
  END AS _problem
FROM (
  SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, _problem
  FROM (
    SELECT * FROM "kept_orders__typed"
  ) AS derived
) AS named;

-- probe, if $deliveries: Rows that come in rising order have no repeats, which is far quicker to see than to count
SELECT count(*) AS unsorted
FROM (
  SELECT 1 FROM "kept_orders__rows"
  QUALIFY "order_id" <= lag("order_id") OVER () OR NOT ("order_id" IS NOT NULL)
  LIMIT 1
) AS fallen;

-- measure, if $deliveries and $unsorted
SELECT
  CAST(min("order_id") AS VARCHAR) AS low_1,
  CAST(max("order_id") AS VARCHAR) AS high_1,
  count(*) - count(DISTINCT hash("order_id")) AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "kept_orders__rows";

-- measure, if $deliveries and not $unsorted
SELECT
  CAST(min("order_id") AS VARCHAR) AS low_1,
  CAST(max("order_id") AS VARCHAR) AS high_1,
  0 AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "kept_orders__rows";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "kept_orders__rows"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "order_id", min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "order_id", _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "kept_orders__rows") AS ranked
  WHERE hash("order_id") IN (SELECT hash("order_id") FROM "kept_orders__rows" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "order_id", "customer", "store", "ordered_at", _deleted, _rank
)
SELECT _first, _record, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them, or `sequence: _path` to let the file that sorts last win', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "order_id", _first, _record
LIMIT 10;

-- probe, if $deliveries: Rows need ranking only if a grain may have more than one
SELECT $withdraws AS rebuilds, $withdraws
  OR $repeats > 0
  OR EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."kept_orders" AS f WHERE f."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)) AS contested;

-- work, if $deliveries and $contested and not $rebuilds: What is stored for the batch's grains
CREATE OR REPLACE TEMP TABLE "kept_orders__rivals" AS
SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM (
  SELECT "order_id", "customer", "store", "ordered_at", _delivery, _loaded_at, FALSE AS _deleted FROM "warehouse"."starloom_main"."kept_orders" AS f
) AS f
WHERE f."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND EXISTS (SELECT 1 FROM "kept_orders__rows" AS n WHERE n."order_id" = f."order_id");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP TABLE "kept_orders__contests" AS
SELECT "order_id" FROM "kept_orders__rivals"
UNION ALL
SELECT "order_id" FROM "kept_orders__rows" WHERE $repeats > 0 GROUP BY "order_id" HAVING count(*) > 1;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_orders__offered" AS
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, _deleted FROM "kept_orders__rows" AS f
WHERE EXISTS (SELECT 1 FROM "kept_orders__contests" AS n WHERE n."order_id" = f."order_id");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_orders__challengers" AS
SELECT *, FALSE AS _returns FROM "kept_orders__offered";

-- work, if $deliveries and $contested and $rebuilds: The grains that the batch brings, and those that lose a row
CREATE OR REPLACE TEMP TABLE "kept_orders__touched" AS
SELECT "order_id" FROM "kept_orders__rows"
UNION ALL
SELECT "order_id" FROM (
  SELECT "order_id", _delivery FROM "warehouse"."starloom_main"."kept_orders" AS f
  UNION ALL
  SELECT "order_id", _delivery FROM "warehouse"."starloom_main"."kept_orders__outranked"
) AS f
WHERE f._delivery IN ($withdrawn, $earlier);

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP TABLE "kept_orders__rivals" AS
SELECT f.*, f._delivery IN ($withdrawn, $earlier) AS _leaves, f._delivery IN ($withdrawn, $earlier) AS _falls, FALSE AS _is_doubled
FROM (
  SELECT "order_id", "customer", "store", "ordered_at", _delivery, _loaded_at, FALSE AS _deleted FROM "warehouse"."starloom_main"."kept_orders" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "kept_orders__touched" AS n WHERE n."order_id" = f."order_id");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_orders__offered" AS
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, _deleted FROM "kept_orders__rows";

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_orders__challengers" AS
SELECT f.* FROM (
  SELECT *, FALSE AS _returns FROM "kept_orders__offered"
  UNION ALL
  SELECT "order_id", "customer", "store", "ordered_at", _delivery, NULL, _state = 'deleted', TRUE FROM "warehouse"."starloom_main"."kept_orders__outranked" AS f
  WHERE _state = 'present'
    AND NOT (f._delivery IN ($withdrawn, $earlier))
    AND EXISTS (SELECT 1 FROM "kept_orders__touched" AS n WHERE n."order_id" = f."order_id")
) AS f;

-- work, if $deliveries and $contested: The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone
CREATE OR REPLACE TEMP TABLE "kept_orders__settled" AS
WITH best AS (
  SELECT * FROM "kept_orders__challengers"
  QUALIFY $repeats = 0 AND NOT $rebuilds OR row_number() OVER (PARTITION BY "order_id" ORDER BY _delivery DESC) = 1
), paired AS (
  SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
    (n._deleted IS DISTINCT FROM o._deleted
      OR NOT n._deleted
      AND (n."customer" IS DISTINCT FROM o."customer"
      OR n."store" IS DISTINCT FROM o."store"
      OR n."ordered_at" IS DISTINCT FROM o."ordered_at")
      OR o._is_doubled) AS _is_news, o._leaves, o._delivery AS _was
  FROM best AS n
  LEFT JOIN "kept_orders__rivals" AS o ON o."order_id" = n."order_id"
  WHERE o._delivery IS NULL OR o._falls OR n._delivery > o._delivery
)
SELECT * FROM paired WHERE _is_news OR _leaves;

-- work, if $deliveries and $contested and $rebuilds: The stored rows that nothing replaces
CREATE OR REPLACE TEMP TABLE "kept_orders__lapsed" AS
SELECT "order_id", _deleted FROM "kept_orders__rivals" AS f
WHERE _falls AND NOT EXISTS (SELECT 1 FROM "kept_orders__challengers" AS n WHERE n."order_id" = f."order_id");

-- probe, if $deliveries and $contested and not $rebuilds
SELECT
  count(CASE WHEN _known OR NOT TRUE THEN 1 END) AS replacements, 0 AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + 0 AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "kept_orders__settled";

-- probe, if $deliveries and $contested and $rebuilds
SELECT
  count(CASE WHEN _known OR NOT (_is_news AND _delivery >= $first_delivery) THEN 1 END) AS replacements, (SELECT count(*) FROM "kept_orders__lapsed") AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + (SELECT count(*) FROM "kept_orders__lapsed") AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "kept_orders__settled";

-- probe, if $deliveries and $contested and $rebuilds: The winners need not come from the batch
SELECT CAST(min("order_id") AS VARCHAR) AS low_1, CAST(max("order_id") AS VARCHAR) AS high_1 FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w;

-- measure, if $deliveries and $contested and $rebuilds and $lapses
SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM "warehouse"."starloom_main"."kept_orders" AS f), 1) AS deleted_pct FROM (SELECT * FROM "kept_orders__lapsed" WHERE NOT _deleted) AS d;

-- gate, if $deliveries and $contested and $rebuilds and $rewrites
SELECT NULL, NULL, _path || ' now lacks ' || _lost || ' of the ' || _count || ' rows that it had, such as ' || _first || '; set `vanished_rows` on source orders: `delete` if they should go, as in a correction or a complete table, or `keep` if they should stay, as in a rolling export or a staging table', count(*) OVER ()
FROM (
  SELECT _path, count(*) AS _count, count(CASE WHEN _vanished THEN 1 END) AS _lost, min(CASE WHEN _vanished THEN 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL') END) AS _first
  FROM (
    SELECT o."order_id", f._path, n."order_id" IS NULL AS _vanished
    FROM (SELECT * FROM (
      SELECT "order_id", _delivery FROM "warehouse"."starloom_main"."kept_orders" AS f
      UNION ALL
      SELECT "order_id", _delivery FROM "warehouse"."starloom_main"."kept_orders__outranked"
    ) AS o WHERE _delivery IN ($earlier)) AS o
    JOIN (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('rewritten')) AS f ON f._delivery = o._delivery
    LEFT JOIN (SELECT DISTINCT "order_id" FROM "kept_orders__rows" AS n) AS n ON n."order_id" = o."order_id"
  ) AS earlier
  GROUP BY _path
) AS counted
WHERE _lost > 0
ORDER BY _path
LIMIT 5;

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_orders__incoming" AS
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, _loaded_at FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "kept_orders__incoming" AS
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, $now AS _loaded_at FROM "kept_orders__rows" AS n
WHERE NOT EXISTS (SELECT 1 FROM "kept_orders__contests" AS c WHERE c."order_id" = n."order_id")
UNION ALL
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, _loaded_at FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and not $contested
CREATE OR REPLACE TEMP VIEW "kept_orders__incoming" AS
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _record, $now AS _loaded_at FROM "kept_orders__rows" AS n;

-- compare, if $deliveries and not $contested and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id" FROM (
  SELECT "order_id" FROM "kept_orders__incoming"
) AS c) AS changed
ORDER BY "order_id"
LIMIT 5;

-- compare, if $deliveries and $contested and not $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id" FROM (
  SELECT "order_id" FROM "kept_orders__incoming"
  UNION ALL
  SELECT "order_id" FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w
) AS c) AS changed
ORDER BY "order_id"
LIMIT 5;

-- compare, if $deliveries and $contested and $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id" FROM (
  SELECT "order_id" FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w
  UNION ALL
  SELECT "order_id" FROM "kept_orders__lapsed" WHERE NOT _deleted
) AS c) AS changed
ORDER BY "order_id"
LIMIT 5;

-- ==== kept_orders.load ==== kept_orders.read

-- work, if $deliveries: Find each row's members
CREATE OR REPLACE TEMP VIEW "kept_orders__linked" AS
SELECT f.*,
  $now AS _updated_at
FROM "kept_orders__incoming" AS f;

-- work, if $deliveries and $contested: The rows that lose, but still stand
CREATE OR REPLACE TEMP VIEW "kept_orders__losers" AS
SELECT "order_id", "customer", "store", "ordered_at",
  CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state, _delivery FROM (
  SELECT * FROM "kept_orders__offered" AS f
  WHERE NOT EXISTS (SELECT 1 FROM "kept_orders__settled" AS n WHERE n."order_id" = f."order_id" AND n._delivery = f._delivery)
  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY "order_id", _delivery ORDER BY _record) = 1
) AS beaten
UNION ALL
SELECT "order_id", "customer", "store", "ordered_at",
  CASE WHEN _deleted THEN 'deleted' ELSE 'present' END AS _state, _delivery FROM "kept_orders__rivals" AS f WHERE NOT _leaves AND EXISTS (SELECT 1 FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id");

-- write, if $deliveries and $contested and $withdraws
DELETE FROM "warehouse"."starloom_main"."kept_orders__outranked" WHERE _delivery IN ($withdrawn, $earlier);

-- write, if $deliveries and $contested and $rebuilds
DELETE FROM "warehouse"."starloom_main"."kept_orders__outranked" AS t
USING (SELECT * FROM "kept_orders__settled" WHERE _returns) AS s
WHERE t."order_id" = s."order_id" AND t._delivery = s._delivery;

-- write, if $deliveries and $contested: Keep them, for the day that a winner is withdrawn
INSERT INTO "warehouse"."starloom_main"."kept_orders__outranked"
  ("order_id", "customer", "store", "ordered_at", _state, _delivery)
SELECT "order_id", "customer", "store", "ordered_at", _state, _delivery
FROM "kept_orders__losers";

-- write, if $deliveries and $contested and $relabels
MERGE INTO "warehouse"."starloom_main"."kept_orders" AS t
USING (SELECT "order_id", _delivery FROM "kept_orders__settled" WHERE NOT _is_news AND _delivery <> _was) AS s ON t."order_id" = s."order_id"
WHEN MATCHED THEN UPDATE SET _delivery = s._delivery;

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "warehouse"."starloom_main"."kept_orders" AS t
USING "kept_orders__lapsed" AS s
WHERE t."order_id" = s."order_id";

-- write, if $deliveries and $replacements
DELETE FROM "warehouse"."starloom_main"."kept_orders" AS t
USING (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS s
WHERE t."order_id" = s."order_id"
  AND t."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER);

-- write, if $deliveries
INSERT INTO "warehouse"."starloom_main"."kept_orders"
  ("order_id", "customer", "store", "ordered_at", _delivery, _loaded_at, _updated_at)
SELECT "order_id", "customer", "store", "ordered_at", _delivery, _loaded_at, _updated_at
FROM "kept_orders__linked" AS f;

-- write, if $deliveries and $contested and not $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "warehouse"."starloom_main"."kept_orders__revised"
  ("order_id", _change)
SELECT "order_id", coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 FROM (
  SELECT "order_id" FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
) AS revised;

-- write, if $deliveries and $contested and not $rebuilds and $changes
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'kept_orders' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $contested and $rebuilds and $changes: Tell the tables that are computed from this one what to read again
INSERT INTO "warehouse"."starloom_main"."kept_orders__revised"
  ("order_id", _change)
SELECT "order_id", coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 FROM (
  SELECT "order_id" FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS w WHERE _known OR _delivery < $first_delivery
  UNION ALL
  SELECT "order_id" FROM "kept_orders__lapsed"
) AS revised;

-- write, if $deliveries and $contested and $rebuilds and $changes
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'kept_orders' AS table_name, 'change' AS mark, CAST(coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) + 1 AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries and $withdraws: Record the deliveries that were read again, and those that no longer stand
MERGE INTO "warehouse"."starloom_main"."deliveries" AS t
USING (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=201433a4 :format=ffe52780 :path=f4b0c5f :types=1aaaf03c customer=a3ca4c7b order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS s ON table_name = 'kept_orders' AND t.delivery = s._delivery
WHEN MATCHED THEN UPDATE SET skipped = s.skipped, logic = coalesce(s.logic, t.logic), replaced_by = s.replaced_by;

-- write, if $deliveries and $withdraws
DELETE FROM "warehouse"."starloom_main"."quarantine" AS t
USING (SELECT _delivery AS delivery FROM (
  SELECT _delivery, FALSE AS skipped, 'v3 :bad_rows=201433a4 :format=ffe52780 :path=f4b0c5f :types=1aaaf03c customer=a3ca4c7b order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a' AS logic, CAST(NULL AS BIGINT) AS replaced_by FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('reread')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, NULL FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('unloaded')) AS f
  UNION ALL
  SELECT _delivery, TRUE, NULL, replaced_by FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('rewritten', 'outgrown')) AS f
) AS w) AS s
WHERE t.delivery = s.delivery AND table_name = 'kept_orders';

-- write, if $deliveries and $withdraws: What these outranked of each other is kept now
DELETE FROM "warehouse"."starloom_main"."delivery_overlaps" WHERE table_name = 'kept_orders' AND delivery IN ($withdrawn) AND other IN ($withdrawn);

-- write, if $deliveries: Record the deliveries
INSERT INTO "warehouse"."starloom_main"."deliveries"
  ("table_name", "delivery", "path", "fingerprint", "path_values", "stamp", "skipped", "run",
    "loaded_at", "logic", "content_size", "replaced_by", "first_path", "displaced")
SELECT 'kept_orders', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=201433a4 :format=ffe52780 :path=f4b0c5f :types=1aaaf03c customer=a3ca4c7b order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a', content_size, NULL, NULL, NULL FROM (SELECT * FROM "kept_orders__files" AS f WHERE _fate IN ('new')) AS f;

-- measure, if $deliveries and not $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "warehouse"."starloom_main"."kept_orders" AS f WHERE _delivery >= $first_delivery
) AS counted;

-- measure, if $deliveries and $contested and $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN FALSE THEN 1 END) AS late_rows,
    count(CASE WHEN FALSE THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "warehouse"."starloom_main"."kept_orders" AS f WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "kept_orders__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id")
) AS counted;

-- ==== fact_sale.read ==== (kept_lines.load), (kept_orders.load), (dim_customer.read), (dim_store.read)

-- probe
SELECT *,
  seen_0 < latest_0 OR revised_0 OR seen_1 < latest_1 OR revised_1 OR new_logic AS fresh,
  new_logic AS whole,
  new_logic AND unloaded_input AS lacks_input
FROM (
  SELECT
    coalesce(CAST((SELECT max(detail) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_lines') AS BIGINT), -1) AS seen_0,
    coalesce((SELECT max(_delivery) FROM "warehouse"."starloom_main"."kept_lines"), 0) AS latest_0,
    coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_lines'), 0) AS passed_revision_0,
    coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_lines' AND mark = 'change'), 0) AS revision_0,
    coalesce((SELECT max(_change) FROM "warehouse"."starloom_main"."kept_lines__revised"), 0)
      > coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_lines'), 0) AS revised_0,
    coalesce(CAST((SELECT max(detail) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_orders') AS BIGINT), -1) AS seen_1,
    coalesce((SELECT max(_delivery) FROM "warehouse"."starloom_main"."kept_orders"), 0) AS latest_1,
    coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_orders'), 0) AS passed_revision_1,
    coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_orders' AND mark = 'change'), 0) AS revision_1,
    coalesce((SELECT max(_change) FROM "warehouse"."starloom_main"."kept_orders__revised"), 0)
      > coalesce((SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'passed:kept_orders'), 0) AS revised_1,
    NOT coalesce((SELECT max(detail) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'computed') = '741c52e2/eb91d634'
      AND (SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'computed')
      >= (SELECT coalesce(max(delivery), 0) FROM "warehouse"."starloom_main"."deliveries" WHERE table_name = 'fact_sale'), FALSE) AS new_logic,
    (SELECT count(CASE WHEN table_name = 'fact_sale' THEN 1 END) > 0 AND count(DISTINCT CASE WHEN table_name IN ('kept_lines',
      'kept_orders') THEN table_name END) < 2
      FROM "warehouse"."starloom_main"."deliveries" WHERE delivery IS NOT NULL) AS unloaded_input
) AS marks;

-- probe, if $fresh
SELECT coalesce(min(_delivery), 0) AS waited_from
FROM (
  SELECT (SELECT max(reached) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'waiting') AS _delivery
  UNION ALL
  SELECT _delivery FROM "warehouse"."starloom_main"."kept_lines" AS f WHERE EXISTS (SELECT 1 FROM (SELECT "order_id", "line" FROM "warehouse"."starloom_main"."kept_lines__revised" WHERE $revised_0 AND _change > $passed_revision_0) AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line")
) AS bounds;

-- probe, if $fresh: Count the rows whose partner has not come
SELECT count(*) AS waiting, coalesce(min(r0._delivery), $latest_0 + 1) AS first_waiting
FROM "warehouse"."starloom_main"."kept_lines" AS r0
LEFT JOIN "warehouse"."starloom_main"."kept_orders" AS r1 ON r1."order_id" = r0."order_id"
WHERE ($new_logic OR $revised_1 OR r0._delivery >= $waited_from)
  AND r1._delivery IS NULL;

-- work, if $fresh and $whole
CREATE OR REPLACE TEMP TABLE "fact_sale__covered" AS
SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM "warehouse"."main"."fact_sale"
) AS listed;

-- work, if $fresh and not $whole: The rows that a change upstream may have altered or removed
CREATE OR REPLACE TEMP TABLE "fact_sale__covered" AS
SELECT DISTINCT "order_id", "line" FROM (
  SELECT r0."order_id" AS "order_id", r0."line" AS "line" FROM (
    SELECT "order_id", "line" FROM "warehouse"."starloom_main"."kept_lines__revised" WHERE $revised_0 AND _change > $passed_revision_0
  ) AS r0
  UNION ALL
  SELECT r0."order_id" AS "order_id", r0."line" AS "line" FROM "warehouse"."starloom_main"."kept_lines" AS r0
  WHERE EXISTS (
    SELECT 1 FROM (
      SELECT "order_id" FROM "warehouse"."starloom_main"."kept_orders__revised" WHERE $revised_1 AND _change > $passed_revision_1
    ) AS r1
    WHERE r1."order_id" = r0."order_id"
  )
  UNION ALL
  SELECT r0."order_id" AS "order_id", r0."line" AS "line" FROM "warehouse"."starloom_main"."kept_lines" AS r0
  WHERE EXISTS (
    SELECT 1 FROM (
      SELECT * FROM "warehouse"."starloom_main"."kept_orders" WHERE CASE WHEN $whole THEN -1 ELSE $seen_1 END < $latest_1
        AND _delivery > CASE WHEN $whole THEN -1 ELSE $seen_1 END
    ) AS r1
    WHERE r1."order_id" = r0."order_id"
  )
) AS listed;

-- probe, if $fresh
SELECT count(*) > 0 AS replaces
FROM (SELECT 1 AS found FROM (
  SELECT "order_id", "line" FROM "warehouse"."main"."fact_sale"
) AS f WHERE EXISTS (SELECT 1 FROM "fact_sale__covered" AS cov WHERE cov."order_id" = f."order_id" AND cov."line" = f."line") LIMIT 1) AS replaced;

-- read, if $fresh
CREATE OR REPLACE TEMP TABLE "fact_sale__typed" AS
SELECT
  "order_id#typed" AS "order_id",
  "line#typed" AS "line",
  "cents#typed" AS "cents",
  "customer#typed" AS "customer",
  "store#typed" AS "store",
  "ordered_at#typed" AS "ordered_at",
  _delivery, _problem
FROM (
  SELECT *,
    CASE
      WHEN $misfit_in_order_id
        THEN 'column order_id: "' || CAST("order_id" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_line
        THEN 'column line: "' || CAST("line" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_cents
        THEN 'column cents: "' || CAST("cents" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_store
        THEN 'column store: "' || CAST("store" AS VARCHAR) || '" does not fit int' || '; if it is valid, widen the type, or set `null_values` on the source'
      WHEN $misfit_in_ordered_at
        THEN 'column ordered_at: "' || CAST("ordered_at" AS VARCHAR) || '" does not fit timestamp' || CASE
          WHEN regexp_full_match(CAST("ordered_at" AS VARCHAR), '[^1-9]*')
            THEN '; if it stands for no value, add it to `null_values` on the source'
          WHEN regexp_full_match(CAST("ordered_at" AS VARCHAR), '\s*-?\d+(\.\d+)?([eE]\+?\d+)?\s*')
            THEN '; if it counts from 1970, set `format` on the column to epoch_s (10 digits today), epoch_ms (13), epoch_us (16), epoch_ns (19) or epoch_days (5)'
          WHEN TRUE THEN '; if it is valid, set `format` on the column, such as "%d/%m/%Y %H:%M:%S"'
        END
    END AS _problem
  FROM (
    SELECT *,
      $value_of_order_id AS "order_id#typed",
      $value_of_line AS "line#typed",
      $value_of_cents AS "cents#typed",
      $value_of_customer AS "customer#typed",
      $value_of_store AS "store#typed",
      $value_of_ordered_at AS "ordered_at#typed"
    FROM (
      SELECT
        $from_order_id AS "order_id",
        $from_line AS "line",
        $from_cents AS "cents",
        $from_customer AS "customer",
        $from_store AS "store",
        $from_ordered_at AS "ordered_at",
        CAST($first_delivery AS BIGINT) AS _delivery
      FROM (
        WITH
        lines AS (
          SELECT "order_id", "line", "cents"
          FROM "warehouse"."starloom_main"."kept_lines" AS r0
          WHERE r0._delivery > CASE WHEN $whole THEN -1 ELSE $seen_0 END
          UNION ALL
          SELECT "order_id", "line", "cents"
          FROM "warehouse"."starloom_main"."kept_lines" AS r0
          WHERE NOT $whole
            AND NOT (r0._delivery > CASE WHEN $whole THEN -1 ELSE $seen_0 END)
            AND EXISTS (SELECT 1 FROM "fact_sale__covered" AS k WHERE k."order_id" = r0."order_id" AND k."line" = r0."line")
        ),
        orders AS (
          SELECT "order_id", "customer", "store", "ordered_at"
          FROM "warehouse"."starloom_main"."kept_orders"
        )
        SELECT * FROM (
          select * from lines join orders using (order_id)
        ) AS q
      ) AS delivered
    ) AS as_written
  ) AS converted
) AS checked;

-- work, if $deliveries
CREATE OR REPLACE TEMP TABLE "fact_sale__files" AS
SELECT * FROM (VALUES ($files)) AS f (_delivery, _fate, _run, _at, replaced_by, _path, fingerprint,
  path_values, stamp, content_size);

-- work, if $deliveries: Compute the table's columns, and what is wrong with each row
CREATE OR REPLACE TEMP VIEW "fact_sale__rows" AS
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record,
  FALSE AS _deleted,
  CASE
    WHEN _problem IS NOT NULL THEN _problem
    WHEN "amount#failed" IS NOT NULL THEN "amount#failed"
    WHEN "order_id" IS NULL THEN 'column order_id is empty, but it identifies the row'
    WHEN "line" IS NULL THEN 'column line is empty, but it identifies the row'
    WHEN NOT coalesce(TRY(coalesce((amount >= 0), TRUE)), FALSE)
      THEN 'column amount: ' || coalesce('"' || CAST("amount" AS VARCHAR) || '"', 'NULL') || ' breaks the check amount >= 0'
  END AS _problem
FROM (
  SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", "cents", "amount#failed",
    _delivery, _record, _problem
  FROM (
    SELECT *,
      TRY(CAST((cents / 100) AS DECIMAL(18,2))) AS "amount",
      CASE
        WHEN TRY(CAST((cents / 100) AS DECIMAL(18,2)) IS NULL) IS NULL
          THEN 'column amount: cents / 100 cannot be computed as decimal(18,2)' || ' where ' || 'cents = ' || coalesce(CAST("cents" AS VARCHAR), 'NULL')
      END AS "amount#failed"
    FROM (
      SELECT *, rowid AS _record FROM "fact_sale__typed"
    ) AS known
  ) AS derived
) AS named;

-- probe, if $deliveries: Rows that come in rising order have no repeats, which is far quicker to see than to count
SELECT count(*) AS unsorted
FROM (
  SELECT 1 FROM "fact_sale__rows"
  QUALIFY ("order_id", "line") <= lag(("order_id", "line")) OVER () OR NOT ("order_id" IS NOT NULL AND "line" IS NOT NULL)
  LIMIT 1
) AS fallen;

-- measure, if $deliveries and $unsorted
SELECT
  CAST(min("order_id") AS VARCHAR) AS low_1,
  CAST(max("order_id") AS VARCHAR) AS high_1,
  CAST(min("line") AS VARCHAR) AS low_2,
  CAST(max("line") AS VARCHAR) AS high_2,
  CAST(min(CAST("ordered_at" AS TIMESTAMP)) AS VARCHAR) AS low_time,
  CAST(max(CAST("ordered_at" AS TIMESTAMP)) AS VARCHAR) AS high_time,
  count(*) - count(DISTINCT hash("order_id", "line")) AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "fact_sale__rows";

-- measure, if $deliveries and not $unsorted
SELECT
  CAST(min("order_id") AS VARCHAR) AS low_1,
  CAST(max("order_id") AS VARCHAR) AS high_1,
  CAST(min("line") AS VARCHAR) AS low_2,
  CAST(max("line") AS VARCHAR) AS high_2,
  CAST(min(CAST("ordered_at" AS TIMESTAMP)) AS VARCHAR) AS low_time,
  CAST(max(CAST("ordered_at" AS TIMESTAMP)) AS VARCHAR) AS high_time,
  0 AS repeats,
  count(*) AS "rows",
  count(_problem) AS bad_rows,
  count(_problem) AS rejected_rows
FROM "fact_sale__rows";

-- gate, if $deliveries and $bad_rows
SELECT _delivery, _record, _problem, count(*) OVER () AS _count
FROM "fact_sale__rows"
WHERE _problem IS NOT NULL
ORDER BY _delivery, _record
LIMIT 10;

-- gate, if $deliveries and $repeats
WITH variants AS (
  SELECT "order_id", "line", min(_delivery) AS _first, min_by(_record, _delivery) AS _record,
    count(*) OVER (PARTITION BY "order_id", "line", _rank) AS _count
  FROM (SELECT *, CASE WHEN $trial OR _delivery < $first_delivery THEN _delivery END AS _rank FROM "fact_sale__rows") AS ranked
  WHERE hash("order_id", "line") IN (SELECT hash("order_id", "line") FROM "fact_sale__rows" GROUP BY 1 HAVING count(*) > 1)
  GROUP BY "order_id", "line", "amount", "ordered_at", "customer", "store", _deleted, _rank
)
SELECT _first, _record, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL') || ' has rows that differ' || '; nothing says which is right, so set `sequence` to a column that ranks them', count(*) OVER ()
FROM variants
WHERE _count > 1
ORDER BY "order_id", "line", _first, _record
LIMIT 10;

-- probe, if $deliveries: Rows need ranking only if a grain may have more than one
SELECT CAST($replaces AS BOOLEAN)
  AND EXISTS (
  SELECT 1 FROM (
    SELECT "order_id", "line", _delivery FROM "warehouse"."main"."fact_sale" AS f
  ) AS f
) AS rebuilds, CAST($replaces AS BOOLEAN)
  AND EXISTS (
  SELECT 1 FROM (
    SELECT "order_id", "line", _delivery FROM "warehouse"."main"."fact_sale" AS f
  ) AS f
)
  OR $repeats > 0
  OR EXISTS (
  SELECT 1 FROM "warehouse"."main"."fact_sale" AS f WHERE f."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
    AND f."line" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
) AS contested;

-- work, if $deliveries and $contested and not $rebuilds: What is stored for the batch's grains
CREATE OR REPLACE TEMP TABLE "fact_sale__rivals" AS
SELECT *, FALSE AS _leaves, FALSE AS _falls, FALSE AS _is_doubled FROM (
  SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _loaded_at, FALSE AS _deleted FROM "warehouse"."main"."fact_sale" AS f
) AS f
WHERE f."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND f."line" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER)
  AND EXISTS (SELECT 1 FROM "fact_sale__rows" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP TABLE "fact_sale__contests" AS
SELECT "order_id", "line" FROM "fact_sale__rivals"
UNION ALL
SELECT "order_id", "line" FROM "fact_sale__rows" WHERE $repeats > 0 GROUP BY "order_id", "line" HAVING count(*) > 1;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "fact_sale__offered" AS
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record, _deleted FROM "fact_sale__rows" AS f
WHERE EXISTS (SELECT 1 FROM "fact_sale__contests" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "fact_sale__challengers" AS
SELECT *, FALSE AS _returns FROM "fact_sale__offered";

-- work, if $deliveries and $contested and $rebuilds: The grains that the batch brings, and those that lose a row
CREATE OR REPLACE TEMP TABLE "fact_sale__touched" AS
SELECT "order_id", "line" FROM "fact_sale__rows"
UNION ALL
SELECT "order_id", "line" FROM (
  SELECT "order_id", "line", _delivery FROM "warehouse"."main"."fact_sale" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "fact_sale__covered" AS cov WHERE cov."order_id" = f."order_id" AND cov."line" = f."line");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP TABLE "fact_sale__rivals" AS
SELECT f.*, TRUE AS _leaves, TRUE AS _falls, FALSE AS _is_doubled
FROM (
  SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _loaded_at, FALSE AS _deleted FROM "warehouse"."main"."fact_sale" AS f
) AS f
WHERE EXISTS (SELECT 1 FROM "fact_sale__touched" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "fact_sale__offered" AS
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record, _deleted FROM "fact_sale__rows";

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "fact_sale__challengers" AS
SELECT f.* FROM (
  SELECT *, FALSE AS _returns FROM "fact_sale__offered"
) AS f;

-- work, if $deliveries and $contested: The higher sequence wins, then the later delivery; a row that says nothing new leaves the stored one alone
CREATE OR REPLACE TEMP TABLE "fact_sale__settled" AS
WITH best AS (
  SELECT * FROM "fact_sale__challengers"
  QUALIFY $repeats = 0 OR row_number() OVER (PARTITION BY "order_id", "line" ORDER BY _delivery DESC) = 1
), paired AS (
  SELECT n.*, coalesce(o._loaded_at, $now) AS _loaded_at, coalesce(NOT o._deleted, FALSE) AS _known,
    (n._deleted IS DISTINCT FROM o._deleted
      OR NOT n._deleted
      AND (n."amount" IS DISTINCT FROM o."amount"
      OR n."ordered_at" IS DISTINCT FROM o."ordered_at"
      OR n."customer" IS DISTINCT FROM o."customer"
      OR n."store" IS DISTINCT FROM o."store")
      OR o._is_doubled) AS _is_news, o._leaves, o._delivery AS _was
  FROM best AS n
  LEFT JOIN "fact_sale__rivals" AS o ON o."order_id" = n."order_id" AND o."line" = n."line"
  WHERE o._delivery IS NULL OR o._falls OR n._delivery > o._delivery
)
SELECT * FROM paired WHERE _is_news;

-- work, if $deliveries and $contested and $rebuilds: The stored rows that nothing replaces
CREATE OR REPLACE TEMP TABLE "fact_sale__lapsed" AS
SELECT "order_id", "line", _deleted FROM "fact_sale__rivals" AS f
WHERE _falls AND NOT EXISTS (SELECT 1 FROM "fact_sale__challengers" AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line");

-- probe, if $deliveries and $contested and not $rebuilds
SELECT
  count(CASE WHEN _known OR NOT TRUE THEN 1 END) AS replacements, 0 AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + 0 AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "fact_sale__settled";

-- probe, if $deliveries and $contested and $rebuilds
SELECT
  count(CASE WHEN _known OR NOT (_is_news AND _delivery >= $first_delivery) THEN 1 END) AS replacements, (SELECT count(*) FROM "fact_sale__lapsed") AS lapses,
  count(CASE WHEN _is_news AND (_known OR _delivery < $first_delivery) THEN 1 END) + (SELECT count(*) FROM "fact_sale__lapsed") AS changes,
  count(CASE WHEN NOT _is_news AND _delivery <> _was THEN 1 END) AS relabels
FROM "fact_sale__settled";

-- probe, if $deliveries and $contested and $rebuilds: The winners need not come from the batch
SELECT CAST(min("order_id") AS VARCHAR) AS low_1, CAST(max("order_id") AS VARCHAR) AS high_1,
  CAST(min("line") AS VARCHAR) AS low_2, CAST(max("line") AS VARCHAR) AS high_2,
  CAST(min(CAST("ordered_at" AS TIMESTAMP)) AS VARCHAR) AS low_time,
  CAST(max(CAST("ordered_at" AS TIMESTAMP)) AS VARCHAR) AS high_time FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS w;

-- measure, if $deliveries and $contested and $rebuilds and $lapses
SELECT count(*) AS deleted_rows, 100.0 * count(*) / greatest((SELECT count(*) FROM "warehouse"."main"."fact_sale" AS f), 1) AS deleted_pct FROM (SELECT * FROM "fact_sale__lapsed" WHERE NOT _deleted) AS d;

-- work, if $deliveries and $contested and $rebuilds
CREATE OR REPLACE TEMP VIEW "fact_sale__incoming" AS
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record, _loaded_at FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and $contested and not $rebuilds
CREATE OR REPLACE TEMP VIEW "fact_sale__incoming" AS
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record, $now AS _loaded_at FROM "fact_sale__rows" AS n
WHERE NOT EXISTS (SELECT 1 FROM "fact_sale__contests" AS c WHERE c."order_id" = n."order_id" AND c."line" = n."line")
UNION ALL
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record, _loaded_at FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS w WHERE NOT _deleted;

-- work, if $deliveries and not $contested
CREATE OR REPLACE TEMP VIEW "fact_sale__incoming" AS
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", _delivery, _record, $now AS _loaded_at FROM "fact_sale__rows" AS n;

-- compare, if $deliveries and not $contested and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM "fact_sale__incoming"
) AS c) AS changed
ORDER BY "order_id", "line"
LIMIT 5;

-- compare, if $deliveries and $contested and not $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM "fact_sale__incoming"
  UNION ALL
  SELECT "order_id", "line" FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS w
) AS c) AS changed
ORDER BY "order_id", "line"
LIMIT 5;

-- compare, if $deliveries and $contested and $rebuilds and $trial: A trial ends here, and fails if it would change anything
SELECT NULL, NULL, 'order_id = ' || coalesce(CAST("order_id" AS VARCHAR), 'NULL')
  || ', line = ' || coalesce(CAST("line" AS VARCHAR), 'NULL'), count(*) OVER ()
FROM (SELECT DISTINCT "order_id", "line" FROM (
  SELECT "order_id", "line" FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS w
  UNION ALL
  SELECT "order_id", "line" FROM "fact_sale__lapsed" WHERE NOT _deleted
) AS c) AS changed
ORDER BY "order_id", "line"
LIMIT 5;

-- ==== fact_sale.infer.store_sk ==== fact_sale.read, (dim_store.load)

-- probe
SELECT (SELECT count(*) FROM "warehouse"."main"."dim_store" WHERE _retired) AS orphans, relinks_all AS relinks_all
FROM (
  SELECT max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN detail END)
    IS DISTINCT FROM 'dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS relinks_all
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- work, if $relinks_all
CREATE OR REPLACE TEMP VIEW "fact_sale__unlinked" AS
SELECT "store" FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "store_sk#reserved"
  FROM "warehouse"."main"."fact_sale" AS ruled
) AS f
WHERE f."store_sk#reserved" IS NULL AND f."store" IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."fact_sale__given_up" AS g WHERE g._lookup = 'store_sk' AND g."order_id" = f."order_id" AND g."line" = f."line");

-- work, if not $relinks_all
CREATE OR REPLACE TEMP VIEW "fact_sale__unlinked" AS
SELECT "store" FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'store_sk'
UNION ALL
SELECT "store" FROM "warehouse"."main"."fact_sale" AS f
WHERE $orphans > 0 AND "store_sk" IN (SELECT "store_sk" FROM "warehouse"."main"."dim_store" WHERE _retired);

-- work, if $deliveries
CREATE OR REPLACE TEMP VIEW "fact_sale__wanted" AS
SELECT * FROM "fact_sale__unlinked"
UNION ALL
SELECT "store" FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "store_sk#reserved"
  FROM "fact_sale__incoming" AS ruled
) AS f WHERE f."store_sk#reserved" IS NULL AND f."store" IS NOT NULL;

-- work, if not $deliveries
CREATE OR REPLACE TEMP VIEW "fact_sale__wanted" AS
SELECT * FROM "fact_sale__unlinked";

-- probe
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("store_sk") AS highest FROM "warehouse"."main"."dim_store") AS stored
LEFT JOIN "warehouse"."starloom_main"."marks" ON TRUE;

-- work: A placeholder for each member that has not come
CREATE OR REPLACE TEMP TABLE "fact_sale__placeholders" AS
SELECT CAST($last_key AS BIGINT) + row_number() OVER (ORDER BY "store") AS "store_sk", "store",
  'Unknown' AS "region",
  FALSE AS "is_deleted",
  TRUE AS "is_inferred",
  FALSE AS _retired,
  $now AS _loaded_at,
  $now AS _updated_at
FROM (SELECT DISTINCT "store" FROM "fact_sale__wanted" WHERE "store" IS NOT NULL) AS k
WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."main"."dim_store" AS d WHERE d."store_sk" > 0 AND NOT d._retired AND d."store" = k."store");

-- measure
SELECT count(*) AS inferred_2, count(*) AS inferred_rows FROM "fact_sale__placeholders";

-- write, if $inferred_2
DELETE FROM "warehouse"."main"."dim_store" AS t
USING "fact_sale__placeholders" AS s
WHERE t."store_sk" = s."store_sk";

-- write, if $inferred_2
INSERT INTO "warehouse"."main"."dim_store"
  ("store_sk", "store", "region", "is_deleted", "is_inferred", _retired, _loaded_at, _updated_at)
SELECT "store_sk", "store", "region", "is_deleted", "is_inferred", _retired, _loaded_at, _updated_at
FROM "fact_sale__placeholders";

-- write, if $inferred_2 and $deliveries: Have dim_store look for placeholders that no row needs
INSERT INTO "warehouse"."starloom_main"."marks"
  ("table_name", "mark", "reached", "detail")
SELECT 'dim_store', 'sweep', $run, 'fact_sale.store_sk made';

-- write, if $inferred_2
MERGE INTO "warehouse"."starloom_main"."marks" AS t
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
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- work, if $behind and not $relink_all: The pending rows whose member has come
CREATE OR REPLACE TEMP TABLE "fact_sale__answered" AS
SELECT "order_id", "line", "ordered_at", "customer", _delivery FROM (
  SELECT f.*, coalesce(d1."customer_sk", -1) AS "customer_sk"
  FROM (SELECT * FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'customer_sk') AS f
  LEFT JOIN (
    SELECT * FROM "warehouse"."main"."dim_customer" AS d
    WHERE "customer_sk" > 0 AND NOT _retired
      AND EXISTS (SELECT 1 FROM (SELECT DISTINCT "customer" FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'customer_sk') AS k WHERE d."customer" = k."customer")
      AND _link_to = TIMESTAMP '9999-12-31 23:59:59.999999'
  ) AS d1 ON d1."customer" = f."customer"
) AS retried
WHERE "customer_sk" <> -1;

-- work, if $behind and not $relink_all: The keys that changes have touched, and whether any copied value has changed
CREATE OR REPLACE TEMP TABLE "fact_sale__moved" AS
SELECT d."customer", m.*
FROM (
  SELECT _was, min(_from) AS _from, max(_to) AS _to,
    max(_column IS NOT NULL OR NOT _retired AND _from = TIMESTAMP '0001-01-01 00:00:00' AND _to = TIMESTAMP '9999-12-31 23:59:59.999999') AS _changed
  FROM (
    SELECT * FROM "warehouse"."starloom_main"."dim_customer__changes"
    WHERE _change > $passed AND _change <= $last_change AND (_column IS NULL OR _column = 'city')
  ) AS unpassed
  GROUP BY _was
) AS m
JOIN "warehouse"."main"."dim_customer" AS d ON d."customer_sk" = m._was;

-- probe, if $behind and not $relink_all
SELECT *, entries + moves > 0 AS suspected
FROM (
  SELECT
    min("ordered_at") AS low_wait,
    max("ordered_at") AS high_wait,
    count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
  FROM "fact_sale__answered"
) AS waiting
CROSS JOIN (
  SELECT count(*) AS moves, min(_from) AS low_move, max(_to) AS high_move, coalesce(max(_changed), FALSE) AS copies_changed
  FROM "fact_sale__moved"
) AS changed;

-- work, if $behind and not $relink_all and $suspected: Those rows, and the linked ones in the times that a change touched
CREATE OR REPLACE TEMP TABLE "fact_sale__found" AS
SELECT f."order_id", f."line", f."amount", f."ordered_at", e."customer" AS "customer", f."store",
  f."customer_sk", CASE WHEN $copies_changed THEN f."city" END AS "city", f."is_late", f."store_sk",
  f._delivery, f._loaded_at, f._updated_at
FROM "warehouse"."main"."fact_sale" AS f
JOIN "fact_sale__answered" AS e ON e."order_id" = f."order_id" AND e."line" = f."line"
WHERE f."customer_sk" = -1
  AND f._delivery BETWEEN $low_delivery AND $high_delivery
  AND f."ordered_at" BETWEEN CAST($low_wait AS TIMESTAMP) AND CAST($high_wait AS TIMESTAMP)
UNION ALL
SELECT f."order_id", f."line", f."amount", f."ordered_at", m."customer" AS "customer", f."store",
  f."customer_sk", CASE WHEN $copies_changed THEN f."city" END AS "city", f."is_late", f."store_sk",
  f._delivery, f._loaded_at, f._updated_at
FROM "warehouse"."main"."fact_sale" AS f
JOIN "fact_sale__moved" AS m ON m._was = f."customer_sk" AND f."ordered_at" BETWEEN m._from AND m._to
WHERE $moves > 0 AND f."ordered_at" BETWEEN $low_move AND $high_move;

-- work, if $behind and not $relink_all and $suspected
CREATE OR REPLACE TEMP VIEW "fact_sale__suspects" AS
SELECT * FROM "fact_sale__found";

-- work, if $behind and $relink_all: The lookup is new or its rules changed, so every row is a suspect
CREATE OR REPLACE TEMP VIEW "fact_sale__suspects" AS
SELECT * FROM "warehouse"."main"."fact_sale" AS f
WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."fact_sale__given_up" AS g WHERE g._lookup = 'customer_sk' AND g."order_id" = f."order_id" AND g."line" = f."line");

-- probe, if $behind and $relink_all
SELECT EXISTS (SELECT 1 FROM "warehouse"."main"."fact_sale" AS f) AS suspected, TRUE AS copies_changed;

-- work, if $behind and $suspected: Look up again the rows that wait, and those that a change concerns
CREATE OR REPLACE TEMP TABLE "fact_sale__relinked" AS
SELECT n.*, coalesce(p._queued_at, $now) AS _queued_at
FROM (
  SELECT * FROM (
    SELECT f."order_id", f."line", f."amount", f."ordered_at", f."customer", f."store", f."store_sk",
      f._delivery, f._loaded_at,
      coalesce(d1."customer_sk", -1) AS "customer_sk",
      d1."city" AS "city",
      d1."customer_sk" IS NULL AND f."customer" IS NOT NULL AND f."ordered_at" IS NOT NULL AS "is_late",
      f."customer_sk" AS "customer_sk#before",
      f."city" AS "city#before",
      f."is_late" AS "is_late#before",
      $now AS _updated_at
    FROM "fact_sale__suspects" AS f
    ASOF LEFT JOIN (
      SELECT * FROM "warehouse"."main"."dim_customer" AS d
      WHERE "customer_sk" > 0 AND NOT _retired
        AND EXISTS (SELECT 1 FROM "fact_sale__suspects" AS k WHERE d."customer" = k."customer")
    ) AS d1 ON d1."customer" = f."customer" AND f."ordered_at" >= d1._link_from
  ) AS looked_up
  WHERE $relink_all AND "customer_sk" = -1 OR ("customer_sk" IS DISTINCT FROM "customer_sk#before"
    OR $copies_changed AND "city" IS DISTINCT FROM "city#before"
    OR "is_late" IS DISTINCT FROM "is_late#before")
) AS n
LEFT JOIN (SELECT * FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE $relink_all AND _lookup = 'customer_sk') AS p ON p."order_id" = n."order_id" AND p."line" = n."line";

-- measure, if $behind and $suspected
SELECT
  count(*) AS relinked, min(_delivery) AS first_relinked, max(_delivery) AS last_relinked,
  count(CASE WHEN $relink_all OR "customer_sk#before" = -1 OR "customer_sk" = -1 THEN 1 END) AS queued, count(CASE WHEN "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL THEN 1 END) AS missing,
  count(CASE WHEN "customer_sk#before" = -1 AND "customer_sk" <> -1 THEN 1 END) AS reconciled_rows,
  count(CASE WHEN "customer_sk#before" <> -1 THEN 1 END) AS rekeyed_rows
FROM "fact_sale__relinked";

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__answered";

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__moved";

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__found";

-- write, if $behind and $suspected and $relinked
DELETE FROM "warehouse"."main"."fact_sale" AS t
USING "fact_sale__relinked" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line"
  AND t._delivery BETWEEN $first_relinked AND $last_relinked;

-- write, if $behind and $suspected and $relinked
INSERT INTO "warehouse"."main"."fact_sale"
  ("order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city", "is_late",
    "store_sk", _delivery, _loaded_at, _updated_at)
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city",
  "is_late", "store_sk", _delivery, _loaded_at, _updated_at
FROM "fact_sale__relinked" AS f;

-- write, if $behind and $suspected and $relinked and $queued
DELETE FROM "warehouse"."starloom_main"."fact_sale__pending" AS t
USING (SELECT 'customer_sk' AS _lookup, "order_id", "line" FROM "fact_sale__relinked") AS s
WHERE t._lookup = s._lookup AND t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $behind and $suspected and $relinked and $missing
INSERT INTO "warehouse"."starloom_main"."fact_sale__pending"
  (_lookup, "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at)
SELECT 'customer_sk', "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at FROM "fact_sale__relinked" WHERE "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL;

-- write, if $behind
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'fact_sale' AS table_name, 'lookup:customer_sk' AS mark, CAST($last_change AS BIGINT) AS reached, CAST('dim_customer [customer ordered_at] by_time=true nearest=true reject=false copy=[city=city]' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__relinked";

-- ==== fact_sale.repair.store_sk ==== (fact_sale.repair.customer_sk), (dim_store.load)

-- probe
SELECT *, last_change <> passed OR relink_all AS behind
FROM (
  SELECT
    coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) AS last_change,
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN reached END), 0) AS passed,
    max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN detail END)
      IS DISTINCT FROM 'dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS relink_all
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- work, if $behind and not $relink_all: The pending rows whose member has come
CREATE OR REPLACE TEMP TABLE "fact_sale__answered" AS
SELECT "order_id", "line", "store", _delivery FROM (
  SELECT f.*, coalesce(d2."store_sk", -1) AS "store_sk"
  FROM (SELECT * FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'store_sk') AS f
  LEFT JOIN (
    SELECT * FROM "warehouse"."main"."dim_store" AS d
    WHERE "store_sk" > 0 AND NOT _retired
      AND EXISTS (SELECT 1 FROM (SELECT DISTINCT "store" FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'store_sk') AS k WHERE d."store" = k."store")
  ) AS d2 ON d2."store" = f."store"
) AS retried
WHERE "store_sk" <> -1;

-- work, if $behind and not $relink_all: The keys that changes have touched, and whether any copied value has changed
CREATE OR REPLACE TEMP TABLE "fact_sale__moved" AS
SELECT m.*
FROM (
  SELECT _was, min(_from) AS _from, max(_to) AS _to,
    max(_column IS NOT NULL OR NOT _retired AND _from = TIMESTAMP '0001-01-01 00:00:00' AND _to = TIMESTAMP '9999-12-31 23:59:59.999999') AS _changed
  FROM (
    SELECT * FROM "warehouse"."starloom_main"."dim_store__changes"
    WHERE _change > $passed AND _change <= $last_change
      AND _column IS NULL
      AND _to = TIMESTAMP '9999-12-31 23:59:59.999999'
  ) AS unpassed
  GROUP BY _was
) AS m;

-- probe, if $behind and not $relink_all
SELECT *, entries + moves > 0 AS suspected
FROM (
  SELECT
    count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
  FROM "fact_sale__answered"
) AS waiting
CROSS JOIN (
  SELECT count(*) AS moves, min(_from) AS low_move, max(_to) AS high_move, coalesce(max(_changed), FALSE) AS copies_changed
  FROM "fact_sale__moved"
) AS changed;

-- work, if $behind and not $relink_all and $suspected: Those rows, and the linked ones in the times that a change touched
CREATE OR REPLACE TEMP TABLE "fact_sale__found" AS
SELECT f."order_id", f."line", f."amount", f."ordered_at", f."customer", f."store", f."customer_sk",
  f."city", f."is_late", f."store_sk", f._delivery, f._loaded_at, f._updated_at
FROM "warehouse"."main"."fact_sale" AS f
JOIN "fact_sale__answered" AS e ON e."order_id" = f."order_id" AND e."line" = f."line"
WHERE f."store_sk" = -1 AND f._delivery BETWEEN $low_delivery AND $high_delivery
UNION ALL
SELECT f."order_id", f."line", f."amount", f."ordered_at", f."customer", f."store", f."customer_sk",
  f."city", f."is_late", f."store_sk", f._delivery, f._loaded_at, f._updated_at
FROM "warehouse"."main"."fact_sale" AS f
JOIN "fact_sale__moved" AS m ON m._was = f."store_sk"
WHERE $moves > 0;

-- work, if $behind and not $relink_all and $suspected
CREATE OR REPLACE TEMP VIEW "fact_sale__suspects" AS
SELECT * FROM "fact_sale__found";

-- work, if $behind and $relink_all: The lookup is new or its rules changed, so every row is a suspect
CREATE OR REPLACE TEMP VIEW "fact_sale__suspects" AS
SELECT * FROM "warehouse"."main"."fact_sale" AS f
WHERE NOT EXISTS (SELECT 1 FROM "warehouse"."starloom_main"."fact_sale__given_up" AS g WHERE g._lookup = 'store_sk' AND g."order_id" = f."order_id" AND g."line" = f."line");

-- probe, if $behind and $relink_all
SELECT EXISTS (SELECT 1 FROM "warehouse"."main"."fact_sale" AS f) AS suspected, TRUE AS copies_changed;

-- work, if $behind and $suspected: Look up again the rows that wait, and those that a change concerns
CREATE OR REPLACE TEMP TABLE "fact_sale__relinked" AS
SELECT n.*, coalesce(p._queued_at, $now) AS _queued_at
FROM (
  SELECT * FROM (
    SELECT f."order_id", f."line", f."amount", f."ordered_at", f."customer", f."store",
      f."customer_sk", f."city", f."is_late", f._delivery, f._loaded_at,
      coalesce(f."store_sk#reserved", coalesce(d2."store_sk", -1)) AS "store_sk",
      f."store_sk" AS "store_sk#before",
      $now AS _updated_at
    FROM (
      SELECT *,
        CASE WHEN (store = 0) THEN -2 END AS "store_sk#reserved"
      FROM "fact_sale__suspects" AS ruled
    ) AS f
    LEFT JOIN (
      SELECT * FROM "warehouse"."main"."dim_store" AS d
      WHERE "store_sk" > 0 AND NOT _retired
        AND EXISTS (SELECT 1 FROM "fact_sale__suspects" AS k WHERE d."store" = k."store")
    ) AS d2 ON d2."store" = f."store"
  ) AS looked_up
  WHERE $relink_all AND "store_sk" = -1 OR "store_sk" IS DISTINCT FROM "store_sk#before"
) AS n
LEFT JOIN (SELECT * FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE $relink_all AND _lookup = 'store_sk') AS p ON p."order_id" = n."order_id" AND p."line" = n."line";

-- measure, if $behind and $suspected
SELECT
  count(*) AS relinked, min(_delivery) AS first_relinked, max(_delivery) AS last_relinked,
  count(CASE WHEN $relink_all OR "store_sk#before" = -1 OR "store_sk" = -1 THEN 1 END) AS queued, count(CASE WHEN "store_sk" = -1 AND "store" IS NOT NULL THEN 1 END) AS missing,
  count(CASE WHEN "store_sk#before" = -1 AND "store_sk" <> -1 THEN 1 END) AS reconciled_rows,
  count(CASE WHEN "store_sk#before" <> -1 THEN 1 END) AS rekeyed_rows
FROM "fact_sale__relinked";

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__answered";

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__moved";

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__found";

-- write, if $behind and $suspected and $relinked
DELETE FROM "warehouse"."main"."fact_sale" AS t
USING "fact_sale__relinked" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line"
  AND t._delivery BETWEEN $first_relinked AND $last_relinked;

-- write, if $behind and $suspected and $relinked
INSERT INTO "warehouse"."main"."fact_sale"
  ("order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city", "is_late",
    "store_sk", _delivery, _loaded_at, _updated_at)
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city",
  "is_late", "store_sk", _delivery, _loaded_at, _updated_at
FROM "fact_sale__relinked" AS f;

-- write, if $behind and $suspected and $relinked and $queued
DELETE FROM "warehouse"."starloom_main"."fact_sale__pending" AS t
USING (SELECT 'store_sk' AS _lookup, "order_id", "line" FROM "fact_sale__relinked") AS s
WHERE t._lookup = s._lookup AND t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $behind and $suspected and $relinked and $missing
INSERT INTO "warehouse"."starloom_main"."fact_sale__pending"
  (_lookup, "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at)
SELECT 'store_sk', "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at FROM "fact_sale__relinked" WHERE "store_sk" = -1 AND "store" IS NOT NULL;

-- write, if $behind and $relink_all: Have dim_store look for placeholders that no row needs
INSERT INTO "warehouse"."starloom_main"."marks"
  ("table_name", "mark", "reached", "detail")
SELECT 'dim_store', 'sweep', $run, 'fact_sale.store_sk released';

-- write, if $behind
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'fact_sale' AS table_name, 'lookup:store_sk' AS mark, CAST($last_change AS BIGINT) AS reached, CAST('dim_store [store] by_time=false nearest=true reject=false copy=[] -2 if store = 0' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- work, if $behind and $suspected
DROP TABLE IF EXISTS temp."fact_sale__relinked";

-- ==== fact_sale.load ==== fact_sale.read, fact_sale.infer.store_sk, fact_sale.repair.customer_sk, fact_sale.repair.store_sk

-- probe, if $deliveries: Sorting is the faster join if some member has many versions
SELECT EXISTS (
  SELECT 1 FROM "warehouse"."main"."dim_customer"
  WHERE NOT is_current
    AND _link_to >= CAST($low_time AS TIMESTAMP) AND _link_from <= CAST($high_time AS TIMESTAMP)
  GROUP BY hash("customer") HAVING count(*) > 64
) AS deep_history;

-- work, if $deliveries and not $deep_history: Find each row's members
CREATE OR REPLACE TEMP VIEW "fact_sale__linked" AS
SELECT f.*,
  coalesce(d1."customer_sk", -1) AS "customer_sk",
  d1."city" AS "city",
  d1."customer_sk" IS NULL AND f."customer" IS NOT NULL AND f."ordered_at" IS NOT NULL AS "is_late",
  coalesce(f."store_sk#reserved", coalesce(d2."store_sk", -1)) AS "store_sk",
  $now AS _updated_at
FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "store_sk#reserved"
  FROM "fact_sale__incoming" AS ruled
) AS f
LEFT JOIN (
  SELECT * FROM "warehouse"."main"."dim_customer" AS d
  WHERE "customer_sk" > 0 AND NOT _retired
    AND _link_to >= CAST($low_time AS TIMESTAMP) AND _link_from <= CAST($high_time AS TIMESTAMP)
) AS d1 ON d1."customer" = f."customer" AND f."ordered_at" BETWEEN d1._link_from AND d1._link_to
LEFT JOIN (
  SELECT * FROM "warehouse"."main"."dim_store" AS d
  WHERE "store_sk" > 0 AND NOT _retired
) AS d2 ON d2."store" = f."store";

-- work, if $deliveries and $deep_history: Find each row's members
CREATE OR REPLACE TEMP VIEW "fact_sale__linked" AS
SELECT f.*,
  coalesce(d1."customer_sk", -1) AS "customer_sk",
  d1."city" AS "city",
  d1."customer_sk" IS NULL AND f."customer" IS NOT NULL AND f."ordered_at" IS NOT NULL AS "is_late",
  coalesce(f."store_sk#reserved", coalesce(d2."store_sk", -1)) AS "store_sk",
  $now AS _updated_at
FROM (
  SELECT *,
    CASE WHEN (store = 0) THEN -2 END AS "store_sk#reserved"
  FROM "fact_sale__incoming" AS ruled
) AS f
ASOF LEFT JOIN (
  SELECT * FROM "warehouse"."main"."dim_customer" AS d
  WHERE "customer_sk" > 0 AND NOT _retired
    AND _link_to >= CAST($low_time AS TIMESTAMP) AND _link_from <= CAST($high_time AS TIMESTAMP)
) AS d1 ON d1."customer" = f."customer" AND f."ordered_at" >= d1._link_from
LEFT JOIN (
  SELECT * FROM "warehouse"."main"."dim_store" AS d
  WHERE "store_sk" > 0 AND NOT _retired
) AS d2 ON d2."store" = f."store";

-- work, if $deliveries and $contested
CREATE OR REPLACE TEMP TABLE "fact_sale__waited" AS
SELECT * FROM "warehouse"."starloom_main"."fact_sale__pending" AS p WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS n WHERE n."order_id" = p."order_id" AND n."line" = p."line");

-- write, if $deliveries and $contested: A corrected row is looked up afresh
DELETE FROM "warehouse"."starloom_main"."fact_sale__pending" AS t
USING (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $deliveries and $contested
DELETE FROM "warehouse"."starloom_main"."fact_sale__given_up" AS t
USING (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "warehouse"."main"."fact_sale" AS t
USING "fact_sale__lapsed" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "warehouse"."starloom_main"."fact_sale__pending" AS t
USING "fact_sale__lapsed" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $deliveries and $contested and $rebuilds and $lapses
DELETE FROM "warehouse"."starloom_main"."fact_sale__given_up" AS t
USING "fact_sale__lapsed" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $deliveries and $replacements
DELETE FROM "warehouse"."main"."fact_sale" AS t
USING (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line"
  AND t."order_id" BETWEEN CAST($low_1 AS INTEGER) AND CAST($high_1 AS INTEGER)
  AND t."line" BETWEEN CAST($low_2 AS INTEGER) AND CAST($high_2 AS INTEGER);

-- write, if $deliveries
INSERT INTO "warehouse"."main"."fact_sale"
  ("order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city", "is_late",
    "store_sk", _delivery, _loaded_at, _updated_at)
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city",
  "is_late", "store_sk", _delivery, _loaded_at, _updated_at
FROM "fact_sale__linked" AS f;

-- write, if $deliveries and not $rebuilds: Queue the rows whose member is missing
INSERT INTO "warehouse"."starloom_main"."fact_sale__pending"
  (_lookup, "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at)
SELECT 'customer_sk', "order_id", "line", "ordered_at", "customer", "store", _delivery, $now
FROM "warehouse"."main"."fact_sale" AS f
WHERE _delivery >= $first_delivery AND "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL
UNION ALL
SELECT 'store_sk', "order_id", "line", "ordered_at", "customer", "store", _delivery, $now
FROM "warehouse"."main"."fact_sale" AS f
WHERE _delivery >= $first_delivery AND "store_sk" = -1 AND "store" IS NOT NULL;

-- write, if $deliveries and $contested and $rebuilds
INSERT INTO "warehouse"."starloom_main"."fact_sale__pending"
  (_lookup, "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at)
SELECT 'customer_sk', "order_id", "line", "ordered_at", "customer", "store", _delivery, $now
FROM "warehouse"."main"."fact_sale" AS f
WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line") AND "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL
UNION ALL
SELECT 'store_sk', "order_id", "line", "ordered_at", "customer", "store", _delivery, $now
FROM "warehouse"."main"."fact_sale" AS f
WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line") AND "store_sk" = -1 AND "store" IS NOT NULL;

-- write, if $deliveries and $contested: A row that still waits for the same member keeps its place in time
MERGE INTO "warehouse"."starloom_main"."fact_sale__pending" AS t
USING (
  SELECT t._lookup, t."order_id", t."line", t."ordered_at", t."customer", t."store", t._delivery, s._queued_at
  FROM "warehouse"."starloom_main"."fact_sale__pending" AS t
  JOIN "fact_sale__waited" AS s ON t._lookup = s._lookup AND t."order_id" = s."order_id" AND t."line" = s."line"
  WHERE (s._lookup = 'customer_sk' AND t."customer" = s."customer"
    OR s._lookup = 'store_sk' AND t."store" = s."store")
) AS s ON t._lookup = s._lookup AND t."order_id" = s."order_id" AND t."line" = s."line"
WHEN MATCHED THEN UPDATE SET _queued_at = s._queued_at;

-- write, if $deliveries and $inferred_2: The new placeholders have their rows
DELETE FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'dim_store' AND mark = 'sweep'
  AND reached = $run AND detail = 'fact_sale.store_sk made';

-- write, if $deliveries and $contested and $changes: Have dim_store look for placeholders that no row needs
INSERT INTO "warehouse"."starloom_main"."marks"
  ("table_name", "mark", "reached", "detail")
SELECT 'dim_store', 'sweep', $run, 'fact_sale.store_sk released';

-- write, if $deliveries and $new_logic
DELETE FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND (mark LIKE 'passed:%' OR mark LIKE 'follows%');

-- write, if $deliveries
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'fact_sale' AS table_name, 'passed:kept_lines' AS mark, CAST($revision_0 AS BIGINT) AS reached, CAST($latest_0 AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'fact_sale' AS table_name, 'passed:kept_orders' AS mark, CAST($revision_1 AS BIGINT) AS reached, CAST($latest_1 AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'fact_sale' AS table_name, 'waiting' AS mark, CAST($first_waiting AS BIGINT) AS reached, CAST($waiting AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'fact_sale' AS table_name, 'computed' AS mark, CAST($first_delivery AS BIGINT) AS reached, CAST('741c52e2/eb91d634' AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $deliveries: Record the deliveries
INSERT INTO "warehouse"."starloom_main"."deliveries"
  ("table_name", "delivery", "path", "fingerprint", "path_values", "stamp", "skipped", "run",
    "loaded_at", "logic", "content_size", "replaced_by", "first_path", "displaced")
SELECT 'fact_sale', _delivery, _path, fingerprint, path_values, stamp, FALSE, $run, $now, 'v3 :bad_rows=b970be5f :query=f693d14d :types=8dbb2cfc ?2c0d1248 amount=787b8c19 customer=a3ca4c7b line=d03f20ca order_id=f55c33e2 ordered_at=a7d6e27d store=ce98814a', content_size, NULL, NULL, NULL FROM (SELECT * FROM "fact_sale__files" AS f WHERE _fate IN ('new')) AS f;

-- measure, if $deliveries and not $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL
      OR "store_sk" = -1 AND "store" IS NOT NULL THEN 1 END) AS late_rows,
    count(CASE WHEN "customer_sk" = -1 AND NOT ("customer" IS NOT NULL AND "ordered_at" IS NOT NULL)
      OR "store_sk" = -1 AND NOT ("store" IS NOT NULL) THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "warehouse"."main"."fact_sale" AS f WHERE _delivery >= $first_delivery
) AS counted;

-- measure, if $deliveries and $contested and $rebuilds
SELECT *, 100.0 * late_rows / greatest(written_rows, 1) AS late_pct
FROM (
  SELECT
    count(CASE WHEN "customer_sk" = -1 AND "customer" IS NOT NULL AND "ordered_at" IS NOT NULL
      OR "store_sk" = -1 AND "store" IS NOT NULL THEN 1 END) AS late_rows,
    count(CASE WHEN "customer_sk" = -1 AND NOT ("customer" IS NOT NULL AND "ordered_at" IS NOT NULL)
      OR "store_sk" = -1 AND NOT ("store" IS NOT NULL) THEN 1 END) AS null_key_rows,
    count(*) AS written_rows
  FROM "warehouse"."main"."fact_sale" AS f WHERE EXISTS (SELECT 1 FROM (SELECT * FROM "fact_sale__settled" WHERE _is_news) AS n WHERE n."order_id" = f."order_id" AND n."line" = f."line")
) AS counted;

-- ==== fact_sale.give_up.customer_sk ==== fact_sale.repair.customer_sk, (fact_sale.load)

-- work, if not $yielded
CREATE OR REPLACE TEMP TABLE "fact_sale__expired" AS
SELECT *, $now AS _given_up_at FROM "warehouse"."starloom_main"."fact_sale__pending" WHERE _lookup = 'customer_sk' AND _queued_at <= $now - INTERVAL '604800 SECOND';

-- measure, if not $yielded
SELECT count(*) AS expired, count(*) AS given_up_rows FROM "fact_sale__expired";

-- probe, if $expired
SELECT
  min("ordered_at") AS low_wait,
  max("ordered_at") AS high_wait,
  count(*) AS entries, min(_delivery) AS low_delivery, max(_delivery) AS high_delivery
FROM "fact_sale__expired";

-- work, if $expired
CREATE OR REPLACE TEMP TABLE "fact_sale__flagged" AS
SELECT f."order_id", f."line", f."amount", f."ordered_at", f."customer", f."store", f."customer_sk",
  f."city", f."store_sk", f._delivery, f._loaded_at, FALSE AS "is_late", $now AS _updated_at
FROM "warehouse"."main"."fact_sale" AS f
JOIN "fact_sale__expired" AS e ON e."order_id" = f."order_id" AND e."line" = f."line"
WHERE f."customer_sk" = -1
  AND f._delivery BETWEEN $low_delivery AND $high_delivery
  AND f."ordered_at" BETWEEN CAST($low_wait AS TIMESTAMP) AND CAST($high_wait AS TIMESTAMP);

-- write, if $expired
DELETE FROM "warehouse"."main"."fact_sale" AS t
USING "fact_sale__flagged" AS s
WHERE t."order_id" = s."order_id" AND t."line" = s."line"
  AND t._delivery BETWEEN $low_delivery AND $high_delivery;

-- write, if $expired
INSERT INTO "warehouse"."main"."fact_sale"
  ("order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city", "is_late",
    "store_sk", _delivery, _loaded_at, _updated_at)
SELECT "order_id", "line", "amount", "ordered_at", "customer", "store", "customer_sk", "city",
  "is_late", "store_sk", _delivery, _loaded_at, _updated_at
FROM "fact_sale__flagged" AS f;

-- write, if $expired
DELETE FROM "warehouse"."starloom_main"."fact_sale__given_up" AS t
USING "fact_sale__expired" AS s
WHERE t._lookup = s._lookup AND t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $expired
INSERT INTO "warehouse"."starloom_main"."fact_sale__given_up"
  (_lookup, "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at,
    _given_up_at)
SELECT _lookup, "order_id", "line", "ordered_at", "customer", "store", _delivery, _queued_at,
  _given_up_at
FROM "fact_sale__expired";

-- write, if $expired
DELETE FROM "warehouse"."starloom_main"."fact_sale__pending" AS t
USING "fact_sale__expired" AS s
WHERE t._lookup = s._lookup AND t."order_id" = s."order_id" AND t."line" = s."line";

-- write, if $expired: The alert is written with the rows, so it cannot be lost
INSERT INTO "warehouse"."starloom_main"."alerts"
  ("run", "table_name", "severity", "message", "raised_at", "unsent")
SELECT $run, 'fact_sale', 'warning', 'gave up on ' || $expired || ' of the rows that wait for dim_customer (customer_sk); they are in fact_sale__given_up, and `starloom reconcile --revive` retries them', $now, $has_webhook;

-- warn, if $expired
SELECT NULL, NULL, 'gave up on ' || $expired || ' of the rows that wait for dim_customer (customer_sk); they are in fact_sale__given_up, and `starloom reconcile --revive` retries them', 1;

-- ==== fact_sale.watch ==== (fact_sale.give_up.customer_sk)

-- measure
SELECT count(*) AS pending_rows, greatest(coalesce((epoch($now) - epoch(min(_since))), 0), 0) / 86400 AS oldest_pending_days
FROM (SELECT min(_queued_at) AS _since FROM "warehouse"."starloom_main"."fact_sale__pending" GROUP BY "order_id",
  "line") AS waiting;

-- measure
SELECT coalesce(CAST((SELECT max(detail) FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'waiting') AS BIGINT), 0) AS waiting_rows;

-- judge
--   warn when late_pct > 5
--   warn when oldest_pending_days > 3

-- ==== kept_lines.tidy ==== (fact_sale.load), (kept_lines.load)

-- probe
SELECT coalesce(max(_change), 0) AS stale_until
FROM "warehouse"."starloom_main"."kept_lines__revised"
JOIN (
  SELECT least(
    coalesce(max(CASE WHEN table_name = 'kept_lines' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'passed:kept_lines' THEN reached END), coalesce(max(CASE WHEN table_name = 'kept_lines' AND mark = 'change' THEN reached END), 0))
  ) AS passed
  FROM "warehouse"."starloom_main"."marks"
) AS reached ON _change <= passed;

-- write, if $stale_until
DELETE FROM "warehouse"."starloom_main"."kept_lines__revised" WHERE _change <= $stale_until;

-- ==== kept_orders.tidy ==== (fact_sale.load), (kept_orders.load)

-- probe
SELECT coalesce(max(_change), 0) AS stale_until
FROM "warehouse"."starloom_main"."kept_orders__revised"
JOIN (
  SELECT least(
    coalesce(max(CASE WHEN table_name = 'kept_orders' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'passed:kept_orders' THEN reached END), coalesce(max(CASE WHEN table_name = 'kept_orders' AND mark = 'change' THEN reached END), 0))
  ) AS passed
  FROM "warehouse"."starloom_main"."marks"
) AS reached ON _change <= passed;

-- write, if $stale_until
DELETE FROM "warehouse"."starloom_main"."kept_orders__revised" WHERE _change <= $stale_until;

-- ==== dim_customer.tidy ==== (fact_sale.repair.customer_sk), (fact_sale.load), (fact_sale.watch), (dim_customer.load)

-- probe
SELECT
  count(*) AS stale,
  max(_change) AS stale_until,
  count(CASE WHEN _retired THEN 1 END) AS removable,
  greatest(coalesce(max(_was), 0), coalesce(max(removed), 0)) AS last_key
FROM "warehouse"."starloom_main"."dim_customer__changes"
JOIN (
  SELECT max(CASE WHEN table_name = 'dim_customer' AND mark = 'last_key' THEN reached END) AS removed, least(
    coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:customer_sk' THEN reached END), 0)
  ) AS passed
  FROM "warehouse"."starloom_main"."marks"
) AS reached ON _change <= passed;

-- write, if $removable: A removed key is never used again
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_customer' AS table_name, 'last_key' AS mark, CAST($last_key AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $removable
DELETE FROM "warehouse"."main"."dim_customer" AS t
USING (SELECT _was AS "customer_sk", _retired FROM "warehouse"."starloom_main"."dim_customer__changes" WHERE _retired AND _change <= $stale_until) AS s
WHERE t._retired = s._retired AND t."customer_sk" = s."customer_sk";

-- write, if $stale
DELETE FROM "warehouse"."starloom_main"."dim_customer__changes" WHERE _change <= $stale_until;

-- ==== dim_store.sweep ==== (fact_sale.infer.store_sk), (fact_sale.repair.store_sk), (fact_sale.load), (dim_store.load)

-- probe
SELECT *, requested IS NOT NULL OR other_lookups AS sweeps
FROM (
  SELECT
    max(CASE WHEN table_name = 'dim_store' AND mark = 'sweep' THEN reached END) AS requested,
    max(CASE WHEN table_name = 'dim_store' AND mark = 'swept' THEN detail END) IS DISTINCT FROM 'fact_sale.store_sk' AS other_lookups
  FROM "warehouse"."starloom_main"."marks"
) AS marks;

-- probe, if $sweeps
SELECT count(*) AS placeholders, min("store_sk") AS low_placeholder, max("store_sk") AS high_placeholder FROM (SELECT "store_sk" FROM "warehouse"."main"."dim_store" WHERE "store_sk" > 0 AND NOT _retired AND is_inferred) AS p;

-- work, if $sweeps and $placeholders: The placeholders at which no row points, be it in a fact or held back
CREATE OR REPLACE TEMP TABLE "dim_store__unneeded" AS
SELECT "store_sk" FROM (SELECT "store_sk" FROM "warehouse"."main"."dim_store" WHERE "store_sk" > 0 AND NOT _retired AND is_inferred) AS p
WHERE NOT EXISTS (
  SELECT 1 FROM (
    SELECT "store_sk" FROM "warehouse"."main"."fact_sale" WHERE "store_sk" BETWEEN $low_placeholder AND $high_placeholder
  ) AS f WHERE f."store_sk" = p."store_sk"
);

-- probe, if $sweeps and $placeholders
SELECT count(*) AS unneeded FROM "dim_store__unneeded";

-- probe, if $sweeps and $placeholders and $unneeded
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("store_sk") AS highest FROM "warehouse"."main"."dim_store") AS stored
LEFT JOIN "warehouse"."starloom_main"."marks" ON TRUE;

-- write, if $sweeps and $placeholders and $unneeded: A removed key is never used again
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_store' AS table_name, 'last_key' AS mark, CAST($last_key AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $sweeps and $placeholders and $unneeded
DELETE FROM "warehouse"."main"."dim_store" AS t
USING "dim_store__unneeded" AS s
WHERE t."store_sk" = s."store_sk";

-- write, if $sweeps
DELETE FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'dim_store' AND mark = 'sweep';

-- write, if $sweeps and $other_lookups
MERGE INTO "warehouse"."starloom_main"."marks" AS t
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
FROM "warehouse"."starloom_main"."dim_store__changes"
JOIN (
  SELECT max(CASE WHEN table_name = 'dim_store' AND mark = 'last_key' THEN reached END) AS removed, least(
    coalesce(max(CASE WHEN table_name = 'dim_store' AND mark = 'change' THEN reached END), 0),
    coalesce(max(CASE WHEN table_name = 'fact_sale' AND mark = 'lookup:store_sk' THEN reached END), 0)
  ) AS passed
  FROM "warehouse"."starloom_main"."marks"
) AS reached ON _change <= passed;

-- write, if $removable: A removed key is never used again
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_store' AS table_name, 'last_key' AS mark, CAST($last_key AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write, if $removable
DELETE FROM "warehouse"."main"."dim_store" AS t
USING (SELECT _was AS "store_sk", _retired FROM "warehouse"."starloom_main"."dim_store__changes" WHERE _retired AND _change <= $stale_until) AS s
WHERE t._retired = s._retired AND t."store_sk" = s."store_sk";

-- write, if $stale
DELETE FROM "warehouse"."starloom_main"."dim_store__changes" WHERE _change <= $stale_until;
