-- ==== dim_customer.erase ====

-- write
MERGE INTO "warehouse"."starloom_main"."alerts" AS t
USING (
  SELECT DISTINCT message AS _was FROM "warehouse"."starloom_main"."alerts" AS a
  CROSS JOIN (
    SELECT "city" AS _value FROM "warehouse"."main"."dim_customer" AS t
    LEFT JOIN (
      SELECT DISTINCT _was AS "erased#0#0"
      FROM (SELECT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND coalesce(key_columns, '') = 'customer string') AS recorded
    ) AS e0
      ON "erased#0#0" = "customer"
    WHERE "erased#0#0" IS NOT NULL AND length("city") >= 4 AND "city" IS DISTINCT FROM CAST(NULL AS VARCHAR)
    UNION
    SELECT "city" AS _value FROM "warehouse"."starloom_main"."dim_customer__log" AS t
    LEFT JOIN (
      SELECT DISTINCT _was AS "erased#0#0"
      FROM (SELECT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND coalesce(key_columns, '') = 'customer string') AS recorded
    ) AS e0
      ON "erased#0#0" = "customer"
    WHERE "erased#0#0" IS NOT NULL AND length("city") >= 4 AND "city" IS DISTINCT FROM CAST(NULL AS VARCHAR)
    UNION
    SELECT CAST(NULL AS VARCHAR) AS _value
  ) AS v
  WHERE table_name = 'dim_customer' AND (contains(replace(replace(' ' || message, 'column city: "(pii)"', ''), 'column city: "NULL', ''), 'column city: "')
    OR contains(replace(replace(' ' || message, ' city = (pii)', ''), ' city = NULL', ''), ' city = ')
    OR contains(message, _value))
) AS s ON t.message = s._was AND table_name = 'dim_customer'
WHEN MATCHED THEN UPDATE SET message = '(taken out by an erasure, as it showed a personal value)';

-- write
MERGE INTO "warehouse"."starloom_main"."dim_customer__log" AS t
USING (SELECT *, CAST(NULL AS VARCHAR) AS "city#blank" FROM (
  SELECT DISTINCT _was AS "erased#0#0"
  FROM (SELECT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND coalesce(key_columns, '') = 'customer string') AS recorded
) AS k) AS s
  ON "erased#0#0" = "customer" AND NOT _deleted AND "city" IS DISTINCT FROM CAST(NULL AS VARCHAR)
WHEN MATCHED THEN UPDATE SET "city" = s."city#blank";

-- work
CREATE OR REPLACE TEMP TABLE "dim_customer__erased_members" AS
SELECT DISTINCT "customer" FROM (
  SELECT "customer" FROM "warehouse"."main"."dim_customer" AS t
  LEFT JOIN (
    SELECT DISTINCT _was AS "erased#0#0"
    FROM (SELECT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND coalesce(key_columns, '') = 'customer string') AS recorded
  ) AS e0
    ON "erased#0#0" = "customer"
  WHERE "erased#0#0" IS NOT NULL AND "customer_sk" > 0 AND NOT _retired
  UNION ALL
  SELECT "customer" FROM "warehouse"."starloom_main"."dim_customer__log" AS t
  LEFT JOIN (
    SELECT DISTINCT _was AS "erased#0#0"
    FROM (SELECT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND coalesce(key_columns, '') = 'customer string') AS recorded
  ) AS e0
    ON "erased#0#0" = "customer"
  WHERE "erased#0#0" IS NOT NULL
) AS found;

-- probe
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("customer_sk") AS highest FROM "warehouse"."main"."dim_customer") AS stored
LEFT JOIN "warehouse"."starloom_main"."marks" ON TRUE;

-- work
CREATE OR REPLACE TEMP TABLE "dim_customer__old" AS
SELECT * FROM "warehouse"."main"."dim_customer" AS d
WHERE "customer_sk" > 0 AND NOT _retired
  AND EXISTS (SELECT 1 FROM "dim_customer__erased_members" AS k WHERE k."customer" = d."customer");

