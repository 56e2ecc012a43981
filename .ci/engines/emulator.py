"""Serves fakesnow on loopback, with some of its faults patched, so that Starloom's SQL need not avoid them."""

import re
import sys

import uvicorn
from duckdb import DuckDBPyConnection
from fakesnow import copy_into, info_schema, variables
from sqlglot import exp

record_comment = info_schema.insert_table_comment_sql
record_lengths = info_schema.insert_text_lengths_sql


def record_quoted_comment(catalog: str, schema: str, table: str, comment: str | None) -> str:
    # Recording that a MERGE's work table has no comment would abort the transaction.
    return record_comment(catalog, schema, table, comment.replace("'", "''")) if comment else "SELECT 1"


def record_lengths_except_in_merge(catalog: str, schema: str, table: str, lengths: list[tuple[str, int]]) -> str:
    # Recording them for a MERGE's work table would abort the transaction too.
    return "SELECT 1" if table.upper() == "MERGE_CANDIDATES" else str(record_lengths(catalog, schema, table, lengths))


def describe_even_if_temporary(
    table: exp.Table, duck_conn: DuckDBPyConnection, current_database: str | None, current_schema: str | None
) -> list[tuple[str, str]]:
    return [(row[0], row[1]) for row in duck_conn.execute(f"DESCRIBE {table.sql('duckdb')}").fetchall()]


def skip_unsupported_statements(self: variables.Variables, sql: str) -> str:
    # This replaces fakesnow's inlining of variables, which would also change the text inside strings.
    is_unsupported = re.match(r"GRANT |REVOKE |COMMENT ON COLUMN |ALTER TABLE .* UNSET TAG ", sql)
    return "SELECT 1" if is_unsupported else sql


for owner, name, replacement in [
    (info_schema, "insert_table_comment_sql", record_quoted_comment),
    (info_schema, "insert_text_lengths_sql", record_lengths_except_in_merge),
    (copy_into, "_describe_table", describe_even_if_temporary),
    (variables.Variables, "inline_variables", skip_unsupported_statements),
]:
    setattr(owner, name, replacement)

uvicorn.run("fakesnow.server:app", host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
