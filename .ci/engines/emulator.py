"""Serves fakesnow on loopback, with some of its faults patched, so that Starloom's SQL need not avoid them."""

import re
import sys

import uvicorn
from duckdb import DuckDBPyConnection
from fakesnow import copy_into, info_schema, transforms, variables
from sqlglot import exp

record_comment = info_schema.insert_table_comment_sql
convert_timestamp = transforms.to_timestamp


def record_quoted_comment(catalog: str, schema: str, table: str, comment: str | None) -> str:
    return record_comment(catalog, schema, table, comment.replace("'", "''")) if comment else "SELECT 1"


def leave_merge_to_duckdb(statement: exp.Expr) -> list[exp.Expr]:
    # fakesnow would split it into several statements, which take only plain columns of the source.
    # It cannot describe the result of a MERGE, so another statement gives one.
    return [statement, exp.select("1")] if isinstance(statement, exp.Merge) else [statement]


def keep_try_cast(expression: exp.Expr) -> exp.Expr:
    # fakesnow would raise an error where TRY_CAST to a timestamp gives NULL.
    return expression if isinstance(expression, exp.TryCast) else convert_timestamp(expression)


def describe_even_if_temporary(
    table: exp.Table, duck_conn: DuckDBPyConnection, current_database: str | None, current_schema: str | None
) -> list[tuple[str, str]]:
    return [(row[0], row[1]) for row in duck_conn.execute(f"DESCRIBE {table.sql('duckdb')}").fetchall()]


def skip_unsupported_statements(self: variables.Variables, sql: str) -> str:
    # This replaces fakesnow's inlining of variables, which would also change the text inside strings.
    if ".policy_references(" in sql:
        # It has no policies, so a table is said to have one if its name says so.
        names = re.findall(r"(\w+_MASKED)\"'", sql)
        return " UNION ALL ".join(["SELECT '' WHERE FALSE"] + [f"SELECT '{name}'" for name in names])
    is_unsupported = re.match(r"GRANT |REVOKE |COMMENT ON COLUMN |ALTER TABLE .* UNSET TAG ", sql)
    return "SELECT 1" if is_unsupported else sql


for owner, name, replacement in [
    (info_schema, "insert_table_comment_sql", record_quoted_comment),
    (transforms, "merge", leave_merge_to_duckdb),
    (transforms, "to_timestamp", keep_try_cast),
    (copy_into, "_describe_table", describe_even_if_temporary),
    (variables.Variables, "inline_variables", skip_unsupported_statements),
]:
    setattr(owner, name, replacement)

uvicorn.run("fakesnow.server:app", host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