-- probe: A first load often has one row for each member, and so no history to sort
SELECT $last_key = 0 AND count(*) = count(DISTINCT hash("customer")) AS singles
FROM (
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "warehouse"."starloom_main"."dim_customer__log" AS l
  WHERE EXISTS (SELECT 1 FROM "dim_customer__erased_members" AS k WHERE k."customer" = l."customer")
) AS observed
WHERE $last_key = 0;

-- work, if not $singles: A version opens where a member appears or a tracked value changes
CREATE OR REPLACE TEMP TABLE "dim_customer__sorted" AS
WITH observed AS (
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "warehouse"."starloom_main"."dim_customer__log" AS l
  WHERE EXISTS (SELECT 1 FROM "dim_customer__erased_members" AS k WHERE k."customer" = l."customer")
), winners AS (
  SELECT "customer", "city", _effective_at, _deleted
  FROM observed
  QUALIFY row_number() OVER (PARTITION BY "customer", _effective_at ORDER BY _delivery DESC) = 1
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

-- work, if not $singles
CREATE OR REPLACE TEMP VIEW "dim_customer__versions" AS
SELECT * FROM "dim_customer__sorted";

-- work, if $singles
CREATE OR REPLACE TEMP VIEW "dim_customer__versions" AS
SELECT "customer", "city",
  _effective_at AS valid_from, TIMESTAMP '9999-12-31 00:00:00' AS valid_to, TRUE AS is_current, TIMESTAMP '0001-01-01 00:00:00' AS _link_from, TIMESTAMP '9999-12-31 23:59:59.999999' AS _link_to
FROM (
  SELECT "customer", "city", _effective_at, _deleted, _delivery FROM "warehouse"."starloom_main"."dim_customer__log" AS l
  WHERE EXISTS (SELECT 1 FROM "dim_customer__erased_members" AS k WHERE k."customer" = l."customer")
) AS observed
WHERE NOT _deleted;

-- work: A version takes the key of the earliest old one that starts inside it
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

-- work
DROP TABLE IF EXISTS temp."dim_customer__sorted";

-- work: The rows that differ. One that has gone is retired, not removed, as facts may still point at it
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

-- measure
SELECT count(*) AS written_rows, count(CASE WHEN _known THEN 1 END) AS rewritten FROM "dim_customer__delta";

-- work, if $rewritten: The event times that each old row lost, or for which a copied value changed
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

-- write, if $written_rows and $rewritten: Tell the lookups what to look at again
INSERT INTO "warehouse"."starloom_main"."dim_customer__changes"
  (_change, _was, _from, _to, _column, _retired)
SELECT $next_change, _was, _from, _to, _column, _retired FROM "dim_customer__moved";

-- write, if $written_rows and $rewritten
DELETE FROM "warehouse"."main"."dim_customer" AS t
USING "dim_customer__delta" AS s
WHERE t."customer_sk" = s."customer_sk";

-- write, if $written_rows and $rewritten
INSERT INTO "warehouse"."main"."dim_customer"
  ("customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from, _link_to,
    _retired, _loaded_at, _updated_at)
SELECT "customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from,
  _link_to, _retired, _loaded_at, _updated_at
FROM "dim_customer__delta";

-- write, if $written_rows and not $rewritten
INSERT INTO "warehouse"."main"."dim_customer"
  ("customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from, _link_to,
    _retired, _loaded_at, _updated_at)
SELECT "customer_sk", "customer", "city", "valid_from", "valid_to", "is_current", _link_from,
  _link_to, _retired, _loaded_at, _updated_at
FROM "dim_customer__delta";

-- write, if $written_rows
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_customer' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write: A retired version stays until every lookup has left it, but its values need not
MERGE INTO "warehouse"."main"."dim_customer" AS t
USING (SELECT *, CAST(NULL AS VARCHAR) AS "city#blank", $now AS "_updated_at#blank" FROM (
  SELECT DISTINCT _was AS "erased#0#0"
  FROM (SELECT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND coalesce(key_columns, '') = 'customer string') AS recorded
) AS k) AS s
  ON "erased#0#0" = "customer" AND _retired AND "city" IS DISTINCT FROM CAST(NULL AS VARCHAR)
WHEN MATCHED THEN UPDATE SET "city" = s."city#blank", _updated_at = s."_updated_at#blank";
