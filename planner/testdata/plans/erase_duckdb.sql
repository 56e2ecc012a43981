-- ==== dim_customer.erase.dim_customer.1 ====

-- probe
SELECT
  coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'change' THEN reached END), 0) + 1 AS next_change,
  greatest(coalesce(max(CASE WHEN table_name = 'dim_customer' AND mark = 'last_key' THEN reached END), 0), coalesce(max(highest), 0)) AS last_key
FROM (SELECT max("customer_sk") AS highest FROM "warehouse"."main"."dim_customer") AS stored
LEFT JOIN "warehouse"."starloom_main"."marks" ON TRUE;

-- write
MERGE INTO "warehouse"."main"."dim_customer" AS t
USING (SELECT _was, CAST(NULL AS VARCHAR) AS "city", $now AS _updated_at FROM (SELECT DISTINCT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND NOT finished) AS e) AS s
  ON CAST(t."customer" AS VARCHAR) = s._was AND t."customer_sk" > 0
WHEN MATCHED THEN UPDATE SET "city" = s."city", _updated_at = s._updated_at;

-- write
MERGE INTO "warehouse"."starloom_main"."dim_customer__log" AS t
USING (SELECT _was, CAST(NULL AS VARCHAR) AS "city", $now AS _updated_at FROM (SELECT DISTINCT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND NOT finished) AS e) AS s
  ON CAST(t."customer" AS VARCHAR) = s._was
WHEN MATCHED THEN UPDATE SET "city" = s."city";

-- write: Tell the lookups to copy the blanks
INSERT INTO "warehouse"."starloom_main"."dim_customer__changes"
  (_change, _was, _from, _to, _column, _retired)
SELECT $next_change, t."customer_sk", TIMESTAMP '0001-01-01 00:00:00', TIMESTAMP '9999-12-31 23:59:59.999999', NULL, FALSE
FROM "warehouse"."main"."dim_customer" AS t JOIN (SELECT DISTINCT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND NOT finished) AS s ON CAST(t."customer" AS VARCHAR) = s._was
WHERE t."customer_sk" > 0;

-- write
MERGE INTO "warehouse"."starloom_main"."marks" AS t
USING (SELECT 'dim_customer' AS table_name, 'change' AS mark, CAST($next_change AS BIGINT) AS reached, CAST(NULL AS VARCHAR) AS detail) AS s
  ON t.table_name = s.table_name AND t.mark = s.mark
WHEN MATCHED THEN UPDATE SET reached = s.reached, detail = s.detail
WHEN NOT MATCHED THEN INSERT (table_name, mark, reached, detail) VALUES (s.table_name, s.mark, s.reached, s.detail);

-- write: The next run writes the mirror afresh
DELETE FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'dim_customer' AND mark = 'mirror';

-- write
MERGE INTO "warehouse"."starloom_main"."quarantine" AS q
USING (
  SELECT DISTINCT t.content FROM "warehouse"."starloom_main"."quarantine" AS t CROSS JOIN (SELECT DISTINCT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND NOT finished) AS s
  WHERE t.table_name = 'dim_customer' AND (contains(t.content, '"customer":"' || replace(replace(split_part(s._was, chr(31), 1), '\', '\\'), '"', '\"') || '"')
    OR contains(t.content, '"customer":' || split_part(s._was, chr(31), 1) || ',')
    OR contains(t.content, '"customer":' || split_part(s._was, chr(31), 1) || '}'))
) AS theirs ON q.table_name = 'dim_customer' AND q.content = theirs.content
WHEN MATCHED THEN UPDATE SET content = '{"erased": true}', reason = 'erased';

-- ==== fact_sale.erase.dim_customer.2 ====

-- write: The next run writes the mirror afresh
DELETE FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'fact_sale' AND mark = 'mirror';

-- write
MERGE INTO "warehouse"."starloom_main"."quarantine" AS q
USING (
  SELECT DISTINCT t.content FROM "warehouse"."starloom_main"."quarantine" AS t CROSS JOIN (SELECT DISTINCT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND NOT finished) AS s
  WHERE t.table_name = 'fact_sale' AND (contains(t.content, '"customer":"' || replace(replace(split_part(s._was, chr(31), 1), '\', '\\'), '"', '\"') || '"')
    OR contains(t.content, '"customer":' || split_part(s._was, chr(31), 1) || ',')
    OR contains(t.content, '"customer":' || split_part(s._was, chr(31), 1) || '}'))
) AS theirs ON q.table_name = 'fact_sale' AND q.content = theirs.content
WHEN MATCHED THEN UPDATE SET content = '{"erased": true}', reason = 'erased';

-- ==== kept_orders.erase.dim_customer.3 ====

-- write: The next run writes the mirror afresh
DELETE FROM "warehouse"."starloom_main"."marks" WHERE table_name = 'kept_orders' AND mark = 'mirror';

-- write
MERGE INTO "warehouse"."starloom_main"."quarantine" AS q
USING (
  SELECT DISTINCT t.content FROM "warehouse"."starloom_main"."quarantine" AS t CROSS JOIN (SELECT DISTINCT member AS _was FROM "warehouse"."starloom_main"."erasures" WHERE table_name = 'dim_customer' AND NOT finished) AS s
  WHERE t.table_name = 'kept_orders' AND (contains(t.content, '"customer":"' || replace(replace(split_part(s._was, chr(31), 1), '\', '\\'), '"', '\"') || '"')
    OR contains(t.content, '"customer":' || split_part(s._was, chr(31), 1) || ',')
    OR contains(t.content, '"customer":' || split_part(s._was, chr(31), 1) || '}'))
) AS theirs ON q.table_name = 'kept_orders' AND q.content = theirs.content
WHEN MATCHED THEN UPDATE SET content = '{"erased": true}', reason = 'erased';

-- ==== dim_customer.erased ==== dim_customer.erase.dim_customer.1, fact_sale.erase.dim_customer.2, kept_orders.erase.dim_customer.3

-- write
UPDATE "warehouse"."starloom_main"."erasures" SET finished = TRUE WHERE table_name = 'dim_customer';
