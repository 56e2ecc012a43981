"""Parses a JSON list of statements from stdin in one of sqlglot's dialects."""

import json
import logging
import sys

import sqlglot

logging.disable(logging.WARNING)
faults = 0
for statement in json.load(sys.stdin):
    try:
        sqlglot.parse_one(statement, dialect=sys.argv[1])
    except sqlglot.errors.SqlglotError as error:
        faults += 1
        print(error)
sys.exit(min(faults, 1))
